"""What the ground is expected to need beyond the treatment that is built.

Errors along a road are correlated, so the range comes from joint simulations of the whole profile.
"""

from collections.abc import Iterator
from typing import NamedTuple

import numpy as np
import pandas as pd
from scipy.linalg import lapack
from scipy.sparse import csc_array
from scipy.special import ndtri

from cbr_gis.corridor.profile import RouteProfile
from cbr_gis.ground.runs import middles
from cbr_gis.locate.formation import Earthworks
from cbr_gis.stats.distribution import CbrDistribution
from cbr_gis.works.pavement import effective_cbr
from cbr_gis.works.pavement.search import least
from cbr_gis.works.specification import FEWEST_STEPS, Specification

RANGE = (0.1, 0.9)
_TARGET_STEPS = np.r_[FEWEST_STEPS, 8:41:4, 50, 60, 78]  # the thicknesses that weak patches are measured in
_CERTAIN = 2e-4  # a step nearer than this to certain adds its expected share to every simulation
_DRAWS = (40, 1000)
_EFFORT = 1_000_000  # steps × draws; a long road needs few draws, since its totals vary little
_CELLS = 1_000_000  # simulated together, to bound memory


class Needs(NamedTuple):
    """What ground needs, a row for each section: `thickness[:, k]` metres are enough from a CBR of `cbr[:, k]` up."""

    thickness: np.ndarray
    cbr: np.ndarray

    def layers_beyond(self, built: np.ndarray) -> np.ndarray:
        """For each level, the metres to add to what is `built` where the ground is below that level's CBR."""
        return np.diff(np.maximum(self.thickness, built[:, None]))


def find_needs(built: np.ndarray, material: np.ndarray, spec: Specification) -> Needs:
    """By the table and the target. `built` is among each section's levels, so ground that it suits needs no more."""
    table, target = spec.table, spec.settings.target_cbr
    shared = np.unique(
        np.r_[0, table.thickness if table else [], (spec.step * _TARGET_STEPS).round(6) if target else []]
    )
    thickness = np.sort(np.c_[np.tile(shared, (len(built), 1)), built], axis=1)
    cbr = table.cbr_for(thickness) if table else np.zeros(thickness.shape)
    if target:
        # Each distinct pair of material and thickness, held as one complex number, is solved once.
        pairs, pair = np.unique(material[:, None] + 1j * thickness, return_inverse=True)
        values = np.r_[spec.rule.design_values[spec.rule.design_values < target], target]
        lowest = least(
            values, lambda ground: effective_cbr(spec.rule, ground, pairs.real, pairs.imag) >= target, pairs.shape
        )
        # Material that is no better than the target reaches it at no thickness, so none is added for it.
        cbr = np.maximum(cbr, np.where(pairs.real > target, np.fmin(lowest, target), 0)[pair].reshape(cbr.shape))
    return Needs(thickness, cbr)


class Formation:
    """The ground that treatment is laid on, in pieces that each lie in one step and one section.

    Soft spots, high fill and rock are left out, since nothing more can be found there.
    """

    def __init__(self, profiles: list[RouteProfile], sections: pd.DataFrame, spots: pd.DataFrame) -> None:
        self.profiles, self._sections = profiles, len(sections)
        own, dug = (table.groupby(["route", "strip"]).indices for table in (sections, spots))
        starts, spot_ends = (
            sections["distance_from"].to_numpy(),
            spots[["distance_from", "distance_to"]].to_numpy(float),
        )
        parts, first = [], 0
        for profile in profiles:
            key = profile.route.name, profile.strip
            rows, ends = own[key], np.sort(spot_ends[dug.get(key, [])], axis=None)
            edges = np.union1d(profile.edges, np.r_[starts[rows], ends].clip(*profile.edges[[0, -1]]))
            at = middles(edges)
            step = np.searchsorted(profile.edges[1:-1], at)
            stays = (np.searchsorted(ends, at) % 2 == 0) & (profile.earthworks[step] != Earthworks.HIGH_FILL)
            parts.append((first + step, rows[np.searchsorted(starts[rows[1:]], at)], np.diff(edges) * stays))
            first += len(profile.evidence)
        step, section, length = map(np.concatenate, zip(*parts, strict=True))
        area = length * (sections["width"] * ~sections["rock"]).to_numpy(float)[section]
        self.step, self.section, self.area = step[area > 0], section[area > 0], area[area > 0]

    def chances(self, needs: Needs) -> np.ndarray:
        """(levels, pieces): the chance that a piece needs more than each thickness but the last."""
        ground = CbrDistribution.join([each.remaining for each in self.profiles])
        chance = np.zeros((needs.cbr.shape[1] - 1, len(self.step)))
        for level, limit in enumerate(needs.cbr.T[:-1, self.section]):
            some = np.flatnonzero(limit > 0)
            chance[level, some] = ground[self.step[some]].cdf(limit[some])
        return chance

    def areas(self, chance: np.ndarray, seed: int) -> tuple[np.ndarray, np.ndarray]:
        """The square metres of each section that need more: expected (sections, levels), and with an axis of draws."""
        pieces = np.arange(len(self.step))
        summing = csc_array((self.area, (self.section, pieces)), (self._sections, len(pieces)))
        expected = summing @ chance.T
        doubtful = np.flatnonzero(((chance > _CERTAIN) & (chance < 1 - _CERTAIN)).any(axis=0))
        if not len(doubtful):
            return expected, np.broadcast_to(expected[:, :, None], (*expected.shape, _draws(len(pieces))))
        summing, chance = summing[:, doubtful].tocsr().astype(np.float32), chance[:, doubtful]
        cuts = ndtri(chance).astype(np.float32)[:, :, None]
        batches = [
            np.stack([summing @ (scores < cut).astype(np.float32) for cut in cuts], axis=1)
            for scores in _simulate(self.profiles, self.step[doubtful], seed)
        ]
        return expected, np.concatenate(batches, axis=2) + (expected - summing @ chance.T)[:, :, None]


def _draws(steps: int) -> int:
    return int(np.clip(_EFFORT / max(steps, 1), *_DRAWS))


def _simulate(profiles: list[RouteProfile], steps: np.ndarray, seed: int) -> Iterator[np.ndarray]:
    """Batches of (steps, draws): standard normal scores, correlated as the profiles' errors are."""
    random, draws = np.random.default_rng(seed), _draws(len(steps))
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
