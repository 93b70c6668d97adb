"""What the package raises and warns about."""

import importlib
import numbers
import operator
import warnings
from types import ModuleType
from typing import Any


class Error(ValueError):
    """A mistake in the input, a file or an option. The message names the cause."""


class InputWarning(UserWarning):
    """The work went on, but the input may not be what was meant."""


def warn(message: str) -> None:
    """Issue an `InputWarning`."""
    warnings.warn(message, InputWarning, stacklevel=2)


def require(module: str, extra: str, purpose: str) -> ModuleType:
    """Import an optional dependency, or say which extra brings it."""
    try:
        return importlib.import_module(module)
    except ImportError as error:
        raise Error(
            f"{purpose} needs {module}, which comes with the extra andrea-tok[{extra}]: "
            f"run `pip install '.[{extra}]'` in a clone of andrea-tok"
        ) from error


def is_whole(value: Any) -> bool:
    """Return whether a value is an integer, of Python or of a library such as numpy. A bool is not."""
    try:
        operator.index(value)
    except TypeError:
        return False
    return not isinstance(value, bool)


def check_whole(name: str, value: Any, least: int, most: int | None = None) -> int:
    """Return the option `name` as an int, or raise an Error unless it is a whole number from `least` to `most`."""
    if not is_whole(value) or value < least or (most is not None and value > most):
        span = f"of at least {least:,}" if most is None else f"from {least:,} to {most:,}"
        raise Error(f"{name} must be a whole number {span}, not {value!r}")
    return int(value)


def check_share(name: str, value: Any) -> float:
    """Return the option `name` as a float, or raise an Error unless it is a number from 0 to 1."""
    if not isinstance(value, numbers.Real) or isinstance(value, bool) or not 0 <= float(value) <= 1:
        raise Error(f"{name} must be a number from 0 to 1, not {value!r}")
    return float(value)
