"""The soil model of one job, in the form that the corridor model reads."""

from dataclasses import dataclass

import numpy as np
import pandas as pd

from cbr_gis.settings import Settings
from cbr_gis.soil.holes import borrow_index_tests
from cbr_gis.soil.kinds import results_of
from cbr_gis.soil.model import SoilModel
from cbr_gis.soil.training import choose_kind, describe_model, fit_soil_model, ready_model
from cbr_gis.soil.values import SoilValues
from cbr_gis.stats.distribution import CbrDistribution


@dataclass(frozen=True)
class SoilFit:
    """A soil model fitted to a job. Arrays have a row for each row of the job's table."""

    kind: str
    effort: str
    method: str
    calibrated: bool
    notes: tuple[str, ...]
    cbr: np.ndarray
    sd: float
    bias_sd: float
    values: SoilValues
    model: SoilModel
    table: pd.DataFrame
    settings: Settings

    def distribution(self, values: SoilValues) -> CbrDistribution:
        """The calibrated distribution that goes with `values`."""
        return self.model.distribution(values)

    def without(self, hidden: np.ndarray) -> SoilValues:
        """The values of every row, had the CBR of the `hidden` rows not been seen."""
        table = self.table.assign(**{f"cbr_{self.kind}": np.where(hidden, np.nan, self.cbr)})
        cbr = results_of(table, self.kind).to_numpy()
        if np.isnan(cbr).all() and not self.model.has_prior:
            return self.values
        return fit_soil_model(table, self.kind, self.settings, self.model.base).values(table, cbr)


def fit_soil(table: pd.DataFrame, settings: Settings) -> SoilFit:
    """Choose the kind of CBR to map, and learn it from the index tests of `table`."""
    base = ready_model(settings)
    kind, results = choose_kind(table, settings, base)
    cbr = results.to_numpy()
    filled = borrow_index_tests(table, ~np.isnan(cbr))[0]
    model = fit_soil_model(filled, kind, settings, base)
    bias_sd = max(0.45, model.sd_ * (0.5 if model.tests_ else 1))
    values = model.values(filled, cbr)
    return SoilFit(
        kind, "", describe_model(model), model.calibrated_, (), cbr, model.sd_, bias_sd, values, model, filled, settings
    )
