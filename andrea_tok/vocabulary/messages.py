"""Chat messages in the forms that data sets and APIs have, as one plain form."""

import json
from collections.abc import Callable, Collection, Iterable, Iterator, Mapping, Sequence
from contextlib import suppress
from typing import Any, NamedTuple, TypeAlias

from ..errors import Error

# Called for what has no place in a Message: its name, and whether it is content and not just a label.
OnLoss: TypeAlias = Callable[[str, bool], None]
ROLE_ALIASES = {
    "human": "user", "prompter": "user", "gpt": "assistant", "chatgpt": "assistant", "bot": "assistant",
    "model": "assistant", "bing": "assistant", "bard": "assistant", "developer": "system",
    "function": "tool", "observation": "tool", "function_response": "tool", "ipython": "tool",
}  # fmt: skip
_USUAL_ROLES = ("user", "assistant", "system")
_CONTENT = ("content", "value", "text", "refusal")
_REASONING = ("reasoning_content", "reasoning", "thinking")
_MEDIA = ("audio", "image", "images", "video", "files", "attachments")
_KNOWN = {"role", "from", "type", "id", "tool_call_id", "tool_calls", "function_call", "weight", *_CONTENT, *_REASONING}
_TEXT_PARTS = (None, "text", "input_text", "output_text", "refusal")


class Message(NamedTuple):
    role: str  # "" if it has none
    content: str | None
    reasoning: str = ""
    calls: tuple[str, ...] = ()  # of tools, each a JSON object with a name and arguments
    is_trained: bool = True  # False for an assistant's turn with a weight of 0
    parts: tuple[tuple[str, str], ...] = ()  # the type and text of each, where some are nanochat's Python parts

    @property
    def texts(self) -> list[str]:
        return [*filter(None, [self.reasoning]), *([] if self.content is None else [self.content]), *self.calls]


def parse_messages(items: Iterable[Any], lose: OnLoss) -> list[Message]:
    """OpenAI-style messages, ShareGPT turns, or bare strings and parts, which have no role."""
    messages = []
    for item in items:
        is_pair = type(item) is dict and len(item) == 2  # as nearly every message is
        if is_pair and (role := item.get("role")) in _USUAL_ROLES and type(item.get("content")) is str:
            messages.append(Message(role, item["content"]))
            continue
        is_message = isinstance(item, Mapping) and (item.get("role") or item.get("from"))
        messages += _message(item if is_message else {"content": [item]}, lose)
    return messages


def flat_text(items: Sequence[Any], lose: OnLoss) -> str:
    """The reasoning, contents and tool calls of some messages, a line each."""
    with suppress(KeyError, TypeError):  # the usual case, quickly
        if sum(map(len, items)) == 2 * len(items) and all(item["role"] in _USUAL_ROLES for item in items):
            return "\n".join([item["content"] for item in items])
    return "\n".join(text for message in parse_messages(items, lose) for text in message.texts)


def _message(item: Mapping[str, Any], lose: OnLoss) -> list[Message]:
    """One message, after one for each tool result among its parts."""
    given = item.get("role") or item.get("from") or ""
    if not isinstance(given, str):
        raise Error(f"a message's role is {given!r}, not text")
    role = ROLE_ALIASES.get(given.lower(), given.lower())
    for key, value in item.items():
        if key not in _KNOWN and value not in (None, "", [], {}) and (key, role) != ("name", "tool"):
            lose(f"the key {key!r}", key in _MEDIA)
    reasoning = [_string(item[key], key) for key in _REASONING if item.get(key)][:1]
    calls = [*_listed(item.get("tool_calls")), *_listed(item.get("function_call"))]
    content = next((item[key] for key in _CONTENT if item.get(key) is not None), None)
    if role == "function_call":
        role, calls, content = "assistant", _listed(content), None
    if role == "tool" and not isinstance(content, str | None) and not _are_parts(content):
        content = to_json(content)

    parts: list[tuple[str, str]] = []
    results = []
    for part in _flat(content):
        kind = part.get("type") if isinstance(part, Mapping) else None
        if not isinstance(part, Mapping):
            parts.append(("text", _string(part, "content")))
        elif kind in _TEXT_PARTS:
            keys = [key for key in _CONTENT if key in part]
            if not keys and kind is None:
                raise Error(f"a message has no 'content'; its fields are {list(part)}")
            for inner in parse_messages([part[key] for key in keys if part[key] is not None][:1], lose):
                parts += (("text", text) for text in inner.texts)
        elif kind in ("python", "python_output"):
            parts.append((kind, _string(part.get("text"), kind)))
        elif kind in _REASONING:
            reasoning += [_string(part[key], key) for key in (*_REASONING, *_CONTENT) if part.get(key)][:1]
        elif kind in ("tool_use", "tool_call", "function_call"):
            calls.append(part)
        elif kind == "tool_result":
            results += _message({"role": "tool", "content": part.get("content")}, lose)
        else:
            lose(f"a part of type {kind!r}", True)
    joined = "\n".join(text for _, text in parts) if parts else None
    typed = tuple(parts) if any(kind != "text" for kind, _ in parts) else ()
    message = Message(role, joined, "\n".join(reasoning), tuple(map(_call, calls)), item.get("weight") != 0, typed)
    return results if results and not message.texts else [*results, message]


