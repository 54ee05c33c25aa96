"""Ground that the model does not describe: rock and soft spots, which take their own tests or else a presumed CBR,
and the ground around a result that is weaker than the model expects."""

import numpy as np
import pandas as pd
from scipy.special import ndtr

from cbr_gis.ground.extents import REACH, halfway
from cbr_gis.ground.findings import Source
from cbr_gis.ground.runs import holding, middles, touched
from cbr_gis.ground.site import StripGround
from cbr_gis.ground.soils import PRESUMED_CBR, PRESUMED_SD, Unit
from cbr_gis.stats.distribution import LEVELS, CbrDistribution

_UNEXPLAINED = LEVELS["cbr_p10"]  # a result below what nine tenths of the ground at its own hole should meet
_AS_DRAWN = 0.9  # the chance of meeting soft ground in a spot, or rock in rock, since their limits lie between holes


def presumed(log_cbr: np.ndarray) -> CbrDistribution:
    """The distribution about each median."""
    return CbrDistribution.lognormal(log_cbr, np.full(len(log_cbr), PRESUMED_SD))


def with_rock(soil: CbrDistribution, ground: StripGround, edges: np.ndarray) -> tuple[CbrDistribution, CbrDistribution]:
    """The distribution at each step with rock in place of the `soil` where that is the unit, and the same with doubt.

    The second is what a new hole would find: rock is less likely the nearer it is to a hole that met soil.
    """
    rock = ground.units[ground.units["unit"] == Unit.ROCK]
    if rock.empty:
        return soil, soil
    # A hole with no test counts as sound rock, so that one weak test does not stand for all of them.
    found = ground.found[(ground.found["unit"] == Unit.ROCK) & ground.found["in_window"] & ground.found["own"]]
    holes = found.sort_values("cbr").drop_duplicates("hole_id").fillna({"cbr": PRESUMED_CBR[Unit.ROCK]})
    along, met = middles(edges), ground.holes[ground.strip.speaking(ground.holes)].sort_values("distance")
    row = holding(rock, along)
    level, shown = _levels(rock, holes)[row], np.interp(along, met["distance"], met["unit"] == Unit.ROCK)
    return _mixed(soil, 1.0 * (row >= 0), level), _mixed(soil, _AS_DRAWN * shown * (row >= 0), level)


def with_soft_spots(remaining: CbrDistribution, ground: StripGround, edges: np.ndarray) -> CbrDistribution:
    """The distribution at each step before the soft spots are dug out."""
    spots = ground.spots
    if spots.empty:
        return remaining
    start, end = spots["distance_from"].to_numpy(), spots["distance_to"].to_numpy()
    chance = _AS_DRAWN * touched(edges, start, end)
    spot = np.searchsorted(start, edges[1:] - 1e-6).clip(1) - 1
    found = ground.found
    level = _levels(spots, found[found["dug_out"] & (found["weak"] | found["dig_to"].notna())])[spot]
    return _mixed(remaining, chance, np.minimum(level, remaining.log_mean))


def with_weak_results(soil: CbrDistribution, ground: StripGround, edges: np.ndarray, outlier: float) -> CbrDistribution:
    """The distribution at each step, with each unexplained weak result as likely as not at its hole.

    It fades to the next hole. So does a result above the threshold that is low by `outlier` standard deviations.
    """
    found, along = ground.found, middles(edges)
    holes = found[found["own"] & found["in_window"] & (found["source"] != Source.PROBE)]
    stays = ~holes["stripped"] & ~holes["dug_out"] & ~(holes["offset"].abs() > REACH)
    weak = holes[(holes["weak"] | (holes["measured"] & ~holes["bounded"])) & stays]
    at, cbr = weak["distance"].to_numpy(float), weak["cbr"].to_numpy(float)
    outlying = soil[np.searchsorted(edges[1:-1], at)].cdf(cbr) < np.where(weak["weak"], _UNEXPLAINED, ndtr(-outlier))
    if not outlying.any():
        return soil
    at, cbr, (chance, level) = at[outlying], cbr[outlying], np.zeros((2, len(along)))
    back, on = (
        2 * each.clip(np.minimum(edges[0], at - REACH), np.maximum(edges[-1], at + REACH)) - at
        for each in halfway(holes["distance"].to_numpy(float), at)
    )
    for row in np.argsort(-cbr):
        steps = slice(*np.searchsorted(along, [back[row], on[row]]))
        own = np.interp(along[steps], [back[row], at[row], on[row]], [0, 0.5, 0])
        level[steps], chance[steps] = (
            np.where(own >= chance[steps], np.log(cbr[row]), level[steps]),
            np.fmax(own, chance[steps]),
        )
    return _mixed(soil, chance, np.minimum(level, soil.log_mean))


def _mixed(soil: CbrDistribution, chance: np.ndarray, level: np.ndarray) -> CbrDistribution:
    """With a `chance` at each step of ground of another `level`."""
    return CbrDistribution(
        np.c_[(1 - chance[:, None]) * soil.weights, chance],
        np.c_[soil.means, level],
        np.c_[soil.sds, np.full(len(level), PRESUMED_SD)],
    )


def _levels(lengths: pd.DataFrame, found: pd.DataFrame) -> np.ndarray:
    """The mean ln CBR of the results `found` in each length, or else what is presumed of its unit."""
    tests = found[found["cbr"].notna() & found["in_window"] & found["own"]]
    own = (
        np.log(tests["cbr"])
        .groupby(holding(lengths, tests["distance"].to_numpy(float)))
        .mean()
        .reindex(range(len(lengths)))
    )
    return np.where(own.isna(), np.log(lengths["unit"].map(PRESUMED_CBR).to_numpy(float)), own)
