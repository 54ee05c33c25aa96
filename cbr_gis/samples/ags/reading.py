"""An AGS ground investigation as samples: the tests on one hole and depth share a row."""

import re
from dataclasses import replace
from pathlib import Path
from typing import TYPE_CHECKING

import numpy as np
import pandas as pd
from pyproj import CRS
from pyproj.exceptions import CRSError

from cbr_gis.messages import count
from cbr_gis.samples import dcp
from cbr_gis.samples.ags.strength import (
    cone_cbr,
    in_situ_cbr,
    laboratory_cbr,
    rammer_effort,
    specimens,
)
from cbr_gis.samples.ags.syntax import AgsFile, numbers, read_ags_file
from cbr_gis.samples.grading import apply_curves
from cbr_gis.samples.schema import Samples, add_note
from cbr_gis.samples.tables.frames import frame_sheet
from cbr_gis.samples.tables.matching import chosen_headers
from cbr_gis.samples.tables.sheets import read_sheet, says_simulated
from cbr_gis.settings import Settings

if TYPE_CHECKING:
    from cbr_gis.alignment import Alignment

# The headings that give each field. CLSS and CHEM are of AGS 3.
_INDEX_GROUPS = {
    "LLPL": {"ll": "LLPL_LL", "pl": "LLPL_PL", "pi": "LLPL_PI", "p425": "LLPL_425"},
    "LNMC": {"moisture": "LNMC_MC"},
    "CLSS": {"moisture": "CLSS_NMC", "ll": "CLSS_LL", "pl": "CLSS_PL", "pi": "CLSS_PI", "p425": "CLSS_425"},
    "GRAG": {"gravel": "GRAG_GRAV", "sand": "GRAG_SAND", "fines": "GRAG_FINE", "silt": "GRAG_SILT",
             "clay": "GRAG_CLAY", "cobbles": "GRAG_VCRE"},
    "CMPG": {"mdd": "CMPG_MAXD", "omc": "CMPG_MCOP", "compaction": "CMPG_TYPE"},
    "GCHM": {"organic": "GCHM_RESL"},
    "CHEM": {"organic": "CHEM_ORGM"},
}  # fmt: skip
_OTHER_HEADINGS = {
    "LOCA_ID": "hole", "LOCA_NATE": "x", "LOCA_NATN": "y", "SAMP_TOP": "depth", "GRAT_PERP": "sieve", "CBRT_TOP": "cbr",
    "CBRT_BASE": "cbr", "CBRT_SKDT": "cbr_kind", "CBRT_SOAK": "cbr_kind", "ICBR_ICBR": "cbr_in_situ",
    "DCPT_CBLO": "dcp_blows", "DCPT_PEN": "dcp_penetration",
}  # fmt: skip
_GROUPS = (*_INDEX_GROUPS, "PROJ", "LOCA", "SAMP", "GEOL", "GRAT", "CBRG", "CBRT", "ICBR", "DCPG", "DCPT")
_GRIDS = {"OSGB": 27700, "OSGB36": 27700, "BNG": 27700, "ITM": 2157, "OSI": 29903}
_ROW = ["hole", "depth", "stabilised"]


def read_ags(path: Path, settings: Settings, alignment: "Alignment | None") -> tuple[Samples, Samples]:
    """The file's samples; and all its holes, which may place the samples of another file."""
    ags = read_ags_file(path, _GROUPS)
    holes, crs = _holes(ags, alignment)
    index_tests, curves = _index_tests(ags), _curves(ags)
    strengths, notes = _strengths(ags, index_tests)
    rows = _together(index_tests, curves, strengths)
    rows = rows.merge(holes.drop(columns="row"), on="hole", how="left")

    # Headings are fixed by the format, so of --column only the turning off of a field applies.
    off = [f"{name}=" for name, headers in chosen_headers(settings).items() if not headers]
    settings = settings.updated(column=off, compare=(), decimal="point")
    samples, places = (_as_samples(each, ags, crs, settings, alignment) for each in (rows, holes))
    if len(rows):
        samples.table["description"] = _descriptions(ags, rows)
        add_note(samples.table, rows["note"].notna(), rows["note"])
        points = rows[_ROW].reset_index(names="sample").merge(curves, on=_ROW)
        apply_curves(samples.table, points[["sample", "size", "passing"]], compare=False)
    simulated = says_simulated(" ".join(ags.groups.get("PROJ", pd.DataFrame()).to_numpy().ravel()))
    return replace(samples, notes=(*notes, *samples.notes), simulated=simulated, columns=_columns(ags)), places


