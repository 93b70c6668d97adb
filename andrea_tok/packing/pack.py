"""A corpus into token files."""

import os
import re
import shutil
from contextlib import ExitStack
from fractions import Fraction
from typing import Unpack

from .. import progress
from ..errors import Error, check_whole, warn
from ..files import PathLike
from ..reading.corpus import open_corpus
from ..reading.exclusions import excluding
from ..reading.options import ReadOptions
from ..reading.selection import Selection
from ..reading.sources import Inputs
from ..reading.units import Cutting
from ..sizes import format_size, parse_count
from ..storage.access import is_url
from ..tokenizer import Tokenizer, as_codec
from ..vocabulary.entries import AllowedSpecial
from ..vocabulary.markers import marker_pattern
from . import cautions
from .description import manifest_of
from .job import Job
from .layouts import LLMC_SHARD, WRITERS, Layout
from .manifest import Manifest
from .pipeline import run_pipeline
from .stage import files_to_replace, staging


@progress.reported
def pack(
    vocabulary: Tokenizer | PathLike,
    inputs: Inputs,
    output: PathLike,
    format: str = "nanogpt",
    *,
    val: float = 0.0,
    tokens: int | str | None = None,
    shuffle: bool = False,
    name: str = "data",
    shard_size: int | None = None,
    allowed_special: AllowedSpecial = (),
    overwrite: bool = False,
    **options: Unpack[ReadOptions],
) -> Manifest:
    """Write token files for "nanogpt", "llmc" or "megatron" in a folder or at a URL, and return their manifest.

    A share `val` of the passages, chosen by `seed`, goes to validation. `name` starts the names of llm.c's
    files. `shard_size` is in tokens: 100 million for llm.c, and one file for Megatron, unless it is given.
    Where the text has the name of a special token in `allowed_special`, or of "all", it gets that token.
    With a chat vocabulary, conversations are laid out in its format, and each file of ids gets a loss mask.

    The sources follow each other, each once. `shuffle` spreads their training documents evenly through the files.
    `tokens`, such as "6M", shuffles too, and writes that many at the mix's weights, repeating a source if it must.
    """
    codec = as_codec(vocabulary)
    layout = _checked_layout(format, len(codec.lengths), name, shard_size)
    if not 0 <= val < 1:
        raise Error(f"the validation fraction must be at least 0 and under 1, not {val}")
    budget = None if tokens is None else parse_count("the number of tokens", tokens)
    allowed = codec.vocabulary.allowed(allowed_special)
    doomed = files_to_replace(output, layout, overwrite)
    options = excluding(options, None if isinstance(vocabulary, Tokenizer) else vocabulary)
    if not is_url(os.fspath(output)):
        options = excluding(excluding(options, output), *doomed, is_replaced=not overwrite)

    cutting = Cutting(codec.vocabulary.rule, marker_pattern(allowed), codec.vocabulary.chat, is_for_encoding=True)
    with open_corpus(inputs, options, cutting) as corpus, ExitStack() as stack:
        corpus.need_text("pack")
        job = Job(
            stage=stack.enter_context(staging(output, doomed)),
            layout=layout,
            selection=Selection(Fraction(str(val)), corpus.seed),
            allowed=allowed,
            is_shuffled=bool(shuffle or budget),
            tokens=budget,
        )
        _check_room(job)
        packed = run_pipeline(job, codec, corpus)
        manifest = manifest_of(job, packed, codec.vocabulary)
        cautions.warn_of_splits(manifest, packed.leak)
        cautions.warn_of_repeats(manifest)
        if corpus.is_mix:
            cautions.warn_of_the_mix(job, corpus, manifest)
        cautions.warn_of_special_tokens(codec.vocabulary, packed.specials_left_as_text, packed.notes)
        job.stage.publish(list(packed.paths.values()), manifest, corpus.cluster.map if corpus.cluster else map)
    return manifest


def _checked_layout(format: str, vocab_size: int, name: str, shard_size: int | None) -> Layout:
    if format not in WRITERS:
        raise Error(f"the format must be one of {', '.join(WRITERS)}, not {format!r}")
    if vocab_size > WRITERS[format].most_entries:
        raise Error(f"{format} files hold 16-bit ids, too few for {vocab_size:,} entries: use megatron")
    if not re.fullmatch(r"\w[\w.-]{0,99}", name):
        raise Error(f"the name {name!r} must be letters, digits, '.', '_' and '-'")
    if name != "data" and format != "llmc":
        warn(f"--name does not apply to {format}, only to llmc")
    size = 0 if shard_size is None else check_whole("the shard size", shard_size, 1, 2**31 - 1)
    if size and format == "nanogpt":
        warn("--shard-size does not apply to nanogpt, only to llmc and megatron")
    return Layout(format, vocab_size, name, size or LLMC_SHARD * (format == "llmc"))


def _check_room(job: Job) -> None:
    """A budget can be any number, and a slip of one letter would fill the disk."""
    if not job.tokens or is_url(job.stage.path):
        return
    needed = job.tokens * job.layout.dtype.itemsize
    free = shutil.disk_usage(job.stage.path).free
    if needed > free:
        raise Error(f"{job.tokens:,} tokens take {format_size(needed)}, and the output has {format_size(free)} free")
