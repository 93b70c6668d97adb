# /// script
# dependencies = ["unicodedata2==16.0.0", "regex==2024.11.6"]
# ///
"""Write the frozen Unicode 16.0 tables: `uv run scripts/unicode_tables.py`.

Both pinned packages carry the Unicode 16.0 database. General categories come from the first;
White_Space, scripts and simple case folding from the second.
"""

import itertools
import json
from pathlib import Path

import regex
import unicodedata2
from regex import _regex, _regex_core

TARGET = Path(__file__).parent.parent / "andrea_tok/text/unicode16.json"
CHARACTERS = "".join(map(chr, range(0x110000)))
WHITE_SPACE = set(regex.findall(r"\p{White_Space}", CHARACTERS))


def split_class(character):
    if character in "\r\n":
        return "newline"
    if character in WHITE_SPACE:
        return "blank"
    return {"L": "letter", "M": "letter", "N": "number"}.get(unicodedata2.category(character)[0], "other")


def is_printable(character):
    return character == " " or unicodedata2.category(character)[0] not in "CZ"


def scripts():
    names = {}
    for alias, number in _regex_core.PROPERTIES["SCRIPT"][1].items():
        names.setdefault(number, alias.title())  # the full name comes before its abbreviations
    found = ["Unknown"] * len(CHARACTERS)
    for name in names.values():
        for run in regex.finditer(rf"\p{{Script={name}}}+", CHARACTERS):
            found[run.start() : run.end()] = [name] * len(run[0])
    return found


def fold_shift(character):
    if character == "I":  # regex leaves it alone for the sake of Turkish; the standard folding does not
        return ord("i") - ord("I")
    return ord(_regex.fold_case(regex.I | regex.U, character)) - ord(character)


def runs(values):
    """Run-length form: the value of each run, and how many code points it covers."""
    pairs = [(value, len(list(run))) for value, run in itertools.groupby(values)]
    return {"values": [value for value, _ in pairs], "lengths": [length for _, length in pairs]}


def main():
    assert unicodedata2.unidata_version == "16.0.0"
    tables = {
        "class": runs(map(split_class, CHARACTERS)),
        "mark": runs(unicodedata2.category(character)[0] == "M" for character in CHARACTERS),
        "printable": runs(map(is_printable, CHARACTERS)),
        "script": runs(scripts()),
        "fold": runs(map(fold_shift, CHARACTERS)),
    }
    lines = [f'"{name}":{json.dumps(table, separators=(",", ":"))}' for name, table in tables.items()]
    TARGET.write_text("{\n" + ",\n".join(lines) + "\n}\n", encoding="ascii", newline="\n")


if __name__ == "__main__":
    main()
