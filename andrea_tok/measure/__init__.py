"""Measuring tokenizers on text. These give results, and `reports` words and draws them."""
