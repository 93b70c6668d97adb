"""The counts file: a zip archive of a JSON header and blocks of chunks. docs/formats.md describes it."""

import json
import operator
import zipfile
from collections.abc import Iterator
from contextlib import contextmanager
from fractions import Fraction
from typing import Any

from ..errors import Error
from ..files import PathLike, atomic
from ..reading.corpus import Source
from ..reading.input_file import COUNTS_HEADER, InputFile, Span
from ..reading.notes import Notes
from ..reading.streams import opened, with_random_access
from ..splitting.rules import rule_named
from .corpus_counts import CorpusCounts, Pool, TextSize
from .counts import OCCURRENCES, PARTITIONS, PASSAGES, SPREAD, Counts
from .tracing import without_passages

FORMAT = "andrea-tok counts"
VERSION = 2  # in version 1, encoded data counted in the passages, so they were never 0


def write_counts(counted: CorpusCounts, path: PathLike) -> None:
    pools = [counted.pools[key] for key in sorted(counted.pools)]
    header = {
        "format": FORMAT,
        "version": VERSION,
        "split_rule": counted.rule.name,
        "pools": [
            {
                "share": pool.share and str(pool.share),
                "sources": {
                    name: {"bytes": size.bytes, "documents": size.documents, "encoded": size.encoded}
                    for name, size in sorted(pool.sources.items())
                },
            }
            for pool in pools
        ],
    }
    with atomic(path) as file, zipfile.ZipFile(file, "w") as archive:
        archive.writestr(_member(COUNTS_HEADER), json.dumps(header, indent=1))
        for number, pool in enumerate(pools):
            for partition in range(PARTITIONS):
                counts = pool.store.partitions(partition, partition + 1)
                if counts.size:
                    archive.writestr(_member(f"{number}/{partition}"), counts.to_bytes())


def _member(name: str) -> zipfile.ZipInfo:
    """An entry that says nothing of the time or the system, so that the file is the same everywhere."""
    member = zipfile.ZipInfo(name)
    member.create_system = 3
    return member


def read_counts(file: InputFile, counted: CorpusCounts, source: Source, among: int) -> None:
    """Add a counts file to the counts. It belongs to a source, which is one of `among`."""
    with _opened(file) as (archive, header):
        if header["split_rule"] != counted.rule.name:
            theirs, ours = rule_named(header["split_rule"]).flags, counted.rule.flags
            raise Error(f"it was counted with {theirs}, and this job needs {ours}: count the text again with those")
        for number, about in enumerate(header["pools"]):
            sources = _sources(about)
            share = Fraction(about["share"]) if about["share"] else None
            if source.share and share:
                raise Error("the counts of a mix cannot be a source in another mix")
            own = (min(sources), share, len(header["pools"]))
            pool = counted.pool(*own) if share else counted.pool(source.name, source.share, among)
            for name, extent in sources.items():
                pool.note(source.name if source.share else name, extent)
            if _read_blocks(archive, f"{number}/", pool, counted) != sum(sources.values(), TextSize()).bytes:
                raise ValueError("its chunks do not add up to its header")


def stored_size(file: InputFile) -> TextSize:
    """How much text a counts file stands for, from its header alone."""
    with _opened(file) as (_, header):
        return sum((size for pool in header["pools"] for size in _sources(pool).values()), TextSize())


def _sources(pool: Any) -> dict[str, TextSize]:
    sizes = {}
    for name, about in pool["sources"].items():
        numbers = about["bytes"], about["documents"], about.get("encoded", 0)
        sizes[name] = TextSize(*map(operator.index, numbers))
    return sizes


@contextmanager
def _opened(file: InputFile) -> Iterator[tuple[zipfile.ZipFile, Any]]:
    damage = (
        zipfile.BadZipFile,
        EOFError,
        ValueError,
        KeyError,
        TypeError,
        AttributeError,
        RuntimeError,
        ArithmeticError,
    )
    try:
        with opened(Span(file), Notes()) as stream, with_random_access(stream, file) as raw:
            archive = zipfile.ZipFile(raw)
            header = json.loads(archive.read(COUNTS_HEADER))
            if header["version"] > VERSION:
                raise Error(f"it has a later format (version {header['version']}): upgrade andrea-tok")
            if header["format"] != FORMAT or header["version"] not in range(1, VERSION + 1):
                raise ValueError("its header is not one of ours")
            yield archive, header
    except Error as error:
        raise Error(f"{file.name}: {error}") from error
    except damage as error:
        raise Error(f"the counts file {file.name} is cut off or damaged: {error}") from error


def _read_blocks(archive: zipfile.ZipFile, prefix: str, pool: Pool, counted: CorpusCounts) -> int:
    """Add a pool's blocks, and return the bytes of text that they stand for."""
    size = 0
    for name in archive.namelist():
        if name.startswith(prefix):
            counts = Counts.from_bytes(archive.read(name))
            if (counts.sums[:, PASSAGES] < 0).any() or (counts.sums[:, [OCCURRENCES, SPREAD]] < 1).any():
                raise ValueError("a count is not positive")
            if (counts.chunks.lengths > counted.rule.capped.longest_chunk).any():
                raise ValueError("a block has wrong lengths")
            size += int(counts.sums[:, OCCURRENCES] @ counts.chunks.lengths)
            pool.store.add(without_passages(counts) if counted.is_traced else counts)
    return size
