"""A real scheduler and two worker processes, on loopback."""

import os
import socket
import sys
import warnings
from functools import partial

import fsspec
import psutil
import pytest
from distributed import Client, LocalCluster
from servers import serving
from texts import dialogues, json_lines, prose

import andrea_tok
from andrea_tok import cluster
from andrea_tok.counting import remote
from andrea_tok.reading import units

pytestmark = pytest.mark.slow

RESTART_SECONDS = 120  # a worker that a test has killed may fail to come back, and that must not hang the run


@pytest.fixture(scope="module")
def client():
    local = LocalCluster(n_workers=2, threads_per_worker=1, host="127.0.0.1", dashboard_address=None, silence_logs=50)
    with local, Client(local, set_as_default=False) as client:
        yield client


@pytest.fixture(scope="module")
def large_text():
    return prose(8, 900_000).encode()


@pytest.fixture(scope="module")
def chats():
    return json_lines(dialogues(300), "messages")


@pytest.fixture
def corpus(books, large_text, monkeypatch):
    """Enough units for ranges, shards and a tree of merges."""
    (books / "large.txt").write_bytes(large_text)
    monkeypatch.setattr(units, "UNIT", 50_000)
    for name, value in (("FAN_IN", 2), ("UNITS_PER_TASK", 2), ("UNITS_PER_SHARD", 4)):
        monkeypatch.setattr(remote, name, value)
    return books


def results(tok, corpus, folder, **options):
    folder.mkdir()
    andrea_tok.count(corpus, folder / "counts", **options)
    andrea_tok.train(corpus, 200, sample="500kB", **options).save(folder / "v.json")
    andrea_tok.pack(tok, corpus, folder, "megatron", val=0.1, **options)
    return {path.name: path.read_bytes() for path in folder.iterdir()}, andrea_tok.audit(tok, corpus, **options)


def test_identical_to_a_local_run(client, tok, corpus, tmp_path):
    assert results(tok, corpus, tmp_path / "there", scheduler=client) == results(tok, corpus, tmp_path / "here")


@pytest.mark.parametrize(
    ("vocabulary", "recipe"), [("portable", {"method": "portable"}), ("marked", {"split": "marked"})]
)
def test_rules_with_no_cap(request, client, corpus, tmp_path, vocabulary, recipe):
    (corpus / "runs.txt").write_text("word " * 52_000 + "a" * 300_000 + "\n" + " " * 300_000 + "\nend")
    found = []
    for name, options in (("there", {"scheduler": client}), ("here", {})):
        manifest = andrea_tok.pack(request.getfixturevalue(vocabulary), corpus, tmp_path / name, **options)
        found.append((andrea_tok.train(corpus, 200, **recipe, **options).fingerprint, manifest))
    assert found[0] == found[1]


def test_an_address_and_messages_from_workers(client, cli, tmp_path):
    command = "count", tmp_path / "d.jsonl", "-o", tmp_path / "counts", "--scheduler", client.scheduler.address
    (tmp_path / "d.jsonl").write_bytes(b'{"text": "caf\xe9"}\n')
    status, _, err = cli(*command)
    assert status == 0 and "d.jsonl is not valid UTF-8" in err
    (tmp_path / "d.jsonl").write_bytes(b'{"text": "a"}\n{"te')
    status, _, err = cli(*command)
    assert status == 1 and "d.jsonl, line 2" in err


@pytest.mark.parametrize("job", ["count", "pack"])
def test_a_worker_killed_midway(client, tok, corpus, tmp_path, job):
    def run(name, **options):
        if job == "pack":
            return andrea_tok.pack(tok, corpus, tmp_path / name, val=0.1, **options)
        andrea_tok.count(corpus, tmp_path / name, **options)
        return (tmp_path / name).read_bytes()

    def die_once(marker):
        """The first worker to read its third batch dies there, with work half done and results unsent."""
        original, seen = getattr(units.Unit.batches, "original", units.Unit.batches), []

        def batches(unit, notes):
            for batch in original(unit, notes):
                yield batch
                seen.append(1)
                if len(seen) == 3 and not marker.exists():
                    marker.touch()
                    os._exit(1)

        batches.original, units.Unit.batches = original, batches

    client.wait_for_workers(2, timeout=RESTART_SECONDS)
    client.run(die_once, tmp_path / "died")
    assert run("there", scheduler=client) == run("here")
    assert (tmp_path / "died").exists()


