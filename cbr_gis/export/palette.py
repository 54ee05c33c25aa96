"""Class breaks, labels and colours, once for QGIS, the page and the sheets.

Weaker is always darker, so the classes keep their order in greyscale and under any colour blindness.
Reds are below the threshold and nothing else is. The palest classes need the dark `CASING` around them.
"""

from dataclasses import dataclass
from itertools import pairwise

import numpy as np
from numpy.typing import ArrayLike

INK = "#1b2733"
MUTED = "#566472"
CASING = "#2f3d4a"
ACCENT = "#14507a"
GRID = "#dde2e7"
BAND = "#c5dbea"
"""Fill of the 90% band in a long section. The median is drawn in `ACCENT`."""
THRESHOLD = "#c5321f"
UNSAMPLED = "#8b9299"
"""Always dashed or hatched, and never filled with a class colour."""
HIGH_FILL = "#8a6d3b"
DESIGN = "#1b2733"
NEXT_TEST = "#6a3d9a"
SOFT_SPOT = "#4a2c17"
TREATMENT = "#e9dcb8"
BORROW = "#2e7d5b"
DECISION = "#0b6e75"
WATER = "#1f78d1"

SOIL_COLOURS = {
    "peat": SOFT_SPOT,
    "topsoil": "#7d8f4e",
    "clay": "#b08fb5",
    "silt": "#b5cdb0",
    "sand": "#f3dd8a",
    "gravel": "#d9a566",
    "cobbles": "#a39788",
    "rock": "#6f7f8f",
    "": "#ffffff",
}
"""For logs, by principal soil. The last is for a stratum whose description names none."""
SOIL_LABELS = {soil: soil.capitalize() or "Not named" for soil in SOIL_COLOURS}
UNIT_COLOURS = {
    "peat": SOFT_SPOT,
    "very_soft": "#5e3c6e",
    "soft": "#9a74a6",
    "expansive": "#dc9db6",
    "made_ground": "#b3b3ab",
    "fine": "#d3dfcb",
    "coarse": SOIL_COLOURS["sand"],
    "rock": SOIL_COLOURS["rock"],
    "unknown": "#ffffff",
}
"""For ground units. The weakest are darkest, and take white text."""
URGENT = "#fbdcd6"
"""Behind the rows that must be acted on."""

_WEAK_TO_STRONG = ("#650a2a", THRESHOLD, "#e38d27", "#8bc6e5", "#bfdeef", "#eef6fb")
_ROUND_CBRS = (0.05, 0.1, 0.2, 0.5, 1, 2, 3, 5, 8, 15, 30, 50, 80, 150, 300, 500, 800)
_NARROWEST_CLASS = 1.25  # ratio of its ends

LEVEL_COLOURS = {"likely": _WEAK_TO_STRONG[1], "possible": _WEAK_TO_STRONG[2]}
LEVEL_LABELS = {"likely": "Likely weak", "possible": "Possibly weak"}
SAMPLE_LABELS = {
    "measured": "Measured CBR",
    "predicted": "Predicted from index tests",
    "other_kind": "Another kind of CBR",
    "not_mapped": "Outside the depth window, or no result",
}
SAMPLE_MARKERS = {"measured": "circle", "predicted": "diamond", "other_kind": "square", "not_mapped": "cross"}
"""Shape tells them apart. Measured has a dark outline; predicted is smaller and fainter."""
SOFT_SPOT_LABEL = "Soft spot: dig out and replace"
UNSAMPLED_LABEL = "Unsampled: not known"
HIGH_FILL_LABEL = "High fill: not governed by the ground"
KEY_LABELS = {
    "band": "90% band",
    "median": "Median",
    "design": "Design CBR",
    "model": "Model's design CBR",
    "units": "Ground unit",
    "unsampled": UNSAMPLED_LABEL,
    "soft_spot": SOFT_SPOT_LABEL,
    "rejected": "Rejected",
    **{kind: SAMPLE_LABELS[kind] for kind in ("predicted", "other_kind", "measured")},
}
"""For the key of every drawing of the long section."""


@dataclass(frozen=True)
class Classes:
    """Classes of rising value. A value equal to a break belongs to the class above it.

    >>> classes = cbr_classes(5)
    >>> classes.labels
    ('below 3', '3 to 5', '5 to 8', '8 to 15', '15 to 30', '30 or more')
    >>> classes.index([4.99, 5]).tolist()
    [1, 2]
    """

    breaks: tuple[float, ...]
    labels: tuple[str, ...]
    colours: tuple[str, ...]

    def index(self, values: ArrayLike) -> np.ndarray:
        """The class of each value."""
        return np.searchsorted(self.breaks, np.asarray(values, float), side="right")

    def colour(self, values: ArrayLike) -> np.ndarray:
        """The colour of each value."""
        return np.array(self.colours)[self.index(values)]


def _labels(breaks: list[str]) -> tuple[str, ...]:
    return (f"below {breaks[0]}", *(f"{low} to {high}" for low, high in pairwise(breaks)), f"{breaks[-1]} or more")


def cbr_classes(threshold: float) -> Classes:
    """Two classes below the threshold and four from it upwards."""
    below = [cbr for cbr in _ROUND_CBRS if cbr * _NARROWEST_CLASS <= threshold]
    above = [cbr for cbr in _ROUND_CBRS if cbr >= threshold * _NARROWEST_CLASS]
    breaks = (below[-1], threshold, *above[:3])
    return Classes(breaks, _labels([f"{cbr:g}" for cbr in breaks]), _WEAK_TO_STRONG)


_CHANCES = (0.05, 0.2, 0.5, 0.8)  # 0.2 and 0.5 are where "possible" and "likely" begin
PROBABILITY = Classes(
    _CHANCES, _labels([f"{chance:.0%}" for chance in _CHANCES]), (_WEAK_TO_STRONG[5], *_WEAK_TO_STRONG[3::-1])
)


@dataclass(frozen=True)
class View:
    """One way to colour the profile."""

    column: str
    name: str
    legend: str
    classes: Classes


def views(threshold: float, cbr_label: str) -> tuple[View, View, View]:
    """The median, the cautious value and the probability."""
    classes = cbr_classes(threshold)
    return (
        View("cbr_p50", "Median", f"Median {cbr_label} (%)", classes),
        View("cbr_p10", "Cautious (P10)", f"Value that 9 tests in 10 would meet: {cbr_label} (%)", classes),
        View("prob_low", "Probability", f"Chance of a result below {threshold:g}% ({cbr_label})", PROBABILITY),
    )
