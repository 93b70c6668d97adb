"""The two files of nanochat's tokenizer folder."""

import io
import pickle

from ..errors import require
from ..vocabulary.entries import Vocabulary
from ..vocabulary.runtimes import as_tiktoken, check_runs

RECORD = ".andrea-tok-nanochat"


def files(vocabulary: Vocabulary) -> dict[str, bytes]:
    check_runs(vocabulary, "nanochat")
    torch, lengths = require("torch", "nanochat", "an export for nanochat"), io.BytesIO()
    torch.save(torch.tensor(list(map(len, vocabulary.pieces)), dtype=torch.int32), lengths)
    return {"tokenizer.pkl": pickle.dumps(as_tiktoken(vocabulary)), "token_bytes.pt": lengths.getvalue()}
