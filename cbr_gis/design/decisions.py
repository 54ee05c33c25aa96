"""The engineer's decisions on one job: where each lies, what it replaced, and why one no longer applies."""

import math
import re
from collections import defaultdict
from dataclasses import dataclass, replace
from typing import NamedTuple

import numpy as np
import pandas as pd

from cbr_gis.alignment import Alignment, Route
from cbr_gis.chainage import Notation
from cbr_gis.chainage.notation import FOOT
from cbr_gis.chainage.units import METRIC, job_units
from cbr_gis.design.limits import SAME_PLACE, Limits, distances_between, extent
from cbr_gis.errors import InputError
from cbr_gis.ground.runs import typed_table
from cbr_gis.io.decisions_file import Entry, Kind
from cbr_gis.locate.intake import Intake
from cbr_gis.messages import count, listing
from cbr_gis.samples.checks import made_up_names
from cbr_gis.samples.holes import name_key, name_keys
from cbr_gis.samples.kinds import result_text

_SAME_DEPTH = 0.02
_COLUMNS = {
    "kind": str, "entry": int, "route": str, "strip": str, "chainage_from": float, "chainage_to": float,
    "distance_from": float, "distance_to": float, "target": str, "value": str, "replaced": str, "reason": str,
    "by": str, "date": str, "applied": bool, "outcome": str,
}  # fmt: skip


@dataclass(frozen=True, eq=False)
class Decision:
    """An entry of the decisions file, placed on the road. `problem` says what kept any of it from being placed.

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
    problem: str = ""


class Outcome(NamedTuple):
    """What came of a decision on one strip. A rejection also gives its sample's route, chainage and distance."""

    decision: Decision
    strip: str
    applied: bool
    replaced: str = ""
    problem: str = ""
    place: tuple[str, float, float] | None = None


