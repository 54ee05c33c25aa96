"""The logs of every source as one table of strata, with their undrained strengths, and what they say of each sample."""

import re
from itertools import groupby, pairwise
from typing import Any

import numpy as np
import pandas as pd

from cbr_gis.chainage.units import Units
from cbr_gis.errors import InputError
from cbr_gis.io.numerals import Numbers
from cbr_gis.messages import WarningNote, count, listing
from cbr_gis.samples.descriptions import FINE, SOFT, Consistency, DescriptionReader, Soil, weakest
from cbr_gis.samples.vocabulary import WORDS, words

_FLAGS = ["organic_soil", "made_ground", "expansive"]
# A ground level further than this above the top of a log, in metres, is on another datum.
_MOST_UNLOGGED = 5.0
# The share of the logs that may go not understood without a warning. Real logs have lengths of "no recovery".
_TOLERATED = 0.02
# A geological name often ends a description, as in "Firm CLAY. (GLACIAL TILL)".
_GEOLOGY = r"\(([A-Z]{3,}(?: [A-Z]{2,})+|[A-Z]+UVIUM)\)\.?$"
# Each consistency lies below this strength, in kPa.
_LIMITS = {
    Consistency.VERY_SOFT: 20,
    Consistency.SOFT: 40,
    Consistency.FIRM: 75,
    Consistency.STIFF: 150,
    Consistency.VERY_STIFF: 300,
    Consistency.HARD: np.inf,
}
# A test speaks for this many metres above and below it, and for any sliver that would be left.
_REACH, _SLIVER = 0.5, 0.25
_KILOPASCALS = {
    "kpa|kn m": 1, "mpa|n mm": 1000, "tsf|tons? ft": 95.76, "ksf": 47.88, "psf": 0.04788, "psi": 6.895,
    "kgf? cm|ksc": 98.07, "t m": 9.807,
}  # fmt: skip


def completed(strata: pd.DataFrame, holes: pd.DataFrame) -> tuple[pd.DataFrame, list[str]]:
    """The strata, each with a top above its base; and a warning on each kind of fault, which names its rows.

    A stratum with no base ends at the next in its log. The last is open, and its `depth_to` stays NaN.
    """
    strata = _below_ground_level(strata, holes)
    top, base = strata["depth"], strata["depth_to"]
    swapped = base < top
    top, base = top.mask(swapped, base), base.mask(swapped, top)
    thin = base == top
    if (base.isna() | thin).any():
        log = strata.groupby(["source", "hole_id"], sort=False).ngroup()
        ordered = top.sort_values(kind="stable")
        following = ordered.groupby(log).shift(-1)
        following = following.where(following > ordered).groupby(log).bfill().reindex(top.index)
        # A log that ends on "Rock, 2.0 to 2.0" has found the top of it.
        is_last = following.isna() & ~(base.groupby(log).transform("max") > top)
        base, thin = base.fillna(following).mask(thin & is_last), thin & ~is_last
    faults = {
        "had its base above its top, and was read the other way up": swapped & (top >= 0),
        "was dropped, having no depth that can be read": ~(top >= 0),
        "was dropped, having no thickness": thin & (strata["description"] != ""),
        "was dropped, having no hole": (strata["hole"] == "") & strata["chainage"].isna() & strata["x"].isna(),
    }
    notes: list[str] = []
    for fault, rows in faults.items():
        for source, numbers in strata["row"][rows].groupby(strata["source"]):
            which = f"rows {listing(numbers.tolist())}: each" if len(numbers) > 1 else f"row {numbers.item()}: this"
            notes.append(WarningNote(f"{source}, {which} stratum {fault}."))
    ends = _starting(strata["description"][base.isna()], "end_of_hole").reindex(top.index, fill_value=False)
    kept = (top >= 0) & ~thin & ~faults["was dropped, having no hole"] & ~ends
    strata = strata.assign(depth=top, depth_to=base)[kept]
    return strata.drop_duplicates(["hole_id", "depth", "depth_to", "description"], ignore_index=True), notes


