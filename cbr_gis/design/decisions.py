"""The engineer's decisions on one job: where each lies, what it replaced, and why one no longer applies."""

import math
import re
from collections import defaultdict
from dataclasses import dataclass, field, replace

import numpy as np
import pandas as pd

from cbr_gis.alignment import Alignment, Route
from cbr_gis.chainage import Notation
from cbr_gis.chainage.units import job_units
from cbr_gis.corridor.profile import RouteProfile
from cbr_gis.design.limits import SAME_PLACE, Limits, distances_between, extent
from cbr_gis.design.tables import typed_table
from cbr_gis.errors import InputError
from cbr_gis.io.decisions_file import Entry, Kind
from cbr_gis.locate.intake import Intake
from cbr_gis.messages import count, listing
from cbr_gis.samples.holes import name_key, name_keys
from cbr_gis.samples.kinds import result_text

_SAME_DEPTH = 0.02
_COLUMNS = {
    "kind": str, "entry": int, "route": str, "strip": str, "chainage_from": float, "chainage_to": float,
    "distance_from": float, "distance_to": float, "target": str, "value": str, "replaced": str, "reason": str,
    "by": str, "date": str, "applied": bool, "outcome": str,
}  # fmt: skip


@dataclass(eq=False)
class Decision:
    """An entry of the decisions file, placed on the road. The stage that applies it records what came of it.

    `start` and `end` are distances, and so is `replaces`, the boundary that it moves.
    """

    entry: Entry
    target: str
    value: str = ""
    route: str = ""
    chainages: tuple[float, float] = (math.nan, math.nan)
    start: float = math.nan
    end: float = math.nan
    replaces: float = math.nan
    applied: bool = False
    replaced: list[str] = field(default_factory=list)
    outcomes: list[str] = field(default_factory=list)

    def record(self, strip: str, replaced: str) -> None:
        """Mark it as applied to a strip, in place of a figure."""
        self.applied = True
        self.replaced.append(f"{strip}: {replaced}" if strip and replaced and not self.entry.strip else replaced)


