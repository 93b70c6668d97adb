"""Another model's Jinja chat template as a chat format, to read conversations as that model would."""

import json
import re
from collections.abc import Iterator, Mapping
from dataclasses import dataclass
from datetime import datetime
from functools import lru_cache
from typing import Any, NoReturn

from ..errors import Error, require
from ..records.dialogue import Dialogue
from ..records.messages import Message
from ..vocabulary.chat import NO_TOKEN, ChatFormat, CodedText
from .model_files import first_line

# {% generation %} only marks what is trained on. Jinja does not know it, so it becomes {% with %}, which does nothing.
_GENERATION_TAG = re.compile(r"(\{%[-+]?\s*(?:end)?)generation(\s*[-+]?%\})")


def template_format(source: str, roles: Mapping[str, str], special_tokens: re.Pattern[str] | None) -> ChatFormat:
    """`roles` gives the template its bos_token and so on. What it writes is cut wherever `special_tokens` matches."""
    template = _Template(source, dict(roles), special_tokens)
    return ChatFormat("the model's template", (), "", "", template, is_foreign=True)


@dataclass(frozen=True)
class _Template:
    """Renders conversations. It holds only plain values, so that it can be sent to a cluster's workers."""

    source: str
    roles: dict[str, str]
    special_tokens: re.Pattern[str] | None

    def __call__(self, dialogue: Dialogue, add_generation_prompt: bool) -> Iterator[CodedText]:
        try:
            text = _compiled(self.source).render(
                messages=list(map(_as_json, dialogue.messages)),
                tools=list(map(json.loads, dialogue.tools)) or None,
                add_generation_prompt=add_generation_prompt,
                **self.roles,
            )
        except Exception as error:  # a template can fail in any way that Python can
            raise Error(f"the chat template failed: {first_line(error)}") from error
        parts = self.special_tokens.split(text) if self.special_tokens else [text]
        for part in parts:
            yield NO_TOKEN, part


@lru_cache(maxsize=8)
def _compiled(source: str) -> Any:
    """Compile a template with the settings, functions and sandbox that `transformers` gives it."""
    sandbox = require("jinja2.sandbox", "compare", "reading a chat template")
    environment = sandbox.ImmutableSandboxedEnvironment(
        trim_blocks=True, lstrip_blocks=True, extensions=["jinja2.ext.loopcontrols"]
    )
    environment.filters["tojson"] = lambda value, **options: json.dumps(value, **{"ensure_ascii": False, **options})
    environment.globals["raise_exception"] = _refuse
    environment.globals["strftime_now"] = lambda layout: datetime.now().strftime(layout)
    return environment.from_string(_GENERATION_TAG.sub(r"\1with\2", source))


def _refuse(message: str) -> NoReturn:
    raise Error(message)


def _as_json(message: Message) -> dict[str, Any]:
    fields: dict[str, Any] = {"role": message.role, "content": message.content or ""}
    if message.reasoning:
        fields["reasoning_content"] = message.reasoning
    if message.calls:
        fields["tool_calls"] = [{"type": "function", "function": json.loads(call.json)} for call in message.calls]
    return fields
