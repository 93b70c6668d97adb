"""The tokenizers in a comparison: our methods, the baselines that are trained beside them, and ready-made ones."""

import dataclasses
import itertools
import time
from dataclasses import dataclass
from functools import cache
from typing import NamedTuple

from .. import progress
from ..counting.corpus_counts import CorpusCounts
from ..counting.count import count_corpus, count_inputs
from ..counting.marked import marking_for
from ..errors import Error
from ..reading.corpus import Corpus
from ..reading.forms.memory import Texts
from ..reading.units import Cutting
from ..splitting.rules import SplitRule
from ..training.options import METHODS, TrainingOptions
from ..training.train import Trainer, enough_chunks
from .adapter import Adapter, OwnAdapter
from .baselines import BASELINES, WITH_MARKS, train_baseline
from .loading import AnyTokenizer, by_name, open_tokenizer, paths_among
from .recipe import Recipe

_ALWAYS_TRAINED = ("guided", "classic", "bpe")
UNMARKED = "-unmarked"  # after a name: the same kind of tokenizer without marks, which shows what they give


@dataclass(frozen=True)
class Contender:
    adapter: Adapter
    rule: SplitRule  # that its words are counted by
    training_seconds: float | None = None  # None if it came ready-made

    @property
    def is_ready_made(self) -> bool:
        return self.training_seconds is None


class Counted(NamedTuple):
    counts: CorpusCounts
    seconds: float


class CountedCorpus:
    """A corpus that is counted once for each split rule."""

    def __init__(self, corpus: Corpus) -> None:
        self.corpus = corpus
        self._by_rule: dict[SplitRule, Counted] = {}

    def by(self, rule: SplitRule) -> Counted:
        if rule not in self._by_rule:
            started = time.perf_counter()
            counts = count_corpus(dataclasses.replace(self.corpus, rule=rule))
            self._by_rule[rule] = Counted(counts, time.perf_counter() - started)
        return self._by_rule[rule]


class Lineup:
    """Which tokenizers are compared, and how to make each. The recipe's method stands first."""

    def __init__(self, recipe: Recipe, segments: int, against: list[AnyTokenizer]) -> None:
        self.recipe = recipe
        self.segments = segments
        kinds_to_train = [name for name in against if isinstance(name, str) and name in (*METHODS, *BASELINES)]
        ready_made = [given for given in against if given not in kinds_to_train]
        self.files = paths_among(ready_made)
        self.trained = list(dict.fromkeys([recipe.method, *_ALWAYS_TRAINED, *kinds_to_train]))
        if recipe.rule.is_marked:
            self.trained += [recipe.method + UNMARKED, "bpe" + UNMARKED]
        self._ready_made = _opened(ready_made)

    @property
    def names(self) -> list[str]:
        return [*self.trained, *self._ready_made]

    def warm_up(self) -> None:
        """Load or compile every kernel first, so that the times are those of the work."""
        with progress.hidden():
            for kind, recipe in map(self._kind_and_recipe, self.trained):
                if kind in METHODS:
                    _load_kernels(kind, recipe.with_method(kind).rule)
        for adapter in self._ready_made.values():
            adapter.cut(b"warm")

    def contender(self, name: str, text: CountedCorpus) -> Contender:
        if name in self._ready_made:
            adapter = self._ready_made[name]
            return Contender(adapter, adapter.cutting.rule)
        kind, recipe = self._kind_and_recipe(name)
        if kind in METHODS:
            return self._ours(recipe.with_method(kind), text)
        return self._baseline(kind, recipe, text)

    def _kind_and_recipe(self, name: str) -> tuple[str, Recipe]:
        """What to train under a name. Marks are left out for "bpe-unmarked", and for kinds that cannot have them."""
        if self.recipe.rule.is_marked and name not in (*METHODS, *WITH_MARKS):
            return name.removesuffix(UNMARKED), self.recipe.without_marks()
        return name, self.recipe

    def _ours(self, recipe: Recipe, text: CountedCorpus) -> Contender:
        """Train one of our methods. The user's own must fill its size; the others get as many segments as they find."""
        counted = text.by(recipe.rule)
        started = time.perf_counter()
        trainer = Trainer(counted.counts, recipe.options, enough_chunks(self.segments))
        train = trainer.train if recipe == self.recipe else trainer.train_up_to
        adapter = OwnAdapter(train(self.segments, recipe.specials, recipe.chat))
        return Contender(adapter, recipe.rule, counted.seconds + time.perf_counter() - started)

    def _baseline(self, name: str, recipe: Recipe, text: CountedCorpus) -> Contender:
        marking = marking_for(text.by(recipe.rule).counts) if recipe.rule.is_marked else None
        started = time.perf_counter()
        documents = (document for batch in text.corpus.batches() for document in batch.texts())
        adapter = train_baseline(name, documents, self.segments, recipe.rule, recipe.specials, marking)
        return Contender(adapter, recipe.rule, time.perf_counter() - started)


@cache
def _load_kernels(method: str, rule: SplitRule) -> None:
    """Train and encode a little. It takes up to a second, so it is done once in a process."""
    words = " ".join(map("".join, itertools.product("abcdefgh", repeat=5)))  # enough to make the tables grow
    counts = count_inputs(Texts([words, words]), {}, Cutting(rule))
    tokenizer = Trainer(counts, TrainingOptions(method)).train(1)
    tokenizer.encode_batch([words])  # a short text would be encoded without the kernels


def _opened(tokenizers: list[AnyTokenizer]) -> dict[str, Adapter]:
    try:
        return {name: open_tokenizer(given) for name, given in by_name(tokenizers).items()}
    except FileNotFoundError as error:
        raise Error(
            f"there is no tokenizer {str(error.filename)!r} to compare against: {error.strerror}. Give a file, a "
            f"model's folder or its name on the hub, or choose from portable, {', '.join(BASELINES)}"
        ) from error
