"""The road of a job: the routes of its alignment, with chainage set by any kilometre posts."""

import re
from dataclasses import replace

import pandas as pd

from cbr_gis.alignment import Alignment
from cbr_gis.alignment.plane import transform
from cbr_gis.alignment.posts import calibrate
from cbr_gis.alignment.reading import AlignmentSource, describe_routes, read_routes
from cbr_gis.alignment.reference import stated_crs
from cbr_gis.errors import InputError
from cbr_gis.io.gdal import layers_holding, local_file, naming, read_layer
from cbr_gis.samples.tables.frames import LAYER_FILES, frame_sheet
from cbr_gis.samples.tables.sheets import read_sheet
from cbr_gis.samples.tables.small import read_table
from cbr_gis.settings import Settings

_POST_HEADER = re.compile(r"km|post|stone|marker|hito|borne|marco|^name$", re.I)


def read_alignment(source: AlignmentSource | Alignment, settings: Settings | None = None) -> Alignment:
    """Read the routes of a road, each with its chainage.

    Parameters
    ----------
    source : path, GeoDataFrame, GeoSeries or Alignment
        A LandXML, IFC, DXF, KML or GIS file, or lines in memory. An `Alignment` is returned as it is.
    settings : Settings, optional
        Its `crs`, `layer`, `route`, `route_field`, `reverse`, `start_chainage` and `km_posts` apply.

    Returns
    -------
    Alignment
        The other functions accept it in place of a path.

    Examples
    --------
    >>> import geopandas as gpd
    >>> road = gpd.GeoSeries.from_wkt(["LINESTRING (400000 300000, 400600 300800)"], crs=27700)
    >>> route = read_alignment(road).routes[0]
    >>> route.length, route.point_at(500, offset=10).round(3).tolist()
    (1000.0, [[400308.0, 300394.0]])
    """
    if isinstance(source, Alignment):
        return source
    settings = settings or Settings()
    alignment = read_routes(source, settings)
    if settings.km_posts:
        with naming(settings.km_posts):
            alignment = calibrate(alignment, _read_posts(alignment, settings), settings.max_offset)
    return replace(alignment, notes=(*alignment.notes, *describe_routes(alignment)))


def _read_posts(alignment: Alignment, settings: Settings) -> pd.DataFrame:
    """Posts are written like samples, so the same reader finds their chainage and position."""
    path = local_file(str(settings.km_posts))
    is_layer = path.suffix.lower() in LAYER_FILES
    frame = read_layer(path, layers_holding(path, "Point")[0]) if is_layer else read_table(path, settings)
    # Posts are often numbered in kilometres when samples are in metres, so only a station notation carries over.
    notation = "auto" if settings.chainage_format in ("m", "km", "ft") else settings.chainage_format
    own = Settings(chainage_format=notation, decimal=settings.decimal, samples_crs=settings.samples_crs)
    guesses = [(), *((f"chainage={header}",) for header in frame.columns if _POST_HEADER.search(str(header)))]
    for column in guesses:
        posts = read_sheet(frame_sheet(frame.reset_index(drop=True), path.name), own.updated(column=column), None)
        table = posts.table.dropna(subset=["chainage", "x", "y"], how="all")
        if len(table.dropna(subset=["chainage", "x", "y"])):
            x, y = transform(table[["x", "y"]], posts.crs or stated_crs(settings.samples_crs), alignment.crs).T
            return table[["route", "chainage"]].assign(x=x, y=y)
    raise InputError("It has no post with a chainage and a position. Give columns km, easting and northing.")
