"""The one definition of a hole, and the tables of a job's holes and borrow areas."""

import re
import unicodedata
from functools import lru_cache

import numpy as np
import pandas as pd

from cbr_gis.samples.kinds import CbrKind
from cbr_gis.samples.schema import BORROW_COLUMNS, BORROW_SOIL, HOLE_COLUMNS, Status, typed

# Rows with one name are different holes if there is a longer gap than this between them, in metres.
_FAR_APART = 50.0
_METRES_IN_A_DEGREE = 111_000.0


@lru_cache(maxsize=200_000)
def name_key(name: str) -> str:
    """A name without its case, punctuation or leading zeros.

    >>> name_key("TP-01"), name_key("tp 1"), name_key("TP1")
    ('TP 1', 'TP 1', 'TP 1')
    """
    parts = re.findall(r"\d+|[^\W\d_]+", unicodedata.normalize("NFKC", name).upper())
    return " ".join(part.lstrip("0") or "0" for part in parts)


def name_keys(names: pd.Series) -> pd.Series:
    """The `name_key` of each name."""
    return names.map({name: name_key(name) for name in names.unique()}).astype(str)


def hole_ids(tables: list[pd.DataFrame]) -> list[np.ndarray]:
    """For each table, the id of each row's hole: by its name, else by its place, else one of its own."""
    text, numbers = ["hole", "route", "side"], ["chainage", "offset", "x", "y"]
    rows = pd.concat([typed(table, (*text, *numbers)) for table in tables], ignore_index=True)
    # A table may give degrees without saying so. If they are really metres, this at worst splits a hole in two.
    if (rows[["x", "y"]].dropna().abs().median() <= 180).all():
        rows[["x", "y"]] *= _METRES_IN_A_DEGREE
    rows["route"], names = name_keys(rows["route"]), name_keys(rows["hole"])
    named, placed = names != "", rows[["chainage", "x"]].notna().any(axis=1)
    ids = "#" + pd.Series(rows.index + 1).astype(str)
    ids[placed & ~named] = _by_place(rows[placed & ~named])
    ids[named] = _by_name(rows[named], names[named])
    return np.split(ids.to_numpy(object), np.cumsum([len(table) for table in tables[:-1]], dtype=int))


def _by_place(rows: pd.DataFrame) -> list[str]:
    """An id made of each row's route, side and place to the nearest metre."""
    metres = (rows[["chainage", "offset", "x", "y"]].round() + 0.0).to_numpy().tolist()
    return [
        " ".join(filter(None, ("@", route, *(f"{each:.0f}" for each in place if each == each), side)))
        for route, side, place in zip(rows["route"].tolist(), rows["side"].tolist(), metres, strict=True)
    ]


def _by_name(rows: pd.DataFrame, names: pd.Series) -> pd.Series:
    """The name, with a number after it where several holes share it. Only a stated route or place parts them."""
    group = pd.Series(pd.factorize(names, sort=True)[0], rows.index)
    routes = pd.Series(pd.factorize(rows["route"], sort=True)[0] * 2 * _FAR_APART, rows.index)
    for values in (routes.where(rows["route"] != ""), rows["chainage"], rows["x"], rows["y"]):
        ordered = pd.DataFrame({"group": group, "value": values}).sort_values(["group", "value"])
        group = ((ordered["group"].diff() != 0) | (ordered["value"].diff() > _FAR_APART)).cumsum().reindex(rows.index)
    number = group - group.groupby(names).transform("min") + 1
    return names.mask(number > 1, names + " (" + number.astype(str) + ")")


def all_holes(listed: pd.DataFrame, *others: pd.DataFrame) -> pd.DataFrame:
    """A row for each hole that a file lists, or that a sample or stratum is from.

    A hole with no stated depth is as deep as its deepest sample or stratum.
    """
    rest = pd.concat([typed(table, (*HOLE_COLUMNS, "depth_to")) for table in others], ignore_index=True)
    rest["depth"] = rest[["depth", "depth_to"]].max(axis=1).groupby(rest["hole_id"]).transform("max")
    rows = pd.concat([typed(listed, HOLE_COLUMNS), rest], ignore_index=True)
    rows[["route", "type", "side"]] = rows[["route", "type", "side"]].mask(lambda cells: cells == "")
    # One name on both sides of the road is one log for both.
    rows["side"] = rows["side"].where(rows.groupby("hole_id")["side"].transform("nunique") == 1)
    return typed(rows.groupby("hole_id", sort=False, as_index=False).first(), HOLE_COLUMNS)


def borrow_areas(table: pd.DataFrame) -> pd.DataFrame:
    """A row for each area. Its CBR is the lowest of the first kind that it has, with that result's file and row."""
    rows = table[(table["borrow_area"] != "") & (table["status"] != Status.SET_ASIDE)]
    if rows.empty:
        return typed(pd.DataFrame(), BORROW_COLUMNS)
    rows = rows.assign(
        name=rows["borrow_area"],
        kind=rows["cbr_kind"].map({kind.value: at for at, kind in enumerate(CbrKind)}),
        cbr=rows["cbr"].mask(rows["cbr"].isna() & rows["too_soft"], 0.0),
        side=rows["side"].mask(rows["side"] == ""),
    )
    area = rows.groupby([rows["route"], name_keys(rows["name"])], sort=False).ngroup()
    areas = rows.sort_values(["kind", "cbr"], kind="stable").groupby(area).first()
    areas[list(BORROW_SOIL)] = rows[list(BORROW_SOIL)].groupby(area).max()
    return typed(areas.reset_index(drop=True), BORROW_COLUMNS)
