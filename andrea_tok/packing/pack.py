"""A corpus into token files."""

import itertools
import os
import re
import tempfile
from collections.abc import Callable, Iterable, Iterator
from contextlib import ExitStack
from fractions import Fraction
from functools import lru_cache, partial
from pathlib import Path
from typing import NamedTuple, Unpack

import numpy as np

from .. import progress
from ..errors import Error, warn
from ..files import PathLike
from ..native.arrays import Flags, Ids, Ints
from ..native.threads import thread_map
from ..reading.batches import Batch
from ..reading.corpus import Corpus, Inputs, open_corpus
from ..reading.options import ReadOptions, excluding
from ..reading.selection import Selection
from ..reading.units import Unit
from ..tokenizer import Tokenizer, as_codec, as_tokenizer, load
from ..vocabulary.entries import NO_BOS
from . import manifest
from .layouts import WRITERS, Writer

SPLITS = ("train", "val")
_SHARED_VOCABULARY = ".vocabulary.json"


class Encoded(NamedTuple):
    """A batch as ids. Passage i is ids[bounds[i] : bounds[i + 1]], with BOS first if it opens a document."""

    ids: Ids
    bounds: Ints
    opens: Flags
    sizes: Ints  # bytes of text


def pack(
    vocabulary: Tokenizer | PathLike,
    inputs: Inputs,
    output: PathLike,
    format: str = "nanogpt",
    *,
    val: float = 0.0,
    name: str = "data",
    **options: Unpack[ReadOptions],
) -> manifest.Manifest:
    """Write token files for "nanogpt", "llmc" or "megatron" in a folder, and return their manifest.

    A share `val` of the passages, chosen by `seed`, goes to validation. `name` starts llm.c's file names.
    """
    tokenizer = as_tokenizer(vocabulary)
    if format not in WRITERS:
        raise Error(f"the format must be one of {', '.join(WRITERS)}, not {format!r}")
    if tokenizer.vocab_size > WRITERS[format].most_entries:
        raise Error(f"{format} files hold 16-bit ids, too few for {tokenizer.vocab_size:,} entries: use megatron")
    if not 0 <= val < 1:
        raise Error(f"the validation fraction must be at least 0 and under 1, not {val}")
    if not re.fullmatch(r"\w[\w.-]{0,99}", name):
        raise Error(f"the name {name!r} must be letters, digits, '.', '_' and '-'")

    with ExitStack() as stack:
        own_file = None if isinstance(vocabulary, Tokenizer) else vocabulary
        rule = as_codec(tokenizer).vocabulary.rule
        corpus = stack.enter_context(open_corpus(inputs, excluding(options, output, own_file), rule)).unweighted("pack")
        corpus.need_text("pack")
        stage = stack.enter_context(manifest.staging(output))
        writers = [WRITERS[format](stage, split, name, tokenizer.vocab_size) for split in SPLITS]
        for writer in writers:
            stack.callback(writer.close)
        stream = _on_cluster(tokenizer, corpus, stage) if corpus.cluster else _on_threads(tokenizer, corpus)
        with progress.stage("Packing", corpus.size, "B") as advance:
            sizes = _deal(stream, Selection(Fraction(str(val)), corpus.seed), tokenizer.bos_id, writers, advance)
        if not sum(sizes):
            raise corpus.no_text()
        if val and not all(sizes):
            warn(f"the text is too short to split: there are no {SPLITS[sizes.index(0)]} tokens")
        for writer in writers:
            writer.finish()
            writer.close()
        paths = sorted(path for path in stage.iterdir() if not path.name.startswith("."))
        with progress.stage("Taking checksums"):
            files = list(thread_map(manifest.seal, paths, corpus.budget.threads))
        contents: manifest.Manifest = {
            "format": manifest.FORMAT,
            "version": manifest.VERSION,
            "layout": format,
            "fingerprint": tokenizer.fingerprint,
            "vocab_size": tokenizer.vocab_size,
            "bos_id": tokenizer.bos_id,
            "dtype": writers[0].dtype.name,
            "header_bytes": writers[0].header,
            "val": float(val),
            "seed": int(corpus.seed),
            "splits": {
                split: {"tokens": writer.tokens, "documents": writer.documents, "bytes": size, "parts": writer.parts}
                for split, writer, size in zip(SPLITS, writers, sizes, strict=True)
            },
            "files": {path.name: file for path, file in zip(paths, files, strict=True)},
        }
        manifest.publish(stage, contents)
    return contents


def _deal(
    stream: Iterable[Encoded], selection: Selection, bos: int, writers: list[Writer], advance: Callable[[int], object]
) -> list[int]:
    """Write each passage to its split, and return the bytes of text in each.

    Where a document passes from one split to the other, the part starts with BOS as a document does.
    """
    sizes, passages, last = [0, 0], 0, None
    batches = (batch for batch in stream if len(batch.opens))
    for batch, following in itertools.pairwise(itertools.chain(batches, [None])):
        assert batch
        splits = selection.chosen(passages, len(batch.opens))
        passages += len(splits)
        if following is None and selection.rate and passages > 1 and not sizes[1] and not splits.any():
            splits[-1] = True  # a short text still gets some validation tokens
        edges = [0, *(np.flatnonzero(np.diff(splits)) + 1).tolist(), len(splits)]
        for first, stop in itertools.pairwise(edges):
            split, bounds = int(splits[first]), batch.bounds[first : stop + 1]
            if split != last and not batch.opens[first]:
                writers[split].write(np.array([bos], batch.ids.dtype), np.zeros(1, np.int64))
            writers[split].write(batch.ids[bounds[0] : bounds[-1]], bounds[:-1][batch.opens[first:stop]] - bounds[0])
            sizes[split] += int(batch.sizes[first:stop].sum())
            last = split
        advance(int(batch.sizes.sum()))
    return sizes


def _encode(tokenizer: Tokenizer, batch: Batch) -> Encoded:
    bos = np.where(batch.opens, tokenizer.bos_id, NO_BOS)
    ids, bounds = as_codec(tokenizer).encoder.encode(batch.data, batch.starts, batch.ends, bos)
    return Encoded(ids, bounds, batch.opens, batch.ends - batch.starts)


def _on_threads(tokenizer: Tokenizer, corpus: Corpus) -> Iterator[Encoded]:
    return thread_map(partial(_encode, tokenizer), corpus.batches(), corpus.budget.threads)


def _on_cluster(tokenizer: Tokenizer, corpus: Corpus, stage: Path) -> Iterator[Encoded]:
    """Workers leave each unit's ids in the staging folder, so that no unit has to fit in memory."""
    assert corpus.cluster
    tokenizer.save(stage / _SHARED_VOCABULARY)
    for path, batches in corpus.cluster.map(partial(_encode_unit, stage), corpus.units):
        with open(path, "rb") as file:
            for _ in range(batches):
                yield Encoded(*(np.load(file) for _ in Encoded._fields))
        os.unlink(path)


def _encode_unit(stage: Path, unit: Unit) -> tuple[str, int]:
    """Each attempt has a file of its own, so one that died midway is never read."""
    tokenizer, batches = _shared_tokenizer(stage / _SHARED_VOCABULARY), 0
    with tempfile.NamedTemporaryFile(prefix=".unit-", dir=stage, delete=False) as file:
        for batch in unit.batches():
            for array in _encode(tokenizer, batch):
                np.save(file.file, array)
            batches += 1
    os.chmod(file.name, 0o644)
    return file.name, batches


_shared_tokenizer = lru_cache(1)(load)  # a worker keeps its cache of chunks from one unit to the next
