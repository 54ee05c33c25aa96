"""The report's figures, as PNG pictures."""

import math
from collections.abc import Iterator
from contextlib import contextmanager
from io import BytesIO
from typing import Any

import matplotlib.style
import numpy as np
import pandas as pd
from matplotlib.axes import Axes
from matplotlib.backends.backend_agg import FigureCanvasAgg
from matplotlib.figure import Figure
from matplotlib.ticker import NullLocator
from PIL import Image

from cbr_gis.export import long_section, notebook, palette
from cbr_gis.export.docx.document import printable
from cbr_gis.export.docx.sentences import say
from cbr_gis.result import MapResult

Groups = list[tuple[str, str, pd.DataFrame]]
"""The samples of each ground unit, after its name and its label."""

_WIDTH, _DPI = 6.7, 180  # inches
_MARKERS = dict(zip(palette.UNIT_COLOURS, "Pv<>Xos^o", strict=True))  # so that a grey print still tells units apart
_STYLE = {
    **{"font.size": 7.5, "text.parse_math": False, "axes.linewidth": 0.6, "legend.frameon": False},
    **{"grid.color": palette.GRID, "grid.linewidth": 0.5, "axes.axisbelow": True},
}
_LAYER_COLOURS = ("#4a4f55", "#9aa3ab", "#c9cfd4", "#e2e6e9")


@contextmanager
def _chart(picture: BytesIO, height: float, margins: tuple[float, float, float, float]) -> Iterator[Axes]:
    """Axes to draw on. Margins are inches at the left, foot, right and head: a layout engine would double the time."""
    with matplotlib.style.context(["default", _STYLE]):
        figure, (left, foot, right, head) = Figure((_WIDTH, height), _DPI), margins
        yield figure.add_axes((left / _WIDTH, foot / height, 1 - (left + right) / _WIDTH, 1 - (foot + head) / height))
        canvas = FigureCanvasAgg(figure)
        canvas.draw()
    Image.fromarray(np.asarray(canvas.buffer_rgba())).convert("RGB").save(picture, "PNG", compress_level=3)


def _points(axes: Axes, unit: str, x: Any, y: Any, **style: Any) -> None:
    look: dict[str, Any] = {"marker": _MARKERS[unit], "mfc": palette.UNIT_COLOURS[unit], "ms": 4.5}
    axes.plot(x, y, linestyle="", clip_on=False, mec=palette.INK, mew=0.5, **look | style)


def plasticity(groups: Groups) -> BytesIO:
    """Casagrande's chart, with the A-line PI = 0.73 (LL − 20)."""
    with _chart(picture := BytesIO(), 2.7, (0.55, 0.42, 1.9, 0.1)) as axes:
        limits = pd.concat([rows[["ll", "pi"]] for *_, rows in groups])
        right, top = np.clip(1.1 * limits.max().to_numpy(), (80, 40), (120, 80))  # peat would squeeze out the rest
        for unit, label, rows in reversed(groups):  # the weakest on top
            _points(axes, unit, rows["ll"].clip(upper=right), rows["pi"].clip(upper=top), label=label)
        if len(off := limits[(limits["ll"] > right) | (limits["pi"] > top)]):
            ring = {"marker": "o", "mfc": "none", "ms": 9, "label": say("chart.beyond")}
            _points(axes, "unknown", off["ll"].clip(upper=right), off["pi"].clip(upper=top), **ring)
        axes.plot([0, 25.5, right], [4, 4, 0.73 * (right - 20)], color=palette.INK, lw=0.8, label=say("chart.a_line"))
        axes.axvline(50, color=palette.MUTED, lw=0.6, linestyle="--", label=say("chart.high_plasticity"))
        axes.set(xlim=(0, right), ylim=(0, top), xlabel=say("test.ll"), ylabel=say("test.pi"))
        axes.grid()
        axes.legend(loc="upper left", bbox_to_anchor=(1, 1))
    return picture


def grading(groups: Groups) -> BytesIO:
    """Fines against gravel. Sand is the rest, so its lines run across the corner."""
    with _chart(picture := BytesIO(), 2.7, (0.55, 0.42, 1.9, 0.1)) as axes:
        lines = np.array([[0, rest, np.nan] for rest in (100, 75, 50, 25)])
        axes.plot(lines.ravel(), lines[:, [1, 0, 2]].ravel(), color=palette.MUTED, lw=0.4, label=say("chart.sand"))
        for unit, label, rows in reversed(groups):  # the weakest on top
            _points(axes, unit, rows["fines"], rows["gravel"], label=label)
        axes.set(xlim=(0, 100), ylim=(0, 100), xlabel=say("test.fines"), ylabel=say("test.gravel"))
        axes.legend(loc="upper left", bbox_to_anchor=(1, 1))
    return picture


