"""Depth of cut along each route, from a table by chainage."""

import re
from collections.abc import Callable
from contextlib import suppress
from functools import partial
from pathlib import Path

import numpy as np
import pandas as pd

from cbr_gis.alignment.network import Alignment, by_route, from_chainage
from cbr_gis.chainage import read_chainages
from cbr_gis.errors import InputError
from cbr_gis.io.numerals import read_numbers
from cbr_gis.messages import count, listing
from cbr_gis.samples.tables.cells import METRES_IN, NO_DATA, length_unit
from cbr_gis.samples.tables.headers import Header, meaning_of
from cbr_gis.samples.tables.layout import read_table
from cbr_gis.samples.vocabulary import words
from cbr_gis.settings import Settings

_CUT = r"cut(ting)?|corte|desmonte|deblai"
_FILL = r"fill|embankment|relleno|terraplen|aterro|remblai"
_LAYER = r"pavement|construction|capping|topsoil"
# The first pattern that a header matches says what its column holds.
_COLUMNS = {
    "other": rf"area|volume|m2|m3|slope|width|water|({_LAYER}) depth|depth of ({_LAYER})",
    "cut or fill": rf"({_CUT})\b.*\b({_FILL})|({_FILL})\b.*\b({_CUT})",
    "cut": rf"{_CUT}|depth|profundidade?|profondeur",
    "fill": _FILL,
    "ground": r"ground|existing|natural|terrain|terreno|ogl|egl|ngl|gl|eg|tn",
    "formation": r"formation|sub ?grade|subrasante|subleito|arase",
    "road": r"design|finished|proposed|road level|frl|fgl|fg|rasante|greide|projet",
}
_FILL_POSITIVE = re.compile(rf"({_FILL})\W*(\+|positive)|({_CUT})\s*(\(\s*[-−](ve)?\s*\)|[-−]ve|negative)", re.I)


def read_cut_table(path: Path, alignment: Alignment, settings: Settings) -> tuple[dict[str, np.ndarray], list[str]]:
    """For each route, rows of distance, metres of cut and ground level; and notes."""
    table = read_table(path, settings)
    headers = _headers(table)
    if "chainage" not in headers:
        raise InputError(f"It has no chainage column. Its headers are {listing(list(table))}; name one 'chainage'.")
    ends = [table[headers[name]] for name in ("chainage", "chainage_to") if name in headers]
    chainage, notation = read_chainages(pd.concat(ends), headers["chainage"], settings, alignment, path.name)
    metres = partial(_metres, table, headers, "ft" if notation.name in ("us-station", "ft") else "m", settings)
    cut, how = _cut(metres, headers, list(table), settings)
    values = np.array([cut, _ground(metres, headers, cut)])
    for row in table.index[np.isnan(chainage[: len(table)]) & np.isfinite(cut)]:
        raise InputError(f"Row {row} has no chainage that can be read. Write it like {notation.format(12350)}.")
    route = np.tile(_routes(table, headers, alignment), len(ends))
    places, choices = from_chainage(
        alignment, route, np.where(route < 0, np.nan, chainage), np.full(len(route), np.nan)
    )
    distance = np.where(choices > 1, np.nan, places.distance + places.beyond)
    cuts = {}
    for road, rows in by_route(alignment, route[: len(table)]):
        if len(ends) > 1:
            knots = _ranges(distance[rows], distance[rows + len(table)], values[:, rows])
        else:
            knots = np.vstack([distance[rows], values[:, rows]])
        order = np.argsort(knots[0], kind="stable")[: np.isfinite(knots[0]).sum()]
        if len(order):
            cuts[road.name] = knots[:, order]
    notes = [f"Depth of cut is {how}."]
    if (choices > 1).any():
        notes.append(f"{count((choices > 1).sum(), 'formation row')} at a chainage that occurs twice had no effect.")
    return cuts, notes


