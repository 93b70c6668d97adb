"""Which vocabulary gives the better GPT, and how well the quick measures foretell it.

It calls `compare --model-loss` and `sweep --model-loss`, which keep their finished runs: stop it and start it at will.
"""

import itertools
import json
import statistics
import subprocess
import sys
from pathlib import Path

sys.path.append(str(Path(__file__).parent.parent))
from common import CLI, arguments, chosen_parts, dataset, heading, row

SEGMENTS = 4096
MODEL = "--d-model", 128, "--layers", 2
TOKENS = {"wiki": "5M", "cs": "2M"}
VARIANTS = ("--morphology 0", "--morphology 3", "--morphology 20", "--digits 1", "--sample 1MB")  # of `guided`
BIGRAM_GAPS = (0, 0.005, 0.01, 0.02, 1)  # the bounds of the bands in which pairs of tokenizers are counted
SIZES = "256,1024,4096,16384"
SHAPES = ((48, 1, "3M"), (128, 2, "2M"), (192, 3, "1.2M"))  # width, layers and tokens


def command(*words):
    return subprocess.run([*CLI, *map(str, words)], stdout=subprocess.PIPE, check=True).stdout


def texts(args, name):
    """The arguments that name a corpus."""
    folder = dataset(args, name) or sys.exit(f"{args.data} has no {name} text")
    if name == "dialogues":
        return folder / "train", "--chat", "chatml"
    return folder / "train", "--heldout", folder / "heldout"


def defaults(args):
    """The trials that a user gets with no other flag."""
    trial = "--model-loss", "--seeds", args.seeds or 3, "--json"
    scores = json.loads(command("compare", texts(args, "wiki")[0], *trial))["tokenizers"]
    table_of_losses("wiki", scores)
    steps = json.loads(command("sweep", texts(args, "cs")[0], *trial))["sizes"]
    table_of_losses("cs", {f"N = {step['segments']}": step for step in steps})


def table_of_losses(title, scores):
    heading(title, "bytes per token", "bits per byte, by seed", "mean", "to the best")
    means = {name: statistics.mean(score["model_bits_per_byte"]) for name, score in scores.items()}
    for name, score in scores.items():
        each = ", ".join(f"{value:.4f}" for value in score["model_bits_per_byte"])
        to_best = means[name] / min(means.values()) - 1
        row(name, f"{score['bytes_per_token']:.3f}", each, f"{means[name]:.4f}", f"{to_best:+.2%}")


def compared(args, name, against):
    trial = "--model-loss", *MODEL, "--train-tokens", TOKENS[name], "--seeds", args.seeds or 1
    options = "-n", SEGMENTS, "--split", "andrea", "--against", ",".join(against)
    return json.loads(command("compare", *texts(args, name), *options, *trial, "--json"))["tokenizers"]


def bigram(args):
    args.work.mkdir(parents=True, exist_ok=True)
    pairs = []
    for name in TOKENS:
        files = {str(args.work / f"{name}{flags.replace(' ', '-')}.json"): flags for flags in VARIANTS}
        for file, flags in files.items():
            command("train", texts(args, name)[0], "-n", SEGMENTS, *flags.split(), "-o", file, "-q")
        scores = compared(args, name, ["portable", "unigram", *files])
        gpt = {key: statistics.mean(score["model_bits_per_byte"]) for key, score in scores.items()}
        quick = {
            "bigram": {key: score["bigram_bits_per_byte"] for key, score in scores.items()},
            "tokens": {key: score["tokens"] for key, score in scores.items()},
        }
        heading(name, "tokens, to BPE", "bigram", "to BPE", "GPT", "to BPE")
        for key in sorted(gpt, key=gpt.get):
            tokens, by_bigram, by_gpt = (
                f"{of[key] / of['bpe'] - 1:+.2%}" for of in (quick["tokens"], quick["bigram"], gpt)
            )
            label = f"guided, `{files[key]}`" if key in files else key
            row(label, tokens, f"{quick['bigram'][key]:.4f}", by_bigram, f"{gpt[key]:.4f}", by_gpt)
        for measure, values in quick.items():
            print(f"Spearman's rank correlation of the GPT with {measure}: {spearman(values, gpt):.2f}")
        for better, worse in itertools.combinations(sorted(gpt, key=quick["bigram"].get), 2):
            pairs.append((quick["bigram"][worse] / quick["bigram"][better] - 1, gpt[better] < gpt[worse]))

    heading("the bigram's gap", "pairs", "the GPT agrees")
    for low, high in itertools.pairwise(BIGRAM_GAPS):
        agreed = [agrees for gap, agrees in pairs if low <= gap < high]
        row(f"{low:.1%} to {high:.1%}", len(agreed), sum(agreed))


def spearman(first, second):
    ranks = [[sorted(values.values()).index(values[key]) for key in first] for values in (first, second)]
    return statistics.correlation(*ranks)


def sizes(args):
    each_size = [f"N = {size}" for size in SIZES.split(",")]
    heading("text", "width x layers", "tokens", *each_size, "least compute", "`sweep` chooses")
    for (width, layers, tokens), name in itertools.product(SHAPES, ("dialogues", "wiki")):
        sweep = "sweep", *texts(args, name), "--sizes", SIZES, "--d-model", width, "--layers", layers, "--json"
        by_cost = json.loads(command(*sweep))["recommended"]
        trial = "--model-loss", "--train-tokens", tokens, "--seeds", args.seeds or 1
        steps = json.loads(command(*sweep, *trial))["sizes"]
        cheapest = min(steps, key=lambda step: step["compute_per_byte"])["segments"]
        means = {step["segments"]: statistics.mean(step["model_bits_per_byte"]) for step in steps}
        choices = [f"{size}: {means[size] / min(means.values()) - 1:+.1%}" for size in (cheapest, by_cost)]
        row(name, f"{width} x {layers}", tokens, *(f"{mean:.4f}" for mean in means.values()), *choices)


def main():
    parser = arguments(__doc__)
    parser.add_argument("--seeds", type=int, help="default: 3 for defaults, and 1 for the others")
    args, parts = chosen_parts(parser, defaults, bigram, sizes)
    for part in parts:
        part(args)


if __name__ == "__main__":
    main()
