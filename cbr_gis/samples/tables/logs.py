"""The holes and strata of an ordinary table."""

from dataclasses import replace

import pandas as pd

from cbr_gis.samples.holes import name_keys
from cbr_gis.samples.schema import (
    HOLE_COLUMNS,
    OF_THE_HOLE,
    PLACE,
    STRATUM_COLUMNS,
    Samples,
    has_place,
    has_results,
    typed,
)


def with_logs(part: Samples) -> Samples:
    """Move each row with a depth range and a description, and no result, from the samples to the strata.

    Where a hole has such rows, its tested rows with a range and a description complete its log. A row with
    only a depth of peat is a probe.
    """
    table = part.table
    logged = (table["depth_to"] > table["depth"]) & (table["description"] != "") & (table["borrow_area"] == "")
    # A log may head its column of holes as it would one of samples.
    untested = logged & ~has_results(table) & ~table["unreadable"]
    probed = table["peat_depth"].notna() & table["depth"].isna() & ~has_results(table) & ~table["unreadable"]
    if (untested | probed).all():
        table = table.assign(hole=table["hole"].mask(table["hole"] == "", table["sample_id"]))
    untested &= (table["hole"] != "") | has_place(table)
    holes = table[untested | table[list(OF_THE_HOLE)].notna().any(axis=1)]
    if holes.empty:
        return part
    names = name_keys(table["hole"])
    hole = names.mask(names == "", pd.util.hash_pandas_object(table[list(PLACE)], index=False).astype(str))
    strata = table[logged & hole.isin(hole[untested])]
    # A test on part of a stratum is no stratum of its own.
    strata = strata[untested[strata.index] | ~_starts_within(strata, hole, untested)]
    return replace(
        part,
        table=table[~untested & ~probed].reset_index(drop=True),
        holes=typed(holes.assign(depth=holes["hole_depth"]), (*HOLE_COLUMNS, "side")),
        strata=typed(strata, (*STRATUM_COLUMNS, "route", "side", *PLACE)),
    )


def _starts_within(rows: pd.DataFrame, hole: pd.Series, untested: pd.Series) -> pd.Series:
    """Which rows begin above the base of an untested row of their hole that begins no lower."""
    ordered = rows.assign(hole=hole, tested=~untested).sort_values(["depth", "tested"], kind="stable")
    base = ordered["depth_to"].mask(ordered["tested"], 0).groupby(ordered["hole"]).cummax()
    return (ordered["depth"] < base).reindex(rows.index)
