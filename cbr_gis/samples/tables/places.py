"""Where each sample was taken, from matched columns: chainage, offset, side and coordinates."""

import math
import re
from typing import TYPE_CHECKING

import numpy as np
import pandas as pd

from cbr_gis.chainage import Notation, beside_chainage, chainage_in, read_ranges
from cbr_gis.chainage.units import job_units
from cbr_gis.io.numerals import read_cell, tidy
from cbr_gis.samples.schema import add_note
from cbr_gis.samples.tables.cells import (
    METRES_IN,
    column_numbers,
    length_unit,
    note_unreadable,
)
from cbr_gis.samples.tables.coordinates import read_coordinates
from cbr_gis.samples.tables.matching import Matches, chosen_headers
from cbr_gis.samples.tables.small import each_text, texts
from cbr_gis.samples.vocabulary import WORDS, words
from cbr_gis.settings import Settings

if TYPE_CHECKING:
    from cbr_gis.alignment import Alignment

_SIDES = ("left", "right", "centre", "both")
_OFFSET = re.compile(
    r"(?P<before>[a-z/]*)\.?(?:(?<=[a-z.]) ?[-:])? ?(?P<number>[\d.,]+ ?(?:m\b|ft\b|')?)? ?\(?(?P<after>[a-z/]*)[.)]?"
)


def read_places(
    table: pd.DataFrame, matches: Matches, settings: Settings, alignment: "Alignment | None"
) -> tuple[Notation | None, bool, str]:
    """Fill in the table's location. Returns the notation, whether x and y are in degrees, and the job's unit."""
    notation, in_degrees = None, False
    with matches.reading("chainage", "chainage_to"):
        notation = _read_chainage(table, matches, settings, alignment)
    in_feet = notation.name in ("us-station", "ft") if notation else bool(alignment and alignment.metres_per_unit != 1)
    job_unit = "ft" if in_feet and not matches.is_own_output else "m"
    _read_offset(table, matches, notation, job_unit)
    with matches.reading("x", "y"):
        in_degrees = read_coordinates(table, matches, settings, alignment)
    return notation, in_degrees, job_unit


def _read_chainage(
    table: pd.DataFrame, matches: Matches, settings: Settings, alignment: "Alignment | None"
) -> Notation | None:
    source = matches.sheet.source
    if "chainage" in matches:
        cells, header = matches.cells("chainage"), matches.header("chainage")
    elif "chainage" not in chosen_headers(settings) and (reference := _reference_column(matches)):
        cells, header = reference
        matches.notes.append(f"{source}: chainage was found inside the text of {header!r}.")
    else:
        return None
    # The output of `check` is in metres, whatever the alignment is in.
    if matches.is_own_output:
        header, settings = "chainage (m)", settings.updated(chainage_format="auto")
    ends = [cells, matches.cells("chainage_to")] if "chainage_to" in matches else [cells]
    values = pd.Series(np.concatenate(ends))
    metres, notation = read_ranges(values, header, settings, alignment, source, beside_feet=_beside_feet(matches))
    start, end = metres[: len(table), 0], metres[-len(table) :, 1]
    end = np.where(np.isnan(end), metres[: len(table), 1], end)
    table["chainage"] = ((start + end) / 2).round(6)
    table["span"] = np.where(end != start, np.abs(end - start), np.nan).round(6)
    if "span" in matches:
        table["span"] = column_numbers(table, matches.cells("span"), "span").value
    if alignment and any(len(route.equations) for route in alignment.routes):
        beside = each_text(cells, lambda text: words(beside_chainage(text)).partition(" ")[0])
        for side in ("back", "ahead"):
            table[f"{side}_station"] = each_text(beside, WORDS[side].__contains__)
            add_note(table, table[f"{side}_station"], f"{side} station")
    note_unreadable(table, np.isnan(start + end), cells, "Chainage", vital=True)
    if np.isnan(start).all():
        return None
    matches.units["chainage"] = notation.name
    middle = metres[: len(table)].mean(axis=1)
    at = int(np.argmax(np.nan_to_num(middle, nan=-np.inf)))
    example = texts(cells[at : at + 1])[0]
    unit = job_units(notation).length
    reading = f"{example} was read as {round(unit.convert(middle[at]), 3):,.8g} {unit.symbol}"
    if read_cell(example)[0] == start[at]:
        reading = "is in metres"
    matches.notes.append(f"{source}: chainage {reading}.")
    return notation


