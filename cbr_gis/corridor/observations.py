"""What the samples in the depth window say, in the form that the corridor model reads.

ln CBR = soil value + residual. Index tests show the soil value; a CBR result shows the sum.
"""

from __future__ import annotations

from dataclasses import dataclass, replace
from functools import cached_property
from typing import TYPE_CHECKING

import numpy as np

from cbr_gis.corridor.line import APART

if TYPE_CHECKING:
    from cbr_gis.soil.model import SoilValues

_LEAST_EXPLAINED = 0.05
_LEVEL_SD = 3.0


@dataclass(frozen=True)
class Results:
    """CBR results in ln CBR of the mapped kind, a row for each sample. NaN where it has none."""

    value: np.ndarray
    noise: np.ndarray
    """The variance added by converting another kind of test. Zero for a test of the mapped kind."""
    shared: np.ndarray
    """(rows, kinds): the standard deviation of the error that all conversions of one kind have in common."""

    def __getitem__(self, rows: np.ndarray) -> Results:
        return Results(self.value[rows], self.noise[rows], self.shared[rows])

    @property
    def direct(self) -> np.ndarray:
        """Which rows are tests of the mapped kind."""
        return ~np.isnan(self.value) & (self.noise == 0)


@dataclass(frozen=True)
class Observations:
    """A row for each sample that says anything, sorted by place. Values are ln CBR less `level`."""

    place: np.ndarray
    offset: np.ndarray
    soil: np.ndarray
    soil_noise: np.ndarray
    unusual: np.ndarray
    results: Results
    trend: np.ndarray
    """(rows, covariates), scaled so that each coefficient is a standard normal before the data."""
    level: float
    soil_sd: float
    """How much soil values vary over the job."""
    residual_sd: float
    """How far the soil model usually misses."""
    bias_sd: float
    """How far it may miss on average, before any result in the depth window is seen."""

    @classmethod
    def of(
        cls,
        place: np.ndarray,
        offset: np.ndarray,
        values: SoilValues,
        results: Results,
        trend: np.ndarray,
        residual_sd: float,
        bias_sd: float,
    ) -> Observations:
        """Gather the evidence. Every argument up to `trend` has a row for each sample."""
        means, missing = values.mean[values.informed], values.missing[values.informed]
        level = float(np.mean(means if len(means) else values.mean)) if len(place) else 0.0
        variance = float(means.var() + missing.mean()) + 1e-6 if len(means) else 1.0
        # A prediction from few inputs is drawn towards the average. Undo that, and call it noise instead: otherwise
        # a pit with one poor test would count as firm evidence of average ground.
        explained = 1 - values.missing / variance
        informed = values.informed & (explained > _LEAST_EXPLAINED)
        explained = np.where(informed, explained, np.nan)
        unusual = np.where(informed, values.unusual, 0.0)
        everything = cls(
            place,
            np.nan_to_num(offset).round(),
            (values.mean - level) / explained,
            variance * (1 - explained) / explained,
            unusual,
            replace(results, value=results.value - level),
            trend,
            level,
            float(np.sqrt(variance)) if informed.any() else 0.0,
            residual_sd,
            bias_sd,
        )
        order = np.lexsort((everything.offset, place.round()))
        return everything[order[(informed | ~np.isnan(results.value))[order]]]

    def __getitem__(self, rows: np.ndarray) -> Observations:
        per_row = ("place", "offset", "soil", "soil_noise", "unusual", "results", "trend")
        return replace(self, **{name: getattr(self, name)[rows] for name in per_row})

    @cached_property
    def hole(self) -> np.ndarray:
        """Each row's hole, counted from one. Samples within a metre of each other are of one hole."""
        moved = (np.diff(self.place.round(), prepend=np.nan) != 0) | (np.diff(self.offset, prepend=np.nan) != 0)
        return np.cumsum(moved)

    @cached_property
    def nodes(self) -> np.ndarray:
        """The place of each hole, with an empty one far beyond each end."""
        places = np.maximum.accumulate(self.hole_mean(self.place)[1:-1])
        return np.r_[-APART, places, places.max(initial=0) + 1e6 * APART]

    @cached_property
    def node_offset(self) -> np.ndarray:
        """How far each hole lies from the centreline."""
        return np.abs(self.hole_mean(self.offset))

    @cached_property
    def effects(self) -> tuple[np.ndarray, np.ndarray]:
        """How each job-wide unknown shows in the soil value and in the result of each row."""
        both = self.ground_effects(self.trend)
        soil = both * np.r_[1, 0, np.ones(self.trend.shape[1])]
        return np.c_[soil, 0 * self.results.shared], np.c_[both, self.results.shared]

    def ground_effects(self, trend: np.ndarray) -> np.ndarray:
        """The job-wide unknowns that belong to the ground: mean soil value, mean residual and covariates."""
        return np.c_[np.full(len(trend), _LEVEL_SD), np.full(len(trend), self.bias_sd), trend]

    def hole_mean(self, values: np.ndarray) -> np.ndarray:
        """The mean of a row value at each node; zero at the two empty ones."""
        size = self.hole.max(initial=0) + 2
        return np.bincount(self.hole, values, size) / np.bincount(self.hole, minlength=size).clip(1)
