"""The split rules. Numba is imported only when a rule first scans."""

import pkgutil
from dataclasses import astuple, dataclass, replace
from functools import cached_property
from typing import TYPE_CHECKING, Any

import numpy as np

from ..errors import Error, check_whole
from ..native.arrays import Bytes, Flags, Ints
from ..text.unicode import LETTER, OTHER
from .marking import CAPITAL, ESCAPE, NO_SPACE
from .pattern import CAPITALS, as_ascii, chunks_by, over_ascii

if TYPE_CHECKING:
    from ..native.strings import Strings
    from .scanner import Scanner

# How many digits a chunk may have.
DEFAULT_DIGITS = 3
MOST_DIGITS = 16
LONGEST_COUNTED = 321  # bytes of the andrea rule's longest chunk: a space, 64 signs of four bytes, and 64 line breaks
_UNCAPPED = 1 << 62  # as `longest_chunk`: longer than any text


@dataclass(frozen=True)
class SplitRule:
    """One way to cut text into chunks."""

    name: str  # as files store it
    family: str  # as --split names it
    pattern: str  # the definition, which the scanner equals
    longest_chunk: int  # in bytes
    scanner_class: str  # by name, so that it is imported only when it is needed
    accent_class: int  # the class of accents and vowel signs
    digits: int  # the most in a chunk
    marked_pattern: str = ""  # if the rule has marks: the pattern that splits the text once they are written

    def __reduce__(self) -> tuple[Any, ...]:
        return SplitRule, astuple(self)  # without what is cached

    @cached_property
    def capped(self) -> "SplitRule":
        """The rule for counting, which takes a very long chunk in parts."""
        return replace(self, longest_chunk=LONGEST_COUNTED)

    @property
    def is_marked(self) -> bool:
        return bool(self.marked_pattern)

    @property
    def unmarked(self) -> "SplitRule":
        """The rule that cuts the same way where there is no mark."""
        return rule_with(ANDREA.family, self.digits) if self.is_marked else self

    @property
    def token_pattern(self) -> str:
        """The pattern that cuts the text which tokens spell: with marks, that is the marked text."""
        return self.marked_pattern or self.pattern

    @property
    def flags(self) -> str:
        """The flags that choose this rule on the command line."""
        return f"--split {self.family} --digits {self.digits}"

    @cached_property
    def scanner(self) -> "Scanner":
        """The scanner that kernels take to follow this rule."""
        scanner_class = pkgutil.resolve_name(self.scanner_class)
        scanner: Scanner = scanner_class(self.longest_chunk, self.digits)
        return scanner

    def is_one_chunk(self, data: bytes) -> bool:
        """Return whether some bytes are one chunk when split alone. It needs no kernel."""
        text = as_ascii(data, self.accent_class)
        match = over_ascii(self.pattern).match(text)
        return match is not None and match.end() == len(text)

    def chunks(self, data: bytes) -> list[bytes]:
        """Return the chunks of a text, as `split` does, but with no kernel."""
        return chunks_by(self.pattern, self.accent_class, data)

    def are_single_chunks(self, strings: "Strings") -> Flags:
        """Return for each of many strings whether it is one chunk when split alone."""
        from .scanner import are_single_chunks

        return are_single_chunks(self.scanner, strings)

    def split(self, data: Bytes) -> "Strings":
        """Return the chunks of a text."""
        from ..native.strings import Strings

        one_text = Strings(data, np.array([0, len(data)]))
        chunks, _ = self.split_each(one_text)
        return chunks

    def split_each(self, texts: "Strings") -> tuple["Strings", Ints]:
        """Return the chunks of several texts, and the bounds of each one's chunks."""
        from .scanner import split_each

        return split_each(self.scanner, texts)

    def find_cut(self, data: Bytes, known: int, target: int) -> int:
        """Return the first place at or after `target` where the two sides, split apart, give the text's chunks.

        A chunk starts at `known`. For a part from inside a text, pass -1: the answer may then be -1.
        """
        from .scanner import find_cut

        return find_cut(self.scanner, data, known, target)


def _stored_name(name: str, digits: int) -> str:
    return name if digits == DEFAULT_DIGITS else f"{name}-digits-{digits}"


