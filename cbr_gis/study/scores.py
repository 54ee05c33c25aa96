"""Each method's metrics, and which is best. Only the table of predictions goes in, so anyone can redo the sums.

The indices are those of Verma et al. (2023), by their equation numbers, and of Díaz and Spagnoli (2024). One that is
undefined for the results given (R² when every CBR is the same, say) is NaN.
"""

from collections.abc import Mapping
from dataclasses import dataclass

import numpy as np
import pandas as pd
from numpy.typing import ArrayLike

from cbr_gis.stats.flagging import POSSIBLE
from cbr_gis.study.method import log_cbr

BAND = 0.2  # the ±20% of a20 and of the error plots
KEYS = ["method", "split", "subset"]
INTERVALS = {"90": ("cbr_p05", "cbr_p95"), "1sd": ("low_1sd", "high_1sd"), "2sd": ("low_2sd", "high_2sd")}
RESAMPLES = 2000
SMALL_GAIN = 0.03


@dataclass(frozen=True)
class Index:
    """How an index is shown, and its ideal value. The paper calls it an error if that is zero, or else a trend."""

    label: str
    name: str
    meaning: str
    ideal: float
    decimals: int


# Equations 15 to 25. The twelfth, performance strength, belongs to a model and not to one subset.
INDICES = {
    "r2": Index("R²", "Coefficient of determination", "The share of the variance in CBR that is explained", 1, 3),
    "adj_r2": Index("Adj. R²", "Adjusted R²", "R², less an allowance for the number of inputs", 1, 3),
    "r": Index("R", "Correlation coefficient", "How closely predicted and measured CBR rise together", 1, 3),
    "mae": Index("MAE", "Mean absolute error", "The average miss, in CBR points", 0, 2),
    "mape": Index("MAPE %", "Mean absolute percentage error", "The average miss, as a share of the result", 0, 1),
    "rmse": Index("RMSE", "Root mean square error", "An average miss that weighs large ones most", 0, 2),
    "vaf": Index("VAF %", "Variance accounted for", "As R², but blind to a constant bias", 100, 1),
    "ip": Index("Ip", "Performance index", "Adjusted R² + VAF ÷ 100 − RMSE, so often far below zero", 2, 2),
    "ioa": Index("IOA", "Index of agreement", "One, less the squared error as a share of the most possible", 1, 3),
    "ios": Index("IOS", "Index of scatter", "RMSE ÷ the mean prediction", 0, 3),
    "a20": Index("a20", "a20 index", "The share of predictions within 20% of the result", 1, 2),
}


def ratio(top: float, bottom: float) -> float:
    """A quotient, or NaN if the divisor is nil but for rounding."""
    return float(top / bottom) if abs(bottom) > 1e-12 else np.nan


def r_squared(actual: np.ndarray, predicted: np.ndarray) -> float:
    """Equation 15."""
    return 1 - ratio(np.mean((actual - predicted) ** 2), actual.var())


def relative_error(actual: ArrayLike, predicted: ArrayLike) -> np.ndarray:
    """Error as a share of the measured value. It is positive where the prediction is too high, the unsafe side."""
    return np.asarray(predicted) / np.asarray(actual) - 1


def indices(actual: np.ndarray, predicted: np.ndarray, inputs: float) -> dict[str, float]:
    """Equations 15 to 25, for a model with so many inputs. a20 is a share, since its stated ideal is 1.

    >>> round(indices(np.array([2.0, 4, 6]), np.array([2.0, 4, 9]), inputs=1)["rmse"], 3)
    1.732
    """
    n, error = len(actual), actual - predicted
    missed_by = np.abs(relative_error(actual, predicted))
    r2 = r_squared(actual, predicted)
    adj_r2 = 1 - (1 - r2) * (n - 1) / (n - inputs - 1) if n > inputs + 1 else np.nan
    rmse = float(np.sqrt(np.mean(error**2)))
    vaf = 100 * (1 - ratio(error.var(), actual.var()))
    covariance = np.mean((actual - actual.mean()) * (predicted - predicted.mean()))
    potential = np.abs(predicted - actual.mean()) + np.abs(actual - actual.mean())
    return {
        "r2": r2,
        "adj_r2": adj_r2,
        "r": ratio(covariance, actual.std() * predicted.std()),
        "mae": float(np.abs(error).mean()),
        "mape": float(100 * missed_by.mean()),
        "rmse": rmse,
        "vaf": vaf,
        "ip": adj_r2 + vaf / 100 - rmse,
        "ioa": 1 - ratio(np.sum(error**2), np.sum(potential**2)),
        "ios": ratio(rmse, predicted.mean()),
        "a20": float(np.mean(missed_by <= BAND + 1e-12)),  # exactly 20% is within, whatever the rounding
    }


