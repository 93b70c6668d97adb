"""A text in its tokens, for a person to look at.

A token can hold part of a character: `á` may be the two tokens 0xC3 and 0xA1. Neither can be read alone, so such tokens
are shown together, as one piece.
"""

import html
import itertools
from collections.abc import Callable, Sequence
from typing import NamedTuple

_BACKGROUNDS = ("#fde3b8", "#d3eed0", "#ecd7f2", "#cfe3f7")  # pale, and taken in turn
_TEXT_STYLE = (  # the colour is set, since a dark theme's light text would not show on those backgrounds
    "font: 13px/1.8 ui-monospace, monospace; color: #1f2933; white-space: pre-wrap; overflow-wrap: anywhere"
)
_JOINED_STYLE = "; border-bottom: 2px dotted #52606d"
_LINE_BREAK = "\\n"  # as `visible` writes it
_MOST_JOINED_NAMED = 3
JOINED_LEGEND = "Dots underline tokens that split a character, which are shown together. Point at a piece for its ids"


class Piece(NamedTuple):
    """What is shown as one: a token, or several tokens that share a character."""

    text: str  # safe to show
    ids: list[int]

    @property
    def is_joined(self) -> bool:
        return len(self.ids) > 1


def readable_pieces(
    ids: Sequence[int], bytes_of: Sequence[bytes], label: Callable[[int], str], shown: Callable[[bytes], str]
) -> list[Piece]:
    """Join the tokens that share a character. `label` shows one token, and `shown` the bytes of several."""
    text = b"".join(bytes_of[token] for token in ids)
    character_bounds = _character_bounds(text)
    pieces = []
    waiting: list[int] = []
    start = 0
    end = 0
    for token in ids:
        waiting.append(token)
        end += len(bytes_of[token])
        if end in character_bounds:
            pieces.append(Piece(label(token) if len(waiting) == 1 else shown(text[start:end]), waiting))
            waiting = []
            start = end
    return pieces


def _character_bounds(text: bytes) -> set[int]:
    """The offsets that are not inside a character. A stray byte counts as a character."""
    characters = text.decode("utf-8", "surrogateescape")
    widths = (len(character.encode("utf-8", "surrogateescape")) for character in characters)
    return set(itertools.accumulate(widths, initial=0))


def pieces_html(pieces: Sequence[Piece]) -> str:
    """Each piece on a colour, with its ids as a tooltip. The styles are inline, since notebooks drop style sheets."""
    spans = []
    for piece, background in zip(pieces, itertools.cycle(_BACKGROUNDS)):
        ids = " ".join(map(str, piece.ids))
        style = f"background: {background}"
        if piece.is_joined:
            style += _JOINED_STYLE
        spans.append(f'<span style="{style}" title="{ids}">{html.escape(piece.text)}</span>')
        if piece.text.endswith(_LINE_BREAK):
            spans.append("<br>")
    return f'<div class="tokens" style="{_TEXT_STYLE}">{"".join(spans)}</div>'


def notebook_html(inner: str) -> str:
    """Wrap HTML so that Jupyter does not read the text between two dollar signs as mathematics."""
    return f'<div class="tex2jax_ignore mathjax_ignore">{inner}</div>'


class TokenView:
    """What `Tokenizer.show` returns. A notebook draws it in colour, and `print` puts bars between the tokens."""

    def __init__(self, pieces: list[Piece], text_bytes: int, legend: str = "") -> None:
        self._pieces = pieces
        self._ids = [token for piece in pieces for token in piece.ids]
        self._joined = [piece for piece in pieces if piece.is_joined]
        self._summary = f"{text_bytes:,} bytes in {len(self._ids):,} tokens"
        self._legend = legend

    def __repr__(self) -> str:
        lines = [
            "|".join(piece.text for piece in self._pieces),
            " ".join(map(str, self._ids)),
            self._summary,
        ]
        if self._joined:
            counts = dict.fromkeys(f'"{piece.text}" is {len(piece.ids)}' for piece in self._joined)
            examples = ", ".join(itertools.islice(counts, _MOST_JOINED_NAMED))
            lines.append(f"Tokens that split a character are shown together: {examples}")
        if self._legend:
            lines.append(self._legend)
        return "\n".join(lines)

    def _repr_html_(self) -> str:
        notes = [self._summary]
        if self._joined:
            notes.append(JOINED_LEGEND)
        if self._legend:
            notes.append(self._legend)
        return notebook_html(f"{pieces_html(self._pieces)}<small>{html.escape('. '.join(notes))}.</small>")
