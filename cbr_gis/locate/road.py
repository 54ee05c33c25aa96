"""The road of a job: the routes of its alignment and any kilometre posts, or else a line made from its samples."""

import re
from collections.abc import Sequence
from contextlib import suppress
from dataclasses import replace

import numpy as np
import pandas as pd
from pyproj import CRS

from cbr_gis.alignment import Alignment, Origin
from cbr_gis.alignment.plane import transform
from cbr_gis.alignment.posts import calibrate
from cbr_gis.alignment.reading import AlignmentSource, describe_routes, read_routes
from cbr_gis.alignment.reference import given_crs, stated_crs
from cbr_gis.alignment.undrawn import line_of_pits
from cbr_gis.chainage import KM_PLUS_M, AmbiguousChainageError, Notation, notation_named
from cbr_gis.chainage.units import METRIC, job_units
from cbr_gis.errors import InputError
from cbr_gis.io.gdal import layers_holding, local_file, naming, read_layer
from cbr_gis.locate.join import locate
from cbr_gis.messages import WarningNote, count, listing
from cbr_gis.samples import Samples, read_samples
from cbr_gis.samples.reading import Source
from cbr_gis.samples.schema import Status
from cbr_gis.samples.tables.frames import LAYER_FILES, frame_sheet
from cbr_gis.samples.tables.layout import read_table
from cbr_gis.samples.tables.sheets import read_sheet
from cbr_gis.settings import Settings, flag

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
    return source if isinstance(source, Alignment) else _read_road(source, settings or Settings())


def read_together(
    samples: Source | Sequence[Source],
    source: AlignmentSource | Alignment,
    settings: Settings,
    unneeded: frozenset[str],
) -> tuple[Alignment, Samples]:
    """The alignment and the samples. Each helps to read the other, as in deciding the notation of chainage."""
    if isinstance(source, Alignment):
        return source, read_samples(samples, settings, source, unneeded)
    own = settings
    try:
        road = _read_road(source, own)
    except AmbiguousChainageError:  # a --start-chainage such as 5+10 is in the notation of the samples
        notation = read_samples(samples, settings).notation
        if notation is None or not notation.station:
            raise
        road = _read_road(source, own := settings.updated(chainage_format=notation.name))
    read = read_samples(samples, settings, road, unneeded)
    if read.notation and job_units(read.notation) != METRIC == job_units(_notation(road, own)):
        road = _read_road(source, own := settings.updated(chainage_format=read.notation.name))  # for its notes, in feet
    # One run of chainage along streets of several names is one road.
    if len(road.routes) > 1 and read.table["chainage"].notna().any() and (read.table["route"] == "").all():
        with suppress(InputError):
            if len((whole := _read_road(source, own, as_one=True)).routes) == 1:
                return whole, read_samples(samples, settings, whole, unneeded)
    return road, read


def _read_road(source: AlignmentSource, settings: Settings, as_one: bool = False) -> Alignment:
    road = read_routes(source, settings, as_one)
    notation = _notation(road, settings)
    if settings.km_posts:
        with naming(settings.km_posts):
            road = calibrate(road, _read_posts(road, settings), settings.max_offset, notation)
    return replace(road, notes=(*road.notes, *describe_routes(road, notation)))


def _notation(road: Alignment, settings: Settings) -> Notation:
    return notation_named(settings.chainage_format, road.metres_per_unit)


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


def locate_without_alignment(samples: Samples, name: str, settings: Settings) -> tuple[Alignment, Samples]:
    """A line made from the samples, and the samples placed on it by their chainages. `name` is for an unnamed road."""
    table, holes = samples.table, samples.holes
    off_road = table["status"] == Status.TRAINING_ONLY
    only_off_road = holes["hole_id"].isin(table["hole_id"]) & ~holes["hole_id"].isin(table["hole_id"][~off_road])
    columns = ["hole", "route", "chainage", "offset", "x", "y"]
    pits = pd.concat([holes.loc[~only_off_road, columns], table.loc[table["status"] == Status.USED, columns]])
    pits = pits.dropna(subset="chainage").drop_duplicates(columns[1:], ignore_index=True)
    if pits.empty:
        raise InputError(
            "No sample of the subgrade has a chainage, so the road's centreline is needed. Give it with --alignment, "
            'or name the column of chainage, as in --column "chainage=HEADER".'
        )
    crs = samples.crs or given_crs(settings.crs, "--crs")
    road = line_of_pits(pits, crs, samples.notation or KM_PLUS_M, name, settings)
    for option in ("covariate", "terrain") if road.origin is Origin.chainage else ():
        if getattr(settings, option):
            raise InputError(f"{flag(option)} needs to know where the road lies. Give --alignment, or leave it out.")

    if (settings.by or "").casefold() == "side" and (table["strip"] == "").all() and table["offset"].isna().all():
        raise InputError("With no --alignment, coordinates cannot tell the side. Give a column of sides or offsets.")

    def by_chainage(rows: pd.DataFrame) -> pd.DataFrame:
        hidden = rows["chainage"].notna() | (road.origin is Origin.chainage)
        return rows.assign(x=rows["x"].mask(hidden), y=rows["y"].mask(hidden))

    given = {part: getattr(samples, part) for part in ("table", "holes", "borrow_areas")}
    placed = locate(
        replace(samples, crs=crs, **{part: by_chainage(rows) for part, rows in given.items()}), road, settings
    )
    unused = [flag(option) for option in ("layer", "route_field", "reverse", "km_posts") if getattr(settings, option)]
    notes = [WarningNote(f"{option} was not used, since there is no --alignment.") for option in unused]
    placed = replace(placed, notes=(*placed.notes, *notes))
    return road, placed if road.origin is Origin.chainage else _at_own_coordinates(placed, samples, crs, road, settings)


def _at_own_coordinates(
    placed: Samples, read: Samples, crs: CRS | None, road: Alignment, settings: Settings
) -> Samples:
    """Show each pit where it was surveyed, unless that is too far from where its chainage puts it."""

    def moved(part: str, reach: float) -> tuple[pd.DataFrame, np.ndarray]:
        rows, own = getattr(placed, part), transform(getattr(read, part)[["x", "y"]], crs, road.crs)
        pegged = rows[["x", "y"]].to_numpy(float)
        far = np.hypot(*(road.to_plane(own) - road.to_plane(pegged)).T) > reach
        x, y = np.where((far | ~np.isfinite(own).all(axis=1))[:, None], pegged, own).T
        return rows.assign(x=x, y=y), far

    (table, _), (holes, far) = (moved(part, max(settings.max_offset, 1)) for part in ("table", "holes"))
    places = holes.drop_duplicates("hole_id").set_index("hole_id")
    strata = placed.strata.assign(**{axis: placed.strata["hole_id"].map(places[axis]) for axis in "xy"})
    notes = placed.notes
    if far.any():
        names = holes["hole"].mask(holes["hole"] == "", holes["hole_id"])[far].tolist()
        notes += (
            WarningNote(
                f"The coordinates of {count(len(names), 'hole')} do not fit the chainage, which was used: "
                f"{listing(names)}. Check both."
            ),
        )
    areas = moved("borrow_areas", np.inf)[0]
    return replace(placed, table=table, holes=holes, strata=strata, borrow_areas=areas, notes=notes)
