"""Numbers of bytes, tokens and seconds, as people write them."""

import re
from fractions import Fraction

from .errors import Error, check_whole

_SIZE = re.compile(r"\s*(?P<number>\d+(?:\.\d+)?)\s*(?:(?P<prefix>[kmgt])(?P<binary>i?))?b?\s*")
_COUNT = re.compile(
    r"""
    \s*
    (?P<number>
        (?: \d{1,3} (?:[,_]\d{3})+ | \d+ )  # 5,000,000 or 5000000
        (?: \.\d+ )?
        (?: e\+?\d\d? )?
    )
    \s* (?P<prefix>[kmbgt]?) \s*
    """,
    re.VERBOSE,
)
_POWERS = {"": 0, "k": 1, "m": 2, "g": 3, "b": 3, "t": 4}  # of 1000 or 1024. In a count, "b" is a billion
_LARGEST_COUNT = 10**18  # fits in 64 bits
_SIZE_UNITS = {"TB": 10**12, "GB": 10**9, "MB": 10**6, "kB": 10**3}
_ROUNDS_TO_A_THOUSAND = 999.5  # from here on, three significant digits would be printed as 1e+03
_TIME_UNITS = {"days": 24 * 3600, "hours": 3600, "minutes": 60}
_LEAST_PLURAL = 2  # a duration is given as two or more of its unit, so the unit is always plural


def parse_size(name: str, size: int | str) -> int:
    """Return the option `name` in bytes. It is a number, or a text such as "1.5GB" or "512MiB"."""
    if isinstance(size, str):
        match = _SIZE.fullmatch(size.lower())
        if not match:
            raise Error(f"{name} must be a size such as 500MB or 1.5GB, not {size!r}")
        base = 1024 if match["binary"] else 1000
        power = _POWERS[match["prefix"] or ""]
        size = int(Fraction(match["number"]) * base**power)
    return check_whole(name, size, least=1)


def format_size(size: int) -> str:
    """Return a number of bytes as a text such as "1.54 GB"."""
    for unit, scale in _SIZE_UNITS.items():
        if size >= _ROUNDS_TO_A_THOUSAND * scale:
            return f"{size / scale:,.0f} {unit}"
        if size >= scale:
            return f"{size / scale:.3g} {unit}"
    return f"{size} bytes"


def parse_count(name: str, count: float | str) -> int:
    """Return the option `name` as an int. It is a number, or a text such as "300M", "2.5B", "1e9" or "5,000,000"."""
    if isinstance(count, str):
        match = _COUNT.fullmatch(count.lower())
        if not match:
            raise Error(f"{name} must be a number such as 300M or 2.5B, not {count!r}")
        number = Fraction(re.sub("[,_]", "", match["number"]))
        count = int(number * 1000 ** _POWERS[match["prefix"]])
    elif isinstance(count, float) and count.is_integer():
        count = int(count)
    return check_whole(name, count, least=1, most=_LARGEST_COUNT)


def format_duration(seconds: float) -> str:
    """Return a duration as a rough text such as "90 minutes"."""
    for unit, scale in _TIME_UNITS.items():
        if seconds >= _LEAST_PLURAL * scale:
            return f"{seconds / scale:,.0f} {unit}"
    return f"{max(_LEAST_PLURAL, seconds):.0f} seconds"
