"""The terms that add up to ln CBR, and the hyperparameters that scale them.

For the soil value, and again for the residual, a sample at position s, offset o and level l of each factor f has

    mean + short(s) + long(s) + Σ_f [mean_f(l) + departure_f(l, s)] + |o| [mean_o + aside(s)] + hole + sample

The terms in s are Gaussian processes with exponential correlation, and are the *states* of each hole. The means, the
covariates' slopes, and the errors of each presumed level and of converting each kind of CBR are job-wide *effects*.
"""

from dataclasses import dataclass

import numpy as np

from cbr_gis.corridor.observations import Factor, Observations
from cbr_gis.corridor.priors import CorridorPriors

_MEAN_SD = 3.0  # of the mean soil value: in effect, no prior
_QUARTER = 0.5  # the standard deviation of a term that has a quarter of the variance
FIXED = -1
"""In place of a hyperparameter's index: a standard deviation of one, or no correlation along the road."""


@dataclass(frozen=True)
class Columns:
    """Standard normal variables that ln CBR is linear in. The last axis of each array runs over them."""

    loadings: np.ndarray
    """(rows, variables): how each shows in each sample, before it is scaled by its standard deviation."""
    outputs: np.ndarray
    """(outputs, variables): how it shows in the short- and long-range common ground, then in each factor's levels."""
    in_soil: np.ndarray
    """Whether it is a term of the soil value, which index tests show."""
    sd: np.ndarray
    range: np.ndarray
    """Indices of hyperparameters."""


@dataclass(frozen=True)
class Terms:
    """The states and effects of a job. Effects start with covariates and units, and end with the kinds of CBR."""

    states: Columns
    effects: Columns
    names: list[str]
    """Of the hyperparameters."""
    priors: np.ndarray
    """(median or spread, hyperparameters)."""
    output_range: np.ndarray
    repeatability: float

    @classmethod
    def of(cls, seen: Observations, priors: CorridorPriors) -> "Terms":
        """Only those terms that the job can have."""
        places, scales = seen.places, seen.scales
        sizes = [len(factor.levels) for factor in places.factors]
        outputs = np.eye(2 + sum(sizes))
        short, long, hidden = outputs[:, :1], outputs[:, 1:2], 0 * outputs[:, :1]
        ones = np.ones((len(seen), 1))
        aside = places.aside[:, None] / 100

        named: dict[str, tuple[float, float]] = {}

        def index(name: str, median: float, spread: float = priors.spread) -> int:
            named.setdefault(name, (median, spread))
            return list(named).index(name)

        near, far = index("short range", priors.short_range), index("long range", priors.long_range)
        spans = [index(f"{factor.name} range", priors.factor_range) for factor in places.factors]
        states, effects = [], [(places.trend, np.zeros((len(outputs), places.trend.shape[1])), True, FIXED, FIXED)]
        units = scales.unit_columns(places.unit)
        effects.append((units, np.zeros((len(outputs), units.shape[1])), False, FIXED, FIXED))
        parts = {"soil": scales.soil_sd, "residual": scales.residual_sd}
        for part, sd in filter(lambda each: each[1], parts.items()):
            soil = part == "soil"
            index(f"{part} sample", _QUARTER * sd)
            states.append((ones, short, soil, index(f"{part} short", _QUARTER * sd), near))
            states.append((ones, long, soil, index(f"{part} long", _QUARTER * sd), far))
            states.append((ones, hidden, soil, index(f"{part} hole", _QUARTER * sd), FIXED))
            mean_sd = _MEAN_SD if soil or not scales.soil_sd else scales.bias_sd
            effects.append((mean_sd * ones, mean_sd * long, soil, FIXED, FIXED))
            for (factor, levels), span in zip(cls.outputs_of(seen), spans, strict=True):
                if scales.soil_sd and not (soil or factor.tested):
                    continue
                root = np.linalg.cholesky(factor.correlation)
                term = (factor.membership @ root, outputs[:, levels] @ root, soil)
                prior = priors.factor_share * sd, priors.factor_spread
                states.append((*term, index(f"{part} {factor.name}", *prior), span))
                effects.append((*term, index(f"{part} {factor.name} mean", *prior), FIXED))
            if places.any_aside:
                states.append((aside, hidden, soil, index(f"{part} aside", priors.aside_share * sd), near))
                effects.append((aside, hidden, soil, index(f"{part} aside mean", priors.aside_share * sd), FIXED))
        kinds = seen.results.shared
        effects.append((kinds, np.zeros((len(outputs), kinds.shape[1])), False, FIXED, FIXED))
        output_range = np.repeat([near, far, *spans], [1, 1, *sizes])
        table = np.array(list(named.values())).T
        return cls(_columns(states), _columns(effects), list(named), table, output_range, priors.repeatability)

    @staticmethod
    def outputs_of(seen: Observations) -> list[tuple[Factor, slice]]:
        """Each factor, and where its levels lie among the outputs."""
        ends = 2 + np.cumsum([len(factor.levels) for factor in seen.places.factors], dtype=int)
        return [(each, slice(end - len(each.levels), end)) for each, end in zip(seen.places.factors, ends, strict=True)]

    def values(self, scores: np.ndarray) -> np.ndarray:
        """The hyperparameters, from scores that are standard normals before the data. `FIXED` indexes a final one."""
        return np.r_[self.priors[0] * np.exp(self.priors[1] * scores), 1.0]


def _columns(terms: list[tuple[np.ndarray, np.ndarray, bool, int, int]]) -> Columns:
    loadings, outputs, *rest = zip(*terms, strict=True)
    widths = [each.shape[1] for each in loadings]
    return Columns(np.hstack(loadings), np.hstack(outputs), *(np.repeat(each, widths) for each in rest))
