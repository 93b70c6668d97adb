"""The GPT of `compare --model-loss`, driven directly, for experiments that the command cannot run."""

import hashlib
import math

import numpy as np
import torch

from andrea_tok.modelling.gpt import GPT
from andrea_tok.modelling.shape import CONTEXT, Shape
from andrea_tok.modelling.training import best_device, losses, training_steps
from andrea_tok.reading.corpus import open_corpus

SHAPE = Shape(width=128, layers=2)
WINDOWS_PER_BATCH = 16
DIGEST_CHARACTERS = 16  # in the name of a cached loss
torch.set_flush_denormal(True)


def sample_texts(folder, size):
    """Return a sample of a folder's passages. It is the same in every call, so every tokenizer gets the same text."""
    with open_corpus(folder, {"sample": size}) as corpus:
        return [text for batch in corpus.batches() for text in batch.texts()]


def joined_ids(tokenizer, texts):
    return np.concatenate(tokenizer.encode_batch(texts)).astype(np.int64)


def cached_loss(args, compute_loss, *key):
    """Return the loss that the work folder has under this key, after computing it if it is not there.

    So a benchmark can be stopped and started again, or shared among processes.
    """
    digest = hashlib.sha256()
    for part in key:
        digest.update(part if isinstance(part, bytes) else repr(part).encode())
    file = args.work / f"loss-{digest.hexdigest()[:DIGEST_CHARACTERS]}"
    if not file.exists():
        args.work.mkdir(parents=True, exist_ok=True)
        file.write_text(repr(compute_loss()))
    return float(file.read_text())


def new_model(entries):
    return GPT(SHAPE, entries).to(best_device())


def train(model, steps, epochs):
    """Train a model for some steps. `epochs` gives the ids of each pass over the text."""
    for _ in training_steps(model, steps, _batches(epochs)):
        pass


def _batches(epochs):
    """Yield full batches of windows, in a new random order in each epoch. A window has one more id, as a target."""
    for ids in epochs:
        windows = torch.as_tensor(ids).long().unfold(dimension=0, size=CONTEXT + 1, step=CONTEXT)
        order = torch.randperm(len(windows))
        for chosen in order.split(WINDOWS_PER_BATCH):
            if len(chosen) == WINDOWS_PER_BATCH:
                yield windows[chosen]


def bits_per_byte(model, ids, token_lengths):
    """Return a model's loss on every id but the first, which has nothing to be predicted from."""
    nats = sum(float(batch_losses.sum()) for _targets, batch_losses in losses(model, ids))
    predicted_bytes = int(token_lengths[ids[1:]].sum())
    return nats / math.log(2) / predicted_bytes
