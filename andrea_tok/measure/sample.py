"""A little of a corpus, for a report to show in tokens."""

from ..reading.corpus import Corpus
from ..reading.units import batches_of

_BYTES_FROM_EACH = 700
_MOST_SOURCES = 4


def sample_of(corpus: Corpus) -> bytes:
    """A few lines from inside each of the first sources. Counts and pipes give none."""
    samples = []
    for source in corpus.sources[:_MOST_SOURCES]:
        is_pipe = any(span.file.size is None for unit in source.units for span in unit.spans)
        if is_pipe:
            continue
        batches_with_text = (batch for batch in batches_of(source.units) if len(batch.starts))
        batch = next(batches_with_text, None)
        if batch is None:
            continue
        middle = len(batch.starts) // 2
        passage = batch.data[batch.starts[middle] : batch.ends[middle]]
        end = corpus.rule.capped.find_cut(passage, 0, _BYTES_FROM_EACH)
        samples.append(passage[:end].tobytes())
    return b"\n\n".join(samples)
