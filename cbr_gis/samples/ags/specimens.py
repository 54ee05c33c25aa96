"""The laboratory specimens of an AGS file, and their index tests."""

import re

import numpy as np
import pandas as pd

from cbr_gis.samples.ags.syntax import AgsFile, numbers
from cbr_gis.samples.materials import has_dosage, says_stabilised
from cbr_gis.samples.vocabulary import words

SAMPLE = ("LOCA_ID", "SAMP_TOP", "SAMP_REF", "SAMP_TYPE")
# The tests that have these in common share a row.
ROW = ["hole", "depth", "stabilised"]
# The headings that give each field. CLSS, CHEM and CNMT are of AGS 3.
INDEX_GROUPS = {
    "LLPL": {"ll": "LLPL_LL", "pl": "LLPL_PL", "pi": "LLPL_PI", "p425": "LLPL_425"},
    "LNMC": {"moisture": "LNMC_MC"},
    "CLSS": {"moisture": "CLSS_NMC", "ll": "CLSS_LL", "pl": "CLSS_PL", "pi": "CLSS_PI", "p425": "CLSS_425"},
    "GRAG": {"gravel": "GRAG_GRAV", "sand": "GRAG_SAND", "fines": "GRAG_FINE", "silt": "GRAG_SILT",
             "clay": "GRAG_CLAY"},
    "CMPG": {"mdd": "CMPG_MAXD", "omc": "CMPG_MCOP", "compaction": "CMPG_TYPE"},
    "GCHM": {"organic": "GCHM_RESL"},
    "CNMT": {"organic": "CNMT_RESL"},
    "CHEM": {"organic": "CHEM_ORG"},
}  # fmt: skip
_QUALIFIERS = {
    "LNMC": ("LNMC_ISNT",), "GRAG": ("GRAG_VCRE",), "CMPG": ("CMPG_METH",), "GCHM": ("GCHM_CODE", "GCHM_UNIT"),
    "CNMT": ("CNMT_TYPE", "CNMT_UNIT"),
}  # fmt: skip
# Organic matter, and failing that loss on ignition.
_ORGANIC_CODES = {"OGM": 0, "OMS": 0, "OM": 0, "ORGM": 0, "LOI": 1}
# A specimen further than this below the top of its sample, in metres, is from a long core and has its own row.
_SAME_SAMPLE = 0.5


def depths(ags: AgsFile, name: str, heading: str) -> np.ndarray:
    """Depths in metres, rounded so that those of different groups can be matched."""
    return ags.metres(name, heading).round(2)


def moisture(cells: pd.Series) -> np.ndarray:
    """Moisture contents, of which 0 is one that was not measured."""
    return np.where((values := numbers(cells)) == 0, np.nan, values)


def specimens(ags: AgsFile, name: str, *headings: str) -> pd.DataFrame:
    """A laboratory group, with each row's `hole`, `depth` and sample's `top`, and whether it is `stabilised`."""
    about = ("SPEC_REF", "SPEC_DESC", "SPEC_PREP", f"{name}_STAB", f"{name}_STYP", f"{name}_REM")
    rows = ags.group(name, *SAMPLE, *about, *headings)
    top, own = depths(ags, name, "SAMP_TOP"), depths(ags, name, "SPEC_DPTH")
    doses = rows[f"{name}_STAB"].mask(rows[f"{name}_STAB"] == "", rows[f"{name}_STYP"])
    said = list(zip(doses.tolist(), (rows["SPEC_PREP"] + " " + rows[f"{name}_REM"]).tolist(), strict=True))
    treated = {(dose, remark) for dose, remark in set(said) if has_dosage(dose) or says_stabilised(remark)}
    return rows.assign(
        hole=rows["LOCA_ID"],
        top=top,
        depth=np.where(np.isnan(top) | (own > top + _SAME_SAMPLE + 1e-6), own, top),
        stabilised=np.array([each in treated for each in said], dtype=bool),
        row=rows.index,
    )


def rammer_effort(text: str) -> str:
    """The compaction effort by the mass of the rammer. "Standard" alone often means the mould or the method."""
    masses = set(re.findall(r"\b([24])\.5(?: kg|$)", words(text))) or set(re.findall("light|heavy", words(text)))
    return {"2": "standard", "light": "standard"}.get(masses.pop(), "modified") if len(masses) == 1 else ""


def index_tests(ags: AgsFile) -> pd.DataFrame:
    """The first result of each test at each hole and depth. Limits and fractions come whole from one specimen."""
    found = []
    for name, headings in INDEX_GROUPS.items():
        if name not in ags.groups and name not in ("LNMC", "CMPG"):
            continue
        rows = specimens(ags, name, *headings.values(), *_QUALIFIERS.get(name, ()))
        rows = rows.rename(columns={"SPEC_DESC": "description"} | {old: new for new, old in headings.items()})
        fields = list(headings)
        rows[fields] = rows[fields].map(lambda cell: cell.lstrip("#"))
        rows = _qualified(name, rows)
        # No soil has these at 0, which some programs write for a test that was not done.
        for field in headings.keys() & {"moisture", "p425"}:
            rows[field] = rows[field].mask(numbers(rows[field]) == 0, "")
        rows = rows[[*ROW, "row", "description", *fields]].astype(dict.fromkeys(["description", *fields], object))
        rows = rows.mask(rows == "").dropna(subset=fields, how="all")
        whole = [each for each in fields if each not in ("moisture", "p425")]
        repeated = rows[rows[whole].notna().any(axis=1)].duplicated(ROW)
        rows.loc[repeated.index[repeated], whole] = np.nan
        found.append(rows)
    return pd.concat(found).groupby(ROW, dropna=False, as_index=False).first()


def _qualified(name: str, rows: pd.DataFrame) -> pd.DataFrame:
    """A group's results, in the light of the headings that say what they are."""
    if name in ("GCHM", "CNMT"):
        code, unit = _QUALIFIERS[name]
        rank = rows[code].map(lambda each: _ORGANIC_CODES.get(each.upper(), np.nan)).astype(float)
        in_percent = np.array([not each or "%" in each for each in rows[unit]], dtype=bool)
        return rows.loc[rank[in_percent].dropna().sort_values(kind="stable").index]
    if name == "LNMC":
        return rows[~rows["LNMC_ISNT"].map(str.upper).isin(["N", "NO", "FALSE"])]
    if name == "CMPG":
        stated = zip(rows["compaction"], rows["CMPG_METH"], strict=True)
        return rows.assign(compaction=[rammer_effort(rammer) or rammer_effort(method) for rammer, method in stated])
    if name == "GRAG":
        return rows.assign(gravel=numbers(rows["gravel"]) + np.nan_to_num(numbers(rows["GRAG_VCRE"])))
    return rows


def grading_curves(ags: AgsFile) -> pd.DataFrame:
    """The points of the first grading curve at each hole and depth."""
    rows = specimens(ags, "GRAT", "GRAT_PERP")
    rows = rows.assign(size=(ags.metres("GRAT", "GRAT_SIZE", "mm") * 1000).round(6), passing=numbers(rows["GRAT_PERP"]))
    rows = rows.dropna(subset=["size", "passing"])
    sample = rows.groupby([*ROW, "SAMP_REF", "SAMP_TYPE"], dropna=False, sort=False).ngroup()
    first = sample == sample.groupby([rows[name] for name in ROW], dropna=False).transform("min")
    return rows.loc[first, [*ROW, "row", "size", "passing"]].drop_duplicates([*ROW, "size"])
