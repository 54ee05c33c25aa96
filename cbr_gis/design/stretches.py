"""From/to schedules of weak ground, each with its reason; and the weak results that lie in none of them."""

from collections import namedtuple
from operator import attrgetter
from typing import Any

import numpy as np
import pandas as pd

from cbr_gis.chainage import Notation
from cbr_gis.chainage.units import job_units
from cbr_gis.corridor.evidence import Evidence
from cbr_gis.corridor.profile import RouteProfile
from cbr_gis.ground.extents import REACH, halfway
from cbr_gis.ground.findings import NAMED_BY, Source, listed, named
from cbr_gis.ground.runs import holding, runs, tidy, too_short, touched, typed_table
from cbr_gis.ground.soils import Unit
from cbr_gis.samples.kinds import is_weak, lowest_results, result_text
from cbr_gis.samples.schema import Status
from cbr_gis.settings import Settings
from cbr_gis.stats.flagging import LIKELY, POSSIBLE, Level, is_flagged, least_flagged

_ENOUGH_STEPS = 5000
_LEVELS = ("", Level.POSSIBLE.value, Level.LIKELY.value)
_TYPES = dict.fromkeys(("distance_from", "distance_to", "length"), float) | {"level": str, "basis": str}
_TYPES |= {"max_prob_low": float, "min_cbr": float, "min_result": str, "reason": str}
_FIELDS = (*NAMED_BY, "predicted", "distance", "lowest", "weak", "suspect", "rank")
_Row = namedtuple("_Row", _FIELDS)  # type: ignore[misc]
# What should have been on the map comes before what lies beyond its limits, or below it.
_UNMAPPED_ORDER = {Status.SET_ASIDE: 0, Status.USED: 1, Status.TRAINING_ONLY: 2}


def find_stretches(
    profile: RouteProfile, evidence: dict[str, np.ndarray], spots: pd.DataFrame, settings: Settings, notation: Notation
) -> pd.DataFrame:
    """The weak stretches of one route and strip.

    They do not overlap. One that is too short grows, or merges with a worse neighbour; none is dropped. A weak result
    and a soft spot are always likely weak. Ground that is only unsampled is left to be counted as that.

    Parameters
    ----------
    profile : RouteProfile
    evidence : dict
        The strip's `design_evidence`.
    spots : DataFrame
        Its soft spots.
    settings : Settings
    notation : Notation
        For the reasons.
    """
    edges, prob_low = profile.edges, profile.distribution.cdf(settings.threshold)
    logged = (evidence["unit"] == Unit.VERY_SOFT) | (evidence["unit"] == Unit.SOFT)
    rows = {name: values[(evidence["source"] == Source.SAMPLE) | logged] for name, values in evidence.items()}
    # What may be weak, though no result proves it, must not be averaged away by firmer ground around it.
    untested = np.isnan(rows["lowest"]) & ~rows["stripped"]
    suspect = rows["bounded"] | (untested & ((rows["prob_low"] >= LIKELY) | (rows["source"] == Source.LOG)))
    weak, distance, reach = rows["weak"], rows["distance"], np.nan_to_num(rows["span"]) / 2
    rank = np.argsort(np.lexsort([rows["predicted"], ~rows["bounded"], rows["lowest"], ~weak]))
    rows, first, last = rows | {"suspect": suspect, "rank": rank}, distance - reach, distance + reach
    soft = touched(edges, spots["distance_from"].to_numpy(float), spots["distance_to"].to_numpy(float))
    likely = (prob_low >= LIKELY) | soft | touched(edges, first[weak], last[weak])
    # A weak result speaks for the road halfway to the next holes, whatever the model makes of it.
    back, on = halfway(evidence["distance"], distance[weak])
    wide = on - back >= 3 * settings.min_stretch  # else it adds only slivers to the likely stretch
    around = touched(edges, back[wide], on[wide])
    possible = (is_flagged(prob_low, _ordinary_chance(profile, settings)) | around) & (
        profile.evidence != Evidence.UNSAMPLED
    )
    level = _levels(likely, possible | touched(edges, first[suspect], last[suspect]), edges, settings.min_stretch)

    records: list[Any] = list(map(_Row._make, zip(*(rows[name].tolist() for name in _FIELDS), strict=True)))
    stretches = []
    reasons, widest = _Reasons(profile, records, spots, notation), reach.max(initial=0) + 1e-6
    for start, end in sorted(runs(level == 1) + runs(level == 2)):
        low, high, worst = edges[start], edges[end], prob_low[start:end].max()
        near = range(*distance.searchsorted([low - widest, high + widest]))
        inside = sorted((records[at] for at in near if last[at] >= low and first[at] <= high), key=attrgetter("rank"))
        lowest = inside[0] if inside and inside[0].result else None
        basis = "logged" if soft[start:end].any() else "predicted"
        if lowest and lowest.weak:
            basis = "both" if worst >= LIKELY else "measured"
        result = (lowest.lowest or np.nan, lowest.result) if lowest else (np.nan, "")
        reason = reasons(start, end, inside)
        stretches.append((low, high, high - low, _LEVELS[level[start]], basis, worst, *result, reason))
    return typed_table(stretches, _TYPES)


