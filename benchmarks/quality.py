"""Compression, waste and morphology beside BPE, Unigram and Morfessor, with an ablation."""

import dataclasses
import random
import warnings
from functools import partial
from unittest import mock

import numpy as np
from common import LANGUAGES, arguments, dataset, heading, row, tuning_set

import andrea_tok
from andrea_tok.counting.count import count_corpus
from andrea_tok.measure.adapter import OwnAdapter
from andrea_tok.measure.baselines import train_baseline
from andrea_tok.measure.figures import Model, figures
from andrea_tok.measure.gold import cuts_between, read_gold, score_cuts, score_tokenizer
from andrea_tok.measure.usage import measure_usage
from andrea_tok.morphology.words import words_in
from andrea_tok.reading.corpus import open_corpus
from andrea_tok.splitting.rules import LLAMA3
from andrea_tok.training import pruning
from andrea_tok.training.train import Trainer, TrainingOptions, enough_chunks

SIZES = {"en": [8192, 4096], "wiki": [8192, 32768], "assistant": [8192, 32768]}
GOLD = {"en": "en", "cs": "cs", "wiki": "en", "assistant": "en"}
WORDS = ("unbelievably", "unkindness", "disagreements", "hopelessly", "reopening", "misunderstandings")


def undamped(counted, segments):
    trainer = Trainer(counted, TrainingOptions(), enough_chunks(segments))
    trainer.weighted = trainer.weighted._replace(weights=trainer.weighted.counts)
    with mock.patch.object(pruning, "BURST_DISCOUNT", 0):
        return trainer.train(segments)


def contestants(corpus, counted, segments, is_full, is_quick):
    """BPE first, since the others are given as ratios to it."""

    def baseline(name):
        return train_baseline(name, (text for batch in corpus.batches() for text in batch.texts()), segments)

    def ours(**recipe):
        return OwnAdapter(Trainer(counted, TrainingOptions(**recipe), enough_chunks(segments)).train(segments))

    yield "BPE", baseline("bpe")
    yield "guided", ours()
    portable = count_corpus(dataclasses.replace(corpus, rule=LLAMA3))
    yield (
        "portable",
        OwnAdapter(Trainer(portable, TrainingOptions("portable"), enough_chunks(segments)).train(segments)),
    )
    if is_full:
        yield "guided, no Harris signal", ours(morphology=0)
        yield "guided, no damping", OwnAdapter(undamped(counted, segments))
        yield "guided, morphology 3", ours(morphology=3)
        yield "classic", ours(method="classic")
    if is_full and not is_quick:
        yield "Unigram", baseline("unigram")


def f1(gold, score):
    """On all the words, and on the half that no setting was tuned on."""
    return [f"{score(words).f1:.1f}" for words in (gold, gold[1::2])] if gold else ["", ""]


def vocabularies(language, folder, gold, is_quick):
    with open_corpus(folder / "train", {}) as corpus, open_corpus(folder / "heldout", {}) as held:
        counted = count_corpus(corpus)
        for segments in SIZES.get(language, [8192]):
            for name, adapter in contestants(
                corpus, counted, segments, language in ("en", "cs") and segments == 8192, is_quick
            ):
                held_counted = count_corpus(dataclasses.replace(held, rule=adapter.cutting.rule))
                found = figures(adapter, measure_usage(adapter, held_counted, held), Model(), b"")
                if name == "BPE":
                    bpe = found.bytes_per_token
                row(
                    language,
                    segments,
                    name,
                    f"{found.bytes_per_token:.3f}",
                    f"{found.bytes_per_token / bpe:.4f}",
                    f"{found.unused_segments / found.segments:.2%}",
                    *f1(gold, lambda words, adapter=adapter: score_tokenizer(adapter, words)),
                )
                if (language, segments) == ("en", 8192) and name in ("BPE", "guided"):
                    yield name, [" + ".join(adapter.cut(f" {word}".encode())).lstrip(" +") for word in WORDS]


def morfessor_splitter(folder):
    """Morfessor Baseline at its default settings, on the distinct lower-case words of the training text."""
    import morfessor

    with open_corpus(folder, {}) as corpus:
        distinct = set()
        for chunks, _ in count_corpus(corpus).occurrences():
            letters, bounds = words_in(chunks)[0]
            distinct.update("".join(map(chr, word)) for word in np.split(letters, bounds[1:-1]) if len(word))
    random.seed(0)
    morfessor.utils.show_progress_bar = False
    model = morfessor.BaselineModel()
    model.load_data((1, word) for word in sorted(distinct))
    model.train_batch()
    return lambda word: model.viterbi_segment(word.lower())[0]


def main():
    parser = arguments(__doc__)
    parser.add_argument("--languages", nargs="*", default=LANGUAGES)
    parser.add_argument(
        "--quick", action="store_true", help="without Unigram and Morfessor, which take most of the time"
    )
    parser.add_argument("--tuning", action="store_true", help="score on a part of the training text, to tune on")
    args = parser.parse_args()
    warnings.simplefilter("ignore", andrea_tok.InputWarning)  # the standard library has tests of bad encodings
    folders = {
        language: folder
        for language in args.languages
        if (folder := (tuning_set if args.tuning else dataset)(args, language))
    }
    golds = {
        name: read_gold(path) for name in folders if (path := args.data / "gold" / f"{GOLD.get(name)}.tsv").exists()
    }

    heading("text", "N", "tokenizer", "bytes per token", "to BPE", "unused", "F1", "F1, untuned half")
    cuts = {}
    for language, folder in folders.items():
        cuts.update(vocabularies(language, folder, golds.get(language), args.quick))

    heading("text", "splitter", "F1", "F1, untuned half")
    for language, gold in golds.items():
        splitters = {"MorphSplitter": andrea_tok.MorphSplitter.fit(folders[language] / "train").split}
        if language == "en":
            cuts["MorphSplitter"] = [" + ".join(splitters["MorphSplitter"](word)) for word in WORDS]
        if language == "cs":
            splitters["the same, `fine`"] = partial(splitters["MorphSplitter"], fine=True)
        if language in ("en", "cs") and not args.quick:
            splitters["Morfessor"] = morfessor_splitter(folders[language] / "train")
        for name, split in splitters.items():

            def score(words, split=split):
                return score_cuts(words, (cuts_between(split("".join(morphemes))) for morphemes in words))

            row(language, name, *f1(gold, score))

    heading("word", *cuts)
    for cells in zip(WORDS, *cuts.values(), strict=True):
        row(*cells)


if __name__ == "__main__":
    main()
