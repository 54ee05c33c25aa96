"""An AGS ground investigation as samples, holes and strata. The tests on one hole and depth share a row."""

from dataclasses import replace
from functools import partial
from pathlib import Path

import numpy as np
import pandas as pd

from cbr_gis.alignment import Alignment
from cbr_gis.alignment.reference import stated_crs
from cbr_gis.messages import count
from cbr_gis.samples import dcp
from cbr_gis.samples.ags.holes import read_holes, read_strata
from cbr_gis.samples.ags.specimens import INDEX_GROUPS, ROW, depths, grading_curves, index_tests
from cbr_gis.samples.ags.strength import (
    UNDRAINED_GROUPS,
    cone_cbr,
    in_situ_cbr,
    specimen_cbr,
    undrained_strengths,
    without_derived,
)
from cbr_gis.samples.ags.syntax import AgsFile, numbers, read_ags_file
from cbr_gis.samples.grading import apply_curves
from cbr_gis.samples.kinds import CbrKind
from cbr_gis.samples.logs import stratum_of
from cbr_gis.samples.schema import HOLE_COLUMNS, PLACE, Samples, Status, add_note, typed
from cbr_gis.samples.tables.frames import frame_sheet
from cbr_gis.samples.tables.matching import chosen_headers
from cbr_gis.samples.tables.sheets import read_sheet, says_simulated
from cbr_gis.settings import Settings

_OTHER_HEADINGS = {
    "LOCA_ID": "hole", "LOCA_NATE": "x", "LOCA_NATN": "y", "SAMP_TOP": "depth", "GRAT_PERP": "sieve", "CBRT_TOP": "cbr",
    "CBRT_BASE": "cbr", "CBRT_SKDT": "cbr_kind", "CBRT_SOAK": "cbr_kind", "ICBR_ICBR": "cbr_in_situ",
    "DCPT_CBLO": "dcp_blows", "DCPT_PEN": "dcp_penetration", "GEOL_DESC": "description",
    "GEOL_GEOL": "geology",
}  # fmt: skip
_GROUPS = (
    *("PROJ", "ABBR", "DICT", "LOCA", "GEOL", "WSTG", "WSTK", *UNDRAINED_GROUPS),
    *("SAMP", *INDEX_GROUPS, "GRAT", "CBRG", "CBRT", "ICBR", "DCPG", "DCPT"),
)
# An in-situ result that two groups give at depths this close, in metres, is one test.
_SAME_TEST = 0.3


def read_ags(path: Path, settings: Settings, alignment: Alignment | None) -> Samples:
    """The file's samples, holes and strata, not yet joined to those of other files or checked."""
    ags = read_ags_file(path, _GROUPS)
    # Headings are fixed by the format, so of --column only the turning off of a field applies.
    off = [f"{name}=" for name, headers in chosen_headers(settings).items() if not headers]
    read = partial(_as_samples, ags.name, settings.updated(column=off, compare=(), decimal="point"), alignment)
    crs = stated_crs(settings.samples_crs) if settings.samples_crs else alignment.crs if alignment else None
    job_grid = crs if crs and crs.is_projected else None
    holes = read_holes(ags, read, job_grid, bool(alignment and len(alignment.routes) > 1))
    strata, tests, curves = read_strata(ags), index_tests(ags), grading_curves(ags)
    strengths, notes = _strengths(ags, tests)
    rows = _together(tests, curves, strengths)

    samples = read(rows.drop(columns=["note", "spare", "description", "depth", "depth_to"]))
    table, logs = samples.table, pd.concat([strata, undrained_strengths(ags)], ignore_index=True)
    place = ["route", *PLACE, "back_station", "ahead_station"]
    for each, names in ((table, rows["hole"]), (logs, logs["hole"])):
        each[place] = typed(holes.table.set_index("hole").reindex(names).set_axis(each.index), place)
    table[["depth", "depth_to"]] = rows[["depth", "depth_to"]].astype(float)
    table["description"] = _descriptions(ags, rows, strata)
    add_note(table, rows["note"].notna(), rows["note"])
    add_note(table, rows["spare"], rows["note"], Status.SET_ASIDE)
    points = rows[ROW].reset_index(names="sample").merge(curves, on=ROW)
    apply_curves(table, points[["sample", "size", "passing"]], compare=False)
    return replace(
        holes,
        table=table,
        notes=(*ags.notes, *notes, *holes.notes, *samples.notes),
        simulated=says_simulated(" ".join(ags.groups.get("PROJ", pd.DataFrame()).to_numpy().ravel())),
        columns=_columns(ags),
        holes=typed(holes.table, HOLE_COLUMNS),
        strata=logs,
    )


