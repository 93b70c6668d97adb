"""The other tools, each as its documentation suggests. `python peers.py TOOL PATH` trains one and exits."""

import base64
import sys
from pathlib import Path

ENTRIES = 256 + 8192
SEPARATOR = b"<|endoftext|>"


def train_rustbpe(folder):
    import rustbpe

    tokenizer = rustbpe.Tokenizer()
    texts = (path.read_bytes().decode("utf-8", "replace") for path in sorted(Path(folder).iterdir()))
    tokenizer.train_from_iterator(texts, ENTRIES)
    return tokenizer


def train_gigatoken(file):
    import gigatoken

    return gigatoken.train_bpe(Path(file), ENTRIES, [], separator=SEPARATOR)


def encoders(folder, scratch):
    """tiktoken, and a function that makes a gigatoken with an empty cache: one BPE vocabulary of our size."""
    import gigatoken
    import tiktoken

    bpe = train_rustbpe(folder)
    ranks = {bytes(token): rank for token, rank in bpe.get_mergeable_ranks()}
    file = Path(scratch, "bpe.tiktoken")
    file.write_bytes(b"".join(b"%s %d\n" % (base64.b64encode(token), rank) for token, rank in ranks.items()))
    slow = tiktoken.Encoding("bpe", pat_str=bpe.get_pattern(), mergeable_ranks=ranks, special_tokens={})
    return slow, lambda: gigatoken.Tokenizer.from_tiktoken(file, "gpt4")


if __name__ == "__main__":
    {"rustbpe": train_rustbpe, "gigatoken": train_gigatoken}[sys.argv[1]](sys.argv[2])
