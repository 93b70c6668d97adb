"""Training a vocabulary, from inputs to a Tokenizer."""

from collections.abc import Iterable
from dataclasses import dataclass
from functools import cached_property
from typing import Unpack

import numpy as np

from ..counting.census import Census
from ..counting.count import count_inputs, count_texts
from ..errors import Error, check_whole, warn
from ..reading.corpus import Inputs
from ..reading.options import DEFAULT_MEMORY, Budget, ReadOptions
from ..text.encoder import Encoder
from ..tokenizer import Tokenizer
from ..vocabulary import Vocabulary
from .assembly import SaturationError
from .classic import Classic
from .diet import Diet, select_diet
from .guided import Guided

METHODS = ("guided", "classic")
MOST_SEGMENTS = 1_000_000
MOST_MORPHOLOGY = 100


@dataclass(frozen=True)
class Recipe:
    """The options that decide a vocabulary, apart from its size."""

    method: str = "guided"
    morphology: float = 1.0
    min_count: int = 1

    def __post_init__(self) -> None:
        if self.method not in METHODS:
            raise Error(f"the method must be {' or '.join(METHODS)}, not {self.method!r}")
        if not isinstance(self.morphology, int | float) or not 0 <= self.morphology <= MOST_MORPHOLOGY:
            raise Error(f"morphology must be a number from 0 to {MOST_MORPHOLOGY}, not {self.morphology!r}")
        check_whole("the minimum count", self.min_count, 1)


def check_segments(segments: int) -> None:
    check_whole("the number of segments", segments, 1, MOST_SEGMENTS)


class Trainer:
    """Makes vocabularies of any size from one census, doing the shared work once."""

    def __init__(self, census: Census, recipe: Recipe) -> None:
        self._census, self._recipe = census, recipe
        self.diet: Diet = select_diet(census)

    @cached_property
    def _assembler(self) -> Guided | Classic:
        diet = self.diet.at_least(self._recipe.min_count)
        if not diet.chunks.size:
            raise Error(f"no word occurs {self._recipe.min_count:,} times: lower --min-count")
        if self._recipe.method == "classic":
            return Classic(diet)
        return Guided(diet, self._recipe.morphology, self._census.budget.threads)

    def train(self, segments: int) -> Tokenizer:
        recipe, diet = self._recipe, self.diet
        try:
            pieces, costs = self._assembler.assemble(int(segments))
        except SaturationError:
            if diet.threshold:
                warn("the rarest chunks were thinned to fit in memory: a higher --max-memory may give more segments")
            raise
        tokens = np.diff(Encoder(pieces, costs).encode_chunks(diet.chunks)[1])
        options = {"method": recipe.method, "segments": int(segments), "min_count": int(recipe.min_count)}
        if recipe.method == "guided":
            options["morphology"] = float(recipe.morphology)
        training = {
            **self._census.summary(),
            "distinct_chunks": diet.distinct,
            "kept_chunks": diet.chunks.size,
            "threshold": diet.threshold,
            "bytes_per_token": round(int(diet.counts @ diet.chunks.lengths) / int(diet.counts @ tokens), 4),
        }
        return Tokenizer(Vocabulary.assemble(pieces, costs, options=options, training=training))

    def train_up_to(self, segments: int) -> Tokenizer:
        """Like `train`, but with as many segments as there are if the text runs out. Only for measuring."""
        try:
            return self.train(segments)
        except SaturationError as error:
            if not error.available:
                raise
            return self.train(error.available)


def train(
    inputs: Inputs,
    segments: int = 8192,
    method: str = "guided",
    *,
    morphology: float = 1.0,
    min_count: int = 1,
    **options: Unpack[ReadOptions],
) -> Tokenizer:
    """Train a vocabulary of 256 + `segments` + 1 entries on files, folders, globs, a mix or counts.

    `morphology` above 1 trades compression for cuts at morpheme boundaries; 0 ignores them.
    Words that occur fewer than `min_count` times play no part.
    """
    check_segments(segments)
    recipe = Recipe(method, morphology, min_count)
    return Trainer(count_inputs(inputs, options), recipe).train(segments)


def train_from_iterator(
    texts: Iterable[str | bytes],
    segments: int = 8192,
    method: str = "guided",
    *,
    morphology: float = 1.0,
    min_count: int = 1,
    max_memory: int | str = DEFAULT_MEMORY,
    threads: int | None = None,
) -> Tokenizer:
    """Like `train`, where each item of `texts` is one document."""
    check_segments(segments)
    recipe = Recipe(method, morphology, min_count)
    census = count_texts(texts, Budget.of({"max_memory": max_memory, "threads": threads}))
    return Trainer(census, recipe).train(segments)
