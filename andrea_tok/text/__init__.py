"""Characters: Unicode 16.0 tables, and ways to spell bytes. Plain Python."""
