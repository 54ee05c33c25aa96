"""The rows of a result that each strip plan sheet draws, with what the drawing needs worked out once."""

from __future__ import annotations

from collections.abc import Iterator
from dataclasses import dataclass
from typing import TYPE_CHECKING

import numpy as np
import pandas as pd

from cbr_gis.chainage.units import Units, job_units
from cbr_gis.corridor.profile import Evidence
from cbr_gis.design.boundaries import response
from cbr_gis.design.cautions import soil_cautions
from cbr_gis.design.changes import cumulative_difference
from cbr_gis.design.next_tests import Test
from cbr_gis.export import palette
from cbr_gis.export.holes import Priority, labelled_holes
from cbr_gis.export.long_section import cbr_range, left_to_right
from cbr_gis.export.pdf.layout import SLACK, STRIPS_ON_A_SHEET, Extent
from cbr_gis.export.pdf.rows import Along, Rows
from cbr_gis.export.sample_kinds import shown_samples
from cbr_gis.samples.schema import Status

if TYPE_CHECKING:
    from cbr_gis.result import MapResult

_PROFILE = "strip cbr_p05 cbr_p50 cbr_p95 prob_low unsampled earthworks colour difference"
_SAMPLES = "strip hole_id east north depth cut level shown_as value text weak soil caution priority"
_HOLES = "hole_id name east north offset level depth cut water_depth peat_depth priority"
_SECTIONS = (
    "strip section chainage_from chainage_to length design_cbr model_cbr basis subgrade_class modulus measured_cbr "
    "tests caution thickness width volume"
)


@dataclass(frozen=True)
class Strip:
    """One strip's part of a sheet."""

    name: str
    profile: Rows
    edges: np.ndarray
    """The distances that bound the profile's steps on the sheet."""
    samples: Rows
    stretches: Rows
    sections: Rows
    soft_spots: Rows


@dataclass(frozen=True)
class Sheet:
    """One sheet's part of a result."""

    job: Job
    extent: Extent
    strips: list[Strip]
    marks: list[tuple[float, str]]
    """Where each chainage mark is across the sheet, and its label."""
    samples: Rows
    holes: Rows
    strata: Rows
    levels: Rows
    decisions: Rows
    next_tests: Rows


class Job:
    """What is the same on every sheet, and the tables from which each takes its rows."""

    def __init__(self, result: MapResult) -> None:
        self.result = result
        self.units: Units = job_units(result.notation)
        self.classes = palette.cbr_classes(result.settings.threshold)
        strips = left_to_right(result.strips)
        self.strip_groups = [strips[at : at + STRIPS_ON_A_SHEET] for at in range(0, len(strips), STRIPS_ON_A_SHEET)]
        holes = labelled_holes(result)
        samples = _drawn_samples(result, holes)
        self.cbr_range = cbr_range(result)
        self.sample_kinds = set(samples["shown_as"])
        results = samples[(samples["text"] != "") & samples["depth"].notna()]
        layered = (results.groupby("hole_id")["depth"].nunique() > 1).any()
        self.has_logs = bool(len(result.strata) or len(result.soft_spots) or layered)
        """Whether there is anything to show against depth."""
        self._profile = Along(_profile(result, self.classes), _PROFILE)
        self._samples = Along(samples, _SAMPLES)
        self._holes = Along(holes.assign(**_on_plane(result, holes)), _HOLES)
        self._strata = Along(result.strata, "hole_id depth depth_to soil made_ground")
        self._levels = Along(result.levels, "ground formation")
        self._stretches = Along(result.low_stretches, "strip chainage_from chainage_to length level")
        self._spots = Along(result.soft_spots, "strip chainage_from chainage_to length depth volume")
        self._sections = Along(result.design_sections, _SECTIONS)
        self._decisions = Along(_decisions(result), "strip number kind target value replaced")
        self._tests = Along(result.next_tests.assign(new_pit=result.next_tests["test"] == Test.NEW_PIT), "rank new_pit")

    def sheets(self, extents: list[Extent]) -> Iterator[Sheet]:
        """A sheet for each extent and each group of strips."""
        for extent in extents:
            labels = map(self.result.notation.format, extent.route.chainage_at(extent.marks).tolist())
            marks = list(zip(extent.x(extent.marks).tolist(), labels, strict=True))
            samples = self._samples.on(extent)
            others = [
                each.on(extent) for each in (self._holes, self._strata, self._levels, self._decisions, self._tests)
            ]
            for group in self.strip_groups:
                yield Sheet(
                    self, extent, [self._strip(each, extent, samples) for each in group], marks, samples, *others
                )

    def _strip(self, name: str, extent: Extent, samples: Rows) -> Strip:
        def own(rows: Rows) -> Rows:
            return rows[(rows["strip"] == name) | (rows["strip"] == "")] if name else rows

        profile, *rest = (
            own(each.on(extent)) for each in (self._profile, self._stretches, self._sections, self._spots)
        )
        edges = np.concatenate([[extent.start], profile["distance_from"][1:], [extent.end]])
        return Strip(name, profile, edges, own(samples), *rest)


