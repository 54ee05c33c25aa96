"""Kernel ridge regression with a Gaussian kernel. Width and ridge are chosen by leave-one-out error.

It is exact up to `CENTRES` rows. Beyond that the kernel is centred on a random subset (Nyström's method), so cost
grows in step with the rows.
"""

from typing import Any

import numpy as np
from scipy.spatial.distance import cdist

CENTRES = 400
SEARCH_ROWS = 1500
GAMMAS = (0.02, 0.08, 0.3, 1.2)  # each is divided by the number of inputs
RIDGES = np.logspace(-3, 2, 11)
_BLOCK = 4096


def fit(x: np.ndarray, y: np.ndarray, params: dict, seed: int) -> dict[str, np.ndarray]:
    """`params` may fix `gamma` and `alpha`, as scikit-learn's KernelRidge names them."""
    from sklearn.kernel_approximation import Nystroem
    from sklearn.linear_model import RidgeCV
    from sklearn.pipeline import make_pipeline

    def fitted(gamma: float, rows: np.ndarray) -> Any:
        kernel = Nystroem(gamma=gamma, n_components=min(len(rows), CENTRES), random_state=seed)
        return make_pipeline(kernel, RidgeCV(np.atleast_1d(params.get("alpha", RIDGES)))).fit(x[rows], y[rows])

    rows = np.random.default_rng(seed).permutation(len(y))
    gammas = np.atleast_1d(params.get("gamma", np.array(GAMMAS) / x.shape[1]))
    best = max((fitted(gamma, rows[:SEARCH_ROWS]) for gamma in gammas), key=lambda model: model[-1].best_score_)
    kernel, ridge = best if len(y) <= SEARCH_ROWS else fitted(best[0].gamma, rows)
    return {
        "centres": kernel.components_,
        "weights": kernel.normalization_.T @ ridge.coef_,
        "intercept": np.array(ridge.intercept_),
        "gamma": np.array(kernel.gamma),
        "sd": np.array(max(np.sqrt(-ridge.best_score_), 0.01)),
    }


def predict(state: dict[str, np.ndarray], x: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    """The method has no spread of its own, so every row gets the leave-one-out error."""
    mean = np.full(len(x), float(state["intercept"]))
    for start in range(0, len(x), _BLOCK):
        squared = cdist(x[start : start + _BLOCK], state["centres"], "sqeuclidean")
        mean[start : start + _BLOCK] += np.exp(-state["gamma"] * squared) @ state["weights"]
    return mean, np.full(len(x), float(state["sd"]))
