"""The weakest of several layers or strips, when none is known exactly.

The least of correlated normals is taken to be normal, with the moments of Clark (1961), The Greatest of a Finite Set of
Random Variables. It is taken of the fitted structure, not of the readings, whose noise would bias it low.
"""

import numpy as np
from scipy.special import ndtr

_ABSENT = 5.0  # ln CBR: enough that a level which is not there is never the weakest


def governing_weights(
    mean: np.ndarray, covariance: np.ndarray, presence: np.ndarray, distinct: float
) -> tuple[np.ndarray, ...]:
    """As `weakest_weights`, among the levels that are present, where the variance between them is over `distinct`.

    Where it is well under, they are one population, and the result is for a level
    taken at random. `presence` runs from 0 to 1.
    """
    weights, shift, extra = weakest_weights(mean + _ABSENT * (1 - presence), covariance)
    share = presence / presence.sum(axis=1, keepdims=True)
    shown = np.einsum("pi,pi->p", share, mean**2) - np.einsum("pi,pi->p", share, mean) ** 2
    between = shown + np.einsum("pi,pii->p", share, covariance) - np.einsum("pi,pij,pj->p", share, covariance, share)

    apart = between**2 / (between**2 + distinct**2 + 1e-12)
    return (apart * weights.T + (1 - apart) * share.T).T, apart * shift, apart * extra + (1 - apart) * between


def weakest_weights(mean: np.ndarray, covariance: np.ndarray) -> tuple[np.ndarray, ...]:
    """Write the least of some variables as their weighted sum, a shift, and an independent error.

    Parameters
    ----------
    mean : (places, variables).
    covariance : (places, variables, variables).

    Returns
    -------
    weights : (places, variables), the chance that each is the least.
    shift, variance : of each place.

    Examples
    --------
    The least of two independent standard normals has mean −1/√π and variance 1 − 1/π.

    >>> weights, shift, variance = weakest_weights(np.zeros((1, 2)), np.eye(2)[None])
    >>> weights.tolist(), shift.round(3).tolist(), (variance + 0.5).round(3).tolist()
    ([[0.5, 0.5]], [-0.564], [0.682])
    """
    weights, shift, extra = np.zeros(mean.shape), np.zeros(len(mean)), np.zeros(len(mean))
    weights[:, 0] = 1
    for level in range(1, mean.shape[1]):
        difference = weights.copy()
        difference[:, level] -= 1
        spread = np.sqrt((np.einsum("pi,pij,pj->p", difference, covariance, difference) + extra).clip(1e-12))
        score = ((np.einsum("pi,pi->p", difference, mean) + shift) / spread).clip(-8, 8)
        # min(x, y) = x − max(x − y, 0), and the latter is split into its regression on x − y and what is left.
        chance, density = ndtr(score), np.exp(-(score**2) / 2) / np.sqrt(2 * np.pi)
        left = (score**2 + 1) * chance + score * density - (score * chance + density) ** 2 - chance**2
        weights -= chance[:, None] * difference
        shift = (1 - chance) * shift - spread * density
        extra = (1 - chance) ** 2 * extra + spread**2 * left.clip(0)
    return weights, shift, extra
