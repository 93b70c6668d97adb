"""Held-out bits per byte of one GPT trained at equal compute with `guided`, `classic` and BPE."""

import math
import statistics
import sys
from pathlib import Path
from typing import NamedTuple

import numpy as np
import torch
from model import GPT
from torch.nn import functional

sys.path.append(str(Path(__file__).parent.parent))
from common import arguments, documents, english, heading, row

import andrea_tok
from andrea_tok.measure.adapter import OwnAdapter
from andrea_tok.measure.baselines import train_baseline
from andrea_tok.native.strings import Strings
from andrea_tok.reading.corpus import open_corpus

SEGMENTS = 8192


class Size(NamedTuple):
    layers: int
    width: int
    context: int
    batch: int
    steps: int
    rate: float
    train_sample: str | None
    heldout_sample: str | None


SIZES = {
    "cpu": Size(2, 128, 64, 16, 700, 3e-3, "16MB", "1MB"),
    "gpu": Size(6, 384, 512, 64, 1100, 1.5e-3, None, None),
}


def tokens(adapter, folder, sample):
    """Every tokenizer gets the same text."""
    with open_corpus(folder, {"sample": sample}) as corpus:
        parts = [adapter.encode(Strings.of(batch.texts()))[0] for batch in corpus.batches()]
    return torch.from_numpy(np.concatenate(parts).astype(np.int64))


def summed_loss(model, windows, device):
    windows = windows.to(device)
    with torch.autocast(device, torch.bfloat16, enabled=device == "cuda"):
        logits = model(windows[:, :-1])
    return functional.cross_entropy(logits.flatten(0, 1).float(), windows[:, 1:].flatten(), reduction="sum")


def bits_per_byte(size, train, heldout, lengths, seed, device):
    """Equal compute: the same model, vocabulary size, and number of steps and tokens."""
    torch.manual_seed(seed)
    model = GPT(-(-len(lengths) // 64) * 64, size.width, size.layers, size.context).to(device)
    optimiser = torch.optim.AdamW(model.parameters(), size.rate, betas=(0.9, 0.95), weight_decay=0.1, fused=True)
    schedule = torch.optim.lr_scheduler.LambdaLR(
        optimiser, lambda step: min((step + 1) / (0.05 * size.steps), 1, (size.steps - step) / (0.5 * size.steps))
    )
    windows = train.unfold(0, size.context + 1, size.context)
    order = torch.cat([torch.randperm(len(windows)) for _ in range(1 + size.steps * size.batch // len(windows))])
    for chosen in order.split(size.batch)[: size.steps]:
        optimiser.zero_grad()
        (summed_loss(model, windows[chosen], device) / (size.batch * size.context)).backward()
        torch.nn.utils.clip_grad_norm_(model.parameters(), 1.0)
        optimiser.step()
        schedule.step()

    windows = heldout.unfold(0, size.context + 1, size.context)
    with torch.no_grad():
        nats = sum(summed_loss(model, some, device).item() for some in windows.split(size.batch))
    return nats / math.log(2) / lengths[windows[:, 1:].numpy()].sum()


def main():
    parser = arguments(__doc__)
    parser.add_argument("--size", choices=SIZES, default="cpu")
    parser.add_argument("--seeds", type=int, default=3)
    args = parser.parse_args()
    size, folder, device = SIZES[args.size], english(args), "cuda" if torch.cuda.is_available() else "cpu"
    tokenizers = {
        "BPE": train_baseline("bpe", documents(folder / "train"), SEGMENTS),
        **{name: OwnAdapter(andrea_tok.train(folder / "train", SEGMENTS, name)) for name in ("guided", "classic")},
    }
    print(size, "on", device)
    heading("tokenizer", "bits per byte", "lowest to highest", "to BPE")
    means = {}
    for name, adapter in tokenizers.items():
        train = tokens(adapter, folder / "train", size.train_sample)
        heldout = tokens(adapter, folder / "heldout", size.heldout_sample)
        scores = [bits_per_byte(size, train, heldout, adapter.lengths, seed, device) for seed in range(args.seeds)]
        mean = means[name] = statistics.mean(scores)
        row(name, f"{mean:.4f}", f"{min(scores):.4f} to {max(scores):.4f}", f"{mean / means['BPE'] - 1:+.2%}")


if __name__ == "__main__":
    main()
