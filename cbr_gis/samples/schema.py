"""The samples table: its columns, and how rows are noted or set aside."""

from dataclasses import dataclass, field
from typing import TYPE_CHECKING, Any

import numpy as np
import pandas as pd

from cbr_gis.chainage import Notation
from cbr_gis.settings import CBR_KINDS

if TYPE_CHECKING:
    from pyproj import CRS

FIELDS = {
    "sample_id": "Sample",
    "hole": "Pit or hole",
    "route": "Route",
    "chainage": "Chainage",
    "chainage_to": "Chainage at the end of a range",
    "span": "Length of a chainage range",
    "offset": "Offset",
    "side": "Side of the road",
    "x": "Easting",
    "y": "Northing",
    "latitude": "Latitude",
    "longitude": "Longitude",
    "depth": "Depth",
    "depth_to": "Depth to the base",
    "layer": "Pavement layer or source",
    "gravel": "Gravel",
    "sand": "Sand",
    "fines": "Fines",
    "silt": "Silt",
    "clay": "Clay",
    "p425": "Passing 0.425 mm",
    "d60": "D60",
    "ll": "Liquid limit",
    "pl": "Plastic limit",
    "pi": "Plasticity index",
    "non_plastic": "Non-plastic",
    "mdd": "Maximum dry density",
    "omc": "Optimum moisture content",
    "compaction": "Compaction effort",
    "moisture": "Moisture content",
    "swell": "Swell",
    "organic": "Organic content",
    "cbr": "CBR",
    "cbr_soaked": "Soaked CBR",
    "cbr_as_tested": "CBR as tested",
    "cbr_unsoaked": "Unsoaked CBR",
    "cbr_in_situ": "In-situ CBR",
    "cbr_dcp": "CBR from DCP",
    "dcp_rate": "DCP millimetres per blow",
    "dcp_blows": "DCP blows",
    "dcp_penetration": "DCP penetration",
    "cbr_kind": "Kind of CBR test",
    "cbr_bound": "CBR bound (< or >)",
    "stabiliser": "Stabiliser dosage",
    "uscs": "USCS class",
    "aashto": "AASHTO class",
    "description": "Description",
    "report": "Laboratory report",
    "status": "Status",
    "note": "Note",
}

PLACE = ("chainage", "span", "offset", "x", "y")
INDEX_TESTS = ("gravel", "sand", "fines", "p425", "d60", "ll", "pl", "pi", "mdd", "omc", "moisture", "swell", "organic")
CBR_COLUMNS = tuple(f"cbr_{kind}" for kind in CBR_KINDS)
RESULTS = (*INDEX_TESTS, *CBR_COLUMNS)
COLUMNS = (
    *("sample_id", "hole", "route", *PLACE, "depth", "depth_to", *INDEX_TESTS, "non_plastic", "compaction"),
    *("cbr", "cbr_kind", "cbr_bound", *CBR_COLUMNS, "uscs", "aashto", "description", "report"),
    *("status", "note", "source", "row"),
)
# Known only while reading: what classification needs from a grading curve, and each kind's bound.
CURVE = ("p475", "d10", "d30")
BOUNDS = tuple(f"{column}_bound" for column in CBR_COLUMNS)
_FLOATS = (*PLACE, "depth", "depth_to", *RESULTS, "cbr", *CURVE)

# Fields that a caller of `read_samples` may not need.
LOCATION_FIELDS = frozenset((*PLACE, "chainage_to", "latitude", "longitude", "depth", "depth_to"))
STRENGTH_FIELDS = frozenset(("cbr", *CBR_COLUMNS))
# Notes that later steps act on. As notes, they also come back when the table is read again.
BACK_STATION, AHEAD_STATION, NOT_SUBGRADE = "back station", "ahead station", "not subgrade"
FROM_ROW_ABOVE = "pit and place taken from the row above"


@dataclass(frozen=True)
class Samples:
    """The samples of a job, and what was understood in reading them.

    `table` has `COLUMNS`, with x and y in `crs`. `columns` says which field and unit each header was read as.
    """

    table: pd.DataFrame
    notation: Notation | None = None
    crs: "CRS | None" = None
    notes: tuple[str, ...] = ()
    simulated: bool = False
    columns: list[dict[str, Any]] = field(default_factory=list)


def new_table(rows: np.ndarray, source: str) -> pd.DataFrame:
    """A table for the given row numbers of a source, with nothing known about them yet."""
    empty = {name: np.nan if name in _FLOATS else "" for name in (*COLUMNS, *CURVE, *BOUNDS)}
    known = {"non_plastic": False, "status": "used", "source": source, "row": np.asarray(rows, dtype=int)}
    return pd.DataFrame(empty | known)


def add_note(table: pd.DataFrame, mask: Any, text: str | pd.Series, status: str | None = None) -> None:
    """Note the rows in `mask`, in place, and give them `status` unless they are already set aside.

    A Series of text is matched to the rows by its index. A row never gets the same note twice.
    """
    mask = np.asarray(mask, dtype=bool)
    if not mask.any():
        return
    old = table.loc[mask, "note"]
    new = [text] * len(old) if isinstance(text, str) else text.loc[old.index].tolist()
    table.loc[mask, "note"] = [join_notes(*pair) for pair in zip(old.tolist(), new, strict=True)]
    if status:
        table.loc[mask & (table["status"] != "set_aside").to_numpy(), "status"] = status


def join_notes(old: str, new: str) -> str:
    """Both notes, with neither repeated."""
    if not new or f"; {new}; " in f"; {old}; ":
        return old
    return f"{old}; {new}" if old else new


def has_results(table: pd.DataFrame) -> pd.Series:
    """Which rows hold any test result."""
    return table[list(RESULTS)].notna().any(axis=1) | table["non_plastic"]


def has_place(table: pd.DataFrame) -> pd.Series:
    """Which rows have a chainage or a coordinate."""
    return table[["chainage", "x", "y"]].notna().any(axis=1)
