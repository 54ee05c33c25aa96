"""The usual mistakes that put coordinates far from the road, found by undoing each and looking again."""

from collections.abc import Iterator
from dataclasses import dataclass

import numpy as np
from pyproj import CRS

from cbr_gis.alignment.drawing import US_SURVEY_FOOT
from cbr_gis.alignment.network import Alignment
from cbr_gis.alignment.plane import transform
from cbr_gis.alignment.reference import crs_name
from cbr_gis.chainage import FOOT


@dataclass(frozen=True)
class Slip:
    """A mistake in coordinates."""

    cause: str
    remedy: str = ""

    def __str__(self) -> str:
        return f"{self.cause}; {self.remedy}" if self.remedy else self.cause


def likely_slips(xy: np.ndarray, crs: CRS | None, alignment: Alignment, reach: float) -> np.ndarray:
    """For each point, the first `Slip` whose undoing brings it within `reach` of the road, or None."""
    slips = np.full(len(xy), None)
    for slip, mended, mended_crs in reversed(list(_mendings(xy, crs or alignment.crs, alignment))):
        slips[alignment.is_near(transform(mended, mended_crs, alignment.crs), reach)] = slip
    return slips


def _mendings(xy: np.ndarray, crs: CRS | None, alignment: Alignment) -> Iterator[tuple[Slip, np.ndarray, CRS | None]]:
    in_degrees = crs is not None and crs.is_geographic
    x, y = ("longitude", "latitude") if in_degrees else ("easting", "northing")
    pair = "latitude and longitude" if in_degrees else "easting and northing"
    yield Slip(f"{pair} are swapped", "exchange the two columns"), xy[:, ::-1], crs
    yield Slip(f"the {x} has the wrong sign"), xy * [-1, 1], crs
    yield Slip(f"the {y} has the wrong sign"), xy * [1, -1], crs
    yield Slip(f"{pair} have the wrong signs"), -xy, crs
    if not in_degrees:
        for unit, factor in (("feet", FOOT), ("feet", US_SURVEY_FOOT), ("metres", 1 / US_SURVEY_FOOT)):
            slip = Slip(f"the coordinates are in {unit}, unlike the alignment", "give their CRS with --samples-crs")
            yield slip, xy * factor, crs
    if alignment.crs is not None:
        for other in dict.fromkeys([CRS.from_epsg(4326), alignment.crs, alignment.plane_crs]):
            if other is not None and other != crs:
                yield Slip(f"the coordinates are in {crs_name(other)}", "say so with --samples-crs"), xy, other
