"""Training the GPT, with Muon for its blocks and Adam for the rest, and scoring it."""

import threading
from collections.abc import Iterable, Iterator
from typing import Any

import numpy as np
import torch
from numpy.typing import NDArray
from torch import Tensor
from torch.nn import functional

from ..native.arrays import Ids
from .gpt import GPT
from .muon import Muon
from .shape import CONTEXT, Shape

_MUON_RATE = 0.01
_ADAM_RATE = 0.006
_ADAM_BETAS = 0.9, 0.95
_WARM_UP = 0.02  # the share of the steps in which the rates rise
_COOL_DOWN = 0.6  # the share in which they fall to 0
_LOGIT_ROWS = {"cpu": 256, "cuda": 4096}  # found at a time. On a CPU, so few stay in the cache
_WINDOWS_SCORED = 16  # at a time
_seeding = threading.Lock()  # all threads share PyTorch's generator


def best_device() -> str:
    return "cuda" if torch.cuda.is_available() else "cpu"


def new_model(shape: Shape, entries: int, seed: int, device: str) -> GPT:
    """Make a model from a seed, and leave the caller's random numbers as they were."""
    with _seeding, torch.random.fork_rng(devices=[]):
        torch.default_generator.manual_seed(seed)
        model = GPT(shape, entries)
    model.to(device)
    return model


def batches(ids: Ids, windows: int, steps: int, seed: int) -> Iterator[Tensor]:
    """Yield a batch for each step, from the first `windows` windows, shuffled. Ids that run out start again."""
    starts = CONTEXT * np.random.default_rng(seed).permutation(windows)
    for some in np.array_split(starts, steps):
        places = some[:, None] + np.arange(CONTEXT + 1)
        yield torch.from_numpy(ids[places % len(ids)].astype(np.int64))


def training_steps(model: GPT, steps: int, windows: Iterable[Tensor]) -> Iterator[int]:
    """Take a step for each batch of windows, and give its number, from 1. The rates warm up, hold and fall to 0."""
    matrices = [module.weight for module in model.modules() if isinstance(module, torch.nn.Linear)]
    matrix_ids = {id(matrix) for matrix in matrices}
    others = [parameter for parameter in model.parameters() if id(parameter) not in matrix_ids]
    muon = Muon(matrices, _MUON_RATE)
    adam = torch.optim.Adam(others, _ADAM_RATE, betas=_ADAM_BETAS, fused=True)
    for step, batch in zip(range(steps), windows, strict=False):
        warming = (step + 1) / (_WARM_UP * steps)
        cooling = (steps - step) / (_COOL_DOWN * steps)
        share = min(warming, 1, cooling)
        muon.param_groups[0]["lr"] = share * _MUON_RATE
        adam.param_groups[0]["lr"] = share * _ADAM_RATE
        model.zero_grad()
        with torch.enable_grad():
            states, targets = _states_and_targets(model, batch)
            loss = SummedCrossEntropy.apply(states, model.output, targets) / len(targets)
            loss.backward()
        muon.step()
        adam.step()
        yield step + 1


def losses(model: GPT, ids: Ids, every: int = 1) -> Iterator[tuple[Ids, NDArray[np.float32]]]:
    """Yield every id but the first, with its loss in nats, a few windows at a time.

    With an `every` of 16, only one window in 16 is scored.
    """
    starts = np.arange(0, len(ids) - 1, CONTEXT * every)
    for first in range(0, len(starts), _WINDOWS_SCORED):
        places = starts[first : first + _WINDOWS_SCORED, None] + np.arange(CONTEXT + 1)
        windows = ids[places % len(ids)]  # the last is filled up, and the filling is left out below
        with torch.no_grad():
            states, targets = _states_and_targets(model, torch.from_numpy(windows.astype(np.int64)))
            parts = [
                functional.cross_entropy(some @ model.output.T, wanted, reduction="none")
                for some, wanted in _a_few_rows(states, targets)
            ]
        is_real = places[:, 1:] < len(ids)
        yield windows[:, 1:][is_real], torch.cat(parts).cpu().numpy()[is_real.ravel()]


def _states_and_targets(model: GPT, windows: Tensor) -> tuple[Tensor, Tensor]:
    """Run the model, and give a state and a target for each position. A window has one id more than positions."""
    device = model.tokens.device.type
    windows = windows.to(device)
    has_bfloat16 = device == "cuda" and torch.cuda.is_bf16_supported()
    with torch.autocast(device, torch.bfloat16, enabled=has_bfloat16):
        states = model(windows[:, :-1])
    return states.flatten(0, 1).float(), windows[:, 1:].flatten()


def _a_few_rows(states: Tensor, targets: Tensor) -> Iterator[tuple[Tensor, Tensor]]:
    rows = _LOGIT_ROWS[states.device.type]
    return zip(states.split(rows), targets.split(rows), strict=True)


class SummedCrossEntropy(torch.autograd.Function):
    """The output layer and its loss. The gradients are found on the way, which is twice as fast on a CPU."""

    @staticmethod
    def forward(context: Any, states: Tensor, table: Tensor, targets: Tensor) -> Tensor:
        loss = states.new_zeros(())
        state_gradients = []
        table_gradient = torch.zeros_like(table)
        columns = table.T.contiguous()
        buffer = states.new_empty(min(len(states), _LOGIT_ROWS[states.device.type]), len(table))
        for some, wanted in _a_few_rows(states, targets):
            logits = torch.mm(some, columns, out=buffer[: len(some)])
            chances = torch.softmax(logits, 1, out=logits)
            rows = torch.arange(len(some), device=states.device)
            loss -= chances[rows, wanted].log().sum()
            chances[rows, wanted] -= 1  # now the gradient of the logits
            state_gradients.append(chances @ table)
            table_gradient.addmm_(chances.T, some)
        context.save_for_backward(torch.cat(state_gradients), table_gradient)
        return loss

    @staticmethod
    def backward(context: Any, scale: Tensor) -> tuple[Tensor, Tensor, None]:
        state_gradient, table_gradient = context.saved_tensors
        return scale * state_gradient, scale * table_gradient, None
