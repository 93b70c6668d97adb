"""The kernel for JSON Lines against Python's parser."""

import json

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from readers import nanogpt
from texts import read, written

import andrea_tok
from andrea_tok.native.arrays import as_text
from andrea_tok.native.strings import Strings
from andrea_tok.reading import streams
from andrea_tok.reading.forms import json_lines
from andrea_tok.reading.forms.json_lines import scan_lines
from andrea_tok.reading.fragments import one_by_one

NAMES = ["text", "n", "é", ""]
KEYS = Strings.of([name.encode() for name in NAMES])
strings = st.lists(
    st.sampled_from(['"', "\\", "\n", "/", "\0", "é", "中", "😀", "text", "x" * 61]) | st.text(max_size=3)
)
strings = strings.map("".join)
values = st.recursive(
    st.none() | st.booleans() | st.integers() | st.floats(allow_nan=False, allow_infinity=False) | strings,
    lambda inner: st.lists(inner, max_size=3) | st.dictionaries(strings, inner, max_size=3),
    max_leaves=6,
)
EMPTY = [None, "", [], {}]
PIECES = [b"", *(bytes([byte]) for byte in b'{}[],:"\\ \r\t0-.eEu\xff'), b"\\ud83d", b"\\ude00", b"NaN", b',"text":"b"']


@st.composite
def lines(draw):
    empty = draw(st.dictionaries(strings, st.sampled_from(EMPTY), max_size=1))
    known = draw(st.dictionaries(st.sampled_from(NAMES), values, max_size=3))
    fields = {**empty, **known, "text": draw(strings.filter(lambda text: text[:1] not in "["))}
    record = dict(draw(st.permutations(list(fields.items()))))
    separators = draw(st.sampled_from([(",", ":"), (" ,\t", " : ")]))
    return json.dumps(record, ensure_ascii=draw(st.booleans()), separators=separators).encode()


def scanned(some):
    documents, bounds, held = scan_lines(as_text(b"".join(line + b"\n" for line in some)), KEYS)
    assert (bounds[1:] - bounds[:-1] - 1).tolist() == list(map(len, some))
    return [text if held[i] else None for i, (text, _) in enumerate(one_by_one([(documents, True)]))]


def parsed(line):
    try:
        return json.loads(line.decode("utf-8", "surrogateescape"), strict=False)["text"].encode(
            "utf-8", "surrogateescape"
        )
    except (ValueError, TypeError, KeyError, AttributeError):
        return None


@given(st.lists(lines(), min_size=1, max_size=4))
def test_it_takes_every_plain_line(some):
    assert scanned(some) == list(map(parsed, some))
    counts = [sum(json.loads(line).get(name) not in EMPTY for line in some) for name in NAMES[1:]]
    held = scan_lines(as_text(b"\n".join([*some, b'{"n": 1}', b""])), KEYS).key_masks
    assert [sum(held >> bit & 1) for bit in range(1, len(NAMES))] == counts


@settings(max_examples=40)
@given(lines())
def test_it_takes_no_damaged_line_that_python_reads_otherwise(line):
    places = range(0, len(line) + 1, 1 + len(line) // 150)
    damaged = [line[:at] + piece + line[at + gone :] for at in places for piece in PIECES for gone in (0, 1, 9999)]
    for one, text in zip(damaged, scanned(damaged), strict=True):
        assert text is None or text == parsed(one)


ODD_VALUES = [*b"01 1. - tru [1,] [}".split(), b"[" * 70 + b"]" * 70, b"9" * 5000, rb'"\ud800"', rb'"\x"', rb'"\u12g4"']


@pytest.mark.parametrize(
    "rest", [b'"other":0', b'"other":[[]]', b'"text":"b"', b"", *(b'"n":' + value for value in ODD_VALUES)]
)
def test_what_it_leaves_to_python(rest):
    assert scanned([b'{"text":"a",' + rest + b"}", b'{"text":"a","n":[{"messages":-1.5E+3}]}\r']) == [None, b"a"]


def test_lines_of_both_kinds_keep_their_order_and_their_numbers(tmp_path, monkeypatch):
    monkeypatch.setattr(streams, "BLOCK", 1000)
    some = [b'{"text": "%d"%s}' % (n, b', "x": NaN' * (n % 7 == 3)) + b"\n" * (n % 11 == 0) for n in range(500)]
    assert read(written(tmp_path / "d.jsonl", b"\n".join(some))) == [b"%d" % n for n in range(500)]
    with pytest.raises(andrea_tok.Error, match="line 547: it is not valid JSON"):
        read(written(tmp_path / "d.jsonl", b"\n".join([*some, b"{"])))


def test_a_chat_vocabulary_prefers_the_conversation_beside_a_text(chat_toks, tmp_path):
    tok, messages = chat_toks["chatml"], [{"role": "user", "content": "Hi"}, {"role": "assistant", "content": "Yes"}]
    written(tmp_path / "d.jsonl", "\n".join(map(json.dumps, [{"text": "one"}, {"text": "two", "messages": messages}])))
    andrea_tok.pack(tok, tmp_path / "d.jsonl", tmp_path / "out")
    assert nanogpt(tmp_path / "out", "train") == tok.encode("one", bos=True) + tok.encode_chat(messages)[0]


def test_a_profiler_may_hold_the_kernels_arguments(monkeypatch):
    held, scan = [], json_lines._scan
    monkeypatch.setattr(json_lines, "_scan", lambda *arguments: held.append(arguments) or scan(*arguments))
    documents = scan_lines(as_text(b'{"text": "one"}\n{"text": "two"}\n'), KEYS).documents
    assert (documents, documents.ends.tolist()) == (b"onetwo", [3, 6])
