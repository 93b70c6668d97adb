"""Training, encoding and start-up beside the fastest BPE tools, as medians of interleaved runs."""

import hashlib
import os
import pickle
import sys
import tempfile
import warnings
from concurrent.futures import ThreadPoolExecutor
from functools import partial
from pathlib import Path

import peers
from common import (
    CLI,
    LANGUAGES,
    arguments,
    chosen_parts,
    dataset,
    documents,
    english,
    heading,
    interleaved,
    row,
    run,
    seconds,
)

import andrea_tok

THREADS = 2
os.environ["RAYON_NUM_THREADS"] = str(THREADS)
TRIVIAL_KERNEL = "import numba\n\n@numba.njit(cache=True)\ndef add(x):\n    return x + 1\n\nadd(1)\n"


def race(work, peer, ours, theirs, unit="s"):
    """`ours` and `theirs` are times, so a speed above 1 is a win."""
    row(work, f"{ours:.3g} {unit}", f"{peer} {theirs:.3g} {unit}", f"{theirs / ours:.2f}x")


def process(*command):
    run(*command)  # once for the disk's and numba's caches
    return lambda: run(*command)[0]


def training(args, scratch):
    novels, big = english(args) / "train", args.work / "ten-times.txt"
    if not big.exists():
        args.work.mkdir(parents=True, exist_ok=True)
        big.write_bytes(peers.SEPARATOR.join(documents(novels) * 10))
    train = [*CLI, "train", "--threads", THREADS, "-o", scratch / "v.json"]
    peer = [sys.executable, peers.__file__]
    race(
        "train 64 MB", "rustbpe", *interleaved(args.rounds, process(*train, novels), process(*peer, "rustbpe", novels))
    )
    row("its peak memory", f"{run(*train, novels)[1]:.0f} MB", f"rustbpe {run(*peer, 'rustbpe', novels)[1]:.0f} MB", "")
    ours = process(*train, big, "--separator", peers.SEPARATOR.decode())
    race("train 640 MB", "gigatoken", *interleaved(args.rounds, ours, process(*peer, "gigatoken", big)))


def encoding(args, scratch):
    for language in LANGUAGES:
        if folder := dataset(args, language):
            encode_language(language, folder / "train", args.rounds, scratch)


def encode_language(language, folder, rounds, scratch):
    texts = [document.decode("utf-8", "replace") for document in documents(folder)]
    data = [text.encode() for text in texts]
    saved = pickle.dumps(andrea_tok.train_from_iterator(data))
    tiktoken, new_gigatoken = peers.encoders(folder, scratch)

    def new_ours():
        tokenizer = pickle.loads(saved)
        tokenizer.encode("")
        return tokenizer

    ours, gigatoken = new_ours(), new_gigatoken()
    our_ids, tiktoken_ids = ours.encode_batch(data), tiktoken.encode_ordinary_batch(texts)
    assert [ours.decode_bytes(ids) for ids in our_ids] == data
    assert [tiktoken.decode_bytes(ids) for ids in tiktoken_ids] == data
    assert [gigatoken.decode(ids) for ids in gigatoken.encode_batch(data)] == data

    def timed(work, *arguments, **options):
        return lambda: seconds(partial(work, *arguments, **options))

    def our_first(items):
        return lambda: seconds(partial(new_ours().encode_batch, items, threads=THREADS))

    size = f"{sum(map(len, data)) / 1e6:.0f} MB of {language}"
    slow = timed(tiktoken.encode_ordinary_batch, texts, num_threads=THREADS)
    race(f"encode {size} from str, first pass", "tiktoken", *interleaved(rounds, our_first(texts), slow))
    if language != "en":
        return
    rounds *= 3
    first = interleaved(rounds, our_first(data), lambda: seconds(partial(new_gigatoken().encode_batch, data)))
    race(f"encode {size}, first pass", "gigatoken", *first)
    later = interleaved(rounds, timed(ours.encode_batch, data, threads=THREADS), timed(gigatoken.encode_batch, data))
    race(f"encode {size}, later pass", "gigatoken", *later)

    def each(work, items):
        return lambda: seconds(lambda: [work(item) for item in items])

    lines = [texts[0][at : at + 100] for at in range(0, 100 * 2000, 100)]
    calls = interleaved(rounds, each(ours.encode, lines), each(tiktoken.encode_ordinary, lines))
    race("one call on 100 characters", "tiktoken", *(time / len(lines) * 1e6 for time in calls), "µs")
    lists = [ids.tolist() for ids in our_ids]
    times = interleaved(
        rounds,
        each(ours.decode_bytes, our_ids),
        each(ours.decode_bytes, lists),
        each(tiktoken.decode_bytes, tiktoken_ids),
    )
    race(f"decode {size} from arrays", "tiktoken", times[0], times[2])
    race(f"decode {size} from lists", "tiktoken", times[1], times[2])
    audit = timed(andrea_tok.audit, ours, folder, threads=THREADS)
    audit()

    def encode_files():
        tokenizer = new_ours()
        return seconds(lambda: tokenizer.encode_batch(documents(folder), threads=THREADS))

    race(f"audit {size}", "reading and encoding it", *interleaved(rounds, audit, encode_files))


def threading(args, scratch):
    warnings.simplefilter("ignore", andrea_tok.InputWarning)  # the novels are read ten times on purpose
    from andrea_tok.counting.count import count_corpus
    from andrea_tok.reading.corpus import open_corpus

    novels = english(args) / "train"
    tokenizer, data = andrea_tok.train(novels), documents(novels) * 4

    def count(threads):
        with open_corpus([novels] * 10, {"threads": threads}) as corpus:
            return count_corpus(corpus)

    def control(threads):
        """Arithmetic that shares no lock and no memory, to show what this machine's second core can give."""
        with ThreadPoolExecutor(threads) as pool:
            return list(pool.map(lambda _: hashlib.pbkdf2_hmac("sha512", b"", b"", 100_000), range(4)))

    works = {"count 640 MB": count, "encode 256 MB": lambda threads: tokenizer.encode_batch(data, threads=threads)}
    for name, work in {**works, "control: work that shares nothing": control}.items():
        times = interleaved(3 * args.rounds, *(partial(seconds, partial(work, threads)) for threads in (2, 1)))
        race(f"{name} on two threads", "one thread", *times)


def starting(args, scratch):
    line, trivial, vocabulary = scratch / "line.txt", scratch / "trivial.py", scratch / "v.json"
    line.write_text("A line of text to encode.\n")
    trivial.write_text(TRIVIAL_KERNEL)
    train, encode = [*CLI, "train", english(args) / "train", "-o", vocabulary], [*CLI, "encode", vocabulary, line]
    for name, command in (("train", train), ("encode", encode)):
        row(f"first `{name}`, compiling", f"{run(*command, NUMBA_CACHE_DIR=str(scratch / name))[0]:.1f} s", "", "")
    row("`--help`", f"{interleaved(args.rounds, process(*CLI, '--help'))[0]:.2f} s", "", "")
    times = interleaved(3 * args.rounds, process(*encode), process(sys.executable, trivial))
    race("load and encode a line", "a trivial cached kernel", *times)


def main():
    parser = arguments(__doc__)
    parser.add_argument("--rounds", type=int, default=5)
    args, parts = chosen_parts(parser, training, encoding, threading, starting)
    heading("work", "andrea-tok", "beside", "speed")
    with tempfile.TemporaryDirectory() as scratch:
        for part in parts:
            part(args, Path(scratch))


if __name__ == "__main__":
    main()