def _starting(texts: pd.Series, phrases: str) -> pd.Series:
    return texts.map({text: WORDS[phrases].starts(words(text[:40])) for text in texts.unique()}).astype(bool)


def _below_ground_level(strata: pd.DataFrame, holes: pd.DataFrame) -> pd.DataFrame:
    """Depths below the ground. A log in levels has so far been measured from its highest level, its `datum`."""
    if strata["datum"].isna().all():
        return strata
    ground = strata["hole_id"].map(holes.groupby("hole_id")["level"].first())
    unlogged = (ground - strata["datum"]).round(4)
    # Where only bases were given, the datum is the first stratum's base, so that stratum needs a ground level.
    first = strata["datum"].notna() & (strata["depth_to"] == 0)
    if (lost := first & ~(unlogged > 0)).any():
        source, row, hole = strata.loc[lost.idxmax(), ["source", "row", "hole"]]
        raise InputError(
            f"{source}, row {row}: the log gives the level of each base, but {hole} has no ground level above it. "
            'Add a column "Ground level", here or in the schedule of holes.'
        )
    shift = unlogged.where(unlogged.between(0, _MOST_UNLOGGED) | first.groupby(strata["hole_id"]).transform("any"), 0)
    return strata.assign(
        depth=(strata["depth"] + shift).mask(first, 0).round(4), depth_to=(strata["depth_to"] + shift).round(4)
    )


def describe_strata(strata: pd.DataFrame, reader: DescriptionReader) -> pd.DataFrame:
    """The strata with the meaning of their descriptions. A geological name is read only for a hazard."""
    ground, named = reader.read_all(strata["description"]), reader.read_all(strata["geology"])
    repeats = _starting(strata["description"][ground["soil"] == ""], "as_above")
    for at in repeats.index[repeats]:
        if at and strata["hole_id"][at] == strata["hole_id"][at - 1]:
            ground.loc[at] = [own or above for own, above in zip(ground.loc[at], ground.loc[at - 1], strict=True)]
    hazard = (ground["soil"] == "") & (named["organic_soil"] | named["expansive"])
    ground.loc[hazard] = named.loc[hazard]
    ground["made_ground"] |= named["made_ground"]
    in_text = strata["description"].str.extract(_GEOLOGY, expand=False).fillna("")
    return strata.assign(**ground, geology=strata["geology"].mask(strata["geology"] == "", in_text))


def describe(table: pd.DataFrame, strata: pd.DataFrame, reader: DescriptionReader) -> pd.DataFrame:
    """The samples with their `stratum` (a position in `strata`, or -1), and what is said of their soil.

    A sample's own description comes first, and the log of its hole fills the gaps. Of two consistencies given to
    fine soil, the weaker stands.
    """
    stratum = stratum_of(table, strata)
    own = reader.read_all(table["description"])
    logged = strata[list(own)].reset_index(drop=True).reindex(stratum).set_axis(table.index)
    soil, consistency = logged["soil"].fillna(""), logged["consistency"].fillna("")
    comparable = (own["consistency"] == "") | (own["soil"].isin([*FINE, ""]) & soil.isin([*FINE, ""]))
    pairs = zip(own["consistency"].tolist(), consistency.where(comparable, "").tolist(), strict=True)
    return table.assign(
        soil=own["soil"].mask(own["soil"] == "", soil),
        consistency=pd.Series(map(weakest, pairs), table.index, str),
        **(own[_FLAGS] | logged[_FLAGS].eq(True)),
        stratum=stratum,
    )


