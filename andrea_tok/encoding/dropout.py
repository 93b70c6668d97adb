"""The options of sampled segmentation. They are checked here, where no kernel has to be loaded."""

from typing import Any, NamedTuple

from ..errors import Error, check_share, warn

MORPHEMES = "morphemes"
ANYWHERE = "anywhere"


class Dropout(NamedTuple):
    share: float  # of more tokens
    at: str  # where the new cuts fall

    @staticmethod
    def checked(share: Any, at: Any) -> "Dropout":
        if at not in (MORPHEMES, ANYWHERE):
            raise Error(f"dropout_at must be {MORPHEMES!r} or {ANYWHERE!r}, not {at!r}")
        share = check_share("dropout", share)
        if at != MORPHEMES and not share:
            warn("dropout_at does not apply without dropout")
        return Dropout(share, at)
