"""What a vocabulary records of its training text. These are JSON documents, so they stay dictionaries."""

from typing import NotRequired, TypedDict


class SourceSummary(TypedDict):
    name: str
    bytes: int
    documents: int
    share: float  # its real part of the bytes
    weight: NotRequired[float]  # the part that a mix gave it


class TextSummary(TypedDict):
    """What was read."""

    bytes: int
    documents: int
    sources: list[SourceSummary]


class TrainingSummary(TextSummary):
    distinct_chunks: int
    kept_chunks: int
    threshold: float  # in occurrences; rarer chunks were thinned
    bytes_per_token: float
