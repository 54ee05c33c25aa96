"""The boundaries of a route's design sections: found in its ground and its profile, or given by the engineer."""

from itertools import pairwise

import numpy as np

from cbr_gis.alignment import Alignment
from cbr_gis.chainage import Notation, round_interval
from cbr_gis.corridor.profile import RouteProfile
from cbr_gis.design.change_points import WORTHWHILE, change_points, turning_points
from cbr_gis.design.decisions import Decision, Outcome
from cbr_gis.design.limits import SAME_PLACE, distances_between, extent, typed_route
from cbr_gis.errors import InputError
from cbr_gis.ground.runs import changes, middles, runs
from cbr_gis.ground.soils import TOO_SOFT_CBR, Unit
from cbr_gis.locate.formation import Earthworks
from cbr_gis.settings import Settings

STRONG_CBR = 30.0
"""Differences above this change no pavement, so they make no boundary. Nor do those in ground too soft to test."""
WITHIN_SCATTER = 0.45
"""Standard deviations of ln CBR. Lengths of very variable ground that differ by less are not told apart."""
SHORT = 0.2
"""As a part of the shortest section: the least rock or high fill that is a section, and how far new data may shift a
boundary that a decision still moves."""


def response(profile: RouteProfile, apart: np.ndarray, share: float) -> np.ndarray:
    """What sections are made uniform in: the ln CBR that a `share` of each step's ground meets.

    Steps that are designed `apart` count as the ground on each side. Each unit of a gap counts as its lowest, since a
    slope across it is only interpolation.
    """
    at, level = (
        middles(profile.edges),
        np.log(profile.remaining.quantile(1 - share).clip(TOO_SOFT_CBR, STRONG_CBR)),
    )
    if not apart.all():
        level = np.interp(at, at[~apart], level[~apart])
    bounds = np.union1d(changes(profile.gap), changes(profile.unit))
    return np.where(profile.gap, np.minimum.reduceat(level, bounds[:-1]).repeat(np.diff(bounds)), level)


def contacts(profile: RouteProfile, settings: Settings, notation: Notation) -> np.ndarray:
    """The boundaries that no CBR moves: the ends, the limits of rock and high fill, and between two long units."""
    edges, on_fill, shortest = profile.edges, profile.earthworks == Earthworks.HIGH_FILL, settings.min_section
    ends = np.array(runs(on_fill) + runs((profile.unit == Unit.ROCK) & ~on_fill), int).reshape(-1, 2)
    ends = ends[np.diff(edges[ends]).ravel() >= SHORT * shortest - 1e-6]
    at = np.union1d(changes(np.where(on_fill, "", profile.unit)), ends)
    long = np.diff(edges[at]) >= shortest - 1e-6
    between, marks = edges[np.setdiff1d(at[1:-1][long[:-1] & long[1:]], ends)], _marks(profile, settings, notation)
    bounds = np.union1d(edges[[0, -1]], edges[ends])
    for each in marks[np.searchsorted(middles(marks), between)] if len(marks) else ():
        if np.abs(bounds - each).min() >= shortest - 1e-3:
            bounds = np.union1d(bounds, [each])
    return bounds


def uniform_lengths(
    profile: RouteProfile,
    level: np.ndarray,
    fixed: np.ndarray,
    holes: np.ndarray,
    settings: Settings,
    notation: Notation,
) -> np.ndarray:
    """The `fixed` boundaries, and those between them at which the `response`, `level`, changes.

    A length with none of the `holes` is only the slope between two, and joins its like, unless it is a gap.
    """
    area, gaps = (np.r_[0, np.cumsum(each * np.diff(profile.edges))] for each in (level, profile.gap))
    marks, find = _marks(profile, settings, notation), change_points
    if settings.sectioning == "cumulative":
        find = turning_points
    blur = max(1.0, float(np.median(profile.remaining.log_sd)) * WITHIN_SCATTER / np.log(WORTHWHILE))
    bounds = [fixed]
    for start, end in pairwise(fixed):
        if end - start >= 2 * settings.min_section - 1e-3:
            edges = with_ends(marks, start, end)
            means = np.diff(np.interp(edges, profile.edges, area)) / np.diff(edges)
            found = edges[find(edges, _centring(means) / blur, settings.min_section)]
            while len(found) > 2:
                mean, gap = (np.diff(np.interp(found, profile.edges, each)) / np.diff(found) for each in (area, gaps))
                empty = (np.diff(np.searchsorted(holes, found)) == 0) & (gap < 0.5)
                step = np.where(empty[:-1] | empty[1:], np.abs(np.diff(mean)), np.inf)
                if np.isinf(step.min()):
                    break
                found = np.delete(found, 1 + step.argmin())
            bounds.append(found)
    return np.unique(np.concatenate(bounds))


