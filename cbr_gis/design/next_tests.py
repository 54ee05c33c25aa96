"""Where to test next: the tests that most cut the expected length of road on the wrong side of the threshold."""

from dataclasses import dataclass, replace

import numpy as np
import pandas as pd
from scipy.special import ndtri, owens_t

from cbr_gis.corridor.fitting import Corridor
from cbr_gis.corridor.ground import Ground
from cbr_gis.corridor.line import APART, nearest_gap
from cbr_gis.corridor.profile import RouteProfile, middles
from cbr_gis.design.stretches import LIKELY, POSSIBLE
from cbr_gis.settings import Settings

NEW_PIT, STORED = "new pit", "CBR on stored sample"
_PIT_MUST_BEAT = 1.25  # a pit costs more than a test on a sample in store, so it must gain this much more
_CELLS_TO_A_GAP, _CELL_LIMITS = 4, (10.0, 100.0)
_TILE, _MARGIN = 32, 16  # cells: a test is looked for in one tile, and credited for the tile and its margins
_STORED_TO_A_TILE = 40
_LEAST_APART = 0.4  # of the usual pit spacing, between two new tests
_UNEXPLAINED_RANGE = 500.0  # metres over which doubt about a gap or an unfamiliar soil is shared
# The map may be wrong where it is sure, so all learning has some worth: metres for each metre and unit of variance.
_CURIOSITY = 0.05


@dataclass(frozen=True)
class _Cells:
    """The road in cells a quarter of a pit spacing long."""

    route: np.ndarray
    distance: np.ndarray
    place: np.ndarray
    length: np.ndarray
    """Zero on high fill, where the class of the ground decides nothing."""
    prob_low: np.ndarray
    variance: np.ndarray
    unsampled: np.ndarray


@dataclass(frozen=True)
class _Test:
    cell: int
    place: float
    row: int
    """Of the stored samples; -1 for a new pit."""
    sds: np.ndarray
    noise: float
    gain: float = 0.0
    worth: float = 0.0


def recommend_tests(
    corridor: Corridor, profiles: list[RouteProfile], soft_spots: list[pd.DataFrame], settings: Settings
) -> pd.DataFrame:
    """The next tests, given each profile's soft spots."""
    used = corridor.samples[corridor.samples["status"] == "used"]
    stored = used[used[f"cbr_{corridor.kind}"].isna() & used["prob_low"].notna()]
    first = [each for each in profiles if each.strip == corridor.strips[0]]
    return next_tests(corridor.ground, first, stored, settings.threshold, settings.next_tests).assign(strip="")


def next_tests(
    ground: Ground, profiles: list[RouteProfile], stored: pd.DataFrame, threshold: float, wanted: int
) -> pd.DataFrame:
    """Choose tests one at a time, each allowing for those before it.

    `stored` holds the samples in the depth window that have no CBR test: `sample_id route distance novel`, and
    `complete`, which is whether their index tests already give their soil value.
    """
    cells = _cells(ground, profiles, threshold)
    stored = stored.assign(place=ground.line.places(stored)).sort_values("place", kind="stable")
    search = _Search(ground, cells, stored["place"].to_numpy(), stored["complete"].to_numpy())
    chosen: list[_Test] = []
    best = {tile: search.best_in(tile, chosen) for tile in search.promising_tiles(2 * wanted)}
    while best and len(chosen) < wanted:
        tile = max(best, key=lambda each: best[each].worth)
        if best[tile].worth <= 0:
            break
        chosen.append(best[tile])
        best |= {near: search.best_in(near, chosen) for near in (tile - 1, tile, tile + 1) if near in best}

    rows = []
    for rank, test in enumerate(chosen, 1):
        sample = stored.iloc[test.row] if test.row >= 0 else None
        route, distance = cells.route[test.cell], cells.distance[test.cell]
        where = (
            (route, distance, NEW_PIT, "")
            if sample is None
            else (*sample[["route", "distance"]], STORED, sample["sample_id"])
        )
        reason = _reason(ground, cells, test, sample is not None and sample["novel"])
        rows.append((rank, *where, reason, round(test.gain, 1)))
    table = pd.DataFrame(rows, columns=["rank", "route", "distance", "test", "sample_id", "reason", "gain"])
    return table.astype({"rank": int, "distance": float, "gain": float})


