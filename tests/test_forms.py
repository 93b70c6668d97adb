"""Records, tables, archives and data set folders."""

import bz2
import csv
import gzip
import io
import json
import lzma
import os
import re
import sys
import tarfile
import zipfile

import pyarrow
import pyarrow.feather
import pyarrow.parquet
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from texts import json_lines, read, written
from xopen import zstd

import andrea_tok
from andrea_tok import Error, InputWarning
from andrea_tok.reading import streams

pytestmark = pytest.mark.filterwarnings("error::andrea_tok.InputWarning")
TEXTS = ['One, "two"\nthree.', "Čtyři; 🦉 pět", "six"]
DOCUMENTS = [text.encode() for text in TEXTS]
ROWS = [{"id": number, "text": text} for number, text in enumerate(TEXTS)]


def tar_of(members):
    data = io.BytesIO()
    with tarfile.open(fileobj=data, mode="w") as archive:
        for name, contents in members.items():
            member = tarfile.TarInfo(name)
            member.size = len(contents)
            archive.addfile(member, io.BytesIO(contents))
    return data.getvalue()


def table_of(delimiter, **settings):
    text = io.StringIO()
    csv.writer(text, delimiter=delimiter, **settings).writerows([("id", "text"), *enumerate(TEXTS)])
    return text.getvalue().encode()


def arrow_of(write, rows=ROWS):
    data, table = io.BytesIO(), pyarrow.Table.from_pylist(rows)
    if write == "stream":
        with pyarrow.ipc.new_stream(data, table.schema) as writer:
            writer.write_table(table, 2)
    else:
        write(table, data)
    return data.getvalue()


FILES = {
    "a.json": json.dumps(ROWS).encode(),
    "indented.json": b"\xef\xbb\xbf" + json.dumps(ROWS, indent=1, ensure_ascii=False).replace("\n", "\r\n").encode(),
    "array.jsonl": json.dumps(ROWS).encode(),
    "strings.json": json.dumps(TEXTS).encode(),
    "spread.json": "\n".join(json.dumps(row, indent=2) for row in ROWS).encode(),
    "lines.json": json_lines(TEXTS),
    "cr.jsonl": json_lines(TEXTS).replace(b"\n", b"\r"),
    "a.csv": table_of(","),
    "a.tsv": table_of("\t", lineterminator="\n"),
    "excel.csv": b"\xef\xbb\xbfsep=;\r\nReviews;\r\n" + table_of(";").replace(b"text", b" Text ") + b";\r\n",
    "a.csv.gz": gzip.compress(table_of(",", quoting=csv.QUOTE_ALL)),
    "stream.arrow": arrow_of("stream"),
    "file.feather": arrow_of(pyarrow.feather.write_feather),
    "parquet-with-no-suffix": arrow_of(pyarrow.parquet.write_table),
    "arrow-with-no-suffix": arrow_of("stream"),
    "a.parquet.gz": gzip.compress(arrow_of(pyarrow.parquet.write_table)),
    "a.tgz": gzip.compress(tar_of({f"d/{number}.txt": data for number, data in enumerate(DOCUMENTS)})),
    "tar-with-no-suffix.xz": lzma.compress(tar_of({"a.jsonl.gz": gzip.compress(json_lines(TEXTS))})),
    "joined.tar": tar_of({"a.txt": DOCUMENTS[0]})
    + tar_of({"b.parquet": arrow_of(pyarrow.parquet.write_table, ROWS[1:])}),
    "padded.jsonl.xz": lzma.compress(json_lines(TEXTS[:1]))
    + bytes(8)
    + lzma.compress(json_lines(TEXTS[1:]))
    + bytes(4),
}


@pytest.mark.parametrize("name", FILES)
def test_every_form_gives_the_same_documents(tmp_path, name):
    assert read(written(tmp_path / name, FILES[name])) == DOCUMENTS


@pytest.mark.parametrize(
    ("name", "form"), [("a.csv.gz", "csv"), ("a.tgz", None), ("a.parquet.gz", None), ("a.json", "json")]
)
def test_standard_input_in_any_form(monkeypatch, name, form):
    monkeypatch.setattr(sys, "stdin", io.TextIOWrapper(io.BytesIO(FILES[name])))
    assert read("-", input_format=form) == DOCUMENTS


@settings(max_examples=60)
@given(st.lists(st.text(st.characters(), min_size=1)), st.integers(3, 40), st.sampled_from([None, 1]))
def test_an_array_equals_json_lines_at_any_block_size(tmp_path_factory, texts, block, indent):
    folder, rows = tmp_path_factory.mktemp("json"), [{"a": [-1.5e3, True, None], "text": text} for text in texts]
    expected = read(written(folder / "d.jsonl", json_lines(texts)))
    with pytest.MonkeyPatch.context() as patch:
        patch.setattr(streams, "BLOCK", block)
        assert read(written(folder / "d.json", json.dumps(rows, indent=indent))) == expected


