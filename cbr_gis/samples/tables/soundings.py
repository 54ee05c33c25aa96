"""The dynamic cone penetrometer in tables: its rate in any unit, and its raw readings as layers."""

import numpy as np
import pandas as pd

from cbr_gis.io.numerals import read_cell
from cbr_gis.samples import dcp
from cbr_gis.samples.kinds import BOUNDS, CBR_COLUMNS
from cbr_gis.samples.schema import INDEX_TESTS
from cbr_gis.samples.tables.cells import METRES_IN, column_numbers, each_text, length_mark, length_unit
from cbr_gis.samples.tables.headers import rate_unit
from cbr_gis.samples.tables.matching import Matches
from cbr_gis.samples.vocabulary import KINDS, WORDS, words

_SHALLOWEST_DCP = 50
_MOST_LAYERS = 8
_HEAVY_HAMMER = 6.0


def millimetres_per_blow(rate: np.ndarray, matches: Matches) -> np.ndarray:
    """Rates in the unit that their header names, as millimetres per blow."""
    header = matches.header("dcp_rate")
    length, counts_blows = rate_unit(header) or (1000 * METRES_IN[length_unit(header) or "mm"], False)
    matches.units["dcp_rate"] = (
        f"blows per {length:g} mm" if counts_blows else f"{length:g} mm per blow".removeprefix("1 ")
    )
    # Where the cone sank under its own weight, count the fall as one blow.
    rate = length / np.where(rate == 0, 1, rate) if counts_blows else length * rate
    return rate * np.where(_light_hammer(matches), dcp.LIGHT_HAMMER, 1)


def _light_hammer(matches: Matches) -> np.ndarray:
    """Which rows were driven with the 4.6 kg (10.1 lb) hammer, by their own column or else by a title or header."""
    sheet = matches.sheet
    said = " ".join((sheet.name, sheet.titles, *(header.text for header in sheet.headers)))
    light = np.full(len(sheet.rows), dcp.names_light_hammer(said))
    if "dcp_hammer" in matches:
        cells, header = matches.cells("dcp_hammer"), matches.header("dcp_hammer")
        mass = pd.Series(each_text(cells, lambda text: read_cell(words(text).partition(" ")[0])[0]))
        in_pounds = each_text(cells, lambda text: "lb" in f"{text} {header}".lower())
        kilograms = (mass * np.where(in_pounds | (mass == 10.1), 0.4536, 1)).ffill().to_numpy()
        light = np.where(np.isnan(kilograms), light, kilograms < _HEAVY_HAMMER)
    if light.any():
        matches.say("the rates of the 4.6 kg hammer were doubled.")
    return light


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
    if "dcp_blows" not in matches or table[list(INDEX_TESTS)].notna().any(axis=None):
        return table
    # Beside a description, blows over an interval are those of the standard penetration test.
    by_interval = (table["depth_to"] > table["depth"]).mean() > 0.5 and "dcp_penetration" not in matches
    penetration = 1000 * table["depth_to"].to_numpy() if by_interval else cone_penetration(table, matches, scale)
    if penetration is None or (scale == "depth" and table["logged"].any() and not _says_dcp(matches)):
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
    readings = pd.DataFrame({"test": test, "blows": blows, "penetration": penetration, "light": _light_hammer(matches)})
    # A depth that is the same on every reading is where the test began.
    depths = table["depth"].groupby(test)
    readings["start"] = depths.transform("first").where(depths.transform("nunique") == 1).fillna(0)
    if by_interval:
        readings = _from_intervals(readings.assign(top=table["depth"]), matches)
    layers = dcp.layers(readings, totals=by_interval)
    firsts = table.index.to_series().groupby(test).transform("first")
    matches.say(f"DCP readings {dcp.METHOD}.")
    blank = dict.fromkeys(CBR_COLUMNS, np.nan) | dict.fromkeys((*BOUNDS, "sample_id"), "")
    found = {name: values.to_numpy() for name, values in layers.rename(columns={"cbr": "cbr_dcp"}).items()}
    return table.loc[firsts[layers.index]].reset_index(drop=True).assign(**blank | found, logged=False)


def _says_dcp(matches: Matches) -> bool:
    sheet = matches.sheet
    return KINDS["dcp"].found_in(words(f"{sheet.source} {matches.header('dcp_blows')} {sheet.titles}"))


def _from_intervals(readings: pd.DataFrame, matches: Matches) -> pd.DataFrame:
    """Blows between a `top` and a base, as running totals from a first reading of 0. A gap starts another test."""
    readings = readings.dropna(subset=["top", "blows", "penetration"])
    if WORDS["cumulative"].found_in(words(matches.header("dcp_blows"))):
        readings = readings.assign(blows=readings.groupby("test")["blows"].diff().fillna(readings["blows"]))
    follows = (1000 * readings["top"] - readings.groupby("test")["penetration"].shift()).abs() < 1
    test = (~follows).cumsum()
    start = readings["top"].groupby(test).transform("first")
    totals = readings.assign(
        test=test,
        start=start,
        blows=readings["blows"].groupby(test).cumsum(),
        penetration=readings["penetration"] - 1000 * start,
    )
    return pd.concat([totals[~follows].assign(blows=0, penetration=0), totals])
