"""The CBR results of an AGS file: laboratory specimens, in-situ tests and the dynamic cone penetrometer."""

import re

import numpy as np
import pandas as pd

from cbr_gis.io.numerals import read_cell
from cbr_gis.samples import dcp
from cbr_gis.samples.ags.syntax import AgsFile, numbers
from cbr_gis.samples.materials import has_dosage, says_stabilised
from cbr_gis.samples.vocabulary import KINDS, WORDS, words

SAMPLE = ("LOCA_ID", "SAMP_TOP", "SAMP_REF", "SAMP_TYPE", "SAMP_ID")
_SOAKED = re.compile(r"\bsoak|\bsaturated\b|\b(swell|consolidat|height|movement).{0,60}\bdays?\b")
_NOT_SOAKED = re.compile(
    r"\bsoak(ed|ing)( details| time| period)? ((no|n|none)( |$)(?!change|swell|movement)|(0(\.0+)?|false|not)( |$))"
)
# Specimens of one sample that span this much moisture were made wetter or drier on purpose.
_SERIES_SPAN = 2.0


def specimens(ags: AgsFile, name: str, *headings: str) -> pd.DataFrame:
    """A laboratory group, with the `hole` and `depth` of each row, and whether it is `stabilised`."""
    about = ("SPEC_REF", "SPEC_DPTH", "SPEC_DESC", "SPEC_PREP", f"{name}_STAB", f"{name}_STYP", f"{name}_REM")
    rows = ags.group(name, *SAMPLE, *about, *headings)
    top = ags.metres(name, "SAMP_TOP")
    doses = rows[f"{name}_STAB"].mask(rows[f"{name}_STAB"] == "", rows[f"{name}_STYP"])
    said = zip(doses, rows["SPEC_PREP"] + " " + rows[f"{name}_REM"], strict=True)
    return rows.assign(
        hole=rows["LOCA_ID"],
        depth=np.where(np.isnan(top), ags.metres(name, "SPEC_DPTH"), top).round(2),
        stabilised=np.array(
            [bool(dose and has_dosage(dose)) or (len(remark) > 1 and says_stabilised(remark)) for dose, remark in said],
            dtype=bool,
        ),
        row=rows.index,
    )


def soaking_kind(details: str, remarks: str) -> str:
    """The kind of a laboratory CBR. AGS has no flag for soaking, so silence means "as_tested".

    >>> soaking_kind("96 hrs", ""), soaking_kind("", "Swell of 0.2 mm over 4 days"), soaking_kind("", "Cured 4 days")
    ('soaked', 'soaked', 'as_tested')
    """
    stated, said = words(details), " ".join(map(words, re.findall(r".{1,250}\b", f"{details} {remarks}")))
    if stated in WORDS["no"] or stated == "none" or KINDS["unsoaked"].found_in(said) or _NOT_SOAKED.search(said):
        return "unsoaked"
    period = re.fullmatch(r"[1-9][\d.]*( (days?|d|hours|hrs?|h))?", stated)
    return "soaked" if period or stated in WORDS["yes"] or _SOAKED.search(said) else "as_tested"


def rammer_effort(text: str) -> str:
    """The compaction effort by the mass of the rammer. "Standard" alone often means the mould or the method."""
    masses = set(re.findall(r"\b([24])\.5(?: kg|$)", words(text))) or set(re.findall("light|heavy", words(text)))
    return {"2": "standard", "light": "standard"}.get(masses.pop(), "modified") if len(masses) == 1 else ""