@pytest.mark.parametrize(
    ("name", "data", "message"),
    [
        ("a.json", FILES["a.json"][:-1], "cut off"),
        ("a.json", FILES["a.json"][:-9], "line 1: it is not valid JSON"),
        ("a.json", b'[\n{"text": "a"}\n{"text": "b"}]', "line 3.*a comma is missing"),
        ("a.json", b'[\n{"text": "a"},\n{"body": "b"}]', r"record 2 \(ending at line 3\).*the fields are 'body'"),
        ("a.json", b"[" * 100_000, "not valid JSON"),
        (
            "a.csv",
            b"review,label\nIt was a good film.,1\nIt was not.,0\n",
            r"set --field to one of \['review', 'label'\]",
        ),
        ("a.csv", b"title,body\nOne,It was good.\n", "the fields are 'title', 'body'"),
        ("a.csv", b"name,rating\nAlpha,4\nBeta,5\n", "may hold text or word counts"),
        ("a.csv", b"0,cat\n1,dog\n2,emu\n3,fox\n", "may hold text or word counts"),
        ("a.csv", b"a,b,count\nx,cat,4\ny,dog,5\n", "none is plainly the words"),
        ("a.csv", b"text,id\nOne, two,1\n", "line 2: it has 3 cells"),
        ("a.csv", b'id,text\n1,"One\n2,Two\n', "line 2: a quotation mark"),
        ("a.csv", b"text,text\nOne,Two\n", "two columns of the same name"),
        ("a.arrow", FILES["stream.arrow"][:-30], "not a whole Arrow file"),
        ("a.tar", tar_of({"a": b"x" * 9, "b": b"y"})[:1024], "cut off or damaged"),
        ("a.tar", tar_of({"a": b"x" * 9, "b": b"y"}).replace(b"b\0", b"c\0"), "cut off or damaged"),
        ("a.tar", tar_of({"a": b"x" * 900})[:1000], "cut off or damaged"),
        ("a.txt.xz", lzma.compress(b"a") + b"junk, and not padding", "cut off or damaged"),
        ("a.txt.bz2", bz2.compress(b"a") + b"junk", "cut off or damaged"),
        ("notes.docx", b"PK\x03\x04\0", "convert it to text"),
        ("paper", b"%PDF-1.7", "convert to text"),
    ],
    ids=lambda value: value if isinstance(value, str) else "",
)
def test_what_cannot_be_read_is_named(tmp_path, name, data, message):
    with pytest.raises(Error, match=f"{name}.*{message}"):
        read(written(tmp_path / name, data))


def test_a_long_zstd_window_and_text_that_starts_like_bzip2(tmp_path):
    packer = zstd.ZstdCompressor(options={zstd.CompressionParameter.window_log: 31})
    assert read(written(tmp_path / "a.zst", packer.compress(b"text") + packer.flush())) == [b"text"]
    assert read(written(tmp_path / "a.txt", b"BZh is a start")) == [b"BZh is a start"]


def test_a_tsv_that_quotes_nothing(tmp_path):
    assert read(written(tmp_path / "a.tsv", 'id\ttext\n1\t"Go," she said.\n2\t"Stay\n')) == [
        b'"Go," she said.',
        b'"Stay',
    ]


@pytest.mark.parametrize("rows", [2, 9000], ids=["read by Python", "read by the kernel"])
def test_the_header_of_a_joined_file_is_no_text(tmp_path, rows):
    texts = [f"Row {number}" for number in range(rows)]
    one_file = "id,text\n" + "".join(f"{number},{text}\n" for number, text in enumerate(texts))
    assert read(written(tmp_path / "joined.csv", one_file * 2)) == [text.encode() for text in texts] * 2


def test_a_text_may_equal_the_title_of_its_column(tmp_path):
    assert read(written(tmp_path / "a.csv", "id,text\n1,text\n")) == [b"text"]
    assert read(written(tmp_path / "one-column.csv", "text\nword\ntext\n")) == [b"word", b"text"]


def rows_with(quoted, delimiter="\t"):
    """Unquoted rows, some of which have a quotation mark."""
    texts = [quoted.get(number, f"Row {number}") for number in range(1000)]
    lines = [f"id{delimiter}text", *(f"{number}{delimiter}{text}" for number, text in enumerate(texts))]
    return "\n".join(lines), [text.encode() for text in texts]


