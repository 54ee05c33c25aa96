"""A Gaussian process with a linear, a Matérn and a noise term: the winner of Verma et al. (2023), here on ln CBR.

scikit-learn's has no priors, which three tests need, and takes cubic time, which 20,000 cannot have. Here the
hyperparameters come from blocks of rows, and the weights from all rows through a fixed number of centres.
"""

from typing import Any

import numpy as np
from scipy.linalg import cho_solve, cholesky, lapack, solve_triangular
from scipy.optimize import minimize
from scipy.spatial.distance import cdist

from cbr_gis.soil.learners import State

_CENTRES = 150
_BLOCK_ROWS, _BLOCKS = 130, 3
_LEVEL_SD = 1.0
_LEAST_NOISE = 0.05

# Median and log spread of the priors: size of the linear, Matérn and noise terms in ln CBR; Matérn length in standard
# deviations; and the relevance of each input.
_PRIOR_MEDIAN = (0.5, 0.2, 0.35, 1.5)
_PRIOR_SPREAD = (0.8, 1.0, 0.7, 0.6)
_RELEVANCE_SPREAD = 0.6


def fit(x: np.ndarray, y: np.ndarray, params: dict[str, Any], seed: int) -> State:
    """Find the most probable hyperparameters, then the posterior of the weights."""
    order = np.random.default_rng(seed).permutation(len(y))
    chosen = order[: _BLOCK_ROWS * _BLOCKS]
    blocks = [(x[rows], y[rows]) for rows in np.array_split(chosen, -(-len(chosen) // _BLOCK_ROWS))]
    centre = np.r_[np.log(_PRIOR_MEDIAN), np.zeros(x.shape[1])]
    spread = np.r_[_PRIOR_SPREAD, np.full(x.shape[1], _RELEVANCE_SPREAD)]

    def cost(scores: np.ndarray) -> tuple[float, np.ndarray]:
        parts = [_block_cost(centre + spread * scores, *block) for block in blocks]
        return sum(part[0] for part in parts) + scores @ scores / 2, spread * sum(part[1] for part in parts) + scores

    bounds = [(-4, 4)] * len(centre)
    best = minimize(cost, 0 * centre, jac=True, method="L-BFGS-B", bounds=bounds, options={"ftol": 1e-4, "maxiter": 30})
    state = _hyperparameters(centre + spread * best.x)
    state["centres"] = x[order[:_CENTRES]] * state["relevance"] / state["length"]
    root = cholesky(_matern(cdist(state["centres"], state["centres"])) + 1e-6 * np.eye(len(state["centres"])), True)
    state["whiten"] = solve_triangular(root, np.eye(len(root)), lower=True).T

    basis = _basis(state, x)
    root = cholesky(basis.T @ basis / state["noise"] ** 2 + np.eye(basis.shape[1]), lower=True)
    state["weights"] = cho_solve((root, True), basis.T @ y / state["noise"] ** 2)
    state["doubt"] = solve_triangular(root, np.eye(len(root)), lower=True).T
    return state


def predict(state: State, x: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    """Mean and standard deviation of a new test."""
    basis = _basis(state, x)
    beyond_centres = state["curved"] ** 2 - (basis[:, 1 + x.shape[1] :] ** 2).sum(axis=1)
    variance = ((basis @ state["doubt"]) ** 2).sum(axis=1) + beyond_centres.clip(0) + state["noise"] ** 2
    return basis @ state["weights"], np.sqrt(variance)


def _hyperparameters(logs: np.ndarray) -> State:
    linear, curved, noise, length = np.exp(logs[:4])
    values = {"linear": linear, "curved": curved, "noise": np.hypot(noise, _LEAST_NOISE), "length": length}
    relevance = np.exp(logs[4:]) / np.sqrt(len(logs) - 4)
    return {name: np.array(value) for name, value in values.items()} | {"relevance": relevance}


def _matern(distance: np.ndarray) -> np.ndarray:
    """Smoothness 3/2."""
    return (1 + distance) * np.exp(-distance)


def _basis(state: State, x: np.ndarray) -> np.ndarray:
    """Features whose weights are independent standard normals under the prior."""
    scaled = x * state["relevance"]
    curved = _matern(cdist(scaled / state["length"], state["centres"])) @ state["whiten"]
    return np.c_[np.full(len(x), _LEVEL_SD), state["linear"] * scaled, state["curved"] * curved]


def _block_cost(logs: np.ndarray, x: np.ndarray, y: np.ndarray) -> tuple[float, np.ndarray]:
    """Negative log marginal likelihood, and its gradient in the logs of the hyperparameters."""
    hyper = _hyperparameters(logs)
    straight, near = x * hyper["relevance"] * hyper["linear"], x * hyper["relevance"] / hyper["length"]
    distance = cdist(near, near)
    decay = hyper["curved"] ** 2 * np.exp(-distance)
    curved = (1 + distance) * decay
    root = cholesky(_LEVEL_SD**2 + straight @ straight.T + curved + hyper["noise"] ** 2 * np.eye(len(y)), lower=True)
    half, _ = lapack.dtrtri(root, lower=True)
    inverse = half.T @ half
    alpha = inverse @ y
    pull = inverse - np.outer(alpha, alpha)

    by_linear = (straight * (pull @ straight)).sum(axis=0)
    pull_decay = pull * decay
    by_length = (near * (pull_decay @ near)).sum(axis=0) - pull_decay.sum(axis=0) @ near**2
    by_noise = np.trace(pull) * np.exp(2 * logs[2])
    gradient = np.r_[by_linear.sum(), (pull * curved).sum(), by_noise, -by_length.sum(), by_linear + by_length]
    return y @ alpha / 2 + np.log(np.diag(root)).sum(), gradient
