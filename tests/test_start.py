"""The first texts of a process are encoded in plain Python, and a first training compiles on two cores."""

import json
import os
import subprocess
import sys

import naive
import pytest
from hypothesis import given
from hypothesis import strategies as st
from texts import any_bytes, by_hand, dialogues, prose, ranked

import andrea_tok
from andrea_tok.encoding.interpreted import Allowance
from andrea_tok.splitting.rules import rule_with
from andrea_tok.training import rehearsal


def both_ways(work):
    """Do some work in plain Python and then in kernels. The results must be equal, and one is returned."""
    with pytest.MonkeyPatch.context() as patch:
        patch.setattr(Allowance, "left", 1 << 40)
        interpreted = work()
    assert interpreted == work()
    return interpreted


@given(any_bytes, st.sampled_from(["andrea", "llama3"]), st.integers(1, 4))
def test_python_finds_the_same_chunks(data, family, digits):
    assert rule_with(family, digits).chunks(data) == naive.split(data, digits, family)


@given(any_bytes, st.booleans())
def test_python_gives_the_ids_of_the_kernels(tok, portable, data, bos):
    for one in (tok, portable):
        ids = both_ways(lambda one=one: one.encode(data + b" the reading<|bos|>", bos, allowed_special="all"))
        assert both_ways(lambda one=one, ids=ids: one.decode_bytes(ids)) == data + b" the reading"


@given(st.dictionaries(st.text("abc", min_size=2, max_size=5), st.sampled_from([1024, 1025, 2047])), st.text("abc"))
def test_python_settles_ties_as_the_kernels_do(segments, word):
    for tok in (by_hand(*segments, costs=list(segments.values())), ranked(*segments)):
        assert tok.decode(both_ways(lambda tok=tok: tok.encode(word))) == word


def test_conversations_batches_and_the_command(chat_toks, vocab_file, cli):
    for tok in chat_toks.values():
        _, mask = both_ways(lambda tok=tok: tok.encode_chat(dialogues(1)[0]))
        assert any(mask)

    tok = chat_toks["chatml"]
    texts = ["", prose(1, 300), b"\xff"]
    batch = both_ways(lambda: [(ids.dtype, ids.tolist()) for ids in tok.encode_batch(texts, bos=True)])
    _, ids_of_no_text = batch[0]
    assert ids_of_no_text == [tok.bos_id]

    for flags in ([], ["--bos", "--allow-special", "all"], ["--dropout", 0.5, "--seed", 1]):
        status, _, _ = both_ways(lambda flags=flags: cli("encode", vocab_file, *flags, stdin=b"reading<|bos|> more"))
        assert status == 0


SCRIPT = """
import json, sys, andrea_tok
from andrea_tok.cli import run
tok = andrea_tok.load("andrea-chat-8192")
ids, chat = tok.encode("A line."), tok.encode_chat([{"role": "user", "content": "Hi"}])
assert tok.decode(ids) == "A line." and not run(["encode", "andrea-8449"]) and not run(["show", "andrea-8449", "a"])
early = "numba" in sys.modules
for _ in range(2000):
    assert tok.encode("A line. " * 20)[:3] == ids
late = "numba" in sys.modules
print(json.dumps({"numba at first": early, "numba at last": late, "compiler": "numba.np.linalg" in sys.modules}))
"""


def test_numba_comes_only_with_much_text_and_its_compiler_only_once():
    def imported():
        done = subprocess.run([sys.executable, "-c", SCRIPT], input=b"Text.", capture_output=True, check=True)
        return json.loads(done.stdout.splitlines()[-1])

    first = imported()
    assert first["numba at last"] and not first["numba at first"]
    assert imported() == {"numba at first": False, "numba at last": True, "compiler": False}


@pytest.mark.slow
def test_a_first_training_has_help_and_says_what_it_waited_for(books, tok, tmp_path):
    code = """
import sys
from numba.core import event
from andrea_tok.cli import run
from andrea_tok.training import train
from andrea_tok.native.kernel_cache import is_cached_nowhere
count = train.count_inputs
def count_and_wait(*arguments):
    import time
    counted, deadline = count(*arguments), time.monotonic() + 100
    while is_cached_nowhere("costs") and time.monotonic() < deadline:
        time.sleep(0.1)
    return counted
train.count_inputs = count_and_wait
with event.install_recorder("numba:compile") as recorder:
    run(sys.argv[1:])
print({e.data["dispatcher"].py_func.__module__.split(".")[1] for _, e in recorder.buffer})
"""
    command = [sys.executable, "-c", code, "train", books, "-n", "300", "--threads", "2", "-o", tmp_path / "v.json"]
    environment = {**os.environ, "NUMBA_CACHE_DIR": str(tmp_path / "cache")}
    done = subprocess.run(command, env=environment, capture_output=True, text=True, check=True)
    compiled = done.stdout.splitlines()[-1]
    assert "counting" in compiled and "training" not in compiled and "morphology" not in compiled
    assert "s of it compiling" in done.stdout and "later runs will not" in done.stderr
    assert andrea_tok.load(tmp_path / "v.json").fingerprint == tok.fingerprint


def test_a_later_training_starts_no_process(tok, books, monkeypatch):
    monkeypatch.delattr(rehearsal.subprocess, "Popen")
    assert andrea_tok.train(books, 300, threads=2).fingerprint == tok.fingerprint
