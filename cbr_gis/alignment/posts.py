"""Chainage calibrated to kilometre posts: exact at each post, and stretched evenly between them."""

import re
from dataclasses import replace

import numpy as np
import pandas as pd

from cbr_gis.alignment.network import Alignment
from cbr_gis.alignment.placing import by_route, from_coordinates
from cbr_gis.alignment.plane import transform
from cbr_gis.alignment.reference import stated_crs
from cbr_gis.alignment.route import Route
from cbr_gis.alignment.stationing import Stationing
from cbr_gis.errors import InputError
from cbr_gis.io.gdal import layers_holding, local_file, naming, read_layer
from cbr_gis.messages import WarningNote, count
from cbr_gis.samples.tables.frames import LAYER_FILES, frame_sheet
from cbr_gis.samples.tables.sheets import read_sheet
from cbr_gis.samples.tables.small import read_table
from cbr_gis.settings import Settings

_STRETCH = 1.5  # a greater ratio between chainage and length, from one post to the next, is a mistake
_POST_HEADER = re.compile(r"km|post|stone|marker|hito|borne|marco|^name$", re.I)


def calibrate(alignment: Alignment, settings: Settings) -> tuple[Alignment, dict[str, str]]:
    """The alignment with the posts' chainage, and words for each route that was calibrated."""
    with naming(str(settings.km_posts)):
        posts, xy = _read_posts(alignment, settings)
        named = alignment.positions(posts["route"])
        places = from_coordinates(alignment, named, xy)
        near = np.abs(places.offset) <= settings.max_offset
        if len(alignment.routes) > 1 or (named >= 0).any():
            near &= (named >= 0) | (posts["route"] == "").to_numpy()
        if not near.any():
            raise InputError("No post lies on the road. Check their routes and coordinates, and --samples-crs.")
        posts = posts.assign(distance=places.distance + places.beyond)
        routes, origins = {route.name: route for route in alignment.routes}, {}
        for route, rows in by_route(alignment, np.where(near, places.route, -1)):
            routes[route.name] = _calibrated(route, posts.iloc[rows])
            origins[route.name] = count(len(rows), "kilometre post")
    notes = [] if near.all() else [WarningNote(f"{count((~near).sum(), 'kilometre post')} off the road had no effect.")]
    return replace(alignment, routes=tuple(routes.values()), notes=(*alignment.notes, *notes)), origins


def _read_posts(alignment: Alignment, settings: Settings) -> tuple[pd.DataFrame, np.ndarray]:
    """Posts are written like samples, so the same reader finds their chainage and position."""
    path = local_file(str(settings.km_posts))
    is_layer = path.suffix.lower() in LAYER_FILES
    frame = read_layer(path, layers_holding(path, "Point")[0]) if is_layer else read_table(path, settings)
    # Posts are often numbered in kilometres when samples are in metres, so only a station notation carries over.
    notation = "auto" if settings.chainage_format in ("m", "km", "ft") else settings.chainage_format
    own = Settings(chainage_format=notation, decimal=settings.decimal, samples_crs=settings.samples_crs)
    guesses = [(), *((f"chainage={header}",) for header in frame.columns if _POST_HEADER.search(str(header)))]
    for column in guesses:
        posts = read_sheet(frame_sheet(frame.reset_index(drop=True), path.name), own.updated(column=column), None)
        table = posts.table.dropna(subset=["chainage", "x", "y"])
        if len(table):
            return table, transform(table[["x", "y"]], posts.crs or stated_crs(settings.samples_crs), alignment.crs)
    raise InputError("It has no post with a chainage and a position. Give columns km, easting and northing.")


def _calibrated(route: Route, posts: pd.DataFrame) -> Route:
    # A post may stand on each side of the road.
    distances = posts.groupby("chainage")["distance"]
    chainage, distance = distances.mean().index.to_numpy(float), distances.mean().to_numpy()
    if (spread := distances.max() - distances.min()).max() > 100:
        raise InputError(
            f"Two posts at {spread.idxmax():,.0f} m on {route.name} are {spread.max():,.0f} m apart. Mend one."
        )
    if distance[-1] < distance[0]:
        route, distance = route.reversed(), route.length - distance
    rate = np.diff(distance) / np.diff(chainage)
    for at in np.flatnonzero((rate < 1 / _STRETCH) | (rate > _STRETCH)):
        raise InputError(
            f"The posts at chainages {chainage[at]:,.0f} m and {chainage[at + 1]:,.0f} m are "
            f"{distance[at + 1] - distance[at]:,.0f} m apart along {route.name}. Mend or remove the wrong one."
        )
    knots = np.concatenate([[0], distance[(distance > 0.001) & (distance < route.length - 0.001)], [route.length]])
    return replace(route, stationing=Stationing(knots, knots + np.interp(knots, distance, chainage - distance)))
