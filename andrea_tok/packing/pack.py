"""A corpus into token files."""

import re
import tempfile
from contextlib import ExitStack, closing
from fractions import Fraction
from functools import partial
from typing import Unpack

from .. import progress
from ..errors import Error, check_whole, warn
from ..files import PathLike
from ..native.threads import thread_map
from ..reading.corpus import open_corpus
from ..reading.exclusions import excluding
from ..reading.notes import Notes, some_of
from ..reading.options import ReadOptions
from ..reading.selection import Selection
from ..reading.sources import Inputs
from ..reading.units import Cutting
from ..tokenizer import Tokenizer, as_codec, as_tokenizer
from ..vocabulary.entries import AllowedSpecial, Vocabulary, marker_pattern
from . import manifest
from .batch_encoder import BatchEncoder
from .layouts import LLMC_SHARD, WRITERS, Layout
from .masks import MaskWriter
from .output import check_output, publish, staging
from .remote import encode_on_cluster
from .splits import SPLITS, Dealer


@progress.reported
def pack(
    vocabulary: Tokenizer | PathLike,
    inputs: Inputs,
    output: PathLike,
    format: str = "nanogpt",
    *,
    val: float = 0.0,
    name: str = "data",
    shard_size: int = LLMC_SHARD,
    allowed_special: AllowedSpecial = (),
    overwrite: bool = False,
    **options: Unpack[ReadOptions],
) -> manifest.Manifest:
    """Write token files for "nanogpt", "llmc" or "megatron" in a folder, and return their manifest.

    A share `val` of the passages, chosen by `seed`, goes to validation. `name` and `shard_size` are for llm.c's
    files. Where the text has the name of a special token in `allowed_special`, or of "all", it gets that token.
    With a chat vocabulary, conversations are laid out in its format, and each file of ids gets a loss mask.
    """
    tokenizer = as_tokenizer(vocabulary)
    codec = as_codec(tokenizer)
    layout = _checked_layout(format, tokenizer.vocab_size, name, shard_size)
    if not 0 <= val < 1:
        raise Error(f"the validation fraction must be at least 0 and under 1, not {val}")
    allowed = tuple(codec.vocabulary.allowed(allowed_special))
    new_encoder = partial(BatchEncoder, allowed=allowed, with_hashes=bool(val))
    doomed = check_output(output, layout, overwrite)
    own_file = None if isinstance(vocabulary, Tokenizer) else vocabulary
    options = excluding(excluding(options, output, own_file), *doomed, is_replaced=not overwrite)

    with ExitStack() as stack:
        cutting = Cutting(codec.vocabulary.rule, marker_pattern(allowed), codec.vocabulary.chat, is_for_encoding=True)
        corpus = stack.enter_context(open_corpus(inputs, options, cutting)).unweighted("pack")
        corpus.need_text("pack")
        stage, notes = stack.enter_context(staging(output)), Notes()
        writers = [stack.enter_context(closing(WRITERS[format](stage, split, layout))) for split in SPLITS]
        if corpus.cluster:
            stream = encode_on_cluster(corpus.cluster, tokenizer, new_encoder, corpus.units, stage, notes)
        else:
            stream = thread_map(new_encoder(codec), corpus.batches(notes), corpus.budget.threads)
        scratch = stack.enter_context(tempfile.TemporaryFile(dir=stage))
        masks = [MaskWriter(stage, split) for split in SPLITS]
        dealer = Dealer(writers, masks, Selection(Fraction(str(val)), corpus.seed), tokenizer.bos_id, scratch)
        with progress.stage("Packing", corpus.size, "B") as advance:
            dealer.deal(stream, advance)
        notes.warn()
        if not sum(dealer.sizes):
            raise corpus.no_text()
        dealer.warn_of_validation()
        _warn_of_special_tokens(codec.vocabulary, dealer.spelt, notes)
        has_masks = any(mask.is_used for mask in masks)
        for writer, mask in zip(writers, masks, strict=True):
            writer.finish()
            writer.close()
            if has_masks:
                mask.finish(writer.parts)
        paths = sorted(path for path in stage.iterdir() if not path.name.startswith("."))
        with progress.stage("Taking checksums"):
            files = list(thread_map(manifest.seal, paths, corpus.budget.threads))
        contents: manifest.Manifest = {
            "format": manifest.FORMAT,
            "version": manifest.VERSION if has_masks else 1,
            "layout": format,
            "fingerprint": tokenizer.fingerprint,
            "vocab_size": tokenizer.vocab_size,
            "bos_id": tokenizer.bos_id,
            "dtype": writers[0].dtype.name,
            "header_bytes": writers[0].header,
            "val": float(val),
            "seed": corpus.seed,
            "splits": {
                split: {"tokens": writer.tokens, "documents": writer.documents, "bytes": size, "parts": writer.parts}
                for split, writer, size in zip(SPLITS, writers, dealer.sizes, strict=True)
            },
            "files": {path.name: file for path, file in zip(paths, files, strict=True)},
        }
        publish(stage, contents, doomed)
    return contents


def _checked_layout(format: str, vocab_size: int, name: str, shard_size: int) -> Layout:
    if format not in WRITERS:
        raise Error(f"the format must be one of {', '.join(WRITERS)}, not {format!r}")
    if vocab_size > WRITERS[format].most_entries:
        raise Error(f"{format} files hold 16-bit ids, too few for {vocab_size:,} entries: use megatron")
    if not re.fullmatch(r"\w[\w.-]{0,99}", name):
        raise Error(f"the name {name!r} must be letters, digits, '.', '_' and '-'")
    for flag, is_given in (("--name", name != "data"), ("--shard-size", shard_size != LLMC_SHARD)):
        if is_given and format != "llmc":
            warn(f"{flag} does not apply to {format}, only to llmc")
    return Layout(format, vocab_size, name, check_whole("the shard size", shard_size, 1, 2**31 - 1))


def _warn_of_special_tokens(vocabulary: Vocabulary, spelt: set[int], notes: Notes) -> None:
    if names := [vocabulary.entries[token].name for token in sorted(spelt)]:
        warn(
            f"the text has {some_of(names)}, which is packed as ordinary text. To get the special token, "
            f"add --allow-special '{names[0]}' or --allow-special all"
        )
    if notes.has_flattened:
        advice = (
            "name only the field of the messages" if vocabulary.chat else "train or extend the vocabulary with --chat"
        )
        warn(f"conversations were packed as plain text, with no roles, EOS or loss mask: for a chat model, {advice}")
