"""How far a prediction may miss, learned from out-of-fold errors."""

from dataclasses import dataclass

import numpy as np
from scipy.optimize import minimize
from scipy.special import logsumexp, ndtri, stdtrit

LEAST_SD = 0.12
"""About the repeatability of the CBR test, in ln CBR. No prediction is surer."""

_PRIOR_SD, _PRIOR_TESTS = 0.55, 1.5
_MOVING_SD, _READY_TESTS = 0.25, 5.0  # what a ready model loses on another job, and how many tests its word is worth
# Before the data, the error does not change with the predicted CBR, and half follows the learners' own spreads.
_TILT_SPREAD, _OWN_SHARE, _OWN_SPREAD = 0.12, 0.5, 0.25
_TAIL = 6.0


@dataclass(frozen=True)
class Spread:
    """ln sd is linear in the prediction and in the log of each learner's own spread."""

    usual: float
    slopes: np.ndarray
    middle: float
    shifts: np.ndarray
    """The range of predictions that was seen. The tilt is not followed beyond it."""

    @classmethod
    def fit(
        cls, errors: np.ndarray, shift: np.ndarray, own: np.ndarray, holes: int, prior_sd: float | None
    ) -> "Spread":
        """`shift` is each prediction less the mean, and `own` is (learners, rows) of their standard deviations.

        The errors count as one test for each of their `holes`. `prior_sd` is the usual error of a ready model.
        """
        start, weight = (
            (_PRIOR_SD, _PRIOR_TESTS) if prior_sd is None else (np.hypot(prior_sd, _MOVING_SD), _READY_TESTS)
        )
        tests = holes + weight
        usual = np.sqrt((holes * (errors @ errors) / max(len(errors), 1) + weight * start**2) / tests)
        # That is itself an estimate, so widen it as Student would.
        usual = float(max(usual * stdtrit(tests, 0.95) / ndtri(0.95), LEAST_SD))
        if not own.size:
            return cls(usual, np.zeros(1 + len(own)), 0.0, np.zeros(2))

        signs = np.vstack([shift, np.log(own)])
        centred = signs - signs.mean(axis=1, keepdims=True)
        prior = np.r_[0, np.full(len(own), _OWN_SHARE / len(own))]
        spread = np.r_[_TILT_SPREAD, np.full(len(own), _OWN_SPREAD)]
        squares = (errors / usual) ** 2 + 0.01

        def cost(scores: np.ndarray) -> float:
            log_sd = scores[0] + (prior + spread * scores[1:]) @ centred
            misfit = (_TAIL + 1) / 2 * np.log1p(squares * np.exp(-2 * log_sd) / _TAIL)
            return np.sum(log_sd + misfit) + scores @ scores / 2

        bounds = [(-4, 4)] * (1 + len(prior))
        slopes = prior + spread * minimize(cost, np.zeros(len(bounds)), method="L-BFGS-B", bounds=bounds).x[1:]
        slopes[1:] = slopes[1:].clip(0)  # a learner's doubt never narrows the band
        middle = (logsumexp(2 * slopes @ signs) - np.log(len(errors))) / 2
        return cls(usual, slopes, float(middle), np.quantile(shift, [0.02, 0.98]))

    def at(self, shift: np.ndarray, own: np.ndarray) -> np.ndarray:
        """The standard deviation of each prediction."""
        log_ratio = self.slopes @ np.vstack([shift.clip(*self.shifts), np.log(own)]) - self.middle
        return (self.usual * np.exp(log_ratio.clip(-1, 1.5))).clip(LEAST_SD)
