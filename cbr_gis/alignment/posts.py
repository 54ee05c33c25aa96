"""Chainage calibrated to kilometre posts: exact at each post, and stretched evenly between them."""

from dataclasses import replace

import numpy as np
import pandas as pd

from cbr_gis.alignment.network import Alignment, by_route, from_coordinates
from cbr_gis.alignment.route import Route, Stationing
from cbr_gis.chainage import Notation
from cbr_gis.chainage.units import job_units
from cbr_gis.errors import InputError
from cbr_gis.messages import WarningNote, count

_STRETCH = 1.5  # a greater ratio between chainage and length, from one post to the next, is a mistake
_SAME_POST = 100.0  # metres along the road within which posts on its two sides mark one place


def calibrate(alignment: Alignment, posts: pd.DataFrame, max_offset: float, notation: Notation) -> Alignment:
    """The alignment with the chainage of `posts`, which have `route`, `chainage`, and `x` and `y` in its CRS."""
    named = alignment.positions(posts["route"])
    places = from_coordinates(alignment, named, posts[["x", "y"]].to_numpy())
    near = (np.abs(places.offset) <= max_offset) & posts["chainage"].notna().to_numpy()
    if len(alignment.routes) > 1 or (named >= 0).any():
        near &= (named >= 0) | (posts["route"] == "").to_numpy()
    if not near.any():
        raise InputError("No post lies on the road. Check their routes and coordinates, and --samples-crs.")
    chainage, distance = posts["chainage"].to_numpy(float), places.distance + places.beyond
    routes = {route.name: route for route in alignment.routes}
    for route, rows in by_route(alignment, np.where(near, places.route, -1)):
        routes[route.name] = _calibrated(route, chainage[rows], distance[rows], notation)
    unused = f"{count((~near).sum(), 'kilometre post')} with no chainage, or no place on the road, had no effect."
    notes = [] if near.all() else [WarningNote(unused)]
    return replace(alignment, routes=tuple(routes.values()), notes=(*alignment.notes, *notes))


def _calibrated(route: Route, chainage: np.ndarray, distance: np.ndarray, notation: Notation) -> Route:
    follows, at_post, length = count(len(chainage), "kilometre post"), notation.format, job_units(notation).length.text
    if route.is_ring:
        distance = _round_the_ring(route.length, chainage, distance)
    distances = pd.Series(distance).groupby(chainage)
    chainage, distance = distances.mean().index.to_numpy(float), distances.mean().to_numpy()
    if (spread := distances.max() - distances.min()).max() > _SAME_POST:
        raise InputError(
            f"Two posts at {at_post(spread.idxmax())} on {route.name} are {length(spread.max())} apart. Mend one."
        )
    if distance[-1] < distance[0]:
        route, distance = route.reversed(), route.length - distance
    rate = np.diff(distance) / np.diff(chainage)
    for at in np.flatnonzero((rate < 1 / _STRETCH) | (rate > _STRETCH)):
        raise InputError(
            f"The posts at {at_post(chainage[at])} and {at_post(chainage[at + 1])} are "
            f"{length(distance[at + 1] - distance[at])} apart along {route.name}. Mend or remove the wrong one."
        )
    knots = np.concatenate([[0], distance[(distance > 0.001) & (distance < route.length - 0.001)], [route.length]])
    stationing = Stationing(knots, knots + np.interp(knots, distance, chainage - distance))
    return replace(route, stationing=stationing, follows=follows)


def _round_the_ring(length: float, chainage: np.ndarray, distance: np.ndarray) -> np.ndarray:
    """Distances that run on past the closing point, in whichever direction fits the chainages better."""
    first = chainage.argmin()
    laps = []
    for direction in (1, -1):
        expected = distance[first] + direction * (chainage - chainage[first])
        lap = distance + length * np.round((expected - distance) / length)
        # Of the laps that fit equally, the one that lies on the line.
        laps.append(
            (np.abs(lap - expected).sum().round(3), lap - length * np.floor((lap.min() + lap.max()) / 2 / length))
        )
    return min(laps, key=lambda lap: lap[0])[1]
