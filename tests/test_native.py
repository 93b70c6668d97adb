"""The small kernels, and sharing work among threads."""

import itertools
import re
import threading
import time
from concurrent.futures import Future

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

from andrea_tok.native.arrays import as_text, stable_order
from andrea_tok.native.characters import valid_utf8_length
from andrea_tok.native.streams import consume
from andrea_tok.native.strings import find_all
from andrea_tok.native.threads import in_order, shared_map


@given(st.text("ab", max_size=20), st.integers(0, 130), st.text("ab", min_size=1, max_size=4))
def test_find_all(part, gap, wanted):
    text = (part + "." * gap) * 3 + part
    assert find_all(as_text(text.encode()), wanted.encode()).tolist() == [m.start() for m in re.finditer(wanted, text)]


@pytest.mark.parametrize("filler", ["a", "ж", "中", "aé中😀"])
def test_valid_utf8_length(filler):
    odd = [b"", b"\x80", b"\xc1\xbf", b"\xd0", b"\xe0\x9f\xbf", b"\xe0\xa0\x80", b"\xed\x9f\xbf", b"\xed\xa0\x80"]
    for piece in [*odd, b"\xe4\xb8", b"\xf4\x90\x80\x80"]:
        for at in range(140):
            data = (filler * 200).encode()[:at] + piece + (filler * 70).encode()
            try:
                expected = len(data.decode().encode())
            except UnicodeDecodeError as error:
                expected = error.start
            assert valid_utf8_length(as_text(data)) == expected


@given(st.lists(st.integers(-3, 3)), st.integers(0, 61))
def test_stable_order(keys, shift):
    assert stable_order(np.array(keys, np.int64) << shift).tolist() == sorted(range(len(keys)), key=keys.__getitem__)


def test_a_shared_map_keeps_the_order_and_raises_the_earliest_error():
    def work(number):
        if number == 40:
            time.sleep(0.05)  # so that a later error comes first
        if number >= 40:
            raise ValueError(number)
        return -number

    assert shared_map(work, range(40), 3) == [-number for number in range(40)]
    with pytest.raises(ValueError, match="40"):
        shared_map(work, range(1000), 3)


def test_streams_are_read_side_by_side_and_then_shared():
    both = threading.Barrier(2, timeout=20)
    seen = []
    callers = set()

    def stream(name, size):
        both.wait()
        yield from ((name, number) for number in range(size))

    def work(item):
        time.sleep(0.001)
        seen.append((item, threading.get_ident()))

    streams = [stream("a", 200), stream("b", 2)]
    consume(work, streams, threads=2, most_open=2, between=lambda: callers.add(threading.get_ident()))
    assert sorted(item for item, _ in seen) == [("a", number) for number in range(200)] + [("b", 0), ("b", 1)]
    assert len({thread for (name, _), thread in seen if name == "a"}) == 2 and callers == {threading.get_ident()}


def test_the_error_of_the_earliest_stream_is_raised_and_later_ones_stop():
    def failing(name, size):
        yield from range(size)
        raise ValueError(name)

    streams = [failing("first", 50), failing("second", 0), itertools.count()]
    with pytest.raises(ValueError, match="first"):
        consume(lambda _: time.sleep(0.001), streams, threads=3, most_open=3, between=lambda: None)


def test_no_more_streams_are_open_than_allowed():
    """An open stream can hold much memory, so the other threads must share those that are."""
    open_now = set()
    counts = []

    def stream(name):
        open_now.add(name)
        yield from range(10)
        open_now.remove(name)

    def work(_):
        counts.append(len(open_now))
        time.sleep(0.001)

    consume(work, list(map(stream, "abcdef")), threads=4, most_open=2, between=lambda: None)
    assert len(counts) == 60 and max(counts) <= 2


@pytest.mark.parametrize(("weight", "in_flight"), [(1, 6), (3, 2), (100, 1)])
def test_fewer_large_items_are_in_flight(weight, in_flight):
    submitted = []

    def submit(item):
        submitted.append(item)
        future = Future()
        future.set_result(item)
        return future

    results = in_order(submit, range(20), ahead=6, weight=lambda _: weight)
    assert next(results) == 0 and len(submitted) == in_flight
    assert list(results) == list(range(1, 20))
