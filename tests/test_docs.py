"""The recipes in the manual, run as they are written."""

import re
import shlex
from pathlib import Path

import pytest
from readers import nanogpt
from texts import foreign, prose, written

import andrea_tok
from andrea_tok.cli import run

ROOT = Path(__file__).parent.parent
SEGMENTS = 200  # the texts here are too short for the default
ENTRIES = 256 + SEGMENTS + 1
WIDTH = 64  # of the embeddings in the recipes


def commands_in(page):
    """The arguments of each `andrea-tok` command in a page's code blocks, with or without a prompt."""
    text = (ROOT / "docs" / page).read_text("utf-8")
    blocks = re.findall(r"```(?:sh|console)\n(.*?)```", text, re.DOTALL)
    commands = re.findall(r"^(?:\$ )?andrea-tok (.*)", "".join(blocks), re.MULTILINE)
    return [shlex.split(command) for command in commands]


def python_blocks_in(page):
    text = (ROOT / "docs" / page).read_text("utf-8")
    return re.findall(r"```python\n(.*?)```", text, re.DOTALL)


def executed(*blocks):
    """Run blocks of code in turn, and return the names that they define."""
    names = {}
    for block in blocks:
        exec(block, names)
    return names


NANOGPT, PYTORCH, TRANSFORMERS, GROWING = python_blocks_in("training-models.md")


@pytest.fixture(scope="module", autouse=True)
def after_the_commands(tmp_path_factory):
    """Work in a folder where the commands of training-models.md have run."""
    folder = tmp_path_factory.mktemp("recipes")
    texts = {"books": prose(0, 100_000), "papers": prose(1, 9000).upper()}
    for name, text in texts.items():
        (folder / name).mkdir()
        (folder / name / "text.txt").write_bytes(text.encode())
    with pytest.MonkeyPatch.context() as patch:
        patch.chdir(folder)
        for command in commands_in("training-models.md"):
            if command[0] == "train":
                command += ["-n", str(SEGMENTS)]
            assert run(command) == 0
        yield


def test_nanogpt():
    names = executed(NANOGPT)
    ids = nanogpt(Path("data/books"), "val")
    padding_id = 50_303  # the last of nanoGPT's default rows
    text = names["decode"]([*ids, padding_id])
    assert names["encode"](text) == ids


@pytest.mark.slow
def test_pytorch():
    pytest.importorskip("torch").manual_seed(0)
    names = executed(PYTORCH)
    assert 1 < names["bits_per_byte"] < 2.2
    assert names["text"]


@pytest.mark.slow
def test_transformers():
    pytest.importorskip("torch")
    assert executed(TRANSFORMERS)["text"].startswith("She walked on.")


def test_growing():
    added = 50 + 2 + 1  # by --add, --token and --special
    assert executed(GROWING)["new_matrix"].shape == (ENTRIES + added, WIDTH)


def test_the_page_on_mixes(cli, tmp_path, monkeypatch, capsysbinary):
    monkeypatch.chdir(tmp_path)
    written(tmp_path / "novels", prose(0, 100_000))
    written(tmp_path / "chat", prose(1, 40_000))
    written(tmp_path / "mix.toml", '[[source]]\npath = "novels"\nweight = 1\n[[source]]\npath = "chat"\nweight = 1')
    assert cli("train", "mix.toml", "-o", "vocab.json", "-n", SEGMENTS)[0] == 0
    for command in commands_in("mixed-training.md"):
        assert cli(*command)[0] == 0
    names = executed(*python_blocks_in("mixed-training.md"))
    assert names["stream"].weights == pytest.approx({"novels": 0.7, "chat": 0.3})
    assert re.search(rb"\nnovels \d\.\d+\nchat \d\.\d+\n$", capsysbinary.readouterr().out)


def test_the_page_on_refitting(cli, tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    Path("czech").mkdir()
    Path("czech/text.txt").write_text(foreign(0, 300_000) + prose(0, 5000), "utf-8")
    english = written(tmp_path / "english.txt", prose(0, 100_000))
    assert cli("train", english, "-o", "old.json", "-n", SEGMENTS)[0] == 0
    commands = [command for command in commands_in("refitting.md") if "old.json" in command]  # no model from the hub
    assert [command[0] for command in commands] == ["refit", "refit", "trim", "trim"]
    for command in commands:
        assert cli(*command)[0] == 0
    padded_entries = 512
    assert executed(*python_blocks_in("refitting.md"))["new_matrix"].shape == (padded_entries, WIDTH)


def test_the_page_on_notebooks():
    *offline, needs_the_hub = python_blocks_in("notebook.md")
    assert "from_pretrained" in needs_the_hub
    names = executed(*offline)
    assert list(names["scores"].tokenizer) == ["guided", "classic", "bpe"]
    assert str(names["tok"].show("The disagreements of Dvořák")) in (ROOT / "docs/notebook.md").read_text("utf-8")


def run_the_readmes_commands(cli, folder, wanted):
    """Run each wanted command that follows a prompt, and check that it prints the first word that the README shows."""
    written(folder / "novels", prose(0, 100_000))
    written(folder / "czech", foreign(0, 300_000) + prose(0, 5000))
    shown = re.findall(r"^\$ andrea-tok (.*)\n(\w+)", (ROOT / "README.md").read_text("utf-8"), re.MULTILINE)
    commands = [(shlex.split(command.replace("/", "")), first_word) for command, first_word in shown]
    commands = [(command, first_word) for command, first_word in commands if command[0] in wanted]
    assert [command[0] for command, _ in commands] == wanted
    for command, first_word in commands:
        size = ["-n", SEGMENTS] if command[0] in ("train", "compare") else []
        status, printed, _ = cli(*command, *size)
        assert status == 0
        assert printed.decode().replace("|", "").startswith(first_word)


def test_the_readmes_commands(cli, tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    run_the_readmes_commands(cli, tmp_path, ["train", "show", "audit", "refit", "audit", "compare", "pack"])
    assert andrea_tok.audit("vocab.json", "czech").verdict.startswith("The vocabulary does not suit")
    assert andrea_tok.audit("czech.json", "czech").verdict.startswith("The vocabulary fits")


@pytest.mark.slow
def test_the_readmes_training_loop(cli, tmp_path, monkeypatch, capsysbinary):
    pytest.importorskip("torch").manual_seed(0)
    monkeypatch.chdir(tmp_path)
    run_the_readmes_commands(cli, tmp_path, ["train", "pack"])
    executed(*python_blocks_in("../README.md"))
    assert 1 < float(capsysbinary.readouterr().out.split()[0]) < 3


def anchors_in(page):
    headings = re.findall(r"^#+ (.*)", page.read_text("utf-8"), re.MULTILINE)
    return {re.sub(r"[^\w\- ]", "", heading.lower()).replace(" ", "-") for heading in headings}


def test_every_link_between_pages_leads_somewhere():
    broken = []
    for page in [*ROOT.glob("*.md"), *ROOT.glob("docs/*.md"), ROOT / "vocabs/README.md", ROOT / "corpus/README.md"]:
        for path, anchor in re.findall(r"\]\((?!https:)([^)#]*)#?([^)]*)\)", page.read_text("utf-8")):
            target = page.parent / path if path else page
            if not target.exists() or (anchor and anchor not in anchors_in(target)):
                broken.append(f"{page.name}: {path}#{anchor}")
    assert broken == []
