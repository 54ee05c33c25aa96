"""Test results from matched columns: units, bounds, sieves and the kind of each CBR."""

import numpy as np
import pandas as pd

from cbr_gis.io.numerals import is_blank, read_numbers
from cbr_gis.samples.grading import apply_curves
from cbr_gis.samples.materials import has_dosage, heads_treated, is_other_layer, names_other_material, says_stabilised
from cbr_gis.samples.schema import INDEX_TESTS, add_note, has_results
from cbr_gis.samples.tables.cells import all_below, column_numbers
from cbr_gis.samples.tables.matching import CBR_FIELDS, Matches
from cbr_gis.samples.tables.small import each_text, texts
from cbr_gis.samples.tables.strength import read_cbr
from cbr_gis.samples.vocabulary import WORDS, effort_in, words

# Mg/m³ in each unit, and the largest value that a soil could have in it.
_DENSITY_UNITS = {"Mg/m³": (1.0, 4), "kN/m³": (1 / 9.80665, 40), "pcf": (0.0160185, 250), "kg/m³": (0.001, np.inf)}
_NEVER_ALL_BELOW_ONE = ("ll", "pl", "pi", "omc", "moisture")


def read_results(table: pd.DataFrame, matches: Matches) -> None:
    """Fill in the table's index tests and CBR from the matched columns."""
    present = [name for name in (*INDEX_TESTS, "silt", "clay") if name in matches]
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
        table["non_plastic"] |= each_text(matches.cells("non_plastic"), lambda text: words(text) in WORDS["yes"])
    _read_sieves(table, matches)
    read_cbr(table, matches, as_fractions)
    _read_compaction(table, matches)
    _set_aside_stabilised(table, matches)
    _keep_other_materials_off_the_map(table, matches)
    for name, columns in matches.fields.items():
        if name.startswith("compare:"):
            table[name] = read_numbers(matches.sheet.columns[columns[0]]).value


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
    """A spreadsheet stores a cell shown as 35% as 0.35. Returns whether any column was stored so."""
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
        matches.notes.append(f"{matches.sheet.source}: {', '.join(scaled)} are stored as fractions, so 0.35 is 35%.")
    return bool(scaled)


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
    headers = " ".join(matches.header(name) for name in ("mdd", "omc", *CBR_FIELDS) if name in matches)
    if "compaction" in matches:
        table["compaction"] = each_text(matches.cells("compaction"), lambda text: effort_in(text or headers))
    elif effort := effort_in(headers):
        table["compaction"] = effort


def _set_aside_stabilised(table: pd.DataFrame, matches: Matches) -> None:
    for name, test in (("stabiliser", has_dosage), ("description", says_stabilised)):
        if name in matches:
            add_note(table, each_text(matches.cells(name), test), "stabilised specimen", "set_aside")
    sheet = matches.sheet
    # Where columns tell treated from untreated, a title speaks of only some of the results.
    if "stabiliser" in matches or any(heads_treated(header.text) for header in sheet.headers):
        return
    titled = says_stabilised(sheet.titles) and not WORDS["untreated"].found_in(words(sheet.titles))
    if titled or says_stabilised(sheet.name) or words(sheet.name) in WORDS["treated"]:
        add_note(table, has_results(table), "stabilised specimen, by the title or name of its sheet", "set_aside")


def _are_positions(layers: np.ndarray) -> bool:
    """Whether a column says where in the pit each sample was, so that "Base" is its bottom."""
    named = set(map(words, set(texts(layers)))) - {""}
    return len(named) > 1 and named <= WORDS["specimen"].all


def _keep_other_materials_off_the_map(table: pd.DataFrame, matches: Matches) -> None:
    """Pavement and borrow materials teach the soil model, but say nothing of the ground at their chainage."""
    sheet = matches.sheet
    found = pd.Series(next(filter(names_other_material, (sheet.name, sheet.titles)), ""), table.index, object)
    for at, header in enumerate(sheet.headers):
        if "borrow" in words(header.text) and names_other_material(header.text):
            named = each_text(sheet.columns[at], lambda text: not is_blank(text) and words(text) not in WORDS["no"])
            # A pit's name may be typed on the first of its samples only.
            carried = table["from_row_above"]
            found[pd.Series(named, dtype=float).mask(carried & ~named).ffill().eq(1)] = header.text
    if "layer" in matches and _are_positions(matches.cells("layer")):
        del matches.fields["layer"]
    for name, test in (("description", names_other_material), ("layer", is_other_layer)):
        if name in matches:
            cells = matches.cells(name)
            found = found.mask(each_text(cells, test), cells)
    if "layer" in matches:
        table["layer"] = each_text(matches.cells("layer"), str.lower)
        found[each_text(matches.cells("layer"), lambda text: words(text) in WORDS["subgrade"])] = ""
    if (other := found != "").any():
        reasons = found[other].map(lambda text: f"not subgrade ({text[:40]})")
        table["not_subgrade"] = other
        add_note(table, other & has_results(table), reasons, "training_only")
