"""Measure which vocabulary gives the better GPT, and how well the quick measures predict that.

This calls `compare --model-loss` and `sweep --model-loss`. They keep their finished runs, so the script can be stopped
and started again.
"""

import itertools
import json
import statistics
import subprocess
import sys
from pathlib import Path

sys.path.append(str(Path(__file__).parent.parent))
from common import CLI, argument_parser, parse_with_parts, print_heading, print_row
from corpora import required_dataset

DEFAULT_SEEDS = 3  # as in the commands

# For the bigram beside the GPT.
SEGMENTS = 4096
MODEL_FLAGS = ("--d-model", 128, "--layers", 2)
TRAIN_TOKENS = {"wiki": "5M", "cs": "2M"}
GUIDED_VARIANTS = ("--morphology 0", "--morphology 3", "--morphology 20", "--digits 1", "--sample 1MB")
BIGRAM_GAPS = (0, 0.005, 0.01, 0.02, 1)  # the bounds of the bands in which pairs of tokenizers are counted

# For the size of the vocabulary.
SIZES = "256,1024,4096,16384"
SHAPES = ((48, 1, "3M"), (128, 2, "2M"), (192, 3, "1.2M"))  # width, layers and tokens


def output_of(*arguments):
    """Run andrea-tok, and return what it prints."""
    return subprocess.run([*CLI, *map(str, arguments)], stdout=subprocess.PIPE, check=True).stdout


def json_of(*arguments):
    return json.loads(output_of(*arguments, "--json"))


def training_folder(args, name):
    return required_dataset(args, name) / "train"


def text_arguments(args, name):
    """Return the arguments that give a data set to `compare` or `sweep`."""
    folder = required_dataset(args, name)
    if name == "dialogues":
        return [folder / "train", "--chat", "chatml"]
    return [folder / "train", "--heldout", folder / "heldout"]


def mean_loss(score):
    return statistics.mean(score["model_bits_per_byte"])


def defaults(args):
    """Run the trials that a user gets with no other flag."""
    trial_flags = ["--model-loss", "--seeds", args.seeds or DEFAULT_SEEDS]
    comparison = json_of("compare", training_folder(args, "wiki"), *trial_flags)
    print_losses("wiki", comparison["tokenizers"])
    sweep = json_of("sweep", training_folder(args, "cs"), *trial_flags)
    print_losses("cs", {f"N = {score['segments']}": score for score in sweep["sizes"]})


def print_losses(title, scores):
    print_heading(title, "bytes per token", "bits per byte, by seed", "mean", "to the best")
    best = min(map(mean_loss, scores.values()))
    for label, score in scores.items():
        print_row(
            label,
            f"{score['bytes_per_token']:.3f}",
            ", ".join(f"{loss:.4f}" for loss in score["model_bits_per_byte"]),
            f"{mean_loss(score):.4f}",
            f"{mean_loss(score) / best - 1:+.2%}",
        )


def bigram(args):
    """Measure how well the bigram, and the number of tokens, predict the GPT's ranking of ten tokenizers."""
    args.work.mkdir(parents=True, exist_ok=True)
    pairs = []
    for name in TRAIN_TOKENS:
        scores = compare_ten_tokenizers(args, name)
        print_ranking(name, scores)
        pairs += pairs_by_bigram(scores)

    print_heading("the bigram's gap", "pairs", "the GPT agrees")
    for low, high in itertools.pairwise(BIGRAM_GAPS):
        agreements = [gpt_agrees for gap, gpt_agrees in pairs if low <= gap < high]
        print_row(f"{low:.1%} to {high:.1%}", len(agreements), sum(agreements))


