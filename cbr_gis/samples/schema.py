"""The tables of samples, holes, strata and borrow areas: their columns, and how rows are noted or set aside."""

from collections.abc import Sequence
from dataclasses import dataclass, field
from enum import StrEnum
from functools import cache
from typing import Any

import numpy as np
import pandas as pd
from pyproj import CRS

from cbr_gis.chainage import Notation
from cbr_gis.chainage.units import METRIC, Units
from cbr_gis.samples.kinds import BOUNDS, CBR_COLUMNS


class Status(StrEnum):
    """What a row is used for."""

    USED = "used"
    TRAINING_ONLY = "training_only"
    SET_ASIDE = "set_aside"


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
    "thickness": "Thickness of a stratum",
    "top_level": "Level of a stratum's top",
    "base_level": "Level of a stratum's base",
    "level": "Ground level",
    "water_depth": "Depth to water",
    "hole_depth": "Depth of the hole",
    "peat_depth": "Depth of peat, by probe",
    "layer": "Layer or source",
    "borrow_area": "Borrow area",
    "lead": "Lead of a borrow area",
    "quantity": "Quantity in a borrow area",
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
    "free_swell": "Free swell index",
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
    "dcp_hammer": "Mass of the DCP's hammer",
    "undrained_strength": "Undrained shear strength",
    "unconfined_strength": "Unconfined strength, or pocket penetrometer",
    "cbr_kind": "Kind of CBR test",
    "cbr_bound": "CBR bound (< or >)",
    "stabiliser": "Stabiliser dosage",
    "uscs": "USCS class",
    "aashto": "AASHTO class",
    "description": "Description",
    "consistency": "Consistency or density",
    "geology": "Geological unit",
    "remark": "Remark",
    "report": "Laboratory report",
    "status": "Status",
    "note": "Note",
}

PLACE = ("chainage", "span", "offset", "x", "y")
INDEX_TESTS = (
    *("gravel", "sand", "fines", "p425", "d60", "ll", "pl", "pi", "mdd", "omc", "moisture"),
    *("swell", "free_swell", "organic"),
)
RESULTS = (*INDEX_TESTS, *CBR_COLUMNS)
DESCRIBED = ("soil", "consistency", "organic_soil", "made_ground", "expansive")
# What later steps need to know of a row, besides its values.
FLAGS = ("back_station", "ahead_station", "not_subgrade", "rejected", "needs_logs")
COLUMNS = (
    *("sample_id", "hole", "hole_id", "route", *PLACE, "side", "layer", "strip", "depth", "depth_to"),
    *(*INDEX_TESTS, "non_plastic", "compaction", "cbr", "cbr_kind", "cbr_bound", *CBR_COLUMNS, *BOUNDS, "too_soft"),
    *("uscs", "aashto", "description", *DESCRIBED, "stratum", "report", *FLAGS),
    *("borrow_area", "lead", "quantity"),
    *("status", "note", "source", "row", "joined"),
)
HOLE_COLUMNS = (
    *("hole_id", "hole", "route", "chainage", "offset", "side", "x", "y", "level", "depth", "type"),
    *("water_depth", "peat_depth", "back_station", "ahead_station", "source", "row"),
)
STRATUM_COLUMNS = (
    *("hole_id", "hole", "depth", "depth_to", "description", *DESCRIBED, "geology", "undrained_strength"),
    *("source", "row"),
)
# As a file gives them: strata, which are `logged`, and tests of undrained strength. Levels are depths below `datum`.
# Each has the place of its hole, since another file may use the same name for another hole.
LOG_COLUMNS = (*STRATUM_COLUMNS, "logged", "datum", "route", "side", *PLACE)
# A borrow area has the worst of these among its samples.
BORROW_SOIL = ("ll", "pi", "swell", "free_swell", "organic", "expansive", "organic_soil")
BORROW_COLUMNS = (
    *("name", "route", "chainage", "offset", "x", "y", "side", "lead", "quantity", "cbr", *BORROW_SOIL),
    *("source", "row"),
)
# What classification needs from a grading curve.
CURVE = ("p475", "d10", "d30")
# Known only while reading.
OF_THE_HOLE = ("level", "water_depth", "hole_depth", "peat_depth")
_WHILE_READING = ("from_row_above", "unreadable", "vital_lost", "logged")
_WORKING = (*CURVE, *OF_THE_HOLE, *_WHILE_READING, "geology", "undrained_strength", "datum")
_LENGTHS = (*PLACE, *OF_THE_HOLE, "depth", "depth_to", "datum", "lead")
_FLOATS = (*_LENGTHS, *RESULTS, *CURVE, "cbr", "quantity", "undrained_strength")
_BOOLS = (*FLAGS, "non_plastic", "too_soft", "organic_soil", "made_ground", "expansive", *_WHILE_READING)
_BLANKS: dict[str, Any] = dict.fromkeys(_FLOATS, np.nan) | dict.fromkeys(_BOOLS, False) | {"row": 0, "stratum": -1}

