"""Bring several tables together: the same sample on one row, and each pit's place on all its samples."""

from typing import Any

import numpy as np
import pandas as pd

from cbr_gis.messages import count
from cbr_gis.samples.holes import name_key, name_keys
from cbr_gis.samples.kinds import CBR_COLUMNS
from cbr_gis.samples.schema import PLACE, RESULTS, Status, add_note, has_place, has_results, join_notes
from cbr_gis.samples.tables.cells import each_text

_KEYS = (("sample_id",), ("hole", "depth"), ("hole",), ("route", "chainage", "depth"))
_SAME_PLACE = 1.0
_TEXTS = ("hole", "route", "side", "layer", "strip", "borrow_area", "compaction")
_VALUES = ["sample_id", *_TEXTS, *PLACE, "depth", "depth_to", *RESULTS, "description", "report", "lead", "quantity"]


def without_repeats(table: pd.DataFrame, earlier: pd.DataFrame | None = None) -> tuple[pd.DataFrame, list[str]]:
    """The table less each row that repeats one above it, or else one of `earlier`; and a note if there were any.

    A row with neither name nor place is kept, since two soils may give the same results.
    """
    own = pd.util.hash_pandas_object(table[_VALUES], index=False)
    if earlier is None:
        repeats = pd.DataFrame({"values": own, "status": table["status"]}).duplicated()
    else:
        others = pd.util.hash_pandas_object(earlier[_VALUES], index=False)
        repeats = own.isin(others[earlier["status"] != Status.SET_ASIDE])
    if earlier is None or not repeats.all():
        repeats &= (table["hole"] != "") | (table["sample_id"] != "") | has_place(table)
    if not repeats.any():
        return table, []
    source, row = table.loc[repeats.idxmax(), ["source", "row"]]
    note = f"{source}: {count(repeats.sum(), 'repeated row')} counted once, of which the first is row {row}."
    return table[~repeats].reset_index(drop=True), [note]


def join_tables(tables: list[pd.DataFrame], holes: list[pd.DataFrame]) -> tuple[pd.DataFrame, list[str]]:
    """One table, and notes on what was joined. Rows that disagree on any value are never merged.

    `holes` add no rows: they only give a place to samples that have none.
    """
    schedules = [table for table in tables if not has_results(table).any()]
    results = [table for table in tables if has_results(table).any()]
    notes: list[str] = []
    joined = _joined(results, notes)
    if schedules:
        joined = _joined([joined, _joined(schedules, notes)], notes)
    return _share_places(joined, {table["source"].iloc[0] for table in schedules}, holes), notes


