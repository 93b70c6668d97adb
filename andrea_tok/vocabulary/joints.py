"""Where a segment is likely to have a morpheme boundary, judged from the vocabulary alone.

Harris's signs hold among the segments as among words: an affix stands beside many stems that are tokens by themselves.
"""

from collections import Counter
from collections.abc import Iterator, Sequence
from typing import NamedTuple

_SHORTEST_STEM = 3  # characters
_SMOOTHING = 5  # added to the times that an affix is seen, so that a rare one scores low
_LEAST_WEIGHT = 0.002  # of a cut that nothing speaks for


class Joint(NamedTuple):
    """A place at which a token can be cut in two."""

    token: int
    cut: int  # in bytes
    weight: float


class _Affix(NamedTuple):
    text: str
    is_prefix: bool


def joints(pieces: Sequence[bytes]) -> Iterator[Joint]:
    """Yield each place between two characters of each segment, weighted by how likely a boundary is there."""
    texts = [piece.decode("utf-8", "surrogateescape") for piece in pieces]
    after_spaces = (text[1:].casefold() for text in texts if text.startswith(" "))
    words = {word for word in after_spaces if len(word) >= _SHORTEST_STEM}
    productivity = _productivity(words)
    for token, text in enumerate(texts):
        for cut in range(1, len(text)):
            left = text[:cut].lstrip(" ").casefold()
            right = text[cut:].casefold()
            affixes = [affix for affix, stem in _readings(left, right) if stem in words]
            evidence = sum(productivity.get(affix, 0.0) ** 2 for affix in affixes)
            cut_in_bytes = len(text[:cut].encode("utf-8", "surrogateescape"))
            yield Joint(token, cut_in_bytes, _LEAST_WEIGHT + evidence)


def even_joints(pieces: Sequence[bytes]) -> Iterator[Joint]:
    """Yield the places that `joints` does, all of one weight."""
    return (joint._replace(weight=1) for joint in joints(pieces))


def _productivity(words: set[str]) -> dict[_Affix, float]:
    """Score each affix by the share of the words with it that are still words without it, as "walked" is."""
    seen = Counter[_Affix]()
    beside_a_word = Counter[_Affix]()
    for word in words:
        for cut in range(1, len(word)):
            for affix, stem in _readings(word[:cut], word[cut:]):
                seen[affix] += 1
                if stem in words:
                    beside_a_word[affix] += 1
    return {affix: (count - 1) / (seen[affix] + _SMOOTHING) for affix, count in beside_a_word.items()}


def _readings(left: str, right: str) -> Iterator[tuple[_Affix, str]]:
    """Read two halves as a prefix and its stem, and as a stem and its suffix. Yield each affix with its stem."""
    if len(right) >= _SHORTEST_STEM:
        yield _Affix(left, is_prefix=True), right
    if len(left) >= _SHORTEST_STEM:
        yield _Affix(right, is_prefix=False), left
