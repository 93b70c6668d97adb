"""A small GPT: pre-norm blocks, rotary positions, and normalised queries and keys.

Each key is smeared with the one before it (Olsson et al., 2022), so that copying is learnt early and gradually. Without
that it comes in a leap, at a time that depends on the seed, and seeds differ by more than tokenizers do.
"""

import math

import torch
from torch import Tensor, nn
from torch.nn import functional

from .shape import CONTEXT, HEAD_WIDTH, Shape

_LONGEST_WAVE = 10_000  # of the rotary positions
_MLP_FACTOR = 4  # how many times wider than the model an MLP's hidden layer is
_MOST_SMEAR = 2  # as a logit: the heads start from little smearing to much
_EMBEDDING_SCALE = 0.02  # the standard deviation of the embeddings at the start
_ROW_MULTIPLE = 64  # matrix products are faster on a padded table


class GPT(nn.Module):
    def __init__(self, shape: Shape, entries: int) -> None:
        super().__init__()
        rows = math.ceil(entries / _ROW_MULTIPLE) * _ROW_MULTIPLE
        heads = max(1, round(shape.width / HEAD_WIDTH))
        pairs_in_a_head = math.ceil(shape.width / heads / 2)  # rotary positions turn the features in pairs

        self.tokens = nn.Parameter(_EMBEDDING_SCALE * torch.randn(rows, shape.width))
        self.blocks = nn.ModuleList(_Block(shape.width, heads, 2 * pairs_in_a_head) for _ in range(shape.layers))
        self.last_norm = nn.LayerNorm(shape.width)
        self.output = self.tokens if shape.tied else nn.Parameter(_EMBEDDING_SCALE * torch.randn(rows, shape.width))

        frequencies = _LONGEST_WAVE ** -torch.linspace(0, 1, pairs_in_a_head)
        angles = torch.arange(CONTEXT)[:, None, None] * frequencies
        self.register_buffer("turns", torch.polar(torch.ones_like(angles), angles))

    def forward(self, ids: Tensor) -> Tensor:
        """Give the last states, whose products with the rows of `output` are the logits."""
        states = _normalised(functional.embedding(ids, self.tokens))
        for block in self.blocks:
            states = block(states, self.turns)
        return self.last_norm(states)


class _Block(nn.Module):
    def __init__(self, width: int, heads: int, head_width: int) -> None:
        super().__init__()
        self.heads = heads
        self.attention_norm = nn.LayerNorm(width)
        self.attention_in = nn.Linear(width, 3 * heads * head_width, bias=False)
        self.attention_out = nn.Linear(heads * head_width, width, bias=False)
        self.smear = nn.Parameter(torch.linspace(-_MOST_SMEAR, _MOST_SMEAR, heads)[:, None])
        self.mlp_norm = nn.LayerNorm(width)
        self.mlp_in = nn.Linear(width, _MLP_FACTOR * width, bias=False)
        self.mlp_out = nn.Linear(_MLP_FACTOR * width, width, bias=False)
        for last in (self.attention_out, self.mlp_out):  # the block starts as the identity
            nn.init.zeros_(last.weight)

    def forward(self, states: Tensor, turns: Tensor) -> Tensor:
        states = states + self._attend(self.attention_norm(states), turns)
        hidden = functional.gelu(self.mlp_in(self.mlp_norm(states)))
        return states + self.mlp_out(hidden)

    def _attend(self, states: Tensor, turns: Tensor) -> Tensor:
        """Apply causal attention. The axes of queries, keys and values are window, position, head and feature."""
        queries, keys, values = self.attention_in(states).unflatten(-1, (3, self.heads, -1)).unbind(2)
        keys_before = functional.pad(keys[:, :-1], (0, 0, 0, 0, 1, 0))  # zeros before the first position
        keys = keys.lerp(keys_before, self.smear.sigmoid().to(keys.dtype))
        queries = _rotated(queries, turns).transpose(1, 2)
        keys = _rotated(keys, turns).transpose(1, 2)
        attended = functional.scaled_dot_product_attention(queries, keys, values.transpose(1, 2), is_causal=True)
        return self.attention_out(attended.transpose(1, 2).flatten(2))


def _normalised(features: Tensor) -> Tensor:
    return functional.layer_norm(features, features.shape[-1:])


def _rotated(heads: Tensor, turns: Tensor) -> Tensor:
    """Normalise each head, and turn its pairs of features by the angles of their position."""
    pairs = torch.view_as_complex(_normalised(heads).float().unflatten(-1, (-1, 2)))
    return torch.view_as_real(pairs * turns).flatten(-2).to(heads.dtype)
