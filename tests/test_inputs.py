"""The same documents in every form, and files as users save them."""

import bz2
import gzip
import lzma
import sys

import numpy as np
import pyarrow
import pyarrow.parquet
import pytest
from texts import json_lines, prose, read, written

import andrea_tok
from andrea_tok.reading import streams, units
from andrea_tok.reading.corpus import open_corpus
from andrea_tok.sizes import parse_size

if sys.version_info >= (3, 14):
    from compression import zstd
else:
    from backports import zstd

PACKERS = {"": bytes, ".gz": gzip.compress, ".bz2": bz2.compress, ".xz": lzma.compress, ".zst": zstd.compress}


@pytest.mark.parametrize("suffix", PACKERS)
def test_every_form_gives_the_same_vocabulary(tok, documents, tmp_path, suffix):
    pack = PACKERS[suffix]
    lines = written(tmp_path / f"d.jsonl{suffix}", pack(json_lines(documents[:3])) + pack(json_lines(documents[3:])))
    joined = written(tmp_path / f"d.txt{suffix}", pack("<END>".join(documents).encode()))
    assert andrea_tok.train(lines, 300).fingerprint == tok.fingerprint
    assert andrea_tok.train(joined, 300, separator="<END>").fingerprint == tok.fingerprint


def test_folders_globs_parquet_and_standard_input(tok, documents, books, tmp_path, cli):
    pyarrow.parquet.write_table(pyarrow.table({"body": documents}), tmp_path / "d.parquet", row_group_size=4)
    for inputs in (books, [str(books)], str(tmp_path / "**" / "*.txt"), tmp_path / "d.parquet"):
        assert andrea_tok.train(inputs, 300, field="body").fingerprint == tok.fingerprint
    for more in ([], ["--sample", "1GB"]):
        cli(
            "train", "-", "--input-format", "jsonl", "-n", 300, "-o", tmp_path / "v", *more, stdin=json_lines(documents)
        )
        assert andrea_tok.load(tmp_path / "v").fingerprint == tok.fingerprint


@pytest.mark.parametrize("form", ["text", "bom", "separator", "overlapping", "jsonl", "parquet", "no safe place"])
def test_ranges_of_a_large_file_change_nothing(tmp_path, monkeypatch, form):
    texts, options = [prose(seed, 9000).strip() for seed in range(90)], {}
    path = tmp_path / f"d.{form}"
    if form == "parquet":
        pyarrow.parquet.write_table(pyarrow.table({"text": texts}), path, row_group_size=7, compression="none")
    elif form == "jsonl":
        written(path, json_lines(texts))
    elif form == "no safe place":
        written(path, "x" * 300_000 + "".join(texts))
    else:
        options = {"separator": {"separator": "<END>", "overlapping": "\n\n"}.get(form)}
        written(path, "\ufeff" * (form == "bom") + "<END>\n\n\n".join(texts))
    andrea_tok.count(path, tmp_path / "whole", **options)
    monkeypatch.setattr(units, "UNIT", 100_000)
    monkeypatch.setattr(streams, "BLOCK", 10_007)
    with open_corpus(path, options) as corpus:
        assert len(corpus.units) > 2
    andrea_tok.count(path, tmp_path / "parts", **options)
    assert (tmp_path / "parts").read_bytes() == (tmp_path / "whole").read_bytes()


def test_json_lines_as_windows_saves_them(tmp_path):
    data = b'\xef\xbb\xbf{"text": "one\\r\\n"}\r\n\r\n  \r\n{"text": "p\\ud9aaq \xe2\x80\xa8"}\r\n{"text": "last"}'
    assert read(written(tmp_path / "d.JSONL", data)) == [b"one\r\n", b"p\xed\xa6\xaaq \xe2\x80\xa8", b"last"]
    with pytest.warns(andrea_tok.InputWarning, match="not valid UTF-8"):
        assert read(written(tmp_path / "d.jsonl", b'{"text": "caf\xe9"}')) == [b"caf\xe9"]


def test_chat_messages(tmp_path):
    chat = [
        {"role": "user", "content": [{"type": "text", "text": "Hi"}, {"type": "image_url", "image_url": "x"}]},
        {"role": "assistant", "content": None},
        {"from": "gpt", "value": "Hello"},
    ]
    assert read(written(tmp_path / "d.jsonl", json_lines([chat], "messages")), field="messages") == [b"Hi\nHello"]


@pytest.mark.parametrize(
    ("line", "message"),
    [
        ('{"text": "cut', "not valid JSON"),
        ('{"body": "x", "url": "y"}', "no field 'text'; the fields are 'body', 'url'"),
        ('{"text": null}', "is null"),
        ('{"text": 5}', "of type int"),
        ('["text"]', "not a JSON object"),
        ('{"text": [{"words": "x"}]}', "has no 'content'"),
    ],
)
def test_bad_json_lines(tmp_path, monkeypatch, line, message):
    monkeypatch.setattr(units, "UNIT", 100_000)  # so that the line is not in the first range
    path = written(tmp_path / "d.jsonl", json_lines(["x" * 100] * 3000) + b"\n" + line.encode())
    with pytest.raises(andrea_tok.Error, match=rf"d\.jsonl, line 3002: .*{message}"):
        read(path)


