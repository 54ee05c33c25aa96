"""`--limits`: the package of a longer road that is mapped."""

from dataclasses import replace

import numpy as np
import pandas as pd

from cbr_gis.alignment import Alignment, Route
from cbr_gis.alignment.route import Stationing
from cbr_gis.chainage import Notation
from cbr_gis.errors import InputError
from cbr_gis.messages import listing

SAME_PLACE = 1.0  # metres: a chainage typed to the nearest metre still names the boundary or end beside it

Limits = dict[str, tuple[float, float]]
"""By route name, the distances between which it is mapped."""


def read_limits(entries: tuple[str, ...], road: Alignment, notation: Notation) -> Limits:
    """The limits of every route. One that no entry names is mapped whole."""
    given: Limits = {}
    for entry in entries:
        route, text = typed_route("--limits", entry, road)
        ends = text.split(":")
        if len(ends) != 2:
            example = f"{notation.format(2000)}:{notation.format(6500)}"
            raise InputError(f"--limits {entry} must be two chainages with a colon between them, as in {example}.")
        if route.name in given:
            raise InputError(f"--limits names route {route.name} twice. Map each package in a run of its own.")
        start, end = distances_between(route, *sorted(notation.parse(each) for each in ends))
        if not end - start >= SAME_PLACE:
            raise InputError(f"--limits {entry} holds none of route {route.name}, {extent(route, notation)}.")
        given[route.name] = start, end
    return {route.name: given.get(route.name, (0.0, route.length)) for route in road.routes}


def typed_route(option: str, entry: str, road: Alignment) -> tuple[Route, str]:
    """The route of an entry written as [ROUTE=]TEXT, and its text."""
    name, _, text = (part.strip() for part in entry.rpartition("="))
    if name and road.find(name) is None:
        names = listing([route.name for route in road.routes])
        raise InputError(f"{option} {entry} names no route. The routes are {names}.")
    if not name and len(road.routes) > 1:
        raise InputError(f"{option} {text} could be on any route. Name one, as in {road.routes[0].name}={text}.")
    return road.route(name) if name else road.routes[0], text


def extent(route: Route, notation: Notation) -> str:
    """A clause that gives the chainages of a route, for a message."""
    first, last = (notation.format(each) for each in route.chainage_at([0, route.length]))
    return f"which runs from {first} to {last}" + " with a station equation" * bool(len(route.equations))


def distances_between(route: Route, low: float, high: float) -> tuple[float, float]:
    """The first and last distance whose chainage is from `low` to `high`; NaN if there is none."""
    knots = route.stationing
    inside = knots.distance[(knots.chainage >= low) & (knots.chainage <= high)]
    places = np.concatenate([knots.distances_at([low, high]).ravel(), inside])
    start, end = float(np.fmin.reduce(places)), float(np.fmax.reduce(places))
    return 0.0 if start < SAME_PLACE else start, route.length if end > route.length - SAME_PLACE else end


def steps_within(route: Route, step: float, start: float, end: float) -> np.ndarray:
    """The edges of the profile's steps between two distances, with no sliver at either."""
    edges = route.edges(step)
    clear = np.where(np.isin(edges, route.equations), 1e-6, step / 4)
    return np.concatenate([[start], edges[(edges >= start + clear) & (edges <= end - clear)], [end]])


def cut_to_limits(road: Alignment, limits: Limits) -> Alignment:
    """The mapped part of each route. It keeps its chainage, and its distance starts from zero."""
    return replace(road, routes=tuple(_part(route, *limits[route.name]) for route in road.routes))


def from_limits(table: pd.DataFrame, limits: Limits) -> pd.DataFrame:
    """The table with its distances measured along `cut_to_limits`. A place outside the limits has none."""
    start, end = np.array([*limits.values(), (np.nan, np.nan)])[pd.Index(limits).get_indexer(table["route"])].T
    columns = table.columns.intersection(["distance", "distance_from", "distance_to"])
    distances = {name: table[name].to_numpy(float) for name in columns}
    return table.assign(
        **{
            name: np.where((at >= start - 1e-6) & (at <= end + 1e-6), at.clip(start, end) - start, np.nan)
            for name, at in distances.items()
        }
    )


def _part(route: Route, start: float, end: float) -> Route:
    if (start, end) == (0, route.length):
        return route
    inner = (route.distance > start + 1e-6) & (route.distance < end - 1e-6)
    distance = np.concatenate([[start], route.distance[inner], [end]])
    segment = np.searchsorted(route.distance, (distance[:-1] + distance[1:]) / 2) - 1
    turn = route.turn[segment] * np.diff(distance) / np.diff(route.distance)[segment]
    xy = np.vstack([route.point_at(start), route.xy[inner], route.point_at(end)])
    knots = route.stationing
    kept = (knots.distance > start) & (knots.distance < end)
    stationing = Stationing(
        np.concatenate([[start], knots.distance[kept], [end]]) - start,
        np.hstack([route.chainage_at(start), knots.chainage[kept], route.chainage_at(end, "back")]),
    )
    return Route(route.name, xy, distance - start, turn, stationing, route.plane)
