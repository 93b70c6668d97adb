"""Several tokenizers on one text, side by side."""

from collections.abc import Callable, Mapping
from typing import TypeVar

from ..measure.figures import Figures
from ..text.terminal import Table
from .drawing import Chart, percent
from .meanings import notes_on

_Figures = TypeVar("_Figures", bound=Figures)
_NO_GAP = 0.0005  # it would show as 0.0%

# For each row of a table, how to write a tokenizer's cell.
ROWS: dict[str, Callable[[Figures], str]] = {
    "segments": lambda figures: f"{figures.segments:,}",
    "bytes per token": lambda figures: f"{figures.bytes_per_token:.3f}",
    "unused": lambda figures: f"{figures.unused_percent:.1f}%",
    "unused MB": lambda figures: f"{figures.costs['unused'].megabytes:.1f}",
    "unreachable": lambda figures: f"{figures.unreachable_segments:,}",
    "rare": lambda figures: f"{figures.rare_segments:,}",
    "tokens per word": lambda figures: f"{figures.tokens_per_word.value:.3f}",
    "split words": lambda figures: percent(figures.split_word_tokens),
    "split distinct words": lambda figures: percent(figures.split_word_types),
    "single bytes": lambda figures: percent(figures.single_bytes),
    "Renyi efficiency": lambda figures: f"{figures.renyi_efficiency:.3f}",
    "lost text": lambda figures: percent(figures.lost_text),
    "unknown tokens": lambda figures: percent(figures.unknown_tokens),
}


def side_by_side(title: str, named: Mapping[str, _Figures], rows: Mapping[str, Callable[[_Figures], str]]) -> Table:
    cells = [[label, *map(cell, named.values())] for label, cell in rows.items()]
    return Table(title, ["", *named], cells, notes_on(rows))


def charts(named: Mapping[str, Figures]) -> list[Chart]:
    bytes_per_token = [figures.bytes_per_token for figures in named.values()]
    unused = [figures.unused_percent for figures in named.values()]
    return [
        Chart("Bytes per token (more is better)", list(named), bytes_per_token),
        Chart("Unused segments, % (less is better)", list(named), unused),
    ]


def standing(name: str, ours: Figures, other_name: str, other: Figures) -> str:
    """How one tokenizer does beside another that is ready-made, and so may have any size."""
    gap = other.bytes_per_token / ours.bytes_per_token - 1 if ours.bytes_per_token else 0
    if abs(gap) < _NO_GAP:
        tokens = "about as many tokens as"
    elif gap > 0:
        tokens = f"{gap:.1%} more tokens than"
    else:
        tokens = f"{-gap:.1%} fewer tokens than"
    lost = f" {other_name} drops or changes {percent(other.lost_text)} of the text." if other.lost_text.part else ""
    return (
        f"{name} needs {tokens} {other_name}, with {ours.vocab_size:,} entries to its {other.vocab_size:,}, and leaves "
        f"{ours.unused_percent:.1f}% of its segments unused to its {other.unused_percent:.1f}%.{lost}"
    )
