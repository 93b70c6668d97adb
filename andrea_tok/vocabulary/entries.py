"""What a vocabulary is, and the rules that every one keeps."""

import hashlib
import re
from collections.abc import Iterable, Mapping, Sequence
from dataclasses import dataclass, field
from functools import cached_property
from typing import Any, NamedTuple, TypeAlias

from ..errors import Error
from ..splitting.rules import ANDREA, SplitRule

BYTES = 256
BOS_NAME = "<|bos|>"
BASE_COST = 1024  # costs lie in [BASE_COST, 2 * BASE_COST), so one token always beats two
LONGEST_SEGMENT = 255
MOST_ENTRIES = 1 << 20
NO_BOS = -1  # in place of an id, where a text is to start with none
CHEAPEST_PATH = "cheapest-path"
AllowedSpecial: TypeAlias = str | Iterable[str]  # names of special tokens, or "all"


class Entry(NamedTuple):
    """A byte or a segment has bytes and a cost. A special token has only a name."""

    data: bytes = b""
    cost: int = 0
    name: str = ""

    @property
    def kind(self) -> str:
        return "special" if not self.data else "byte" if len(self.data) == 1 else "segment"


@dataclass(frozen=True)
class Vocabulary:
    entries: tuple[Entry, ...]
    bos_id: int
    options: Mapping[str, Any] = field(default_factory=dict)
    training: Mapping[str, Any] = field(default_factory=dict)
    extended_from: tuple[str, ...] = ()
    rule: SplitRule = ANDREA
    encoder: str = CHEAPEST_PATH  # a key of `encoding.models.MODELS`

    def __post_init__(self) -> None:
        self._check_layout()
        self._check_entries()

    @staticmethod
    def assemble(pieces: Sequence[bytes], costs: Sequence[int], **about: Any) -> "Vocabulary":
        """The 256 bytes and the segments in `pieces`, then BOS."""
        return Vocabulary((*map(Entry, pieces, costs), Entry(name=BOS_NAME)), len(pieces), **about)

    @cached_property
    def fingerprint(self) -> str:
        """SHA-256 of what decides the ids: the split rule and the entries."""
        lines = [f"special {e.name}" if e.name else f"{e.data.hex()} {e.cost}" for e in self.entries]
        return hashlib.sha256("\n".join([self.rule.name, *lines]).encode()).hexdigest()

    @property
    def pieces(self) -> list[bytes]:
        """The bytes of each id; none for a special token."""
        return [entry.data for entry in self.entries]

    @cached_property
    def specials(self) -> dict[str, int]:
        """The id of each special token, by name."""
        return {entry.name: i for i, entry in enumerate(self.entries) if entry.name}

    def allowed(self, names: AllowedSpecial) -> dict[str, int]:
        """The special tokens that a caller lets text spell."""
        wanted = [names] if isinstance(names, str) else list(names)
        if "all" in wanted:
            return self.specials
        for name in wanted:
            if name not in self.specials:
                raise Error(f"{name!r} is not a special token; this vocabulary has {', '.join(self.specials)}")
        return {name: self.specials[name] for name in wanted}

    def descends_from(self, fingerprint: str) -> bool:
        """Whether this is the vocabulary with that fingerprint, or extends it."""
        return fingerprint in (self.fingerprint, *self.extended_from)

    def _check_layout(self) -> None:
        entries = self.entries
        if len(entries) > MOST_ENTRIES:
            raise Error(f"a vocabulary can have at most {MOST_ENTRIES:,} entries")
        if [entry.data for entry in entries[:BYTES]] != [bytes([value]) for value in range(BYTES)]:
            raise Error("ids 0 to 255 are not the 256 bytes in order")
        first_special = next((i for i, entry in enumerate(entries) if not entry.data), None)
        if first_special != self.bos_id or entries[self.bos_id].name != BOS_NAME:
            raise Error(f"bos_id is {self.bos_id}, but {BOS_NAME} is not the first special token at that id")

    def _check_entries(self) -> None:
        seen: dict[bytes | str, int] = {}
        for i, (data, cost, name) in enumerate(self.entries):
            if seen.setdefault(data or name, i) != i:
                raise Error(f"entry {i} repeats entry {seen[data or name]}")
            if not data:
                check_special_name(name, self.rule)
            elif not BASE_COST <= cost < 2 * BASE_COST:
                raise Error(f"entry {i} has the cost {cost}, outside {BASE_COST} to {2 * BASE_COST - 1}")
            elif i >= BYTES and not is_legal_segment(data, self.rule):
                raise Error(f"entry {i} is not one chunk of 2 to {LONGEST_SEGMENT} bytes")


def is_legal_segment(data: bytes, rule: SplitRule) -> bool:
    """Whether the encoder could emit some bytes as one segment."""
    return 2 <= len(data) <= LONGEST_SEGMENT and rule.is_one_chunk(data)


def check_special_name(name: str, rule: SplitRule) -> None:
    """Other tools keep names among the segments, so a name must be one that no chunk can hold."""
    if not re.fullmatch(r"[!-~]{2,255}", name):
        raise Error(f"the special token {name!r} must be 2 to 255 printable ASCII characters, with no space")
    if rule.is_one_chunk(name.encode()):
        raise Error(
            f"the special token {name!r} is one chunk, so text could spell it in an exported tokenizer: "
            f"use a name such as <|{name.strip('<|>').lower()}|>"
        )


def marker_pattern(names: Iterable[str]) -> re.Pattern[bytes] | None:
    """Finds the names of special tokens in text, the longest where several start at one place."""
    ordered = sorted(names, key=lambda name: (-len(name), name))
    return re.compile("|".join(map(re.escape, ordered)).encode()) if ordered else None
