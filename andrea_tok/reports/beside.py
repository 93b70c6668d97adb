"""Several tokenizers on one text, side by side."""

from collections.abc import Callable, Mapping
from typing import TypeVar

from ..measure.figures import Figures
from .drawing import Chart, Table, percent
from .meanings import notes_on

_Row = TypeVar("_Row", bound=Figures)
ROWS: dict[str, Callable[[Figures], str]] = {
    "segments": lambda f: f"{f.segments:,}",
    "bytes per token": lambda f: f"{f.bytes_per_token:.3f}",
    "unused": lambda f: f"{f.unused_percent:.1f}%",
    "unused MB": lambda f: f"{f.costs['unused'].megabytes:.1f}",
    "unreachable": lambda f: f"{f.unreachable_segments:,}",
    "rare": lambda f: f"{f.rare_segments:,}",
    "tokens per word": lambda f: f"{f.tokens_per_word.value:.3f}",
    "split words": lambda f: percent(f.split_word_tokens),
    "split distinct words": lambda f: percent(f.split_word_types),
    "single bytes": lambda f: percent(f.single_bytes),
    "Renyi efficiency": lambda f: f"{f.renyi_efficiency:.3f}",
    "lost text": lambda f: percent(f.lost_text),
    "unknown tokens": lambda f: percent(f.unknown_tokens),
}


def side_by_side(title: str, named: Mapping[str, _Row], rows: Mapping[str, Callable[[_Row], str]]) -> Table:
    return Table(
        title, ["", *named], [[label, *map(cell, named.values())] for label, cell in rows.items()], notes_on(rows)
    )


def charts(named: Mapping[str, Figures]) -> list[Chart]:
    return [
        Chart("Bytes per token (more is better)", list(named), [f.bytes_per_token for f in named.values()]),
        Chart("Unused segments, % (less is better)", list(named), [f.unused_percent for f in named.values()]),
    ]


def standing(name: str, ours: Figures, other_name: str, other: Figures) -> str:
    """How one tokenizer does beside another that is ready-made, and so may have any size."""
    gap = other.bytes_per_token / ours.bytes_per_token - 1 if ours.bytes_per_token else 0
    tokens = (
        "about as many tokens as"
        if abs(gap) < 0.0005
        else f"{abs(gap):.1%} {'more' if gap > 0 else 'fewer'} tokens than"
    )
    lost = f" {other_name} drops or changes {percent(other.lost_text)} of the text." if other.lost_text.part else ""
    return (
        f"{name} needs {tokens} {other_name}, with {ours.vocab_size:,} entries to its {other.vocab_size:,}, and leaves "
        f"{ours.unused_percent:.1f}% of its segments unused to its {other.unused_percent:.1f}%.{lost}"
    )
