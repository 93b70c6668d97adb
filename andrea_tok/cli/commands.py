"""One function for each command: a thin front on the Python function of the same name."""

import dataclasses
import json
import os
import time
from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from typing import TYPE_CHECKING, Any, cast

import andrea_tok as api

from .. import progress
from ..errors import Error, warn
from ..files import check_replaceable
from ..reading.exclusions import without_own_files
from ..reading.options import ReadOptions
from ..sizes import format_size
from ..tokenizer import as_codec
from ..vocabulary.file import has_our_head, is_unedited
from . import display
from .changes import extend as extend
from .changes import refit as refit
from .changes import trim as trim
from .training_summary import print_training_summary

if TYPE_CHECKING:
    from ..reports.report import Report

DEMO_SENTENCE = "The unbuffered readers were reinitialized automatically."
_DEMO_WORDS = ("unbuffered", "readers", "were", "reinitialized", "automatically")


@contextmanager
def _inputs(inputs: list[str] | None, demo: bool) -> Iterator[list[Any]]:
    if (inputs and demo) or not (inputs or demo):
        raise Error("give either INPUT or --demo")
    if inputs:
        yield inputs
        return
    from .demo import demo_inputs

    with demo_inputs() as paths:
        yield paths


def _check_one_size(options: dict[str, Any]) -> None:
    if {"segments", "vocab_size"} <= options.keys():
        raise Error("give -n or --vocab-size, not both")


def train(
    inputs: list[str] | None = None,
    output: str | None = None,
    demo: bool = False,
    overwrite: bool = False,
    **options: Any,
) -> None:
    started = time.perf_counter()
    compiling_before = progress.compiling_seconds
    _check_one_size(options)
    with _inputs(inputs, demo) as paths:
        if output is None and not demo:
            raise Error("say where to write the vocabulary, with -o VOCAB")
        if output is not None:
            check_replaceable(output, "a vocabulary", is_unedited, overwrite)
        tokenizer = api.train(paths, **without_own_files(options, output, is_replaced=not overwrite))
    if output is not None:
        tokenizer.save(output)
    print_training_summary(tokenizer)
    compiling = progress.compiling_seconds - compiling_before
    of_it = f", {compiling:.1f} s of it compiling" if compiling else ""
    display.line(f"time             {time.perf_counter() - started:.1f} s{of_it}")
    display.line(f"saved to         {output}" if output else "not saved        add -o VOCAB to keep it")
    if demo:
        display.line()
        display.pieces(tokenizer, DEMO_SENTENCE.encode())


def encode(
    vocabulary: str,
    file: str = "-",
    bos: bool = False,
    threads: int | None = None,
    allowed_special: Sequence[str] = (),
    dropout: float = 0.0,
    dropout_at: str | None = None,
    seed: int | None = None,
) -> None:
    from ..encoding.dropout import MORPHEMES, Dropout
    from . import streams

    if seed is not None and not dropout:
        warn("--seed does not apply without --dropout")
    if dropout_at and not dropout:
        warn("--dropout-at does not apply without --dropout")
        dropout_at = None
    sampling = Dropout.checked(dropout, dropout_at or MORPHEMES)
    streams.encode(api.load(vocabulary), file, bos, threads, allowed_special, sampling, seed)


def decode(vocabulary: str, file: str = "-", skip_invalid: bool = False, show_special: bool = False) -> None:
    from . import streams

    streams.decode(api.load(vocabulary), file, skip_invalid, show_special)


def show(vocabulary: str, text: str) -> None:
    display.pieces(api.load(vocabulary), os.fsencode(text))


def vocab(**options: Any) -> None:
    from . import entries

    entries.vocab(**options)


def morphs(inputs: list[str], words: list[str], fine: bool = False, **options: Any) -> None:
    splitter = api.MorphSplitter.fit(inputs, **options)
    for word in words:
        display.profile(splitter.split(word, fine=fine), splitter.profile(word, fine=fine))


