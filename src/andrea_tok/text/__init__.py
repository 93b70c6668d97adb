"""Bytes into chunks, and chunks into ids."""
