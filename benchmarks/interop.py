"""Check against Hugging Face on real text: the ids of an export, and the audits of well-known tokenizers."""

import sys
import tempfile

import numpy as np
import tokenizers
from common import MB, argument_parser, parse_with_parts, print_heading, print_row
from corpora import datasets, documents

import andrea_tok

ADDED_SEGMENTS = 500
TEXTS_PER_BATCH = 4
MODELS = (
    "openai-community/gpt2",
    "google-bert/bert-base-uncased",
    "google-t5/t5-small",
    "FacebookAI/xlm-roberta-base",
    "HuggingFaceTB/SmolLM2-135M-Instruct",
)


def exported_ids(args):
    """Check that the export of an extended vocabulary gives our ids in `tokenizers`."""
    print_heading("text", "size", f"ids in tokenizers {tokenizers.__version__}")
    for language, folder in datasets(args).items():
        base = andrea_tok.load("andrea-8449")
        ours = andrea_tok.extend(base, folder / "heldout", add=ADDED_SEGMENTS, specials=["<|user|>"]).tokenizer
        all_parts = documents(folder / "train") + documents(folder / "heldout")
        texts = [document.decode("utf-8", "replace") for document in all_parts]
        if not give_same_ids(ours, exported(ours), texts):
            sys.exit(f"the ids differ on {language}")
        size = sum(len(text.encode()) for text in texts)
        print_row(language, f"{size / MB:.0f} MB", "identical")


def exported(tokenizer):
    """Export one of our tokenizers, and return it as `tokenizers` loads it."""
    with tempfile.TemporaryDirectory() as scratch:
        tokenizer_json, *_ = andrea_tok.export(tokenizer, scratch)
        loaded = tokenizers.Tokenizer.from_file(str(tokenizer_json))
    return loaded if tokenizers.__version__.startswith("0.") else loaded.compile()


def give_same_ids(ours, theirs, texts):
    for first in range(0, len(texts), TEXTS_PER_BATCH):
        batch = texts[first : first + TEXTS_PER_BATCH]
        for our_ids, encoding in zip(ours.encode_batch(batch, bos=True), theirs.encode_batch(batch), strict=True):
            if not np.array_equal(our_ids, encoding.ids):
                return False
    return True


def audits(args):
    """Audit well-known tokenizers, and print beside each audit the counts that the tokenizer itself gives."""
    print_heading(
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
    for model in MODELS:
        _owner, short_name = model.split("/")
        tokenizer = tokenizers.Tokenizer.from_pretrained(model)
        for language, folder in datasets(args, ("wiki", "zh")).items():
            report = andrea_tok.audit(model, folder / "heldout", fit=False)
            texts = [document.decode() for document in documents(folder / "heldout")]
            encodings = tokenizer.encode_batch_fast(texts, add_special_tokens=False)
            direct_ids = np.concatenate([encoding.ids for encoding in encodings])
            directly_unused = np.setdiff1d(report.segment_ids, direct_ids)
            print_row(
                short_name,
                language,
                f"{report.segments:,}",
                f"{report.unused_segments:,}",
                f"{report.unreachable_segments:,}",
                f"{report.lost_text.value:.1%}",
                f"{report.bytes_per_token:.3f}",
                f"{report.tokens:,}",
                f"{len(direct_ids):,}",
                f"{len(directly_unused):,}",
            )


def main():
    args, parts = parse_with_parts(argument_parser(__doc__), exported_ids, audits)
    for part in parts:
        part(args)


if __name__ == "__main__":
    main()
