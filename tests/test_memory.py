"""--max-memory, on the peak of a whole process."""

import json
import subprocess
import sys

import numpy as np
import pyarrow.parquet
import pytest

from andrea_tok.reading.options import Budget

# The kernel's own high-water mark, which unlike ru_maxrss starts anew at exec.
_MEASURED = """
import re, sys
from andrea_tok.cli import run
assert run(sys.argv[1:]) == 0
print(re.search(r"VmHWM:\\s*(\\d+)", open("/proc/self/status").read())[1])
"""
pytestmark = pytest.mark.slow
linux = pytest.mark.skipif(sys.platform != "linux", reason="reads /proc")


def peak_megabytes(*arguments):
    done = subprocess.run([sys.executable, "-c", _MEASURED, *map(str, arguments)], capture_output=True, check=True)
    return int(done.stdout.split()[-1]) * 1024 / 1e6


@linux
def test_millions_of_distinct_words_stay_under_the_limit(tmp_path, cli):
    """With no limit this takes twice as much."""
    letters = np.frombuffer(b"abcdefghijklmnopqrstuvwxyz   ", np.uint8)
    text = letters[np.random.default_rng(0).integers(len(letters), size=40_000_000, dtype=np.uint8)]
    command = "train", tmp_path / "text", "-n", 500, "-o", tmp_path / "v.json", "--max-memory", "350MB"
    text[:3_000_000].tofile(tmp_path / "text")
    assert cli(*command)[0] == 0  # compiling is outside the limit
    text.tofile(tmp_path / "text")
    assert peak_megabytes(*command) < 350


@linux
def test_long_words_that_share_nothing_stay_under_the_limit(tmp_path, cli):
    text = np.frombuffer(b"ACGT", np.uint8)[np.random.default_rng(0).integers(4, size=6_000_000)]
    command = "train", tmp_path / "text", "-n", 500, "-o", tmp_path / "v.json", "--max-memory", "1GB"
    text[:50_000].tofile(tmp_path / "text")
    assert cli(*command)[0] == 0  # compiling is outside the limit
    text.tofile(tmp_path / "text")
    assert peak_megabytes(*command) < 1000


def test_the_limit_lowers_the_number_of_threads():
    threads = [Budget.of({"max_memory": limit, "threads": 8}).threads for limit in ("256MB", "0.3GB", "1GiB")]
    assert threads == [1, 2, 8]


def write_large_records(path, count):
    text = "walk " * 60_000
    if path.suffix == ".json":
        record = json.dumps({"text": text}).encode()
        path.write_bytes(b"[%b]" % b", ".join([record] * count))
    else:
        column = pyarrow.DictionaryArray.from_arrays([0] * count, [text])
        pyarrow.parquet.write_table(pyarrow.table({"text": column}), path, store_schema=False)


@linux
@pytest.mark.parametrize("name", ["repeats.parquet", "array.json"])
def test_the_peak_of_reading_large_records(tmp_path, cli, name):
    command = "count", tmp_path / name, "-o", tmp_path / "counts", "--max-memory", "400MB"
    write_large_records(tmp_path / name, 30)
    assert cli(*command)[0] == 0  # compiling is outside the limit
    write_large_records(tmp_path / name, 1000)
    assert peak_megabytes(*command) < 400


@linux
@pytest.mark.parametrize("command", ["pack", "count"])
def test_long_conversations_do_not_pile_up(tmp_path, cli, command):
    """Each is nearly as long as the limit allows."""
    turns = [{"role": role, "content": "we walk on " * 640_000} for role in ("user", "assistant")]
    (tmp_path / "long.jsonl").write_text((json.dumps({"messages": turns}) + "\n") * 4)
    job = ("pack", "--format", "nanogpt", "andrea-chat-8192") if command == "pack" else ("count", "--chat", "chatml")
    arguments = *job, tmp_path / "long.jsonl", "-o", tmp_path / "out", "--max-memory", "256MB"
    assert cli(*arguments)[0] == 0  # compiling is outside the limit
    assert peak_megabytes(*arguments) < 256


@linux
def test_shuffling_more_tokens_than_the_limit_holds(tmp_path, cli):
    """Each of these bytes is a token, so the token file is larger than the limit."""
    command = "pack", "andrea-4353", tmp_path / "text", "-o", tmp_path / "out", "--format", "nanogpt", "--shuffle"
    document = b"\1 \2 " * 250 + b"<END>"
    (tmp_path / "text").write_bytes(document * 2000)
    assert cli(*command, "--separator", "<END>")[0] == 0  # compiling is outside the limit
    (tmp_path / "text").write_bytes(document * 140_000)
    peak = peak_megabytes(*command, "--separator", "<END>", "--max-memory", "256MB")
    assert peak < 256 < (tmp_path / "out/train.bin").stat().st_size / 1e6
