"""Inputs of every form, as batches of text. Every command that takes INPUT reads through here."""
