"""The two files of nanochat's tokenizer folder."""

import io
import pickle
from pathlib import Path

from ..errors import require
from ..files import head_of
from ..vocabulary.entries import Vocabulary
from ..vocabulary.runtimes import NAME_PREFIX, as_tiktoken, check_runs

_ENCODING = "tokenizer.pkl"


def files(vocabulary: Vocabulary) -> dict[str, bytes]:
    check_runs(vocabulary, "nanochat")
    torch, lengths = require("torch", "nanochat", "an export for nanochat"), io.BytesIO()
    torch.save(torch.tensor(list(map(len, vocabulary.pieces)), dtype=torch.int32), lengths)
    return {_ENCODING: pickle.dumps(as_tiktoken(vocabulary)), "token_bytes.pt": lengths.getvalue()}


def is_ours(path: Path) -> bool:
    encoding = path.with_name(_ENCODING)
    return encoding.is_file() and NAME_PREFIX.encode() in head_of(encoding, 200)
