"""Text for the tests. The frozen fingerprints depend on `prose`, so it draws from a hash, not from `random`."""

import hashlib
import itertools
import json
import re

from hypothesis import strategies as st

from andrea_tok import Tokenizer
from andrea_tok.reading.corpus import open_corpus
from andrea_tok.reading.notes import Notes
from andrea_tok.splitting.marking import Marking
from andrea_tok.splitting.rules import LLAMA3, MARKED
from andrea_tok.vocabulary.entries import RANK_MERGE, Vocabulary

PREFIXES = ["", "", "", "", "un", "re", "mis", "over"]
STEMS = (  # noqa: SIM905
    "walk talk jump look paint count print fold lock pack load trust mark plant light work cook kick wash "
    "call fill form help hunt lift melt mend open pick pour rest roll seal sort test turn view wish yield "
    "čist žák λόγ дом"
).split()
SUFFIXES = ["", "", "s", "ed", "ing", "er", "able", "ment"]
GAPS = [" "] * 12 + [", ", ". ", ".\n", "\n\n", " 42 ", " — ", " 中文，"]

# Pieces that meet at every joint of the split rule.
AWKWARD = [
    *(text.encode() for text in [" ", " ", "\t", "\n", "\r", "\x0b", "\x1c", "\x85", "\xa0", "\u3000", "\u2028"]),
    *(text.encode() for text in ["a", "Z", "walk", "é", "e\u0301", "中", "किताब", "น้ำ", "\U00011f04", "\U0001e6c0"]),
    *(text.encode() for text in ["1", "234", "²", "٣", ".", "'", "—", "£", "🦉", "\0", "\ufeff", "@", "[", "`", "{"]),
    *[b"\xff", b"\x80", b"\xc3", b"\xe4\xb8", b"\xed\xa0\x80", b"\xc0\xaf", b"\xf4\x90\x80\x80", b"\xf8\x90\x80\x80"],
]
_runs = st.tuples(st.sampled_from(AWKWARD), st.sampled_from([1] * 12 + [2, 2, 3, 4, 59, 63, 64, 65, 130]))
awkward_bytes = st.lists(_runs, max_size=60).map(lambda runs: b"".join(piece * times for piece, times in runs))
_AT_MARKS = [
    *(text.encode() for text in [" ", " ", " ", ". ", "\t", "\n", "(", "—", "1", "中", "\u0301", "ß", "İ", "ǅ", "𐐀"]),
    *(text.encode() for text in ["a", "A", "walk", "Walk", "W", "é", "É", "Č", "m", "Q", *"\x10\x11\x12^~\\"]),
    b"\xc3",
]
_runs_at_marks = st.tuples(st.sampled_from(_AT_MARKS), st.sampled_from([1] * 20 + [2, 2, 31, 32, 63, 64, 65, 130]))
marked_bytes = st.lists(_runs_at_marks, max_size=40).map(lambda runs: b"".join(piece * times for piece, times in runs))
any_bytes = awkward_bytes | st.binary(max_size=200) | st.text(max_size=100).map(str.encode)


def draws(seed):
    for block in itertools.count():
        yield from hashlib.shake_128(b"%d %d" % (seed, block)).digest(4096)


def prose(seed, size):
    """About `size` characters of words that are a prefix, a stem and a suffix."""
    draw, parts, length = draws(seed), [], 0
    while length < size:
        stem = STEMS[min(next(draw), next(draw)) * len(STEMS) // 256]
        word = PREFIXES[next(draw) % 8] + stem + SUFFIXES[next(draw) % 8]
        parts.append((word.title() if next(draw) < 20 else word) + GAPS[next(draw) % len(GAPS)])
        length += len(parts[-1])
    return "".join(parts)


def by_hand(*segments, costs=None):
    """A tokenizer with just these segments, at ids 256, 257, ..."""
    pieces = [bytes([value]) for value in range(256)] + [s if isinstance(s, bytes) else s.encode() for s in segments]
    return Tokenizer(Vocabulary.assemble(pieces, [1024] * 256 + (costs or [1024] * len(segments))))


def marked_by_hand(folds, *segments):
    pieces = [bytes([value]) for value in range(256)] + [segment.encode() for segment in segments]
    return Tokenizer(Vocabulary.assemble(pieces, [1024] * len(pieces), rule=MARKED, marking=Marking(folds)))


def ranked(*segments, rule=LLAMA3):
    """The same for rank merging."""
    pieces = [bytes([value]) for value in range(256)] + [s if isinstance(s, bytes) else s.encode() for s in segments]
    return Tokenizer(Vocabulary.assemble(pieces, [0] * len(pieces), rule=rule, encoder=RANK_MERGE))


def read(inputs, **options):
    """The documents that the reader finds."""
    found, notes = [], Notes()
    with open_corpus(inputs, options) as corpus:
        for batch in corpus.batches(notes):
            for start, end, opens in zip(batch.starts, batch.ends, batch.opens, strict=True):
                found += [b""] * int(opens)
                found[-1] += batch.data[start:end].tobytes()
    notes.warn()
    return found


def written(path, data):
    path.write_bytes(data if isinstance(data, bytes) else data.encode())
    return path


def json_lines(texts, field="text"):
    return "".join(json.dumps({"id": 1, field: text}) + "\n" for text in texts).encode()


def varied(seed, size):
    """Like `prose`, with thousands of rare stems, so that every step of training has work to do."""
    draw, syllables = draws(seed), [c + v for c in "bdklmnrstž" for v in ("a", "e", "in", "or", "ů")]

    def stem(match):
        return "".join(syllables[min(next(draw), next(draw)) * 50 // 256] for _ in range(2 + next(draw) % 2))

    return re.sub("|".join(STEMS[8:]), stem, prose(seed, size))


def said(*turns):
    """Messages of the user and the assistant in turn."""
    return [{"role": ("user", "assistant")[number % 2], "content": text} for number, text in enumerate(turns)]


def dialogues(count):
    return [
        said(*(prose(10 * seed + turn, 30 + seed % 50) for turn in range(2 + seed % 3 * 2))) for seed in range(count)
    ]


_GREEK = str.maketrans("abcdefghijklmnopqrstuvwy", "αβγδεζηθικλμνξοπρστυφχψω")


def foreign(seed, size):
    """`varied` in other letters: a language that a vocabulary of `prose` does not know."""
    return varied(seed, size).translate(_GREEK)


def pieces_of(tok, text):
    return [tok.token_bytes(token) for token in tok.encode(text)]


def shown(tok, conversation, **options):
    """The text, with what is trained on in «»."""
    runs = itertools.groupby(zip(*tok.encode_chat(conversation, **options), strict=True), lambda pair: pair[1])
    texts = ((flag, tok.decode([token for token, _ in run], skip_special_tokens=False)) for flag, run in runs)
    return "".join(f"«{text}»" if flag else text for flag, text in texts)
