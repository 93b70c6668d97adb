"""The token ids in a model's settings, such as eos_token_id and bad_words_ids."""

from collections.abc import Callable
from typing import Any

_ID_ENDINGS = ("token_id", "token_ids", "token_index", "suppress_tokens", "words_ids")
# These settings hold pairs: [place in the text, id] and [ids, bias]. The number says which half has the ids.
_PAIRS = {"forced_decoder_ids": 1, "sequence_bias": 0}
NewId = Callable[[int], int | None]


def holds_ids(key: str) -> bool:
    return key.endswith(_ID_ENDINGS) or key in _PAIRS


def with_ids(settings: dict[str, Any], new_id: NewId) -> dict[str, Any]:
    """Replace each id in some settings. One for which `new_id` gives None is left out of a list, or else is null."""
    changed: dict[str, Any] = {}
    for key, value in settings.items():
        if isinstance(value, dict):
            changed[key] = with_ids(value, new_id)
        elif key in _PAIRS and isinstance(value, list):
            changed[key] = [_pair_with_ids(pair, _PAIRS[key], new_id) for pair in value]
        elif holds_ids(key):
            changed[key] = _replaced(value, new_id)
        else:
            changed[key] = value
    return changed


def ids_in(settings: dict[str, Any]) -> set[int]:
    found: set[int] = set()
    with_ids(settings, found.add)  # only to visit each id
    return found


def _pair_with_ids(pair: list[Any], half: int, new_id: NewId) -> list[Any]:
    return [_replaced(item, new_id) if place == half else item for place, item in enumerate(pair)]


def _replaced(value: Any, new_id: NewId) -> Any:
    if isinstance(value, list):
        items = [_replaced(item, new_id) for item in value]
        return [item for item in items if item is not None]
    is_id = type(value) is int and value >= 0  # some models write -1 for none
    return new_id(value) if is_id else value
