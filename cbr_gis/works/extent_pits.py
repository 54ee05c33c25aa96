"""Pits that would show how far weak ground reaches, where the design has had to carry it halfway to the next hole."""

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
    """For the soft spots that no hole confirms, and the long sections that one result sets. The largest come first."""
    holes = holes[holes["distance"].notna() & ~(holes["offset"].abs() > REACH)].sort_values("distance")
    on_route, distance = holes.groupby("route").indices, holes["distance"].to_numpy(float)
    profile_of, pits = {(each.route.name, each.strip): each for each in profiles}, list[ExtentPit]()
    for spot in spots[spots["provisional"] > 0].itertuples():
        pits += _in_spot(spot, distance[on_route.get(spot.route, [])], spec)
    by_one = (sections["basis"] == Basis.TESTS) & (sections["design_cbr"] < sections["model_cbr"])
    by_one &= (sections["design_cbr"] < spec.settings.threshold) & (sections["length"] > 2 * REACH)
    for section in sections[by_one].itertuples():
        pits += _in_section(
            section, distance[on_route.get(section.route, [])], profile_of[section.route, section.strip], spec
        )
    return sorted(pits, key=lambda pit: -pit.volume)


def _in_spot(spot: Any, holes: np.ndarray, spec: Specification) -> Iterator[ExtentPit]:
    """Whatever a pit finds, the ground within its reach is then planned work or none, and no longer a remedy."""
    cells = np.arange(spot.distance_from + _CELL / 2, spot.distance_to, _CELL)
    open, reach = distance_to_nearest(cells, holes) > REACH, round(REACH / _CELL)
    rate = sum(spec.rates.of.get(item, 0) for item in SOFT_SPOT_ITEMS) if spec.rates else np.nan
    left = spot.provisional
    for _ in range(spec.settings.next_tests):
        within = np.convolve(np.pad(open, reach), np.ones(2 * reach + 1), "valid") * open
        if not open.any() or left <= 0:
            return
        best = np.flatnonzero(within == within.max())
        at = best[len(best) // 2]
        volume = min(_CELL * within[at] * spot.width * (spot.depth - spot.overlap / 1000), left)
        saving, gain = (spec.settings.remedy_factor - 1) * rate * volume, _IN_DOUBT * _CELL * within[at]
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
