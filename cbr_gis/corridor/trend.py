"""Covariates as columns of a trend in ln CBR."""

from __future__ import annotations

from dataclasses import dataclass
from typing import TYPE_CHECKING

import numpy as np

if TYPE_CHECKING:
    from cbr_gis.locate.covariates import Covariate

_SLOPE_SD, _CLASS_SD = 0.3, 0.5  # before the data: ln CBR for one standard deviation, and for one class
_MOST_CLASSES = 30


@dataclass(frozen=True)
class Trend:
    """One covariate, scaled by what it is at the pits."""

    covariate: Covariate
    at_pits: np.ndarray

    @classmethod
    def of(cls, covariate: Covariate, pits: np.ndarray) -> Trend:
        """`pits` are the coordinates of the samples in the depth window."""
        values = covariate.at(pits)
        return cls(covariate, values[~np.isnan(values)])

    @property
    def varies(self) -> bool:
        """Whether the pits can show any effect of it."""
        return len(np.unique(self.at_pits)) > 1

    def columns(self, xy: np.ndarray) -> np.ndarray:
        """(points, columns). Where the covariate has no data, or the point no position, it has no effect."""
        values, placed = np.full(len(xy), np.nan), np.isfinite(xy).all(axis=1)
        values[placed] = self.covariate.at(xy[placed])
        if self.covariate.categorical:
            classes, counts = np.unique(self.at_pits, return_counts=True)
            commonest = classes[np.argsort(-counts, kind="stable")[:_MOST_CLASSES]]
            # Classes that no pit lies in share a column that the data never touch, so the band widens there.
            others = ~np.isnan(values) & ~np.isin(values, commonest)
            return _CLASS_SD * np.c_[values[:, None] == commonest, others]
        values = values.clip(self.at_pits.min(), self.at_pits.max())
        return _SLOPE_SD * np.nan_to_num((values - self.at_pits.mean()) / self.at_pits.std())[:, None]


def trend_columns(trends: list[Trend], xy: np.ndarray) -> np.ndarray:
    """The columns of several trends, side by side."""
    return np.hstack([np.empty((len(xy), 0)), *(trend.columns(xy) for trend in trends)])
