"""The two files of nanochat's tokenizer folder."""

import io
import pickle

from ..errors import require
from ..vocabulary.entries import Vocabulary
from ..vocabulary.runtimes import as_tiktoken, check_runs

RECORD = ".andrea-tok-nanochat"


def files(vocabulary: Vocabulary) -> dict[str, bytes]:
    check_runs(vocabulary, "nanochat")
    torch = require("torch", "nanochat", "an export for nanochat")
    lengths = torch.tensor([len(piece) for piece in vocabulary.pieces], dtype=torch.int32)
    saved_lengths = io.BytesIO()
    torch.save(lengths, saved_lengths)
    return {"tokenizer.pkl": pickle.dumps(as_tiktoken(vocabulary)), "token_bytes.pt": saved_lengths.getvalue()}
