"""The words, table and curves of a trial with models."""

import statistics
from collections.abc import Mapping

from ..measure.model_loss import Gap, ModelLoss, passes_in_words
from ..sizes import format_size
from ..text.terminal import Table
from .drawing import counted
from .meanings import notes_on


def what_was_trained(trial: ModelLoss, budget_of: str) -> str:
    passes = passes_in_words([runs.passes for runs in trial.runs.values()])
    layers = counted(trial.layers, "layer")
    return (
        f"The GPT has {layers} of d_model {trial.d_model}. Each run had the compute of {trial.train_tokens:,} tokens "
        f"of {budget_of}, which made {passes} over the training text, and was scored on the same "
        f"{format_size(trial.heldout_bytes)}. A larger model or a longer run may rank them otherwise."
    )


def standing(name: str, losses: list[float], other_name: str, other_losses: list[float]) -> str:
    gap = Gap.between(losses, other_losses)
    means = f"{statistics.mean(losses):.3f} bits per byte against {statistics.mean(other_losses):.3f}"
    if gap.spread is None:
        return (
            f"The models of {name} and {other_name} have {means} ({gap.value:+.1%}), but one seed can show no clear "
            "difference: add --seeds 3."
        )
    detail = f"{means} ({gap.value:+.2%}, where seeds differ by {gap.spread:.2%})"
    if not gap.is_clear:
        return f"There is no clear difference between the models of {name} and {other_name}: {detail}."
    return f"{name} gives a {'better' if gap.value < 0 else 'worse'} model than {other_name}: {detail}."


def table(trial: ModelLoss, labels: Mapping[str, str], reference: str) -> Table:
    """`labels` has the name to show for each tokenizer. The others are set beside the `reference`."""
    rows = []
    for name, runs in trial.runs.items():
        losses = runs.bits_per_byte
        gap = Gap.between(losses, trial.runs[reference].bits_per_byte)
        gap_text = f"{gap.value:+.2%}" if gap.is_clear else f"{gap.value:+.2%}, not clear"
        spread = f"{max(losses) - min(losses):.4f}" if len(losses) > 1 else ""
        rows.append(
            [
                labels[name],
                f"{statistics.mean(losses):.4f}",
                spread,
                "" if name == reference else gap_text,
                f"{runs.tokens:,}",
                f"{runs.passes:,.3f}",
            ]
        )
    header = ["", "bits per byte", "spread", "gap", "tokens read", "passes"]
    notes = [
        *notes_on(["bits per byte", "spread"]),
        f"gap: to {labels[reference]}; not clear if it is within the spread of either",
        *notes_on(["tokens read", "passes"]),
    ]
    return Table("Models, at equal compute", header, rows, notes)


def curves(trial: ModelLoss | None, labels: Mapping[str, str]) -> dict[str, list[list[float]]]:
    return {labels[name]: runs.curves for name, runs in trial.runs.items()} if trial else {}
