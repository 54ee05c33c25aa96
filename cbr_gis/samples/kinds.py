"""The kinds of CBR, and how a row's results are compared and shown."""

from enum import StrEnum

import numpy as np
import pandas as pd


class CbrKind(StrEnum):
    """How a CBR was measured. A row's `cbr` is its result of the first kind that it has."""

    SOAKED = "soaked"
    AS_TESTED = "as_tested"
    UNSOAKED = "unsoaked"
    IN_SITU = "in_situ"
    DCP = "dcp"


KIND_LABELS: dict[str, str] = {
    CbrKind.SOAKED: "soaked CBR",
    CbrKind.AS_TESTED: "CBR as tested",
    CbrKind.UNSOAKED: "unsoaked CBR",
    CbrKind.IN_SITU: "in-situ CBR",
    CbrKind.DCP: "in-situ CBR (from DCP)",
}
CBR_COLUMNS = tuple(f"cbr_{kind}" for kind in CbrKind)
BOUNDS = tuple(f"{column}_bound" for column in CBR_COLUMNS)
TOO_SOFT = "too soft"


def results_and_bounds(table: pd.DataFrame, kind: str | None = None) -> tuple[np.ndarray, np.ndarray]:
    """Each row's CBR and its bound, with a column for each kind, or for the one given."""
    names = [f"cbr_{kind}"] if kind else CBR_COLUMNS
    values = np.array([table[name].to_numpy(float) for name in names])
    return values.T, np.array([np.asarray(table[f"{name}_bound"]) for name in names]).T


def lowest_results(table: pd.DataFrame) -> pd.Series:
    """Each row's lowest CBR of any kind. A bound counts as its number, and a row with no number is NaN."""
    return pd.Series(np.fmin.reduce([table[name].to_numpy(float) for name in CBR_COLUMNS]), table.index)


def has_cbr(table: pd.DataFrame) -> pd.Series:
    """Which rows have a CBR of any kind, or were too soft to test."""
    return lowest_results(table).notna() | table["too_soft"]


def is_weak(table: pd.DataFrame, threshold: float) -> pd.Series:
    """Which rows have a result below the threshold, a `<` bound at or below it, or were too soft to test."""
    values, bounds = results_and_bounds(table)
    return table["too_soft"] | ((values < threshold) | ((bounds == "<") & (values <= threshold))).any(axis=1)


def result_text(table: pd.DataFrame, kind: str | None = None) -> pd.Series:
    """Each row's result as it is shown: "3.5", "<8", "too soft", or "" if it has none.

    It is the result of the `kind` given, or else the lowest of any kind.

    >>> rows = pd.DataFrame({"cbr_dcp": [3.5, 8, None, None], "cbr_dcp_bound": ["", "<", "<", ""]})
    >>> result_text(rows, "dcp").tolist()
    ['3.5', '<8', 'too soft', '']
    """
    values, bounds = results_and_bounds(table, kind)
    below = bounds == "<"
    order = np.where(np.isnan(values), np.where(below, -np.inf, np.inf), np.nextafter(values, values - below))
    lowest = np.arange(len(table)), order.argmin(axis=1)
    value, bound = values[lowest], bounds[lowest]
    tested = np.isfinite(value) | (bound == "<")
    shown = np.full(len(table), "", object)
    shown[tested] = list(map(_text, value[tested].tolist(), bound[tested].tolist()))
    return pd.Series(shown, index=table.index, dtype=str)


def _text(value: float, bound: str) -> str:
    return TOO_SOFT if value != value else f"{bound}{value:.3g}"
