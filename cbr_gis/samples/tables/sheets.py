"""One sheet of matched columns as samples."""

import re
from typing import TYPE_CHECKING

import numpy as np
import pandas as pd
from pyproj import CRS

from cbr_gis.io.numerals import is_blank
from cbr_gis.samples.schema import DESCRIBED, FLAGS, Samples, Status, add_note, new_table
from cbr_gis.samples.tables.layout import Sheet
from cbr_gis.samples.tables.matching import RESULT_FIELDS, Matches, columns_headed, match_columns
from cbr_gis.samples.tables.origins import category, read_origins
from cbr_gis.samples.tables.places import read_places
from cbr_gis.samples.tables.reshaping import reshaped
from cbr_gis.samples.tables.results import read_results
from cbr_gis.samples.tables.small import each_text, texts, with_decimal_mark
from cbr_gis.samples.tables.soundings import layers_from_readings
from cbr_gis.samples.vocabulary import WORDS, words
from cbr_gis.settings import Settings

if TYPE_CHECKING:
    from cbr_gis.alignment import Alignment


def read_sheet(
    sheet: Sheet, settings: Settings, alignment: "Alignment | None", unneeded: frozenset[str] = frozenset()
) -> Samples:
    """The sheet's rows in the columns of the samples table, not yet joined or checked."""
    sheet = reshaped(sheet, by_side=words(settings.by or "") == "side")
    matches = match_columns(sheet, settings, unneeded)
    table = new_table(sheet.rows, sheet.source)
    if table.empty:
        return Samples(table, columns=matches.describe())
    for name in ("sample_id", "hole", "route", "report", "description", "joined"):
        if name in matches:
            table[name] = texts(matches.cells(name))
    for name in ("uscs", "aashto"):
        if name in matches:
            table[name] = each_text(matches.cells(name), lambda text: "" if is_blank(text) else text)
    notation, in_degrees = read_places(table, matches, with_decimal_mark(settings, sheet), alignment)
    read_results(table, matches)
    read_origins(table, matches)
    if settings.by and "strip" in matches:
        table["strip"] = category(matches.cells("strip"))
    table["unreadable"] |= (faulty := table.index.isin(list(sheet.faults)))
    add_note(table, faulty, pd.Series(sheet.faults, dtype=object), Status.SET_ASIDE)
    _keep_earlier_verdicts(table, matches)
    _note_empty_results(matches)
    table = layers_from_readings(table, matches)
    crs = CRS.from_epsg(4326) if in_degrees else sheet.crs
    return Samples(table, notation, crs, (*sheet.notes, *matches.notes), _is_simulated(sheet), matches.describe())


def _note_empty_results(matches: Matches) -> None:
    empty = [name for name in RESULT_FIELDS if name in matches and (matches.cells(name) == "").all()]
    if empty and not matches.is_own_output:
        listed = ", ".join(repr(matches.header(name)) for name in empty)
        matches.notes.append(f"{matches.sheet.source}: there are no values under {listed}.")


def _keep_earlier_verdicts(table: pd.DataFrame, matches: Matches) -> None:
    """Rows that the user, or an earlier `check`, has set aside or found not to be subgrade stay so."""
    if "status" not in matches:
        return
    notes = pd.Series(texts(matches.cells("note")) if "note" in matches else "", index=table.index)
    status = each_text(matches.cells("status"), lambda text: words(text).replace(" ", "_"))
    for name in (name for name in (*FLAGS, *DESCRIBED) if name in matches):
        is_flag = table[name].dtype == bool
        table[name] = each_text(matches.cells(name), (lambda text: words(text) in WORDS["yes"]) if is_flag else str)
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
    """`check` draws a sample of unknown side on the centreline. Only in a station overlap does that point say more."""
    for at in columns_headed(matches.sheet, "second_place"):
        if not each_text(matches.sheet.columns[at], lambda text: words(text) in WORDS["yes"]).any():
            assumed = (table["side"] == "") & (table["offset"] == 0) & table["chainage"].notna()
            table.loc[assumed, ["offset", "x", "y"]] = np.nan


def says_simulated(text: str) -> bool:
    """Whether a title, header or cell labels the data as simulated."""
    return any(word in WORDS["simulated"] for word in map(words, re.findall(r"(?i)(?<!not )simul\w+", text)))


def _is_simulated(sheet: Sheet) -> bool:
    for header, cells in zip(sheet.headers, sheet.columns, strict=True):
        first = texts(np.asarray(cells[:20]))
        denied = all(words(text) in WORDS["no"] or not text for text in first)
        if (says_simulated(header.text) and not denied and len(words(header.text).split()) == 1) or says_simulated(
            " ".join(first)
        ):
            return True
    return says_simulated(sheet.titles)
