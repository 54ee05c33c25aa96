"""The rows of a result that each strip plan sheet draws. They are plain arrays: pandas would cost more than drawing."""

from __future__ import annotations

from collections import defaultdict, namedtuple
from collections.abc import Iterator
from functools import cache
from typing import Any

import numpy as np
import pandas as pd

from cbr_gis.chainage.units import job_units
from cbr_gis.export import palette
from cbr_gis.export.columns import item_label
from cbr_gis.export.long_section import cbr_range, labels, left_to_right, unsampled
from cbr_gis.export.pdf.layout import SLACK, Extent
from cbr_gis.export.sample_kinds import Priority, labelled_holes, marked_samples
from cbr_gis.export.schedules import Schedule, design_bases, schedule
from cbr_gis.result import Evidence, MapResult, Origin, Test
from cbr_gis.samples.schema import Status


class Rows:
    """A light table. `rows[name]` is a column, and a mask, slice or positions select rows."""

    def __init__(self, columns: dict[str, np.ndarray]) -> None:
        self._columns = columns

    def __getitem__(self, key: Any) -> Any:
        if isinstance(key, str):
            return self._columns[key]
        return Rows({name: values[key] for name, values in self._columns.items()})

    def __len__(self) -> int:
        return len(next(iter(self._columns.values())))

    def __iter__(self) -> Iterator[Any]:
        return map(_row_type(*self._columns), *(values.tolist() for values in self._columns.values()))


@cache
def _row_type(*names: str) -> Any:
    return namedtuple("Row", names)


class Along:
    """A table's rows in order along each route. They are points at `distance`, or lengths between two distances."""

    def __init__(self, table: pd.DataFrame, columns: str) -> None:
        points = "distance_from" not in table
        ends = ["distance"] if points else ["distance_from", "distance_to"]
        arrays = {name: table[name].to_numpy(float) for name in ends}
        rows = Rows(arrays | {name: table[name].to_numpy() for name in columns.split()})
        start, self._end = arrays[ends[0]], ends[-1]
        self._none, self._routes = rows[:0], {}
        # A point on a join is on both sheets, but a length that ends there is on one.
        self._slack = SLACK if points else -SLACK
        for route, at in table.groupby("route").indices.items():
            at = at[np.isfinite(start[at])]
            at = at[np.argsort(start[at], kind="stable")]
            self._routes[route] = rows[at], start[at], np.maximum.accumulate(arrays[self._end][at])

    def on(self, extent: Extent) -> Rows:
        """The rows that are on a sheet, wholly or in part."""
        if extent.route.name not in self._routes:
            return self._none
        rows, starts, reached = self._routes[extent.route.name]
        rows = rows[reached.searchsorted(extent.start - self._slack) : starts.searchsorted(extent.end + self._slack)]
        within = rows[self._end] >= extent.start - self._slack
        return rows if within.all() else rows[within]


_DECISIONS = {"reject": "{0} rejected", "boundary": "Boundary at {0}", "adopt": "{1} adopted", "soft_spot": "Dig: {1}"}
_PROFILE = "strip cbr_p05 cbr_p50 cbr_p95 prob_low earthworks colour cumulative_difference"
_SAMPLES = "strip hole_id east north depth cut level shown_as value text weak soil caution priority"
_HOLES = "hole_id name east north offset level depth cut water_depth peat_depth priority"
_SECTIONS = (
    "strip section chainage_from chainage_to length design_cbr model_cbr basis subgrade_class modulus measured_cbr "
    "tests caution_rank treatment thickness width volume fill_volume borrow_area borrow_lead effective_cbr "
    "proof_cbr layers"
)


class Job:
    """What is the same on every sheet, and the tables from which each takes its rows."""

    def __init__(self, result: MapResult) -> None:
        self.result = result
        self.units, self.strips = job_units(result.notation), left_to_right(result.strips)
        self.classes = palette.cbr_classes(result.settings.threshold)
        self.has_plan, self.treated = result.alignment.origin != Origin.chainage, result.treated
        self.extras, self.labels = result.settings.sheet_extras, labels(result)
        holes = labelled_holes(result)
        samples = _drawn_samples(result, holes)
        self.cbr_range = cbr_range(result)
        self.sample_kinds = set(samples["shown_as"])
        results = samples[(samples["text"] != "") & samples["depth"].notna()]
        layered = (results.groupby("hole_id")["depth"].nunique() > 1).any()
        self.has_logs = bool(len(result.strata) or len(result.soft_spots) or layered)
        """Whether there is anything to show against depth."""
        profile = pd.DataFrame(result.profile.drop(columns="geometry"))
        colour = np.where(profile["evidence"] == Evidence.UNSAMPLED, -1, self.classes.index(profile["cbr_p50"]))
        self.profile = Along(profile.assign(colour=colour), _PROFILE)
        self.gaps = Along(unsampled(result), "strip")
        self.samples = Along(samples, _SAMPLES)
        self.holes = Along(holes.assign(**_on_plane(result, holes)), _HOLES)
        self.strata = Along(result.strata, "hole_id depth depth_to soil made_ground")
        self.levels = Along(result.levels, "ground formation")
        self.stretches = Along(result.low_stretches, "strip chainage_from chainage_to length level")
        self.soft_spots = Along(result.soft_spots, "strip chainage_from chainage_to depth volume provisional soil")
        units = schedule(result, "ground_units").rows
        self.ground_units, self.unit_names = Along(units, "strip unit geology"), set(units["unit"])
        sections = result.design_sections.assign(layers=_layers(result), basis=design_bases)
        self.sections = Along(sections, _SECTIONS)
        self.callouts = {title: Along(_numbered(*each), "texts") for title, each in _callouts(result).items()}
        tests = result.next_tests if "next-tests" in self.extras else result.next_tests[:0]
        self.next_tests = Along(tests.assign(new_pit=tests["test"] == Test.NEW_PIT), "rank new_pit")


