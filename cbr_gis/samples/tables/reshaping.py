"""A sheet as a program needs it: a row for each sample, and a cell for each value."""

import re
from dataclasses import replace

import numpy as np
import pandas as pd

from cbr_gis.io.numerals import read_cell, read_numbers, tidy
from cbr_gis.samples.schema import LOCATION_FIELDS
from cbr_gis.samples.tables.cells import each_text, texts
from cbr_gis.samples.tables.headers import Header, meaning_of
from cbr_gis.samples.tables.layout import Sheet
from cbr_gis.samples.tables.matching import CBR_FIELDS, RESULT_FIELDS
from cbr_gis.samples.vocabulary import WORDS, words

_IDENTITY = {*LOCATION_FIELDS, "sample_id", "hole", "route", "side", "layer", "stabiliser"}
_DITTO_MARKS = ('"', "''", ",,", "”", "“", "„", "〃", '-"-', "-do-", "- do -", "--do--", "do", "do.", "ditto", "idem")
_DITTO = frozenset(case(mark) for mark in _DITTO_MARKS for case in (str.lower, str.upper, str.title))
# The ways of parting two coordinates, surest first.
_BETWEEN = (r" ?[;/] ?", r", ", r"(?<=[ns]) (?=[ewo]? ?\d)(?!.*[ns])", r" (?=[ewo] ?\d)", r",", r" ")


def pivoted(sheet: Sheet) -> Sheet:
    """The sheet with a column for each test that it names; any other sheet as it is."""
    values, units = _headed(sheet, "test_value"), _headed(sheet, "test_unit")
    if len(values) != 1 or not len(sheet.rows):
        return sheet
    results = {at: np.isin(_fields(sheet, at), (*RESULT_FIELDS, "sieve")).sum() for at in _headed(sheet, "test_name")}
    others = [at for at in range(len(sheet.headers)) if at not in (*results, *values, *units)]
    fields = {at: meaning_of(sheet.headers[at]).field for at in others}
    identity = [at for at, field in fields.items() if field in _IDENTITY]
    if not identity or not any(results.values()) or any(field in CBR_FIELDS for field in fields.values()):
        return sheet
    named = max(results, key=results.__getitem__)

    cells = pd.DataFrame({at: _without_dittos(texts(column)) for at, column in enumerate(sheet.columns)}, dtype=object)
    cells = cells.mask(cells == "")
    test = pd.Series(each_text(sheet.columns[named], str.casefold))
    sample = _sample_numbers(cells[identity], test)
    # What is said beside a CBR, such as its condition, comes before what is said beside another test.
    cbr_first = np.argsort(~np.isin(_fields(sheet, named), CBR_FIELDS), kind="stable")
    about = cells.iloc[cbr_first][others].groupby(sample).first()
    wide = pd.DataFrame({"sample": sample, "test": test, "value": cells[values[0]]})
    labels = cells[[named, *units]].groupby(test, sort=False).first().fillna("")
    wide = wide.pivot(index="sample", columns="test", values="value")[labels.index]
    note = f"{sheet.source} has a row for each test, and those of one sample were brought together."
    return replace(
        sheet,
        headers=[*(sheet.headers[at] for at in others), *(Header(tuple(label)) for label in labels.to_numpy())],
        columns=[column.fillna("").to_numpy(object) for part in (about, wide) for _, column in part.items()],
        rows=pd.Series(sheet.rows).groupby(sample).first().to_numpy(),
        faults={int(sample[at]): fault for at, fault in sheet.faults.items()},
        notes=(*sheet.notes, note),
    )


def _headed(sheet: Sheet, role: str) -> list[int]:
    return [at for at, header in enumerate(sheet.headers) if words(header.text) in WORDS[role]]


def _fields(sheet: Sheet, at: int) -> np.ndarray:
    """The field that each cell of a column names."""
    return each_text(sheet.columns[at], lambda text: meaning_of(Header((text,))).field)


def _sample_numbers(identity: pd.DataFrame, test: pd.Series) -> pd.Series:
    """Each row's sample. A row that does not say belongs to the one above, and a repeated test starts another."""
    sample = identity.fillna("").groupby(list(identity), sort=False).ngroup()
    sample = sample.where(identity.notna().any(axis=1)).ffill().fillna(-1)
    repeat = test.groupby([sample, test]).cumcount()
    return test.groupby([sample, repeat], sort=False).ngroup()


