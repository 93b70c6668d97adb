"""Warning of text that fills a vocabulary with junk."""

from ..counting.corpus_counts import CorpusCounts
from ..errors import warn
from ..reading.notes import some_of
from ..vocabulary.entries import BYTES, Vocabulary
from ..vocabulary.ruled import are_ruled

_ENCODED_SHARE, _RULED_SHARE = 0.02, 0.02  # of the text, and of the segments
_FEWEST_RULED = 10
_ADVICE = "it is weighed down, less so where there is much. `andrea-tok audit` names any segments that it costs"


def warn_of_junk(counted: CorpusCounts, vocabulary: Vocabulary) -> None:
    sizes = {
        name: size.encoded * counted.scale(pool)
        for pool in counted.pools.values()
        for name, size in pool.sources.items()
    }
    if (share := sum(sizes.values()) / counted.extent.bytes) >= _ENCODED_SHARE:
        where = some_of(sorted(filter(sizes.get, sizes), key=lambda name: -sizes[name]))
        warn(f"about {share:.0%} of the text looks like encoded data, such as base64 or hex, in {where}: {_ADVICE}")
    ruled, segments = sum(are_ruled(vocabulary.pieces)), vocabulary.bos_id - BYTES
    if ruled >= max(_FEWEST_RULED, _RULED_SHARE * segments):
        warn(
            f"{ruled:,} of {segments:,} segments are pieces of ruled lines, such as -----: "
            "remove such lines from the text, unless the model is to write them"
        )
