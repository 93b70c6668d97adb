"""llm.c's tokenizer file, which only decodes."""

import struct

from ..errors import Error
from ..vocabulary.entries import Vocabulary

MAGIC = 20240328
VERSION = 2
HEADER_BYTES = 1024
RECORD = ".andrea-tok-llmc"


def files(vocabulary: Vocabulary) -> dict[str, bytes]:
    if vocabulary.marking:
        raise Error(
            "llm.c cannot decode the marks of --split marked, and would print them. It trains without this file, and "
            "then prints its samples as ids: give those to `andrea-tok decode`"
        )
    numbers = struct.pack("<4I", MAGIC, VERSION, len(vocabulary.entries), vocabulary.bos_id)
    header = numbers.ljust(HEADER_BYTES, b"\0")
    spellings = (entry.data or entry.name.encode() for entry in vocabulary.entries)
    contents = header + b"".join(bytes([len(data)]) + data for data in spellings)
    return {"tokenizer.bin": contents, "gpt2_tokenizer.bin": contents}  # llm.c opens the second name
