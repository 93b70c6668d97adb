"""What the bigram's scores may be taken to say about models. docs/benchmarks.md has the evidence."""

from ..measure.compare import CompareResult, Score
from ..sizes import format_size

TELLING_GAP = 0.01  # under this share, a GPT often ranked two tokenizers the other way round; over it, seldom
_SAME_SIZE = 0.01  # a share of the entries: a few special tokens change nothing
_CAUTION = (
    "A bigram is only a hint: it holds between vocabularies of one size, and it has misjudged another way of "
    "splitting words. --model-loss trains real models."
)


def bigram_verdict(result: CompareResult, labels: dict[str, str]) -> list[str]:
    """The first tokenizer beside those in `labels`, which has the name to show for each."""
    name, ours = next(iter(result.tokenizers.items()))
    lines = [_standing(name, ours, label, result.tokenizers[other]) for other, label in labels.items()]
    if 0 < result.bigram_training_bytes < result.training_text["bytes"]:
        size = format_size(result.bigram_training_bytes)
        lines.append(f"It learnt from a sample of {size}, which is what --max-memory holds.")
    return [*lines, _CAUTION]


def _standing(name: str, ours: Score, other_name: str, other: Score) -> str:
    if ours.bigram_bits_per_byte is None or other.bigram_bits_per_byte is None:
        return f"A bigram cannot judge {name} beside {other_name}, which loses text."
    if abs(other.vocab_size / ours.vocab_size - 1) > _SAME_SIZE:
        return f"A bigram cannot judge {name} beside {other_name}, which has another size."
    gap = ours.bigram_bits_per_byte / other.bigram_bits_per_byte - 1
    figures = f"{ours.bigram_bits_per_byte:.3f} bits per byte against {other.bigram_bits_per_byte:.3f} ({gap:+.1%})"
    if abs(gap) < TELLING_GAP:
        return f"A bigram finds {name} and {other_name} too close to call: {figures}."
    better, worse = (name, other_name) if gap < 0 else (other_name, name)
    return f"A bigram favours {better} over {worse}: {name} has {figures}."
