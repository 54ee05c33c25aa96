"""Burmister's theory of bonded elastic layers on a half-space, under circular wheel loads.

A load is a Hankel integral of waves. For one wave, a layer has two solutions that decay downwards and two that decay
upwards, so nothing overflows. The layers are stacked from the bottom, each turning the 2 × 2 flexibility of what lies
beneath it into that of its own top. Many structures are solved at once: one to each row of `moduli` and `thicknesses`.
Any consistent units will do. Tension, and deflection downwards, are positive.
"""

from collections.abc import Sequence
from typing import NamedTuple

import numpy as np
from numpy.typing import ArrayLike
from scipy.special import j0, j1

_GAUSS = np.polynomial.legendre.leggauss(6)
_DECAYED = 14.0
"""A wave is left out when its number times the top layer's thickness is above this."""


class Wheels(NamedTuple):
    """Equal wheels side by side. `centres` are measured across the road."""

    pressure: float
    radius: float
    centres: tuple[float, ...] = (0.0,)

    @classmethod
    def carrying(cls, load: float, pressure: float, centres: tuple[float, ...] = (0.0,)) -> "Wheels":
        """Wheels that each carry `load`."""
        return cls(pressure, float(np.sqrt(load / (np.pi * pressure))), centres)


class Response(NamedTuple):
    """What the wheels cause at the foot of each layer. The axes are structure, interface and point.

    `stress` is vertical. The strains are horizontal, along and across the road, and vertical, just above and just
    below the interface.
    """

    deflection: np.ndarray
    stress: np.ndarray
    along: np.ndarray
    across: np.ndarray
    above: np.ndarray
    below: np.ndarray


def response(
    moduli: ArrayLike, thicknesses: ArrayLike, poisson: ArrayLike, wheels: Wheels, points: Sequence[float] = (0.0,)
) -> Response:
    """The response at each interface, under `points` across the road. The last modulus is the half-space's.

    >>> strain = response([3000, 200, 62], [190, 480], 0.35, Wheels.carrying(20e3, 0.56, (0, 310)), [155])
    >>> round(1e6 * strain.along[0, 0, 0]), round(1e6 * strain.below[0, 1, 0])
    (146, -245)
    """
    moduli, thicknesses, poisson = _layers(moduli, thicknesses, poisson)
    radii = np.abs(np.subtract.outer(points, wheels.centres))
    waves, weights = _waves(thicknesses[:, 0], wheels.radius + radii.max())
    weights = weights * wheels.pressure * wheels.radius * j1(waves * wheels.radius)
    turns = waves[..., None, None] * radii
    vertical = j0(turns).sum(axis=-1) * weights[..., None]
    hoop = np.divide(j1(turns), turns, out=np.full(turns.shape, 0.5), where=turns > 0).sum(axis=-1) * weights[..., None]

    flexibilities, transfers = _stack(moduli, thicknesses, poisson, waves)
    traction, found = np.array([-1.0, 0.0])[:, None, None, None], []
    for flexibility, transfer in zip(flexibilities[1:], transfers, strict=True):
        traction = _times(transfer, traction)
        down, out = _times(flexibility, traction)[:, 0]
        terms = (down / waves, vertical), (traction[0, 0], vertical), (out, hoop), (out, vertical - hoop)
        found.append([np.einsum("sw,swp->sp", *term) for term in terms])
    deflection, stress, along, across = np.transpose(found, (1, 2, 0, 3))

    def vertical_strain(side: slice) -> np.ndarray:
        modulus, ratio = moduli[:, side, None], poisson[side, None]
        return (stress * (1 + ratio) * (1 - 2 * ratio) / modulus - ratio * (along + across)) / (1 - ratio)

    return Response(deflection, stress, along, across, vertical_strain(slice(-1)), vertical_strain(slice(1, None)))


