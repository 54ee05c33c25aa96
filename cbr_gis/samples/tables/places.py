"""Where each sample was taken: its chainage, offset, side and coordinates, and the route that its sheet names."""

import math
import re
from functools import partial

import numpy as np
import pandas as pd

from cbr_gis.alignment import Alignment
from cbr_gis.chainage import Notation, beside_chainage, chainage_in, read_ranges
from cbr_gis.chainage.units import job_units
from cbr_gis.io.numerals import read_cell, settled_mark, tidy
from cbr_gis.messages import WarningNote
from cbr_gis.samples.schema import FIELDS, add_note
from cbr_gis.samples.tables.cells import (
    METRES_IN,
    NO_PLACE,
    column_numbers,
    each_text,
    length_unit,
    note_unreadable,
    texts,
)
from cbr_gis.samples.tables.matching import Matches, chosen_headers
from cbr_gis.samples.vocabulary import ALONE, NAMES, WORDS, kind_in, words
from cbr_gis.settings import Settings

_SIDES = ("left", "right", "centre", "both")
_OFFSET = re.compile(
    r"(?P<before>[a-z/]*)\.?(?:(?<=[a-z.]) ?[-:])? ?(?P<number>[\d.,]+ ?(?:m\b|ft\b|')?)? ?\(?(?P<after>[a-z/]*)[.)]?"
)
_COMPASS = r"north|south|east|west|norte|sur|sul|este|leste|oeste|nord|sud|est|ouest|[nsewo]"
_ANGLE = re.compile(rf"(?P<before>{_COMPASS})?[ :]*(?P<sign>[+-])? ?(?P<parts>\d[^a-z]*?) ?(?P<after>{_COMPASS})?\.?")
_ANGLE_UNITS = re.compile(r"(?<=\d) ?(?:deg\w*|min\w*|sec\w*|[dm](?![a-z])|o(?= ?\d))")
_DOTTED = re.compile(r"^(\d+)\.(\d\d?)\.(?=\d)")
_GRID_LABELS = re.compile(r"(?i)^(?:\d\d? ?[a-z] |[enxy][ :=]*)|(?<=\d) ?m? ?[ens]$")


def read_places(
    table: pd.DataFrame, matches: Matches, settings: Settings, alignment: Alignment | None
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
    table: pd.DataFrame, matches: Matches, settings: Settings, alignment: Alignment | None
) -> Notation | None:
    source = matches.sheet.source
    if "chainage" in matches:
        cells, header = matches.cells("chainage"), matches.header("chainage")
    elif "chainage" not in chosen_headers(settings) and (reference := _reference_column(matches)):
        cells, header = reference
        matches.say(f"chainage was found inside the text of {header!r}.")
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
    matches.say(f"chainage {reading}.")
    return notation


def _beside_feet(matches: Matches) -> bool:
    """Whether the offsets are in feet, or the depths are and the chainages are called stations."""
    in_feet = {name for name in matches.among("offset", "depth") if length_unit(matches.header(name)) in ("ft", "feet")}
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
    return math.nan if form or value in NO_PLACE else value * METRES_IN.get(unit, metres_per_unit)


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


def degrees_of(text: str, hemisphere: str = "") -> float:
    """Decimal degrees, from decimals or from degrees, minutes and seconds. `hemisphere` is the column's, if stated.

    >>> degrees_of("1°30'36\\" S"), degrees_of("-0:30:00"), degrees_of("36,8"), degrees_of("01-18.0S")
    (-1.51, -0.5, 36.8, -1.3)
    """
    value, form, _ = read_cell(text)
    if value in NO_PLACE:
        return math.nan
    if not form:
        return -abs(value) if hemisphere.startswith(("s", "w", "o")) else value
    plain = tidy(text[:60].replace("º", "°")).replace(",", ".")
    # After "30m", the first s is for seconds.
    plain = re.sub(r"(?<=\dm)( ?[\d.]+)s", r"\1 ", plain)
    if not (match := _ANGLE.fullmatch(_ANGLE_UNITS.sub(" ", plain).strip())):
        return math.nan
    typed = re.findall(r"[\d.]*\d", _DOTTED.sub(r"\1 \2 ", match["parts"]))
    if len(typed) > 3 or typed[-1].count(".") > 1 or "." in "".join(typed[:-1]):
        return math.nan
    degrees, minutes, seconds = (*map(float, typed), 0.0, 0.0)[:3]
    if minutes >= 60 or seconds > 60:
        return math.nan
    compass = match["before"] or match["after"] or hemisphere
    negative = match["sign"] == "-" or compass.startswith(("s", "w", "o")) or " -" in match["parts"]
    return (degrees + minutes / 60 + seconds / 3600) * (-1 if negative else 1)


