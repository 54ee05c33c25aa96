"""What every chart of the report shares: size, colours, axes and embedding."""

import base64
import io
import math
from collections.abc import Callable
from typing import Any

import matplotlib.style
import numpy as np
from matplotlib.axes import Axes
from matplotlib.axis import Axis
from matplotlib.figure import Figure
from matplotlib.ticker import LogLocator, NullLocator, StrMethodFormatter
from numpy.typing import ArrayLike

from cbr_gis.export import palette

WIDTH = 10.0  # inches, shown at about the width of the page
FAINT = "#b4bdc6"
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
    "axes.axisbelow": True,
    "grid.color": "#e8ecf0",
    "xtick.color": palette.MUTED,
    "ytick.color": palette.MUTED,
    "legend.frameon": False,
    "legend.fontsize": 9,
}


def colour_of(method: str) -> str:
    """Ours are blue, and each paper has its own colour."""
    return _FAMILY_COLOURS.get(method.split("-")[0], palette.ACCENT)


def panels(count: int, across: int, height: float, **shared: Any) -> tuple[Figure, list[Axes]]:
    """A figure with so many panels, each `height` inches tall."""
    down = math.ceil(count / across)
    figure = Figure((WIDTH, down * height), layout="constrained")
    axes = list(figure.subplots(down, across, squeeze=False, **shared).ravel())
    for spare in axes[count:]:
        spare.remove()
    return figure, axes[:count]


def across_for(count: int) -> int:
    """Three panels across or four, whichever leaves fewer gaps."""
    return min((3, 4), key=lambda across: -count % across)


def label_panels(figure: Figure, x: str = "", y: str = "") -> None:
    """One label for an axis that all the panels share."""
    for place, text in ((figure.supxlabel, x), (figure.supylabel, y)):
        if text:
            place(text, color=palette.MUTED, size="medium")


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


def embedded(draw: Callable[[], Figure | None]) -> str:
    """Draw a chart, and give it as the address of an image, so that the page needs no other file. "" if none."""
    file = io.BytesIO()
    with matplotlib.style.context(["default", _STYLE]):
        if not (figure := draw()):
            return ""
        figure.savefig(file, format="svg", dpi=130, metadata={"Date": None, "Creator": None})
    return "data:image/svg+xml;base64," + base64.b64encode(file.getvalue()).decode()
