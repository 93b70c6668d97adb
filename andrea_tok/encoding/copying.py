"""The kernels that decode."""

from collections.abc import Sequence

import numpy as np

from ..native.arrays import Bytes, Ids, as_text
from ..native.intrinsics import COPY_BYTES, copy_16
from ..native.jit import kernel, unsigned
from ..native.strings import Strings

_SLACK = COPY_BYTES  # tokens are copied that many bytes at a time, which may reach past the last


class Copier:
    """Copies the bytes of tokens end to end."""

    def __init__(self, pieces: Sequence[bytes]) -> None:
        exact = Strings.of(pieces)
        self._pieces = Strings(as_text(exact.data.tobytes() + bytes(_SLACK)), exact.bounds)

    def bytes_of(self, ids: Ids) -> memoryview:
        """Return the bytes of some tokens. The ids must exist, since nothing here checks them."""
        out = np.empty(_total_length(ids, self._pieces) + _SLACK, np.uint8)
        _copy_tokens(ids, self._pieces, out)
        return out.data[:-_SLACK]


@kernel
def _total_length(ids: Ids, pieces: Strings) -> int:
    total = 0
    for token in ids:
        total += pieces.bounds[unsigned(token + 1)] - pieces.bounds[token]
    return total


@kernel
def _copy_tokens(ids: Ids, pieces: Strings, out: Bytes) -> None:
    to = 0
    for token in ids:
        at = pieces.bounds[token]
        length = pieces.bounds[unsigned(token + 1)] - at
        copy_16(out, to, pieces.data, at)
        for done in range(COPY_BYTES, length, COPY_BYTES):
            copy_16(out, to + done, pieces.data, at + done)
        to += length