class Decisions:
    """The decisions of a job. A fault in an entry stops the run; one that the data have outgrown is reported."""

    def __init__(self, entries: list[Entry], road: Alignment, limits: Limits, notation: Notation) -> None:
        self._road, self._limits, self._notation = road, limits, notation
        self._all = [self._placed(entry) for entry in entries]
        self._on_route = defaultdict(list)
        for decision in self._all:
            if not math.isnan(decision.start):
                self._on_route[decision.route, decision.entry.kind].append(decision)

    def on(self, route: str, strip: str, kind: Kind) -> list[Decision]:
        """Those of one kind that lie on a route and strip, in the file's order."""
        strips = ("", strip.casefold())
        return [each for each in self._on_route.get((route, kind), []) if each.entry.strip.casefold() in strips]

    @property
    def of_the_ground(self) -> list[str]:
        """The decisions that change the evidence, and so the fit, in a form that can be compared."""
        kinds = (Kind.REJECT, Kind.SOFT_SPOT)
        return [repr(replace(each.entry, where="")) for each in self._all if each.entry.kind in kinds]

    def soft_spots(self, route: str, strip: str) -> pd.DataFrame:
        """The soft spots that the engineer added to a route and strip, or removed from it."""
        spots = self.on(route, strip, Kind.SOFT_SPOT)
        rows = [(each.start, each.end, each.entry.depth, each.entry.reason) for each in spots]
        return typed_table(rows, {"distance_from": float, "distance_to": float, "depth": float, "reason": str})

    def soft_spot_outcomes(self, route: str, strip: str, found: pd.DataFrame) -> list[Outcome]:
        """What was `found` without them, where the engineer decided soft spots."""
        outcomes, units = [], job_units(self._notation)
        for each in self.on(route, strip, Kind.SOFT_SPOT):
            start, end, depth = found[["distance_from", "distance_to", "depth"]].to_numpy(float).T
            shared = (np.minimum(end, each.end) - np.maximum(start, each.start)).clip(0)
            old = f"{units.depth.text(depth[shared > 0].max(initial=0))} deep over {units.length.text(shared.sum())}"
            needless = "no soft spot is found there now" * (not each.entry.depth and not shared.any())
            outcomes.append(Outcome(each, strip, True, old * bool(shared.any()), needless))
        return outcomes

    def accepting(self, warnings: pd.DataFrame) -> tuple[np.ndarray, list[Outcome]]:
        """The engineer's reason for accepting each warning, or "". One with a length must lie wholly in the decision's.

        A warning has a `route`, `strip`, `distance_from`, `distance_to`, `hole` and `sample_id`.
        """
        reasons, outcomes = np.full(len(warnings), "", object), []
        wanted = [each for each in self._all if each.entry.kind is Kind.ACCEPT]
        keys = {name: name_keys(warnings[name].astype(str)) for name in ("hole", "sample_id") if wanted}
        for each in wanted:
            entry, rows = each.entry, pd.Series(True, warnings.index)
            for name, typed in (("hole", entry.hole), ("sample_id", entry.sample)):
                rows &= (keys[name] == name_key(typed)) | (not typed)
            rows &= warnings["route"].isin([each.route, ""]) | (not each.route)
            rows &= warnings["strip"].str.casefold().isin([entry.strip.casefold(), ""]) | (not entry.strip)
            if entry.start:
                rows &= warnings["distance_from"] >= each.start - SAME_PLACE
                rows &= warnings["distance_to"] <= each.end + SAME_PLACE
            reasons[rows.to_numpy()] = entry.reason
            outcomes += [Outcome(each, "", True)] * bool(rows.any())
        return reasons, outcomes

    def reject(self, intake: Intake) -> tuple[Intake, list[Outcome]]:
        """The job without the rejected tests and borrow areas. A hole that is rejected whole loses its log too."""
        wanted = [each for each in self._all if each.entry.kind is Kind.REJECT and not each.problem]
        if not wanted:
            return intake, []
        tests, holes = _Named(intake.table), _Named(intake.holes.assign(sample_id="", strip="", second_place=False))
        results, areas = result_text(intake.table).to_numpy(), name_keys(intake.borrow_areas["name"])
        reasons, logs, refused, outcomes = np.full(len(intake.table), "", object), set[str](), set[str](), []
        for each in wanted:
            whole = not each.entry.sample and not each.entry.strip and math.isnan(each.entry.depth)
            rows, pits = tests.rows_of(each), holes.rows_of(each) if whole else np.empty(0, int)
            if whole and each.entry.hole and (areas == name_key(each.entry.hole)).any():
                refused.add(name_key(each.entry.hole))
                outcomes.append(Outcome(each, "", True, "a borrow area"))
            elif not len(rows) + len(pits):
                problem = "no sample or hole fits it now. Check the name, or delete the decision"
                outcomes.append(Outcome(each, "", False, problem=problem))
            elif len(fitting := tests.holes(rows) | holes.holes(pits)) > 1:
                problem = f'it fits {count(len(fitting), "hole")}. Add its route, or chainage as at = "…"'
                outcomes.append(Outcome(each, "", False, problem=problem))
            else:
                reasons[rows] = each.entry.reason
                logs |= fitting if whole else set()
                place = tests.place(rows[0]) if len(rows) else holes.place(pits[0])
                measured = ", ".join(dict.fromkeys(filter(None, results[rows])))
                outcomes.append(Outcome(each, "", True, f"CBR {measured}" if measured else "no CBR", place=place))

        def off_the_road(table: pd.DataFrame) -> pd.DataFrame:
            return table.assign(distance=table["distance"].mask(table["hole_id"].isin(logs)))

        intake = intake.rejecting(reasons != "", pd.Series(reasons, intake.table.index, str))
        borrow = intake.borrow_areas.assign(rejected=areas.isin(refused))
        rest = {"holes": off_the_road(intake.holes), "strata": off_the_road(intake.strata), "borrow_areas": borrow}
        return replace(intake, **rest), outcomes

    def table(self, outcomes: list[Outcome], strips: list[str]) -> pd.DataFrame:
        """A row for each decision, from what every stage made of it on these strips."""
        rows, spelt, of = [], {strip.casefold(): strip for strip in strips}, defaultdict(list)
        for outcome in outcomes:
            of[outcome.decision.entry.kind, outcome.decision.entry.number].append(outcome)
        for each in self._all:
            entry, own = each.entry, of[each.entry.kind, each.entry.number]
            problems, applied = [each.problem, *(one.problem for one in own)], any(one.applied for one in own)
            if not applied and not any(problems) and entry.kind is Kind.ACCEPT:
                problems = ["no warning fits it now. Check the name or the limits, or delete the decision"]
            elif not applied and not any(problems):
                known = f"the strips are {listing(strips)}" if any(strips) else "the road is not split with --by"
                problems = [f"there is no strip {entry.strip!r}, as {known}"]
            route, place = each.route, (*each.chainages, each.start, each.end)
            if own and own[0].place:
                route, chainage, distance = own[0].place
                place = chainage, chainage, distance, distance
            old = [f"{one.strip}: " * bool(one.strip and not entry.strip) + one.replaced for one in own if one.replaced]
            replaced, problem = ("; ".join(dict.fromkeys(filter(None, texts))) for texts in (old, problems))
            said = each.target, each.value, replaced, entry.reason, entry.by, entry.date
            strip = spelt.get(entry.strip.casefold(), entry.strip)
            rows.append((entry.kind.value, entry.number, route, strip, *place, *said, applied, problem))
        return typed_table(rows, _COLUMNS)

    def _placed(self, entry: Entry) -> Decision:
        low, high = (self._chainage(entry, text) for text in (entry.start or entry.at, entry.end or entry.at))
        replaces = self._chainage(entry, entry.replaces)
        if entry.start and not high - low >= SAME_PLACE:
            raise InputError(f"{entry.where} runs from {entry.start} to {entry.end}. Give the lower chainage first.")
        if entry.kind is Kind.SOFT_SPOT and job_units(self._notation) is not METRIC and _may_be_feet(entry):
            depth = f"{entry.depth:g}"
            raise InputError(
                f'{entry.where}: this job is in feet, so depth = {depth} could be feet or metres. Write "{depth} ft" '
                f'or "{depth} m", with the quotes.'
            )
        decision = Decision(entry, *self._words(entry, low, high), entry.route, (low, high))
        if entry.route and self._road.find(entry.route) is None:
            return replace(decision, problem=f"this job has no route {entry.route!r}")
        if entry.kind in (Kind.REJECT, Kind.ACCEPT) and not entry.start:
            by_row = bool(re.fullmatch(r"row \d+", entry.sample)) and entry.kind is Kind.REJECT
            problem = 'a row number moves with new data. Name the test by at = "…" and depth' * by_row
            return replace(decision, route=entry.route and self._road.route(entry.route).name, problem=problem)
        if not entry.route and len(self._road.routes) > 1:
            example = self._road.routes[0].name
            raise InputError(f'{entry.where} could be on any route. Name one, as in route = "{example}".')
        route = self._road.route(entry.route) if entry.route else self._road.routes[0]
        start, end, problem = self._measured(low, high, route)
        moved = float(route.distance_at(replaces))
        return replace(decision, route=route.name, start=start, end=end, replaces=moved, problem=problem)

    def _measured(self, low: float, high: float, route: Route) -> tuple[float, float, str]:
        """The distances of two chainages, as far as they lie within the limits, and any problem with them."""
        (first, last), (start, end), problems = self._limits[route.name], distances_between(route, low, high), []
        if math.isnan(start):
            return start, end, f"it is not on route {route.name}, {extent(route, self._notation)}"
        if (np.isfinite(route.stationing.distances_at([low, high])).sum(axis=1) > 1).any() and low < high:
            problems.append("a station equation repeats its chainage, so it covers both places")
        elif low == high and end - start > 2 * SAME_PLACE:
            problems.append("a station equation repeats its chainage, so it is at the first place")
        start, end = max(start, first), min(start if low == high else end, last)
        if end - start < SAME_PLACE * (low < high):
            return math.nan, math.nan, "it is outside the length that is mapped"
        reached = float(route.chainage_at(start)), float(route.chainage_at(end, "back"))
        if low < high and (reached[0] > low + SAME_PLACE or reached[1] < high - SAME_PLACE):
            problems.append(f"only {' to '.join(map(self._notation.format, reached))} is mapped")
        return start, end, "; ".join(problems)

    def _chainage(self, entry: Entry, text: str) -> float:
        try:
            return self._notation.parse(text) if text else math.nan
        except InputError as error:
            raise InputError(f"{entry.where}: {error}") from error

    def _words(self, entry: Entry, low: float, high: float) -> tuple[str, str]:
        """What a decision is about, and what it sets."""
        at, units = self._notation.format(low), job_units(self._notation)
        depth, length = f"{units.depth.text(entry.depth)} deep", at and f"{at} to {self._notation.format(high)}"
        match entry.kind:
            case Kind.REJECT:
                parts = entry.sample or entry.hole, at and f"at {at}", depth * math.isfinite(entry.depth)
                return ", ".join(filter(None, parts)), "rejected"
            case Kind.ACCEPT:
                return ", ".join(filter(None, (entry.sample or entry.hole, length))), "accepted"
            case Kind.BOUNDARY:
                return at, f"boundary at {at}"
            case Kind.ADOPT:
                return length, f"CBR {entry.cbr:g}"
            case Kind.TREAT:
                thickness = units.thickness.text(entry.thickness) * math.isfinite(entry.thickness)
                return length, ", ".join(
                    filter(None, (entry.treatment, thickness, entry.source and f"from {entry.source}"))
                )
        return length, depth if entry.depth else "no soft spot"


def _may_be_feet(entry: Entry) -> bool:
    """Whether a depth has no unit, and is not feet that QGIS has turned into metres, as 0.9144 is."""
    tenths = entry.depth / FOOT * 10
    converted = round(entry.depth, 2) != entry.depth or abs(tenths - round(tenths)) < 1e-3
    return not entry.depth_unit and not converted


class _Named:
    """Finds the rows of a table of samples or holes that a rejection names."""

    def __init__(self, table: pd.DataFrame) -> None:
        names = ("sample_id", "hole", "hole_id", "route", "strip", "chainage", "distance", "depth", "second_place")
        self._column = {name: table[name].to_numpy() for name in names}
        self._rows = {name: table.groupby(name_keys(table[name])).indices for name in ("sample_id", "hole")}
        if table["sample_id"].str.endswith(" ft").any():
            # A name that was made up from a depth may have been stored in metres.
            self._rows["sample_id"] = (
                table.groupby(name_keys(made_up_names(table, METRIC))).indices | self._rows["sample_id"]
            )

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
