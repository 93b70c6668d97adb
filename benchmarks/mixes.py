"""Measure a mix in a training loop: the speed of TokenStream, and the evenness and the memory of a shuffled `pack`."""

import os
import sys
import tempfile
import warnings
from contextlib import contextmanager
from functools import partial
from pathlib import Path

import numpy as np
from common import CLI, MB, argument_parser, interleaved, parse_with_parts, print_heading, print_row, run_process, timer
from corpora import datasets

import andrea_tok
from andrea_tok.packing.manifest import SPAN_ROW

VOCABULARY = "andrea-chat-8192"
WEIGHTS = {"en": 0.4, "wiki": 0.3, "assistant": 0.15, "dialogues": 0.1, "cs": 0.05}
CONTEXT = 1024
BATCH_SIZE = 32
BATCHES = 500
MEMORY_LIMIT_MB = 256
FILES_TO_LIMIT_RATIO = 11  # the text is to be ten times the limit, and JSON is larger than its text


def training_folders(args):
    return {name: folder / "train" for name, folder in datasets(args, WEIGHTS).items()}


def mix_of(args):
    sources = [{"name": name, "path": path, "weight": WEIGHTS[name]} for name, path in training_folders(args).items()]
    return andrea_tok.Mix(sources)


def random_slices(path):
    """Yield batches as small trainers usually do, in numpy: one source, no masks, no epochs, and random rows."""
    ids = np.asarray(np.memmap(path, np.uint16, "r"))
    rng = np.random.default_rng(0)
    while True:
        starts = rng.integers(len(ids) - CONTEXT, size=BATCH_SIZE).tolist()
        inputs = np.array([ids[start : start + CONTEXT] for start in starts], np.int64)
        targets = np.array([ids[start + 1 : start + CONTEXT + 1] for start in starts], np.int64)
        yield inputs, targets


def draw_batches(loader):
    for _ in range(BATCHES):
        next(loader)


@contextmanager
def on_one_core():
    cores = os.sched_getaffinity(0)
    os.sched_setaffinity(0, {min(cores)})
    yield
    os.sched_setaffinity(0, cores)


def streaming(args, scratch):
    """Time TokenStream with each of its options, beside the simplest loader."""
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
    with on_one_core():
        for loader in loaders.values():
            draw_batches(loader)  # so that the files are warm
        timers = [timer(draw_batches, loader) for loader in loaders.values()]
        times = interleaved(args.rounds, *timers)
    print_heading("loader", "million tokens a second", "speed")
    tokens = BATCHES * BATCH_SIZE * CONTEXT
    for label, seconds in zip(loaders, times, strict=True):
        print_row(label, f"{tokens / seconds / 1e6:.0f}", f"{times[0] / seconds:.2f}x")


def evenness(args, scratch):
    """Measure how far the sources' shares stray from their weights, in the whole file and in parts of it."""
    print_heading("`--tokens`", "the whole file", "a tenth of it", "a hundredth")
    length_by_id = andrea_tok.load(VOCABULARY).token_lengths
    for budget in ("6M", "60M"):
        folder = scratch / budget
        manifest = andrea_tok.pack(VOCABULARY, mix_of(args), folder, tokens=budget)
        sources = manifest["splits"]["train"]["sources"]
        token_lengths = length_by_id[np.fromfile(folder / "train.bin", np.uint16)]
        token_sources = source_of_each_token(folder, sources, len(token_lengths))
        weights = [source["weight"] for source in sources]
        gaps = [worst_gap(token_sources, token_lengths, weights, parts) for parts in (1, 10, 100)]
        print_row(budget, *(f"{gap:.2f}" for gap in gaps))


def source_of_each_token(folder, sources, tokens):
    """Return the number of the source that each token in a packed file came from."""
    token_sources = np.empty(tokens, np.uint8)
    for number, source in enumerate(sources):
        spans = np.fromfile(folder / source["spans"], SPAN_ROW)
        lengths = np.diff(spans["before"], append=source["tokens"])
        for start, length in zip(spans["start"], lengths, strict=True):
            token_sources[start : start + length] = number
    return token_sources


def worst_gap(token_sources, token_lengths, weights, parts):
    """Return the largest gap, in percentage points, between a source's weight and its share of a part's bytes.

    The file is cut into `parts` parts with equally many tokens.
    """
    sources_by_part = np.array_split(token_sources, parts)
    lengths_by_part = np.array_split(token_lengths, parts)
    gaps = []
    for sources, lengths in zip(sources_by_part, lengths_by_part, strict=True):
        shares = np.bincount(sources, weights=lengths, minlength=len(weights)) / lengths.sum()
        gaps.append(abs(shares - weights).max())
    return 100 * max(gaps)


def write_large_mix(args, file):
    """Write a mix whose sources name their folders again and again, and return the bytes that it stands for."""
    folders = training_folders(args)
    size = sum(path.stat().st_size for folder in folders.values() for path in folder.iterdir())
    copies = 1 + FILES_TO_LIMIT_RATIO * MEMORY_LIMIT_MB * MB // size
    tables = []
    for name, folder in folders.items():
        paths = [str(folder.absolute())] * copies
        tables.append(f"[[source]]\nname = '{name}'\npath = {paths}\nweight = {WEIGHTS[name]}\n")
    file.write_text("".join(tables))
    return copies * size


def memory(args, scratch):
    """Measure the time and the peak memory of `pack` on a mix that is ten times the memory limit."""
    size = write_large_mix(args, scratch / "mix.toml")
    limit = f"{MEMORY_LIMIT_MB}MB"
    pack = [*CLI, "pack", VOCABULARY, scratch / "mix.toml", "-o", scratch / "large", "--format", "llmc", "--val", 0.01]
    print_heading(f"pack {size / 1e9:.1f} GB at `--max-memory {limit}`", "time", "to the first", "peak")
    flags_by_label = {"in order": [], "`--shuffle`": ["--shuffle"], "`--tokens 1B`": ["--tokens", "1B"]}
    times = []
    for label, flags in flags_by_label.items():
        seconds, peak_mb = run_process(*pack, "--max-memory", limit, *flags)
        times.append(seconds)
        print_row(label, f"{seconds:.0f} s", f"{seconds / times[0]:.2f}x", f"{peak_mb:.0f} MB")


def main():
    parser = argument_parser(__doc__)
    parser.add_argument("--rounds", type=int, default=5)
    args, parts = parse_with_parts(parser, streaming, evenness, memory)
    if len(training_folders(args)) < 2:
        sys.exit(f"a mix needs two of {', '.join(WEIGHTS)}, and {args.data} has fewer")
    warnings.simplefilter("ignore", andrea_tok.InputWarning)  # of repeats, and of weights that are left to the stream
    with tempfile.TemporaryDirectory() as scratch:
        for part in parts:
            part(args, Path(scratch))


if __name__ == "__main__":
    main()
