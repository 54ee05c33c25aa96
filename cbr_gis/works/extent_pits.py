"""How far weak ground may reach where the design carries it halfway to the next hole, and the pits that would tell."""

from collections import defaultdict
from collections.abc import Iterator
from typing import Any, NamedTuple

import numpy as np
import pandas as pd

from cbr_gis.corridor.line import distance_to_nearest
from cbr_gis.corridor.profile import RouteProfile
from cbr_gis.design.figures import Basis
from cbr_gis.ground.extents import REACH
from cbr_gis.works.bill import SOFT_SPOT_ITEMS
from cbr_gis.works.specification import Specification

_CELL = 10.0
# A contact may lie anywhere between two holes, and is drawn midway. On average a quarter of the gap is then wrong.
_IN_DOUBT = 0.25


class ExtentPit(NamedTuple):
    """`volume` is what it should spare or make firm, and `gain` the metres that it should class rightly."""

    route: str
    strip: str
    distance: float
    reason: str
    gain: float
    volume: float
    saving: float
    needs_test: bool


def extent_pits(
    sections: pd.DataFrame, spots: pd.DataFrame, holes: pd.DataFrame, profiles: list[RouteProfile], spec: Specification
) -> list[ExtentPit]:
    """For the soft spots that no hole confirms, and the long sections that one result sets. The best come first."""
    on_route = _by_route(holes)
    profile_of, pits = {(each.route.name, each.strip): each for each in profiles}, list[ExtentPit]()
    for spot in spots[spots["provisional"] > 0].itertuples():
        pits += _in_spot(spot, on_route[spot.route], spec)
    by_one = (sections["basis"] == Basis.TESTS) & (sections["design_cbr"] < sections["model_cbr"])
    by_one &= (sections["design_cbr"] < spec.settings.threshold) & (sections["length"] > 2 * REACH)
    for section in sections[by_one].itertuples():
        pits += _in_section(section, on_route[section.route], profile_of[section.route, section.strip], spec)
    return sorted(pits, key=lambda pit: (-np.nan_to_num(pit.saving), -pit.volume))


def simulate_extents(
    spots: pd.DataFrame, holes: pd.DataFrame, profiles: list[RouteProfile], draws: int, seed: int
) -> np.ndarray:
    """(spots, draws): the share by which each spot with a provisional length proves longer than it is drawn.

    Each end is drawn midway between two holes, and may lie anywhere between them. Where n holes found the spot, each
    unconfirmed length between them is sound with a chance of 1 / (n + 2), by Laplace's rule of succession.
    """
    random, on_route, longer = np.random.default_rng(seed), _by_route(holes), np.zeros((len(spots), draws))
    limits = {(each.route.name, each.strip): each.edges[[0, -1]] for each in profiles}
    for spot in spots[spots["provisional"] > 0].itertuples():
        ends = np.array([spot.distance_from, spot.distance_to])
        inside = _within(spot, on_route[spot.route])
        doubt = np.abs(ends - (inside[[0, -1]] if len(inside) else ends.mean()))
        found = (ends + doubt * random.uniform(-1, 1, (draws, 2))).clip(*limits[spot.route, spot.strip])
        gaps = (np.diff(inside) - 2 * REACH).clip(0)
        sound = (random.random((draws, len(gaps))) < 1 / (len(inside) + 2)) @ gaps
        longer[spot.Index] = (np.diff(found).ravel() - sound) / np.diff(ends) - 1
    return longer


def _by_route(holes: pd.DataFrame) -> dict[str, np.ndarray]:
    """The distances, in order, of the holes that are near enough to confirm the ground."""
    holes = holes[holes["distance"].notna() & ~(holes["offset"].abs() > REACH)]
    found = {str(route): np.unique(each.to_numpy(float)) for route, each in holes.groupby("route")["distance"]}
    return defaultdict(lambda: np.empty(0), found)


def _within(length: Any, holes: np.ndarray) -> np.ndarray:
    return holes[np.searchsorted(holes, length.distance_from) : np.searchsorted(holes, length.distance_to, "right")]


def _in_spot(spot: Any, holes: np.ndarray, spec: Specification) -> Iterator[ExtentPit]:
    """Beyond the spot's outer holes, a pit turns a remedy into planned work or none.

    Between two holes that found the spot, the dig would be planned anyway, so a pit there saves nothing.
    """
    cells = np.arange(spot.distance_from + _CELL / 2, spot.distance_to, _CELL)
    open, reach = distance_to_nearest(cells, holes) > REACH, round(REACH / _CELL)
    rate = sum(spec.rates.of.get(item, 0) for item in SOFT_SPOT_ITEMS) if spec.rates else np.nan
    left, inside = spot.provisional, _within(spot, holes)
    beyond = (cells < inside.min(initial=np.inf)) | (cells > inside.max(initial=-np.inf))
    for _ in range(spec.settings.next_tests):
        within = np.convolve(np.pad(open, reach), np.ones(2 * reach + 1), "valid") * open
        if not open.any() or left <= 0:
            return
        within *= beyond if (open & beyond).any() else 1
        best = np.flatnonzero(within == within.max())
        at = best[len(best) // 2]
        volume = min(_CELL * within[at] * spot.width * (spot.depth - spot.overlap / 1000), left)
        saving, gain = (spec.settings.remedy_factor - 1) * rate * volume * beyond[at], _IN_DOUBT * _CELL * within[at]
        yield ExtentPit(
            spot.route, spot.strip, cells[at], "Confirms a provisional soft spot", gain, volume, saving, False
        )
        open, left = open & (np.abs(cells - cells[at]) > REACH), left - volume


def _in_section(section: Any, holes: np.ndarray, profile: RouteProfile, spec: Specification) -> Iterator[ExtentPit]:
    """A sound pit halfway from the last hole to the section's end would take three quarters off that length."""
    inside = holes[slice(*np.searchsorted(holes, [section.distance_from, section.distance_to]))]
    elsewhere = float(spec.table.thickness_for(section.model_cbr)) if spec.table else 0
    depth = max(np.nan_to_num(section.thickness) / 1000 - elsewhere, 0)
    for hole, end in zip(
        inside[[0, -1]] if len(inside) else (), (section.distance_from, section.distance_to), strict=False
    ):
        if abs(end - hole) > 2 * REACH:
            at = (hole + end) / 2
            step = np.searchsorted(profile.edges[1:-1], [at])
            gain = (1 - _IN_DOUBT) * abs(end - hole) * (1 - profile.remaining[step].cdf(spec.settings.threshold)[0])
            volume, reason = gain * section.width * depth, "Bounds a long section that one weak result sets"
            saving = volume * np.nan_to_num(section.treatment_rate) if spec.rates else np.nan
            yield ExtentPit(section.route, section.strip, at, reason, gain, volume, saving, True)
