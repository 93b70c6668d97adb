"""Messages as a conversation to learn from: which replies are trained on, and which result answers which call."""

import itertools
import math
from collections.abc import Iterator
from typing import NamedTuple

from ..errors import Error
from .keys import Gravity, Loss, holds, quoted
from .messages import Message
from .tools import Call

_CALL_IN_TEXT = "<tool_call>"  # as chatml writes one


class Dialogue(NamedTuple):
    messages: list[Message]
    tools: list[str]  # the JSON of each that the assistant may call

    @staticmethod
    def of(messages: list[Message], tools: list[str], losses: list[Loss]) -> "Dialogue":
        """What would teach a model something false is an error."""
        weighed = [message if message.weight is None else _weighed(message, losses) for message in messages]
        if any(message.calls or message.role == "tool" for message in messages):
            weighed = list(_in_order_of_calls(weighed, losses))
        return Dialogue(weighed, tools)

    @property
    def has_reply(self) -> bool:
        return any(message.is_trained for message in reversed(self.messages))


def _weighed(message: Message, losses: list[Loss]) -> Message:
    """A mask holds only 0 and 1."""
    try:
        weight = float(message.weight) if holds(message.weight) else None
    except (ValueError, TypeError, OverflowError):
        weight = math.nan
    if weight is None or weight == 0:
        return message._replace(weight=weight)
    if message.role != "assistant":
        losses.append(Loss("the weight of a turn that is not a reply", Gravity.DETAIL))
    elif weight < 0:
        raise Error(f"a reply has the weight {quoted(message.weight)}, which marks it as bad")
    elif weight != 1:
        losses.append(Loss("a weight other than 0 or 1", Gravity.DETAIL, "trained in full on a reply with {subject}"))
    return message._replace(weight=None)


def _in_order_of_calls(messages: list[Message], losses: list[Loss]) -> Iterator[Message]:
    """A chat format writes no ids, so only its place tells a model which call a result answers."""
    waiting: list[Call] = []
    previous = Message("", None)
    for role, group in itertools.groupby(messages, lambda message: message.role):
        run = list(group)
        if role == "tool" and waiting:
            run = _paired(run, waiting)
            del waiting[: len(run)]
        elif role == "tool":
            _check_call_in_text(run, previous, losses)
        elif calls := [call for message in run for call in message.calls]:
            for call in calls:
                call.check()
            waiting = calls
        previous = run[-1]
        yield from run


def _paired(results: list[Message], calls: list[Call]) -> list[Message]:
    """The results in the order of their calls. Only the last calls may lack one."""
    answers: dict[int, Message] = {}
    unanswered = dict(enumerate(calls))
    for result in results:
        place = next((place for place, call in unanswered.items() if _answers(result, call)), None)
        if place is None:
            raise _for_no_call(result)
        answers[place] = result
        del unanswered[place]
    if unanswered and min(unanswered) < len(results):
        skipped = unanswered[min(unanswered)]
        raise Error(f"the call {quoted(skipped.id or skipped.name)} has no result, and would get that of a later call")
    return [answers[place] for place in range(len(results))]


def _answers(result: Message, call: Call) -> bool:
    if result.call_id and call.id:
        return bool(result.call_id == call.id)
    return not result.tool_name or result.tool_name == call.name


def _check_call_in_text(results: list[Message], previous: Message, losses: list[Loss]) -> None:
    """Some data sets write each call in the text of a reply, in a form of their own."""
    text = previous.content if previous.role == "assistant" else None
    if text and _CALL_IN_TEXT in text:
        return
    if not text or any(result.call_id for result in results):
        raise _for_no_call(results[0])
    action = "kept {subject} with no call, unless the text of the reply before it is one"
    losses.append(Loss("a tool's result", Gravity.DETAIL, action))


def _for_no_call(result: Message) -> Error:
    name = result.call_id or result.tool_name
    return Error(f"a tool's result{f' for {quoted(name)}' if name else ''} answers no call")
