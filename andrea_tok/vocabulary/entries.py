"""What a vocabulary is, and the rules that every one keeps."""

import hashlib
import re
from collections.abc import Collection, Iterable, Mapping, Sequence
from dataclasses import dataclass, field, replace
from functools import cached_property
from typing import Any, NamedTuple, TypeAlias

from ..errors import Error
from ..splitting.marking import WORD_MARKS, Marking, drawn
from ..splitting.pattern import chunks_by
from ..splitting.rules import ANDREA, SplitRule
from ..text.unicode import visible
from .chat import PAD_NAME, ChatFormat

BYTES = 256
BOS_NAME = "<|bos|>"
BASE_COST = 1024  # costs lie in [BASE_COST, 2 * BASE_COST), so one token always beats two
LONGEST_SEGMENT = 255
MOST_ENTRIES = 1 << 20
_MOST_LISTED = 20  # special tokens in a message
NO_BOS = -1  # in place of an id, where a text is to start with none
CHEAPEST_PATH = "cheapest-path"
RANK_MERGE = "rank-merge"
ENCODERS = (CHEAPEST_PATH, RANK_MERGE)
AllowedSpecial: TypeAlias = str | Iterable[str]  # names of special tokens, or "all"


class Entry(NamedTuple):
    """A byte or a segment has bytes and, for a cheapest path, a cost. A special token has only a name."""

    data: bytes = b""
    cost: int = 0
    name: str = ""

    @property
    def kind(self) -> str:
        if not self.data:
            return "special"
        return "byte" if len(self.data) == 1 else "segment"

    @property
    def label(self) -> str:
        try:
            return self.name or self.data.decode()
        except UnicodeDecodeError:
            return "".join(f"<0x{value:02X}>" for value in self.data)


class Origin(NamedTuple):
    """A vocabulary that another was made from, by a command that changes what ids mean."""

    command: str  # "refit" or "trim"
    fingerprint: str


