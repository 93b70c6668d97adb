# /// script
# dependencies = ["unicodedata2==16.0.0", "regex==2024.11.6"]
# ///
"""Write the frozen Unicode 16.0 tables: `uv run scripts/unicode_tables.py`.

Both pinned packages carry the Unicode 16.0 database. General categories come from the first;
White_Space, scripts and simple case folding from the second.
"""

import itertools
import json
import sys
from pathlib import Path

import regex
import unicodedata2
from regex import _regex, _regex_core

TARGET = Path(__file__).parent.parent / "andrea_tok/text/unicode16.json"
CHARACTERS = "".join(map(chr, range(sys.maxunicode + 1)))
WHITE_SPACE = set(regex.findall(r"\p{White_Space}", CHARACTERS))

# These go by the first letter of a general category.
SPLIT_CLASSES = {"L": "letter", "M": "letter", "N": "number"}
UNPRINTABLE = ("C", "Z")  # controls and unassigned code points; separators


def major_category(character):
    """Return the first letter of a character's general category: "L" for "a", whose category is "Ll"."""
    return unicodedata2.category(character)[0]


def split_class(character):
    if character in "\r\n":
        return "newline"
    if character in WHITE_SPACE:
        return "blank"
    return SPLIT_CLASSES.get(major_category(character), "other")


def is_mark(character):
    return major_category(character) == "M"


def is_printable(character):
    return character == " " or major_category(character) not in UNPRINTABLE


def script_names():
    """Return the full name of every script that `regex` knows."""
    _property_id, number_by_alias = _regex_core.PROPERTIES["SCRIPT"]
    name_by_number = {}
    for alias, number in number_by_alias.items():
        name_by_number.setdefault(number, alias.title())  # the full name comes before its abbreviations
    return list(name_by_number.values())


def scripts():
    """Return the name of each code point's script."""
    found = ["Unknown"] * len(CHARACTERS)
    for name in script_names():
        for run in regex.finditer(rf"\p{{Script={name}}}+", CHARACTERS):
            found[run.start() : run.end()] = [name] * len(run.group())
    return found


def fold_shift(character):
    """Return what simple case folding adds to a character's code point."""
    if character == "I":  # regex leaves it alone for the sake of Turkish; the standard folding does not
        return ord("i") - ord("I")
    folded = _regex.fold_case(regex.IGNORECASE | regex.UNICODE, character)
    return ord(folded) - ord(character)


def run_length_encoded(values):
    """Return the value of each run of equal values, and how many code points it covers."""
    table = {"values": [], "lengths": []}
    for value, run in itertools.groupby(values):
        table["values"].append(value)
        table["lengths"].append(len(list(run)))
    return table


def main():
    assert unicodedata2.unidata_version == "16.0.0"
    tables = {
        "class": run_length_encoded(map(split_class, CHARACTERS)),
        "mark": run_length_encoded(map(is_mark, CHARACTERS)),
        "printable": run_length_encoded(map(is_printable, CHARACTERS)),
        "script": run_length_encoded(scripts()),
        "fold": run_length_encoded(map(fold_shift, CHARACTERS)),
    }
    lines = [f'"{name}":{json.dumps(table, separators=(",", ":"))}' for name, table in tables.items()]
    TARGET.write_text("{\n" + ",\n".join(lines) + "\n}\n", encoding="ascii", newline="\n")


if __name__ == "__main__":
    main()
