"""A report as a notebook draws it: the verdict, the plots, a sample in tokens, and the tables."""

from ..errors import Error, require
from ..text.token_view import notebook_html
from .drawing import Drawing
from .markup import escaped, samples_html, tables_html
from .plots import pictures

_PICTURE_STYLE = "width: 100%; max-width: 60rem"


def report_html(verdict: str, drawing: Drawing) -> str:
    parts = [
        f"<p>{escaped(verdict)}</p>",
        _plots_html(drawing),
        samples_html(drawing.tokenizers),
        tables_html(drawing.tables),
    ]
    return notebook_html("".join(parts))


def _plots_html(drawing: Drawing) -> str:
    try:
        require("matplotlib.figure", "report", "Drawing the plots")
    except Error as error:
        return f"<p><small>{escaped(str(error))}</small></p>"
    return "".join(
        f'<h3>{heading}</h3><img src="{data_url}" alt="{heading}" style="{_PICTURE_STYLE}">'
        for heading, data_url in pictures(drawing).items()
    )
