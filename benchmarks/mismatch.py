"""Compare what `audit` says that a mismatch costs with the truth, and measure what `refit` and `trim` win back."""

import statistics
import warnings
from functools import partial

import numpy as np
from common import (
    CLI,
    THREADS,
    argument_parser,
    interleaved,
    parse_with_parts,
    print_heading,
    print_row,
    process_seconds,
    run_process,
)
from corpora import LANGUAGES, datasets, documents, records, text_of

import andrea_tok

BYTES = 256
SEEDS = range(3)
REPLACE_LIMIT = 1024  # segments, in the partial refit
TRIMMED_SIZE = 2048  # entries
ALL_TO_AUDITED_RATIOS = (20, 2)  # a twentieth of the documents is audited, and then a half


def segments_in(tokenizer):
    return tokenizer.bos_id - BYTES


def count_tokens(tokenizer, texts):
    return sum(map(len, tokenizer.encode_batch(texts)))


def saving(tokenizer, baseline, texts):
    """Return the share of the baseline's tokens that the tokenizer saves."""
    return 1 - count_tokens(tokenizer, texts) / count_tokens(baseline, texts)


def range_cell(values, number_format):
    return f"{min(values):{number_format}} to {max(values):{number_format}}"


def prices(args):
    """Compare the audit's saving with the true one: that of a vocabulary of all the training text, on held-out text."""
    shipped = andrea_tok.load("andrea-8449-v2")
    print_heading(
        "text", "audit: saving", "true saving", "audit: equivalent", "its true saving", "own vocabulary: saving"
    )
    for language, folder in datasets(args).items():
        heldout = documents(folder / "heldout")
        own = andrea_tok.train(folder / "train", segments_in(shipped))
        fits = [andrea_tok.audit(shipped, folder / "train", seed=seed).fit for seed in SEEDS]
        equivalent_sizes = [fit.equivalent_segments for fit in fits]
        equivalent = andrea_tok.train(folder / "train", max(1, statistics.median(equivalent_sizes)))
        own_saving = saving(own, shipped, heldout)
        equivalent_saving = saving(equivalent, shipped, heldout)
        own_fits = [andrea_tok.audit(own, folder / "heldout", seed=seed).fit for seed in SEEDS]
        print_row(
            language,
            range_cell([fit.tokens_saved for fit in fits], ".1%"),
            f"{own_saving:.1%}",
            range_cell(equivalent_sizes, ","),
            f"{equivalent_saving:+.1%}",
            range_cell([fit.tokens_saved for fit in own_fits], ".1%"),
        )


def unseen(args):
    """Audit some short documents, and count how many of the others really need a segment that was unused."""
    print_heading("text", "audited", "passages: estimate", "true", "tokens: estimate", "true")
    tokenizer = andrea_tok.load("andrea-8449-v2")
    for language, folder in datasets(args, ["assistant", "dialogues"]).items():
        in_order = [text_of(record) for record in records(folder / "train")]
        shuffled = [in_order[place] for place in np.random.default_rng(0).permutation(len(in_order))]
        for order, texts in (("at random", shuffled), ("the first", in_order)):
            for ratio in ALL_TO_AUDITED_RATIOS:
                audited = len(texts) // ratio
                cells = unseen_cells(tokenizer, texts[:audited], texts[audited:])
                print_row(language, f"{audited:,}, {order}", *cells)


def unseen_cells(tokenizer, audited_texts, other_texts):
    """Return the estimated and the true share of passages that need an unused segment, and then those of tokens."""
    report = andrea_tok.audit(tokenizer, andrea_tok.Texts(audited_texts), fit=False)
    is_unused = np.isin(np.arange(len(tokenizer)), report.unused_ids)
    flags_by_text = [is_unused[ids] for ids in tokenizer.encode_batch(other_texts)]
    true_passages = np.mean([flags.any() for flags in flags_by_text])
    true_tokens = np.concatenate(flags_by_text).mean()
    return [
        f"{report.unseen.passages:.1%}",
        f"{true_passages:.1%}",
        f"{report.unseen.tokens:.3%}",
        f"{true_tokens:.3%}",
    ]


def refits(args):
    """Measure the share of a fresh vocabulary's saving that refitting gets, on held-out text."""
    print_heading(
        "vocabulary", "text", "a fresh one saves", "refit gets", "swapped", f"with `--replace {REPLACE_LIMIT}`"
    )
    for name, method in (("andrea-4353-v2", "guided"), ("andrea-chat-8192", "portable")):
        for language, folder in datasets(args, ["cs", "zh", "code"]).items():
            old = andrea_tok.load(name)
            heldout = documents(folder / "heldout")
            old_tokens = count_tokens(old, heldout)
            fresh = andrea_tok.train(folder / "train", segments_in(old), method)
            saved_by_fresh = old_tokens - count_tokens(fresh, heldout)
            full = andrea_tok.refit(old, folder / "train")
            limited = andrea_tok.refit(old, folder / "train", replace=REPLACE_LIMIT)
            saved_by_full = old_tokens - count_tokens(full.tokenizer, heldout)
            saved_by_limited = old_tokens - count_tokens(limited.tokenizer, heldout)
            print_row(
                f"`{name}`",
                language,
                f"{saved_by_fresh / old_tokens:.1%}",
                f"{saved_by_full / saved_by_fresh:.1%}",
                f"{len(full.added):,}",
                f"{saved_by_limited / saved_by_fresh:.1%}",
            )


def trims(args):
    """Compare the held-out tokens of a trimmed vocabulary with those of one that was trained at the smaller size."""
    print_heading("vocabulary", "text", f"tokens at {TRIMMED_SIZE:,} entries, to a fresh one's")
    for method in ("guided", "portable"):
        for language, folder in datasets(args, ["wiki"]).items():
            text = folder / "train"
            heldout = documents(folder / "heldout")
            large = andrea_tok.train(text, method=method)
            trimmed = andrea_tok.trim(large, text, vocab_size=TRIMMED_SIZE).tokenizer
            fresh = andrea_tok.train(text, method=method, vocab_size=TRIMMED_SIZE)
            ratio = count_tokens(trimmed, heldout) / count_tokens(fresh, heldout)
            print_row(f"`{method}`, N = 8192", language, f"{ratio:.3f}x")


def fitting_time(args):
    """Measure the seconds that fitting adds to a whole `audit` command."""
    names = ("andrea-8449-v2", "andrea-chat-8192")
    columns = []
    for name in names:
        columns += [f"`{name}`: `--no-fit`", f"`{name}`: fitting adds"]
    print_heading("text", *columns)
    for language, folder in datasets(args, [*LANGUAGES, "dialogues"]).items():
        cells = []
        for name in names:
            audit = [*CLI, "audit", name, folder / "train", "--threads", THREADS]
            run_process(*audit)  # compiles the kernels, if need be
            time_without_fit = partial(process_seconds, *audit, "--no-fit")
            time_with_fit = partial(process_seconds, *audit)
            without_fit, with_fit = interleaved(args.rounds, time_without_fit, time_with_fit)
            cells += [f"{without_fit:.1f} s", f"{with_fit - without_fit:.1f} s"]
        print_row(language, *cells)


def main():
    parser = argument_parser(__doc__)
    parser.add_argument("--rounds", type=int, default=3)
    args, parts = parse_with_parts(parser, prices, unseen, refits, trims, fitting_time)
    warnings.simplefilter("ignore", andrea_tok.InputWarning)  # the standard library has tests of bad encodings
    for part in parts:
        part(args)


if __name__ == "__main__":
    main()
