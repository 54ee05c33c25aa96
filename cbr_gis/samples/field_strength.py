"""Undrained strength from vanes, penetrometers and triaxial tests, and what it says of a stratum's consistency."""

import re
from itertools import groupby, pairwise
from typing import Any

import numpy as np
import pandas as pd

from cbr_gis.messages import count
from cbr_gis.samples.descriptions import FINE, SOFT, Consistency, Soil, weakest
from cbr_gis.samples.logs import stratum_of
from cbr_gis.samples.vocabulary import words

# Each consistency lies below this strength, in kPa.
_LIMITS = {
    Consistency.VERY_SOFT: 20,
    Consistency.SOFT: 40,
    Consistency.FIRM: 75,
    Consistency.STIFF: 150,
    Consistency.VERY_STIFF: 300,
    Consistency.HARD: np.inf,
}
# A test speaks for this many metres above and below it, and for any sliver that would be left.
_REACH, _SLIVER = 0.5, 0.25
_KILOPASCALS = {
    "kpa|kn m": 1, "mpa|n mm": 1000, "tsf|tons? ft": 95.76, "ksf": 47.88, "psf": 0.04788, "psi": 6.895,
    "kgf? cm|ksc": 98.07, "t m": 9.807,
}  # fmt: skip


def kilopascals_in(text: str) -> float:
    """The size of the unit of stress that a header names, or 0."""
    return next((size for unit, size in _KILOPASCALS.items() if re.search(rf"\b({unit})\b", words(text))), 0)


def _consistency(strength: float) -> str:
    return next(name.value for name, limit in _LIMITS.items() if strength < limit)


def with_field_strength(strata: pd.DataFrame, tests: pd.DataFrame) -> tuple[pd.DataFrame, list[str]]:
    """The strata, each with its lowest `undrained_strength`, and split where a test shows a weaker consistency.

    A test that finds soft ground where nothing was logged becomes a stratum of clay.
    """
    if tests.empty:
        return strata, []
    tests = tests.assign(stratum=stratum_of(tests, strata), base=tests["depth_to"].fillna(tests["depth"]))
    tests = tests.sort_values(["depth", "undrained_strength"])
    unlogged = tests[(tests["stratum"] < 0) & (tests["undrained_strength"] < _LIMITS[Consistency.SOFT])]
    tested = tests[tests["stratum"] >= 0].drop_duplicates(["stratum", "depth"])
    found: dict[int, list[tuple[float, float, float]]] = {}
    for at, *test in tested[["stratum", "depth", "base", "undrained_strength"]].itertuples(index=False):
        found.setdefault(at, []).append(tuple(test))
    rows = strata.iloc[list(found)][["depth", "depth_to", "soil", "consistency"]].itertuples(index=False)
    parts = [(at, *part) for (at, own), row in zip(found.items(), rows, strict=True) for part in _parts(row, own)]
    changes = pd.DataFrame(parts, columns=["at", "depth", "depth_to", "consistency", "undrained_strength"])
    changes = changes.astype({"at": int}).set_index("at")
    before = strata.iloc[changes.index]
    split = before.assign(**{name: changes[name].to_numpy() for name in changes})
    softened = split["consistency"].isin(SOFT) & (split["consistency"].to_numpy() != before["consistency"].to_numpy())
    added = _as_strata(unlogged, tests, strata)
    table = pd.concat([strata.drop(index=list(found)), split]).sort_index(kind="stable")
    note = f"Undrained strength was read from {count(len(tests), 'test')}."
    if softer := split.index[softened].nunique():
        note += f" It shows soft or very soft soil in {count(softer, 'stratum', 'strata')} not logged so."
    if len(added):
        note += f" In {count(len(added), 'test')}, it shows soft ground that no log describes."
    return pd.concat([table, added], ignore_index=True), [note]


def _parts(stratum: Any, tests: list[tuple[float, float, float]]) -> list[tuple[float, float, str, float]]:
    """The top, base, consistency and lowest strength of each part of a stratum, from its tests in order of depth."""
    top, base, soil, logged = stratum
    if soil not in (*FINE, ""):
        return [(top, base, logged, min(strength for *_, strength in tests))]
    base = np.inf if np.isnan(base) else base
    middles = sorted((min(max((one[1] + other[0]) / 2, top), base) for one, other in pairwise(tests)))
    parts = []
    for (upper, lower, strength), (start, end) in zip(tests, pairwise([top, *middles, base]), strict=True):
        tested = _consistency(strength)
        # Where the log gives no consistency, nothing says that soft ground ends.
        reach = np.inf if tested in SOFT and not logged else _REACH
        upper = start if upper - reach < start + _SLIVER else upper - reach
        lower = end if lower + reach > end - _SLIVER else lower + reach
        governing = weakest([logged, tested]) if soil or tested in SOFT else logged
        parts += [(start, upper, logged, np.nan), (upper, lower, governing, strength), (lower, end, logged, np.nan)]
    joined = []
    for consistency, run in groupby((part for part in parts if part[1] > part[0]), key=lambda part: part[2]):
        starts, ends, _, strengths = zip(*run, strict=True)
        lowest = min((each for each in strengths if each == each), default=np.nan)
        joined.append((round(starts[0], 3), round(ends[-1], 3) if ends[-1] < np.inf else np.nan, consistency, lowest))
    return joined


def _as_strata(soft: pd.DataFrame, tests: pd.DataFrame, strata: pd.DataFrame) -> pd.DataFrame:
    """Each test reaches no further than halfway to the next, nor into a stratum that was logged."""
    tests = tests.drop_duplicates(["hole_id", "depth"])
    soft = soft[soft.index.isin(tests.index)]
    top = np.fmax(soft["depth"] - _REACH, (tests["depth"] + tests.groupby("hole_id")["base"].shift())[soft.index] / 2)
    base = np.fmin(soft["base"] + _REACH, (tests["base"] + tests.groupby("hole_id")["depth"].shift(-1))[soft.index] / 2)
    logs = soft[["hole_id", "depth"]].reset_index(names="test").merge(strata, on="hole_id", suffixes=("_test", ""))
    top = np.fmax(
        top, logs[logs["depth_to"] <= logs["depth_test"]].groupby("test")["depth_to"].max().reindex(soft.index)
    )
    base = np.fmin(base, logs[logs["depth"] > logs["depth_test"]].groupby("test")["depth"].min().reindex(soft.index))
    return soft.drop(columns=["stratum", "base"]).assign(
        depth=top.clip(lower=0).round(3),
        depth_to=base.round(3),
        description="Not logged: soft by its undrained strength",
        soil=Soil.CLAY.value,
        consistency=soft["undrained_strength"].map(_consistency).astype(str),
    )
