"""A verdict and tables as HTML, for a notebook and for the page. It needs no extra."""

import html
from collections.abc import Iterable

from ..text.unicode import visible
from .drawing import Table

_PLAIN = 'style="text-align: left; white-space: pre-wrap"'


def fragment(verdict: str, tables: Iterable[Table]) -> str:
    """The classes keep Jupyter from reading the text between two dollar signs as mathematics."""
    return f'<div class="tex2jax_ignore mathjax_ignore"><p>{_text(verdict)}</p>{tables_html(tables)}</div>'


def tables_html(tables: Iterable[Table]) -> str:
    return "\n".join(_table(table) for table in tables if table.rows)


def _table(table: Table) -> str:
    rows = "".join(_row("td", row) for row in table.rows)
    notes = "<br>".join(map(_text, table.notes))
    return (
        f'<h3>{_text(table.title)}</h3><div class="scroll"><table><thead>{_row("th", table.header)}</thead>'
        f"<tbody>{rows}</tbody></table></div><p><small>{notes}</small></p>"
    )


def _row(tag: str, cells: list[str]) -> str:
    return "<tr>" + "".join(f"<{tag} {_PLAIN}>{_text(cell)}</{tag}>" for cell in cells) + "</tr>"


def _text(text: str) -> str:
    return html.escape(visible(text))