def reshaped(sheet: Sheet, by_side: bool = False) -> Sheet:
    """The sheet as it would have been typed for a program to read."""
    if not len(sheet.rows):
        return sheet
    sheet = replace(sheet, columns=[_without_dittos(cells) for cells in sheet.columns])
    sheet = _with_coordinates_parted(_with_angles_joined(_with_chainage_joined(sheet)))
    return _with_a_row_for_each_side(sheet) if by_side else sheet


def _without_dittos(cells: np.ndarray) -> np.ndarray:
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
        digits = 3 if rest[both].max() >= 100 else 1
        joined = [
            f"{before:.0f}+{_padded(after, digits)}" if np.isfinite(before) else typed
            for before, after, typed in zip(whole, texts(sheet.columns[last]), sheet.columns[at], strict=True)
        ]
        note = f"{sheet.source}: {header.text!r} and the column beside it were read together, as one chainage."
        sheet = _with_columns(sheet, slice(at, last + 1), {header: joined}, note)
    return sheet


def _padded(number: str, digits: int) -> str:
    return re.sub(r"^\d+", lambda whole: whole[0].zfill(digits), number or "0")


def _with_angles_joined(sheet: Sheet) -> Sheet:
    """Degrees, minutes, seconds and the hemisphere, each in a column of its own."""
    for field, compass in (("latitude", "ns"), ("longitude", "ewo")):
        named = [at for at, header in enumerate(sheet.headers) if field in _fields_in(header)]
        first = next((at for at in named if not _is_hemisphere(sheet, at, compass)), None)
        if first is None:
            continue
        last = first + 1
        while last < min(first + 3, len(sheet.headers)) and _is_sexagesimal(sheet, last):
            last += 1
        first -= _is_hemisphere(sheet, first - 1, compass)
        last += _is_hemisphere(sheet, last, compass)
        if last - first > 1:
            joined = [" ".join(parts).strip() for parts in zip(*map(texts, sheet.columns[first:last]), strict=True)]
            note = f"{sheet.source}: {last - first} columns were read together, as one {field}."
            own = [word for word in words(sheet.headers[named[0]].text).split() if word in ("south", "west")]
            sheet = _with_columns(sheet, slice(first, last), {Header((field.title(), *own)): joined}, note)
    return sheet


def _fields_in(header: Header) -> set[str]:
    """The fields that a header, its group or its first word name, as "Long" does in "Long deg"."""
    plain = words(header.text)
    angular = any(WORDS[part].found_in(plain) for part in ("degrees", "hemisphere"))
    return {meaning_of(header).field, meaning_of(Header((plain.partition(" ")[0],))).field if angular else ""}


def _is_sexagesimal(sheet: Sheet, at: int) -> bool:
    label = words(" ".join(sheet.headers[at].own))
    values = np.abs(read_numbers(sheet.columns[at]).value)
    named = label in ("", "m", "s") or WORDS["minutes"].found_in(label) or WORDS["seconds"].found_in(label)
    return bool(named and np.isfinite(values).any() and np.nanmedian(values) < 60)


def _is_hemisphere(sheet: Sheet, at: int, compass: str) -> bool:
    if not 0 <= at < len(sheet.headers) or sheet.columns[at].dtype != object:
        return False
    cells = {words(text) for text in set(texts(sheet.columns[at][:200]))} - {""}
    label = words(" ".join(sheet.headers[at].own))
    lettered = bool(cells) and all(cell[0] in compass and cell.isalpha() and len(cell) <= 5 for cell in cells)
    return lettered and (not label or WORDS["hemisphere"].found_in(label))


def _with_a_row_for_each_side(sheet: Sheet) -> Sheet:
    """Columns such as "CBR LHS" and "CBR RHS" as one column, and a column of sides."""
    sides = {
        at: side
        for at, header in enumerate(sheet.headers)
        for side in ("left", "right", "centre")
        if meaning_of(header).field.startswith("cbr") and words(header.text).split()[-1] in WORDS[side]
    }
    order = list(dict.fromkeys(sides.values()))
    if len(order) < 2:
        return sheet
    side = np.tile(np.array(order, object), len(sheet.rows))
    columns = [np.repeat(cells, len(order)).astype(object) for cells in sheet.columns]
    for at, own in sides.items():
        columns[at][side != own] = ""
    faults = {at * len(order) + step: fault for at, fault in sheet.faults.items() for step in range(len(order))}
    rows = np.repeat(sheet.rows, len(order))
    return replace(
        sheet, headers=[Header(("Side",)), *sheet.headers], columns=[side, *columns], rows=rows, faults=faults
    )


def _with_coordinates_parted(sheet: Sheet) -> Sheet:
    """A column of pairs as two. Latitude or easting is first, unless the header or a compass letter says otherwise."""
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
