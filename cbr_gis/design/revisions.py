"""What has changed since the last issue, how far each change reaches, and so which lengths are held as issued.

An adopted CBR or a decided treatment frees only its own length, and a boundary the sections on each side. Evidence
frees its section, except for any long remainder that lies nearer to evidence which has not changed. The rest is held,
and `works.issued` then holds what is built on it.
"""

from collections.abc import Mapping
from dataclasses import dataclass, field
from enum import StrEnum
from typing import Any, NamedTuple

import numpy as np
import pandas as pd

from cbr_gis.alignment import Route
from cbr_gis.chainage import round_interval
from cbr_gis.design.brief import Brief
from cbr_gis.design.comparison import Line, Tables, renamed
from cbr_gis.design.figures import Basis
from cbr_gis.design.limits import SAME_PLACE
from cbr_gis.design.sections import Held
from cbr_gis.errors import InputError
from cbr_gis.ground.runs import middles, runs
from cbr_gis.io.decisions_file import Kind
from cbr_gis.io.result_file import TESTS, Previous, as_stored
from cbr_gis.locate.intake import Intake
from cbr_gis.messages import listing
from cbr_gis.samples.holes import name_keys
from cbr_gis.samples.schema import Status

REDESIGNING = (
    "design_rule", "rules", "design_percentile", "design_from", "depth", "by", "compaction", "method", "model",
    "same_ground", "covariate", "covariate_field", "sectioning", "min_section",
)  # fmt: skip
"""Settings that change what a design CBR means, or how it is found. With another of these, nothing is held."""
THICKENING = ("treatment", "target_cbr", "proof_tested", "remedy_factor", "pavement", "threshold", "fill_cbr")
"""With another of these, a held design CBR gets its treatment and its material afresh."""
LEAST_REMAINDER = 2.0
"""In shortest sections: what must be left of a section for that part to be held."""
_OF_A_LENGTH = (Kind.ADOPT, Kind.TREAT)
_DECIDED = {
    "reject": "to reject {target}",
    "boundary": "to put a boundary at {target}",
    "adopt": "to adopt {value} from {target}",
    "soft_spot": "on soft ground from {target}: {value}",
    "treat": "on treatment from {target}: {value}",
}
_ENDS = ["distance_from", "distance_to"]
_CAUSES = ["route", "strip", "cause", "name", "distance_from", "distance_to"]


class Cause(StrEnum):
    """Why a length is designed afresh, in words that its name follows."""

    EVIDENCE = "New or changed evidence at"
    WITHDRAWN = "Evidence withdrawn at"
    MOVED = "A new chainage for"
    DECISION = "The decision"
    UNDONE = "Withdrawal of the decision"
    ROAD = "A change in"


class _Change(NamedTuple):
    """A change between two distances. `kind` is that of a decision."""

    cause: str
    name: str
    start: float
    end: float
    kind: str = ""


@dataclass(frozen=True, eq=False)
class Revision:
    """A job against its last issue. `causes` has the length that each change frees.

    The distances of `causes` are measured from the limits, as in a result. `redesigned` names the settings for which
    nothing is held.
    """

    previous: Previous | None
    brief: Brief
    redesigned: tuple[str, ...] = ()
    causes: pd.DataFrame = field(default_factory=lambda: pd.DataFrame(columns=_CAUSES))
    held: dict[tuple[str, str], list[Held]] = field(default_factory=dict)
    """By route and strip, in order, and in distances along the whole route."""
    works: Tables | None = None
    """The last issue, if its treatments and their material are held too."""

    def accepted(self, sections: pd.DataFrame) -> np.ndarray:
        """For each of a result's sections, the engineer's reason for accepting its warnings, or ""."""
        start = np.array([self.brief.limits[route][0] for route in sections["route"]])
        warnings = sections.assign(**{end: sections[end] + start for end in _ENDS}, hole="", sample_id="")
        return self.brief.decisions.accepting(warnings)[0]


