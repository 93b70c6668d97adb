"""Adding entries to a vocabulary, so that no old id changes its meaning."""

import dataclasses
from collections.abc import Iterable
from dataclasses import dataclass
from functools import partial
from typing import Unpack

import numpy as np

from .. import progress
from ..counting.corpus_counts import CorpusCounts
from ..counting.count import count_inputs
from ..counting.weights import weigh_chunks
from ..errors import Error, check_whole, warn
from ..files import PathLike
from ..native.strings import Strings
from ..reading.notes import some_of
from ..reading.options import ReadOptions, check_options
from ..reading.sources import Inputs
from ..reading.units import Cutting
from ..splitting.marking import WORD_MARKS
from ..text.unicode import utf8, visible
from ..tokenizer import Tokenizer, as_codec, as_tokenizer
from ..vocabulary.chat import chat_format
from ..vocabulary.entries import BASE_COST, LONGEST_SEGMENT, Entry, Vocabulary, new_specials
from ..vocabulary.merges import merged
from .assembly import SaturationError, are_legal_segments
from .change import Change, change_in
from .guided import Guided
from .portable import Portable
from .train import MOST_SEGMENTS, training_rule

NEW_COST = BASE_COST * 5 // 4  # dearer than most old tokens, so that it seldom recuts a word without saving a token


@dataclass(frozen=True)
class Extension:
    tokenizer: Tokenizer
    segments: list[bytes]  # the new ones
    new_text: Change | None
    old_text: Change | None


@progress.reported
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
    """Add the named `tokens`, the `add` best segments for `inputs`, a `chat` format's tokens, then the `specials`."""
    check_options(options)
    old = as_tokenizer(vocabulary)
    inputs, old_text = (
        None if isinstance(text, str | list | tuple) and not text else text for text in (inputs, old_text)
    )
    base = as_codec(old).vocabulary
    add = check_whole("the number of segments to add", add, 0, MOST_SEGMENTS)
    if add and inputs is None:
        raise Error("finding new segments (--add) needs a corpus to find them in")
    new_chat = chat_format(chat) or base.chat
    if chat and base.chat:
        raise Error(f"the vocabulary already has the chat format {base.chat.name}")
    names = new_specials(specials, new_chat, base.specials, base.rule)
    known = [entry.data for entry in base.entries if entry.data]
    segments = _named_segments([tokens] if isinstance(tokens, str | bytes) else tokens, base)
    named = list(segments)
    if not (add or segments or names or chat):
        raise Error("there is nothing to add: give --add with a corpus, a new --token, a --special or --chat")

    rule = training_rule(base.rule, base.options)
    count = partial(count_inputs, options=options, cutting=Cutting(rule, chat=new_chat))
    new_counted = None if inputs is None else count(inputs)
    old_counted = None if old_text is None else count(old_text, is_main=inputs is None)
    given = [name for name, value in options.items() if value and name not in ("progress", "exclude")]
    if given and not (new_counted or old_counted):
        warn(f"--{given[0].replace('_', '-')} does not apply, since there is no text to read")
    if add and new_counted:
        given_segments = [piece for piece in known + segments if len(piece) > 1]
        segments += _best_segments(new_counted, add, given_segments, base)
    cost = 0 if base.is_portable else NEW_COST
    entries = (*base.entries, *(Entry(data, cost) for data in segments), *(Entry(name=name) for name in names))
    new = Tokenizer(
        dataclasses.replace(base, entries=entries, chat=new_chat, extended_from=(*base.extended_from, base.fingerprint))
    )
    if base.is_portable:
        _warn_of_whole_words(named, as_codec(new).vocabulary.ranks)
    changes = [change_in(old, new, counted) if counted else None for counted in (new_counted, old_counted)]
    return Extension(new, segments, *changes)


def _warn_of_whole_words(tokens: list[bytes], ranks: dict[bytes, int]) -> None:
    """Inside a longer chunk, rank merging reaches a token only by joining two others."""
    if alone := [f'"{visible(token)}"' for token in tokens if len(merged(token, ranks)) > 1]:
        warn(
            f"{some_of(alone)}: such a token is used only as a whole word, and never inside a longer run of letters, "
            "since no two tokens of this portable vocabulary join into it. --add builds it from its parts, if the "
            "text has it often"
        )


def _best_segments(counted: CorpusCounts, count: int, given: list[bytes], base: Vocabulary) -> list[bytes]:
    method = Portable if base.is_portable else Guided
    weighted = weigh_chunks(counted, marking=base.marking)
    # Once every chunk is a token, one more segment could save nothing.
    legal = weighted.chunks.take(np.flatnonzero(are_legal_segments(weighted.chunks, weighted.rule)))
    available = len(set(legal.tolist()) - set(given))
    if available < count:
        raise SaturationError(count, available)
    return method(weighted, 1.0, counted.budget.threads).additions(count, Strings.of(given))


def _named_segments(tokens: Iterable[str | bytes], base: Vocabulary) -> list[bytes]:
    """Each string with and without a leading space, where the encoder could emit both. With marks, they are one."""
    known = base.ranks
    segments: dict[bytes, None] = {}
    for token in map(utf8, tokens):
        if problem := _problem(token, base):
            raise Error(f'the token "{visible(token)}" could never be emitted: {problem}')
        twin = token[1:] if token.startswith(b" ") else b" " + token
        forms = [_chunks_of(form, base)[0] for form in (token, twin) if not _problem(form, base)]
        new = [form for form in forms if form not in known]
        if not new:
            warn(f'the vocabulary already has the token "{visible(token)}"')
        segments.update(dict.fromkeys(new))
    return list(segments)


def _chunks_of(token: bytes, base: Vocabulary) -> list[bytes]:
    """Less any marks that stand alone before the word."""
    return [chunk for chunk in base.chunks(token) if not base.marking or chunk.strip(WORD_MARKS)]


def _problem(token: bytes, base: Vocabulary) -> str | None:
    if not 1 <= len(token) <= LONGEST_SEGMENT:
        return f"it has {len(token)} bytes, and a segment has at most {LONGEST_SEGMENT}" if token else "it is empty"
    chunks = _chunks_of(token, base)
    if len(chunks) > 1:
        return "it spans the chunks " + ", ".join(f'"{base.shown(chunk)}"' for chunk in chunks)
    return None
