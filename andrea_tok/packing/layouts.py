"""The layouts that `pack` can write, and the options that each takes."""

import re

from ..errors import Error, check_whole, warn
from .llmc import DEFAULT_SHARD_TOKENS, LlmcWriter
from .megatron import MegatronWriter
from .writer import Layout, Writer

WRITERS: dict[str, type[Writer]] = {"nanogpt": Writer, "llmc": LlmcWriter, "megatron": MegatronWriter}
_MOST_SHARD_TOKENS = 2**31 - 1  # llm.c's header holds the number as an int32


def checked_layout(format: str, vocab_size: int, name: str, shard_size: int | None) -> Layout:
    """Make a layout from the user's options, and warn of any that its format does not use."""
    if format not in WRITERS:
        raise Error(f"the format must be one of {', '.join(WRITERS)}, not {format!r}")
    writer = WRITERS[format]
    if vocab_size > writer.most_entries:
        raise Error(f"{format} files hold 16-bit ids, too few for {vocab_size:,} entries: use megatron")
    if not re.fullmatch(r"\w[\w.-]{0,99}", name):
        raise Error(f"the name {name!r} must be letters, digits, '.', '_' and '-'")
    if name != "data" and format != "llmc":
        warn(f"--name does not apply to {format}, only to llmc")

    if shard_size is None:
        shard_size = DEFAULT_SHARD_TOKENS if format == "llmc" else 0
    else:
        shard_size = check_whole("the shard size", shard_size, 1, _MOST_SHARD_TOKENS)
        if format == "nanogpt":
            warn("--shard-size does not apply to nanogpt, only to llmc and megatron")
    return Layout(format, writer, vocab_size, name, shard_size)
