"""NGBoost's Normal without the frozen SciPy distribution, whose construction takes half the time of a small fit."""

from typing import ClassVar

import numpy as np
from ngboost.distns.normal import Normal, NormalLogScore
from ngboost.scores import LogScore


class LightLogScore(NormalLogScore, LogScore):
    """The negative log density, less its constant."""

    def score(self, y: np.ndarray) -> np.ndarray:
        return np.log(self.scale) + (y - self.loc) ** 2 / (2 * self._var)


class LightNormal(Normal):
    """Enough of a Normal to be fitted."""

    scores: ClassVar = [LightLogScore]

    def __init__(self, params: np.ndarray) -> None:
        self._params = params
        self.loc, self.scale = params[0], np.exp(params[1])
        self._var = self.scale**2