def _joined(tables: list[pd.DataFrame], notes: list[str]) -> pd.DataFrame:
    """The tables as one. They are joined by halves, so that many sheets cost little more than one. Adds to `notes`."""
    if len(tables) == 1:
        return tables[0]
    first, second = _joined(tables[: len(tables) // 2], notes), _joined(tables[len(tables) // 2 :], notes)
    second, repeats = without_repeats(second, first)
    notes += repeats
    for key in _KEYS if len(second) else ():
        ours, theirs = _same_samples(first, second, key)
        if len(ours):
            notes.append(f"{second.loc[theirs[0], 'source']}: {count(len(ours), 'row')} joined on {' and '.join(key)}.")
            other = second.loc[theirs]
            if key == ("hole",) and has_results(first).any() and not has_results(second).any():
                # The depth in a schedule of pits is that of the pit, and not of its sample.
                other = other.drop(columns=["depth", "depth_to"])
            first, second = _merged(first, ours, other), second.drop(theirs)
        if second.empty:
            break
    return pd.concat([first, second], ignore_index=True) if len(second) else first


def _keys(table: pd.DataFrame, key: tuple[str, ...]) -> pd.DataFrame:
    """The key of each row that has one."""
    keys = table[list(key)].round(2)
    for name in keys.select_dtypes(exclude=float):
        keys[name] = each_text(keys[name].to_numpy(), name_key)
    needed = keys["chainage" if "chainage" in key else key[0]]
    return keys[needed.notna() & (needed != "") & (keys.notna().all(axis=1) | ("chainage" in key))]


def _same_samples(ours: pd.DataFrame, theirs: pd.DataFrame, key: tuple[str, ...]) -> tuple[np.ndarray, np.ndarray]:
    """The rows of each table that pair off one to one on the key, and agree wherever both have a value."""
    left, right = (_keys(table, key).drop_duplicates(keep=False).reset_index() for table in (ours, theirs))
    if left.empty or right.empty:
        return np.array([]), np.array([])
    pairs = left.merge(right, on=list(key))
    first, second = ours.loc[pairs["index_x"]], theirs.loc[pairs["index_y"]]
    agree = (first["status"].to_numpy() == second["status"].to_numpy()) | ~has_results(second).to_numpy()
    for name in first.select_dtypes(float).columns.intersection(second.columns):
        one, other = first[name].to_numpy(), second[name].to_numpy()
        rounding = 1e-6 * np.abs(one) + 0.005 * (name not in PLACE)
        agree &= ~(np.abs(one - other) > (_SAME_PLACE if name in ("chainage", "offset") else rounding))
    if key != ("sample_id",) and len(pairs):
        # A CBR of another kind from another file is a new test, which keeps its own row.
        one, other = (table[list(CBR_COLUMNS)].notna().to_numpy() for table in (first, second))
        agree &= (_files(first) == _files(second)) | ~(one.any(axis=1) & (other & ~one).any(axis=1))
    for name in _TEXTS if len(pairs) else ():
        one, other = (each_text(table[name].to_numpy(), name_key) for table in (first, second))
        agree &= (one == other) | (one == "") | (other == "")
    return pairs["index_x"].to_numpy()[agree], pairs["index_y"].to_numpy()[agree]


def _files(table: pd.DataFrame) -> np.ndarray:
    return each_text(table["source"].to_numpy(), lambda source: source.partition(" [")[0])


def _merged(table: pd.DataFrame, rows: np.ndarray, other: pd.DataFrame) -> pd.DataFrame:
    """The table with the gaps in `rows` filled from the rows of `other`. Each row is credited to its CBR's source."""
    other = other.set_axis(rows)
    table = table.reindex(columns=table.columns.union(other.columns, sort=False))
    own = table.loc[rows]
    takes_over = _first_kind(other) < _first_kind(own)
    lent = np.where(takes_over, _credits(own, other), _credits(other, own))
    table.loc[rows, "joined"] = list(map(join_notes, map(join_notes, own["joined"], other["joined"]), lent))
    for name in ("source", "row"):
        table.loc[rows, name] = own[name].mask(takes_over, other[name])
    flags = list(other.select_dtypes(bool))
    _fill_gaps(table, rows, other.drop(columns=["row", "source", "joined", "status", "note", *flags]))
    table.loc[rows, flags] |= other[flags]
    table.loc[rows, "note"] = own["note"].combine(other["note"], join_notes)
    stands = (other["status"] == Status.USED) | (own["status"] == Status.SET_ASIDE)
    table.loc[rows, "status"] = own["status"].where(stands, other["status"])
    return table


def _first_kind(table: pd.DataFrame) -> np.ndarray:
    """The rank of each row's first kind of CBR. Rows with only index tests come after, and rows with neither last."""
    return np.column_stack([table[list(CBR_COLUMNS)].notna(), has_results(table), np.ones(len(table))]).argmax(axis=1)


def _credits(giver: pd.DataFrame, taker: pd.DataFrame) -> list[str]:
    """For each row of `giver`, its file and row, and the values that it adds to the same row of `taker`."""
    names = np.array(
        [name for name in ("chainage", "offset", "x", "y", "depth", *RESULTS) if name in giver and name in taker]
    )
    given = giver[names].notna().to_numpy() & taker[names].isna().to_numpy()
    return [
        f"{source}, row {row}" + (f" ({', '.join(names[mask])})" if mask.any() else "")
        for source, row, mask in zip(giver["source"].tolist(), giver["row"].tolist(), given, strict=True)
    ]


def _share_places(table: pd.DataFrame, schedules: set[str], holes: list[pd.DataFrame]) -> pd.DataFrame:
    """Give samples with no place that of their pit, and drop the rows of a pit schedule that this used up."""
    placed = has_place(table)
    if placed.all() or not (placed.any() or holes):
        return table
    # A schedule and a results sheet may head the same pit names differently.
    names = table["hole"].mask(table["hole"] == "", table["sample_id"])
    lacking = ~placed & ((table["hole"] != "") | ~table["source"].isin(table.loc[placed, "source"]))
    pit = name_keys(names)
    columns = ["route", *PLACE]
    known = pd.concat([table.assign(hole=names)[table["status"] == Status.USED], *holes])
    known = known[has_place(known) & (known["hole"] != "")]
    places = known[[*columns, "source", "row"]].assign(pit=name_keys(known["hole"]).to_numpy())
    places = places.drop_duplicates(["pit", *columns])
    disputed = places["pit"].duplicated(keep=False)
    add_note(table, lacking & pit.isin(places.loc[disputed, "pit"]), "its pit is given in more than one place")
    places = places[~disputed].set_index("pit")
    takes = lacking & pit.isin(places.index)
    lenders, takers = places.loc[pit[takes]], table[takes]
    elsewhere = lenders["source"].to_numpy() != takers["source"].to_numpy()
    lent = np.where(elsewhere, _credits(lenders, takers), "").tolist()
    table.loc[takes, "joined"] = pd.Series(list(map(join_notes, takers["joined"], lent)), takers.index, str)
    _fill_gaps(table, takers.index, lenders[columns].assign(hole=names[takes].to_numpy()))
    used_up = table["source"].isin(schedules) & ~has_results(table) & placed & pit.isin(pit[takes])
    return table[~used_up].reset_index(drop=True)


def _fill_gaps(table: pd.DataFrame, rows: Any, values: pd.DataFrame) -> None:
    for name in values if len(rows) else ():
        own = table.loc[rows, name]
        table.loc[rows, name] = own.mask(own.isna() | (own == ""), values[name].to_numpy())
