"""tiktoken's file of ranks, and the settings that go with it."""

import base64
import hashlib
import json
from pathlib import Path

from ..files import head_of
from ..vocabulary.entries import Vocabulary
from ..vocabulary.runtimes import NAME_PREFIX, tiktoken_settings

_SETTINGS = "tiktoken.json"


def files(vocabulary: Vocabulary) -> dict[str, bytes]:
    settings = tiktoken_settings(vocabulary)
    ranks = b"".join(b"%b %d\n" % (base64.b64encode(piece), rank) for piece, rank in vocabulary.ranks.items())
    settings["sha256"] = hashlib.sha256(ranks).hexdigest()  # without it, tiktoken's cache hides a later export
    return {"tokenizer.tiktoken": ranks, _SETTINGS: json.dumps(settings, indent=1).encode()}


def is_ours(path: Path) -> bool:
    if path.name == _SETTINGS:
        return NAME_PREFIX.encode() in head_of(path, 40)
    settings = path.with_name(_SETTINGS)
    return settings.is_file() and hashlib.sha256(path.read_bytes()).hexdigest().encode() in settings.read_bytes()
