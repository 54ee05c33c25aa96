"""CBR from matched columns: its kind, its bounds and its several readings."""

import re

import numpy as np
import pandas as pd

from cbr_gis.errors import InputError
from cbr_gis.io.numerals import Numbers, read_cell, read_numbers, tidy
from cbr_gis.messages import WarningNote
from cbr_gis.samples import dcp
from cbr_gis.samples.descriptions import Soil, read_description
from cbr_gis.samples.schema import FIELDS, INDEX_TESTS, Status, add_note
from cbr_gis.samples.tables.cells import (
    NO_DATA,
    all_below,
    column_numbers,
    each_text,
    note_unreadable,
    read_cbr_cell,
    remark_says_too_soft,
    texts,
)
from cbr_gis.samples.tables.matching import CBR_FIELDS, RESULT_FIELDS, Matches, columns_headed, penetration_of
from cbr_gis.samples.tables.soundings import cone_penetration, millimetres_per_blow
from cbr_gis.samples.vocabulary import KINDS, WORDS, is_no, is_yes, kind_in, words

_STRONGEST_USUAL = 100
_SIGNS = {"=", "<", ">", "<=", ">=", "≤", "≥"}


def read_cbr(table: pd.DataFrame, matches: Matches, as_fractions: bool) -> None:
    """Fill in each kind of CBR. `as_fractions` says that the sheet has other percentages as fractions.

    Until the table is checked, a specimen that was too soft to test has a CBR of 0.
    """
    stated = np.full(len(table), "", dtype=object)
    if "cbr_kind" in matches:
        stated = each_text(matches.cells("cbr_kind"), lambda text: _stated_kind(text, matches.header("cbr_kind")))
    for name in matches.among(*CBR_FIELDS):
        with matches.reading(name):
            _read_field(table, matches, name, stated, as_fractions)
    if "dcp_rate" in matches:
        _read_rates(table, matches)


def _read_rates(table: pd.DataFrame, matches: Matches) -> None:
    """CBR from DCP rates, where the contractor gives none. A rate of ">50" gives an upper bound on the CBR."""
    cells = matches.cells("dcp_rate")
    soft = each_text(cells, lambda text: WORDS["too_soft"].found_in(words(text)))
    rates = column_numbers(table, np.where(soft, np.nan, cells), "dcp_rate")
    rate = millimetres_per_blow(rates.value, matches)
    note_unreadable(table, rate < 0, cells, FIELDS["dcp_rate"], vital=True)
    faster = "<" if matches.units["dcp_rate"].startswith("blows") else ">"
    bound = np.select([soft | (rates.form == faster), np.isin(rates.form, ["<", ">"])], ["<", ">"], "")
    cbr = np.where(table["cbr_dcp"].isna(), np.where(soft, 0.0, dcp.dcp_cbr(rate)), np.nan)
    _record(table, np.full(len(table), "dcp"), cbr, bound)
    matches.say(f"DCP rates were converted by {dcp.RELATION}.")


def _read_field(table: pd.DataFrame, matches: Matches, name: str, stated: np.ndarray, as_fractions: bool) -> None:
    cbr, in_cell = _cbr_of_columns(table, matches, name)
    value, bound = cbr.value, cbr.form
    matches.units[name] = "%"
    for at in columns_headed(matches.sheet, f"{name}_bound") or _column_of_signs(matches, name):
        marked = each_text(matches.sheet.columns[at], lambda text: tidy(text)[:1])
        bound = np.where(np.isin(marked, ["<", ">"]), marked, bound)
        value = np.where(np.isnan(value) & (marked == "<"), 0.0, value)
    if not matches.sheet.in_percent and not matches.is_own_output:
        value = _in_percent(value, cbr.unit == "%", matches, name, as_fractions)
        value = _without_placeholders(value, bound, matches, name)
        if name == next(filter(matches.__contains__, CBR_FIELDS)):
            soft = _remarked_too_soft(matches) & np.isnan(value)
            value, bound = np.where(soft, 0.0, value), np.where(soft, "<", bound)
    kinds = np.full(len(table), name.removeprefix("cbr_"), dtype=object)
    if name == "cbr":
        kinds = np.where(stated != "", stated, _kind_of_plain_column(table, matches, value))
    _record(table, np.where(in_cell != "", in_cell, kinds), value, bound)


