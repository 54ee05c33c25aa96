"""The distribution of CBR at every step of a route."""

from dataclasses import dataclass

import numpy as np

from cbr_gis.alignment import Route
from cbr_gis.stats.distribution import CbrDistribution


@dataclass(frozen=True)
class Errors:
    """How the errors of a profile go together, in ln CBR. Arrays have a column for each step.

    The error is the sum of four independent parts: a new sample's own, that of the ground between holes, that of the
    ground at the holes, and one common to the whole job. Between steps i and j, a part has the correlation
    exp(−|lag[i] − lag[j]|).
    """

    variance: np.ndarray
    lag: np.ndarray
    spacing: float
    """Of the pits, in metres."""
    residual_nugget: float
    """What is left of the first part for a sample whose index tests are known."""
    residual_share: float
    """The share of the third part that such a sample's CBR would show, since its index tests have shown the rest."""


@dataclass(frozen=True)
class RouteProfile:
    """`edges` are distances, one more than there are steps. The other arrays have a row for each step."""

    route: Route
    strip: str
    edges: np.ndarray
    distribution: CbrDistribution
    """Of a new test in the weakest layer, and in the weakest strip unless `strip` names one."""
    remaining: CbrDistribution
    """The same for the ground that is left once the soft spots are dug out."""
    usual: CbrDistribution
    """One row: this road's ground far from any pit."""
    unit: np.ndarray
    """The ground unit that is left."""
    gap: np.ndarray
    """Whether the step is far from any sample of the ground that is left."""
    evidence: np.ndarray
    earthworks: np.ndarray
    errors: Errors