def _headers(table: pd.DataFrame) -> dict[str, str]:
    """The header of the first column that holds each thing."""
    found: dict[str, str] = {}
    for header in table.columns:
        plain = words(header)
        field = meaning_of(Header((header,))).field
        field = {"from": "chainage", "to": "chainage_to"}.get(plain.removesuffix(" m"), field)
        if field not in ("chainage", "chainage_to", "route") or "level" in plain:
            field = next((name for name, pattern in _COLUMNS.items() if re.search(rf"\b({pattern})\b", plain)), "other")
        found.setdefault(field, header)
    return found


def _metres(table: pd.DataFrame, headers: dict[str, str], unit: str, settings: Settings, name: str) -> np.ndarray:
    cells = table[headers[name]].to_numpy()
    numbers = read_numbers(cells, "" if settings.decimal == "auto" else settings.decimal)
    for at in np.flatnonzero(numbers.form == "unreadable"):
        raise InputError(f"Row {table.index[at]} has {cells[at]!r} under {headers[name]!r}. Give a number.")
    return (
        np.where(np.isin(numbers.value, NO_DATA), np.nan, numbers.value) * METRES_IN[length_unit(headers[name]) or unit]
    )


def _ground(metres: Callable[[str], np.ndarray], headers: dict[str, str], cut: np.ndarray) -> np.ndarray:
    """The ground level of each row. Beside a column of cut, 'Ground' or 'Formation' may only name the soil."""
    with suppress(InputError):
        if "ground" in headers:
            return metres("ground")
        if "formation" in headers and "level" in words(headers["formation"]):
            return metres("formation") + cut
    return np.full(len(cut), np.nan)


def _cut(
    metres: Callable[[str], np.ndarray], headers: dict[str, str], every_header: list[str], settings: Settings
) -> tuple[np.ndarray, str]:
    """Metres of cut in each row, and words for how they were found."""
    if "ground" in headers and "formation" in headers:
        return metres("ground") - metres("formation"), f"{headers['ground']!r} less {headers['formation']!r}"
    if "cut" in headers and "fill" in headers:
        cut, fill = np.abs(metres("cut")), np.abs(metres("fill"))
        both = np.where(np.isnan(cut) & np.isnan(fill), np.nan, np.nan_to_num(cut) - np.nan_to_num(fill))
        return both, f"{headers['cut']!r} less {headers['fill']!r}"
    if "ground" in headers and "road" in headers:
        how = f"{headers['ground']!r} less {headers['road']!r}, plus the depth of pavement"
        return metres("ground") - metres("road") + settings.pavement_depth, how
    for name in ("cut or fill", "cut", "fill"):
        if name in headers:
            sign = -1 if name == "fill" or _FILL_POSITIVE.search(headers[name]) else 1
            return sign * metres(name), f"{headers[name]!r}, with {'cut' if sign > 0 else 'fill'} positive"
    raise InputError(
        f"It has no depth to formation. Its headers are {listing(every_header)}. "
        "Give a column 'cut' (negative for fill), or both 'ground level' and 'formation level'."
    )


def _routes(table: pd.DataFrame, headers: dict[str, str], alignment: Alignment) -> np.ndarray:
    """The position of each row's route, or -1."""
    names = table[headers["route"]].replace("", np.nan).ffill() if "route" in headers else pd.Series("", table.index)
    if len(alignment.routes) == 1 and names.nunique() <= 1 and not alignment.is_left_out(names.iloc[0]):
        return np.zeros(len(table), int)
    if "route" not in headers:
        raise InputError("The alignment has several routes, so the table needs a route column. Or use --route.")
    return alignment.positions(names)


def _ranges(start: np.ndarray, end: np.ndarray, values: np.ndarray) -> np.ndarray:
    """Knots that hold each column of `values` from start to end, and leave the road between ranges unknown."""
    start, end = np.minimum(start, end), np.maximum(start, end)
    order = np.argsort(start)[: np.isfinite(start).sum()]
    start, end, values = start[order], end[order], values[:, order]
    following = np.append(start[1:], np.inf)
    end = np.minimum(end, following)
    after = np.where(following - end < 0.01, values, np.nan)
    knots = [(start, values), (end, values), (np.minimum(end + 1e-6, following), after)]
    return np.stack([np.vstack(each) for each in knots], axis=-1).reshape(len(values) + 1, -1)
