"""Measure compression, waste and morphology beside BPE, Unigram and Morfessor, and with parts of our method off."""

import dataclasses
import random
import warnings
from functools import partial
from unittest import mock

import numpy as np
from common import argument_parser, print_heading, print_row
from corpora import GOLD_LANGUAGE, LANGUAGES, dataset, datasets, gold_file, tuning_set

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
from andrea_tok.training.options import TrainingOptions
from andrea_tok.training.train import Trainer, enough_chunks

SEGMENTS = 8192
FURTHER_SIZES = {"en": [4096], "wiki": [32768], "assistant": [32768]}
FULLY_COMPARED = ("en", "cs")  # these also get the ablations, `classic`, Unigram and Morfessor
EXAMPLE_WORDS = ("unbelievably", "unkindness", "disagreements", "hopelessly", "reopening", "misunderstandings")
NO_SAMPLE_TEXT = b""  # for `figures`, which can also show how a text is cut


def train_ours(counted, segments, **options):
    trainer = Trainer(counted, TrainingOptions(**options), enough_chunks(segments))
    return OwnAdapter(trainer.train(segments))


def train_undamped(counted, segments):
    """Train `guided` on the raw counts, with neither the damping by passage nor the burst discount."""
    trainer = Trainer(counted, TrainingOptions(), enough_chunks(segments))
    trainer.weighted = trainer.weighted._replace(weights=trainer.weighted.counts)
    with mock.patch.object(pruning, "BURST_DISCOUNT", 0):
        return OwnAdapter(trainer.train(segments))


def train_hugging_face(model, corpus, segments):
    texts = (text for batch in corpus.batches() for text in batch.texts())
    return train_baseline(model, texts, segments)


def contestants(corpus, counted, segments, *, is_full, is_quick):
    """Yield the name and the adapter of each tokenizer. BPE is first, since the others are given as ratios to it."""
    yield "BPE", train_hugging_face("bpe", corpus, segments)
    yield "guided", train_ours(counted, segments)
    counted_by_llama3 = count_corpus(dataclasses.replace(corpus, rule=LLAMA3))
    yield "portable", train_ours(counted_by_llama3, segments, method="portable")
    if not is_full:
        return
    yield "guided, no Harris signal", train_ours(counted, segments, morphology=0)
    yield "guided, no damping", train_undamped(counted, segments)
    yield "guided, morphology 3", train_ours(counted, segments, morphology=3)
    yield "classic", train_ours(counted, segments, method="classic")
    if not is_quick:
        yield "Unigram", train_hugging_face("unigram", corpus, segments)


def heldout_figures(adapter, heldout):
    counted = count_corpus(dataclasses.replace(heldout, rule=adapter.cutting.rule))
    usage = measure_usage(adapter, counted, heldout)
    return figures(adapter, usage, Model(), NO_SAMPLE_TEXT)


def f1_cells(gold, score):
    """Return the F1 on all the gold words, and on the half that no setting was tuned on."""
    if not gold:
        return ["", ""]
    untuned_half = gold[1::2]
    return [f"{score(gold).f1:.1f}", f"{score(untuned_half).f1:.1f}"]


def example_cuts(adapter):
    """Return each example word as a tokenizer cuts it after a space, as in "un + kind + ness"."""
    cuts = []
    for word in EXAMPLE_WORDS:
        pieces = adapter.cut(f" {word}".encode())
        cuts.append(" + ".join(pieces).lstrip(" +"))
    return cuts


