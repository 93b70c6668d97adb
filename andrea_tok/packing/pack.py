"""A corpus into token files."""

import os
import re
from contextlib import ExitStack
from fractions import Fraction
from typing import Unpack

from .. import progress
from ..errors import Error, check_whole, warn
from ..files import PathLike
from ..reading.corpus import open_corpus
from ..reading.exclusions import excluding
from ..reading.notes import Notes, some_of
from ..reading.options import ReadOptions
from ..reading.selection import Selection
from ..reading.sources import Inputs
from ..reading.units import Cutting
from ..storage.access import is_url
from ..tokenizer import Tokenizer, as_codec
from ..vocabulary.entries import AllowedSpecial, Vocabulary
from ..vocabulary.markers import marker_pattern
from . import manifest
from .job import Job
from .layouts import LEAST_BATCH, LLMC_SHARD, WRITERS, Layout
from .pipeline import Packed, run_pipeline
from .splits import SPLITS
from .stage import files_to_replace, staging
from .written import Written

_LEAK = 0.01  # a smaller share of repeats hardly moves the loss


@progress.reported
def pack(
    vocabulary: Tokenizer | PathLike,
    inputs: Inputs,
    output: PathLike,
    format: str = "nanogpt",
    *,
    val: float = 0.0,
    name: str = "data",
    shard_size: int | None = None,
    allowed_special: AllowedSpecial = (),
    overwrite: bool = False,
    **options: Unpack[ReadOptions],
) -> manifest.Manifest:
    """Write token files for "nanogpt", "llmc" or "megatron" in a folder or at a URL, and return their manifest.

    A share `val` of the passages, chosen by `seed`, goes to validation. `name` starts the names of llm.c's
    files. `shard_size` is in tokens: 100 million for llm.c, and one file for Megatron, unless it is given.
    Where the text has the name of a special token in `allowed_special`, or of "all", it gets that token.
    With a chat vocabulary, conversations are laid out in its format, and each file of ids gets a loss mask.
    """
    codec = as_codec(vocabulary)
    layout = _checked_layout(format, len(codec.lengths), name, shard_size)
    if not 0 <= val < 1:
        raise Error(f"the validation fraction must be at least 0 and under 1, not {val}")
    allowed = codec.vocabulary.allowed(allowed_special)
    doomed = files_to_replace(output, layout, overwrite)
    options = excluding(options, None if isinstance(vocabulary, Tokenizer) else vocabulary)
    if not is_url(os.fspath(output)):
        options = excluding(excluding(options, output), *doomed, is_replaced=not overwrite)

    cutting = Cutting(codec.vocabulary.rule, marker_pattern(allowed), codec.vocabulary.chat, is_for_encoding=True)
    with open_corpus(inputs, options, cutting) as weighted, ExitStack() as stack:
        corpus, cluster, notes = weighted.unweighted("pack"), weighted.cluster, Notes(is_packing=True)
        corpus.need_text("pack")
        job = Job(
            stack.enter_context(staging(output, doomed)), layout, Selection(Fraction(str(val)), corpus.seed), allowed
        )
        packed = run_pipeline(job, codec, corpus, notes)
        notes.warn()
        if not any(split.total.size for split in packed.splits.values()):
            raise corpus.no_text()
        _warn_of_splits(packed, format, val)
        _warn_of_special_tokens(codec.vocabulary, packed.specials_left_as_text, notes)
        paths = dict(sorted((path.partition("/")[2], path) for path in packed.files))
        has_masks = any(name.endswith(".mask") for name in paths)
        contents: manifest.Manifest = {
            "format": manifest.FORMAT,
            "version": manifest.VERSION if has_masks else 1,
            "layout": format,
            "fingerprint": codec.vocabulary.fingerprint,
            "vocab_size": layout.vocab_size,
            "bos_id": codec.vocabulary.bos_id,
            "dtype": layout.dtype.name,
            "header_bytes": layout.writer.header,
            "val": float(val),
            "seed": corpus.seed,
            "splits": {name: _described(split, has_masks) for name, split in packed.splits.items()},
            "files": {name: packed.files[path] for name, path in paths.items()},
        }
        job.stage.publish(list(paths.values()), contents, cluster.map if cluster else map)
    return contents


def _described(split: Written, has_masks: bool) -> manifest.ManifestSplit:
    total = split.total
    described: manifest.ManifestSplit = {
        "tokens": total.tokens,
        "documents": total.documents,
        "bytes": total.size,
        "parts": split.parts,
    }
    if has_masks:
        described["learnt"] = total.tokens - total.masked_out
    return described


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


def _warn_of_splits(packed: Packed, format: str, val: float) -> None:
    tokens = [split.total.tokens for split in packed.splits.values()]
    if val and not all(tokens):
        warn(f"the text is too short to split: there are no {SPLITS[tokens.index(0)]} tokens")
    elif val and tokens[1] < LEAST_BATCH:
        warn(f"the validation split has only {tokens[1]:,} tokens, too little to measure on: raise --val")
    if (leak := packed.leak) and leak.share >= _LEAK:
        warn(
            f"the validation split leaks: {leak.share:.0%} of its tokens ({leak.passages:,} of {leak.checked:,} "
            "documents or passages) are also in the training split, so its loss will look too good. "
            "Remove duplicates from the input"
        )
    for name, split in packed.splits.items():
        if format == "llmc" and (short := [part["name"] for part in split.parts if part["tokens"] < LEAST_BATCH]):
            advice = "--val" if name == "val" and len(split.parts) == 1 else "--shard-size, or give more text"
            warn(f"llm.c stops at a shard that holds less than a batch, as {short[0]} does: raise {advice}")


def _warn_of_special_tokens(vocabulary: Vocabulary, left_as_text: set[int], notes: Notes) -> None:
    if names := [vocabulary.entries[token].name for token in sorted(left_as_text)]:
        warn(
            f"the text has {some_of(names)}, which is packed as ordinary text. To get the special token, "
            f"add --allow-special '{names[0]}' or --allow-special all"
        )
    if notes.has_flattened:
        advice = (
            "give each message a role, and name only their field"
            if vocabulary.chat
            else "train or extend the vocabulary with --chat"
        )
        warn(f"conversations were packed as plain text, with no roles, EOS or loss mask: for a chat model, {advice}")