def audit(as_json: bool = False, html: str | None = None, max_unused: float | None = None, **options: Any) -> None:
    for path in options["inputs"]:
        if _looks_like_a_tokenizer(path):
            warn(f"{path} looks like a tokenizer, and is read as text: to measure it too, give it with --against")
    report = api.audit(**_before_report(options, html))
    _deliver(report, as_json, html)
    if max_unused is not None and report.unused_percent > max_unused:
        raise Error(f"{report.unused_percent:.2f}% of the segments are unused, above --max-unused {max_unused:g}")


def _looks_like_a_tokenizer(path: str) -> bool:
    if not path.endswith(".json") or not os.path.isfile(path):
        return False
    return path.endswith("tokenizer.json") or has_our_head(path)


def compare(
    inputs: list[str] | None = None, demo: bool = False, as_json: bool = False, html: str | None = None, **options: Any
) -> None:
    _check_one_size(options)
    if demo:
        options.setdefault("words", _DEMO_WORDS)
    with _inputs(inputs, demo) as paths:
        report = api.compare(paths, **_before_report(options, html))
    _deliver(report, as_json, html)


def sweep(as_json: bool = False, html: str | None = None, **options: Any) -> None:
    report = api.sweep(**_before_report(options, html))
    _deliver(report, as_json, html)


def inspect(inputs: list[str], as_json: bool = False, **options: Any) -> None:
    from ..measure.inspection import inspect_inputs

    found = inspect_inputs(inputs, cast(ReadOptions, options))
    if as_json:
        print(json.dumps(dataclasses.asdict(found), indent=1))
    else:
        display.inspection(found)


def count(output: str, **options: Any) -> None:
    display.text_read(api.count(output=output, **options))
    display.line(f"saved to         {output} ({format_size(os.path.getsize(output))})")


def pack(output: str, **options: Any) -> None:
    manifest = api.pack(output=output, **options)
    for name, split in manifest["splits"].items():
        text = f"{format_size(split['bytes'])} of text in {split['documents']:,} documents"
        if "learnt" in split:
            text += f"; {split['learnt']:,} tokens to be learnt"
        display.line(f"{name:<6} {split['tokens']:,} tokens from {text}" if split["tokens"] else f"{name:<6} none")
    display.line(f"saved to {output}, for {manifest['layout']} with vocab_size {manifest['vocab_size']}")
    masks = [name for name in manifest["files"] if name.endswith(".mask")]
    if masks:
        display.line(f"with loss masks for the conversations, as in {masks[0]}")
    display.packed_sources(manifest)
    if "val" not in options:
        warn("there are no validation tokens, and nanoGPT and llm.c stop without them: --val 0.01 sets 1% aside")
    if manifest["layout"] == "llmc" and len(manifest["splits"]["train"]["parts"]) == 1:
        progress.say("llm.c takes one training shard, but modded-nanogpt needs several: --shard-size makes more")


def convert(**options: Any) -> None:
    for path in api.convert(**options):
        display.line(str(path))


def export(vocabulary: str, **options: Any) -> None:
    tokenizer = api.load(vocabulary)
    paths = api.export(tokenizer, **options)
    for path in paths:
        display.line(str(path))
    exported = as_codec(tokenizer).vocabulary
    if options["format"] == "hf" and (exported.marking or not exported.is_portable):
        progress.say("For transformers.js, export this vocabulary with --format hf-js")
    if options["format"] == "llmc":
        display.line(f"{paths[-1].with_name('gpt2_tokenizer.bin')}, the same under the name that llm.c opens")


def _before_report(options: Any, html: str | None) -> Any:
    """Find out before the long work whether the page can be written."""
    overwrite = options.pop("overwrite", False)
    if "save" in options:
        options["overwrite"] = overwrite
    if html is not None:
        from ..reports.page import is_page, require_libraries

        check_replaceable(html, "a page", is_page, overwrite)
        require_libraries()
    elif overwrite and "save" not in options:
        warn("--overwrite does not apply without --html or another output")
    return without_own_files(options, html, is_replaced=not overwrite)


def _deliver(report: "Report", as_json: bool, html: str | None) -> None:
    if html is not None:
        report.save_html(html)
        progress.say(f"Wrote {html}")
    if as_json:
        print(json.dumps(report.to_dict(), indent=1))
    else:
        print(report)
