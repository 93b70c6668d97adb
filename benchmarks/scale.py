"""Time and peak memory as the text grows, locally and on two workers; and on awkward inputs."""

import json
import resource
import shutil
import signal
import subprocess
import sys
import tempfile
import time
from pathlib import Path

import numpy as np
from common import CLI, arguments, chosen_parts, documents, english, growing_text, heading, interleaved, row, run

MEGABYTES = (64, 640, 1250)


def commands(text, scratch):
    return {
        "train": [*CLI, "train", text, "-o", scratch / "v.json"],
        "audit": [*CLI, "audit", "andrea-8449", text],
        "pack": [*CLI, "pack", "andrea-8449", text, "-o", scratch / "tokens", "--format", "llmc", "--val", 0.01],
    }


def peak_megabytes():
    return resource.getrusage(resource.RUSAGE_SELF).ru_maxrss * (1 if sys.platform == "darwin" else 1024) / 1e6


def growth(args, scratch):
    from distributed import Client, LocalCluster

    heading("command", "text", "distinct chunks", "local", "peak", "two workers", "to local", "client's peak")
    cluster = LocalCluster(n_workers=2, threads_per_worker=1, host="127.0.0.1", dashboard_address=None)
    with cluster, Client(cluster) as client:
        remote = ["--scheduler", cluster.scheduler_address]
        for command in commands(growing_text(args, 640), scratch).values():  # load every kernel everywhere
            run(*command, *remote)
        for megabytes in MEGABYTES:
            for name, command in commands(growing_text(args, megabytes), scratch).items():
                runs = np.array([[run(*command), run(*command, *remote)] for _ in range(args.rounds)])
                (here, peak), (there, client_peak) = np.median(runs, axis=0)
                distinct = json.loads((scratch / "v.json").read_bytes())["training"]["distinct_chunks"]
                local = f"{here:.1f} s", f"{peak:.0f} MB"
                spread = f"{there:.1f} s", f"{there / here:.2f}x", f"{client_peak:.0f} MB"
                row(name, f"{megabytes} MB", f"{distinct:,}", *local, *spread)
        print(f"\nThe workers' peak over all of it: {max(client.run(peak_megabytes).values()):.0f} MB")


def awkward(args, scratch):
    draw, size = np.random.default_rng(0), 200_000_000
    texts = {
        "one line": lambda: (growing_text(args, 640) / "001.txt").read_bytes().replace(b"\n", b" ") * 4,
        "random ACGT": lambda: np.frombuffer(b"ACGT", np.uint8)[draw.integers(4, size=size, dtype=np.uint8)].tobytes(),
        "random Han": lambda: (
            draw.integers(0x4E00, 0x6000, size // 3 + 1).astype("<u2").tobytes().decode("utf-16-le").encode()
        ),
        "random bytes": lambda: draw.bytes(size),
    }
    heading("200 MB of", "--max-memory", "train", "peak", "distinct chunks", "kept")
    for name, make in texts.items():
        (scratch / "text").write_bytes(make()[:size])
        for limit in ("2GB", "500MB"):
            elapsed, peak = run(*commands(scratch / "text", scratch)["train"], "--max-memory", limit)
            summary = json.loads((scratch / "v.json").read_bytes())["training"]
            assert summary["bytes"] == size
            chunks = f"{summary['distinct_chunks']:,}", f"{summary['kept_chunks']:,}"
            row(name, limit, f"{elapsed:.1f} s", f"{peak:.0f} MB", *chunks)


def forms(args, scratch):
    """The same 640 MB as plain text, and as JSON Lines in documents of 2,000 characters."""
    plain = growing_text(args, 640)
    with open(scratch / "text.jsonl", "w", encoding="utf-8") as file:
        for path in sorted(plain.glob("*.txt")):
            text = path.read_bytes().decode("utf-8", "replace")
            file.writelines(json.dumps({"text": text[at : at + 2000]}) + "\n" for at in range(0, len(text), 2000))
    trains = [commands(text, scratch)["train"] for text in (plain, scratch / "text.jsonl")]
    times = interleaved(args.rounds, *(lambda command=command: run(*command)[0] for command in trains))
    heading("train on 640 MB", "time", "speed beside plain text")
    for name, elapsed in zip(("plain text", "JSON Lines"), times, strict=True):
        row(name, f"{elapsed:.1f} s", f"{times[0] / elapsed:.2f}x")


def failures(args, scratch):
    """Faults that the tests make small, at full size."""
    heading("problem", "result")
    thai = "ภาษาไทย เขียน ติดกัน\n".encode() * 20_000
    (scratch / "both.txt").write_bytes(b"".join(documents(english(args) / "train"))[:9_000_000] + thai[:1_000_000])
    audit = [*CLI, "audit", "andrea-8449", scratch / "both.txt", "--sample", "2MB", "--json", "-q"]
    report = json.loads(subprocess.run(audit, capture_output=True, check=True).stdout)
    share = report["single_bytes_by_script"]["Thai"]["whole"] / report["bytes"]
    row("9 MB of English, then 1 MB of Thai; a 2 MB sample", f"{share:.1%} of the sample is Thai")

    for name, command in commands(growing_text(args, MEGABYTES[-1]), scratch).items():
        run(*commands(scratch / "both.txt", scratch)[name])
        outputs = [scratch / "v.json", *sorted((scratch / "tokens").glob("[!.]*"))]
        before, waits = [path.read_bytes() for path in outputs], []
        for delay, kind in ((1.5, signal.SIGINT), (3, signal.SIGINT), (2.5, signal.SIGKILL)):
            process = subprocess.Popen(list(map(str, command)), stdout=subprocess.DEVNULL, stderr=subprocess.PIPE)
            time.sleep(delay)
            process.send_signal(kind)
            started = time.perf_counter()
            assert b"Traceback" not in process.communicate()[1]
            waits.append(time.perf_counter() - started)
            assert process.returncode and [path.read_bytes() for path in outputs] == before
        row(f"Ctrl-C and kill -9 in `{name}` of 1.25 GB", f"stops within {max(waits):.2f} s; earlier output whole")
    shutil.rmtree(scratch / "tokens")


def main():
    parser = arguments(__doc__)
    parser.add_argument("--rounds", type=int, default=3)
    args, parts = chosen_parts(parser, growth, awkward, forms, failures)
    args.work.mkdir(parents=True, exist_ok=True)
    with tempfile.TemporaryDirectory(dir=args.work) as scratch:
        for part in parts:
            part(args, Path(scratch))


if __name__ == "__main__":
    main()