def understanding(strata: pd.DataFrame, window: tuple[float, float], units: Units) -> list[str]:
    """How much of the logs in the depth window was understood, with the commonest descriptions that were not."""
    # A probe may be listed as one stratum with no description, which is no log.
    strata = strata[(strata["description"] != "").groupby(strata["hole_id"]).transform("any").astype(bool)]
    cut = strata["cut"].fillna(0) if "cut" in strata else 0
    top, bottom = cut + window[0], cut + window[1]
    length = (strata["depth_to"].fillna(np.inf).clip(upper=bottom) - strata["depth"].clip(lower=top)).clip(lower=0)
    if not length.sum() > 0:
        return []
    unknown = (strata["soil"] == "") & ~strata["made_ground"] & (length > 0)
    share = length[unknown].sum() / length.sum()
    note = (
        f"Of {units.length.text(length.sum())} of log in the depth window, "
        f"{np.floor(1000 * (1 - share) + 1e-9) / 10:g}% was understood."
    )
    if not unknown.any():
        return [note]
    phrases = strata["description"][unknown].replace("", "(blank)").str.slice(0, 60).value_counts()
    source, row = strata.loc[unknown.idxmax(), ["source", "row"]]
    note += (
        f" The rest, {count(unknown.sum(), 'stratum', 'strata')} (the first is {source}, row {row}), is unknown "
        f"ground: {listing(phrases.index.tolist(), 5)}. Give the meaning of your own words with --soil-terms."
    )
    return [WarningNote(note) if share > _TOLERATED else note]


def stratum_of(table: pd.DataFrame, strata: pd.DataFrame) -> np.ndarray:
    """The position in `strata` of the one that holds the middle of each sample, or -1. A boundary belongs below."""
    holes = pd.factorize(np.concatenate([each["hole_id"].to_numpy(object) for each in (table, strata)]))[0]
    middle = ((table["depth"] + table["depth_to"].fillna(table["depth"])) / 2).to_numpy(float).round(6)
    samples = pd.DataFrame({"hole": holes[: len(table)], "depth": middle}).reset_index(names="sample")
    logs = strata[["depth", "depth_to"]].astype(float).assign(hole=holes[len(table) :], stratum=np.arange(len(strata)))
    samples, logs = (each.dropna(subset="depth").sort_values("depth", kind="stable") for each in (samples, logs))
    found = pd.merge_asof(samples, logs, on="depth", by="hole").dropna(subset="stratum")
    found = found[~(found["depth"] > found["depth_to"])]
    stratum = np.full(len(table), -1)
    stratum[found["sample"]] = found["stratum"]
    return stratum


def kilopascals_in(text: str) -> float:
    """The size of the unit of stress that a header names, or 0."""
    return next((size for unit, size in _KILOPASCALS.items() if re.search(rf"\b({unit})\b", words(text))), 0)


def kilopascals(read: Numbers, size: float) -> np.ndarray:
    """Undrained strengths, from cells in a unit of this size. "<40" is just under 40, and so soft.

    A 0 is no test, and more than the instrument can read is no measure of weakness.
    """
    strength = np.where((read.form == ">") | ~(read.value > 0), np.nan, read.value * size)
    return np.where(read.form == "<", np.fmax(strength - 0.1, strength / 2), strength)


def _consistency(strength: float) -> str:
    return next(name.value for name, limit in _LIMITS.items() if strength < limit)


def with_field_strength(strata: pd.DataFrame, tests: pd.DataFrame) -> tuple[pd.DataFrame, list[str]]:
    """The strata, each with its lowest `undrained_strength`, and split where a test shows a weaker consistency.

    A test that finds soft ground where nothing was logged becomes a stratum of clay.
    """
    if tests.empty:
        return strata, []
    tests = tests.assign(stratum=stratum_of(tests, strata), base=tests["depth_to"].fillna(tests["depth"]))
    tests = tests.sort_values(["depth", "undrained_strength"])
    unlogged = tests[(tests["stratum"] < 0) & (tests["undrained_strength"] < _LIMITS[Consistency.SOFT])]
    tested = tests[tests["stratum"] >= 0].drop_duplicates(["stratum", "depth"])
    found: dict[int, list[tuple[float, float, float]]] = {}
    for at, *test in tested[["stratum", "depth", "base", "undrained_strength"]].itertuples(index=False):
        found.setdefault(at, []).append(tuple(test))
    rows = strata.iloc[list(found)][["depth", "depth_to", "soil", "consistency"]].itertuples(index=False)
    parts = [(at, *part) for (at, own), row in zip(found.items(), rows, strict=True) for part in _parts(row, own)]
    changes = pd.DataFrame(parts, columns=["at", "depth", "depth_to", "consistency", "undrained_strength"])
    changes = changes.astype({"at": int}).set_index("at")
    before = strata.iloc[changes.index]
    split = before.assign(**{name: changes[name].to_numpy() for name in changes})
    softened = split["consistency"].isin(SOFT) & (split["consistency"].to_numpy() != before["consistency"].to_numpy())
    added = _as_strata(unlogged, tests, strata)
    table = pd.concat([strata.drop(index=list(found)), split]).sort_index(kind="stable")
    note = f"Undrained strength was read from {count(len(tests), 'test')}."
    if softer := split.index[softened].nunique():
        note += f" It shows soft or very soft soil in {count(softer, 'stratum', 'strata')} not logged so."
    if len(added):
        note += f" In {count(len(added), 'test')}, it shows soft ground that no log describes."
    return pd.concat([table, added], ignore_index=True), [note]


