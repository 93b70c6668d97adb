"""Numbers of bytes, tokens and seconds, as people write them."""

import re
from fractions import Fraction

from .errors import Error, check_whole


def parse_size(name: str, size: int | str) -> int:
    """Bytes from a number or a text such as "1.5GB" or "512MiB"."""
    if isinstance(size, str):
        match = re.fullmatch(r"\s*(\d+(?:\.\d+)?)\s*(?:([kmgt])(i?))?b?\s*", size.lower())
        if not match:
            raise Error(f"{name} must be a size such as 500MB or 1.5GB, not {size!r}")
        power = "kmgt".index(match[2]) + 1 if match[2] else 0
        size = int(Fraction(match[1]) * (1024 if match[3] else 1000) ** power)
    return check_whole(name, size, 1)


def format_size(size: int) -> str:
    for unit, scale in (("TB", 10**12), ("GB", 10**9), ("MB", 10**6), ("kB", 10**3)):
        if size >= scale:
            return f"{size / scale:.3g} {unit}" if size < 999.5 * scale else f"{size / scale:,.0f} {unit}"
    return f"{size} bytes"


def parse_count(name: str, count: float | str) -> int:
    """A number, or a text such as "300M", "2.5B", "1e9" or "5,000,000"."""
    if isinstance(count, str):
        match = re.fullmatch(
            r"\s*((?:\d{1,3}(?:[,_]\d{3})+|\d+)(?:\.\d+)?(?:e\+?\d\d?)?)\s*([kmbgt]?)\s*", count.lower()
        )
        if not match:
            raise Error(f"{name} must be a number such as 300M or 2.5B, not {count!r}")
        power = " kmbt".index(match[2].replace("g", "b") or " ")
        count = int(Fraction(re.sub("[,_]", "", match[1])) * 1000**power)
    return check_whole(name, int(count) if isinstance(count, float) and count.is_integer() else count, 1, 10**18)


def format_duration(seconds: float) -> str:
    for unit, scale in (("days", 24 * 3600), ("hours", 3600), ("minutes", 60)):
        if seconds >= 2 * scale:
            return f"{seconds / scale:,.0f} {unit}"
    return f"{max(2, seconds):.0f} seconds"
