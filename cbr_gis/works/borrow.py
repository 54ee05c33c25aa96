"""Borrow areas: which are fit to use, and how they are shared out for the least haul."""

from collections.abc import Iterable

import numpy as np
import pandas as pd
from scipy.sparse import csc_array

from cbr_gis.alignment import Route
from cbr_gis.ground.soils import problem_soils
from cbr_gis.works.specification import Specification

NO_AREA = -1
LAST_RESORT = 1e4
"""Kilometres added to the haul from an area that should serve only when no other can."""
_UNPLACED, _UNSUPPLIED = 1e3, 1e6  # likewise, for an area with no place on the route, and for a shortfall
_LAYING = 20.0  # laying a cubic metre costs about as much as hauling it this many kilometres
_PIECE = 1000.0  # metres: a longer section may draw on different areas along its length
_FIRST_TRIED = 5
_LOAD = ("row", "area", "volume", "lead")
_SIMPLEX = {"presolve": False, "simplex_dual_edge_weight_strategy": "dantzig"}  # twice as quick on this problem
_TRIFLE = 1.0  # cubic metres: less than this, left over or still wanted, is rounding


def with_suitability(areas: pd.DataFrame, lowest_cbr: float) -> pd.DataFrame:
    """The areas, with whether each is `suitable`, and the `reason` if it is not."""
    problems = problem_soils(areas)
    faults = {
        "rejected": areas.get("rejected", False),
        "swelling soil": problems["swelling"],
        "organic soil": problems["organic"],
        "highly plastic soil": problems["highly_plastic"],
        f"CBR below {lowest_cbr:g}": areas["cbr"] < lowest_cbr,
        "no CBR test": areas["cbr"].isna(),
        "no quantity left": areas["quantity"] <= 0,
    }
    found = pd.DataFrame(faults, areas.index).astype(bool)
    reasons = ["; ".join(found.columns[row]) for row in found.to_numpy()]
    return areas.assign(suitable=~found.any(axis=1), reason=pd.Series(reasons, areas.index, str))


def best_backfill(areas: pd.DataFrame, spec: Specification) -> float:
    """The highest CBR that a soft spot's backfill is taken to have. With no source or figure, it is to be specified."""
    suitable = areas["cbr"][with_suitability(areas, spec.suitable_cbr)["suitable"]]
    return min(spec.settings.fill_cbr or np.inf, suitable.max() if len(suitable) else np.inf)


class BorrowAreas:
    """The suitable areas of a job. One that states no quantity is taken to have enough."""

    def __init__(self, areas: pd.DataFrame, routes: Iterable[Route]) -> None:
        self.table = areas = areas[areas["suitable"]]
        self.name, self.cbr = areas["name"].to_numpy(object), areas["cbr"].to_numpy(float)
        self.quantity = areas["quantity"].fillna(np.inf).to_numpy(float)
        self._lead, chainage, distance = areas[["lead", "chainage", "distance"]].to_numpy(float).T
        own, self._distance = areas["route"].to_numpy(object), {}
        for route in routes if len(areas) else ():
            # An area beyond an end of the route has a chainage but no distance.
            first, last = route.chainage_at([0, route.length])
            beyond = np.where(chainage < first, chainage - first, route.length + chainage - last)
            along = np.where(np.isnan(distance) & ((chainage < first) | (chainage > last)), beyond, distance)
            self._distance[route.name] = np.where((own == "") | (own == route.name), along, np.nan)

    def share(
        self,
        lengths: pd.DataFrame,
        volume: np.ndarray,
        penalty: np.ndarray,
        left: np.ndarray,
        bulk: np.ndarray,
        kept: pd.DataFrame,
    ) -> pd.DataFrame:
        """Supply as much as the areas can, for the least haul.

        Parameters
        ----------
        lengths : DataFrame
            The `route`, `distance_from` and `distance_to` of each length of road.
        volume : ndarray
            What each needs, spread evenly along it.
        penalty, bulk : ndarray
            For each length and area: kilometres to add to the haul, which are infinite if it may not serve; and how
            many times as much of its material would be needed as of the best.
        left : ndarray
            What each area holds.
        kept : DataFrame
            Loads that stay, as far as they are needed and their area may still supply them.

        Returns
        -------
        DataFrame
            The `volume` and mean `lead` for each `row` of the lengths and each `area`, which may be `NO_AREA`.
        """
        kept = kept[kept["area"] != NO_AREA]
        overdrawn = self.used(kept) > left + _TRIFLE
        kept = kept[
            np.isfinite(penalty[kept["row"], kept["area"]]) & ~overdrawn[kept["area"]] & (volume[kept["row"]] > 0)
        ]
        had = np.bincount(kept["row"], kept["volume"], len(volume))
        supplied = (had > 0) & (had > volume - _TRIFLE)
        kept = kept.assign(volume=kept["volume"] * np.where(supplied, volume / had.clip(1e-9), 1)[kept["row"]])
        left = left - self.used(kept)
        more = self._nearest(lengths, (volume - had) * ~supplied, penalty, np.where(left < _TRIFLE, 0, left), bulk)

        row, area, taken, haul = (np.r_[kept[name], each] for name, each in zip(_LOAD, more, strict=True))
        groups, group = np.unique(np.c_[row, area], axis=0, return_inverse=True)
        total, hauled = (np.bincount(group.ravel(), each, len(groups)) for each in (taken, taken * haul))
        return pd.DataFrame(dict(zip(_LOAD, [*groups.T, total, (hauled / total).round()], strict=True)))

    def _nearest(
        self, lengths: pd.DataFrame, volume: np.ndarray, penalty: np.ndarray, left: np.ndarray, bulk: np.ndarray
    ) -> tuple[np.ndarray, ...]:
        """The row, area, volume and lead of each load, for each piece of the lengths."""
        start, end = lengths[["distance_from", "distance_to"]].to_numpy(float).T
        pieces = np.where(volume > 0, np.ceil((end - start) / _PIECE - 1e-9).clip(1), 0).astype(int)
        row = np.repeat(np.arange(len(volume)), pieces)
        size, number = (end - start)[row] / pieces[row], np.arange(len(row)) - (pieces.cumsum() - pieces)[row]
        needed, haul = volume[row] / pieces[row], np.full((len(row), len(self.name) + 1), np.nan)
        piece, area, taken = np.arange(len(row)), np.full(len(row), NO_AREA), needed
        if len(row) and len(self.name):
            places = np.array([self._distance[name] for name in lengths["route"].to_numpy()[row]])
            along = mean_distance((start[row] + number * size)[:, None], size[:, None], places)
            haul[:, :-1] = np.where(np.isnan(along), self._lead, along + np.nan_to_num(self._lead))
            cost = (np.nan_to_num(haul[:, :-1]) / 1000 + _LAYING) * bulk[row] + _UNPLACED * np.isnan(along)
            # Equal hauls go to the weaker material, whatever the order of the rows.
            piece, area, taken = least_haul(cost + penalty[row] + 1e-6 * self.cbr, needed, left)
        return row[piece], area, taken, haul[piece, area]

    def used(self, loads: pd.DataFrame) -> np.ndarray:
        """What these rows of `share` take from each area."""
        return np.bincount(loads["area"] + 1, loads["volume"], len(self.name) + 1)[1:]


