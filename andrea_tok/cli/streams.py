"""`encode` and `decode` over streams of any length, exact to the byte."""

import codecs
import itertools
import sys
from collections.abc import Callable, Iterator, Sequence
from typing import cast

import numpy as np

from ..encoding.codec import Codec
from ..encoding.decoder import Decoder
from ..encoding.dropout import Dropout
from ..encoding.interpreted import Allowance
from ..encoding.markers import Markers, encode_with_markers
from ..encoding.stream import IdsLike
from ..native.arrays import Ids
from ..native.threads import thread_count, thread_map
from ..storage.access import open_binary
from ..tokenizer import Tokenizer, as_codec
from ..vocabulary.entries import NO_BOS
from ..vocabulary.markers import marker_pattern

_PUNCTUATION = bytes.maketrans(b"[],", b"   ")  # so that a JSON or Python list is read too
_LONGEST_ID = 100
_BLOCK = 1 << 20


def _blocks(file: str) -> Iterator[bytes]:
    with open_binary(file) as stream:
        while block := stream.read(_BLOCK):
            yield block


def encode(
    tokenizer: Tokenizer,
    file: str,
    bos: bool,
    threads: int | None,
    allowed_special: Sequence[str],
    dropout: Dropout,
    seed: int | None,
) -> None:
    codec, workers = as_codec(tokenizer), thread_count(threads)
    allowed = codec.vocabulary.allowed(allowed_special)
    digits = Decoder([b" %d" % token for token in range(tokenizer.vocab_size)])  # printing is decoding
    codec.sampled([], dropout, seed)  # a bad seed is refused before any text is read

    def printed(number: int, ids: Ids) -> memoryview:
        return digits.decode(codec.sampled([ids], dropout, None if seed is None else seed + (number << 64))[0])

    blocks = _blocks(file)
    head = list(itertools.islice(blocks, 2))
    if sum(map(len, head)) < Allowance.left:
        parts = iter([printed(0, codec.encode_allowing([b"".join(head)], NO_BOS, allowed, 1)[0])])
    else:
        parts = _in_batches(codec, itertools.chain(head, blocks), allowed, printed, workers)
    first = bytes(next(parts, b""))
    out = sys.stdout.buffer
    out.write(b"%d" % tokenizer.bos_id + first if bos else first[1:])
    out.writelines(parts)
    out.write(b"\n")


def _in_batches(
    codec: Codec, blocks: Iterator[bytes], allowed: frozenset[str], then: Callable[[int, Ids], memoryview], threads: int
) -> Iterator[memoryview]:
    from ..reading.batches import Batch, batches

    pattern = marker_pattern(allowed)

    def work(job: tuple[int, Batch]) -> memoryview:
        number, batch = job
        data, starts, ends, chats = batch.data, batch.starts, batch.ends, batch.chats
        markers = Markers.of_names(batch.text, pattern, codec.vocabulary.specials).within(starts, ends)
        leads = np.full(len(starts), NO_BOS)
        return then(
            number, encode_with_markers(codec.encoder, data, starts, ends, leads, chats, markers, codec.lengths).ids
        )

    text = itertools.chain(((block, False) for block in blocks), [(b"", True)])
    return thread_map(work, enumerate(batches(text, codec.vocabulary.rule, 0, pattern)), threads)


def decode(tokenizer: Tokenizer, file: str, skip_invalid: bool, show_special: bool) -> None:
    codec = as_codec(tokenizer)
    unmarker = codec.unmarker()
    held, position = b"", 0
    for number, block in enumerate(itertools.chain(_blocks(file), [b" "])):
        text = (held + (block if number else block.removeprefix(codecs.BOM_UTF8))).translate(_PUNCTUATION)
        words = text.split()
        held = words.pop()[:_LONGEST_ID] if words and not text[-1:].isspace() else b""
        ids = [
            int(word) if word.isdigit() and len(word) < _LONGEST_ID else _not_an_id(word, skip_invalid)
            for word in words
        ]
        spelt = codec.spelt(cast(IdsLike, ids), skip_invalid, not show_special, position)
        sys.stdout.buffer.write(unmarker.take(bytes(spelt)))
        position += len(ids)
    sys.stdout.buffer.write(unmarker.flush())


def _not_an_id(word: bytes, is_skipped: bool) -> str | int:
    return -1 if is_skipped else word[:_LONGEST_ID].decode("utf-8", "replace")
