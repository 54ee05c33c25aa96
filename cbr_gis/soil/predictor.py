"""A fitted soil model.

    ln CBR = prior mean + learner + Gaussian process + noise

The prior mean is a ready model's prediction, or else a plane through the inputs that real sites suggest. Only the
methods other than blend and gpr have a learner, and their Gaussian process only corrects its level and its slope.
"""

from dataclasses import dataclass, replace
from functools import cached_property

import numpy as np
import pandas as pd

from cbr_gis.ground.soils import is_peat
from cbr_gis.soil.gaussian_process import Kernel, Posterior
from cbr_gis.soil.imputation import Imputer
from cbr_gis.soil.inputs import input_matrix, text
from cbr_gis.soil.kinds import EffortGain
from cbr_gis.soil.learners import State, ask
from cbr_gis.soil.noise import Noise, student_mixture
from cbr_gis.soil.novelty import KnownSoils
from cbr_gis.soil.priors import EffortPrior
from cbr_gis.soil.values import LOG_RANGE, Predictor, SoilValues, with_peat
from cbr_gis.stats.distribution import CbrDistribution

_ROWS = 5000  # predicted together, to bound memory


@dataclass(frozen=True)
class Rows:
    """What is known of some samples before any of their CBRs is seen."""

    inputs: pd.DataFrame
    x: np.ndarray
    """The inputs, standardised and filled in."""
    peat: np.ndarray
    base: SoilValues
    base_log_sd: np.ndarray
    """The log of the ready model's error for a complete row of this soil, as a ratio of its usual error."""

    @classmethod
    def of(cls, table: pd.DataFrame, inputs: pd.DataFrame, imputer: Imputer, base: Predictor | None) -> "Rows":
        values, log_sd = SoilValues.nothing(len(table)), np.zeros(len(table))
        if base:
            values = base.values(table)
            log_sd = np.log(((values.sd**2 - values.missing - values.unusual) / base.sd**2).clip(0.25)) / 2
        # Rounding makes equal soils equal to the last bit, on any processor.
        return cls(inputs, imputer.fill(inputs).round(6), is_peat(table), values, log_sd)

    def __getitem__(self, rows: np.ndarray) -> "Rows":
        return Rows(self.inputs.iloc[rows], self.x[rows], self.peat[rows], self.base[rows], self.base_log_sd[rows])

    @cached_property
    def distinct(self) -> tuple[np.ndarray, np.ndarray]:
        """The distinct rows of `x`, and which of them each row is. Most strata of a large job repeat another."""
        which = pd.factorize(np.array([row.tobytes() for row in self.x + 0.0], object))[0]
        return self.x[np.unique(which, return_index=True)[1]], which


@dataclass(frozen=True)
class Latent:
    """The mean and variance of each row's true ln CBR, less its ready model's value; and the learner's own error."""

    mean: np.ndarray
    variance: np.ndarray
    learner_log_sd: np.ndarray


@dataclass(frozen=True)
class FittedModel:
    """A `Predictor` that `soil.fitting` made. The prior mean is `intercept + x @ prior_slopes`, plus the base's."""

    method: str
    kind: str
    effort: str
    tests: int
    base: Predictor | None
    sd: float
    imputer: Imputer
    known: KnownSoils
    novel_sd: float
    intercept: float
    prior_slopes: np.ndarray
    learners: list[State]
    kernel: Kernel
    posterior: Posterior
    slopes: np.ndarray
    """The straight-line part of the whole fit, from which the cost of a missing input is judged."""
    noise: Noise
    degrees_of_freedom: float
    skew: float
    peat_mean: float
    peat_sd: float

    @property
    def inputs(self) -> list[str]:
        return list(dict.fromkeys(self.imputer.names + (self.base.inputs if self.base else [])))

    def values(self, table: pd.DataFrame) -> SoilValues:
        at_effort = table.assign(compaction=self.effort) if self.effort else table
        rows = Rows.of(at_effort, input_matrix(at_effort), self.imputer, self.base)
        values = self.values_of(rows, self.latent(rows))
        gain = EffortGain(EffortPrior.mean, EffortPrior.sd)
        shift = gain.shift(self.effort, text(table, "compaction").to_numpy()) * ~rows.peat
        return replace(values, mean=values.mean + shift, sd=np.hypot(values.sd, gain.sd * (shift != 0)))

    def distribution(self, values: SoilValues) -> CbrDistribution:
        return student_mixture(values.mean, values.sd, self.degrees_of_freedom, self.skew)

    def latent(self, rows: Rows) -> Latent:
        """The fit at each row."""
        soils, which = rows.distinct
        found = np.empty((3, len(soils)))
        for start in range(0, len(soils), _ROWS):
            x = self.known.clip(soils[start : start + _ROWS])
            learned, log_sd = ask(self.method, self.learners, x)
            features, left_out = self.kernel.features(learned[:, None] if self.learners else x)
            mean, variance = self.posterior.predict(features)
            found[:, start : start + _ROWS] = learned + mean, variance + left_out, log_sd
        mean, variance, log_sd = found[:, which]
        return Latent(self.intercept + rows.x @ self.prior_slopes + mean, variance, log_sd)

    def values_of(self, rows: Rows, latent: Latent) -> SoilValues:
        """Add the noise, and the allowance for unlike soils, to the fit."""
        soils, which = rows.distinct
        novelty = self.known.novelty(soils)[which]
        novel, unusual = novelty > 0, (self.novel_sd * novelty) ** 2
        if self.base:
            # A soil is novel only if it is unlike those of the ready model too.
            novel = rows.base.novel & (novel | (not self.imputer.names))
            unusual = np.where(novel, rows.base.unusual, 0.0)
        mean = (rows.base.mean + latent.mean).clip(*LOG_RANGE)
        missing = self.noise.missing_factor * missing_variance(rows, self.imputer, self.slopes)
        noise = self.noise.variance(noise_covariates(mean, rows, latent.learner_log_sd))
        informed = rows.inputs[[name for name in self.imputer.names if name != "modified"]].notna().any(axis=1)
        sd = np.sqrt(noise + latent.variance + missing + unusual)
        values = SoilValues(mean, sd, missing, unusual, informed.to_numpy(bool) | rows.base.informed, novel)
        return with_peat(values, rows.peat, self.peat_mean, self.peat_sd, self.sd)


def missing_variance(rows: Rows, imputer: Imputer, slopes: np.ndarray) -> np.ndarray:
    """The variance that each row's missing inputs leave, in this model and in its base."""
    return imputer.variance(rows.inputs, slopes) + rows.base.missing


def noise_covariates(mean: np.ndarray, rows: Rows, learner_log_sd: np.ndarray) -> np.ndarray:
    """The noise may follow the predicted CBR, and the base's and the learner's errors."""
    return np.c_[mean, rows.base_log_sd, learner_log_sd]
