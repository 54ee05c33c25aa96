"""Which samples are too alike to stand on both sides of a test: those of one report, hole or stretch of road."""

import numpy as np
import pandas as pd
from sklearn.cluster import KMeans

from cbr_gis.errors import InputError
from cbr_gis.messages import count

STRETCHES = 20
_NEEDS = {"report": "a report column", "hole": "a hole column", "stretch": "chainages or coordinates"}


def choose_groups(table: pd.DataFrame, group_by: str, seed: int) -> tuple[str, pd.Series]:
    """What the rows are grouped by, and each row's group.

    "auto" takes the first of report, stretch and hole that labels most CBR tests and makes five groups, none with over
    half of them; failing all, "sample". A row with no label goes with its hole.
    """
    tested = table["cbr"].notna()
    holes = _named("hole", table["hole_id"])
    fewest_groups, fewest_left = (5, tested.sum() / 2) if group_by == "auto" else (3, 5)
    for kind in ("report", "stretch", "hole") if group_by == "auto" else (group_by,):
        if kind == "hole":
            labels = holes.where(table["hole"] != "")
        else:
            labels = _stretches(table, tested, seed) if kind == "stretch" else _named(kind, table[kind])
            labels = labels.groupby(holes).transform("first")  # a hole is never parted
        groups, found = labels.fillna(holes), labels[tested].nunique()
        left = tested.sum() - groups[tested].value_counts().max()  # to train on, when the largest group is held out
        if labels[tested].notna().mean() >= 0.5 and found >= fewest_groups and left >= fewest_left:
            return kind, groups
        if group_by != "auto":
            raise InputError(
                f"--group-by {kind} needs {_NEEDS[kind]} for most CBR tests, making at least {fewest_groups} groups "
                f"with {fewest_left} tests outside the largest. These samples make {count(found, 'group')}. "
                "Choose another --group-by, or match the column with --column."
            )
    return "sample", "row " + table.index.to_series().astype(str)


def _named(kind: str, names: pd.Series) -> pd.Series:
    return (f"{kind} " + names).where(names != "").astype(object)


def _stretches(table: pd.DataFrame, tested: pd.Series, seed: int) -> pd.Series:
    """Neighbours together, by chainage or else by coordinates. An alignment is not needed."""
    by_chainage = table["chainage"][tested].count() >= table["x"][tested].count()
    places = table[["chainage"] if by_chainage else ["x", "y"]].dropna()
    known = places[tested[places.index]]
    labels = pd.Series(np.nan, table.index, object)
    if len(known):
        if by_chainage:  # each route lies beyond the last
            places = places.add(pd.factorize(table["route"][places.index])[0] * 1e8, axis=0)
        known = places.loc[known.index].drop_duplicates()
        stretches = KMeans(min(STRETCHES, max(len(known) // 2, 1)), n_init=3, random_state=seed).fit(known)
        labels[places.index] = [f"stretch {label + 1}" for label in stretches.predict(places)]
    return labels
