"""The size of a GPT, and what it costs. Nothing here needs PyTorch."""

from typing import NamedTuple

from ..errors import check_whole

CONTEXT = 128  # the tokens in a window
HEAD_WIDTH = 64
_WIDTH_PER_LAYER = 64  # by default, a model has a layer for each 64 of its width
_SQUARES_PER_LAYER = 12  # a layer's matrices hold 12 x width^2 parameters: 4 for attention, and 8 for the MLP


class Shape(NamedTuple):
    width: int
    layers: int
    tied: bool = True  # whether the embeddings also serve as the output layer

    @staticmethod
    def of(width: int, layers: int | None, tied: bool) -> "Shape":
        if layers is None:
            layers = max(1, width // _WIDTH_PER_LAYER)
        return Shape(width, check_whole("the number of layers", layers, 1), tied)

    def compute_per_token(self, entries: int) -> int:
        """Count the multiply-adds of a forward pass, in the layers and in the output layer."""
        return _SQUARES_PER_LAYER * self.layers * self.width**2 + entries * self.width

    def parameters(self, entries: int) -> int:
        separate_embeddings = 0 if self.tied else entries * self.width
        return self.compute_per_token(entries) + separate_embeddings
