"""Samples of one hole. Tests on one soil are often reported on different samples, a little apart in depth."""

import numpy as np
import pandas as pd

from cbr_gis.soil.inputs import INDEX_TESTS

SAME_SOIL = 0.5
"""Samples of one hole within this many metres of depth are taken to be of one soil."""

_BORROWED_TOGETHER = (
    ("gravel", "sand", "fines", "d60"),
    ("ll", "pl", "pi", "non_plastic"),
    ("mdd", "omc"),
    ("moisture",),
)


def hole_numbers(table: pd.DataFrame) -> np.ndarray:
    """A number for each hole: by position where the row has one, else by name or chainage, else the row alone."""
    numbers = -1 - np.arange(len(table))
    keys = (["route", "chainage", "offset"], ["route", "hole"], ["route", "distance", "offset"])
    for rank, key in enumerate(keys):
        columns = table.reindex(columns=key).replace("", None).round()
        known = columns[key[1]].notna().to_numpy()
        numbers[known] = rank * len(table) + columns[known].groupby(key, dropna=False).ngroup().to_numpy()
    return numbers


def nearest_in_hole(table: pd.DataFrame, seekers: np.ndarray, found: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    """Positions of pairs of rows: each seeker with the nearest of `found` that is of the same soil, if there is one."""
    rows = pd.DataFrame({"hole": hole_numbers(table), "depth": table["depth"].fillna(0.0).to_numpy(float)})
    left, right = (rows[mask].sort_values("depth", kind="stable").reset_index() for mask in (seekers, found))
    pairs = pd.merge_asof(left, right, on="depth", by="hole", direction="nearest", tolerance=SAME_SOIL + 1e-6).dropna()
    return pairs["index_x"].to_numpy(int), pairs["index_y"].to_numpy(int)


def borrow_index_tests(table: pd.DataFrame, tested: np.ndarray) -> tuple[pd.DataFrame, np.ndarray]:
    """A copy in which `tested` rows take the index tests that they lack from the same soil; and which rows did."""
    table, borrowed = table.copy(), np.zeros(len(table), bool)
    valid = (table["status"] != "set_aside").to_numpy()
    for group in _BORROWED_TOGETHER:
        has = table[[name for name in group if name in INDEX_TESTS]].notna().any(axis=1).to_numpy()
        if (tested & ~has).any() and has.any():
            takers, givers = nearest_in_hole(table, tested & ~has, valid & has)
            for column in table.columns.get_indexer(group):
                table.iloc[takers, column] = table.iloc[givers, column].to_numpy()
            borrowed[takers] = True
    return table, borrowed
