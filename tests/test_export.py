"""`.ci/release` runs this file again with tokenizers 1.0."""

import struct

import pytest
import tokenizers
import unicodedata2
from hypothesis import given, settings
from hypothesis import strategies as st
from texts import awkward_bytes, by_hand, marked_by_hand, marked_bytes

import andrea_tok

IS_OLD = tokenizers.__version__.startswith("0.")
KINDS = ["shipped", "extended", "by_rank", "by_llama_rule", "marked", "marked_by_rank"]
any_text = st.text() | (awkward_bytes | marked_bytes).map(lambda data: data.decode("utf-8", "ignore"))


def exported(tok, folder):
    andrea_tok.export(tok, folder)
    theirs = tokenizers.Tokenizer.from_file(str(folder / "tokenizer.json"))
    return theirs if IS_OLD else theirs.compile()


def ids(theirs, text):
    return list(theirs.encode(text, add_special_tokens=False).ids)


@pytest.fixture(scope="module")
def extended(tok):
    first = andrea_tok.extend(tok, tokens=["Zebedee"], specials=["<|user|>"]).tokenizer
    return andrea_tok.extend(first, tokens=["🦉", "aa", "  "], specials=["<pad>"]).tokenizer


@pytest.fixture(scope="module")
def shipped():
    return andrea_tok.load("andrea-8449")


@pytest.fixture(scope="module")
def by_rank(documents):
    tok = andrea_tok.train_from_iterator([*documents, "it's  \n\n\t we'LL 'ſ é!\n" * 99], 400, "portable")
    return andrea_tok.extend(tok, tokens=["Zebedee", "🦉", "aa"], specials=["<pad>"]).tokenizer


@pytest.fixture(scope="module")
def by_llama_rule(documents):
    return andrea_tok.train_from_iterator([*documents, "it's  \n\n\t we'LL 'ſx é!\n" * 99], 400, split="llama3")


@pytest.fixture(scope="module")
def pairs(request, tmp_path_factory):
    """Each of the KINDS of vocabulary, with its export."""
    ours = {kind: request.getfixturevalue(kind) for kind in KINDS}
    return {kind: (tok, exported(tok, tmp_path_factory.mktemp("hf"))) for kind, tok in ours.items()}


@pytest.fixture(scope="module")
def text_of_many_characters():
    assigned = [chr(code) for code in range(0x110000) if unicodedata2.category(chr(code)) not in ("Cn", "Co", "Cs")]
    return "".join(f" the{character}the " for character in assigned[::7])


@settings(max_examples=400)
@given(any_text)
def test_the_same_ids(pairs, text):
    for kind, (ours, theirs) in pairs.items():
        our_ids = ours.encode(text)
        assert ids(theirs, text) == our_ids, kind
        assert theirs.decode(our_ids) == text, kind


@pytest.mark.parametrize("kind", KINDS)
def test_prose_bos_and_every_character(pairs, kind, documents, text_of_many_characters):
    ours, theirs = pairs[kind]
    for text in (documents[0] + " Zebedee aaa 🦉 pad <pad it's we'LLx'ſx", text_of_many_characters):
        assert list(theirs.encode(text).ids) == ours.encode(text, bos=True)


@pytest.mark.skipif(not IS_OLD, reason="transformers needs tokenizers 0.x")
def test_transformers(extended, tmp_path):
    from transformers import AutoTokenizer

    andrea_tok.export(extended, tmp_path)
    theirs = AutoTokenizer.from_pretrained(tmp_path)
    text = "Zebedee , walked <|bos|> <|user|> <pad>\r\n"
    assert theirs(text).input_ids == extended.encode(text, bos=True, allowed_special="all")
    assert theirs(text, split_special_tokens=True).input_ids == extended.encode(text, bos=True)
    assert theirs.decode(extended.encode(text)) == text
    assert (len(theirs), theirs.bos_token_id, theirs.eos_token_id) == (extended.vocab_size, *[extended.bos_id] * 2)
    assert theirs.decode([104, *extended.special_tokens.values()], skip_special_tokens=True) == "h"
    assert theirs.convert_tokens_to_ids("<pad>") == extended.special_tokens["<pad>"]


# Segments that show where each chunk with marks ends.
AT_MARKS = [
    ".\x11",
    "(\x12",
    "(\x12\x11",
    "\x12\x11",
    " \x11",
    "\t\x12",
    "  ",
    "((",
    "\x10^",
    "^\x10",
    "^(",
    "(\x10",
    " a",
    "aa",
]


@pytest.fixture(scope="module", params=[("Aa", "Ww", "Éé", "𐐀𐐨"), ()])
def pair_at_marks(request, tmp_path_factory):
    ours = marked_by_hand(request.param, *AT_MARKS)
    return ours, exported(ours, tmp_path_factory.mktemp("hf"))


@given(marked_bytes.map(lambda data: data.decode("utf-8", "ignore")))
def test_marks_join_the_same_chunks(pair_at_marks, text):
    ours, theirs = pair_at_marks
    assert ids(theirs, text) == ours.encode(text)


@given(st.lists(st.sampled_from(b"\x10\x11\x12\x11\x12   aw^~\\1"), max_size=30))
def test_any_ids_with_marks_give_the_same_text(pair_at_marks, tokens):
    ours, theirs = pair_at_marks
    assert theirs.decode(tokens) == ours.decode(tokens)


@pytest.mark.skipif(not IS_OLD, reason="transformers needs tokenizers 0.x")
def test_hugging_faces_streams_keep_the_marks(marked, documents, tmp_path, capsys):
    from transformers import AutoTokenizer, TextStreamer

    andrea_tok.export(marked, tmp_path)
    theirs = AutoTokenizer.from_pretrained(tmp_path)
    text = documents[0][:3000] + "\nWalk\nŽx (Yx"
    streamer = TextStreamer(theirs)
    for token in marked.encode_to_numpy(text)[:, None]:
        streamer.put(token)
    streamer.end()
    assert capsys.readouterr().out == text + "\n"
    stream = tokenizers.decoders.DecodeStream()
    assert "".join(stream.step(theirs.backend_tokenizer, token) or "" for token in marked.encode(text)) == text


def test_llmc(tmp_path):
    (path,) = andrea_tok.export(by_hand(" cat"), tmp_path, "llmc")
    data = path.read_bytes()
    assert (tmp_path / "gpt2_tokenizer.bin").read_bytes() == data
    assert struct.unpack("<256I", data[:1024]) == (20240328, 2, 258, 257, *[0] * 252)
    assert data[1024:] == b"".join(bytes([1, value]) for value in range(256)) + b"\x04 cat\x07<|bos|>"
