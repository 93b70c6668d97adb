"""What the benchmarks share: the data folder, timing whole processes, and tables."""

import argparse
import json
import os
import platform
import random
import shutil
import statistics
import subprocess
import sys
import sysconfig
import tarfile
import tempfile
import time
from pathlib import Path

import numpy as np

CLI = [sys.executable, "-m", "andrea_tok"]
THREADS = 2
LANGUAGES = ("en", "cs", "zh", "code", "wiki", "assistant")
_NEIGHBOURS = 128  # lines of JSON Lines that stay together, since neighbours share topics


def arguments(description):
    parser = argparse.ArgumentParser(description=description)
    parser.add_argument("data", type=Path, help="holds NAME/train and NAME/heldout, or archives of them; and gold/")
    parser.add_argument(
        "--work", type=Path, default=Path(tempfile.gettempdir(), "andrea-tok-bench"), help="for unpacked and made text"
    )
    return parser


def chosen_parts(parser, *parts):
    """Parse the command line with an --only flag. Gives the arguments, and the parts to run."""
    by_name = {part.__name__: part for part in parts}
    parser.add_argument("--only", choices=by_name, nargs="+", default=list(by_name))
    args = parser.parse_args()
    return args, [by_name[name] for name in args.only]


def dataset(args, language):
    """The folder with train/ and heldout/, or None if the data folder lacks this language."""
    if (args.data / language).is_dir():
        return args.data / language
    folder, archive = args.work / language, next(args.data.glob(f"*{language}.tar.xz"), None)
    if not folder.is_dir() and (language == "code" or archive):
        args.work.mkdir(parents=True, exist_ok=True)
        with tempfile.TemporaryDirectory(dir=args.work) as draft:
            if language == "code":
                _copy_standard_library(Path(draft, language))
            else:
                with tarfile.open(archive) as tar:
                    tar.extractall(draft, filter="data")
            Path(draft, language).rename(folder)
    return folder if folder.is_dir() else None


def tuning_set(args, language):
    """Like `dataset`, but made of the training text alone: its heldout/ is a part of that, as large as the real one."""
    source, folder = dataset(args, language), args.work / f"tuning-{language}"
    if source and not folder.is_dir():
        parts = []
        for path in sorted((source / "train").iterdir()):
            lines = path.read_bytes().splitlines(keepends=True)
            step = _NEIGHBOURS if path.suffix == ".jsonl" or language == "zh" else max(1, len(lines))
            parts += [(path.name, b"".join(lines[at : at + step])) for at in range(0, len(lines), step)]
        random.Random(0).shuffle(parts)
        left = sum(path.stat().st_size for path in (source / "heldout").iterdir())
        args.work.mkdir(parents=True, exist_ok=True)
        with tempfile.TemporaryDirectory(dir=args.work) as draft:
            for name, data in parts:
                target = Path(draft, language, "heldout" if left > len(data) // 2 else "train", name)
                target.parent.mkdir(parents=True, exist_ok=True)
                with target.open("ab") as file:
                    file.write(data)
                left -= len(data)
            Path(draft, language).rename(folder)
    return source and folder


def english(args):
    return dataset(args, "en") or sys.exit(f"{args.data} has no English text: see corpus/README.md")


def _copy_standard_library(folder):
    """Every tenth file is held out."""
    root = Path(sysconfig.get_path("stdlib"))
    for number, path in enumerate(sorted(path for path in root.rglob("*.py") if "site-packages" not in path.parts)):
        target = folder / ("heldout" if number % 10 == 9 else "train") / f"{number:05}.py"
        target.parent.mkdir(parents=True, exist_ok=True)
        shutil.copy(path, target)


def documents(folder):
    """A file is one, or with JSON Lines the text of each line."""
    found = []
    for path in sorted(folder.iterdir()):
        data = path.read_bytes()
        found += map(_text_of, data.splitlines()) if path.suffix == ".jsonl" else [data]
    return found


def _text_of(line):
    record = json.loads(line)
    return "\n".join(
        [record["text"]] if "text" in record else (turn["content"] for turn in record["messages"])
    ).encode()


def all_documents(args):
    """Those of every set in the data folder, held-out ones too, and each once."""
    folders = filter(None, (dataset(args, name) for name in ("en", "cs", "zh", "wiki", "assistant", "dialogues")))
    parts = [part for folder in folders for part in sorted(folder.iterdir())]
    return list(dict.fromkeys(document for part in parts for document in documents(part)))


def growing_text(args, megabytes):
    """A folder of text whose number of distinct words keeps growing.

    It is the English novels again and again. In each copy after the first, one word in 200 has a
    letter changed at random, which adds about 50,000 new words for each 64 MB.
    """
    folder = args.work / f"growing-{megabytes}"
    if not (folder / ".done").exists():
        folder.mkdir(parents=True, exist_ok=True)
        novels, left, copy = documents(english(args) / "train"), megabytes * 10**6, 0
        while left > 0:
            text = np.frombuffer(b"".join(novels)[:left], np.uint8).copy()
            draw = np.random.default_rng(copy)
            places = draw.integers(len(text), size=len(text) // 800 if copy else 0)
            places = places[(text[places] >= ord("a")) & (text[places] <= ord("z"))]
            text[places] = draw.integers(ord("a"), ord("z") + 1, len(places))
            text.tofile(folder / f"{copy:03}.txt")
            left, copy = left - len(text), copy + 1
        (folder / ".done").touch()
    return folder


# A child's peak memory counts that of the process that forked it, so a small one stands between.
_STOPWATCH = """
import resource, subprocess, sys, time
started = time.perf_counter()
status = subprocess.call(sys.argv[1:], stdout=subprocess.DEVNULL)
peak = resource.getrusage(resource.RUSAGE_CHILDREN).ru_maxrss * (1 if sys.platform == "darwin" else 1024)
print(time.perf_counter() - started, peak / 1e6)
sys.exit(status)
"""


def run(*command, **environment):
    """The seconds and the peak megabytes of a whole process."""
    done = subprocess.run(
        [sys.executable, "-c", _STOPWATCH, *map(str, command)],
        env={**os.environ, **environment},
        capture_output=True,
        text=True,
    )
    if done.returncode:
        sys.exit(f"{command} failed:\n{done.stderr}")
    return tuple(map(float, done.stdout.split()))


def seconds(work):
    started = time.perf_counter()
    result = work()  # noqa: F841 (freeing it is no part of the work)
    return time.perf_counter() - started


def interleaved(rounds, *measures, summary=statistics.median):
    """The median of each measure, taken in turns so that a noisy machine treats all alike."""
    samples = [[measure() for measure in measures] for _ in range(rounds)]
    return [summary(column) for column in zip(*samples, strict=True)]


def heading(*names):
    print(f"\n{os.cpu_count()} cores, {platform.machine()}, Python {platform.python_version()}\n")
    row(*names)
    row(*["---"] * len(names))


def row(*cells):
    print("| " + " | ".join(map(str, cells)) + " |", flush=True)


def race(work, peer, ours, theirs, unit="s"):
    """`ours` and `theirs` are times, so a speed above 1 is a win."""
    row(work, f"{_rounded(ours)} {unit}", f"{peer} {_rounded(theirs)} {unit}", f"{theirs / ours:.2f}x")


def _rounded(value):
    return f"{value:,.0f}" if value >= 100 else f"{value:.3g}"
