import os
import signal
import subprocess
import sys
import time

import pytest
from texts import by_hand, prose

import andrea_tok
from andrea_tok.cli import streams
from andrea_tok.reading.batches import BATCH
from andrea_tok.sizes import format_size

COMMAND = [sys.executable, "-m", "andrea_tok"]
posix = pytest.mark.skipif(os.name != "posix", reason="needs signals and resource limits")


def test_train_prints_a_summary_and_plain_stage_lines(cli, books, tok, tmp_path):
    status, out, err = cli("train", books, "-n", 300, "-o", tmp_path / "v.json")
    assert status == 0 and andrea_tok.load(tmp_path / "v.json").fingerprint == tok.fingerprint
    assert all(word in out for word in (b"text read", b"distinct words", b"557", b"bytes per token", b"time"))
    assert err.splitlines() == ["Counting", "Finding boundaries", "Choosing 300 segments"]
    assert cli("train", books, "-n", 300, "-o", tmp_path / "v.json", "-q")[2] == ""


def test_demo(cli):
    status, out, _ = cli("train", "--demo", "-n", 1000)
    assert status == 0 and b"The unbuffered readers" in out.replace(b"|", b"") and b"1257 = " in out


@pytest.mark.parametrize("data", [b"", b"\xef\xbb\xbfone\r\ntwo\r\xff\0", prose(1, 1_400_000).encode()], ids=len)
def test_encode_and_decode_are_exact(cli, tok, vocab_file, monkeypatch, data):
    monkeypatch.setattr(streams, "_BLOCK", 100_003)
    for bos in ([], ["--bos"]):
        ids = cli("encode", vocab_file, *bos, stdin=data)[1]
        assert ids == " ".join(map(str, tok.encode(data, bool(bos)))).encode() + b"\n"
    assert cli("decode", vocab_file, stdin=ids)[1] == data


def test_decode_takes_lists_and_names_bad_ids(cli, vocab_file):
    assert cli("decode", vocab_file, stdin=b"\xef\xbb\xbf[104, 105]\r\n")[1] == b"hi"
    for bad in ("4400", "-1", "1.5"):
        status, _, err = cli("decode", vocab_file, stdin=f"104 {bad} 105".encode())
        assert status == 1 and bad in err and "position 1" in err
        assert cli("decode", vocab_file, "--skip-invalid", stdin=f"104 {bad} 105".encode())[1] == b"hi"


def test_show_and_morphs(cli, books, tmp_path):
    by_hand(" cat").save(tmp_path / "v.json")
    assert cli("show", tmp_path / "v.json", " cats\x1b")[1].splitlines()[:2] == [rb" cat|s|\x1b", b"256 115 27"]
    out = cli("morphs", books, "-w", "unlocked", "42")[1].decode()
    assert "unlocked = un + lock + ed" in out and "█" in out and out.count(" cut") == 2


def test_the_other_commands(cli, vocab_file, books, tmp_path):
    new = tmp_path / "new.json"
    assert b"6 documents" in cli("count", books, "-o", tmp_path / "counts", "--separator", r"\x00")[1]
    out = cli("extend", vocab_file, tmp_path / "counts", "-o", new, "--add", 5, "--token", "Zed", "--special", "<|a|>")[
        1
    ]
    assert b"557 -> 565" in out and b"<|a|> is id 564" in out and b"fewer tokens" in out
    assert b"vocab_size 565" in cli("pack", new, books, "-o", tmp_path / "out", "--format", "llmc", "--val", 0.1)[1]
    assert b"tokenizer.json" in cli("export", new, "-o", tmp_path / "hf", "--format", "hf")[1]


def test_a_mistake_gets_one_line_before_any_work(cli, books, vocab_file, tmp_path):
    nowhere = books / "0.txt" / "out"
    for command, message in [
        (["train", books, "-o", nowhere], "cannot write"),
        (["train", books, "-o", tmp_path], "it is a folder"),
        (["train", books], "-o VOCAB"),
        (["train", "-o", tmp_path / "v"], "INPUT or --demo"),
        (["count", books, "-o", nowhere], "cannot write"),
        (["audit", vocab_file, books, "--html", nowhere], "cannot write"),
        (["pack", vocab_file, books, "-o", nowhere, "--format", "llmc"], "cannot write"),
        (["encode", tmp_path / "absent\x1b.json"], r"absent\x1b.json: No such file"),
    ]:
        status, out, err = cli(*command)
        assert (status, out, err.count("\n")) == (1, b"", 1) and message in err


@posix
@pytest.mark.parametrize("kind", [signal.SIGINT, signal.SIGTERM, getattr(signal, "SIGKILL", None)])
def test_a_stopped_run_leaves_the_earlier_output(tok, vocab_file, books, tmp_path, kind):
    out = tmp_path / "out"
    andrea_tok.pack(tok, books, out)
    before = {path: path.read_bytes() for path in out.iterdir()}
    command = [*COMMAND, "pack", vocab_file, "-", "-o", out, "--format", "nanogpt", "--threads", "1"]
    with subprocess.Popen(command, stdin=subprocess.PIPE, stderr=subprocess.PIPE) as process:
        process.stdin.write(b"more text " * 600_000)  # the pipe stays open, so the run cannot finish
        deadline = time.monotonic() + 90
        while not list(out.glob(".*/*/train.bin")):
            assert time.monotonic() < deadline
            time.sleep(0.01)
        process.send_signal(kind)
        assert b"Traceback" not in process.communicate(timeout=60)[1] and process.returncode != 0
    assert {path: path.read_bytes() for path in out.glob("[!.]*")} == before
    andrea_tok.pack(tok, books, out)
    assert set(out.iterdir()) == set(before)


