"""The other tools, each as its documentation suggests. `python peers.py TOOL PATH` runs one and exits."""

import base64
import json
import sys
from pathlib import Path

ENTRIES = 256 + 8192
SEPARATOR = b"<|endoftext|>"


def rustbpe_of(texts):
    import rustbpe

    tokenizer = rustbpe.Tokenizer()
    tokenizer.train_from_iterator(texts, ENTRIES)
    return tokenizer


def train_rustbpe(folder):
    rustbpe_of(path.read_bytes().decode("utf-8", "replace") for path in sorted(Path(folder).iterdir()))


def train_gigatoken(file):
    import gigatoken

    return gigatoken.train_bpe(Path(file), ENTRIES, [], separator=SEPARATOR)


def encoders(texts, scratch):
    """tiktoken, and a function that makes a gigatoken with an empty cache: one BPE vocabulary of our size."""
    import gigatoken
    import tiktoken

    bpe = rustbpe_of(iter(texts))
    ranks = {bytes(token): rank for token, rank in bpe.get_mergeable_ranks()}
    file = Path(scratch, "bpe.tiktoken")
    file.write_bytes(b"".join(b"%s %d\n" % (base64.b64encode(token), rank) for token, rank in ranks.items()))
    slow = tiktoken.Encoding("bpe", pat_str=bpe.get_pattern(), mergeable_ranks=ranks, special_tokens={})
    return slow, lambda: gigatoken.Tokenizer.from_tiktoken(file, "gpt4")


def start_tiktoken(folder):
    """Load an export of ours, so that the vocabulary is the same, and encode a line."""
    import tiktoken.load

    settings = json.loads(Path(folder, "tiktoken.json").read_text())
    ranks = tiktoken.load.load_tiktoken_bpe(str(Path(folder, "tokenizer.tiktoken")), settings.pop("sha256"))
    print(tiktoken.Encoding(**settings, mergeable_ranks=ranks).encode(Path(folder, "line.txt").read_text()))


if __name__ == "__main__":
    {"rustbpe": train_rustbpe, "gigatoken": train_gigatoken, "tiktoken": start_tiktoken}[sys.argv[1]](sys.argv[2])
