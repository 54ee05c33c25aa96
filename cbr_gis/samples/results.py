"""Test results from matched columns: units, bounds, sieves and the kind of each CBR."""

import re

import numpy as np
import pandas as pd

from cbr_gis.numerals import Numbers, is_blank, read_numbers
from cbr_gis.samples import dcp
from cbr_gis.samples.grading import summarise_curves
from cbr_gis.samples.matching import CBR_FIELDS, Matches, penetration_of
from cbr_gis.samples.schema import CURVE, FIELDS, INDEX_TESTS, add_note
from cbr_gis.samples.tables import each_text, texts
from cbr_gis.samples.vocabulary import WORDS, effort_in, kind_in, words

BELOW_BOUND = 0.95
# Mg/m³ in each unit, and the largest value that a soil could have in it.
_DENSITY_UNITS = {"Mg/m³": (1.0, 4), "kN/m³": (1 / 9.80665, 40), "pcf": (0.0160185, 250), "kg/m³": (0.001, np.inf)}
_NEVER_ALL_BELOW_ONE = ("ll", "pl", "pi", "omc", "moisture")
_NO_DATA = (-99, -999, -9999)
_FRACTIONS_DIFFER = 5


def read_results(table: pd.DataFrame, matches: Matches) -> None:
    """Fill in the table's index tests and CBR from the matched columns."""
    present = [name for name in (*INDEX_TESTS, "silt", "clay") if name in matches]
    read = {name: column_numbers(table, matches, matches.fields[name][0], name) for name in present}
    values = {name: numbers.value for name, numbers in read.items()}
    matches.units |= {name: "mm" if name == "d60" else "%" for name in present}
    as_fractions = _restore_percentages(values, matches)
    if "mdd" in values:
        values["mdd"], matches.units["mdd"] = density(values["mdd"])
    if "swell" in values and "mm" in words(matches.header("swell")).split():
        del values["swell"], matches.fields["swell"]
    if "silt" in values and "clay" in values:
        both = values["silt"] + values["clay"]
        values["fines"] = np.where(np.isnan(values.get("fines", both)), both, values.get("fines", both))
    for name in values.keys() & set(INDEX_TESTS):
        table[name] = values[name]
    for name in read.keys() & {"ll", "pl", "pi"}:
        table["non_plastic"] |= read[name].form == "np"
    if "non_plastic" in matches:
        table["non_plastic"] |= each_text(matches.cells("non_plastic"), lambda text: words(text) in WORDS["yes"])
    _read_sieves(table, matches)
    _read_cbr(table, matches, as_fractions)
    _read_compaction(table, matches)
    _set_aside_stabilised(table, matches)
    for name, columns in matches.fields.items():
        if name.startswith("compare:"):
            table[name] = read_numbers(matches.sheet.columns[columns[0]]).value


def column_numbers(table: pd.DataFrame, matches: Matches, at: int, name: str, decimal: str = "") -> Numbers:
    """The numbers of a column, with a note on each row whose cell is not one."""
    cells = matches.sheet.columns[at]
    numbers = read_numbers(cells, decimal)
    unreadable = numbers.form == "unreadable"
    if name not in ("ll", "pl", "pi"):
        unreadable |= numbers.form == "np"
    if name not in ("depth", *CBR_FIELDS):
        unreadable |= numbers.form == "range"
    note_unreadable(table, unreadable, cells, FIELDS.get(name, name))
    numbers.value[unreadable | np.isin(numbers.value, _NO_DATA)] = np.nan
    return numbers


def note_unreadable(table: pd.DataFrame, mask: np.ndarray, cells: np.ndarray, label: str) -> None:
    """Quote the cells in `mask`, other than those that only say that there is no value."""
    quoted = pd.Series(texts(cells[mask]), index=table.index[mask], dtype=object)
    quoted = quoted[~quoted.map(is_blank).astype(bool)]
    add_note(table, table.index.isin(quoted.index), quoted.map(lambda text: f"{label} {text[:40]!r} could not be read"))


def density(values: np.ndarray) -> tuple[np.ndarray, str]:
    """Dry densities in Mg/m³, and the unit that they came in. The four usual units do not overlap for soil."""
    if not (values > 0).any():
        return values, "Mg/m³"
    typical = np.median(values[values > 0])
    unit = next(name for name, (_, largest) in _DENSITY_UNITS.items() if typical <= largest)
    factor = np.full(len(values), _DENSITY_UNITS[unit][0])
    if unit in ("Mg/m³", "kg/m³"):
        # 1,850 and 1.850 mean the same, whichever the column is in.
        factor = np.where(values > 500, 0.001, np.where(values < 3, 1.0, factor))
    return (values * factor).round(4), unit


