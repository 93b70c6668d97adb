"""What Arrow, numpy or pandas holds, as the JSON that it was made from.

Arrow gives all the objects of a column the same keys, and fills with null those that one did not have: the arguments
{"port": "Quay"} and {"level": 3} both come back with a port and a level. So a null inside an object is dropped.
"""

import json
from collections.abc import Callable
from typing import Any, TypeAlias

_Converter: TypeAlias = Callable[[Any], Any]
_JSON_TEXT = "arrow.json"  # the type in which `datasets` keeps objects that differ in shape
_PYTHON_TYPES = (str, bytes, list, tuple, dict, int, float, type(None))
_PANDAS_NULLS = ("NAType", "NaTType")


def plain(item: Any) -> Any:
    """Return a value in Python's own types. An Arrow table becomes a list of records, and a column a list."""
    if type(item) in _PYTHON_TYPES:
        return item
    if hasattr(item, "as_py"):  # one Arrow value
        if not item.is_valid:
            return None
        convert = _converter(item.type)
        return convert(item.as_py())
    if hasattr(item, "to_pylist") and hasattr(item, "schema"):  # an Arrow table or batch
        columns = map(plain, item.columns)
        return [dict(zip(item.schema.names, row, strict=True)) for row in zip(*columns, strict=True)]
    if hasattr(item, "to_pylist"):  # an Arrow column
        convert = _converter(item.type)
        return [None if value is None else convert(value) for value in item.to_pylist()]
    if hasattr(item, "tolist"):
        return _from_numpy(item)
    return None if type(item).__name__ in _PANDAS_NULLS else item


def _converter(kind: Any) -> _Converter:
    """Return the function that makes JSON of what Arrow gives for a value of this type. It takes no null."""
    if getattr(kind, "extension_name", None) == _JSON_TEXT:
        return json.loads
    if hasattr(kind, "item_type"):  # a map, which comes as pairs
        convert = _converter(kind.item_type)
        return lambda pairs: {key: None if item is None else convert(item) for key, item in pairs}
    if hasattr(kind, "value_field"):  # a list
        convert = _converter(kind.value_type)
        return lambda items: [None if item is None else convert(item) for item in items]
    if str(kind).startswith("struct"):
        converters = {field.name: _converter(field.type) for field in kind}
        return lambda struct: {key: converters[key](item) for key, item in struct.items() if item is not None}
    return _as_it_is


def _as_it_is(value: Any) -> Any:
    return value


def _from_numpy(value: Any) -> Any:
    """Turn numpy's arrays into lists at every depth. Pandas holds Arrow's nested lists as such arrays."""
    if hasattr(value, "tolist"):
        value = value.tolist()
    if isinstance(value, dict):
        return {name: _from_numpy(item) for name, item in value.items() if item is not None}
    return list(map(_from_numpy, value)) if isinstance(value, list) else value
