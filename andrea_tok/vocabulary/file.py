"""The vocabulary file: JSON with one entry a line. docs/formats.md describes it."""

import json
from pathlib import Path
from typing import Any, TypeVar

from ..errors import Error
from ..files import PathLike, head_of
from ..splitting.marking import Marking
from ..splitting.rules import ANDREA, rule_named
from ..text.unicode import is_printable
from .chat import chat_format
from .entries import CHEAPEST_PATH, Entry, Origin, Vocabulary

FORMAT = "andrea-tok vocabulary"
VERSION = 3
LARGEST_FILE = 600_000_000  # more than the most entries of the greatest length can fill
_OUR_HEAD_BYTES = 60  # as we write a file, its format stands within these
_EDITED_HEAD_BYTES = 200  # where the format is looked for in a file that is not JSON

_Value = TypeVar("_Value")


class OtherFormatError(Error):
    """The file is whole JSON, but no vocabulary of ours."""


def dumps(vocabulary: Vocabulary) -> bytes:
    fields = "".join(_head_line(key, value) for key, value in _head(vocabulary).items())
    entries = ",\n".join(_entry_line(i, entry) for i, entry in enumerate(vocabulary.entries))
    return f'{{\n{fields} "entries": [\n{entries}\n ]\n}}\n'.encode()


def _head(vocabulary: Vocabulary) -> dict[str, Any]:
    """Give the fields that stand before the entries, in their order."""
    version = _version_for(vocabulary)
    head: dict[str, Any] = {"format": FORMAT, "version": version, "split_rule": vocabulary.rule.name}
    if vocabulary.marking:
        head["folds"] = vocabulary.marking.folds
    if vocabulary.is_portable:
        head["encoder"] = vocabulary.encoder
    if version > 1:
        head["chat"] = vocabulary.chat.name if vocabulary.chat else None
    head["bos_id"] = vocabulary.bos_id
    head["fingerprint"] = vocabulary.fingerprint
    head["extended_from"] = vocabulary.extended_from
    if vocabulary.made_from:
        head["made_from"] = [origin._asdict() for origin in vocabulary.made_from]
    head["options"] = vocabulary.options
    head["training"] = vocabulary.training
    return head


def _head_line(key: str, value: Any) -> str:
    text = json.dumps(value, ensure_ascii=key != "folds")  # a person should be able to read the letters
    return f' "{key}": {text},\n'


def _version_for(vocabulary: Vocabulary) -> int:
    """Choose the lowest version that can hold a vocabulary, so that most earlier releases can read it."""
    if vocabulary.marking:
        return 3
    is_plain = vocabulary.rule == ANDREA and not vocabulary.chat and not vocabulary.is_portable
    return 1 if is_plain else 2


def _entry_line(index: int, entry: Entry) -> str:
    if entry.name:
        return f'  {{"id": {index}, "kind": "special", "name": {json.dumps(entry.name)}}}'
    cost = f', "cost": {entry.cost}' if entry.cost else ""
    return f'  {{"id": {index}, "kind": "{entry.kind}", {_spelling(entry.data)}{cost}}}'


def _spelling(data: bytes) -> str:
    """Give the JSON field for an entry's bytes: "text" if they are UTF-8, and else "hex"."""
    try:
        text = data.decode()
    except UnicodeDecodeError:
        return f'"hex": "{data.hex()}"'
    if not text.isascii() and all(map(is_printable, text)):
        return f'"text": {json.dumps(text, ensure_ascii=False)}'
    return f'"text": {json.dumps(text)}'


def read(path: PathLike) -> Vocabulary:
    if Path(path).stat().st_size > LARGEST_FILE:
        raise Error(f"{path} is too large to be a vocabulary")
    return loads(Path(path).read_bytes(), str(path))