def test_workers_that_cannot_do_the_job(client, books, tmp_path, monkeypatch):
    with monkeypatch.context() as patch:
        patch.setattr(cluster, "__version__", "9.9")
        with pytest.raises(andrea_tok.Error, match=r"has andrea-tok .*, not 9\.9"):
            andrea_tok.train(books, scheduler=client)
    with pytest.raises(andrea_tok.Error, match="cannot see /absent"):
        cluster.Cluster(client).check({"/absent": 1})
    with pytest.raises(andrea_tok.Error, match="workers cannot read standard input"):
        andrea_tok.train("-", scheduler=client)
    monkeypatch.setitem(sys.modules, "distributed", None)
    with pytest.raises(andrea_tok.Error, match=r"andrea-tok\[dask\]"):
        andrea_tok.train(books, scheduler="tcp://127.0.0.1:1")


def test_an_unreachable_scheduler(books, monkeypatch):
    monkeypatch.setattr(cluster, "CONNECT_SECONDS", 0.5)
    with socket.socket() as closed:
        closed.bind(("127.0.0.1", 0))
        with pytest.raises(andrea_tok.Error, match="cannot reach the scheduler"):
            andrea_tok.train(books, scheduler=f"tcp://127.0.0.1:{closed.getsockname()[1]}")


def test_workers_read_urls_and_count_what_they_skip(client, tok, tmp_path, monkeypatch):
    monkeypatch.setattr(units, "UNIT", 100_000)
    (tmp_path / "d.jsonl").write_bytes(json_lines([prose(0, 9000), None] * 70))
    with serving(tmp_path, True) as address:
        for job in (partial(andrea_tok.pack, tok), andrea_tok.count):
            with pytest.warns(andrea_tok.InputWarning, match="skipped 70 bad records"):
                there = job(f"{address}/d.jsonl", tmp_path / f"{id(job)}", skip_bad_records=True, scheduler=client)
            assert there == job(tmp_path / "d.jsonl", tmp_path / f"{id(job)}", skip_bad_records=True)


def test_conversations_on_a_cluster(client, chat_toks, tmp_path, monkeypatch):
    monkeypatch.setattr(units, "UNIT", 100_000)
    path = tmp_path / "d.jsonl"
    path.write_bytes(json_lines(dialogues(100) * 20, "messages"))
    for job in (
        partial(andrea_tok.pack, chat_toks["chatml"], path, tmp_path / "out", "llmc"),
        partial(andrea_tok.audit, chat_toks["chatml"], path),
    ):
        assert job(scheduler=client) == job()
    learnt = sum(path.read_bytes().count(1) for path in (tmp_path / "out").glob("data_train_*.mask"))
    manifest = andrea_tok.pack(chat_toks["chatml"], path, tmp_path / "out", "llmc", scheduler=client)
    assert manifest["splits"]["train"]["learnt"] == learnt > 0


def test_a_cluster_with_no_workers_is_waited_for(books, tmp_path, monkeypatch):
    monkeypatch.setattr(cluster, "WORKER_SECONDS", 1)
    local = LocalCluster(n_workers=0, host="127.0.0.1", dashboard_address=None, silence_logs=50)
    said = []
    monkeypatch.setattr(cluster, "warn", lambda message: (said.append(message), local.scale(1)))
    with local, Client(local, set_as_default=False) as client:
        assert andrea_tok.count(books, tmp_path / "counts", scheduler=client)["documents"] == 6
    assert "waiting for workers" in said[0]


def packed(*arguments, **options):
    with warnings.catch_warnings(record=True) as caught:
        warnings.simplefilter("always", andrea_tok.InputWarning)
        manifest = andrea_tok.pack(*arguments, **options)
    return manifest, [str(warning.message) for warning in caught if warning.category is andrea_tok.InputWarning]


@pytest.mark.parametrize(
    ("layout", "options"),
    [
        ("nanogpt", {"val": 0.3}),
        ("llmc", {"shard_size": 30_011}),
        ("llmc", {"val": 0.00001, "shard_size": 100_000}),
        ("megatron", {"val": 0.1, "shard_size": 20_000}),
        ("megatron", {"shard_size": 20_000, "sample": "900kB"}),
    ],
)
def test_workers_write_the_files_of_a_local_run(client, chat_toks, corpus, chats, tmp_path, layout, options):
    (corpus / "chats.jsonl").write_bytes(chats)
    (corpus / "twice.jsonl").write_bytes(json_lines([prose(seed, 3000) for seed in range(40)] * 2))
    there = packed(chat_toks["chatml"], corpus, tmp_path / "there", layout, scheduler=client, **options)
    assert there == packed(chat_toks["chatml"], corpus, tmp_path / "here", layout, **options)
    assert any("leaks" in message for message in there[1]) == ("val" in options)
    assert contents(tmp_path / "there") == contents(tmp_path / "here")