def scatter_note(profiles: list[RouteProfile], settings: Settings) -> str:
    """A sentence for a job whose ordinary scatter alone would flag it as possibly weak; otherwise ""."""
    usual = max(_ordinary_chance(profile, settings) for profile in profiles)
    if usual < POSSIBLE:
        return ""
    return (
        f"Ordinary scatter puts about {usual:.0%} of results below CBR {settings.threshold:g}, even where no pit shows "
        f"weak ground. The design CBR allows for that, so ground is flagged only from a "
        f"chance of {least_flagged(usual):.0%}."
    )


def _ordinary_chance(profile: RouteProfile, settings: Settings) -> float:
    """The chance of weak ground far from any pit, or along most of the road if a few weak lengths have raised that."""
    every = max(1, len(profile.remaining) // _ENOUGH_STEPS)
    along = np.median(profile.remaining[::every].cdf(settings.threshold))
    return float(min(profile.usual.cdf(settings.threshold)[0], along))


def _levels(likely: np.ndarray, possible: np.ndarray, edges: np.ndarray, shortest: float) -> np.ndarray:
    """The position in `_LEVELS` of each step, once tidied."""
    likely = tidy(likely, np.ones(len(likely), bool), edges, shortest)
    possible = tidy(possible & ~likely, ~likely, edges, shortest)
    level = np.where(likely, 2, possible)
    for start, end in runs(possible):
        # It had no room to grow, between a likely stretch and the end of the road.
        if too_short(edges, start, end, shortest) and likely.any():
            level[start:end] = 2
    return level


class _Reasons:
    """Says why a stretch is flagged, from the findings in order of distance."""

    def __init__(self, profile: RouteProfile, records: list[Any], spots: pd.DataFrame, notation: Notation) -> None:
        self.profile, self.records, self.notation, self.units = profile, records, notation, job_units(notation)
        self.unsampled = profile.evidence == Evidence.UNSAMPLED
        self.distance = np.array([row.distance for row in self.records], float)
        self.spot_starts, self.spot_reasons = spots["distance_from"].to_numpy(float), spots["reason"].tolist()

    def __call__(self, start: int, end: int, inside: list[Any]) -> str:
        low, high = self.profile.edges[[start, end]]
        soft = self.spot_reasons[slice(*self.spot_starts.searchsorted([low - 1e-6, high - 1e-6]))]
        lead = "Soft spot" if len(soft) == 1 else f"{len(soft)} soft spots, the first"
        parts = [f"{lead}: {reason.rstrip('.')}" for reason in soft[:1]]
        causes = [row for row in inside if row.weak]
        if not causes and not soft:
            causes = [row for row in inside if row.suspect]
        if causes := [row for row in causes if not soft or named(row, self.units) not in soft[0]]:
            parts.append(listed(causes, self.units))
        if not parts:
            parts.append(self._around(low, high))
        if gaps := runs(self.unsampled[start:end]):
            first, last = max(gaps, key=lambda gap: gap[1] - gap[0])
            ends = self.profile.route.chainage_at(self.profile.edges[[start + first, start + last]])
            parts.append("Unsampled from {} to {}".format(*map(self.notation.format, ends)))
        return ". ".join(parts) + "."

    def _around(self, low: float, high: float) -> str:
        """The weakest of what was found in a stretch and in the nearest holes on either side."""
        if not self.records:
            return "No sample in the depth window"
        first, last = self.distance.searchsorted([low - REACH, high + REACH])
        ends = self.distance[[max(first - 1, 0), min(last, len(self.records) - 1)]]
        rows = self.records[self.distance.searchsorted(ends[0]) : self.distance.searchsorted(ends[1], "right")]
        rows.sort(key=lambda row: row.lowest if row.result else row.predicted if row.predicted > 0 else np.inf)
        return f"Predicted from {listed(rows, self.units, 2)}"


def weak_unmapped(samples: pd.DataFrame, stretches: pd.DataFrame, settings: Settings) -> pd.DataFrame:
    """The name, place, `result` and `reason` of each weak result that lies in no stretch.

    Parameters
    ----------
    samples : DataFrame
        Every row that was read, whatever its status.
    stretches : DataFrame
        `route`, `strip`, `distance_from` and `distance_to` of the job's stretches, in order along each strip.
    settings : Settings
        For the threshold.
    """
    weak = samples[is_weak(samples, settings.threshold) & ~samples["second_place"] & (samples["borrow_area"] == "")]
    distance, strips, rows_on = (
        weak["distance"].to_numpy(float),
        weak["strip"].to_numpy(),
        weak.groupby("route").indices,
    )
    mapped = np.zeros(len(weak), bool)
    for (route, strip), own in stretches.groupby(["route", "strip"]):
        rows = rows_on.get(route, np.empty(0, int))
        inside = holding(own, distance[rows]) >= 0
        mapped[rows] |= inside & ((strips[rows] == strip) | (strips[rows] == "") | (strip == ""))
    lost = weak[~mapped]
    order = lost["status"].map(_UNMAPPED_ORDER), lowest_results(lost).mask(lost["too_soft"], 0)
    lost = lost.iloc[np.lexsort(order[::-1])]
    # Any other row has a note that says why it is not used.
    reason = lost["note"].mask(lost["status"] == Status.USED, "outside the limits of the map")
    table = lost[["sample_id", "hole", "source", "row", "route", "strip", "distance"]].assign(
        result=result_text(lost), reason=reason
    )
    return table.reset_index(drop=True)
