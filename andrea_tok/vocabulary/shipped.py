"""The vocabularies that come with the package. vocabs/README.md describes them."""

import os
from pathlib import Path

from ..files import PathLike

SHIPPED = (
    "andrea-4353",
    "andrea-8449",
    "andrea-4353-v2",
    "andrea-8449-v2",
    "andrea-4353-marked",
    "andrea-8449-marked",
    "andrea-chat-8192",
)


def file_of(vocabulary: PathLike) -> PathLike:
    """Give the file of a shipped vocabulary's name. Anything else is taken to be a path already."""
    if vocabulary not in SHIPPED:
        return vocabulary
    package = Path(__file__).parent.parent
    folder = package / "vocabs"  # in a wheel
    if not folder.is_dir():
        folder = package.parent / "vocabs"  # in a checkout
    return folder / f"{os.fspath(vocabulary)}.json"
