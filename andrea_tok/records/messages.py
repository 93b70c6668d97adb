"""Chat messages in the forms that data sets and APIs have, as one plain form."""

from collections.abc import Iterable, Mapping, Sequence
from contextlib import suppress
from typing import Any, NamedTuple

from ..errors import Error
from .keys import FROM_MESSAGE, Gravity, Keys, Loss, holds, quoted
from .tools import Call, listed, read_call, to_json

ROLE_ALIASES = {
    "human": "user",
    "prompter": "user",
    "gpt": "assistant",
    "chatgpt": "assistant",
    "bot": "assistant",
    "model": "assistant",
    "bing": "assistant",
    "bard": "assistant",
    "developer": "system",
    "function": "tool",
    "observation": "tool",
    "function_response": "tool",
    "ipython": "tool",
}
_USUAL_ROLES = {role: ROLE_ALIASES.get(role, role) for role in ("user", "assistant", "system", "human", "gpt")}
# The keys under which a message may have its text, its reasoning, and what is no text at all.
_CONTENT = ("content", "value", "text", "refusal")
_REASONING = ("reasoning_content", "reasoning", "thinking")
_MEDIA = ("audio", "image", "images", "video", "files", "attachments")
# The types of the parts that a content may be made of.
_TEXT_PARTS = (None, "text", "input_text", "output_text", "refusal")
_CALL_PARTS = ("tool_use", "tool_call", "function_call")
_PYTHON_PARTS = ("python", "python_output")  # nanochat's
_ROLE_AND_TEXT = 2  # the keys of nearly every message


class Message(NamedTuple):
    """One turn of a conversation, whatever form it came in."""

    role: str  # "" if it has none
    content: str | None
    reasoning: str = ""
    calls: tuple[Call, ...] = ()
    parts: tuple[tuple[str, str], ...] = ()  # the type and text of each, where some are nanochat's Python parts
    weight: Any = None  # as it was given. In a Dialogue it is None, or 0 for a reply that is not trained on
    call_id: Any = None  # of the call that a tool's result answers
    tool_name: Any = None

    @property
    def is_trained(self) -> bool:
        return self.role == "assistant" and self.weight is None

    @property
    def texts(self) -> list[str]:
        """The reasoning, the content and each tool call, as far as the message has them."""
        reasoning = [self.reasoning] if self.reasoning else []
        content = [] if self.content is None else [self.content]
        return [*reasoning, *content, *(call.json for call in self.calls)]


def is_message(item: Any) -> bool:
    return isinstance(item, Mapping) and ("role" in item or "from" in item)


def is_conversation(value: Any) -> bool:
    return isinstance(value, list | tuple) and bool(value) and is_message(value[0])


def read_messages(items: Iterable[Any], losses: list[Loss]) -> list[Message]:
    """Read OpenAI-style messages, ShareGPT turns, or bare strings and parts, which have no role."""
    messages = []
    for item in items:
        if type(item) is dict and len(item) == _ROLE_AND_TEXT:  # the usual case, quickly
            role = item.get("role", item.get("from"))
            text = item.get("content", item.get("value"))
            if type(role) is str and role in _USUAL_ROLES and type(text) is str:
                messages.append(Message(_USUAL_ROLES[role], text))
                continue
        messages += _read_message(item if is_message(item) else {"content": [item]}, losses)
    return messages


def flat_text(items: Sequence[Any], losses: list[Loss]) -> str:
    """Return the reasoning, contents and tool calls of some messages, a line each."""
    with suppress(KeyError, TypeError):  # the usual case, quickly
        has_no_other_keys = sum(map(len, items)) == _ROLE_AND_TEXT * len(items)
        if has_no_other_keys and all(item["role"] in _USUAL_ROLES for item in items):
            return "\n".join([item["content"] for item in items])
    return "\n".join(text for message in read_messages(items, losses) for text in message.texts)


