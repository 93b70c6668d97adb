"""`encode` and `decode` over streams of any length, exact to the byte."""

import codecs
import itertools
import sys
from collections.abc import Iterator

from ..encoding.decoder import Decoder
from ..native.threads import thread_count, thread_map
from ..reading.batches import Batch, batches
from ..reading.locations import open_binary
from ..reading.streams import BLOCK
from ..tokenizer import Tokenizer, as_codec

_PUNCTUATION = bytes.maketrans(b"[],", b"   ")  # so that a JSON or Python list is read too
_LONGEST_ID = 100


def _blocks(file: str) -> Iterator[bytes]:
    with open_binary(file) as stream:
        while block := stream.read(BLOCK):
            yield block


def encode(tokenizer: Tokenizer, file: str, bos: bool, threads: int | None) -> None:
    codec = as_codec(tokenizer)
    encoder = codec.encoder
    digits = Decoder([b" %d" % token for token in range(tokenizer.vocab_size)])  # printing is decoding

    def work(batch: Batch) -> memoryview:
        return digits.decode(encoder.encode(batch.data, batch.starts, batch.ends)[0])

    stream = batches(itertools.chain(((block, False) for block in _blocks(file)), [(b"", True)]), codec.vocabulary.rule)
    parts = thread_map(work, stream, thread_count(threads))
    first = bytes(next(parts, b""))
    out = sys.stdout.buffer
    out.write(b"%d" % tokenizer.bos_id + first if bos else first[1:])
    out.writelines(parts)
    out.write(b"\n")


def decode(tokenizer: Tokenizer, file: str, skip_invalid: bool) -> None:
    held, position = b"", 0
    for number, block in enumerate(itertools.chain(_blocks(file), [b" "])):
        text = (held + (block if number else block.removeprefix(codecs.BOM_UTF8))).translate(_PUNCTUATION)
        words = text.split()
        held = words.pop()[:_LONGEST_ID] if words and not text[-1:].isspace() else b""
        ids = [
            int(word) if word.isdigit() and len(word) < _LONGEST_ID else _not_an_id(word, skip_invalid)
            for word in words
        ]
        sys.stdout.buffer.write(as_codec(tokenizer).decoder.decode(ids, skip_invalid, position))  # type: ignore[arg-type]
        position += len(ids)


def _not_an_id(word: bytes, is_skipped: bool) -> str | int:
    return -1 if is_skipped else word[:_LONGEST_ID].decode("utf-8", "replace")
