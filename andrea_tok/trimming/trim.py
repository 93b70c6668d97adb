"""`trim`: from a vocabulary or a model, and a text, to a smaller one."""

import dataclasses
import os
import warnings
from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import dataclass
from typing import Unpack

import numpy as np

from .. import progress
from ..errors import Error, InputWarning, warn
from ..files import PathLike
from ..measure.adapter import Adapter, OwnAdapter
from ..measure.hugging_face import HuggingFaceAdapter
from ..measure.loading import model_cutting, model_files, open_tokenizer
from ..measure.model_files import ModelFiles
from ..native.arrays import Flags, Ints
from ..reading.corpus import Corpus, open_corpus
from ..reading.decorator import reads_corpus
from ..reading.exclusions import without_own_files
from ..reading.notes import Notes
from ..reading.options import ReadOptions, check_options
from ..reading.sources import Inputs
from ..reading.units import Cutting
from ..tokenizer import Tokenizer, as_codec, as_tokenizer, check_new_vocabulary
from .folder import check_output, drafting
from .keeping import Target, kept_entries
from .model import LoadedModel
from .uses import count_uses, frame_texts, uses_in
from .vocabulary import kept_in_vocabulary, trimmed_vocabulary
from .weights import checked_folder, quiet_transformers


@dataclass(frozen=True)
class Trim:
    """What `trim` kept, and how many tokens the text takes before and after."""

    tokenizer: Tokenizer | None  # None for a Hugging Face model, which is in the output folder
    kept_ids: list[int]  # the old id of each new id
    old_size: int
    unused_kept: int  # segments that stay though the text never gives them, such as merge steps
    tokens_before: int
    tokens_after: int
    parameters_before: int | None = None  # of a model
    parameters_after: int | None = None


@reads_corpus
def trim(
    vocabulary: Tokenizer | PathLike,
    inputs: Inputs,
    output: PathLike | None = None,
    *,
    min_count: int = 1,
    vocab_size: int | None = None,
    overwrite: bool = False,
    **options: Unpack[ReadOptions],
) -> Trim:
    """Drop the entries that `inputs` do not need, from one of our vocabularies or from a Hugging Face model.

    >>> trim("andrea-8449-v2", "books/").tokenizer
    >>> trim("distilbert/distilgpt2", "chats.jsonl", "small-model/")

    By default the text is cut into the same pieces as before.

    Args:
        vocabulary: A tokenizer, the file or name of one, or a model's folder or name on the hub.
        inputs: The text that it must serve: files, folders, URLs, a `Mix`, or documents in memory.
        output: A file for a vocabulary. A model needs a folder.
        min_count: Also drop the entries that the text needs fewer times than this.
        vocab_size: Keep exactly this many entries, in place of `min_count`.
        overwrite: Whether to replace an output that is not as andrea-tok wrote it.
    """
    check_options(options)
    target = Target(min_count, vocab_size)
    if not isinstance(vocabulary, Tokenizer | str | os.PathLike):
        raise Error("trim rewrites a model's files, so give its folder or its name on the hub, not a loaded object")
    if not isinstance(vocabulary, Tokenizer):
        options = without_own_files(options, vocabulary)
    options = without_own_files(options, output, is_replaced=not overwrite)
    adapter = open_tokenizer(vocabulary)
    files = model_files(vocabulary)
    if not isinstance(adapter, HuggingFaceAdapter):
        if output is not None:
            check_new_vocabulary(output, vocabulary, overwrite)
        return _trim_vocabulary(as_tokenizer(vocabulary), inputs, output, target, options)
    if not adapter.is_byte_level_bpe:
        raise Error(f"the tokenizer of {vocabulary} is {adapter.kind}, and trim takes only a byte-level BPE")
    if files is None:
        raise Error(f"{vocabulary} is only a tokenizer: give its model's folder, so that the model's rows follow it")
    if output is None:
        raise Error("trimming a model needs an output folder")
    return _trim_model(adapter, files, inputs, output, target, overwrite, options)


