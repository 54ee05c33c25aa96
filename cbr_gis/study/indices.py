"""The performance indices of Verma et al. (2023), by their equation numbers, and those of Díaz and Spagnoli (2024).

An index that is undefined for the results given (R² when every CBR is the same, say) is NaN.
"""

from collections.abc import Mapping
from dataclasses import dataclass

import numpy as np
from numpy.typing import ArrayLike

BAND = 0.2  # the ±20% of a20 and of the error plots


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