def _marks(profile: RouteProfile, settings: Settings, notation: Notation) -> np.ndarray:
    """The round chainages on which a boundary may fall."""
    return profile.route.marks(round_interval(max(settings.min_section / 10, settings.step), notation))[0]


def _centring(means: np.ndarray) -> np.ndarray:
    """Add a trace of the smoothed level. A section then centres on a short pocket, whichever way the road runs."""
    weights = np.bartlett(23)
    return means + 1e-3 * np.convolve(np.pad(means, 11, mode="edge"), weights / weights.sum(), "valid")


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


def move_boundaries(
    bounds: np.ndarray,
    decisions: list[Decision],
    ends: np.ndarray,
    profile: RouteProfile,
    settings: Settings,
    notation: Notation,
) -> tuple[np.ndarray, list[float], list[Outcome]]:
    """Add and move boundaries in the order decided. Gives all of them, those decided, and what came of each decision.

    One that new data have shifted a little is still moved, unless the engineer put it there. A move to one of the
    `ends` of a decided length may be of that end alone, and then takes no other boundary with it.
    """
    decided, outcomes = list[float](), []
    for each in decisions:
        gaps, replaced, problem = np.abs(bounds - each.replaces), "", ""
        an_end = (np.abs(ends - each.start) <= SAME_PLACE).any()
        movable = gaps <= np.where(np.isin(bounds, decided) | an_end, SAME_PLACE, SHORT * settings.min_section)
        movable[[0, -1]] = False
        if movable.any():
            moved = np.where(movable, gaps, np.inf).argmin()
            replaced = f"boundary at {notation.format(float(profile.route.chainage_at(bounds[moved])))}"
            if gaps[moved] > SAME_PLACE:
                problem = f"no boundary is at {each.entry.replaces} now, so the {replaced} was moved"
            bounds = np.delete(bounds, moved)
        elif each.entry.replaces and not an_end:
            problem = f"no boundary is at {each.entry.replaces} now, so this one was added and none moved"
        bounds, at = _adding(bounds, each.start)
        decided.append(at)
        outcomes.append(Outcome(each, profile.strip, True, replaced, problem))
    return bounds, decided, outcomes


def overlay(bounds: np.ndarray, lengths: list[tuple[float, float]], kept: list[float]) -> np.ndarray:
    """Make each of the lengths a section, a later one over an earlier. Within them, only the `kept` boundaries stay."""
    for start, end in lengths:
        bounds, start = _adding(bounds, start)
        bounds, end = _adding(bounds, end)
        bounds = bounds[(bounds <= start) | (bounds >= end) | np.isin(bounds, kept)]
    return bounds


def covering(bounds: np.ndarray, lengths: list[tuple[float, float]]) -> np.ndarray:
    """For each section, the position of the last of the lengths that holds its middle, or -1."""
    found, middle = np.full(len(bounds) - 1, -1), middles(bounds)
    for at, span in enumerate(lengths):
        found[slice(*np.searchsorted(middle, span))] = at
    return found


def _adding(bounds: np.ndarray, distance: float) -> tuple[np.ndarray, float]:
    """The boundaries with one more, and its place: that of one which is there already, to within a metre."""
    nearest = float(bounds[np.abs(bounds - distance).argmin()])
    return (bounds, nearest) if abs(nearest - distance) < SAME_PLACE else (np.union1d(bounds, [distance]), distance)


def with_ends(distances: np.ndarray, start: float, end: float) -> np.ndarray:
    """Two ends, and those of the distances that lie between them."""
    inside = distances[(distances > start + SAME_PLACE / 2) & (distances < end - SAME_PLACE / 2)]
    return np.concatenate([[start], np.unique(inside), [end]])
