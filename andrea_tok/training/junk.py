"""Warning of text that fills a vocabulary with junk."""

from ..counting.corpus_counts import CorpusCounts
from ..errors import warn
from ..reading.notes import first_few
from ..vocabulary.entries import BYTES, Vocabulary
from ..vocabulary.ruled import are_ruled_lines

_ENCODED_SHARE = 0.02  # of the text: this much encoded data earns a warning
_RULED_SHARE = 0.02  # of the segments: so do this many pieces of ruled lines
_FEWEST_RULED = 10  # in a small vocabulary
_ADVICE = "it is weighed down, less so where there is much. `andrea-tok audit` names any segments that it costs"


def warn_of_junk(counted: CorpusCounts, vocabulary: Vocabulary) -> None:
    _warn_of_encoded_data(counted)
    _warn_of_ruled_lines(vocabulary)


def _warn_of_encoded_data(counted: CorpusCounts) -> None:
    encoded_bytes = {}  # by source, scaled as in a mix
    for pool in counted.pools.values():
        for name, size in pool.sources.items():
            encoded_bytes[name] = size.encoded * counted.scale(pool)
    share = sum(encoded_bytes.values()) / counted.extent.bytes
    if share >= _ENCODED_SHARE:
        sources = [name for name, size in encoded_bytes.items() if size]
        where = first_few(sorted(sources, key=lambda name: -encoded_bytes[name]))
        warn(f"about {share:.0%} of the text looks like encoded data, such as base64 or hex, in {where}: {_ADVICE}")


def _warn_of_ruled_lines(vocabulary: Vocabulary) -> None:
    ruled = sum(are_ruled_lines(vocabulary.pieces))
    segments = vocabulary.bos_id - BYTES
    if ruled >= max(_FEWEST_RULED, _RULED_SHARE * segments):
        warn(
            f"{ruled:,} of {segments:,} segments are pieces of ruled lines, such as -----: "
            "remove such lines from the text, unless the model is to write them"
        )
