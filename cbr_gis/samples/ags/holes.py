"""The holes of an AGS file: their places, depths, water strikes and strata."""

import re
from collections.abc import Callable
from contextlib import suppress
from dataclasses import replace

import numpy as np
import pandas as pd
from pyproj import CRS, Transformer
from pyproj.exceptions import CRSError

from cbr_gis.messages import WarningNote, count
from cbr_gis.samples.ags.syntax import AgsFile, numbers
from cbr_gis.samples.schema import STRATUM_COLUMNS, Samples, typed

_WGS84 = 4326
_GRIDS = {"OSGB": 27700, "OSGB36": 27700, "BNG": 27700, "ITM": 2157, "OSI": 29903}
_DATUMS = {"OSGB": 4277, "OSGB36": 4277, "OSGB1936": 4277, "ED50": 4230, "TM65": 4299, "TM75": 4300, "NAD27": 4267}
_PEAT_PROBE = re.compile(r"(?i)peat[ -]*(?:depth )?prob")
_DRY = re.compile(r"(?i)\b(?:dry|no|none|not)\b")


def read_holes(
    ags: AgsFile, read: Callable[[pd.DataFrame], Samples], job_grid: CRS | None, with_routes: bool
) -> Samples:
    """A `table` with a row for each hole, placed by national grid, latitude and longitude, site grid or chainage.

    `read` understands cells as any table's. `job_grid` is the CRS of eastings and northings that state none.
    """
    names = ("ID", "NATE", "NATN", "LAT", "LON", "LLZ", "LOCX", "LOCY", "CNGE", "OFFS", "ALID", "GREF", "NSRI")
    rows = ags.group("LOCA", *(f"LOCA_{name}" for name in names)).set_axis(names, axis=1)
    on_grid, in_degrees = _both_given(rows["NATE"], rows["NATN"]), _both_given(rows["LON"], rows["LAT"])
    east, north = ("NATE", "NATN") if on_grid.any() or in_degrees.any() else ("LOCX", "LOCY")
    on_grid = _both_given(rows[east], rows[north])
    in_degrees &= ~on_grid
    by_chainage = ~on_grid & ~in_degrees & (rows["CNGE"] != "")
    cells = pd.DataFrame({"hole": rows["ID"], "row": rows.index})
    pegged = rows[by_chainage].rename(columns={"CNGE": "chainage", "OFFS": "offset", "ALID": "route"})
    holes = read(cells.join(pegged[["chainage", "offset", "route"] if with_routes else ["chainage", "offset"]]))

    points = np.where(on_grid[:, None], np.c_[numbers(rows[east]), numbers(rows[north])], np.nan)
    grids = rows["NSRI"].mask(rows["NSRI"] == "", rows["GREF"]) if east == "NATE" else [""] * len(rows)
    code_of = {name: _epsg(name, _GRIDS) for name in set(grids)}
    codes = np.array([code_of[name] for name in grids], dtype=int) * on_grid
    if in_degrees.any():
        angles = read(cells.assign(longitude=rows["LON"], latitude=rows["LAT"])[in_degrees])
        points[in_degrees] = angles.table[["x", "y"]]
        codes[in_degrees] = [_epsg(name, _DATUMS) or _WGS84 for name in rows.loc[in_degrees, "LLZ"]]
    if not on_grid.any():
        crs = CRS.from_epsg(_WGS84) if in_degrees.any() else None
    elif len(stated := codes[on_grid & (codes > 0)]):
        crs = CRS.from_epsg(int(np.bincount(stated).argmax()))
    else:
        crs = job_grid if in_degrees.any() else None
    if crs is None and in_degrees.any():
        lost = f"{ags.name}: {count(in_degrees.sum(), 'hole')} with only a latitude and longitude cannot be placed"
        holes = replace(holes, notes=(*holes.notes, WarningNote(f"{lost}. Give the others' grid with --samples-crs.")))
    x, y = _in_one_crs(points, codes, crs).T
    return replace(holes, table=holes.table.assign(x=x, y=y, **_particulars(ags)).drop_duplicates("hole"), crs=crs)


