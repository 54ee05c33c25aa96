"""The tables of every source as one set of samples: in one CRS, joined, checked, and with an id for each hole."""

import numpy as np
import pandas as pd
from pyproj import CRS

from cbr_gis.alignment import Alignment
from cbr_gis.alignment.plane import transform
from cbr_gis.alignment.reference import given_crs
from cbr_gis.chainage import notation_named
from cbr_gis.chainage.units import job_units
from cbr_gis.errors import InputError
from cbr_gis.io.numerals import cell_text
from cbr_gis.io.text import existing_file
from cbr_gis.io.workbooks import read_grids
from cbr_gis.messages import WarningNote, count
from cbr_gis.samples.checks import blank_impossible, checked
from cbr_gis.samples.descriptions import DescriptionReader, read_description
from cbr_gis.samples.holes import all_holes, borrow_areas, hole_ids
from cbr_gis.samples.joining import join_tables
from cbr_gis.samples.logs import completed, describe, describe_strata, with_field_strength
from cbr_gis.samples.schema import DESCRIBED, LOG_COLUMNS, STRATUM_COLUMNS, Samples, has_place, has_results, typed
from cbr_gis.samples.vocabulary import WORDS, words
from cbr_gis.settings import Settings


def assembled(parts: list[Samples], settings: Settings, alignment: Alignment | None) -> Samples:
    """The parts joined and checked, with an id for each hole."""
    crs = _into_one_crs(parts, settings, alignment)
    notes = [note for part in parts for note in part.notes]
    tables = [part.table for part in parts if is_usable(part.table)]
    for table in tables:
        blank_impossible(table)
    notes += _lost_cells(tables)
    holes = pd.concat([part.holes for part in parts], ignore_index=True)
    strata = typed(pd.concat([part.strata for part in parts], ignore_index=True), LOG_COLUMNS)
    table, joins = join_tables(tables, [holes] if len(holes) else [])
    table["hole"] = table["hole"].mask(table["hole"] == "", table["borrow_area"])
    table["hole_id"], holes["hole_id"], strata["hole_id"] = hole_ids([table, holes, strata])
    notation = next((part.notation for part in parts if part.notation), None)
    # Feet go with chainage in feet, whether that of the samples, of --chainage-format or of the alignment.
    unit = alignment.metres_per_unit if alignment else None
    units = job_units(notation or notation_named(settings.chainage_format, unit))
    reader = _reader(settings)
    tests = strata[strata["undrained_strength"].notna() & strata["depth"].notna()]
    strata, faults = completed(strata[strata["logged"]].assign(undrained_strength=np.nan), holes)
    strata, softened = with_field_strength(describe_strata(strata, reader), tests)
    described = describe(table, strata, reader)
    for name in DESCRIBED:  # the output of `check` has no logs, so what they said is kept from its own columns
        described[name] = described[name].mask(described[name].isin(["", False]), table[name])
    table = checked(described, units)
    table["needs_logs"] |= bool(len(strata) or holes["peat_depth"].notna().any())
    return Samples(
        table,
        notation,
        crs,
        (*notes, *joins, *faults, *softened),
        any(part.simulated for part in parts),
        holes=all_holes(holes, table[table["borrow_area"] == ""], strata),
        strata=typed(strata, STRATUM_COLUMNS),
        borrow_areas=borrow_areas(table),
        units=units,
    )


def _reader(settings: Settings) -> DescriptionReader:
    """A reader that knows --soil-terms: a word or code in the first column, and its meaning in the others."""
    if not settings.soil_terms:
        return DescriptionReader()
    path = existing_file(settings.soil_terms)
    terms = {}
    rows = [
        (number, [cell_text(cell) for cell in row if cell != ""])
        for grid in read_grids(path)[:1]
        for number, row in zip(grid.numbers, grid.rows, strict=True)
    ]
    for number, (term, *meanings) in ((number, cells) for number, cells in rows if cells):
        if any(read_description(meaning := ", ".join(meanings))):
            terms[term] = meaning
        # Until the first term, a row may be a title or the header.
        elif terms or (meanings and not WORDS["meaning"].found_in(words(meaning))):
            raise InputError(
                f"{path.name}, row {number}: the meaning of {term[:40]!r} is {meaning[:60]!r}, which names no soil or "
                'consistency. Give it in the usual words, such as "soft organic clay", under a header "Term, Meaning".'
            )
    if not terms:
        raise InputError(f'{path.name} gives no term. It needs the columns "Term" and "Meaning", and a row for each.')
    return DescriptionReader(terms)


def is_usable(table: pd.DataFrame) -> bool:
    """Whether a table has results, or is a schedule of pits, of planned samples or of borrow areas."""
    named, deep = (table["hole"] != "") | (table["sample_id"] != ""), table["depth"].notna()
    listed = (has_place(table) & (named | deep)) | ((table["hole"] != "") & deep) | (table["borrow_area"] != "")
    return bool((has_results(table) | listed).any())


def source_of(part: Samples) -> str:
    """The file or sheet that a part is from."""
    return (part.table if len(part.table) else part.holes)["source"].iloc[0]


def _into_one_crs(parts: list[Samples], settings: Settings, alignment: Alignment | None) -> CRS | None:
    """Bring the coordinates of every part into one CRS, and return it; None if no part states one."""
    given = given_crs(settings.samples_crs, "--samples-crs")
    located, stated = [], []
    for part in parts:
        if len(northings := pd.concat([part.table["y"], part.holes["y"]]).dropna()):
            # A projected --samples-crs is meant for eastings and northings, and not for latitudes and longitudes.
            in_degrees = part.crs and part.crs.is_geographic and northings.abs().median() <= 180
            located.append(part)
            stated.append(part.crs if given is None or (in_degrees and not given.is_geographic) else given)
    if not any(stated):
        return given
    if None in stated:
        if not (alignment and alignment.crs):
            source = source_of(located[stated.index(None)])
            raise InputError(f"{source} states no CRS, but other samples do. Give its CRS with --samples-crs.")
        stated = [crs or alignment.crs for crs in stated]
    for part, crs in zip(located, stated, strict=True):
        for rows in (part.table, part.holes, part.strata):
            if crs != stated[0] and len(rows):
                rows["x"], rows["y"] = transform(rows[["x", "y"]], crs, stated[0]).T
    return stated[0]


def _lost_cells(tables: list[pd.DataFrame]) -> list[str]:
    """A note on the cells that were left blank, and a warning on those that should have held a CBR or chainage."""
    names = ["source", "row", "note", "vital_lost"]
    lost = pd.concat([table.loc[table["unreadable"] | table["vital_lost"], names] for table in tables])
    notes = []
    for vital, kind, what in ((True, WarningNote, "A CBR or chainage"), (False, str, "A cell")):
        if len(rows := lost[lost["vital_lost"] == vital]):
            source, row, note, _ = rows.iloc[0]
            fault = f"{what} that is impossible or could not be read was left blank in {count(len(rows), 'row')}."
            notes.append(kind(f"{fault} The first is {source}, row {row}: {note}."))
    return notes
