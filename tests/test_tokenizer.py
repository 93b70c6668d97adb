import itertools
import multiprocessing
import pickle
import re
import string
import sys
import weakref
from concurrent.futures import ThreadPoolExecutor
from types import SimpleNamespace

import naive
import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from texts import any_bytes, by_hand, prose, said

import andrea_tok
from andrea_tok import tokenizer
from andrea_tok.encoding import cache, parallel
from andrea_tok.vocabulary.markers import marker_pattern
from andrea_tok.vocabulary.shipped import SHIPPED


def cache_of(tok):
    """The cache of a tokenizer that has encoded on one thread."""
    (workspace,) = tokenizer.as_codec(tok).encoder._idle
    return workspace.cache


@given(any_bytes)
def test_encoder_equals_the_slow_one_and_round_trips(tok, entries, data):
    ids = tok.encode(data)
    assert ids == naive.encode(data, entries)
    assert tok.decode_bytes(ids) == data
    assert tok.bos_id not in ids


@given(st.dictionaries(st.text("abc", min_size=2, max_size=5), st.sampled_from([1024, 1025, 2047])), st.text("abc"))
def test_cheapest_path_and_ties(segments, word):
    tok = by_hand(*segments, costs=list(segments.values()))
    costs = {piece.encode(): cost for piece, cost in {"a": 1024, "b": 1024, "c": 1024, **segments}.items()}
    assert [tok.token_bytes(token) for token in tok.encode(word[:64])] == naive.spell(word[:64].encode(), costs)


def test_a_crowded_cache_changes_nothing(monkeypatch, vocab_file, entries):
    monkeypatch.setattr(cache, "SLOTS", 4)
    text = prose(9, 20_000).encode()
    assert andrea_tok.load(vocab_file).encode(text) == naive.encode(text, entries)


@pytest.mark.parametrize(("slots", "store"), [(4, 1 << 20), (64, 4096), (1 << 12, 1 << 20)])
def test_long_chunks_are_cached_exactly(monkeypatch, vocab_file, entries, slots, store):
    monkeypatch.setattr(cache, "SLOTS", slots)
    monkeypatch.setattr(cache, "STORE_BYTES", store)
    words = [" " + "q" * at + "ж" + "q" * (size - at) for size in (6, 12, 13, 14, 28, 30, 62) for at in range(size)]
    text = "".join(word * 2 for word in words * 2).encode()
    tok = andrea_tok.load(vocab_file)
    assert tok.encode(text) == naive.encode(text, entries)
    assert cache_of(tok).used[0] > 0


def test_a_long_chunk_with_the_hash_of_another_is_not_taken_for_it(vocab_file, entries):
    tok = andrea_tok.load(vocab_file)
    word = b"q" * 60
    ids_size = tok.encode_to_numpy(word).nbytes
    store = cache_of(tok).store
    for at in range(len(word)):  # make the stored entry that of a word which differs at this byte
        place = store[:20_000].tobytes().rindex(word)
        store[place - ids_size : place] = 0
        store[place + at] = ord("r")
        assert tok.encode(word) == naive.encode(word, entries)
        cache_of(tok).slots[:] = 0
        tok.encode(word)


def test_batches_of_any_kind_of_text(tok, monkeypatch):
    monkeypatch.setattr(parallel, "_BLOCK", 7)
    monkeypatch.setattr(parallel, "_JOB_LENGTH", 300)
    monkeypatch.setattr(parallel, "_SLAB", 1000)
    texts = [prose(seed, seed * 7 % 120) + "ж" * (seed % 3) for seed in range(80)] + [""] * 9
    expected = [tok.encode(text) for text in texts]
    for kinds in ([str], [str.encode], [str, str.encode, lambda text: bytearray(text.encode())]):
        items = [kind(text) for kind, text in zip(itertools.cycle(kinds), texts)]
        assert [ids.tolist() for ids in tok.encode_batch(items, threads=3)] == expected
    with pytest.raises(andrea_tok.Error, match="not NoneType"):
        tok.encode_batch([*texts, None])


characters = st.sampled_from(
    ["a" * 15, " ", "\x7f", "\x80", "é", "\u07ff", "\u0800", "\ud800", "\uffff", "😀", "x" * 2040]
)


