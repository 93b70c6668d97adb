"""The recipes in the manual, run as they are written."""

import re
import shlex
from pathlib import Path

import pytest
from readers import nanogpt
from texts import foreign, prose, written

from andrea_tok.cli import run

ROOT = Path(__file__).parent.parent
PAGE = (ROOT / "docs/training-models.md").read_text("utf-8")
NANOGPT, PYTORCH, TRANSFORMERS, GROWING = re.findall(r"```python\n(.*?)```", PAGE, re.DOTALL)


@pytest.fixture(scope="module", autouse=True)
def after_the_commands(tmp_path_factory):
    folder = tmp_path_factory.mktemp("recipes")
    for name, text in (("books", prose(0, 100_000)), ("papers", prose(1, 9000).upper())):
        (folder / name).mkdir()
        (folder / name / "text.txt").write_bytes(text.encode())
    with pytest.MonkeyPatch.context() as patch:
        patch.chdir(folder)
        for command in re.findall(r"^andrea-tok (.*)", PAGE, re.MULTILINE):
            assert run(shlex.split(command) + ["-n", "200"] * command.startswith("train")) == 0
        yield


def executed(code):
    names = {}
    exec(code, names)
    return names


def test_nanogpt():
    names, ids = executed(NANOGPT), nanogpt(Path("data/books"), "val")
    assert names["encode"](names["decode"]([*ids, 50_303])) == ids


def test_pytorch():
    pytest.importorskip("torch").manual_seed(0)
    names = executed(PYTORCH)
    assert 1 < names["bits_per_byte"] < 2.2 and names["text"]


def test_transformers():
    pytest.importorskip("torch")
    assert executed(TRANSFORMERS)["text"].startswith("She walked on.")


def test_growing():
    assert executed(GROWING)["matrix"].shape == (457 + 50 + 2 + 1, 64)


def test_the_page_on_mixes(cli, tmp_path, monkeypatch, capsysbinary):
    monkeypatch.chdir(tmp_path)
    written(tmp_path / "novels", prose(0, 100_000))
    written(tmp_path / "chat", prose(1, 40_000))
    written(tmp_path / "mix.toml", '[[source]]\npath = "novels"\nweight = 1\n[[source]]\npath = "chat"\nweight = 1')
    assert cli("train", "mix.toml", "-o", "vocab.json", "-n", 200)[0] == 0
    page = (ROOT / "docs/mixed-training.md").read_text("utf-8")
    for command in re.findall(r"^(?:\$ )?andrea-tok (.*)", page, re.MULTILINE):
        assert cli(*shlex.split(command))[0] == 0
    names = executed("".join(re.findall(r"```python\n(.*?)```", page, re.DOTALL)))
    assert names["stream"].weights == pytest.approx({"novels": 0.7, "chat": 0.3})
    assert re.search(rb"\nnovels \d\.\d+\nchat \d\.\d+\n$", capsysbinary.readouterr().out)


def test_the_page_on_refitting_and_the_readmes_path(cli, tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    Path("czech").mkdir()
    Path("czech/text.txt").write_text(foreign(0, 300_000) + prose(0, 5000), "utf-8")
    assert cli("train", written(tmp_path / "english.txt", prose(0, 100_000)), "-o", "old.json", "-n", 200)[0] == 0
    page = (ROOT / "docs/refitting.md").read_text("utf-8")
    for command in re.findall(r"^andrea-tok (.*)", page, re.MULTILINE):
        assert cli(*shlex.split(command))[0] == 0
    assert executed(*re.findall(r"```python\n(.*?)```", page, re.DOTALL))["matrix"].shape == (512, 64)

    shown = re.findall(r"^\$ andrea-tok (.*)\n(\D*)", (ROOT / "README.md").read_text("utf-8"), re.MULTILINE)
    assert [command.split()[0] for command, _ in shown] == ["audit", "refit", "audit"]
    for command, first_words in shown:
        printed = cli(*shlex.split(command.replace("andrea-4353-v2", "old.json")))[1].decode()
        assert printed.startswith(first_words.partition(":")[0].strip())