def _read_message(item: Mapping[str, Any], losses: list[Loss]) -> list[Message]:
    """Read one message. Each tool result among its parts becomes a message of its own, and comes first."""
    keys = Keys(item)
    keys.take("type")  # only so that it is not reported as unread
    given_role = _string(keys.take("role", "from") or "", "role").lower()
    role = ROLE_ALIASES.get(given_role, given_role)
    body = _Body(losses)
    body.add_reasoning(keys.take(*_REASONING))
    body.add_calls(keys.take("tool_calls"))
    body.add_calls(keys.take("function_call"))
    content = keys.take(*_CONTENT)
    if role == "function_call":
        role = "assistant"
        body.add_calls(content)
    elif role == "tool":
        body.add(_result_text(item.get("content") if content is None else content))
    else:
        body.add(content)
    message = body.message(role)._replace(weight=keys.take("weight", "loss_weight"))
    if role == "tool":
        message = message._replace(call_id=keys.take("tool_call_id", "tool_use_id"), tool_name=keys.take("name"))
    for key in keys.unread:
        gravity = Gravity.CONTENT if key in _MEDIA else Gravity.KEY_OF_MESSAGE
        losses.append(Loss.of_key(key, gravity, FROM_MESSAGE))
    if body.results and not message.texts:  # it only carried the results
        return body.results
    return [*body.results, message]


def _result_text(content: Any) -> Any:
    """Return the content of a tool's result. A tool may answer with any data, which is then written as JSON."""
    if content is None or isinstance(content, str):
        return content
    are_parts = isinstance(content, list) and all(isinstance(part, Mapping) and "type" in part for part in content)
    return content if content and are_parts else to_json(content)


class _Body:
    """What one message says, gathered from its keys and its parts."""

    def __init__(self, losses: list[Loss]) -> None:
        self._losses = losses
        self._parts: list[tuple[str, str]] = []
        self._reasoning: list[str] = []
        self._calls: list[Call] = []
        self.results: list[Message] = []

    def add(self, content: Any) -> None:
        if isinstance(content, list | tuple):
            for part in content:
                self.add(part)
        elif isinstance(content, Mapping):
            self._add_part(content)
        elif content is not None:
            self._parts.append(("text", _string(content, "content")))

    def add_reasoning(self, text: Any) -> None:
        if text:
            self._reasoning.append(_string(text, "reasoning"))

    def add_calls(self, calls: Any) -> None:
        self._calls += (read_call(call, self._losses) for call in listed(calls, "a tool call"))

    def _add_part(self, part: Mapping[str, Any]) -> None:
        keys = Keys(part)
        kind = keys.take("type")
        if kind in _TEXT_PARTS:
            if kind is None and part.keys().isdisjoint(_CONTENT):
                raise Error(f"a message has no 'content'; its fields are {list(part)}")
            self.add(keys.take(*_CONTENT))
        elif kind in _PYTHON_PARTS:
            self._parts.append((kind, _string(keys.take("text"), kind)))
        elif kind in _REASONING:
            self.add_reasoning(keys.take(*_REASONING, *_CONTENT))
        elif kind in _CALL_PARTS and holds(part.get("value")):  # as LLaMA-Factory has it
            self.add_calls(keys.take("value"))
        elif kind in _CALL_PARTS:
            self.add_calls(part)
            return  # `read_call` has named its unread keys
        elif kind == "tool_result":
            keys.take("content")
            call_id = keys.take("tool_use_id", "tool_call_id")
            result = {"role": "tool", "content": part.get("content"), "tool_call_id": call_id}
            self.results += _read_message(result, self._losses)
        else:
            self._losses.append(Loss(f"a part of type {quoted(kind)}", Gravity.CONTENT, FROM_MESSAGE))
            return  # its keys need no mention of their own
        self._losses += keys.losses()

    def message(self, role: str) -> Message:
        content = "\n".join(text for _, text in self._parts) if self._parts else None
        has_python = any(kind != "text" for kind, _ in self._parts)
        parts = tuple(self._parts) if has_python else ()
        reasoning = "\n".join(self._reasoning)
        return Message(role, content, reasoning, tuple(self._calls), parts)


def _string(value: Any, key: str) -> str:
    if not isinstance(value, str):
        raise Error(f"a message's {key} is of type {type(value).__name__}, not text")
    return value