@pytest.mark.parametrize("later", ['five inches"', '"Go," she said.', "no mark"])
def test_a_stray_quotation_mark_hides_no_rows_of_a_tsv(tmp_path, later):
    table, texts = rows_with({300: '"Stay', 800: later})
    with pytest.warns(InputWarning, match="read a quotation mark as text.*line 302"):
        assert read(written(tmp_path / "a.tsv", table)) == texts


def test_a_stray_quotation_mark_between_commas(tmp_path):
    with pytest.warns(InputWarning, match="may be rows, the first at line 302"):
        assert len(read(written(tmp_path / "a.csv", rows_with({300: '"Stay', 800: 'five"'}, ",")[0]))) == 500
    table, texts = rows_with({300: '"Stay', 800: 'five" long'}, ",")
    with pytest.raises(Error, match="line 302: a quotation mark"):
        read(written(tmp_path / "a.csv", table))
    with pytest.warns(InputWarning, match="skipped 1 bad records, such as line 302"):
        assert read(tmp_path / "a.csv", skip_bad_records=True) == texts[:300] + texts[301:]
    with pytest.warns(InputWarning, match="may be rows, the first at line 2"):
        read(written(tmp_path / "a.tsv", 'text\n"One\ntwo"\n'))


def test_text_or_word_counts(tmp_path, cli):
    reviews = written(tmp_path / "r.csv", "text,label\nA fine film.,1\nA dull film.,0\n")
    assert read(reviews) == read(reviews, field="text") == [b"A fine film.", b"A dull film."]
    for text, flags in [
        ("pos,lemma,count\nnoun,river,9\nadj,deep,1\n", []),
        ("word,occurrences,doc_freq\nriver,9,3\ndeep,1,7\n", []),
        ("text,count\nriver,9\ndeep,1\n", []),
        ("Wort;Anzahl\nriver;9\ndeep;1\n", []),
        ("a,b,c,d\nnoun,river,1,9\nadj,deep,8,1\n", ["--input-format", "table", "--field", "b", "--field", "d"]),
    ]:
        _, out, err = cli("count", written(tmp_path / "c.csv", text), "-o", tmp_path / "counts", *flags)
        assert b"59 bytes" in out and re.search("words from '(lemma|word|text|Wort|b)', counts from '[coAd]", err)


def test_fields_are_nested_and_repeated(tmp_path):
    rows = [{"q": "Why?", "none": None, "a": {"en": "So.", "list": [{"x": "1"}, {"x": "2"}]}, "a.b": "dot"}]
    for path in (
        written(tmp_path / "d.json", json.dumps(rows)),
        written(tmp_path / "d.arrow", arrow_of("stream", rows)),
    ):
        assert read(path, field=["a.en", "none", "q"]) == [b"So.\nWhy?"]
        assert read(path, field=["a.list.x", "a.list.1.x", "a.b"]) == [b"1\n2\n2\ndot"]
        with pytest.raises(Error, match=r"as in --field a\.en"):
            read(path, field="a")
        with pytest.raises(Error, match=r"no field 'a\.de'; the fields are .*'a\.en'"):
            read(path, field="a.de")


def test_the_usual_fields_need_no_flag(tmp_path):
    rows = [
        {"instruction": "Add.", "input": "", "output": "2"},
        {"prompt": "Hi", "completion": "Hello"},
        {"conversations": [{"from": "human", "value": "A"}, {"from": "gpt", "value": "B"}]},
    ]
    assert read(written(tmp_path / "d.json", json.dumps(rows))) == [b"Add.\n2", b"Hi\nHello", b"A\nB"]


def test_reasoning_and_tool_calls_are_read_and_images_counted(tmp_path):
    call = {"id": "1", "type": "function", "function": {"name": "f", "arguments": '{"x": 1}'}}
    openai = [{"role": "assistant", "content": None, "reasoning_content": "Hm.", "tool_calls": [call]}]
    parts = [{"type": "thinking", "thinking": "Hm."}, {"type": "tool_use", "name": "f", "input": {"x": 1}}]
    image = [{"role": "user", "content": [{"type": "image", "value": "a.png"}, {"type": "text", "value": "See."}]}]
    path = written(tmp_path / "d.jsonl", json_lines([openai, [{"role": "assistant", "content": parts}], image, image]))
    with pytest.warns(InputWarning, match="left out a part of type 'image' from chat messages, 2 times"):
        assert read(path) == [b'Hm.\n{"name": "f", "arguments": {"x": 1}}'] * 2 + [b"See."] * 2


