"""Results for a person. Users' text is always printed as text, never read as markup or control codes."""

import itertools
import shutil
import sys
from collections.abc import Iterator, Sequence
from typing import TYPE_CHECKING

from ..sizes import format_size
from ..splitting.marking import LEGEND
from ..text.unicode import visible
from ..tokenizer import Tokenizer, as_codec
from ..vocabulary.summary import TextSummary

if TYPE_CHECKING:
    from ..measure.inspection import Inspection
    from ..morphology.splitter import Letter
    from ..packing.manifest import Manifest

_BAR = 20
_PIPE_WIDTH = 80  # where there is no terminal to fit
_GAP, _FOLDED = 3, 24  # between columns; the width that a column of long texts can be folded to


def line(text: str = "") -> None:
    _print(visible(text))


def _print(text: str) -> None:
    print(_encodable(text))


def _encodable(text: str) -> str:
    """What the terminal's encoding lacks becomes an escape."""
    return text.encode(sys.stdout.encoding, "backslashreplace").decode(sys.stdout.encoding)


def _printable(text: str) -> str:
    return _encodable(visible(text))


def _width() -> int:
    return shutil.get_terminal_size().columns if sys.stdout.isatty() else _PIPE_WIDTH


def table(title: str, header: Sequence[str], rows: Sequence[Sequence[str]], notes: Sequence[str] = ()) -> None:
    """One that is too wide comes in several parts, each with the first column."""
    from rich import box
    from rich.console import Console
    from rich.table import Column, Table

    if not rows:
        return
    columns = [[_printable(cell) for cell in column] for column in itertools.zip_longest(header, *rows, fillvalue="")]
    console = Console(markup=False, emoji=False, highlight=False, width=_width())
    line()
    paragraph(title)
    for number, part in enumerate(_parts(columns)):
        heads = (Column(column[0], overflow="fold") for column in part)
        grid = Table(*heads, box=box.SIMPLE_HEAD, show_edge=False, pad_edge=False)
        for row in list(zip(*part, strict=True))[1:]:
            grid.add_row(*row)
        with console.capture() as capture:
            console.print(grid)
        for text in [""] * (number > 0) + capture.get().splitlines():
            _print(text.rstrip())
    for note in [""] * bool(notes) + list(notes):
        paragraph(note, "  ")


def _parts(columns: list[list[str]]) -> Iterator[list[list[str]]]:
    from rich.cells import cell_len

    def width(part: list[list[str]]) -> int:
        return sum(min(_FOLDED, max(map(cell_len, column))) + _GAP for column in part) - _GAP

    part = columns[:2]
    for column in columns[2:]:
        if width([*part, column]) > _width():
            yield part
            part = columns[:1]
        part.append(column)
    yield part


def paragraph(text: str, indent: str = "") -> None:
    from rich.console import Console
    from rich.text import Text

    for part in Text(_printable(text)).wrap(Console(), max(1, _width() - len(indent))):
        _print((indent + part.plain).rstrip())


def text_read(summary: TextSummary) -> None:
    line(f"text read        {format_size(summary['bytes'])} in {summary['documents']:,} documents")
    for source in summary["sources"] if len(summary["sources"]) > 1 else []:
        weight = f", weighted to {source['weight']:.1%}" if "weight" in source else ""
        share = f"{format_size(source['bytes'])}, {source['share']:.1%} of the text"
        line(f"                 {source['name']}: {share}{weight}")


def pieces(tokenizer: Tokenizer, text: bytes) -> None:
    ids = tokenizer.encode(text)
    vocabulary = as_codec(tokenizer).vocabulary
    line("|".join(vocabulary.shown(tokenizer.token_bytes(token)) for token in ids))
    line(" ".join(map(str, ids)))
    line(f"{len(text):,} bytes in {len(ids):,} tokens")
    if vocabulary.marking:
        line(LEGEND)


def profile(morphs: list[str], letters: list["Letter"]) -> None:
    """The evidence for a word's cuts. A row's cut comes after its letter."""
    most = max((max(letter.successors, letter.predecessors) for letter in letters), default=0) or 1
    block = "█" if sys.stdout.encoding.lower().startswith("utf") else "#"

    def bar(variety: int) -> str:
        return f"{variety:>3} {block * -(-variety * _BAR // most)}"

    rows = []
    for letter, following in zip(letters, [*letters[1:], None], strict=False):
        row = [letter.letter, bar(letter.successors)]
        if following and following.strength is not None:
            row += [bar(following.predecessors), f"{following.strength:+.1f}", "cut" if following.starts_morph else ""]
        rows.append(row)
    title = f"{''.join(morphs)} = {' + '.join(morphs)}"
    if not rows:
        line(title)
    table(title, ["", "successors of the start", "predecessors of the rest", "strength", ""], rows)


def inspection(found: "Inspection") -> None:
    from ..reading.sources import skipped_lines

    for item in found.inputs:
        about = "about " * item.is_estimate
        line(item.name + (f", weighted to {item.weight:.1%}" if item.weight else ""))
        rows = [
            ("form", ", ".join(item.forms)),
            ("field", ", ".join(item.fields)),
            ("not read", ", ".join(item.unread)),
            (
                "files",
                f"{item.files:,}" + (f", {format_size(item.bytes_on_disk)} as stored" if item.bytes_on_disk else ""),
            ),
            ("documents", f"{about}{item.documents:,}"),
            ("text", about + format_size(item.bytes)),
            ("first", item.first_document),
            *(("warning", message) for message in item.warnings),
            *(("error", message) for message in item.errors),
        ]
        for label, value in rows:
            if value:
                line(f"  {label:<10} {value}")
    for text in (*skipped_lines(found.skipped), *(f"warning: {message}" for message in found.warnings)):
        line(text)


def packed_sources(manifest: "Manifest") -> None:
    """For several sources, or one with a budget of tokens."""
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
        rows.append([*row, f"{source['epochs']:,.2f}"] if has_budget else row)
    table("Sources", header, rows, notes)
