"""Peat is no mineral soil: it takes no part in the fit, and is always predicted to be weak."""

import numpy as np
import pandas as pd
from numpy.typing import ArrayLike

from cbr_gis.samples.descriptions import Soil
from cbr_gis.soil.inputs import text
from cbr_gis.soil.priors import PeatPrior
from cbr_gis.soil.values import SoilValues

_ONLY_PEAT_IS_WETTER, _PEAT_IS_NEVER_DRIER = 150.0, 60.0


def is_peat(table: pd.DataFrame) -> np.ndarray:
    """Rows that are logged or classed as peat, unless they are too dry for it, or too wet to be anything else."""
    moisture = table.reindex(columns=["moisture"]).to_numpy(float)[:, 0]
    classed = ((text(table, "uscs") == "Pt") | (text(table, "soil") == Soil.PEAT)).to_numpy(bool)
    return (moisture >= _ONLY_PEAT_IS_WETTER) | (classed & ~(moisture < _PEAT_IS_NEVER_DRIER))


def peat_level(total: ArrayLike, tests: ArrayLike, prior: PeatPrior) -> tuple[np.ndarray, np.ndarray]:
    """The mean and sd of ln CBR for a new sample of peat, given the `total` ln CBR of so many `tests` on the job's."""
    variance = 1 / (prior.between_sd**-2 + np.asarray(tests) / prior.within_sd**2)
    mean = variance * (np.log(prior.cbr) / prior.between_sd**2 + np.asarray(total) / prior.within_sd**2)
    return np.minimum(mean, np.log(prior.highest_cbr)), np.sqrt(variance + prior.within_sd**2)


def with_peat(values: SoilValues, peat: np.ndarray, mean: ArrayLike, sd: ArrayLike, usual_sd: float) -> SoilValues:
    """The values, with `mean` and `sd` in the rows of `peat`."""
    of_peat = (mean, sd, 0.0, (np.square(sd) - usual_sd**2).clip(0), True, True)
    return SoilValues(*(np.where(peat, new, old) for new, old in zip(of_peat, vars(values).values(), strict=True)))
