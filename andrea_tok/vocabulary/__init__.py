"""What a vocabulary holds, and its file. Plain Python."""
