"""Adding entries to a vocabulary, so that no old id changes its meaning."""

import dataclasses
from collections.abc import Iterable
from dataclasses import dataclass
from typing import Unpack

import numpy as np

from ..counting.corpus_counts import CorpusCounts
from ..counting.count import count_inputs
from ..counting.weights import weigh_chunks
from ..errors import Error, check_whole, warn
from ..files import PathLike
from ..native.strings import Strings
from ..reading.decorator import reads_corpus
from ..reading.notes import first_few
from ..reading.options import ReadOptions, check_options
from ..reading.sources import Inputs
from ..reading.units import Cutting
from ..splitting.marking import WORD_MARKS
from ..text.unicode import utf8, visible
from ..tokenizer import Tokenizer, as_codec, as_tokenizer
from ..vocabulary.chat import ChatFormat, chat_format
from ..vocabulary.entries import BASE_COST, LONGEST_SEGMENT, Entry, Vocabulary, new_specials
from ..vocabulary.merges import merged
from .assembly import SHORTEST_SEGMENT, SaturationError, are_legal_segments
from .change import Change, change_in
from .guided import Guided
from .options import MOST_SEGMENTS, training_rule
from .portable import Portable

NEW_COST = BASE_COST * 5 // 4  # dearer than most old tokens, so that it seldom recuts a word without saving a token
_OPTIONS_WITHOUT_TEXT = ("progress", "exclude")  # reading options that earn no warning when nothing is read


@dataclass(frozen=True)
class Extension:
    """What `extend` returns.

    >>> extend("andrea-4353-v2", "papers/", add=500).tokenizer.save("larger.json")

    Args:
        tokenizer: the extended vocabulary.
        segments: the new segments, in the order of their ids.
        new_text: what they do to `inputs`, if that was given.
        old_text: what they do to `old_text`, if that was given.
    """

    tokenizer: Tokenizer
    segments: list[bytes]
    new_text: Change | None
    old_text: Change | None


@reads_corpus
def extend(
    vocabulary: Tokenizer | PathLike,
    inputs: Inputs | None = None,
    *,
    add: int = 0,
    tokens: Iterable[str | bytes] = (),
    specials: Iterable[str] = (),
    chat: str | None = None,
    old_text: Inputs | None = None,
    **options: Unpack[ReadOptions],
) -> Extension:
    """Add entries to a vocabulary. No old id changes its meaning.

    >>> extend("andrea-4353-v2", "papers/", add=500, specials=["<|tool|>"]).tokenizer.save("larger.json")

    The new ids go to the `tokens`, the segments that are found, the chat format's tokens and the `specials`, in turn.

    Args:
        vocabulary: a tokenizer, the path of a vocabulary, or the name of a shipped one.
        inputs: the text to find segments in: files, folders, URLs, a mix, counts files, or `Texts`.
        add: how many segments to find in `inputs`.
        tokens: strings to add as segments, each with and without a space before it.
        specials: names of special tokens to add, such as "<|tool|>".
        chat: a chat format to add: "chatml" or "nanochat".
        old_text: text like the model's earlier data, to measure how much of it is now cut otherwise.
    """
    check_options(options)
    old = as_tokenizer(vocabulary)
    inputs = _none_if_empty(inputs)
    old_text = _none_if_empty(old_text)
    base = as_codec(old).vocabulary
    add = check_whole("the number of segments to add", add, 0, MOST_SEGMENTS)
    if add and inputs is None:
        raise Error("finding new segments (--add) needs a corpus to find them in")
    new_chat = chat_format(chat) or base.chat
    if chat and base.chat:
        raise Error(f"the vocabulary already has the chat format {base.chat.name}")
    names = new_specials(specials, new_chat, base.specials, base.rule)
    named = _named_segments([tokens] if isinstance(tokens, str | bytes) else tokens, base)
    if not (add or named or names or chat):
        raise Error("there is nothing to add: give --add with a corpus, a new --token, a --special or --chat")

    cutting = Cutting(training_rule(base.rule, base.options), chat=new_chat)
    new_counted = None if inputs is None else count_inputs(inputs, options, cutting)
    old_counted = None if old_text is None else count_inputs(old_text, options, cutting, is_main=inputs is None)
    if not (new_counted or old_counted):
        _warn_of_reading_options(options)
    segments = list(named)
    if add and new_counted:
        segments += _best_segments(new_counted, add, named, base)

    new = Tokenizer(_extended(base, segments, names, new_chat))
    if base.is_portable:
        _warn_of_whole_words(named, as_codec(new).vocabulary.ranks)
    return Extension(
        tokenizer=new,
        segments=segments,
        new_text=change_in(old, new, new_counted) if new_counted else None,
        old_text=change_in(old, new, old_counted) if old_counted else None,
    )


