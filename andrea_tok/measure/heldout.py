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


class SplitText(NamedTuple):
    training: Corpus
    heldout: Corpus
    origin: str  # of the held-out text, in words


@contextmanager
def open_split(
    inputs: Inputs, heldout: Inputs | None, options: ReadOptions, cutting: Cutting, *, or_same: bool = False
) -> Iterator[SplitText]:
    """With `or_same`, counts and very short texts, which cannot be split, serve as both."""
    if heldout is None:
        with open_corpus(inputs, options, cutting, rereads=True) as corpus:
            halves = split_off(corpus)
            if halves:
                yield SplitText(*halves, f"split off from the input: one passage in ten, seed {corpus.seed}")
            elif or_same:
                yield SplitText(corpus, corpus, "the training text itself, which flatters large sizes: give --heldout")
            else:
                corpus.need_text("holding text out")
                raise Error("a document of under 16 KiB is too little to hold some out: give more, or --heldout")
        return
    if heldout is inputs:
        raise Error("the held-out text is the training text: give other text, or none to split some off")
    with (
        open_corpus(heldout, {**options, "sample": None}, cutting, rereads=True, is_main=False) as held,
        open_corpus(
            inputs, options, cutting, rereads=True, held_out=[file for file in held.files if file.path]
        ) as corpus,
    ):
        yield SplitText(corpus, held, "given")


def split_off(corpus: Corpus) -> tuple[Corpus, Corpus] | None:
    """The text to train on, and a tenth of the passages to measure on; None if it cannot be split."""
    if any(source.counted for source in corpus.sources):
        return None
    sizes = corpus.measure()
    passages = [sum(count for count, _ in units) for units in sizes]
    if not sum(passages):
        raise corpus.no_text()
    counts = [own if source.share else sum(passages) for source, own in zip(corpus.sources, passages, strict=True)]
    if min(counts) < 2:
        return None
    held = [Selection(Fraction(1, min(10, count)), corpus.seed) for count in counts]
    return corpus.narrowed([~selection for selection in held], sizes), corpus.narrowed(held, sizes)
