"""The Tokenizer, and loading one."""

import copy
import itertools
import os
from collections.abc import Iterable, Iterator
from functools import cached_property, partial
from pathlib import Path
from typing import Any

import numpy as np

from . import vocabulary_file
from .errors import Error, check_whole
from .files import PathLike, write_atomic
from .jit import Ids, Ints, as_text
from .text.decoder import Decoder, IdsLike, StreamDecoder
from .text.encoder import NO_BOS, Encoder
from .text.scanner import find_cut
from .text.strings import Strings, running_total
from .text.unicode import utf8
from .threads import thread_count, thread_map
from .vocabulary import Vocabulary

SHIPPED = ("andrea-4353", "andrea-8449")
_JOB_BYTES = 1 << 18  # short texts are joined into jobs of about this size
_PART_BYTES = 1 << 22  # long texts are cut into parts of about this size


class Tokenizer:
    """Turns any text into ids and back. It can be pickled, forked and shared between threads.

    Get one from `train`, `load` or `extend`.
    """

    def __init__(self, vocabulary: Vocabulary) -> None:
        self._vocabulary = vocabulary

    def __reduce__(self) -> tuple[Any, ...]:
        return _unpickle, (vocabulary_file.dumps(self._vocabulary),)

    def __repr__(self) -> str:
        return f"<Tokenizer of {self.vocab_size} entries, fingerprint {self.fingerprint[:12]}>"

    @property
    def vocab_size(self) -> int:
        """The number of ids: 256 bytes, the segments, BOS, and whatever `extend` added."""
        return len(self._vocabulary.entries)

    @property
    def bos_id(self) -> int:
        return self._vocabulary.bos_id

    @property
    def fingerprint(self) -> str:
        """A hash of all that decides the ids."""
        return self._vocabulary.fingerprint

    @property
    def special_tokens(self) -> dict[str, int]:
        """The id of each special token, by name. No text encodes to these."""
        return {entry.name: i for i, entry in enumerate(self._vocabulary.entries) if entry.name}

    @property
    def training(self) -> dict[str, Any]:
        """The summary of the training text that the vocabulary file holds."""
        return copy.deepcopy(dict(self._vocabulary.training))

    @cached_property
    def token_lengths(self) -> Ints:
        """The length of each token in bytes, 0 for special ones: the divisor of bits per byte."""
        lengths = np.array([len(entry.data) for entry in self._vocabulary.entries], np.int64)
        lengths.flags.writeable = False
        return lengths

    def padded_vocab_size(self, multiple: int = 64) -> int:
        """`vocab_size` rounded up, for a faster embedding matrix: 8449 becomes 8512."""
        check_whole("multiple", multiple, 1)
        return -(-self.vocab_size // multiple) * multiple

    def save(self, path: PathLike) -> None:
        """Write the vocabulary file. An earlier file stays whole until the new one is."""
        write_atomic(path, vocabulary_file.dumps(self._vocabulary))

    def encode(self, text: str | bytes, bos: bool = False) -> list[int]:
        """The ids of a text, after BOS if asked."""
        ids: list[int] = self.encode_to_numpy(text, bos).tolist()
        return ids

    def encode_to_numpy(self, text: str | bytes, bos: bool = False, *, threads: int | None = None) -> Ids:
        """The ids as an array, uint16 where they fit. Only a text of megabytes uses more than one thread."""
        data = utf8(text)
        if len(data) > _PART_BYTES:
            return self.encode_batch([data], bos, threads=threads)[0]
        return self._encoder.encode_one(data, self.bos_id if bos else NO_BOS)

    def encode_batch(self, texts: Iterable[str | bytes], bos: bool = False, *, threads: int | None = None) -> list[Ids]:
        """An array of ids for each text, encoded on all cores."""
        if isinstance(texts, str | bytes):
            raise Error("encode_batch takes several texts: put a single one in a list")
        documents = [utf8(text) for text in texts]
        workers = min(thread_count(threads), 1 + sum(map(len, documents)) // _JOB_BYTES)
        work = partial(self._encode_job, self._encoder, self.bos_id if bos else NO_BOS)
        parts: list[list[Ids]] = []
        for continues, arrays in thread_map(work, _jobs(documents), workers):
            if continues:
                parts[-1] += arrays
            else:
                parts += ([array] for array in arrays)
        return [part[0] if len(part) == 1 else np.concatenate(part) for part in parts]

    def encode_with_offsets(self, text: str | bytes, bos: bool = False) -> tuple[list[int], list[tuple[int, int]]]:
        """The ids, and the span of the text's UTF-8 bytes that each one covers. BOS has no width."""
        ids = self.encode_to_numpy(text, bos)
        bounds = running_total(self.token_lengths[ids]).tolist()
        return ids.tolist(), list(itertools.pairwise(bounds))

    def decode(self, ids: IdsLike, errors: str = "replace", *, skip_invalid: bool = False) -> str:
        """The text of a list, array or tensor of ids. `errors` is as for `bytes.decode`."""
        return str(self._decoder.decode(ids, skip_invalid), "utf-8", errors)

    def decode_bytes(self, ids: IdsLike, *, skip_invalid: bool = False) -> bytes:
        """The exact bytes. An id that does not exist is an error unless `skip_invalid` is set."""
        return bytes(self._decoder.decode(ids, skip_invalid))

    def stream_decoder(self, errors: str = "replace", *, skip_invalid: bool = False) -> StreamDecoder:
        """A decoder for ids that arrive one at a time."""
        return StreamDecoder(partial(self.decode_bytes, skip_invalid=skip_invalid), errors)

    def token_bytes(self, id: int) -> bytes:
        """The bytes of one token. A special token has none."""
        check_whole("id", id, 0, self.vocab_size - 1)
        return self._vocabulary.entries[id].data

    @cached_property
    def _encoder(self) -> Encoder:
        entries = self._vocabulary.entries
        return Encoder([entry.data for entry in entries], [entry.cost for entry in entries])

    @cached_property
    def _decoder(self) -> Decoder:
        return Decoder([entry.data for entry in self._vocabulary.entries])

    @staticmethod
    def _encode_job(encoder: Encoder, bos: int, job: tuple[bool, Strings]) -> tuple[bool, list[Ids]]:
        continues, (data, bounds) = job
        ids, cuts = encoder.encode(data, bounds[:-1], bounds[1:], NO_BOS if continues else bos)
        return continues, [ids[start:end] for start, end in itertools.pairwise(cuts.tolist())]


def _jobs(documents: list[bytes]) -> Iterator[tuple[bool, Strings]]:
    """Texts in jobs of a useful size, each with whether it goes on with the text before it."""
    waiting: list[bytes] = []
    size = 0
    for document in documents:
        if waiting and size + len(document) > _JOB_BYTES:
            yield False, Strings.of(waiting)
            waiting, size = [], 0
        if len(document) <= _PART_BYTES:
            waiting.append(document)
            size += len(document)
            continue
        data, start = as_text(document), 0
        while start < len(data):
            end = find_cut(data, start, start + _PART_BYTES)
            yield start > 0, Strings(data[start:end], np.array([0, end - start]))
            start = end
    if waiting:
        yield False, Strings.of(waiting)


def _unpickle(data: bytes) -> Tokenizer:
    return Tokenizer(vocabulary_file.loads(data, "the pickled tokenizer"))


def load(path: PathLike) -> Tokenizer:
    """Load a vocabulary file, or a shipped one by name: "andrea-4353" or "andrea-8449"."""
    if path in SHIPPED:
        package = Path(__file__).parent
        folder = package / "vocabs"  # a wheel has them in the package, a checkout at its root
        path = (folder if folder.is_dir() else package.parent.parent / "vocabs") / f"{os.fspath(path)}.json"
    return Tokenizer(vocabulary_file.read(path))


def as_tokenizer(vocabulary: Tokenizer | PathLike) -> Tokenizer:
    return vocabulary if isinstance(vocabulary, Tokenizer) else load(vocabulary)
