"""What `audit` says that a mismatch costs, beside the truth; and how much of it `refit` and `trim` win back."""

import itertools
import json
import statistics
import warnings

import numpy as np
from common import CLI, LANGUAGES, THREADS, arguments, chosen_parts, dataset, documents, heading, interleaved, row, run

import andrea_tok

SEEDS = range(3)
SOME_SEGMENTS = 1024
TRIMMED_SIZE = 2048


def folders(args, languages=LANGUAGES):
    return {language: folder for language in languages if (folder := dataset(args, language))}


def tokens(tokenizer, texts):
    return sum(map(len, tokenizer.encode_batch(texts)))


def span(values, layout):
    return f"{min(values):{layout}} to {max(values):{layout}}"


def prices(args):
    """The truth is a vocabulary from all the training text, on the held-out documents."""
    shipped = andrea_tok.load("andrea-8449-v2")
    heading("text", "audit: saving", "true saving", "audit: equivalent", "its true saving", "own vocabulary: saving")
    for language, folder in folders(args).items():
        heldout, own = documents(folder / "heldout"), andrea_tok.train(folder / "train", shipped.bos_id - 256)
        fits = [andrea_tok.audit(shipped, folder / "train", seed=seed).fit for seed in SEEDS]
        sizes = [fit.equivalent_segments for fit in fits]
        equivalent = andrea_tok.train(folder / "train", max(1, statistics.median(sizes)))
        true_savings = [1 - tokens(other, heldout) / tokens(shipped, heldout) for other in (own, equivalent)]
        alarms = [andrea_tok.audit(own, folder / "heldout", seed=seed).fit.tokens_saved for seed in SEEDS]
        saving = span([fit.tokens_saved for fit in fits], ".1%")
        row(
            language, saving, f"{true_savings[0]:.1%}", span(sizes, ","), f"{true_savings[1]:+.1%}", span(alarms, ".1%")
        )


def unseen(args):
    """Some short documents are audited, and the others show how many really need an unused segment."""
    heading("text", "audited", "passages: estimate", "true", "tokens: estimate", "true")
    tokenizer = andrea_tok.load("andrea-8449-v2")
    for language, folder in folders(args, ["assistant", "dialogues"]).items():
        records = [json.loads(line) for path in sorted((folder / "train").iterdir()) for line in path.open("rb")]
        texts = [record.get("text") or "\n".join(turn["content"] for turn in record["messages"]) for record in records]
        shuffled = [texts[place] for place in np.random.default_rng(0).permutation(len(texts))]
        for order, ordered in (("at random", shuffled), ("the first", texts)):
            for size in (len(texts) // 20, len(texts) // 2):
                report = andrea_tok.audit(tokenizer, andrea_tok.Texts(ordered[:size]), fit=False)
                is_unused = np.isin(np.arange(len(tokenizer)), report.unused_ids)
                needs = [is_unused[ids] for ids in tokenizer.encode_batch(ordered[size:])]
                passages = f"{report.unseen.passages:.1%}", f"{np.mean([need.any() for need in needs]):.1%}"
                shares = f"{report.unseen.tokens:.3%}", f"{np.concatenate(needs).mean():.3%}"
                row(language, f"{size:,}, {order}", *passages, *shares)


def refits(args):
    """The share of a fresh vocabulary's saving that refitting gets, on held-out text."""
    heading("vocabulary", "text", "a fresh one saves", "refit gets", "swapped", f"with `--replace {SOME_SEGMENTS}`")
    methods = {"andrea-4353-v2": "guided", "andrea-chat-8192": "portable"}
    for (name, method), (language, folder) in itertools.product(
        methods.items(), folders(args, ["cs", "zh", "code"]).items()
    ):
        old, heldout = andrea_tok.load(name), documents(folder / "heldout")
        before = tokens(old, heldout)
        saved = before - tokens(andrea_tok.train(folder / "train", old.bos_id - 256, method), heldout)
        whole, some = (andrea_tok.refit(old, folder / "train", replace=most) for most in (None, SOME_SEGMENTS))
        shares = [f"{(before - tokens(result.tokenizer, heldout)) / saved:.1%}" for result in (whole, some)]
        row(f"`{name}`", language, f"{saved / before:.1%}", shares[0], f"{len(whole.added):,}", shares[1])


def trims(args):
    """Held-out tokens after trimming to a size, beside those of a vocabulary that was trained at that size."""
    heading("vocabulary", "text", f"tokens at {TRIMMED_SIZE:,} entries, to a fresh one's")
    for method, (language, folder) in itertools.product(("guided", "portable"), folders(args, ["wiki"]).items()):
        text, heldout = folder / "train", documents(folder / "heldout")
        trimmed = andrea_tok.trim(andrea_tok.train(text, method=method), text, vocab_size=TRIMMED_SIZE).tokenizer
        fresh = andrea_tok.train(text, method=method, vocab_size=TRIMMED_SIZE)
        row(f"`{method}`, N = 8192", language, f"{tokens(trimmed, heldout) / tokens(fresh, heldout):.3f}x")


def fitting_time(args):
    """The seconds that fitting adds to the whole command."""
    names = "andrea-8449-v2", "andrea-chat-8192"
    heading("text", *(f"`{name}`: {flag}" for name in names for flag in ("`--no-fit`", "fitting adds")))
    for language, folder in folders(args, [*LANGUAGES, "dialogues"]).items():
        cells = []
        for name in names:
            audit = [*CLI, "audit", name, folder / "train", "--threads", THREADS]
            run(*audit)  # any kernels are compiled
            without, whole = interleaved(
                args.rounds, lambda a=audit: run(*a, "--no-fit")[0], lambda a=audit: run(*a)[0]
            )
            cells += f"{without:.1f} s", f"{whole - without:.1f} s"
        row(language, *cells)


def main():
    parser = arguments(__doc__)
    parser.add_argument("--rounds", type=int, default=3)
    args, parts = chosen_parts(parser, prices, unseen, refits, trims, fitting_time)
    warnings.simplefilter("ignore", andrea_tok.InputWarning)  # the standard library has tests of bad encodings
    for part in parts:
        part(args)


if __name__ == "__main__":
    main()
