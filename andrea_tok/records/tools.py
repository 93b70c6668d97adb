"""Tools, their calls, and the JSON text that they often come in."""

import json
from collections.abc import Iterator, Mapping
from typing import Any, NamedTuple, NoReturn

from ..errors import Error
from .keys import Gravity, Keys, Loss, holds, quoted

_ARGUMENTS = ("arguments", "input", "parameters", "args")  # the keys under which a call may have them


class Call(NamedTuple):
    """The assistant's call to a tool."""

    name: str
    arguments: str  # JSON text. What came as text stays as it is
    id: Any = None

    @property
    def json(self) -> str:
        return f'{{"name": {to_json(self.name)}, "arguments": {self.arguments}}}'

    def check(self) -> None:
        """Raise an Error unless the arguments are valid JSON."""
        try:
            _STRICT.decode(self.arguments)
        except (ValueError, RecursionError) as error:
            problem = f"the arguments of the call to {quoted(self.name)} are not valid JSON"
            raise Error(f"{problem}: {quoted(self.arguments)}") from error


def _refuse_constant(name: str) -> NoReturn:
    raise ValueError(f"JSON has no {name}")


_STRICT = json.JSONDecoder(parse_constant=_refuse_constant)  # Python's default takes NaN and Infinity


def read_call(call: Any, losses: list[Loss]) -> Call:
    """Read a call: a flat one, or one that is nested under `function`, as OpenAI has it."""
    if not isinstance(call, Mapping):
        raise Error("a tool call has no name")
    keys = Keys(call)
    keys.take("type")  # only so that it is not reported as unread
    call_id = keys.take("id", "call_id")
    if isinstance(call.get("function"), Mapping) and call["function"]:
        call = keys.take("function")
        losses += keys.losses()
        keys = Keys(call)
    name = keys.take("name")
    if not isinstance(name, str):
        raise Error("a tool call has no name")
    arguments = keys.take(*_ARGUMENTS)
    if not holds(arguments):
        arguments = {}
    # Where none of the usual keys is there, another most likely holds the arguments.
    gravity = Gravity.CONTENT if call.keys().isdisjoint(_ARGUMENTS) else Gravity.DETAIL
    losses += keys.losses(gravity)
    if not isinstance(arguments, str):
        arguments = to_json(arguments)
    return Call(name, arguments, call_id)


def listed(value: Any, what: str) -> Iterator[Any]:
    """Yield each tool or call in `value`: a single one, a list, or the JSON text of either. `what` is for errors."""
    if isinstance(value, str) and value:
        value = from_json(value, what)
    if isinstance(value, list | tuple):
        for item in value:
            yield from listed(item, what)
    elif holds(value):
        yield value


def from_json(text: str, what: str) -> Any:
    try:
        return json.loads(text, strict=False)
    except (ValueError, RecursionError) as error:
        raise Error(f"{what} is not JSON, as json.dumps would write it: {quoted(text)}") from error


def to_json(value: Any) -> str:
    """Return a value as JSON text, spelt as a chat template's `tojson` spells it."""
    try:
        return json.dumps(value, ensure_ascii=False)
    except TypeError as error:
        raise Error(f"a tool's data cannot be written as JSON: {error}") from error