def find_revision(previous: Previous | None, result: Mapping[str, Any], intake: Intake, brief: Brief) -> Revision:
    """Set the evidence, decisions and settings of a job beside those of its last issue.

    `result` has the fields of the new result that are known before its sections are.
    """
    if previous is None:
        return Revision(None, brief)
    routes, strips = [route.name for route in result["alignment"].routes], result["strips"]
    new = as_stored({name: result[name] for name in ("samples", "holes", "strata", "decisions")})
    old = renamed(previous.result.tables, routes)
    _check_same_road(previous, old, new, routes)
    redesigned = tuple(name for name in previous.changed if name in REDESIGNING)
    if redesigned := redesigned + ("cbr_kind",) * (previous.result.cbr_kind != result["cbr_kind"]):
        return Revision(previous, brief, redesigned)

    found = pd.concat([_evidence(old, new, previous.result.format_version), _decisions(old, new)], ignore_index=True)
    unnamed = found["name"] == ""
    found.loc[unnamed, "name"] = found["chainage_from"][unnamed].map(brief.notation.format).astype(str)
    found["strip"] = found["strip"].where(found["strip"].isin(strips), "")
    sections, steps = old["design_sections"].sort_values("distance_from", kind="stable"), old["profile"]
    sections_of, steps_of = (each.groupby(["route", "strip"]).indices for each in (sections, steps))
    known = sections_of.keys() & steps_of.keys()
    found_on, causes, held = found.groupby("route").indices, [], {}
    for route in result["alignment"].routes:
        on_route = found.iloc[found_on.get(route.name, [])]
        for key in filter(known.__contains__, [(route.name, strip) for strip in strips]):
            strip = _Strip(route, sections.iloc[sections_of[key]], steps.iloc[steps_of[key]], previous, brief)
            freed = strip.freed(on_route[on_route["strip"].isin(["", key[1]])], intake)
            held[key], spans = strip.held(freed)
            causes += [(*key, each.cause, each.name, *span) for each, span in zip(freed, spans, strict=True)]
    works = None if set(THICKENING).intersection(previous.changed) else old
    return Revision(previous, brief, (), pd.DataFrame(causes, columns=_CAUSES), held, works)


def sample_names(samples: pd.DataFrame) -> pd.Series:
    """Blank for a sample that is called after its row, since that changes with new data."""
    return samples["sample_id"].mask(samples["sample_id"].str.fullmatch(r"row \d+"), "")


