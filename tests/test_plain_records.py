"""The kernels for CSV and for JSON arrays, beside reading every record in Python."""

import csv
import io
import json
import random
import warnings

import pytest
from texts import read, written

import andrea_tok
from andrea_tok.reading import streams
from andrea_tok.reading.forms import feed
from andrea_tok.reading.records import Records

WORDS = ["walk", " ", ",", "\t", ";", '"', "\n", "\r\n", "\r", "é", "中", "\u3000", "\\", "x" * 61, "\udcff"]
ODD_TEXTS = ["", " ", "\u3000\x1c", "text", ' [{"role": "user", "content": "Hi"}]', "a,b,c\n" * 12, "a\tb\tc\n" * 2]
DAMAGE = [b"", b'"', b",", b"\t", b"\n", b"\r", b"}", b"\\", b" "]


def records(draw):
    """The note is first met late."""
    for number in range(400):
        text = "".join(draw.choices(WORDS, k=draw.randrange(12))) + "."
        note = "some words" * (number > 200 and draw.random() < 0.3)
        yield {"id": number, "text": draw.choice(ODD_TEXTS) if draw.random() < 0.03 else text, "note": note}


def as_table(draw):
    delimiter, end = draw.choice(",,\t;"), draw.choice(["\n", "\r\n", "\r"])
    names = draw.sample(["id", "text", "note"], 3) if draw.random() < 0.9 else ["text"]
    style = draw.choice(["minimal", "minimal", "spaced", "bare"])

    def line(cells):
        if style == "bare":
            return delimiter.join(str(cell).translate(dict.fromkeys(b",;\t\r\n")) for cell in cells) + end
        if style == "spaced":
            return f"{delimiter} ".join('"' + str(cell).replace('"', '""') + '"' for cell in cells) + end
        csv.writer(text := io.StringIO(), delimiter=delimiter).writerow(cells)
        return text.getvalue().removesuffix("\r\n") + end

    rows = (names if draw.random() < 0.01 else [record[name] for name in names] for record in records(draw))
    return "".join(map(line, [names, *rows]))


def as_array(draw):
    items = [{**record, "text": record["text"].replace("\udcff", "")} for record in records(draw)]
    return json.dumps(items, ensure_ascii=draw.random() < 0.5, indent=draw.choice([None, 1]))


def outcome(path, **options):
    """The documents or the error, and the warnings with their counts and lines."""
    with warnings.catch_warnings(record=True) as caught:
        warnings.simplefilter("always")
        try:
            found = read(path, threads=1, **options)
        except andrea_tok.Error as error:
            found = str(error)
    return found, [str(warning.message) for warning in caught]


@pytest.mark.parametrize(("name", "make"), [("table.csv", as_table), ("array.json", as_array)])
def test_the_kernel_changes_no_document_warning_or_error(name, make, tmp_path, monkeypatch):
    taken, count_familiar = [], Records.count_familiar
    monkeypatch.setattr(Records, "count_familiar", lambda self, held: taken.extend(held) or count_familiar(self, held))
    monkeypatch.setattr(feed, "PIECE", 150)
    for seed in range(60):
        draw = random.Random(seed)
        data = make(draw).encode("utf-8", "surrogateescape")
        for _ in range(draw.choice([0, 0, 1, 9])):
            at = draw.randrange(len(data) * 2 // 3, len(data))
            data = data[:at] + draw.choice(DAMAGE) + data[at + 1 :]
        path, options = written(tmp_path / name, data), {"skip_bad_records": draw.random() < 0.7}
        monkeypatch.setattr(streams, "BLOCK", draw.choice([701, 1 << 20]))
        with monkeypatch.context() as patch:
            patch.setattr(feed.Feed, "is_kernels_turn", False)
            expected = outcome(path, **options)
        assert outcome(path, **options) == expected, seed
    assert len(taken) > 60 * 100