def wrongly_classed(score: np.ndarray, explained: np.ndarray) -> np.ndarray:
    """The chance of classing a place wrongly once tests explain a share of its variance, before their results are in.

    `score` is how many standard deviations its ln CBR now lies from the threshold.

    >>> wrongly_classed(np.zeros(3), np.array([0, 0.5, 1])).round(3).tolist()
    [0.5, 0.25, 0.0]
    """
    explained = explained.clip(1e-12, 1)
    return 2 * owens_t(score, np.sqrt((1 - explained) / explained))


class _Search:
    """Finds the best test in one tile. A test's reach is short, so tiles further apart are independent."""

    def __init__(self, ground: Ground, cells: _Cells, stored: np.ndarray, complete: np.ndarray) -> None:
        self.field, self.cells, self.stored, self.complete = ground.model.field, cells, stored, complete
        self.stored_cell = np.searchsorted(middles(cells.place), stored)
        self.apart = _LEAST_APART * min(ground.model.spacing, _CELLS_TO_A_GAP * _CELL_LIMITS[1])
        self.nugget = self.field.variation.nugget**2
        self.score = ndtri(cells.prob_low.clip(1e-9, 1 - 1e-9))

    def promising_tiles(self, number: int) -> list[int]:
        """Those with the most ground that is both in doubt and open to being learned."""
        cells = self.cells
        learnable = (1 - self.nugget.sum() / cells.variance).clip(0.01)
        promise = cells.length * learnable * (np.exp(-(self.score**2) / 2) / 5 + _CURIOSITY * cells.variance)
        promise = np.convolve(np.pad(promise, 2), np.ones(5), "valid")
        peaks = np.maximum.reduceat(promise, np.arange(0, len(promise), _TILE))
        return np.argsort(-peaks, kind="stable")[:number].tolist()

    def best_in(self, tile: int, chosen: list[_Test]) -> _Test:
        """The test in a tile that adds most to those already chosen."""
        cells, first = self.cells, tile * _TILE
        near = np.arange(max(first - _MARGIN, 0), min(first + _TILE + _MARGIN, len(cells.place)))
        earlier = [test for test in chosen if near[0] <= test.cell <= near[-1]]
        candidates = self._candidates(np.arange(first, min(first + _TILE, len(cells.place))), earlier)
        tests = earlier + candidates

        places = np.r_[cells.place[near], [test.place for test in tests]]
        sds = np.array([self.field.variation.spatial] * len(near) + [test.sds for test in tests])
        order = np.argsort(places, kind="stable")
        covariance = np.empty((len(places), len(places)))
        covariance[np.ix_(order, order)] = self.field.covariance(places[order], sds[order])
        # The band is wider than the field alone in gaps and for unfamiliar soils, and a test there settles that too.
        variance = np.maximum(cells.variance[near], covariance.diagonal()[: len(near)] + self.nugget.sum())
        beyond = np.sqrt(variance - covariance.diagonal()[: len(near)] - self.nugget.sum() + 1e-12)
        beyond = np.r_[beyond, beyond[[test.cell - near[0] for test in tests]]]
        covariance += np.outer(beyond, beyond) * np.exp(-np.abs(places[:, None] - places) / _UNEXPLAINED_RANGE)
        before = covariance.diagonal()[: len(near)].copy()
        for index, test in enumerate(earlier, len(near)):
            covariance -= np.outer(covariance[index], covariance[index]) / (covariance[index, index] + test.noise)

        new = slice(len(near) + len(earlier), None)
        explained = (before - covariance.diagonal()[: len(near)]) / variance
        readings = covariance.diagonal()[new] + [test.noise for test in candidates]
        more = covariance[new, : len(near)] ** 2 / readings[:, None] / variance
        saved = wrongly_classed(self.score[near], explained) - wrongly_classed(self.score[near], explained + more)
        gains = saved @ cells.length[near]
        costs = np.array([_PIT_MUST_BEAT if test.row < 0 else 1 for test in candidates])
        worths = (gains + _CURIOSITY * more @ (variance * cells.length[near])) / costs
        best = int(worths.argmax())
        return replace(candidates[best], gain=float(gains[best]), worth=float(worths[best]))

    def _candidates(self, tile: np.ndarray, earlier: list[_Test]) -> list[_Test]:
        cells, both = self.cells, self.field.variation.spatial
        taken = np.array(sorted(test.place for test in earlier))
        free = tile[nearest_gap(cells.place[tile], taken) > self.apart]
        # A full tile offers one test so noisy that it gains nothing.
        tests = [_Test(cell, cells.place[cell], -1, both, self.nugget.sum()) for cell in free] or [
            _Test(tile[0], cells.place[tile[0]], -1, both, np.inf)
        ]
        rows = np.flatnonzero((self.stored_cell >= tile[0]) & (self.stored_cell <= tile[-1]))
        rows = rows[nearest_gap(self.stored[rows], taken) > self.apart]
        for row in rows[:: 1 + len(rows) // _STORED_TO_A_TILE]:
            # Where index tests have given the soil value, the CBR test adds only the residual.
            part = np.array([0, 1]) if self.complete[row] else np.ones(2)
            tests.append(_Test(self.stored_cell[row], self.stored[row], row, both * part[:, None], self.nugget @ part))
        return tests


def _cells(ground: Ground, profiles: list[RouteProfile], threshold: float) -> _Cells:
    size = np.clip(ground.model.spacing / _CELLS_TO_A_GAP, *_CELL_LIMITS)
    parts = []
    for profile in profiles:
        route, edges = profile.route, profile.edges
        starts = np.arange(0, len(edges) - 1, max(1, round(size / np.median(np.diff(edges)))))
        ends = np.r_[starts[1:], len(edges) - 1]
        steps = (starts + ends - 1) // 2
        distance, here = middles(edges)[steps], profile.distribution[steps]
        length = (edges[ends] - edges[starts]) * (profile.earthworks[steps] != "high_fill")
        place, unsampled = ground.line.starts[route.name] + distance, profile.evidence[steps] == "unsampled"
        names = np.full(len(steps), route.name, object)
        parts.append((names, distance, place, length, here.cdf(threshold), here.log_sd**2, unsampled))
    return _Cells(*(np.concatenate(column) for column in zip(*parts, strict=True)))


def _reason(ground: Ground, cells: _Cells, test: _Test, novel: bool) -> str:
    chance = f"{cells.prob_low[test.cell]:.0%} chance of weak ground"
    around = slice(max(test.cell - _CELLS_TO_A_GAP, 0), test.cell + _CELLS_TO_A_GAP + 1)
    weak = cells.prob_low[around][cells.route[around] == cells.route[test.cell]]
    if novel:
        return f"Soil unlike those tested so far; {chance}"
    if cells.unsampled[test.cell]:
        away = nearest_gap(np.array([test.place]), ground.model.field.seen.nodes[1:-1])[0]
        nearest = f"{away:,.0f} m from the nearest pit" if away < APART else "no pit on this route"
        return f"Unsampled ground, {nearest}; {chance}"
    if weak.min() < POSSIBLE and weak.max() >= LIKELY:
        return f"Fixes the end of a weak stretch; {chance}"
    if weak.max() >= POSSIBLE and weak.min() <= 1 - POSSIBLE:
        return f"Class in doubt; {chance}"
    return f"Checks the map where its band is widest; {chance}"
