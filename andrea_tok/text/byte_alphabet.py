"""GPT-2's byte alphabet, in which Hugging Face files spell bytes as printable characters."""

# A byte that prints in Latin-1 keeps its character. The others take the characters from U+0100 on, so a space is Ġ.
_KEPT = [*range(0x21, 0x7F), *range(0xA1, 0xAD), *range(0xAE, 0x100)]
_MOVED = [value for value in range(256) if value not in _KEPT]
_FIRST_SPARE = 0x100
LETTERS = [chr(value if value in _KEPT else _FIRST_SPARE + _MOVED.index(value)) for value in range(256)]
_VALUES = {letter: value for value, letter in enumerate(LETTERS)}


def to_alphabet(data: bytes) -> str:
    return "".join(LETTERS[value] for value in data)


def from_alphabet(spelling: str) -> bytes:
    """The bytes that a token stands for. A token that was added as plain text stands for itself."""
    if set(spelling) <= _VALUES.keys():
        return bytes(_VALUES[letter] for letter in spelling)
    return spelling.encode()