def test_bad_parquet(tmp_path):
    path = tmp_path / "d.parquet"
    pyarrow.parquet.write_table(pyarrow.table({"text": ["a", None], "url": ["b", "c"]}), path)
    with pytest.raises(andrea_tok.Error, match=r"d\.parquet, row 2: .*null"):
        read(path)
    with pytest.raises(andrea_tok.Error, match="the fields are 'text', 'url'"):
        read(path, field="body")
    with pytest.raises(andrea_tok.Error, match="not a whole Parquet file"):
        read(written(path, path.read_bytes()[:-9]))


@pytest.mark.parametrize("suffix", list(PACKERS)[1:])
def test_cut_off_archives(documents, tmp_path, suffix):
    path = written(tmp_path / f"d.jsonl{suffix}", PACKERS[suffix](json_lines(documents))[:-200])
    with pytest.raises(andrea_tok.Error, match=rf"d\.jsonl\{suffix} is cut off or damaged, at or after line"):
        read(path)


@pytest.mark.parametrize("encoding", ["utf-16", "utf-16-le", "cp1252"])
def test_other_encodings(tmp_path, encoding):
    text = "café “déjà vu”\r\nfin" if encoding != "utf-16-le" else "plain\r\n"
    path = written(tmp_path / "d.txt", text.encode(encoding))
    with pytest.warns(andrea_tok.InputWarning, match=r"d\.txt .*--encoding"):
        assert read(tmp_path) == [text.encode(encoding)]
    assert read(path, encoding=encoding) == [text.encode()]


def test_a_large_file_in_another_encoding_is_not_cut_as_if_it_were_utf8(tmp_path, monkeypatch):
    monkeypatch.setattr(units, "UNIT", 100_000)
    texts = [f"Text {number} " * 100 for number in range(400)]
    path = written(tmp_path / "d.txt", "\n".join(texts).encode("utf-16"))
    assert read(path, encoding="utf-16", separator="\n") == [text.encode() for text in texts]


@pytest.mark.parametrize(
    ("text", "size"), [("500", 500), ("2kB", 2000), ("2KiB", 2048), ("1.5 GB", 1_500_000_000), ("512MiB", 512 << 20)]
)
def test_sizes_as_people_write_them(text, size):
    assert parse_size("the sample", text) == size


def test_the_wrong_encoding_and_a_missing_separator(tmp_path):
    with pytest.raises(andrea_tok.Error, match=r"d\.txt is not ascii text"):
        read(written(tmp_path / "d.txt", "é"), encoding="ascii")
    with pytest.warns(andrea_tok.InputWarning, match="never has the separator.*CRLF"):
        read(written(tmp_path / "d.txt", "a\r\n\r\nb"), separator="\n\n")


@pytest.mark.filterwarnings("error")
def test_a_character_across_blocks_is_valid(tmp_path, monkeypatch):
    monkeypatch.setattr(streams, "BLOCK", 5)
    assert read(written(tmp_path / "d.txt", "a🦉中" * 9)) == ["a🦉中".encode() * 9]


def test_what_a_folder_also_holds(tok, books, cli):
    (books / ".git").mkdir()
    (books / "loop").symlink_to(books)
    andrea_tok.count(books, books / "earlier.counts")
    tok.save(books / "other.json")
    tok.save(books / "out.vocab")
    for name in (".git/HEAD", ".DS_Store", "cover.jpg", "0.txt~"):
        written(books / name, "junk " * 999)
    written(books / "picture", b"\x89PNG\0\0" * 999)
    status, _, err = cli("train", books, "-n", 300, "-o", books / "out.vocab")
    assert status == 0 and andrea_tok.load(books / "out.vocab").fingerprint == tok.fingerprint
    assert all(name in err for name in (".git", ".DS_Store", "cover.jpg", "out.vocab", "picture", "earlier.counts"))


def test_inputs_that_are_refused(books, tmp_path):
    for inputs, message in [
        (tmp_path / "absent", "no file or folder is named"),
        (str(books / "*.md"), "no file or folder matches"),
        (written(tmp_path / "books.zip", b"PK\x03\x04"), "unpack it"),
    ]:
        with pytest.raises(andrea_tok.Error, match=message):
            read(inputs)
    with pytest.raises(andrea_tok.Error, match="not a counts file"):
        andrea_tok.count(books / "0.txt", books / "0.txt")
    with pytest.raises(andrea_tok.Error, match="raise --max-memory"):
        read(written(tmp_path / "d.jsonl", json_lines(["x" * 18_000_000])), max_memory="256MB")


def test_a_missing_extra_says_what_to_install(tmp_path, monkeypatch):
    monkeypatch.setitem(sys.modules, "pyarrow", None)
    with pytest.raises(andrea_tok.Error, match=r"andrea-tok\[parquet\]"):
        read(written(tmp_path / "d.parquet", "x"))


@pytest.mark.filterwarnings("ignore::andrea_tok.InputWarning")
@pytest.mark.parametrize("alphabet", [b"abcdefgh ", b"ACGT", bytes(range(256))])
def test_one_long_line_in_little_memory(tmp_path, alphabet):
    data = np.random.default_rng(0).choice(np.frombuffer(alphabet, np.uint8), 6_000_000).tobytes()
    tok = andrea_tok.train(written(tmp_path / "line", data), 100, max_memory="256MB")
    assert tok.training["bytes"] == len(data) and tok.training["threshold"] > 1
    assert len(tok.encode(data[:9999])) < 9999
