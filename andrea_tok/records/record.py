"""A record as a conversation or as a plain text: for files, tables in memory and `encode_chat` alike."""

import re
from collections.abc import Iterable, Mapping
from contextlib import suppress
from typing import Any

from ..errors import Error, warn
from .columns import plain
from .dialogue import Dialogue
from .fields import (
    ALPACA,
    DEFAULT_FIELD,
    MESSAGE_FIELDS,
    MISSING,
    fields_of,
    has_words,
    loss_of_field,
    no_such_field,
    paths,
    unread,
    usual_fields,
    value_at,
)
from .keys import Gravity, Loss, holds
from .messages import Message, flat_text, is_conversation, read_messages
from .tools import from_json, listed, to_json

_LIST_OF_OBJECTS = re.compile(r"[ \t\r\n]*\[\s*\{")
_CONTEXT_KEYS = frozenset(("system", "history", "tools", "functions"))  # these may stand beside a conversation
_VERDICTS = ("label", "kto_tag")  # of TRL and LLaMA-Factory: false marks the answer as one to avoid


class Record:
    """Reads one record, by `dialogue` or by `text`. `losses` then has all that it holds and that was not read.

    >>> record = Record({"prompt": "Hi", "completion": "Hello", "mood": "glad"}, is_chat=True)
    >>> [message.role for message in record.dialogue().messages]
    ['user', 'assistant']
    >>> [loss.subject for loss in record.losses]
    ["the key 'mood'"]
    """

    def __init__(self, record: Mapping[str, Any], named: tuple[str, ...] = (), is_chat: bool = False) -> None:
        """`named` are the fields that the user chose, if any."""
        self._record = record
        self._is_named = bool(named)
        self.fields = named or fields_of(record, is_chat) or (DEFAULT_FIELD,)
        self._values = [value_at(record, name) for name in self.fields]
        for name, value in zip(self.fields, self._values, strict=True):
            if value is MISSING:
                raise no_such_field(name, paths(record))
        if self.fields[0] != DEFAULT_FIELD and is_conversation(_messages_from_json(self._values[0])):
            self._values = list(map(_messages_from_json, self._values))
        # An exchange is a prompt and its completion, or Alpaca's instruction and output.
        self._is_exchange = len(self.fields) > 1 and self.fields == usual_fields(self.fields, is_chat=True)
        self.losses: list[Loss] = []

    @staticmethod
    def of_list(messages: Any) -> "Record":
        """Return the record of a bare list of messages."""
        return Record({MESSAGE_FIELDS[0]: messages})

    @property
    def has_messages(self) -> bool:
        return self.fields[0] in MESSAGE_FIELDS or any(map(is_conversation, self._values))

    def dialogue(self) -> Dialogue | None:
        """Return the record as a conversation, or None if it is not one."""
        messages = self._messages()
        if messages is None:
            return None
        read = list(self.fields)
        tools = [] if _CONTEXT_KEYS.isdisjoint(self._record) else self._add_context(messages, read)
        dialogue = Dialogue.of(messages, tools, self.losses)
        for name, value in unread(self._record, read):
            verdict = str(value).lower() if name in _VERDICTS else None
            if verdict == "false":
                raise Error(f"its {name} is false, which marks the answer as a bad one")
            if verdict != "true":
                self.losses.append(loss_of_field(name, may_matter=True))
        return dialogue

    def _add_context(self, messages: list[Message], read: list[str]) -> list[str]:
        """Insert the record's system message and history into `messages`, and return its tools.

        The keys that are used are added to `read`.
        """
        record = self._record
        has_system = messages[0].role == "system"  # then it overrides the record's, as in LLaMA-Factory
        history = _history(record)
        if history is not None:
            first_turn = 1 if has_system else 0
            messages[first_turn:first_turn] = read_messages(history, self.losses)
            read.append("history")
        if not has_system and holds(record.get("system")):
            messages[:0] = read_messages(_turn("system", record["system"]), self.losses)
        if not has_system or record.get("system") == messages[0].content:
            read.append("system")
        tools_key = "tools" if holds(record.get("tools")) else "functions"  # OpenAI's older name
        read.append(tools_key)
        return _tools(record.get(tools_key))

    def _messages(self) -> list[Message] | None:
        """Return the messages of all the fields, or None unless each field holds some."""
        values = self._values
        first = values[0]
        if self._is_exchange:
            *asked, answer = values
            question = _alpaca_question(*asked) if self.fields == ALPACA else first
            values = [_turn("user", question), _turn("assistant", answer)]
        elif self.fields[0] in MESSAGE_FIELDS and isinstance(first, str) and _LIST_OF_OBJECTS.match(first):
            from_json(first, f"the field {self.fields[0]!r}")  # for its Error, which says what is wrong with the text
        if not all(map(is_conversation, values)):
            return None
        messages = read_messages(values[0], self.losses)
        if self.fields[0] == "prompt" and len(values) > 1:  # a reply in a prompt is only context, as in TRL
            messages = [message._replace(weight=0) for message in messages]
        for value in values[1:]:
            messages += read_messages(value, self.losses)
        return messages

    def text(self, errors: str) -> bytes:
        """Return the texts of the fields, a line each. `errors` says how surrogates turn into bytes."""
        self.losses = []
        record = self._record
        read = list(self.fields)
        fields = list(zip(self.fields, self._values, strict=True))
        # A null field is passed over. If all are null, the first raises the Error.
        not_null = [(name, value) for name, value in fields if value is not None]
        texts = [self._text_of(name, value, errors) for name, value in not_null or fields]
        if not self._is_named and (self._is_exchange or self.has_messages):
            for name, earlier in (("history", _history(record)), ("system", record.get("system"))):
                if isinstance(earlier, str | list):
                    texts.insert(0, self._text_of(name, earlier, errors))
                    read.append(name)
        for name, value in unread(record, read):
            self.losses.append(loss_of_field(name, may_matter=not self._is_named and has_words(value)))
        return b"\n".join(filter(None, texts))

    def _text_of(self, name: str, value: Any, errors: str) -> bytes:
        if isinstance(value, list | tuple):
            value = flat_text(value, self.losses)
        if isinstance(value, str):
            return value.encode("utf-8", errors)
        if isinstance(value, bytes):
            return value
        if isinstance(value, Mapping) and value:
            example = next(paths({name: value}))
            raise Error(f"the field {name!r} has fields of its own: name one, as in --field {example}")
        kind = "null" if value is None else f"of type {type(value).__name__}"
        raise Error(f"the field {name!r} is {kind}, not text or a list of messages")


