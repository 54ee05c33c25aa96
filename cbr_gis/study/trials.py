"""Fit a method on a fold's training rows, and record its predictions for the training and the test rows."""

from dataclasses import dataclass

import numpy as np
import pandas as pd

from cbr_gis.study.correlations import Correlation
from cbr_gis.study.dataset import Dataset
from cbr_gis.study.divisions import Fold
from cbr_gis.study.method import BOUNDS, Forecast, Method

COLUMNS = (
    *("method", "split", "subset", "sample_id", "actual", "predicted"),
    *("fold", "source", "row", "group", "inputs", "screened", "threshold"),
    *BOUNDS,
    *("prob_low", "pit", "crps", "crps_ln"),
)


@dataclass(frozen=True)
class Trial:
    """`rows` are those of predictions.csv, labelled as in the study's table. `forecast` is of the test rows."""

    method: str
    fold: Fold
    rows: pd.DataFrame
    forecast: Forecast
    inputs: tuple[str, ...]
    chosen: dict[str, object]


def run_trial(method: Method, fold: Fold, data: Dataset, seed: int, score_training: bool = True) -> Trial:
    """The method is given the training rows to fit, and only index tests to predict from."""
    fitted = method.fit(data.training(fold), seed)
    subsets = {"train": fold.train, "test": fold.test} if score_training else {"test": fold.test}
    forecasts = {subset: fitted.forecast(data.without_results(labels)) for subset, labels in subsets.items()}
    rows = pd.concat(_rows(data, labels, forecasts[subset]).assign(subset=subset) for subset, labels in subsets.items())
    rows = rows.assign(method=method.name, split=fold.split, fold=fold.number, inputs=len(fitted.inputs))
    rows["screened"] = rows.index.isin(fitted.screened)
    return Trial(method.name, fold, rows.reindex(columns=COLUMNS), forecasts["test"], fitted.inputs, fitted.chosen)


def correlation_rows(correlation: Correlation, data: Dataset, folds: list[Fold]) -> pd.DataFrame:
    """A correlation is not fitted, so every test that has its inputs is a held-out row."""
    cbr = np.asarray(correlation.cbr(data.tests), float)
    known = np.isfinite(cbr)
    rows = _rows(data, data.tests.index[known], Forecast(cbr[known]))
    rows["fold"] = pd.concat(pd.Series(fold.number, fold.test) for fold in folds)[rows.index]
    rows = rows.assign(method=correlation.name, split="grouped", subset="test", screened=False)
    return rows.assign(inputs=len(correlation.inputs)).reindex(columns=COLUMNS)


def in_order(parts: list[pd.DataFrame]) -> pd.DataFrame:
    """One table, in which each method, split and subset is a block. Test rows are in the order of the file.

    It is rounded here, before it is scored, so that the metrics follow from the very numbers that are written.
    """
    rows = pd.concat(parts).round(6)
    blocks = [pd.factorize(rows[name])[0] for name in ("method", "split", "subset")]
    fold = rows["fold"].where(rows["subset"] == "train", 0)
    return rows.iloc[np.lexsort([rows.index, fold, *blocks[::-1]])]


def _rows(data: Dataset, labels: pd.Index, forecast: Forecast) -> pd.DataFrame:
    tests = data.tests.loc[labels]
    actual = tests["cbr"].to_numpy()
    rows = tests[["sample_id", "source", "row", "group"]].assign(actual=actual, threshold=data.threshold)
    return rows.assign(**forecast.columns(actual, data.threshold))
