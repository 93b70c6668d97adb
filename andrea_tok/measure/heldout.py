"""Text to train on and text to measure on."""

from collections.abc import Iterator
from contextlib import contextmanager
from fractions import Fraction
from typing import NamedTuple

from ..errors import Error
from ..reading.corpus import Corpus, open_corpus
from ..reading.options import ReadOptions
from ..reading.selection import Selection
from ..reading.sources import Inputs
from ..reading.units import Cutting

_HELD_OUT_ONE_IN = 10  # passages


class SplitText(NamedTuple):
    training: Corpus
    heldout: Corpus
    origin: str  # of the held-out text, in words


@contextmanager
def open_split(
    inputs: Inputs, heldout: Inputs | None, options: ReadOptions, cutting: Cutting, *, or_same: bool = False
) -> Iterator[SplitText]:
    """Open both texts. Without `heldout`, it is split off from the inputs.

    Counts and very short texts cannot be split. With `or_same` they serve as both; without it they are refused.
    """
    if heldout is None:
        with open_corpus(inputs, options, cutting, rereads=True) as corpus:
            yield _from_one_corpus(corpus, or_same)
        return
    if heldout is inputs:
        raise Error("the held-out text is the training text: give other text, or none to split some off")
    with open_corpus(heldout, {**options, "sample": None}, cutting, rereads=True, is_main=False) as held:
        heldout_files = [file for file in held.files if file.path]
        with open_corpus(inputs, options, cutting, rereads=True, held_out=heldout_files) as corpus:
            yield SplitText(corpus, held, "given")


def _from_one_corpus(corpus: Corpus, or_same: bool) -> SplitText:
    parts = split_off(corpus)
    if parts:
        return SplitText(*parts, f"split off from the input: one passage in ten, seed {corpus.seed}")
    if or_same:
        return SplitText(corpus, corpus, "the training text itself, which flatters large sizes: give --heldout")
    corpus.need_text("holding text out")
    raise Error("a document of under 16 KiB is too little to hold some out: give more, or --heldout")


def split_off(corpus: Corpus) -> tuple[Corpus, Corpus] | None:
    """The text to train on, and a tenth of the passages to measure on; None if it cannot be split."""
    if any(source.counts_files for source in corpus.sources):
        return None
    sizes = corpus.measure()
    passages_by_source = [sum(passages for passages, _ in units) for units in sizes]
    all_passages = sum(passages_by_source)
    if not all_passages:
        raise corpus.no_text_error()

    heldout = []
    for source, own_passages in zip(corpus.sources, passages_by_source, strict=True):
        passages = own_passages if source.share else all_passages  # each source of a mix must be on both sides
        if passages < 2:
            return None
        heldout.append(Selection(Fraction(1, min(_HELD_OUT_ONE_IN, passages)), corpus.seed))
    training = [~selection for selection in heldout]
    return corpus.narrowed(training, sizes), corpus.narrowed(heldout, sizes)
