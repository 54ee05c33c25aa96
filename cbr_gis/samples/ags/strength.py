"""The strengths in an AGS file: CBR from specimens, in-situ tests and the DCP, and undrained shear strength."""

import re

import numpy as np
import pandas as pd

from cbr_gis.io.numerals import is_blank, read_cell, read_numbers
from cbr_gis.samples import dcp
from cbr_gis.samples.ags.specimens import SAMPLE, depths, moisture, rammer_effort, specimens
from cbr_gis.samples.ags.syntax import AgsFile, numbers
from cbr_gis.samples.kinds import TOO_SOFT, CbrKind
from cbr_gis.samples.logs import kilopascals, kilopascals_in
from cbr_gis.samples.materials import says_stabilised
from cbr_gis.samples.schema import LOG_COLUMNS, typed
from cbr_gis.samples.tables.cells import read_cbr_cell, remark_says_too_soft
from cbr_gis.samples.vocabulary import KINDS, WORDS, words

_IN_SITU = re.compile(r"(?i)\bin[ -]?situ(?: cbr| test| *$)")
# Specimens of one sample that span this much moisture were made wetter or drier on purpose.
_SERIES_SPAN = 2.0
# A contractor may give a DCP's result this far, in metres, above its first reading.
_SEATING = 0.15
# The first of these that a row has gives its undrained strength. Of a deviator stress at failure, that is half.
UNDRAINED_GROUPS = {
    "IVAN": ("IVAN_IVAN", "IVAN_IPEN"), "IPEN": ("IPEN_IPEN",), "LVAN": ("LVAN_VNPK",), "LPEN": ("LPEN_PPEN",),
    "CLSS": ("CLSS_HVP", "CLSS_VNPK", "CLSS_PPEN"), "TRIG": ("TRIG_CU",), "TRIT": ("TRIT_CU", "TRIT_DEVF"),
    "TRIX": ("TRIX_CU", "TRIX_DEVF"),
}  # fmt: skip
_SOAK = r"(?:soak|immers|submer[gs]|saturat)\w*"
# A blank on a laboratory's form, or a standard that only allows soaking.
_UNDECIDED = re.compile(
    rf"{_SOAK}[a-z ]{{0,12}}?(?:[:=] *(?:-+ *)?(?=$|[.;,)])"
    r"|[:= (]+(?:n/?a\b|not applicable|optional|(?:if|where|as) (?:req|appl|spec)))"
)
_NOT_SOAKED = re.compile(
    rf"\b(?:un|non|not?|without|before|prior to)[ -]?(?:been |any )?{_SOAK}"
    rf"|(?<![\d.])\b0 (?:days?|h\w*) {_SOAK}"
    rf"|{_SOAK}(?: details| time| period| was)?[:=? -]+"
    r"(?:(?:no|n|none|nil)\b(?! *(?:change|swell|movement))|false|not\b|0(?:\.0+)?(?!\.?\d))"
)
_SOAKED = re.compile(
    rf"\b(?:pre)?{_SOAK}|\b(?:under ?|in (?:tap )?)water\b(?! content)"
    r"|\b(?:swell|consolidat|height|movement).{0,60}\bdays?\b"
)
_PERIOD = re.compile(r"(?:yes\W*)?(?:[1-9][\d.]*|four|seven) ?-?(?:$|(?:d|days?|h|hrs?|hours?|weeks?)\b)")
_LONGEST = 2000


