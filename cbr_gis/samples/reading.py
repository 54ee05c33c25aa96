"""From the user's files to one checked table of samples."""

import re
from collections.abc import Iterable, Mapping, Sequence
from contextlib import suppress
from dataclasses import replace
from os import PathLike
from pathlib import Path
from typing import Any, NamedTuple, TypeAlias

import pandas as pd

from cbr_gis.alignment import Alignment
from cbr_gis.errors import InputError
from cbr_gis.io.text import existing_file
from cbr_gis.io.workbooks import WORKBOOKS, read_grids
from cbr_gis.messages import WarningNote, count
from cbr_gis.samples.assembly import assembled, is_usable, source_of
from cbr_gis.samples.joining import without_repeats
from cbr_gis.samples.kinds import has_cbr
from cbr_gis.samples.schema import Samples, Status, add_note, has_results, new_table
from cbr_gis.samples.tables.cells import texts
from cbr_gis.samples.tables.frames import LAYER_FILES, frame_sheet, layer_sheets
from cbr_gis.samples.tables.layout import Sheet, find_tables
from cbr_gis.samples.tables.logs import with_logs
from cbr_gis.samples.tables.matching import ColumnError, chosen_headers, columns_headed
from cbr_gis.samples.tables.places import route_by_sheet
from cbr_gis.samples.tables.reshaping import pivoted
from cbr_gis.samples.tables.sheets import read_sheet
from cbr_gis.samples.vocabulary import WORDS, words
from cbr_gis.settings import Settings

MOST_STRIPS = 20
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
    alignment: Alignment | None = None,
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
    suffixes = {Path(reading.name).suffix.lower() for reading in readings}
    if settings.sheet and suffixes.isdisjoint((*WORKBOOKS, *LAYER_FILES)):
        notes.append(WarningNote("--sheet was not used, since the samples are not in a workbook or a GIS file."))
    for reading in readings:
        usable = [part for part in reading.parts if is_usable(part.table) or len(part.holes)]
        passed_over = [part.table.empty and bool(part.notes) for part in reading.parts]
        if not usable and not (passed_over and all(passed_over)):
            raise _nothing_usable(reading, columns)
        parts += usable
        notes += [note for part in reading.parts if part.table.empty for note in part.notes]
        unused = {sheet.source for sheet, noted in zip(reading.sheets, passed_over, strict=False) if not noted}
        unused -= set(map(source_of, usable))
        notes += [f"{source} holds no samples, and was passed over." for source in sorted(unused)]
    if not any(has_results(part.table).any() for part in parts):
        raise _nothing_usable(readings[0], columns)

    if "depth" not in unneeded:
        _check_unitless_depths(parts, columns)
    samples = assembled(_without_corrected(readings, parts), settings, alignment)
    samples = replace(samples, notes=tuple(dict.fromkeys((*notes, *samples.notes))), columns=columns)
    if settings.by:
        _assign_strips(samples.table, settings.by, columns)
    return samples


def _check_unitless_depths(parts: list[Samples], columns: list[dict[str, Any]]) -> None:
    """Stop at depths with no unit beside imperial headers: feet read as metres would fall outside the window."""
    unitless = next((part.unitless_depth for part in parts if part.unitless_depth), "")
    imperial = (each["header"] for each in columns if WORDS["imperial"].found_in(words(each["header"])))
    if unitless and (header := next(imperial, "")):
        raise InputError(
            f"{unitless} has no unit, and beside {header[:40]!r} it could be in feet or in metres. "
            "Add the unit to the header, or give --depth-unit ft or --depth-unit m."
        )


def _without_corrected(readings: list[_Reading], parts: list[Samples]) -> list[Samples]:
    """The parts, less any row that is also in an output of `check`, where the user may have corrected it."""
    checked: set[tuple[str, ...]] = set()
    for sheet in (sheet for reading in readings for sheet in reading.sheets if sheet.is_own_output):
        cells = {header.text: texts(column) for header, column in zip(sheet.headers, sheet.columns, strict=True)}
        listed = zip(*(cells.get(name, ()) for name in ("source", "row", "hole")), strict=False)
        checked |= {each for each in listed if each[0] != sheet.source}
    kept = []
    for part in parts:
        if checked and len(part.table):
            rows = part.table[["source", "row", "hole"]].astype(str).itertuples(index=False, name=None)
            part = replace(part, table=part.table[[row not in checked for row in rows]].reset_index(drop=True))
        kept.append(part)
    return [part for part in kept if len(part.table) or len(part.holes)]


