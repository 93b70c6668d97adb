"""Encoding and decoding within a process, beside the fastest BPE tools, as medians of interleaved runs."""

import os
import pickle
import sys
import tempfile
from functools import partial
from pathlib import Path

import peers
from common import LANGUAGES, THREADS, arguments, dataset, documents, heading, interleaved, race, row, seconds

import andrea_tok

os.environ["RAYON_NUM_THREADS"] = str(THREADS)
CYRILLIC = str.maketrans(
    "abcdefghijklmnoprstuvzyáéíýěščřžůúňťďABCDEHIJKLMNOPRSTUVZ",
    "абцдефгхийклмнопрстувзыяэіїєшчщжюуњђґАБЦДЕХИЙКЛМНОПРСТУВЗ",
)


def timed(work, *arguments, **options):
    return lambda: seconds(partial(work, *arguments, **options))


def texts_of(args, language):
    """For a spaced script of two bytes a letter, the Czech novels are respelt in Cyrillic."""
    folder = dataset(args, "cs" if language == "cyrillic" else language)
    texts = [document.decode("utf-8", "replace") for document in documents(folder / "train")] if folder else []
    return [text.translate(CYRILLIC) for text in texts] if language == "cyrillic" else texts


def batches(language, texts, rounds, scratch):
    data, ranks = [text.encode() for text in texts], scratch / "ranks"
    ours, portable = (andrea_tok.train_from_iterator(data, method=method) for method in ("guided", "portable"))
    tiktoken, saved = peers.tiktoken_of(texts, ranks), pickle.dumps(ours)
    gigatoken, hugging_face = peers.gigatoken_of(ranks), peers.tokenizers_of(texts, scratch)
    for tokenizer in (ours, portable):
        assert list(map(tokenizer.decode_bytes, tokenizer.encode_batch(data))) == data
    assert list(map(gigatoken.decode, gigatoken.encode_batch(data))) == data

    def encode(tokenizer, items):
        return timed(tokenizer.encode_batch, items, threads=THREADS)

    def our_first():
        tokenizer = pickle.loads(saved)
        tokenizer.encode("")
        return encode(tokenizer, data)()

    def speeds(rounds, peer, *others):
        """The caches are filled by two rounds that do not count."""
        interleaved(2, peer, *others)
        theirs, *times = interleaved(rounds, peer, *others)
        return [f"{theirs / time:.2f}x" for time in times]

    size = sum(map(len, data))
    some = texts[: 1 + len(texts) * 4_000_000 // size]  # tiktoken is slow
    row(
        f"{language}, {size / 1e6:.0f} MB in {len(data):,}",
        *speeds(3 * rounds, timed(gigatoken.encode_batch, data), encode(ours, data), encode(portable, data)),
        *speeds(rounds, lambda: timed(peers.gigatoken_of(ranks).encode_batch, data)(), our_first),
        *speeds(3 * rounds, timed(gigatoken.encode_batch, texts), encode(ours, texts)),
        *speeds(rounds, timed(peers.snaptokens_of(scratch).encode_batch_flat, texts), encode(ours, texts)),
        *speeds(rounds, timed(hugging_face.encode_batch, texts), encode(ours, texts)),
        *speeds(
            rounds,
            timed(tiktoken.encode_ordinary_batch, some, num_threads=THREADS),
            timed(lambda: [ids.tolist() for ids in ours.encode_batch(some, threads=THREADS)]),
        ),
    )
    return ours, gigatoken, tiktoken


def calls(texts, folder, rounds, ours, gigatoken, tiktoken):
    def each(work, items):
        return timed(lambda: [work(item) for item in items])

    heading("work", "andrea-tok", "beside", "speed")
    lines = [texts[0][at : at + 100] for at in range(0, 100 * 2000, 100)]
    times = interleaved(rounds, each(ours.encode, lines), each(tiktoken.encode_ordinary, lines))
    race("one call on 100 characters", "tiktoken", *(time / len(lines) * 1e6 for time in times), "µs")
    ids, theirs = ours.encode_batch(texts), gigatoken.encode_batch(texts)
    lists = each(ours.decode_bytes, [row.tolist() for row in ids]), each(tiktoken.decode_bytes, theirs.to_list())
    race("decode the English novels from lists", "tiktoken", *interleaved(rounds, *lists))
    arrays = each(ours.decode_bytes, ids), each(gigatoken.decode, theirs)
    race("the same, from arrays", "gigatoken", *interleaved(rounds, *arrays))
    audit = timed(andrea_tok.audit, ours, folder, fit=False, threads=THREADS)
    audit()
    encode = timed(lambda: pickle.loads(pickle.dumps(ours)).encode_batch(documents(folder), threads=THREADS))
    race("audit them, with `--no-fit`", "loading, reading and encoding", *interleaved(rounds, audit, encode))


def main():
    parser = arguments(__doc__)
    parser.add_argument("--rounds", type=int, default=5)
    parser.add_argument("--languages", nargs="+", default=[*LANGUAGES, "cyrillic"])
    parser.add_argument("--tokenizers", metavar="DIR", help="where `pip install --target DIR` put another release")
    args = parser.parse_args()
    sys.path[:0] = [args.tokenizers] if args.tokenizers else []
    version, english = __import__("tokenizers").__version__, None
    others = "snaptokens", f"tokenizers {version}", "tiktoken"
    heading("texts", "warm", "`portable`, warm", "first pass", "from `str`", *others)
    with tempfile.TemporaryDirectory() as scratch:
        for language in args.languages:
            if texts := texts_of(args, language):
                tokenizers = batches(language, texts, args.rounds, Path(scratch))
                english = (
                    (texts, dataset(args, "en") / "train", args.rounds, *tokenizers) if language == "en" else english
                )
    if english:
        calls(*english)


if __name__ == "__main__":
    main()