@pytest.mark.parametrize(
    ("name", "data"),
    [
        ("d.jsonl", b'{"text": "a"}\n{"text": null}\n{"te\n{"text": "b"}'),
        ("d.json", b'[{"text": "a"}, {"text": null}, 5, {"text": "b"}]'),
        ("d.csv", b"id,text\n1,a\n2\n3,x,y\n4,b\n"),
        ("d.arrow", arrow_of("stream", [{"text": text} for text in ("a", None, None, "b")])),
    ],
    ids=lambda value: value if isinstance(value, str) else "",
)
def test_bad_records_are_skipped_only_when_asked(tmp_path, name, data):
    with pytest.raises(Error, match="--skip-bad-records"):
        read(written(tmp_path / name, data))
    with pytest.warns(InputWarning, match=r"skipped 2 bad records, such as (line [23]|record 2|row 2)"):
        assert read(tmp_path / name, skip_bad_records=True) == [b"a", b"b"]


def test_no_flag_is_ignored_in_silence(tmp_path):
    records = written(tmp_path / "records.txt", json_lines(["a<SEP>b", "c"], "body"))
    assert read(records, field="body", separator="<SEP>") == [b"a", b"b", b"c"]
    plain, table = written(tmp_path / "a.txt", "Plain."), written(tmp_path / "c.tsv", "cat\t5\n")
    for path, options, message in [
        (records, {}, "looks like JSON Lines.*--input-format jsonl"),
        (plain, {"field": "body"}, "--field does not apply"),
        (plain, {"skip_bad_records": True}, "--skip-bad-records does not apply"),
        (table, {"field": "body"}, "--field does not apply"),
        (table, {"separator": "x"}, "--separator does not apply"),
        (written(tmp_path / "a.arrow", FILES["stream.arrow"]), {"encoding": "cp1252"}, "--encoding does not apply"),
        (records, {"field": "body", "separator": "<END>"}, "never has the separator"),
    ]:
        with pytest.warns(InputWarning, match=message):
            andrea_tok.count(path, tmp_path / "counts", **options)


@pytest.mark.parametrize("marker", ["<|endoftext|>", "</s>"])
def test_a_marker_in_one_document(tmp_path, marker):
    path = written(tmp_path / "stories.txt", f"One.{marker}Two.")
    with pytest.warns(InputWarning, match=re.escape(f"--separator '{marker}'")):
        assert len(read(path)) == 1
    assert read(path, separator=marker) == [b"One.", b"Two."]


@pytest.mark.parametrize("name", ["b.txt", "b.parquet", "b.jsonl.gz", "b.csv"])
def test_a_git_lfs_pointer(tmp_path, name):
    written(tmp_path / "a.txt", "Text.")
    written(tmp_path / name, "version https://git-lfs.github.com/spec/v1\noid sha256:0\nsize 7\n")
    with pytest.warns(InputWarning, match=f"{name}.*never fetched"):
        assert read(tmp_path) == [b"Text."]


def test_what_an_archive_also_holds(tmp_path):
    members = {"train/a.txt": b"a", "test/b.txt": b"b", "._a.txt": b"\0", "c.png": b"c", "d.txt": b"d"}
    with pytest.warns(InputWarning) as caught:
        assert read(written(tmp_path / "d.tar", tar_of(members)), exclude="d.txt") == [b"a", b"b"]
    said = " ".join(str(item.message) for item in caught)
    assert all(words in said for words in ("._a.txt", "c.png", "excluded", "b.txt looks like a test"))


def test_a_name_that_is_not_utf8(tmp_path, cli):
    path = written(tmp_path / os.fsdecode(b"caf\xe9.parquet"), arrow_of(pyarrow.parquet.write_table))
    assert b"3 documents" in cli("count", path, "-o", tmp_path / "counts")[1]


def test_inputs_that_once_crashed(tok, books, tmp_path):
    deep = "[" * 5000 + "]" * 5000
    with zipfile.ZipFile(tmp_path / "counts", "w") as archive:
        archive.writestr("andrea-tok-counts.json", deep)
    for inputs, options, message in [
        (books, {"encoding": "undefined"}, "not a text encoding"),
        (written(tmp_path / "a.toml", f"source = {deep}"), {}, "nested too deeply"),
        (written(tmp_path / "b.toml", '[[source]]\npath = "a\\u0000"\nweight = 1'), {}, "NUL"),
        (tmp_path / "counts", {}, "damaged"),
    ]:
        with pytest.raises(Error, match=message):
            andrea_tok.train(inputs, **options)
    manifest = andrea_tok.pack(tok, books, tmp_path / "out")
    for text in (deep, json.dumps({**manifest, "files": 3}), json.dumps({**manifest, "files": {}})):
        written(tmp_path / "out/manifest.json", text)
        for use in (andrea_tok.TokenDataset, lambda folder, *_: andrea_tok.pack(tok, books, folder)):
            with pytest.raises(Error, match="damaged"):
                use(tmp_path / "out", tok, 8)
