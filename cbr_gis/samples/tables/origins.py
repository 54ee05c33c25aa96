"""What each row's specimen was taken from: its layer, a borrow area, the pavement, or soil mixed with a binder."""

import re

import numpy as np
import pandas as pd

from cbr_gis.chainage import FOOT
from cbr_gis.io.numerals import is_blank, read_numbers, tidy
from cbr_gis.samples import materials
from cbr_gis.samples.holes import name_key
from cbr_gis.samples.kinds import lowest_results
from cbr_gis.samples.schema import Status, add_note, has_results
from cbr_gis.samples.tables.cells import column_numbers, each_text, length_mark, length_unit, metres_in, texts
from cbr_gis.samples.tables.headers import meaning_of
from cbr_gis.samples.tables.matching import CBR_FIELDS, Matches
from cbr_gis.samples.vocabulary import WORDS, is_no, words

# No pavement material is weaker than this, so a word in a description does not take such a result off the map.
_WEAKEST_PAVEMENT = 10.0
_MOST_LAYERS = 30
# A lead with no unit is in kilometres, unless that would make it longer than this.
_LONGEST_LEAD = 100.0


def read_origins(table: pd.DataFrame, matches: Matches) -> None:
    """Fill in the borrow areas, and keep off the map whatever is not the ground at its chainage."""
    if not matches.is_own_output:
        said = [at for at in range(len(matches.sheet.headers)) if _describes(matches, at)]
        # A sheet of strata alone has no specimens, so its many descriptions need not be searched.
        if has_results(table).any() or not table["logged"].all():
            _set_aside_stabilised(table, matches, said)
            _mark_pavement(table, matches, said)
        _name_borrow_areas(table, matches, said)
    elif "borrow_area" in matches:
        table["borrow_area"] = texts(matches.cells("borrow_area"))
    if (borrowed := table["borrow_area"] != "").any():
        _keep_off_the_map(table, borrowed, "it is from a borrow area")
        _read_lead_and_quantity(table, matches)
    else:
        matches.forget("lead", "quantity")


def _is_weak(table: pd.DataFrame) -> np.ndarray:
    return (lowest_results(table) < _WEAKEST_PAVEMENT).to_numpy()


def _describes(matches: Matches, at: int) -> bool:
    header = matches.sheet.headers[at]
    if at in matches.fields.get("layer", ()):
        return False
    named = words(header.text) in WORDS["material_headers"] or meaning_of(header).field in ("description", "layer")
    return named or at in matches.fields.get("description", ())


def read_layer(table: pd.DataFrame, matches: Matches) -> None:
    """From a column of layers, however it is headed; else from the sheet's name or title."""
    sheet = matches.sheet
    if "layer" in matches and _are_positions(matches.cells("layer")):
        del matches.fields["layer"]
    if "layer" not in matches and "layer" not in matches.settled:
        may_hold_layers = ("description", "geology", "remark", "side", "strip")
        taken = {columns[0] for name, columns in matches.fields.items() if name not in may_hold_layers}
        if found := [at for at in range(len(sheet.headers)) if at not in taken and _holds_layers(matches, at)]:
            matches.fields["layer"] = found[:1]
    if "layer" in matches:
        table["layer"] = category(matches.cells("layer"))
    elif "layer" not in matches.settled:
        # The name of a project often speaks of widening, or of the existing road.
        titled = materials.ground_layer_in(re.sub(r"(?i)widening|existing (road|carr\w+)", "", sheet.titles[-300:]))
        table["layer"] = materials.ground_layer_in(sheet.name) or ("" if titled == "subgrade" else titled)


def category(cells: np.ndarray) -> np.ndarray:
    """Cells in lower case, with one spelling for those that differ only in spaces and punctuation."""
    spellings: dict[str, str] = {}

    def spelt(text: str) -> str:
        return "" if is_blank(text) else spellings.setdefault(name_key(text).replace(" ", ""), tidy(text).rstrip("."))

    return each_text(cells, spelt)


def _are_positions(layers: np.ndarray) -> bool:
    """Whether a column says where in the pit each sample was, so that "Base" is its bottom."""
    named = set(map(words, set(texts(layers)))) - {""}
    return len(named) > 1 and named <= WORDS["specimen"].all


def _holds_layers(matches: Matches, at: int) -> bool:
    """Whether most of a column's cells name layers, and one of them is the ground."""
    cells, header = matches.sheet.columns[at], words(matches.sheet.headers[at].text)
    if cells.dtype != object or len(distinct := set(cells.tolist()) - {""}) > _MOST_LAYERS:
        return False
    names = [cell for cell in distinct if isinstance(cell, str)]
    ground = sum(map(materials.names_only_ground, names))
    others = sum(materials.layer_is(name, "pavement") or materials.layer_is(name, "borrow") for name in names)
    return ground > 0 and 2 * (ground + others) > len(distinct) and not WORDS["proposed"].found_in(header)


