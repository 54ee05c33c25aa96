"""From the user's files to one checked table of samples."""

from collections.abc import Iterable, Mapping, Sequence
from contextlib import suppress
from dataclasses import replace
from os import PathLike
from pathlib import Path
from typing import TYPE_CHECKING, Any, NamedTuple, TypeAlias

import pandas as pd
from pyproj import CRS, Transformer
from pyproj.exceptions import CRSError

from cbr_gis.errors import InputError
from cbr_gis.io.text import existing_file
from cbr_gis.io.workbooks import WORKBOOKS, read_grids
from cbr_gis.messages import WarningNote, count
from cbr_gis.samples.ags.reading import read_ags
from cbr_gis.samples.ags.syntax import is_ags
from cbr_gis.samples.borrow import borrow_areas
from cbr_gis.samples.checks import blank_impossible, checked
from cbr_gis.samples.holes import all_holes, hole_ids
from cbr_gis.samples.joining import join_tables, without_repeats
from cbr_gis.samples.kinds import has_cbr
from cbr_gis.samples.logs import describe, describe_strata
from cbr_gis.samples.schema import (
    DESCRIBED,
    STRATUM_COLUMNS,
    Samples,
    Status,
    add_note,
    has_place,
    has_results,
    new_table,
    typed,
)
from cbr_gis.samples.tables.frames import LAYER_FILES, frame_sheet, layer_sheets
from cbr_gis.samples.tables.layout import Sheet, find_tables
from cbr_gis.samples.tables.logs import with_logs
from cbr_gis.samples.tables.matching import ColumnError, chosen_headers, columns_headed
from cbr_gis.samples.tables.pivoting import pivoted
from cbr_gis.samples.tables.sheet_routes import routes_of_sheets, unmatched_roads
from cbr_gis.samples.tables.sheets import read_sheet
from cbr_gis.samples.vocabulary import words
from cbr_gis.settings import Settings

if TYPE_CHECKING:
    from cbr_gis.alignment import Alignment

Source: TypeAlias = str | PathLike[str] | pd.DataFrame | Mapping[str, Any]


class _Reading(NamedTuple):
    """What one source gave. An AGS file has no sheets."""

    name: str
    sheets: list[Sheet]
    parts: list[Samples]
    notes: list[str]


def read_samples(
    sources: Source | Sequence[Source],
    settings: Settings | None = None,
    alignment: "Alignment | None" = None,
    unneeded: frozenset[str] = frozenset(),
) -> Samples:
    """Read tables, point layers and AGS files, join them and check every row.

    The alignment only helps to decide what the chainage and coordinates mean; nothing is located here.
    A field in `unneeded` that cannot be read is left blank with a note, and does not stop the run.
    """
    settings = settings or Settings()
    listed = (
        list(sources)
        if isinstance(sources, Iterable) and not isinstance(sources, str | pd.DataFrame | Mapping)
        else [sources]
    )
    if not listed:
        raise InputError("No samples were given. Name a table, a point layer or an AGS file.")
    readings = [
        _read_source(source, f"table {at + 1}", settings, alignment, unneeded) for at, source in enumerate(listed)
    ]
    columns = [column for reading in readings for part in reading.parts for column in part.columns]
    _check_named_headers([sheet for reading in readings for sheet in reading.sheets], settings, columns)

    parts: list[Samples] = []
    notes = [note for reading in readings for note in reading.notes]
    if settings.sheet and not any(
        Path(reading.name).suffix.lower() in (*WORKBOOKS, *LAYER_FILES) for reading in readings
    ):
        notes.append(WarningNote("--sheet was not used, since the samples are not in a workbook or a GIS file."))
    for reading in readings:
        usable = [part for part in reading.parts if _is_usable(part.table) or len(part.holes)]
        if not usable:
            raise _nothing_usable(reading, columns)
        parts += usable
        notes += [note for part in reading.parts if part.table.empty for note in part.notes]
        unused = {sheet.source for sheet in reading.sheets} - set(map(_source, usable))
        notes += [f"{source} holds no samples, and was passed over." for source in sorted(unused)]
    if not any(has_results(part.table).any() for part in parts):
        raise _nothing_usable(readings[0], columns)

    samples = _assembled(parts, settings, alignment)
    samples = replace(samples, notes=tuple(dict.fromkeys((*notes, *samples.notes))), columns=columns)
    if settings.by:
        _assign_strips(samples.table, settings.by, columns)
    return samples


def _assembled(parts: list[Samples], settings: Settings, alignment: "Alignment | None") -> Samples:
    """The parts joined and checked, with an id for each hole."""
    crs = _into_one_crs(parts, settings, alignment)
    notes = [note for part in parts for note in part.notes]
    tables = [part.table for part in parts if _is_usable(part.table)]
    for table in tables:
        blank_impossible(table)
    notes += _lost_cells(tables)
    holes = pd.concat([part.holes for part in parts], ignore_index=True)
    strata = pd.concat(map(_placed_strata, parts), ignore_index=True)
    table, joins = join_tables(tables, [holes] if len(holes) else [])
    table["hole"] = table["hole"].mask(table["hole"] == "", table["borrow_area"])
    table["hole_id"], holes["hole_id"], strata["hole_id"] = hole_ids([table, holes, strata])
    strata = describe_strata(strata.drop_duplicates(["hole_id", "depth", "depth_to", "description"], ignore_index=True))
    table = checked(_described(table, strata))
    return Samples(
        table,
        next((part.notation for part in parts if part.notation), None),
        crs,
        (*notes, *joins),
        any(part.simulated for part in parts),
        holes=all_holes(holes, table[table["borrow_area"] == ""], strata),
        strata=typed(strata, STRATUM_COLUMNS),
        borrow_areas=borrow_areas(table),
    )