@dataclass(frozen=True)
class Vocabulary:
    entries: tuple[Entry, ...]
    bos_id: int
    options: Mapping[str, Any] = field(default_factory=dict)
    training: Mapping[str, Any] = field(default_factory=dict)
    extended_from: tuple[str, ...] = ()
    rule: SplitRule = ANDREA
    encoder: str = CHEAPEST_PATH  # a key of `encoding.models.MODELS`
    chat: ChatFormat | None = None
    made_from: tuple[Origin, ...] = ()  # oldest first
    marking: Marking | None = None  # if the rule has marks. The entries then spell marked text

    def __post_init__(self) -> None:
        self._check_layout()
        self._check_entries()
        if self.chat:
            for name in self.chat.specials:
                if name not in self.specials:
                    raise Error(f"its chat format needs the special token {name}")
            object.__setattr__(self, "chat", self.chat.for_specials(self.specials))

    @staticmethod
    def assemble(
        pieces: Sequence[bytes], costs: Sequence[int], specials: Sequence[str] = (), **about: Any
    ) -> "Vocabulary":
        """Make a vocabulary of the 256 bytes and the segments in `pieces`, then BOS and any other special tokens."""
        entries = list(map(Entry, pieces, costs))
        entries += [Entry(name=name) for name in (BOS_NAME, *specials)]
        return Vocabulary(tuple(entries), bos_id=len(pieces), **about)

    @cached_property
    def fingerprint(self) -> str:
        """SHA-256 of what decides the ids: the split rule, the entries, any chat format, the encoder and any folds."""
        lines = [self.rule.name]
        for entry in self.entries:
            lines.append(f"special {entry.name}" if entry.name else f"{entry.data.hex()} {entry.cost}")
        if self.chat:
            lines.append(f"chat {self.chat.name}")
        if self.is_portable:
            lines.append(f"encoder {self.encoder}")
        if self.marking:
            lines.append(f"folds {self.marking.letters}")
        return hashlib.sha256("\n".join(lines).encode()).hexdigest()

    @property
    def pieces(self) -> list[bytes]:
        """The bytes of each id; none for a special token."""
        return [entry.data for entry in self.entries]

    def chunks(self, text: bytes) -> list[bytes]:
        """Split a text into the chunks that the tokens spell, with any marks. It needs no kernel."""
        marked = self.marking.marked(text) if self.marking else text
        return chunks_by(self.rule.token_pattern, self.rule.accent_class, marked)

    def shown(self, piece: bytes) -> str:
        """How a person should see a token's bytes."""
        return drawn(piece) if self.marking else visible(piece)

    @property
    def ranks(self) -> dict[bytes, int]:
        """The id of each byte and segment, in order."""
        return {entry.data: i for i, entry in enumerate(self.entries) if entry.data}

    @property
    def is_portable(self) -> bool:
        return self.encoder == RANK_MERGE

    @cached_property
    def specials(self) -> dict[str, int]:
        """The id of each special token, by name."""
        return {entry.name: i for i, entry in enumerate(self.entries) if entry.name}

    @property
    def eos_name(self) -> str:
        """The token that ends a text. Without chat, that is the BOS of the next document."""
        return self.chat.eos if self.chat else BOS_NAME

    @property
    def pad_name(self) -> str | None:
        if PAD_NAME in self.specials:
            return PAD_NAME
        return self.chat.pad if self.chat else None

    @cached_property
    def special_names(self) -> frozenset[str]:
        return frozenset(self.specials)

    @cached_property
    def turn_names(self) -> frozenset[str]:
        """The special tokens that could forge a turn. No message can spell them, whatever is allowed."""
        return frozenset([BOS_NAME, *(self.chat.specials if self.chat else ())])

    def allowed(self, names: AllowedSpecial) -> frozenset[str]:
        """Check the names of the special tokens that a caller lets text spell, and expand "all"."""
        wanted = frozenset([names] if isinstance(names, str) else names or ())
        if "all" in wanted:
            return self.special_names
        if not wanted <= self.special_names:
            unknown = min(wanted - self.special_names, key=str)
            known = ", ".join(list(self.specials)[:_MOST_LISTED])
            raise Error(f"{unknown!r} is not a special token; this vocabulary has {known}")
        return wanted

    def descends_from(self, fingerprint: str) -> bool:
        """Say whether this is the vocabulary with that fingerprint, or extends it."""
        return fingerprint in (self.fingerprint, *self.extended_from)

    def remade(self, command: str, entries: Sequence[Entry], **about: Any) -> "Vocabulary":
        """Make a vocabulary with other entries, which records that it came from this one and extends none."""
        if tuple(entries) == self.entries:
            return self
        bos_id = [entry.name for entry in entries].index(BOS_NAME)
        made_from = (*self.made_from, Origin(command, self.fingerprint))
        return replace(self, entries=tuple(entries), bos_id=bos_id, extended_from=(), made_from=made_from, **about)

    def _check_layout(self) -> None:
        entries = self.entries
        if self.encoder not in ENCODERS:
            raise Error(f"there is no encoder {self.encoder!r}")
        if self.rule.is_marked != bool(self.marking):
            raise Error("a vocabulary lists the letters that it folds if its split rule has marks, and only then")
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
            first = seen.setdefault(data or name, i)
            if first != i:
                raise Error(f"entry {i} repeats entry {first}")
            if not data:
                check_special_name(name, self.rule)
            elif self.is_portable and cost:
                raise Error(f"entry {i} has a cost, which rank merging does not use")
            elif not self.is_portable and not BASE_COST <= cost < 2 * BASE_COST:
                raise Error(f"entry {i} has the cost {cost}, outside {BASE_COST} to {2 * BASE_COST - 1}")
            elif i >= BYTES and not is_legal_segment(data, self.rule):
                raise Error(f"entry {i} is not one chunk of 2 to {LONGEST_SEGMENT} bytes")


def is_legal_segment(data: bytes, rule: SplitRule) -> bool:
    """Say whether the encoder could emit some bytes as one segment."""
    if not 2 <= len(data) <= LONGEST_SEGMENT:
        return False
    before_marks = data.rstrip(WORD_MARKS) if rule.is_marked else data
    return not before_marks or rule.unmarked.is_one_chunk(before_marks)


def check_special_name(name: str, rule: SplitRule) -> None:
    """Refuse a name that a chunk could hold, since other tools keep names among the segments."""
    if not isinstance(name, str) or not re.fullmatch(r"[!-~]{2,255}", name):
        raise Error(f"the special token {name!r} must be 2 to 255 printable ASCII characters, with no space")
    if rule.unmarked.is_one_chunk(name.encode()):
        raise Error(
            f"the special token {name!r} is one chunk, so text could spell it in an exported tokenizer: "
            f"use a name such as <|{name.strip('<|>').lower()}|>"
        )


def new_specials(
    specials: str | Iterable[str], chat: ChatFormat | None, known: Collection[str], rule: SplitRule
) -> list[str]:
    """List the special tokens to add to the `known`: those that a chat format lacks, then the named ones."""
    names = [specials] if isinstance(specials, str) else list(specials)
    for name in names:
        check_special_name(name, rule)
        if name in known:
            raise Error(f"the vocabulary already has the special token {name}")
    wanted = [*chat.specials, *names] if chat else names
    return [name for name in dict.fromkeys(wanted) if name not in known]
