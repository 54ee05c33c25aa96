"""The holes of an AGS file: their places, depths, water strikes and strata."""

import re
from collections.abc import Callable
from contextlib import suppress
from dataclasses import replace

import numpy as np
import pandas as pd
from pyproj import CRS
from pyproj.exceptions import CRSError

from cbr_gis.alignment.plane import transform
from cbr_gis.messages import WarningNote, count, listing
from cbr_gis.samples.ags.syntax import AgsFile, numbers
from cbr_gis.samples.schema import LOG_COLUMNS, Samples, typed

_WGS84 = 4326
_GRIDS = {
    "OSGB(19)?(36)?|BNG|BRITISHNATIONALGRID": 27700, "ITM": 2157, "OSI|OSNI|IG|IRISHGRID": 29903, "NZTM(2000)?": 2193,
    "NZMG": 27200, "HK(19)?80(GRID)?": 2326, "SVY21": 3414, "RD(NEW)?": 28992, "L(AMBERT)?93": 2154,
    "L(AMBERT)?72": 31370, "LV95": 2056, "SWEREF99TM": 3006, "(ETRS)?TM35FIN": 3067, "PTTM06": 3763, "QNG": 2932,
    # The zone is added to these.
    r"(?:GDA94)?MGA(?:94)?Z?(?:ONE)?(?P<zone>\d\d)": 28300,
    r"(?:GDA2020MGA|MGA2020)Z?(?:ONE)?(?P<zone>\d\d)": 7800,
    r"ETRS89UTMZ?(?:ONE)?(?P<zone>\d\d)N?": 25800,
    r"(?:WGS84)?UTMZ?(?:ONE)?(?P<zone>\d\d?)N": 32600,
    r"(?:WGS84)?UTMZ?(?:ONE)?(?P<zone>\d\d?)S": 32700,
}  # fmt: skip
_DATUMS = {"OSGB": 4277, "OSGB36": 4277, "OSGB1936": 4277, "ED50": 4230, "TM65": 4299, "TM75": 4300, "NAD27": 4267}
_PEAT_PROBE = re.compile(r"(?i)peat[ -]*(?:depth )?prob")
_DRY = re.compile(r"(?i)\b(?:dry|no|none|not)\b")


def read_holes(
    ags: AgsFile, read: Callable[[pd.DataFrame], Samples], job_grid: CRS | None, with_routes: bool
) -> Samples:
    """A `table` with a row for each hole, placed by national grid, latitude and longitude, site grid or chainage.

    `read` understands cells as any table's. `job_grid` is the CRS of eastings and northings that state none.
    """
    names = ("ID", "NATE", "NATN", "LAT", "LON", "LLZ", "LLSI", "LOCX", "LOCY", "CNGE", "OFFS", "ALID", "GREF", "NSRI")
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
    code_of = {
        name: _epsg(name, _GRIDS) or _epsg(ags.meanings("LOCA_GREF").get(name, ""), _GRIDS) for name in set(grids)
    }
    if unknown := [name for name, code in code_of.items() if name and not code and name.upper() != "LOCAL"]:
        note = f"{ags.name}: the grid {listing(sorted(unknown))} is not known. Its CRS can be given with --samples-crs."
        holes = replace(holes, notes=(*holes.notes, note))
    codes = np.array([code_of[name] for name in grids], dtype=int) * on_grid
    if in_degrees.any():
        angles = read(cells.assign(longitude=rows["LON"], latitude=rows["LAT"])[in_degrees])
        points[in_degrees] = angles.table[["x", "y"]]
        codes[in_degrees] = [
            _epsg(code, _DATUMS) or _epsg(name, _DATUMS) or _WGS84
            for code, name in rows.loc[in_degrees, ["LLSI", "LLZ"]].to_numpy()
        ]
    if not on_grid.any():
        crs = CRS.from_epsg(_WGS84) if in_degrees.any() else None
    elif len(stated := codes[on_grid & (codes > 0)]):
        crs = CRS.from_epsg(int(np.bincount(stated).argmax()))
    else:
        crs = job_grid if in_degrees.any() else None
    if crs is None and in_degrees.any():
        lost = f"{ags.name}: {count(in_degrees.sum(), 'hole')} with only a latitude and longitude cannot be placed"
        holes = replace(holes, notes=(*holes.notes, WarningNote(f"{lost}. Give the others' grid with --samples-crs.")))
    for code in set(codes.tolist()) - {0}:  # a point on a grid with no code is taken to be in `crs` already
        points[codes == code] = np.nan if crs is None else transform(points[codes == code], CRS.from_epsg(code), crs)
    x, y = points.T
    return replace(holes, table=holes.table.assign(x=x, y=y, **_particulars(ags)).drop_duplicates("hole"), crs=crs)


def _both_given(east: pd.Series, north: pd.Series) -> np.ndarray:
    """Whether a pair of cells is a place. Some programs write 0, 0 for a hole that was not surveyed."""
    pairs = zip(east.tolist(), north.tolist(), strict=True)
    return np.array([bool(x and y and re.search("[1-9]", x + y)) for x, y in pairs], dtype=bool)


def _epsg(name: str, known: dict[str, int]) -> int:
    """The code of a grid or datum that the file names, or 0."""
    name = re.sub(r"[\W_]", "", name.upper())
    for pattern, code in (known | {r"(?:EPSG)?(?P<zone>\d{4,5})": 0}).items():
        if match := re.fullmatch(pattern, name):
            with suppress(CRSError):
                return CRS.from_epsg(code + int(match.groupdict().get("zone", 0))).to_epsg() or 0
    return 0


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
    """Every stratum. One with no description takes the meaning of its legend code, else of its geology code."""
    rows = ags.group("GEOL", "LOCA_ID", "GEOL_DESC", "GEOL_LEG", "GEOL_GEOL", "GEOL_FORM")
    legend, geology = (_in_full(ags, rows[heading]) for heading in ("GEOL_LEG", "GEOL_GEOL"))
    strata = rows.assign(
        hole=rows["LOCA_ID"],
        depth=ags.metres("GEOL", "GEOL_TOP").round(3),
        depth_to=ags.metres("GEOL", "GEOL_BASE").round(3),
        description=rows["GEOL_DESC"].mask(rows["GEOL_DESC"] == "", legend.mask(legend == "", geology)),
        source=ags.name,
        row=rows.index,
        geology=rows["GEOL_FORM"].mask(rows["GEOL_FORM"] == "", geology),
        logged=True,
    )
    return typed(strata.reset_index(drop=True), LOG_COLUMNS)


def _in_full(ags: AgsFile, codes: pd.Series) -> pd.Series:
    """What the file says that each code means, or else the code."""
    meanings = {code: text for code, text in ags.meanings(str(codes.name)).items() if text not in ("", "Undefined")}
    return codes.map(lambda code: meanings.get(code, code))
