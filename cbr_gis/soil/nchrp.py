"""The NCHRP 1-37A correlations: CBR from index tests with no CBR test at all."""

from dataclasses import dataclass

import numpy as np
import pandas as pd

from cbr_gis.ground.soils import is_peat
from cbr_gis.samples.kinds import CbrKind
from cbr_gis.soil.inputs import index_tests
from cbr_gis.soil.noise import student_mixture
from cbr_gis.soil.priors import NoisePrior, PeatPrior
from cbr_gis.soil.values import SoilValues, peat_level, with_peat
from cbr_gis.stats.distribution import CbrDistribution

LOG_SD = 0.8
"""A judged spread in ln CBR. Published correlations differ by a factor of five on one soil."""


@dataclass(frozen=True)
class Nchrp:
    """The correlations as a `Predictor` that no test stands behind."""

    method: str = "nchrp"
    kind: str = CbrKind.SOAKED
    effort: str = ""
    tests: int = 0
    base: None = None
    sd: float = LOG_SD

    @property
    def inputs(self) -> list[str]:
        return ["gravel", "fines", "pi"]

    def values(self, table: pd.DataFrame) -> SoilValues:
        return with_peat(nchrp_values(table), is_peat(table), *peat_level(0, 0, PeatPrior()), LOG_SD)

    def distribution(self, values: SoilValues) -> CbrDistribution:
        return student_mixture(values.mean, values.sd, NoisePrior.degrees_of_freedom)


def nchrp_values(table: pd.DataFrame) -> SoilValues:
    """`cautious_nchrp_cbr` with its judged spread. A row that lacks the inputs gets CBR 10 and twice the variance."""
    mean = np.log(cautious_nchrp_cbr(table))
    known = ~np.isnan(mean)
    missing, zeros = np.where(known, 0, LOG_SD**2), np.zeros(len(table))
    return SoilValues(np.where(known, mean, np.log(10)), np.sqrt(LOG_SD**2 + missing), missing, zeros, known, zeros > 0)


def nchrp_cbr(table: pd.DataFrame) -> np.ndarray:
    """CBR of each row as published: from wPI for plastic soils, from D60 for the rest. NaN where neither is known.

    >>> nchrp_cbr(pd.DataFrame({"fines": [70, 5], "pi": [15, 0], "d60": [None, 0.3]})).round(2).tolist()
    [8.68, 18.25]
    """
    tests = index_tests(table)
    wpi = (tests["fines"] * tests["pi"] / 100).to_numpy()
    coarse = (28.09 * tests["d60"].to_numpy() ** 0.358).clip(5, 95)
    clean = (wpi == 0) | (np.isnan(wpi) & (tests["fines"] <= 12))
    return np.where(wpi > 0, 75 / (1 + 0.728 * wpi), np.where(clean, coarse, np.nan))


def cautious_nchrp_cbr(table: pd.DataFrame) -> np.ndarray:
    """As `nchrp_cbr`, with D60 estimated from the three fractions where it is missing, and silts held down.

    The wPI equation tends to 75 as PI tends to zero, which is absurd for a soil that is mostly fines. So such a soil
    gets no more than the top of the usual range for silt and lean clay.
    """
    tests = index_tests(table)
    fines, passing_2mm = tests["fines"], 100 - tests["gravel"]
    # Straight lines in log size through 0.002, 0.075, 2 and 37.5 mm.
    share = np.select(
        [fines >= 60, passing_2mm >= 60],
        [60 / fines, 1 + (60 - fines) / (passing_2mm - fines)],
        2 + (60 - passing_2mm) / tests["gravel"],
    )
    estimate = np.exp(np.interp(share, range(4), np.log([0.002, 0.075, 2, 37.5])))
    cbr = nchrp_cbr(tests.assign(d60=tests["d60"].fillna(pd.Series(estimate, tests.index))))
    return np.where(fines >= 50, np.minimum(cbr, 15), cbr)
