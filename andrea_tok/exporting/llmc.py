"""llm.c's tokenizer file, which only decodes."""

import struct
from pathlib import Path

from ..files import head_of
from ..vocabulary.entries import BYTES, Vocabulary

MAGIC, VERSION = 20240328, 2


def files(vocabulary: Vocabulary) -> dict[str, bytes]:
    header = struct.pack("<4I", MAGIC, VERSION, len(vocabulary.entries), vocabulary.bos_id).ljust(1024, b"\0")
    spellings = (entry.data or entry.name.encode() for entry in vocabulary.entries)
    contents = header + b"".join(bytes([len(data)]) + data for data in spellings)
    return {"tokenizer.bin": contents, "gpt2_tokenizer.bin": contents}  # llm.c opens the second name


def is_ours(path: Path) -> bool:
    """GPT-2's file has the same header, but not the bytes in their own order."""
    head = head_of(path, 1024 + 2 * BYTES)
    return head.startswith(struct.pack("<I", MAGIC)) and head[1025::2] == bytes(range(BYTES))