def _set_aside_stabilised(table: pd.DataFrame, matches: Matches, said: list[int]) -> None:
    sheet = matches.sheet
    # Where columns tell treated results from untreated, it is the untreated that were read.
    if any(materials.heads_treated(header.text) and "cbr" in words(header.text) for header in sheet.headers):
        return
    if any(WORDS["untreated"].found_in(words(matches.header(name))) for name in matches.among(*CBR_FIELDS)):
        return
    stabilised = np.zeros(len(table), bool)
    for at in (*said, *matches.fields.get("layer", ())):
        header, cells = sheet.headers[at], sheet.columns[at]
        says = materials.has_dosage if words(header.text) == "treatment" else materials.says_stabilised
        # Beside a weak result, "lime" under Remarks or Treatment is a proposal, and the specimen was untreated.
        advice = _is_weak(table) & (words(header.text) in WORDS["material_headers"])
        stabilised |= each_text(cells, says) & ~advice
    if "stabiliser" in matches:
        stabilised |= each_text(matches.cells("stabiliser"), materials.has_dosage)
    add_note(table, stabilised, "stabilised specimen", Status.SET_ASIDE)
    titled = materials.says_stabilised(sheet.titles) and not WORDS["untreated"].found_in(words(sheet.titles))
    named = materials.says_stabilised(sheet.name) or words(sheet.name) in WORDS["treated"]
    if (titled or named) and "stabiliser" not in matches:
        add_note(table, has_results(table), "stabilised specimen, by the title or name of its sheet", Status.SET_ASIDE)


def _of_whole_sheet(table: pd.DataFrame, matches: Matches, material: str) -> pd.Series:
    titles = (matches.sheet.name, matches.sheet.titles)
    return pd.Series(next((text for text in titles if materials.names_only(text, material)), ""), table.index, object)


def _mark_pavement(table: pd.DataFrame, matches: Matches, said: list[int]) -> None:
    found = _of_whole_sheet(table, matches, "pavement")
    for cells in (matches.sheet.columns[at] for at in said):
        found = found.mask(each_text(cells, materials.describes_pavement) & ~_is_weak(table), cells)
    if "layer" in matches:
        layers = matches.cells("layer")
        found[each_text(layers, materials.names_only_ground)] = ""
        found = found.mask(each_text(layers, lambda text: materials.layer_is(text, "pavement")), layers)
    _keep_off_the_map(table, found != "", found.map(lambda text: f"not subgrade ({text[:40]})"))


def _name_borrow_areas(table: pd.DataFrame, matches: Matches, said: list[int]) -> None:
    """Name each borrow area: by its column, text such as "Borrow pit 2", the pit, the sample or the row."""
    found = _of_whole_sheet(table, matches, "borrow")
    if "lead" in matches and "quantity" in matches:
        found[np.isfinite(read_numbers(matches.cells("lead")).value)] = "Borrow area"
    mention = pd.Series("", table.index, object)
    for at in said:
        cells = matches.sheet.columns[at]
        # "Quarry" alone may be a place on the road.
        named = each_text(cells, lambda text: materials.names_only(text, "borrow") and words(text) != "quarry")
        mention = mention.mask(named, cells)
    if "layer" in matches:
        layers = matches.cells("layer")
        mention = mention.mask(each_text(layers, lambda text: materials.layer_is(text, "borrow")), layers)
    own = pd.Series("", table.index, object)
    if "borrow_area" in matches:
        cells = matches.cells("borrow_area")
        own[:] = each_text(cells, lambda text: "" if is_blank(text) or is_no(text) else text)
        # An area's name may be typed on the first of its samples only.
        own = own.mask(table["from_row_above"] & (own == "")).ffill().fillna("")
    borrowed = (found != "") | (mention != "") | (own != "")
    if borrowed.any():
        choices = (
            own.mask(own.str.lower().isin(WORDS["yes"].all - {"1"}), ""),
            mention.where(mention.str.contains(r"\d|\b[A-Z]$"), ""),
            table["hole"],
            table["sample_id"],
            "Borrow area in row " + table["row"].astype(str),
        )
        table["borrow_area"] = np.select([borrowed & (names != "") for names in choices], choices, "")


def _keep_off_the_map(table: pd.DataFrame, other: pd.Series, reason: str | pd.Series) -> None:
    """Keep these rows for training only: such material says nothing of the ground at its chainage."""
    if other.any():
        table["not_subgrade"] |= other
        add_note(table, other, reason, Status.TRAINING_ONLY)


def _read_lead_and_quantity(table: pd.DataFrame, matches: Matches) -> None:
    if "lead" in matches:
        unit = "m" if matches.is_own_output else length_unit(matches.header("lead"))
        cells = matches.cells("lead")
        lead = column_numbers(table, cells, "lead", length_mark(cells, "mm") if unit in ("m", "ft") else "")
        unit = matches.units["lead"] = unit or ("m" if (lead.value[lead.unit == ""] > _LONGEST_LEAD).any() else "km")
        table["lead"] = lead.value * metres_in(lead.unit, unit)
    if "quantity" in matches:
        header = words(matches.header("quantity"))
        if WORDS["mass_units"].found_in(header):
            del matches.fields["quantity"]
            return
        size = (3 * FOOT) ** 3 if WORDS["cubic_yards"].found_in(header) else 1.0
        size *= 100_000 if "lakh" in header else 1000 if re.search(r"\b(1?000|1\.000|thousands?)\b", header) else 1
        cells = each_text(matches.cells("quantity"), lambda text: re.sub(r"(?i) ?(cu\.? ?m|m[3³]|cy)\.?$", "", text))
        mark = length_mark(cells, "mm") if matches.cells("quantity").dtype == object and size < 1000 else ""
        typed = np.array([isinstance(cell, str) for cell in matches.cells("quantity")])
        cells = np.where(typed, cells, matches.cells("quantity"))
        table["quantity"] = column_numbers(table, cells, "quantity", mark).value * size
        matches.units["quantity"] = "m³" if size == 1 else f"{size:g} m³"
