"""Opening files to read or to write, here or behind a URL. Fsspec does all that is not local."""
