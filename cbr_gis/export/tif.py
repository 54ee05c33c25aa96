"""cbr.tif: the profile as a corridor of cells along the road. Only the tiles that it touches are ever held."""

from __future__ import annotations

import math
from collections.abc import Iterator
from dataclasses import dataclass
from pathlib import Path

import numpy as np
import pandas as pd

from cbr_gis import __version__
from cbr_gis.alignment import Alignment
from cbr_gis.errors import InputError
from cbr_gis.result import MapResult
from cbr_gis.settings import Settings

BANDS = ("cbr_p50", "cbr_p10", "prob_low")
NO_DATA = -9999.0
MOST_CELLS = 100_000_000  # in the corridor itself
MOST_TILES = 4_000_000  # in its bounding box: the file's index lists even the empty ones
_TILES_AT_ONCE = 64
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
    """From the centreline to the edge of the corridor."""

    @classmethod
    def around(cls, alignment: Alignment, width: float, cell: float) -> _Grid:
        # A narrower corridor would break up where it runs across the grid.
        reach = max(width / 2, cell * math.sqrt(0.5))
        points = np.concatenate([route.points for route in alignment.routes])
        west, south = np.floor((points.min(axis=0) - reach) / cell)
        east, north = np.ceil((points.max(axis=0) + reach) / cell)
        return cls(west * cell, north * cell, int(east - west), int(north - south), cell, reach)

    @property
    def tile(self) -> int:
        """Cells to the side of a tile. Small tiles have fewer empty cells to compress, but need a longer index."""
        return 128 if self.rows * self.columns < 128**2 * MOST_TILES / 10 else 256

    def fits(self, length: float, routes: int) -> bool:
        cells = (length + 2 * self.reach * routes) * 2 * self.reach / self.cell**2
        return cells <= MOST_CELLS and self.rows * self.columns / self.tile**2 <= MOST_TILES

    def centres(self, cells: np.ndarray) -> np.ndarray:
        """Coordinates of cells that are given as column and row."""
        return [self.west, self.north] + (cells + 0.5) * [self.cell, -self.cell]

    def tiles_near(self, points: np.ndarray, margin: float) -> np.ndarray:
        """Column and row of the first cell of each tile within `margin` of a point, row by row."""
        size = self.tile * self.cell
        across, down = math.ceil(self.columns / self.tile), math.ceil(self.rows / self.tile)
        shifts = np.linspace(-margin, margin, math.ceil(2 * margin / size) + 1)
        columns = [((points[:, 0] + shift - self.west) // size).clip(0, across - 1) for shift in shifts]
        rows = [((self.north - points[:, 1] + shift) // size).clip(0, down - 1) for shift in shifts]
        numbers = np.unique(np.concatenate([np.unique(row * across + column) for row in rows for column in columns]))
        return np.column_stack([numbers % across, numbers // across]).astype(int) * self.tile


class _Corridor:
    """Which of the steps lies beside a point, found from closely spaced pegs on the centreline."""

    def __init__(self, alignment: Alignment, steps: pd.DataFrame, grid: _Grid) -> None:
        from scipy.spatial import KDTree

        self.reach, self.spacing = grid.reach, min(max(grid.cell, grid.reach / 10), 20.0)
        rows_of = steps.groupby("route").indices
        pegs, starts, rows = [], [], []
        passed = 0.0  # distances run on from route to route, so that one search serves them all
        for route in (route for route in alignment.routes if route.name in rows_of):
            edges = np.linspace(0, route.length, math.ceil(route.length / self.spacing) + 1)
            x, y = (np.interp(edges, route.distance, axis) for axis in route.points.T)
            heading = np.arctan2(np.diff(y), np.diff(x))
            middles = [(each[1:] + each[:-1]) / 2 for each in (x, y, edges + passed)]
            ends = np.full((len(heading), 2), [passed, passed + route.length])
            pegs.append(np.column_stack([*middles, np.cos(heading), np.sin(heading), ends]))
            starts.append(steps["distance_from"].to_numpy()[rows_of[route.name]] + passed)
            rows.append(rows_of[route.name])
            passed += route.length + 1
        self.pegs, self.starts, self.rows = np.concatenate(pegs), np.concatenate(starts), np.concatenate(rows)
        self.tree = KDTree(self.pegs[:, :2], balanced_tree=False)

    def is_near(self, points: np.ndarray, margin: float) -> np.ndarray:
        return np.isfinite(
            self.tree.query(points, distance_upper_bound=math.hypot(self.reach, self.spacing / 2) + margin)[0]
        )

    def rows_at(self, points: np.ndarray) -> np.ndarray:
        """The step for each point, or -1 outside the corridor."""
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


def check(alignment: Alignment, settings: Settings) -> None:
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


def write(result: MapResult, path: Path) -> None:
    """A tiled, compressed GeoTIFF with a band for each of `BANDS`, and for each again in each strip."""
    import rasterio
    from rasterio.transform import Affine
    from rasterio.windows import Window

    check(result.alignment, result.settings)
    grid = _Grid.around(result.alignment, result.settings.corridor_width, result.settings.cell_size)
    steps, plane = _steps(result), result.alignment.plane
    corridor, names = _Corridor(result.alignment, steps, grid), list(steps.columns[2:])
    crs = plane.projection or plane.crs
    # Row -1, which stands for outside the corridor, is the extra one.
    values = np.vstack([steps[names].to_numpy(float), np.full(len(names), NO_DATA)]).T.astype("float32")
    options = {
        "width": grid.columns, "height": grid.rows, "count": len(names), "dtype": "float32", "nodata": NO_DATA,
        "crs": crs and crs.to_wkt(),
        "transform": Affine(*(np.array([grid.cell, 0, grid.west, 0, -grid.cell, grid.north]) / plane.unit)),
        "tiled": True, "blockxsize": grid.tile, "blockysize": grid.tile, "sparse_ok": True, "interleave": "band",
        "compress": "deflate", "zlevel": 1, "photometric": "minisblack",
    }  # fmt: skip
    # GDAL would keep what a GeoTIFF cannot hold in a second file, which would not travel with this one.
    with (
        rasterio.Env(GDAL_PAM_ENABLED="NO", GDAL_CACHEMAX=32_000_000),
        rasterio.open(path, "w", "GTiff", **options) as tif,
    ):
        tif.update_tags(**_tags(result))
        for band, name in enumerate(names, 1):
            tif.set_band_description(band, name)
            tif.update_tags(band, **_band_tags(result, name, values[band - 1, :-1]))
        for corner, cells, rows in _tiles(grid, corridor):
            tile = np.full((len(names), grid.tile, grid.tile), NO_DATA, "float32")
            tile[:, cells[:, 1], cells[:, 0]] = values[:, rows]
            width, height = np.minimum([grid.columns, grid.rows] - corner, grid.tile)
            tif.write(tile[:, :height, :width], window=Window(*corner, width, height))


def _steps(result: MapResult) -> pd.DataFrame:
    """`route`, `distance_from` and a column for each band. Soft spots are weak in the profile, and so here."""
    profile = result.profile
    strips = [profile.loc[profile["strip"] == strip, ["route", "distance_from", *BANDS]] for strip in result.strips]
    values = np.array([strip[list(BANDS)].to_numpy(float).T for strip in strips])
    bands = dict(zip(BANDS, [*values[:, :2].min(axis=0), values[:, 2].max(axis=0)], strict=True))
    if len(strips) > 1:
        bands |= {
            f"{name}:{strip}": values[at, band]
            for at, strip in enumerate(result.strips)
            for band, name in enumerate(BANDS)
        }
    return strips[0][["route", "distance_from"]].assign(**bands)


def _tiles(grid: _Grid, corridor: _Corridor) -> Iterator[tuple[np.ndarray, np.ndarray, np.ndarray]]:
    """The first cell of each tile, the cells in it that are near the road, and their steps."""
    patches, in_patch = _square(grid.tile // _PATCH) * _PATCH, _square(_PATCH)
    corners = grid.tiles_near(corridor.pegs[:, :2], grid.reach + corridor.spacing)
    # In batches, since a thread must wait its turn after each call that lets others run.
    for batch in np.array_split(corners, math.ceil(len(corners) / _TILES_AT_ONCE)):
        middles = grid.centres(batch[:, None] + patches + (_PATCH - 1) / 2)
        tile, patch = corridor.is_near(middles, (_PATCH - 0.9) * grid.cell * math.sqrt(0.5)).nonzero()
        cells, tile = (patches[patch, None] + in_patch).reshape(-1, 2), tile.repeat(len(in_patch))
        rows, ends = corridor.rows_at(grid.centres(batch[tile] + cells)), tile.searchsorted(np.arange(1, len(batch)))
        yield from zip(batch, np.split(cells, ends), np.split(rows, ends), strict=True)


def _square(side: int) -> np.ndarray:
    return np.indices((side, side)).reshape(2, -1).T


def _tags(result: MapResult) -> dict[str, str]:
    what = (
        f"{result.title}: {result.cbr_label}. Each cell repeats the centreline's value; nothing varies across the road."
        + " The first three bands are the weakest of the strips." * (len(result.strips) > 1)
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


def _band_tags(result: MapResult, name: str, values: np.ndarray) -> dict[str, str]:
    """A band's meaning and statistics. With these, a GIS need not scan the whole bounding box before it draws."""
    meaning = {
        "cbr_p50": f"Median {result.cbr_label} (%)",
        "cbr_p10": f"Cautious {result.cbr_label} (%): nine results in ten would be higher",
        "prob_low": f"Probability that {result.cbr_label} is below {result.settings.threshold:g}%",
    }
    quantity, _, strip = name.partition(":")
    statistics = {"MINIMUM": values.min(), "MAXIMUM": values.max(), "MEAN": values.mean(), "STDDEV": values.std()}
    return {"meaning": meaning[quantity] + f", in the strip {strip}" * bool(strip)} | {
        f"STATISTICS_{key}": f"{value:.7g}" for key, value in statistics.items()
    }
