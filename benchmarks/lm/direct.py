"""The GPT of `compare --model-loss`, driven directly, for experiments that the command cannot run."""

import hashlib
import math

import torch

from andrea_tok.modelling.gpt import GPT
from andrea_tok.modelling.shape import CONTEXT, Shape
from andrea_tok.modelling.training import best_device, losses, training_steps
from andrea_tok.reading.corpus import open_corpus

SHAPE = Shape(width=128, layers=2)
BATCH = 16
torch.set_flush_denormal(True)


def sample(folder, size):
    """Every tokenizer gets the same text."""
    with open_corpus(folder, {"sample": size}) as corpus:
        return [text for batch in corpus.batches() for text in batch.texts()]


def remembered(args, work, *facts):
    """Each result is kept in the work folder, so a run can be stopped, or shared among processes."""
    digest = hashlib.sha256(b"".join(fact if isinstance(fact, bytes) else repr(fact).encode() for fact in facts))
    file = args.work / f"loss-{digest.hexdigest()[:16]}"
    if not file.exists():
        args.work.mkdir(parents=True, exist_ok=True)
        file.write_text(repr(work()))
    return float(file.read_text())


def new_model(entries):
    return GPT(SHAPE, entries).to(best_device())


def train(model, steps, epochs):
    """`epochs` gives the ids of each pass."""
    for _ in training_steps(model, steps, _batches(epochs)):
        pass


def _batches(epochs):
    for ids in epochs:
        windows = torch.as_tensor(ids).long().unfold(0, CONTEXT + 1, CONTEXT)
        order = torch.randperm(len(windows))
        yield from (windows[chosen] for chosen in order.split(BATCH) if len(chosen) == BATCH)


def bits_per_byte(model, heldout, lengths):
    nats = sum(float(some.sum()) for _, some in losses(model, heldout))
    return nats / math.log(2) / int(lengths[heldout[1:]].sum())
