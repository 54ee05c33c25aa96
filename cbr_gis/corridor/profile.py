"""The distribution of CBR at every step of a route."""

from dataclasses import dataclass
from enum import StrEnum

import numpy as np

from cbr_gis.alignment import Route
from cbr_gis.corridor.line import nearest_gap, usual_spacing
from cbr_gis.corridor.observations import Observations
from cbr_gis.stats.distribution import CbrDistribution

TESTED_WITHIN = 50.0
UNSAMPLED_BEYOND = (250.0, 750.0)
"""Ground is unsampled further from a pit than twice the usual spacing, kept within these limits."""


class Evidence(StrEnum):
    """What stands behind a step of the profile."""

    UNSAMPLED = "unsampled"
    INFERRED = "inferred"
    TESTED = "tested"


@dataclass(frozen=True)
class RouteProfile:
    """`edges` are distances, one more than there are steps. The other arrays have a row for each step."""

    route: Route
    edges: np.ndarray
    distribution: CbrDistribution
    evidence: np.ndarray
    earthworks: np.ndarray
    strip: str = ""
    remaining: CbrDistribution = None  # type: ignore[assignment]
    """The ground that is left once the soft spots are dug out."""
    depth: np.ndarray = None  # type: ignore[assignment]
    """Of the governing layer, below formation. NaN where no layer stands out."""
    usual: CbrDistribution = None  # type: ignore[assignment]
    """One row: this road's ground far from any pit."""


def middles(edges: np.ndarray) -> np.ndarray:
    """The middle of each step."""
    return (edges[:-1] + edges[1:]) / 2


def evidence_at(places: np.ndarray, seen: Observations, step: float) -> np.ndarray:
    """Whether each place is near a CBR test of the mapped kind, near any pit that says something, or neither."""
    tested = nearest_gap(places, np.sort(seen.place[seen.results.direct])) <= max(TESTED_WITHIN, step / 2)
    reach = np.clip(2 * usual_spacing(seen.place), *UNSAMPLED_BEYOND)
    sampled = nearest_gap(places, seen.nodes[1:-1]) <= max(reach, step / 2)
    return np.array(["unsampled", "inferred", "tested"], object)[np.maximum(sampled, 2 * tested)]
