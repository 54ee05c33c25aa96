"""Geological contacts: ground that changes in jumps, not only by drift.

A Gaussian process spreads each jump over its neighbours, and is as unsure between two like pits as between two unlike
ones. Here the change across each gap between holes is either calm or holds a contact. Together they keep the variance
that the Gaussian process found, and the data decide how much of it comes in jumps.
"""

from dataclasses import dataclass

import numpy as np

from cbr_gis.corridor.field import Field

_JUMP_SHARES = np.array([0.0, 0.15, 0.3, 0.45, 0.6, 0.75, 0.88])
_UNIT_LENGTHS = np.array([300.0, 600.0, 1200.0, 2500.0, 5000.0])
_GAPS_READ = 4000
_PASSES = 2


@dataclass(frozen=True)
class Contacts:
    """A row for each gap between holes."""

    share: float
    """The share of the change along the road that comes in jumps."""
    chance: np.ndarray
    """The probability that the gap holds a contact."""
    jump: np.ndarray
    """Its expected size in ln CBR, if it does."""
    blur: np.ndarray
    """What a contact adds to the roughness of the gap, beyond a jump of that size."""


def find_contacts(field: Field) -> tuple[Field, Contacts]:
    """Weigh each gap for a contact, and solve the field again with the rough gaps loosened and the calm ones firmed."""
    gaps = np.diff(field.seen.nodes).clip(1)
    usual = field.change @ field.variation.sills
    for _ in range(_PASSES):
        change, noise = _measured_changes(field, usual)
        share, unit = _most_probable(*(each[:: 1 + len(gaps) // _GAPS_READ] for each in (gaps, usual, change, noise)))
        prior, calm, rough = _variances(gaps, usual, share, unit)
        odds = _log_densities(prior, calm + noise, rough + noise, change)
        chance = np.exp(odds[1] - np.logaddexp(*odds))
        # The roughness at which a Gaussian would follow the measured change just as far as the mixture does.
        follows = (1 - chance) * calm / (calm + noise) + chance * rough / (rough + noise)
        if share:
            field = Field(field.seen, field.variation, follows / (1 - follows) * noise / usual)
    # A long gap may hold several contacts, and then no single jump describes it.
    single = np.exp(-gaps / unit)
    taken = (rough - calm) / (rough + noise)
    blur = (rough - calm) * (1 - single**2 * taken) / usual
    return field, Contacts(share, chance, single * taken * change, blur)


def _measured_changes(field: Field, usual: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    """What the holes alone say of the change across each gap: the posterior with that gap's prior divided out."""
    mean, variance = field.changes()
    variance = variance.clip(1e-12)
    noise = 1 / (1 / variance - 1 / (field.roughness * usual)).clip(1e-3)
    return np.where(noise < 1e3, mean / variance * noise, 0), noise


def _variances(gaps: np.ndarray, usual: np.ndarray, share: float, unit: float) -> tuple[np.ndarray, ...]:
    """The prior chance of a contact, and the variance of the change without one and with one."""
    prior = (-np.expm1(-gaps / unit)).clip(max=1 - 1e-9)
    return prior, usual * (1 - share), usual * (1 - share + share / prior)


def _log_densities(prior: np.ndarray, calm: np.ndarray, rough: np.ndarray, change: np.ndarray) -> list[np.ndarray]:
    return [np.log(p) - (np.log(v) + change**2 / v) / 2 for p, v in ((1 - prior, calm), (prior, rough))]


def _most_probable(gaps: np.ndarray, usual: np.ndarray, change: np.ndarray, noise: np.ndarray) -> tuple[float, float]:
    """The share of jumps and the mean length of a geological unit. Ties go to ground without jumps."""

    def support(choice: tuple[float, float]) -> float:
        prior, calm, rough = _variances(gaps, usual, *choice)
        return np.logaddexp(*_log_densities(prior, calm + noise, rough + noise, change)).sum() - 2 * choice[0]

    return max(((float(share), float(unit)) for share in _JUMP_SHARES for unit in _UNIT_LENGTHS), key=support)
