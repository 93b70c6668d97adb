"""Marks as steps of a stock tokenizer.json. A step replaces a pattern by a fixed text, so each letter has its own."""

from collections.abc import Mapping
from functools import cache
from typing import Any

import numpy as np

from ..errors import Error
from ..splitting.marking import CAPITAL, ESCAPE, ESCAPED, NO_SPACE, SPACE_TO_DROP, Marking
from ..text.unicode import LETTER, classes

Step = dict[str, Any]
_TO_SMALL = f"(?<={CAPITAL} )"  # the pattern that folds a capital is this, and then the capital


def marking_steps(marking: Marking) -> list[Step]:
    """Give the steps of a normalizer that does what `Marking.marked` does."""
    steps = [_replace(mark, ESCAPED[mark]) for mark in (ESCAPE, CAPITAL, NO_SPACE)]
    if not marking.folds:
        return steps
    steps.append(_replace_matches(f"(?=[{marking.letters}])(?<![ {_all_letters()}])", NO_SPACE))
    # New text takes the offsets of the last character that it replaces. So replacing the letter too gives the mark
    # the offsets of its word, and TRL then trains on the marks that start a reply.
    steps += [_replace(NO_SPACE + letter, f"{NO_SPACE} {letter}") for letter in marking.letters]
    capitals = "".join(marking.small_of)
    steps.append(_replace_matches(f" (?=[{capitals}](?![{capitals}]))", f"{CAPITAL} "))
    return steps + [_replace_matches(_TO_SMALL + capital, small) for capital, small in marking.small_of.items()]


def unmarking_steps(marking: Marking) -> list[Step]:
    """Give the steps of a decoder that does what `Marking.unmarked` does."""
    steps = [_replace(f"{CAPITAL} {small}", f" {capital}") for capital, small in marking.small_of.items()]
    steps.append(_replace_matches(SPACE_TO_DROP, ""))
    return steps + [_replace(ESCAPED[mark], mark) for mark in (CAPITAL, NO_SPACE, ESCAPE)]


def with_marks(tokenizer: Mapping[str, Any], marking: Marking) -> dict[str, Any]:
    """Turn a parsed tokenizer.json for marked text into one for the text itself."""
    normalizers = marking_steps(marking)
    if tokenizer["normalizer"]:
        normalizers.append(tokenizer["normalizer"])
    decoders = [tokenizer["decoder"], *unmarking_steps(marking)]
    return {
        **tokenizer,
        "normalizer": {"type": "Sequence", "normalizers": normalizers},
        "decoder": {"type": "Sequence", "decoders": decoders},
    }


def without_marks(tokenizer: Mapping[str, Any]) -> tuple[dict[str, Any], Marking] | None:
    """Undo `with_marks`, for encoding only, and give the marking too. Any other tokenizer gives None."""
    steps = (tokenizer["normalizer"] or {}).get("normalizers", [])
    try:
        marking = Marking(_folds_in(steps))
    except Error:
        return None
    ours = marking_steps(marking)
    if steps[: len(ours)] != ours:
        return None
    normalizer = {"type": "Sequence", "normalizers": steps[len(ours) :]}
    return {**tokenizer, "normalizer": normalizer}, marking


def _folds_in(steps: list[Step]) -> tuple[str, ...]:
    """Find the letters that a normalizer's steps fold, as pairs such as "Aa"."""
    folds = []
    for step in steps:
        pattern = step.get("pattern", {}).get("Regex", "")
        if pattern.startswith(_TO_SMALL):
            capital = pattern.removeprefix(_TO_SMALL)
            folds.append(capital + step.get("content"))
    return tuple(folds)


def _replace(old: str, new: str) -> Step:
    return {"type": "Replace", "pattern": {"String": old}, "content": new}


def _replace_matches(pattern: str, new: str) -> Step:
    return {"type": "Replace", "pattern": {"Regex": pattern}, "content": new}


@cache
def _all_letters() -> str:
    """Spell out the letters of Unicode 16.0 as ranges: the library's own \\p{L} changes with its version."""
    edges = np.flatnonzero(np.diff(classes() == LETTER, prepend=False, append=False))
    runs = edges.reshape(-1, 2).tolist()
    return "".join(f"{chr(first)}-{chr(stop - 1)}" for first, stop in runs)
