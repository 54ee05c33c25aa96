"""The boundaries of a route's design sections: found in its profile, or given and moved by the engineer."""

from __future__ import annotations

from typing import TYPE_CHECKING

import numpy as np

from cbr_gis.corridor.profile import Evidence, middles
from cbr_gis.design.changes import change_points, turning_points
from cbr_gis.design.limits import SAME_PLACE, distances_between, extent, typed_route
from cbr_gis.errors import InputError
from cbr_gis.locate.formation import Earthworks

if TYPE_CHECKING:
    from cbr_gis.alignment import Alignment
    from cbr_gis.chainage import Notation
    from cbr_gis.corridor.profile import RouteProfile
    from cbr_gis.design.decisions import Decision
    from cbr_gis.settings import Settings

STRONG_CBR = 30.0
"""Stronger ground changes no pavement, so differences above this make no boundary."""
SHORTEST_FILL = 0.2
"""As a part of the shortest section. Less high fill than this is designed with the ground on each side."""
DRIFT = 0.2
"""As a part of the shortest section: how far new data may shift a boundary that a decision still moves."""


def response(log_cbr: np.ndarray) -> np.ndarray:
    """What sections are made uniform in, and what the cumulative-difference curve adds up."""
    return np.minimum(log_cbr, np.log(STRONG_CBR))


def found_boundaries(
    profile: RouteProfile, dug: np.ndarray, share: float, settings: Settings, notation: Notation
) -> np.ndarray:
    """Distances that bound high fill and uniform lengths of ground, with both ends of the profile.

    Ground is uniform in the CBR that a `share` of it meets, since that sets the design. `dug` marks the steps in soft
    spots, which count as the ground on each side.
    """
    at, level = middles(profile.edges), response(np.log(profile.remaining.quantile(1 - share)))
    if not dug.all():
        level = np.interp(at, at[~dug], level[~dug])
    level = _level_across_gaps(level, profile.evidence == Evidence.UNSAMPLED)
    area = np.concatenate([[0], np.cumsum(level * np.diff(profile.edges))])
    marks = profile.route.marks(round_interval(max(settings.min_section / 10, settings.step), notation))[0]
    find = change_points if settings.sectioning == "changepoint" else turning_points

    on_fill = np.diff(profile.earthworks == Earthworks.HIGH_FILL, prepend=False, append=False)
    fills = profile.edges[np.flatnonzero(on_fill)].reshape(-1, 2)
    fills = fills[np.diff(fills).ravel() >= SHORTEST_FILL * settings.min_section - 1e-6]
    ends = np.concatenate([profile.edges[:1], fills.ravel(), profile.edges[-1:]])
    bounds = [ends]
    for start, end in ends.reshape(-1, 2):
        if end - start >= settings.min_section:
            edges = _with_ends(marks, start, end)
            means = np.diff(np.interp(edges, profile.edges, area)) / np.diff(edges)
            bounds.append(edges[find(edges, _centring(means), settings.min_section)])
    return np.unique(np.concatenate(bounds))


def _level_across_gaps(level: np.ndarray, unsampled: np.ndarray) -> np.ndarray:
    """Give each unsampled run its lowest level throughout.

    A slope across a gap is only interpolation. It should make no boundary there, nor carry a strong section into it.
    """
    starts = np.flatnonzero(np.diff(unsampled, prepend=~unsampled[0]))
    lowest = np.minimum.reduceat(level, starts).repeat(np.diff(starts, append=len(level)))
    return np.where(unsampled, lowest, level)


def _centring(means: np.ndarray) -> np.ndarray:
    """Add a trace of the smoothed level. A section then centres on a short pocket, whichever way the road runs."""
    weights = np.bartlett(23)
    return means + 1e-3 * np.convolve(np.pad(means, 11, mode="edge"), weights / weights.sum(), "valid")


