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


def race(work, peer, ours, theirs, unit="s"):
    """`ours` and `theirs` are times, so a speed above 1 is a win."""
    row(work, f"{ours:.3g} {unit}", f"{peer} {theirs:.3g} {unit}", f"{theirs / ours:.2f}x")


def process(*command):
    run(*command)  # once for the disk's and numba's caches
    return lambda: run(*command)[0]


def training(args, scratch):
    novels, peer = english(args) / "train", [sys.executable, peers.__file__]
    train = [*CLI, "train", "--threads", THREADS, "-o", scratch / "v.json"]
    for copies in (1, 10):
        (scratch / "text").write_bytes(peers.SEPARATOR.join(documents(novels) * copies))
        commands = {
            "ours": [*train, scratch / "text", "--separator", peers.SEPARATOR.decode()],
            "gigatoken": [*peer, "gigatoken", scratch / "text"],
            **({"rustbpe": [*peer, "rustbpe", novels]} if copies == 1 else {}),
        }
        ours, *others = interleaved(args.rounds, *(process(*command) for command in commands.values()))
        peaks = {name: run(*command)[1] for name, command in commands.items()}
        for name, time in zip(list(commands)[1:], others, strict=True):
            race(f"train {64 * copies} MB", name, ours, time)
        leanest = min(list(commands)[1:], key=peaks.get)
        race("its peak memory", leanest, peaks["ours"], peaks[leanest], "MB")


def portable(args, scratch):
    """The portable method beside `guided`."""
    for language in ("en", "cs", "zh", "wiki"):
        if not (folder := dataset(args, language)):
            continue
        files, data = {name: scratch / f"{name}.json" for name in ("portable", "guided")}, documents(folder / "train")
        train = [*CLI, "train", folder / "train", "--threads", THREADS, "--method"]
        times = interleaved(args.rounds, *(process(*train, name, "-o", file) for name, file in files.items()))
        race(f"train `portable` on {language}", "`guided`", *times)

        def first_pass(file, data=data):
            tokenizer = andrea_tok.load(file)
            tokenizer.encode_batch([b"a"])
            return seconds(partial(tokenizer.encode_batch, data, threads=THREADS))

        times = interleaved(3 * args.rounds, *(partial(first_pass, file) for file in files.values()))
        race("encode it, first pass", "`guided`", *times)


def encoding(args, scratch):
    for language in LANGUAGES:
        if folder := dataset(args, language):
            encode_language(language, folder / "train", args.rounds, scratch)


def encode_language(language, folder, rounds, scratch):
    texts = [document.decode("utf-8", "replace") for document in documents(folder)]
    data = [text.encode() for text in texts]
    saved = pickle.dumps(andrea_tok.train_from_iterator(data))
    tiktoken, new_gigatoken = peers.encoders(texts, scratch)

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

    def as_lists():
        tokenizer = new_ours()
        return seconds(lambda: [ids.tolist() for ids in tokenizer.encode_batch(texts, threads=THREADS)])

    size = f"{sum(map(len, data)) / 1e6:.0f} MB of {language}"
    first = interleaved(3 * rounds, our_first(data), lambda: seconds(partial(new_gigatoken().encode_batch, data)))
    race(f"encode {size}, first pass", "gigatoken", *first)
    again = timed(ours.encode_batch, data, threads=THREADS), timed(gigatoken.encode_batch, data)
    race("the same, later pass", "gigatoken", *interleaved(3 * rounds, *again))
    slow = timed(tiktoken.encode_ordinary_batch, texts, num_threads=THREADS)
    race("the same, from `str` to lists", "tiktoken", *interleaved(rounds, as_lists, slow))
    if language != "en":
        return
    rounds *= 3

    def each(work, items):
        return lambda: seconds(lambda: [work(item) for item in items])

    lines = [texts[0][at : at + 100] for at in range(0, 100 * 2000, 100)]
    calls = interleaved(rounds, each(ours.encode, lines), each(tiktoken.encode_ordinary, lines))
    race("one call on 100 characters", "tiktoken", *(time / len(lines) * 1e6 for time in calls), "µs")
    lists = [ids.tolist() for ids in our_ids]
    times = interleaved(rounds, each(ours.decode_bytes, lists), each(tiktoken.decode_bytes, tiktoken_ids))
    race(f"decode {size} from lists", "tiktoken", *times)
    times = interleaved(rounds, each(ours.decode_bytes, our_ids), each(gigatoken.decode, gigatoken.encode_batch(data)))
    race("the same, from arrays", "gigatoken", *times)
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
    line, vocabulary = scratch / "line.txt", scratch / "v.json"
    line.write_text("A line of text to encode.\n")
    train, encode = [*CLI, "train", english(args) / "train", "-o", vocabulary], [*CLI, "encode", vocabulary, line]
    for name, command in (("train", train), ("encode", encode)):
        row(f"first `{name}`, compiling", f"{run(*command, NUMBA_CACHE_DIR=str(scratch / name))[0]:.1f} s", "", "")
    row("`--help`", f"{interleaved(args.rounds, process(*CLI, '--help'))[0]:.2f} s", "", "")
    run(*train, "--method", "portable")
    andrea_tok.export(vocabulary, scratch, "tiktoken")
    times = interleaved(3 * args.rounds, process(*encode), process(sys.executable, peers.__file__, "tiktoken", scratch))
    race("load and encode a line, kernels cached", "tiktoken", *times)


def main():
    parser = arguments(__doc__)
    parser.add_argument("--rounds", type=int, default=5)
    args, parts = chosen_parts(parser, training, portable, encoding, threading, starting)
    heading("work", "andrea-tok", "beside", "speed")
    with tempfile.TemporaryDirectory() as scratch:
        for part in parts:
            part(args, Path(scratch))


if __name__ == "__main__":
    main()