@given(st.lists(st.lists(characters | st.characters()).map("".join), max_size=5))
def test_kernels_read_strings_of_every_width_and_leave_them_as_they_were(tok, texts):
    sizes = list(map(sys.getsizeof, texts))
    arrays = tok.encode_batch(texts)
    assert list(map(tok.decode_bytes, arrays)) == [text.encode("utf-8", "surrogatepass") for text in texts]
    assert list(map(sys.getsizeof, texts)) == sizes


def test_subclasses_are_texts_too(tok):
    texts = [np.str_("one ж"), np.bytes_(b"two"), memoryview(b"three")]
    assert list(map(tok.decode, tok.encode_batch(texts))) == ["one ж", "two", "three"]


def test_the_arrays_of_a_batch_keep_their_memory_just_as_long_as_they_live(tok):
    first, second = tok.encode_batch(["one", "two"])
    base = weakref.ref(first.base)
    first[:] = 0
    del first
    assert base() is second.base and tok.decode(second) == "two"
    del second
    assert base() is None


@pytest.mark.parametrize("name", ["andrea-4353", "andrea-8449", None])
def test_every_entry_comes_back_as_its_own_id(tok, name):
    tok = andrea_tok.load(name) if name else tok
    assert [tok.encode(tok.token_bytes(token)) for token in range(tok.bos_id)] == [[i] for i in range(tok.bos_id)]
    assert (tok.bos_id, tok.token_bytes(tok.bos_id)) == (tok.vocab_size - 1, b"")


@given(st.lists(any_bytes, max_size=6), st.booleans())
def test_batches_equal_single_calls(tok, texts, bos):
    lead = [tok.bos_id] if bos else []
    expected = [lead + tok.encode(text) for text in texts]
    with pytest.MonkeyPatch.context() as patch:
        patch.setattr(parallel, "_JOB_LENGTH", 20)
        patch.setattr(parallel, "_PART_BYTES", 50)
        arrays = tok.encode_batch(iter(texts), bos, threads=3)
    assert [array.tolist() for array in arrays] == expected
    assert all(array.dtype == np.uint16 for array in arrays)


def test_ids_beyond_16_bits():
    words = ["".join(letters) for letters in itertools.product("abcdefghijklmnopq", repeat=4)][:70_000]
    tok = by_hand(*words)
    text = f"{words[-1]}\n{words[0]}{words[-2]}\n" * 3
    assert tok.encode_to_numpy(text).dtype == np.uint32
    assert tok.encode(text) == [70_255, 10, 256, 70_254, 10] * 3
    assert tok.decode(tok.encode(text)) == text


def test_lone_surrogates(tok):
    data = b"p\xed\xa6\xaaq"
    assert tok.encode("p\ud9aaq") == tok.encode(data) == tok.encode_batch(["p\ud9aaq"])[0].tolist()
    assert tok.decode(tok.encode(data)) == "p\ufffd\ufffd\ufffdq"
    assert tok.decode(tok.encode(data), errors="surrogatepass") == "p\ud9aaq"


def test_the_name_of_bos_is_ordinary_text(tok):
    ids = tok.encode("<|bos|>", bos=True)
    assert ids.count(tok.bos_id) == 1 and tok.decode(ids) == "<|bos|>"


@pytest.mark.parametrize("bad", [4400, -1, 65601, 1.5, 2**70])
@pytest.mark.parametrize("form", [list, tuple, iter, lambda ids: np.array(ids, object if ids[1] == 1.5 else None)])
def test_ids_that_do_not_exist(bad, form):
    tok = andrea_tok.load("andrea-4353")
    with pytest.raises(andrea_tok.Error, match=f"id {bad} at position 1"):
        tok.decode(form([104, bad, 105]))
    assert tok.decode(form([104, bad, 105]), skip_invalid=True) == "hi"


def test_other_mistakes(tok):
    for call, message in [
        (lambda: tok.decode(np.zeros((2, 2), int)), "one dimension"),
        (lambda: tok.decode(np.array([1.5])), "id 1.5 at position 0"),
        (lambda: tok.decode([[104, 105]], skip_invalid=True), "one dimension"),
        (lambda: tok.decode(np.array([104.0]), skip_invalid=True), "id 104.0 at position 0"),
        (lambda: tok.decode("abc"), "sequence of integers"),
        (lambda: tok.encode(None), "str or bytes"),
        (lambda: tok.encode_batch("one text"), "several texts"),
        (lambda: tok.token_bytes(-1), "from 0 to 556"),
    ]:
        with pytest.raises(andrea_tok.Error, match=message):
            call()


