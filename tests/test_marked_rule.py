"""Marked words: the scanner, the marks, and the way back."""

import itertools
import json
import pickle
import random

import naive
import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from texts import any_bytes, awkward_bytes, marked_by_hand, marked_bytes, written

import andrea_tok
from andrea_tok import Error
from andrea_tok.native.arrays import as_text
from andrea_tok.native.strings import Strings
from andrea_tok.splitting.marker import Marker, marked_chunks, marked_texts, unmarked
from andrea_tok.splitting.marking import Marking, drawn
from andrea_tok.splitting.rules import MARKED, rule_with
from andrea_tok.tokenizer import as_codec
from andrea_tok.training.assembly import are_legal_segments
from andrea_tok.vocabulary.entries import NO_BOS, is_legal_segment

FOLDS = ("Aa", "Bb", "Cc", "Oo", "Tt", "Ww", "Zz", "Éé", "Ḁḁ", "𐐀𐐨")
MARKING = Marking(FOLDS)
MARKER = Marker.of(MARKING)
BYTES_ONLY = marked_by_hand(FOLDS)
some_bytes = marked_bytes | any_bytes


def chunks_with_marks(data):
    chunks, _ = marked_chunks(MARKED.split(as_text(data)), MARKING)
    return chunks.tolist()


@pytest.mark.parametrize(
    ("text", "chunks"),
    [
        ("The cat (the Big one)", "⌫⇧| the| cat| (⌫| the|⇧| big| one|)"),
        ("cat. The", "⌫| cat|.⇧| the"),
        (" cat.\nThe", " cat|.\\n|⌫⇧| the"),  # a prompt that ends in a line break keeps its tokens
        ("    The\tcat", "   ⇧| the|\\t⌫| cat"),
        (" BBC McCoy A 4th", " BBC| McCoy|⇧| a| |4|⌫| th"),  # M is not folded
        ("中文，中文 ßa İa ǅa", "中文|，中文| ßa| İa| ǅa"),
        (" É Ḁ 𐐀", "⇧| é|⇧| ḁ|⇧| 𐐨"),
        ("\x11 the\x12 \x10^", "␛^| the|␛~| ␛\\^"),
    ],
)
def test_examples(text, chunks):
    assert "|".join(map(drawn, chunks_with_marks(text.encode()))) == chunks


@settings(max_examples=250)
@given(marked_bytes | awkward_bytes, st.sampled_from([1, 3]))
def test_the_scanner_equals_its_pattern(data, digits):
    rule = rule_with("marked", digits)
    for text in (data, data + b"\n" + b"x" * 70):  # short texts skip the window
        assert rule.split(as_text(text)).tolist() == rule.chunks(text) == naive.split(text, digits, "marked")


@settings(max_examples=250)
@given(some_bytes)
def test_marking_chunk_by_chunk_equals_marking_the_whole_text(data):
    expected = naive.marked(data, FOLDS)
    assert MARKING.marked(data) == expected
    assert marked_texts(Strings.of([data, b"", data]), MARKED, MARKING).tolist() == [expected, b"", expected]
    assert MARKING.unmarked(expected) == data


@given(marked_bytes, st.floats(0, 1), st.sampled_from([0, -1]))
def test_text_split_in_parts_gives_the_same_chunks(data, where, known):
    cut = MARKED.find_cut(as_text(data), known, min(int(len(data) * where), max(0, len(data) - 1)))
    if cut >= 0:
        assert MARKED.chunks(data[:cut]) + MARKED.chunks(data[cut:]) == MARKED.chunks(data)


@given(marked_bytes)
def test_legal_segments_in_plain_python_and_in_the_kernel(data):
    pieces = []
    for chunk in chunks_with_marks(data):
        pieces += filter(None, [chunk, chunk[:-1], chunk[1:], chunk[-2:]])
    assert are_legal_segments(Strings.of(pieces), MARKED).tolist() == [is_legal_segment(p, MARKED) for p in pieces]


@given(some_bytes)
def test_any_bytes_come_back_and_plain_python_gives_the_same_ids(marked, marked_by_rank, data):
    for tok in (marked, marked_by_rank):
        ids = tok.encode(data)
        assert tok.decode_bytes(ids) == data
        assert as_codec(tok).interpreted.encode_one(data, NO_BOS).tolist() == ids
        assert tok.token_lengths[ids].sum() == len(data)


def test_the_most_ids_that_a_text_can_need():
    tok = marked_by_hand(FOLDS)
    assert [len(ids) for ids in tok.encode_batch(["A"] * 5000)] == [4] * 5000
    assert tok.decode(tok.encode("\x10A" * 5000)) == "\x10A" * 5000


def test_a_long_text_on_several_threads(marked, documents):
    text = ("".join(documents) + "Walk" + "a" * 400_000 + ". ") * 8
    assert len(text) > 1 << 22
    in_one_piece = as_codec(marked).encoder.encode_one(text.encode(), NO_BOS)
    assert np.array_equal(marked.encode_to_numpy(text, threads=2), in_one_piece)


def test_marks_before_no_word_are_dropped():
    tok = marked_by_hand(FOLDS)
    assert tok.decode(list(b"a\x11b\x12c\x11 1\x12\x11 2\x11")) == "abc 12"


garbage = st.lists(st.sampled_from([*b"\x10\x11\x12\x11\x12   at^~\\1", *"é𐐨".encode(), 256]), max_size=30)


