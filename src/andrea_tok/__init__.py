"""A morphology-aware tokenizer trainer for small language models.

The names below are the public surface; every submodule is private. Each is imported on first use,
so that `andrea-tok --help` does not wait for numba and encoding does not load the trainer.
"""

import importlib
from typing import TYPE_CHECKING, Any

__version__ = "0.1.0"

_HOMES = {
    "AuditReport": "measure.audit",
    "Comparison": "measure.compare",
    "Error": "errors",
    "Extension": "interop.extend",
    "InputWarning": "errors",
    "MorphSplitter": "training.splitter",
    "Sweep": "measure.sweep",
    "TokenDataset": "interop.dataset",
    "Tokenizer": "tokenizer",
    "audit": "measure.audit",
    "compare": "measure.compare",
    "count": "counting.count",
    "export": "interop.export",
    "extend": "interop.extend",
    "grow_embeddings": "interop.extend",
    "load": "tokenizer",
    "pack": "interop.pack",
    "show_progress": "progress",
    "sweep": "measure.sweep",
    "train": "training.train",
    "train_from_iterator": "training.train",
}
__all__ = list(_HOMES)

if TYPE_CHECKING:
    from .counting.count import count as count
    from .errors import Error as Error
    from .errors import InputWarning as InputWarning
    from .interop.dataset import TokenDataset as TokenDataset
    from .interop.export import export as export
    from .interop.extend import Extension as Extension
    from .interop.extend import extend as extend
    from .interop.extend import grow_embeddings as grow_embeddings
    from .interop.pack import pack as pack
    from .measure.audit import AuditReport as AuditReport
    from .measure.audit import audit as audit
    from .measure.compare import Comparison as Comparison
    from .measure.compare import compare as compare
    from .measure.sweep import Sweep as Sweep
    from .measure.sweep import sweep as sweep
    from .progress import show_progress as show_progress
    from .tokenizer import Tokenizer as Tokenizer
    from .tokenizer import load as load
    from .training.splitter import MorphSplitter as MorphSplitter
    from .training.train import train as train
    from .training.train import train_from_iterator as train_from_iterator
else:

    def __getattr__(name: str) -> Any:
        if name not in _HOMES:
            raise AttributeError(f"module {__name__!r} has no attribute {name!r}")
        return getattr(importlib.import_module(f".{_HOMES[name]}", __name__), name)

    def __dir__() -> list[str]:
        return [*__all__, "__version__"]
