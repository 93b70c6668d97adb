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
from .markup import samples_html, tables_html
from .plots import pictures
from .verdict import JUNK_NAMES

_CHECKSUM = b"\n<!-- sha256 "  # a page ends with the checksum of all that comes before, which shows an edit
_TITLE_WITHIN = 500  # bytes from the start of a page


def require_libraries() -> Any:
    """Say which extra is missing, if one is. It returns Jinja."""
    jinja2 = require("jinja2", "report", "an HTML page")
    require("matplotlib.figure", "report", "an HTML page")
    return jinja2


def render(verdict: str, drawing: Drawing) -> str:
    environment = require_libraries().Environment(autoescape=True)
    template = environment.from_string(_file_beside("page.html"))
    script = _file_beside("page.js")
    html: str = template.render(
        title=drawing.title,
        verdict=visible(verdict),
        pictures=pictures(drawing),
        tables=tables_html(drawing.tables),
        samples=samples_html(drawing.tokenizers),
        segments=[[visible(name), _segment_rows(figures)] for name, figures in drawing.tokenizers.items()],
        script=script,
        script_hash=base64.b64encode(hashlib.sha256(script.encode()).digest()).decode(),
    )
    return html + _checksum_line(html.encode()).decode()


def _file_beside(name: str) -> str:
    return Path(__file__).with_name(name).read_text("utf-8")


def _checksum_line(page: bytes) -> bytes:
    return b"%b%b -->\n" % (_CHECKSUM, hashlib.sha256(page).hexdigest().encode())


def _segment_rows(figures: Figures) -> list[tuple[int, str, int, str]]:
    """The id, text, uses and note of each segment, as page.js reads them."""
    notes = [""] * figures.segments
    if isinstance(figures, AuditResult):
        notes = [_note(junk_kind, sole_user) for junk_kind, sole_user in figures.segment_notes]
    return list(zip(figures.segment_ids, figures.segment_labels, figures.segment_uses.tolist(), notes, strict=True))


def _note(junk_kind: str, sole_user: str) -> str:
    parts = []
    if junk_kind:
        parts.append(f"junk: {JUNK_NAMES[junk_kind]}")
    if sole_user:
        parts.append(f"only in {visible(sole_user)}")
    return "; ".join(parts)


def is_page(path: PathLike) -> bool:
    """Whether a file is a page of ours, unedited. A page of release 0.3 has no checksum, and counts as unedited."""
    if b"<title>andrea-tok: " not in head_of(path, _TITLE_WITHIN):
        return False
    page, mark, rest = Path(path).read_bytes().rpartition(_CHECKSUM)
    return not mark or mark + rest == _checksum_line(page)
