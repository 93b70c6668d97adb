"""The Hugging Face folder, as transformers.js needs it."""

from ..vocabulary.entries import Vocabulary
from . import hugging_face

RECORD = hugging_face.RECORD


def files(vocabulary: Vocabulary) -> dict[str, bytes | None]:
    return hugging_face.files(vocabulary, for_javascript=True)
