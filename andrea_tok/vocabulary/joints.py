"""Where a segment is likely to have a morpheme boundary, judged from the vocabulary alone.

Harris's signs hold among the segments as among words: an affix stands beside many stems that are tokens by themselves.
"""

from collections import Counter
from collections.abc import Iterator, Sequence
from typing import NamedTuple

_SHORTEST_STEM = 3  # characters
_SMOOTHING = 5
_ELSEWHERE = 0.002  # the weight of a cut that nothing speaks for


class Joint(NamedTuple):
    token: int
    cut: int  # in bytes
    weight: float


def joints(pieces: Sequence[bytes]) -> Iterator[Joint]:
    """Each place between two characters of each segment."""
    texts = [piece.decode("utf-8", "surrogateescape") for piece in pieces]
    words = {word for text in texts if text[:1] == " " and len(word := text[1:].casefold()) >= _SHORTEST_STEM}
    seen, attached = Counter[tuple[bool, str]](), Counter[tuple[bool, str]]()
    for word in words:
        for cut in range(1, len(word)):
            for affix, stem in _readings(word[:cut], word[cut:]):
                seen[affix] += 1
                attached[affix] += stem in words

    def productivity(affix: tuple[bool, str]) -> float:
        return max(0, attached[affix] - 1) / (seen[affix] + _SMOOTHING)

    for token, text in enumerate(texts):
        for cut in range(1, len(text)):
            left, right = text[:cut].lstrip(" ").casefold(), text[cut:].casefold()
            signs = (productivity(affix) ** 2 for affix, stem in _readings(left, right) if stem in words)
            yield Joint(token, len(text[:cut].encode("utf-8", "surrogateescape")), _ELSEWHERE + sum(signs))


def even_joints(pieces: Sequence[bytes]) -> Iterator[Joint]:
    """The same places as `joints`, all of one weight."""
    return (joint._replace(weight=1) for joint in joints(pieces))


def _readings(left: str, right: str) -> list[tuple[tuple[bool, str], str]]:
    """As a prefix and a stem, and as a stem and a suffix."""
    readings = ((True, left), right), ((False, right), left)
    return [(affix, stem) for affix, stem in readings if len(stem) >= _SHORTEST_STEM]
