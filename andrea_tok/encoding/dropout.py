"""The options of sampled segmentation. They are checked here, where no kernel has to be loaded."""

from typing import Any, NamedTuple

from ..errors import Error, check_share, warn

MORPHEMES = "morphemes"
ANYWHERE = "anywhere"


class Dropout(NamedTuple):
    """The `dropout` and `dropout_at` of a call."""

    share: float  # how many more tokens: 0.1 is a tenth more
    at: str  # where the new cuts fall: MORPHEMES or ANYWHERE

    @staticmethod
    def checked(share: Any, at: Any) -> "Dropout":
        if at not in (MORPHEMES, ANYWHERE):
            raise Error(f"dropout_at must be {MORPHEMES!r} or {ANYWHERE!r}, not {at!r}")
        share = check_share("dropout", share)
        if at != MORPHEMES and not share:
            warn("dropout_at does not apply without dropout")
        return Dropout(share, at)
