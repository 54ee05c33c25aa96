"""Where each sample was taken, from matched columns: chainage, offset, coordinates and depth."""

import math
import re
from typing import TYPE_CHECKING

import numpy as np
import pandas as pd

from cbr_gis.chainage import FOOT, Notation, beside_chainage, chainage_in, read_ranges
from cbr_gis.errors import InputError
from cbr_gis.io.numerals import read_cell, settled_mark, tidy, upper_end
from cbr_gis.messages import WarningNote
from cbr_gis.samples.schema import FIELDS, PLACE, add_note, has_place
from cbr_gis.samples.tables.cells import column_numbers, length_mark, note_unreadable
from cbr_gis.samples.tables.matching import Matches, chosen_headers
from cbr_gis.samples.tables.small import each_text, texts
from cbr_gis.samples.vocabulary import WORDS, words
from cbr_gis.settings import Settings

if TYPE_CHECKING:
    from cbr_gis.alignment import Alignment

METRES_IN = {"m": 1.0, "mm": 0.001, "cm": 0.01} | dict.fromkeys(("ft", "feet", "'"), FOOT)
METRES_IN |= dict.fromkeys(("in", "inch", "inches"), FOOT / 12)
_DEEPEST_TYPICAL = 25
_ANGLE = re.compile(
    r"(?P<before>[nsewo])? ?(?P<minus>-)?(?P<d>\d+(?:\.\d+)?)[°od: ]*"
    r"(?:(?<=[°od: ])(?P<m>\d+(?:\.\d+)?)['′: ]*(?:(?<=['′: ])(?P<s>\d+(?:\.\d+)?)[\"'′ ]*)?)?(?P<after>[nsewo])?"
)
_OFFSET = re.compile(
    r"(?P<before>[a-z/]*)\.?(?:(?<=[a-z.]) ?[-:])? ?(?P<number>[\d.,]+ ?(?:m\b|ft\b|')?)? ?\(?(?P<after>[a-z/]*)[.)]?"
)
_GRID_LABELS = re.compile(r"(?i)^(?:\d\d? ?[a-z] |[enxy][ :=]*)|(?<=\d) ?m? ?[ens]$")


def read_places(
    table: pd.DataFrame, matches: Matches, settings: Settings, alignment: "Alignment | None"
) -> tuple[Notation | None, bool]:
    """Fill in the table's location and depth. Returns the notation, and whether x and y are in degrees."""
    notation, in_degrees = None, False
    with matches.reading("chainage", "chainage_to"):
        notation = _read_chainage(table, matches, settings, alignment)
    in_feet = notation.name in ("us-station", "ft") if notation else bool(alignment and alignment.metres_per_unit != 1)
    job_unit = "ft" if in_feet and not matches.is_own_output else "m"
    _read_offset(table, matches, notation, job_unit)
    with matches.reading("x", "y"):
        in_degrees = _read_coordinates(table, matches, settings, alignment)
    if "depth" in matches:
        with matches.reading("depth", "depth_to"):
            _read_depth(table, matches, job_unit)
            _carry_down(table)
    else:
        matches.fields.pop("depth_to", None)
    return notation, in_degrees


def length_unit(header: str) -> str:
    """The unit of length that a header names, or ""."""
    plain = words(header).split()
    named = [word for word in plain if word in METRES_IN and (word != "in" or word == plain[-1])]
    return named[-1] if named else ""


def _read_depth(table: pd.DataFrame, matches: Matches, job_unit: str) -> None:
    source, header = matches.sheet.source, matches.header("depth")
    stated = length_unit(header)
    top, base, bare = _depths(table, matches, "depth", stated or job_unit)
    if not stated and len(bare) and np.median(bare) * METRES_IN[job_unit] > _DEEPEST_TYPICAL:
        raise InputError(
            f"{source}: {header!r} is typically {np.median(bare):g}, which is too deep for "
            f"{'metres' if job_unit == 'm' else 'feet'}. Add the unit to the header, as in Depth (mm)."
        )
    if not stated and len(bare) and job_unit == "ft":
        matches.notes.append(f"{source}: {header!r} has no unit, and was read in feet, as the stations are.")
    if "depth_to" in matches:
        unit = length_unit(matches.header("depth_to")) or stated or job_unit
        base = np.fmax(base, _depths(table, matches, "depth_to", unit)[0])
    table["depth"], table["depth_to"] = top, np.where(base > top, base, np.nan)


