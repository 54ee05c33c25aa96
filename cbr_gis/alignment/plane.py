"""The projected plane, in metres, on which an alignment is measured and drawn."""

from dataclasses import dataclass
from functools import lru_cache

import numpy as np
from numpy.typing import ArrayLike
from pyproj import CRS, Transformer
from pyproj.crs import ProjectedCRS
from pyproj.crs.coordinate_operation import StereographicConversion, UTMConversion

SCALE_TOLERANCE = 0.005
_UTM_REACH = 5.5  # degrees of arc from the central meridian, within which UTM meets the tolerance


@lru_cache(maxsize=32)
def _transformer(source: CRS, target: CRS) -> Transformer:
    return Transformer.from_crs(source, target, always_xy=True)


def transform(xy: ArrayLike, source: CRS | None, target: CRS | None) -> np.ndarray:
    """Coordinates in another CRS, easting or longitude first. They stay as they are if either CRS is unknown."""
    xy = np.asarray(xy, float).reshape(-1, 2)
    if source is None or target is None or source == target:
        return xy
    return np.column_stack(_transformer(source, target).transform(xy[:, 0].copy(), xy[:, 1].copy()))


def to_degrees(xy: ArrayLike, crs: CRS) -> np.ndarray:
    """Longitude and latitude on the datum of `crs`."""
    geodetic = crs.geodetic_crs
    assert geodetic is not None
    return transform(xy, crs, geodetic) * np.degrees(geodetic.axis_info[0].unit_conversion_factor)


def ground_lengths(xy: np.ndarray, crs: CRS) -> np.ndarray:
    """Length of each segment of a line, on the ellipsoid."""
    ellipsoid = crs.get_geod()
    assert ellipsoid is not None
    return np.asarray(ellipsoid.line_lengths(*to_degrees(xy, crs).T))


@dataclass(frozen=True)
class Plane:
    """Either the alignment's own grid, scaled to metres, or a conformal `projection` that stands in for it."""

    crs: CRS | None
    unit: float = 1.0
    """Metres in one unit of the alignment's own grid."""
    projection: CRS | None = None

    @classmethod
    def on_grid(cls, crs: CRS) -> "Plane":
        """The grid of a projected CRS, whatever its scale."""
        return cls(crs, crs.axis_info[0].unit_conversion_factor)

    @classmethod
    def for_lines(cls, lines: list[np.ndarray], crs: CRS) -> "Plane":
        """The grid of `crs` if it is true to scale along the lines, or else a projection centred on them."""
        some = lines[:: len(lines) // 200 + 1]
        outlines = [line[np.linspace(0, len(line) - 1, min(len(line), 20), dtype=int)] for line in some]
        if crs.is_projected and _true_to_scale(outlines, crs):
            return cls.on_grid(crs)
        return cls(crs, projection=_projection_around(to_degrees(np.concatenate(outlines), crs), crs))

    def forward(self, xy: ArrayLike) -> np.ndarray:
        """From the alignment's CRS to metres."""
        return transform(xy, self.crs, self.projection) * self.unit

    def back(self, points: ArrayLike) -> np.ndarray:
        """From metres to the alignment's CRS."""
        return transform(points, self.projection, self.crs) / self.unit

    def place(self, xy: np.ndarray) -> str:
        """A position in the alignment's CRS, for a message."""
        if self.crs is not None and self.crs.is_geographic:
            return f"latitude {xy[1]:.6f}, longitude {xy[0]:.6f}"
        axes = [axis.direction[0].upper() for axis in self.crs.axis_info] if self.crs else []
        first, second = axes if "W" in axes and "S" in axes else "EN"
        return f"{first} {xy[0]:.1f}, {second} {xy[1]:.1f}"

    def east_and_north(self, start: np.ndarray, end: np.ndarray) -> np.ndarray:
        """The direction from one position to another, on the earth: some grids count westwards and southwards."""
        if self.crs is None:
            return end - start
        first, last = to_degrees([start, end], self.crs)
        return ((last - first + 180) % 360 - 180) * [np.cos(np.radians(first[1])), 1]


def _true_to_scale(lines: list[np.ndarray], crs: CRS) -> bool:
    method = crs.coordinate_operation.method_name if crs.coordinate_operation else ""
    if "Pseudo Mercator" in method or "Auxiliary Sphere" in method or _mirrored(lines[0][0], crs):
        return False
    unit = Plane.on_grid(crs).unit
    for line in lines:
        grid, ground = np.hypot(*np.diff(line, axis=0).T).sum() * unit, ground_lengths(line, crs).sum()
        if abs(grid - ground) > SCALE_TOLERANCE * ground + 0.01:
            return False
    return True


def _mirrored(xy: np.ndarray, crs: CRS) -> bool:
    """Some old grids list south before west, which would exchange left and right."""
    origin, along_x, along_y = to_degrees(xy + np.array([[0, 0], [1, 0], [0, 1]]), crs)
    return bool(np.linalg.det([along_x - origin, along_y - origin]) < 0)


def _projection_around(degrees: np.ndarray, crs: CRS) -> CRS:
    """The UTM zone, which every GIS knows by name, unless the road runs too far from it."""
    longitude, latitude = np.radians(degrees).T
    middle = float(np.degrees(np.angle(np.exp(1j * longitude).mean())))
    zone = int((middle + 180) // 6) % 60 + 1
    from_meridian = np.abs((degrees[:, 0] - (6 * zone - 183) + 180) % 360 - 180)
    north = latitude.mean() >= 0
    on_sphere = crs.ellipsoid is not None and not crs.ellipsoid.inverse_flattening
    if on_sphere or (from_meridian * np.cos(latitude)).max() > _UTM_REACH:
        centred = StereographicConversion(round(float(degrees[:, 1].mean()), 2), round(middle, 2))
        return ProjectedCRS(centred, "Stereographic, centred on the road", geodetic_crs=crs.geodetic_crs)
    if crs.datum is not None and crs.datum.name.startswith("World Geodetic System 1984"):
        return CRS.from_epsg((32600 if north else 32700) + zone)
    hemisphere = "N" if north else "S"
    return ProjectedCRS(UTMConversion(str(zone), hemisphere), f"UTM {zone}{hemisphere}", geodetic_crs=crs.geodetic_crs)
