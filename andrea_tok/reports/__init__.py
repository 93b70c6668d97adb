"""`audit`, `compare` and `sweep` as users get them: a result with its verdict, tables and page."""