def performance_strength(total: Mapping[str, float], train: Mapping[str, float], test: Mapping[str, float]) -> float:
    """Equation 26, where `total` holds the indices of the training and test rows together."""
    return ratio(total["ip"], ratio(train["adj_r2"], train["r2"]) + ratio(test["adj_r2"], test["r2"]))


def accuracy(name: str, value: float) -> float:
    """Equations 27 and 28, in percent.

    As printed they take absolute values, so that an RMSE of 2 or an R² of −1 would score 100%. Past the point where
    a worse index would score higher, the result is NaN.
    """
    ideal = INDICES[name].ideal
    share = value / ideal if ideal else 1 - abs(value / 100 if name == "mape" else value)
    return 100 * share if share >= 0 else np.nan


def overfitting_ratio(train_rmse: float, test_rmse: float) -> float:
    """Equation 29. It is infinite for a model that repeats its training results exactly."""
    return np.inf if train_rmse < 1e-9 < test_rmse else ratio(test_rmse, train_rmse)


def durbin_watson(residuals: np.ndarray) -> float:
    """Near 2 if each residual is independent of the one before; towards 0 if neighbours err alike."""
    return ratio(np.sum(np.diff(residuals) ** 2), np.sum(residuals**2)) if len(residuals) > 1 else np.nan


def rec_area(actual: np.ndarray, predicted: np.ndarray) -> float:
    """Area under the regression error characteristic curve, for tolerances from 0 to 100% of the measured CBR."""
    return float(1 - np.abs(relative_error(actual, predicted)).clip(max=1).mean())


def score(predictions: pd.DataFrame) -> pd.DataFrame:
    """A row of metrics for each method, split and subset. Folds are pooled."""
    rows = []
    for (method, split), both in predictions.groupby(["method", "split"], sort=False):
        subsets = {subset: _score_subset(part) for subset, part in both.groupby("subset", sort=False)}
        shared = {"sp": np.nan, "overfitting_ratio": np.nan}
        if len(subsets) == 2:
            train, test = subsets["train"], subsets["test"]
            shared["sp"] = performance_strength(_indices(both), train, test)
            shared["overfitting_ratio"] = overfitting_ratio(train["rmse"], test["rmse"])
        rows += [{"method": method, "split": split, "subset": name} | each | shared for name, each in subsets.items()]
    metrics = pd.DataFrame(rows)
    first = [*KEYS, "n", *INDICES, "sp", "overfitting_ratio"]
    return metrics[first + [name for name in metrics if name not in first]]


def cover_and_width(rows: pd.DataFrame) -> dict[str, float]:
    """For each interval, the share of results inside it and its mean width. NaN for a method with no intervals."""
    result: dict[str, float] = {}
    for name, (low, high) in INTERVALS.items():
        inside = rows["actual"].between(rows[low], rows[high]).astype(float).where(rows[low].notna())
        result |= {f"cover_{name}": inside.mean(), f"width_{name}": (rows[high] - rows[low]).mean()}
    return result


def cover_by_range(rows: pd.DataFrame) -> pd.DataFrame:
    """Cover and width overall and in the three ranges of measured CBR that Díaz and Spagnoli use."""
    cbr = rows["actual"]
    ranges = {
        "All": rows,
        "Below 20": rows[cbr < 20],
        "20 to 40": rows[cbr.between(20, 40)],
        "Above 40": rows[cbr > 40],
    }
    return pd.DataFrame([{"range": name, "n": len(part)} | cover_and_width(part) for name, part in ranges.items()])


def _indices(rows: pd.DataFrame) -> dict[str, float]:
    return indices(rows["actual"].to_numpy(), rows["predicted"].to_numpy(), rows["inputs"].max())


