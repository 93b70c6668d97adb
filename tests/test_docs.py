"""The recipes in docs/training-models.md, run as they are written."""

import re
import shlex
from pathlib import Path

import pytest
from readers import nanogpt
from texts import prose

from andrea_tok.cli import run

PAGE = (Path(__file__).parent.parent / "docs/training-models.md").read_text("utf-8")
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
