"""Checks against Hugging Face on real text: exported ids, and audits of well-known tokenizers."""

import sys
import tempfile

import numpy as np
import tokenizers
from common import LANGUAGES, arguments, chosen_parts, dataset, documents, heading, row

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


MODELS = (
    "openai-community/gpt2",
    "google-bert/bert-base-uncased",
    "google-t5/t5-small",
    "FacebookAI/xlm-roberta-base",
    "HuggingFaceTB/SmolLM2-135M-Instruct",
)


def audits(args):
    """Each audit is checked against counts made with the tokenizer itself."""
    heading(
        "tokenizer",
        "text",
        "segments",
        "unused",
        "unreachable",
        "lost text",
        "bytes per token",
        "tokens",
        "counted directly",
        "unused, directly",
    )
    for name in MODELS:
        direct = tokenizers.Tokenizer.from_pretrained(name)
        for language in ("wiki", "zh"):
            if not (folder := dataset(args, language)):
                continue
            report = andrea_tok.audit(name, folder / "heldout", fit=False)
            texts = [text.decode() for text in documents(folder / "heldout")]
            ids = np.concatenate([each.ids for each in direct.encode_batch_fast(texts, add_special_tokens=False)])
            unused = len(np.setdiff1d(report.segment_ids, ids))
            counts = report.segments, report.unused_segments, report.unreachable_segments
            rates = f"{report.lost_text.value:.1%}", f"{report.bytes_per_token:.3f}"
            row(
                name.split("/")[1],
                language,
                *(f"{n:,}" for n in counts),
                *rates,
                *(f"{n:,}" for n in (report.tokens, len(ids), unused)),
            )


if __name__ == "__main__":
    options, parts = chosen_parts(arguments(__doc__), exported_ids, audits)
    for part in parts:
        part(options)
