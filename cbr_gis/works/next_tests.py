"""Where to test next: the tests that save most, or with no rates those most likely to change which ground is weak."""

from dataclasses import dataclass, fields, replace
from enum import StrEnum

import numpy as np
import pandas as pd
from scipy.special import ndtr, ndtri, owens_t

from cbr_gis.corridor.evidence import Evidence
from cbr_gis.corridor.line import distance_to_nearest
from cbr_gis.corridor.profile import Errors, RouteProfile
from cbr_gis.ground.runs import middles, typed_table
from cbr_gis.ground.soils import Unit, is_peat
from cbr_gis.locate.formation import Earthworks
from cbr_gis.samples.schema import Status, has_results
from cbr_gis.stats.distribution import CbrDistribution
from cbr_gis.stats.flagging import LIKELY, POSSIBLE
from cbr_gis.works.extent_pits import ExtentPit
from cbr_gis.works.savings import Places, Stakes, most_saving, normal_score, seen_by_tests
from cbr_gis.works.specification import Specification

_PIT_MUST_BEAT = 1.25  # a pit costs more than a test on a sample in store, so it must gain this much more
_CELLS_TO_A_GAP, _CELL_LIMITS = 4, (10.0, 100.0)
_TILE, _MARGIN = 32, 16  # cells: a test is looked for in one tile, and credited for the tile and its margins
_LEAST_APART = 0.4  # of the usual pit spacing, between two new tests
# The map may be wrong where it is sure, so all learning has some worth: metres for each metre and unit of variance.
_EXPLORATION = 0.05
_BETWEEN_PROFILES = 1e8
_COLUMNS = {"route": str, "strip": str, "distance": float, "test": str, "sample_id": str, "reason": str}
_COLUMNS |= dict.fromkeys(("gain", "saving", "cost"), float)


class Test(StrEnum):
    """What to do."""

    NEW_PIT = "new pit"
    STORED = "CBR on stored sample"


@dataclass(frozen=True)
class _Cells:
    """The profiles end to end, in cells a quarter of a pit spacing long. The last axis runs over them."""

    profile: np.ndarray
    step: np.ndarray
    """Of its profile, at the cell's middle."""
    distance: np.ndarray
    length: np.ndarray
    """Zero on high fill, on rock and in soft spots, where no CBR test could change the design."""
    prob_low: np.ndarray
    design_margin: np.ndarray
    """Standard deviations between the cautious CBR and the nearest at which the treatment changes."""
    unsampled: np.ndarray
    variance: np.ndarray
    lag: np.ndarray
    stored: np.ndarray
    """The row of a sample there that could be tested; -1 if there is none."""


@dataclass(frozen=True)
class _Choice:
    cell: int
    test: Test
    gain: float = 0.0
    worth: float = 0.0
    saving: float = 0.0


