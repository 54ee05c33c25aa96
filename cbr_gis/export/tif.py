"""cbr.tif: the profile as a strip of cells along the road. Only the tiles that the strip touches are ever held."""

from __future__ import annotations

import math
from dataclasses import dataclass
from pathlib import Path
from typing import TYPE_CHECKING

import numpy as np

from cbr_gis import __version__
from cbr_gis.errors import InputError

if TYPE_CHECKING:
    from cbr_gis.alignment import Alignment
    from cbr_gis.result import MapResult
    from cbr_gis.settings import Settings

BANDS = ("cbr_p50", "cbr_p10", "prob_low")
NO_DATA = -9999.0
MOST_CELLS = 100_000_000  # in the strip itself
MOST_TILES = 4_000_000  # in its bounding box: the file's index lists even the empty ones
_TILE = 256
_PATCH = 8  # cells to the side of the squares by which a tile is first searched


@dataclass(frozen=True)
class _Grid:
    """Cells on the alignment's plane, in metres."""

    west: float
    north: float
    columns: int
    rows: int
    cell: float
    reach: float
    """From the centreline to the edge of the strip."""

    @classmethod
    def around(cls, alignment: Alignment, width: float, cell: float) -> _Grid:
        # A narrower strip would break up where it runs across the grid.
        reach = max(width / 2, cell * math.sqrt(0.5))
        points = np.concatenate([route.points for route in alignment.routes])
        west, south = np.floor((points.min(axis=0) - reach) / cell)
        east, north = np.ceil((points.max(axis=0) + reach) / cell)
        return cls(west * cell, north * cell, int(east - west), int(north - south), cell, reach)

    def fits(self, length: float, routes: int) -> bool:
        cells = (length + 2 * self.reach * routes) * 2 * self.reach / self.cell**2
        return cells <= MOST_CELLS and math.ceil(self.rows / _TILE) * math.ceil(self.columns / _TILE) <= MOST_TILES

    def centres(self, cells: np.ndarray) -> np.ndarray:
        """Coordinates of cells that are given as column and row."""
        return [self.west, self.north] + (cells + 0.5) * [self.cell, -self.cell]

    def tiles_near(self, points: np.ndarray, margin: float) -> np.ndarray:
        """Column and row of the first cell of each tile within `margin` of a point, row by row."""
        size = _TILE * self.cell
        across, down = math.ceil(self.columns / _TILE), math.ceil(self.rows / _TILE)
        shifts = np.linspace(-margin, margin, math.ceil(2 * margin / size) + 1)
        columns = [((points[:, 0] + shift - self.west) // size).clip(0, across - 1) for shift in shifts]
        rows = [((self.north - points[:, 1] + shift) // size).clip(0, down - 1) for shift in shifts]
        numbers = np.unique(np.concatenate([np.unique(row * across + column) for row in rows for column in columns]))
        return np.column_stack([numbers % across, numbers // across]).astype(int) * _TILE


class _Strip:
    """Which step of the profile lies beside a point, found from closely spaced pegs on the centreline."""

    def __init__(self, result: MapResult, grid: _Grid) -> None:
        from scipy.spatial import KDTree

        self.reach, self.spacing = grid.reach, min(max(grid.cell, grid.reach / 10), 20.0)
        rows_of = result.profile.groupby("route").indices
        pegs, starts, rows = [], [], []
        passed = 0.0  # distances run on from route to route, so that one search serves them all
        for route in (route for route in result.alignment.routes if route.name in rows_of):
            edges = np.linspace(0, route.length, math.ceil(route.length / self.spacing) + 1)
            x, y = (np.interp(edges, route.distance, axis) for axis in route.points.T)
            heading = np.arctan2(np.diff(y), np.diff(x))
            middles = [(each[1:] + each[:-1]) / 2 for each in (x, y, edges + passed)]
            ends = np.full((len(heading), 2), [passed, passed + route.length])
            pegs.append(np.column_stack([*middles, np.cos(heading), np.sin(heading), ends]))
            starts.append(result.profile["distance_from"].to_numpy()[rows_of[route.name]] + passed)
            rows.append(rows_of[route.name])
            passed += route.length + 1
        self.pegs, self.starts, self.rows = np.concatenate(pegs), np.concatenate(starts), np.concatenate(rows)
        self.tree = KDTree(self.pegs[:, :2], balanced_tree=False)

    def is_near(self, points: np.ndarray, margin: float) -> np.ndarray:
        return np.isfinite(self.tree.query(points, distance_upper_bound=self.reach + self.spacing + margin)[0])

    def rows_at(self, points: np.ndarray) -> np.ndarray:
        """The row of the profile for each point, or -1 outside the strip."""
        apart, peg = self.tree.query(points, distance_upper_bound=math.hypot(self.reach, self.spacing / 2) + 1e-6)
        x, y, distance, east, north, first, last = self.pegs[peg.clip(max=len(self.pegs) - 1)].T
        along = (points[:, 0] - x) * east + (points[:, 1] - y) * north
        within_peg = along.clip(-self.spacing / 2, self.spacing / 2)
        inside = (
            (apart**2 - within_peg**2 <= self.reach**2 + 1e-6)
            & (distance + along >= first)
            & (distance + along <= last)
        )
        step = np.searchsorted(self.starts, (distance + within_peg).clip(first, last), "right") - 1
        return np.where(inside, self.rows[step], -1)


def check_size(alignment: Alignment, settings: Settings) -> None:
    """Refuse a width and cell size that would exhaust memory, disk or patience."""
    length, cell = sum(route.length for route in alignment.routes), settings.cell_size
    while not _Grid.around(alignment, settings.corridor_width, cell).fits(length, len(alignment.routes)):
        cell = math.ceil(cell * 1.2)
    if cell != settings.cell_size:
        raise InputError(
            f"cbr.tif would be too large with cells of {settings.cell_size:g} m, {settings.corridor_width:g} m wide "
            f"over {length / 1000:,.0f} km. Give --cell-size {cell:g} or more, a smaller --corridor-width, "
            "or leave tif out with --only."
        )


check = check_size


def write(result: MapResult, path: Path) -> None:
    """A tiled, compressed GeoTIFF with a band for each of `BANDS`."""
    import rasterio
    from rasterio.transform import Affine
    from rasterio.windows import Window

    check_size(result.alignment, result.settings)
    grid = _Grid.around(result.alignment, result.settings.corridor_width, result.settings.cell_size)
    strip, plane = _Strip(result, grid), result.alignment.plane
    crs = plane.projection or plane.crs
    # Row -1, which stands for outside the strip, is the extra one.
    values = np.vstack([result.profile[list(BANDS)].to_numpy(float), np.full(len(BANDS), NO_DATA)]).T.astype("float32")
    options = {
        "width": grid.columns, "height": grid.rows, "count": len(BANDS), "dtype": "float32", "nodata": NO_DATA,
        "crs": crs and crs.to_wkt(),
        "transform": Affine(*(np.array([grid.cell, 0, grid.west, 0, -grid.cell, grid.north]) / plane.unit)),
        "tiled": True, "blockxsize": _TILE, "blockysize": _TILE, "sparse_ok": True, "interleave": "band",
        "compress": "deflate", "zlevel": 1, "photometric": "minisblack",
    }  # fmt: skip
    patches, in_patch = _square(_TILE // _PATCH) * _PATCH, _square(_PATCH)
    # GDAL would keep what a GeoTIFF cannot hold in a second file, which would not travel with this one.
    with (
        rasterio.Env(GDAL_PAM_ENABLED="NO", GDAL_CACHEMAX=32_000_000),
        rasterio.open(path, "w", "GTiff", **options) as tif,
    ):
        tif.update_tags(**_tags(result))
        for band, name in enumerate(BANDS, 1):
            tif.set_band_description(band, name)
            tif.update_tags(band, **_band_tags(result, name))
        for corner in grid.tiles_near(strip.pegs[:, :2], grid.reach + strip.spacing):
            near = strip.is_near(grid.centres(corner + patches + (_PATCH - 1) / 2), _PATCH * grid.cell * math.sqrt(0.5))
            cells = (patches[near, None] + in_patch).reshape(-1, 2)
            tile = np.full((len(BANDS), _TILE, _TILE), NO_DATA, "float32")
            tile[:, cells[:, 1], cells[:, 0]] = values[:, strip.rows_at(grid.centres(corner + cells))]
            width, height = np.minimum([grid.columns, grid.rows] - corner, _TILE)
            tif.write(tile[:, :height, :width], window=Window(*corner, width, height))


def _square(side: int) -> np.ndarray:
    return np.indices((side, side)).reshape(2, -1).T


def _tags(result: MapResult) -> dict[str, str]:
    what = (
        f"{result.title}: {result.cbr_label}. Each cell repeats the centreline's value; nothing varies across the road."
    )
    tags = {
        "TIFFTAG_IMAGEDESCRIPTION": " ".join([*result.warnings, what]),
        "TIFFTAG_SOFTWARE": f"cbr-gis {__version__}",
        "cbr_kind": result.cbr_kind,
        "threshold": f"{result.settings.threshold:g}",
        "calibrated": str(result.calibrated).lower(),
        "simulated": str(result.simulated).lower(),
    }
    return tags | ({"warning": " ".join(result.warnings)} if result.warnings else {})


def _band_tags(result: MapResult, name: str) -> dict[str, str]:
    """With statistics, a GIS need not scan the whole bounding box before it draws."""
    meaning = {
        "cbr_p50": f"Median {result.cbr_label} (%)",
        "cbr_p10": f"Cautious {result.cbr_label} (%): nine results in ten would be higher",
        "prob_low": f"Probability that {result.cbr_label} is below {result.settings.threshold:g}%",
    }
    values = result.profile[name].to_numpy(float)
    statistics = {"MINIMUM": values.min(), "MAXIMUM": values.max(), "MEAN": values.mean(), "STDDEV": values.std()}
    return {"meaning": meaning[name]} | {f"STATISTICS_{key}": f"{value:.7g}" for key, value in statistics.items()}
