"""From located samples and a soil model to the observations of the corridor model."""

from __future__ import annotations

from dataclasses import dataclass, replace
from typing import TYPE_CHECKING

import numpy as np
import pandas as pd

from cbr_gis.corridor.line import usual_spacing
from cbr_gis.corridor.observations import Observations, Results
from cbr_gis.soil.experience import is_peat
from cbr_gis.soil.holes import hole_numbers
from cbr_gis.soil.kinds import fit_relations, results_of

if TYPE_CHECKING:
    from cbr_gis.soil.model import SoilModel, SoilValues

_BIAS_SD = 0.45  # how far a soil model may be off on average in the depth window, at least
_LEAST_STRETCH = 100.0
_PEAT_NOISE, _OTHERS_TO_A_PEAT = 0.3**2, 3


@dataclass(frozen=True)
class Evidence:
    """The samples of a job. Arrays have a row for each row of `table`."""

    table: pd.DataFrame
    kind: str
    place: np.ndarray
    trend: np.ndarray

    def __getitem__(self, rows: np.ndarray) -> Evidence:
        return replace(self, table=self.table[rows], place=self.place[rows], trend=self.trend[rows])

    @property
    def cbr(self) -> np.ndarray:
        """Results of the mapped kind."""
        return results_of(self.table, self.kind).to_numpy()

    @property
    def used(self) -> np.ndarray:
        """Which rows lie on the road and in the depth window."""
        return (self.table["status"] == "used").to_numpy()

    def folds(self, count: int) -> np.ndarray:
        """Deal the stretches that hold a CBR test to folds in turn, so that neighbours differ. Other rows get -1.

        A stretch is about two pits long. A test with no place goes with its hole.
        """
        length = max(_LEAST_STRETCH, 2 * usual_spacing(self.place[self.used]))
        holes = pd.factorize(hole_numbers(self.table))[0]
        stretch = np.where(np.isnan(self.place), -1.0 - holes, self.place.round() // length)
        tested = np.unique(stretch[~np.isnan(self.cbr)])
        return np.where(np.isin(stretch, tested), np.searchsorted(tested, stretch) % count, -1)

    def observations(self, soil: SoilModel, values: SoilValues) -> Observations:
        """What the used rows say, given the soil model's `values` for every row."""
        used, offset = self.used, self.table["offset"].to_numpy()
        bias_sd = max(_BIAS_SD, soil.sd_ * (0.5 if soil.tests_ else 1))
        results, peat = self._results(), is_peat(self.table)
        if values.informed[used & ~peat].sum() < _OTHERS_TO_A_PEAT * peat[used].sum():
            # Peat would set the level of the soil values for the whole job, so it counts as a rough result instead.
            rough = peat & np.isnan(results.value)
            results.value[rough], results.noise[rough] = values.mean[rough], _PEAT_NOISE
            values = replace(values, informed=values.informed & ~peat)
        return Observations.of(
            self.place[used], offset[used], values[used], results[used], self.trend[used], soil.sd_, bias_sd
        )

    def _results(self) -> Results:
        """Each row's result of the mapped kind, or else its surest result of another kind, converted."""
        value, relations = np.log(self.cbr), fit_relations(self.table, self.kind)
        noise = np.where(np.isnan(value), np.inf, 0.0)
        shared = np.zeros((len(value), len(relations)))
        for column, relation in enumerate(relations):
            converted, variance = relation.convert(self.table)
            surer = variance < noise
            value[surer], noise[surer], shared[surer] = converted[surer], variance[surer], 0
            shared[surer, column] = relation.level_sd / relation.slope
        return Results(value, np.where(np.isinf(noise), 0, noise), shared)
