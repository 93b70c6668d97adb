"""Training the GPT and scoring it: Muon for the blocks, Adam for the tables."""

import math
from typing import NamedTuple

import torch
from model import GPT

DEVICE = "cuda" if torch.cuda.is_available() else "cpu"
ROWS = 1 << 14 if DEVICE == "cuda" else 256
torch.set_flush_denormal(True)


class Size(NamedTuple):
    layers: int
    width: int
    context: int
    batch: int
    steps: int


class Muon(torch.optim.Optimizer):
    """PyTorch's own works in bfloat16, which is many times slower on most CPUs."""

    def __init__(self, matrices, rate):
        super().__init__(matrices, {"lr": rate})

    @torch.no_grad()
    def step(self):
        (group,) = self.param_groups
        for matrix in group["params"]:
            momentum = self.state[matrix].setdefault("momentum", torch.zeros_like(matrix)).lerp_(matrix.grad, 0.05)
            step, is_tall = matrix.grad.lerp(momentum, 0.95), matrix.shape[0] > matrix.shape[1]
            step = (step.T if is_tall else step) / (step.norm() + 1e-7)
            for _ in range(5):  # Newton-Schulz, towards the nearest orthogonal matrix
                gram = step @ step.T
                step = torch.addmm(step, torch.addmm(gram, gram, gram, beta=-4.775, alpha=2.0315), step, beta=3.4445)
            scale = max(1, matrix.shape[0] / matrix.shape[1]) ** 0.5
            matrix.sub_(step.T if is_tall else step, alpha=group["lr"] * scale)


class CrossEntropy(torch.autograd.Function):
    """The summed loss, with its gradients found on the way, a few rows at a time: twice as fast on a CPU."""

    @staticmethod
    def forward(context, states, table, targets):
        loss, of_states, of_table = 0, [], torch.zeros_like(table)
        for some, wanted in zip(states.split(ROWS), targets.split(ROWS), strict=True):
            chances, places = (some @ table.T).softmax(1), (torch.arange(len(some), device=DEVICE), wanted)
            loss -= chances[places].log().sum()
            chances[places] -= 1
            of_states.append(chances @ table)
            of_table.addmm_(chances.T, some)
        context.save_for_backward(torch.cat(of_states), of_table)
        return loss

    @staticmethod
    def backward(context, scale):
        return *(scale * gradient for gradient in context.saved_tensors), None


def summed_loss(model, windows):
    windows = windows.to(DEVICE)
    with torch.autocast(DEVICE, torch.bfloat16, enabled=DEVICE == "cuda"):
        states = model(windows[:, :-1])
    return CrossEntropy.apply(states.flatten(0, 1).float(), model.tokens, windows[:, 1:].flatten())


def batches(size, epochs):
    for ids in epochs:
        windows = torch.as_tensor(ids).long().unfold(0, size.context + 1, size.context)
        order = torch.randperm(len(windows))
        yield from (windows[chosen] for chosen in order.split(size.batch) if len(chosen) == size.batch)


def bits_per_byte(size, epochs, heldout, lengths, seed):
    """Equal compute: the same model, and number of steps and tokens. `epochs` gives the ids of each pass."""
    torch.manual_seed(seed)
    model = new_model(size, len(lengths))
    train(model, size, epochs)
    return score(model, size, heldout, lengths)


def new_model(size, entries):
    return GPT(-(-entries // 64) * 64, size.width, size.layers, size.context).to(DEVICE)


def train(model, size, epochs):
    """`size.steps` steps with new optimisers, whose rates warm up, hold and fall to nothing."""
    matrices = [item for item in model.blocks.parameters() if item.ndim == 2 and min(item.shape) > 1]
    others = [item for item in model.parameters() if not any(item is matrix for matrix in matrices)]
    optimisers = Muon(matrices, 0.01), torch.optim.Adam(others, 6e-3, betas=(0.9, 0.95), fused=True)

    def share(step):
        return min((step + 1) / (0.02 * size.steps), 1, (size.steps - step) / (0.6 * size.steps))

    schedules = [torch.optim.lr_scheduler.LambdaLR(optimiser, share) for optimiser in optimisers]
    for _, windows in zip(range(size.steps), batches(size, epochs), strict=False):
        model.zero_grad()
        (summed_loss(model, windows) / (size.batch * size.context)).backward()
        for stepper in (*optimisers, *schedules):
            stepper.step()


def score(model, size, heldout, lengths):
    windows = torch.as_tensor(heldout).long().unfold(0, size.context + 1, size.context)
    with torch.no_grad():
        nats = sum(summed_loss(model, some).item() for some in windows.split(size.batch))
    return nats / math.log(2) / int(lengths[windows[:, 1:].numpy()].sum())
