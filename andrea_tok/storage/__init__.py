"""Listing and opening files, here or behind a URL. Fsspec does all that is not local."""
