import naive
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from texts import any_bytes, awkward_bytes

from andrea_tok.native.arrays import as_text
from andrea_tok.native.characters import valid_utf8_length
from andrea_tok.native.strings import Strings
from andrea_tok.splitting.rules import ANDREA, rule_with
from andrea_tok.text import unicode


def chunks(data):
    return ANDREA.split(as_text(data)).tolist()


@settings(max_examples=600)
@given(any_bytes)
def test_scanner_equals_the_regex(data):
    assert chunks(data) == naive.split(data)
    assert chunks(data + b"\n" + b"x" * 70) == naive.split(data + b"\n" + b"x" * 70)  # short texts skip the window


@pytest.mark.parametrize("text", ["किताब", "น้ำ", "e\u0301", "£5", "100°c", "¹⁄₂", "中文", "👩‍👩‍👧 🦉", "x\U00011f04y"])
def test_other_scripts(text):
    for data in (text.encode(), f" {text}".encode() * 40):
        assert chunks(data) == naive.split(data)


def test_marks_stay_with_their_letters_and_unicode_is_frozen():
    for word in ("किताब", "น้ำ", "e\u0301", "x\U00011f04y"):  # the last has a letter that is new in Unicode 15
        assert len(chunks(word.encode())) == 1
    assert len(chunks("x\U0001e6c0y".encode())) == 2  # a letter only from Unicode 17


def test_every_code_point_has_its_class():
    text = "".join(f"a{character}1" for character in naive.assigned_characters())
    data = text.encode("utf-8", "surrogatepass")
    assert chunks(data) == naive.split(data)
    expected = [category.startswith(("L", "M")) for category in naive.categories()]
    assert (unicode.classes() == unicode.LETTER).tolist() == expected


def test_case_folding():
    assert "".join(chr(unicode.folds()[ord(letter)]) for letter in "AIČΣςДa中") == "aičσσдa中"


def test_the_longest_chunk():
    assert len(chunks((" " + "🦉" * 64 + "\n" * 70).encode())[0]) == ANDREA.longest_chunk


@settings(max_examples=400)
@given(awkward_bytes, st.floats(0, 1), st.sampled_from([0, -1]))
def test_text_split_in_parts_gives_the_same_chunks(data, where, known):
    target = min(int(len(data) * where), max(0, len(data) - 1))
    cut = ANDREA.find_cut(as_text(data), known, target)
    if cut >= 0 or known == 0:
        assert target <= cut < target + 2 * ANDREA.longest_chunk
        assert naive.split(data[:cut]) + naive.split(data[cut:]) == naive.split(data)


@given(any_bytes)
def test_validity_equals_pythons(data):
    try:
        valid = len(data.decode().encode())
    except UnicodeDecodeError as error:
        valid = error.start
    assert valid_utf8_length(as_text(data)) == valid


@given(any_bytes)
def test_one_chunk_in_plain_python_and_in_the_kernel(data):
    pieces = []
    for chunk in naive.split(data):
        pieces += filter(None, [chunk, chunk[:-1], chunk + b"a", chunk + b" "])
    expected = [len(naive.split(piece)) == 1 for piece in pieces]
    assert list(map(ANDREA.is_one_chunk, pieces)) == ANDREA.are_single_chunks(Strings.of(pieces)).tolist() == expected


@given(st.text("0123456789٣ a", max_size=200), st.sampled_from([1, 2, 16]))
def test_any_number_of_digits(text, digits):
    data = (text + "1234567890" * 9).encode()
    rule = rule_with("andrea", digits)
    assert rule.split(as_text(data)).tolist() == naive.split(data, digits)
    assert rule.is_one_chunk(b"7" * digits) and not rule.is_one_chunk(b"7" * (digits + 1))


@pytest.mark.parametrize("family", ["andrea", "llama3"])
def test_every_character_of_up_to_three_bytes_within_a_window(family):
    text = "".join(f"a{chr(code)}b{'!' * (code % 3)}" for code in range(0x80, 0x10000)).encode("utf-8", "surrogatepass")
    for invalid in (b"\xe0\x81\xa1", b"\xd0", b"\xe5\x80", b"\x80"):
        text += b"".join(b"a" + invalid + b"b" * gap for gap in range(64))  # so at every place in a window
    assert rule_with(family).split(as_text(text)).tolist() == naive.split(text, rule=family)