def _parts(stratum: Any, tests: list[tuple[float, float, float]]) -> list[tuple[float, float, str, float]]:
    """The top, base, consistency and lowest strength of each part of a stratum, from its tests in order of depth."""
    top, base, soil, logged = stratum
    if soil not in (*FINE, ""):
        return [(top, base, logged, min(strength for *_, strength in tests))]
    base = np.inf if np.isnan(base) else base
    middles = sorted((min(max((one[1] + other[0]) / 2, top), base) for one, other in pairwise(tests)))
    parts = []
    for (upper, lower, strength), (start, end) in zip(tests, pairwise([top, *middles, base]), strict=True):
        tested = _consistency(strength)
        # Where the log gives no consistency, nothing says that soft ground ends.
        reach = np.inf if tested in SOFT and not logged else _REACH
        upper = start if upper - reach < start + _SLIVER else upper - reach
        lower = end if lower + reach > end - _SLIVER else lower + reach
        governing = weakest([logged, tested]) if soil or tested in SOFT else logged
        parts += [(start, upper, logged, np.nan), (upper, lower, governing, strength), (lower, end, logged, np.nan)]
    joined = []
    for consistency, run in groupby((part for part in parts if part[1] > part[0]), key=lambda part: part[2]):
        starts, ends, _, strengths = zip(*run, strict=True)
        lowest = min((each for each in strengths if each == each), default=np.nan)
        joined.append((round(starts[0], 3), round(ends[-1], 3) if ends[-1] < np.inf else np.nan, consistency, lowest))
    return joined


def _as_strata(soft: pd.DataFrame, tests: pd.DataFrame, strata: pd.DataFrame) -> pd.DataFrame:
    """A stratum of clay about each `soft` test. It stops halfway to the next test, and at any logged stratum."""
    tests = tests.drop_duplicates(["hole_id", "depth"])
    soft = soft[soft.index.isin(tests.index)]
    top = np.fmax(soft["depth"] - _REACH, (tests["depth"] + tests.groupby("hole_id")["base"].shift())[soft.index] / 2)
    base = np.fmin(soft["base"] + _REACH, (tests["base"] + tests.groupby("hole_id")["depth"].shift(-1))[soft.index] / 2)
    logs = soft[["hole_id", "depth"]].reset_index(names="test").merge(strata, on="hole_id", suffixes=("_test", ""))
    top = np.fmax(
        top, logs[logs["depth_to"] <= logs["depth_test"]].groupby("test")["depth_to"].max().reindex(soft.index)
    )
    base = np.fmin(base, logs[logs["depth"] > logs["depth_test"]].groupby("test")["depth"].min().reindex(soft.index))
    return soft.drop(columns=["stratum", "base"]).assign(
        depth=top.clip(lower=0).round(3),
        depth_to=base.round(3),
        description="Not logged: soft by its undrained strength",
        soil=Soil.CLAY.value,
        consistency=soft["undrained_strength"].map(_consistency).astype(str),
    )
