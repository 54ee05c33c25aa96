"""Numbers as people type them: either decimal mark, thousands marks, units, bounds and ranges."""

import math
import re
import unicodedata
from collections.abc import Iterable
from dataclasses import dataclass
from typing import Any

import numpy as np
import pandas as pd

from cbr_gis.errors import InputError

NUMBER = r"(?:\d{1,3}(?:[ ']\d{3})+(?:[.,]\d+)?|\d+(?:[.,]\d+)*\.?|[.,]\d+)(?:e[+-]?\d{1,3})?"
_UNIT = (
    r"%|mm/blow|[cmk]?m|ft|feet|'|in(?:ch(?:es)?)?|\"|mi(?:les?)?|°"
    r"|pcf|lb/(?:ft3|cu\.? ?ft)|(?:[km]?g|gm|gr|kn|t)/(?:[cd]?m\^?3|cc)"
)
_CELL = re.compile(
    rf"(?P<bound>[<>]?)=?\s*[~≈]?\s*(?P<sign>[+-]?)\s*(?P<number>{NUMBER})\s*(?P<unit>{_UNIT})?"
    rf"(?:\s*(?:-|/|to|a|à)\s*(?P<upper>{NUMBER})\s*(?P<last_unit>{_UNIT})?)?\s*\**"
)
_LEDGER_NEGATIVE = re.compile(rf"\(({NUMBER})\)|({NUMBER})-")
_EITHER_WAY = re.compile(r"[1-9]\d{0,2}[.,]\d{3}")
_GROUPED = re.compile(r"\d{1,3}(?:([.,])\d{2,3})(?:\1\d{2,3})*(?<=\d{3})(?:(?!\1)[.,]\d+)?")
_NOTHING = re.compile(r"[-_.?*/x ]*|n[./]? ?[adrt]\.?|s/?[di]|nan|null|none|<na>|nat|not? (tested|data|test)|pending")
_NON_PLASTIC = re.compile(r"n[./ -]*[pl]\.?|n\.?v\.?|(non?|nao|não|not|sin|sem)[ -]*pl[aá]st\w*\.?|sn?p")
_SYMBOLS = str.maketrans("−–—‐≤≥‘’“”·", "----<>''\"\".", "\u200b")
_BOUND_IN_WORDS = re.compile(
    r"^(?:(less than|below|under|up to|at most|lt|max\.?|menor (?:que|de|a)|menos de|inf[eé]rieur [aà])"
    r"|(?:more|greater) than|above|over|ma[yi]or (?:que|de|a)|m[aá]i?s de|sup[eé]rieur [aà])(?= \d)"
)
_LONGEST_NUMBER = 60


@dataclass(frozen=True)
class Numbers:
    """A column of cells as numbers.

    `form` is "" for a plain number or a blank, else "<", ">", "range" (the value is its lower end), "nil",
    "np" or "unreadable". `unit` is the unit typed in the cell.
    """

    value: np.ndarray
    form: np.ndarray
    unit: np.ndarray


def tidy(text: str) -> str:
    """Lower-case text with plain digits, dashes and spaces."""
    if not text.isascii():
        # A footnote mark or a fraction would otherwise become more digits, as 22 for 2².
        text = re.sub("(?=[½¼¾])", " ", re.sub(r"(?<=[\d%])[¹²³⁴-⁹]+", "*", text))
        text = unicodedata.normalize("NFKC", text).translate(_SYMBOLS)
    return " ".join(text.lower().split())


def cell_text(cell: Any) -> str:
    """A cell as a spreadsheet shows it.

    >>> cell_text(10000.0), cell_text(float("nan")), cell_text("TP1")
    ('10000', '', 'TP1')
    """
    if isinstance(cell, float):
        return "" if math.isnan(cell) else f"{cell:.15g}"
    return str(cell)


def is_blank(text: str) -> bool:
    """Whether the text only says that there is no value."""
    return bool(_NOTHING.fullmatch(tidy(text)))