def print_tokenizer_rows(language, folder, gold, *, is_quick):
    """Print one data set's rows of the first table. For English, return some tokenizers' cuts of the example words."""
    examples = {}
    with open_corpus(folder / "train", {}) as corpus, open_corpus(folder / "heldout", {}) as heldout:
        counted = count_corpus(corpus)
        for segments in [SEGMENTS, *FURTHER_SIZES.get(language, [])]:
            is_full = language in FULLY_COMPARED and segments == SEGMENTS
            for name, adapter in contestants(corpus, counted, segments, is_full=is_full, is_quick=is_quick):
                found = heldout_figures(adapter, heldout)
                if name == "BPE":
                    bpe_bytes_per_token = found.bytes_per_token
                print_row(
                    language,
                    segments,
                    name,
                    f"{found.bytes_per_token:.3f}",
                    f"{found.bytes_per_token / bpe_bytes_per_token:.4f}",
                    f"{found.unused_segments / found.segments:.2%}",
                    *f1_cells(gold, partial(score_tokenizer, adapter)),
                )
                if language == "en" and segments == SEGMENTS and name in ("BPE", "guided"):
                    examples[name] = example_cuts(adapter)
    return examples


def distinct_words(folder):
    """Return the distinct words of a text, in lower case and sorted."""
    distinct = set()
    with open_corpus(folder, {}) as corpus:
        for chunks, _counts in count_corpus(corpus).occurrences():
            words, _places = words_in(chunks)
            for code_points in np.split(words.letters, words.bounds[1:-1]):
                distinct.add("".join(map(chr, code_points)))
    distinct.discard("")  # from the chunks that have no letters
    return sorted(distinct)


def morfessor_splitter(folder):
    """Train Morfessor Baseline at its default settings, with each word once. Return a function that splits a word."""
    import morfessor

    words = distinct_words(folder)
    random.seed(0)
    morfessor.utils.show_progress_bar = False
    model = morfessor.BaselineModel()
    model.load_data((1, word) for word in words)
    model.train_batch()

    def split(word):
        morphs, _cost = model.viterbi_segment(word.lower())
        return morphs

    return split


def score_splitter(split, gold):
    cuts = (cuts_between(split("".join(morphemes))) for morphemes in gold)
    return score_cuts(gold, cuts)


def print_splitter_rows(language, folder, gold, *, is_quick):
    """Print one data set's rows of the second table. For English, return MorphSplitter's cuts of the example words."""
    our_split = andrea_tok.MorphSplitter.fit(folder / "train").split
    splitters = {"MorphSplitter": our_split}
    if language == "cs":
        splitters["the same, `fine`"] = partial(our_split, fine=True)
    if language in FULLY_COMPARED and not is_quick:
        splitters["Morfessor"] = morfessor_splitter(folder / "train")
    for name, split in splitters.items():
        print_row(language, name, *f1_cells(gold, partial(score_splitter, split)))
    if language != "en":
        return {}
    return {"MorphSplitter": [" + ".join(our_split(word)) for word in EXAMPLE_WORDS]}


def read_golds(args, languages):
    """Return the gold words of each data set that has some in the data folder."""
    golds = {}
    for language in languages:
        if language in GOLD_LANGUAGE:
            file = gold_file(args, GOLD_LANGUAGE[language])
            if file.exists():
                golds[language] = read_gold(file)
    return golds


def main():
    parser = argument_parser(__doc__)
    parser.add_argument("--languages", nargs="*", default=LANGUAGES)
    parser.add_argument(
        "--quick", action="store_true", help="without Unigram and Morfessor, which take most of the time"
    )
    parser.add_argument("--tuning", action="store_true", help="score on a part of the training text, to tune on")
    args = parser.parse_args()
    warnings.simplefilter("ignore", andrea_tok.InputWarning)  # the standard library has tests of bad encodings
    folders = datasets(args, args.languages, find=tuning_set if args.tuning else dataset)
    golds = read_golds(args, folders)
    examples = {}

    print_heading("text", "N", "tokenizer", "bytes per token", "to BPE", "unused", "F1", "F1, untuned half")
    for language, folder in folders.items():
        examples |= print_tokenizer_rows(language, folder, golds.get(language), is_quick=args.quick)

    print_heading("text", "splitter", "F1", "F1, untuned half")
    for language, gold in golds.items():
        examples |= print_splitter_rows(language, folders[language], gold, is_quick=args.quick)

    print_heading("word", *examples)
    for cells in zip(EXAMPLE_WORDS, *examples.values(), strict=True):
        print_row(*cells)


if __name__ == "__main__":
    main()