class Decisions:
    """The decisions of a job. A fault in an entry stops the run; one that the data have outgrown is reported."""

    def __init__(self, entries: list[Entry], road: Alignment, limits: Limits, notation: Notation) -> None:
        self._road, self._limits, self._notation = road, limits, notation
        self._all = [self._placed(entry) for entry in entries]
        self._on_route = defaultdict(list)
        for decision in self._all:
            if not math.isnan(decision.start):
                self._on_route[decision.route, decision.entry.kind].append(decision)

    def on(self, profile: RouteProfile, kind: Kind) -> list[Decision]:
        """Those of one kind that lie on a route and strip, in the file's order."""
        strips = ("", profile.strip.casefold())
        return [each for each in self._on_route[profile.route.name, kind] if each.entry.strip.casefold() in strips]

    def soft_spots(self, profile: RouteProfile) -> pd.DataFrame:
        """The soft spots that the engineer added to a route and strip."""
        rows = [
            (each.start, each.end, each.entry.depth, each.entry.reason) for each in self.on(profile, Kind.SOFT_SPOT)
        ]
        types = {"distance_from": float, "distance_to": float, "depth": float, "reason": str}
        return typed_table(rows, types)

    def record_soft_spots(self, profile: RouteProfile, found: pd.DataFrame) -> None:
        """Note what was `found` without them where the engineer added soft spots."""
        start, end, depth = found[["distance_from", "distance_to", "depth"]].to_numpy(float).T
        units = job_units(self._notation)
        for each in self.on(profile, Kind.SOFT_SPOT):
            shared = (np.minimum(end, each.end) - np.maximum(start, each.start)).clip(0)
            deepest = units.depth.text(depth[shared > 0].max(initial=0))
            each.record(profile.strip, f"{deepest} deep over {units.length.text(shared.sum())}" if shared.any() else "")

    def reject(self, intake: Intake) -> Intake:
        """The samples with the rejected tests set aside. A hole that is rejected whole loses its log too."""
        wanted = [each for each in self._all if each.entry.kind is Kind.REJECT and not each.outcomes]
        if not wanted:
            return intake
        tests, holes = _Named(intake.table), _Named(intake.holes.assign(sample_id="", strip="", second_place=False))
        results = result_text(intake.table).to_numpy()
        reasons, logs = np.full(len(intake.table), "", object), set[str]()
        for each in wanted:
            whole = not each.entry.sample and not each.entry.strip and math.isnan(each.entry.depth)
            rows, pits = tests.rows_of(each), holes.rows_of(each) if whole else np.empty(0, int)
            if not len(rows) + len(pits):
                each.outcomes.append("no sample or hole fits it now. Check the name, or delete the decision")
            elif len(fitting := tests.holes(rows) | holes.holes(pits)) > 1:
                each.outcomes.append(f'it fits {count(len(fitting), "hole")}. Add its route, or chainage as at = "…"')
            else:
                reasons[rows] = each.entry.reason
                logs |= fitting if whole else set()
                each.route, chainage, each.start = tests.place(rows[0]) if len(rows) else holes.place(pits[0])
                each.chainages, each.end = (chainage, chainage), each.start
                measured = ", ".join(dict.fromkeys(filter(None, results[rows])))
                each.record("", f"CBR {measured}" if measured else "no CBR")

        def off_the_road(table: pd.DataFrame) -> pd.DataFrame:
            return table.assign(distance=table["distance"].mask(table["hole_id"].isin(logs)))

        intake = intake.rejecting(reasons != "", pd.Series(reasons, intake.table.index, str))
        return replace(intake, holes=off_the_road(intake.holes), strata=off_the_road(intake.strata))

    def table(self, strips: list[str]) -> pd.DataFrame:
        """A row for each decision, once every stage has run on these strips."""
        rows, spelt = [], {strip.casefold(): strip for strip in strips}
        for each in self._all:
            entry, outcomes = each.entry, each.outcomes
            if not each.applied and not outcomes:
                known = f"the strips are {listing(strips)}" if any(strips) else "the road is not split with --by"
                outcomes = [f"there is no strip {entry.strip!r}, as {known}"]
            place = each.route, spelt.get(entry.strip.casefold(), entry.strip), *each.chainages, each.start, each.end
            replaced, outcome = ("; ".join(dict.fromkeys(filter(None, texts))) for texts in (each.replaced, outcomes))
            said = each.target, each.value, replaced, entry.reason, entry.by, entry.date
            rows.append((entry.kind.value, entry.number, *place, *said, each.applied, outcome))
        return typed_table(rows, _COLUMNS)

    def _placed(self, entry: Entry) -> Decision:
        low, high = (self._chainage(entry, text) for text in (entry.start or entry.at, entry.end or entry.at))
        replaces = self._chainage(entry, entry.replaces)
        if entry.start and not high - low >= SAME_PLACE:
            raise InputError(f"{entry.where} runs from {entry.start} to {entry.end}. Give the lower chainage first.")
        decision = Decision(entry, *self._words(entry, low, high), entry.route, (low, high))
        if entry.route and self._road.find(entry.route) is None:
            decision.outcomes.append(f"this job has no route {entry.route!r}")
        elif entry.kind is Kind.REJECT:
            decision.route = entry.route and self._road.route(entry.route).name
            if re.fullmatch(r"row \d+", entry.sample):
                decision.outcomes.append('a row number moves with new data. Name the test by at = "…" and depth')
        elif not entry.route and len(self._road.routes) > 1:
            example = self._road.routes[0].name
            raise InputError(f'{entry.where} could be on any route. Name one, as in route = "{example}".')
        else:
            route = self._road.route(entry.route) if entry.route else self._road.routes[0]
            decision.route, decision.replaces = route.name, float(route.distance_at(replaces))
            self._measure(decision, route)
        return decision

    def _measure(self, decision: Decision, route: Route) -> None:
        """Give a decision its distances, as far as it lies within the limits."""
        (low, high), (first, last) = decision.chainages, self._limits[route.name]
        start, end = distances_between(route, low, high)
        if math.isnan(start):
            decision.outcomes.append(f"it is not on route {route.name}, {extent(route, self._notation)}")
            return
        if (np.isfinite(route.stationing.distances_at([low, high])).sum(axis=1) > 1).any() and low < high:
            decision.outcomes.append("a station equation repeats its chainage, so it covers both places")
        elif low == high and end - start > 2 * SAME_PLACE:
            decision.outcomes.append("a station equation repeats its chainage, so it is at the first place")
        start, end = max(start, first), min(start if low == high else end, last)
        if end - start < SAME_PLACE * (low < high):
            decision.outcomes.append("it is outside the length that is mapped")
            return
        decision.start, decision.end = start, end
        reached = float(route.chainage_at(start)), float(route.chainage_at(end, "back"))
        if low < high and (reached[0] > low + SAME_PLACE or reached[1] < high - SAME_PLACE):
            decision.outcomes.append(f"only {' to '.join(map(self._notation.format, reached))} is mapped")

    def _chainage(self, entry: Entry, text: str) -> float:
        try:
            return self._notation.parse(text) if text else math.nan
        except InputError as error:
            raise InputError(f"{entry.where}: {error}") from error

    def _words(self, entry: Entry, low: float, high: float) -> tuple[str, str]:
        """What a decision is about, and what it sets."""
        at, depth = self._notation.format(low), job_units(self._notation).depth.text(entry.depth)
        match entry.kind:
            case Kind.REJECT:
                parts = entry.sample or entry.hole, at and f"at {at}", f"{depth} deep" * math.isfinite(entry.depth)
                return ", ".join(filter(None, parts)), "rejected"
            case Kind.BOUNDARY:
                return at, f"boundary at {at}"
        return f"{at} to {self._notation.format(high)}", (
            f"CBR {entry.cbr:g}" if entry.kind is Kind.ADOPT else f"{depth} deep"
        )


