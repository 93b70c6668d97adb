"""Chat formats: their special tokens, and how each lays out a conversation.

A conversation is rendered as text in which a control, the byte 0xFF and a code, stands for each special token.
UTF-8 never has that byte, so nothing inside a message can be taken for one. Each format's Hugging Face template,
in `exporting/templates`, must give the same.
"""

import re
from collections.abc import Callable, Collection, Iterable, Iterator
from dataclasses import dataclass, replace
from typing import TypeAlias

from ..errors import Error
from ..records.dialogue import Dialogue
from ..records.messages import Message

PAD_NAME = "<|pad|>"
CONTROL = 0xFF
# A code is the token's place among the format's specials and tags, and these flags.
NO_TOKEN = 0x0F  # the place of no token: only the flags change. `code & NO_TOKEN` is a code's place
TOKEN_TRAINED = 0x10  # the loss mask of the token
TEXT_TRAINED = 0x20  # the loss mask of the text up to the next control
AFTER_ROLE = 0x40  # the text starts with REPLY_ROLE, which is not trained on
REPLY_ROLE = "assistant\n"
_AFTER_CONTROL = re.compile(rb"\xff.(?P<text>[^\xff]+)", re.DOTALL)
CodedText: TypeAlias = tuple[int, str]  # a code, and the text after it


class Conversation(bytearray):
    """A rendered conversation, less its BOS. It is written in place, since a long one is too dear to copy."""

    def texts(self) -> Iterator[bytes]:
        """Yield what stands between the special tokens."""
        return (bytes(found["text"]) for found in _AFTER_CONTROL.finditer(self))


@dataclass(frozen=True)
class ChatFormat:
    name: str
    specials: tuple[str, ...]
    eos: str
    pad: str  # where the vocabulary has no PAD_NAME; the model is never trained to give it
    lay_out: Callable[[Dialogue, bool], Iterable[CodedText]]
    is_foreign: bool = False  # another model's template, which is only for measuring
    tags: tuple[str, ...] = ()  # such as <think>: text, unless a vocabulary has a special token of that name
    tag_tokens: frozenset[str] = frozenset()  # those that it has

    @property
    def names(self) -> tuple[str, ...]:
        """The name of the token at each place."""
        return self.specials + self.tags

    def for_specials(self, specials: Collection[str]) -> "ChatFormat":
        """Give the format for a vocabulary with these special tokens."""
        return replace(self, tag_tokens=frozenset(tag for tag in self.tags if tag in specials))

    def render(
        self, dialogue: Dialogue, add_generation_prompt: bool = False, errors: str = "surrogatepass"
    ) -> Conversation:
        if not (dialogue.messages or add_generation_prompt):
            raise Error("the conversation has no messages")
        data = Conversation()
        controls = 0
        for code, text in self.lay_out(dialogue, add_generation_prompt):
            place = code & NO_TOKEN
            is_tag = len(self.specials) <= place < NO_TOKEN
            if is_tag and self.names[place] not in self.tag_tokens:
                data += self.names[place].encode()
            else:
                data += b"\xff%c" % code
                controls += 1
            data += text.encode("utf-8", errors)
        if errors != "surrogatepass" and data.count(CONTROL) > controls:
            raise Error("a message has the byte 0xFF, so it is not UTF-8: set --encoding")
        return data


def _check_message(number: int, message: Message, name: str, roles: tuple[str, ...]) -> None:
    if message.role not in roles:
        has = f"the role {message.role!r}" if message.role else "no role"
        raise Error(f"message {number} has {has}, and {name} has only {', '.join(roles)}")
    if message.content is None and not (message.calls or message.reasoning):
        raise Error(f"message {number} has no content")
    if message.role != "assistant" and (message.calls or message.reasoning or message.parts):
        raise Error(f"message {number} has reasoning, a tool call or Python, which only the assistant can have")


_CHATML = ("<|im_start|>", "<|im_end|>", PAD_NAME)
_CHATML_TAGS = ("<think>", "</think>", "<tool_call>", "</tool_call>", "<tools>", "</tools>")
# The places of those tokens and tags.
_IM_START, _IM_END, _PAD = range(len(_CHATML))
_THINK, _THINK_END, _CALL, _CALL_END, _TOOLS, _TOOLS_END = range(len(_CHATML), len(_CHATML + _CHATML_TAGS))
_BEFORE_TOOLS = "You can call these tools:\n"


