"""The tables of a comparison."""

from collections.abc import Callable, Mapping

from ..measure.compare import CompareResult, Score
from ..text.terminal import Table
from ..text.token_view import Piece
from . import beside, losses
from .meanings import notes_on


def compare_tables(result: CompareResult, short_name: Mapping[str, str]) -> list[Table]:
    scores = {short_name[name]: score for name, score in result.tokenizers.items()}
    tables = [_figures(scores, has_gold=bool(result.gold_words)), _differences(result, short_name), _words(scores)]
    if result.model_loss:
        tables.insert(0, losses.table(result.model_loss, short_name, result.model_loss.budget_of))
    return tables


def _figures(scores: Mapping[str, Score], *, has_gold: bool) -> Table:
    rows: dict[str, Callable[[Score], str]] = dict(beside.ROWS)
    rows["exact round trip"] = lambda score: "yes" if score.round_trip_exact else "no"
    rows["bigram bits per byte"] = _bigram_cell
    rows["training, s"] = lambda score: "" if score.is_ready_made else f"{score.training_seconds:.1f}"
    rows["encoding, MB/s"] = lambda score: f"{score.encoding_mb_per_second:.1f}"
    if has_gold:
        rows["boundary precision"] = lambda score: f"{score.boundary_precision:.1f}"
        rows["boundary recall"] = lambda score: f"{score.boundary_recall:.1f}"
        rows["boundary F1"] = lambda score: f"{score.boundary_f1:.1f}"
    return beside.side_by_side("Held-out text", scores, rows)


def _bigram_cell(score: Score) -> str:
    return "" if score.bigram_bits_per_byte is None else f"{score.bigram_bits_per_byte:.3f}"


def _differences(result: CompareResult, short_name: Mapping[str, str]) -> Table:
    first = short_name[next(iter(result.tokenizers))]
    header = ["", "difference", "95% interval"]
    rows = [
        [short_name[name], f"{difference.value:+.3f}", f"{difference.low:+.3f} to {difference.high:+.3f}"]
        for name, difference in result.differences.items()
    ]
    return Table(f"Bytes per token, {first} less the other", header, rows, notes_on(header))


def _words(scores: Mapping[str, Score]) -> Table:
    rows = []
    has_joined = False
    for word in next(iter(scores.values())).readable_words:
        cuts = [score.readable_words[word] for score in scores.values()]
        rows.append([word, *map(_cut_cell, cuts)])
        has_joined |= any(piece.is_joined for cut in cuts for piece in cut)
    notes = ["(2): two tokens that split a character, shown together"] if has_joined else []
    return Table("Words", ["", *scores], rows, notes)


def _cut_cell(pieces: list[Piece]) -> str:
    """For example `p|ř(2)|es`. The space that each word was given is left out."""
    texts = [f"{piece.text}({len(piece.ids)})" if piece.is_joined else piece.text for piece in pieces]
    return "|".join(texts).lstrip(" |")
