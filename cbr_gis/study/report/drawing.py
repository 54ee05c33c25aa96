"""What every chart of the report shares. Each is one panel, small enough for a phone, and the page lays them out."""

import base64
import io
from collections.abc import Callable, Iterable
from dataclasses import dataclass
from typing import Any

import matplotlib.style
import numpy as np
from matplotlib.axes import Axes
from matplotlib.axis import Axis
from matplotlib.figure import Figure
from matplotlib.ticker import LogLocator, NullLocator, StrMethodFormatter
from numpy.typing import ArrayLike

from cbr_gis.export import palette

WIDTH = 4.4  # inches
FAINT = "#b4bdc6"
SERIES = ((palette.ACCENT, "-", "o"), ("#d9731a", "--", "s"), ("#2e9d6b", ":", "^"), ("#7a4fa3", "-.", "D"))
"""Colour, line and marker, for curves that must be told apart, in grey too."""
_FAMILY_COLOURS = {"verma": "#b86e00", "diaz": "#7a4fa3", "baseline": palette.UNSAMPLED}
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


@dataclass(frozen=True)
class Image:
    """`address` holds the picture itself, so that the page needs no other file."""

    title: str
    address: str


def colour_of(method: str) -> str:
    """Ours are blue, and each paper has its own colour."""
    return _FAMILY_COLOURS.get(method.split("-")[0], palette.ACCENT)


def panel(title: str, x: str = "", y: str = "", height: float = 3.0, left: float = 0.7) -> Axes:
    """New axes on their own figure. Sizes are inches. Margins are fixed, since working them out doubles the time."""
    figure = Figure((WIDTH, height))
    axes = figure.add_axes((left / WIDTH, 0.55 / height, (WIDTH - left - 0.2) / WIDTH, 1 - 0.85 / height))
    figure.suptitle(title, x=0.01, y=1 - 0.04 / height, ha="left", size=10, weight="bold")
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


def embedded(draw: Callable[[], Iterable[Axes]]) -> list[Image]:
    """Draw the panels of one chart."""
    images = []
    with matplotlib.style.context(["default", _STYLE]):
        for axes in draw():
            file, figure = io.BytesIO(), axes.get_figure(root=True)
            assert figure is not None
            figure.savefig(file, format="svg", dpi=130, metadata={"Date": None, "Creator": None})
            address = "data:image/svg+xml;base64," + base64.b64encode(file.getvalue()).decode()
            images.append(Image(figure.get_suptitle(), address))
    return images
