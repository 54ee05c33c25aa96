"""Effective CBR: that of uniform ground which is as stiff as a layer of one material on deep ground of another."""

from collections.abc import Callable
from functools import cache

import numpy as np
from numpy.typing import ArrayLike

from cbr_gis.design.rules import DesignRule
from cbr_gis.works.pavement.elastic import surface_modulus
from cbr_gis.works.pavement.search import least

WHEEL_RADIUS = 0.1508  # metres: 40 kN at 0.56 MPa
POISSON = 0.35
_THINNEST, _THICKEST = 0.02, 10.0


def effective_cbr(rule: DesignRule, cbr: ArrayLike, top: ArrayLike, thickness: ArrayLike) -> np.ndarray:
    """The CBR on top of `thickness` metres of CBR `top`, laid on ground of `cbr`, rounded down to a tenth.

    With no thickness or no material, it is the ground's own.

    >>> from cbr_gis.design.rules import load_rule
    >>> from cbr_gis.settings import Settings
    >>> effective_cbr(load_rule(Settings(design_rule="irc37")), 8, 20, [0, 0.15, 0.5]).tolist()
    [8.0, 11.7, 15.0]
    """
    cbr, top, thickness = np.broadcast_arrays(*(np.asarray(each, float) for each in (cbr, top, thickness)))
    laid = (thickness >= _THINNEST) & (top > 0) & (cbr > 0)
    ground, material, effective = cbr[laid], top[laid], cbr.copy()
    if laid.any():
        found = (_cube_root if rule.layered == "cube-root" else _elastic)(rule, ground, material, thickness[laid])
        # Neither rounding nor the rule's cap on the modulus may make a layer seem weaker than both materials.
        effective[laid] = np.maximum(np.floor(10 * found + 1e-3) / 10, np.minimum(ground, material))
    return effective


def thickness_for_cbr(
    rule: DesignRule, cbr: ArrayLike, top: ArrayLike, target: ArrayLike, step: float = 0.025, most: float = 2.0
) -> np.ndarray:
    """The least multiple of `step` metres whose effective CBR reaches `target`; NaN if `most` metres fall short."""
    cbr, top, target = np.broadcast_arrays(cbr, top, target)
    choices = (step * np.arange(int(most / step + 1e-9) + 1)).round(6)
    found = least(choices, lambda thickness: effective_cbr(rule, cbr, top, thickness) >= target, cbr.shape)
    return np.where(cbr >= target, 0.0, found)


def _cube_root(_: DesignRule, cbr: np.ndarray, top: np.ndarray, thickness: np.ndarray) -> np.ndarray:
    part = np.minimum(thickness, 1.0)
    return (part * np.cbrt(top) + (1 - part) * np.cbrt(cbr)) ** 3


def _elastic(rule: DesignRule, cbr: np.ndarray, top: np.ndarray, thickness: np.ndarray) -> np.ndarray:
    upper, lower = rule.uncapped_modulus(top), rule.uncapped_modulus(cbr)
    return rule.cbr_of(lower * np.exp(_stiffening()(np.log(thickness), np.log(upper / lower))))


@cache
def _stiffening() -> Callable[[np.ndarray, np.ndarray], np.ndarray]:
    """Burmister's chart, in logarithms: by how much a layer stiffens the ground, by its thickness and modular ratio.

    Reading it is far quicker than solving each case, and within 0.05% of it.
    """
    from scipy.interpolate import RectBivariateSpline

    thicknesses, ratios = np.geomspace(_THINNEST, _THICKEST, 24), np.geomspace(1e-4, 1e4, 49)
    moduli = np.column_stack([ratios, np.ones_like(ratios)])
    chart = [surface_modulus(moduli, [each], POISSON, WHEEL_RADIUS) for each in thicknesses]
    return RectBivariateSpline(np.log(thicknesses), np.log(ratios), np.log(chart)).ev