def record_adoptions(
    adoptions: list[Decision],
    strip: str,
    before: tuple[np.ndarray, np.ndarray],
    after: tuple[np.ndarray, list[Decision | None]],
) -> None:
    """Note the design CBRs that each adopted one replaced, and where a later decision overrode it.

    `before` has the boundaries and design CBRs without them, and `after` the boundaries and each section's decision.
    """
    (bounds, design), kept = before, defaultdict[Decision | None, float](float)
    for setting, length in zip(after[1], np.diff(after[0]), strict=True):
        kept[setting] += length
    for each in adoptions:
        if kept[each]:
            shared = np.minimum(bounds[1:], each.end) - np.maximum(bounds[:-1], each.start)
            old = design[shared >= min(SAME_PLACE, shared.max())]
            each.record(strip, f"CBR {old.min():g}" + f" to {old.max():g}" * bool(old.max() > old.min()))
        if not kept[each] or kept[each] < each.end - each.start - 2 * SAME_PLACE:
            part, where = "part" if kept[each] else "all", f" on strip {strip}" if strip else ""
            each.outcomes.append(f"a later decision adopts another CBR over {part} of it{where}")


class _Named:
    """Finds the rows of a table of samples or holes that a rejection names."""

    def __init__(self, table: pd.DataFrame) -> None:
        names = ("sample_id", "hole", "hole_id", "route", "strip", "chainage", "distance", "depth", "second_place")
        self._column = {name: table[name].to_numpy() for name in names}
        self._rows = {name: table.groupby(name_keys(table[name])).indices for name in ("sample_id", "hole")}

    def rows_of(self, decision: Decision) -> np.ndarray:
        """A name is matched however it is spelt, unless some row has the very spelling."""
        entry, column, rows = decision.entry, self._column, None
        for name, typed in (("sample_id", entry.sample), ("hole", entry.hole)):
            if typed:
                named = self._rows[name].get(name_key(typed), np.empty(0, int))
                if name == "sample_id" and (exact := column[name][named] == typed).any():
                    named = named[exact]
                rows = named if rows is None else np.intersect1d(rows, named)
        rows = np.arange(len(column["hole"])) if rows is None else rows
        if entry.at:
            rows = rows[np.abs(column["chainage"][rows] - decision.chainages[0]) <= SAME_PLACE]
        if entry.strip:
            rows = rows[np.isin(column["strip"][rows], ["", entry.strip.lower()])]
        if math.isfinite(entry.depth):
            rows = rows[np.abs(column["depth"][rows] - entry.depth) <= _SAME_DEPTH]
        return rows[np.isin(column["route"][rows], ["", decision.route])] if decision.route else rows

    def holes(self, rows: np.ndarray) -> set[str]:
        """The holes of these rows. A result that is mapped at two places is from one hole."""
        return set(self._column["hole_id"][rows[~self._column["second_place"][rows]]])

    def place(self, row: int) -> tuple[str, float, float]:
        """The route, chainage and distance of a row."""
        return self._column["route"][row], self._column["chainage"][row], self._column["distance"][row]
