"""K nearest neighbours with inverse-distance weights. K is chosen by leave-one-out error."""

import numpy as np
from scipy.spatial import KDTree

NEIGHBOURS = (3, 5, 8, 12, 20, 30)
# Added to every distance, in standard deviations: soils with the same index tests still differ in CBR, so one exact
# match must not take all the weight.
SOFTENING = 0.1


def fit(x: np.ndarray, y: np.ndarray, params: dict, seed: int) -> dict[str, np.ndarray]:
    """`params` may fix `n_neighbors`."""
    from sklearn.neighbors import NearestNeighbors

    choices = np.unique(np.minimum(params.get("n_neighbors", NEIGHBOURS), len(y) - 1))
    distances, rows = NearestNeighbors(n_neighbors=choices[-1]).fit(x).kneighbors()  # leaves each row itself out
    errors = [np.mean((y - _moments(distances[:, :k], y[rows[:, :k]])[0]) ** 2) for k in choices]
    return {"x": x, "y": y, "k": np.array(choices[np.argmin(errors)]), "variance": np.array(max(min(errors), 1e-4))}


def predict(state: dict[str, np.ndarray], x: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    """The spread is half the neighbours' own and half the overall error, since a few neighbours may agree by luck."""
    distances, rows = KDTree(state["x"]).query(x, k=np.arange(int(state["k"])) + 1)
    mean, variance = _moments(distances, state["y"][rows])
    return mean, np.sqrt((variance + state["variance"]) / 2)


def _moments(distances: np.ndarray, values: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    weights = 1 / (distances + SOFTENING)
    mean = np.average(values, axis=1, weights=weights)
    return mean, np.average((values - mean[:, None]) ** 2, axis=1, weights=weights)
