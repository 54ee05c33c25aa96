"""One sheet of matched columns as samples."""

import re

import numpy as np
import pandas as pd
from pyproj import CRS

from cbr_gis.alignment import Alignment
from cbr_gis.io.numerals import is_blank, read_numbers
from cbr_gis.messages import WarningNote, listing
from cbr_gis.samples.schema import DESCRIBED, FLAGS, OF_THE_HOLE, Samples, Status, add_note, new_table
from cbr_gis.samples.tables.cells import each_text, texts
from cbr_gis.samples.tables.depths import read_depths
from cbr_gis.samples.tables.layout import Sheet, with_decimal_mark
from cbr_gis.samples.tables.logs import read_description_columns, read_undrained_strength
from cbr_gis.samples.tables.matching import RESULT_FIELDS, Matches, columns_headed, match_columns
from cbr_gis.samples.tables.origins import category, read_layer, read_origins
from cbr_gis.samples.tables.places import read_places
from cbr_gis.samples.tables.reshaping import reshaped
from cbr_gis.samples.tables.results import read_results
from cbr_gis.samples.tables.soundings import layers_from_readings
from cbr_gis.samples.vocabulary import KINDS, WORDS, is_no, is_yes, words
from cbr_gis.settings import Settings

_READ = (
    *(*RESULT_FIELDS, "description", "uscs", "geology", "undrained_strength", "unconfined_strength"),
    *("peat_depth", "borrow_area", "lead"),
)


def read_sheet(
    sheet: Sheet, settings: Settings, alignment: Alignment | None, unneeded: frozenset[str] = frozenset()
) -> Samples:
    """The sheet's rows in the columns of the samples table, not yet joined or checked."""
    sheet = reshaped(sheet, by_side=words(settings.by or "") == "side")
    matches = match_columns(sheet, settings, unneeded)
    table = new_table(sheet.rows, sheet.source)
    if table.empty:
        return Samples(table, columns=matches.describe())
    if note := _other_test(matches):
        return Samples(table[:0], notes=(note,), columns=matches.describe())
    for name in matches.among("sample_id", "hole", "route", "report", "joined"):
        table[name] = texts(matches.cells(name))
    for name in matches.among("uscs", "aashto"):
        table[name] = each_text(matches.cells(name), lambda text: "" if is_blank(text) else text)
    notation, in_degrees, unit = read_places(table, matches, with_decimal_mark(settings, sheet), alignment)
    read_results(table, matches)
    read_undrained_strength(table, matches, unit)
    read_layer(table, matches)
    read_description_columns(table, matches)
    read_depths(table, matches, settings, unit)
    read_origins(table, matches)
    if settings.by and "strip" in matches:
        table["strip"] = category(matches.cells("strip"))
    table["unreadable"] |= (faulty := table.index.isin(list(sheet.faults)))
    add_note(table, faulty, pd.Series(sheet.faults, dtype=object), Status.SET_ASIDE)
    _keep_earlier_verdicts(table, matches)
    _note_empty_results(matches)
    table = layers_from_readings(table, matches)
    crs = CRS.from_epsg(4326) if in_degrees else sheet.crs
    notes, simulated = (*sheet.notes, *matches.notes), _is_simulated(sheet)
    return Samples(table, notation, crs, notes, simulated, matches.describe(), unitless_depth=matches.unitless_depth)


def _other_test(matches: Matches) -> str:
    """A note if the sheet is of a test that is not read. Its rows would otherwise be taken for planned samples."""
    sheet = matches.sheet
    if matches.sieves or matches.is_own_output or matches.among(*_READ):
        return ""
    said = words(sheet.name), words(sheet.titles), *(words(header.text) for header in sheet.headers)
    headers = listing([header.text[:40] for header in sheet.headers if header.text])
    placed = matches.among("chainage", "x", "latitude", *OF_THE_HOLE)
    is_schedule = placed and "hole" in matches and "depth" not in matches
    if any(map(WORDS["other_tests"].found_in, said)) and not any(map(KINDS["dcp"].found_in, said)) and not is_schedule:
        return f"{sheet.source} is of another kind of test, and was passed over. Its headers are {headers}."
    matched = {at for columns in matches.fields.values() for at in columns}
    others = [cells for at, cells in enumerate(sheet.columns) if at not in matched]
    in_depth = "depth" in matches and not placed and "dcp_blows" not in matches
    if in_depth and others and ("depth_to" in matches or any(map(_holds_measurements, others))):
        return WarningNote(
            f"{sheet.source} has no result or description that is known, and was passed over. Its headers are "
            f'{headers}. To read one, name it, as in --column "cbr=HEADER" or --column "description=HEADER".'
        )
    return ""


def _holds_measurements(cells: np.ndarray) -> bool:
    """Whether a column has numbers other than a count of the rows."""
    values = read_numbers(cells[:50]).value
    return bool(np.isfinite(values).any() and (np.diff(values) != 1).any())


def _note_empty_results(matches: Matches) -> None:
    empty = [name for name in matches.among(*RESULT_FIELDS) if (matches.cells(name) == "").all()]
    if empty and not matches.is_own_output:
        listed = ", ".join(repr(matches.header(name)) for name in empty)
        matches.say(f"there are no values under {listed}.")


def _keep_earlier_verdicts(table: pd.DataFrame, matches: Matches) -> None:
    """Rows that the user, or an earlier `check`, has set aside or found not to be subgrade stay so."""
    if "status" not in matches:
        return
    notes = pd.Series(texts(matches.cells("note")) if "note" in matches else "", index=table.index)
    status = each_text(matches.cells("status"), lambda text: words(text).replace(" ", "_"))
    for name in matches.among(*FLAGS, *DESCRIBED * matches.is_own_output):
        is_flag = table[name].dtype == bool
        table[name] = each_text(matches.cells(name), is_yes if is_flag else str)
    if "not_subgrade" not in matches:
        table["not_subgrade"] |= notes.str.contains("not subgrade")
    table["not_subgrade"] &= (status != Status.USED) | (table["status"] != Status.USED)
    table["rejected"] &= status == Status.SET_ASIDE
    if matches.is_own_output:
        table["note"] = notes
        _forget_assumed_offsets(table, matches)
    add_note(table, notes != "", notes)
    add_note(table, table["not_subgrade"], notes, Status.TRAINING_ONLY)
    add_note(table, status == Status.SET_ASIDE, notes.replace("", "marked set_aside in the table"), Status.SET_ASIDE)


def _forget_assumed_offsets(table: pd.DataFrame, matches: Matches) -> None:
    """Blank the offset of 0, and the point, that `check` gives a sample with only a chainage.

    They are kept if any row has a second place, since the points then say which place is which.
    """
    for at in columns_headed(matches.sheet, "second_place"):
        if not each_text(matches.sheet.columns[at], is_yes).any():
            assumed = (table["side"] == "") & (table["offset"] == 0) & table["chainage"].notna()
            table.loc[assumed, ["offset", "x", "y"]] = np.nan


def says_simulated(text: str) -> bool:
    """Whether a title, header or cell labels the data as simulated."""
    return any(word in WORDS["simulated"] for word in map(words, re.findall(r"(?i)(?<!not )simul\w+", text)))


def _is_simulated(sheet: Sheet) -> bool:
    for header, cells in zip(sheet.headers, sheet.columns, strict=True):
        first = texts(np.asarray(cells[:20]))
        denied = all(is_no(text) or not text for text in first)
        is_flag = says_simulated(header.text) and len(words(header.text).split()) == 1
        if (is_flag and not denied) or says_simulated(" ".join(first)):
            return True
    return says_simulated(sheet.titles)
