"""Tables in distance along a route → layers with chainage and geometry."""

import geopandas as gpd
import numpy as np
import pandas as pd
import shapely

from cbr_gis.alignment import Alignment
from cbr_gis.corridor.profile import RouteProfile


def profile_table(profile: RouteProfile, threshold: float) -> pd.DataFrame:
    """A row for each step of one route."""
    return profile.distribution.table(threshold).assign(
        evidence=profile.evidence,
        earthworks=profile.earthworks,
        distance_from=profile.edges[:-1],
        distance_to=profile.edges[1:],
    )


def line_layer(tables: list[pd.DataFrame], profiles: list[RouteProfile], alignment: Alignment) -> gpd.GeoDataFrame:
    """Join a table for each profile. Rows have `distance_from` and `distance_to`."""
    parts, lines = [], []
    for profile, table in zip(profiles, tables, strict=True):
        route, start, end = profile.route, table["distance_from"].to_numpy(float), table["distance_to"].to_numpy(float)
        place = {
            "route": route.name,
            "strip": profile.strip,
            "chainage_from": route.chainage_at(start),
            "chainage_to": route.chainage_at(end, "back"),
        }
        parts.append(table.assign(**place)[[*place, *table.columns.difference(place, sort=False)]])
        lines.append(route.cut(start, end))
    return gpd.GeoDataFrame(pd.concat(parts, ignore_index=True), geometry=np.concatenate(lines), crs=alignment.crs)


def samples_layer(table: pd.DataFrame, alignment: Alignment) -> gpd.GeoDataFrame:
    """Points at `x` and `y`. A row with no position has no geometry."""
    xy = table[["x", "y"]].to_numpy(float)
    points = np.where(np.isfinite(xy).all(axis=1), shapely.points(xy), None)
    return gpd.GeoDataFrame(table, geometry=points, crs=alignment.crs)


def tests_layer(table: pd.DataFrame, alignment: Alignment) -> gpd.GeoDataFrame:
    """Points on the centreline at each row's `route` and `distance`."""
    xy, chainage, distance = np.empty((len(table), 2)), np.empty(len(table)), table["distance"].to_numpy()
    for name, rows in table.groupby("route").indices.items():
        route = alignment.route(str(name))
        xy[rows], chainage[rows] = route.point_at(distance[rows]), route.chainage_at(distance[rows])
    table = table.copy()
    table.insert(2, "chainage", chainage)
    return gpd.GeoDataFrame(table, geometry=shapely.points(xy), crs=alignment.crs)
