"""Geological contacts: ground that changes in jumps, not only by drift.

A Gaussian process spreads each jump over its neighbours, and is as unsure between two like pits as between two unlike
ones. Here the change across each gap is a mixture of two normals, calm or with a contact, of the same total variance.
Each gap is then given the Gaussian roughness that follows the measured change as far as the mixture does.
"""

from dataclasses import dataclass

import numpy as np
from scipy.special import expit, softmax

from cbr_gis.corridor.kriging import Kriging
from cbr_gis.corridor.posterior import Posterior
from cbr_gis.corridor.priors import CorridorPriors

_GAPS_READ = 2000
_PASSES = 2


@dataclass(frozen=True)
class Contacts:
    """How the ground changes between holes."""

    share: float
    """The share of the change along the road that comes in jumps."""
    roughness: np.ndarray
    """For each gap, the expected variance of the ground within it, as a multiple of the usual."""


def find_contacts(kriging: Kriging, priors: CorridorPriors) -> tuple[Kriging, Contacts]:
    """Weigh each gap for a contact, and solve again with the rough gaps loosened and the calm ones firmed."""
    posterior = kriging.posterior
    gaps = posterior.gaps.clip(1)
    for _ in range(_PASSES):
        change, noise = _measured_changes(kriging)
        every = 1 + len(gaps) // _GAPS_READ
        share, unit = _expected_jumps(gaps[::every], change[::every], noise[::every], priors)
        prior, calm, rough = _mixture(gaps, share, unit)
        chance = expit(
            np.log(prior / (1 - prior)) + _log_density(rough, change, noise) - _log_density(calm, change, noise)
        )
        clearest = (change**2 / (1 + noise) ** 2 + 1e-9 / noise).argmax(axis=1)[:, None]
        sharpest = np.take_along_axis(noise, clearest, axis=1)[:, 0]
        follows = (1 - chance) * calm / (calm + sharpest) + chance * rough / (rough + sharpest)
        roughness = follows / (1 - follows) * sharpest
        kriging = Kriging(Posterior(posterior.seen, posterior.terms, posterior.scores, roughness))
    # The mean has taken up most of a single jump, and what is left is where in the gap it lies.
    single, taken = np.exp(-gaps / unit), (rough - calm) / (rough + sharpest)
    size = np.take_along_axis(change, clearest, axis=1)[:, 0]
    rough += single**2 * taken * (taken * size**2 - (rough - calm))
    return kriging, Contacts(share, calm + chance * (rough - calm))


def _measured_changes(kriging: Kriging) -> tuple[np.ndarray, np.ndarray]:
    """What the holes alone say of each change, in units of its usual size, and with what variance.

    That is the posterior with the gap's own prior divided out.
    """
    usual, mean, variance = kriging.changes()
    usual = usual.clip(1e-12)
    variance = (variance / usual).clip(1e-9)
    noise = 1 / (1 / variance - 1 / kriging.posterior.roughness[:, None]).clip(1e-3)
    return np.where(noise < 1e3, mean / np.sqrt(usual) / variance * noise, 0), noise


def _mixture(
    gaps: np.ndarray, share: np.ndarray | float, unit: np.ndarray | float
) -> tuple[np.ndarray, np.ndarray, np.ndarray]:
    """The prior chance of a contact in each gap, and its roughness without one and with one."""
    prior = (-np.expm1(-gaps / unit)).clip(max=1 - 1e-9)
    return prior, np.ones(len(gaps)) - share, 1 - share + share / prior


def _log_density(roughness: np.ndarray, change: np.ndarray, noise: np.ndarray) -> np.ndarray:
    variance = roughness[..., None] + noise
    return -(np.log(variance) + change**2 / variance).sum(axis=-1) / 2


def _expected_jumps(
    gaps: np.ndarray, change: np.ndarray, noise: np.ndarray, priors: CorridorPriors
) -> tuple[float, float]:
    """Posterior means of the share of change that is jumps, and of the length of a geological unit."""
    shares, units = np.array(priors.jump_shares), np.array(priors.unit_lengths)
    prior, calm, rough = _mixture(gaps, shares[:, None, None], units[:, None])
    cases = np.log1p(-prior) + _log_density(calm, change, noise), np.log(prior) + _log_density(rough, change, noise)
    weights = softmax(np.logaddexp(*cases).sum(axis=2) - priors.jump_penalty * shares[:, None])
    return float(weights.sum(axis=1) @ shares), float(np.exp(weights.sum(axis=0) @ np.log(units)))
