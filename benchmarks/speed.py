"""Training, packing and starting as whole processes, beside the fastest BPE tools, as medians of interleaved runs."""

import hashlib
import os
import shutil
import sys
import tempfile
import time
import warnings
from concurrent.futures import ThreadPoolExecutor
from functools import partial
from pathlib import Path
from unittest import mock

import numpy as np
import peers
from common import (
    CLI,
    THREADS,
    arguments,
    chosen_parts,
    dataset,
    documents,
    english,
    heading,
    interleaved,
    race,
    row,
    run,
    seconds,
)

import andrea_tok

os.environ["RAYON_NUM_THREADS"] = str(THREADS)
PEER = [sys.executable, peers.__file__]


def processes(rounds, commands):
    """The median seconds and peak memory of each command, after a run that fills the caches."""
    for command in commands.values():
        run(*command)
    runs = interleaved(rounds, *(partial(run, *command) for command in commands.values()), summary=medians)
    return dict(zip(commands, runs, strict=True))


def medians(runs):
    return tuple(np.median(runs, axis=0))


def training(args, scratch):
    novels, text = english(args) / "train", scratch / "text"
    train = [
        *CLI,
        "train",
        text,
        "--separator",
        peers.SEPARATOR.decode(),
        "--threads",
        THREADS,
        "-o",
        scratch / "v.json",
    ]
    for copies in (1, 10):
        text.write_bytes(peers.SEPARATOR.join(documents(novels) * copies))
        others = {name: [*PEER, f"train_{name}", text] for name in ("gigatoken", "gigabpe")}
        others |= {"rustbpe": [*PEER, "train_rustbpe", novels]} if copies == 1 else {}
        found = processes(args.rounds, {"guided": train, "portable": [*train, "--method", "portable"], **others})
        for name in others:
            race(f"train {64 * copies} MB", name, found["guided"][0], found[name][0])
        fastest, leanest = (min(others, key=lambda name, i=i: found[name][i]) for i in (0, 1))
        race("the same, `portable`", fastest, found["portable"][0], found[fastest][0])
        race("peak memory of `guided`", leanest, found["guided"][1], found[leanest][1], "MB")


def packing(args, scratch):
    if not (folder := dataset(args, "assistant")):
        return
    records, ranks = scratch / "short.jsonl", scratch / "ranks"
    lines = b"".join(path.read_bytes() for path in sorted((folder / "train").iterdir()))
    records.write_bytes(lines * round(450e6 / len(lines)))
    peers.tiktoken_of([text.decode() for text in documents(folder / "train")], ranks)
    commands = {"gigatoken": [*PEER, "pack_gigatoken", ranks, records, scratch / "ids"]}
    for method in ("guided", "portable"):
        andrea_tok.train(folder / "train", method=method).save(vocabulary := scratch / f"{method}.json")
        commands[method] = [*CLI, "pack", vocabulary, records, "-o", scratch / method, "--format", "nanogpt"]
        commands[method] += ["--threads", THREADS]
    theirs, ours, portable = processes(args.rounds, commands).values()
    race(f"pack {records.stat().st_size / 1e6:.0f} MB of short JSON Lines", "gigatoken", ours[0], theirs[0])
    race("the same, `portable`", "gigatoken", portable[0], theirs[0])
    race("peak memory of `guided`", "gigatoken", ours[1], theirs[1], "MB")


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
    def uncached(*command):
        shutil.rmtree(scratch / "cache", ignore_errors=True)
        return run(*command, NUMBA_CACHE_DIR=str(scratch / "cache"))[0]

    code = "import andrea_tok as a; t = a.load('andrea-chat-8192'); t.decode(t.encode('A line of text to encode.'))"
    andrea_tok.export("andrea-chat-8192", scratch, "tiktoken")
    commands = [[sys.executable, "-c", line] for line in (code, code.replace("chat-8192", "8449"), "import numpy")]
    commands += [[*PEER, "start_tiktoken", scratch], [*CLI, "--help"]]
    portable, guided, numpy, tiktoken, usage = interleaved(3 * args.rounds, *(partial(uncached, *c) for c in commands))
    race("load, encode and decode a line, with no kernel cache", "`import numpy`", guided, numpy)
    race("the same, `portable`", "tiktoken", portable, tiktoken)
    row("`--help`", f"{usage:.2f} s", "", "")
    train = [*CLI, "train", english(args) / "train", "-o", scratch / "v.json", "--threads", THREADS]
    run(*train)
    first, later = interleaved(args.rounds, partial(uncached, *train), lambda: run(*train)[0])
    row("what compiling adds to the first `train`", f"{first - later:.1f} s", "", "")


def comparing(args, scratch):
    """What the bigram adds to `compare`. It is timed inside each call, since whole calls can differ by more."""
    from andrea_tok.measure import compare

    def with_and_without(text):
        bigram_seconds = []

        def timed(function):
            def call(*arguments):
                started = time.perf_counter()
                result = function(*arguments)
                bigram_seconds.append(time.perf_counter() - started)
                return result

            return call

        with (
            mock.patch.object(compare.ModelText, "read", timed(compare.ModelText.read)),
            mock.patch.object(compare._Judge, "_bigram_bits_per_byte", timed(compare._Judge._bigram_bits_per_byte)),
        ):
            whole = seconds(partial(andrea_tok.compare, text, threads=THREADS))
        return whole, whole - sum(bigram_seconds)

    for name in ("en", "wiki", "dialogues"):
        if folder := dataset(args, name):
            (times,) = interleaved(args.rounds, partial(with_and_without, folder / "train"), summary=medians)
            race(f"compare `{name}`", "all but the bigram", *times)


def main():
    parser = arguments(__doc__)
    parser.add_argument("--rounds", type=int, default=5)
    args, parts = chosen_parts(parser, training, packing, threading, starting, comparing)
    heading("work", "andrea-tok", "beside", "speed")
    with tempfile.TemporaryDirectory() as scratch:
        for part in parts:
            part(args, Path(scratch))


if __name__ == "__main__":
    main()
