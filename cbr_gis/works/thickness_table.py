"""The engineer's table of treatment thickness by CBR."""

import math
import re
from dataclasses import dataclass
from itertools import pairwise
from pathlib import Path
from typing import NamedTuple

import numpy as np
import pandas as pd
from numpy.typing import ArrayLike

from cbr_gis.chainage.units import METRIC, Unit
from cbr_gis.errors import InputError
from cbr_gis.samples.tables.layout import read_table
from cbr_gis.samples.tables.places import METRES_IN
from cbr_gis.settings import Settings

THINNEST, THICKEST = 0.02, 10.0
MOST_ROWS = 100
_NUMBER = r"(\d+(?:[.,]\d*)?|[.,]\d+)"
_UNIT = "|".join(METRES_IN)


@dataclass(frozen=True)
class ThicknessTable:
    """`thickness[i]` metres for ground with a CBR under `below[i]`, and not under the limit before it."""

    below: np.ndarray
    thickness: np.ndarray

    def thickness_for(self, cbr: ArrayLike) -> np.ndarray:
        """Metres of treatment on ground of each CBR.

        >>> read_treatment(Settings(treatment=["5=300", "3=600"])).thickness_for([2.9, 3, 5]).tolist()
        [0.6, 0.3, 0.0]
        """
        return np.append(self.thickness, 0)[np.searchsorted(self.below, cbr, side="right")]

    def cbr_for(self, thickness: np.ndarray) -> np.ndarray:
        """The lowest CBR for which each thickness is enough.

        >>> read_treatment(Settings(treatment=["5=300", "3=600"])).cbr_for(np.array([0, 0.3, 0.4, 0.6])).tolist()
        [5.0, 3.0, 3.0, 0.0]
        """
        return np.append(0, self.below)[np.searchsorted(-self.thickness, -thickness - 1e-9)]

    @property
    def lowest_cbr(self) -> float:
        """The weakest ground that the table is taken to be for: a third of its lowest limit, and at most 1.7."""
        return round(float(min(self.below[0], 5)) / 3, 1)

    def statement(self, unit: Unit = METRIC.thickness) -> str:
        """The table in words, in the job's unit of thickness.

        >>> read_treatment(Settings(treatment=["5=300", "3=600"])).statement()
        '600 mm below CBR 3, 300 mm from CBR 3 to 5'
        """
        parts = []
        for (low, high), metres in zip(pairwise([0, *self.below]), self.thickness, strict=True):
            ground = f"from CBR {low:g}" + f" to {high:g}" * math.isfinite(high) if low else f"below CBR {high:g}"
            parts.append(f"{unit.text(1000 * metres)} {ground}")
        return ", ".join(parts)


class _Row(NamedTuple):
    """`low` is NaN unless the row gives a range."""

    high: float
    low: float
    metres: float
    where: str


def read_treatment(settings: Settings) -> ThicknessTable | None:
    """The table that `--treatment` gives, as entries such as `3=600` or as a file; None if there is none."""
    rows: list[_Row] = []
    for entry in settings.treatment:
        if "=" in entry and not Path(entry).suffix[1:].isalpha():
            rows += _typed(entry)
        else:
            rows += _tabled(entry, settings)
    if not rows:
        return None
    if len(rows) > MOST_ROWS:
        raise InputError(f"The treatment table has {len(rows):,} rows, and the most is {MOST_ROWS}.")

    rows.sort(key=lambda row: row.high)
    for weaker, stronger in pairwise(rows):
        if weaker.high == stronger.high:
            raise InputError(
                f"{stronger.where}: a second thickness for ground below CBR {stronger.high:g}. "
                "Give each row the CBR that its ground is below, or a range such as 2-3."
            )
        if weaker.metres < stronger.metres:
            raise InputError(f"{stronger.where}: stronger ground has a thicker treatment. Give CBR, then thickness.")
    # Classes in whole numbers (3-4, 5-7) leave gaps, and ground in a gap belongs to the weaker class.
    below = np.array([np.fmax(row.high, after.low) for row, after in pairwise(rows)] + [rows[-1].high])
    thickness = np.array([row.metres for row in rows])
    if not thickness.any():
        raise InputError("Every thickness in --treatment is zero. Give millimetres, as in 3=600.")
    return ThicknessTable(below[thickness > 0], thickness[thickness > 0])


