"""What a cell holds: text, a number, a length or a CBR. A cell that cannot be read gets a note on its row."""

import math
import re
from collections.abc import Callable
from html import unescape
from typing import Any, NamedTuple

import numpy as np
import pandas as pd

from cbr_gis.chainage import FOOT
from cbr_gis.chainage.notation import MILE
from cbr_gis.io.numerals import Numbers, cell_text, decimal_mark, is_blank, read_cell, read_numbers, tidy
from cbr_gis.samples.materials import says_stabilised
from cbr_gis.samples.schema import FIELDS, add_note
from cbr_gis.samples.vocabulary import ANY_NAME, KINDS, WORDS, kind_in, words

METRES_IN = {"m": 1.0, "mm": 0.001, "cm": 0.01, "km": 1000.0} | dict.fromkeys(("ft", "feet", "'"), FOOT)
METRES_IN |= dict.fromkeys(("in", "inch", "inches", '"'), FOOT / 12)
METRES_IN |= dict.fromkeys(("mi", "mile", "miles"), MILE)
NO_DATA = (-99, -999, -9999)
# An offset or a longitude may really be -99.
NO_PLACE = NO_DATA[1:]
# Numbers that say how the test was done, and words that only introduce a result.
_CONDITIONS = re.compile(
    r"(?:@|\bat\b|±|\+/-) ?[\d.,]+ ?%?|[\d.,]+ ?(?:-? ?days?\b|d\b|h(?:ou)?rs?\b|mm\b|blows\b|% ?(?:of )?mdd)"
    r"|^(?:cbr|approx\w*|about|ca?|circa|say|est\w*)\b[ .:=]*"
)
_RESULT = re.compile(r"(?<![\w.,])(?:(?:[<>]=?|less than|more than) ?)?\.?\d+(?:[.,]\d+)?(?![.,]?\w) ?[%+]?")
_BOUND_AFTER = re.compile(r"^(.*\d ?%?) (?:or (?:less|lower|below)|max(?:imum)?|at most)\b")
_DATE_OR_NEGATIVE = re.compile(r"\d{4}|[/-]0\d|\d:\d|^-\d")


def texts(cells: np.ndarray) -> np.ndarray:
    """Cells as text, without the apostrophe that stops a spreadsheet from running a formula."""
    shown = [cell_text(cell) for cell in cells.tolist()]
    return np.array([text[1:] if text[:2] in ("'=", "'+", "'-", "'@") else text for text in shown], dtype=object)


def each_text(cells: np.ndarray, read: Callable[[str], Any]) -> np.ndarray:
    """Apply `read` to the text of each cell, once for each distinct cell."""
    codes, distinct = pd.factorize(cells, use_na_sentinel=False)
    results = np.array([read(text) for text in texts(distinct)])
    return (results.astype(object) if results.dtype.kind == "U" else results)[codes]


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


def metres_in(typed: np.ndarray, unit: str) -> np.ndarray:
    """The size of the unit that is typed in each cell, or else of the column's."""
    return each_text(typed, lambda text: METRES_IN.get(text, METRES_IN[unit]))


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


class CbrCell(NamedTuple):
    """What a cell says. Too soft to test is "<" 0, and a cell that says nothing is NaN."""

    value: float = math.nan
    bound: str = ""
    kind: str = ""
    stabilised: bool = False


def read_cbr_cell(text: str) -> CbrCell:
    """Read a cell that is no plain number. Of several readings, the lowest stands.

    >>> read_cbr_cell("2 (swell 4%)").value, read_cbr_cell("Top 5, base 3").value, read_cbr_cell("see note 3").value
    (2.0, 3.0, nan)
    """
    plain = _CONDITIONS.sub(" ", _BOUND_AFTER.sub(r"<\1", tidy(unescape(text[:200])))).strip()
    found = [] if _DATE_OR_NEGATIVE.search(plain[:10]) else list(_RESULT.finditer(plain))
    soft = WORDS["too_soft"].found_in(words(text)) or WORDS["no_strength"].found_in(words(text))
    if found and not _only_labels(_RESULT.sub(" ", plain)):
        # Any later number belongs to the remark.
        found = found[:1] if _only_labels(plain[: found[0].start()]) else []
    if not found:
        return CbrCell(0.0, "<", kind_in(text)) if soft else CbrCell()
    results = [read_cell(">" + each[0][:-1] if each[0].endswith("+") else each[0])[:2] for each in found]
    value, bound = min(results, key=lambda result: (result[0], result[1] != "<"))
    both_kinds = len(found) > 1 and re.search(r"(?<!un)(?<!un-)soaked", plain)
    return CbrCell(value, bound, "soaked" if both_kinds else kind_in(text), says_stabilised(text))


def _only_labels(text: str) -> bool:
    rest = words(text)
    for phrases in (*KINDS.values(), *(WORDS[name] for name in ("specimen", "too_soft", "fine_soil", "filler"))):
        rest = phrases.removed_from(rest)
    return set(rest.split()) <= WORDS["between_readings"].all


def remark_says_too_soft(text: str) -> bool:
    """Whether a remark explains a blank CBR by the soil's weakness. "Nil" alone only says that there is no remark.

    >>> remark_says_too_soft("Too soft to test"), remark_says_too_soft("Nil"), remark_says_too_soft("Gonflement nul")
    (True, False, False)
    """
    plain = words(text)
    if WORDS["too_soft"].found_in(plain):
        return not re.search(r"\bnot too\b", plain)
    about, rest = ANY_NAME.split(plain)
    nil = WORDS["null_result"].all | (WORDS["nought"].all if about else frozenset())
    return set(about) <= {"cbr"} and len(plain.split()) > 1 and not nil.isdisjoint(rest.split())
