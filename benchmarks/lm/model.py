"""A small GPT: pre-norm blocks, rotary positions, normalised queries and keys, and tied embeddings.

Each key is smeared with the one before it (Olsson et al., 2022), so that copying is learnt early and gradually. Without
that it comes in a leap, at a time that depends on the seed, and seeds differ by more than tokenizers do.
"""

import torch
from torch import nn
from torch.nn import functional

HEAD_WIDTH = 64
LONGEST_WAVE = 10_000


class Block(nn.Module):
    def __init__(self, width):
        super().__init__()
        self.before_attention, self.before_mixing = nn.LayerNorm(width), nn.LayerNorm(width)
        self.project, self.gather = nn.Linear(width, 3 * width, bias=False), nn.Linear(width, width, bias=False)
        self.widen, self.narrow = nn.Linear(width, 4 * width, bias=False), nn.Linear(4 * width, width, bias=False)
        self.smear = nn.Parameter(torch.linspace(-2, 2, width // HEAD_WIDTH)[:, None])
        for last in (self.gather, self.narrow):  # each block starts as the identity
            nn.init.zeros_(last.weight)

    def forward(self, states, turns):
        queries, keys, values = self.project(self.before_attention(states)).unflatten(-1, (3, -1, HEAD_WIDTH)).unbind(2)
        keys = keys.lerp(functional.pad(keys[:, :-1], (0, 0, 0, 0, 1, 0)), self.smear.sigmoid().to(keys.dtype))
        heads = (turned(queries, turns), turned(keys, turns), values)
        attended = functional.scaled_dot_product_attention(*(part.transpose(1, 2) for part in heads), is_causal=True)
        states = states + self.gather(attended.transpose(1, 2).flatten(2))
        return states + self.narrow(functional.gelu(self.widen(self.before_mixing(states))))


def turned(heads, turns):
    pairs = torch.view_as_complex(functional.layer_norm(heads, (HEAD_WIDTH,)).float().unflatten(-1, (-1, 2)))
    return torch.view_as_real(pairs * turns).flatten(-2).to(heads.dtype)


class GPT(nn.Module):
    def __init__(self, entries, width, layers, context):
        super().__init__()
        self.tokens = nn.Parameter(0.02 * torch.randn(entries, width))
        self.blocks, self.last = nn.ModuleList(Block(width) for _ in range(layers)), nn.LayerNorm(width)
        angles = torch.arange(context)[:, None, None] * LONGEST_WAVE ** -torch.linspace(0, 1, HEAD_WIDTH // 2)
        self.register_buffer("turns", torch.polar(torch.ones_like(angles), angles))

    def forward(self, ids):
        """The last states, whose products with `tokens` are the logits."""
        states = functional.layer_norm(functional.embedding(ids, self.tokens), self.tokens.shape[1:])
        for block in self.blocks:
            states = block(states, self.turns)
        return self.last(states)