def _in_one_crs(points: np.ndarray, codes: np.ndarray, crs: CRS | None) -> np.ndarray:
    """The points in `crs`, from their EPSG `codes`. One with the code 0 is taken to be in it already."""
    points = points.copy()
    for code in set(codes.tolist()) - {0}:
        own = codes == code
        if crs is None:
            points[own] = np.nan
        elif crs != (source := CRS.from_epsg(code)):
            points[own] = np.column_stack(Transformer.from_crs(source, crs, always_xy=True).transform(*points[own].T))
    return points


def _both_given(east: pd.Series, north: pd.Series) -> np.ndarray:
    """Whether a pair of cells is a place. Some programs write 0, 0 for a hole that was not surveyed."""
    pairs = zip(east.tolist(), north.tolist(), strict=True)
    return np.array([bool(x and y and re.search("[1-9]", x + y)) for x, y in pairs], dtype=bool)


def _epsg(name: str, known: dict[str, int]) -> int:
    """The code of a grid or datum that the file names, or 0."""
    name = re.sub(r"[\W_]", "", name.upper())
    if code := re.fullmatch(r"(?:EPSG)?(\d{4,5})", name):
        with suppress(CRSError):
            return CRS.from_epsg(code[1]).to_epsg() or 0
    return known.get(name, 0)


def _particulars(ags: AgsFile) -> dict[str, np.ndarray]:
    """The level, depth and type of each row of LOCA, and the depths of its water and peat."""
    rows = ags.group("LOCA", "LOCA_ID", "LOCA_TYPE", "LOCA_EXC")
    level, depth = ags.metres("LOCA", "LOCA_GL"), ags.metres("LOCA", "LOCA_FDEP")
    if np.isnan(level).all():
        level = ags.metres("LOCA", "LOCA_LOCZ")
    # PPR is the standard code, and PP the usual one, unless the file gives it another meaning.
    meanings = dict.fromkeys(("PPR", "PP"), "peat probe") | ags.meanings("LOCA_TYPE")
    said = zip(rows["LOCA_TYPE"].tolist(), rows["LOCA_EXC"].tolist(), strict=True)
    probed = [bool(_PEAT_PROBE.search(meanings.get(code, code)) or _PEAT_PROBE.match(plant)) for code, plant in said]
    return {
        "level": np.where(level == 0, np.nan, level),
        "depth": depth,
        "type": rows["LOCA_TYPE"].to_numpy(),
        "water_depth": _water_strikes(ags).reindex(rows["LOCA_ID"]).to_numpy(float),
        "peat_depth": np.where(probed, depth, np.nan),
    }


def _water_strikes(ags: AgsFile) -> pd.Series:
    """The shallowest strike in each hole. A strike at 0 with a remark such as "Dry" is none."""
    found = []
    for name, depth, remark in (("WSTG", "WSTG_DPTH", "WSTG_REM"), ("WSTK", "WSTK_DEP", "WSTK_FLOW")):
        rows, metres = ags.group(name, "LOCA_ID", remark), ags.metres(name, depth)
        dry = np.array([bool(_DRY.search(text)) for text in rows[remark]], dtype=bool) & (metres == 0)
        found.append(pd.Series(metres, index=rows["LOCA_ID"])[~dry])
    return pd.concat(found).groupby(level=0).min()


def read_strata(ags: AgsFile) -> pd.DataFrame:
    """Every stratum. One with no description takes the meaning of its legend code."""
    rows = ags.group("GEOL", "LOCA_ID", "GEOL_DESC", "GEOL_LEG")
    legend = rows["GEOL_LEG"].map(ags.meanings("GEOL_LEG"))
    strata = rows.assign(
        hole=rows["LOCA_ID"],
        depth=ags.metres("GEOL", "GEOL_TOP").round(3),
        depth_to=ags.metres("GEOL", "GEOL_BASE").round(3),
        description=rows["GEOL_DESC"].mask(rows["GEOL_DESC"] == "", legend),
        source=ags.name,
        row=rows.index,
    )
    return typed(strata.reset_index(drop=True), STRATUM_COLUMNS)
