"""Counting the distinct chunks of a corpus, in bounded memory. Nothing after this sees the text."""
