"""tiktoken's file of ranks, and the settings that go with it."""

import base64
import hashlib
import json

from ..vocabulary.entries import Vocabulary
from ..vocabulary.runtimes import tiktoken_settings

RECORD = ".andrea-tok-tiktoken"


def files(vocabulary: Vocabulary) -> dict[str, bytes]:
    settings = tiktoken_settings(vocabulary)
    ranks = b"".join(b"%b %d\n" % (base64.b64encode(piece), rank) for piece, rank in vocabulary.ranks.items())
    settings["sha256"] = hashlib.sha256(ranks).hexdigest()  # without it, tiktoken's cache hides a later export
    return {"tokenizer.tiktoken": ranks, "tiktoken.json": json.dumps(settings, indent=1).encode()}
