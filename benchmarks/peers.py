"""The other tools, each as its documentation suggests. `python peers.py JOB PATH...` runs one and exits."""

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


def train_rustbpe(file):
    rustbpe_of(text.decode("utf-8", "replace") for text in Path(file).read_bytes().split(SEPARATOR))


def train_gigatoken(file):
    import gigatoken

    return gigatoken.train_bpe(Path(file), ENTRIES, [], separator=SEPARATOR)


def train_gigabpe(file):
    import gigabpe

    return gigabpe.train_bpe([file], vocab_size=ENTRIES, pretokenizer="bytelevel")


def tiktoken_of(texts, file):
    """A BPE vocabulary of our size. Its ranks go in a file, for `gigatoken_of`."""
    import tiktoken

    bpe = rustbpe_of(iter(texts))
    ranks = {bytes(token): rank for token, rank in bpe.get_mergeable_ranks()}
    file.write_bytes(b"".join(b"%s %d\n" % (base64.b64encode(token), rank) for token, rank in ranks.items()))
    return tiktoken.Encoding("bpe", pat_str=bpe.get_pattern(), mergeable_ranks=ranks, special_tokens={})


def gigatoken_of(file):
    import gigatoken

    return gigatoken.Tokenizer.from_tiktoken(Path(file), "gpt4")


def tokenizers_of(texts, scratch):
    """Release 1.0 does not train, so gigabpe does."""
    import gigabpe
    import tokenizers

    text, file = scratch / "hf.txt", str(scratch / "tokenizer.json")
    text.write_text("\n".join(texts))
    gigabpe.train_tokenizer([str(text)], vocab_size=ENTRIES, output=file, pretokenizer="bytelevel")
    loaded = tokenizers.Tokenizer.from_file(file)
    return loaded.compile() if hasattr(loaded, "compile") else loaded


def snaptokens_of(scratch):
    """From the file that `tokenizers_of` has written."""
    import snaptokens

    return snaptokens.Tokenizer.from_file(str(scratch / "tokenizer.json"))


def pack_gigatoken(ranks, records, output):
    """It does less than `pack`: no BOS, no checksum, and no waiting for the disk."""
    import awkward
    import gigatoken

    ids = gigatoken_of(ranks).encode_files(gigatoken.JsonlFileSource([records]))
    awkward.to_numpy(awkward.flatten(ids)).astype("<u2").tofile(output)


def start_tiktoken(folder):
    """Load an export of ours, so that the vocabulary is the same, and encode and decode a line."""
    import tiktoken.load

    settings = json.loads(Path(folder, "tiktoken.json").read_text())
    ranks = tiktoken.load.load_tiktoken_bpe(str(Path(folder, "tokenizer.tiktoken")), settings.pop("sha256"))
    encoding = tiktoken.Encoding(**settings, mergeable_ranks=ranks)
    encoding.decode(encoding.encode("A line of text to encode."))


if __name__ == "__main__":
    globals()[sys.argv[1]](*sys.argv[2:])