def laboratory_cbr(ags: AgsFile, index_tests: pd.DataFrame) -> pd.DataFrame:
    """A row for each specimen, with the lower of its two ends. A moisture series gives one row."""
    ends = ("CBRT_TOP", "CBRT_BASE", "CBRT_MCT", "CBRT_MCBT", "CBRT_IMC", "CBRT_SKDT", "CBRT_SOAK", "CBRT_SWEL")
    about = ["CBRG_COND", "CBRG_METH", "CBRG_NMC", "CBRG_SWEL"]
    general = specimens(ags, "CBRG", *about)
    about += ["CBRG_REM", "SPEC_PREP", "SPEC_DESC", "stabilised"]
    tests = specimens(ags, "CBRT", *ends)
    # Specimen references do not always match between the two groups.
    found = pd.DataFrame(index=tests.index, columns=about, dtype=object)
    for key in (["hole", "depth", "SAMP_REF", "SAMP_TYPE", "SPEC_REF"], ["hole", "depth"]):
        matched = tests[key].merge(general.drop_duplicates(key), on=key, how="left")
        found = found.where(found.notna(), matched[about].set_axis(tests.index).astype(object))
    found = found.where(found.notna(), "").astype(object)

    method = found["CBRG_COND"] + " " + found["CBRG_METH"] + " " + found["SPEC_PREP"]
    remarks = method + ". " + found["CBRG_REM"] + ". " + tests["CBRT_REM"]
    details = tests["CBRT_SKDT"].mask(tests["CBRT_SKDT"] == "", tests["CBRT_SOAK"])
    kind = np.array(list(map(soaking_kind, details, remarks)), dtype=object)
    # Swell is measured only during soaking.
    swelled = (np.abs(numbers(tests["CBRT_SWEL"])) > 0) | (np.abs(numbers(found["CBRG_SWEL"])) > 0)
    kind[swelled & (kind == "as_tested")] = "soaked"
    as_tested = pd.DataFrame({end: _moisture(tests[end]) for end in ("CBRT_MCT", "CBRT_MCBT")}).mean(axis=1).to_numpy()
    as_made = np.where(np.isnan(initial := _moisture(tests["CBRT_IMC"])), as_tested, initial)
    rows = tests[["hole", "depth", "row", "SAMP_REF", "SPEC_REF"]].assign(
        stabilised=tests["stabilised"] | found["stabilised"].eq(True) | remarks.map(says_stabilised).astype(bool),
        cbr=list(map(_lower_end, tests["CBRT_TOP"], tests["CBRT_BASE"])),
        cbr_kind=kind,
        compaction=method.map(rammer_effort),
        description=found["SPEC_DESC"],
        natural=_moisture(found["CBRG_NMC"]),
        as_made=as_made,
        # What a soaked specimen holds after the test is not the moisture of the ground.
        moisture=np.where(kind == "soaked", initial, as_made).round(2),
    )
    rows = _one_of_each_series(rows[rows["cbr"] != ""], index_tests)
    return rows.assign(moisture=rows["moisture"].fillna(rows["natural"]))


def _moisture(cells: pd.Series) -> np.ndarray:
    """Moisture contents, of which 0 is one that was not measured."""
    return np.where((values := numbers(cells)) == 0, np.nan, values)


def _lower_end(top: str, base: str) -> str:
    """The cell of the weaker end. Beside a sound end, a zero stands for an end that was not tested."""
    ends = sorted((value, cell) for cell in (top, base) if not np.isnan(value := read_cell(cell)[0]))
    if len(ends) == 2 and ends[0][0] == 0 and ends[1][0] > 2:
        return ends[1][1]
    return ends[0][1] if ends else top or base


def _one_of_each_series(rows: pd.DataFrame, index_tests: pd.DataFrame) -> pd.DataFrame:
    """Of a moisture series, keep the specimen nearest the natural moisture, else the optimum, else the weakest."""
    rows = rows.assign(note="")
    key = ["hole", "depth", "stabilised", "cbr_kind", "SAMP_REF"]
    for (hole, depth, *_), series in rows[rows.duplicated(key, keep=False)].groupby(key):
        if len(series) < 3 or not series["as_made"].max() - series["as_made"].min() > _SERIES_SPAN:
            continue
        known = index_tests[(index_tests["hole"] == hole) & (index_tests["depth"] == depth)]
        natural = [*series["natural"], *numbers(known["moisture"].dropna())]
        kept, reason = series.index[np.argsort(numbers(series["cbr"]))[0]], "the weakest"
        for name, targets in (("optimum", numbers(known["omc"].dropna())), ("natural", natural)):
            if targets := [target for target in targets if target > 0]:
                kept, reason = (series["as_made"] - targets[0]).abs().idxmin(), f"the nearest to {name} moisture"
        listed = ", ".join(f"{cbr} at {water:g}%" for cbr, water in zip(series["cbr"], series["as_made"], strict=True))
        rows.loc[kept, "note"] = f"CBR is {reason} of a moisture series ({listed})"
        rows = rows.drop(series.index.drop(kept))
    return rows


