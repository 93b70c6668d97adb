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
_UNIX = 3  # in a zip archive, the system that made an entry
# What reading a damaged archive, or a header of the wrong shape, can raise.
_DAMAGE = (zipfile.BadZipFile, EOFError, ValueError, KeyError, TypeError, AttributeError, RuntimeError, ArithmeticError)


def write_counts(counted: CorpusCounts, path: PathLike) -> None:
    pools = [counted.pools[key] for key in sorted(counted.pools)]
    header = {
        "format": FORMAT,
        "version": VERSION,
        "split_rule": counted.rule.name,
        "pools": [_pool_header(pool) for pool in pools],
    }
    with atomic(path) as file, zipfile.ZipFile(file, "w") as archive:
        archive.writestr(_member(COUNTS_HEADER), json.dumps(header, indent=1))
        for number, pool in enumerate(pools):
            for partition in range(PARTITIONS):
                counts = pool.store.partitions(partition, partition + 1)
                if counts.size:
                    archive.writestr(_member(f"{number}/{partition}"), counts.to_bytes())


def _pool_header(pool: Pool) -> dict[str, Any]:
    sources = {
        name: {"bytes": size.bytes, "documents": size.documents, "encoded": size.encoded}
        for name, size in sorted(pool.sources.items())
    }
    return {"share": str(pool.share) if pool.share else None, "sources": sources}


def _member(name: str) -> zipfile.ZipInfo:
    """Return an entry that says nothing of the time or the system, so that the file is the same everywhere."""
    member = zipfile.ZipInfo(name)
    member.create_system = _UNIX
    return member


def read_counts(file: InputFile, counted: CorpusCounts, source: Source, among: int) -> None:
    """Add a counts file to the counts. It belongs to `source`, and the corpus has `among` sources in all."""
    with _opened(file) as (archive, header):
        if header["split_rule"] != counted.rule.name:
            theirs = rule_named(header["split_rule"]).flags
            ours = counted.rule.flags
            raise Error(f"it was counted with {theirs}, and this job needs {ours}: count the text again with those")
        for number, about in enumerate(header["pools"]):
            sources = _sources(about)
            share = Fraction(about["share"]) if about["share"] else None
            if source.share and share:
                raise Error("the counts of a mix cannot be a source in another mix")
            first_name = min(sources)
            if share:  # the file is the counts of a mix, whose sources keep their pools
                pool = counted.pool(first_name, share, among=len(header["pools"]))
            else:
                pool = counted.pool(source.name, source.share, among)
            for name, size in sources.items():
                pool.note(source.name if source.share else name, size)
            bytes_in_blocks = _read_blocks(archive, f"{number}/", pool, counted)
            if bytes_in_blocks != sum(size.bytes for size in sources.values()):
                raise ValueError("its chunks do not add up to its header")


def stored_size(file: InputFile) -> TextSize:
    """Return how much text a counts file stands for, from its header alone."""
    with _opened(file) as (_, header):
        sizes = [size for pool in header["pools"] for size in _sources(pool).values()]
        return sum(sizes, TextSize())


def _sources(pool: Any) -> dict[str, TextSize]:
    """Read the sources of one pool of a header. A size that is no whole number raises a TypeError."""
    sizes = {}
    for name, about in pool["sources"].items():
        sizes[name] = TextSize(
            bytes=operator.index(about["bytes"]),
            documents=operator.index(about["documents"]),
            encoded=operator.index(about.get("encoded", 0)),
        )
    return sizes


@contextmanager
def _opened(file: InputFile) -> Iterator[tuple[zipfile.ZipFile, Any]]:
    """Give the archive and its header. Any damage that is met within the block becomes an Error that names the file."""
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
    except _DAMAGE as error:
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
