"""The usual mistakes that put coordinates far from the road, found by undoing each and looking again."""

from collections.abc import Iterator

import numpy as np
from pyproj import CRS

from cbr_gis.alignment.drawing import US_SURVEY_FOOT
from cbr_gis.alignment.network import Alignment
from cbr_gis.alignment.plane import transform
from cbr_gis.alignment.reference import crs_name
from cbr_gis.chainage import FOOT


def likely_slips(xy: np.ndarray, crs: CRS | None, alignment: Alignment, reach: float) -> np.ndarray:
    """For each point, the first mistake whose undoing brings it within `reach` of the road, or ""."""
    slips = np.full(len(xy), "", object)
    for slip, mended, mended_crs in _mendings(xy, crs or alignment.crs, alignment):
        near = alignment.is_near(transform(mended, mended_crs, alignment.crs), reach)
        slips[near & (slips == "")] = slip
    return slips


def _mendings(xy: np.ndarray, crs: CRS | None, alignment: Alignment) -> Iterator[tuple[str, np.ndarray, CRS | None]]:
    in_degrees = crs is not None and crs.is_geographic
    x, y = ("longitude", "latitude") if in_degrees else ("easting", "northing")
    pair = "latitude and longitude" if in_degrees else "easting and northing"
    yield f"{pair} are swapped; exchange the two columns", xy[:, ::-1], crs
    yield f"the {x} has the wrong sign", xy * [-1, 1], crs
    yield f"the {y} has the wrong sign", xy * [1, -1], crs
    yield f"{pair} have the wrong signs", -xy, crs
    if not in_degrees:
        for unit, factor in (("feet", FOOT), ("feet", US_SURVEY_FOOT), ("metres", 1 / US_SURVEY_FOOT)):
            yield (
                f"the coordinates are in {unit}, unlike the alignment; give their CRS with --samples-crs",
                xy * factor,
                crs,
            )
    if alignment.crs is not None:
        for other in dict.fromkeys([CRS.from_epsg(4326), alignment.crs, alignment.plane_crs]):
            if other is not None and other != crs:
                yield f"the coordinates are in {crs_name(other)}; say so with --samples-crs", xy, other
