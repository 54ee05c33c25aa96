"""What soft ground does to a profile: it is weak as found, and leaves better ground once it is dug out."""

from dataclasses import replace

import numpy as np
import pandas as pd
from scipy.spatial import KDTree

from cbr_gis.corridor.profile import RouteProfile, middles
from cbr_gis.design.extents import in_plan
from cbr_gis.design.runs import runs, touched
from cbr_gis.settings import Settings
from cbr_gis.soil.experience import peat_level
from cbr_gis.soil.priors import PeatPrior
from cbr_gis.stats.distribution import CbrDistribution

_IN_A_SPOT = 0.75  # the chance of soft ground there, since a spot's ends and sides are drawn between holes
_BESIDE_A_SPOT = 0.15  # the most that is left towards a hole that found none
_NEAREST_HOLES = 8
# In metres: holes nearer than the first count alike, and ground with no peat counts as a hole as far as the second.
_SAME_PLACE, _NO_PEAT_AT = 10.0, 400.0
_LOWERED_WITHIN = 250.0  # further from a result that is dug out, weak ground has some other cause


def with_soft_ground(
    profile: RouteProfile, found: pd.DataFrame, spots: pd.DataFrame, settings: Settings
) -> RouteProfile:
    """The profile with the soft spots, and the chance of peat that no hole touched, mixed into its `distribution`.

    `found` holds the strip's `findings`.
    """
    chance = _chance_of_peat(profile, found, settings)
    in_spot = touched(profile.edges, spots["distance_from"].to_numpy(), spots["distance_to"].to_numpy())
    chance = np.maximum(chance, _IN_A_SPOT * in_spot)[:, None]
    if not chance.any():
        return profile
    tests = np.log(found["lowest"][found["peat"] & (found["lowest"] > 0)])
    ground, (mean, sd) = profile.distribution, peat_level(tests.sum(), len(tests), PeatPrior())
    as_found = CbrDistribution(
        np.c_[(1 - chance) * ground.weights, chance],
        np.c_[ground.means, np.minimum(mean, ground.log_mean)],
        np.c_[ground.sds, np.full(len(chance), sd)],
    )
    return replace(_without_dug_results(profile, found, spots), distribution=as_found)


def _chance_of_peat(profile: RouteProfile, found: pd.DataFrame, settings: Settings) -> np.ndarray:
    """From the nearest hole or probe behind and the nearest ahead, weighted by inverse distance squared."""
    along = middles(profile.edges)
    if not found["lasting_peat"].any():
        return np.zeros(len(along))
    holes = found[found["own"]].drop_duplicates("hole_id")
    peat = holes["hole_id"].isin(found["hole_id"][found["lasting_peat"]]).to_numpy()
    if not peat.any():
        return np.zeros(len(along))
    nearest = range(1, min(_NEAREST_HOLES, len(holes)) + 1)
    places = in_plan(holes, settings)
    gaps, hole = KDTree(places).query(np.c_[along, 0 * along], nearest)
    ahead = places[hole, 0] > along[:, None]
    first = np.where(ahead, ahead.cumsum(axis=1), (~ahead).cumsum(axis=1)) == 1
    weights = first / (gaps**2 + _SAME_PLACE**2)
    chance = (weights * peat[hole]).sum(axis=1) / (weights.sum(axis=1) + _NO_PEAT_AT**-2)
    return np.where((first & ~peat[hole]).any(axis=1), chance.clip(max=_BESIDE_A_SPOT), chance)


def _without_dug_results(profile: RouteProfile, found: pd.DataFrame, spots: pd.DataFrame) -> RouteProfile:
    """The profile with the ground `remaining` around a spot no longer lowered by the results that are dug out of it.

    The model leaves out peat, but not other soft ground. Between the tested holes on either side of such a spot, the
    ground is taken to be like the weaker of the two. That is not done if any weak result between them stays in place.
    """
    tests = found[found["in_window"] & found["own"] & found["lowest"].notna() & ~found["peat"]]
    distance, weak = tests["distance"].to_numpy(float), tests["weak"].to_numpy(bool)
    starts, ends = distance.searchsorted(spots["distance_from"]), distance.searchsorted(spots["distance_to"], "right")
    dug = np.zeros(len(tests), bool)
    below = (tests["depth_to"].fillna(tests["depth"]) - tests["cut"]).to_numpy(float)
    for start, end, depth in zip(starts, ends, spots["depth"], strict=True):
        dug[start:end] = ~(below[start:end] > depth + 1e-6)
    if not (dug & weak).any():
        return profile
    # Whole holes are passed over, and not only their rows that are dug out.
    passed = np.isin(distance, distance[dug])
    ground, steps = profile.remaining, np.searchsorted(profile.edges[1:-1], distance)
    level, like, along = ground.log_mean, np.arange(len(ground)), middles(profile.edges)
    for start, end in runs(passed):
        beside = [at for at in (start - 1, end) if 0 <= at < len(tests)]
        if beside and weak[start:end].any() and dug[start:end][weak[start:end]].all():
            weaker = min(steps[beside], key=level.__getitem__)
            between = slice(steps[start - 1] if start else 0, steps[end] + 1 if end < len(tests) else len(like))
            near = np.abs(along[between] - along[between].clip(distance[start], distance[end - 1])) <= _LOWERED_WITHIN
            like[between] = np.where(near & (level[between] < level[weaker]), weaker, like[between])
    return replace(profile, remaining=ground[like])
