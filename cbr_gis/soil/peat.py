"""Peat is no mineral soil: it takes no part in the fit, and is always predicted to be weak."""

import numpy as np
from numpy.typing import ArrayLike

from cbr_gis.soil.priors import PeatPrior
from cbr_gis.soil.values import SoilValues


def peat_level(total: ArrayLike, tests: ArrayLike, prior: PeatPrior) -> tuple[np.ndarray, np.ndarray]:
    """The mean and sd of ln CBR for a new sample of peat, given the `total` ln CBR of so many `tests` on the job's."""
    variance = 1 / (prior.between_sd**-2 + np.asarray(tests) / prior.within_sd**2)
    mean = variance * (np.log(prior.cbr) / prior.between_sd**2 + np.asarray(total) / prior.within_sd**2)
    return np.minimum(mean, np.log(prior.highest_cbr)), np.sqrt(variance + prior.within_sd**2)


def with_peat(values: SoilValues, peat: np.ndarray, mean: ArrayLike, sd: ArrayLike, usual_sd: float) -> SoilValues:
    """The values, with `mean` and `sd` in the rows of `peat`."""
    of_peat = (mean, sd, 0.0, (np.square(sd) - usual_sd**2).clip(0), True, True)
    return SoilValues(*(np.where(peat, new, old) for new, old in zip(of_peat, vars(values).values(), strict=True)))