class Strip:
    """One strip's part of a length of road."""

    def __init__(self, job: Job, extent: Extent, name: str) -> None:
        def own(table: Along) -> Rows:
            rows = table.on(extent)
            return rows[(rows["strip"] == name) | (rows["strip"] == "")] if name else rows

        self.job, self.extent, self.name = job, extent, name
        self.profile, self.gaps, self.samples = own(job.profile), own(job.gaps), own(job.samples)
        self.ground_units, self.soft_spots = own(job.ground_units), own(job.soft_spots)
        self.sections, self.stretches = own(job.sections), own(job.stretches)
        self.edges = np.concatenate([[extent.start], self.profile["distance_from"][1:], [extent.end]])
        """The distances that bound the profile's steps."""


class Sheet:
    """One sheet's part of a result."""

    def __init__(self, job: Job, extent: Extent, strips: list[str]) -> None:
        self.job, self.extent, self.marks = job, extent, extent.labels(job.result.notation)
        self.strips = [Strip(job, extent, name) for name in strips]
        self.samples, self.holes, self.strata = job.samples.on(extent), job.holes.on(extent), job.strata.on(extent)
        self.levels, self.next_tests = job.levels.on(extent), job.next_tests.on(extent)
        self.callouts = {title: each.on(extent) for title, each in job.callouts.items()}
        """Lengths that are marked and explained, by the title of their band."""


def _layers(result: MapResult) -> list[list[tuple[str, float]]]:
    """The name and thickness of each section's pavement layers, from the top down."""
    key, layers = ["route", "strip", "section"], defaultdict(list)
    for *section, name, thickness in result.pavement[[*key, "layer", "thickness"]].to_numpy().tolist():
        layers[*section].append((item_label(name), thickness))
    return [layers[*section] for section in result.design_sections[key].to_numpy().tolist()]


def _on_plane(result: MapResult, table: pd.DataFrame) -> dict[str, np.ndarray]:
    east, north = result.alignment.to_plane(table[["x", "y"]].to_numpy(float)).T
    return {"east": east, "north": north}


def _drawn_samples(result: MapResult, holes: pd.DataFrame) -> pd.DataFrame:
    """The samples in the depth window, and the CBR tests that are outside it or were rejected."""
    table = pd.DataFrame(marked_samples(result))
    used, rejected = table["status"] == Status.USED, table["shown_as"] == "rejected"
    outside = (table["status"] == Status.TRAINING_ONLY) & (table["shown_text"] != "")
    hidden = (table["shown_as"] == "predicted") & ("predicted" not in result.settings.sheet_extras)
    drawn = table[["route", "strip", "distance", "hole_id", "cut"]].assign(
        **_on_plane(result, table),
        depth=table[["depth", "depth_to"]].mean(axis=1),
        level=table["hole_id"].map(holes.drop_duplicates("hole_id").set_index("hole_id")["level"]),
        shown_as=table["shown_as"].mask(hidden, "not_mapped").mask(outside, "outside"),
        value=table["shown_cbr"].mask(hidden),
        text=table["shown_text"],
        weak=table["weak"] | ((table["shown_cbr"] < result.settings.threshold) & ~hidden),
        soil=table["uscs"].where(table["uscs"] != "", table["aashto"]).where(used, ""),
        caution=(table["hazard"] != "") & used,
        priority=np.select(
            [(used | rejected) & table["weak"], used | rejected], [Priority.WEAK, Priority.TESTED], Priority.OTHER
        ),
    )
    return drawn[(used | outside | rejected) & table["distance"].notna()].sort_values("value", kind="stable")


def _callouts(result: MapResult) -> dict[str, tuple[Schedule, list[str], np.ndarray]]:
    """For each band its schedule, the words for each row, and which rows are drawn."""
    decisions, cautions, revisions = (schedule(result, layer) for layer in ("decisions", "cautions", "revisions"))
    decided = [
        _DECISIONS.get(row.kind, "{1}").format(row.target, row.value)
        + f"{',' if row.kind == 'reject' else ', in place of'} {row.replaced}" * bool(row.replaced)
        for row in decisions.rows.itertuples()
    ]
    return {
        "Act before building": (cautions, cautions.rows["text"].tolist(), cautions.urgent),
        "Decisions": (decisions, decided, decisions.rows["applied"] & (decisions.rows["kind"] != "accept")),
        "Revised": (revisions, revisions.rows["change"].tolist(), revisions.places["distance_from"].notna()),
    }


def _numbered(listed: Schedule, words: list[str], drawn: np.ndarray) -> pd.DataFrame:
    """A schedule's callouts. `texts` holds the long label and the short one. A point is given a tiny length."""
    rows, numbers = listed.places, listed.columns[0].cells
    texts = [
        (f"{number}{f' ({strip})' * bool(strip)}: {text}", number)
        for number, strip, text in zip(numbers, rows["strip"], words, strict=True)
    ]
    start, end = rows["distance_from"], rows["distance_to"].fillna(rows["distance_from"])
    reach = 2 * SLACK * (end == start)
    return rows.assign(distance_from=start - reach, distance_to=end + reach, texts=texts)[drawn]