def _all_below(values: np.ndarray, limit: float) -> bool:
    return bool((values > 0).any() and np.nanmax(values) <= limit)


def _restore_percentages(values: dict[str, np.ndarray], matches: Matches) -> bool:
    """A spreadsheet stores a cell shown as 35% as 0.35. Returns whether any column was stored so."""
    scaled = [
        name
        for name in _NEVER_ALL_BELOW_ONE
        if name in values and _all_below(values[name], 2) and np.nanmedian(values[name][values[name] > 0]) < 1
    ]
    grading = [name for name in ("gravel", "sand", "fines", "silt", "clay", "p425") if name in values]
    if grading and _all_below(np.concatenate([values[name] for name in grading]), 1):
        enough = scaled or len(grading) > 2 or np.isfinite(values[grading[0]]).sum() > 4
        scaled += grading if enough else []
    for name in scaled:
        values[name] = (values[name] * 100).round(8)
        matches.units[name] = "fraction"
    if scaled:
        matches.notes.append(f"{matches.sheet.source}: {', '.join(scaled)} are stored as fractions, so 0.35 is 35%.")
    return bool(scaled)


def _read_sieves(table: pd.DataFrame, matches: Matches) -> None:
    if not matches.sieves:
        return
    columns = sorted(matches.sieves, key=lambda at: -matches.sieves[at])
    sizes = [matches.sieves[at] for at in columns]
    percent = np.column_stack(
        [column_numbers(table, matches, at, f"{matches.sieves[at]:g} mm sieve").value for at in columns]
    )
    if percent.size > 4 and _all_below(percent, 1):
        percent *= 100
    retained = np.array([WORDS["retained"].found_in(words(matches.sheet.headers[at].text)) for at in columns])
    if retained.any():
        held = percent[:, retained]
        cumulative = np.mean((np.diff(held, axis=1) < 0).any(axis=1)) < 0.2
        percent[:, retained] = 100 - (held if cumulative else np.where(np.isnan(held), np.nan, np.nancumsum(held, 1)))
    points = {"sample": table.index.repeat(len(sizes)), "size": np.tile(sizes, len(table)), "passing": percent.ravel()}
    apply_curves(table, pd.DataFrame(points))


def apply_curves(table: pd.DataFrame, points: pd.DataFrame) -> None:
    """Take the fractions from grading curves, whose `sample` is a row of the table, over any that are stated."""
    curves = summarise_curves(points).reindex(table.index)
    add_note(
        table, (curves["lowest"] < -0.5) | (curves["highest"] > 100.5), "a sieve is outside 0 to 100%", "set_aside"
    )
    add_note(table, curves["rises"].eq(True), "a finer sieve passes more than a coarser one")
    differs = (curves["fines"] - table["fines"]).abs() > _FRACTIONS_DIFFER
    add_note(table, differs, "stated fines differ from the sieves, which were used")
    for name in ("gravel", "sand", "fines", "p425", "d60", *CURVE):
        table[name] = curves[name].fillna(table[name])


def _read_cbr(table: pd.DataFrame, matches: Matches, as_fractions: bool) -> None:
    stated = np.full(len(table), "", dtype=object)
    if "cbr_kind" in matches:
        stated = each_text(matches.cells("cbr_kind"), lambda text: _stated_kind(text, matches.header("cbr_kind")))
    for name in (name for name in CBR_FIELDS if name in matches):
        value, bound = _cbr_of_columns(table, matches, name)
        matches.units[name] = "%"
        plenty = np.isfinite(value).sum() >= 5
        if _all_below(value, 2) and (as_fractions or plenty) and np.nanmedian(value) < (0.8 if as_fractions else 0.3):
            value, matches.units[name] = (value * 100).round(8), "fraction"
            matches.notes.append(f"{matches.sheet.source}: CBR is stored as a fraction, so 0.05 is 5%.")
        value = np.where(bound == "<", value * BELOW_BOUND, value)
        kinds = np.full(len(table), name.removeprefix("cbr_"), dtype=object)
        if name == "cbr":
            kinds = np.where(stated != "", stated, kind_in(matches.header(name)) or "as_tested")
            if "cbr_bound" in matches:
                marked = texts(matches.cells("cbr_bound"))
                bound = np.where(np.isin(marked, ["<", ">"]), marked, bound)
        record_cbr(table, kinds, value, bound)
    if "dcp_rate" in matches:
        rate = column_numbers(table, matches, matches.fields["dcp_rate"][0], "dcp_rate").value
        add_note(table, rate < 0, "the DCP rate is negative", "set_aside")
        table["cbr_dcp"] = table["cbr_dcp"].fillna(pd.Series(dcp.dcp_cbr(rate)))
        matches.units["dcp_rate"] = "mm per blow"
        matches.notes.append(f"{matches.sheet.source}: DCP rates were converted by {dcp.RELATION}.")


