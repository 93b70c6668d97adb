"""GPT-2's byte alphabet, in which Hugging Face files spell bytes as printable characters."""

_KEPT = [*range(0x21, 0x7F), *range(0xA1, 0xAD), *range(0xAE, 0x100)]
_MOVED = [value for value in range(256) if value not in _KEPT]
LETTERS = [chr(value if value in _KEPT else 0x100 + _MOVED.index(value)) for value in range(256)]
_VALUES = {letter: value for value, letter in enumerate(LETTERS)}


def to_alphabet(data: bytes) -> str:
    return "".join(LETTERS[value] for value in data)


def from_alphabet(spelling: str) -> bytes:
    """The bytes that a token stands for. One that was added as plain text stands for itself."""
    return bytes(map(_VALUES.__getitem__, spelling)) if _VALUES.keys() >= set(spelling) else spelling.encode()
