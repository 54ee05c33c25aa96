"""The length and volume of the weak patches themselves, as low, expected and high.

Errors along a road are correlated, so the range comes from joint simulations of the whole profile.
"""

from collections.abc import Iterator

import numpy as np
import pandas as pd
from scipy.linalg import lapack
from scipy.sparse import csr_array
from scipy.special import ndtri

from cbr_gis.corridor.fitting import Corridor
from cbr_gis.corridor.profile import RouteProfile
from cbr_gis.design.treatment import Treatment, strip_widths
from cbr_gis.settings import Settings
from cbr_gis.stats.flagging import LIKELY

RANGE = (0.1, 0.9)
_CERTAIN = 0.003  # a step nearer than this to certain adds its expected share to every simulation
_DRAWS = (40, 1000)
_EFFORT = 1_000_000  # steps × draws; a long road needs few draws, since its totals vary little
_CELLS = 1_000_000  # simulated together, to bound memory


def estimate_quantities(
    corridor: Corridor,
    profiles: list[RouteProfile],
    stretches: list[pd.DataFrame],
    treatment: Treatment | None,
    settings: Settings,
) -> tuple[pd.DataFrame, pd.DataFrame]:
    """The quantity columns for all the stretches in order, and the totals of each profile and of the job."""
    # Each limit of CBR adds its own amount for a metre of road below it: (weak length or volume, limits).
    limits, amounts = np.array([settings.threshold]), np.array([[1.0], [np.nan]])
    if treatment:
        limits = np.r_[limits, treatment.below]
        layers = treatment.thickness - np.r_[treatment.thickness[1:], 0]
        amounts = np.array([np.r_[1, 0 * layers], np.r_[0, layers]])
    strip_width = strip_widths(settings, corridor.strips)
    width = np.concatenate([np.full(len(each.evidence), strip_width[each.strip]) for each in profiles])
    summing = _summing(profiles, stretches)

    def totals(steps: np.ndarray | slice, below: np.ndarray) -> np.ndarray:
        """(totals, weak length or volume, cases), from (limits, steps, cases)."""
        length, depth = np.tensordot(amounts.astype(below.dtype), below, 1)
        return np.stack([summing[:, steps] @ length, summing[:, steps] @ (width[steps, None] * depth)], axis=1)

    chance = np.hstack([[each.distribution.cdf(limit) for limit in limits] for each in profiles])
    simulated = expected = totals(slice(None), chance[:, :, None])
    doubtful = np.flatnonzero(((chance > _CERTAIN) & (chance < 1 - _CERTAIN)).any(axis=0))
    if len(doubtful):
        cuts = ndtri(chance[:, doubtful, None])
        batches = [
            totals(doubtful, (scores < cuts).astype(np.float32))
            for scores in _simulate(profiles, doubtful, settings.seed)
        ]
        simulated = np.concatenate(batches, axis=2) + expected - totals(doubtful, chance[:, doubtful, None])

    (low, high), expected = np.quantile(simulated, RANGE, axis=2), expected[:, :, 0]
    figures = {"low": np.minimum(low, expected), "expected": expected, "high": np.maximum(high, expected)}
    table = pd.DataFrame(
        {
            f"{name}_{case}": values[:, column].round(1).clip(0)
            for column, name in enumerate(("weak_length", "volume"))
            for case, values in figures.items()
        }
    )
    lengths = [each.edges[-1] - each.edges[0] for each in profiles]
    routes = pd.DataFrame({"route": [each.route.name for each in profiles] + [""], "length": [*lengths, sum(lengths)]})
    # To build it, each stretch gets one thickness throughout: that of its weakest measured or likely ground.
    every = pd.concat(stretches, ignore_index=True)
    likely_below = summing[: len(every)] @ (chance.T >= LIKELY) > 0
    applies = likely_below | (every[["min_cbr"]].to_numpy(float) < limits) | (limits >= settings.threshold)
    whole = (summing[: len(every)] @ width * (applies @ amounts[1])).round(1)
    return table.iloc[: len(every)].assign(volume_whole=whole), routes.join(
        table.iloc[-len(routes) :].reset_index(drop=True)
    )


def _simulate(profiles: list[RouteProfile], steps: np.ndarray, seed: int) -> Iterator[np.ndarray]:
    """Batches of (steps, draws): standard normal scores, correlated as the profiles' errors are."""
    random, draws = np.random.default_rng(seed), int(np.clip(_EFFORT / len(steps), *_DRAWS))
    variance = np.hstack([each.errors.variance for each in profiles])[:, steps]
    own, between, holes, job = np.sqrt(variance / variance.sum(axis=0)).astype(np.float32)[:, :, None]
    profile = np.concatenate([np.full(len(each.evidence), number) for number, each in enumerate(profiles)])[steps]
    lags = np.abs(np.diff(np.hstack([each.errors.lag for each in profiles])[1:3, steps]))
    follows = (np.exp(-lags) * (np.diff(profile) == 0)).astype(np.float32)

    def autoregression(follows: np.ndarray, size: int) -> np.ndarray:
        noise = random.standard_normal((size, len(steps)), np.float32)
        noise[:, 1:] *= np.sqrt(1 - follows**2)
        return lapack.stbtrs(np.array([np.ones(len(steps)), np.r_[-follows, 0]], np.float32), noise.T, uplo="L")[0]

    # Even steps through the job-wide error's distribution, since it decides the range and draws are few.
    common = ndtri((np.arange(draws) + 0.5) / draws).astype(np.float32)
    for part in np.array_split(common, min(draws, 1 + draws * len(steps) // _CELLS)):
        scores = own * random.standard_normal((len(part), len(steps)), np.float32).T + job * part
        yield scores + between * autoregression(follows[0], len(part)) + holes * autoregression(follows[1], len(part))


def _summing(profiles: list[RouteProfile], stretches: list[pd.DataFrame]) -> csr_array:
    """(stretches + profiles + the job, steps): the length of each step in each total."""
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
