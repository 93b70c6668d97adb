"""What a record means, wherever it comes from: its text or its conversation, and what else it holds."""
