"""The CBR that most of a length's ground is predicted to meet, and the weak pockets that fall far short of it."""

from types import SimpleNamespace
from typing import Any, NamedTuple

import numpy as np
from numpy.typing import ArrayLike

from cbr_gis.corridor.profile import RouteProfile
from cbr_gis.design.change_points import WORTHWHILE
from cbr_gis.design.rules import DesignRule
from cbr_gis.ground.extents import REACH, halfway
from cbr_gis.ground.findings import Source
from cbr_gis.ground.runs import middles, runs, tidy
from cbr_gis.ground.soils import BELOW_A_BOUND, PRESUMED_CBR, TOO_SOFT_CBR, Unit
from cbr_gis.locate.formation import Earthworks

LOWEST_CBR = BELOW_A_BOUND * TOO_SOFT_CBR
"""Ground that is too soft to test."""
HIGHEST_IF_SOFT = 2.0
"""Soft clay has under 40 kPa as it lies, whatever a recompacted specimen of it gives."""
_TRACE = 1e-9  # not zero, so that a length which is all designed apart still has a figure


class Pocket(NamedTuple):
    """A length that is weaker than the design around it. `cause` is the sample that sets its `cbr`, if one does."""

    start: float
    end: float
    cbr: float
    cause: Any


class SectionGround:
    """The ground of each section. A step across a boundary counts in part on each side."""

    def __init__(self, profile: RouteProfile, bounds: np.ndarray) -> None:
        edges = np.union1d(profile.edges, bounds)
        self._sections = len(bounds) - 1
        self._section = np.searchsorted(bounds[1:-1], edges[:-1], side="right")
        self._step = np.searchsorted(profile.edges[1:-1], edges[:-1], side="right")
        self._length, self._remaining = np.diff(edges), profile.remaining

    def mean(self, values: np.ndarray) -> np.ndarray:
        """Along each section, of a value for each step."""
        return self._total(self._length * values[self._step]) / self._total(self._length)

    def design_cbr(self, rule: DesignRule, apart: np.ndarray | None = None, known: ArrayLike = np.nan) -> np.ndarray:
        """The highest of the rule's values that enough of each section meets, but for steps that are `apart`.

        A section's `known` figure stands, unless it is NaN.
        """
        wanted = np.broadcast_to(np.isnan(known), self._sections)
        section, step, length = (each[wanted[self._section]] for each in (self._section, self._step, self._length))
        values, ground = rule.design_values, self._remaining[step]
        weight = length if apart is None else length * np.where(apart[step], _TRACE, 1)
        allowed = (1 - rule.share) * np.bincount(section, weight, self._sections)
        met, unmet = np.zeros(self._sections, int), np.full(self._sections, len(values))
        while (unmet - met > 1).any():
            trial = (met + unmet) // 2
            enough = np.bincount(section, weight * ground.cdf(values[trial][section]), self._sections) <= allowed
            met, unmet = np.where(enough, trial, met), np.where(enough, unmet, trial)
        return np.where(wanted, values[met], known)

    def _total(self, values: np.ndarray) -> np.ndarray:
        return np.bincount(self._section, values, self._sections)


def logged_weak(profile: RouteProfile) -> np.ndarray:
    """The steps in soft clay or swelling soil."""
    return (profile.unit == Unit.SOFT) | (profile.unit == Unit.EXPANSIVE)


def weak_pockets(
    profile: RouteProfile, evidence: dict[str, np.ndarray], around: np.ndarray, rule: DesignRule, shortest: float
) -> list[Pocket]:
    """The lengths whose log or result is below the design CBR `around` each step by the factor `WORTHWHILE`.

    A sample or log with no CBR test counts as the median that is predicted for it. A weak sample stands for the road
    halfway to the next hole on each side. No pocket is shorter than `shortest`.
    """
    edges, logged, own = profile.edges, logged_weak(profile), np.full(len(around), np.inf)
    if logged.any():
        bounds = np.union1d([0, len(logged)], runs(logged))
        own = np.where(logged, SectionGround(profile, edges[bounds]).design_cbr(rule).repeat(np.diff(bounds)), np.inf)
        own = own.clip(TOO_SOFT_CBR, np.where(profile.unit == Unit.SOFT, HIGHEST_IF_SOFT, np.inf))

    at, near = evidence["distance"], ~(np.abs(evidence["offset"]) > REACH)
    here = np.searchsorted(edges[1:-1], at)
    # A prediction does not outweigh a log that gives a presumed figure, whether its own or that of a nearer hole.
    predicted = ~np.isin(evidence["unit"], list(PRESUMED_CBR)) & (profile.unit[here] != Unit.ROCK)
    # A bound above the threshold shows only that the ground is no better than its number.
    result = evidence["cbr"] / np.where(evidence["bounded"] & ~evidence["weak"], BELOW_A_BOUND, 1)
    measured = evidence["weak"] | evidence["measured"]
    cbr = np.select([measured, predicted], [result, evidence["predicted"].clip(TOO_SOFT_CBR)], np.nan)
    stays = near & ~evidence["stripped"] & ~evidence["dug_out"]
    far = np.flatnonzero(stays & (WORTHWHILE * cbr < around[here]))
    start, end = halfway(at[near & (evidence["source"] != Source.PROBE)], at[far])
    span = np.nan_to_num(evidence["span"][far]) / 2
    start, end = np.minimum(start, at[far] - span), np.maximum(end, at[far] + span)
    cause, first = np.full(len(around), -1), np.searchsorted(middles(edges), start)
    last = np.maximum(np.searchsorted(middles(edges), end), np.searchsorted(edges[:-1], at[far], "right"))
    for row, low, high in zip(far, first, last, strict=True):
        steps = slice(min(low, high - 1), high * bool(edges[-1] >= at[row] or low < high))
        cause[steps] = np.where(cbr[row] < own[steps], row, cause[steps])
        own[steps] = np.minimum(own[steps], cbr[row])

    on_ground = profile.earthworks != Earthworks.HIGH_FILL
    failing = (WORTHWHILE * np.maximum(own, TOO_SOFT_CBR) < around) & on_ground
    pockets = []
    for low, high in runs(tidy(failing, on_ground, edges, shortest)):
        step = low + int(np.where(failing, own, np.inf)[low:high].argmin())
        result = finding(evidence, cause[step]) if cause[step] >= 0 else None
        pockets.append(Pocket(edges[low], edges[high], tenths_down(own[step]) if result else own[step], result))
    return pockets


def finding(evidence: dict[str, np.ndarray], row: int) -> Any:
    """One row of a strip's `design_evidence`."""
    return SimpleNamespace(**{name: values[row] for name, values in evidence.items()})


def tenths_down(cbr: float) -> float:
    """A result as a design CBR.

    >>> tenths_down(3.29), tenths_down(0.05)
    (3.2, 0.05)
    """
    return float(np.floor(cbr * 10 + 1e-6) / 10) if cbr >= 0.1 else float(cbr)
