"""What each figure means, in one line of a terminal."""

from collections.abc import Iterable

_MEANINGS = {
    "fitting saves": "tokens, with a vocabulary of this size fitted to the text",
    "equivalent segments": "how many fitted segments would compress as well",
    "segments": "learned entries: all but single bytes and special tokens",
    "unused": "segments that the encoder never gives on this text",
    "unreachable": "unused segments that no text at all can give",
    "rare": "segments that are used, but fewer than --rare times",
    "junk": "segments from encoded data, ruled lines or a handful of documents",
    "never seen": "segments that the run is expected not to meet",
    "seldom seen": "segments that the run will meet fewer than --rare times",
    "parameters": "what those segments take in the embedding matrices",
    "MB": "the size of those parameters, at 32 bits each",
    "unused MB": "the embeddings of the unused segments, at 32 bits",
    "bytes per token": "text that comes back, over tokens; more is better",
    "tokens per word": "over the words that are neither dropped nor unknown",
    "split words": "words in the text that are not one known token",
    "split distinct words": "split words, with each distinct word counted once",
    "single bytes": "text that falls back to tokens of one byte",
    "unused byte tokens": "kept for any text, and never counted as waste",
    "special tokens": "such as BOS; never counted as waste",
    "Renyi efficiency": "how evenly the entries are used, from 0 to 1",
    "lost text": "dropped, changed or unknown; it never counts as compression",
    "dropped text": "no token covers it",
    "changed text": "it comes back as other text, such as in lower case",
    "unknown text": "it becomes the unknown token",
    "unknown tokens": "the unknown token's share of all tokens",
    "diet overlap": "segments that training on this text would choose too",
    "only here": "segments that no other source uses",
    "exact round trip": "whether decoding gives the text back",
    "bigram bits per byte": "a bigram's loss; compare only vocabularies of one size",
    "bits per byte": "the model's held-out loss, as the mean of the seeds",
    "spread": "from the best seed's loss to the worst one's",
    "tokens read": "in one run; a larger output layer leaves compute for fewer",
    "passes": "how many times one run reads the training text",
    "training, s": "from reading the text to the finished vocabulary",
    "encoding, MB/s": "on the held-out text, with no warm cache",
    "boundary precision": "the share of its cuts that are morpheme boundaries",
    "boundary recall": "the share of the morpheme boundaries that it cuts at",
    "boundary F1": "the harmonic mean of those two",
    "95% interval": "if it holds 0, this text cannot tell the two apart",
    "tokens saved": "on this text, if the string were one token",
    "N": "the number of segments asked for",
    "found": "fewer than N once the corpus has no more to give",
    "by chance": "unused on so little text even if the vocabulary suited it",
    "compute": "for a byte of text, beside the cheapest size",
}


def notes_on(labels: Iterable[str]) -> list[str]:
    return [f"{label}: {_MEANINGS[label]}" for label in labels if label in _MEANINGS]
