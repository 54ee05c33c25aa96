"""Each ground unit's own level and scatter, so that gravel does not inherit those of clay."""

from dataclasses import dataclass

import numpy as np

from cbr_gis.corridor.line import distance_to_nearest, usual_spacing
from cbr_gis.corridor.observations import Observations
from cbr_gis.ground.soils import ORDER, UNITS, Unit

_ANY = ORDER[Unit.UNKNOWN]
_CLOSE_BY = 2.0  # times the persistence, at most: where units hardly persist, even a hole close by is of another


@dataclass(frozen=True)
class UnitLevels:
    """The `mean` and `variance` of ln CBR in each of `UNITS`. Those of the unknown unit are the whole job's."""

    mean: np.ndarray
    variance: np.ndarray
    holes: np.ndarray
    """The positions of those that show a unit."""
    persistence: float
    """Cohen's kappa between the units of neighbouring holes, less its standard error: 0 if they agree by chance."""

    @classmethod
    def of(cls, seen: Observations, prior_samples: float) -> "UnitLevels":
        """Shrunk towards the job's, as if each unit also had some samples of the whole job."""
        unit, (value, doubt) = seen.places.unit, _each_alone(seen)
        # Soft and swelling soil already have a level of their own in the fit.
        own = (unit != _ANY) & (seen.scales.unit_sd[unit] == 0)

        def shrunk(values: np.ndarray, job: float) -> np.ndarray:
            total, samples = (np.bincount(unit[own], each, len(UNITS)) for each in (values[own], None))
            return (total + prior_samples * job) / (samples + prior_samples)

        mean, spread = shrunk(value, value.mean()), max(value.var() + doubt.mean(), 1e-6)
        variance = shrunk((value - mean[unit]) ** 2 + doubt, spread).clip(max=spread)
        holes, met = seen.hole_units
        chance = np.sum((np.bincount(met) / max(len(met), 1)) ** 2)
        kappa = (np.mean(met[1:] == met[:-1]) - chance) / (1 - chance) - len(met) ** -0.5 if len(set(met)) > 1 else 0.0
        return cls(mean, variance, holes, max(float(kappa), 0.0))

    def given(
        self, unit: np.ndarray, position: np.ndarray, mean: np.ndarray, variance: np.ndarray
    ) -> tuple[np.ndarray, np.ndarray]:
        """The mean of a prediction once its unit is known, and the share of its variance that is left.

        This is Bayes' rule, with the unit's normal density over the job's as the likelihood. That counts only as far
        as units persist from a hole, and as the prediction has not already learned from the hole what its unit says.
        """
        spacings = distance_to_nearest(position, self.holes) / usual_spacing(self.holes)
        persists = np.minimum(self.persistence**spacings, _CLOSE_BY * self.persistence)
        weight = persists * (variance / self.variance[_ANY]).clip(max=1)
        precision, pull = (weight * (at[unit] - at[_ANY]) for at in (1 / self.variance, self.mean / self.variance))
        left = 1 / (1 + precision * variance)
        return left * (mean + pull * variance), left


def _each_alone(seen: Observations) -> tuple[np.ndarray, np.ndarray]:
    """The mean and variance of each row's ln CBR, from its own soil value and result."""
    soil, residual = seen.scales.soil_sd**2, seen.scatter * seen.scales.residual_sd**2
    explained = np.nan_to_num(soil / (soil + seen.soil_noise))
    mean, variance = explained * np.nan_to_num(seen.soil), (1 - explained) * soil + residual
    weight = ~np.isnan(seen.results.value) * variance / (variance + seen.results.noise)
    return seen.level + mean + weight * np.nan_to_num(seen.results.value - mean), (1 - weight) * variance