@pytest.mark.parametrize("options", [{}, {"shuffle": True}, {"tokens": "500k", "shard_size": 200_000}])
def test_workers_pack_a_mix_as_a_local_run_does(client, chat_toks, corpus, chats, tmp_path, options):
    (tmp_path / "chats.jsonl").write_bytes(chats)
    paths = corpus / "0.txt", tmp_path / "chats.jsonl", corpus / "large.txt"
    arguments = chat_toks["chatml"], andrea_tok.Mix({"path": path, "weight": 1} for path in paths)
    there = packed(*arguments, tmp_path / "there", "megatron", val=0.05, scheduler=client, **options)
    assert there == packed(*arguments, tmp_path / "here", "megatron", val=0.05, **options)
    assert contents(tmp_path / "there") == contents(tmp_path / "here")


def test_a_sole_piece_is_not_copied(client, tok, books, tmp_path):
    for name, options in (("here", {}), ("there", {"scheduler": client})):
        events = []
        andrea_tok.pack(tok, books, tmp_path / name, "llmc", val=0.2, progress=events.append, **options)
        assert "Writing token files" not in {event.stage for event in events}
    assert contents(tmp_path / "there") == contents(tmp_path / "here")


def contents(folder):
    return {path.name: path.read_bytes() for path in folder.iterdir()}


@pytest.mark.parametrize("shuffle", [False, True])
def test_workers_write_to_a_url(client, s3, tok, corpus, tmp_path, shuffle):
    def configure(settings):
        import fsspec

        fsspec.config.conf["s3"] = settings

    client.wait_for_workers(2, timeout=RESTART_SECONDS)
    client.run(configure, fsspec.config.conf["s3"])
    options = {"format": "llmc", "shard_size": 100_000, "val": 0.1, "shuffle": shuffle}
    manifest = andrea_tok.pack(tok, corpus, "s3://bucket/out", scheduler=client, **options)
    assert manifest == andrea_tok.pack(tok, corpus, tmp_path / "here", **options)
    s3.invalidate_cache()
    assert {path[11:]: s3.cat_file(path) for path in s3.find("bucket")} == contents(tmp_path / "here")


def test_a_worker_that_dies_within_a_shard_leaves_no_part_of_it(client, tok, corpus, tmp_path):
    def die_once(marker):
        from andrea_tok.packing.layouts import LlmcWriter

        def write(writer, ids, starts):
            if not marker.exists():
                marker.touch()
                super(LlmcWriter, writer).write(ids[:9], starts)
                writer.close()
                os._exit(1)
            super(LlmcWriter, writer).write(ids, starts)

        LlmcWriter.write = write

    client.wait_for_workers(2, timeout=RESTART_SECONDS)
    client.run(die_once, tmp_path / "died")
    andrea_tok.pack(tok, corpus, tmp_path / "there", "llmc", shard_size=100_000, scheduler=client)
    andrea_tok.pack(tok, corpus, tmp_path / "here", "llmc", shard_size=100_000)
    assert (tmp_path / "died").exists() and contents(tmp_path / "there") == contents(tmp_path / "here")


@pytest.mark.skipif(sys.platform != "linux", reason="it reads the kernel's count of a process's bytes")
def test_the_client_reads_no_text_and_writes_no_token(client, tok, tmp_path, monkeypatch):
    monkeypatch.setattr(units, "UNIT", 1 << 20)

    def traffic(copies):
        (tmp_path / "d.jsonl").write_bytes(json_lines([prose(1, 10_000)]) * copies)
        before = psutil.Process().io_counters()
        andrea_tok.pack(tok, tmp_path / "d.jsonl", tmp_path / "out", scheduler=client)
        after = psutil.Process().io_counters()
        return after.read_chars + after.write_chars - before.read_chars - before.write_chars

    traffic(1)
    monkeypatch.setattr("andrea_tok.packing.output._HASHED_BYTES", 0)
    assert traffic(2000) < 500_000 < (tmp_path / "out/train.bin").stat().st_size / 20
