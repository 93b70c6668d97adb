"""Time training, packing and start-up as whole processes, beside the fastest BPE tools.

Each figure is the median of interleaved runs.
"""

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
    MB,
    THREADS,
    argument_parser,
    interleaved,
    median_usage,
    parse_with_parts,
    print_comparison,
    print_heading,
    print_row,
    process_seconds,
    run_process,
    timer,
)
from corpora import all_documents, dataset, datasets, documents, english

import andrea_tok

os.environ["RAYON_NUM_THREADS"] = str(THREADS)  # limits the peers that are written in Rust

PEER = [sys.executable, peers.__file__]
FLOOR = [sys.executable, Path(__file__).with_name("floor.py")]
TRAINING_PEERS = ("gigabpe", "gigatoken", "rustbpe")
PACKED_BYTES = 450 * MB  # about: the text is repeated a whole number of times
SHORT_WORK_ROUNDS_FACTOR = 3  # short work is timed this many times --rounds
CONTROL_TASKS = 4
CONTROL_ITERATIONS = 100_000


def usage_by_name(commands, rounds, output):
    """Return the median Usage of each named command, after one round that fills the caches.

    The folder `output` is emptied before each run, so that no command has an old result to check or remove.
    """

    def run_afresh(command):
        shutil.rmtree(output, ignore_errors=True)
        output.mkdir()
        return run_process(*command)

    for command in commands.values():
        run_afresh(command)
    measures = [partial(run_afresh, command) for command in commands.values()]
    usages = interleaved(rounds, *measures, summary=median_usage)
    return dict(zip(commands, usages, strict=True))


def training(args, scratch):
    """Time `train` beside each peer, on all the data sets and then on the English novels."""
    text = scratch / "text"
    output = scratch / "output"
    train = [*CLI, "train", text, "--separator", peers.SEPARATOR.decode(), "--threads", THREADS, "-o", output / "v"]
    commands = {"guided": train, "portable": [*train, "--method", "portable"], "floor": [*FLOOR, text]}
    for peer in TRAINING_PEERS:
        commands[peer] = [*PEER, f"train_{peer}", text]
    texts_by_title = {"all the sets": all_documents(args), "`en`": documents(english(args) / "train")}
    for title, texts in texts_by_title.items():
        size = text.write_bytes(peers.SEPARATOR.join(texts))
        usages = usage_by_name(commands, args.rounds, output)
        seconds = {name: usage.seconds for name, usage in usages.items()}
        peaks = {name: usage.peak_mb for name, usage in usages.items()}
        fastest = min(TRAINING_PEERS, key=seconds.get)
        leanest = min(TRAINING_PEERS, key=peaks.get)
        for peer in sorted(TRAINING_PEERS, key=seconds.get):
            print_comparison(f"train on {title}, {size / MB:.0f} MB", peer, seconds["guided"], seconds[peer])
        print_comparison("the same, `portable`", "`guided`", seconds["portable"], seconds["guided"])
        print_comparison("the floor: start, read and split", fastest, seconds["floor"], seconds[fastest])
        print_comparison("peak memory of `guided`", leanest, peaks["guided"], peaks[leanest], unit="MB")


def packing(args, scratch):
    """Time `pack` beside gigatoken, on the assistant messages repeated."""
    folder = dataset(args, "assistant")
    if folder is None:
        return
    records = scratch / "short.jsonl"
    ranks = scratch / "ranks"
    output = scratch / "output"
    lines = b"".join(path.read_bytes() for path in sorted((folder / "train").iterdir()))
    size = records.write_bytes(lines * round(PACKED_BYTES / len(lines)))
    peers.tiktoken_of([text.decode() for text in documents(folder / "train")], ranks)
    commands = {"gigatoken": [*PEER, "pack_gigatoken", ranks, records, output / "ids"]}
    for method in ("guided", "portable"):
        vocabulary = scratch / f"{method}.json"
        andrea_tok.train(folder / "train", method=method).save(vocabulary)
        commands[method] = [*CLI, "pack", vocabulary, records, "-o", output, "--format", "nanogpt"]
        commands[method] += ["--threads", THREADS]
    gigatoken, guided, portable = usage_by_name(commands, args.rounds, output).values()
    print_comparison(f"pack {size / MB:.0f} MB of short JSON Lines", "gigatoken", guided.seconds, gigatoken.seconds)
    print_comparison("the same, `portable`", "gigatoken", portable.seconds, gigatoken.seconds)
    print_comparison("peak memory of `guided`", "gigatoken", guided.peak_mb, gigatoken.peak_mb, unit="MB")


