"""The strengths that training needs, without the cost of learning a script whose words have no parts.

In a script of thousands of letters, few words share a beginning, and its tables are many times dearer than an
alphabet's. So a sample of it is tried first.
"""

import numpy as np

from ..native.arrays import Ints, Ints32
from .boundaries import NO_BOUNDARY, Boundaries
from .scripts import scripts_of
from .thresholds import SAMPLE_LETTERS, sample_of
from .words import Words

_LARGE_ALPHABET = 500  # letters
_WORTH_A_PILOT = 3 * SAMPLE_LETTERS


def own_strengths(words: Words, weights: Ints, most_letters: int, threads: int) -> Ints32:
    """As `Boundaries.own` gives them."""
    is_barren = np.zeros(len(weights), np.bool_)
    lengths = np.diff(words.bounds)
    rows = np.flatnonzero(lengths)
    scripts = scripts_of(words, rows)
    for script in np.flatnonzero(np.bincount(scripts, lengths[rows]) > _WORTH_A_PILOT):
        own = rows[scripts == script]
        is_barren[own] = _has_no_parts(words, weights, own, most_letters, threads)
    if not is_barren.any():
        return Boundaries(words, weights, most_letters, threads).own
    others, places = words.take(np.flatnonzero(~is_barren))
    strengths = np.full(len(words.letters), NO_BOUNDARY, np.int32)
    strengths[places] = Boundaries(others, weights[~is_barren], most_letters, threads).own
    return strengths


def _has_no_parts(words: Words, weights: Ints, rows: Ints, most_letters: int, threads: int) -> bool:
    """For the words of one script. False if it is not worth finding out."""
    if np.count_nonzero(np.bincount(words.letters[words.bounds[rows]])) < _LARGE_ALPHABET:
        return False
    sample = sample_of(words, weights, rows[np.argsort(words.hashes[rows])])
    return not Boundaries(words.take(sample)[0], weights[sample], most_letters, threads).finds_morphemes
