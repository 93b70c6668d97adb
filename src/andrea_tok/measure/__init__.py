"""Measuring vocabularies on text: audit, compare and sweep."""