def _andrea(digits: int) -> SplitRule:
    alternatives = [
        r"[^\r\n\p{L}\p{M}\p{N}]?[\p{L}\p{M}]{1,64}",  # a word, after any one blank or sign
        rf"\p{{N}}{{1,{digits}}}",
        r" ?[^\s\p{L}\p{M}\p{N}]{1,64}[\r\n]{0,64}",  # signs, with any space before and line breaks after
        r"[\r\n]{1,64}",
        r"[^\S\r\n]{1,64}(?!\S)",  # blanks, but not the last one before something else
        r"\s",
    ]
    return SplitRule(
        name=_stored_name("andrea-1", digits),
        family="andrea",
        pattern="|".join(alternatives),
        longest_chunk=LONGEST_COUNTED,
        scanner_class="andrea_tok.splitting.andrea:AndreaScanner",
        accent_class=LETTER,
        digits=digits,
    )


def _llama3(digits: int) -> SplitRule:
    alternatives = [
        r"(?i:'s|'t|'re|'ve|'m|'ll|'d)",
        r"[^\r\n\p{L}\p{N}]?\p{L}+",  # a word, after any one blank or sign
        rf"\p{{N}}{{1,{digits}}}",
        r" ?[^\s\p{L}\p{N}]+[\r\n]*",  # signs, with any space before and line breaks after
        r"\s*[\r\n]+",  # white space, up to its last line break
        r"\s+(?!\S)",  # blanks, but not the last one before something else
        r"\s+",
    ]
    return SplitRule(
        name=_stored_name("llama3", digits),
        family="llama3",
        pattern="|".join(alternatives),
        longest_chunk=_UNCAPPED,
        scanner_class="andrea_tok.splitting.llama3:Llama3Scanner",
        accent_class=OTHER,
        digits=digits,
    )


def _marked(digits: int) -> SplitRule:
    """Return the rule with marks. Its `pattern` keeps a word with the signs or blanks that its marks will join.

    Once the marks are written, its `marked_pattern` cuts as the andrea rule does.
    """
    letter = r"[\p{L}\p{M}]"
    blanks = r"[^\S\r\n]{1,64}"
    signs = r" ?[^\s\p{L}\p{M}\p{N}]{1,64}"
    number = rf"\p{{N}}{{1,{digits}}}"
    white_space = rf"[\r\n]{{1,64}}|{blanks}(?!\S)|\s"
    lead_before_capital = f"(?:{signs}|{blanks}) (?={CAPITALS})"
    lead_without_space = f"{signs}|{blanks}(?<! )"
    word_with_lead = f"(?:{lead_before_capital}|{lead_without_space}| )?{letter}+"

    no_mark = rf"\p{{L}}\p{{M}}\p{{N}}{ESCAPE}{CAPITAL}{NO_SPACE}"  # the rest of a set that starts with ^
    escaped_signs = rf" ?(?:{ESCAPE}?[^\s{no_mark}]){{1,64}}"  # an escape and its sign count as one character
    lead_with_marks = f"(?:{escaped_signs}|{blanks})?(?:{NO_SPACE}{CAPITAL}?|{CAPITAL})"
    word = rf"(?:{ESCAPE}?[^\r\n{no_mark}])?{letter}{{1,64}}"
    return SplitRule(
        name=_stored_name("marked-1", digits),
        family="marked",
        pattern=rf"{word_with_lead}|{number}|{signs}[\r\n]{{0,64}}|{white_space}",
        longest_chunk=_UNCAPPED,
        scanner_class="andrea_tok.splitting.marked:MarkedScanner",
        accent_class=LETTER,
        digits=digits,
        marked_pattern=rf"{word}|{lead_with_marks}|{number}|{escaped_signs}[\r\n]{{0,64}}|{white_space}",
    )


_FAMILIES = {"andrea": _andrea, "llama3": _llama3, "marked": _marked}
_ALL_RULES = [make(digits) for make in _FAMILIES.values() for digits in range(1, MOST_DIGITS + 1)]
RULES = {rule.name: rule for rule in _ALL_RULES}
ANDREA = RULES["andrea-1"]
LLAMA3 = RULES["llama3"]
MARKED = RULES["marked-1"]


def rule_with(family: str, digits: int = DEFAULT_DIGITS) -> SplitRule:
    """Return the rule that `--split` and `--digits` ask for."""
    if family not in tuple(_FAMILIES):  # a tuple, since a wrong value may have no hash
        raise Error(f"the split rule must be one of {', '.join(_FAMILIES)}, not {family!r}")
    digits = check_whole("the number of digits", digits, 1, MOST_DIGITS)
    name = _FAMILIES[family](digits).name
    return RULES[name]  # the shared object, which keeps its scanner


def rule_named(name: str) -> SplitRule:
    """Return the rule that a file names."""
    if name not in RULES:
        raise Error(f"there is no split rule {name!r}")
    return RULES[name]
