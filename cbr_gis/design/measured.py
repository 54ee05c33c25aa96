"""The design CBR from test results alone, by the conventions in use. Each can be redone by hand.

`share` is the part of the results that must equal or exceed the answer: 0.9 asks for the statistical 10th percentile.
"""

from collections.abc import Callable
from typing import NamedTuple

import numpy as np
from scipy.special import ndtri


def linear(results: np.ndarray, share: float) -> float:
    """Sort the n results, and step (1 − share)(n − 1) places up from the lowest."""
    return float(np.interp((1 - share) * (len(results) - 1), np.arange(len(results)), np.sort(results)))


def rank(results: np.ndarray, share: float) -> float:
    """The result of rank (1 − share)(n + 1)."""
    return float(np.quantile(results, 1 - share, method="weibull"))


def exceedance(results: np.ndarray, share: float) -> float:
    """Plot each value against the share of results that equal or exceed it, and read off along straight lines."""
    values, counts = np.unique(results, return_counts=True)
    return float(np.interp(share, np.cumsum(counts[::-1]) / len(results), values[::-1]))


def normal(results: np.ndarray, share: float) -> float:
    """The mean less so many standard deviations. Scattered results take that to zero: the lowest then stands."""
    value = results.mean() - _deviations(share) * results.std(ddof=1)
    return float(value if value > 0 else results.min())


def _deviations(share: float) -> float:
    return round(float(ndtri(share)), 1)  # manuals print 1.3, not 1.282


class Convention(NamedTuple):
    """A way to take the percentile, and how to say it."""

    value: Callable[[np.ndarray, float], float]
    words: Callable[[float], str]


CONVENTIONS = {
    "linear": Convention(linear, lambda share: f"{1 - share:.3g} × (n − 1) places up from the lowest of n results"),
    "rank": Convention(rank, lambda share: f"the result of rank {1 - share:.3g} × (n + 1) among n"),
    "exceedance": Convention(exceedance, lambda share: f"the exceedance curve read at {100 * share:g}%"),
    "normal": Convention(normal, lambda share: f"the mean less {_deviations(share):g} standard deviations"),
}