def _are_parts(content: Any) -> bool:
    return isinstance(content, list) and all(isinstance(part, Mapping) and "type" in part for part in content)


def _flat(content: Any) -> Iterator[Any]:
    if isinstance(content, list | tuple):
        for part in content:
            yield from _flat(part)
    elif content is not None:
        yield content


def _string(value: Any, key: str) -> str:
    if not isinstance(value, str):
        raise Error(f"a message's {key} is of type {type(value).__name__}, not text")
    return value


def _listed(calls: Any) -> list[Any]:
    if isinstance(calls, str) and calls:
        try:
            calls = json.loads(calls)
        except ValueError as error:
            raise Error(f"a tool or its call is not JSON: {calls[:80]!r}") from error
    return list(_flat(calls or None))


def _call(call: Any) -> str:
    """Arguments that are already JSON text stay as they are."""
    inner = call.get("function") or call if isinstance(call, Mapping) else None
    if not isinstance(inner, Mapping) or not isinstance(inner.get("name"), str):
        raise Error("a tool call has no name")
    arguments: Any = next((inner[key] for key in ("arguments", "input") if inner.get(key) is not None), {})
    spelt = arguments if isinstance(arguments, str) else to_json(arguments)
    return f'{{"name": {to_json(inner["name"])}, "arguments": {spelt}}}'


def to_json(value: Any) -> str:
    """As a chat template's `tojson` spells it."""
    try:
        return json.dumps(value, ensure_ascii=False)
    except TypeError as error:
        raise Error(f"a tool's data cannot be written as JSON: {error}") from error


# The fields that hold a conversation. A name that ends in ? may be missing.
CHAT_FIELDS = (("messages",), ("conversations",), ("prompt", "completion"), ("instruction", "input?", "output"))
BESIDE_CHAT = ("system", "tools")  # fields that add to one


def first_present(choices: Iterable[tuple[str, ...]], names: Collection[str]) -> tuple[str, ...]:
    """The first choice of fields that is among these names in full."""
    for fields in choices:
        if all(name in names or name.endswith("?") for name in fields):
            return tuple(name.rstrip("?") for name in fields if name.rstrip("?") in names)
    return ()


def is_conversation(value: Any) -> bool:
    is_list = isinstance(value, list | tuple) and bool(value)
    return is_list and isinstance(value[0], Mapping) and ("role" in value[0] or "from" in value[0])


def turns_in(fields: tuple[str, ...], values: Sequence[Any]) -> list[Any] | None:
    """The messages that some fields of a record hold, or None if they are not a conversation."""
    if all(map(is_conversation, values)):
        return [message for value in values for message in value]
    if len(fields) < 2 or fields != first_present(CHAT_FIELDS, fields):
        return None
    *asked, answer = values
    question = asked[0] if len(asked) == 1 or not asked[1] else "\n\n".join(map(_string, asked, fields))
    return [
        *(question if is_conversation(question) else [{"role": "user", "content": question}]),
        *(answer if is_conversation(answer) else [{"role": "assistant", "content": answer}]),
    ]


class Dialogue(NamedTuple):
    messages: list[Message]
    tools: list[str]  # the JSON of each that the assistant may call

    @staticmethod
    def of(turns: Iterable[Any], record: Mapping[str, Any], lose: OnLoss) -> "Dialogue":
        system = [{"role": "system", "content": record["system"]}] if record.get("system") else []
        tools = [to_json(tool) for tool in _listed(record["tools"])] if record.get("tools") else []
        return Dialogue(parse_messages([*system, *turns], lose), tools)
