from types import SimpleNamespace

import numpy as np
import pandas as pd
import pytest
import rasterio
import shapely
from numpy.testing import assert_allclose

from cbr_gis import read_alignment
from cbr_gis.alignment.plane import transform
from cbr_gis.errors import InputError
from cbr_gis.export import tif
from cbr_gis.settings import Settings


@pytest.fixture
def written(tmp_path):
    """The raster of a profile whose median is 1,000 times the route's number, plus the number of its 100 m step."""

    def write(alignment, warnings=(), strips=("",), **options):
        steps = []
        for number, route in enumerate(alignment.routes):
            start = route.edges(100)[:-1]
            steps.append(
                pd.DataFrame({"route": route.name, "distance_from": start, "cbr_p50": 1000 * number + start / 100})
            )
        result = SimpleNamespace(
            alignment=alignment, settings=Settings(**options), title="Road", warnings=list(warnings),
            profile=pd.concat(
                pd.concat(steps).assign(strip=strip, cbr_p10=0.5 * n, prob_low=0.25 * n)
                for n, strip in enumerate(strips, 1)
            ),
            strips=list(strips),
            cbr_kind="soaked", cbr_label="soaked CBR", calibrated=not warnings, simulated=False,
        )  # fmt: skip
        tif.write(result, tmp_path / "cbr.tif")
        return rasterio.open(tmp_path / "cbr.tif")

    return write


def medians(raster, xy):
    return [float(value[0]) for value in raster.sample(xy)]


def test_bands_are_named_and_warnings_are_tagged(lines, written, tmp_path):
    with written(lines("LINESTRING(400000 300000, 401000 300000)", stated=27700), ["Uncalibrated: no test."]) as raster:
        assert raster.descriptions == ("cbr_p50", "cbr_p10", "prob_low")
        assert (raster.crs.to_epsg(), raster.res, raster.profile["compress"]) == (27700, (10, 10), "deflate")
        assert raster.profile["tiled"] and next(raster.sample([(400_255, 300_045)])).tolist() == [2, 0.5, 0.25]
        assert raster.tags()["calibrated"] == "false" and raster.tags()["warning"] == "Uncalibrated: no test."
        assert raster.read(1, masked=True).count() == 100 * 10
    assert [path.name for path in tmp_path.iterdir()] == ["cbr.tif"]


def test_the_weakest_strip_comes_first_and_then_each_strip(lines, written):
    with written(lines("LINESTRING(0 0, 500 0)"), strips=["old", "new: 1"]) as raster:
        bands = dict(zip(raster.descriptions, next(raster.sample([(255, 25)])).tolist(), strict=True))
    assert list(bands.items())[:3] == [("cbr_p50", 2), ("cbr_p10", 0.5), ("prob_low", 0.5)]
    assert (len(bands), bands["prob_low:old"], bands["cbr_p10:new: 1"]) == (9, 0.25, 1)


def test_every_cell_agrees_with_shapely_on_a_winding_road(lines, written):
    along = np.linspace(0, 4000, 400)
    line = shapely.LineString(np.column_stack([along, 0.8 * along + 300 * np.sin(along / 300)]))
    with written(lines(line.wkt)) as raster:
        cells = raster.read(1, masked=True).ravel()
        centres = shapely.points(*raster.xy(*np.indices(raster.shape).reshape(2, -1)))
    shapely.prepare([inner := line.buffer(49.8, cap_style="flat"), outer := line.buffer(50.2)])
    assert (
        not cells.mask[shapely.contains(inner, centres)].any() and cells.mask[~shapely.contains(outer, centres)].all()
    )
    steps = shapely.line_locate_point(line, centres[~cells.mask]) / 100
    assert np.abs(cells.compressed() + 0.5 - steps).max() < 0.52


def test_each_cell_takes_the_nearest_route(lines, written):
    with written(lines("LINESTRING(0 0, 500 0)", "LINESTRING(0 60, 500 60)")) as raster:
        assert raster.crs is None
        assert medians(raster, [(255, 25), (255, 35), (-15, 5)]) == [2, 1002, tif.NO_DATA]


def test_a_road_in_degrees_is_written_on_its_utm_zone(lines, written):
    alignment = lines("LINESTRING(36.8 -1.3, 36.85 -1.25)", stated=4326)
    with written(alignment) as raster:
        assert raster.crs.to_epsg() == 32737
        beside = alignment.routes[0].point_at(4050, [-40, 40, 60])
        assert medians(raster, transform(beside, alignment.crs, alignment.plane.projection)) == [40, 40, tif.NO_DATA]


def test_a_design_in_feet_keeps_its_grid(landxml, written):
    with written(read_alignment(landxml(units='<Imperial linearUnit="foot"/>'))) as raster:
        assert_allclose(raster.res, 10 / 0.3048)
        assert medians(raster, [(500, 100)]) == [1]


def test_a_long_diagonal_road_stores_only_its_strip(lines, written, tmp_path):
    with written(lines("LINESTRING(0 0, 120000 160000)")) as raster:
        assert medians(raster, [(60_030, 80_040), (100_000, 20_000)]) == [1000, tif.NO_DATA]
    assert (tmp_path / "cbr.tif").stat().st_size < 3_000_000  # its bounding box is 2.3 GB


def test_a_raster_that_would_be_huge_is_refused_with_a_size_that_fits(lines):
    road = lines("LINESTRING(0 0, 120000 160000)")
    with pytest.raises(InputError, match="--cell-size 3 or more"):
        tif.check(road, Settings(cell_size=0.5, corridor_width=2000))
    assert tif.check(road, Settings(cell_size=3, corridor_width=2000)) is None
