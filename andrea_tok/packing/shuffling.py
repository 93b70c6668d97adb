"""Writing the training split from its pieces in a shuffled order, and to a budget of tokens."""

import itertools
import tempfile
from collections.abc import Callable, Iterable, Iterator, Sequence
from contextlib import closing
from pathlib import Path
from typing import Any, NamedTuple

import numpy as np

from ..native.arrays import Bytes, Ids, Ints, running_total
from ..reading.batches import PASSAGE
from ..storage.access import is_url
from .documents import DocumentTable, read_spans
from .interleaving import interleaved
from .job import Job
from .manifest import SPAN_ROW, ManifestFile, spans_name
from .masks import MaskWriter, mask_name
from .shards import Section, copy_tokens
from .splits import TRAIN
from .writer import Writer
from .written import Amount, Output, Written, finish

_BLOCK = 1 << 21  # tokens that are gathered at a time
_LEAST_PARTS = 1000  # a document is cut at about this fraction of the output: a longer one would upset the shares
_MOST_PASSAGES = 256  # in a part, however large the output is. That bounds the memory


class Shuffle(NamedTuple):
    """All that the task which shuffles needs to know."""

    sections: Sequence[Section]
    amounts: Sequence[Amount]  # the training text of each source
    weights: dict[int, float]  # of the sources that are written
    has_masks: bool
    bos: int
    token_lengths: Ints  # the bytes of text that each id stands for


class _Block(NamedTuple):
    """Document i is rows[i], and has ids[bounds[i] : bounds[i + 1]]."""

    rows: Any
    bounds: Ints
    ids: Ids
    mask: Bytes  # empty without masks


def write_shuffled(
    job: Job, shuffle: Shuffle, advance: Callable[[int], object]
) -> tuple[Written, dict[str, ManifestFile]]:
    """Write the training split in a new order. Give its account, and describe its files."""
    layout = job.layout
    written = Written(is_scattered=len(shuffle.weights) > 1)
    scratch_parent = None if is_url(job.stage.path) else job.stage.path
    with (
        tempfile.TemporaryDirectory(dir=scratch_parent) as scratch,
        job.stage.draft() as folder,
        closing(layout.writer(folder, TRAIN, layout)) as writer,
    ):
        piece = _one_local_piece(job, shuffle.sections, Path(scratch))
        table = DocumentTable(
            Path(scratch, "documents"),
            itertools.chain.from_iterable(section.passages() for section in shuffle.sections),
            [amount.tokens for amount in shuffle.amounts],
            _most_passages(shuffle, job.tokens),
        )
        output = Output(writer, MaskWriter(folder, TRAIN))
        order = interleaved(table, shuffle.weights, job.selection.seed, repeats=bool(job.tokens))
        for rows in _in_small_blocks(order):
            block = _gather(piece, rows, writer.dtype, shuffle)
            if job.tokens and writer.tokens + len(block.ids) > job.tokens:
                block = _cut_short(block, job.tokens - writer.tokens, shuffle.token_lengths)
            _record(block, writer.tokens, written, folder)
            if shuffle.has_masks:
                output.mask.write(writer.tokens, block.mask)
            writer.write(block.ids, block.bounds[:-1])
            advance(len(block.ids))
            if writer.tokens == job.tokens:
                break
        written.parts = writer.parts
        return written, finish(folder, [output], shuffle.has_masks)


def _one_local_piece(job: Job, sections: Sequence[Section], scratch: Path) -> Path:
    """Give a folder with all the training tokens, which can be read in any order."""
    if len(sections) == 1 and not is_url(sections[0].folder):
        return Path(sections[0].folder)
    with closing(Writer(scratch, TRAIN, job.layout)) as writer:
        copy_tokens(sections, 0, sections[-1].stop, Output(writer, MaskWriter(scratch, TRAIN)))
    return scratch


def _most_passages(shuffle: Shuffle, budget: int | None) -> int:
    """Give the most passages of a document that stay together in the shuffle."""
    total = sum(shuffle.amounts, Amount())
    output_bytes = total.size * (budget or total.tokens) // total.tokens
    passages = output_bytes // (_LEAST_PARTS * PASSAGE)
    return min(max(1, passages), _MOST_PASSAGES)


def _in_small_blocks(blocks: Iterable[Any]) -> Iterator[Any]:
    """Yield the same rows again, about _BLOCK tokens at a time."""
    for rows in blocks:
        block_numbers = running_total(rows["tokens"])[:-1] // _BLOCK
        yield from np.split(rows, np.flatnonzero(np.diff(block_numbers)) + 1)


def _gather(piece: Path, rows: Any, dtype: np.dtype[Any], shuffle: Shuffle) -> _Block:
    """Read the ids and the mask of some documents. A part that was cut off a document gets a BOS of its own."""
    bounds = running_total(rows["tokens"] + rows["lacks_bos"])
    places = bounds[:-1] + rows["lacks_bos"]
    ids = np.full(bounds[-1], shuffle.bos, dtype)
    read_spans(piece / f"{TRAIN}.bin", rows["start"], rows["tokens"], ids, places)
    mask = np.ones(bounds[-1] if shuffle.has_masks else 0, np.uint8)
    if any(section.mask_length for section in shuffle.sections):
        read_spans(piece / mask_name(TRAIN), rows["start"], rows["tokens"], mask, places)
    return _Block(rows, bounds, ids, mask)


def _cut_short(block: _Block, tokens: int, token_lengths: Ints) -> _Block:
    """Keep only a block's first `tokens`, which may end within a document."""
    documents = int(np.searchsorted(block.bounds, tokens))
    rows = block.rows[:documents].copy()
    bounds = np.append(block.bounds[:documents], tokens)
    if tokens < block.bounds[documents]:
        last_document = block.ids[bounds[-2] : tokens]
        rows["size"][-1] = max(0, token_lengths[last_document].sum())  # a mark alone has the length -1
    return _Block(rows, bounds, block.ids[:tokens], block.mask[:tokens])


def _record(block: _Block, first_token: int, written: Written, folder: Path) -> None:
    """Add a block to the account of each source, and to the list of its spans."""
    starts = block.bounds[:-1]
    lengths = np.diff(block.bounds)
    learnt = np.add.reduceat(block.mask, starts, dtype=np.int64) if len(block.mask) else lengths
    for source in np.unique(block.rows["source"]).tolist():
        own = block.rows["source"] == source
        if written.is_scattered:
            spans = np.empty(np.count_nonzero(own), SPAN_ROW)
            spans["start"] = first_token + starts[own]
            spans["before"] = written.amounts[source].tokens + running_total(lengths[own])[:-1]
            with open(folder / spans_name(source), "ab") as file:
                file.write(spans.tobytes())
        written.amounts[source] += Amount(
            tokens=int(lengths[own].sum()),
            documents=int(np.count_nonzero(own)),
            size=int(block.rows["size"][own].sum()),
            masked_out=int((lengths - learnt)[own].sum()),
        )
