"""Give each value a cell of its own: fill in ditto marks, join a split chainage and part a pair of coordinates."""

import re
from dataclasses import replace

import numpy as np

from cbr_gis.io.numerals import read_cell, read_numbers, tidy
from cbr_gis.samples.tables.headers import Header, meaning_of
from cbr_gis.samples.tables.layout import Sheet
from cbr_gis.samples.tables.small import texts
from cbr_gis.samples.vocabulary import WORDS, words

_DITTO_MARKS = ('"', "''", ",,", "”", "“", "„", "〃", '-"-', "-do-", "- do -", "--do--", "do", "do.", "ditto", "idem")
_DITTO = frozenset(case(mark) for mark in _DITTO_MARKS for case in (str.lower, str.upper, str.title))
# The ways of parting two coordinates, surest first.
_BETWEEN = (r" ?[;/] ?", r", ", r"(?<=[ns]) (?=[ewo]? ?\d)(?!.*[ns])", r" (?=[ewo] ?\d)", r",", r" ")


def reshaped(sheet: Sheet) -> Sheet:
    """The sheet as it would have been typed for a program to read."""
    if not len(sheet.rows):
        return sheet
    sheet = replace(sheet, columns=[without_dittos(cells) for cells in sheet.columns])
    return _with_coordinates_parted(_with_chainage_joined(sheet))


def without_dittos(cells: np.ndarray) -> np.ndarray:
    """The column with each ditto mark replaced by the cell above."""
    if cells.dtype != object or _DITTO.isdisjoint(cells.tolist()):
        return cells
    own = np.array([cell not in _DITTO and cell != "" for cell in cells])
    above = np.maximum.accumulate(np.where(own, np.arange(len(cells)), 0))
    return np.where(cells == "", cells, cells[above])


def _with_chainage_joined(sheet: Sheet) -> Sheet:
    """Whole kilometres or stations in one column and the rest in the next, perhaps with a plus sign between."""
    for at in reversed(range(len(sheet.headers) - 1)):
        header = sheet.headers[at]
        if meaning_of(header).field not in ("chainage", "chainage_to"):
            continue
        has_plus = set(texts(sheet.columns[at + 1][:50])) - {""} == {"+"}
        last = at + 1 + has_plus
        if last == len(sheet.headers):
            continue
        label = words(" ".join(sheet.headers[last].own))
        if not (has_plus or label in WORDS["remainder"] or not label):
            continue
        whole, rest = (read_numbers(sheet.columns[each]).value for each in (at, last))
        both = np.isfinite(whole) & np.isfinite(rest)
        if not both.any() or (whole[both] % 1).any() or np.median(rest[both]) >= 1000:
            continue
        # With nothing to say what the second column is, the two must look like kilometres and metres.
        if not (has_plus or label) and (np.ptp(whole[both]) > 10 * both.sum() or rest[both].max() < 10):
            continue
        joined = [
            f"{before:.0f}+{after or 0}" if np.isfinite(before) else typed
            for before, after, typed in zip(whole, texts(sheet.columns[last]), sheet.columns[at], strict=True)
        ]
        note = f"{sheet.source}: {header.text!r} and the column beside it were read together, as one chainage."
        sheet = _with_columns(sheet, slice(at, last + 1), {header: joined}, note)
    return sheet


def _with_coordinates_parted(sheet: Sheet) -> Sheet:
    """Latitude comes first, and so does an easting, unless the header or the compass letters say otherwise."""
    for at, header in enumerate(sheet.headers):
        plain = WORDS["units"].removed_from(words(header.text))
        if not any(each in WORDS["both_coordinates"] for each in (plain, WORDS["filler"].removed_from(plain))):
            continue
        others = {meaning_of(other).field for other in sheet.headers if other is not header}
        pairs = [] if others & {"x", "latitude"} else list(map(_pair, texts(sheet.columns[at])))
        if not (example := next((first for first, second in pairs if second), "")):
            continue
        if read_cell(example.strip("en: "))[0] > 360:
            names = ["Northing", "Easting"] if "n" in example else ["Easting", "Northing"]
        else:
            longitude_first = plain.startswith("lon") or re.search("[ew]", example)
            names = ["Longitude", "Latitude"] if longitude_first else ["Latitude", "Longitude"]
        parted = {Header((name,)): list(cells) for name, cells in zip(names, zip(*pairs, strict=True), strict=True)}
        note = f"{sheet.source}: {header.text!r} was read as {', then '.join(names).lower()}."
        return _with_columns(sheet, slice(at, at + 1), parted, note)
    return sheet


def _pair(text: str) -> tuple[str, str]:
    text = tidy(text[:100].replace("º", "°")).strip("()")
    for between in _BETWEEN:
        parts = re.split(between, text)
        if len(parts) == 2 and all(re.search(r"\d", part) for part in parts):
            return parts[0], parts[1]
    return text, ""


def _with_columns(sheet: Sheet, old: slice, new: dict[Header, list[str]], note: str) -> Sheet:
    headers, columns = list(sheet.headers), list(sheet.columns)
    headers[old], columns[old] = new, [np.array(cells, dtype=object) for cells in new.values()]
    return replace(sheet, headers=headers, columns=columns, notes=(*sheet.notes, note))
