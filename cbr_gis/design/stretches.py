"""From/to schedules of weak ground, tidied to a length that can be built, each with its reason."""

from collections import namedtuple
from operator import attrgetter
from typing import Any

import numpy as np
import pandas as pd

from cbr_gis.chainage import Notation
from cbr_gis.chainage.units import job_units
from cbr_gis.corridor.profile import Evidence, RouteProfile
from cbr_gis.design.findings import NAMED_BY, Source, listed, named
from cbr_gis.design.runs import runs, tidy, too_short, touched
from cbr_gis.design.tables import typed_table
from cbr_gis.settings import Settings
from cbr_gis.stats.flagging import LIKELY, POSSIBLE, Level, is_flagged, least_flagged

# Metres beyond a stretch within which every hole may explain it.
_NEAR = 50.0
_ENOUGH_STEPS = 5000
_LEVELS = ("", Level.POSSIBLE.value, Level.LIKELY.value)
_TYPES = dict.fromkeys(("distance_from", "distance_to", "length"), float) | {"level": str, "basis": str}
_TYPES |= {"max_prob_low": float, "min_cbr": float, "min_result": str, "reason": str}
_FIELDS = (*NAMED_BY, "distance", "lowest", "weak", "suspect", "rank")
_Row = namedtuple("_Row", _FIELDS)  # type: ignore[misc]


def with_ranks(found: pd.DataFrame) -> pd.DataFrame:
    """The findings, with which of them a stretch `counts`, which are `suspect`, and their `rank` from the weakest.

    What is suspect may be weak though no result proves it, and must not be averaged away by firmer ground around it.
    """
    untested = found["lowest"].isna() & ~found["stripped"]
    keys = found["predicted"], ~found["bounded"], found["lowest"], ~found["weak"]
    return found.assign(
        counts=found["in_window"] & found["own"] & ((found["source"] == Source.SAMPLE) | found["very_soft"]),
        suspect=found["bounded"] | (untested & ((found["prob_low"] >= LIKELY) | found["very_soft"])),
        rank=np.argsort(np.lexsort([each.to_numpy(float) for each in keys])),
    )


def find_stretches(
    profile: RouteProfile, found: pd.DataFrame, spots: pd.DataFrame, settings: Settings, notation: Notation
) -> pd.DataFrame:
    """The weak stretches of one route and strip.

    They do not overlap. One that is too short grows, or merges with a worse neighbour; none is dropped. A weak result
    and a soft spot are always likely weak. Ground that is only unsampled is left to be counted as that.

    Parameters
    ----------
    profile : RouteProfile
    found : DataFrame
        The strip's `findings`.
    spots : DataFrame
        Its soft spots.
    settings : Settings
    notation : Notation
        For the reasons.
    """
    edges, prob_low = profile.edges, profile.distribution.cdf(settings.threshold)
    rows = found[found["counts"]]
    reach = np.nan_to_num(rows["span"].to_numpy(float)) / 2
    distance = rows["distance"].to_numpy(float)
    first, last = distance - reach, distance + reach
    weak, suspect = rows["weak"].to_numpy(bool), rows["suspect"].to_numpy(bool)
    soft = touched(edges, spots["distance_from"].to_numpy(float), spots["distance_to"].to_numpy(float))
    likely = (prob_low >= LIKELY) | soft | touched(edges, first[weak], last[weak])
    possible = is_flagged(prob_low, _ordinary_chance(profile, settings)) & (profile.evidence != Evidence.UNSAMPLED)
    level = _levels(likely, possible | touched(edges, first[suspect], last[suspect]), edges, settings.min_stretch)

    records: list[Any] = list(map(_Row._make, zip(*(rows[name].tolist() for name in _FIELDS), strict=True)))
    stretches = []
    reasons, widest = _Reasons(profile, records, spots, notation), reach.max(initial=0) + 1e-6
    for start, end in sorted(runs(level == 1) + runs(level == 2)):
        low, high, worst = edges[start], edges[end], prob_low[start:end].max()
        near = range(*np.searchsorted(distance, [low - widest, high + widest]))
        inside = sorted((records[at] for at in near if last[at] >= low and first[at] <= high), key=attrgetter("rank"))
        lowest = inside[0] if inside and inside[0].result else None
        basis = "predicted" if lowest is None or not lowest.weak else "both" if worst >= LIKELY else "measured"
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
        self.distance = np.array([row.distance for row in self.records], float)
        self.spot_starts, self.spot_reasons = spots["distance_from"].to_numpy(float), spots["reason"].tolist()

    def __call__(self, start: int, end: int, inside: list[Any]) -> str:
        low, high = self.profile.edges[[start, end]]
        soft = self.spot_reasons[slice(*np.searchsorted(self.spot_starts, [low - 1e-6, high - 1e-6]))]
        lead = "Soft spot" if len(soft) == 1 else f"{len(soft)} soft spots, the first"
        parts = [f"{lead}: {reason.rstrip('.')}" for reason in soft[:1]]
        causes = [row for row in inside if row.weak]
        if not causes and not soft:
            causes = [row for row in inside if row.suspect]
        if causes := [row for row in causes if not soft or named(row, self.units) not in soft[0]]:
            parts.append(listed(causes, self.units))
        if not parts:
            parts.append(self._around(low, high))
        if gaps := runs(self.profile.evidence[start:end] == Evidence.UNSAMPLED):
            first, last = max(gaps, key=lambda gap: gap[1] - gap[0])
            ends = self.profile.route.chainage_at(self.profile.edges[[start + first, start + last]])
            parts.append("Unsampled from {} to {}".format(*map(self.notation.format, ends)))
        return ". ".join(parts) + "."

    def _around(self, low: float, high: float) -> str:
        """The weakest of what was found in a stretch and in the nearest holes on either side."""
        if not self.records:
            return "No sample in the depth window"
        first, last = np.searchsorted(self.distance, [low - _NEAR, high + _NEAR])
        ends = self.distance[[max(first - 1, 0), min(last, len(self.records) - 1)]]
        rows = self.records[np.searchsorted(self.distance, ends[0]) : np.searchsorted(self.distance, ends[1], "right")]
        rows.sort(key=lambda row: row.lowest if row.result else row.predicted if row.predicted > 0 else np.inf)
        return f"Predicted from {listed(rows, self.units, 2)}"