class _Strip:
    """The old sections of one route and strip, in distances along the route as it is mapped now."""

    def __init__(
        self, route: Route, sections: pd.DataFrame, steps: pd.DataFrame, previous: Previous, brief: Brief
    ) -> None:
        self.route, self.steps, self.previous, self.brief = route, steps, previous, brief
        self.start, self.shortest = brief.limits[route.name][0], brief.settings.min_section
        self.was, self.now = Line.of(steps), Line(route.stationing.chainage, route.stationing.distance)
        ends, stored = self.now.distance_at(self.was.ends(sections)), sections[_ENDS].to_numpy()
        ends = np.where(np.abs(ends - stored) < 1e-6, stored, ends)
        ends = np.select([ends < SAME_PLACE, ends > route.length - SAME_PLACE], [0, route.length], ends)
        ends = np.fmax.accumulate(ends.ravel()).reshape(-1, 2)
        mapped = ends[:, 1] - ends[:, 0] >= SAME_PLACE
        self.sections, self.ends = sections[mapped], ends[mapped]
        self.marks = np.r_[0, route.marks(round_interval(self.shortest / 5, brief.notation))[0], route.length]

    def freed(self, found: pd.DataFrame, intake: Intake) -> list[_Change]:
        """Each change, with the length that it frees. `steady` are the places of evidence that has not changed."""
        if len(self.was.repeats) != len(self.now.repeats):
            return [_Change(Cause.ROAD, "the station equations", 0, self.route.length)]
        if not len(self.ends):
            return [_Change(Cause.ROAD, "the length mapped", 0, self.route.length)]
        spans = np.where(found[["was"]], self.now.distance_at(self.was.ends(found)), found[_ENDS])
        placed = ~np.isnan(spans).any(axis=1)
        steady = np.r_[-np.inf, np.unique(spans[placed & (found["cause"] == ""), 0]), np.inf]
        changed = placed & (found["cause"] != "").to_numpy()
        rows = zip(found[["cause", "name", "kind"]].to_numpy()[changed], spans[changed], strict=True)
        changes = [_Change(cause, name, start, end, kind) for (cause, name, kind), (start, end) in rows]
        changes += [_Change(Cause.ROAD, "the formation level", start, end) for start, end in self._regraded(intake)]
        changes += [_Change(Cause.DECISION, name, at, at, Kind.BOUNDARY) for name, at in self._moved()]
        changes += [_Change(Cause.ROAD, "the list of boundaries", at, at, Kind.BOUNDARY) for at in self._rebounded()]
        freed = [_Change(Cause.ROAD, "the length mapped", start, end) for start, end in self._extended(steady)]
        for each in changes:
            if each.kind in _OF_A_LENGTH:
                start, end = each.start, each.end
            elif each.kind == Kind.BOUNDARY or self.route.name in self.brief.boundaries:  # split nowhere else
                start, end = self._sections_on(each.start, each.end)
            else:
                start, end = self._around(each.start, each.end, steady)
            freed.append(each._replace(start=start, end=end))
        return freed

    def held(self, changes: list[_Change]) -> tuple[list[Held], np.ndarray]:
        """What the changes leave of the old sections; and the ends of all that each change frees."""
        freed = np.reshape([(each.start, each.end) for each in changes], (-1, 2))
        decided = np.array([each.kind in _OF_A_LENGTH for each in changes], bool)
        # Cut the old sections at the ends of every change, and take the pieces that lie in none.
        bounds = np.union1d(self.ends, freed)
        middle = middles(bounds)
        row = np.searchsorted(self.ends[:, 0], middle) - 1
        begun, ended = (np.searchsorted(np.sort(each), middle) for each in freed.T)
        at = np.flatnonzero((begun == ended) & (middle < np.append(self.ends[:, 1], -np.inf)[row]))
        old, ends = self.sections.iloc[row[at]], np.column_stack([bounds[at], bounds[at + 1]])

        # A figure that was worked out from a section's tests does not stand for a part of it.
        length = ends[:, 1] - ends[:, 0]
        remainder = (length >= LEAST_REMAINDER * self.shortest) & (old["basis"] != Basis.TESTS).to_numpy()
        whole = ((ends == self.ends[row[at]]) | np.isin(ends, freed[decided])).all(axis=1)
        keep = (whole | remainder) & (length >= SAME_PLACE)
        fixed = np.r_[-np.inf, np.union1d(self.ends, ends[keep]), np.inf]
        around = fixed[[np.searchsorted(fixed, freed[:, 0], side="right") - 1, np.searchsorted(fixed, freed[:, 1])]].T

        keep &= ((old["basis"] != Basis.ADOPTED) & (old["design_cbr"] > 0)).to_numpy()
        issue = self.previous.result.settings
        # High fill takes the CBR of its source, and it is the source that is held.
        fill = self.brief.settings.fill_cbr or self.brief.suitable_cbr
        held = old.assign(
            distance_from=ends[:, 0] + self.start,
            distance_to=ends[:, 1] + self.start,
            design_cbr=old["design_cbr"].mask(old["basis"] == Basis.FILL, fill),
            basis=old["basis"].replace("", "model"),
            reason="the figure is kept as " + (f"issued in {issue.revision}" if issue.revision else "last issued"),
        )
        return list(map(Held._make, held.loc[keep, list(Held._fields)].to_numpy())), around

    def _sections_on(self, start: float, end: float) -> tuple[float, float]:
        """The sections that a length overlaps. A point at a boundary is on both."""
        reach = SAME_PLACE if end - start < 2 * SAME_PLACE else -SAME_PLACE
        on = self.ends[(self.ends[:, 1] > start - reach) & (self.ends[:, 0] < end + reach)]
        return float(on.min(initial=start)), float(on.max(initial=end))

    def _around(self, start: float, end: float, steady: np.ndarray) -> tuple[float, float]:
        """Halfway to the nearest `steady` evidence, or a shortest section's length, but within the sections on it.

        It takes in another section only if all of that is nearer to it than to the steady evidence.
        """
        low = (start + steady[np.searchsorted(steady, start - SAME_PLACE) - 1]) / 2
        high = (end + steady[np.searchsorted(steady, end + SAME_PLACE)]) / 2
        within = self.ends[(self.ends[:, 0] >= low) & (self.ends[:, 1] <= high)]
        first, last = self._sections_on(start, end)
        low = self.marks[max(np.searchsorted(self.marks, min(low, start - self.shortest), side="right") - 1, 0)]
        high = self.marks[min(np.searchsorted(self.marks, max(high, end + self.shortest)), len(self.marks) - 1)]
        return float(within.min(initial=max(first, low))), float(within.max(initial=min(last, high)))

    def _extended(self, steady: np.ndarray) -> list[tuple[float, float]]:
        """Road that the old issue did not map. If it is too short for a section, it frees its neighbour."""
        added = [(0.0, self.ends[0, 0]), (self.ends[-1, 1], self.route.length)]
        return [
            (start, end) if end - start >= self.shortest else self._around(start - 2, end + 2, steady)
            for start, end in added
            if end > start
        ]

    def _regraded(self, intake: Intake) -> np.ndarray:
        """The lengths that have passed between cut, fill and high fill."""
        if not {"formation", "terrain", "pavement_depth", "high_fill"}.intersection(self.previous.changed):
            return np.empty((0, 2))
        ends = self.now.distance_at(self.was.ends(self.steps))
        now = intake.formation.earthworks_at(self.route.name, ends.mean(axis=1) + self.start)
        differs = (now != self.steps["earthworks"].to_numpy()) & (ends[:, 1] > ends[:, 0])
        first, after = np.array(runs(differs), int).reshape(-1, 2).T
        return np.column_stack([ends[first, 0], ends[after - 1, 1]])

    def _moved(self) -> list[tuple[str, float]]:
        """The old boundaries that a decision takes away."""
        return [
            (f"{_DECIDED['boundary'].format(target=each.target)} ({each.entry.reason})", at)
            for each in self.brief.decisions.on(self.route.name, self.sections["strip"].iloc[0], Kind.BOUNDARY)
            if np.abs(self.ends - (at := each.replaces - self.start)).min() < SAME_PLACE
            and abs(each.start - each.replaces) > SAME_PLACE
        ]

    def _rebounded(self) -> list[float]:
        """The boundaries that `--boundary` has added, and those that it no longer gives."""
        if "boundary" not in self.previous.changed:
            return []
        had = [entry.rpartition("=")[0].strip().casefold() for entry in self.previous.result.settings.boundary]
        if self.route.name not in self.brief.boundaries and not {"", self.route.name.casefold()}.intersection(had):
            return []
        was, now = self.ends[1:, 0], np.array(self.brief.boundaries.get(self.route.name, [])) - self.start
        apart = np.abs(was[:, None] - now) > SAME_PLACE
        return [*was[apart.all(axis=1)], *now[apart.all(axis=0)]]


