"""What `--split marked` costs in compression and in speed, beside the default rule on the same text."""

import pickle
import tempfile
from functools import partial

from common import LANGUAGES, THREADS, arguments, chosen_parts, dataset, heading, interleaved, row, seconds
from encode_speed import texts_of

import andrea_tok
from andrea_tok.measure.adapter import OwnAdapter
from andrea_tok.measure.gold import read_gold, score_tokenizer

SPLITS = ("andrea", "marked")
SEGMENTS = 4096
GOLD = {"en": "en", "wiki": "en", "assistant": "en", "cs": "cs"}
EXPORT_BYTES = 300_000  # Hugging Face is slow


def quality(args):
    heading("text", "bytes per token", "marked", "unused", "marked", "F1", "marked")
    for language in filter(partial(dataset, args), LANGUAGES):
        folder = dataset(args, language)
        tokenizers = [andrea_tok.train(folder / "train", SEGMENTS, split=split) for split in SPLITS]
        reports = [andrea_tok.audit(tok, folder / "heldout", fit=False) for tok in tokenizers]
        scores = ["", ""]
        if language in GOLD:
            gold = read_gold(args.data / "gold" / f"{GOLD[language]}.tsv")
            scores = [f"{score_tokenizer(OwnAdapter(tok), gold).f1:.1f}" for tok in tokenizers]
        compression = [f"{report.bytes_per_token:.3f}" for report in reports]
        row(language, *compression, *(f"{report.unused_percent:.1f}%" for report in reports), *scores)


def speed(args):
    heading("text", "encode, warm", "first pass", "train", "decode", "`hf` export")
    for language in (*LANGUAGES, "cyrillic"):
        if texts := [text.encode() for text in texts_of(args, language)]:
            plain, marked = (timers(texts, split) for split in SPLITS)
            ratios = []
            for pair in zip(plain, marked, strict=True):
                interleaved(1, *pair)  # loads the kernels, and fills the caches
                plain_seconds, marked_seconds = interleaved(args.rounds, *pair)
                ratios.append(f"{plain_seconds / marked_seconds:.2f}x")
            row(language, *ratios)


def timers(texts, split):
    """One for each column."""
    from tokenizers import Tokenizer

    train = partial(andrea_tok.train_from_iterator, texts, SEGMENTS, split=split, threads=THREADS)
    tok = train()
    ids = tok.encode_batch(texts)
    with tempfile.TemporaryDirectory() as folder:
        exported = Tokenizer.from_file(str(andrea_tok.export(tok, folder)[0]))
    lines = b"\n".join(texts)[:EXPORT_BYTES].decode(errors="ignore").splitlines()

    def first_pass():
        fresh = pickle.loads(pickle.dumps(tok))
        fresh.encode_batch([b""])
        return seconds(partial(fresh.encode_batch, texts, threads=THREADS))

    return (
        partial(seconds, partial(tok.encode_batch, texts, threads=THREADS)),
        first_pass,
        partial(seconds, train),
        partial(seconds, lambda: [tok.decode_bytes(some) for some in ids]),
        partial(seconds, partial(exported.encode_batch, lines)),
    )


def main():
    parser = arguments(__doc__)
    parser.add_argument("--rounds", type=int, default=5)
    args, parts = chosen_parts(parser, quality, speed)
    for part in parts:
        part(args)


if __name__ == "__main__":
    main()
