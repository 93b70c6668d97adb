"""Language models that judge a vocabulary: a bigram, and a small GPT. They see ids, and never text."""