def specimen_cbr(ags: AgsFile, index_tests: pd.DataFrame) -> pd.DataFrame:
    """A row for each specimen, with the lower of its two ends. Those that a moisture series leaves over are `spare`."""
    ends = ("CBRT_TOP", "CBRT_BASE", "CBRT_MCT", "CBRT_MCBT", "CBRT_IMC", "CBRT_SKDT", "CBRT_SOAK", "CBRT_SWEL")
    tests, general = _with_general(ags, specimens(ags, "CBRT", *ends))
    method = general["CBRG_COND"] + "; " + general["CBRG_METH"] + "; " + general["SPEC_PREP"]
    remarks = method + "; " + general["CBRG_REM"] + "; " + tests["CBRT_REM"]
    details = tests["CBRT_SKDT"].mask(tests["CBRT_SKDT"] == "", tests["CBRT_SOAK"])
    kind = np.array([each.value for each in map(soaking_kind, details, remarks)], dtype=object)
    # Swell is measured only during soaking.
    swelled = (np.abs(numbers(tests["CBRT_SWEL"])) > 0) | (np.abs(numbers(general["CBRG_SWEL"])) > 0)
    kind[swelled & (kind == CbrKind.AS_TESTED)] = CbrKind.SOAKED.value
    kind[[bool(_IN_SITU.search(text)) for text in general["CBRG_METH"]]] = CbrKind.IN_SITU.value
    as_tested = pd.DataFrame({end: moisture(tests[end]) for end in ("CBRT_MCT", "CBRT_MCBT")}).mean(axis=1).to_numpy()
    depth, bases = np.fmax(tests["depth"], general["depth"]), _sample_bases(ags, tests)
    rows = tests[["hole", "row", "SAMP_REF"]].assign(
        depth=depth,
        depth_to=np.where(bases > depth, bases, np.nan),
        stabilised=tests["stabilised"] | general["stabilised"].eq(True) | remarks.map(says_stabilised).astype(bool),
        cbr=list(map(_result, map(_lower_end, tests["CBRT_TOP"], tests["CBRT_BASE"]), remarks)),
        cbr_kind=kind,
        compaction=method.map(rammer_effort),
        description=general["SPEC_DESC"],
        # The moisture of the ground. What the specimen was made up or tested at is not.
        natural=moisture(general["CBRG_NMC"]),
        as_made=np.where(np.isnan(initial := moisture(tests["CBRT_IMC"])), as_tested, initial),
    )
    return _one_of_each_series(rows[rows["cbr"] != ""], index_tests).drop(columns=["SAMP_REF", "as_made"])


def _with_general(ags: AgsFile, tests: pd.DataFrame) -> tuple[pd.DataFrame, pd.DataFrame]:
    """The tests, with a blank one for each specimen that only CBRG lists; and the row of CBRG for each."""
    texts = ["CBRG_COND", "CBRG_METH", "CBRG_NMC", "CBRG_SWEL", "CBRG_REM", "SPEC_PREP", "SPEC_DESC"]
    general = specimens(ags, "CBRG", *texts[:4])
    sample = ["hole", "top", "SAMP_REF", "SAMP_TYPE"]
    untested = ~pd.MultiIndex.from_frame(general[sample]).isin(pd.MultiIndex.from_frame(tests[sample]))
    tests = pd.concat([tests, general[untested].reindex(columns=tests.columns, fill_value="")])
    # Specimen references do not always match between the two groups.
    found = pd.Series(np.nan, index=tests.index)
    for key in ([*sample, "SPEC_REF", "depth"], [*sample, "SPEC_REF"], sample, sample[:2]):
        matched = tests[key].merge(general.drop_duplicates(key), on=key, how="left")
        found = found.fillna(matched["row"].set_axis(tests.index))
    return tests, general.reindex(found).set_axis(tests.index).fillna(dict.fromkeys(texts, ""))


def _sample_bases(ags: AgsFile, tests: pd.DataFrame) -> np.ndarray:
    """The depth to the base of each test's sample."""
    samples = ags.group("SAMP", *SAMPLE).assign(
        top=depths(ags, "SAMP", "SAMP_TOP"), base=depths(ags, "SAMP", "SAMP_BASE")
    )
    key = ["LOCA_ID", "top", "SAMP_REF", "SAMP_TYPE"]
    return tests[key].merge(samples.drop_duplicates(key), on=key, how="left")["base"].to_numpy(float)


def _result(cell: str, remarks: str) -> str:
    """The cell, unless it is blank because the soil was too soft to test."""
    return TOO_SOFT if is_blank(cell) and any(map(remark_says_too_soft, remarks.split(";"))) else cell


def _read_end(cell: str) -> tuple[float, str]:
    """The value and any bound of a cell, which may hold words."""
    value, form, _ = read_cell(cell)
    return read_cbr_cell(cell)[:2] if form == "unreadable" else (value, form)


def _lower_end(top: str, base: str) -> str:
    """The cell of the weaker end. Beside a sound end, a zero stands for an end that was not tested."""
    read = [(*_read_end(cell), cell) for cell in (top.lstrip("#"), base.lstrip("#"))]
    ends = sorted((value, form != "<", cell) for value, form, cell in read if not np.isnan(value))
    if len(ends) == 2 and ends[0][:2] == (0, True) and ends[1][0] > 2:
        return ends[1][2]
    return ends[0][2] if ends else top or base


