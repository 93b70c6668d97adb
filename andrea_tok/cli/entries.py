"""`andrea-tok vocab`: listing and searching a tokenizer's entries."""

import json
import re
from collections.abc import Callable
from typing import Any, TypedDict

from ..errors import Error, check_whole
from ..measure.loading import open_tokenizer
from ..splitting.marking import LEGEND
from . import display


class Row(TypedDict):
    id: int
    kind: str
    bytes: int
    text: str
    hex: str


_ORDERS: dict[str, Callable[[Row], Any]] = {
    "id": lambda row: row["id"],
    "length": lambda row: -row["bytes"],
    "text": lambda row: row["text"],
}


def vocab(
    vocabulary: str,
    search: str = "",
    regex: str = "",
    kind: str | None = None,
    ids: list[range] | None = None,
    sort: str = "id",
    limit: int | None = None,
    as_json: bool = False,
) -> None:
    try:
        pattern = re.compile(regex)
    except re.error as error:
        raise Error(f"--regex {regex!r} is not a regular expression: {error}") from error
    limit = limit if limit is None else check_whole("--limit", limit, 1)
    adapter, found = open_tokenizer(vocabulary), list[Row]()
    for token, piece in enumerate(adapter.pieces):
        row = Row(
            id=token,
            kind=("special", "byte", "segment")[min(2, len(piece))],
            bytes=len(piece),
            text=adapter.label(token),
            hex=piece.hex(),
        )
        forms = row["text"], piece.decode("utf-8", "replace")  # as it is shown, and as it is
        if (
            kind in (None, row["kind"])
            and (ids is None or any(token in span for span in ids))
            and any(search.casefold() in form.casefold() for form in forms)
            and any(map(pattern.search, forms))
        ):
            found.append(row)
    rows = sorted(found, key=_ORDERS[sort])[:limit]
    if as_json:
        print(json.dumps({"vocab_size": len(adapter.pieces), "matches": len(found), "entries": rows}, indent=1))
        return
    display.line(f"{'id':>7}  kind     bytes  text")
    for row in rows:
        display.line(f'{row["id"]:>7}  {row["kind"]:<8} {row["bytes"]:>5}  "{row["text"]}"')
    shown = f"; the first {len(rows):,} are shown" if len(rows) < len(found) else ""
    display.line(f"{len(found):,} of {len(adapter.pieces):,} entries{shown}")
    if adapter.marking:
        display.line(LEGEND)
