"""Dropping the entries that a text does not need, from our vocabularies and from Hugging Face models."""
