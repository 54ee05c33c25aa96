import geopandas as gpd
import numpy as np
import pandas as pd
import pytest
import rasterio
import shapely

from cbr_gis import read_alignment
from cbr_gis.locate.join import locate
from cbr_gis.samples import read_samples
from cbr_gis.settings import Settings


@pytest.fixture(scope="session")
def lines():
    """An alignment from WKT, on a local grid unless `stated` gives its CRS."""

    def make(*wkt, stated=None, attributes=None, **options):
        frame = gpd.GeoDataFrame(attributes, geometry=shapely.from_wkt(list(wkt)), crs=stated)
        return read_alignment(frame, Settings(**({} if stated else {"crs": "local"}) | options))

    return make


@pytest.fixture(scope="session")
def located():
    """Samples, given as columns, joined to an alignment."""

    def make(alignment, options=None, **columns):
        settings = Settings(**({"chainage_format": "m"} | (options or {})))
        samples = read_samples(pd.DataFrame({"cbr": 8.0} | columns), settings, alignment)
        return locate(samples, alignment, settings).table

    return make


@pytest.fixture
def landxml(tmp_path):
    """A LandXML file. By default its alignment runs 1,000 units east from the origin."""

    def write(geometry=None, extra="", attributes='staStart="0"', units='<Metric linearUnit="meter"/>', before=""):
        geometry = geometry or "<Line><Start>0 0</Start><End>0 1000</End></Line>"
        path = tmp_path / "design.xml"
        path.write_text(
            f'<LandXML xmlns="http://www.landxml.org/schema/LandXML-1.2"><Units>{units}</Units>{before}<Alignments>'
            f'<Alignment name="A" {attributes}><CoordGeom>{geometry}</CoordGeom>{extra}</Alignment>'
            "</Alignments></LandXML>",
            encoding="utf-8",
        )
        return path

    return write


@pytest.fixture
def raster(tmp_path):
    """A GeoTIFF from an array, its north-west corner and its cell size."""

    def write(cells, west, north, size, crs=None, **options):
        cells, path = np.asarray(cells), tmp_path / "ground.tif"
        placed = rasterio.Affine(size, 0, west, 0, -size, north)
        height, width = cells.shape
        with rasterio.open(path, "w", "GTiff", width, height, 1, crs, placed, cells.dtype, **options) as tif:
            tif.write(cells, 1)
        return path

    return write
