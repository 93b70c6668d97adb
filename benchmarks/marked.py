"""Measure what `--split marked` costs in compression and in speed, beside the default rule on the same text."""

import pickle
import tempfile

from common import THREADS, argument_parser, interleaved, parse_with_parts, print_heading, print_row, timer
from corpora import GOLD_LANGUAGE, LANGUAGES, datasets, gold_file, training_texts

import andrea_tok
from andrea_tok.measure.adapter import OwnAdapter
from andrea_tok.measure.gold import read_gold, score_tokenizer

SEGMENTS = 4096
EXPORT_BYTES = 300_000  # Hugging Face is slow, so it encodes only this much


def quality(args):
    print_heading("text", "bytes per token", "marked", "unused", "marked", "F1", "marked")
    for language, folder in datasets(args).items():
        tokenizers = [andrea_tok.train(folder / "train", SEGMENTS, split=split) for split in ("andrea", "marked")]
        reports = [andrea_tok.audit(tokenizer, folder / "heldout", fit=False) for tokenizer in tokenizers]
        compression = [f"{report.bytes_per_token:.3f}" for report in reports]
        unused = [f"{report.unused_percent:.1f}%" for report in reports]
        f1 = ["", ""]
        if language in GOLD_LANGUAGE:
            gold = read_gold(gold_file(args, GOLD_LANGUAGE[language]))
            f1 = [f"{score_tokenizer(OwnAdapter(tokenizer), gold).f1:.1f}" for tokenizer in tokenizers]
        print_row(language, *compression, *unused, *f1)


def speed(args):
    print_heading("text", "encode, warm", "first pass", "train", "decode", "`hf` export")
    for language in (*LANGUAGES, "cyrillic"):
        texts = [text.encode() for text in training_texts(args, language)]
        if not texts:
            continue
        plain_timers = column_timers(texts, "andrea")
        marked_timers = column_timers(texts, "marked")
        cells = []
        for time_plain, time_marked in zip(plain_timers, marked_timers, strict=True):
            interleaved(1, time_plain, time_marked)  # loads the kernels, and fills the caches
            plain_seconds, marked_seconds = interleaved(args.rounds, time_plain, time_marked)
            cells.append(f"{plain_seconds / marked_seconds:.2f}x")
        print_row(language, *cells)


def column_timers(texts, split):
    """Return a timer for each column of the table of speeds, with this split rule."""
    from tokenizers import Tokenizer

    def train():
        return andrea_tok.train_from_iterator(texts, SEGMENTS, split=split, threads=THREADS)

    tokenizer = train()
    encoded = tokenizer.encode_batch(texts)
    with tempfile.TemporaryDirectory() as folder:
        tokenizer_json, *_ = andrea_tok.export(tokenizer, folder)
        exported = Tokenizer.from_file(str(tokenizer_json))
    first_bytes = b"\n".join(texts)[:EXPORT_BYTES]
    lines = first_bytes.decode(errors="ignore").splitlines()

    def time_first_pass():
        fresh = pickle.loads(pickle.dumps(tokenizer))  # a copy has empty caches
        fresh.encode_batch([b""])  # setting up is not timed
        return timer(fresh.encode_batch, texts, threads=THREADS)()

    def decode():
        return [tokenizer.decode_bytes(ids) for ids in encoded]

    return [
        timer(tokenizer.encode_batch, texts, threads=THREADS),
        time_first_pass,
        timer(train),
        timer(decode),
        timer(exported.encode_batch, lines),
    ]


def main():
    parser = argument_parser(__doc__)
    parser.add_argument("--rounds", type=int, default=5)
    args, parts = parse_with_parts(parser, quality, speed)
    for part in parts:
        part(args)


if __name__ == "__main__":
    main()