def _evidence(old: Tables, new: Tables, format_version: int) -> pd.DataFrame:
    """A row for each sample, hole and stratum that only one result has, and with no `cause` for each that both have.

    Releases differ in what they make of a description, so only what was measured and logged is compared across them.
    """
    read = ["soil", "consistency"] * (format_version >= 3)
    compared = {"samples": ["depth", *TESTS, *read]}
    if format_version >= 2:
        compared["samples"] += ["cut", "strip", "cbr_bound"]
        compared |= {"strata": ["depth", "description", "cut", *read], "holes": ["peat_depth", "water_depth"]}
    was, now = (
        pd.concat([_findings(name, side[name], columns) for name, columns in compared.items()], ignore_index=True)
        for side in (old, new)
    )
    kept, known = _matched(was, now), _matched(now, was)
    if format_version < 3:  # those releases parted a log into fewer strata
        logged = was["hole_key"][was["table"] == "strata"]
        known |= (now["table"] == "strata") & now["hole_key"].isin(logged) & ~now["key"].isin(was["key"])
    gone, come = was[~kept].assign(was=True), now[~known].assign(was=False)
    moved, changes = come.merge(gone, on=["hole_key", "key"])["hole_key"], pd.concat([gone, come])
    kinds = [changes["hole_key"].isin(holes) for holes in (moved, come["hole_key"])]
    changes["cause"] = np.select(kinds, [Cause.MOVED, Cause.EVIDENCE], Cause.WITHDRAWN)
    steady = now[known & (now["table"] == "samples") & ~now["hole_key"].isin(changes["hole_key"])].assign(
        was=False, cause=""
    )
    found = pd.concat([changes, steady]).drop_duplicates(["route", "strip", "name", "cause", "chainage"])
    return found.assign(
        kind="", **{f"{name}_{end}": found[name] for name in ("chainage", "distance") for end in ("from", "to")}
    )


