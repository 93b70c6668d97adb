"""A morphology-aware tokenizer trainer for small language models.

The names below are the public surface; every submodule is private. Each is imported on first use,
so that `andrea-tok --help` does not wait for numba and encoding does not load the trainer.
"""

import importlib
from typing import TYPE_CHECKING, Any

__version__ = "0.1.0"

_HOMES = {
    "Error": "errors",
    "InputWarning": "errors",
    "Tokenizer": "tokenizer",
    "load": "tokenizer",
    "show_progress": "progress",
}
__all__ = list(_HOMES)

if TYPE_CHECKING:
    from .errors import Error as Error
    from .errors import InputWarning as InputWarning
    from .progress import show_progress as show_progress
    from .tokenizer import Tokenizer as Tokenizer
    from .tokenizer import load as load
else:

    def __getattr__(name: str) -> Any:
        if name not in _HOMES:
            raise AttributeError(f"module {__name__!r} has no attribute {name!r}")
        return getattr(importlib.import_module(f".{_HOMES[name]}", __name__), name)

    def __dir__() -> list[str]:
        return [*__all__, "__version__"]
