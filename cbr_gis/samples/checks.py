"""Complete each row, blank the impossible and note the doubtful. A bad cell never costs a row its CBR."""

import numpy as np
import pandas as pd

from cbr_gis.chainage.units import Units
from cbr_gis.samples.grading import FRACTIONS_DIFFER, aashto, uscs
from cbr_gis.samples.kinds import BOUNDS, CBR_COLUMNS, CbrKind, results_and_bounds
from cbr_gis.samples.schema import COLUMNS, FIELDS, Status, add_note

# Wide enough for peat at one end and crushed ironstone at the other.
POSSIBLE = {
    "depth": (0, 500),
    **dict.fromkeys(("gravel", "sand", "fines", "p425", "organic"), (0, 100.5)),
    "d60": (0, 1000),
    "ll": (5, 2000),
    "pl": (3, 1500),
    "pi": (0, 1500),
    "mdd": (0.3, 3.2),
    "omc": (1, 200),
    "moisture": (0, 3000),
    "swell": (-30, 100),
    "free_swell": (-30, 2000),
    **dict.fromkeys(CBR_COLUMNS, (0, 600)),
}
# A row with this many impossible values has slipped under the wrong headers.
_SHIFTED = 3
_HEAVIEST_GRAINS = 3.1
_LIMITS_DIFFER = 2


def blank_impossible(table: pd.DataFrame) -> None:
    """Blank each value that no soil could have, with a note on its row."""
    _read_zeros(table)
    faults = np.zeros(len(table), int)
    for name, (low, high) in POSSIBLE.items():
        impossible = (table[name] < low) | (table[name] > high)
        if impossible.any():
            notes = table.loc[impossible, name].map(f"{FIELDS[name]} of {{:g}} is impossible".format)
            add_note(table, impossible, notes)
            table.loc[impossible, name] = np.nan
            faults += impossible.to_numpy()
            if name in CBR_COLUMNS:
                table.loc[impossible, [f"{name}_bound", "vital_lost"]] = "", True
    crossed = table["pi"] > table["ll"]
    add_note(table, crossed, "PI is above the liquid limit, so the limits were not used")
    table.loc[crossed, ["ll", "pl", "pi"]] = np.nan
    table["unreadable"] |= crossed | (faults > 0)
    add_note(table, faults >= _SHIFTED, "the row may have shifted", Status.SET_ASIDE)


def checked(table: pd.DataFrame, units: Units) -> pd.DataFrame:
    """The finished table, in its final columns."""
    _complete_limits(table)
    _complete_fractions(table)
    saturated = _HEAVIEST_GRAINS / (1 + _HEAVIEST_GRAINS * table["omc"] / 100)
    add_note(table, table["mdd"] > saturated, "MDD is too high for its OMC")
    _choose_cbr(table)
    sound = table["status"] != Status.SET_ASIDE
    for name, classify in (("uscs", uscs), ("aashto", aashto)):
        table[name] = table[name].mask(sound & (table[name] == ""), classify(table))
    unnamed = table["sample_id"] == ""
    table.loc[unnamed, "sample_id"] = made_up_names(table[unnamed], units)
    table = table[[*COLUMNS, *(name for name in table if name.startswith("compare:"))]]
    return table.astype({name: str for name in table if table[name].dtype == object})


def _read_zeros(table: pd.DataFrame) -> None:
    """Laboratories write 0 for a limit that the soil does not have, and spreadsheets for a test not done."""
    table["non_plastic"] |= ((table["ll"] == 0) | (table["pl"] == 0) | (table["pi"] == 0)) & ~(table["pi"] > 0)
    table["pi"] = table["pi"].mask((table["pl"] == 0) & (table["pi"] == table["ll"]), 0.0)
    table["non_plastic"] |= table["pi"] == 0
    for name in ("ll", "pl", "mdd", "omc", "d60"):
        table[name] = table[name].mask(table[name] == 0)
    fractions = ["gravel", "sand", "fines"]
    table.loc[(table[fractions] == 0).all(axis=1), fractions] = np.nan
    if table["y"].dropna().abs().median() > 10_000:
        table.loc[(table["x"] == 0) & (table["y"] == 0), ["x", "y"]] = np.nan


def _complete_limits(table: pd.DataFrame) -> None:
    ll, pl, pi = table["ll"], table["pl"], table["pi"]
    crossed = (pl > ll + _LIMITS_DIFFER) & ~table["non_plastic"]
    add_note(table, crossed, "PL is above LL, so the limits were not used")
    conflict = table["non_plastic"] & ((pi > 0) | (ll - pl > _LIMITS_DIFFER))
    add_note(table, conflict, "marked non-plastic but has plastic limits, which were used")
    differs = ((ll - pl - pi).abs() > _LIMITS_DIFFER) & ~crossed & ~conflict
    add_note(table, differs, "PI is not LL − PL")
    pi = pi.mask(conflict & (pi == 0))
    non_plastic = (table["non_plastic"] & ~conflict) | ((pl >= ll) & ~crossed & ~(pi > 0))
    table["non_plastic"] = non_plastic
    table["ll"] = ll.fillna((pl + pi).round(6).mask(non_plastic)).mask(crossed)
    table["pl"] = pl.fillna((ll - pi).round(6).where(ll > pi)).mask(crossed | non_plastic)
    table["pi"] = pi.fillna((ll - pl).round(6)).mask(crossed).mask(non_plastic, 0.0)


def _complete_fractions(table: pd.DataFrame) -> None:
    fractions = table[["gravel", "sand", "fines"]]
    total, known = fractions.sum(axis=1), fractions.notna().sum(axis=1)
    doubtful = (total > 100 + FRACTIONS_DIFFER) | ((known == 3) & (total < 100 - FRACTIONS_DIFFER))
    add_note(table, doubtful, total[doubtful].map("gravel, sand and fines add up to {:.0f}%".format))
    remainder = (100 - total).clip(lower=0).round(6).where((known == 2) & ~doubtful)
    for name in fractions:
        table[name] = table[name].fillna(remainder)


def _choose_cbr(table: pd.DataFrame) -> None:
    """`cbr` is the row's result of the first kind that it has. A 0 was too soft to test, and is no number."""
    for column, bound in zip(CBR_COLUMNS, BOUNDS, strict=True):
        table[column] = table[column].round(6)
        if (nil := table[column] == 0).any():
            table.loc[nil, [column, bound, "too_soft"]] = np.nan, "<", True
    add_note(table, table["too_soft"], "too soft to give a CBR")
    results, bounds = results_and_bounds(table)
    tested = np.isfinite(results) | (bounds == "<")
    first, rows = tested.argmax(axis=1), np.arange(len(table))
    table["cbr"], table["cbr_bound"] = results[rows, first], bounds[rows, first]
    table["cbr_kind"] = np.where(tested.any(axis=1), np.array([kind.value for kind in CbrKind])[first], "")


def made_up_names(table: pd.DataFrame, units: Units) -> pd.Series:
    """The names that samples get when they have none: by hole and depth, as in "TP3 0.50 m", or else by row."""
    names = [
        (hole if np.isnan(depth) else f"{hole} {units.depth.text(depth)}") if hole else f"row {row}"
        for hole, depth, row in table[["hole", "depth", "row"]].itertuples(index=False)
    ]
    return pd.Series(names, table.index, str)
