"""Which of the files in a folder, a glob or an archive are text to learn from."""

import re
from collections.abc import Callable

from ...records.fields import usual_fields
from ...text.unicode import utf8
from ..input_file import InputFile, is_not_text
from ..streams import is_lfs_pointer
from .delimited import find_header
from .json_records import first_record


def reason_to_skip(file: InputFile, head: Callable[[], bytes]) -> str | None:
    """Why a file that the user did not name is passed over. `head` reads its first bytes."""
    parsing = file.parsing
    if is_not_text(file, head):
        return "not text"
    if file.form == "tar":
        return "an archive (name it to read it)"
    if file.form not in ("csv", "json") or parsing.input_format:
        return None
    start = head()
    if is_lfs_pointer(start):
        return None  # reading it says what is wrong
    text = start.decode(parsing.encoding or "utf-8", "replace").removeprefix("\ufeff")
    if file.form == "csv":
        has_text = find_header(text.splitlines(), parsing.fields)
        return None if has_text else "a table with no text column (name it, or set --field)"
    if re.match(r'{\s*"format": "andrea-tok ', text):
        return "made by andrea-tok"
    if parsing.fields or file.compression or usual_fields(first_record(utf8(text)) or ()):
        return None
    return "JSON with no text field (set --field)"
