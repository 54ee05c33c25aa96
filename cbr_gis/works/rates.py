"""The items of a bill, their units, and the engineer's rates for them."""

import re
from dataclasses import dataclass
from enum import StrEnum
from pathlib import Path

import numpy as np
import pandas as pd

from cbr_gis.chainage.notation import FOOT, Notation
from cbr_gis.chainage.units import METRIC, Unit, job_units
from cbr_gis.errors import InputError
from cbr_gis.io.numerals import cell_text, is_blank, read_numbers, settled_mark
from cbr_gis.io.text import existing_file
from cbr_gis.io.workbooks import read_grids
from cbr_gis.settings import Settings

EARTHWORKS = ("excavation", "disposal", "fill", "capping", "stabilisation", "geogrid", "haul")
ITEM_LABELS = {item: item.capitalize() for item in (*EARTHWORKS, "surfacing", "base", "pit")}
ITEM_LABELS |= {"sub_base": "Sub-base", "cbr_test": "CBR test"}
MOST_ROWS, _MOST_COLUMNS = 5000, 50
_SPELLINGS = {"stabilization": "stabilisation", "haulage": "haul", "trialpit": "pit", "testpit": "pit"}
_SIGN = r"(?:[A-Za-z]{0,3}[$€£₹¥₦]|[A-Z]{3}|Rs\.?|R)"
_CURRENCY = re.compile(rf"^\s*{_SIGN}\s*(?=\d)|(?<=\d)\s*(?:{_SIGN}|/-)\s*$")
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


class BillBasis(StrEnum):
    """Whether a quantity is drawn, or only expected."""

    FIRM = "firm"
    PROVISIONAL = "provisional"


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
    path, known = existing_file(settings.rates), {_key(item): item for item in (*ITEM_LABELS, *layers)} | _SPELLINGS
    table, invented = _read_rows(path, known)
    # A currency's sign or code may stand beside a number.
    bare = [_CURRENCY.sub("", cell) if isinstance(cell, str) else cell for cell in table["rate"]]
    cells = np.array(
        [cell if _key(item) in known else "" for cell, item in zip(bare, table["item"], strict=True)], object
    )
    numbers = read_numbers(cells, settled_mark(cells, settings.decimal, f"{path.name}, the column of rates"))

    rates: dict[str, float] = {}
    ignored = []
    for row, rate, form in zip(table.itertuples(), numbers.value, numbers.form, strict=True):
        item, typed, where = known.get(_key(row.item)), cell_text(row.rate), f"{path.name}, row {row.Index}"
        if is_blank(typed):
            continue
        if item is None:
            ignored.append(cell_text(row.item))
            continue
        if form or not 0 <= rate < 1e12:
            raise InputError(f"{where}: {typed!r} is not a rate. Give a number, or leave it blank.")
        rate /= _stated_unit(item, row.unit, notation, where).size
        if rates.setdefault(item, float(rate)) != rate:
            raise InputError(f"{where} gives a second rate for {item}. Keep one.")
    return Rates(rates, invented, tuple(filter(None, ignored)))


def _read_rows(path: Path, known: dict[str, str]) -> tuple[pd.DataFrame, bool]:
    """The `item`, `unit` and `rate` cells by row number, and whether the sheet says that they are invented."""
    for grid in (each for each in read_grids(path) if not each.hidden):
        rows = [dict(enumerate(row[:_MOST_COLUMNS])) for row in grid.rows[: MOST_ROWS + 1]]
        cells = pd.DataFrame(rows, grid.numbers[: len(rows)], dtype=object).fillna("")
        keys = cells.map(_key)
        # A bill's own "Item" column often holds numbers, with the names beside it.
        items = keys.isin(list(known))
        if not items.any(axis=None):
            continue
        if len(cells) > MOST_ROWS:
            raise InputError(f"{grid.source} has more than {MOST_ROWS:,} rows. Keep the items of this bill.")
        named = items.sum().idxmax()
        for number, header in keys.loc[: items[named].idxmax()].iloc[-2::-1].iterrows():
            priced = header.index[header.str.match(r"(?:unit)?rate")]
            priced = priced if len(priced) else header.index[header.str.match(r"(?:unit)?(?:price|cost)")]
            if len(priced := priced.difference([named])) > 1:
                raise InputError(f"{grid.source}, row {number} has {len(priced)} columns of rates. Keep one.")
            if len(priced):
                body, units = cells.loc[number:].iloc[1:], header.index[header.isin(["unit", "units", "uom", "per"])]
                spilt = keys.loc[body.index].get(priced[0] + 1, pd.Series(dtype=str)).str.isdigit()
                if spilt.any() and not header[priced[0] + 1]:
                    raise InputError(f"{grid.source}, row {spilt.idxmax()}: a comma splits the rate. Put it in quotes.")
                table = {"item": body[named], "unit": body[units[0]] if len(units) else "", "rate": body[priced[0]]}
                return pd.DataFrame(table), any(re.search("(?<!not)invented", key) for key in keys.to_numpy().flat)
    raise InputError(f"{path.name} needs the columns item and rate, with items such as capping, excavation and haul.")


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
    text = str(cell).casefold().translate({ord("³"): "3", ord("²"): "2"})
    return re.sub(r"[\W_]", "", text)
