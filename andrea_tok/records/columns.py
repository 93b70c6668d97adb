"""What Arrow, numpy or pandas holds, as the JSON that it was made from.

Arrow gives all the objects of a column the same keys, and fills with null those that one did not have: the arguments
{"port": "Quay"} and {"level": 3} both come back with a port and a level. So a null inside an object is dropped.
"""

import json
from collections.abc import Callable
from typing import Any, TypeAlias

_Converter: TypeAlias = Callable[[Any], Any]
_JSON_TEXT = "arrow.json"  # the type in which `datasets` keeps objects that differ in shape
_PLAIN = (str, bytes, list, tuple, dict, int, float, type(None))


def plain(item: Any) -> Any:
    """A table of Arrow's becomes a list of records."""
    if type(item) in _PLAIN:
        return item
    if hasattr(item, "as_py"):
        return _converter(item.type)(item.as_py()) if item.is_valid else None
    if hasattr(item, "to_pylist") and hasattr(item, "schema"):
        columns = map(plain, item.columns)
        return [dict(zip(item.schema.names, row, strict=True)) for row in zip(*columns, strict=True)]
    if hasattr(item, "to_pylist"):
        convert = _converter(item.type)
        return [None if value is None else convert(value) for value in item.to_pylist()]
    if hasattr(item, "tolist"):
        return _from_numpy(item)
    return None if type(item).__name__ in ("NAType", "NaTType") else item  # the nulls of pandas


def _converter(kind: Any) -> _Converter:
    """What mends the values of an Arrow type, which must not be null."""
    if getattr(kind, "extension_name", None) == _JSON_TEXT:
        return json.loads
    if hasattr(kind, "item_type"):  # a map, which comes as pairs
        of_item = _converter(kind.item_type)
        return lambda pairs: {key: None if item is None else of_item(item) for key, item in pairs}
    if hasattr(kind, "value_field"):  # a list
        of_item = _converter(kind.value_type)
        return lambda items: [None if item is None else of_item(item) for item in items]
    if str(kind).startswith("struct"):
        of_key = {field.name: _converter(field.type) for field in kind}
        return lambda keys: {key: of_key[key](item) for key, item in keys.items() if item is not None}
    return _as_it_is


def _as_it_is(value: Any) -> Any:
    return value


def _from_numpy(value: Any) -> Any:
    """Pandas has Arrow's lists as numpy arrays."""
    value = value.tolist() if hasattr(value, "tolist") else value
    if isinstance(value, dict):
        return {name: _from_numpy(item) for name, item in value.items() if item is not None}
    return list(map(_from_numpy, value)) if isinstance(value, list) else value
