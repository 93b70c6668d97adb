"""The Tokenizer, and loading one."""

import copy
import itertools
import math
import os
from collections.abc import Iterable, Mapping, Sequence
from functools import cached_property
from typing import Any, cast

from .encoding.codec import Codec
from .encoding.dropout import MORPHEMES, Dropout
from .encoding.stream import IdsLike, StreamDecoder
from .errors import Error, check_whole
from .files import PathLike, check_replaceable, write_atomic
from .native.arrays import Ids, Ints
from .records.record import given_dialogue
from .splitting.marking import LEGEND
from .text.token_view import TokenView, readable_pieces
from .text.unicode import utf8
from .vocabulary import file as vocabulary_file
from .vocabulary.entries import NO_BOS, AllowedSpecial, Entry, Vocabulary
from .vocabulary.runtimes import as_tiktoken
from .vocabulary.shipped import file_of
from .vocabulary.summary import TrainingSummary


class Tokenizer:
    """Turns any text into ids and back. It can be pickled, forked and shared between threads.

    Get one from `train`, `load`, `extend`, `refit` or `trim`.

    >>> tok = load("andrea-8449-v2")
    >>> tok.decode(tok.encode("Any text."))
    'Any text.'
    """

    def __init__(self, vocabulary: Vocabulary) -> None:
        self._vocabulary = vocabulary
        self._codec = Codec(vocabulary)

    def __reduce__(self) -> tuple[Any, ...]:
        return _unpickle, (vocabulary_file.dumps(self._vocabulary),)

    def __repr__(self) -> str:
        return f"<Tokenizer of {self.vocab_size} entries, fingerprint {self.fingerprint[:12]}>"

    def __len__(self) -> int:
        return self.vocab_size

    @property
    def vocab_size(self) -> int:
        """The number of ids: 256 bytes, the segments, BOS, and whatever was added after it."""
        return len(self._vocabulary.entries)

    @property
    def bos_id(self) -> int:
        return self._vocabulary.bos_id

    @property
    def eos_id(self) -> int:
        """The token that ends a reply. Without a chat format it is BOS, which ends a document."""
        return self._vocabulary.specials[self._vocabulary.eos_name]

    @property
    def pad_id(self) -> int | None:
        """The token to pad with; None without a chat format or a special token <|pad|>."""
        return self._vocabulary.specials.get(self._vocabulary.pad_name or "")

    @property
    def fingerprint(self) -> str:
        """A hash of all that decides the ids."""
        return self._vocabulary.fingerprint

    @property
    def special_tokens(self) -> dict[str, int]:
        """The id of each special token, by name. No text encodes to these unless it is allowed to."""
        return dict(self._vocabulary.specials)

    @property
    def training(self) -> TrainingSummary:
        """The summary of the training text that the vocabulary file holds."""
        return cast(TrainingSummary, copy.deepcopy(dict(self._vocabulary.training)))

    @property
    def token_lengths(self) -> Ints:
        """The bytes of text that each token stands for, 0 for special ones: the divisor of bits per byte.

        A text's tokens add up to its length. So with marks, a token that is only a mark has 0 or -1.
        """
        return self._codec.lengths

    def padded_vocab_size(self, multiple: int = 64) -> int:
        """`vocab_size` rounded up, for a faster embedding matrix: 8449 becomes 8512."""
        multiple = check_whole("multiple", multiple, 1)
        return math.ceil(self.vocab_size / multiple) * multiple

    def save(self, path: PathLike) -> None:
        """Write the vocabulary file. An earlier file stays whole until the new one is."""
        write_atomic(path, vocabulary_file.dumps(self._vocabulary))

    def encode(
        self,
        text: str | bytes,
        bos: bool = False,
        *,
        allowed_special: AllowedSpecial = (),
        dropout: float = 0.0,
        dropout_at: str = MORPHEMES,
        seed: int | None = None,
    ) -> list[int]:
        """The ids of a text.

        Args:
            text: any `str` or `bytes`.
            bos: start with the BOS token.
            allowed_special: the special tokens, or "all", whose names in the text give their ids. Others stay text.
            dropout: split some tokens at random. 0.1 gives a tenth more tokens.
            dropout_at: where those splits fall: "morphemes", or "anywhere", which trains a better model.
            seed: for `dropout`. Without one, each call splits differently.
        """
        array = self.encode_to_numpy(
            text, bos, allowed_special=allowed_special, dropout=dropout, dropout_at=dropout_at, seed=seed
        )
        ids: list[int] = array.tolist()
        return ids

    def encode_to_numpy(
        self,
        text: str | bytes,
        bos: bool = False,
        *,
        threads: int | None = None,
        allowed_special: AllowedSpecial = (),
        dropout: float = 0.0,
        dropout_at: str = MORPHEMES,
        seed: int | None = None,
    ) -> Ids:
        """Like `encode`, but gives an array: uint16 where the ids fit. Only a text of megabytes uses `threads`."""
        if not allowed_special and not dropout and dropout_at == MORPHEMES:
            return self._codec.encode(utf8(text), self.bos_id if bos else NO_BOS, threads)
        (ids,) = self.encode_batch(
            [text],
            bos,
            threads=threads,
            allowed_special=allowed_special,
            dropout=dropout,
            dropout_at=dropout_at,
            seed=seed,
        )
        return ids

    def encode_batch(
        self,
        texts: Iterable[str | bytes],
        bos: bool = False,
        *,
        threads: int | None = None,
        allowed_special: AllowedSpecial = (),
        dropout: float = 0.0,
        dropout_at: str = MORPHEMES,
        seed: int | None = None,
    ) -> list[Ids]:
        """An array of ids for each text. It takes the options of `encode`, and `threads` defaults to all cores."""
        if isinstance(texts, str | bytes):
            raise Error("encode_batch takes several texts: put a single one in a list")
        allowed = self._vocabulary.allowed(allowed_special)
        items = texts if isinstance(texts, list) else list(texts)
        encoded = self._codec.encode_allowing(items, self.bos_id if bos else NO_BOS, allowed, threads)
        return self._codec.sampled(encoded, Dropout.checked(dropout, dropout_at), seed)

    def encode_with_offsets(
        self, text: str | bytes, bos: bool = False, *, allowed_special: AllowedSpecial = ()
    ) -> tuple[list[int], list[tuple[int, int]]]:
        """The ids, and the span of the text's UTF-8 bytes that each one covers. The BOS of `bos` has no width."""
        ids = self.encode_to_numpy(text, bos, allowed_special=allowed_special)
        bounds = self._codec.bounds_in_text(ids, bool(bos))
        return ids.tolist(), list(itertools.pairwise(bounds.tolist()))

    def encode_chat(
        self,
        messages: Iterable[Mapping[str, Any]] | Mapping[str, Any],
        *,
        add_generation_prompt: bool = False,
        tools: Sequence[Mapping[str, Any]] | None = None,
        allowed_special: AllowedSpecial = (),
    ) -> tuple[list[int], list[int]]:
        """The ids of a conversation, BOS first, and a mask that is 1 on what the assistant must learn to say.

        A message may spell a token of `allowed_special`, such as <think>, but never one that marks a turn.

        >>> ids, mask = tok.encode_chat([{"role": "user", "content": "Hi"}], add_generation_prompt=True)
        """
        chat = self._vocabulary.chat
        if not chat:
            raise Error("this vocabulary has no chat format: train or extend it with --chat chatml")
        rendered = chat.render(given_dialogue(messages, tools), add_generation_prompt)
        ids, mask = self._codec.encode_conversation(rendered, self._vocabulary.allowed(allowed_special))
        return ids.tolist(), mask.tolist()

    def decode(
        self, ids: IdsLike, errors: str = "replace", *, skip_invalid: bool = False, skip_special_tokens: bool = True
    ) -> str:
        """The text of a list, array or tensor of ids. `errors` is as for `bytes.decode`."""
        return str(self._codec.decode(ids, skip_invalid, skip_special_tokens), "utf-8", errors)

    def decode_bytes(self, ids: IdsLike, *, skip_invalid: bool = False, skip_special_tokens: bool = True) -> bytes:
        """The exact bytes. An id that does not exist is an error unless `skip_invalid` is set."""
        return bytes(self._codec.decode(ids, skip_invalid, skip_special_tokens))

    def stream_decoder(
        self, errors: str = "replace", *, skip_invalid: bool = False, skip_special_tokens: bool = True
    ) -> StreamDecoder:
        """A decoder for ids that arrive one at a time."""

        def marked_bytes(ids: IdsLike) -> bytes:
            return bytes(self._codec.joined_tokens(ids, skip_invalid, skip_special_tokens))

        return StreamDecoder(marked_bytes, errors, self._codec.unmarker())

    def to_tiktoken(self) -> Any:
        """A `tiktoken.Encoding` with the same ids. The vocabulary must be a portable one."""
        return as_tiktoken(self._vocabulary)

    def tokenize(self, text: str | bytes, bos: bool = False, *, allowed_special: AllowedSpecial = ()) -> list[str]:
        """The tokens of a text, one for each id of `encode`, and written as in `get_vocab`.

        >>> tok.tokenize("The disagreements")
        ['The', ' disagree', 'ments']
        """
        ids = self.encode(text, bos, allowed_special=allowed_special)
        return [self._vocabulary.entries[token].label for token in ids]

    def show(self, text: str | bytes, bos: bool = False, *, allowed_special: AllowedSpecial = ()) -> TokenView:
        """A text in its tokens. A notebook draws the result in colour; in a script, print it."""
        vocabulary = self._vocabulary

        def label(token: int) -> str:
            entry = vocabulary.entries[token]
            return entry.name or vocabulary.shown(entry.data)

        ids = self.encode(text, bos, allowed_special=allowed_special)
        pieces = readable_pieces(ids, vocabulary.pieces, label, vocabulary.shown)
        return TokenView(pieces, len(utf8(text)), LEGEND if vocabulary.marking else "")

    def get_vocab(self) -> dict[str, int]:
        """The id of each token, by its text or name. A token that is not whole UTF-8 is written as <0xE4><0xB8>."""
        return {entry.label: token for token, entry in enumerate(self._vocabulary.entries)}

    def token_to_id(self, token: str | bytes) -> int | None:
        """The id of a key of `get_vocab`, or of a token's bytes; None if there is no such token."""
        label = token if isinstance(token, str) else Entry(utf8(token)).label
        return self._id_by_label.get(label)

    def id_to_token(self, id: int) -> str:
        """The token with this id, written as in `get_vocab`. An id that does not exist is an error."""
        return self._entry(id).label

    def token_bytes(self, id: int) -> bytes:
        """The bytes of one token, with any marks. A special token has none."""
        return self._entry(id).data

    def _entry(self, id: int) -> Entry:
        return self._vocabulary.entries[check_whole("id", id, 0, self.vocab_size - 1)]

    @cached_property
    def _id_by_label(self) -> dict[str, int]:
        return self.get_vocab()