def _column_of_signs(matches: Matches, name: str) -> list[int]:
    """The column beside a CBR, if any, in which a laboratory's database keeps the < or > of a bound."""
    own, columns = matches.fields[name][0], matches.sheet.columns
    beside = [at for at in (own - 1, own + 1) if 0 <= at < len(columns) and columns[at].dtype == object]
    signs = [at for at in beside if set() < set(columns[at].tolist()) - {""} <= _SIGNS]
    # A column after the result may instead come before the next one.
    next_is_result = any(own + 2 in matches.fields.get(other, ()) for other in RESULT_FIELDS)
    return [at for at in signs if at < own or not next_is_result][:1]


def _remarked_too_soft(matches: Matches) -> np.ndarray:
    soft = np.zeros(len(matches.sheet.rows), bool)
    for name in matches.among("remark", "note", "description"):
        soft |= each_text(matches.cells(name), remark_says_too_soft)
    return soft


def _in_percent(cbr: np.ndarray, signed: np.ndarray, matches: Matches, name: str, as_fractions: bool) -> np.ndarray:
    """The column in percent. `signed` marks the cells that show a percent sign, which are never fractions."""
    where, rows = f"{matches.sheet.source}, column {matches.header(name)!r}", matches.sheet.rows
    if np.sum(large := signed & (cbr > _STRONGEST_USUAL)) > signed.sum() / 2 and not _is_of_pavement(matches):
        at = large.argmax()
        raise InputError(
            f"{where}, row {rows[at]}: {cbr[at]:g}% could be a CBR of {cbr[at]:g}, or {cbr[at] / 100:g} in a cell "
            "formatted as percent. Type the results as plain numbers."
        )
    plain = np.where(signed, np.nan, cbr)
    if not all_below(plain, 2):
        return cbr
    typical = np.median(results := plain[plain > 0])
    if as_fractions and typical < 0.8:
        matches.units[name] = "fraction"
        matches.say("CBR is a fraction, as its other results are, so 0.05 is 5%.")
        return np.where(signed, cbr, (cbr * 100).round(8))
    stated = "%" in matches.header(name) or signed.any()
    if len(results) >= 3 and typical < 0.15 and not stated and not _is_of_peat(matches):
        raise InputError(
            f"{where}: {results[0]:g} could mean {results[0]:g}% or {100 * results[0]:g}%. "
            "Add (%) to the header for the first, or format the cells as percent for the second."
        )
    return cbr


def _is_of_peat(matches: Matches) -> bool:
    described = set(texts(matches.cells("description"))) if "description" in matches else ()
    return any(read_description(text).soil == Soil.PEAT for text in described)


def _is_of_pavement(matches: Matches) -> bool:
    return "layer" in matches or WORDS["pavement"].found_in(words(f"{matches.sheet.name} {matches.sheet.titles}"))


def _without_placeholders(cbr: np.ndarray, bound: np.ndarray, matches: Matches, name: str) -> np.ndarray:
    """The results less zeros that mean "not tested", as formulas and shapefiles write them. A lone 0 is too soft."""
    zero, results = (cbr == 0) & (bound == ""), np.isfinite(cbr).sum()
    if zero.sum() < 5 or zero.sum() <= results / 2:
        return cbr
    found = (
        f"{matches.sheet.source}: {zero.sum():,} of the {results:,} values of {matches.header(name)!r} are 0, "
        f"first in row {matches.sheet.rows[zero.argmax()]}"
    )
    remedy = "Leave untested samples blank, and write true zeros as <1."
    others = [
        read_numbers(matches.cells(other)).value > 0 for other in CBR_FIELDS if other in matches and other != name
    ]
    if not np.any([*others, ~zero], axis=0).all():
        raise InputError(f"{found}, which could mean too soft to test, or not tested. {remedy}")
    matches.notes.append(WarningNote(f"{found}. Each is beside another CBR, and was taken as not tested. {remedy}"))
    return np.where(zero, np.nan, cbr)


def _stated_kind(text: str, header: str) -> str:
    if kind_in(header) == "soaked" and not kind_in(text):
        period = read_cell(words(text).partition(" ")[0])[0]
        return "soaked" if is_yes(text) or period > 0 else "unsoaked" if is_no(text) else ""
    return kind_in(text)


