"""A corpus into token files."""

import os
import shutil
from contextlib import ExitStack
from fractions import Fraction
from typing import Unpack

from ..errors import Error
from ..files import PathLike
from ..reading.corpus import open_corpus
from ..reading.decorator import reads_corpus
from ..reading.exclusions import without_own_files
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
from .layouts import checked_layout
from .manifest import Manifest
from .pipeline import run_pipeline
from .stage import Mapper, files_to_replace, staging


@reads_corpus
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
    """Write token files for a trainer, and return their manifest.

    >>> pack(tok, "books/", "tokens/", val=0.01)

    The sources follow each other, each once, unless `shuffle` or `tokens` is given. With a chat vocabulary,
    conversations are laid out in its format, and each file of ids gets a loss mask.

    Args:
        vocabulary: A tokenizer, or the file or name of one.
        inputs: The text: files, folders, URLs, a `Mix`, or documents in memory.
        output: A folder or a URL.
        format: "nanogpt", "llmc" or "megatron".
        val: The share of the passages that goes to validation. `seed` chooses them.
        tokens: How many training tokens to write, such as "6M". They are shuffled, and follow the mix's weights,
            so a source may be repeated.
        shuffle: Whether to spread the sources' training documents evenly through the files.
        name: What the names of llm.c's files start with.
        shard_size: The tokens in a file. By default llm.c has 100 million, and Megatron one file.
        allowed_special: The special tokens that the text may spell by name, or "all".
        overwrite: Whether to replace files that are not as an earlier run left them.
    """
    codec = as_codec(vocabulary)
    layout = checked_layout(format, len(codec.lengths), name, shard_size)
    if not 0 <= val < 1:
        raise Error(f"the validation fraction must be at least 0 and under 1, not {val}")
    budget = None if tokens is None else parse_count("the number of tokens", tokens)
    allowed = codec.vocabulary.allowed(allowed_special)
    to_replace = files_to_replace(output, layout, overwrite)
    vocabulary_file = None if isinstance(vocabulary, Tokenizer) else vocabulary
    options = without_own_files(options, vocabulary_file)
    if not is_url(os.fspath(output)):
        options = without_own_files(options, output)
        options = without_own_files(options, *to_replace, is_replaced=not overwrite)

    cutting = Cutting(codec.vocabulary.rule, marker_pattern(allowed), codec.vocabulary.chat, is_for_encoding=True)
    with open_corpus(inputs, options, cutting) as corpus, ExitStack() as stack:
        corpus.need_text("pack")
        job = Job(
            stage=stack.enter_context(staging(output, to_replace)),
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
        mapper: Mapper = corpus.cluster.map if corpus.cluster else map
        job.stage.publish(list(packed.paths.values()), manifest, mapper)
    return manifest


def _check_room(job: Job) -> None:
    """Refuse a budget that the disk cannot hold: a slip of one letter, 6G for 6M, would fill it."""
    if not job.tokens or is_url(job.stage.path):
        return
    needed = job.tokens * job.layout.dtype.itemsize
    free = shutil.disk_usage(job.stage.path).free
    if needed > free:
        raise Error(f"{job.tokens:,} tokens take {format_size(needed)}, and the output has {format_size(free)} free")
