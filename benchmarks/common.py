"""What the benchmarks share: the command line, timing, and printing Markdown tables."""

import argparse
import os
import platform
import statistics
import subprocess
import sys
import tempfile
import time
from pathlib import Path
from typing import NamedTuple

import numpy as np

CLI = [sys.executable, "-m", "andrea_tok"]
THREADS = 2
MB = 10**6

# A child's peak memory includes that of the process that forked it. So this small program starts the command.
_STOPWATCH = """
import resource, subprocess, sys, time
started = time.perf_counter()
status = subprocess.call(sys.argv[1:], stdout=subprocess.DEVNULL)
bytes_per_unit = 1 if sys.platform == "darwin" else 1024
peak_bytes = resource.getrusage(resource.RUSAGE_CHILDREN).ru_maxrss * bytes_per_unit
print(time.perf_counter() - started, peak_bytes / 1e6)
sys.exit(status)
"""


class Usage(NamedTuple):
    """The time and the memory that a whole process took."""

    seconds: float
    peak_mb: float


def argument_parser(description):
    """Return a parser with the arguments that every benchmark takes."""
    parser = argparse.ArgumentParser(description=description)
    parser.add_argument("data", type=Path, help="holds NAME/train and NAME/heldout, or archives of them; and gold/")
    default_work = Path(tempfile.gettempdir(), "andrea-tok-bench")
    parser.add_argument("--work", type=Path, default=default_work, help="a folder for unpacked and generated text")
    return parser


def parse_with_parts(parser, *parts):
    """Add an --only flag, whose choices are the names of the functions in `parts`, and parse the command line.

    Return the arguments, and the functions to run.
    """
    by_name = {part.__name__: part for part in parts}
    parser.add_argument("--only", choices=by_name, nargs="+", default=list(by_name))
    args = parser.parse_args()
    return args, [by_name[name] for name in args.only]


def run_process(*command, **environment):
    """Run a command, with some more environment variables, and return its Usage."""
    done = subprocess.run(
        [sys.executable, "-c", _STOPWATCH, *map(str, command)],
        env={**os.environ, **environment},
        capture_output=True,
        text=True,
    )
    if done.returncode:
        sys.exit(f"{command} failed:\n{done.stderr}")
    seconds, peak_mb = done.stdout.split()
    return Usage(float(seconds), float(peak_mb))


def process_seconds(*command, **environment):
    return run_process(*command, **environment).seconds


def median_usage(usages):
    """Return the median time and the median peak, which may come from different runs."""
    return Usage(*np.median(usages, axis=0))


def timer(function, *arguments, **options):
    """Return a function that makes this call each time that it is run, and returns the seconds that the call took."""

    def measure():
        started = time.perf_counter()
        result = function(*arguments, **options)  # noqa: F841 (kept, so that freeing it is not timed)
        return time.perf_counter() - started

    return measure


def interleaved(rounds, *measures, summary=statistics.median):
    """Call each measure `rounds` times, and return the summary of each one's results.

    The measures take turns, so that a noisy machine treats them all alike.
    """
    results = [[] for _ in measures]
    for _ in range(rounds):
        for measure, own_results in zip(measures, results, strict=True):
            own_results.append(measure())
    return [summary(own_results) for own_results in results]


def print_heading(*columns):
    print(f"\n{os.cpu_count()} cores, {platform.machine()}, Python {platform.python_version()}\n")
    print_row(*columns)
    print_row(*["---"] * len(columns))


def print_row(*cells):
    print("| " + " | ".join(map(str, cells)) + " |", flush=True)


def print_comparison(work, peer, ours, theirs, unit="s"):
    """Print our cost, the peer's cost, and their ratio, which is above 1 where we win."""
    print_row(work, f"{_rounded(ours)} {unit}", f"{peer} {_rounded(theirs)} {unit}", f"{theirs / ours:.2f}x")


def _rounded(value):
    return f"{value:,.0f}" if value >= 100 else f"{value:.3g}"