def _stated_kind(text: str, header: str) -> str:
    if kind_in(header) == "soaked" and not kind_in(text):
        return "soaked" if words(text) in WORDS["yes"] else "unsoaked" if words(text) in WORDS["no"] else ""
    return kind_in(text)


def _cbr_of_columns(table: pd.DataFrame, matches: Matches, name: str) -> tuple[np.ndarray, np.ndarray]:
    """One CBR and its bound for each row: the higher of two penetrations, and the lowest of ends or repeats."""
    ends: dict[str, list[Numbers]] = {}
    for at in matches.fields[name]:
        header = matches.sheet.headers[at]
        numbers = column_numbers(table, matches, at, name)
        add_note(table, numbers.form == "range", "the lower of two CBR values in one cell was used")
        ends.setdefault(words(header.text).replace(penetration_of(header) or "\n", ""), []).append(numbers)
    if len(matches.fields[name]) > 1:
        rule = "higher of its two penetrations" if len(ends) == 1 else "lowest of its ends or specimens"
        matches.notes.append(f"{matches.sheet.source}: each CBR is the {rule}.")
    value = np.fmin.reduce([np.fmax.reduce([each.value for each in end]) for end in ends.values()])
    bound = np.full(len(table), "", dtype=object)
    for each in (numbers for end in ends.values() for numbers in end):
        bound = np.where((each.value == value) & np.isin(each.form, ["<", ">"]), each.form, bound)
    return value, bound


def record_cbr(table: pd.DataFrame, kinds: np.ndarray, value: np.ndarray, bound: np.ndarray) -> None:
    """Enter each row's CBR under its kind. Where the row has one of that kind already, the lower stands."""
    for kind in set(kinds):
        column = f"cbr_{kind}"
        lower = (kinds == kind) & np.isfinite(value) & ~(table[column].to_numpy() <= value)
        table[column] = np.where(lower, value, table[column])
        if (bound[lower] != "").any():
            table.loc[lower, f"{column}_bound"] = bound[lower]


def _read_compaction(table: pd.DataFrame, matches: Matches) -> None:
    headers = " ".join(matches.header(name) for name in ("mdd", "omc", *CBR_FIELDS) if name in matches)
    if "compaction" in matches:
        table["compaction"] = each_text(matches.cells("compaction"), lambda text: effort_in(text or headers))
    elif effort := effort_in(headers):
        table["compaction"] = effort


def says_stabilised(text: str) -> bool:
    """Whether a description is of soil mixed with a binder.

    >>> says_stabilised("Gravel + 3% lime"), says_stabilised("Clay with lime nodules")
    (True, False)
    """
    plain = words(text)
    dosed = any(float(dose) > 0 and name in WORDS["binder"] for dose, name in _dosages(text))
    return dosed or (WORDS["stabilised"].found_in(plain) and not WORDS["untreated"].found_in(plain))


def _dosages(text: str) -> list[tuple[str, str]]:
    return re.findall(r"(\d+(?:\.\d+)?) ?% ?(?:of |de )?(fly ash|\w+)", text[:300].lower().replace(",", "."))


def has_dosage(text: str) -> bool:
    """Whether a cell of a stabiliser column says that any was added."""
    plain = words(text)
    if doses := re.findall(r"[\d.]+", plain):
        return any(float(dose) > 0 for dose in doses)
    return not WORDS["untreated"].found_in(plain) and (
        WORDS["binder"].found_in(plain) or plain in WORDS["yes"].all - {"x"}
    )


def _set_aside_stabilised(table: pd.DataFrame, matches: Matches) -> None:
    for name, test in (("stabiliser", has_dosage), ("description", says_stabilised)):
        if name in matches:
            add_note(table, each_text(matches.cells(name), test), "stabilised specimen", "set_aside")