def _trim_vocabulary(
    old: Tokenizer, inputs: Inputs, output: PathLike | None, target: Target, options: ReadOptions
) -> Trim:
    adapter = OwnAdapter(old)
    cutting = Cutting.of(as_codec(old).vocabulary)
    with _opened(inputs, options, cutting, rereads=target.may_recut) as corpus:
        uses = _first_reading(adapter, corpus)
        with _without_input_warnings():
            is_kept = kept_in_vocabulary(old, uses, target, corpus)
        new = trimmed_vocabulary(old, is_kept)
        result = _result(adapter, OwnAdapter(new), uses, is_kept, corpus)
    if is_kept.all():
        warn("no entry was dropped, so the new vocabulary is the old one")
    if output is not None:
        new.save(output)
    return dataclasses.replace(result, tokenizer=new)


def _trim_model(
    stored: HuggingFaceAdapter,
    files: ModelFiles,
    inputs: Inputs,
    output: PathLike,
    target: Target,
    overwrite: bool,
    options: ReadOptions,
) -> Trim:
    cutting = model_cutting(stored, files)
    with _opened(inputs, options, cutting, rereads=True) as corpus, quiet_transformers() as transformers:
        corpus.need_text("trimming a model")
        with progress.stage("Loading the model"):
            folder = checked_folder(files)
            check_output(output, folder, overwrite)
            model = LoadedModel(transformers, files, folder, stored)
        size = model.bpe.size
        parameters = model.parameters
        uses = _resized(_first_reading(stored, corpus), size)
        is_kept = _kept_in_model(model, uses, target, corpus, cutting)
        name = os.path.basename(folder.resolve()) if files.is_local else files.name
        record = {"model": name, "vocab_size": size, "kept_ids": np.flatnonzero(is_kept).tolist()}
        with drafting(output, record) as draft:
            with progress.stage("Writing the model"):
                trimmed = model.write_trimmed(is_kept, draft)
            result = _result(stored, trimmed, uses, is_kept, corpus)
    return dataclasses.replace(result, parameters_before=parameters, parameters_after=model.parameters)


def _kept_in_model(model: LoadedModel, uses: Ints, target: Target, corpus: Corpus, cutting: Cutting) -> Flags:
    """Choose a model's entries. `uses` are by the stored tokenizer, and any other way to load it counts too."""
    size = model.bpe.size
    is_required = model.required()
    for adapter in model.adapters:
        is_required |= _resized(uses_in(adapter, frame_texts(cutting.chat)), size) > 0
    stored, *others = model.adapters
    for adapter in others:
        uses = np.maximum(uses, _resized(count_uses(adapter, corpus, Notes()), size))
    return kept_entries(uses, is_required, _resized(stored.lengths, size), model.bpe.steps, target)


@contextmanager
def _opened(inputs: Inputs, options: ReadOptions, cutting: Cutting, rereads: bool) -> Iterator[Corpus]:
    if options.get("scheduler") is not None:
        warn("--scheduler does not apply to trim, which reads the text on this machine")
    with open_corpus(inputs, {**options, "scheduler": None}, cutting, rereads=rereads) as corpus:
        yield corpus


def _first_reading(adapter: Adapter, corpus: Corpus) -> Ints:
    notes = Notes()
    uses = count_uses(adapter, corpus, notes)
    notes.warn()
    return uses


@contextmanager
def _without_input_warnings() -> Iterator[None]:
    """Silence the warnings about the input, which the first reading has given."""
    with warnings.catch_warnings():
        warnings.simplefilter("ignore", InputWarning)
        yield


def _result(old: Adapter, new: Adapter, uses: Ints, is_kept: Flags, corpus: Corpus) -> Trim:
    is_segment = _resized(old.lengths, len(uses)) > 1
    is_recut = not is_kept[uses > 0].all()
    with _without_input_warnings():
        new_uses = count_uses(new, corpus, Notes()) if is_recut else uses[is_kept]
    return Trim(
        tokenizer=None,
        kept_ids=np.flatnonzero(is_kept).tolist(),
        old_size=len(uses),
        unused_kept=int((is_segment[is_kept] & (new_uses == 0)).sum()),
        tokens_before=int(uses.sum()),
        tokens_after=int(new_uses.sum()),
    )


def _resized(values: Ints, size: int) -> Ints:
    """Cut or pad an array to `size`. The ways to load a tokenizer can differ by a few added tokens at the end."""
    return np.pad(values[:size], (0, max(0, size - len(values))))
