"""Samples of one hole. Tests on one soil are often reported on different samples, a little apart in depth."""

import numpy as np
import pandas as pd

from cbr_gis.ground.findings import SAME_SOIL
from cbr_gis.samples.schema import Status
from cbr_gis.soil.inputs import INDEX_TESTS, flag, text
from cbr_gis.soil.priors import FEWEST_TESTS

_FEWEST_REPORTS = 8

_BORROWED_TOGETHER = (
    ("gravel", "sand", "fines", "d60"),
    ("ll", "pl", "pi", "non_plastic"),
    ("mdd", "omc"),
    ("moisture",),
)


def hole_numbers(table: pd.DataFrame) -> np.ndarray:
    """A number for each `hole_id`. A row with none is a hole of its own."""
    return _numbers(text(table, "hole_id"), np.arange(len(table)))


def report_numbers(table: pd.DataFrame) -> np.ndarray:
    """A number for each laboratory report, if there are enough to hold out in turn; else for each hole, or row."""
    holes = hole_numbers(table)
    reports = _numbers(text(table, "report"), holes)
    if len(np.unique(reports)) >= _FEWEST_REPORTS:
        return reports
    return holes if len(np.unique(holes)) >= FEWEST_TESTS else np.arange(len(table))


def _numbers(names: pd.Series, unnamed: np.ndarray) -> np.ndarray:
    return np.where(names == "", unnamed, unnamed.max(initial=0) + 1 + pd.factorize(names)[0])


def nearest_in_hole(table: pd.DataFrame, seekers: np.ndarray, found: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    """Positions of pairs of rows: each seeker with the nearest of `found` in its hole, within `SAME_SOIL`."""
    return _nearest(_depths(table), hole_numbers(table), seekers, found, SAME_SOIL)


def borrow_index_tests(table: pd.DataFrame) -> pd.DataFrame:
    """A copy in which each row takes the index tests that it lacks from its hole.

    They come from the nearest sample in the row's stratum, or else from within `SAME_SOIL` of its depth, unless the log
    shows another soil there. Samples at one depth are averaged.
    """
    holes, depth = hole_numbers(table), _depths(table)
    valid = (table["status"] != Status.SET_ASIDE).to_numpy()
    stratum = table["stratum"].fillna(-1).to_numpy(int)
    soil = pd.factorize(text(table, "soil").replace("", None))[0]
    table = table.copy(deep=False)  # only whole columns are replaced
    for group in _BORROWED_TOGETHER:
        has = table[[name for name in group if name in INDEX_TESTS]].notna().any(axis=1).to_numpy()
        has = has | (flag(table, "non_plastic") & ("non_plastic" in group))
        if has.all() or not has.any():
            continue
        values = table[list(group)].astype(float)
        lent = values[has & valid].groupby([holes[has & valid], depth[has & valid]], sort=False).transform("mean")
        values.iloc[has & valid] = lent
        giver = np.full(len(table), -1)
        takers, givers = _nearest(depth, holes, valid & ~has, valid & has, SAME_SOIL)
        alike = (soil[takers] == soil[givers]) | (soil[takers] < 0) | (soil[givers] < 0)
        giver[takers[alike]] = givers[alike]
        takers, givers = _nearest(depth, stratum, valid & ~has, valid & has & (stratum >= 0), None)
        giver[takers] = givers
        for name in group:
            taken = values[name].to_numpy()[giver]
            table[name] = np.where(giver >= 0, taken == 1 if name == "non_plastic" else taken, table[name])
    return table


def _depths(table: pd.DataFrame) -> np.ndarray:
    return table["depth"].fillna(0.0).to_numpy(float)


def _nearest(
    depth: np.ndarray, key: np.ndarray, seekers: np.ndarray, found: np.ndarray, within: float | None
) -> tuple[np.ndarray, np.ndarray]:
    rows = pd.DataFrame({"key": key, "depth": depth})
    left, right = (rows[mask].sort_values("depth", kind="stable").reset_index() for mask in (seekers, found))
    tolerance = within and within + 1e-6
    pairs = pd.merge_asof(left, right, on="depth", by="key", direction="nearest", tolerance=tolerance).dropna()
    return pairs["index_x"].to_numpy(int), pairs["index_y"].to_numpy(int)