def _typed(entry: str) -> list[_Row]:
    """One CBR=THICKNESS, or several in a row. A comma parts two entries, or else is a decimal mark."""
    parts = re.split(r"(?<![<>])=", entry)
    cells = [parts[0]]
    for part in parts[1:-1]:
        between = re.fullmatch(rf"\s*([\d.]+(?:,\d+(?=[\s;a-z]))?(?:\s*(?:{_UNIT}))?)[\s,;]+(.+)", part)
        cells += between.groups() if between else (part, "")
    cells.append(parts[-1])
    return [_row(*pair, "mm", f"--treatment {entry}") for pair in zip(cells[::2], cells[1::2], strict=True)]


def _tabled(path: str, settings: Settings) -> list[_Row]:
    if not Path(path).is_file():
        raise InputError(f"--treatment {path} is neither a file nor CBR=MILLIMETRES, as in 3=600.")
    table = read_table(Path(path), settings)
    headers = {header: str(header).lower().replace("_", " ") for header in table.columns}
    depths = [header for header, text in headers.items() if re.search("thick|depth|espes|paisseur", text)]
    limits = [header for header, text in headers.items() if "cbr" in text and header not in depths]
    if len(headers) == 2 and len(limits) == 1:
        depths = [header for header in headers if header not in limits]
    if len(depths) != 1 or len(limits) not in (1, 2) or table.empty:
        raise InputError(
            f"{path} needs rows under one column of CBR and one of thickness, such as 'CBR below' and "
            f"'Thickness (mm)'. It has {', '.join(map(repr, headers))}."
        )
    stated = re.search(rf"\b({_UNIT})\W*$", headers[depths[0]])
    cells = table[[*limits, *depths]].dropna(how="all").map(lambda cell: "" if pd.isna(cell) else str(cell))
    if len(limits) == 1 and re.search(r"\b(from|min\w*|above|over|least)\b|[>≥]", headers[limits[0]]):
        raise InputError(f"{path}: {limits[0]!r} holds lower limits. Give the CBR that each row's ground is below.")
    return [
        _row("-".join(cbr), thickness or "none", stated[1] if stated else "mm", f"{path}, row {number}")
        for number, *cbr, thickness in cells.itertuples()
    ]


def _row(cbr: str, thickness: str, unit: str, where: str) -> _Row:
    cbr = re.sub(r"cbr|%|\s", "", cbr.lower())
    if match := re.fullmatch(rf"(?:<=?|≤|-|below|under|lessthan)?{_NUMBER}", cbr):
        low, high = math.nan, _float(match[1])
    elif match := re.fullmatch(rf"{_NUMBER}(?:-|–|to)<?{_NUMBER}", cbr):
        low, high = _float(match[1]), _float(match[2])
    elif match := re.fullmatch(rf"(?:>=?|≥|above|over){_NUMBER}|{_NUMBER}[-+]", cbr):
        low, high = _float(match[1] or match[2]), math.inf
    if not match or low > high or not (0 < high <= 100 or math.isinf(high)):
        raise InputError(f"{where}: {cbr!r} is not a CBR up to 100, or a range such as 2-3. Write as in 3=600.")

    thickness = thickness.strip().lower()
    if thickness in ("none", "nil", "-", "–"):
        return _Row(high, low, 0.0, where)
    match = re.fullmatch(rf"{_NUMBER}\s*({_UNIT})?", thickness)
    metres = _float(match[1]) * METRES_IN[match[2] or unit] if match else math.nan
    if metres != 0 and not THINNEST <= metres <= THICKEST:
        raise InputError(
            f"{where}: {thickness!r} is not a thickness from {1000 * THINNEST:g} mm to {THICKEST:g} m. "
            "Give millimetres, as in 600, or state the unit, as in 0.6 m."
        )
    return _Row(high, low, metres, where)


def _float(text: str) -> float:
    return float(text.replace(",", "."))
