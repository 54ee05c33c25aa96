"""Fit the width, tails and lean of a prediction's errors to results that were held out."""

from dataclasses import dataclass, replace

import numpy as np
from scipy.optimize import minimize
from scipy.special import ndtri

from cbr_gis.stats.distribution import CbrDistribution

_WEIGHTS = np.array([0.8, 0.2])
_USUAL_TAIL, _TAIL_SPREAD = 1.6, 0.35
_LEAN_SPREAD = 0.5
_TRUSTED_TESTS = 60  # before any result is seen, the band counts as having held nine in ten of this many
_NARROWEST = 0.98  # held-out results may widen a band, but a lucky few must not narrow it


@dataclass(frozen=True)
class ErrorShape:
    """Standardised errors as two normals: a core, and a tail `tail` times as wide that lies `lean` to one side."""

    width: float = 1.0
    tail: float = _USUAL_TAIL
    lean: float = 0.0

    @classmethod
    def fit(cls, held_out: CbrDistribution, log_cbr: np.ndarray, width_spread: float) -> "ErrorShape":
        """The most probable shape. `width_spread` is how far, as a log, the width is expected to stray from one."""

        def shape(scores: np.ndarray) -> ErrorShape:
            width, tail = np.exp(scores[:2] * [width_spread, _TAIL_SPREAD])
            return cls(float(width), float(_USUAL_TAIL * tail), float(_LEAN_SPREAD * scores[2]))

        def cost(scores: np.ndarray) -> float:
            mixture = shape(scores).apply(held_out)
            density = (
                mixture.weights / mixture.sds * np.exp(-(((log_cbr[:, None] - mixture.means) / mixture.sds) ** 2) / 2)
            )
            return scores @ scores / 2 - np.log(density.sum(axis=1) + 1e-12).sum()

        bounds = [(np.log(_NARROWEST) / width_spread, 8), (-np.log(_USUAL_TAIL) / _TAIL_SPREAD, 4), (-4, 4)]
        likeliest = shape(minimize(cost, np.zeros(3), method="L-BFGS-B", bounds=bounds, options={"ftol": 1e-6}).x)
        # Errors can have a shape that two normals cannot take. Whatever it is, the 90% band must hold.
        outside = np.sum(np.abs(likeliest.apply(held_out).cdf(np.exp(log_cbr)) - 0.5) > 0.45)
        missed = (outside + 0.1 * _TRUSTED_TESTS) / (len(log_cbr) + _TRUSTED_TESTS)
        return replace(likeliest, width=likeliest.width * max(1.0, float(ndtri(0.05) / ndtri(missed / 2))))

    def apply(self, plain: CbrDistribution) -> CbrDistribution:
        """Give every component this shape. The mean stays, and the spread is multiplied by `width`."""
        means, sds = self.lean * np.array([-_WEIGHTS[1], _WEIGHTS[0]]), np.array([1, self.tail])
        scale = self.width / np.sqrt(_WEIGHTS @ (means**2 + sds**2))
        return CbrDistribution(
            np.hstack([weight * plain.weights for weight in _WEIGHTS]),
            np.hstack([plain.means + scale * mean * plain.sds for mean in means]),
            np.hstack([scale * sd * plain.sds for sd in sds]),
        )