def _unpacked(angles: np.ndarray, lettered: bool) -> np.ndarray:
    """Degrees, if a GPS ran them together with minutes (3648.3 for 36° 48.3') or with seconds too (364818 E)."""
    size, limits = np.abs(angles), np.array([180, 90])
    pairs = size[np.isfinite(size).all(axis=1)]
    if not len(pairs) or not (pairs > 180).any(axis=1).all():
        return angles
    for degrees, minutes, seconds in (
        (size // 100, size % 100, 0 * size),
        *([(size // 10_000, size // 100 % 100, size % 100)] if lettered else []),
    ):
        if not ((degrees > limits) | (minutes >= 60) | (seconds >= 60)).any():
            return np.sign(angles) * (degrees + minutes / 60 + seconds / 3600)
    return angles


def _read_angles(table: pd.DataFrame, matches: Matches) -> np.ndarray:
    columns = []
    for name in ("longitude", "latitude"):
        stated = re.findall(rf"\b(?:{_COMPASS})\b", words(matches.header(name)).replace(" o ", " "))
        hemisphere = stated[0] if len(stated) == 1 and stated != ["o"] else ""
        columns.append(each_text(matches.cells(name), partial(degrees_of, hemisphere=hemisphere)))
        note_unreadable(table, np.isnan(columns[-1]), matches.cells(name), FIELDS[name])
    lettered = re.search("[NSns]", "".join(texts(matches.cells("latitude")[:20])))
    return _unpacked(np.column_stack(columns), bool(lettered))


def _read_grid(table: pd.DataFrame, matches: Matches, decimal: str) -> np.ndarray:
    columns = []
    for name in ("x", "y"):
        cells = matches.cells(name)
        if re.search(r"(?i)[a-z]", "".join(texts(cells[:200]))):
            cells = each_text(cells, lambda text: _GRID_LABELS.sub("", text))
        mark = settled_mark(cells, decimal, f"{matches.sheet.source}, column {matches.header(name)!r}")
        columns.append(column_numbers(table, cells, name, mark).value)
    return np.column_stack(columns)


def read_coordinates(table: pd.DataFrame, matches: Matches, settings: Settings, alignment: Alignment | None) -> bool:
    """Fill in x and y from whichever pair of columns places more rows. Returns whether they are in degrees."""
    grid = angles = np.full((len(table), 2), np.nan)
    if "x" in matches and "y" in matches:
        grid = _read_grid(table, matches, settings.decimal)
    if "latitude" in matches and "longitude" in matches:
        angles = _read_angles(table, matches)
    on_grid, in_degrees = (np.isfinite(each[:, 0]).sum() for each in (grid, angles))
    unknown_grid = alignment and alignment.crs and alignment.crs.is_geographic and not settings.samples_crs
    use_degrees = in_degrees > on_grid or bool(in_degrees and unknown_grid and not matches.sheet.crs)
    matches.forget(*(("x", "y") if use_degrees else ("latitude", "longitude")))
    table["x"], table["y"] = (angles if use_degrees else grid).T
    if on_grid and not use_degrees and alignment and not (settings.samples_crs or matches.sheet.crs):
        _check_zone(matches, alignment)
    return bool(use_degrees)


def _check_zone(matches: Matches, alignment: Alignment) -> None:
    """Warn if the sheet names another UTM zone than the alignment's. A zone has no datum, so cannot set the CRS."""
    sheet = matches.sheet
    zones = re.findall(r"\b(?:utm|zone|zona) (\d\d?)\b", words(matches.header("x")))
    if matches.cells("x").dtype == object:
        zones += re.findall(r"(?im)^(\d\d?) ?[c-x] ", "\n".join(texts(matches.cells("x")[:200])))
    for header, cells in zip(sheet.headers, sheet.columns, strict=True):
        if (plain := words(header.text)) in WORDS["zone"]:
            # A bare number under "Zone" may be a part of the site.
            band = "[c-x]?" if "utm" in plain else "[c-x]"
            zones += re.findall(rf"(?im)^(\d\d?) ?{band}$", "\n".join(set(texts(cells))))
    crs = alignment.crs
    if crs and (other := set(map(int, zones)) - {int((crs.utm_zone or "0N")[:-1])}):
        doubt = f"{sheet.source} gives UTM zone {min(other)}, but its coordinates were read in the alignment's CRS"
        remedy = "Give theirs with --samples-crs, or use latitude and longitude for several zones."
        matches.notes.append(WarningNote(f"{doubt}, {crs.name}. {remedy}"))


def route_by_sheet(sheets: list[tuple[str, pd.DataFrame]], alignment: Alignment | None) -> list[str]:
    """Give each table with no routes the one that its sheet is named after. Returns any warning.

    Where some sheets name routes of the alignment, another that is named like a road is of a road that it lacks.
    With no alignment, several sheets that are named like roads are each a route.
    """
    roads = [name for name in dict(sheets) if _is_road_name(name)]
    if alignment is None:
        known = roads if len(roads) > 1 else []
    else:
        known = [
            name for name, _ in sheets if name and (alignment.find(name) is not None or alignment.is_left_out(name))
        ]
    pegged = set()
    for name, table in sheets:
        if (table["route"] != "").any():
            continue
        if name in known:
            table["route"] = name
        elif known and name in roads:
            table["route"] = max((route for route in known if _is_more_of(route, name)), key=len, default=name)
        if table["chainage"].notna().any() and table["x"].isna().all():
            pegged.add(name)
    roads = [name for name in roads if name in pegged]
    if known or not alignment or len(alignment.routes) > 1 or len(roads) < 2:
        return []
    doubt = f"The sheets {', '.join(roads)} are named like roads, but all were put on the only line."
    return [WarningNote(f"{doubt} If they are different roads, choose one with --sheet.")]


def _is_more_of(route: str, name: str) -> bool:
    """Whether a sheet is of this route. "Mill Road DCP" and "A9 Road" are, but "A9 link road" is not."""
    before, found, after = f" {words(name)} ".partition(f" {words(route)} ")
    rest = f"{before} {after}".strip()
    return bool(found) and (rest in WORDS["road"] or not WORDS["road"].found_in(rest))


def _is_road_name(name: str) -> bool:
    """Whether a name is a road's number, such as B851, or says that it is a road."""
    if numbered := re.fullmatch(r"([a-z]{1,3}) \d+( [a-z])?", words(name)):
        letters = numbered[1]
        return len(letters) == 1 or not (letters in ALONE | NAMES or letters in WORDS["sections"] or kind_in(letters))
    return WORDS["road"].found_in(words(name))
