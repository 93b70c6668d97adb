"""What a vocabulary records of its training text. These are JSON documents, so they stay dictionaries."""

from typing import NotRequired, TypedDict


class SourceSummary(TypedDict):
    """What was read of one source."""

    name: str
    bytes: int
    documents: int
    share: float  # its real part of the bytes
    weight: NotRequired[float]  # the part that a mix gave it


class TextSummary(TypedDict):
    """What was read, in all and by source."""

    bytes: int
    documents: int
    sources: list[SourceSummary]


class TrainingSummary(TextSummary):
    """What was read for training, how many of its chunks were kept, and how well the result compresses it."""

    distinct_chunks: int
    kept_chunks: int
    threshold: float  # in occurrences; rarer chunks were thinned
    bytes_per_token: float
