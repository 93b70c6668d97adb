"""A morphology-aware tokenizer trainer for small language models.

The names below are the public surface; every submodule is private. Each is imported on first use,
so that `andrea-tok --help` does not wait for numba and encoding does not load the trainer.
"""

import importlib
from typing import TYPE_CHECKING, Any

from .version import __version__ as __version__

_NAMES = {
    "counting.count": ("count",),
    "encoding.stream": ("IdsLike", "StreamDecoder"),
    "errors": ("Error", "InputWarning"),
    "exporting.convert": ("convert",),
    "exporting.export": ("export",),
    "files": ("PathLike",),
    "measure.compare": ("Score",),
    "measure.difference": ("Difference",),
    "measure.figures": ("Cost", "Figures", "Missing", "Model", "Ratio"),
    "measure.fit": ("Fit",),
    "measure.forecast": ("Forecast",),
    "measure.loaded": ("LoadedTokenizer",),
    "measure.model_loss": ("ModelLoss", "ModelRuns"),
    "measure.origins": ("Junk", "SourceFigures"),
    "measure.sweep": ("Step",),
    "measure.unseen": ("Unseen",),
    "morphology.splitter": ("Letter", "MorphSplitter"),
    "packing.dataset": ("TokenDataset",),
    "packing.losses": ("bits_per_byte",),
    "packing.manifest": ("Manifest", "ManifestFile", "ManifestPart", "ManifestSource", "ManifestSplit"),
    "packing.pack": ("pack",),
    "packing.stream": ("TokenStream",),
    "progress": ("Progress", "show_progress"),
    "reading.forms.memory": ("Texts",),
    "vocabulary.entries": ("AllowedSpecial",),
    "reading.mix": ("Mix",),
    "reading.sources": ("Inputs",),
    "reading.options": ("ReadOptions",),
    "reports.audit": ("AuditReport", "audit"),
    "reports.compare": ("Comparison", "compare"),
    "reports.sweep": ("Sweep", "sweep"),
    "text.token_view": ("Piece", "TokenView"),
    "tokenizer": ("Tokenizer", "load"),
    "training.change": ("Change",),
    "training.embeddings": ("grow_embeddings", "move_embeddings"),
    "training.extend": ("Extension", "extend"),
    "training.refit": ("Refit", "refit"),
    "training.train": ("train", "train_from_iterator"),
    "trimming.trim": ("Trim", "trim"),
    "vocabulary.summary": ("SourceSummary", "TextSummary", "TrainingSummary"),
}
_HOMES = {name: home for home, names in _NAMES.items() for name in names}
__all__ = sorted(_HOMES)

if TYPE_CHECKING:
    from .counting.count import count as count
    from .encoding.stream import IdsLike as IdsLike
    from .encoding.stream import StreamDecoder as StreamDecoder
    from .errors import Error as Error
    from .errors import InputWarning as InputWarning
    from .exporting.convert import convert as convert
    from .exporting.export import export as export
    from .files import PathLike as PathLike
    from .measure.compare import Score as Score
    from .measure.difference import Difference as Difference
    from .measure.figures import Cost as Cost
    from .measure.figures import Figures as Figures
    from .measure.figures import Missing as Missing
    from .measure.figures import Model as Model
    from .measure.figures import Ratio as Ratio
    from .measure.fit import Fit as Fit
    from .measure.forecast import Forecast as Forecast
    from .measure.loaded import LoadedTokenizer as LoadedTokenizer
    from .measure.model_loss import ModelLoss as ModelLoss
    from .measure.model_loss import ModelRuns as ModelRuns
    from .measure.origins import Junk as Junk
    from .measure.origins import SourceFigures as SourceFigures
    from .measure.sweep import Step as Step
    from .measure.unseen import Unseen as Unseen
    from .morphology.splitter import Letter as Letter
    from .morphology.splitter import MorphSplitter as MorphSplitter
    from .packing.dataset import TokenDataset as TokenDataset
    from .packing.losses import bits_per_byte as bits_per_byte
    from .packing.manifest import Manifest as Manifest
    from .packing.manifest import ManifestFile as ManifestFile
    from .packing.manifest import ManifestPart as ManifestPart
    from .packing.manifest import ManifestSource as ManifestSource
    from .packing.manifest import ManifestSplit as ManifestSplit
    from .packing.pack import pack as pack
    from .packing.stream import TokenStream as TokenStream
    from .progress import Progress as Progress
    from .progress import show_progress as show_progress
    from .reading.forms.memory import Texts as Texts
    from .reading.mix import Mix as Mix
    from .reading.options import ReadOptions as ReadOptions
    from .reading.sources import Inputs as Inputs
    from .reports.audit import AuditReport as AuditReport
    from .reports.audit import audit as audit
    from .reports.compare import Comparison as Comparison
    from .reports.compare import compare as compare
    from .reports.sweep import Sweep as Sweep
    from .reports.sweep import sweep as sweep
    from .text.token_view import Piece as Piece
    from .text.token_view import TokenView as TokenView
    from .tokenizer import Tokenizer as Tokenizer
    from .tokenizer import load as load
    from .training.change import Change as Change
    from .training.embeddings import grow_embeddings as grow_embeddings
    from .training.embeddings import move_embeddings as move_embeddings
    from .training.extend import Extension as Extension
    from .training.extend import extend as extend
    from .training.refit import Refit as Refit
    from .training.refit import refit as refit
    from .training.train import train as train
    from .training.train import train_from_iterator as train_from_iterator
    from .trimming.trim import Trim as Trim
    from .trimming.trim import trim as trim
    from .vocabulary.entries import AllowedSpecial as AllowedSpecial
    from .vocabulary.summary import SourceSummary as SourceSummary
    from .vocabulary.summary import TextSummary as TextSummary
    from .vocabulary.summary import TrainingSummary as TrainingSummary
else:

    def __getattr__(name: str) -> Any:
        if name not in _HOMES:
            raise AttributeError(f"module {__name__!r} has no attribute {name!r}")
        return getattr(importlib.import_module(f".{_HOMES[name]}", __name__), name)

    def __dir__() -> list[str]:
        return [*__all__, "__version__"]
