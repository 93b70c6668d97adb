"""Measure time and peak memory as the text grows, locally and on two workers, and on awkward inputs."""

import json
import resource
import shutil
import signal
import subprocess
import sys
import tempfile
import time
from functools import partial
from pathlib import Path

import numpy as np
from common import (
    CLI,
    MB,
    argument_parser,
    interleaved,
    median_usage,
    parse_with_parts,
    print_heading,
    print_row,
    run_process,
)
from corpora import documents, english, growing_text
from input_forms import forms

SMALL_MB = 64
MEDIUM_MB = 640
LARGE_MB = 1250
AWKWARD_BYTES = 200 * MB
SHORT_RUN_BYTES = 20 * MB
LONG_RUN_BYTES = 200 * MB
HAN = range(0x4E00, 0x6000)  # some of the CJK Unified Ideographs
BYTES_PER_HAN = 3
INTERRUPTIONS = ((signal.SIGINT, 1), (signal.SIGINT, 2), (signal.SIGKILL, 1.5))  # a signal, and the seconds before it
COUNTED_PACK = [sys.executable, Path(__file__).with_name("counted_pack.py")]


def commands(text, scratch):
    return {
        "train": [*CLI, "train", text, "-o", scratch / "v.json"],
        "audit": [*CLI, "audit", "andrea-8449", text],
        "pack": [*CLI, "pack", "andrea-8449", text, "-o", scratch / "tokens", "--format", "llmc", "--val", 0.01],
    }


def last_training_summary(scratch):
    return json.loads((scratch / "v.json").read_bytes())["training"]


def two_workers():
    from distributed import LocalCluster

    return LocalCluster(n_workers=2, threads_per_worker=1, host="127.0.0.1", dashboard_address=None)


def own_peak_mb():
    """Return the peak memory of the process that calls this. Workers do, so it uses nothing from common.py."""
    bytes_per_unit = 1 if sys.platform == "darwin" else 1024
    return resource.getrusage(resource.RUSAGE_SELF).ru_maxrss * bytes_per_unit / 1e6


def growth(args, scratch):
    """Time each command at each size of text, locally and on two workers."""
    from distributed import Client

    print_heading("command", "text", "distinct chunks", "local", "peak", "two workers", "to local", "client's peak")
    with two_workers() as cluster, Client(cluster) as client:
        scheduler_flag = ["--scheduler", cluster.scheduler_address]
        for command in commands(growing_text(args, MEDIUM_MB), scratch).values():
            run_process(*command, *scheduler_flag)  # loads every kernel in every worker
        for megabytes in (SMALL_MB, MEDIUM_MB, LARGE_MB):
            for name, command in commands(growing_text(args, megabytes), scratch).items():
                run_locally = partial(run_process, *command)
                run_on_workers = partial(run_process, *command, *scheduler_flag)
                local, on_workers = interleaved(args.rounds, run_locally, run_on_workers, summary=median_usage)
                print_row(
                    name,
                    f"{megabytes} MB",
                    f"{last_training_summary(scratch)['distinct_chunks']:,}",
                    f"{local.seconds:.1f} s",
                    f"{local.peak_mb:.0f} MB",
                    f"{on_workers.seconds:.1f} s",
                    f"{on_workers.seconds / local.seconds:.2f}x",
                    f"{on_workers.peak_mb:.0f} MB",
                )
        peak_by_worker = client.run(own_peak_mb)
        print(f"\nThe workers' peak over all of it: {max(peak_by_worker.values()):.0f} MB")


def traffic(args, scratch):
    """Count the bytes that pass through the client while the workers pack."""
    print_heading("text", "token files", "the client's sockets", "it reads", "it writes")
    with two_workers() as cluster:
        for megabytes in (SMALL_MB, MEDIUM_MB, LARGE_MB):
            output = scratch / f"tokens-{megabytes}"
            command = [*COUNTED_PACK, growing_text(args, megabytes), output, cluster.scheduler_address]
            sizes = subprocess.run(command, capture_output=True, check=True).stdout.split()
            print_row(f"{megabytes} MB", *(f"{int(size) / MB:.2f} MB" for size in sizes))
            shutil.rmtree(output)