def _placed_strata(part: Samples) -> pd.DataFrame:
    """Strata with the place of their hole in the same file, since another file may use its name for another hole."""
    if "chainage" in part.strata:
        return part.strata
    places = part.holes[["hole", "route", "chainage", "offset", "x", "y"]].drop_duplicates("hole")
    return part.strata.merge(places, on="hole", how="left")


def _described(table: pd.DataFrame, strata: pd.DataFrame) -> pd.DataFrame:
    """The output of `check` comes without its logs, and keeps what they said."""
    described = describe(table, strata)
    for name in DESCRIBED:
        described[name] = described[name].mask(described[name].isin(["", False]), table[name])
    return described


def _assign_strips(table: pd.DataFrame, by: str, columns: list[dict[str, Any]]) -> None:
    """From the column so headed, else the field so named. A side may also follow later, from an offset or a point."""
    name = words(by).replace(" ", "_")
    if name in ("side", "layer") or (name in table and table[name].dtype != float and (table["strip"] == "").all()):
        table["strip"] = table[name].astype(str).str.lower()
    placed = name == "side" and table[["offset", "x"]].notna().any(axis=None)
    if (table["strip"] == "").all() and not placed:
        raise ColumnError(
            f"--by is {by!r}, but no sample has a value for it. The headers are {_listed(columns)}. "
            "Name one of them, or leave out --by.",
            columns,
        )


def _read_source(
    source: Source, frame_name: str, settings: Settings, alignment: "Alignment | None", unneeded: frozenset[str]
) -> _Reading:
    if not isinstance(source, str | PathLike):
        name, sheets = frame_name, [frame_sheet(_as_frame(source), frame_name)]
    elif is_ags(path := existing_file(source)):
        return _Reading(path.name, [], [read_ags(path, settings, alignment)], [])
    elif path.suffix.lower() in LAYER_FILES:
        name, sheets = path.name, layer_sheets(path, settings.sheet)
    else:
        named = frozenset(words(header) for headers in chosen_headers(settings).values() for header in headers)
        name = path.name
        sheets = [sheet for grid in read_grids(path, settings.sheet) for sheet in find_tables(grid, named)]
    if not sheets:
        raise InputError(f"{name} is empty. Give a table with a header row and a row for each sample.")
    reading = _Reading(name, [], [], [])
    for sheet in sorted(map(pivoted, sheets), key=lambda sheet: sheet.hidden):
        if part := (_read_hidden if sheet.hidden else _read_shown)(sheet, settings, alignment, unneeded):
            reading.sheets.append(sheet)
            reading.parts.append(part)
    if alignment and "route" not in chosen_headers(settings):
        reading.notes.extend(_name_routes(reading.sheets, reading.parts, alignment))
    return reading


def _read_shown(sheet: Sheet, settings: Settings, alignment: "Alignment | None", unneeded: frozenset[str]) -> Samples:
    part = read_sheet(sheet, settings, alignment, unneeded)
    if sheet.is_own_output or part.table.empty:
        return part
    table, notes = without_repeats(part.table)
    return with_logs(replace(part, table=table, notes=(*part.notes, *notes)))


def _read_hidden(
    sheet: Sheet, settings: Settings, alignment: "Alignment | None", unneeded: frozenset[str]
) -> Samples | None:
    """A hidden sheet may be a draft, so its results are not mapped. They are kept, so that no weak one goes unseen."""
    remedy = "To use it, unhide it or name every sheet with --sheet."
    try:
        part = read_sheet(sheet, settings, alignment, unneeded)
    except InputError as error:
        return Samples(
            new_table(sheet.rows[:0], sheet.source), notes=(WarningNote(f"A hidden sheet was not read. {error}"),)
        )
    table = part.table[has_cbr(part.table)].reset_index(drop=True)
    if table.empty:
        return None
    add_note(table, table.index >= 0, "its sheet is hidden", Status.SET_ASIDE)
    warning = WarningNote(
        f"{sheet.source} is hidden, so its {count(len(table), 'CBR result')} cannot be mapped. {remedy}"
    )
    return replace(part, table=table, notes=(warning,))


def _name_routes(sheets: list[Sheet], parts: list[Samples], alignment: "Alignment") -> list[str]:
    """Give tables with no column of routes the route of their sheet. Returns any warning."""
    tables = [(sheet.name, part.table) for sheet, part in zip(sheets, parts, strict=True)]
    routes = routes_of_sheets([name for name, _ in tables], alignment)
    unnamed = [(name, table) for name, table in tables if (table["route"] == "").all()]
    for name, table in unnamed:
        table["route"] = routes.get(name, "")
    pegged = [name for name, table in unnamed if table["chainage"].notna().any() and table["x"].isna().all()]
    return [] if routes else unmatched_roads(pegged, alignment)


