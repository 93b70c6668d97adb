"""A report as one HTML file with nothing to fetch.

Users' text reaches it escaped, or as JSON that the script shows as text. No other script is allowed to run.
"""

import base64
import hashlib
from pathlib import Path
from typing import Any

from ..errors import require
from ..files import PathLike, head_of
from ..measure.audit import AuditResult
from ..measure.figures import Figures
from ..text.unicode import visible
from .drawing import Drawing
from .markup import tables_html
from .plots import pictures
from .verdict import JUNK_NAMES

_CHECKSUM = b"\n<!-- sha256 "  # a page ends with that of all before it, which shows an edit


def libraries() -> tuple[Any, Any]:
    return require("jinja2", "report", "an HTML page"), require("matplotlib.figure", "report", "an HTML page")


def render(verdict: str, drawing: Drawing) -> str:
    tokenizers = drawing.tokenizers
    jinja2, _ = libraries()
    page, script = (Path(__file__).with_name(name).read_text("utf-8") for name in ("page.html", "page.js"))
    html = str(
        jinja2.Environment(autoescape=True)
        .from_string(page)
        .render(
            title=drawing.title,
            verdict=visible(verdict),
            pictures=pictures(drawing),
            tables=tables_html(drawing.tables),
            samples={visible(name): figures.sample for name, figures in tokenizers.items() if figures.sample},
            segments=[[visible(name), _segments(figures)] for name, figures in tokenizers.items()],
            script=script,
            script_hash=base64.b64encode(hashlib.sha256(script.encode()).digest()).decode(),
        )
    )
    return html + _checksum_line(html.encode()).decode()


def _checksum_line(page: bytes) -> bytes:
    return b"%b%b -->\n" % (_CHECKSUM, hashlib.sha256(page).hexdigest().encode())


def _segments(figures: Figures) -> list[tuple[int, str, int, str]]:
    """The id, text and uses of each, and a note."""
    notes = [""] * figures.segments
    for place, (kind, source) in enumerate(figures.segment_notes if isinstance(figures, AuditResult) else ()):
        notes[place] = "; ".join(
            filter(None, [kind and f"junk: {JUNK_NAMES[kind]}", source and f"only in {visible(source)}"])
        )
    return list(zip(figures.segment_ids, figures.segment_labels, figures.segment_uses.tolist(), notes, strict=True))


def is_page(path: PathLike) -> bool:
    """Whether a file is a page of ours, unedited. One of release 0.3 has no checksum, and counts as unedited."""
    if b"<title>andrea-tok: " not in head_of(path, 500):
        return False
    page, mark, rest = Path(path).read_bytes().rpartition(_CHECKSUM)
    return not mark or mark + rest == _checksum_line(page)