@posix
def test_a_full_disk(tok, vocab_file, books, tmp_path):
    import resource

    tok.save(tmp_path / "v.json")
    done = subprocess.run(
        [*COMMAND, "extend", vocab_file, "--token", "Zed", "-o", tmp_path / "v.json"],
        capture_output=True,
        preexec_fn=lambda: resource.setrlimit(resource.RLIMIT_FSIZE, (20_000, 20_000)),
    )
    assert done.returncode == 1 and b"too large" in done.stderr and b"Traceback" not in done.stderr
    assert (tmp_path / "v.json").read_bytes() == vocab_file.read_bytes() and not list(tmp_path.glob(".*"))


@posix
def test_a_closed_pipe(vocab_file, tmp_path):
    (tmp_path / "text").write_text("walk " * 900_000)
    command = [*COMMAND, "encode", vocab_file, tmp_path / "text", "-q"]
    with subprocess.Popen(command, stdout=subprocess.PIPE, stderr=subprocess.PIPE) as process:
        assert process.stdout.read(10)
        process.stdout.close()
        assert process.stderr.read() == b""


def test_nowhere_to_cache_kernels(vocab_file):
    """As in a read-only install with no home folder: numba's test of every folder fails."""
    code = (
        "import sys, tempfile\n"
        "def refuse(*_, **__): raise PermissionError\n"
        "tempfile.TemporaryFile = refuse\n"
        "from andrea_tok.cli import main; main()"
    )
    command = [sys.executable, "-c", code, "decode", vocab_file]
    done = subprocess.run(command, input=b"104 105 " * 1_200_000, capture_output=True, check=True)
    assert done.stdout == b"hi" * 1_200_000 and b"every run will, unless NUMBA_CACHE_DIR" in done.stderr


@posix
def test_ctrl_c_does_not_wait_for_bpe(tmp_path):
    """The trainer here never returns, and no Python code runs on its thread."""
    code = (
        "import signal, sys, threading, tokenizers\n"
        "def endless(*_):\n"
        "    signal.pthread_sigmask(signal.SIG_BLOCK, [signal.SIGINT])\n"
        "    print('training', flush=True)\n"
        "    threading.Event().wait()\n"
        "tokenizers.Tokenizer.train_from_iterator = endless\n"
        "from andrea_tok.cli import main; main()"
    )
    (tmp_path / "text").write_text(prose(0, 50_000))
    command = [sys.executable, "-c", code, "compare", tmp_path / "text", "-n", "20", "-q"]
    with subprocess.Popen(command, stdout=subprocess.PIPE) as process:
        try:
            assert process.stdout.readline() == b"training\n"
            process.send_signal(signal.SIGINT)
            assert process.wait(60) == 130
        finally:
            process.kill()


def test_the_figures_in_summaries(cli, tmp_path):
    for name, text in (("a.txt", " cat" * 750), ("b.txt", " dogs" * 200)):
        (tmp_path / name).write_text(text)
    (tmp_path / "mix.toml").write_text("".join(f'[[source]]\npath = "{name}.txt"\nweight = 1\n' for name in "ab"))
    out = cli("train", tmp_path / "mix.toml", "-n", 2, "-o", tmp_path / "v.json")[1].decode()
    assert all(
        part in out for part in ("a.txt: 3 kB, 75.0% of the text, weighted to 50.0%", "+ 2 segments", "saved to")
    )
    by_hand(" cat", " dog").save(tmp_path / "v.json")
    inputs = tmp_path / "v.json", tmp_path / "a.txt", tmp_path / "b.txt"
    out = cli("extend", *inputs, "--add", 1, "-o", tmp_path / "w.json")[1].decode()
    assert "3.478 -> 4.211 bytes per token, 17.4% fewer tokens; 25.0% of it" in out
    out = cli("pack", *inputs, "-o", tmp_path / "new/out", "--format", "nanogpt")[1].decode()
    assert out.splitlines()[:2] == ["train  1,152 tokens from 4 kB of text in 2 documents", "val    none"]
    sizes = [format_size(size) for size in (999, 1000, 12_345, 999_600, 2 * 10**9)]
    assert sizes == ["999 bytes", "1 kB", "12.3 kB", "1,000 kB", "2 GB"]


@pytest.mark.parametrize(
    "command",
    [
        "",
        "morphs x",
        "pack v x -o y",
        "export v -o y",
        "count x",
        "train x --meth classic",
        "audit v x --max-unused 101",
    ],
)
def test_a_wrong_flag_exits_with_2(cli, command):
    with pytest.raises(SystemExit, match="2"):
        cli(*command.split())


def test_decode_counts_positions_across_blocks(cli, vocab_file, monkeypatch):
    monkeypatch.setattr(streams, "_BLOCK", 7)
    assert "position 9 " in cli("decode", vocab_file, stdin=b"104 " * 9 + b"x")[2]


def test_the_library_is_silent_until_asked(books, capsys):
    andrea_tok.show_progress()
    andrea_tok.compare(books, segments=20)
    andrea_tok.show_progress(False)
    andrea_tok.train(books, 20)
    stages = capsys.readouterr().err.splitlines()
    assert stages[-3:] == ["Training guided", "Training classic", "Training bpe"] and "Finding boundaries" not in stages


def test_each_batch_of_a_long_input_gets_its_own_dropout(cli, tmp_path):
    by_hand(" cat").save(tmp_path / "v.json")
    printed = cli("encode", tmp_path / "v.json", "--dropout", 0.1, "--seed", 1, stdin=b" cat" * (BATCH // 2 + 1000))[1]
    start_of_the_first_batch = printed[:2000]
    assert printed.count(start_of_the_first_batch) == 1
