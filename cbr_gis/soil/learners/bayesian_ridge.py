"""Bayesian ridge regression: a straight-line fit whose spread grows away from the training soils."""

import numpy as np


def fit(x: np.ndarray, y: np.ndarray, params: dict, seed: int) -> dict[str, np.ndarray]:
    """`params` go to scikit-learn's BayesianRidge."""
    from sklearn.linear_model import BayesianRidge

    # Weak priors on both precisions. Without them, a few rows are fitted exactly and the noise is taken to be nil.
    priors = {"alpha_1": 1.0, "alpha_2": 0.1, "lambda_1": 1.0, "lambda_2": 0.05}
    model = BayesianRidge(**(priors | params)).fit(x, y)
    return {
        "centre": x.mean(axis=0),
        "slopes": model.coef_,
        "intercept": np.array(model.intercept_),
        "covariance": model.sigma_,
        "noise": np.array(1 / model.alpha_),
    }


def predict(state: dict[str, np.ndarray], x: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    away = x - state["centre"]
    variance = np.einsum("ij,ij->i", away @ state["covariance"], away)
    return x @ state["slopes"] + state["intercept"], np.sqrt(state["noise"] + variance.clip(min=0))
