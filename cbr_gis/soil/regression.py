"""Bayesian linear regression, y = Φw + ε with w ~ N(0, I), for heavy-tailed noise and censored results.

Each result is replaced by a normal pseudo-observation, and the two steps are repeated: fit the weights to the
pseudo-observations, then revise each of them against the fit.
"""

from dataclasses import dataclass

import numpy as np
from scipy.special import erfcx

from cbr_gis.soil.kernel import inverse_root

_MOST_SWEEPS = 7
_SETTLED = 0.003  # in ln CBR


@dataclass(frozen=True)
class Observations:
    """Normal observations of Φw."""

    value: np.ndarray
    variance: np.ndarray


@dataclass(frozen=True)
class Posterior:
    """w ~ N(mean, root rootᵀ)."""

    mean: np.ndarray
    root: np.ndarray

    @classmethod
    def fit(cls, features: np.ndarray, seen: Observations) -> "Posterior":
        """The precision is I + ΦᵀS⁻¹Φ, where S holds the observations' variances."""
        scaled = features / np.sqrt(seen.variance)[:, None]
        root = inverse_root(np.eye(features.shape[1]) + scaled.T @ scaled)
        return cls(root @ (root.T @ (features.T @ (seen.value / seen.variance))), root)

    def predict(self, features: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
        """The mean and variance of Φw."""
        whitened = features @ self.root
        return features @ self.mean, np.einsum("ij,ij->i", whitened, whitened)

    def leave_group_out(
        self, features: np.ndarray, seen: Observations, groups: np.ndarray, asked: np.ndarray, asked_groups: np.ndarray
    ) -> tuple[np.ndarray, np.ndarray]:
        """As `predict(asked)`, but for each row as if no observation of its own group had been made.

        Let a group's rows of S^-½ Φ root be U diag(s) Vᵀ, and its standardised residuals be r. By Woodbury's identity
        a row ψ of Φ root loses ψV diag(s ÷ (1 − s²)) Uᵀr of its mean, and gains |ψV diag(s ÷ √(1 − s²))|² of variance.
        """
        sd = np.sqrt(seen.variance)
        scaled, residual = features @ self.root / sd[:, None], (seen.value - features @ self.mean) / sd
        whitened = asked @ self.root
        mean, variance = asked @ self.mean, np.einsum("ij,ij->i", whitened, whitened)
        order = np.argsort(groups, kind="stable")
        names, starts, sizes = np.unique(groups[order], return_index=True, return_counts=True)
        for size in np.unique(sizes):  # groups of one size are solved together
            members = order[starts[sizes == size, None] + np.arange(size)]
            u, s, vt = np.linalg.svd(scaled[members], full_matrices=False)
            gain = s / (1 - s**2)
            shift = gain * np.einsum("gik,gi->gk", u, residual[members])
            rows = np.flatnonzero(np.isin(asked_groups, names[sizes == size]))
            group = np.searchsorted(names[sizes == size], asked_groups[rows])
            for k in range(s.shape[1]):
                along = np.einsum("ij,ij->i", whitened[rows], vt[group, k])
                mean[rows] -= along * shift[group, k]
                variance[rows] += along**2 * (gain * s)[group, k]
        return mean, variance


def pseudo_observations(
    features: np.ndarray, y: np.ndarray, bound: np.ndarray, variance: np.ndarray, dof: float, start: Observations
) -> Observations:
    """Normal observations that stand for results whose noise is Student's t, with `dof` degrees of freedom.

    `bound` is −1 where the result lies below y, +1 where it lies above, and 0 where it is y.
    """
    scale, seen, censored = variance * (dof - 2) / dof, start, bound != 0
    before = np.full(len(y), np.inf)
    for _ in range(_MOST_SWEEPS):
        mean, spread = Posterior.fit(features, seen).predict(features)
        if np.abs(mean - before).max(initial=0) < _SETTLED:
            break
        before = mean
        # The t is a scale mixture of normals. Given a residual r, its variance is (ν σ² + E r²) ÷ (ν + 1).
        residual = np.where(censored, (bound * (y - mean)).clip(0), y - mean)
        value, noise = y.copy(), (dof * scale + residual**2 + spread) / (dof + 1)
        # Expectation propagation: take a bound's own term out of the fit, and put back one with the right moments.
        remaining = 1 - spread / seen.variance
        cavity_mean, cavity_variance = seen.value + (mean - seen.value) / remaining, spread / remaining
        value[censored], noise[censored] = _censored(
            *(each[censored] for each in (y, bound, cavity_mean, cavity_variance, noise))
        )
        # Half a step, since many bounds that moved at once would overshoot.
        precision = (1 / noise + 1 / seen.variance) / 2
        seen = Observations((value / noise + seen.value / seen.variance) / 2 / precision, 1 / precision)
    return seen


def _censored(
    limit: np.ndarray, side: np.ndarray, mean: np.ndarray, variance: np.ndarray, noise: np.ndarray
) -> tuple[np.ndarray, np.ndarray]:
    """The observation that moves N(mean, variance) as far as does knowing that it, plus noise, is beyond `limit`.

    With T = variance + noise, z = side (mean − limit) ÷ √T and λ = φ(z) ÷ Φ(z), its value is
    mean + side √T ÷ (λ + z), and its variance is T ÷ (λ (λ + z)) − variance.
    """
    total = variance + noise
    z = (side * (mean - limit) / np.sqrt(total)).clip(-30, 6)
    ratio = np.sqrt(2 / np.pi) / erfcx(-z / np.sqrt(2))
    return mean + side * np.sqrt(total) / (ratio + z), total / (ratio * (ratio + z)) - variance
