"""What the samples say, in the form that the corridor model reads.

ln CBR = soil value + residual. Index tests and descriptions show the soil value; a CBR result shows the sum.
"""

from dataclasses import dataclass, replace
from functools import cached_property
from typing import Any

import numpy as np

from cbr_gis.corridor.line import APART
from cbr_gis.corridor.results import Results
from cbr_gis.ground.soils import ORDER, PRESUMED_CBR, PRESUMED_SD, UNITS, Unit
from cbr_gis.soil.job import SoilFit
from cbr_gis.soil.values import SoilValues

_LEAST_EXPLAINED = 0.03
_LEAST_SOIL_SD = 0.15


@dataclass(frozen=True)
class Factor:
    """A way in which samples at one chainage differ: by layer, side, material, or the column that the user names."""

    name: str
    levels: tuple[Any, ...]
    """Names, or the depths of layers."""
    codes: np.ndarray
    """Each row's level; -1 where it is not stated."""
    correlation: np.ndarray
    """Between the levels' departures from the common ground."""
    strips: tuple[str, ...] = ()
    """The strip of each level, where each strip has levels of its own."""
    tested: bool = True
    """Whether enough CBR results show its levels for them to differ by more than their index tests and logs do."""

    def __getitem__(self, rows: np.ndarray) -> "Factor":
        return replace(self, codes=self.codes[rows])

    @property
    def membership(self) -> np.ndarray:
        """(rows, levels). A row of no stated level stands for their average."""
        size = len(self.levels)
        return np.vstack([np.eye(size), np.full(size, 1 / size)])[self.codes]


@dataclass(frozen=True)
class Places:
    """Where each sample lies."""

    position: np.ndarray
    hole: np.ndarray
    aside: np.ndarray
    """Metres beyond the edge of the road."""
    factors: tuple[Factor, ...]
    trend: np.ndarray
    """(rows, covariates), scaled so that each coefficient is a standard normal before the data."""
    unit: np.ndarray
    """Of each sample's own soil, as a position in `UNITS`."""
    any_aside: bool
    """Whether any sample of the job is, so that every part of it has the same terms."""

    def __getitem__(self, rows: np.ndarray) -> "Places":
        per_row = {name: getattr(self, name)[rows] for name in ("position", "hole", "aside", "trend", "unit")}
        return replace(self, factors=tuple(factor[rows] for factor in self.factors), **per_row)


@dataclass(frozen=True)
class Scales:
    """The level and spreads of a job, in ln CBR, against which the priors are set."""

    level: float
    soil_sd: float
    """How much soil values vary. Zero if no sample has one."""
    residual_sd: float
    """How far the soil model usually misses."""
    bias_sd: float
    """How far it may miss on average, before any result is seen."""
    unit_level: np.ndarray
    """For each unit, the residual that its description suggests before any of it is tested."""
    unit_sd: np.ndarray
    """How far it may be from that. Zero for a unit of which nothing is presumed."""

    @property
    def sd(self) -> float:
        """How much ln CBR varies over the job."""
        return float(np.hypot(self.soil_sd, self.residual_sd))

    @classmethod
    def of(cls, values: SoilValues, unit: np.ndarray, soil: SoilFit) -> "Scales":
        """From the soil values and units of the samples to be fitted."""
        known, unit_level, unit_sd = values[values.informed], np.zeros(len(UNITS)), np.zeros(len(UNITS))
        for each in np.unique(unit):
            if (presumed := PRESUMED_CBR.get(Unit(UNITS[each]))) is not None:
                unit_level[each] = min(np.log(presumed) - values.mean[unit == each].mean(), 0)
                unit_sd[each] = PRESUMED_SD
        if not len(known.mean):
            level, soil_sd = float(np.median(values.mean)) if len(values.mean) else 0.0, 0.0
        else:
            level = float(known.mean.mean())
            soil_sd = max(float(np.sqrt(known.mean.var() + known.missing.mean())), _LEAST_SOIL_SD)
        return cls(level, soil_sd, soil.sd, soil.bias_sd, unit_level, unit_sd)

    def unit_columns(self, unit: np.ndarray) -> np.ndarray:
        """The loadings of the presumed levels' errors."""
        return np.diag(self.unit_sd)[:, self.unit_sd > 0][unit]


