"""The numbers by which the page's tables refer to routes, strips and holes."""

import numpy as np
import pandas as pd

from cbr_gis.export.html.packing import Packed, floats, integers
from cbr_gis.export.long_section import left_to_right
from cbr_gis.result import MapResult


class Numbering:
    """Each method gives a number for each row of a table, and -1 for a row that names nothing known."""

    def __init__(self, result: MapResult) -> None:
        self.routes = pd.Index([route.name for route in result.alignment.routes])
        self.strips = pd.Index(left_to_right(result.strips))
        """In the order in which they are drawn, from left to right."""
        self.holes = pd.Index(result.holes["hole_id"])

    def route(self, table: pd.DataFrame) -> np.ndarray:
        """The route."""
        return self.routes.get_indexer(table["route"])

    def strip(self, table: pd.DataFrame) -> np.ndarray:
        """The strip."""
        return self.strips.get_indexer(table["strip"])

    def hole(self, table: pd.DataFrame) -> np.ndarray:
        """The row of `result.holes`."""
        return self.holes.get_indexer(table["hole_id"])

    def extents(self, table: pd.DataFrame) -> dict[str, Packed]:
        """The route, strip and both ends of each row, packed."""
        ends = {end: floats(table[f"distance_{end}"], "f8") for end in ("from", "to")}
        return {"route": integers(self.route(table)), "strip": integers(self.strip(table)), **ends}

    def points(self, layer: pd.DataFrame) -> pd.DataFrame:
        """The rows that are on the road, in order along it. `group` is the route, and `number` the row's old place."""
        table = pd.DataFrame(layer).assign(group=self.route(layer), number=np.arange(len(layer)))
        return table[(table["group"] >= 0) & table["distance"].notna()].sort_values(["group", "distance"])

    def lengths(self, layer: pd.DataFrame) -> pd.DataFrame:
        """The rows in order along each strip of each route, which `group` numbers."""
        group = self.route(layer) * len(self.strips) + self.strip(layer)
        return pd.DataFrame(layer).assign(group=group).take(np.lexsort([layer["distance_from"], group]))
