"""llm.c's tokenizer file, which only decodes."""

import struct

from ..vocabulary.entries import Vocabulary

MAGIC, VERSION = 20240328, 2


def files(vocabulary: Vocabulary) -> dict[str, bytes]:
    header = struct.pack("<4I", MAGIC, VERSION, len(vocabulary.entries), vocabulary.bos_id).ljust(1024, b"\0")
    spellings = (entry.data or entry.name.encode() for entry in vocabulary.entries)
    return {"tokenizer.bin": header + b"".join(bytes([len(data)]) + data for data in spellings)}
