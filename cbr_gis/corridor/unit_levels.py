"""Each ground unit's own level and scatter, and what the ground is like given that its unit is as drawn.

The map is of a new hole, which may meet any unit. A design is for the unit, so that gravel does not inherit the
scatter of clay.
"""

from dataclasses import dataclass, replace

import numpy as np

from cbr_gis.corridor.line import distance_to_nearest, usual_spacing
from cbr_gis.corridor.model import Prediction
from cbr_gis.corridor.observations import Observations
from cbr_gis.ground.soils import ORDER, UNITS, Unit
from cbr_gis.soil.values import SoilValues

_ANY = ORDER[Unit.UNKNOWN]


@dataclass(frozen=True)
class UnitLevels:
    """The `mean` and `variance` of ln CBR in each of `UNITS`. Those of the unknown unit are the whole job's."""

    mean: np.ndarray
    variance: np.ndarray
    holes: np.ndarray
    """The positions of those that show a unit."""
    persistence: float
    """Cohen's kappa between the units of neighbouring holes: 1 if they always agree, and 0 if only by chance."""

    @classmethod
    def of(cls, seen: Observations, soil: SoilValues, prior_samples: float) -> "UnitLevels":
        """From each row's result or `soil` value, shrunk as if each unit also had some samples like the whole job."""
        unit, expected = seen.places.unit, soil.mean + seen.scales.unit_level[seen.places.unit]
        weight = ~np.isnan(seen.results.value) / (1 + seen.results.noise / soil.sd**2)
        value = expected + weight * np.nan_to_num(seen.results.value + seen.level - expected)
        doubt = (1 - weight) * soil.sd**2

        def shrunk(values: np.ndarray, job: float) -> np.ndarray:
            # Soft and swelling soil already have a level of their own in the fit.
            own = (unit != _ANY) & (seen.scales.unit_sd[unit] == 0)
            total, samples = (np.bincount(unit[own], each, len(UNITS)) for each in (values[own], None))
            return (total + prior_samples * job) / (samples + prior_samples)

        mean, spread = shrunk(value, value.mean()), max(value.var() + doubt.mean(), 1e-6)
        variance = shrunk((value - mean[unit]) ** 2 + doubt, spread).clip(max=spread)
        holes, met = seen.hole_units
        chance = np.sum((np.bincount(met) / max(len(met), 1)) ** 2)
        kappa = (np.mean(met[1:] == met[:-1]) - chance) / (1 - chance) if len(set(met)) > 1 else 0.0
        return cls(mean, variance, holes, max(float(kappa), 0.0))

    def given(self, found: Prediction, unit: np.ndarray) -> Prediction:
        """By Bayes' rule, with the unit's normal density over the job's as the likelihood.

        That counts only as far as units persist from a hole, and as far as the prediction has not already learned
        from the hole what its unit would say.
        """
        variance, away = found.sd**2, distance_to_nearest(found.position, self.holes).clip(1)
        weight = self.persistence ** (2 * away / usual_spacing(self.holes)) * (variance / self.variance[_ANY]).clip(
            max=1
        )
        precision, pull = (
            weight * (each[unit] - each[_ANY]) for each in (1 / self.variance, self.mean / self.variance)
        )
        left = 1 / (1 + precision * variance)
        parts = {name: left * getattr(found, name) for name in ("nugget", "between", "holes", "job")}
        return replace(found, mean=left * (found.mean + pull * variance), **parts)
