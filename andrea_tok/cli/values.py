"""Reading the values of flags."""

import argparse
import codecs
import os


def unescaped(text: str) -> bytes:
    """The bytes of a flag's value, where a backslash starts an escape as in Python."""
    try:
        return codecs.decode(os.fsencode(text), "unicode_escape").encode("latin-1")
    except UnicodeError as error:
        raise argparse.ArgumentTypeError(rf"{text!r} has a bad escape: use \n, \r, \t, \xHH or \\") from error


def _names(text: str) -> list[str]:
    return text.replace(",", " ").split()


def tokenizers(text: str) -> list[str]:
    """Names between commas or spaces, where a path that exists may hold either."""
    if os.path.exists(text):
        return [text]
    names = []
    for part in text.split(","):
        names += [part] if os.path.exists(part) else part.split()
    return [os.path.expanduser(name) for name in names]


def ids(text: str) -> list[range]:
    """Ids and ranges of them, such as 300,1000-1020. A range includes its end."""
    spans = [name.split("-", 1) for name in _names(text)]
    if not all(end.isdecimal() for span in spans for end in span):
        raise argparse.ArgumentTypeError(f"{text!r} is not a list of ids, such as 300,1000-1020")
    return [range(int(span[0]), int(span[-1]) + 1) for span in spans]


def sizes(text: str) -> list[int]:
    if not all(name.isdecimal() for name in _names(text)):
        raise argparse.ArgumentTypeError(f"{text!r} is not a list of whole numbers, such as 2048,4096")
    return [int(name) for name in _names(text)]


def percent(text: str) -> float:
    number = text.removesuffix("%")
    if not number.replace(".", "", 1).isdecimal() or float(number) > 100:
        raise argparse.ArgumentTypeError(f"{text!r} is not a percentage from 0 to 100")
    return float(number)