def _assign_strips(table: pd.DataFrame, by: str, columns: list[dict[str, Any]]) -> None:
    """Give each sample its strip for --by, from a header or else a field. `locate` adds sides from offsets."""
    name = words(by).replace(" ", "_")
    if name in ("side", "layer") or (name in table and table[name].dtype != float and (table["strip"] == "").all()):
        table["strip"] = table[name].astype(str).str.lower()
        if name == "side":  # a pit on the centreline speaks for both, as one with no side does
            table["strip"] = table["strip"].replace("centre", "")
    placed = name == "side" and table[["offset", "x"]].notna().any(axis=None)
    if (table["strip"] == "").all() and not placed:
        raise ColumnError(
            f"--by is {by!r}, but no sample has a value for it. The headers are {_listed(columns)}. "
            "Name one of them, or leave out --by.",
            columns,
        )
    if len(values := set(table["strip"][~table["not_subgrade"]]) - {""}) > MOST_STRIPS:
        raise InputError(
            f"--by {by} has {len(values):,} different values, and a road is split into at most {MOST_STRIPS} strips. "
            "Name a column of a few sides, lanes or materials."
        )


def _read_source(
    source: Source, frame_name: str, settings: Settings, alignment: Alignment | None, unneeded: frozenset[str]
) -> _Reading:
    if not isinstance(source, str | PathLike):
        name, sheets = frame_name, [frame_sheet(_as_frame(source), frame_name)]
    elif _is_ags(path := existing_file(source)):
        from cbr_gis.samples.ags.reading import read_ags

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
    if "route" not in chosen_headers(settings):
        tables = [(sheet.name, part.table) for sheet, part in zip(reading.sheets, reading.parts, strict=True)]
        reading.notes.extend(route_by_sheet(tables, alignment))
    return reading


def _read_shown(sheet: Sheet, settings: Settings, alignment: Alignment | None, unneeded: frozenset[str]) -> Samples:
    part = read_sheet(sheet, settings, alignment, unneeded)
    if sheet.is_own_output or part.table.empty:
        return part
    table, notes = without_repeats(part.table)
    return with_logs(replace(part, table=table, notes=(*part.notes, *notes)))


def _read_hidden(
    sheet: Sheet, settings: Settings, alignment: Alignment | None, unneeded: frozenset[str]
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


def _nothing_usable(reading: _Reading, columns: list[dict[str, Any]]) -> InputError:
    source = reading.name
    if not reading.sheets or all(part.table.empty and len(part.strata) for part in reading.parts):
        return InputError(f"{source} holds no CBR or index test. Add the file that has the laboratory's results.")
    if not any(len(sheet.rows) for sheet in reading.sheets):
        return InputError(f"{source} has a header but no rows of samples. Give a table with a row for each sample.")
    own = [column for part in reading.parts for column in part.columns]
    fields = {column["field"] for column in own}
    if {"hole", "description"} <= fields and "depth" not in fields:
        return ColumnError(
            f"{source} has descriptions, but no depths or results that are known. Its headers are {_listed(own)}. "
            'Say which is which, as in --column "depth=HEADER" --column "depth_to=HEADER", or --column "cbr=HEADER".',
            columns,
        )
    return ColumnError(
        f"{source} has no usable column of CBR or index test results. Its headers are {_listed(own)}. "
        'Say which is which, as in --column "cbr=HEADER".',
        columns,
    )


def _is_ags(path: Path) -> bool:
    """By its extension, or by a first line that opens a group."""
    with path.open("rb") as file:
        return path.suffix.lower() == ".ags" or bool(re.match(rb'\W{0,4}"(\*\*PROJ|GROUP","PROJ)"', file.read(30)))