def _none_if_empty(inputs: Inputs | None) -> Inputs | None:
    is_empty = isinstance(inputs, str | list | tuple) and not inputs
    return None if is_empty else inputs


def _extended(base: Vocabulary, segments: list[bytes], specials: Iterable[str], chat: ChatFormat | None) -> Vocabulary:
    cost = 0 if base.is_portable else NEW_COST
    added = [Entry(segment, cost) for segment in segments]
    added += [Entry(name=name) for name in specials]
    ancestors = (*base.extended_from, base.fingerprint)
    return dataclasses.replace(base, entries=(*base.entries, *added), chat=chat, extended_from=ancestors)


def _warn_of_reading_options(options: ReadOptions) -> None:
    given = [name for name, value in options.items() if value and name not in _OPTIONS_WITHOUT_TEXT]
    if given:
        flag = "--" + given[0].replace("_", "-")
        warn(f"{flag} does not apply, since there is no text to read")


def _warn_of_whole_words(tokens: list[bytes], ranks: dict[bytes, int]) -> None:
    """Warn of the tokens that merging cannot form. Inside a longer chunk, it reaches one only by joining two others."""
    unreached = [f'"{visible(token)}"' for token in tokens if len(merged(token, ranks)) > 1]
    if unreached:
        warn(
            f"{first_few(unreached)}: such a token is used only as a whole word, and never inside a longer run of "
            "letters, since no two tokens of this portable vocabulary join into it. --add builds it from its parts, "
            "if the text has it often"
        )


def _best_segments(counted: CorpusCounts, count: int, named: list[bytes], base: Vocabulary) -> list[bytes]:
    """Find the `count` segments that do most for a text, beside the vocabulary's own and the `named` ones."""
    given = [piece for piece in base.pieces + named if len(piece) >= SHORTEST_SEGMENT]
    weighted = weigh_chunks(counted, marking=base.marking)
    # Once every chunk is a token, one more segment could save nothing.
    is_legal = are_legal_segments(weighted.chunks, weighted.rule)
    legal_chunks = weighted.chunks.take(np.flatnonzero(is_legal)).tolist()
    available = len(set(legal_chunks) - set(given))
    if available < count:
        raise SaturationError(count, available)
    method = Portable if base.is_portable else Guided
    assembler = method(weighted, morphology=1.0, threads=counted.budget.threads)
    return assembler.additions(count, Strings.of(given))


def _named_segments(tokens: Iterable[str | bytes], base: Vocabulary) -> list[bytes]:
    """Return the segments that are missing for some strings: for `dog`, both `dog` and ` dog`.

    A form that the encoder could never emit is left out. With marks, the two forms are one.
    """
    known = base.ranks
    segments = []
    for token in map(utf8, tokens):
        if problem := _problem(token, base):
            raise Error(f'the token "{visible(token)}" could never be emitted: {problem}')
        twin = token[1:] if token.startswith(b" ") else b" " + token
        forms = [_chunks_of(form, base)[0] for form in (token, twin) if not _problem(form, base)]
        missing = [form for form in forms if form not in known]
        if not missing:
            warn(f'the vocabulary already has the token "{visible(token)}"')
        segments += missing
    return list(dict.fromkeys(segments))


def _chunks_of(token: bytes, base: Vocabulary) -> list[bytes]:
    """Return the chunks of a string, less any marks that stand alone before the word."""
    return [chunk for chunk in base.chunks(token) if not base.marking or chunk.strip(WORD_MARKS)]


def _problem(token: bytes, base: Vocabulary) -> str | None:
    """Say why a string cannot be a segment, or return None if it can."""
    if not token:
        return "it is empty"
    if len(token) > LONGEST_SEGMENT:
        return f"it has {len(token)} bytes, and a segment has at most {LONGEST_SEGMENT}"
    chunks = _chunks_of(token, base)
    if len(chunks) > 1:
        return "it spans the chunks " + ", ".join(f'"{base.shown(chunk)}"' for chunk in chunks)
    return None