def awkward_texts(args):
    """Yield the name of each awkward text, and at least AWKWARD_BYTES of it."""
    rng = np.random.default_rng(0)

    novels = (growing_text(args, MEDIUM_MB) / "001.txt").read_bytes()
    yield "one line", novels.replace(b"\n", b" ") * 4  # the novels have 64 MB

    bases = np.frombuffer(b"ACGT", np.uint8)
    yield "random ACGT", bases[rng.integers(len(bases), size=AWKWARD_BYTES, dtype=np.uint8)].tobytes()

    code_points = rng.integers(HAN.start, HAN.stop, AWKWARD_BYTES // BYTES_PER_HAN + 1).astype("<u2")
    yield "random Han", code_points.tobytes().decode("utf-16-le").encode()

    yield "random bytes", rng.bytes(AWKWARD_BYTES)


def awkward(args, scratch):
    """Train on text that is nothing like prose, under two memory limits."""
    print_heading("200 MB of", "--max-memory", "train", "peak", "distinct chunks", "kept")
    train = commands(scratch / "text", scratch)["train"]
    for name, text in awkward_texts(args):
        (scratch / "text").write_bytes(text[:AWKWARD_BYTES])
        del text  # leave the memory to the command
        for limit in ("2GB", "500MB"):
            usage = run_process(*train, "--max-memory", limit)
            summary = last_training_summary(scratch)
            assert summary["bytes"] == AWKWARD_BYTES
            print_row(
                name,
                limit,
                f"{usage.seconds:.1f} s",
                f"{usage.peak_mb:.0f} MB",
                f"{summary['distinct_chunks']:,}",
                f"{summary['kept_chunks']:,}",
            )


def runs(args, scratch):
    """Time the commands on a long run of one character.

    Llama 3's rule makes one chunk of such a run. Time and memory must still grow no faster than the text.
    """
    print_heading("a run of", "command", "20 MB", "200 MB", "peak")
    vocabulary = scratch / "portable.json"
    text = scratch / "run"
    prose = documents(english(args) / "train")[0]
    run_commands = {
        "train": [*CLI, "train", text, "--method", "portable", "-n", 1000, "-o", vocabulary],
        "encode": [*CLI, "encode", vocabulary, text],
        "pack": [*CLI, "pack", vocabulary, text, "-o", scratch / "run-tokens", "--format", "nanogpt"],
    }

    def usage_by_command(run):
        text.write_bytes(prose + run)
        return {name: run_process(*command) for name, command in run_commands.items()}

    for label, character in (("one letter", b"a"), ("spaces", b" ")):
        usage_by_command(character)  # loads the kernels
        short = usage_by_command(character * SHORT_RUN_BYTES)
        long = usage_by_command(character * LONG_RUN_BYTES)
        for name in run_commands:
            times = [f"{short[name].seconds:.1f} s", f"{long[name].seconds:.1f} s"]
            print_row(label, name, *times, f"{long[name].peak_mb:.0f} MB")


def failures(args, scratch):
    """Try at full size two things that the tests try in small: sampling a sorted text, and stopping a command."""
    print_heading("problem", "result")
    small_text = scratch / "both.txt"
    novels = b"".join(documents(english(args) / "train"))
    thai = "ภาษาไทย เขียน ติดกัน\n".encode() * 20_000  # a little over 1 MB
    small_text.write_bytes(novels[: 9 * MB] + thai[:MB])
    share = thai_share_of_sample(small_text)
    print_row("9 MB of English, then 1 MB of Thai; a 2 MB sample", f"{share:.1%} of the sample is Thai")

    small_commands = commands(small_text, scratch)
    for name, command in commands(growing_text(args, LARGE_MB), scratch).items():
        run_process(*small_commands[name])  # leaves an output that the stopped command must not damage
        outputs = [scratch / "v.json", *sorted((scratch / "tokens").glob("[!.]*"))]
        earlier_contents = [path.read_bytes() for path in outputs]
        waits = []
        for signal_number, delay in INTERRUPTIONS:
            waits.append(seconds_to_stop(command, signal_number, delay))
            assert [path.read_bytes() for path in outputs] == earlier_contents
        result = f"stops within {max(waits):.2f} s; earlier output whole"
        print_row(f"Ctrl-C and kill -9 in `{name}` of 1.25 GB", result)
    shutil.rmtree(scratch / "tokens")


def thai_share_of_sample(text):
    audit = [*CLI, "audit", "andrea-8449", text, "--sample", "2MB", "--no-fit", "--json", "-q"]
    report = json.loads(subprocess.run(audit, capture_output=True, check=True).stdout)
    return report["single_bytes_by_script"]["Thai"]["whole"] / report["bytes"]


def seconds_to_stop(command, signal_number, delay):
    """Start a command, send it a signal after `delay` seconds, and return how long it then takes to end."""
    process = subprocess.Popen(list(map(str, command)), stdout=subprocess.DEVNULL, stderr=subprocess.PIPE)
    time.sleep(delay)
    process.send_signal(signal_number)
    signalled = time.perf_counter()
    _, stderr = process.communicate()
    seconds = time.perf_counter() - signalled
    assert b"Traceback" not in stderr
    assert process.returncode != 0
    return seconds


def main():
    parser = argument_parser(__doc__)
    parser.add_argument("--rounds", type=int, default=3)
    args, parts = parse_with_parts(parser, growth, traffic, awkward, runs, forms, failures)
    args.work.mkdir(parents=True, exist_ok=True)
    with tempfile.TemporaryDirectory(dir=args.work) as scratch:
        for part in parts:
            part(args, Path(scratch))


if __name__ == "__main__":
    main()
