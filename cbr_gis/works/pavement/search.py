"""The thinnest layer that will do, for many cases at once."""

from collections.abc import Callable

import numpy as np


def least(choices: np.ndarray, enough: Callable[[np.ndarray], np.ndarray], shape: tuple[int, ...]) -> np.ndarray:
    """For each case, the first of the ascending `choices` that is `enough`, or NaN. More must never be worse.

    >>> least(np.arange(10.0), lambda side: side**2 >= np.array([0, 10, 100]), (3,)).tolist()
    [0.0, 4.0, nan]
    """
    low, high = np.zeros(shape, int), np.full(shape, len(choices))
    while (unsettled := low < high).any():
        middle = np.minimum((low + high) // 2, len(choices) - 1)
        passed = enough(choices[middle])
        low, high = np.where(unsettled & ~passed, middle + 1, low), np.where(unsettled & passed, middle, high)
    return np.append(choices, np.nan)[low]
