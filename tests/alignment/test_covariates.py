import geopandas as gpd
import numpy as np
import pytest
import shapely
from numpy.testing import assert_allclose

from cbr_gis.errors import InputError
from cbr_gis.locate.covariates import read_covariates
from cbr_gis.settings import Settings

POINTS = np.array([[500_000, 250], [500_000, 750], [500_000, 1500], [np.nan, np.nan]])


@pytest.fixture
def read(lines):
    road = lines("LINESTRING(500000 0, 500000 2000)", stated=32631)
    return lambda path, **options: read_covariates(road, Settings(covariate=path, **options))


@pytest.fixture
def polygons(tmp_path):
    """Two squares along the road's first kilometre, saved in degrees."""

    def write(**attributes):
        shapes = [shapely.box(499_000, 0, 501_000, 500), shapely.box(499_000, 500, 501_000, 1000)]
        gpd.GeoDataFrame(attributes, geometry=shapes, crs=32631).to_crs(4326).to_file(tmp_path / "geology.gpkg")
        return tmp_path / "geology.gpkg"

    return write


def test_a_raster_in_degrees_is_interpolated(read, raster):
    latitudes = np.repeat(np.arange(0.00995, 0, -0.0001)[:, None], 20, axis=1)
    (terrain,) = read(raster(1000 * latitudes, 2.999, 0.01, 0.0001, "EPSG:4326"))
    assert not terrain.categorical
    assert_allclose(terrain.at(POINTS), [250 / 110.530, 750 / 110.530, np.nan, np.nan], atol=1e-4)


def test_a_raster_of_classes_is_not_blurred(read, raster):
    (soils,) = read(raster(np.array([[0], [0], [9], [2]], "uint8"), 499_900, 2000, 500, "EPSG:32631", nodata=0))
    assert soils.categorical
    assert_allclose(soils.at(np.vstack([POINTS, [500_000, 499]])), [2, 9, np.nan, np.nan, 2])


def test_polygons_give_the_attribute_most_like_a_class(read, polygons):
    (geology,) = read(polygons(OBJECTID=[1, 2], sheet=["a", "b"], Lithology=["Sand", "Clay"]))
    assert (geology.name, geology.categorical) == ("geology (Lithology)", True)
    assert_allclose(geology.at(POINTS), [2, 1, np.nan, np.nan])


def test_a_chosen_attribute_may_be_a_quantity(read, polygons):
    (clay,) = read(polygons(unit=["a", "b"], clay=[12.5, 40.0]), covariate_field="CLAY")
    assert not clay.categorical
    assert_allclose(clay.at(POINTS), [12.5, 40, np.nan, np.nan])


def test_a_map_of_one_class_tells_inside_from_outside(read, polygons):
    (peat,) = read(polygons(unit=["Peat", "peat "]))
    assert_allclose(peat.at(POINTS), [1, 1, 0, np.nan])


def test_unusable_covariates_are_refused(read, raster, polygons, tmp_path):
    with pytest.raises(InputError, match=r"ground\.tif: It has no data along the road"):
        read(raster(np.ones((2, 2)), 0, 50, 1, "EPSG:4326"))
    with pytest.raises(InputError, match="'age'"):
        read(polygons(unit=["a", "b"]), covariate_field="age")
    (tmp_path / "notes.tif").write_text("not a raster")
    with pytest.raises(InputError, match="cannot be read as a raster"):
        read(tmp_path / "notes.tif")
