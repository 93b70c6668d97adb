"""Training, packing and starting as whole processes, beside the fastest BPE tools, as medians of interleaved runs."""

import compileall
import hashlib
import os
import shutil
import sys
import tempfile
import time
from concurrent.futures import ThreadPoolExecutor
from functools import partial
from pathlib import Path
from unittest import mock

import numpy as np
import peers
from common import (
    CLI,
    THREADS,
    all_documents,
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
FLOOR = [sys.executable, Path(__file__).with_name("floor.py")]


def processes(rounds, commands, output):
    """The median seconds and peak memory of each command, after a run that fills the caches.

    The folder `output` is emptied before each, so that none has an old result to check or remove.
    """

    def afresh(command):
        shutil.rmtree(output, ignore_errors=True)
        output.mkdir()
        return run(*command)

    measures = [partial(afresh, command) for command in commands.values()]
    interleaved(1, *measures, summary=medians)
    return dict(zip(commands, interleaved(rounds, *measures, summary=medians), strict=True))


def medians(runs):
    return tuple(np.median(runs, axis=0))


def training(args, scratch):
    text, output = scratch / "text", scratch / "output"
    train = [*CLI, "train", text, "--separator", peers.SEPARATOR.decode(), "--threads", THREADS, "-o", output / "v"]
    others = {name: [*PEER, f"train_{name}", text] for name in ("gigabpe", "gigatoken", "rustbpe")}
    ours = {"guided": train, "portable": [*train, "--method", "portable"], "floor": [*FLOOR, text]}
    for title, texts in (("all the sets", all_documents(args)), ("`en`", documents(english(args) / "train"))):
        size = text.write_bytes(peers.SEPARATOR.join(texts))
        found = processes(args.rounds, ours | others, output)
        times = {name: time for name, (time, _) in found.items()}
        peaks = {name: peak for name, (_, peak) in found.items()}
        fastest, leanest = min(others, key=times.get), min(others, key=peaks.get)
        for name in sorted(others, key=times.get):
            race(f"train on {title}, {size / 1e6:.0f} MB", name, times["guided"], times[name])
        race("the same, `portable`", "`guided`", times["portable"], times["guided"])
        race("the floor: start, read and split", fastest, times["floor"], times[fastest])
        race("peak memory of `guided`", leanest, peaks["guided"], peaks[leanest], "MB")


def packing(args, scratch):
    if not (folder := dataset(args, "assistant")):
        return
    records, ranks, output = scratch / "short.jsonl", scratch / "ranks", scratch / "output"
    lines = b"".join(path.read_bytes() for path in sorted((folder / "train").iterdir()))
    records.write_bytes(lines * round(450e6 / len(lines)))
    peers.tiktoken_of([text.decode() for text in documents(folder / "train")], ranks)
    commands = {"gigatoken": [*PEER, "pack_gigatoken", ranks, records, output / "ids"]}
    for method in ("guided", "portable"):
        andrea_tok.train(folder / "train", method=method).save(vocabulary := scratch / f"{method}.json")
        commands[method] = [*CLI, "pack", vocabulary, records, "-o", output, "--format", "nanogpt"]
        commands[method] += ["--threads", THREADS]
    theirs, ours, portable = processes(args.rounds, commands, output).values()
    race(f"pack {records.stat().st_size / 1e6:.0f} MB of short JSON Lines", "gigatoken", ours[0], theirs[0])
    race("the same, `portable`", "gigatoken", portable[0], theirs[0])
    race("peak memory of `guided`", "gigatoken", ours[1], theirs[1], "MB")


def threading(args, scratch):
    from andrea_tok.counting.count import count_corpus
    from andrea_tok.reading.corpus import open_corpus

    data = all_documents(args)
    tokenizer = andrea_tok.train_from_iterator(data)
    (scratch / "text").write_bytes(peers.SEPARATOR.join(data))

    def count(threads):
        with open_corpus(scratch / "text", {"threads": threads, "separator": peers.SEPARATOR.decode()}) as corpus:
            return count_corpus(corpus)

    def control(threads):
        """Arithmetic that shares no lock and no memory, to show what this machine's second core can give."""
        with ThreadPoolExecutor(threads) as pool:
            return list(pool.map(lambda _: hashlib.pbkdf2_hmac("sha512", b"", b"", 100_000), range(4)))

    works = {"count": count, "encode": lambda threads: tokenizer.encode_batch(data, threads=threads)}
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
    train = [*CLI, "train", "--demo", "--threads", THREADS]
    run(*train)
    first, later = interleaved(args.rounds, partial(uncached, *train), lambda: run(*train)[0])
    race("the first `train --demo`, with no kernel cache", "a later one", first, later)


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
    compileall.compile_dir(Path(andrea_tok.__file__).parent, quiet=1)  # as pip does when it installs
    heading("work", "andrea-tok", "beside", "speed")
    with tempfile.TemporaryDirectory() as scratch:
        for part in parts:
            part(args, Path(scratch))


if __name__ == "__main__":
    main()
