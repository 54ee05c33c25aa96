"""Eastings and northings, or latitudes and longitudes, from matched columns."""

import math
import re
from functools import partial
from typing import TYPE_CHECKING

import numpy as np
import pandas as pd

from cbr_gis.io.numerals import read_cell, settled_mark, tidy
from cbr_gis.messages import WarningNote
from cbr_gis.samples.schema import FIELDS
from cbr_gis.samples.tables.cells import column_numbers, note_unreadable
from cbr_gis.samples.tables.matching import Matches
from cbr_gis.samples.tables.small import each_text, texts
from cbr_gis.samples.vocabulary import WORDS, words
from cbr_gis.settings import Settings

if TYPE_CHECKING:
    from cbr_gis.alignment import Alignment

_COMPASS = r"north|south|east|west|norte|sur|sul|este|leste|oeste|nord|sud|est|ouest|[nsewo]"
_ANGLE = re.compile(rf"(?P<before>{_COMPASS})?[ :]*(?P<sign>[+-])? ?(?P<parts>\d[^a-z]*?) ?(?P<after>{_COMPASS})?\.?")
_ANGLE_UNITS = re.compile(r"(?<=\d) ?(?:deg\w*|min\w*|sec\w*|[dm](?![a-z])|o(?= ?\d))")
_DOTTED = re.compile(r"^(\d+)\.(\d\d?)\.(?=\d)")
_GRID_LABELS = re.compile(r"(?i)^(?:\d\d? ?[a-z] |[enxy][ :=]*)|(?<=\d) ?m? ?[ens]$")


def degrees_of(text: str, hemisphere: str = "") -> float:
    """Decimal degrees, from decimals or from degrees, minutes and seconds. `hemisphere` is the column's, if stated.

    >>> degrees_of("1°30'36\\" S"), degrees_of("-0:30:00"), degrees_of("36,8"), degrees_of("01-18.0S")
    (-1.51, -0.5, 36.8, -1.3)
    """
    value, form, _ = read_cell(text)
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
    """Pairs of longitude and latitude, from a GPS's 3648.3 for 36° 48.3', or its 364818 E with seconds too."""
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
    return _unpacked(
        np.column_stack(columns), bool(re.search("[NSns]", "".join(texts(matches.cells("latitude")[:20]))))
    )


def _read_grid(table: pd.DataFrame, matches: Matches, decimal: str) -> np.ndarray:
    columns = []
    for name in ("x", "y"):
        cells = matches.cells(name)
        if re.search(r"(?i)[a-z]", "".join(texts(cells[:200]))):
            cells = each_text(cells, lambda text: _GRID_LABELS.sub("", text))
        mark = settled_mark(cells, decimal, f"{matches.sheet.source}, column {matches.header(name)!r}")
        columns.append(column_numbers(table, cells, name, mark).value)
    return np.column_stack(columns)


def read_coordinates(table: pd.DataFrame, matches: Matches, settings: Settings, alignment: "Alignment | None") -> bool:
    """Fill in x and y from whichever pair of columns places more rows. Returns whether they are in degrees."""
    grid = angles = np.full((len(table), 2), np.nan)
    if "x" in matches and "y" in matches:
        grid = _read_grid(table, matches, settings.decimal)
    if "latitude" in matches and "longitude" in matches:
        angles = _read_angles(table, matches)
    on_grid, in_degrees = (np.isfinite(each[:, 0]).sum() for each in (grid, angles))
    unknown_grid = alignment and alignment.crs and alignment.crs.is_geographic and not settings.samples_crs
    use_degrees = in_degrees > on_grid or bool(in_degrees and unknown_grid and not matches.sheet.crs)
    for name in ("x", "y") if use_degrees else ("latitude", "longitude"):
        matches.fields.pop(name, None)
    table["x"], table["y"] = (angles if use_degrees else grid).T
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
