"""A small GPT: pre-norm blocks, learned positions, tied embeddings."""

import torch
from torch import nn
from torch.nn import functional

HEAD_WIDTH = 64


class Block(nn.Module):
    def __init__(self, width):
        super().__init__()
        self.before_attention, self.before_mixing = nn.LayerNorm(width), nn.LayerNorm(width)
        self.project, self.gather = nn.Linear(width, 3 * width, bias=False), nn.Linear(width, width, bias=False)
        self.widen, self.narrow = nn.Linear(width, 4 * width, bias=False), nn.Linear(4 * width, width, bias=False)
        for last in (self.gather, self.narrow):  # each block starts as the identity
            nn.init.zeros_(last.weight)

    def forward(self, states):
        heads = self.project(self.before_attention(states)).unflatten(-1, (3, -1, HEAD_WIDTH))
        attended = functional.scaled_dot_product_attention(*heads.permute(2, 0, 3, 1, 4), is_causal=True)
        states = states + self.gather(attended.transpose(1, 2).flatten(2))
        return states + self.narrow(functional.gelu(self.widen(self.before_mixing(states))))


class GPT(nn.Module):
    def __init__(self, entries, width, layers, context):
        super().__init__()
        self.tokens = nn.Parameter(0.02 * torch.randn(entries, width))
        self.places = nn.Parameter(0.01 * torch.randn(context, width))
        self.blocks = nn.Sequential(*(Block(width) for _ in range(layers)), nn.LayerNorm(width))

    def forward(self, ids):
        states = functional.embedding(ids, self.tokens) + self.places[: ids.shape[1]]
        return self.blocks(states) @ self.tokens.T
