"""Held-out bits per byte of one GPT on Wikipedia, trained at equal compute with each tokenizer.

Each result is kept in the work folder under a hash of its tokens, so a run can be stopped, or shared among processes.
"""

import hashlib
import itertools
import statistics
import sys
from functools import partial
from pathlib import Path

import numpy as np
from training import DEVICE, Size, bits_per_byte

sys.path.append(str(Path(__file__).parent.parent))
from common import arguments, dataset, documents, heading, row

import andrea_tok
from andrea_tok.measure.adapter import OwnAdapter
from andrea_tok.measure.baselines import train_baseline
from andrea_tok.native.strings import Strings
from andrea_tok.reading.corpus import open_corpus

SEGMENTS = 4096
SIZES = {"cpu": Size(2, 128, 128, 16, 2450), "gpu": Size(6, 384, 512, 32, 690)}
TRAIN_SAMPLE = {"cpu": "19MB", "gpu": None}
OURS = {  # all with our split rule, as BPE has it
    "guided": {},
    "guided, no Harris signal": {"morphology": 0},
    "portable": {"method": "portable", "split": "andrea"},
}
LEVERS = {"morphology 3": {"morphology": 3}, "digits 1": {"digits": 1}}  # only if they are named


def sample(folder, size):
    """Every tokenizer gets the same text."""
    with open_corpus(folder, {"sample": size}) as corpus:
        return [text for batch in corpus.batches() for text in batch.texts()]


def remembered(args, work, *facts):
    digest = hashlib.sha256(b"".join(fact if isinstance(fact, bytes) else repr(fact).encode() for fact in facts))
    file = args.work / f"loss-{digest.hexdigest()[:16]}"
    if not file.exists():
        args.work.mkdir(parents=True, exist_ok=True)
        file.write_text(repr(work()))
    return float(file.read_text())


def score_row(name, scores, means, *more):
    """The first row is the one that the others are set beside."""
    means.append(statistics.mean(scores))
    each = ", ".join(f"{score:.4f}" for score in scores)
    row(name, *more, each, f"{means[-1]:.4f}", f"{means[-1] / means[0] - 1:+.2%}")


def main():
    parser = arguments(__doc__)
    parser.add_argument("--size", choices=SIZES, default="cpu")
    parser.add_argument("--seeds", type=int, nargs="+", default=[0, 1, 2])
    parser.add_argument("--only", choices=["BPE", *OURS, *LEVERS], nargs="+", default=["BPE", *OURS])
    args = parser.parse_args()
    size, folder, means = SIZES[args.size], dataset(args, "wiki") or sys.exit(f"{args.data} has no wiki text"), []
    texts = sample(folder / "train", TRAIN_SAMPLE[args.size]), sample(folder / "heldout", "1MB")
    print(size, "on", DEVICE)
    heading("tokenizer", "bytes per token", "bits per byte, by seed", "mean", "to the first")
    for name in args.only:
        if name == "BPE":
            adapter = train_baseline("bpe", documents(folder / "train"), SEGMENTS)
        else:
            adapter = OwnAdapter(andrea_tok.train(folder / "train", SEGMENTS, **(OURS | LEVERS)[name]))
        train, heldout = (adapter.encode(Strings.of(part))[0].astype(np.int64) for part in texts)
        work = partial(bits_per_byte, size, itertools.repeat(train), heldout, adapter.lengths)
        scores = [remembered(args, partial(work, seed), size, seed, train.tobytes()) for seed in args.seeds]
        score_row(name, scores, means, f"{adapter.lengths[heldout].mean():.3f}")


if __name__ == "__main__":
    main()