def _one_of_each_series(rows: pd.DataFrame, index_tests: pd.DataFrame) -> pd.DataFrame:
    """Of a moisture series, use the specimen nearest the natural moisture, else the optimum, else the weakest."""
    rows = rows.assign(note="", spare=False)
    key = ["hole", "depth", "stabilised", "cbr_kind", "SAMP_REF"]
    tests_at = index_tests.groupby(["hole", "depth"]).indices
    for (hole, depth, *_), series in rows[rows.duplicated(key, keep=False)].groupby(key):
        if len(series) < 3 or not series["as_made"].max() - series["as_made"].min() > _SERIES_SPAN:
            continue
        known = index_tests.iloc[tests_at.get((hole, depth), [])]
        natural = [*series["natural"], *numbers(known["moisture"].dropna())]
        kept, reason = series.index[np.argsort(numbers(series["cbr"]))[0]], "the weakest"
        for name, targets in (("optimum", numbers(known["omc"].dropna())), ("natural", natural)):
            if targets := [target for target in targets if target > 0]:
                kept, reason = (series["as_made"] - targets[0]).abs().idxmin(), f"the nearest to {name} moisture"
        listed = ", ".join(
            f"{cbr} at {water:g}%" if water > 0 else f"{cbr} with no moisture given"
            for cbr, water in zip(series["cbr"], series["as_made"], strict=True)
        )
        rows.loc[series.index, ["note", "spare"]] = f"one of a moisture series, of which {reason} is used", True
        rows.loc[kept, ["note", "spare"]] = f"CBR is {reason} of a moisture series ({listed})", False
    return rows


def in_situ_cbr(ags: AgsFile) -> pd.DataFrame:
    """A row for each in-situ result. One that the contractor worked out from a DCP counts as DCP."""
    rows = ags.group("ICBR", "LOCA_ID", "ICBR_DPTH", "ICBR_ICBR", "ICBR_TYPE", "ICBR_METH", "ICBR_REM")
    rows["ICBR_ICBR"] = np.array(list(map(_result, rows["ICBR_ICBR"], rows["ICBR_REM"])), dtype=object)
    holes = ags.group("LOCA", "LOCA_ID", "LOCA_TYPE")
    soundings = holes.loc[holes["LOCA_TYPE"].map(str.upper) == "DCP", "LOCA_ID"]
    said = rows["ICBR_TYPE"] + " " + rows["ICBR_METH"] + " " + rows["ICBR_REM"]
    by_cone = said.map(lambda text: KINDS["dcp"].found_in(words(text))).astype(bool)
    by_cone |= rows["LOCA_ID"].isin(soundings) & (rows["ICBR_TYPE"] == "")
    # Contractors write 0 both for ground that failed under the seating load and for ground too stony to test.
    explained = (numbers(rows["ICBR_ICBR"]) == 0) & (rows["ICBR_REM"] != "")
    top, base = depths(ags, "ICBR", "ICBR_DPTH"), depths(ags, "ICBR", "ICBR_BASE")
    return pd.DataFrame({"hole": rows["LOCA_ID"], "row": rows.index, "cbr": rows["ICBR_ICBR"], "depth": top}).assign(
        depth_to=np.where(base > top, base, np.nan),
        cbr_kind=np.where(by_cone, CbrKind.DCP, CbrKind.IN_SITU),
        note=("the result is 0, with the remark: " + rows["ICBR_REM"]).where(explained, ""),
    )[rows["ICBR_ICBR"] != ""]