@settings(max_examples=250)
@given(garbage | marked_bytes.map(lambda data: list(MARKING.marked(data))))
def test_any_ids_decode_and_stream_to_the_same_text(ids):
    tok = BYTES_ONLY
    stream = tok.stream_decoder()
    assert "".join(map(stream.decode, ids)) + stream.flush() == tok.decode(ids)
    with_marks = bytes(token for token in ids if token != tok.bos_id)
    assert unmarked(with_marks, MARKER) == MARKING.unmarked(with_marks)


def test_a_stream_holds_back_only_what_a_mark_could_change():
    tok = marked_by_hand(FOLDS, ".\x11", " the", " é")
    stream = tok.stream_decoder()
    assert list(map(stream.decode, tok.encode(" the. The É "))) == [" the", ".", " The", "", " É", " "]


def test_the_command_decodes_across_its_blocks(cli, tmp_path, monkeypatch):
    monkeypatch.setattr("andrea_tok.cli.streams._BLOCK", 3)
    BYTES_ONLY.save(tmp_path / "v.json")
    text = "The cat. É\x11".encode()
    _, ids, _ = cli("encode", tmp_path / "v.json", stdin=text)
    _, decoded, _ = cli("decode", tmp_path / "v.json", stdin=ids + b" 16")
    assert decoded == text + b"\x10"


def test_offsets_count_the_bytes_of_the_text():
    tok = marked_by_hand(FOLDS, ".\x11", " the", " (\x12", "\x12\x11", " é")
    text = "The. The (the<|bos|>É"
    _, offsets = tok.encode_with_offsets(text, bos=True, allowed_special="all")
    pieces = [text.encode()[start:end].decode() for start, end in offsets]
    assert pieces == ["", "", "The", ".", " The", " (", "the", "<|bos|>", "", "É"]


@given(marked_bytes)
def test_offsets_cover_the_text_in_order(marked, data):
    for tok in (marked, BYTES_ONLY):
        ids, offsets = tok.encode_with_offsets(data)
        assert all(start <= end == following for (start, end), (following, _) in itertools.pairwise(offsets))
        assert not data or (offsets[0][0], offsets[-1][1]) == (0, len(data))
        for token, (start, end) in zip(ids, offsets, strict=True):
            if tok.token_bytes(token).isdigit():
                assert data[start:end] == tok.token_bytes(token)


@given(marked_bytes)
def test_sampled_cuts_give_the_text_back(marked, data):
    assert marked.decode_bytes(marked.encode(data, dropout=0.5, seed=1)) == data


def test_sampled_cuts_add_tokens(marked, documents):
    ids = marked.encode(documents[0], dropout=0.2, seed=1)
    assert len(ids) == pytest.approx(1.2 * len(marked.encode(documents[0])), rel=0.01)
    assert marked.decode(ids) == documents[0]


def test_only_a_vocabulary_with_marks_has_version_3(marked, tok, portable, tmp_path):
    for version, each in enumerate((tok, portable, marked), 1):
        each.save(tmp_path / "v.json")
        document = json.loads((tmp_path / "v.json").read_bytes())
        assert (document["version"], "folds" in document) == (version, each is marked)
    assert '"Čč"' in (tmp_path / "v.json").read_text("utf-8")
    for again in (andrea_tok.load(tmp_path / "v.json"), pickle.loads(pickle.dumps(marked))):
        assert again.encode("Čist. Walk") == marked.encode("Čist. Walk")


@pytest.mark.parametrize(
    ("folds", "cause"),
    [
        (None, "'folds' is missing"),
        (["Aa"], "do not match its fingerprint"),
        (["Aa", "Aa"], "stands twice"),
        *(([fold], "not a capital and its small letter") for fold in ("ẞß", "aA", "Ab", "A", "1a", 7, "\ud800a")),
    ],
)
def test_edited_folds_are_refused(marked, tmp_path, folds, cause):
    marked.save(tmp_path / "v.json")
    document = json.loads((tmp_path / "v.json").read_bytes()) | {"folds": folds}
    with pytest.raises(Error, match=cause):
        andrea_tok.load(written(tmp_path / "v.json", json.dumps(document)))


def test_letters_whose_case_does_not_map_back():
    with_no_plain_partner = ["ßa", "ẞa", "İa", "ia", "Ia", "ıa", "ǅa", "Ǆa", "Ǆb", "ǆa"]
    with_several_partners = ["\u212aa", "ka", "Σa", "σa", "ςa", "Σb"]
    of_unequal_length = ["Ⱥa", "ⱥa"]
    words = with_no_plain_partner + with_several_partners + of_unequal_length
    draw = random.Random(0)
    text = "".join(draw.choice(words) + draw.choice([" ", ". ", "\n", "("]) for _ in range(5000))
    tok = andrea_tok.train_from_iterator([text], 10, split="marked")
    assert as_codec(tok).vocabulary.marking.folds == ("Ii", "Kk", "Ǆǆ", "Σσ")
    assert tok.decode(tok.encode(text)) == text


def test_the_rule_without_marks_keeps_the_number_of_digits():
    """Baselines and audits of a marked vocabulary split by it."""
    assert rule_with("marked", 2).unmarked.chunks(b"12345") == [b"12", b"34", b"5"]