@contextmanager
def _by_unit(picture: BytesIO, groups: Groups) -> Iterator[tuple[Axes, list[np.ndarray]]]:
    """Axes with a row for each unit, and heights that spread its samples within the row."""
    with _chart(picture, 0.8 + 0.42 * len(groups), (1.6, 0.42, 0.2, 0.25)) as axes:
        yield axes, [at + (np.arange(len(rows)) * 0.618 + 0.5) % 1 * 0.6 - 0.3 for at, (*_, rows) in enumerate(groups)]
        axes.set_yticks(range(len(groups)), [label for _, label, _ in groups])
        axes.set_ylim(len(groups) - 0.5, -0.5)
        axes.grid(axis="x")


def fines(groups: Groups) -> BytesIO:
    """Each sample's fines, for a job with no fuller grading."""
    with _by_unit(picture := BytesIO(), groups) as (axes, heights):
        for (unit, _, rows), height in zip(groups, heights, strict=True):
            _points(axes, unit, rows["fines"], height)
        axes.set(xlim=(0, 100), xlabel=say("test.fines"))
    return picture


def cbr(groups: Groups, result: MapResult) -> BytesIO:
    """Each measured result. A bound is an arrow, and so is a result that is off the axis."""
    threshold, labels = result.settings.threshold, long_section.labels(result)
    low, high = long_section.round_range(np.concatenate([rows["measured"] for *_, rows in groups]), threshold)
    with _by_unit(picture := BytesIO(), groups) as (axes, heights):
        for (unit, _, rows), height in zip(groups, heights, strict=True):
            value, bound = rows["measured"].to_numpy(), rows[f"cbr_{result.cbr_kind}_bound"].to_numpy()
            bound = np.where(value < low, "<", bound)
            for sign, marker in {"": "o", "<": "<", ">": ">"}.items():
                _points(axes, unit, value.clip(low, high)[bound == sign], height[bound == sign], marker=marker)
        if any(np.size(line.get_xdata()) and line.get_marker() != "o" for line in axes.lines):
            axes.set_title(say("chart.bound"), loc="right", size=6.5, pad=3)
        axes.axvline(threshold, color=palette.THRESHOLD, linestyle="--", lw=0.9)
        above: dict[str, Any] = {"transform": axes.get_xaxis_transform(), "ha": "center", "va": "bottom"}
        axes.text(threshold, 1.02, labels["threshold"], color=palette.THRESHOLD, **above)
        ticks = long_section.ticks(low, high)
        axes.set(xscale="log", xlim=(low, high), xlabel=labels["axis"])
        axes.set_xticks(ticks, [f"{tick:g}" for tick in ticks])
        axes.xaxis.set_minor_locator(NullLocator())
    return picture


def along_the_road(result: MapResult, route: str, strip: str) -> BytesIO:
    """The notebook's long section, with its key beneath."""
    with _chart(picture := BytesIO(), 3.35, (0.55, 1.0, 0.3, 0.1)) as axes:
        notebook.plot(result, axes, route, strip)
        axes.set_title("")
        axes.yaxis.set_minor_locator(NullLocator())
        key = axes.legend(loc="lower center", ncols=4, fontsize=6.5, columnspacing=1.2)
        key.set_bbox_to_anchor((0.5, 0), axes.figure.transFigure)
        foot, place = (0.5 + 0.14 * math.ceil(len(key.texts) / 4)) / 3.35, axes.get_position()
        axes.set_position((place.x0, foot, place.width, place.y1 - foot))
    return picture


def typical_section(layers: list[tuple[str, float]], treated: bool, ground: str, width: str) -> BytesIO:
    """Layers from the top down, each with its label and thickness. The last is the treatment, if there is one."""
    total = sum(thickness for _, thickness in layers)
    with _chart(picture := BytesIO(), 2.2, (0.1, 0.05, 0.1, 0.05)) as axes:
        top, label_at = 0.0, -1.0
        for at, (label, thickness) in enumerate([*layers, (ground, 0.25 * total)]):
            foot, natural = top + thickness / total, at == len(layers)
            colour = palette.TREATMENT if treated and at == len(layers) - 1 else _LAYER_COLOURS[min(at, 3)]
            look: dict[str, Any] = {"fc": "white", "hatch": "///", "lw": 0} if natural else {"fc": colour, "lw": 0.7}
            axes.fill([0, 1, 1, 0], [top, top, foot, foot], ec=palette.MUTED if natural else palette.INK, **look)
            label_at = max((top + foot) / 2, label_at + 0.11)
            axes.plot([1, 1.04, 1.08], [(top + foot) / 2, label_at, label_at], color=palette.INK, lw=0.5)
            axes.text(1.09, label_at, printable(label)[:60], va="center", size=8)
            top = foot
        axes.annotate(
            "", (0, -0.08), (1, -0.08), arrowprops={"arrowstyle": "<->", "lw": 0.6, "shrinkA": 0, "shrinkB": 0}
        )
        axes.text(0.5, -0.1, width, ha="center", va="bottom", size=8)
        axes.set(xlim=(-0.02, 1.9), ylim=(max(top, label_at + 0.06), -0.25))
        axes.set_axis_off()
    return picture
