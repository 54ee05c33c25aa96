"""The covariance of the Gaussian process, and its hyperparameters.

    k(x, x′) = level² + linear² u·u′ + curved² (1 + d) exp(−d),    u = relevance × x,    d = |u − u′| ÷ length

The last term is Matérn's of smoothness 3/2. It is expanded on a fixed number of centres (Nyström's method), so cost
is linear in the number of tests.
"""

from dataclasses import dataclass

import numpy as np
from scipy.linalg import cholesky, lapack
from scipy.optimize import minimize
from scipy.spatial.distance import cdist

from cbr_gis.soil.priors import KernelPrior

_CENTRES = 100
_BLOCK_ROWS, _BLOCKS = 160, 3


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
        best = minimize(cost, 0 * median, jac=True, method="L-BFGS-B", bounds=bounds, options={"ftol": 1e-7})
        linear, curved, length, _, *relevance = np.exp(median + prior.log_sd * best.x).tolist()
        centres = farthest_points(x, _CENTRES) * relevance / length
        whitening = inverse_root(matern(cdist(centres, centres)) + 1e-6 * np.eye(len(centres)))
        return cls(prior.level, linear, curved, length, np.array(relevance), centres, whitening)

    def features(self, x: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
        """Φ, such that k(x, x′) ≈ Φ Φ′; and the variance of each row that the centres leave out."""
        u = x * self.relevance
        curved = self.curved * matern(cdist(u / self.length, self.centres)) @ self.whitening
        left_out = (self.curved**2 - np.einsum("ij,ij->i", curved, curved)).clip(0)
        return np.c_[np.full(len(x), self.level), self.linear * u, curved], left_out


def matern(distance: np.ndarray) -> np.ndarray:
    return (1 + distance) * np.exp(-distance)


def inverse_root(matrix: np.ndarray) -> np.ndarray:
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
    root = inverse_root(level**2 + straight @ straight.T + curve + np.diag(noise))
    inverse = root @ root.T
    alpha = inverse @ y
    w = inverse - np.outer(alpha, alpha)

    by_linear = (straight * (w @ straight)).sum(axis=0)
    w_decay = w * decay
    by_length = (near * (w_decay @ near)).sum(axis=0) - w_decay.sum(axis=0) @ near**2
    gradient = np.r_[by_linear.sum(), (w * curve).sum(), -by_length.sum(), np.diag(w) @ noise, by_linear + by_length]
    return y @ alpha / 2 - np.log(np.diag(root)).sum(), gradient
