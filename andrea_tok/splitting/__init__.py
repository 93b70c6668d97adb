"""Text into chunks, which no token crosses. Each split rule is one value, in `rules`."""
