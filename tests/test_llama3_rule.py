import naive
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from texts import any_bytes, awkward_bytes

from andrea_tok.native.arrays import as_text
from andrea_tok.native.strings import Strings
from andrea_tok.reading import batches
from andrea_tok.splitting.rules import LLAMA3, LONGEST_COUNTED, rule_with

JOINTS = ["'", "'", "s", "T", "re", "vE", "ll", "l", "ſ", "x", " ", " ", "\t", "\n", "\r", "!", "1", "\u0301", "\xa0"]
joints = st.lists(st.sampled_from(JOINTS), max_size=120).map(lambda parts: "".join(parts).encode())
RUN_LENGTHS = [1, 1, 107, 319, 320, 321, 700]  # around LONGEST_COUNTED, in characters of one byte and of three
one_run = st.tuples(st.sampled_from([*JOINTS, "中"]), st.sampled_from(RUN_LENGTHS))
long_runs = st.lists(one_run).map(lambda runs: "".join(piece * times for piece, times in runs).encode())


def chunks(data, rule=LLAMA3):
    return rule.split(as_text(data)).tolist()


@settings(max_examples=900)
@given(any_bytes | joints | long_runs, st.sampled_from([3, 3, 1, 5]))
def test_scanner_equals_the_regex(data, digits):
    for text in (data, data + b"x" * 70):  # short texts skip the window
        assert chunks(text, rule_with("llama3", digits)) == naive.split(text, digits, "llama3")


def test_every_code_point_has_its_class():
    text = "".join(f"a{character}1'{character}a" for character in naive.assigned_characters())
    data = text.encode("utf-8", "surrogatepass")
    assert chunks(data) == naive.split(data, rule="llama3")


@settings(max_examples=600)
@given(awkward_bytes | joints | long_runs, st.floats(0, 1), st.sampled_from([LLAMA3, LLAMA3.capped]))
def test_text_split_in_parts_gives_the_same_chunks(data, where, rule):
    target = min(int(len(data) * where), max(0, len(data) - 1))
    cut = rule.find_cut(as_text(data), 0, target)
    assert target <= cut < target + 2 * rule.longest_chunk
    assert chunks(data[:cut], rule) + chunks(data[cut:], rule) == chunks(data, rule)


@given(joints | long_runs, st.floats(0, 1), st.floats(0, 1))
def test_a_cut_found_in_a_part_holds_for_the_whole(data, seen, where):
    data = b"a b" + data
    part = data[: 3 + int((len(data) - 3) * seen)]
    cut = LLAMA3.find_cut(as_text(part), -1, int((len(part) - 1) * where))
    assert cut < 0 or chunks(data[:cut]) + chunks(data[cut:]) == chunks(data)


@given(long_runs)
def test_counting_takes_long_chunks_in_whole_characters(data):
    parts = chunks(data, LLAMA3.capped)
    assert "".join(part.decode() for part in parts).encode() == data
    assert max(map(len, parts), default=0) <= LONGEST_COUNTED


@given(any_bytes | joints)
def test_one_chunk_in_plain_python_and_in_the_kernel(data):
    pieces = []
    for chunk in chunks(data):
        pieces += filter(None, [chunk, chunk[:-1], chunk + b"a", chunk + b" "])
    expected = [len(naive.split(piece, rule="llama3")) == 1 for piece in pieces]
    assert list(map(LLAMA3.is_one_chunk, pieces)) == LLAMA3.are_single_chunks(Strings.of(pieces)).tolist() == expected


@pytest.mark.parametrize("run", ["a", " ", "\u3000", "中", "\n"])
def test_no_passage_ends_inside_a_chunk_of_many_batches(run):
    data = f"{'word ' * 3276}\n{run * 1_500_000}\n and{' more' * 300_000}".encode()
    size = 99_991  # of a fragment, which goes with whether it is the last
    fragments = [(data[at : at + size], at + size >= len(data)) for at in range(0, len(data), size)]
    passages = [
        batch.data[start:end].tobytes()
        for batch in batches.batches(fragments, LLAMA3)
        for start, end in zip(batch.starts, batch.ends, strict=True)
    ]
    assert [chunk for passage in passages for chunk in chunks(passage)] == chunks(data)
    assert len(passages) > 90
