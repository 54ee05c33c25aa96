"""The logs in an ordinary table: each row's description and undrained strength, and the rows that are strata."""

import re
from dataclasses import replace

import numpy as np
import pandas as pd

from cbr_gis.errors import InputError
from cbr_gis.io.numerals import is_blank, read_numbers
from cbr_gis.messages import WarningNote, count
from cbr_gis.samples.descriptions import read_description
from cbr_gis.samples.holes import name_keys
from cbr_gis.samples.kinds import has_cbr
from cbr_gis.samples.logs import kilopascals, kilopascals_in
from cbr_gis.samples.schema import (
    HOLE_COLUMNS,
    LOG_COLUMNS,
    OF_THE_HOLE,
    PLACE,
    Samples,
    Status,
    has_place,
    has_results,
    typed,
)
from cbr_gis.samples.tables.cells import each_text, length_mark, texts
from cbr_gis.samples.tables.matching import Matches
from cbr_gis.samples.vocabulary import DESCRIPTIONS, WORDS, words

_CONSISTENCIES = {code: name for name, codes in DESCRIPTIONS["consistency_codes"].items() for code in codes}
_OF_ONE_HOLE = [name for name in HOLE_COLUMNS if name != "row"]


def read_description_columns(table: pd.DataFrame, matches: Matches) -> None:
    """Each row's description, with its code, symbol and consistency after it in brackets; and its geology."""
    if matches.is_own_output:
        table["description"] = texts(matches.cells("description")) if "description" in matches else ""
        return
    described = matches.fields.get("description", [])
    columns = [at for at in described if at != matches.column_of("layer")]
    parts = [each_text(matches.sheet.columns[at], _stated) for at in columns or described]
    if "geology" in matches:
        table["geology"] = each_text(matches.cells("geology"), _stated)
    if "uscs" in matches:
        # Beside test results a class adds nothing to them, unless it says that the soil is organic.
        organic = each_text(matches.cells("uscs"), lambda text: read_description(text).organic_soil)
        parts.append(np.where(organic | ~has_results(table), table["uscs"], ""))
    if "consistency" in matches:
        parts.append(each_text(matches.cells("consistency"), _consistency_in_full))
    if parts:
        table["description"] = parts[0] if len(parts) == 1 else list(map(_joined, *parts))
    if "geology" in matches and not has_results(table).any():
        table["description"] = table["description"].mask(table["description"] == "", table["geology"])


def _stated(text: str) -> str:
    return "" if len(text) < 5 and (is_blank(text) or text.lower() in WORDS["none"]) else text


def _joined(*cells: str) -> str:
    """The cells as one description, less those that repeat it or only number the stratum."""
    first, *others = list(filter(None, cells)) or [""]
    new = (each for each in dict.fromkeys(others) if f"({each})" not in first and each != first and not each.isdigit())
    return " ".join((first, *(f"({each})" for each in new)))


def _consistency_in_full(text: str) -> str:
    """A cell such as "VS-S" in words."""
    said = [each for each in words(text.lower()).split() if each != "to"]
    coded = said and all(each in _CONSISTENCIES for each in said)
    return " / ".join(_CONSISTENCIES[each] for each in said) if coded else _stated(text)


def read_undrained_strength(table: pd.DataFrame, matches: Matches, job_unit: str) -> None:
    """Each row's lowest, in kPa. A pocket penetrometer gives the unconfined strength, which is twice as much."""
    for name, share in (("undrained_strength", 1.0), ("unconfined_strength", 0.5)):
        for at in matches.fields.get(name, ()):
            header = matches.sheet.headers[at].text
            # "45/12" is the peak and the remoulded strength.
            cells = each_text(matches.sheet.columns[at], lambda text: re.sub(r"(?i) ?(/.*|\+|kpa)$", "", text))
            size = kilopascals_in(header)
            read = read_numbers(cells, length_mark(cells, "mm") if size and size < 0.1 else "")
            values = kilopascals(read, (size or 1) * share).round(1)
            if not size and (job_unit == "ft" or not (values >= 10 * share).any()) and np.isfinite(values).any():
                remedy = "Add one to the header, such as (kPa) or (tsf)."
                matches.say(f"{header!r} has no unit, and was not read. {remedy}", WarningNote)
                continue
            matches.units[name] = "kPa" if size in (0, 1) else f"{size:g} kPa"
            table["undrained_strength"] = np.fmin(table["undrained_strength"], values)


def with_logs(part: Samples) -> Samples:
    """Move the strata, the tests of undrained strength and the peat probes out of the samples.

    Where a hole has strata with no result, its tested rows that are `logged` complete its log.
    """
    table = part.table.assign(logged=part.table["logged"] & (part.table["borrow_area"] == ""))
    no_result = ~has_results(table) & ~table["vital_lost"]
    untested = table["logged"] & no_result
    probed = table["peat_depth"].notna() & table["depth"].isna() & no_result & ~table["unreadable"]
    sheared = table["undrained_strength"].notna() & (table["status"] == Status.USED)
    if (untested | probed | (sheared & no_result)).all():
        table = table.assign(hole=table["hole"].mask(table["hole"] == "", table["sample_id"]))
    known = (table["hole"] != "") | has_place(table)
    if untested.any() and not known.any() and no_result.all():
        raise InputError(
            f"{table['source'].iloc[0]} is a log, but no column says which hole each stratum is from. "
            'Name it, as in --column "hole=HEADER".'
        )
    untested &= known | no_result.all()
    sheared &= known & table["depth"].notna()
    # In a log, a row with no depth and no description only names or places its hole.
    heading = (table["description"] == "") & table["depth"].isna() & no_result.all() & untested.any()
    names = name_keys(table["hole"])
    hole = names.mask(names == "", pd.util.hash_pandas_object(table[list(PLACE)], index=False).astype(str))
    # With index tests on every row, a log is still known by running down from the surface.
    from_surface = table["logged"] & (table["depth"] == 0) & hole.duplicated(keep=False) & known
    is_stratum = table["logged"] & hole.isin(hole[untested | (from_surface & ~has_cbr(table).any())])
    listed = known & (is_stratum | sheared | heading | table[list(OF_THE_HOLE)].notna().any(axis=1))
    holes = typed(table.assign(depth=table["hole_depth"]), HOLE_COLUMNS)[listed]
    if holes.empty:
        return part
    if (is_stratum & ~untested).any():
        # A test on part of a stratum is no stratum of its own.
        within = _starts_within(table[is_stratum], hole, untested)
        is_stratum &= untested | ~within.reindex(table.index, fill_value=True)
    notes = part.notes
    if (unread := untested & table["unreadable"]).any():
        source, row, note = table.loc[unread.idxmax(), ["source", "row", "note"]]
        strata = count(unread.sum(), "stratum", "strata")
        notes += (WarningNote(f"{source}: a cell could not be read in {strata}. In row {row}, {note}."),)
    return replace(
        part,
        notes=notes,
        table=table[~(untested | probed | heading | (sheared & no_result))].reset_index(drop=True),
        holes=holes.drop_duplicates(_OF_ONE_HOLE),
        strata=typed(table, LOG_COLUMNS).assign(logged=is_stratum)[is_stratum | sheared],
    )


def _starts_within(rows: pd.DataFrame, hole: pd.Series, untested: pd.Series) -> pd.Series:
    """Which rows have their top within a stratum of their hole, as its untested rows give them."""
    ordered = rows.assign(hole=hole, tested=~untested).sort_values(["depth", "tested"], kind="stable")
    base = ordered["depth_to"].mask(ordered["tested"], 0).groupby(ordered["hole"]).cummax()
    return ordered["depth"] < base