def _cbr_of_columns(table: pd.DataFrame, matches: Matches, name: str) -> tuple[Numbers, np.ndarray]:
    """Each row's CBR, with its bound as its form; and any kind typed in its cell.

    The CBR is the higher of two penetrations, and the lowest of ends, sides or repeats.
    """
    ends: dict[str, list[Numbers]] = {}
    kinds = np.full(len(table), "", dtype=object)
    for at in matches.fields[name]:
        header = matches.sheet.headers[at]
        numbers = _cbr_of_cells(table, matches.sheet.columns[at], name, kinds)
        ends.setdefault(words(header.text).replace(penetration_of(header) or "\n", ""), []).append(numbers)
    if len(matches.fields[name]) > 1:
        rule = "higher of its two penetrations" if len(ends) == 1 else "lowest of its ends, sides or specimens"
        matches.say(f"each CBR is the {rule}.")
    value = np.fmin.reduce([np.fmax.reduce([each.value for each in end]) for end in ends.values()])
    bound = unit = np.full(len(table), "", dtype=object)
    for each in (numbers for end in ends.values() for numbers in end):
        bound = np.where((each.value == value) & np.isin(each.form, ["<", ">"]), each.form, bound)
        unit = np.where(each.value == value, each.unit, unit)
    return Numbers(value, bound, unit), kinds


def _cbr_of_cells(table: pd.DataFrame, cells: np.ndarray, name: str, kinds: np.ndarray) -> Numbers:
    """One column of CBR. A kind that a cell names is entered in `kinds`."""
    numbers = read_numbers(cells)
    numbers.value[np.isin(numbers.value, NO_DATA)] = np.nan
    add_note(table, numbers.form == "range", "the lower of two CBR values in one cell was used")
    worded = np.isin(numbers.form, ["unreadable", "np"]) | (numbers.value < 0)
    if not worded.any():
        return numbers
    stabilised = np.zeros(len(table), bool)
    for row, text in zip(np.flatnonzero(worded), texts(cells[worded]), strict=True):
        numbers.value[row], numbers.form[row], kind, stabilised[row] = read_cbr_cell(text)
        kinds[row] = kind or kinds[row]
    lost = worded & np.isnan(numbers.value)
    note_unreadable(table, lost, cells, FIELDS[name], vital=True)
    add_note(table, worded & ~lost, pd.Series(texts(cells)).map(lambda text: f"CBR is typed as {text[:40]!r}"))
    add_note(table, stabilised, "stabilised specimen", Status.SET_ASIDE)
    return numbers


def _record(table: pd.DataFrame, kinds: np.ndarray, value: np.ndarray, bound: np.ndarray) -> None:
    """Enter each row's CBR under its kind. Where the row has one of that kind already, the lower stands."""
    for kind in set(kinds):
        column = f"cbr_{kind}"
        lower = (kinds == kind) & np.isfinite(value) & ~(table[column].to_numpy() <= value)
        table[column] = np.where(lower, value, table[column])
        table[f"{column}_bound"] = table[f"{column}_bound"].mask(lower, bound)


def _kind_of_plain_column(table: pd.DataFrame, matches: Matches, cbr: np.ndarray) -> str:
    """What the header or the title says that a plain CBR is; "dcp" if it was worked out from the rates beside it."""
    if kind := kind_in(header := matches.header("cbr")):
        return kind
    if WORDS["either_kind"].found_in(words(header)) and "cbr_kind" not in matches:
        raise InputError(
            f"{matches.sheet.source}: {header!r} could be immersed or immediate. "
            f'Say which, with --column "cbr_soaked={header}" or --column "cbr_unsoaked={header}".'
        )
    title = words(f"{matches.sheet.name} {matches.sheet.titles}")
    if "dcp_blows" in matches and (
        "dcp_rate" in matches or cone_penetration(table, matches, "dcp_penetration") is not None
    ):
        return "dcp"
    if "dcp_rate" in matches:
        rate = millimetres_per_blow(read_numbers(matches.cells("dcp_rate")).value, matches)
        pairs = pd.DataFrame({"cbr": cbr, "rate": rate}).dropna(subset="cbr")
        if len(pairs) > 2 and pairs["rate"].notna().all() and pairs.rank().corr().iloc[0, 1] < -0.98:
            return "dcp"
    elif KINDS["dcp"].found_in(title) and table[list(INDEX_TESTS)].isna().all(axis=None) and "lab" not in title:
        return "dcp"
    named = set(re.findall(r"\b(?:un ?)?soaked\b", title))
    return kind_in(named.pop()) if len(named) == 1 else "as_tested"
