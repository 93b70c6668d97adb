"""Checks against Hugging Face on real text: exported ids, and audits of two well-known tokenizers."""

import sys
import tempfile

import numpy as np
import tokenizers
from common import LANGUAGES, arguments, chosen_parts, dataset, documents, english, heading, row

import andrea_tok


def exported_ids(args):
    heading("text", "size", f"ids in tokenizers {tokenizers.__version__}")
    for language in LANGUAGES:
        if not (folder := dataset(args, language)):
            continue
        base = andrea_tok.load("andrea-8449")
        ours = andrea_tok.extend(base, folder / "heldout", add=500, specials=["<|user|>"]).tokenizer
        with tempfile.TemporaryDirectory() as scratch:
            theirs = tokenizers.Tokenizer.from_file(str(andrea_tok.export(ours, scratch)[0]))
        theirs = theirs if tokenizers.__version__.startswith("0.") else theirs.compile()
        texts = [data.decode("utf-8", "replace") for part in ("train", "heldout") for data in documents(folder / part)]
        for first in range(0, len(texts), 4):
            some = texts[first : first + 4]
            for mine, other in zip(ours.encode_batch(some, bos=True), theirs.encode_batch(some), strict=True):
                if not np.array_equal(mine, other.ids):
                    sys.exit(f"the ids differ on {language}")
        row(language, f"{sum(len(text.encode()) for text in texts) / 1e6:.0f} MB", "identical")


def audits(args):
    from huggingface_hub import hf_hub_download

    heading("tokenizer", "segments", "unused on held-out novels", "unreachable", "bytes per token")
    for name in ("openai-community/gpt2", "google-bert/bert-base-uncased"):
        report = andrea_tok.audit(hf_hub_download(name, "tokenizer.json"), english(args) / "heldout")
        unused = f"{report.unused_percent:.1f}%"
        row(name, f"{report.segments:,}", unused, f"{report.unreachable_segments:,}", f"{report.bytes_per_token:.3f}")


if __name__ == "__main__":
    options, parts = chosen_parts(arguments(__doc__), exported_ids, audits)
    for part in parts:
        part(options)