def _as_samples(
    rows: pd.DataFrame, ags: AgsFile, crs: CRS | None, settings: Settings, alignment: "Alignment | None"
) -> Samples:
    """Read the assembled rows as any table would be, for its units, bounds and spellings of NP."""
    cells = (
        rows.drop(columns=["row", "note"], errors="ignore")
        .dropna(axis=1, how="all")
        .rename(columns={"depth": "depth (m)"})
    )
    sheet = replace(frame_sheet(cells, ags.name), rows=rows["row"].to_numpy(), crs=crs, in_percent=True)
    return read_sheet(sheet, settings, alignment)


def _holes(ags: AgsFile, alignment: "Alignment | None") -> tuple[pd.DataFrame, CRS | None]:
    """Each hole's place: by national grid, else latitude and longitude, else the site grid, else chainage."""
    names = ("ID", "NATE", "NATN", "LAT", "LON", "LOCX", "LOCY", "CNGE", "OFFS", "ALID", "GREF", "NSRI")
    rows = ags.group("LOCA", *(f"LOCA_{name}" for name in names)).set_axis(names, axis=1).drop_duplicates("ID")
    holes = pd.DataFrame({"hole": rows["ID"], "row": rows.index})
    crs = None
    placed = np.zeros(len(rows), dtype=bool)
    for east, north in (("NATE", "NATN"), ("LON", "LAT"), ("LOCX", "LOCY")):
        x, y = numbers(rows[east]), numbers(rows[north])
        placed = (rows[east] != "").to_numpy() if east == "LON" else np.abs(x) + np.abs(y) > 0
        if placed.any():
            if east == "LON":
                holes = holes.assign(longitude=rows[east], latitude=rows[north])
            else:
                holes = holes.assign(x=np.where(placed, x, np.nan), y=np.where(placed, y, np.nan))
            crs = _stated_grid(rows) if east == "NATE" else None
            break
    by_chainage = ~placed & (rows["CNGE"] != "")
    holes = holes.assign(chainage=rows["CNGE"][by_chainage], offset=rows["OFFS"][by_chainage])
    if alignment and len(alignment.routes) > 1:
        holes["route"] = rows["ALID"][by_chainage]
    return holes, crs


def _stated_grid(rows: pd.DataFrame) -> CRS | None:
    said = set(rows["NSRI"]) - {""} or set(rows["GREF"].map(str.upper)) - {""}
    if len(said) != 1:
        return None
    code = re.fullmatch(r"(?:EPSG:? ?)?(\d{4,5})", name := said.pop())
    try:
        return CRS.from_epsg(code[1] if code else _GRIDS[name])
    except (CRSError, KeyError):
        return None


def _index_tests(ags: AgsFile) -> pd.DataFrame:
    """The first result of each test at each hole and depth. Limits and fractions come whole from one specimen."""
    found = []
    for name, headings in _INDEX_GROUPS.items():
        rows = specimens(ags, name, *headings.values(), f"{name}_CODE", f"{name}_METH")
        rows = rows.rename(columns={"SPEC_DESC": "description"} | {old: new for new, old in headings.items()})
        if name == "GCHM":
            rows = rows[rows["GCHM_CODE"].map(str.upper).isin(["OM", "ORGM", "LOI"])]
        elif name == "CMPG":
            rows["compaction"] = [
                rammer_effort(rammer) or rammer_effort(method)
                for rammer, method in zip(rows["compaction"], rows["CMPG_METH"], strict=True)
            ]
        elif name == "GRAG":
            rows["gravel"] = numbers(rows["gravel"]) + np.nan_to_num(numbers(rows["cobbles"]))
        # No soil has these at 0, which some programs write for a test that was not done.
        for field in headings.keys() & {"moisture", "p425"}:
            rows[field] = rows[field].mask(numbers(rows[field]) == 0, "")
        fields = [each for each in headings if each != "cobbles"]
        rows = (
            rows[[*_ROW, "row", "description", *fields]]
            .mask(lambda cells: cells == "")
            .dropna(subset=fields, how="all")
        )
        whole = [each for each in fields if each not in ("moisture", "p425")]
        repeated = rows[rows[whole].notna().any(axis=1)].duplicated(_ROW)
        rows.loc[repeated.index[repeated], whole] = np.nan
        found.append(rows.astype(dict.fromkeys(["description", *fields], object)))
    return pd.concat(found).groupby(_ROW, dropna=False, as_index=False).first()