def recommend_tests(
    samples: pd.DataFrame,
    kind: str,
    profiles: list[RouteProfile],
    sections: pd.DataFrame,
    spots: pd.DataFrame,
    extents: list[ExtentPit],
    stakes: Stakes | None,
    spec: Specification,
) -> pd.DataFrame:
    """The next tests in order, each allowing for those before it.

    With `stakes`, those that save most come first. With none, up to half are the `extents`, and come first.
    """
    number, rates = spec.settings.next_tests, spec.rates.of if spec.rates else {}
    pit, test = rates.get("pit", np.nan), rates.get("cbr_test", np.nan)
    rows = [
        (each.route, each.strip, each.distance, Test.NEW_PIT.value, "", each.reason, each.gain, each.saving, cost)
        for each in extents[: (number + 1) // 2 if stakes is None else number]
        for cost in [pit + test if each.needs_test else pit]
    ]
    if number:
        untested = samples[f"cbr_{kind}"].isna() & ~samples["too_soft"] & ~samples["dug_out"] & ~is_peat(samples)
        indexed = has_results(samples.assign(cbr_dcp=np.nan, cbr_in_situ=np.nan))
        stored = samples[(samples["status"] == Status.USED) & indexed & untested]
        cells, chosen = _all_cells(profiles, spots, stored, spec), list[_Choice]()
        search = _Search(cells, profiles[0].errors)
        if stakes is not None:
            places, prices = _places(cells, profiles, sections), (np.nansum([pit, test]), np.nansum([test]))
            shortest = np.inf if spec.settings.boundary else spec.settings.min_section
            for cell, in_store, saving in most_saving(places, stakes, search.errors, number, prices, shortest):
                choice = _Choice(cell, Test.STORED if in_store else Test.NEW_PIT, saving=saving)
                chosen.append(search.best_in(cell // _TILE, chosen, choice))
        for choice in search.filled(chosen, number - len(rows)):
            profile, name, novel, cost = profiles[cells.profile[choice.cell]], "", False, pit + test
            at = profile.edges[cells.step[choice.cell]]
            if choice.test == Test.STORED:
                (at, name, novel), cost = (
                    stored.iloc[cells.stored[choice.cell]][["distance", "sample_id", "novel"]],
                    test,
                )
            place, reason = (profile.route.name, profile.strip, at), _reason(cells, choice, novel, stakes is not None)
            rows.append((*place, choice.test.value, name, reason, choice.gain, choice.saving, cost))
    table = typed_table(rows, _COLUMNS)
    if stakes is None:
        table["saving"] = np.nan
    table = table.sort_values("saving", ascending=False, kind="stable", ignore_index=True).head(number)
    table.insert(0, "rank", np.arange(len(table)) + 1)
    return table.round({"gain": 1, "saving": 2})


def wrongly_classed(score: np.ndarray, explained: np.ndarray) -> np.ndarray:
    """The chance of classing a place wrongly once tests explain a share of its variance, before their results are in.

    `score` is how many standard deviations its ln CBR now lies from the threshold.

    >>> wrongly_classed(np.zeros(3), np.array([0, 0.5, 1])).round(3).tolist()
    [0.5, 0.25, 0.0]
    """
    explained = explained.clip(1e-12, 1)
    return 2 * owens_t(score, np.sqrt((1 - explained) / explained))


def _design_change(margin: np.ndarray, explained: np.ndarray) -> np.ndarray:
    """How far, on average, the new results carry the cautious CBR past the nearest change of treatment."""
    sd = np.sqrt(explained.clip(1e-12))
    return sd * np.exp(-((margin / sd) ** 2) / 2) / np.sqrt(2 * np.pi) - margin * ndtr(-margin / sd)


class _Search:
    """Finds the best test in one tile. A test's reach is short, so tiles further apart are independent."""

    def __init__(self, cells: _Cells, errors: Errors) -> None:
        self.cells, self.errors = cells, errors
        self.position = cells.distance + _BETWEEN_PROFILES * cells.profile
        self.apart = _LEAST_APART * min(errors.spacing, _CELLS_TO_A_GAP * _CELL_LIMITS[1])
        self.score = normal_score(cells.prob_low)

    def filled(self, chosen: list[_Choice], number: int) -> list[_Choice]:
        """Those that are chosen, and then the best of the rest, up to a number."""
        chosen, tiles = list(chosen), self.promising_tiles(2 * number) if len(chosen) < number else []
        best = {tile: self.best_in(tile, chosen) for tile in tiles}
        while best and len(chosen) < number:
            tile = max(best, key=lambda each: best[each].worth)
            if best[tile].worth <= 0:
                break
            chosen.append(best[tile])
            best |= {near: self.best_in(near, chosen) for near in (tile - 1, tile, tile + 1) if near in best}
        return chosen

    def promising_tiles(self, number: int) -> list[int]:
        """Those with the most ground that is both in doubt and open to being learned."""
        cells, variance = self.cells, self.cells.variance.sum(axis=0)
        doubtful = np.exp(-np.minimum(self.score**2, cells.design_margin**2) / 2) / 5
        promise = cells.length * (1 - cells.variance[0] / variance) * (doubtful + _EXPLORATION * variance)
        promise = np.convolve(np.pad(promise, 2), np.ones(5), "valid")
        peaks = np.maximum.reduceat(promise, np.arange(0, len(promise), _TILE))
        return np.argsort(-peaks, kind="stable")[:number].tolist()

    def best_in(self, tile: int, chosen: list[_Choice], only: _Choice | None = None) -> _Choice:
        """The test in a tile that adds most to those already chosen, or the `only` one, with its gain."""
        cells, first = self.cells, tile * _TILE
        near = np.arange(max(first - _MARGIN, 0), min(first + _TILE + _MARGIN, len(self.position)))
        earlier = [each for each in chosen if near[0] <= each.cell <= near[-1]]
        free = near[(near >= first) & (near < first + _TILE) & (cells.length[near] > 0)]
        taken = np.sort(self.position[[each.cell for each in earlier]])
        free = free[distance_to_nearest(self.position[free], taken) > self.apart]
        candidates = [_Choice(cell, Test.NEW_PIT) for cell in free]
        candidates += [_Choice(cell, Test.STORED) for cell in free[cells.stored[free] >= 0]]
        candidates = [only] if only else candidates
        if not candidates:
            return _Choice(first, Test.NEW_PIT)

        at = np.r_[near, [each.cell for each in earlier + candidates]]
        stored = np.r_[np.zeros(len(near), bool), [each.test == Test.STORED for each in earlier + candidates]]
        (sds, noise), lags = seen_by_tests(cells.variance[:, at], stored, self.errors), cells.lag[1:, at]
        # Only the tests' covariances with the ground and with earlier tests are needed, and their own variances.
        ground, known, tests = slice(len(near)), slice(len(near) + len(earlier)), slice(len(near), None)
        correlation = np.exp(-np.abs(lags[:, tests, None] - lags[:, None, known]))
        correlation *= cells.profile[at[tests], None] == cells.profile[at[known]]
        covariance = np.einsum("pt,ptk,pk->tk", sds[:, tests], correlation, sds[:, known])
        own, variance = ((sds**2).sum(axis=0) + noise)[tests], cells.variance[:, near].sum(axis=0)
        explained = np.zeros(len(near))
        for test in range(len(earlier)):
            row, column, pivot = covariance[test], covariance[:, len(near) + test], own[test]
            explained += row[ground] ** 2 / pivot / variance
            covariance, own = covariance - np.outer(column, row) / pivot, own - column**2 / pivot

        new = slice(len(earlier), None)
        more = covariance[new, ground] ** 2 / own[new, None] / variance
        saved = wrongly_classed(self.score[near], explained) - wrongly_classed(self.score[near], explained + more)
        margin = cells.design_margin[near]
        changed = _design_change(margin, explained + more) - _design_change(margin, explained)
        worths = (saved + changed / 2 + _EXPLORATION * more * variance) @ cells.length[near]
        worths /= np.where(stored[tests][new], 1, _PIT_MUST_BEAT)
        best = int(worths.argmax())
        return replace(candidates[best], gain=float(saved[best] @ cells.length[near]), worth=float(worths[best]))


def _all_cells(profiles: list[RouteProfile], spots: pd.DataFrame, stored: pd.DataFrame, spec: Specification) -> _Cells:
    on_route, dug = stored.groupby("route").indices, spots.groupby(["route", "strip"]).indices
    ends, none, parts = spots[["distance_from", "distance_to"]].to_numpy(float), np.empty(0, int), []
    for at, each in enumerate(profiles):
        own_spots, rows = ends[dug.get((each.route.name, each.strip), none)], on_route.get(each.route.name, none)
        parts.append(_cells(at, each, own_spots, stored, rows, spec))
    return _Cells(*(np.concatenate([getattr(part, each.name) for part in parts], axis=-1) for each in fields(_Cells)))


def _cells(
    number: int, profile: RouteProfile, spots: np.ndarray, stored: pd.DataFrame, rows: np.ndarray, spec: Specification
) -> _Cells:
    """Of one profile. `rows` are the `stored` samples on its route."""
    edges, errors = profile.edges, profile.errors
    size = np.clip(errors.spacing / _CELLS_TO_A_GAP, *_CELL_LIMITS)
    starts = np.arange(0, len(edges) - 1, max(1, round(size / np.median(np.diff(edges)))))
    ends = np.r_[starts[1:], len(edges) - 1]
    steps = (starts + ends - 1) // 2
    distance, here = middles(edges)[steps], profile.remaining[steps]
    begun, ended = (np.searchsorted(ends, distance) for ends in spots.T)
    length = (edges[ends] - edges[starts]) * (profile.earthworks[steps] != Earthworks.HIGH_FILL) * (begun == ended)
    length *= profile.unit[steps] != Unit.ROCK
    limits = np.r_[spec.settings.threshold, spec.table.below if spec.table else []]
    chances = np.array([here.cdf(limit) for limit in limits])
    margin = np.abs(normal_score(chances) - ndtri(1 - spec.rule.share)).min(axis=0)

    # Of the samples in one cell, the one most likely to be weak.
    own = stored.iloc[rows].assign(row=rows).sort_values("prob_low", na_position="first", kind="stable")
    own = own[own["strip"].isin([profile.strip, ""]) & own["distance"].between(edges[0], edges[-1])]
    sample = np.full(len(steps), -1)
    sample[np.searchsorted(edges[starts[1:]], own["distance"], side="right")] = own["row"]
    unsampled = profile.evidence[steps] == Evidence.UNSAMPLED
    parts = errors.variance[:, steps].astype(float), errors.lag[:, steps]
    return _Cells(np.full(len(steps), number), steps, distance, length, chances[0], margin, unsampled, *parts, sample)


def _places(cells: _Cells, profiles: list[RouteProfile], sections: pd.DataFrame) -> Places:
    firsts = np.cumsum([0, *(len(each.evidence) for each in profiles)])
    ground = CbrDistribution.join([each.remaining for each in profiles])[firsts[cells.profile] + cells.step]
    starts = sections["distance_from"] + _BETWEEN_PROFILES * sections.groupby(["route", "strip"], sort=False).ngroup()
    section = np.searchsorted(starts, cells.distance + _BETWEEN_PROFILES * cells.profile, side="right") - 1
    return Places(cells.profile, section, cells.length, ground, cells.variance, cells.lag, cells.stored >= 0)


def _reason(cells: _Cells, choice: _Choice, novel: bool, priced: bool) -> str:
    cell = choice.cell
    chance = f"{cells.prob_low[cell]:.0%} chance of weak ground"
    around = slice(max(cell - _CELLS_TO_A_GAP, 0), cell + _CELLS_TO_A_GAP + 1)
    weak = cells.prob_low[around][cells.profile[around] == cells.profile[cell]]
    if novel:
        return f"Soil unlike those tested so far; {chance}"
    if cells.unsampled[cell]:
        return f"Unsampled ground; {chance}"
    if choice.saving:
        return "Could change how its section is built" + f"; {chance}" * bool(cells.prob_low[cell] >= POSSIBLE)
    if weak.min() < POSSIBLE and weak.max() >= LIKELY:
        return f"Fixes the end of a weak stretch; {chance}"
    if cells.design_margin[cell] < 0.5 and not priced:
        return f"Could change the design CBR enough to change the treatment; {chance}"
    if weak.max() >= POSSIBLE and weak.min() <= 1 - POSSIBLE:
        return f"Class in doubt; {chance}"
    return f"Narrows the band around it; {chance}"
