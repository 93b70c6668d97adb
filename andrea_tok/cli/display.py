"""Results for a person. Users' text is always printed as text, never read as markup or control codes."""

import math
import sys
from collections.abc import Sequence
from typing import TYPE_CHECKING

from ..sizes import format_size
from ..text.terminal import Table, printable, table_lines
from ..tokenizer import Tokenizer
from ..vocabulary.summary import TextSummary

if TYPE_CHECKING:
    from ..measure.inspection import InputSummary, Inspection
    from ..morphology.splitter import Letter
    from ..packing.manifest import Manifest

_LONGEST_BAR = 20  # characters


def line(text: str = "") -> None:
    print(printable(text))


def table(title: str, header: list[str], rows: list[list[str]], notes: Sequence[str] = ()) -> None:
    for text in table_lines(Table(title, header, rows, notes)):
        print(text)


def text_read(summary: TextSummary) -> None:
    line(f"text read        {format_size(summary['bytes'])} in {summary['documents']:,} documents")
    if len(summary["sources"]) < 2:
        return
    for source in summary["sources"]:
        weight = f", weighted to {source['weight']:.1%}" if "weight" in source else ""
        share = f"{format_size(source['bytes'])}, {source['share']:.1%} of the text"
        line(f"                 {source['name']}: {share}{weight}")


def pieces(tokenizer: Tokenizer, text: bytes) -> None:
    for text_line in str(tokenizer.show(text)).split("\n"):
        line(text_line)


def profile(morphs: list[str], letters: list["Letter"]) -> None:
    """The evidence for a word's cuts. A row's cut comes after its letter."""
    title = f"{''.join(morphs)} = {' + '.join(morphs)}"
    if not letters:
        line(title)
        return
    most_variety = max(max(letter.successors, letter.predecessors, 1) for letter in letters)
    block = "█" if sys.stdout.encoding.lower().startswith("utf") else "#"

    def bar(variety: int) -> str:
        length = math.ceil(variety * _LONGEST_BAR / most_variety)
        return f"{variety:>3} {block * length}"

    rows = []
    for letter, following in zip(letters, [*letters[1:], None], strict=True):
        row = [letter.letter, bar(letter.successors)]
        if following and following.strength is not None:
            row += [bar(following.predecessors), f"{following.strength:+.1f}", "cut" if following.starts_morph else ""]
        rows.append(row)
    table(title, ["", "successors of the start", "predecessors of the rest", "strength", ""], rows)


def inspection(found: "Inspection") -> None:
    from ..reading.sources import skipped_lines

    for summary in found.inputs:
        weight = f", weighted to {summary.weight:.1%}" if summary.weight else ""
        line(summary.name + weight)
        for label, value in _facts_about(summary):
            if value:
                line(f"  {label:<10} {value}")
    for text in skipped_lines(found.skipped):
        line(text)
    for message in found.warnings:
        line(f"warning: {message}")


def _facts_about(summary: "InputSummary") -> list[tuple[str, str]]:
    about = "about " if summary.is_estimate else ""
    stored = f", {format_size(summary.bytes_on_disk)} as stored" if summary.bytes_on_disk else ""
    return [
        ("form", ", ".join(summary.forms)),
        ("field", ", ".join(summary.fields)),
        ("not read", ", ".join(summary.unread)),
        ("files", f"{summary.files:,}{stored}"),
        ("documents", f"{about}{summary.documents:,}"),
        ("text", f"{about}{format_size(summary.bytes)}"),
        ("first", summary.first_document),
        *(("warning", message) for message in summary.warnings),
        *(("error", message) for message in summary.errors),
    ]


def packed_sources(manifest: "Manifest") -> None:
    """A table of the sources, if there are several or they were packed to a budget of tokens."""
    train = manifest["splits"]["train"]
    val = manifest["splits"]["val"]
    has_budget = "epochs" in train["sources"][0]
    if len(train["sources"]) == 1 and not has_budget:
        return
    header = ["source", "weight", "share", "train tokens", "val tokens"]
    notes = ["A share is of the bytes of training text."]
    if has_budget:
        header.append("repeats")
        notes.append("Repeats are how many times a source's training text is in the files: 1.00 is all of it once.")
    rows = []
    for source, held_out in zip(train["sources"], val["sources"], strict=True):
        share = source["bytes"] / max(1, train["bytes"])
        row = [
            source["name"],
            f"{source['weight']:.1%}",
            f"{share:.1%}",
            f"{source['tokens']:,}",
            f"{held_out['tokens']:,}",
        ]
        if has_budget:
            row.append(f"{source['epochs']:,.2f}")
        rows.append(row)
    table("Sources", header, rows, notes)
