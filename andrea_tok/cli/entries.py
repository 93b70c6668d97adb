"""`andrea-tok vocab`: listing and searching a tokenizer's entries."""

import json
import re
from collections.abc import Callable
from typing import Any, TypedDict

from ..errors import Error, check_whole
from ..measure.adapter import Adapter
from ..measure.loading import open_tokenizer
from ..splitting.marking import LEGEND
from ..vocabulary.entries import Entry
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
    if limit is not None:
        check_whole("--limit", limit, 1)

    def matches(row: Row) -> bool:
        if kind is not None and row["kind"] != kind:
            return False
        if ids is not None and not any(row["id"] in span for span in ids):
            return False
        as_shown = row["text"]
        as_it_is = bytes.fromhex(row["hex"]).decode("utf-8", "replace")
        forms = (as_shown, as_it_is)
        return any(search.casefold() in form.casefold() for form in forms) and any(map(pattern.search, forms))

    adapter = open_tokenizer(vocabulary)
    all_rows = [_row(adapter, token) for token in range(len(adapter.pieces))]
    found = list(filter(matches, all_rows))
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


def _row(adapter: Adapter, token: int) -> Row:
    piece = adapter.pieces[token]
    return Row(id=token, kind=Entry(piece).kind, bytes=len(piece), text=adapter.label(token), hex=piece.hex())