def in_situ_cbr(ags: AgsFile) -> pd.DataFrame:
    """A row for each in-situ result. One that the contractor worked out from a DCP counts as DCP."""
    rows = ags.group("ICBR", "LOCA_ID", "ICBR_DPTH", "ICBR_ICBR", "ICBR_MC", "ICBR_TYPE", "ICBR_METH", "ICBR_REM")
    holes = ags.group("LOCA", "LOCA_ID", "LOCA_TYPE")
    probed = rows["LOCA_ID"].isin(holes.loc[holes["LOCA_TYPE"].map(str.upper) == "DCP", "LOCA_ID"]) & (
        rows["ICBR_TYPE"] == ""
    )
    said = rows["ICBR_TYPE"] + " " + rows["ICBR_METH"] + " " + rows["ICBR_REM"]
    by_cone = probed | said.map(lambda text: KINDS["dcp"].found_in(words(text))).astype(bool)
    return pd.DataFrame(
        {
            "hole": rows["LOCA_ID"],
            "depth": ags.metres("ICBR", "ICBR_DPTH").round(2),
            "row": rows.index,
            "cbr": rows["ICBR_ICBR"],
            "cbr_kind": np.where(by_cone, "dcp", "in_situ"),
            "moisture": _moisture(rows["ICBR_MC"]),
        }
    )[rows["ICBR_ICBR"] != ""]


def cone_cbr(ags: AgsFile) -> pd.DataFrame:
    """A row for each layer of each DCP test."""
    key = ["LOCA_ID", "DCPG_TESN", "DCPG_DPTH", "DCPG_DATE"]
    readings = ags.group("DCPT", *key, "DCPT_CBLO", "DCPT_PEN")
    readings = readings.merge(ags.group("DCPG", *key, "DCPG_ZERO").drop_duplicates(key), how="left").assign(
        row=readings.index,
        start=np.nan_to_num(ags.metres("DCPT", "DCPG_DPTH")),
        blows=numbers(readings["DCPT_CBLO"]),
        penetration=_penetration(ags),
    )
    readings["test"] = readings.groupby(key).ngroup()
    # Running totals of blows may be listed in any order, but sorting would scramble increments.
    if not readings.duplicated(["test", "blows"]).mean() > 0.2:
        readings = min(readings.sort_values(["test", "blows"]), readings, key=_steps_back)
    zero = np.nan_to_num(numbers(readings["DCPG_ZERO"].fillna("")))
    # Some contractors give the scale's readings, and some have already taken its zero off.
    if not (readings.groupby("test")["penetration"].transform("first") < zero).any():
        readings["penetration"] -= zero
    layers = dcp.layers(readings)
    return pd.DataFrame(
        {
            "hole": readings.loc[layers.index, "LOCA_ID"].to_numpy(),
            "depth": layers["depth"].to_numpy(),
            "row": readings.loc[layers.index, "row"].to_numpy(),
            "cbr": layers["cbr"].to_numpy(),
            "cbr_kind": "dcp",
        }
    )


def _penetration(ags: AgsFile) -> np.ndarray:
    """In millimetres. The stated unit gives way if it makes the readings all under 5 mm, or mostly over 50 m."""
    stated = ags.metres("DCPT", "DCPT_PEN", "mm") * 1000
    moved = stated[stated > 0]
    if len(moved) and moved.max() < 5 and (moved.round(6) % 1).any():
        return stated * 1000
    return stated / 1000 if len(moved) and np.median(moved) > 50_000 else stated


def _steps_back(readings: pd.DataFrame) -> int:
    """How often the cone would have risen, with the readings in this order."""
    return int((readings.groupby("test")["penetration"].diff() < 0).sum())