def _score_subset(rows: pd.DataFrame) -> dict[str, float]:
    actual, predicted = rows["actual"].to_numpy(), rows["predicted"].to_numpy()
    residuals = rows["actual"] - rows["predicted"]
    weak, called_weak = actual < rows["threshold"], predicted < rows["threshold"]
    has_intervals = rows["prob_low"].notna().all()
    return {
        "n": len(rows),
        **_indices(rows),
        "rec_auc": rec_area(actual, predicted),
        "residual_mean": residuals.mean(),
        "residual_median": residuals.median(),
        "residual_sd": residuals.std(),
        "durbin_watson": durbin_watson(residuals.to_numpy()),
        "r2_ln": r_squared(log_cbr(actual), log_cbr(predicted)),
        "crps": rows["crps"].mean(),
        "crps_ln": rows["crps_ln"].mean(),
        **cover_and_width(rows),
        "weak": weak.sum(),
        "weak_missed": (weak & ~called_weak).sum(),
        "weak_unflagged": (weak & (rows["prob_low"] < POSSIBLE)).sum() if has_intervals else np.nan,
        "false_alarms": (~weak & called_weak).sum(),
        "sound_flagged": (~weak & (rows["prob_low"] >= POSSIBLE)).sum() if has_intervals else np.nan,
        "weak_overrated": (weak & (predicted > actual)).sum(),
        "weak_ratio": (rows["predicted"] / rows["actual"])[weak].median(),
    }


def rank_models(metrics: pd.DataFrame) -> pd.DataFrame:
    """Ranking analysis. A model is a method on one split, and `metrics` has its train and test rows.

    On each index the best of s models scores s and the worst 1. Ties share their scores; an undefined index earns none.
    """

    def points(values: pd.Series, higher_is_better: bool) -> pd.Series:
        return values.round(9).rank(ascending=higher_is_better).fillna(0)

    by_subset = {name: rows.set_index(["method", "split"]) for name, rows in metrics.groupby("subset")}
    table = pd.DataFrame(
        {
            subset: sum(points(by_subset[subset][name], index.ideal > 0) for name, index in INDICES.items())
            for subset in ("train", "test")
        }
    )
    table["sp_score"] = points(by_subset["test"]["sp"], True)
    table["score"] = table.sum(axis=1)
    table["rank"] = table["score"].rank(ascending=False, method="min").astype(int)
    table = table.join(by_subset["test"][["sp", "overfitting_ratio"]])
    return table.sort_values("rank", kind="stable").reset_index()


def standings(held_out: pd.DataFrame, contenders: tuple[str, ...], seed: int) -> pd.DataFrame:
    """Every method with intervals, best first, by CRPS of ln CBR on the same held-out rows.

    The winner is the first of `contenders`, the default, unless another beats it by `SMALL_GAIN` and beyond chance.
    `behind` is how much more error a method has than the winner, as a share. `behind_low` and `behind_high` bound it
    with 90% confidence, from resampling whole groups.
    """
    scored = held_out.dropna(subset="crps_ln")
    by_group = scored.pivot_table(index="group", columns="method", values="crps_ln", aggfunc="sum", sort=False)
    totals = by_group.sum()
    draws, default = resampled(by_group, seed), contenders[0]
    # Each of several rivals has its chance to win by luck, so they share the one chance in twenty.
    sure = draws.lt(draws[default], axis=0).mean() > 1 - 0.05 / max(len(contenders) - 1, 1)
    better = totals[sure & (totals < (1 - SMALL_GAIN) * totals[default]) & totals.index.isin(contenders)]
    winner = better.idxmin() if len(better) else default
    behind = draws.div(draws[winner], axis=0) - 1
    table = pd.DataFrame(
        {
            "behind": totals / totals[winner] - 1,
            "behind_low": behind.quantile(0.05),
            "behind_high": behind.quantile(0.95),
            "winner": totals.index == winner,
        }
    )
    return table.sort_values("behind", kind="stable")


def resampled(by_group: pd.DataFrame, seed: int) -> pd.DataFrame:
    """The totals of each column, for many draws of the rows with replacement."""
    groups = len(by_group)
    return np.random.default_rng(seed).multinomial(groups, np.full(groups, 1 / groups), RESAMPLES) @ by_group
