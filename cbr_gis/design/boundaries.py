"""The limits of a route's design sections: found in its profile, or given by the engineer."""

from __future__ import annotations

from typing import TYPE_CHECKING

import numpy as np

from cbr_gis.design.changes import change_points, turning_points
from cbr_gis.errors import InputError

if TYPE_CHECKING:
    from cbr_gis.alignment import Alignment, Route
    from cbr_gis.chainage import Notation
    from cbr_gis.corridor.profile import RouteProfile
    from cbr_gis.settings import Settings

STRONG_CBR = 30.0
"""Stronger ground changes no pavement, so differences above this make no boundary."""
_AT_END = 0.5  # metres: a chainage typed to the nearest metre still means the end of the route


def response(log_cbr: np.ndarray) -> np.ndarray:
    """What sections are made uniform in, and what the cumulative-difference curve adds up."""
    return np.minimum(log_cbr, np.log(STRONG_CBR))


def found_boundaries(profile: RouteProfile, settings: Settings, notation: Notation) -> np.ndarray:
    """Distances that bound uniform sections, with both ends of the route. They lie on round chainages."""
    interval = round_interval(max(settings.min_section / 10, settings.step), notation)
    edges = _with_ends(profile.route.marks(interval)[0], profile.route)
    level = _level_across_gaps(response(profile.distribution.log_mean), profile.evidence == "unsampled")
    area = np.cumsum(level * np.diff(profile.edges))
    means = np.diff(np.interp(edges, profile.edges, np.concatenate([[0], area]))) / np.diff(edges)
    find = change_points if settings.sectioning == "changepoint" else turning_points
    return edges[find(edges, means, settings.min_section)]


def _level_across_gaps(level: np.ndarray, unsampled: np.ndarray) -> np.ndarray:
    """Give each unsampled run its lowest level throughout.

    A slope across a gap is only interpolation. It should make no boundary there, nor carry a strong section into it.
    """
    starts = np.flatnonzero(np.diff(unsampled, prepend=~unsampled[0]))
    lowest = np.minimum.reduceat(level, starts).repeat(np.diff(starts, append=len(level)))
    return np.where(unsampled, lowest, level)


def round_interval(metres: float, notation: Notation) -> float:
    """The longest interval up to `metres` that is 1, 2 or 5 times a power of ten in the notation's unit."""
    unit = notation.describe()["metres_per_unit"]
    decade = unit * 10 ** np.floor(np.log10(metres / unit) + 1e-9)
    return float(max(factor * decade for factor in (1, 2, 5) if factor * decade <= metres * (1 + 1e-6)))


def own_boundaries(route: Route, settings: Settings, notation: Notation) -> np.ndarray | None:
    """Distances of the engineer's boundaries on a route, with both its ends; None if there are none."""
    typed = [text for name, text in _entries(settings) if name in ("", route.name)]
    if not typed:
        return None
    chainages = np.array([notation.parse(text) for text in typed])
    ends = route.chainage_at(np.array([0, route.length]))
    distances = np.where(np.abs(chainages[:, None] - ends).min(axis=1) <= _AT_END, 0, route.distance_at(chainages))
    for text, distance in zip(typed, distances, strict=True):
        if np.isnan(distance):
            raise InputError(
                f"--boundary {text} is not a chainage of route {route.name}, which runs from "
                f"{notation.format(ends[0])} to {notation.format(ends[1])}"
                + (" with a station equation." if len(route.equations) else ".")
            )
    return _with_ends(distances, route)


def check_boundaries(alignment: Alignment, settings: Settings, notation: Notation) -> None:
    """Refuse a boundary that belongs to no route, or to no one route, before any work is done."""
    names = [route.name for route in alignment.routes]
    for name, text in _entries(settings):
        if name and name not in names:
            raise InputError(f"--boundary {name}={text} names no route. The routes are {', '.join(names[:20])}.")
        if not name and len(names) > 1:
            raise InputError(f"--boundary {text} could be on any route. Name one, as in {names[0]}={text}.")
    for route in alignment.routes:
        own_boundaries(route, settings, notation)


def _entries(settings: Settings) -> list[tuple[str, str]]:
    parts = (entry.rpartition("=") for entry in settings.boundary)
    return [(name.strip(), text.strip()) for name, _, text in parts]


def _with_ends(distances: np.ndarray, route: Route) -> np.ndarray:
    inside = distances[(distances > _AT_END) & (distances < route.length - _AT_END)]
    return np.concatenate([[0], np.unique(inside), [route.length]])