def mean_distance(start: np.ndarray, length: np.ndarray, place: np.ndarray) -> np.ndarray:
    """The mean distance from a place to the points of a length of road.

    >>> mean_distance(np.array(0), np.array(1000), np.array([500, 1000, 3000])).tolist()
    [250.0, 500.0, 2500.0]
    """
    behind, ahead = place - start, start + length - place
    return (behind * np.abs(behind) + ahead * np.abs(ahead)) / (2 * length)


def least_haul(cost: np.ndarray, needed: np.ndarray, left: np.ndarray) -> tuple[np.ndarray, np.ndarray, np.ndarray]:
    """Solve the transportation problem: the row, column and volume of each load. A shortfall has `NO_AREA`.

    >>> [each.tolist() for each in least_haul(np.array([[1.5, 2], [1, 9]]), np.array([5.0, 5]), np.array([5.0, 3]))]
    [[0, 0, 1], [1, -1, 0], [3.0, 2.0, 5.0]]
    """
    rows, areas = cost.shape
    cost = np.c_[np.where(left > 0, cost, np.inf), np.full(rows, _UNSUPPLIED)]
    left = np.r_[left.clip(0, needed.sum()), needed.sum()]
    row, area, taken = np.arange(rows), cost.argmin(axis=1), needed
    if (np.bincount(area, needed, areas + 1) > left + 1e-6).any():
        from scipy.optimize import linprog

        # Most pairs are too far apart to matter, so they join the problem only when its prices show that they would.
        tried, gain = np.zeros(cost.shape, bool), cost - _UNSUPPLIED
        tried[:, -1] = True
        while (wanted := (gain < -1e-5) & ~tried).any():
            gain = np.where(wanted, gain, np.inf)
            tried |= wanted & (gain <= np.sort(gain, axis=1)[:, [min(_FIRST_TRIED, areas)]])
            row, area = np.nonzero(tried)
            ones, pair = np.ones(len(row)), np.arange(len(row))
            supply, demand = (
                csc_array((ones, (at, pair)), (n, len(pair))) for at, n in ((area, areas + 1), (row, rows))
            )
            best = linprog(cost[row, area], supply, left, demand, needed, method="highs-ds", options=_SIMPLEX)
            taken, gain = best.x, cost - best.eqlin.marginals[:, None] - best.ineqlin.marginals
    kept = taken > 1e-6
    return row[kept], np.where(area == areas, NO_AREA, area)[kept], taken[kept]
