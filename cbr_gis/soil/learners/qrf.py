"""Quantile regression forest (Meinshausen 2006).

A soil's distribution is that of the training results which share its leaves, each leaf weighing the same. Its mean
and spread are kept here; the soil model gives it tails that are calibrated out of fold.
"""

import numpy as np

from cbr_gis.soil.learners import trees

MOST_LEAVES = 256  # keeps the saved model small however many rows there are


def fit(x: np.ndarray, y: np.ndarray, params: dict, seed: int) -> dict[str, np.ndarray]:
    """`params` go to scikit-learn's RandomForestRegressor."""
    from sklearn.ensemble import RandomForestRegressor

    defaults = {
        "n_estimators": 25,  # for each of four folds
        "min_samples_leaf": int(np.clip(len(y) // 8, 1, 3)),
        "max_features": 0.7,
        "max_leaf_nodes": MOST_LEAVES,
        "max_samples": min(len(y), 4000),
    }
    forest = RandomForestRegressor(**(defaults | params), random_state=seed).fit(x, y)
    state = trees.pack(forest.estimators_)
    # Every training row counts in its leaf, whether or not that tree's bootstrap drew it.
    leaves = trees.leaves(state, x)
    results = np.repeat(y, leaves.shape[1])
    size = np.bincount(leaves.ravel()).clip(min=1)
    return state | {
        "leaf_mean": np.bincount(leaves.ravel(), results) / size,
        "leaf_square": np.bincount(leaves.ravel(), results**2) / size,
        "least_variance": np.array(max(0.05 * y.var(), 1e-4)),
    }


def predict(state: dict[str, np.ndarray], x: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    leaves = trees.leaves(state, x)
    mean = state["leaf_mean"][leaves].mean(axis=1)
    variance = state["leaf_square"][leaves].mean(axis=1) - mean**2
    return mean, np.sqrt(np.maximum(variance, state["least_variance"]))