# Fields that a caller of `read_samples` may not need.
LOCATION_FIELDS = frozenset((*PLACE, "chainage_to", "latitude", "longitude", "depth", "depth_to"))
STRENGTH_FIELDS = frozenset(("cbr", *CBR_COLUMNS))


def typed(table: pd.DataFrame, columns: Sequence[str]) -> pd.DataFrame:
    """These columns of the table, each in its proper type, and blank where the table lacks one."""
    found = {}
    for name in columns:
        found[name] = blank = _BLANKS.get(name, "")
        if name in table:
            values = table[name]
            is_ready = values.dtype == type(blank).__name__ and not (blank == "" and values.hasnans)
            found[name] = values if is_ready else values.fillna(blank).astype(type(blank))
    return pd.DataFrame(found, table.index)


@cache
def _no_rows(columns: tuple[str, ...]) -> pd.DataFrame:
    return typed(pd.DataFrame(), columns)


@dataclass(frozen=True)
class Samples:
    """The samples of a job, and what was understood in reading them.

    `table` has `COLUMNS`. A CBR given as a bound holds the bound's number, and one that was too soft to test has the
    bound "<" and no number. `source` and `row` are those of the row's CBR, and `joined` names any other row that
    gave it values. Every x and y is in `crs`. `columns` says which field and unit each header was read as.
    `units` are those of the job's messages, and `unitless_depth` names a column of depths that was taken for metres.
    """

    table: pd.DataFrame
    notation: Notation | None = None
    crs: CRS | None = None
    notes: tuple[str, ...] = ()
    simulated: bool = False
    columns: list[dict[str, Any]] = field(default_factory=list)
    holes: pd.DataFrame = field(default_factory=lambda: _no_rows(HOLE_COLUMNS).copy())
    strata: pd.DataFrame = field(default_factory=lambda: _no_rows(STRATUM_COLUMNS).copy())
    borrow_areas: pd.DataFrame = field(default_factory=lambda: _no_rows(BORROW_COLUMNS).copy())
    units: Units = METRIC
    unitless_depth: str = ""


def new_table(rows: np.ndarray, source: str) -> pd.DataFrame:
    """A table for the given row numbers of a source, with nothing known about them yet."""
    empty = {name: _BLANKS.get(name, "") for name in (*COLUMNS, *_WORKING)}
    return pd.DataFrame(empty | {"status": Status.USED.value, "source": source, "row": np.asarray(rows, dtype=int)})


def add_note(table: pd.DataFrame, mask: Any, text: str | pd.Series, status: Status | None = None) -> None:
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
        table.loc[mask & (table["status"] != Status.SET_ASIDE).to_numpy(), "status"] = str(status)


def join_notes(old: str, new: str) -> str:
    """Both notes, with neither repeated."""
    if not new or f"; {new}; " in f"; {old}; ":
        return old
    return f"{old}; {new}" if old else new


def has_results(table: pd.DataFrame) -> pd.Series:
    """Which rows hold any test result."""
    return table["non_plastic"] | table["too_soft"] | _has_any(table, RESULTS)


def has_place(table: pd.DataFrame) -> pd.Series:
    """Which rows have a chainage or a coordinate."""
    return pd.Series(_has_any(table, ("chainage", "x", "y")), table.index)


def _has_any(table: pd.DataFrame, names: Sequence[str]) -> np.ndarray:
    return np.logical_or.reduce([~np.isnan(table[name].to_numpy(float)) for name in names])
