"""The manifest of what the pipeline has written."""

from ..vocabulary.entries import Vocabulary
from .job import Job
from .manifest import FORMAT, VERSION, Manifest, ManifestSource, ManifestSplit, spans_name
from .pipeline import Packed
from .splits import TRAIN

_VERSION_WITHOUT_MASKS = 1


def manifest_of(job: Job, packed: Packed, vocabulary: Vocabulary) -> Manifest:
    layout = job.layout
    has_masks = any(name.endswith(".mask") for name in packed.paths)
    return {
        "format": FORMAT,
        "version": VERSION if has_masks else _VERSION_WITHOUT_MASKS,
        "layout": layout.format,
        "fingerprint": vocabulary.fingerprint,
        "vocab_size": layout.vocab_size,
        "bos_id": vocabulary.bos_id,
        "dtype": layout.dtype.name,
        "header_bytes": layout.writer.header_bytes,
        "val": float(job.selection.rate),
        "seed": job.selection.seed,
        "splits": {split: _describe_split(job, packed, split, has_masks) for split in packed.splits},
        "files": {name: packed.files[path] for name, path in packed.paths.items()},
    }


def _describe_split(job: Job, packed: Packed, split: str, has_masks: bool) -> ManifestSplit:
    total = packed.splits[split].total
    described: ManifestSplit = {
        "tokens": total.tokens,
        "documents": total.documents,
        "bytes": total.size,
        "parts": packed.splits[split].parts,
    }
    if has_masks:
        described["learnt"] = total.tokens - total.masked_out
    described["sources"] = _describe_sources(job, packed, split)
    return described


def _describe_sources(job: Job, packed: Packed, split: str) -> list[ManifestSource]:
    written = packed.splits[split]
    sources = []
    tokens_before = 0
    for number, source in enumerate(packed.sources):
        amount = written.amounts[number]
        described: ManifestSource = {
            "name": source.name,
            "weight": source.weight,
            "tokens": amount.tokens,
            "documents": amount.documents,
            "bytes": amount.size,
        }
        if written.is_scattered and amount.tokens:
            described["spans"] = spans_name(number)
        else:
            described["start"] = tokens_before
        if job.tokens and split == TRAIN:
            described["epochs"] = amount.size / max(1, source.training.size)
        sources.append(described)
        tokens_before += amount.tokens
    return sources
