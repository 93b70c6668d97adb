"""Numbers of bytes, as people write them."""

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
