"""From counts to a vocabulary. Every decision is made with integers, so every machine makes the same."""
