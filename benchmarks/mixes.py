"""A mix in a training loop: the speed of TokenStream, and the evenness and the memory of a shuffled `pack`."""

import os
import sys
import tempfile
import warnings
from functools import partial
from pathlib import Path

import numpy as np
from common import CLI, arguments, chosen_parts, dataset, heading, interleaved, row, run, seconds

import andrea_tok
from andrea_tok.packing.manifest import SPAN_ROW

VOCABULARY = "andrea-chat-8192"
WEIGHTS = {"en": 0.4, "wiki": 0.3, "assistant": 0.15, "dialogues": 0.1, "cs": 0.05}
CONTEXT = 1024
BATCH_SIZE = 32
BATCHES = 500
MEMORY_LIMIT = 256  # MB


def folders(args):
    found = {name: dataset(args, name) for name in WEIGHTS}
    return {name: folder / "train" for name, folder in found.items() if folder}


def mix_of(args):
    return andrea_tok.Mix({"name": name, "path": path, "weight": WEIGHTS[name]} for name, path in folders(args).items())


def random_slices(path):
    """The usual loader of small trainers, in numpy: one source, no masks, no epochs, and a new draw for each row."""
    ids, draw = np.asarray(np.memmap(path, np.uint16, "r")), np.random.default_rng(0)
    while True:
        starts = draw.integers(len(ids) - CONTEXT, size=BATCH_SIZE).tolist()
        inputs = np.array([ids[start : start + CONTEXT] for start in starts], np.int64)
        targets = np.array([ids[start + 1 : start + CONTEXT + 1] for start in starts], np.int64)
        yield inputs, targets


def draw_batches(loader):
    for _ in range(BATCHES):
        next(loader)


def streaming(args, scratch):
    andrea_tok.pack(VOCABULARY, mix_of(args), scratch / "plain")
    andrea_tok.pack(VOCABULARY, mix_of(args), scratch / "shuffled", shuffle=True)
    stream = partial(andrea_tok.TokenStream, vocabulary=VOCABULARY, context=CONTEXT, batch_size=BATCH_SIZE)
    loaders = {
        "random slices of one file": random_slices(scratch / "plain/train.bin"),
        "`TokenStream`, with no masks": stream(scratch / "plain", mask=False),
        "with masks": stream(scratch / "plain"),
        "with masks, from files of `--shuffle`": stream(scratch / "shuffled"),
        "with masks and `dropout=0.1`": stream(scratch / "plain", dropout=0.1),
        "the same, from files of `--shuffle`": stream(scratch / "shuffled", dropout=0.1),
    }
    cores = os.sched_getaffinity(0)
    os.sched_setaffinity(0, {min(cores)})
    for loader in loaders.values():
        draw_batches(loader)  # so that the files are warm
    times = interleaved(args.rounds, *(partial(seconds, partial(draw_batches, loader)) for loader in loaders.values()))
    os.sched_setaffinity(0, cores)
    heading("loader", "million tokens a second", "speed")
    for name, taken in zip(loaders, times, strict=True):
        row(name, f"{BATCHES * BATCH_SIZE * CONTEXT / taken / 1e6:.0f}", f"{times[0] / taken:.2f}x")


def evenness(args, scratch):
    heading("`--tokens`", "the whole file", "a tenth of it", "a hundredth")
    lengths = andrea_tok.load(VOCABULARY).token_lengths
    for budget in ("6M", "60M"):
        sources = andrea_tok.pack(VOCABULARY, mix_of(args), scratch / budget, tokens=budget)["splits"]["train"][
            "sources"
        ]
        sizes = lengths[np.fromfile(scratch / budget / "train.bin", np.uint16)]
        owners = np.empty(len(sizes), np.uint8)
        for number, source in enumerate(sources):
            spans = np.fromfile(scratch / budget / source["spans"], SPAN_ROW)
            for start, length in zip(spans["start"], np.diff(spans["before"], append=source["tokens"]), strict=True):
                owners[start : start + length] = number
        weights = [source["weight"] for source in sources]
        row(budget, *(f"{worst_gap(owners, sizes, weights, parts):.2f}" for parts in (1, 10, 100)))


def worst_gap(owners, sizes, weights, parts):
    """In percentage points, between a source's weight and its share of the bytes in any of so many equal parts."""
    gaps = []
    for some_owners, some_sizes in zip(np.array_split(owners, parts), np.array_split(sizes, parts), strict=True):
        shares = np.bincount(some_owners, some_sizes, len(weights)) / some_sizes.sum()
        gaps.append(abs(shares - weights).max())
    return 100 * max(gaps)


def memory(args, scratch):
    """Each source names its folder again and again, until the mix is ten times the limit."""
    size = sum(path.stat().st_size for folder in folders(args).values() for path in folder.iterdir())
    copies = 1 + 11 * MEMORY_LIMIT * 10**6 // size  # a tenth more, since JSON is larger than its text
    tables = (
        f"[[source]]\nname = '{name}'\npath = {[str(folder.absolute())] * copies}\nweight = {WEIGHTS[name]}\n"
        for name, folder in folders(args).items()
    )
    (scratch / "mix.toml").write_text("".join(tables))
    pack = [*CLI, "pack", VOCABULARY, scratch / "mix.toml", "-o", scratch / "large", "--format", "llmc", "--val", 0.01]
    heading(f"pack {copies * size / 1e9:.1f} GB at `--max-memory {MEMORY_LIMIT}MB`", "time", "to the first", "peak")
    plain = None
    for flags in ([], ["--shuffle"], ["--tokens", "1B"]):
        taken, peak = run(*pack, "--max-memory", f"{MEMORY_LIMIT}MB", *flags)
        plain = plain or taken
        row(
            f"`{' '.join(flags)}`" if flags else "in order", f"{taken:.0f} s", f"{taken / plain:.2f}x", f"{peak:.0f} MB"
        )


def main():
    parser = arguments(__doc__)
    parser.add_argument("--rounds", type=int, default=5)
    args, parts = chosen_parts(parser, streaming, evenness, memory)
    if len(folders(args)) < 2:
        sys.exit(f"a mix needs two of {', '.join(WEIGHTS)}, and {args.data} has fewer")
    warnings.simplefilter("ignore", andrea_tok.InputWarning)  # of repeats, and of weights that are left to the stream
    with tempfile.TemporaryDirectory() as scratch:
        for part in parts:
            part(args, Path(scratch))


if __name__ == "__main__":
    main()