def round_interval(metres: float, notation: Notation) -> float:
    """The longest interval up to `metres` that is 1, 2 or 5 times a power of ten in the notation's unit."""
    unit = notation.metres_per_unit
    decade = unit * 10 ** np.floor(np.log10(metres / unit) + 1e-9)
    return float(max(factor * decade for factor in (1, 2, 5) if factor * decade <= metres * (1 + 1e-6)))


def read_boundaries(entries: tuple[str, ...], road: Alignment, notation: Notation) -> dict[str, list[float]]:
    """By route name, the distances of the boundaries that `--boundary` gives."""
    given: dict[str, list[float]] = {}
    for entry in entries:
        route, text = typed_route("--boundary", entry, road)
        chainage = notation.parse(text)
        near = distances_between(route, chainage - SAME_PLACE / 2, chainage + SAME_PLACE / 2)[0]
        if np.isnan(near):
            raise InputError(f"--boundary {text} is not a chainage of route {route.name}, {extent(route, notation)}.")
        given.setdefault(route.name, []).append(float(np.nan_to_num(route.distance_at(chainage), nan=near)))
    return given


def own_boundaries(profile: RouteProfile, distances: list[float]) -> np.ndarray:
    """The boundaries of a route that is split only where `--boundary` says."""
    return _with_ends(np.array(distances), profile.edges[0], profile.edges[-1])


def move_boundaries(
    bounds: np.ndarray, decisions: list[Decision], profile: RouteProfile, reach: float, notation: Notation
) -> np.ndarray:
    """Add and move boundaries in the order decided. Every other one stays.

    One that new data have shifted by up to `reach` is still moved, unless the engineer put it there.
    """
    decided = set[float]()
    for each in decisions:
        gaps, replaced = np.abs(bounds - each.replaces), ""
        movable = gaps <= np.where(np.isin(bounds, list(decided)), SAME_PLACE, reach)
        movable[[0, -1]] = False
        if movable.any():
            moved = np.where(movable, gaps, np.inf).argmin()
            replaced = f"boundary at {notation.format(float(profile.route.chainage_at(bounds[moved])))}"
            if gaps[moved] > SAME_PLACE:
                each.outcomes.append(f"no boundary is at {each.entry.replaces} now, so the {replaced} was moved")
            bounds = np.delete(bounds, moved)
        elif each.entry.replaces:
            each.outcomes.append(f"no boundary is at {each.entry.replaces} now, so this one was added and none moved")
        bounds, each.start = _adding(bounds, each.start)
        each.end = each.start
        decided.add(each.start)
        each.record(profile.strip, replaced)
    return bounds


def adopt_lengths(
    bounds: np.ndarray, decisions: list[Decision], kept: list[float]
) -> tuple[np.ndarray, list[Decision | None]]:
    """Make each adopted length a section, and say which decision sets each section. A later one overrides.

    Within such a length, only the `kept` boundaries stay.
    """
    spans = []
    for each in decisions:
        bounds, start = _adding(bounds, each.start)
        bounds, end = _adding(bounds, each.end)
        bounds = bounds[(bounds <= start) | (bounds >= end) | np.isin(bounds, kept)]
        spans.append((start, end))
    setting = np.full(len(bounds) - 1, None)
    for each, span in zip(decisions, spans, strict=True):
        setting[slice(*np.searchsorted(middles(bounds), span))] = each
    return bounds, setting.tolist()


def _adding(bounds: np.ndarray, distance: float) -> tuple[np.ndarray, float]:
    """The boundaries with one more, and its place: that of one which is there already, to within a metre."""
    nearest = float(bounds[np.abs(bounds - distance).argmin()])
    return (bounds, nearest) if abs(nearest - distance) < SAME_PLACE else (np.union1d(bounds, [distance]), distance)


def _with_ends(distances: np.ndarray, start: float, end: float) -> np.ndarray:
    inside = distances[(distances > start + SAME_PLACE / 2) & (distances < end - SAME_PLACE / 2)]
    return np.concatenate([[start], np.unique(inside), [end]])