def _curves(ags: AgsFile) -> pd.DataFrame:
    """The points of the first grading curve at each hole and depth."""
    rows = specimens(ags, "GRAT", "GRAT_SIZE", "GRAT_PERP")
    rows = rows.assign(size=(ags.metres("GRAT", "GRAT_SIZE", "mm") * 1000).round(6), passing=numbers(rows["GRAT_PERP"]))
    rows = rows.dropna(subset=["size", "passing"])
    sample = rows.groupby([*_ROW, "SAMP_REF", "SAMP_TYPE"], dropna=False, sort=False).ngroup()
    first = sample == sample.groupby([rows[name] for name in _ROW], dropna=False).transform("min")
    return rows.loc[first, [*_ROW, "row", "size", "passing"]].drop_duplicates([*_ROW, "size"])


def _strengths(ags: AgsFile, index_tests: pd.DataFrame) -> tuple[pd.DataFrame, list[str]]:
    laboratory, in_situ, cone = laboratory_cbr(ags, index_tests), in_situ_cbr(ags), cone_cbr(ags)
    # Where the contractor has given a DCP's CBR, its readings are the same evidence again.
    cone = cone[~cone["hole"].isin(in_situ.loc[in_situ["cbr_kind"] == "dcp", "hole"])]
    notes = []
    if len(laboratory):
        kinds = ", ".join(f"{n} {kind.replace('_', ' ')}" for kind, n in laboratory["cbr_kind"].value_counts().items())
        notes.append(f"{ags.name}: {count(len(laboratory), 'laboratory CBR test')} ({kinds}), each at its weaker end.")
    if len(cone):
        notes.append(f"{ags.name}: the DCP readings of {count(cone['hole'].nunique(), 'hole')} {dcp.METHOD}.")
    field = [each.assign(stabilised=False) for each in (in_situ, cone)]
    return pd.concat([each.astype({"cbr": object}) for each in (laboratory, *field)], ignore_index=True), notes


def _together(index_tests: pd.DataFrame, curves: pd.DataFrame, strengths: pd.DataFrame) -> pd.DataFrame:
    """One row for each hole and depth, and one more for each repeat of a kind of CBR there."""
    strengths = strengths.assign(repeat=strengths.groupby([*_ROW, "cbr_kind"], dropna=False).cumcount())
    for kind in strengths["cbr_kind"].unique():
        strengths[f"cbr_{kind}"] = strengths["cbr"].where(strengths["cbr_kind"] == kind)
    strengths = strengths.drop(columns=["cbr", "cbr_kind", "natural", "as_made", "SAMP_REF", "SPEC_REF"])
    tested = strengths.mask(lambda cells: cells == "").astype({"moisture": object})
    others = pd.concat([index_tests, curves[[*_ROW, "row"]].drop_duplicates(_ROW)])
    repeats = tested.loc[tested["repeat"] > 0, [*_ROW, "repeat"]].drop_duplicates().merge(others, on=_ROW)
    # The specimen's own moisture and compaction come before those of its neighbours in the same bag.
    rows = pd.concat([tested, others.assign(repeat=0), repeats])
    rows = rows.groupby([*_ROW, "repeat"], dropna=False, as_index=False).first()
    return rows.drop(columns="repeat").astype({"hole": object, "depth": float})


def _descriptions(ags: AgsFile, rows: pd.DataFrame) -> pd.Series:
    """The description of each specimen, else of its sample, else of the stratum that it came from."""
    samples = specimens(ags, "SAMP", "SAMP_DESC")
    samples = samples[samples["SAMP_DESC"] != ""].drop_duplicates(["hole", "depth"])
    strata = ags.group("GEOL", "LOCA_ID", "GEOL_TOP", "GEOL_BASE", "GEOL_DESC")
    strata = strata.assign(
        hole=strata["LOCA_ID"], top=ags.metres("GEOL", "GEOL_TOP"), base=ags.metres("GEOL", "GEOL_BASE")
    )
    within = rows[["hole", "depth"]].reset_index().merge(strata, on="hole")
    within = within[(within["top"] <= within["depth"]) & (within["depth"] < within["base"])].drop_duplicates("index")
    of_sample = rows[["hole", "depth"]].merge(samples, how="left")["SAMP_DESC"]
    choices = (rows["description"], of_sample, within.set_index("index")["GEOL_DESC"])
    found = pd.concat([each.dropna().astype(str) for each in choices])
    return found[~found.index.duplicated()].reindex(rows.index, fill_value="")


def _columns(ags: AgsFile) -> list[dict[str, str | None]]:
    read = {heading: name for each in _INDEX_GROUPS.values() for name, heading in each.items() if name != "cobbles"}
    units = {heading: unit for (_, heading), unit in ags.units.items()}
    present = {heading for rows in ags.groups.values() if len(rows) for heading in rows}
    return [
        {"source": ags.name, "header": heading, "field": name, "unit": units.get(heading, "")}
        for heading, name in (_OTHER_HEADINGS | read).items()
        if heading in present
    ]
