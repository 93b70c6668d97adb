"""No command destroys a file, and no text is read that should not be."""

import shutil
from pathlib import Path

import pytest
from texts import read, written

import andrea_tok
from andrea_tok import Error, InputWarning


@pytest.fixture
def here(books, tok, tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    tok.save("v.json")
    tok.save("tokenizer.json")
    written(tmp_path / "mix.toml", '[[source]]\npath = "books"\nweight = 1\n')
    written(tmp_path / "g.tsv", "cats\tcat @@s\n")
    (tmp_path / "theirs").mkdir()
    for name in ("val.bin", "tokenizer_config.json", "gpt2_tokenizer.bin", "data_train_000001.bin"):
        written(tmp_path / "theirs" / name, '{"from": "another tool"}')
    return tmp_path


def files(folder):
    return {path: path.read_bytes() for path in folder.rglob("*") if path.is_file()}


@pytest.mark.parametrize(
    "command",
    [
        "train books -n 50 -o books/0.txt",
        "train books/*.txt -n 50 -o books/0.txt",
        "train mix.toml -n 50 -o books/0.txt",
        "train mix.toml -n 50 -o mix.toml",
        "train -n 50 -o books/0.txt books/1.txt books/2.txt",
        "count books -o books/0.txt",
        "count books -o v.json",
        "extend v.json books --add 5 -o books/0.txt",
        "audit v.json books --no-fit --html v.json",
        "audit v.json --no-fit --html books/0.txt books/1.txt",
        "compare books -n 50 --gold g.tsv --html g.tsv",
        "sweep books --sizes 50 --html books/0.txt",
        "export tokenizer.json -o . --format hf",
        "export v.json -o theirs --format hf",
        "export v.json -o theirs --format llmc",
        "pack v.json books -o theirs --format nanogpt",
        "pack v.json books -o theirs --format llmc",
    ],
)
def test_another_file_is_replaced_only_with_the_flag(here, cli, command):
    before = files(here)
    status, _, err = cli(*command.split())
    assert (status, err.count("\n"), files(here)) == (1, 1, before) and "--overwrite" in err
    if "compare" not in command and "sweep" not in command:
        assert cli(*command.split(), "--overwrite")[0] == 0
        after = files(here)
        assert any(after[path] != data for path, data in before.items())


@pytest.mark.parametrize(
    "command",
    [
        "train books -n 50 -o books/out",
        "count books -o books/out",
        "extend v.json -o v.json --token Zed{}",
        "audit v.json books --no-fit --html books/out",
        "export v.json -o out --format hf",
        "export v.json -o out --format llmc",
        "pack v.json books -o books --format megatron",
    ],
)
def test_our_own_output_and_an_empty_file_are_replaced(here, cli, command):
    (here / "books/out").touch()
    first, second = (cli(*command.format(letter).split()) for letter in "ab")
    assert first[0] == second[0] == 0 and b"7 documents" not in second[1]


def test_an_input_of_our_own_kind_is_kept(here):
    andrea_tok.count("books", "counts")
    with pytest.raises(Error, match="also the output"):
        andrea_tok.count(["counts", "books"], "counts")
    assert andrea_tok.count(["counts", "books"], "counts", overwrite=True)["documents"] == 12


def test_token_files_of_another_name_or_changed_by_another_tool(here, tok):
    andrea_tok.pack(tok, "books", "out", "llmc", name="wiki")
    with pytest.raises(Error, match="shards named 'wiki'"):
        andrea_tok.pack(tok, "books", "out", "llmc", name="code")
    shard = here / "out/wiki_train_000001.bin"
    written(shard, shard.read_bytes()[::-1])
    with pytest.raises(Error, match="not a token file that andrea-tok wrote"):
        andrea_tok.pack(tok, "books", "out")


@pytest.mark.parametrize("output", [".", "books"])
def test_matches_inside_the_output_folder_are_packed(here, tok, output):
    for pattern in ("books/*.txt", "*/[0-5]*"):
        assert andrea_tok.pack(tok, pattern, output)["splits"]["train"]["documents"] == 6


@pytest.mark.parametrize("inputs", ["books", "books/*", "mix.toml", [f"books/{number}.txt" for number in range(6)]])
@pytest.mark.parametrize("held", ["books/5.txt", "copies"])
def test_held_out_text_is_never_trained_on(here, documents, inputs, held):
    (here / "copies").mkdir()
    shutil.copy("books/5.txt", "copies")
    result = andrea_tok.sweep(inputs, held, sizes=[20])
    assert result.training_text["bytes"] == sum(len(text.encode()) for text in documents[:5])


def test_all_of_it_held_out(here, documents):
    with pytest.raises(Error, match="apart from what is held out"):
        andrea_tok.compare("books", "./books", segments=20)
    with pytest.raises(Error, match="is the training text"):
        andrea_tok.sweep(documents, documents)


@pytest.mark.filterwarnings("error::andrea_tok.InputWarning")
@pytest.mark.parametrize(
    "inputs", ["books", "books/*", "books/**/*.txt", [*map("books/{}.txt".format, range(6)), "books/sub"]]
)
@pytest.mark.parametrize(
    "exclude", ["6.txt", "books/sub/6*", "books/sub", ["sub/"], Path("books/sub/6.txt"), "**/6.txt"]
)
def test_exclude(here, inputs, exclude):
    (here / "books/sub").mkdir()
    written(here / "books/sub/6.txt", "Private.")
    assert len(read(inputs, exclude=exclude)) == len(read(inputs)) - 1 == 6


def test_an_exclusion_that_matches_nothing(here):
    with pytest.warns(InputWarning, match="--exclude ooks matches nothing"):
        assert len(read("books", exclude="ooks")) == 6


def test_loops_end_and_a_file_reached_twice_is_reported(here):
    for name in ("loop", "again"):
        (here / "books" / name).symlink_to(".")
    assert len(read("books/**/*.txt")) == len(read("books/**")) == len(read("**/0.txt")) + 5 == 6
    with pytest.warns(InputWarning, match=r"0\.txt is reached twice, and is read once"):
        assert len(read(["books", "books/0.txt"])) == 6
    with pytest.warns(InputWarning, match="is read each time"):
        assert len(read(["books", "books"])) == 12


@pytest.mark.parametrize(
    ("command", "old", "new"),
    [
        ("train books -n 50 -o out", '"bos_id"', '"note": "mine", "bos_id"'),
        ("extend v.json --token Zed -o out", '"cost": 1', '"cost": 2'),
        ("audit v.json books --no-fit --html out", "</body>", "<p>My notes</p></body>"),
    ],
)
def test_an_edited_vocabulary_or_page_needs_the_flag(here, cli, command, old, new):
    assert cli(*command.split())[0] == cli(*command.split())[0] == 0
    edited = (here / "out").read_bytes().replace(old.encode(), new.encode(), 1)
    written(here / "out", edited)
    assert "--overwrite" in cli(*command.split())[2] and (here / "out").read_bytes() == edited
