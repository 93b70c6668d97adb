"""Time and peak memory as the text grows, locally and on two workers; and on awkward inputs."""

import csv
import gzip
import io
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
from common import CLI, arguments, chosen_parts, documents, english, growing_text, heading, row, run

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


# Bytes through files, by the kernel's count, and through sockets, by Tornado's.
_COUNTED_CLIENT = """
import sys, psutil, distributed, andrea_tok
from tornado.iostream import IOStream
sent = []
for name in ("read_from_fd", "write_to_fd"):
    setattr(IOStream, name, lambda *given, call=getattr(IOStream, name): sent.append(call(*given)) or sent[-1])
text, output, scheduler = sys.argv[1:]
pack, tok, before = andrea_tok.pack, andrea_tok.load("andrea-8449"), psutil.Process().io_counters()
manifest = pack(tok, text, output, "llmc", val=0.01, scheduler=scheduler)
after = psutil.Process().io_counters()
print(sum(file["bytes"] for file in manifest["files"].values()), sum(filter(None, sent)))
print(after.read_chars - before.read_chars, after.write_chars - before.write_chars)
"""


def traffic(args, scratch):
    from distributed import LocalCluster

    heading("text", "token files", "the client's sockets", "it reads", "it writes")
    with LocalCluster(n_workers=2, threads_per_worker=1, host="127.0.0.1", dashboard_address=None) as cluster:
        for megabytes in MEGABYTES:
            places = growing_text(args, megabytes), scratch / f"tokens-{megabytes}", cluster.scheduler_address
            done = subprocess.run([sys.executable, "-c", _COUNTED_CLIENT, *places], capture_output=True, check=True)
            row(f"{megabytes} MB", *(f"{int(size) / 1e6:.2f} MB" for size in done.stdout.split()))
            shutil.rmtree(places[1])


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


def runs(args, scratch):
    """Llama 3's rule makes one chunk of such a run, so time and memory must grow no faster than the text."""
    heading("a run of", "command", "20 MB", "200 MB", "peak")
    vocabulary, text = scratch / "portable.json", scratch / "run"
    prose = documents(english(args) / "train")[0]
    for name, letter in (("one letter", b"a"), ("spaces", b" ")):
        work = {
            "train": [*CLI, "train", text, "--method", "portable", "-n", 1000, "-o", vocabulary],
            "encode": [*CLI, "encode", vocabulary, text],
            "pack": [*CLI, "pack", vocabulary, text, "-o", scratch / "run-tokens", "--format", "nanogpt"],
        }
        found = {command: [] for command in work}
        for size in (1, 20_000_000, 200_000_000):  # the first only loads the kernels
            text.write_bytes(prose + letter * size)
            for command, arguments_ in work.items():
                found[command].append(run(*arguments_))
        for command, (_, (small, _), (large, peak)) in found.items():
            row(name, command, f"{small:.1f} s", f"{large:.1f} s", f"{peak:.0f} MB")


def forms(args, scratch):
    """`count` on the same 1 GB of text, in documents of 2,000 characters, in each form."""
    import pyarrow.parquet

    novels = [data.decode("utf-8", "replace") for data in documents(english(args) / "train")]
    texts = [text[at : at + 2000] for text in novels for at in range(0, len(text), 2000)]
    copies, records = 16, [json.dumps({"text": text}) for text in texts]
    lines, table, cells = (
        "".join(f"{record}\n" for record in records).encode(),
        pyarrow.table({"text": texts}),
        io.StringIO(),
    )
    csv.writer(cells).writerows(enumerate(texts))

    def repeated(body, head=b"", tail=b""):
        return lambda file: file.writelines([head, *[body] * copies, tail])

    def arrow(new_writer):
        def write(file):
            with new_writer(file, table.schema) as writer:
                for batch in table.to_batches(1000) * copies:
                    writer.write_batch(batch)

        return write

    writers = {
        "plain.txt": repeated("".join(texts).encode()),
        "lines.jsonl": repeated(lines),
        "lines.jsonl.gz": repeated(gzip.compress(lines, 1)),
        "array.json": repeated("".join(f"{record}," for record in records).encode(), b"[", b'{"text": "."}]'),
        "table.csv": repeated(cells.getvalue().encode(), b"id,text\n"),
        "table.parquet": arrow(pyarrow.parquet.ParquetWriter),
        "table.arrow": arrow(pyarrow.ipc.new_stream),
    }
    heading("1 GB of text as", "count", "speed beside plain text", "peak at --max-memory 500MB", "inspect")
    times = {}
    for name, write in writers.items():
        with open(scratch / name, "wb") as file:
            write(file)
        count = [*CLI, "count", scratch / name, "-o", scratch / "counts", "--max-memory", "500MB"]
        times[name], peak = np.median([run(*count) for _ in range(args.rounds)], axis=0)
        speed, look = times["plain.txt"] / times[name], run(*CLI, "inspect", scratch / name)[0]
        row(f"`{name}`", f"{times[name]:.1f} s", f"{speed:.2f}x", f"{peak:.0f} MB", f"{look:.1f} s")
        (scratch / name).unlink()


def failures(args, scratch):
    """Faults that the tests make small, at full size."""
    heading("problem", "result")
    thai = "ภาษาไทย เขียน ติดกัน\n".encode() * 20_000
    (scratch / "both.txt").write_bytes(b"".join(documents(english(args) / "train"))[:9_000_000] + thai[:1_000_000])
    audit = [*CLI, "audit", "andrea-8449", scratch / "both.txt", "--sample", "2MB", "--no-fit", "--json", "-q"]
    report = json.loads(subprocess.run(audit, capture_output=True, check=True).stdout)
    share = report["single_bytes_by_script"]["Thai"]["whole"] / report["bytes"]
    row("9 MB of English, then 1 MB of Thai; a 2 MB sample", f"{share:.1%} of the sample is Thai")

    for name, command in commands(growing_text(args, MEGABYTES[-1]), scratch).items():
        run(*commands(scratch / "both.txt", scratch)[name])
        outputs = [scratch / "v.json", *sorted((scratch / "tokens").glob("[!.]*"))]
        before, waits = [path.read_bytes() for path in outputs], []
        for delay, kind in ((1, signal.SIGINT), (2, signal.SIGINT), (1.5, signal.SIGKILL)):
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
    args, parts = chosen_parts(parser, growth, traffic, awkward, runs, forms, failures)
    args.work.mkdir(parents=True, exist_ok=True)
    with tempfile.TemporaryDirectory(dir=args.work) as scratch:
        for part in parts:
            part(args, Path(scratch))


if __name__ == "__main__":
    main()
