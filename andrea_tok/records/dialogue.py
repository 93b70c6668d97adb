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
    """A conversation that was checked, and is ready for a chat format."""

    messages: list[Message]
    tools: list[str]  # the JSON of each tool that the assistant may call

    @staticmethod
    def of(messages: list[Message], tools: list[str], losses: list[Loss]) -> "Dialogue":
        """Check some messages, and add to `losses`. What would teach a model something false is an Error."""
        checked = [message if message.weight is None else _with_mask_weight(message, losses) for message in messages]
        if any(message.calls or message.role == "tool" for message in messages):
            checked = list(_in_order_of_calls(checked, losses))
        return Dialogue(checked, tools)

    @property
    def has_reply(self) -> bool:
        return any(message.is_trained for message in reversed(self.messages))


def _with_mask_weight(message: Message, losses: list[Loss]) -> Message:
    """Return the message with the weight 0 or None (trained in full), since a loss mask holds nothing between."""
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
    """Yield the messages, with tools' results in the order of their calls.

    A chat format writes no ids, so only its place tells a model which call a result answers.
    """
    waiting: list[Call] = []  # the calls that have no result yet
    previous = Message(role="", content=None)
    for role, group in itertools.groupby(messages, lambda message: message.role):
        run = list(group)
        if role == "tool" and waiting:
            run = _results_in_order(run, waiting)
            del waiting[: len(run)]
        elif role == "tool":
            _check_call_in_text(run, previous, losses)
        elif calls := [call for message in run for call in message.calls]:
            for call in calls:
                call.check()
            waiting = calls
        previous = run[-1]
        yield from run


def _results_in_order(results: list[Message], calls: list[Call]) -> list[Message]:
    """Return the results in the order of their calls. Only the last calls may lack one."""
    answers: dict[int, Message] = {}
    unanswered = dict(enumerate(calls))
    for result in results:
        place = next((place for place, call in unanswered.items() if _answers(result, call)), None)
        if place is None:
            raise _answers_no_call(result)
        answers[place] = result
        del unanswered[place]
    if unanswered and min(unanswered) < len(results):
        skipped = unanswered[min(unanswered)]
        raise Error(f"the call {quoted(skipped.id or skipped.name)} has no result, and would get that of a later call")
    return [answers[place] for place in range(len(results))]


def _answers(result: Message, call: Call) -> bool:
    """Return whether a result may belong to a call: by id if both have one, or else by the tool's name."""
    if result.call_id and call.id:
        return bool(result.call_id == call.id)
    return not result.tool_name or result.tool_name == call.name


def _check_call_in_text(results: list[Message], previous: Message, losses: list[Loss]) -> None:
    """Refuse results with no call, unless the reply before them may be one: some data sets write calls as text."""
    text = previous.content if previous.role == "assistant" else None
    if text and _CALL_IN_TEXT in text:
        return
    if not text or any(result.call_id for result in results):
        raise _answers_no_call(results[0])
    action = "kept {subject} with no call, unless the text of the reply before it is one"
    losses.append(Loss("a tool's result", Gravity.DETAIL, action))


def _answers_no_call(result: Message) -> Error:
    name = result.call_id or result.tool_name
    if name:
        return Error(f"a tool's result for {quoted(name)} answers no call")
    return Error("a tool's result answers no call")
