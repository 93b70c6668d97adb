"""The other tools, each used as its documentation suggests.

`python peers.py FUNCTION PATH...` calls one of these functions, so that it can be timed as a whole process. Each
function imports its own tool, and so pays for no other.
"""

import base64
import json
import sys
from pathlib import Path

ENTRIES = 256 + 8192  # the bytes, and our default number of segments
SEPARATOR = b"<|endoftext|>"


def rustbpe_of(texts):
    import rustbpe

    tokenizer = rustbpe.Tokenizer()
    tokenizer.train_from_iterator(texts, ENTRIES)
    return tokenizer


def train_rustbpe(file):
    documents = Path(file).read_bytes().split(SEPARATOR)
    rustbpe_of(document.decode("utf-8", "replace") for document in documents)


def train_gigatoken(file):
    import gigatoken

    special_tokens = []
    return gigatoken.train_bpe(Path(file), ENTRIES, special_tokens, separator=SEPARATOR)


def train_gigabpe(file):
    import gigabpe

    return gigabpe.train_bpe([file], vocab_size=ENTRIES, pretokenizer="bytelevel")


def tiktoken_of(texts, ranks_file):
    """Train a BPE of our size with rustbpe, and return it in tiktoken. Write its ranks, for `gigatoken_of`."""
    import tiktoken

    bpe = rustbpe_of(iter(texts))
    ranks = {bytes(token): rank for token, rank in bpe.get_mergeable_ranks()}
    lines = [b"%s %d\n" % (base64.b64encode(token), rank) for token, rank in ranks.items()]
    ranks_file.write_bytes(b"".join(lines))
    return tiktoken.Encoding("bpe", pat_str=bpe.get_pattern(), mergeable_ranks=ranks, special_tokens={})


def gigatoken_of(ranks_file):
    import gigatoken

    return gigatoken.Tokenizer.from_tiktoken(Path(ranks_file), "gpt4")


def tokenizers_of(texts, scratch):
    """Return a BPE of our size in `tokenizers`. gigabpe trains it, since `tokenizers` 1.0 does not train."""
    import gigabpe
    import tokenizers

    text_file = scratch / "hf.txt"
    text_file.write_text("\n".join(texts))
    tokenizer_json = str(scratch / "tokenizer.json")
    gigabpe.train_tokenizer([str(text_file)], vocab_size=ENTRIES, output=tokenizer_json, pretokenizer="bytelevel")
    loaded = tokenizers.Tokenizer.from_file(tokenizer_json)
    return loaded.compile() if hasattr(loaded, "compile") else loaded


def snaptokens_of(scratch):
    """Load the file that `tokenizers_of` has written."""
    import snaptokens

    return snaptokens.Tokenizer.from_file(str(scratch / "tokenizer.json"))


def pack_gigatoken(ranks_file, records, output):
    """Encode JSON Lines to a token file. This does less than `pack`: no BOS, no checksum, no wait for the disk."""
    import awkward
    import gigatoken

    ids = gigatoken_of(ranks_file).encode_files(gigatoken.JsonlFileSource([records]))
    awkward.to_numpy(awkward.flatten(ids)).astype("<u2").tofile(output)


def start_tiktoken(folder):
    """Load an export of ours, so that the vocabulary is the same, and encode and decode a line."""
    import tiktoken.load

    settings = json.loads(Path(folder, "tiktoken.json").read_text())
    checksum = settings.pop("sha256")
    ranks = tiktoken.load.load_tiktoken_bpe(str(Path(folder, "tokenizer.tiktoken")), checksum)
    encoding = tiktoken.Encoding(**settings, mergeable_ranks=ranks)
    encoding.decode(encoding.encode("A line of text to encode."))


if __name__ == "__main__":
    function_name, *paths = sys.argv[1:]
    globals()[function_name](*paths)
