"""What the drawings of the long section share: on the sheets, the page and the report, in a notebook and in QGIS."""

from typing import Any

import numpy as np
import pandas as pd

from cbr_gis.export import palette
from cbr_gis.export.sample_kinds import shown_samples
from cbr_gis.export.wording import capital
from cbr_gis.result import Evidence, MapResult

_TICKS = (1, 10, 100, 1000, 0.3, 3, 30, 300, 0.5, 5, 50, 500, 2, 20, 200, 7, 15)
MARKERS = {kind: palette.SAMPLE_MARKERS.get(kind, "x") for kind in ("predicted", "other_kind", "rejected", "measured")}
"""The kinds of sample that are plotted, from the bottom up, and the shape of each."""
_AXIS_ENDS = np.array([0.3, 0.5, 1, 2, 5, 10, 20, 30, 50, 100, 200, 500, 1000])
_SIDES = {"left": -1, "right": 1}


def labels(result: MapResult) -> dict[str, str]:
    """The words for the axis and the key."""
    axis, threshold = f"{capital(result.cbr_label)} (%)", f"Threshold {result.settings.threshold:g}%"
    return {"axis": axis, "threshold": threshold, **palette.KEY_LABELS}


def cbr_range(result: MapResult) -> tuple[float, float]:
    """The ends of the job's CBR axis. It holds the samples, the design, and the band but for its rare extremes."""
    band = [result.profile["cbr_p05"].quantile(0.02), min(result.profile["cbr_p95"].quantile(0.99), 80)]
    shown = shown_samples(result)
    values = shown["shown_cbr"][shown["shown_as"].isin(MARKERS) | result.samples["rejected"]].dropna()
    return round_range(np.concatenate([values, result.design_sections["design_cbr"], band]), result.settings.threshold)


def round_range(cbr: np.ndarray, threshold: float) -> tuple[float, float]:
    """Round ends for an axis that holds these values. It stops at CBR 0.3, and anything weaker is drawn at its foot.

    >>> round_range(np.array([0.01, 12]), 5)
    (0.3, 20.0)
    """
    low, high = np.searchsorted(_AXIS_ENDS, [min(cbr.min(), threshold) / 1.1, max(cbr.max(), threshold) * 1.05])
    return float(min(_AXIS_ENDS[max(low - 1, 0)], threshold)), float(_AXIS_ENDS[np.clip(high, 1, len(_AXIS_ENDS) - 1)])


def ticks(low: float, high: float) -> list[float]:
    """The round CBRs on an axis, in the order in which they are labelled for as long as there is room."""
    return [tick for tick in _TICKS if low <= tick <= high]


def described(result: MapResult) -> dict[str, Any]:
    """The range, ticks and labels as plain data, for the page and the plugin."""
    low, high = cbr_range(result)
    return {"low": low, "high": high, "ticks": ticks(low, high), "labels": labels(result)}


def unsampled(result: MapResult) -> pd.DataFrame:
    """The lengths of the profile that no sample speaks for."""
    steps = pd.DataFrame(result.profile[result.profile["evidence"] == Evidence.UNSAMPLED])
    starts = steps["distance_from"] != steps.groupby(["route", "strip"])["distance_to"].shift()
    ends = {"route": "first", "strip": "first", "chainage_from": "first", "distance_from": "first"}
    gaps = steps.groupby(starts.cumsum()).agg(ends | {"chainage_to": "last", "distance_to": "last"})
    return gaps.assign(length=gaps["distance_to"] - gaps["distance_from"])


def left_to_right(strips: list[str]) -> list[str]:
    """The order in which strips are drawn. Sides take their own places, and other strips lie between them.

    >>> left_to_right(["centre", "left", "right"])
    ['left', 'centre', 'right']
    """
    return sorted(strips, key=lambda strip: _SIDES.get(strip, 0))
