"""The page's pictures, each as a data URL."""

import base64
import io
import math
import warnings
from collections.abc import Mapping
from typing import Any

import numpy as np

from ..measure.figures import Figures
from ..text.unicode import visible
from .drawing import Chart, Drawing

_BLUE, _GREY, _RED = "#2563a8", "#9aa5b1", "#d7301f"
_WIDTH = 10  # inches


def pictures(drawing: Drawing) -> dict[str, str]:
    """By heading."""
    from matplotlib import rc_context

    named = {_literal(name): figures for name, figures in drawing.tokenizers.items()}
    with rc_context({"text.usetex": False}), warnings.catch_warnings():
        warnings.filterwarnings("ignore", "Glyph")  # the tables have the names whole
        return {
            **({"At a glance": _charts(drawing.charts)} if drawing.charts else {}),
            **({"Loss curves": _loss_curves(drawing.losses)} if drawing.losses else {}),
            "How often each segment is used": _rank_frequency(named),
            "Every slot, by use": _slot_maps(named),
        }


def _literal(name: str) -> str:
    return visible(name).replace("$", r"\$")


def _figure(height: float) -> Any:
    from matplotlib.figure import Figure

    return Figure(figsize=(_WIDTH, height), layout="constrained")


def _data_url(figure: Any) -> str:
    for axes in figure.axes:
        axes.spines[["top", "right"]].set_visible(False)
    picture = io.BytesIO()
    figure.savefig(picture, format="png", dpi=160, metadata={"Software": None})
    return "data:image/png;base64," + base64.b64encode(picture.getvalue()).decode()


def _charts(charts: list[Chart]) -> str:
    figure = _figure(2.6)
    for axes, (title, labels, values) in zip(figure.subplots(1, len(charts)), charts, strict=True):
        axes.set_title(title, fontsize=10)
        if isinstance(labels[0], str):
            bars = axes.barh(
                [_literal(str(label)) for label in labels], values, color=[_BLUE] + [_GREY] * (len(labels) - 1)
            )
            axes.bar_label(bars, fmt="%.3g", padding=3)
            axes.invert_yaxis()
            axes.margins(x=0.15)
        else:
            axes.plot(labels, values, "o-", color=_BLUE)
            axes.set_xscale("log", base=2)
            axes.set_xticks(labels, labels, fontsize=8)
            axes.set_xlabel("segments")
    return _data_url(figure)


def _loss_curves(losses: Mapping[str, list[list[float]]]) -> str:
    """The mean over the seeds, in a band of their range. Small gaps show only beside the first tokenizer."""
    from matplotlib.ticker import PercentFormatter

    figure = _figure(3.2)
    plain, beside = figure.subplots(1, 2)
    first_name = next(iter(losses))
    first = np.mean(losses[first_name], axis=0)
    shares = np.arange(1, len(first) + 1) / len(first)
    for curves in losses.values():
        for axes, values in ((plain, np.array(curves)), (beside, np.array(curves) / first - 1)):
            (line,) = axes.plot(shares, values.mean(axis=0), ".-")
            axes.fill_between(shares, values.min(axis=0), values.max(axis=0), color=line.get_color(), alpha=0.2, lw=0)
    for axes, title in ((plain, "Held-out bits per byte (less is better)"), (beside, f"Beside {_literal(first_name)}")):
        axes.set_title(title, fontsize=10)
        axes.set_xlabel("share of the compute")
        axes.xaxis.set_major_formatter(PercentFormatter(1))
    beside.yaxis.set_major_formatter(PercentFormatter(1))
    plain.legend(plain.lines, list(map(_literal, losses)), frameon=False)
    return _data_url(figure)


def _rank_frequency(tokenizers: dict[str, Figures]) -> str:
    figure = _figure(2.8)
    axes = figure.subplots()
    for figures in tokenizers.values():
        axes.plot(np.arange(1, figures.segments + 1), np.sort(figures.segment_uses)[::-1])
    axes.set_yscale("symlog", linthresh=1)  # so that unused segments show, at 0
    axes.set(xlabel="rank", ylabel="uses", ylim=(-0.1, None))
    axes.legend(axes.lines, list(tokenizers), frameon=False)
    return _data_url(figure)


def _slot_maps(tokenizers: dict[str, Figures]) -> str:
    """A cell for each segment, in the order of the ids."""
    from matplotlib import colormaps, colors

    columns = min(3, len(tokenizers))
    rows = math.ceil(len(tokenizers) / columns)
    figure = _figure(2.6 * rows)
    shades = colormaps["Blues"].with_extremes(under=_RED, bad="white")
    scale = colors.LogNorm(1, max(10, *(figures.segment_uses.max(initial=0) for figures in tokenizers.values())))
    for place, (name, figures) in enumerate(tokenizers.items(), 1):
        width = max(1, math.ceil(math.sqrt(figures.segments * 3.9 / columns)))
        cells = np.full(max(1, math.ceil(figures.segments / width)) * width, np.nan)
        cells[: figures.segments] = np.maximum(figures.segment_uses, 0.5)
        axes = figure.add_subplot(rows, columns, place)
        image = axes.imshow(cells.reshape(-1, width), cmap=shades, norm=scale, interpolation="nearest")
        axes.set_title(f"{name}: {figures.unused_percent:.1f}% unused (red)", fontsize=10)
        axes.set_axis_off()
    figure.colorbar(image, ax=figure.axes, label="uses", extend="min", shrink=0.8, pad=0.01)
    return _data_url(figure)