@dataclass(frozen=True)
class Observations:
    """A row for each sample, in order of position. Values are ln CBR less their `level`, and NaN if absent."""

    row: np.ndarray
    """Of the table that they came from."""
    places: Places
    soil: np.ndarray
    soil_noise: np.ndarray
    """The variance of `soil` about the true soil value."""
    scatter: np.ndarray
    """The variance of this soil's residual, as a multiple of the usual."""
    results: Results
    scales: Scales

    @classmethod
    def of(cls, places: Places, values: SoilValues, results: Results, scales: Scales) -> "Observations":
        """Gather arrays that have a row for each sample. Those with no position come last."""
        # A prediction from few inputs is drawn towards the average. Undo that, and call it noise instead: otherwise
        # a pit with one poor test would count as firm evidence of average ground.
        variance = max(scales.soil_sd, _LEAST_SOIL_SD) ** 2
        explained = 1 - values.missing / variance
        explained = np.where(values.informed & (explained > _LEAST_EXPLAINED), explained, np.nan)
        own = np.where(np.isnan(explained), np.nan, values.sd**2 - values.missing)
        usual = np.nanmedian(own) if np.isfinite(own).any() else 1.0
        everything = cls(
            np.arange(len(own)),
            places,
            (values.mean - scales.level) / explained,
            variance * (1 - explained) / explained,
            np.nan_to_num(own / max(usual, 0.01), nan=1.0).clip(0.25, 25),
            replace(results, value=results.value - scales.level - scales.unit_level[places.unit]),
            scales,
        )
        return everything[np.lexsort((places.hole, places.position.round()))]

    def __getitem__(self, rows: np.ndarray) -> "Observations":
        per_row = ("row", "places", "soil", "soil_noise", "scatter", "results")
        return replace(self, **{name: getattr(self, name)[rows] for name in per_row})

    def __len__(self) -> int:
        return len(self.row)

    @property
    def level(self) -> np.ndarray:
        """What was taken from each result: the job's level, and that of its unit."""
        return self.scales.level + self.scales.unit_level[self.places.unit]

    @property
    def informative(self) -> np.ndarray:
        """Which rows say anything of CBR."""
        return ~np.isnan(self.soil) | ~np.isnan(self.results.value)

    @cached_property
    def node(self) -> np.ndarray:
        """Each row's node. There is one for each hole, and an empty one far beyond each end."""
        metres, hole = self.places.position.round(), self.places.hole
        return np.cumsum((np.diff(metres, prepend=np.nan) != 0) | (np.diff(hole, prepend=-1) != 0))

    @cached_property
    def nodes(self) -> np.ndarray:
        """The position of each node."""
        positions = np.maximum.accumulate(self.node_mean(self.places.position)[1:-1])
        return np.r_[-APART, positions, positions.max(initial=0) + 1e6 * APART]

    @cached_property
    def hole_units(self) -> tuple[np.ndarray, np.ndarray]:
        """The position of each hole that shows a unit, and the weakest that it shows."""
        known = self.places.unit != ORDER[Unit.UNKNOWN]
        nodes, first = np.unique(self.node[known], return_index=True)
        return self.nodes[nodes], np.minimum.reduceat(self.places.unit[known], first)

    def node_mean(self, values: np.ndarray) -> np.ndarray:
        """The mean of a row value at each node; zero at the two empty ones."""
        size = self.node.max(initial=0) + 2
        return np.bincount(self.node, values, size) / np.bincount(self.node, minlength=size).clip(1)