def cone_cbr(ags: AgsFile) -> pd.DataFrame:
    """A row for each layer of each DCP test."""
    key = ["LOCA_ID", "DCPG_TESN", "DCPG_DPTH", "DCPG_DATE"]
    readings = ags.group("DCPT", *key, "DCPT_CBLO", "DCPT_PEN")
    tests = ags.group("DCPG", *key, "DCPG_ZERO", "DCPG_METH", "DCPG_REM").drop_duplicates(key)
    tests["light"] = (tests["DCPG_METH"] + " " + tests["DCPG_REM"]).map(dcp.names_light_hammer)
    readings = readings.merge(tests, how="left").assign(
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
    layers = dcp.layers(readings.assign(light=readings["light"].eq(True)))
    of_test = readings[["row", "test"]].assign(hole=readings["LOCA_ID"], cbr_kind=CbrKind.DCP.value)
    return layers.join(of_test).reset_index(drop=True)


def without_derived(cone: pd.DataFrame, in_situ: pd.DataFrame) -> pd.DataFrame:
    """The layers of DCP tests, less those whose CBR the contractor has worked out: that is the same evidence."""
    derived = in_situ.loc[in_situ["cbr_kind"] == CbrKind.DCP, ["hole", "depth", "depth_to"]]
    pairs = cone.reset_index(names="layer").merge(derived, on="hole", suffixes=("", "_derived"))
    top, base = pairs["depth_derived"], pairs["depth_to_derived"]
    # A result with no base stands for the whole of the test that it lies in.
    of_test = pairs.groupby("test")
    in_test = top.between(of_test["depth"].transform("min") - _SEATING, of_test["depth_to"].transform("max") - 0.01)
    in_layer = ((pairs["depth"] + pairs["depth_to"]) / 2).between(top, base)
    return cone.drop(index=pairs.loc[top.isna() | in_layer | (in_test & base.isna()), "layer"], columns="test")


def undrained_strengths(ags: AgsFile) -> pd.DataFrame:
    """A row for each vane, hand penetrometer or undrained triaxial test on ground as it lay."""
    found = []
    for name, headings in UNDRAINED_GROUPS.items():
        if name not in ags.groups:
            continue
        if name in ("IVAN", "IPEN"):
            rows = ags.group(name, "LOCA_ID", *headings).assign(depth=depths(ags, name, f"{name}_DPTH"))
        else:
            rows = specimens(ags, name, *headings)
            rows = rows[~rows["stabilised"] & ~(_is_remoulded_or_drained(ags, rows) & name.startswith("TRI"))]
        for heading in headings:
            size = (kilopascals_in(ags.units.get((name, heading), "")) or 1) / (2 if heading.endswith("DEVF") else 1)
            strength = kilopascals(read_numbers(rows[heading].str.lstrip("#").to_numpy(object)), size)
            tests = {"hole": rows["LOCA_ID"], "depth": rows["depth"], "undrained_strength": strength, "row": rows.index}
            found.append(pd.DataFrame(tests)[strength > 0])
    tests = pd.concat(found).drop_duplicates("row") if found else pd.DataFrame()
    return typed(tests.assign(source=ags.name).reset_index(drop=True), LOG_COLUMNS)


def _is_remoulded_or_drained(ags: AgsFile, rows: pd.DataFrame) -> np.ndarray:
    """Which triaxial specimens were remade or consolidated before they were sheared."""
    general = specimens(ags, "TRIG", "TRIG_TYPE", "TRIG_COND")
    other = general["TRIG_COND"].map(lambda text: WORDS["disturbed"].found_in(words(text))).astype(bool)
    other |= general["TRIG_TYPE"].map(lambda text: text.upper().startswith("C")).astype(bool)
    key = ["hole", "top", "SAMP_REF"]
    return np.asarray(pd.MultiIndex.from_frame(rows[key]).isin(pd.MultiIndex.from_frame(general.loc[other, key])))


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


def soaking_kind(details: str, remarks: str) -> CbrKind:
    """The kind of a laboratory CBR. Silence means that it is only known as tested.

    `details` is the cell for details of soaking. It comes before the remarks, and there a period alone is enough.

    >>> [soaking_kind(*said).value for said in [("96 hrs", ""), ("", "Swell over 4 days"), ("", "Cured 4 days")]]
    ['soaked', 'soaked', 'as_tested']
    """
    stated = words(details)
    if stated in WORDS["no"] or stated in WORDS["none"] or re.fullmatch(r"0(\.0+)?( [dh]\w*)?", stated):
        return CbrKind.UNSOAKED
    for text, affirmed in ((details, stated in WORDS["yes"] or _PERIOD.match(details.lower())), (remarks, False)):
        said = _UNDECIDED.sub("", text[:_LONGEST].lower())
        if _NOT_SOAKED.search(said):
            return CbrKind.UNSOAKED
        if affirmed or _SOAKED.search(said):
            return CbrKind.SOAKED
    return CbrKind.AS_TESTED
