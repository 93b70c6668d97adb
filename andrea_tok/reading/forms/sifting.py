"""Which of the files in a folder, a glob or an archive are text to learn from."""

import re
from collections.abc import Callable

from ...records.fields import usual_fields
from ...text.unicode import utf8
from ..input_file import InputFile, is_not_text
from ..streams import head_as_text, is_lfs_pointer
from .header import find_header
from .json_records import first_record

_OUR_OWN_JSON = re.compile(r'{\s*"format": "andrea-tok ')  # a vocabulary or a manifest, say


def reason_by_contents(file: InputFile, read_head: Callable[[], bytes]) -> str | None:
    """Return why to skip a file that the user did not name, or None. Its first bytes are read only if need be."""
    parsing = file.parsing
    if is_not_text(file, read_head):
        return "not text"
    if file.form == "tar":
        return "an archive (name it to read it)"
    if file.form not in ("csv", "json") or parsing.input_format:
        return None
    head = read_head()
    if is_lfs_pointer(head):
        return None  # reading it says what is wrong
    text = head_as_text(head, file)
    if file.form == "csv":
        has_text = find_header(text.splitlines(), parsing.fields)
        return None if has_text else "a table with no text column (name it, or set --field)"
    if _OUR_OWN_JSON.match(text):
        return "made by andrea-tok"
    if parsing.fields or file.compression or usual_fields(first_record(utf8(text)) or ()):
        return None
    return "JSON with no text field (set --field)"
