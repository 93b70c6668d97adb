"""Chunks into ids, and ids into bytes. Each way to spell a chunk is one model, in `models`."""
