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

DEFAULT_DIGITS, MOST_DIGITS = 3, 16
LONGEST_COUNTED = 321  # bytes of a chunk
_UNCAPPED = 1 << 62


@dataclass(frozen=True)
class SplitRule:
    name: str  # as files store it
    family: str  # as --split names it
    pattern: str  # the definition, which the scanner equals
    longest_chunk: int  # in bytes
    scanner_class: str
    marks: int  # the class of accents and vowel signs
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
        """What cuts the chunks that tokens spell."""
        return self.marked_pattern or self.pattern

    @property
    def flags(self) -> str:
        return f"--split {self.family} --digits {self.digits}"

    @cached_property
    def scanner(self) -> "Scanner":
        """What kernels take to follow this rule."""
        scanner: Scanner = pkgutil.resolve_name(self.scanner_class)(self.longest_chunk, self.digits)
        return scanner

    def is_one_chunk(self, data: bytes) -> bool:
        """Whether some bytes are one chunk when split alone. It needs no kernel."""
        text = as_ascii(data, self.marks)
        match = over_ascii(self.pattern).match(text)
        return match is not None and match.end() == len(text)

    def chunks(self, data: bytes) -> list[bytes]:
        """`split` with no kernel."""
        return chunks_by(self.pattern, self.marks, data)

    def are_single_chunks(self, strings: "Strings") -> Flags:
        """`is_one_chunk` for many strings."""
        from .scanner import are_single_chunks

        return are_single_chunks(self.scanner, strings)

    def split(self, data: Bytes) -> "Strings":
        """The chunks of a text."""
        from ..native.strings import Strings

        return self.split_each(Strings(data, np.array([0, len(data)])))[0]

    def split_each(self, texts: "Strings") -> tuple["Strings", Ints]:
        """The chunks of several texts, and the bounds of each one's chunks."""
        from .scanner import split_each

        return split_each(self.scanner, texts)

    def find_cut(self, data: Bytes, known: int, target: int) -> int:
        """The first place at or after `target` where the two sides, split apart, give the text's chunks.

        A chunk starts at `known`. For a part from inside a text, pass -1: the answer may then be -1.
        """
        from .scanner import find_cut

        return find_cut(self.scanner, data, known, target)


def _andrea(digits: int) -> SplitRule:
    return SplitRule(
        name="andrea-1" if digits == DEFAULT_DIGITS else f"andrea-1-digits-{digits}",
        family="andrea",
        pattern=r"[^\r\n\p{L}\p{M}\p{N}]?[\p{L}\p{M}]{1,64}|\p{N}{1,DIGITS}| ?[^\s\p{L}\p{M}\p{N}]{1,64}[\r\n]{0,64}"
        r"|[\r\n]{1,64}|[^\S\r\n]{1,64}(?!\S)|\s".replace("DIGITS", str(digits)),
        longest_chunk=LONGEST_COUNTED,
        scanner_class="andrea_tok.splitting.andrea:AndreaScanner",
        marks=LETTER,
        digits=digits,
    )


def _llama3(digits: int) -> SplitRule:
    return SplitRule(
        name="llama3" if digits == DEFAULT_DIGITS else f"llama3-digits-{digits}",
        family="llama3",
        pattern=r"(?i:'s|'t|'re|'ve|'m|'ll|'d)|[^\r\n\p{L}\p{N}]?\p{L}+|\p{N}{1,DIGITS}| ?[^\s\p{L}\p{N}]+[\r\n]*"
        r"|\s*[\r\n]+|\s+(?!\S)|\s+".replace("DIGITS", str(digits)),
        longest_chunk=_UNCAPPED,
        scanner_class="andrea_tok.splitting.llama3:Llama3Scanner",
        marks=OTHER,
        digits=digits,
    )


def _marked(digits: int) -> SplitRule:
    """Its `pattern` keeps a word with what its marks will join. After the marks are written, it cuts as `andrea`."""
    letter = r"[\p{L}\p{M}]"
    blanks = r"[^\S\r\n]{1,64}"
    signs = r" ?[^\s\p{L}\p{M}\p{N}]{1,64}"
    number = rf"\p{{N}}{{1,{digits}}}"
    white_space = rf"[\r\n]{{1,64}}|{blanks}(?!\S)|\s"
    word_with_lead = f"(?:(?:{signs}|{blanks}) (?={CAPITALS})|{signs}|{blanks}(?<! )| )?{letter}+"

    no_mark = rf"\p{{L}}\p{{M}}\p{{N}}{ESCAPE}{CAPITAL}{NO_SPACE}"  # the rest of a set that starts with ^
    escaped_signs = rf" ?(?:{ESCAPE}?[^\s{no_mark}]){{1,64}}"  # an escape and its sign count as one character
    lead_with_marks = f"(?:{escaped_signs}|{blanks})?(?:{NO_SPACE}{CAPITAL}?|{CAPITAL})"
    word = rf"(?:{ESCAPE}?[^\r\n{no_mark}])?{letter}{{1,64}}"
    return SplitRule(
        name="marked-1" if digits == DEFAULT_DIGITS else f"marked-1-digits-{digits}",
        family="marked",
        pattern=rf"{word_with_lead}|{number}|{signs}[\r\n]{{0,64}}|{white_space}",
        longest_chunk=_UNCAPPED,
        scanner_class="andrea_tok.splitting.marked:MarkedScanner",
        marks=LETTER,
        digits=digits,
        marked_pattern=rf"{word}|{lead_with_marks}|{number}|{escaped_signs}[\r\n]{{0,64}}|{white_space}",
    )


_FAMILIES = {"andrea": _andrea, "llama3": _llama3, "marked": _marked}
RULES = {rule.name: rule for make in _FAMILIES.values() for rule in map(make, range(1, MOST_DIGITS + 1))}
ANDREA, LLAMA3, MARKED = RULES["andrea-1"], RULES["llama3"], RULES["marked-1"]


def rule_with(family: str, digits: int = DEFAULT_DIGITS) -> SplitRule:
    if family not in tuple(_FAMILIES):
        raise Error(f"the split rule must be one of {', '.join(_FAMILIES)}, not {family!r}")
    return RULES[_FAMILIES[family](check_whole("the number of digits", digits, 1, MOST_DIGITS)).name]


def rule_named(name: str) -> SplitRule:
    if name not in RULES:
        raise Error(f"there is no split rule {name!r}")
    return RULES[name]
