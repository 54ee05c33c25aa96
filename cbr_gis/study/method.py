"""The one interface behind which every method is studied, those that cbr-gis offers, and a method's trial on a fold."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass, field, replace
from functools import partial

import numpy as np
import pandas as pd
from scipy.special import ndtr, ndtri, stdtrit

from cbr_gis.settings import METHODS
from cbr_gis.soil.model import SoilModel
from cbr_gis.soil.values import SoilValues
from cbr_gis.study.correlations import Correlation
from cbr_gis.study.dataset import Dataset, Fold

EVEN = (np.arange(100) + 0.5) / 100  # the middles of a hundred equal slices of probability
BOUNDS = {
    "cbr_p05": 0.05,
    "cbr_p95": 0.95,
    "low_1sd": ndtr(-1),
    "high_1sd": ndtr(1),
    "low_2sd": ndtr(-2),
    "high_2sd": ndtr(2),
}
LEVELS = np.array([*EVEN, *BOUNDS.values()])
LEAST_CBR = 0.1  # a method that works on raw CBR can go below zero, where there is no logarithm
BASELINE = "baseline-average"
_DESCRIPTIONS = {
    "blend": "Gaussian process that starts from what other sites showed; the default",
    "gpr": "Gaussian process on these tests alone",
    "ngboost": "Natural gradient boosting",
    "krr": "Kernel ridge regression",
    "knn": "Nearest neighbours, inverse-distance weights",
    "qrf": "Quantile regression forest",
    "bayesian-ridge": "Bayesian ridge regression",
    "nchrp": "The NCHRP 1-37A correlation, corrected by these tests",
}
COLUMNS = (
    *("method", "split", "subset", "sample_id", "actual", "predicted"),
    *("fold", "source", "row", "group", "inputs", "screened", "threshold"),
    *BOUNDS,
    *("prob_low", "pit", "crps", "crps_ln"),
)


@dataclass(frozen=True)
class Forecast:
    """A predicted CBR for each sample and, unless the method gives only that, its quantile at each of `LEVELS`."""

    point: np.ndarray
    quantiles: np.ndarray | None = None

    @classmethod
    def normal(cls, loc: np.ndarray, scale: np.ndarray) -> "Forecast":
        return cls(loc, loc[:, None] + ndtri(LEVELS) * scale[:, None])

    def columns(self, actual: np.ndarray, threshold: float) -> dict[str, np.ndarray]:
        """The columns of predictions.csv that depend on the forecast. `pit` is the chance given to a lower CBR."""
        if self.quantiles is None:
            return {"predicted": self.point}
        even, bounds = np.hsplit(self.quantiles, [len(EVEN)])
        return {
            "predicted": self.point,
            **dict(zip(BOUNDS, bounds.T, strict=True)),
            "prob_low": (even < threshold).mean(axis=1),
            "pit": (np.sign(actual[:, None] - even).mean(axis=1) + 1) / 2,
            "crps": crps(even, actual),
            "crps_ln": crps(log_cbr(even), log_cbr(actual)),
        }


Predictor = Callable[[np.ndarray], Forecast]


def log_cbr(cbr: np.ndarray) -> np.ndarray:
    return np.log(np.maximum(cbr, LEAST_CBR))


def crps(quantiles: np.ndarray, actual: np.ndarray) -> np.ndarray:
    """Continuous ranked probability score: twice the mean pinball loss over the levels `EVEN`.

    It is the absolute error of a forecast with no spread, and is least, on average, for an honest spread.
    """
    error = actual[:, None] - quantiles
    return 2 * np.maximum(EVEN * error, (EVEN - 1) * error).mean(axis=1)


@dataclass(frozen=True)
class Fitted:
    """A trained method: how it forecasts, the inputs it uses, the rows it screened out and the settings it chose."""

    forecast: Callable[[pd.DataFrame], Forecast]
    inputs: tuple[str, ...]
    screened: tuple[int, ...] = ()
    chosen: dict[str, object] = field(default_factory=dict)


@dataclass(frozen=True)
class Method:
    """`fit` takes training rows and a seed. The rows have `cbr` (NaN where there is no test) and `group`."""

    name: str
    description: str
    fit: Callable[[pd.DataFrame, int], Fitted]


def our_methods(names: Sequence[str] = METHODS) -> list[Method]:
    """Each `--method`, and the average that they must beat to be of any use."""
    ours = [Method(name, _DESCRIPTIONS[name], partial(_fit_soil_model, name)) for name in names]
    return [*ours, Method(BASELINE, "No index tests: the average and spread of the training results", _fit_average)]


def _fit_soil_model(name: str, training: pd.DataFrame, seed: int) -> Fitted:
    model = SoilModel(name, seed=seed).fit(training, training["cbr"], training["group"])
    # Every row's distribution has one shape, so its quantiles are found once, from a table of that shape.
    grid = np.linspace(-5, 5, 501)
    unit = model.fitted.distribution(replace(SoilValues.nothing(len(grid)), sd=np.ones(len(grid))))
    median, *scores = np.interp(ndtri([0.5, *LEVELS]), ndtri(unit.cdf(np.exp(grid))), grid)

    def forecast(table: pd.DataFrame) -> Forecast:
        values = model.values(table)
        return Forecast(
            np.exp(values.mean + values.sd * median), np.exp(values.mean[:, None] + values.sd[:, None] * scores)
        )

    return Fitted(forecast, tuple(model.inputs_))


def _fit_average(training: pd.DataFrame, seed: int) -> Fitted:
    logs = np.log(training["cbr"].dropna())
    mean, sd = logs.mean(), logs.std() * np.sqrt(1 + 1 / len(logs))

    def forecast(table: pd.DataFrame) -> Forecast:
        quantiles = np.exp(mean + sd * stdtrit(len(logs) - 1, LEVELS))
        return Forecast(np.full(len(table), np.exp(mean)), np.tile(quantiles, (len(table), 1)))

    return Fitted(forecast, ())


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