def _chatml(dialogue: Dialogue, add_generation_prompt: bool) -> Iterator[CodedText]:
    messages, tools = dialogue
    if tools and not (messages and messages[0].role == "system"):
        yield from _chatml_tools(tools, introduction="")
    for number, message in enumerate(messages):
        _check_message(number, message, "chatml", ("user", "assistant", "system", "tool"))
        if message.parts:
            raise Error(f"message {number} has a Python part, which only nanochat has: give it as a tool call")
        if message.role == "assistant":
            yield from _chatml_reply(message)
        elif tools and number == 0 and message.role == "system":
            yield from _chatml_tools(tools, introduction=f"{message.content}\n\n")
        else:
            yield _IM_START, f"{message.role}\n{message.content}"
            yield _IM_END, "\n"
    if add_generation_prompt:
        yield _IM_START, REPLY_ROLE


def _chatml_tools(tools: Iterable[str], introduction: str) -> Iterator[CodedText]:
    """Lay out the system message that lists the tools."""
    yield _IM_START, f"system\n{introduction}{_BEFORE_TOOLS}"
    yield _TOOLS, "\n".join(["", *tools, ""])
    yield _TOOLS_END, ""
    yield _IM_END, "\n"


def _chatml_reply(message: Message) -> Iterator[CodedText]:
    token_flag = TOKEN_TRAINED if message.is_trained else 0
    text_flag = TEXT_TRAINED if message.is_trained else 0
    role_flag = AFTER_ROLE if message.is_trained else 0
    start = _IM_START | text_flag | role_flag
    tag_flags = token_flag | text_flag
    text = message.content or ""
    if text and message.calls:
        text += "\n"
    if message.reasoning:
        yield start, REPLY_ROLE
        yield _THINK | tag_flags, f"\n{message.reasoning}\n"
        yield _THINK_END | tag_flags, f"\n\n{text}"
    else:
        yield start, REPLY_ROLE + text
    for number, call in enumerate(message.calls, 1):
        yield _CALL | tag_flags, f"\n{call.json}\n"
        yield _CALL_END | tag_flags, "\n" if number < len(message.calls) else ""
    yield _IM_END | token_flag, "\n"


_NANOCHAT = (
    "<|user_start|>",
    "<|user_end|>",
    "<|assistant_start|>",
    "<|assistant_end|>",
    "<|python_start|>",
    "<|python_end|>",
    "<|output_start|>",
    "<|output_end|>",
)
# The places of those tokens.
_USER, _USER_END, _ASSISTANT, _ASSISTANT_END, _PYTHON, _PYTHON_END, _OUTPUT, _OUTPUT_END = range(len(_NANOCHAT))


def _nanochat(dialogue: Dialogue, add_generation_prompt: bool) -> Iterator[CodedText]:
    messages = dialogue.messages
    system = ""  # nanochat has no such role, so its text goes before the user's
    for number, message in enumerate(messages):
        if dialogue.tools or message.calls or message.reasoning:
            what = "reasoning" if message.reasoning else "tools and their calls, other than Python parts"
            raise Error(f"nanochat has no place for {what} (message {number}): use chatml")
        _check_message(number, message, "nanochat", ("user", "assistant", "system"))
        if message.role == "system":
            if number > 0 or len(messages) == 1 or messages[1].role != "user":
                raise Error(f"in nanochat, a system message comes first and before the user's (message {number})")
            system = f"{message.content}\n\n"
        elif message.role == "user":
            yield _USER, f"{system}{message.content}"
            yield _USER_END, ""
            system = ""
        else:
            yield from _nanochat_reply(message)
    if add_generation_prompt:
        yield _ASSISTANT, ""


def _nanochat_reply(message: Message) -> Iterator[CodedText]:
    token_flag = TOKEN_TRAINED if message.is_trained else 0
    text_flag = TEXT_TRAINED if message.is_trained else 0
    yield _ASSISTANT, ""
    for kind, content in message.parts or [("text", message.content or "")]:
        if kind == "python":
            yield _PYTHON | token_flag | text_flag, content
            yield _PYTHON_END | token_flag, ""
        elif kind == "python_output":
            yield _OUTPUT, content
            yield _OUTPUT_END, ""
        else:
            yield NO_TOKEN | text_flag, content
    yield _ASSISTANT_END | token_flag, ""


CHAT_FORMATS = {
    "chatml": ChatFormat("chatml", _CHATML, eos="<|im_end|>", pad=PAD_NAME, lay_out=_chatml, tags=_CHATML_TAGS),
    "nanochat": ChatFormat("nanochat", _NANOCHAT, eos="<|assistant_end|>", pad="<|output_end|>", lay_out=_nanochat),
}


def chat_format(name: str | None) -> ChatFormat | None:
    if name is None:
        return None
    if not isinstance(name, str) or name not in CHAT_FORMATS:
        raise Error(f"the chat format must be {' or '.join(CHAT_FORMATS)}, not {name!r}")
    return CHAT_FORMATS[name]