def _findings(name: str, table: pd.DataFrame, columns: list[str]) -> pd.DataFrame:
    """The rows that bear on the road, each with a `key` for what it shows. A rejection is left to its decision."""
    if name == "samples":
        table = table[(table["status"] == Status.USED) | (table["rejected"] > 0)]
        table = table.assign(hole=table["hole"].where(table["hole"] != "", sample_names(table)), side=table["strip"])
    elif name == "holes":
        table = table.dropna(subset=columns, how="all")
    table = table.dropna(subset="chainage")
    shown = table[columns].round(dict.fromkeys(columns, 2) | {"cut": 1})
    key = pd.util.hash_pandas_object(shown.assign(route=table["route"]), index=False)
    # Two equal results in one place are two pieces of evidence.
    key += key.groupby([key, table["hole"], table["chainage"]]).cumcount().astype(key.dtype)
    place = table[["route", "chainage", "distance"]].assign(strip=table["side"], name=table["hole"], key=key)
    hole = name_keys(table["hole"]).where(table["hole"] != "", table["chainage"].round().astype(str))
    return place.assign(hole_key=hole, table=name)


def _matched(rows: pd.DataFrame, others: pd.DataFrame) -> pd.Series:
    """Whether the others show the same at the same chainage. Names, files and row numbers do not count."""
    left, right = (each[["chainage", "key"]].sort_values("chainage") for each in (rows, others))
    near = pd.merge_asof(
        left, right.assign(found=1), on="chainage", by="key", tolerance=SAME_PLACE, direction="nearest"
    )
    return near["found"].notna().set_axis(left.index).sort_index()


def _decisions(old: Tables, new: Tables) -> pd.DataFrame:
    """The decisions that only one result has. Another reason, name or date changes nothing."""
    was, now = (side["decisions"][side["decisions"]["kind"] != "accept"] for side in (old, new))
    keys = [
        pd.MultiIndex.from_frame(
            each[["kind", "route", "strip", "target", "value", "chainage_from", "chainage_to"]].round()
        )
        for each in (was, now)
    ]
    undone = was[~keys[0].isin(keys[1]) & (was["applied"] > 0)].assign(was=True, cause=Cause.UNDONE.value)
    found = pd.concat([undone, now[~keys[1].isin(keys[0])].assign(was=False, cause=Cause.DECISION.value)])
    names = [
        f"{_DECIDED.get(row.kind, '{target}').format(**row._asdict())} ({row.reason})" for row in found.itertuples()
    ]
    return found.assign(name=pd.Series(names, dtype=str).to_numpy())


def _check_same_road(previous: Previous, old: Tables, new: Tables, routes: list[str]) -> None:
    names = list(previous.result.tables["design_sections"]["route"].unique())
    was, now = (set(side["samples"]["hole"] + "|" + side["samples"]["sample_id"]) for side in (old, new))
    if not set(names).intersection(routes) and not (len(names) == len(routes) == 1 and was & now):
        raise InputError(
            f"{previous.path} is a result of {listing(names)}, and this job is {listing(routes)}. "
            "Give --previous the last issue of this road."
        )
