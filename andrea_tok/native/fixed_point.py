"""Logarithms in integers. A library's `log` may differ in its last bit from one machine to the next."""

import numpy as np

from .arrays import Ints
from .intrinsics import highest_bit
from .jit import helper, kernel, number

BITS = 8
ONE = 1 << BITS  # the fixed-point unit
_MANTISSA_BITS = 9  # those after a value's highest bit that its logarithm is taken from
_LOWEST_MANTISSA = 1 << _MANTISSA_BITS
# ONE * log2(m) is log2(m ** ONE), which Python's integers give exactly.
_LOGS = np.array([(m**ONE).bit_length() - 1 for m in range(_LOWEST_MANTISSA, 2 * _LOWEST_MANTISSA)], np.int16)


@helper
def log2(value: int) -> int:
    """Return ONE * log2(value), rounded down from the value's first ten bits. The value must be positive."""
    shift = highest_bit(value) - _MANTISSA_BITS
    mantissa = value >> shift if shift >= 0 else value << -shift
    return ONE * shift + number(_LOGS[mantissa - _LOWEST_MANTISSA])


@kernel
def _log2_each(values: Ints, out: Ints) -> None:
    for i in range(len(values)):
        out[i] = log2(values[i])


def log2_each(values: Ints) -> Ints:
    """Return the `log2` of each value."""
    out = np.empty(len(values), np.int64)
    _log2_each(values, out)
    return out