def loads(data: bytes, name: str) -> Vocabulary:
    """Parse and fully check a vocabulary. `name` is for messages."""
    try:
        document = json.loads(data)
    except (ValueError, RecursionError) as error:
        if FORMAT.encode() not in data[:_EDITED_HEAD_BYTES] and data.strip():
            raise Error(f"{name} is not an andrea-tok vocabulary: it is not JSON") from error
        problem = "damaged" if data.rstrip().endswith(b"]\n}") else "cut off"
        raise Error(f"{name} is {problem}: it is not whole JSON ({error})") from error
    if not isinstance(document, dict) or document.get("format") != FORMAT:
        is_hf = isinstance(document, dict) and "model" in document
        origin = "looks like a Hugging Face tokenizer.json" if is_hf else "comes from another tool"
        raise OtherFormatError(f"{name} is not an andrea-tok vocabulary: it {origin}")
    version = document.get("version")
    if type(version) is int and version > VERSION:
        raise Error(f"{name} has a later format (version {version}; ours is {VERSION}): upgrade andrea-tok")
    try:
        return _vocabulary(document)
    except ValueError as error:
        raise Error(f"{name} was edited or damaged: {error}") from error


def _vocabulary(document: dict[str, Any]) -> Vocabulary:
    if not 1 <= _field(document, "version", int) <= VERSION:
        raise Error(f"there is no format version {document['version']}")
    rule = rule_named(_field(document, "split_rule", str))
    ancestors = _field(document, "extended_from", list)
    if not all(isinstance(ancestor, str) for ancestor in ancestors):
        raise Error("'extended_from' is not a list of fingerprints")
    origins = _field(document, "made_from", list) if "made_from" in document else []
    vocabulary = Vocabulary(
        entries=tuple(_entry(i, row) for i, row in enumerate(_field(document, "entries", list))),
        bos_id=_field(document, "bos_id", int),
        options=_field(document, "options", dict),
        training=_field(document, "training", dict),
        extended_from=tuple(ancestors),
        rule=rule,
        encoder=document.get("encoder", CHEAPEST_PATH),
        chat=chat_format(document.get("chat")),
        made_from=tuple(Origin(_field(row, "command", str), _field(row, "fingerprint", str)) for row in origins),
        marking=Marking(tuple(_field(document, "folds", list))) if rule.is_marked else None,
    )
    if _field(document, "fingerprint", str) != vocabulary.fingerprint:
        raise Error("its entries do not match its fingerprint")
    return vocabulary


def _entry(index: int, row: Any) -> Entry:
    try:
        if _field(row, "id", int) != index:
            raise Error(f"it has the id {row['id']}")
        if _field(row, "kind", str) == "special":
            return Entry(name=_field(row, "name", str))
        data = bytes.fromhex(_field(row, "hex", str)) if "hex" in row else _field(row, "text", str).encode()
        cost = _field(row, "cost", int) if "cost" in row else 0
        entry = Entry(data, cost)
        if entry.kind != row["kind"]:
            raise Error(f"its kind is {row['kind']!r}, but it has {len(data)} bytes")
        return entry
    except ValueError as error:
        raise Error(f"entry {index}: {error}") from error


def _field(holder: Any, key: str, kind: type[_Value]) -> _Value:
    value = holder.get(key) if isinstance(holder, dict) else None
    if type(value) is not kind:
        raise Error(f"{key!r} is missing or not of type {kind.__name__}")
    return value


def has_our_head(path: PathLike) -> bool:
    """Say whether a file starts as we write a vocabulary."""
    return b'"format": "%s"' % FORMAT.encode() in head_of(path, _OUR_HEAD_BYTES)


def is_vocabulary(path: PathLike) -> bool:
    """Say whether a file is ours, of any version and however an editor saved it."""
    if has_our_head(path):
        return True
    try:
        read(path)
    except Error:
        return False
    return True


def is_unedited(path: PathLike) -> bool:
    """Say whether a file is a vocabulary that holds only what we write, however an editor saved it."""
    try:
        written = dumps(read(path))
        data = Path(path).read_bytes()
        return written == data or bool(json.loads(written) == json.loads(data))
    except Error:
        return False