def _unpickle(data: bytes) -> Tokenizer:
    """Stored pickles name this function, so it can neither move nor change its argument."""
    return Tokenizer(vocabulary_file.loads(data, "the pickled tokenizer"))


def load(path: PathLike) -> Tokenizer:
    """Load a vocabulary.

    >>> tok = load("vocab.json")

    Args:
        path: a vocabulary file, or the name of a shipped one, such as "andrea-8449-v2" or "andrea-4353-marked".
    """
    return Tokenizer(vocabulary_file.read(file_of(path)))


def check_new_vocabulary(output: PathLike, old: Tokenizer | PathLike, overwrite: bool) -> None:
    """Refuse an output that would replace the old vocabulary, which its models and token files still need."""
    if not isinstance(old, Tokenizer) and os.path.realpath(output) == os.path.realpath(file_of(old)):
        raise Error(f"{output} is the old vocabulary, which its models and token files need: choose another output")
    check_replaceable(output, "a vocabulary", vocabulary_file.is_unedited, overwrite)


def as_tokenizer(vocabulary: Tokenizer | PathLike) -> Tokenizer:
    return vocabulary if isinstance(vocabulary, Tokenizer) else load(vocabulary)


def as_codec(vocabulary: Tokenizer | PathLike) -> Codec:
    """A tokenizer's vocabulary, encoder and decoder, for the package's own code. It is not a public name."""
    return as_tokenizer(vocabulary)._codec  # noqa: SLF001
