"""A report's tables and samples as HTML, for a notebook and for the page. Users' text is always escaped."""

import html
from collections.abc import Iterable, Mapping

from ..measure.figures import Figures
from ..text.terminal import Table
from ..text.token_view import JOINED_LEGEND, pieces_html
from ..text.unicode import visible

_CELL_STYLE = "text-align: left; white-space: pre-wrap"
_SAMPLES_STYLE = (  # side by side
    "display: grid; grid-auto-flow: column; grid-auto-columns: minmax(14rem, 1fr); gap: 1rem; "
    "overflow: auto; max-height: 32rem"
)


def escaped(text: str) -> str:
    return html.escape(visible(text))


def tables_html(tables: Iterable[Table]) -> str:
    return "\n".join(_table(table) for table in tables if table.rows)


def _table(table: Table) -> str:
    header = _row("th", table.header)
    rows = "".join(_row("td", row) for row in table.rows)
    notes = "<br>".join(map(escaped, table.notes))
    return (
        f"<h3>{escaped(table.title)}</h3>"
        f'<div class="scroll"><table><thead>{header}</thead><tbody>{rows}</tbody></table></div>'
        f"<p><small>{notes}</small></p>"
    )


def _row(tag: str, cells: list[str]) -> str:
    cells_html = "".join(f'<{tag} style="{_CELL_STYLE}">{escaped(cell)}</{tag}>' for cell in cells)
    return f"<tr>{cells_html}</tr>"


def samples_html(tokenizers: Mapping[str, Figures]) -> str:
    """The same text as each tokenizer cuts it. It is empty if the corpus gave no sample."""
    sampled = {name: figures for name, figures in tokenizers.items() if figures.sample}
    if not sampled:
        return ""
    sections = "".join(
        f"<div><strong>{escaped(name)}</strong>: {len(figures.sample)} tokens{pieces_html(figures.sample_pieces)}</div>"
        for name, figures in sampled.items()
    )
    has_joined = any(piece.is_joined for figures in sampled.values() for piece in figures.sample_pieces)
    legend = f"<p><small>{JOINED_LEGEND}.</small></p>" if has_joined else ""
    return f'<h3>Text in tokens</h3><div class="samples" style="{_SAMPLES_STYLE}">{sections}</div>{legend}'