def threading(args, scratch):
    """Time counting and encoding on two threads, beside one."""
    from andrea_tok.counting.count import count_corpus
    from andrea_tok.reading.corpus import open_corpus

    texts = all_documents(args)
    tokenizer = andrea_tok.train_from_iterator(texts)
    (scratch / "text").write_bytes(peers.SEPARATOR.join(texts))

    def count(threads):
        with open_corpus(scratch / "text", {"threads": threads, "separator": peers.SEPARATOR.decode()}) as corpus:
            return count_corpus(corpus)

    def encode(threads):
        return tokenizer.encode_batch(texts, threads=threads)

    for name, work in (("count", count), ("encode", encode), ("control: work that shares nothing", control)):
        times = interleaved(SHORT_WORK_ROUNDS_FACTOR * args.rounds, timer(work, threads=2), timer(work, threads=1))
        print_comparison(f"{name} on two threads", "one thread", *times)


def control(threads):
    """Do arithmetic that shares no lock and no memory, to show what this machine's second core can give."""

    def task(_number):
        return hashlib.pbkdf2_hmac("sha512", password=b"", salt=b"", iterations=CONTROL_ITERATIONS)

    with ThreadPoolExecutor(threads) as pool:
        return list(pool.map(task, range(CONTROL_TASKS)))


def encode_a_line_command(vocabulary):
    code = f"import andrea_tok as a; t = a.load('{vocabulary}'); t.decode(t.encode('A line of text to encode.'))"
    return [sys.executable, "-c", code]


def starting(args, scratch):
    """Time short commands with an empty kernel cache, as after a new installation."""

    def seconds_uncached(command):
        shutil.rmtree(scratch / "cache", ignore_errors=True)
        return process_seconds(*command, NUMBA_CACHE_DIR=str(scratch / "cache"))

    andrea_tok.export("andrea-chat-8192", scratch, "tiktoken")
    commands = {
        "portable": encode_a_line_command("andrea-chat-8192"),
        "guided": encode_a_line_command("andrea-8449"),
        "numpy": [sys.executable, "-c", "import numpy"],
        "tiktoken": [*PEER, "start_tiktoken", scratch],
        "help": [*CLI, "--help"],
    }
    timers = [partial(seconds_uncached, command) for command in commands.values()]
    medians = interleaved(SHORT_WORK_ROUNDS_FACTOR * args.rounds, *timers)
    seconds = dict(zip(commands, medians, strict=True))
    work = "load, encode and decode a line, with no kernel cache"
    print_comparison(work, "`import numpy`", seconds["guided"], seconds["numpy"])
    print_comparison("the same, `portable`", "tiktoken", seconds["portable"], seconds["tiktoken"])
    print_row("`--help`", f"{seconds['help']:.2f} s", "", "")

    train = [*CLI, "train", "--demo", "--threads", THREADS]
    run_process(*train)  # fills the usual cache
    first, later = interleaved(args.rounds, partial(seconds_uncached, train), partial(process_seconds, *train))
    print_comparison("the first `train --demo`, with no kernel cache", "a later one", first, later)


def comparing(args, scratch):
    """Measure what the bigram adds to `compare`. It is timed inside each call, since whole calls can differ by more."""
    for name, folder in datasets(args, ("en", "wiki", "dialogues")).items():
        pairs = [seconds_with_and_without_bigram(folder / "train") for _ in range(args.rounds)]
        with_bigram, without_bigram = np.median(pairs, axis=0)
        print_comparison(f"compare `{name}`", "all but the bigram", with_bigram, without_bigram)


def seconds_with_and_without_bigram(text):
    from andrea_tok.measure import compare

    bigram_seconds = []

    def timed(function):
        def call(*arguments):
            started = time.perf_counter()
            result = function(*arguments)
            bigram_seconds.append(time.perf_counter() - started)
            return result

        return call

    time_compare = timer(andrea_tok.compare, text, threads=THREADS)
    with (
        mock.patch.object(compare.ModelText, "read", timed(compare.ModelText.read)),
        mock.patch.object(compare._Judge, "_bigram_bits_per_byte", timed(compare._Judge._bigram_bits_per_byte)),
    ):
        whole = time_compare()
    return whole, whole - sum(bigram_seconds)


def main():
    parser = argument_parser(__doc__)
    parser.add_argument("--rounds", type=int, default=5)
    args, parts = parse_with_parts(parser, training, packing, threading, starting, comparing)
    compileall.compile_dir(Path(andrea_tok.__file__).parent, quiet=1)  # as pip does when it installs
    print_heading("work", "andrea-tok", "beside", "speed")
    with tempfile.TemporaryDirectory() as scratch:
        for part in parts:
            part(args, Path(scratch))


if __name__ == "__main__":
    main()
