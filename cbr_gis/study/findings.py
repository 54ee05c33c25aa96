"""Everything that a study found."""

from dataclasses import dataclass

import pandas as pd

from cbr_gis.settings import Settings
from cbr_gis.soil.model import SoilModel
from cbr_gis.study.correlations import Correlation
from cbr_gis.study.dataset import Dataset
from cbr_gis.study.divisions import Clusters
from cbr_gis.study.learning import LearningCurve
from cbr_gis.study.plan import Plan
from cbr_gis.study.trials import Trial
from cbr_gis.study.tuning import Tuning


@dataclass(frozen=True)
class Findings:
    """`predictions` and `metrics` are the two CSV files; predictions keep the row labels of `data.table`."""

    data: Dataset
    cbr_label: str
    settings: Settings
    plan: Plan
    descriptions: dict[str, str]  # of each fitted method
    correlations: list[Correlation]
    remarks: dict[str, str]  # what was not run, or not in full, and why
    clusters: Clusters
    trials: list[Trial]
    predictions: pd.DataFrame
    metrics: pd.DataFrame
    standings: pd.DataFrame
    comparison: pd.DataFrame  # R² and MAE of the four probabilistic models, a row for each fold
    tuning: Tuning | None
    curve: LearningCurve | None
    model: SoilModel  # the recommended method, fitted on every test
    effects: pd.DataFrame  # its SHAP values for some of the tests

    @property
    def winner(self) -> str:
        return self.model.method

    def rows(self, method: str, split: str = "grouped", subset: str = "test") -> pd.DataFrame:
        rows = self.predictions
        return rows[(rows["method"] == method) & (rows["split"] == split) & (rows["subset"] == subset)]

    def scores(self, split: str = "grouped", subset: str = "test") -> pd.DataFrame:
        """Metrics by method."""
        return self.metrics[(self.metrics["split"] == split) & (self.metrics["subset"] == subset)].set_index("method")

    def trial(self, method: str, split: str) -> Trial:
        """The one trial of a method on the kfold or fcm split."""
        return next(trial for trial in self.trials if (trial.method, trial.fold.split) == (method, split))
