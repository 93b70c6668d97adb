"""Taking a vocabulary into model training code."""
