"""The items of a bill, their units, and the engineer's rates for them."""

import math
import re
from dataclasses import dataclass
from pathlib import Path

import pandas as pd

from cbr_gis.chainage.notation import FOOT, Notation
from cbr_gis.chainage.units import METRIC, Unit, job_units
from cbr_gis.errors import InputError
from cbr_gis.io.numerals import read_numbers, settled_mark
from cbr_gis.messages import listing
from cbr_gis.samples.tables.small import read_table
from cbr_gis.settings import Settings

ITEM_LABELS = {
    "excavation": "Excavation", "disposal": "Disposal", "fill": "Fill", "capping": "Capping",
    "stabilisation": "Stabilisation", "geogrid": "Geogrid", "haul": "Haul",
    "surfacing": "Surfacing", "base": "Base", "sub_base": "Sub-base", "pit": "Pit", "cbr_test": "CBR test",
}  # fmt: skip
MOST_ROWS = 1000
_SPELLINGS = {"stabilization": "stabilisation", "haulage": "haul", "trialpit": "pit", "testpit": "pit"}
_YARD, _MILE = 3 * FOOT, 5280 * FOOT
_VOLUME = METRIC.volume, Unit("yd³", _YARD**3)
_EACH = (Unit("each"),) * 2
_UNITS = {
    "geogrid": (Unit("m²"), Unit("yd²", _YARD**2)),
    "haul": (Unit("m³·km"), Unit("yd³·mi", _YARD**3 * _MILE / 1000)),
    "pit": _EACH,
    "cbr_test": _EACH,
}
_WRITTEN = {
    "m³": "m3|cum|cumt?r|cubicmet(re|er)s?",
    "yd³": "yd3|cy|cuyd|cubicyards?",
    "m²": "m2|sqm|squaremet(re|er)s?",
    "yd²": "yd2|sy|sqyd|squareyards?",
    "m³·km": "(m3|cum)x?km",
    "yd³·mi": "(yd3|cy|cuyd)x?mi(le)?",
    "each": "each|ea|nr|nos?|number|item|pit|test",
}


@dataclass(frozen=True)
class Rates:
    """`of` gives each item's rate for one m³, m², m³·km or test. `ignored` names the rows that are no item."""

    of: dict[str, float]
    invented: bool
    ignored: tuple[str, ...]


def unit_of(item: str, notation: Notation) -> Unit:
    """The unit in which a job bills an item."""
    units = job_units(notation)
    unit = _UNITS.get(item, (METRIC.volume, units.volume))
    return unit[units != METRIC]


def read_rates(settings: Settings, notation: Notation, layers: tuple[str, ...]) -> Rates | None:
    """The table that `--rates` names, for a pavement with these layers. A rate with no unit is in the job's."""
    if not settings.rates:
        return None
    name, table = Path(settings.rates).name, read_table(settings.rates, settings)
    if len(table) > MOST_ROWS:
        raise InputError(f"{name} has {len(table):,} rows, and the most is {MOST_ROWS:,}. Keep the items of this bill.")
    known = {_key(item): item for item in (*ITEM_LABELS, *layers)} | _SPELLINGS
    # A bill's own "Item" column often holds numbers, with the names beside it.
    named = max(table, key=lambda header: table[header].map(_key).isin(known).sum())
    priced = [header for header in table if re.search(r"(?<![a-z])(rate|price|cost)s?(?![a-z])", header.lower())]
    priced = [header for header in priced if "rate" in header.lower()] or priced
    if len(priced) != 1 or not table[named].map(_key).isin(known).any():
        raise InputError(
            f"{name} needs one column 'rate' and a column 'item' with names such as capping, excavation and haul. "
            f"It has {listing(list(table))}."
        )
    units = next((table[header] for header in table if _key(header) in ("unit", "units", "per")), None)
    amounts = _amounts(table[priced[0]], settings, name)

    rates: dict[str, float] = {}
    ignored = []
    for row, typed in table[named].items():
        item, rate, where = known.get(_key(typed)), amounts[row], f"{name}, row {row}"
        if item is None:
            ignored += [str(typed)] * bool(rate > 0 and _key(typed))
        elif not (0 <= rate < 1e12 or _key(table[priced[0]][row]) == ""):
            raise InputError(f"{where}: {table[priced[0]][row]!r} is not a rate. Give a number, or leave it blank.")
        elif rate >= 0:
            rate /= _stated_unit(item, "" if units is None else units[row], notation, where).size
            if rates.setdefault(item, rate) != rate:
                raise InputError(f"{where} gives a second rate for {item}. Keep one.")
    invented = any(re.search(r"(?i)(?<!not )invented", str(cell)) for cell in (*table, *table.to_numpy().flat))
    return Rates(rates, invented, tuple(ignored))


def _amounts(cells: pd.Series, settings: Settings, name: str) -> pd.Series:
    """The rates as numbers, with or without a currency's sign or code beside them."""
    if cells.dtype.kind == "f":
        return cells
    currency = r"(?:[A-Za-z]{0,3}[$€£₹¥₦]|[A-Z]{3}|Rs\.?|R)"
    bare = cells.str.replace(rf"^\s*{currency}\s*(?=\d)|(?<=\d)\s*(?:{currency}|/-)\s*$", "", regex=True)
    texts = bare.to_numpy(object)
    numbers = read_numbers(texts, settled_mark(texts, settings.decimal, f"{name}, column {cells.name!r}"))
    return pd.Series(numbers.value, cells.index).where(numbers.form == "", math.nan)


def _stated_unit(item: str, typed: object, notation: Notation, where: str) -> Unit:
    written = _key(typed).removeprefix("per")
    if not written:
        return unit_of(item, notation)
    allowed = _UNITS.get(item, _VOLUME)
    for unit in allowed:
        if re.fullmatch(_WRITTEN[unit.symbol], written):
            return unit
    symbols = " or ".join(dict.fromkeys(unit.symbol for unit in allowed))
    raise InputError(f"{where}: {item} is billed by {symbols}, not by {typed!r}. Convert its rate.")


def _key(cell: object) -> str:
    text = "" if cell != cell else str(cell).casefold().translate({ord("³"): "3", ord("²"): "2"})
    return re.sub(r"[\W_]", "", text)
