"""Index tests from matched columns: their units, their sieves and their compaction."""

import re

import numpy as np
import pandas as pd

from cbr_gis.io.numerals import read_numbers
from cbr_gis.samples.grading import FINES_SIZE, GRAVEL_SIZE, apply_curves
from cbr_gis.samples.schema import INDEX_TESTS
from cbr_gis.samples.tables.cells import NO_DATA, all_below, column_numbers, each_text
from cbr_gis.samples.tables.matching import CBR_FIELDS, Matches
from cbr_gis.samples.tables.strength import read_cbr
from cbr_gis.samples.vocabulary import WORDS, effort_in, is_yes, words

# Mg/m³ in each unit, and the largest value that a soil could have in it.
_DENSITY_UNITS = {"Mg/m³": (1.0, 4), "kN/m³": (1 / 9.80665, 40), "pcf": (0.0160185, 250), "kg/m³": (0.001, np.inf)}
_NEVER_ALL_BELOW_ONE = ("ll", "pl", "pi", "omc", "moisture")


def read_results(table: pd.DataFrame, matches: Matches) -> None:
    """Fill in the table's index tests and CBR from the matched columns."""
    present = matches.among(*INDEX_TESTS, "silt", "clay")
    read = {name: column_numbers(table, matches.cells(name), name) for name in present}
    values = {name: numbers.value for name, numbers in read.items()}
    matches.units |= {name: "mm" if name == "d60" else "%" for name in present}
    as_fractions = not matches.sheet.in_percent and _restore_percentages(values, matches)
    if "mdd" in values:
        values["mdd"], matches.units["mdd"] = density(values["mdd"])
    if "swell" in values and "mm" in words(matches.header("swell")).split():
        del values["swell"], matches.fields["swell"]
    if "silt" in values and "clay" in values:
        both = values["silt"] + values["clay"]
        stated = values.get("fines", both)
        values["fines"] = np.where(stated > 0, stated, np.fmax(stated, both))
    for name in values.keys() & set(INDEX_TESTS):
        table[name] = values[name]
    for name in read.keys() & {"ll", "pl", "pi"}:
        table["non_plastic"] |= read[name].form == "np"
    if "non_plastic" in matches:
        table["non_plastic"] |= each_text(matches.cells("non_plastic"), is_yes)
    stated = table["gravel"].copy()
    _read_sieves(table, matches)
    _part_gravel_at_2_mm(table, matches, table["gravel"].fillna(-1) == stated.fillna(-1))
    read_cbr(table, matches, as_fractions)
    _read_compaction(table, matches)
    for name in matches.fields:
        if name.startswith("compare:"):
            table[name] = read_numbers(matches.cells(name)).value
            table[name] = table[name].mask(table[name].isin(NO_DATA))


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


def _restore_percentages(values: dict[str, np.ndarray], matches: Matches) -> bool:
    """No soil has a liquid limit of 0.35%, so that is 35%. Returns whether any column was written so."""
    scaled = [
        name
        for name in _NEVER_ALL_BELOW_ONE
        if name in values and all_below(values[name], 2) and np.nanmedian(values[name][values[name] > 0]) < 1
    ]
    grading = [name for name in ("gravel", "sand", "fines", "silt", "clay", "p425") if name in values]
    if grading and all_below(np.concatenate([values[name] for name in grading]), 1):
        enough = scaled or len(grading) > 2 or np.isfinite(values[grading[0]]).sum() > 4
        scaled += grading if enough else []
    for name in scaled:
        values[name] = (values[name] * 100).round(8)
        matches.units[name] = "fraction"
    if scaled:
        matches.say(f"{', '.join(scaled)} are stored as fractions, so 0.35 is 35%.")
    return bool(scaled)


def _part_gravel_at_2_mm(table: pd.DataFrame, matches: Matches, as_stated: pd.Series) -> None:
    """Where a header parts gravel from sand at another sieve, interpolate the fractions to 2 mm."""
    said = words(" ".join(matches.header(name) for name in matches.among("gravel", "sand")))
    if not (sieve := re.search(r"\b(?:(4\.7[56]|4\.8|5|2\.36)(?: mm| to| 0)|(?:no )?4\b(?!\.))", said + " to")):
        return
    size = float(sieve[1] or 4.75)
    passing = (100 - table["gravel"]).fillna(table["sand"] + table["fines"])
    fines = table["fines"].fillna(passing - table["sand"])
    finer, finer_size = table["p425"].fillna(fines), np.where(table["p425"].notna(), 0.425, FINES_SIZE)
    p2 = finer + (passing - finer) * np.log(GRAVEL_SIZE / finer_size) / np.log(size / finer_size)
    found = {"gravel": 100 - p2, "sand": p2 - fines, "fines": fines} | ({"p475": passing} if size > 4 else {})
    for name, values in found.items():
        table[name] = table[name].mask(as_stated & p2.notna(), values.round(2))
    matches.say(f"gravel is given as over {size:g} mm, and was interpolated to 2 mm.")


def _read_sieves(table: pd.DataFrame, matches: Matches) -> None:
    if not matches.sieves:
        return
    columns = sorted(matches.sieves, key=lambda at: -matches.sieves[at])
    sizes = [matches.sieves[at] for at in columns]
    percent = np.column_stack(
        [column_numbers(table, matches.sheet.columns[at], f"{matches.sieves[at]:g} mm sieve").value for at in columns]
    )
    if percent.size > 4 and all_below(percent, 1):
        percent *= 100
    retained = np.array([WORDS["retained"].found_in(words(matches.sheet.headers[at].text)) for at in columns])
    if retained.any():
        held = percent[:, retained]
        cumulative = np.mean((np.diff(held, axis=1) < 0).any(axis=1)) < 0.2
        percent[:, retained] = 100 - (held if cumulative else np.where(np.isnan(held), np.nan, np.nancumsum(held, 1)))
    points = {"sample": table.index.repeat(len(sizes)), "size": np.tile(sizes, len(table)), "passing": percent.ravel()}
    apply_curves(table, pd.DataFrame(points))


def _read_compaction(table: pd.DataFrame, matches: Matches) -> None:
    """From the row's own cell, else the header of the CBR, else that of the compaction test, else the title."""
    said = [" ".join(matches.header(name) for name in matches.among(*names)) for names in (CBR_FIELDS, ("mdd", "omc"))]
    said += re.findall(r"(?i)\w+ (?:proctor|compaction|effort)\b|\bproctor \w+", matches.sheet.titles)
    effort = next(filter(None, map(effort_in, said)), "")
    if "compaction" in matches:
        table["compaction"] = each_text(matches.cells("compaction"), lambda text: effort_in(text) if text else effort)
    elif effort:
        table["compaction"] = effort