def compare_ten_tokenizers(args, name):
    """Return the scores, by label, of the three tokenizers that `compare` always trains and of seven more."""
    label_by_file = {}
    for flags in GUIDED_VARIANTS:
        file = str(args.work / f"{name}{flags.replace(' ', '-')}.json")
        output_of("train", training_folder(args, name), "-n", SEGMENTS, *flags.split(), "-o", file, "-q")
        label_by_file[file] = f"guided, `{flags}`"
    against = ",".join(["portable", "unigram", *label_by_file])
    tokenizer_flags = ["-n", SEGMENTS, "--split", "andrea", "--against", against]
    trial_flags = ["--model-loss", *MODEL_FLAGS, "--train-tokens", TRAIN_TOKENS[name], "--seeds", args.seeds or 1]
    comparison = json_of("compare", *text_arguments(args, name), *tokenizer_flags, *trial_flags)
    return {label_by_file.get(key, key): score for key, score in comparison["tokenizers"].items()}


def print_ranking(name, scores):
    """Print the tokenizers in the order of the GPT's loss, and how well each quick measure gives that order."""
    token_counts = {label: score["tokens"] for label, score in scores.items()}
    bigram_losses = {label: score["bigram_bits_per_byte"] for label, score in scores.items()}
    gpt_losses = {label: mean_loss(score) for label, score in scores.items()}
    print_heading(name, "tokens, to BPE", "bigram", "to BPE", "GPT", "to BPE")
    for label in sorted(scores, key=gpt_losses.get):
        print_row(
            label,
            gap_to_bpe(token_counts, label),
            f"{bigram_losses[label]:.4f}",
            gap_to_bpe(bigram_losses, label),
            f"{gpt_losses[label]:.4f}",
            gap_to_bpe(gpt_losses, label),
        )
    for measure, values in (("bigram", bigram_losses), ("tokens", token_counts)):
        correlation = statistics.correlation(ranks(values.values()), ranks(gpt_losses.values()))
        print(f"Spearman's rank correlation of the GPT with {measure}: {correlation:.2f}")


def gap_to_bpe(values, label):
    return f"{values[label] / values['bpe'] - 1:+.2%}"


def ranks(values):
    """Return each value's place in sorted order. Equal values share their first place."""
    ordered = sorted(values)
    return [ordered.index(value) for value in values]


def pairs_by_bigram(scores):
    """Yield, for each pair of tokenizers, the gap that the bigram sees and whether the GPT prefers the same one."""
    best_first = sorted(scores.values(), key=lambda score: score["bigram_bits_per_byte"])
    for better, worse in itertools.combinations(best_first, 2):
        gap = worse["bigram_bits_per_byte"] / better["bigram_bits_per_byte"] - 1
        yield gap, mean_loss(better) < mean_loss(worse)


def sizes(args):
    """Compare the size that `sweep` recommends without a trial with the size that does best in one."""
    size_columns = [f"N = {size}" for size in SIZES.split(",")]
    print_heading("text", "width x layers", "tokens", *size_columns, "least compute", "`sweep` chooses")
    for width, layers, tokens in SHAPES:
        for name in ("dialogues", "wiki"):
            sweep = ["sweep", *text_arguments(args, name), "--sizes", SIZES, "--d-model", width, "--layers", layers]
            recommended = json_of(*sweep)["recommended"]
            scores = json_of(*sweep, "--model-loss", "--train-tokens", tokens, "--seeds", args.seeds or 1)["sizes"]
            cheapest = min(scores, key=lambda score: score["compute_per_byte"])["segments"]
            loss_by_size = {score["segments"]: mean_loss(score) for score in scores}
            best = min(loss_by_size.values())
            loss_cells = [f"{loss:.4f}" for loss in loss_by_size.values()]
            choice_cells = [f"{size}: {loss_by_size[size] / best - 1:+.1%}" for size in (cheapest, recommended)]
            print_row(name, f"{width} x {layers}", tokens, *loss_cells, *choice_cells)


def main():
    parser = argument_parser(__doc__)
    parser.add_argument("--seeds", type=int, help="default: 3 for defaults, and 1 for the others")
    args, parts = parse_with_parts(parser, defaults, bigram, sizes)
    for part in parts:
        part(args)


if __name__ == "__main__":
    main()