def _as_samples(source: str, settings: Settings, alignment: Alignment | None, rows: pd.DataFrame) -> Samples:
    """Read assembled rows as any table would be, for its notations, bounds and spellings of NP."""
    sheet = frame_sheet(rows.drop(columns="row").dropna(axis=1, how="all"), source)
    return read_sheet(replace(sheet, rows=rows["row"].to_numpy(), in_percent=True), settings, alignment)


def _strengths(ags: AgsFile, tests: pd.DataFrame) -> tuple[pd.DataFrame, list[str]]:
    """A row for each CBR result, with none counted twice, and notes on what was found."""
    specimens, in_situ, cone = specimen_cbr(ags, tests), in_situ_cbr(ags), cone_cbr(ags)
    cone = without_derived(cone, in_situ)
    in_field = specimens["cbr_kind"] == CbrKind.IN_SITU
    first, second = (each.assign(value=numbers(each["cbr"])) for each in (specimens[in_field], in_situ))
    pairs = first.merge(second, on=["hole", "value"], suffixes=("", "_again"))
    repeated = pairs.loc[~((pairs["depth"] - pairs["depth_again"]).abs() > _SAME_TEST), "row"]
    notes = []
    if len(kinds := specimens.loc[~in_field, "cbr_kind"]):
        listed = ", ".join(f"{n} {kind.replace('_', ' ')}" for kind, n in kinds.value_counts().items())
        notes.append(f"{ags.name}: {count(len(kinds), 'laboratory CBR test')} ({listed}), each at its weaker end.")
    if len(cone):
        notes.append(f"{ags.name}: the DCP readings of {count(cone['hole'].nunique(), 'hole')} {dcp.METHOD}.")
    field = [each.assign(stabilised=False, spare=False) for each in (in_situ, cone)]
    found = [each.astype({"cbr": object}) for each in (specimens[~specimens["row"].isin(repeated)], *field)]
    return pd.concat(found, ignore_index=True), notes


def _together(tests: pd.DataFrame, curves: pd.DataFrame, strengths: pd.DataFrame) -> pd.DataFrame:
    """One row for each hole and depth, and one more for each repeat of a kind of CBR there, or spare specimen."""
    spare = strengths["spare"].astype(bool)
    repeat = strengths.groupby([*ROW, "cbr_kind", "spare"], dropna=False).cumcount()
    tested = strengths.assign(repeat=repeat.mask(spare, len(strengths) + strengths.index.to_series()))
    for kind in tested["cbr_kind"].unique():
        tested[f"cbr_{kind}"] = tested["cbr"].where(tested["cbr_kind"] == kind)
    tested = tested.drop(columns=["cbr", "cbr_kind"]).mask(lambda cells: cells == "")
    others = pd.concat([tests, curves[[*ROW, "row"]].drop_duplicates(ROW)])
    repeats = tested.loc[tested["repeat"] > 0, [*ROW, "repeat"]].drop_duplicates().merge(others, on=ROW)
    # A CBR's own row number and compaction come before those of the other tests on its bag.
    rows = pd.concat([tested, others.assign(repeat=0), repeats])
    rows = rows.groupby([*ROW, "repeat"], dropna=False, as_index=False).first()
    rows["moisture"] = rows["moisture"].astype(object).mask(rows["moisture"].isna(), rows.pop("natural"))
    return rows.drop(columns="repeat").assign(hole=rows["hole"].fillna("").astype(object), spare=rows["spare"].eq(True))


def _descriptions(ags: AgsFile, rows: pd.DataFrame, strata: pd.DataFrame) -> np.ndarray:
    """The description of each specimen, else of its sample, else of the stratum that it came from."""
    samples = ags.group("SAMP", "LOCA_ID", "SAMP_DESC").assign(depth=depths(ags, "SAMP", "SAMP_TOP"))
    samples = samples[samples["SAMP_DESC"] != ""].rename(columns={"LOCA_ID": "hole"}).drop_duplicates(["hole", "depth"])
    places = rows[["hole", "depth", "depth_to"]].astype({"depth": float, "depth_to": float})
    stratum = stratum_of(*(each.assign(hole_id=each["hole"]) for each in (places, strata)))
    found = np.append(strata["description"].to_numpy(object), "")[stratum]
    for own in (places.merge(samples, how="left")["SAMP_DESC"], rows["description"]):
        found = np.where(own.isna(), found, own.to_numpy(object))
    return found


def _columns(ags: AgsFile) -> list[dict[str, str | None]]:
    read = {heading: name for each in INDEX_GROUPS.values() for name, heading in each.items()}
    read |= {heading: "undrained_strength" for each in UNDRAINED_GROUPS.values() for heading in each}
    units = {heading: unit for (_, heading), unit in ags.units.items()}
    present = {heading for rows in ags.groups.values() if len(rows) for heading in rows}
    return [
        {"source": ags.name, "header": heading, "field": name, "unit": units.get(heading, "")}
        for heading, name in (_OTHER_HEADINGS | read).items()
        if heading in present
    ]
