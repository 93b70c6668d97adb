"""The commands that make one vocabulary from another."""

from typing import TYPE_CHECKING, Any

import andrea_tok as api

from ..files import check_replaceable
from ..reading.exclusions import without_own_files
from ..tokenizer import Tokenizer, as_codec, check_new_vocabulary
from ..vocabulary.file import is_unedited
from . import display

if TYPE_CHECKING:
    from ..training.change import Change

_CARRY_OVER = "pack your text again; andrea_tok.move_embeddings carries a model's rows over"
_ADDED_SHOWN = 12  # segments
_SWAPPED_SHOWN = 8


def extend(vocabulary: str, output: str, overwrite: bool = False, **options: Any) -> None:
    check_replaceable(output, "a vocabulary", is_unedited, overwrite)
    old = api.load(vocabulary)
    options = without_own_files(options, vocabulary)
    options = without_own_files(options, output, is_replaced=not overwrite)
    result = api.extend(old, **options)
    new = result.tokenizer
    new.save(output)
    display.line(f"entries    {old.vocab_size} -> {new.vocab_size}; every old id is kept")
    if result.segments:
        first_few = _quoted(result.segments[:_ADDED_SHOWN], new)
        display.line(f"segments   {len(result.segments):,} from id {old.vocab_size}: {first_few}")
    for name, token in list(new.special_tokens.items())[len(old.special_tokens) :]:
        display.line(f"special    {name} is id {token}")
    for label, change in (("new text", result.new_text), ("old text", result.old_text)):
        if change:
            display.line(f"{label}   {_gain(change)}")
    display.line(f"saved to   {output}")


def refit(vocabulary: str, output: str, overwrite: bool = False, **options: Any) -> None:
    check_new_vocabulary(output, vocabulary, overwrite)
    result = api.refit(vocabulary, **without_own_files(options, output, is_replaced=not overwrite))
    result.tokenizer.save(output)
    size = result.tokenizer.vocab_size
    swapped = len(result.added)
    display.line(f"entries    {size:,} as before: {swapped:,} segments swapped, and every other id kept")
    if swapped:
        display.line(f"dropped    {_quoted(result.dropped[:_SWAPPED_SHOWN], result.tokenizer)}")
        display.line(f"added      {_quoted(result.added[:_SWAPPED_SHOWN], result.tokenizer)}")
        display.line(f"this text  {_gain(result.text)}")
    display.line(f"saved to   {output}")
    if swapped:
        display.line(f"next       {_CARRY_OVER}")


def trim(output: str, **options: Any) -> None:
    result = api.trim(output=output, **options)
    unused = ""
    if result.unused_kept:
        unused = f", with {result.unused_kept:,} that this text never gives, such as merge steps"
    display.line(f"entries     {result.old_size:,} -> {len(result.kept_ids):,}{unused}")
    if result.parameters_before and result.parameters_after:
        fewer = 1 - result.parameters_after / result.parameters_before
        display.line(f"parameters  {result.parameters_before:,} -> {result.parameters_after:,}, {fewer:.1%} fewer")
    if result.tokens_after == result.tokens_before:
        display.line(f"this text   {result.tokens_after:,} tokens, as before")
    else:
        more = result.tokens_after / result.tokens_before - 1
        display.line(f"this text   {result.tokens_before:,} -> {result.tokens_after:,} tokens, {more:+.1%}")
    display.line(f"saved to    {output}")
    if len(result.kept_ids) < result.old_size:
        display.line("other text  still encodes, but some of it in smaller pieces than a trained model knows")
        next_step = _CARRY_OVER if result.tokenizer else "the ids are new, so encode your text again"
        display.line(f"next        {next_step}")


def _quoted(segments: list[bytes], tokenizer: Tokenizer) -> str:
    vocabulary = as_codec(tokenizer).vocabulary
    return " ".join(f'"{vocabulary.shown(segment)}"' for segment in segments)


def _gain(change: "Change") -> str:
    before = change.bytes / change.tokens_before
    after = change.bytes / change.tokens_after
    return (
        f"{before:.3f} -> {after:.3f} bytes per token, {1 - before / after:.1%} fewer tokens; "
        f"{change.recut_bytes / change.bytes:.1%} of it is cut differently"
    )
