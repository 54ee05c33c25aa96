"""What a soil model says of each sample. Peat takes no part in the fit, and is always predicted to be weak."""

from dataclasses import dataclass
from typing import Protocol

import numpy as np
import pandas as pd
from numpy.typing import ArrayLike

from cbr_gis.soil.priors import PeatPrior
from cbr_gis.stats.distribution import CbrDistribution

LOG_RANGE = np.log([0.2, 200])


@dataclass(frozen=True)
class SoilValues:
    """What a soil model says of each row, in ln CBR. The variance sd² includes `missing` and `unusual`."""

    mean: np.ndarray
    sd: np.ndarray
    missing: np.ndarray
    """The variance that the row's missing inputs would have explained."""
    unusual: np.ndarray
    """The variance beyond that of an ordinary prediction, for a soil that the model knows little of."""
    informed: np.ndarray
    """Whether the row has any input that the model reads."""
    novel: np.ndarray
    """Whether the soil is unlike those that the model learned from."""

    @classmethod
    def nothing(cls, rows: int) -> "SoilValues":
        """Zeros, for rows of which nothing is known yet."""
        zeros, never = np.zeros(rows), np.zeros(rows, bool)
        return cls(zeros, zeros, zeros, zeros, never, never)

    def __getitem__(self, rows: np.ndarray) -> "SoilValues":
        return SoilValues(*(values[rows] for values in vars(self).values()))


class Predictor(Protocol):
    """A soil model that is ready to use: one that was fitted or loaded, or a published correlation."""

    @property
    def method(self) -> str: ...

    @property
    def kind(self) -> str:
        """The kind of CBR that it predicts."""

    @property
    def effort(self) -> str:
        """The compaction effort of its tests, if they stated one and only one."""

    @property
    def tests(self) -> int:
        """How many CBR tests it learned from, not counting those of its base."""

    @property
    def base(self) -> "Predictor | None":
        """The model whose errors it learned."""

    @property
    def inputs(self) -> list[str]:
        """Names of the inputs that can move a prediction."""

    @property
    def sd(self) -> float:
        """Its usual error, in ln CBR."""

    def values(self, table: pd.DataFrame) -> SoilValues:
        """What it says of each row, at the compaction effort that the row states."""

    def distribution(self, values: SoilValues) -> CbrDistribution:
        """The distribution that goes with `values`."""


def lineage(model: Predictor) -> list[Predictor]:
    """The model's bases, the first of them first, and then the model."""
    return [*(lineage(model.base) if model.base else []), model]


def peat_level(total: ArrayLike, tests: ArrayLike, prior: PeatPrior) -> tuple[np.ndarray, np.ndarray]:
    """The mean and sd of ln CBR for a new sample of peat, given the job's `tests` of peat and their `total` ln CBR."""
    variance = 1 / (prior.between_sd**-2 + np.asarray(tests) / prior.within_sd**2)
    mean = variance * (np.log(prior.cbr) / prior.between_sd**2 + np.asarray(total) / prior.within_sd**2)
    return np.minimum(mean, np.log(prior.highest_cbr)), np.sqrt(variance + prior.within_sd**2)


def with_peat(values: SoilValues, peat: np.ndarray, mean: ArrayLike, sd: ArrayLike, usual_sd: float) -> SoilValues:
    """The values, with `mean` and `sd` in the rows of `peat`."""
    of_peat = (mean, sd, 0.0, (np.square(sd) - usual_sd**2).clip(0), True, True)
    return SoilValues(*(np.where(peat, new, old) for new, old in zip(of_peat, vars(values).values(), strict=True)))
