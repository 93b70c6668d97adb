"""The strengths that training needs, without the cost of learning a script whose words have no parts.

In a script of thousands of letters, few words share a beginning, and its tables are many times dearer than an
alphabet's. So a *pilot* first learns from a sample of it.
"""

import numpy as np

from ..native.arrays import Ints, Ints32
from .boundaries import NO_BOUNDARY, Boundaries
from .scripts import scripts_of
from .thresholds import SAMPLE_LETTERS, sample_of
from .words import Words

_LARGE_ALPHABET = 500  # different letters that start a word
_WORTH_A_PILOT = 3 * SAMPLE_LETTERS  # letters in all the words of a script


def own_strengths(words: Words, weights: Ints, most_letters: int, threads: int) -> Ints32:
    """Return the strength of a cut before each letter of a corpus's words, as `Boundaries.own` does.

    A script in which a pilot finds no morphemes is left out of the tables. That can move the others' strengths.
    """
    is_left_out = np.zeros(words.size, np.bool_)
    for rows in _scripts_worth_a_pilot(words):
        is_left_out[rows] = not _pilot_finds_morphemes(words, weights, rows, most_letters, threads)
    if not is_left_out.any():
        return Boundaries(words, weights, most_letters, threads).own
    others, places = words.take(np.flatnonzero(~is_left_out))
    strengths = np.full(len(words.letters), NO_BOUNDARY, np.int32)
    strengths[places] = Boundaries(others, weights[~is_left_out], most_letters, threads).own
    return strengths


def _scripts_worth_a_pilot(words: Words) -> list[Ints]:
    """Return the rows of the words of each script that has much text and a large alphabet."""
    lengths = words.lengths
    rows = np.flatnonzero(lengths)
    scripts = scripts_of(words, rows)
    letters_by_script = np.bincount(scripts, weights=lengths[rows])
    found = []
    for script in np.flatnonzero(letters_by_script > _WORTH_A_PILOT):
        script_rows = rows[scripts == script]
        first_letters = words.letters[words.bounds[script_rows]]
        if np.count_nonzero(np.bincount(first_letters)) >= _LARGE_ALPHABET:
            found.append(script_rows)
    return found


def _pilot_finds_morphemes(words: Words, weights: Ints, rows: Ints, most_letters: int, threads: int) -> bool:
    shuffled = rows[np.argsort(words.hashes[rows])]
    sample_rows = sample_of(words, weights, shuffled)
    sample, _ = words.take(sample_rows)
    return Boundaries(sample, weights[sample_rows], most_letters, threads).finds_morphemes