def _depths(table: pd.DataFrame, matches: Matches, name: str, unit: str) -> tuple[np.ndarray, np.ndarray, np.ndarray]:
    """Metres to each cell's depth and to the base of any range, and the numbers that were typed with no unit."""
    cells = each_text(matches.cells(name), lambda text: re.sub(r"(?i)^(e?gl|ngl|surface)\b", "0", text))
    matches.units[name], mark = unit, length_mark(cells, unit)
    depth = column_numbers(table, cells, name, mark)
    base = each_text(np.where(depth.form == "range", cells, ""), lambda text: upper_end(text, mark))
    factor = each_text(depth.unit, lambda typed: METRES_IN.get(typed, METRES_IN[unit]))
    # Some offices write depth as a level below the ground, so all negative.
    sign = -1 if not (depth.value > 0).any() and (depth.value < 0).sum() > 1 else 1
    bare = depth.value[(depth.unit == "") & (depth.value > 0)]
    return (sign * depth.value * factor).round(4) + 0.0, (base * factor).round(4), bare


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
    metres, notation = read_ranges(pd.Series(np.concatenate(ends)), header, settings, alignment, source)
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
    note_unreadable(table, np.isnan(start + end), cells, "Chainage")
    if np.isnan(start).all():
        return None
    matches.units["chainage"] = notation.name
    middle = metres[: len(table)].mean(axis=1)
    at = int(np.argmax(np.nan_to_num(middle, nan=-np.inf)))
    example = texts(cells[at : at + 1])[0]
    reading = "is in metres" if read_cell(example)[0] == start[at] else f"{example} was read as {middle[at]:,.8g} m"
    matches.notes.append(f"{source}: chainage {reading}.")
    return notation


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
    sides = (("left", -1.0), ("right", 1.0), ("centre", 0.0))
    return next((sign for side, sign in sides if words(text) in WORDS[side]), math.nan)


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
    if "offset" in matches:
        unit = matches.units["offset"] = length_unit(matches.header("offset")) or unit
        cells = matches.cells("offset")
        offset = each_text(cells, lambda text: offset_of(text, METRES_IN[unit]))
        note_unreadable(table, np.isnan(offset) & np.isnan(each_text(cells, side_of)), cells, "Offset")
    elif "chainage" in matches and notation and notation.station:
        sided = each_text(
            matches.cells("chainage"), lambda text: beside_chainage(text) if text[-1:].isalpha() or " " in text else ""
        )
        offset = each_text(sided, lambda text: offset_of(text, METRES_IN[unit]))
    else:
        offset = np.full(len(table), np.nan)
    if "side" in matches:
        side = each_text(matches.cells("side"), side_of)
        table["side"] = np.select([side == -1, side == 1, side == 0], ["left", "right", "centre"], "")
        offset = np.where(np.abs(side) == 1, side * np.abs(offset), np.where((side == 0) & np.isnan(offset), 0, offset))
    table["offset"] = offset + 0.0


def degrees_of(text: str) -> float:
    """Decimal degrees, from decimals or from degrees, minutes and seconds.

    >>> degrees_of("1°30'36\\" S"), degrees_of("-0:30:00"), degrees_of("36,8")
    (-1.51, -0.5, 36.8)
    """
    match = _ANGLE.fullmatch(tidy(text[:60].replace("º", "°")).replace(",", "."))
    if not match or float(match["m"] or 0) >= 60 or float(match["s"] or 0) > 60:
        return math.nan
    degrees = float(match["d"]) + float(match["m"] or 0) / 60 + float(match["s"] or 0) / 3600
    return -degrees if match["minus"] or (match["before"] or match["after"]) in ("s", "w", "o") else degrees


def _read_coordinates(table: pd.DataFrame, matches: Matches, settings: Settings, alignment: "Alignment | None") -> bool:
    grid, angles = {}, {}
    if "x" in matches and "y" in matches:
        for name in ("x", "y"):
            where = f"{matches.sheet.source}, column {matches.header(name)!r}"
            cells = matches.cells(name)
            if re.search(r"(?i)[a-z]", "".join(texts(cells[:200]))):
                cells = each_text(cells, lambda text: _GRID_LABELS.sub("", text))
            grid[name] = column_numbers(table, cells, name, settled_mark(cells, settings.decimal, where)).value
    if "latitude" in matches and "longitude" in matches:
        for axis, name in (("x", "longitude"), ("y", "latitude")):
            angles[axis] = each_text(matches.cells(name), degrees_of)
            note_unreadable(table, np.isnan(angles[axis]), matches.cells(name), FIELDS[name])
    on_grid, in_degrees = (np.isfinite(each["x"]).sum() if each else 0 for each in (grid, angles))
    unknown_grid = alignment and alignment.crs and alignment.crs.is_geographic and not settings.samples_crs
    use_degrees = in_degrees > on_grid or bool(in_degrees and unknown_grid and not matches.sheet.crs)
    for name in ("x", "y") if use_degrees else ("latitude", "longitude"):
        matches.fields.pop(name, None)
    for axis, values in (angles if use_degrees else grid).items():
        table[axis] = values
    if on_grid and not use_degrees and alignment and not (settings.samples_crs or matches.sheet.crs):
        _check_zone(matches, alignment)
    return bool(use_degrees)


def _check_zone(matches: Matches, alignment: "Alignment") -> None:
    """A UTM zone names no datum, so it cannot set the CRS. It can show that the alignment's is not the samples'."""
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
        matches.notes.append(
            WarningNote(
                f"{sheet.source} gives UTM zone {min(other)}, but its coordinates were read in the alignment's "
                f"CRS, {crs.name}. Give theirs with --samples-crs, or use latitude and longitude for several zones."
            )
        )


def _carry_down(table: pd.DataFrame) -> None:
    """A pit's name and place are often typed once, on the first of its samples."""
    bare = (table["hole"] == "") & ~has_place(table) & (table["note"] == "")
    deeper = bare & (table["depth"] > table["depth"].shift())
    if not deeper.any() or not ((table["hole"] != "").any() or deeper.mean() >= 0.15):
        return
    first = np.maximum.accumulate(np.where(deeper, 0, np.arange(len(table))))
    carried = deeper & ~bare.to_numpy()[first]
    for name in ("hole", "route", *PLACE):
        blank = table[name].isna() | (table[name] == "")
        table[name] = table[name].mask(carried & blank, table[name].to_numpy()[first])
    table["from_row_above"] = carried
    add_note(table, carried, "pit and place taken from the row above")
