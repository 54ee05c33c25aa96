"""Weak length and treatment volume, as low, expected and high.

Errors along a road are correlated, so the range comes from joint simulations of the whole profile.
"""

from typing import Any

import numpy as np
import pandas as pd
from scipy.sparse import csr_array
from scipy.special import ndtri

from cbr_gis.corridor.profile import RouteProfile, middles
from cbr_gis.design.stretches import LIKELY
from cbr_gis.design.treatment import Treatment
from cbr_gis.settings import Settings

RANGE = (0.1, 0.9)
_CERTAIN = 0.003  # a step nearer than this to certain adds its expected share to every simulation
_DRAWS = (80, 1000)
_EFFORT = 1_500_000  # steps × draws; a long road needs few draws, since its totals vary little


def estimate_quantities(
    ground: Any,
    profiles: list[RouteProfile],
    stretches: list[pd.DataFrame],
    treatment: Treatment | None,
    settings: Settings,
) -> tuple[pd.DataFrame, pd.DataFrame]:
    """The quantity columns for all the stretches in order, and the totals of each route and of the job."""
    ground = getattr(ground, "ground", ground)
    # Each limit of CBR adds its own amount for a metre of road below it: (weak length or volume, limits).
    limits, amounts = np.array([settings.threshold]), np.array([[1.0], [np.nan]])
    if treatment:
        limits = np.r_[limits, treatment.below]
        layers = settings.width * (treatment.thickness - np.r_[treatment.thickness[1:], 0])
        amounts = np.array([np.r_[1, 0 * layers], np.r_[0, layers]])

    chance = np.vstack([np.array([each.distribution.cdf(limit) for limit in limits]).T for each in profiles])
    summing = _summing(profiles, stretches)
    expected = summing @ chance @ amounts.T

    doubtful = np.flatnonzero(((chance > _CERTAIN) & (chance < 1 - _CERTAIN)).any(axis=1))
    totals = expected[:, :, None]
    if len(doubtful) and not profiles[0].strip:
        places = np.concatenate([ground.line.starts[each.route.name] + middles(each.edges) for each in profiles])
        sd = np.concatenate([each.distribution.log_sd for each in profiles])
        part, cuts = summing[:, doubtful], ndtri(chance[doubtful]).T
        certain = summing @ chance - part @ chance[doubtful]
        draws = int(np.clip(_EFFORT / len(doubtful), *_DRAWS))
        batches = [
            amounts @ (np.stack([part @ (scores < cut[:, None]) for cut in cuts], axis=1) + certain[:, :, None])
            for scores in ground.model.simulate(places[doubtful], sd[doubtful], draws, settings.seed)
        ]
        totals = np.concatenate(batches, axis=2)

    low, high = np.quantile(totals, RANGE, axis=2)
    figures = {"low": np.minimum(low, expected), "expected": expected, "high": np.maximum(high, expected)}
    table = pd.DataFrame(
        {
            f"{name}_{case}": values[:, column].round(1)
            for column, name in enumerate(("weak_length", "volume"))
            for case, values in figures.items()
        }
    )
    lengths = [each.route.length for each in profiles]
    routes = pd.DataFrame({"route": [each.route.name for each in profiles] + [""], "length": [*lengths, sum(lengths)]})
    # To build it, each stretch gets one thickness throughout: that of its weakest measured or likely ground.
    every = pd.concat(stretches, ignore_index=True)
    likely_below = summing[: len(every)] @ (chance >= LIKELY) > 0
    applies = likely_below | (every[["min_cbr"]].to_numpy(float) < limits) | (limits >= settings.threshold)
    whole = (every["length"] * (applies @ amounts[1])).round(1)
    return table.iloc[: len(every)].assign(volume_whole=whole), routes.join(
        table.iloc[-len(routes) :].reset_index(drop=True)
    )


def _summing(profiles: list[RouteProfile], stretches: list[pd.DataFrame]) -> csr_array:
    """(stretches + routes + the job, steps): the length of each step in each total."""
    firsts = np.cumsum([0] + [len(each.evidence) for each in profiles])
    spans = np.vstack(
        [
            first + np.searchsorted(profile.edges, table[["distance_from", "distance_to"]].to_numpy(float))
            for first, profile, table in zip(firsts, profiles, stretches, strict=False)
        ]
        + [np.c_[firsts[:-1], firsts[1:]], [0, firsts[-1]]]
    )
    steps = np.concatenate([np.arange(*span) for span in spans])
    lengths = np.concatenate([np.diff(each.edges) for each in profiles])
    return csr_array((lengths[steps], steps, np.r_[0, np.diff(spans).cumsum()]), shape=(len(spans), firsts[-1]))
