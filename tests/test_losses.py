import math

import numpy as np
import pytest
from texts import by_hand

from andrea_tok import Error, bits_per_byte

TOK = by_hand("abc")
ABC, BOS = 256, 257
BIT = math.log(2)
# 2 bits for one byte and 4 bits for three: 6 bits over 4 bytes.
TARGETS = [[ord("a"), BOS], [-100, ABC]]
LOSSES = [[2 * BIT, 9.0], [math.nan, 4 * BIT]]


def test_masked_and_special_targets_count_for_nothing():
    assert bits_per_byte(LOSSES, TARGETS, TOK) == pytest.approx(1.5)
    assert bits_per_byte(np.ravel(LOSSES), np.array(TARGETS, np.int16), TOK) == pytest.approx(1.5)


def test_tensors_as_a_training_loop_has_them():
    torch = pytest.importorskip("torch")
    losses = torch.tensor(LOSSES, dtype=torch.bfloat16, requires_grad=True)
    assert bits_per_byte(losses, torch.tensor(TARGETS), TOK) == pytest.approx(1.5, rel=0.01)


@pytest.mark.parametrize(
    ("losses", "targets", "message"),
    [
        (2.0, TARGETS, "reduction='none'"),
        (np.ones((2, 3)), np.ones((3, 2), int), r"shape \(2, 3\)"),
        (TARGETS, LOSSES, "the losses come first"),
        ([1.0], [-1], "the target -1 is neither -100"),
        ([1.0], [258], "the target 258"),
        ([1.0, 1.0], [-100, BOS], "no bytes of text"),
        ([], [], "no bytes of text"),
    ],
)
def test_mistakes(losses, targets, message):
    with pytest.raises(Error, match=message):
        bits_per_byte(losses, targets, TOK)