def _profile(result: MapResult, classes: palette.Classes) -> pd.DataFrame:
    profile = pd.DataFrame(result.profile.drop(columns="geometry"))
    unsampled = profile["evidence"] == Evidence.UNSAMPLED
    colour = np.where(unsampled, -1, classes.index(profile["cbr_p50"]))
    return profile.assign(unsampled=unsampled, colour=colour, difference=differences(result))


def differences(result: MapResult) -> np.ndarray:
    """The cumulative difference of ln CBR at the start of each step; NaN unless it set the sections."""
    profile, values = result.profile, np.full(len(result.profile), np.nan)
    if result.settings.sectioning == "cumulative":
        start, end, median = profile[["distance_from", "distance_to", "cbr_p50"]].to_numpy().T
        for at in profile.groupby(["route", "strip"]).indices.values():
            values[at] = cumulative_difference(np.append(start[at], end[at[-1]]), response(np.log(median[at])))[:-1]
    return values


def _on_plane(result: MapResult, table: pd.DataFrame) -> dict[str, np.ndarray]:
    east, north = result.alignment.to_plane(table[["x", "y"]].to_numpy(float)).T
    return {"east": east, "north": north}


def _drawn_samples(result: MapResult, holes: pd.DataFrame) -> pd.DataFrame:
    """The samples in the depth window, and the CBR tests that are outside it or were rejected."""
    table, shown = result.samples, shown_samples(result)
    used, tested = table["status"] == Status.USED, shown["shown_text"] != ""
    outside, rejected = (table["status"] == Status.TRAINING_ONLY) & tested, table["rejected"] & tested
    drawn = pd.DataFrame(table[["route", "strip", "distance", "hole_id", "cut"]]).assign(
        **_on_plane(result, table),
        depth=table[["depth", "depth_to"]].mean(axis=1),
        level=table["hole_id"].map(holes.drop_duplicates("hole_id").set_index("hole_id")["level"]),
        shown_as=shown["shown_as"].mask(outside, "outside").mask(rejected, "rejected"),
        value=shown["shown_cbr"],
        text=shown["shown_text"],
        weak=shown["weak"] | (shown["shown_cbr"] < result.settings.threshold),
        soil=table["uscs"].where(table["uscs"] != "", table["aashto"]).where(used, ""),
        caution=soil_cautions(table).any(axis=1) & used,
        priority=np.select(
            [(used | rejected) & shown["weak"], used | rejected], [Priority.WEAK, Priority.TESTED], Priority.OTHER
        ),
    )
    return drawn[(used | outside | rejected) & table["distance"].notna()].sort_values("value", kind="stable")


def _decisions(result: MapResult) -> pd.DataFrame:
    """Those in force, numbered as in their schedule. One at a point is given just enough length to be on a sheet."""
    rows = result.decisions.assign(number=np.arange(1, len(result.decisions) + 1))
    end = rows["distance_to"].fillna(rows["distance_from"])
    reach = 2 * SLACK * (end == rows["distance_from"])
    return rows.assign(distance_from=rows["distance_from"] - reach, distance_to=end + reach)[rows["applied"]]
