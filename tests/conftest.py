import gc
import io
import json
import os
import sys

import pytest
from hypothesis import settings

# The tests run in several processes, so idle threads that spin would only take time from the others.
# This must come before numpy is imported.
os.environ.setdefault("OPENBLAS_NUM_THREADS", "1")
os.environ.setdefault("OMP_NUM_THREADS", "1")
# Many tests start a process. Without bytecode on disk, each would spend seconds compiling numba's source.
os.environ.pop("PYTHONDONTWRITEBYTECODE", None)
gc.set_threshold(200_000)  # as the command does: importing and compiling make many objects and little garbage

settings.register_profile("seeded", derandomize=True, database=None, deadline=None, max_examples=150)
settings.load_profile("seeded")


def pytest_configure():
    from andrea_tok.encoding.interpreted import Allowance

    Allowance.left = 0  # or the first texts would not reach the kernels; test_start.py has those


@pytest.fixture
def finished_runs(tmp_path_factory, monkeypatch):
    """The folder in which trials keep their results: a new one, and never the user's."""
    folder = tmp_path_factory.mktemp("cache")
    monkeypatch.setenv("XDG_CACHE_HOME", str(folder))
    return folder / "andrea-tok" / "model-loss"


@pytest.fixture(scope="session")
def documents():
    from texts import prose

    return [prose(seed, 40_000) for seed in range(6)]


@pytest.fixture(scope="session")
def tok(documents):
    import andrea_tok

    return andrea_tok.train_from_iterator(documents, 300)


@pytest.fixture(scope="session")
def portable(documents):
    import andrea_tok

    return andrea_tok.train_from_iterator(documents, 300, "portable", chat="chatml")


@pytest.fixture(scope="session")
def marked(documents):
    import andrea_tok

    return andrea_tok.train_from_iterator(documents, 300, split="marked")


@pytest.fixture(scope="session")
def marked_by_rank(documents):
    import andrea_tok

    with pytest.warns(UserWarning, match="GGUF"):
        return andrea_tok.train_from_iterator(documents, 300, "portable", split="marked", chat="chatml")


@pytest.fixture(scope="session")
def vocab_file(tok, tmp_path_factory):
    path = tmp_path_factory.mktemp("vocabulary") / "v.json"
    tok.save(path)
    return path


@pytest.fixture(scope="session")
def entries(vocab_file):
    return json.loads(vocab_file.read_bytes())["entries"]


@pytest.fixture
def books(documents, tmp_path):
    folder = tmp_path / "books"
    folder.mkdir()
    for number, text in enumerate(documents):
        (folder / f"{number}.txt").write_bytes(text.encode())
    return folder


@pytest.fixture
def cli(capsysbinary, monkeypatch):
    """Run a command in this process. Gives its status, the bytes of stdout and the text of stderr."""
    from andrea_tok.cli import run

    def call(*arguments, stdin=b""):
        monkeypatch.setattr(sys, "stdin", io.TextIOWrapper(io.BytesIO(stdin)))
        status = run(list(map(str, arguments)))
        out, err = capsysbinary.readouterr()
        return status, out, err.decode()

    return call


@pytest.fixture(scope="session")
def chat_toks(tok):
    """By format. Each has a token of two line breaks, which can span a role and its content."""
    import andrea_tok

    assert len(tok.encode("\n\n")) == 1
    return {name: andrea_tok.extend(tok, chat=name).tokenizer for name in ("chatml", "nanochat")}


@pytest.fixture
def s3(monkeypatch):
    """A mock of S3 on loopback, with one bucket."""
    import fsspec
    from moto.server import ThreadedMotoServer

    server = ThreadedMotoServer("127.0.0.1", 0, verbose=False)
    server.start()
    address = "http://{}:{}".format(*server.get_host_and_port())
    monkeypatch.setitem(fsspec.config.conf, "s3", {"endpoint_url": address, "key": "test", "secret": "test"})
    monkeypatch.setenv("AWS_EC2_METADATA_DISABLED", "true")
    try:
        fsspec.filesystem("s3").mkdir("bucket")
        yield fsspec.filesystem("s3")
        fsspec.filesystem("s3").rm("bucket", recursive=True)
    finally:
        server.stop()