def _beside_feet(matches: Matches) -> bool:
    """Whether the offsets are in feet, or the depths are and the chainages are called stations."""
    in_feet = {
        name for name in ("offset", "depth") if name in matches and length_unit(matches.header(name)) in ("ft", "feet")
    }
    stations = "chainage" in matches and words(matches.header("chainage")).startswith(("sta", "stn"))
    return "offset" in in_feet or bool(in_feet and stations)


def _reference_column(matches: Matches) -> tuple[np.ndarray, str] | None:
    """The chainages inside the column of free text that has most, and its header."""
    free_text = {"sample_id", "hole", "description"}
    taken = {at for name, columns in matches.fields.items() if name not in free_text for at in columns}
    best = None
    most = best_at = 0
    for at, (header, cells) in enumerate(zip(matches.sheet.headers, matches.sheet.columns, strict=True)):
        if at in taken or cells.dtype != object or not re.search(r"(?i)\+|km|pk|ch", " ".join(texts(cells))):
            continue
        if WORDS["not_a_result"].found_in(words(header.text)) and "x" in matches:
            continue
        found = each_text(cells, chainage_in)
        if (found != "").sum() > most:
            best, most, best_at = (found, header.text), (found != "").sum(), at
        elif best and at == best_at + 1 and words(header.text).partition(" ")[0] in WORDS["until"]:
            best = (np.where(found != "", best[0] + " to " + found, best[0]), best[1])
            matches.searched[at] = "chainage_to"
    if best:
        matches.searched[best_at] = "chainage"
    return best


def side_of(text: str) -> float:
    """−1 for left, 1 for right, 0 for the centreline, and NaN if the text is none of these."""
    return {"left": -1.0, "right": 1.0, "centre": 0.0}.get(side_named(text), math.nan)


def side_named(text: str) -> str:
    """The side that a cell names, or "".

    >>> side_named("L.H.S."), side_named("Right shoulder"), side_named("B/S"), side_named("near the bridge")
    ('left', 'right', 'both', '')
    """
    plain = words(text)
    forms = (plain, WORDS["of_side"].removed_from(plain))
    return next((side for form in forms for side in _SIDES if form in WORDS[side]), "")


def offset_of(text: str, metres_per_unit: float = 1.0) -> float:
    """Metres right of the centreline.

    >>> offset_of("3,5 m LHS"), offset_of("R 4"), offset_of("-2"), offset_of("C/L")
    (-3.5, 4.0, -2.0, 0.0)
    """
    value, form, unit = read_cell(text)
    if form == "unreadable" and (match := _OFFSET.fullmatch(tidy(text[:60]))):
        side = side_of(match["before"] + match["after"]) if match["after"] != "m" else side_of(match["before"])
        if math.isnan(side) and match["after"].startswith("m"):
            side = side_of(match["after"][1:])
        value, form, unit = read_cell(match["number"] or ("0" if side == 0 else ""))
        value *= side or math.nan if value else 1
    return math.nan if form else value * METRES_IN.get(unit, metres_per_unit)


def _read_offset(table: pd.DataFrame, matches: Matches, notation: Notation | None, unit: str) -> None:
    """The offset and side, from their own columns or from what follows the chainage."""
    cells = beside = np.full(len(table), "", object)
    if notation and (at := matches.column_of("chainage")) is not None:
        cells = beside = each_text(matches.sheet.columns[at], _beside)
    if "offset" in matches:
        unit = matches.units["offset"] = length_unit(matches.header("offset")) or unit
        cells = matches.cells("offset")
    offset = each_text(cells, lambda text: offset_of(text, METRES_IN[unit]))
    side = each_text(cells, side_named)
    if "offset" in matches:
        note_unreadable(table, np.isnan(offset) & (side == ""), cells, "Offset")
        side = np.where(side == "", each_text(beside, side_named), side)
    elif "chainage" not in matches:
        offset[:] = np.nan
    if "side" in matches:
        stated = each_text(matches.cells("side"), side_named)
        side = np.where(stated == "", side, stated)
    offset = np.select([side == "left", side == "right"], [-np.abs(offset), np.abs(offset)], offset)
    table["side"], table["offset"] = side, np.where((side == "centre") & np.isnan(offset), 0, offset) + 0.0


def _beside(text: str) -> str:
    return beside_chainage(text) if text[-1:].isalpha() or " " in text or "(" in text else ""