def surface_modulus(moduli: ArrayLike, thicknesses: ArrayLike, poisson: ArrayLike, radius: float) -> np.ndarray:
    """The modulus of uniform ground that one wheel deflects as much as it does each structure.

    >>> surface_modulus([119.7, 66.6], [500], 0.35, 150.8).round(1).tolist()
    [105.0]
    """
    moduli, thicknesses, poisson = _layers(moduli, thicknesses, poisson)
    waves, weights = _waves(thicknesses[:, 0], radius)
    deflection = -_stack(moduli, thicknesses, poisson, waves)[0][0][0, 0]
    # Short waves feel only the top layer. Its own part is known to integrate to one, and the rest dies away quickly.
    relative = deflection * moduli[:, :1] / (2 * (1 - poisson[0] ** 2))
    return moduli[:, 0] / (1 + ((relative - 1) * j1(waves * radius) / waves * weights).sum(axis=1))


def _layers(moduli: ArrayLike, thicknesses: ArrayLike, poisson: ArrayLike) -> tuple[np.ndarray, ...]:
    moduli, thicknesses = np.atleast_2d(np.asarray(moduli, float), np.asarray(thicknesses, float))
    return moduli, thicknesses, np.broadcast_to(np.asarray(poisson, float), moduli.shape[1])


def _waves(top: np.ndarray, reach: float) -> tuple[np.ndarray, np.ndarray]:
    """Gauss points and weights. Panels are narrow near zero, where deep layers act, and never span a whole period."""
    widest = min(3.0, 1.5 * np.pi * top.min() / reach)
    edges = np.concatenate([[0], widest / 3.0 ** np.arange(4, 0, -1), np.arange(widest, _DECAYED + widest, widest)])
    half = np.diff(edges)[:, None] / 2
    return (edges[:-1, None] + half * (_GAUSS[0] + 1)).ravel() / top[:, None], (half * _GAUSS[1]).ravel() / top[:, None]


def _stack(
    moduli: np.ndarray, thicknesses: np.ndarray, poisson: np.ndarray, waves: np.ndarray
) -> tuple[list[np.ndarray], list[np.ndarray]]:
    """From the top down: the flexibility at the top of each layer, and how each passes traction to its foot."""
    softness, zero = (1 + poisson) / moduli, np.zeros((1, 1))
    moves, pulls = _downward(zero, poisson[-1])
    flexibilities, transfers = [softness[:, -1:] * _times(moves, _inverse(pulls))], []
    for layer in reversed(range(thicknesses.shape[1])):
        soft, beneath = softness[:, layer, None], flexibilities[-1]
        near, far = _downward(zero, poisson[layer]), _downward(waves * thicknesses[:, layer, None], poisson[layer])
        up_near, up_far = _mirrored(*near), _mirrored(*far)
        # What is reflected upwards makes the foot of the layer move with whatever lies beneath it.
        mismatch, cure = (soft * moves - _times(beneath, pulls) for moves, pulls in (far, up_near))
        reflected = -_times(_inverse(cure), mismatch)
        per_traction = _inverse(near[1] + _times(up_far[1], reflected))
        flexibilities.append(soft * _times(near[0] + _times(up_far[0], reflected), per_traction))
        transfers.append(_times(far[1] + _times(up_near[1], reflected), per_traction))
    return flexibilities[::-1], transfers[::-1]


def _downward(depth: np.ndarray, poisson: float) -> tuple[np.ndarray, np.ndarray]:
    """Displacement (down, outwards) and traction (normal, shear) of the two solutions that decay downwards."""
    one, decay = np.ones_like(depth), np.exp(-depth)
    moves = [[one, 2 - 4 * poisson + depth], [one, depth - 1]]
    pulls = [[-one, 2 * poisson - 1 - depth], [-one, 2 * poisson - depth]]
    return np.array(moves) * decay, np.array(pulls) * decay


def _mirrored(moves: np.ndarray, pulls: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    """The same solutions turned upside down, which reverses deflection and shear."""
    return np.array([-moves[0], moves[1]]), np.array([pulls[0], -pulls[1]])


# The matrices' own axes come first: NumPy's linear algebra is ten times slower on a great many that are so small.
def _times(left: np.ndarray, right: np.ndarray) -> np.ndarray:
    return left[:, :1] * right[0] + left[:, 1:] * right[1]


def _inverse(matrix: np.ndarray) -> np.ndarray:
    (a, b), (c, d) = matrix
    return np.array([[d, -b], [-c, a]]) / (a * d - b * c)