def _messages_from_json(value: Any) -> Any:
    """Parse a value that is messages as JSON text, as in a table's cell. Return any other as it is."""
    if isinstance(value, str) and _LIST_OF_OBJECTS.match(value):
        with suppress(Error):
            messages = from_json(value, what="a field")
            return messages if is_conversation(messages) else value
    return value


def _turn(role: str, value: Any) -> Any:
    """Return a value as a list of messages: a single one of this role, unless it is such a list already."""
    return value if is_conversation(value) else [{"role": role, "content": value}]


def _alpaca_question(instruction: Any, context: Any) -> Any:
    """Join Alpaca's instruction and input into the user's turn."""
    if not holds(context):
        return instruction
    if not (isinstance(instruction, str) and isinstance(context, str)):
        raise Error("the instruction and the input must both be text")
    return f"{instruction}\n\n{context}"


def _history(record: Mapping[str, Any]) -> list[Any] | None:
    """Return a record's earlier turns, or None. They come as messages, or as LLaMA-Factory's [question, answer]."""
    history = record.get("history")
    if isinstance(history, str):
        with suppress(Error):
            history = from_json(history, what="the history")
    if not isinstance(history, list | tuple):
        return None
    if is_conversation(history):
        return list(history)
    if not all(isinstance(pair, list | tuple) and len(pair) == 2 for pair in history):
        return None
    turns: list[Any] = []
    for question, answer in history:
        turns += _turn("user", question)
        turns += _turn("assistant", answer)
    return turns


def _tools(tools: Any) -> list[str]:
    return [to_json(tool) for tool in listed(tools, "a tool")]


def given_dialogue(conversation: Any, tools: Any) -> Dialogue:
    """Read what `encode_chat` is given: a list of messages, or a record that holds a conversation."""
    conversation = plain(conversation)
    if isinstance(conversation, Mapping):
        dialogue, losses = _dialogue_of_record(conversation, tools)
    elif isinstance(conversation, Iterable) and not isinstance(conversation, str | bytes):
        losses = []
        dialogue = Dialogue.of(read_messages(conversation, losses), _tools(tools), losses)
    else:
        raise Error(f"a conversation is a list of messages or a record, not {type(conversation).__name__}")
    refuse(losses, Gravity.KEY_OF_MESSAGE)
    for loss in dict.fromkeys(losses):
        if loss.gravity > Gravity.LABEL:
            warn(str(loss))
    return dialogue


def _dialogue_of_record(mapping: Mapping[str, Any], tools: Any) -> tuple[Dialogue, list[Loss]]:
    """Return a record's conversation and its losses. `tools`, unless None, replace its own."""
    given = {name: plain(value) for name, value in mapping.items()}
    if tools is not None:
        given["tools"] = tools
    if usual_fields(given):
        record = Record(given, is_chat=True)
        dialogue = record.dialogue()
        if dialogue:
            return dialogue, record.losses
    raise Error(f"a record needs a list of messages, or a prompt and a completion; its fields are {list(given)}")


def refuse(losses: Iterable[Loss], gravity: Gravity) -> None:
    """Raise an Error for the first loss that is at least this grave."""
    for loss in losses:
        if loss.gravity >= gravity:
            raise Error(f"a message has {loss.subject}, which a chat format cannot represent")
