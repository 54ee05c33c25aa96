"""GDAL's part in writing a GeoPackage.

GDAL keeps Python's lock while it writes, so only another process can give it another core. Run as a program, this
writes each layer that a line of its input describes, from a file of Arrow columns.
"""

import json
import sys
import warnings

if __name__ == "__main__":  # pyogrio would load these if it could, which takes longer than the writing
    sys.modules.update(dict.fromkeys(["geopandas", "pandas", "pyarrow", "pyproj", "shapely"]))  # type: ignore[arg-type]

import nanoarrow as na
import pyogrio

GEOMETRY = "geom"
_VERSION = "1.2"  # the GDAL of QGIS 3.22 warns about later versions
_OPTIONS = {
    # The file is new, and is flushed whole before it replaces another, so SQLite need not guard against a crash.
    "OGR_SQLITE_SYNCHRONOUS": "OFF",
    "OGR_SQLITE_JOURNAL": "MEMORY",
    "OGR_SQLITE_PRAGMA": "page_size=16384",  # a long road is written faster in large pages
}


def write_layer(columns: na.ArrayStream, date: str, **layer: str | None) -> None:
    """Add a layer that says it last changed on `date`. `layer` has pyogrio's path, layer, geometry_type and crs."""
    options = _OPTIONS | {"OGR_CURRENT_DATE": date}
    before = {name: pyogrio.get_gdal_config_option(name) for name in options}
    pyogrio.set_gdal_config_options(options)
    try:
        with warnings.catch_warnings():
            warnings.filterwarnings("ignore", "'crs' was not provided")  # a local grid has none
            pyogrio.write_arrow(
                columns, driver="GPKG", geometry_name=GEOMETRY, dataset_options={"VERSION": _VERSION}, **layer
            )
    finally:
        pyogrio.set_gdal_config_options(before)


if __name__ == "__main__":
    for line in sys.stdin:
        file, options = json.loads(line)
        with na.ArrayStream.from_path(file) as stream:
            write_layer(stream, **options)