def _as_frame(source: Any) -> pd.DataFrame:
    with suppress(ValueError):
        if isinstance(source, pd.DataFrame | Mapping):
            return source if isinstance(source, pd.DataFrame) else pd.DataFrame(source)
    raise InputError(
        "Samples must be a path, a DataFrame, a dict of columns of equal length, or a list of these. "
        f"This {type(source).__name__} is none of them."
    )


def _check_named_headers(sheets: list[Sheet], settings: Settings, columns: list[dict[str, Any]]) -> None:
    wanted = [("--column", header) for headers in chosen_headers(settings).values() for header in headers]
    for option, header in [*wanted, *(("--compare", header) for header in settings.compare)]:
        if not any(columns_headed(sheet, header) for sheet in sheets):
            raise ColumnError(f"{option} names {header!r}, but the headers are {_listed(columns)}.", columns)


def _listed(columns: list[dict[str, Any]]) -> str:
    headers = list(dict.fromkeys(repr(column["header"][:40]) for column in columns))
    return ", ".join(headers[:40]) + (", …" if len(headers) > 40 else "")


def _is_usable(table: pd.DataFrame) -> bool:
    """Whether a table has results, or is a schedule of pits, of planned samples or of borrow areas."""
    named, deep = (table["hole"] != "") | (table["sample_id"] != ""), table["depth"].notna()
    listed = (has_place(table) & (named | deep)) | ((table["hole"] != "") & deep) | (table["borrow_area"] != "")
    return bool((has_results(table) | listed).any())


def _nothing_usable(reading: _Reading, columns: list[dict[str, Any]]) -> InputError:
    source = reading.name
    if not reading.sheets:
        return InputError(f"{source} holds no CBR or index test. Add the file that has the laboratory's results.")
    if all(part.table.empty for part in reading.parts):
        return InputError(f"{source} has a header but no rows of samples. Give a table with a row for each sample.")
    own = [column for part in reading.parts for column in part.columns]
    return ColumnError(
        f"{source} has no usable column of CBR or index test results. Its headers are {_listed(own)}. "
        'Say which is which, as in --column "cbr=HEADER".',
        columns,
    )


def _into_one_crs(parts: list[Samples], settings: Settings, alignment: "Alignment | None") -> CRS | None:
    """Bring the coordinates of every part into one CRS, and return it; None if no part states one."""
    try:
        given = CRS.from_user_input(settings.samples_crs) if settings.samples_crs not in (None, "local") else None
    except CRSError as error:
        raise InputError(
            f"--samples-crs {settings.samples_crs!r} is not a known CRS. Write it as EPSG:27700."
        ) from error
    located = [part for part in parts if len(_northings(part))]
    stated = [part.crs if given is None or _stays_in_degrees(part, given) else given for part in located]
    if not any(stated):
        return given
    if None in stated:
        if not (alignment and alignment.crs):
            source = _source(located[stated.index(None)])
            raise InputError(f"{source} states no CRS, but other samples do. Give its CRS with --samples-crs.")
        stated = [crs or alignment.crs for crs in stated]
    for part, crs in zip(located, stated, strict=True):
        if crs != stated[0]:
            transformer = Transformer.from_crs(crs, stated[0], always_xy=True)
            for rows in (rows for rows in (part.table, part.holes, part.strata) if "x" in rows):
                rows["x"], rows["y"] = transformer.transform(rows["x"].to_numpy(), rows["y"].to_numpy())
    return stated[0]


def _northings(part: Samples) -> pd.Series:
    return pd.concat([part.table["y"], part.holes["y"]]).dropna()


def _source(part: Samples) -> str:
    return (part.table if len(part.table) else part.holes)["source"].iloc[0]


def _stays_in_degrees(part: Samples, given: CRS) -> bool:
    """A projected --samples-crs is meant for eastings and northings, not for true latitudes and longitudes."""
    in_degrees = part.crs is not None and part.crs.is_geographic and _northings(part).abs().median() <= 180
    return bool(in_degrees and not given.is_geographic)


def _lost_cells(tables: list[pd.DataFrame]) -> list[str]:
    """A note on the cells that were left blank, and a warning on those that should have held a CBR or chainage."""
    notes: list[str] = []
    for flag, kind, what in (("vital_lost", WarningNote, "A CBR or chainage"), ("unreadable", str, "A cell")):
        rows = pd.concat([table.loc[table[flag], ["source", "row", "note", "vital_lost"]] for table in tables])
        if len(rows := rows[rows["vital_lost"] == (flag == "vital_lost")]):
            source, row, note, _ = rows.iloc[0]
            notes.append(
                kind(
                    f"{what} that is impossible or could not be read was left blank in {count(len(rows), 'row')}. "
                    f"The first is {source}, row {row}: {note}."
                )
            )
    return notes