def to_float(digits: str, decimal: str = "") -> float:
    """An unsigned number, or NaN. `decimal` settles 1,234 and 1.234, which are otherwise read as decimals.

    >>> to_float("1.234,5"), to_float("1,234"), to_float("1,234", "point")
    (1234.5, 1.234, 1234.0)
    """
    digits = digits.replace(" ", "").replace("'", "").rstrip(".")
    mark = _mark_of(digits) or decimal or ("comma" if "," in digits else "point")
    if (digits.count(",") + digits.count(".")) > 1 and not _GROUPED.fullmatch(digits):
        return math.nan
    value = float(digits.replace(".", "").replace(",", ".") if mark == "comma" else digits.replace(",", ""))
    return value if math.isfinite(value) else math.nan


def _mark_of(digits: str) -> str:
    """The decimal mark that a number proves to be in use, or ""."""
    points, commas = digits.count("."), digits.count(",")
    if not points + commas or _EITHER_WAY.fullmatch(digits):
        return ""
    if points and commas:
        return "point" if digits.rfind(".") > digits.rfind(",") else "comma"
    return "point" if points == 1 or commas > 1 else "comma"


def decimal_mark(columns: Iterable[Iterable[Any]]) -> str:
    """The mark, "point" or "comma", shown by the first column that shows one; "" if none does."""
    for column in columns:
        numbers = (re.search(NUMBER, cell) for cell in list(column)[:500] if isinstance(cell, str))
        marks = [_mark_of(number[0].rstrip(".")) for number in numbers if number]
        if marks.count("point") != marks.count("comma"):
            return max(("point", "comma"), key=marks.count)
    return ""


def settled_mark(cells: np.ndarray, decimal: str, where: str) -> str:
    """The decimal mark for a column that may run into thousands. `decimal` is the table's, or "auto" if unknown."""
    mark = decimal_mark([cells]) or decimal
    if mark != "auto":
        return mark
    for cell in cells:
        if isinstance(cell, str) and "," in cell and _EITHER_WAY.fullmatch(cell):
            raise InputError(
                f"{where}: {cell} could be {cell.replace(',', '')} or {cell.replace(',', '.')}. "
                "Give --decimal point for the first, or --decimal comma for the second."
            )
    return "point"


def read_cell(cell: Any, decimal: str = "") -> tuple[float, str, str]:
    """The value, form and unit of one cell.

    >>> read_cell("< 2,5 %"), read_cell("0.5-1.0 m")
    ((2.5, '<', '%'), (0.5, 'range', 'm'))
    """
    if isinstance(cell, float):
        return (math.nan, "unreadable", "") if math.isinf(cell) else (cell, "", "")
    if len(cell) > _LONGEST_NUMBER:
        return math.nan, "unreadable", ""
    if decimal != "comma" and cell.replace(".", "", 1).isdecimal():
        return float(cell), "", ""
    text = _BOUND_IN_WORDS.sub(lambda said: "<" if said[1] else ">", tidy(cell))
    if text == "nil":
        return 0.0, "nil", ""
    if negative := _LEDGER_NEGATIVE.fullmatch(text):
        text = "-" + (negative[1] or negative[2])
    if not (match := _CELL.fullmatch(text)):
        return math.nan, "" if _NOTHING.fullmatch(text) else "np" if _NON_PLASTIC.fullmatch(text) else "unreadable", ""
    value = to_float(match["number"], decimal) * (-1 if match["sign"] == "-" else 1)
    if math.isnan(value):
        return value, "unreadable", ""
    if match["upper"]:
        if match["unit"] and match["last_unit"] and match["unit"] != match["last_unit"]:
            return math.nan, "unreadable", ""
        return min(value, to_float(match["upper"], decimal)), "range", match["unit"] or match["last_unit"] or ""
    return value, match["bound"], match["unit"] or ""


def upper_end(text: str, decimal: str = "") -> float:
    """The greater end of a range; NaN for any other cell.

    >>> upper_end("0,20 a 3,00"), upper_end("3")
    (3.0, nan)
    """
    match = _CELL.fullmatch(tidy(text[:_LONGEST_NUMBER]))
    return (
        max(to_float(end, decimal) for end in match.group("number", "upper")) if match and match["upper"] else math.nan
    )


def read_numbers(cells: np.ndarray, decimal: str = "") -> Numbers:
    """Read a column of text and floats. Each distinct cell is read once."""
    codes, distinct = pd.factorize(cells, use_na_sentinel=False)
    read = np.array([read_cell(cell, decimal) for cell in distinct.tolist()], dtype=object).reshape(-1, 3)
    return Numbers(read[:, 0].astype(float)[codes], read[codes, 1], read[codes, 2])
