"""The dynamic cone penetrometer in tables: its rate in any unit, and its raw readings as layers."""

import numpy as np
import pandas as pd

from cbr_gis.samples import dcp
from cbr_gis.samples.kinds import BOUNDS, CBR_COLUMNS
from cbr_gis.samples.schema import INDEX_TESTS
from cbr_gis.samples.tables.cells import (
    METRES_IN,
    column_numbers,
    length_mark,
    length_unit,
)
from cbr_gis.samples.tables.headers import rate_unit
from cbr_gis.samples.tables.matching import Matches

_SHALLOWEST_DCP = 50
_MOST_LAYERS = 8


def millimetres_per_blow(rate: np.ndarray, matches: Matches) -> np.ndarray:
    """Rates in the unit that their header names, as millimetres per blow."""
    header = matches.header("dcp_rate")
    length, counts_blows = rate_unit(header) or (1000 * METRES_IN[length_unit(header) or "mm"], False)
    matches.units["dcp_rate"] = (
        f"blows per {length:g} mm" if counts_blows else f"{length:g} mm per blow".removeprefix("1 ")
    )
    # Where the cone sank under its own weight, count the fall as one blow.
    return length / np.where(rate == 0, 1, rate) if counts_blows else length * rate


def cone_penetration(table: pd.DataFrame, matches: Matches, scale: str) -> np.ndarray | None:
    """The cone's penetration in millimetres; None if the sheet is of laboratory tests, which count blows too."""
    if scale not in matches or table[list(INDEX_TESTS)].notna().any(axis=None):
        return None
    unit = matches.units[scale] = length_unit(matches.header(scale)) or ("m" if scale == "depth" else "mm")
    cells = matches.cells(scale)
    penetration = column_numbers(table, cells, scale, length_mark(cells, unit)).value * METRES_IN[unit] * 1000
    return penetration if (penetration > _SHALLOWEST_DCP).any() else None


def layers_from_readings(table: pd.DataFrame, matches: Matches) -> pd.DataFrame:
    """A table of blows and penetration as a row for each layer of each test; any other table as it is."""
    scale = "dcp_penetration" if "dcp_penetration" in matches else "depth"
    if "dcp_blows" not in matches or (penetration := cone_penetration(table, matches, scale)) is None:
        return table
    if (table["hole"] == "").all() and not table["sample_id"].mask(lambda cells: cells == "").is_unique:
        table["hole"] = table["sample_id"]
    # A test's name and place may be typed on its first reading only.
    place = table[["hole", "route", "chainage", "offset", "x", "y"]].mask(lambda cells: cells == "")
    named = place.dropna(how="all").astype(str).fillna("")
    test = (named != named.shift()).any(axis=1).reindex(table.index, fill_value=False).cumsum()
    already_layered = table[list(CBR_COLUMNS)].notna().any(axis=None) and test.value_counts().median() <= _MOST_LAYERS
    if already_layered:
        return table
    blows = column_numbers(table, matches.cells("dcp_blows"), "dcp_blows").value
    readings = pd.DataFrame({"test": test, "blows": blows, "penetration": penetration})
    # A depth that is the same on every reading is where the test began.
    depths = table["depth"].groupby(test)
    readings["start"] = depths.transform("first").where(depths.transform("nunique") == 1).fillna(0)
    layers = dcp.layers(readings)
    firsts = table.index.to_series().groupby(test).transform("first")
    matches.notes.append(f"{matches.sheet.source}: DCP readings {dcp.METHOD}.")
    blank = dict.fromkeys(CBR_COLUMNS, np.nan) | dict.fromkeys((*BOUNDS, "sample_id"), "")
    found = {name: values.to_numpy() for name, values in layers.rename(columns={"cbr": "cbr_dcp"}).items()}
    return table.loc[firsts[layers.index]].reset_index(drop=True).assign(**blank | found)
