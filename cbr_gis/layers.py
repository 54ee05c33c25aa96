"""From tables in distance along a route to the layers of a result, with chainage and geometry."""

from collections.abc import Iterator

import geopandas as gpd
import numpy as np
import pandas as pd
import shapely

from cbr_gis.alignment import Alignment, Route
from cbr_gis.corridor.profile import RouteProfile
from cbr_gis.design.limits import Limits, from_limits
from cbr_gis.locate.formation import Formation


class Layers:
    """Makes the layers of a job with these profiles. Their distances start from the beginning of the limits."""

    def __init__(self, road: Alignment, profiles: list[RouteProfile], limits: Limits) -> None:
        self._road, self._profiles, self._limits = road, profiles, limits

    def table(self, table: pd.DataFrame) -> pd.DataFrame:
        """A table with no geometry."""
        return from_limits(table, self._limits)

    def joined(self, tables: list[pd.DataFrame]) -> pd.DataFrame:
        """A table for each profile as one, led by `route` and `strip`. Distances stay those of the whole route."""
        joined, sizes = pd.concat(tables, ignore_index=True), [len(table) for table in tables]
        joined.insert(0, "route", pd.Series([each.route.name for each in self._profiles]).repeat(sizes).array)
        joined.insert(1, "strip", pd.Series([each.strip for each in self._profiles]).repeat(sizes).array)
        return joined

    def lengths(self, table: pd.DataFrame) -> pd.DataFrame:
        """A table of the whole job with `distance_from` and `distance_to`, given their chainages."""
        chainages = np.full((2, len(table)), np.nan)
        for route, rows, start, end in self._by_route(table):
            chainages[:, rows] = route.chainage_at(start), route.chainage_at(end, "back")
        table = self.table(table)
        table.insert(2, "chainage_from", chainages[0])
        table.insert(3, "chainage_to", chainages[1])
        return table

    def lines(self, table: pd.DataFrame) -> gpd.GeoDataFrame:
        """The same, as lines along the road."""
        lines = np.empty(len(table), object)
        for route, rows, start, end in self._by_route(table):
            lines[rows] = route.cut(start, end)
        return gpd.GeoDataFrame(self.lengths(table), geometry=lines, crs=self._road.crs, copy=False)

    def _by_route(self, table: pd.DataFrame) -> Iterator[tuple[Route, np.ndarray, np.ndarray, np.ndarray]]:
        start, end = (table[name].to_numpy(float) for name in ("distance_from", "distance_to"))
        routes, names = pd.factorize(np.asarray(table["route"]))
        for number, rows in table.groupby(routes).indices.items():
            if names[number]:
                yield self._road.route(names[number]), rows, start[rows], end[rows]

    def steps(self, threshold: float) -> gpd.GeoDataFrame:
        """A line for each step of each profile."""
        return self.lines(
            self.joined(
                [
                    each.distribution.table(threshold).assign(
                        evidence=each.evidence,
                        earthworks=each.earthworks,
                        distance_from=each.edges[:-1],
                        distance_to=each.edges[1:],
                    )
                    for each in self._profiles
                ]
            )
        )

    def points(self, table: pd.DataFrame) -> gpd.GeoDataFrame:
        """Points at `x` and `y`. A row with no position has no geometry."""
        xy = table[["x", "y"]].to_numpy(float)
        points = np.where(np.isfinite(xy).all(axis=1), shapely.points(xy), None)
        return gpd.GeoDataFrame(self.table(table), geometry=points, crs=self._road.crs, copy=False)

    def on_centreline(self, table: pd.DataFrame) -> gpd.GeoDataFrame:
        """Points at each row's `route` and `distance`, with their chainage."""
        xy, chainage, distance = np.empty((len(table), 2)), np.empty(len(table)), table["distance"].to_numpy()
        for name, rows in table.groupby("route").indices.items():
            route = self._road.route(name)
            xy[rows], chainage[rows] = route.point_at(distance[rows]), route.chainage_at(distance[rows])
        table = self.table(table)
        table.insert(list(table).index("distance"), "chainage", chainage)
        return gpd.GeoDataFrame(table, geometry=shapely.points(xy), crs=self._road.crs)

    def levels(self, formation: Formation) -> pd.DataFrame:
        """The ground and formation levels at the edges of the steps, where they are known."""
        edges = {each.route.name: each.edges for each in self._profiles}
        rows = np.hstack([[distance, *formation.levels_at(name, distance)] for name, distance in edges.items()])
        known = ~np.isnan(rows[1])
        route = np.repeat(list(edges), [len(distance) for distance in edges.values()])[known]
        columns = dict(zip(("distance", "ground", "formation"), rows[:, known], strict=True))
        return self.table(pd.DataFrame({"route": route, **columns}))
