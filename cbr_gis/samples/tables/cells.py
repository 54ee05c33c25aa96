"""The numbers in a matched column, with a note on each row whose cell cannot be read."""

import re

import numpy as np
import pandas as pd

from cbr_gis.chainage import FOOT
from cbr_gis.io.numerals import Numbers, decimal_mark, is_blank, read_numbers
from cbr_gis.samples.schema import FIELDS, add_note
from cbr_gis.samples.tables.small import texts
from cbr_gis.samples.vocabulary import words

METRES_IN = {"m": 1.0, "mm": 0.001, "cm": 0.01, "km": 1000.0} | dict.fromkeys(("ft", "feet", "'"), FOOT)
METRES_IN |= dict.fromkeys(("in", "inch", "inches", '"'), FOOT / 12) | dict.fromkeys(
    ("mi", "mile", "miles"), 5280 * FOOT
)
NO_DATA = (-99, -999, -9999)


def column_numbers(table: pd.DataFrame, cells: np.ndarray, name: str, decimal: str = "") -> Numbers:
    """The numbers of a field's column, with a note on each row whose cell is not one."""
    numbers = read_numbers(cells, decimal)
    unreadable = numbers.form == "unreadable"
    if name not in ("ll", "pl", "pi"):
        unreadable |= numbers.form == "np"
    if name not in ("depth", "lead"):
        unreadable |= numbers.form == "range"
    note_unreadable(table, unreadable, cells, FIELDS.get(name, name))
    numbers.value[unreadable | np.isin(numbers.value, NO_DATA)] = np.nan
    return numbers


def spelt_short(text: str) -> str:
    """The text with metric units of length as their symbols.

    >>> spelt_short("20 cms"), spelt_short("depth millimetres"), spelt_short("0.5 mtrs")
    ('20 cm', 'depth mm', '0.5 m')
    """
    return re.sub(
        r"(?i)(?<![a-z])(?:(?:([cmk])(?:enti|illi|ili|ilo))?(?:met(?:re|er|ro)|mtr)s?|([cmk])ms)\b", r"\1\2m", text
    )


def length_unit(header: str) -> str:
    """The unit of length that a header names, or ""."""
    plain = spelt_short(words(header)).split()
    named = [word for word in plain if word in METRES_IN and (word != "in" or word == plain[-1])]
    return named[-1] if named else ""


def length_mark(cells: np.ndarray, unit: str) -> str:
    """The decimal mark for lengths. Nobody gives millimetres to three decimals, so 1,200 and 1.200 are then 1200."""
    if unit != "mm":
        return ""
    return decimal_mark([cells]) or ("point" if "," in "".join(texts(cells)) else "comma")


def note_unreadable(table: pd.DataFrame, mask: np.ndarray, cells: np.ndarray, label: str, vital: bool = False) -> None:
    """Quote the cells in `mask`, unless they only say that there is no value. To lose a `vital` one is a warning."""
    if not mask.any():
        return
    quoted = pd.Series(texts(cells[mask]), index=table.index[mask], dtype=object)
    quoted = quoted[~quoted.map(is_blank).astype(bool)]
    table.loc[quoted.index, ["unreadable", "vital_lost"] if vital else "unreadable"] = True
    add_note(table, table.index.isin(quoted.index), quoted.map(lambda text: f"{label} {text[:40]!r} could not be read"))


def all_below(values: np.ndarray, limit: float) -> bool:
    """Whether there are positive values, and none above the limit."""
    return bool((values > 0).any() and np.nanmax(values) <= limit)
