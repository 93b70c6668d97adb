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
_LONGEST_ID = 100  # characters; a longer word is no id, and is not held whole
_INVALID_ID = -1
_BLOCK = 1 << 20  # bytes read at a time
_BATCH_SEED_SHIFT = 64  # each batch has its own seed: its number goes above the user's bits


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
    codec = as_codec(tokenizer)
    workers = thread_count(threads)
    allowed = codec.vocabulary.allowed(allowed_special)
    # The quickest way to print ids is to decode them, with each id's piece being a space and its digits.
    printer = Decoder([b" %d" % token for token in range(tokenizer.vocab_size)])
    codec.sampled([], dropout, seed)  # a bad seed is refused before any text is read

    def printed(batch_number: int, ids: Ids) -> memoryview:
        batch_seed = None if seed is None else seed + (batch_number << _BATCH_SEED_SHIFT)
        (sampled,) = codec.sampled([ids], dropout, batch_seed)
        return printer.decode(sampled)

    blocks = _blocks(file)
    head = list(itertools.islice(blocks, 2))
    needs_no_kernel = sum(map(len, head)) < Allowance.left
    if needs_no_kernel:
        (ids,) = codec.encode_allowing([b"".join(head)], NO_BOS, allowed, threads=1)
        parts = iter([printed(0, ids)])
    else:
        parts = _in_batches(codec, itertools.chain(head, blocks), allowed, printed, workers)
    first = bytes(next(parts, b""))
    out = sys.stdout.buffer
    if bos:
        out.write(b"%d" % tokenizer.bos_id + first)
    else:
        out.write(first.removeprefix(b" "))
    out.writelines(parts)
    out.write(b"\n")


def _in_batches(
    codec: Codec, blocks: Iterator[bytes], allowed: frozenset[str], then: Callable[[int, Ids], memoryview], threads: int
) -> Iterator[memoryview]:
    from ..reading.batches import Batch, batches

    pattern = marker_pattern(allowed)

    def work(job: tuple[int, Batch]) -> memoryview:
        number, batch = job
        markers = Markers.of_names(batch.text, pattern, codec.vocabulary.specials).within(batch.starts, batch.ends)
        leads = np.full(len(batch.starts), NO_BOS)
        encoded = encode_with_markers(
            codec.encoder, batch.data, batch.starts, batch.ends, leads, batch.chats, markers, codec.lengths
        )
        return then(number, encoded.ids)

    fragments = ((block, False) for block in blocks)  # each has whether it ends the document
    one_document = itertools.chain(fragments, [(b"", True)])
    return thread_map(work, enumerate(batches(one_document, codec.vocabulary.rule, 0, pattern)), threads)


def decode(tokenizer: Tokenizer, file: str, skip_invalid: bool, show_special: bool) -> None:
    codec = as_codec(tokenizer)
    unmarker = codec.unmarker()
    position = 0
    for words in _words_by_block(file):
        ids = [_as_id(word, skip_invalid) for word in words]
        marked = codec.joined_tokens(cast(IdsLike, ids), skip_invalid, not show_special, position)
        sys.stdout.buffer.write(unmarker.take(bytes(marked)))
        position += len(ids)
    sys.stdout.buffer.write(unmarker.flush())


def _words_by_block(file: str) -> Iterator[list[bytes]]:
    """The words between spaces and commas. A word that a block cuts short waits for the next block."""
    unfinished = b""
    for number, block in enumerate(_blocks(file)):
        if number == 0:
            block = block.removeprefix(codecs.BOM_UTF8)
        text = (unfinished + block).translate(_PUNCTUATION)
        words = text.split()
        ends_in_word = words and not text[-1:].isspace()
        unfinished = words.pop()[:_LONGEST_ID] if ends_in_word else b""
        yield words
    yield unfinished.split()


def _as_id(word: bytes, skip_invalid: bool) -> int | str:
    """A word that is no id stays text, so that the decoder's error can quote it."""
    if word.isdigit() and len(word) < _LONGEST_ID:
        return int(word)
    return _INVALID_ID if skip_invalid else word[:_LONGEST_ID].decode("utf-8", "replace")
