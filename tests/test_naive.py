"""The slow versions, against examples worked out by hand."""

import naive


def test_split():
    chunks = ["It", "'s", " ", "123", "45", " ", " cafés", "!?\r\n", "\t", "(x", ")", "  "]
    assert naive.split("".join(chunks).encode()) == [chunk.encode() for chunk in chunks]
    assert naive.split(b"a" * 65) == [b"a" * 64, b"a"]
    assert naive.split(b"caf\xe9s \xff\xfe") == [b"caf", b"\xe9s", b" \xff\xfe"]


def test_count():
    assert naive.count([b"to be to be", b"to"]) == {b"to": 2, b" be": 2, b" to": 1}


def test_variety():
    words = ["read", "reads", "ready", "red", "red", "rod"]
    assert naive.successors(words, "r") == {"e": 4, "o": 1}
    assert naive.successors(words, "read") == {"": 1, "s": 1, "y": 1}
    assert naive.entropy(naive.successors(["ab", "ac", "ad", "ae"], "a")) == 2


def test_spell():
    costs = {b"a": 10, b"b": 10, b"c": 10, b"aa": 10, b"ab": 11, b"bc": 12}
    assert naive.spell(b"abc", costs) == [b"ab", b"c"]  # 21, against 22 and 30
    assert naive.spell(b"aaa", costs) == [b"a", b"aa"]  # a tie
