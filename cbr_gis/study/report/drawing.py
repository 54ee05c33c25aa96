"""What every chart of the report shares. Each is one panel, small enough for a phone, and the page lays them out."""

import base64
import io
import math
from collections.abc import Callable, Iterable
from typing import Any

import matplotlib.style
import numpy as np
import pandas as pd
from matplotlib.axes import Axes
from matplotlib.axis import Axis
from matplotlib.figure import Figure
from matplotlib.ticker import LogLocator, NullLocator, StrMethodFormatter
from numpy.typing import ArrayLike

from cbr_gis.export import palette
from cbr_gis.study.conduct import Findings

WIDTH = 4.4  # inches
FAINT = "#b4bdc6"
_COLOURS = {
    "blend": palette.ACCENT, "gpr": "#2e9d6b", "krr": "#3b8fd4", "knn": "#1b5e3b", "qrf": "#17a2b0",
    "ngboost": "#3f5fc4", "bayesian-ridge": "#6f9a2e", "nchrp": "#4f7f86",
    "verma-krr": "#7a3e00", "verma-knn": "#e0a800", "verma-gpr": "#d9601a", "verma-gpr-selected": "#b08450",
    "diaz-ngboost": "#7a4fa3", "diaz-ngboost-tuned": "#4b2478", "diaz-qrf": "#c2479b",
    "diaz-bayesian-ridge": "#a58ad0", "diaz-gpr": "#8c2a5a",
}  # fmt: skip
# By the last word of a method's name, so that curves can be told apart in grey too.
_LINES = {"krr": ("-", "o"), "knn": ("--", "s"), "gpr": (":", "^"), "ngboost": ("--", "D"), "qrf": ("-.", "v")}
_MOST_VECTOR_DOTS = 400
_STYLE = {
    "font.size": 9.5,
    "font.sans-serif": ["DejaVu Sans", "Verdana", "Arial"],
    "svg.fonttype": "none",
    "svg.hashsalt": "cbr-gis",
    "text.color": palette.INK,
    "text.parse_math": False,
    "axes.edgecolor": FAINT,
    "axes.labelcolor": palette.MUTED,
    "axes.spines.top": False,
    "axes.spines.right": False,
    "axes.titlesize": 10,
    "axes.titlelocation": "left",
    "axes.titley": 1.0,
    "axes.axisbelow": True,
    "grid.color": "#e8ecf0",
    "xtick.color": palette.MUTED,
    "ytick.color": palette.MUTED,
    "legend.frameon": False,
    "legend.fontsize": 9,
}


def colour_of(method: str) -> str:
    """A method has the same colour in every chart."""
    return _COLOURS.get(method, palette.UNSAMPLED)


def line_of(method: str) -> tuple[str, str]:
    """A method's style of line, and its marker."""
    return _LINES.get(method.removesuffix("-tuned").rpartition("-")[2], ("-", "o"))


def panel(title: str, x: str = "", y: str = "", height: float = 3.0, left: float = 0.7) -> Axes:
    """New axes on their own figure. Sizes are inches. Margins are fixed, since working them out doubles the time."""
    figure = Figure((WIDTH, height))
    axes = figure.add_axes((left / WIDTH, 0.55 / height, (WIDTH - left - 0.2) / WIDTH, 1 - 0.85 / height))
    figure.suptitle(title, x=0.01, y=0.99, ha="left", size=10, weight="bold")
    axes.set_xlabel(x)
    axes.set_ylabel(y)
    axes.xaxis.set_label_coords(0.5, -0.32 / (height - 0.85))
    axes.yaxis.set_label_coords(-0.5 / (WIDTH - left - 0.2), 0.5)
    axes.locator_params(nbins=5)
    return axes


def named_rows(title: str, x: str, names: list[str], row: float = 0.24) -> Axes:
    """A panel with a labelled row for each name, the first at the top."""
    axes = panel(title, x, height=max(1.0 + row * len(names), 1.8), left=0.2 + 0.08 * max(map(len, names)))
    axes.set_yticks(range(len(names)), names)
    axes.set_ylim(len(names) - 0.4, -0.6)
    return axes


def bars(title: str, x: str, values: pd.Series, colour: str | list[str] = palette.ACCENT) -> Axes:
    """A panel with a bar for each value, named by its index and labelled with its size."""
    axes = named_rows(title, x, list(values.index))
    axes.bar_label(axes.barh(range(len(values)), values, 0.7, color=colour), fmt="%.0f", padding=3)
    axes.margins(x=0.15)
    axes.locator_params(axis="x", integer=True)
    return axes


def dots(axes: Axes, x: ArrayLike, y: ArrayLike, **style: Any) -> None:
    """A scatter that stays light however many points it has."""
    many = np.size(x) > _MOST_VECTOR_DOTS
    options: dict[str, Any] = {"s": 6 if many else 13, "alpha": 0.5 if many else 0.75, "rasterized": many}
    axes.scatter(x, y, linewidths=0, **options | style)


def plain_log(axis: Axis) -> None:
    """Label a logarithmic axis 1, 2, 5, 10."""
    axis.set_major_locator(LogLocator(subs=(1, 2, 5), numticks=12))
    axis.set_major_formatter(StrMethodFormatter("{x:g}"))
    axis.set_minor_locator(NullLocator())


def embedded(chart: Callable[[Findings], Iterable[Axes]], found: Findings) -> list[tuple[str, str]]:
    """The title of each panel of a chart, and an address that holds its picture itself."""
    images = []
    with matplotlib.style.context(["default", _STYLE]):
        for axes in chart(found):
            file, figure = io.BytesIO(), axes.get_figure(root=True)
            assert figure is not None
            _add_legend(axes, figure)
            figure.savefig(file, format="svg", dpi=130, metadata={"Date": None, "Creator": None})
            address = "data:image/svg+xml;base64," + base64.b64encode(file.getvalue()).decode()
            images.append((figure.get_suptitle(), address))
    return images


def _add_legend(axes: Axes, figure: Figure) -> None:
    """A legend goes in a strip of its own below the panel, where it can cover nothing."""
    if not (labels := axes.get_legend_handles_labels()[1]):
        return
    columns = min(len(labels), max(int(WIDTH / (0.55 + 0.075 * max(map(len, labels)))), 1))
    height, strip = figure.get_figheight(), 0.08 + 0.21 * math.ceil(len(labels) / columns)
    left, bottom, width, tall = axes.get_position().bounds
    figure.set_figheight(height + strip)
    axes.set_position((left, (bottom * height + strip) / (height + strip), width, tall * height / (height + strip)))
    figure.legend(loc="lower center", ncols=columns, borderaxespad=0.1, columnspacing=1.2, handletextpad=0.4)