@pytest.mark.parametrize("dtype", [np.uint8, np.uint16, np.int32, np.int64, ">u2"])
def test_decoding_arrays(tok, dtype):
    assert tok.decode(np.array([104, 0, 105], dtype)[::2]) == "hi"
    assert tok.decode(np.array([])) == ""


def test_streaming_decoder(tok):
    stream = tok.stream_decoder()
    assert [stream.decode(byte) for byte in "🦉".encode()] == ["", "", "", "🦉"]
    assert stream.decode(np.array([104, 0xE2])) == "h"
    assert stream.decode(np.int64(0x82)) == ""
    assert stream.flush() == "\ufffd"


def test_offsets_and_lengths():
    tok = by_hand("ab")
    ids, spans = tok.encode_with_offsets("a€b ab", bos=True)
    assert spans == [(0, 0), (0, 1), (1, 2), (2, 3), (3, 4), (4, 5), (5, 6), (6, 8)]
    assert tok.token_lengths[ids].tolist() == [0, 1, 1, 1, 1, 1, 1, 2]
    assert [andrea_tok.load(name).padded_vocab_size() for name in SHIPPED] == [4416, 8512] * 3 + [8192]


@pytest.mark.filterwarnings("ignore:.*fork:DeprecationWarning")
@pytest.mark.parametrize("start", multiprocessing.get_all_start_methods()[:2])
def test_workers_and_threads_give_the_same_ids(tok, documents, start):
    expected = [tok.encode(text) for text in documents]
    assert pickle.loads(pickle.dumps(tok)).encode(documents[0]) == expected[0]
    with multiprocessing.get_context(start).Pool(1) as pool:
        assert pool.map(tok.encode, documents) == expected
    with ThreadPoolExecutor(6) as pool:
        assert list(pool.map(tok.encode, documents * 5)) == expected * 5


def test_the_edges_of_the_ids_and_the_defaults(tok):
    for decode in (tok.decode, tok.decode_bytes, tok.stream_decoder().decode):
        with pytest.raises(andrea_tok.Error, match="id 557 at position 1 is not a whole number from 0 to 556"):
            decode([0, 557])
    assert tok.decode([0, 557, 556], skip_invalid=True) == "\0"
    assert tok.encode_to_numpy("a").tolist() == tok.encode_with_offsets("a")[0] == [97]


def test_a_caller_cannot_change_a_tokenizer(tok):
    tok.training["sources"].clear()
    tok.special_tokens.clear()
    assert tok.training["sources"] and tok.special_tokens and not tok.token_lengths.flags.writeable


@given(st.frozensets(st.text("<a|.", min_size=1, max_size=4), min_size=1), st.text("<a|.x"))
def test_the_trie_of_names_finds_the_longest_first(names, text):
    slow = "|".join(map(re.escape, sorted(names, key=len, reverse=True)))
    assert marker_pattern(names).findall(text.encode()) == re.findall(slow.encode(), text.encode())


def test_a_tensor_on_another_device_is_decoded(tok):
    class OnGpu:
        """As in PyTorch, it gives no array until it has been moved."""

        def __array__(self, *_, **__):
            raise TypeError("use Tensor.cpu() first")

        def detach(self):
            return self

        def cpu(self):
            return SimpleNamespace(numpy=lambda: np.array([104, 105]))

    assert tok.decode(OnGpu()) == "hi"


def test_an_allowed_name_cannot_start_in_the_token_before_a_message(tok):
    """In a rendered conversation, a special token ends in a byte that may be any printable character."""
    names = [character + "<x>" for character in string.punctuation + string.digits]
    chat_tok = andrea_tok.extend(tok, specials=names, chat="nanochat").tokenizer
    messages = said("<x>", "<x>")
    assert chat_tok.encode_chat(messages, allowed_special=names) == chat_tok.encode_chat(messages)
