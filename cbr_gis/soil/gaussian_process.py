"""A Gaussian process for heavy-tailed noise and censored results. Its covariance is

    k(x, x′) = level² + linear² u·u′ + curved² (1 + d) exp(−d),    u = relevance × x,    d = |u − u′| ÷ length

The last term is Matérn's of smoothness 3/2. It is expanded on a fixed number of centres (Nyström's method), so the
process is a Bayesian linear regression, y = Φw + ε with w ~ N(0, I), whose cost is linear in the number of tests.

Each result is replaced by a normal pseudo-observation, and two steps are repeated: fit the weights to the
pseudo-observations, then revise each of them against the fit.
"""

from dataclasses import dataclass

import numpy as np
from scipy.linalg import cholesky, lapack
from scipy.optimize import minimize
from scipy.spatial.distance import cdist
from scipy.special import erfcx

from cbr_gis.soil.priors import KernelPrior

_CENTRES = 100
_BLOCK_ROWS, _BLOCKS = 160, 3
_MOST_SWEEPS = 7
_SETTLED = 0.003  # in ln CBR


@dataclass(frozen=True)
class Kernel:
    """`centres` are in units of u ÷ length, and `whitening` is the inverse Cholesky factor of their correlations."""

    level: float
    linear: float
    curved: float
    length: float
    relevance: np.ndarray
    centres: np.ndarray
    whitening: np.ndarray

    @classmethod
    def straight(cls, level: float, linear: float, inputs: int) -> "Kernel":
        """Bayesian linear regression."""
        return cls(level, linear, 0.0, 1.0, np.ones(inputs), np.empty((0, inputs)), np.empty((0, 0)))

    @classmethod
    def fit(cls, x: np.ndarray, y: np.ndarray, noise: np.ndarray, prior: KernelPrior) -> "Kernel":
        """The most probable hyperparameters, given each test's `noise` variance up to a common factor.

        The likelihood is that of a few blocks of rows, each taken at even steps through the tests.
        """
        if not x.shape[1]:
            return cls.straight(prior.level, 0.0, 0)
        count = -(-len(y) // _BLOCK_ROWS)
        blocks = [(x[start::count], y[start::count], noise[start::count]) for start in range(min(count, _BLOCKS))]
        median = np.log([prior.linear, prior.curved, prior.length, 1.0, *[x.shape[1] ** -0.5] * x.shape[1]])

        def cost(scores: np.ndarray) -> tuple[float, np.ndarray]:
            misfit, gradient = scores @ scores / 2, scores
            for block in blocks:
                more, slope = negative_log_likelihood(median + prior.log_sd * scores, prior.level, *block)
                misfit, gradient = misfit + more, gradient + prior.log_sd * slope
            return misfit, gradient

        bounds = [(-4, 4)] * len(median)
        best = minimize(cost, 0 * median, jac=True, method="L-BFGS-B", bounds=bounds, options={"ftol": 1e-6})
        linear, curved, length, _, *relevance = np.exp(median + prior.log_sd * best.x).tolist()
        centres = farthest_points(x, _CENTRES) * relevance / length
        whitening = _inverse_root(matern(cdist(centres, centres)) + 1e-6 * np.eye(len(centres)))
        return cls(prior.level, linear, curved, length, np.array(relevance), centres, whitening)

    def features(self, x: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
        """Φ, such that k(x, x′) ≈ Φ Φ′; and the variance of each row that the centres leave out."""
        u = x * self.relevance
        curved = self.curved * matern(cdist(u / self.length, self.centres)) @ self.whitening
        left_out = (self.curved**2 - np.einsum("ij,ij->i", curved, curved)).clip(0)
        return np.c_[np.full(len(x), self.level), self.linear * u, curved], left_out


def matern(distance: np.ndarray) -> np.ndarray:
    return (1 + distance) * np.exp(-distance)


def _inverse_root(matrix: np.ndarray) -> np.ndarray:
    """The upper triangular R for which R Rᵀ is the inverse of a positive definite matrix."""
    return lapack.dtrtri(cholesky(matrix, check_finite=False))[0] if len(matrix) else matrix


def farthest_points(x: np.ndarray, most: int) -> np.ndarray:
    """Distinct rows that cover all the rest: each is the farthest from those before it. Row order does not matter."""
    x = np.unique(x, axis=0)
    if len(x) <= most:
        return x
    chosen, nearest = [0], np.full(len(x), np.inf)
    while len(chosen) < most:
        nearest = np.minimum(nearest, cdist(x[chosen[-1:]], x)[0])
        chosen.append(int(nearest.round(6).argmax()))  # rounded, so that every processor breaks a tie alike
    return x[chosen]


def negative_log_likelihood(
    logs: np.ndarray, level: float, x: np.ndarray, y: np.ndarray, noise: np.ndarray
) -> tuple[float, np.ndarray]:
    """½ yᵀK⁻¹y + ½ ln|K|, and its gradient ½ tr(W ∂K), where W = K⁻¹ − K⁻¹y yᵀK⁻¹.

    `logs` are the logarithms of linear, curved, length, the factor on the noise's sd, and each relevance.
    """
    linear, curved, length, noise_factor = np.exp(logs[:4])
    u = x * np.exp(logs[4:])
    straight, near, noise = u * linear, u / length, noise * noise_factor**2
    distance = cdist(near, near)
    decay = curved**2 * np.exp(-distance)
    curve = (1 + distance) * decay
    root = _inverse_root(level**2 + straight @ straight.T + curve + np.diag(noise))
    inverse = root @ root.T
    alpha = inverse @ y
    w = inverse - np.outer(alpha, alpha)

    by_linear = (straight * (w @ straight)).sum(axis=0)
    w_decay = w * decay
    by_length = (near * (w_decay @ near)).sum(axis=0) - w_decay.sum(axis=0) @ near**2
    gradient = np.r_[by_linear.sum(), (w * curve).sum(), -by_length.sum(), np.diag(w) @ noise, by_linear + by_length]
    return y @ alpha / 2 - np.log(np.diag(root)).sum(), gradient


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
        root = _inverse_root(np.eye(features.shape[1]) + scaled.T @ scaled)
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
