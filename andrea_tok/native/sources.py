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
_DIGEST_DIGITS = 12


def kernel_sources() -> list[Path]:
    """Return the files that define kernels, and those that kernels take constants from."""
    with_kernels = {path for path in PACKAGE.rglob("*.py") if b"jit import" in path.read_bytes()}
    with_constants = {path for pattern in _CONSTANTS for path in PACKAGE.glob(pattern)}
    return sorted(with_kernels | with_constants)


def kernel_digest() -> str:
    """Return a hash that changes with any kernel's code or constants."""
    source = b"".join(path.read_bytes() for path in kernel_sources())
    return hashlib.sha256(source).hexdigest()[:_DIGEST_DIGITS]
