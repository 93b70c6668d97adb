"""A report's pictures, each as a data URL."""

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

_BLUE = "#2563a8"
_GREY = "#9aa5b1"
_RED = "#d7301f"
_TITLE_POINTS = 10
_DOTS_PER_INCH = 160

# Sizes in inches.
_WIDTH = 10
_ROW_HEIGHT = 2.6
_RANKS_HEIGHT = 2.8
_CURVES_HEIGHT = 3.2

_MOST_MAPS_IN_A_ROW = 3
_ROW_ASPECT = 3.9  # cells across a row of maps, for each cell down; it about fills the row
_UNUSED_SHADE = 0.5  # below the colour scale, which starts at one use
_LEAST_SCALE_TOP = 10  # uses


def pictures(drawing: Drawing) -> dict[str, str]:
    """The data URL of each picture, by its heading."""
    from matplotlib import rc_context

    tokenizers = {_literal(name): figures for name, figures in drawing.tokenizers.items()}
    drawn = {}
    with rc_context({"text.usetex": False}), warnings.catch_warnings():
        warnings.filterwarnings("ignore", "Glyph")  # the font may lack a name's letters, but the tables have them
        if drawing.charts:
            drawn["At a glance"] = _charts(drawing.charts)
        if drawing.losses:
            drawn["Loss curves"] = _loss_curves(drawing.losses)
        drawn["How often each segment is used"] = _rank_frequency(tokenizers)
        drawn["Every slot, by use"] = _slot_maps(tokenizers)
    return drawn


def _literal(name: str) -> str:
    """A name that matplotlib will not read as mathematics."""
    return visible(name).replace("$", r"\$")


def _figure(height: float) -> Any:
    from matplotlib.figure import Figure

    return Figure(figsize=(_WIDTH, height), layout="constrained")


def _data_url(figure: Any) -> str:
    for axes in figure.axes:
        axes.spines[["top", "right"]].set_visible(False)
    picture = io.BytesIO()
    figure.savefig(picture, format="png", dpi=_DOTS_PER_INCH, metadata={"Software": None})
    return "data:image/png;base64," + base64.b64encode(picture.getvalue()).decode()


def _charts(charts: list[Chart]) -> str:
    figure = _figure(_ROW_HEIGHT)
    for axes, chart in zip(figure.subplots(1, len(charts)), charts, strict=True):
        axes.set_title(chart.title, fontsize=_TITLE_POINTS)
        if isinstance(chart.labels[0], str):
            _draw_bars(axes, chart)
        else:
            _draw_curve_over_sizes(axes, chart)
    return _data_url(figure)


def _draw_bars(axes: Any, chart: Chart) -> None:
    names = [_literal(str(label)) for label in chart.labels]
    colours = [_BLUE] + [_GREY] * (len(names) - 1)
    bars = axes.barh(names, chart.values, color=colours)
    axes.bar_label(bars, fmt="%.3g", padding=3)
    axes.invert_yaxis()
    axes.margins(x=0.15)  # room for the bars' labels


def _draw_curve_over_sizes(axes: Any, chart: Chart) -> None:
    axes.plot(chart.labels, chart.values, "o-", color=_BLUE)
    axes.set_xscale("log", base=2)
    axes.set_xticks(chart.labels, chart.labels, fontsize=8)
    axes.set_xlabel("segments")


def _loss_curves(losses: Mapping[str, list[list[float]]]) -> str:
    """The losses as they are, and relative to the first tokenizer's, where small gaps show."""
    from matplotlib.ticker import PercentFormatter

    figure = _figure(_CURVES_HEIGHT)
    absolute, relative = figure.subplots(1, 2)
    first_name = next(iter(losses))
    first_mean = np.mean(losses[first_name], axis=0)
    for curves in losses.values():
        _draw_mean_in_band(absolute, np.array(curves))
        _draw_mean_in_band(relative, np.array(curves) / first_mean - 1)
    absolute.set_title("Held-out bits per byte (less is better)", fontsize=_TITLE_POINTS)
    absolute.legend(absolute.lines, list(map(_literal, losses)), frameon=False)
    relative.set_title(f"Beside {_literal(first_name)}", fontsize=_TITLE_POINTS)
    relative.yaxis.set_major_formatter(PercentFormatter(1))
    for axes in (absolute, relative):
        axes.set_xlabel("share of the compute")
        axes.xaxis.set_major_formatter(PercentFormatter(1))
    return _data_url(figure)


def _draw_mean_in_band(axes: Any, curves: Any) -> None:
    """The mean of the seeds' curves, in a band of their range."""
    points = curves.shape[1]
    shares = np.arange(1, points + 1) / points
    (line,) = axes.plot(shares, curves.mean(axis=0), ".-")
    axes.fill_between(shares, curves.min(axis=0), curves.max(axis=0), color=line.get_color(), alpha=0.2, linewidth=0)


def _rank_frequency(tokenizers: dict[str, Figures]) -> str:
    figure = _figure(_RANKS_HEIGHT)
    axes = figure.subplots()
    for figures in tokenizers.values():
        ranks = np.arange(1, figures.segments + 1)
        axes.plot(ranks, np.sort(figures.segment_uses)[::-1])
    axes.set_yscale("symlog", linthresh=1)  # so that unused segments show, at 0
    axes.set(xlabel="rank", ylabel="uses", ylim=(-0.1, None))
    axes.legend(axes.lines, list(tokenizers), frameon=False)
    return _data_url(figure)


def _slot_maps(tokenizers: dict[str, Figures]) -> str:
    """For each tokenizer, a cell for each segment, in the order of the ids."""
    from matplotlib import colormaps, colors

    columns = min(_MOST_MAPS_IN_A_ROW, len(tokenizers))
    rows = math.ceil(len(tokenizers) / columns)
    figure = _figure(_ROW_HEIGHT * rows)
    shades = colormaps["Blues"].with_extremes(under=_RED, bad="white")
    most_uses = max(figures.segment_uses.max(initial=0) for figures in tokenizers.values())
    scale = colors.LogNorm(1, max(_LEAST_SCALE_TOP, most_uses))
    for place, (name, figures) in enumerate(tokenizers.items(), 1):
        axes = figure.add_subplot(rows, columns, place)
        image = axes.imshow(_cells(figures, _ROW_ASPECT / columns), cmap=shades, norm=scale, interpolation="nearest")
        axes.set_title(f"{name}: {figures.unused_percent:.1f}% unused (red)", fontsize=_TITLE_POINTS)
        axes.set_axis_off()
    figure.colorbar(image, ax=figure.axes, label="uses", extend="min", shrink=0.8, pad=0.01)
    return _data_url(figure)


def _cells(figures: Figures, aspect: float) -> Any:
    """The uses of the segments as a grid. NaN fills the end of its last row."""
    width = max(1, math.ceil(math.sqrt(figures.segments * aspect)))
    height = max(1, math.ceil(figures.segments / width))
    cells = np.full(height * width, np.nan)
    cells[: figures.segments] = np.maximum(figures.segment_uses, _UNUSED_SHADE)
    return cells.reshape(height, width)
