"""Chat formats: their special tokens, and how each lays out a conversation.

A conversation is rendered as text in which a control, the byte 0xFF and a code, stands for each special token.
UTF-8 never has that byte, so nothing inside a message can be taken for one. Each format's Hugging Face template,
in `exporting/templates`, must give the same.
"""

from collections.abc import Callable, Iterable, Iterator, Mapping
from dataclasses import dataclass
from typing import Any, TypeAlias

from ..errors import Error
from .messages import CHAT_FIELDS, Dialogue, Message, first_present, turns_in

PAD_NAME = "<|pad|>"
CONTROL = 0xFF
# A code is the token's place among the format's specials, and these flags.
NO_TOKEN = 0x0F  # only the flags change
TOKEN_TRAINED, TEXT_TRAINED = 0x10, 0x20  # the mask of the token, and of the text up to the next control
AFTER_ROLE = 0x40  # the text's first line is the role, which is not trained on
Piece: TypeAlias = tuple[int, str]  # a code, and the text after it


class Conversation(bytes):
    """A rendered conversation, less its BOS."""

    def texts(self) -> list[bytes]:
        """What stands between the special tokens."""
        return [piece[1:] for piece in self.split(b"\xff") if len(piece) > 1]


@dataclass(frozen=True)
class ChatFormat:
    name: str
    specials: tuple[str, ...]
    eos: str
    pad: str  # where the vocabulary has no PAD_NAME; the model is never trained to give it
    lay_out: Callable[[Dialogue, bool], Iterable[Piece]]
    is_foreign: bool = False  # another model's template, which is only for measuring

    def render(
        self, dialogue: Dialogue, add_generation_prompt: bool = False, errors: str = "surrogatepass"
    ) -> Conversation:
        if not (dialogue.messages or add_generation_prompt):
            raise Error("the conversation has no messages")
        laid_out = self.lay_out(dialogue, add_generation_prompt)
        pieces = [b"\xff%c%b" % (code, text.encode("utf-8", errors)) for code, text in laid_out]
        rendered = Conversation(b"".join(pieces))
        if errors != "surrogatepass" and rendered.count(CONTROL) > len(pieces):
            raise Error("a message has the byte 0xFF, so it is not UTF-8: set --encoding")
        return rendered


def _check(number: int, message: Message, name: str, roles: tuple[str, ...]) -> None:
    if message.role not in roles:
        has = f"the role {message.role!r}" if message.role else "no role"
        raise Error(f"message {number} has {has}, and {name} has only {', '.join(roles)}")
    if message.content is None and not (message.calls or message.reasoning):
        raise Error(f"message {number} has no content")
    if message.role != "assistant" and (message.calls or message.reasoning or message.parts):
        raise Error(f"message {number} has reasoning, a tool call or Python, which only the assistant can have")


_IM_START, _IM_END = range(2)
_TOOLS = "You can call these tools:\n<tools>\n{}\n</tools>"


def _chatml(dialogue: Dialogue, add_generation_prompt: bool) -> Iterator[Piece]:
    messages, tools = dialogue
    if tools and not (messages and messages[0].role == "system"):
        yield from ((_IM_START, "system\n" + _TOOLS.format("\n".join(tools))), (_IM_END, "\n"))
    for number, message in enumerate(messages):
        _check(number, message, "chatml", ("user", "assistant", "system", "tool"))
        role, text, reasoning, calls, is_trained, parts = message
        if parts:
            raise Error(f"message {number} has a Python part, which only nanochat has: give it as a tool call")
        if calls:
            text = "\n".join([*filter(None, [text]), *(f"<tool_call>\n{call}\n</tool_call>" for call in calls)])
        if reasoning:
            text = f"<think>\n{reasoning}\n</think>\n\n{text or ''}"
        if tools and number == 0 and role == "system":
            text = f"{text}\n\n" + _TOOLS.format("\n".join(tools))
        is_trained = is_trained and role == "assistant"
        yield _IM_START | (TEXT_TRAINED | AFTER_ROLE) * is_trained, f"{role}\n{text}"
        yield _IM_END | TOKEN_TRAINED * is_trained, "\n"
    if add_generation_prompt:
        yield _IM_START, "assistant\n"


_USER, _ASSISTANT, _PYTHON, _OUTPUT = range(0, 8, 2)  # the token that starts each; the next one ends it


def _nanochat(dialogue: Dialogue, add_generation_prompt: bool) -> Iterator[Piece]:
    messages, system = dialogue.messages, ""
    for number, message in enumerate(messages):
        if dialogue.tools or message.calls or message.reasoning:
            what = "reasoning" if message.reasoning else "tools and their calls, other than Python parts"
            raise Error(f"nanochat has no place for {what} (message {number}): use chatml")
        _check(number, message, "nanochat", ("user", "assistant", "system"))
        if message.role == "system":
            if number or [other.role for other in messages[1:2]] != ["user"]:
                raise Error(f"in nanochat, a system message comes first and before the user's (message {number})")
            system = f"{message.content}\n\n"
        elif message.role == "user":
            yield from ((_USER, f"{system}{message.content}"), (_USER + 1, ""))
            system = ""
        else:
            yield from _nanochat_reply(message)
    if add_generation_prompt:
        yield _ASSISTANT, ""


def _nanochat_reply(message: Message) -> Iterator[Piece]:
    token, text = (TOKEN_TRAINED, TEXT_TRAINED) if message.is_trained else (0, 0)
    yield _ASSISTANT, ""
    for kind, content in message.parts or [("text", message.content or "")]:
        if kind == "python":
            yield from ((_PYTHON | token | text, content), (_PYTHON + 1 | token, ""))
        elif kind == "python_output":
            yield from ((_OUTPUT, content), (_OUTPUT + 1, ""))
        else:
            yield NO_TOKEN | text, content
    yield _ASSISTANT + 1 | token, ""


_NANOCHAT = tuple(
    f"<|{part}_{edge}|>" for part in ("user", "assistant", "python", "output") for edge in ("start", "end")
)
CHAT_FORMATS = {
    "chatml": ChatFormat("chatml", ("<|im_start|>", "<|im_end|>", PAD_NAME), "<|im_end|>", PAD_NAME, _chatml),
    "nanochat": ChatFormat("nanochat", _NANOCHAT, "<|assistant_end|>", "<|output_end|>", _nanochat),
}


def chat_format(name: str | None) -> ChatFormat | None:
    if name is not None and name not in tuple(CHAT_FORMATS):
        raise Error(f"the chat format must be {' or '.join(CHAT_FORMATS)}, not {name!r}")
    return None if name is None else CHAT_FORMATS[name]


def given_dialogue(conversation: Any, tools: Any) -> Dialogue:
    """A list of messages, or a record that holds one. Whatever has no place in it is an error."""

    def refuse(what: str, _: bool) -> None:
        raise Error(f"a message has {what}, which a chat format cannot represent")

    record, turns = {}, conversation
    if isinstance(conversation, Mapping):
        record, fields = dict(conversation), first_present(CHAT_FIELDS, conversation)
        turns = turns_in(fields, [record[name] for name in fields]) if fields else None
        if turns is None:
            raise Error(
                f"a record needs a list of messages, or a prompt and a completion; its fields are {list(record)}"
            )
    if isinstance(turns, str | bytes) or not isinstance(turns, Iterable):
        raise Error(f"a conversation is a list of messages or a record, not {type(turns).__name__}")
    return Dialogue.of(turns, record if tools is None else {**record, "tools": tools}, refuse)
