"""Which of the package's files end up in compiled kernels."""

import hashlib
from pathlib import Path

PACKAGE = Path(__file__).parent.parent
# These define no kernel, but kernels take constants from them. A test keeps the list complete.
_CONSTANTS = (
    "native/*.py",
    "text/unicode*",
    "vocabulary/entries.py",
    "vocabulary/chat.py",
    "vocabulary/merges.py",
    "splitting/marking.py",
    "splitting/rules.py",
)


def kernel_sources() -> list[Path]:
    defining = {path for path in PACKAGE.rglob("*.py") if b"jit import" in path.read_bytes()}
    return sorted(defining.union(*map(PACKAGE.glob, _CONSTANTS)))


def kernel_digest() -> str:
    """A name that changes with any kernel's code or constants."""
    return hashlib.sha256(b"".join(path.read_bytes() for path in kernel_sources())).hexdigest()[:12]
