"""The Muon optimiser (Jordan et al., 2024). PyTorch's own works in bfloat16, which most CPUs are very slow at."""

import torch
from torch import Tensor

_MOMENTUM = 0.95
_NEWTON_SCHULZ_STEPS = 5
# The coefficients of the polynomial that each step applies to the singular values.
_LINEAR = 3.4445
_CUBIC = -4.775
_QUINTIC = 2.0315
_TINY = 1e-7  # so that a matrix of zeros is not divided by 0


class Muon(torch.optim.Optimizer):
    def __init__(self, matrices: list[Tensor], rate: float) -> None:
        super().__init__(matrices, {"lr": rate})

    def step(self) -> None:
        (group,) = self.param_groups
        with torch.no_grad():
            for matrix in group["params"]:
                momentum = self.state[matrix].setdefault("momentum", torch.zeros_like(matrix))
                momentum.lerp_(matrix.grad, 1 - _MOMENTUM)
                direction = orthogonalised(matrix.grad.lerp(momentum, _MOMENTUM))
                rows, columns = matrix.shape
                scale = max(1, rows / columns) ** 0.5
                matrix.sub_(direction, alpha=group["lr"] * scale)


def orthogonalised(matrix: Tensor) -> Tensor:
    """Give a matrix with the same singular vectors, and singular values near 1."""
    rows, columns = matrix.shape
    if rows > columns:  # the Gram matrix is smaller the other way round
        return orthogonalised(matrix.T).T
    matrix = matrix / (matrix.norm() + _TINY)
    for _ in range(_NEWTON_SCHULZ_STEPS):
        gram = matrix @ matrix.T
        higher_terms = torch.addmm(gram, gram, gram, beta=_CUBIC, alpha=_QUINTIC)
        matrix = torch.addmm(matrix, higher_terms, matrix, beta=_LINEAR)
    return matrix
