"""What a mapped corridor consists of, and the sentences that sum it up. Every exporter reads this and nothing else."""

from __future__ import annotations

import math
from dataclasses import dataclass, field
from functools import cached_property
from pathlib import Path
from typing import TYPE_CHECKING

import numpy as np

from cbr_gis.chainage.units import job_units
from cbr_gis.corridor.profile import Evidence
from cbr_gis.messages import WarningNote, count
from cbr_gis.samples.kinds import KIND_LABELS

if TYPE_CHECKING:
    import geopandas as gpd
    import pandas as pd

    from cbr_gis.alignment import Alignment
    from cbr_gis.chainage import Notation
    from cbr_gis.corridor.check import HeldOutCheck
    from cbr_gis.design.rules import DesignRule
    from cbr_gis.design.treatment import Treatment
    from cbr_gis.settings import Settings

MOST_NAMED = 20
"""Weak results that the summary names one by one. The table `weak_unmapped` has them all."""


@dataclass(frozen=True, repr=False, eq=False)
class MapResult:
    """The tables of a mapped corridor. Layers are in the alignment's CRS, and docs/outputs.md lists their columns.

    `distance` columns are metres from the start of the mapped route. Unlike chainage, they never jump or repeat.
    """

    settings: Settings
    alignment: Alignment
    """The routes as mapped, cut to `--limits`."""
    notation: Notation
    cbr_kind: str
    effort: str
    """The compaction effort that is mapped, or "" if no test states one."""
    method: str
    """The soil model, in a few words."""
    calibrated: bool
    """False when no local CBR test stands behind the numbers."""
    simulated: bool
    """True when the samples say that they are simulated."""
    rule: DesignRule
    treatment: Treatment | None
    design_basis: tuple[str, ...]
    """The rule, the treatment and the assumptions of the design, in sentences."""
    strips: list[str]
    """The values of `--by`, or only "" when the road is not split."""
    samples: gpd.GeoDataFrame
    holes: gpd.GeoDataFrame
    strata: pd.DataFrame
    levels: pd.DataFrame
    """Ground and formation levels along each route, where they are known."""
    profile: gpd.GeoDataFrame
    soft_spots: gpd.GeoDataFrame
    low_stretches: gpd.GeoDataFrame
    design_sections: gpd.GeoDataFrame
    borrow_areas: gpd.GeoDataFrame
    next_tests: gpd.GeoDataFrame
    quantities: pd.DataFrame
    """Totals: a row for each route and strip, then one for the whole job."""
    decisions: pd.DataFrame
    """The engineer's decisions, each with the figure that it replaced or the reason that it does not apply."""
    governing: pd.DataFrame
    """The tests and strata that govern each length of road."""
    weak_unmapped: pd.DataFrame
    """The results below the threshold that lie in no stretch, each with the reason."""
    check: HeldOutCheck
    notes: tuple[str, ...]
    """Sentences on what was read and what the models found."""
    inputs: tuple[tuple[str, str], ...] = ()
    """File name and SHA-256 of each input."""
    outputs: dict[str, Path] = field(default_factory=dict)
    """The files that were written, by format."""

    def __repr__(self) -> str:
        parts = (
            job_units(self.notation).road.text(self.lengths["total"]),
            count(len(self.design_sections), "section"),
            count(len(self.soft_spots), "soft spot"),
            count(len(self.low_stretches), "weak stretch", "weak stretches"),
        )
        return f"<{type(self).__name__} {self.title!r}: {', '.join(parts)}>"

    @property
    def title(self) -> str:
        """The name of the job."""
        names = [route.name for route in self.alignment.routes]
        return self.settings.title or (", ".join(names) if len(names) <= 3 else count(len(names), "route"))

    @property
    def cbr_label(self) -> str:
        """What the map shows, for legends and axes."""
        return KIND_LABELS[self.cbr_kind] + ("" if self.calibrated else ", uncalibrated")

    @cached_property
    def lengths(self) -> dict[str, float]:
        """Metres of road: `total`, `likely` weak, `possible` and `unsampled`.

        A place counts once, however many strips it has: as likely weak, else as unsampled, else as possibly weak.
        """
        stretches, steps = self.low_stretches, self.profile
        likely = stretches[stretches["level"] == "likely"]
        gaps = steps[steps["evidence"] == Evidence.UNSAMPLED]
        certain, unknown, flagged = (self._covered(*each) for each in ([likely], [likely, gaps], [stretches, gaps]))
        total = sum(route.length for route in self.alignment.routes)
        return {"total": total, "likely": certain, "possible": flagged - unknown, "unsampled": unknown - certain}

    @property
    def volume_design(self) -> float:
        """Cubic metres for the bill: the sections' treatment and the soft spots. NaN if there is neither."""
        return float(self.quantities["volume_design"].iloc[-1])

    @property
    def warnings(self) -> list[str]:
        """What must stand at the head of every output."""
        warnings = []
        if self.simulated:
            warnings.append("Simulated data: this is not a real road.")
        if not self.calibrated:
            warnings.append(
                "Uncalibrated: no local CBR test stands behind the map. Use it to plan tests, not to design."
            )
        return warnings

    @property
    def answer(self) -> str:
        """The design in two sentences: the volume for the bill, and the sections."""
        sections, spots, volume = self.design_sections, self.soft_spots, job_units(self.notation).volume.text
        lowest, highest = sections["design_cbr"].min(), sections["design_cbr"].max()
        design = (
            f"{count(len(sections), 'design section')}{f' in {len(self.strips)} strips' * (len(self.strips) > 1)}, "
            f"with a design CBR of {lowest:g}{f' to {highest:g}' * bool(highest > lowest)}%."
        )
        dug = f"{volume(spots['volume'].sum())} to dig out of {count(len(spots), 'soft spot')}"
        if self.treatment is None:
            unpriced = "No treatment table was given, so the sections have no volume."
            return " ".join([design, *[f"There is {dug}."] * bool(len(spots)), unpriced])
        treated = sections[sections["volume"] > 0]
        parts = [f"{volume(treated['volume'].sum())} to treat {count(len(treated), 'section')}"] * bool(len(treated))
        parts += [dug] * bool(len(spots))
        detail = " and ".join(parts) or "no section needs treatment, and there is no soft spot"
        return f"The volume for the bill is {volume(self.volume_design)}: {detail}. The road has {design}"

    @property
    def weak_extent(self) -> str:
        """How much of the road is weak, in a sentence."""
        road = {name: job_units(self.notation).road.text(metres) for name, metres in self.lengths.items()}
        unsampled = f"; {road['unsampled']} more is unsampled" if self.lengths["unsampled"] >= 1 else ""
        effort = f", {self.effort} compaction" if self.effort else ""
        return (
            f"Of {road['total']}, {road['likely']} is likely and a further {road['possible']} "
            f"possibly below {self.settings.threshold:g}% ({self.cbr_label}{effort}){unsampled}."
        )

    @property
    def patch_volume(self) -> str:
        """The volume if only weak patches were treated, in a sentence; "" with no treatment table."""
        low, expected, high = (self.quantities[f"volume_{case}"].iloc[-1] for case in ("low", "expected", "high"))
        if math.isnan(expected):
            return ""
        volume = job_units(self.notation).volume
        return (
            f"If only the weak patches were found on site and treated, they would take about {volume.text(expected)} "
            f"({volume.number(low)} to {volume.number(high)}). That is not a figure for the bill."
        )

    @property
    def alerts(self) -> list[WarningNote]:
        """What the map leaves out: weak results that lie in no stretch, and decisions that no longer apply."""
        weak, alerts = self.weak_unmapped, []
        if len(weak):
            alerts.append(f"{count(len(weak), 'weak result is', 'weak results are')} in no stretch of the map.")
        for row in weak.head(MOST_NAMED).itertuples():
            name = "" if row.sample_id == f"row {row.row}" else f" ({row.sample_id})"
            alerts.append(f"{row.source}, row {row.row}{name}, CBR {row.result}: {row.reason}.")
        if len(weak) > MOST_NAMED:
            alerts.append(f"The other {len(weak) - MOST_NAMED:,} are in the table of unmapped weak results.")
        for row in self.decisions[self.decisions["outcome"] != ""].itertuples():
            state = "needs review" if row.applied else "no longer applies"
            alerts.append(f"The decision [[{row.kind}]] {row.target} {state}: {row.outcome}.")
        return [WarningNote(alert) for alert in alerts]

    def summary(self) -> list[str]:
        """The answer, how far to trust it and what it leaves out, in plain sentences.

        Returns
        -------
        list of str
            Those that a reader must not miss are of the type `WarningNote`.
        """
        found = [self.answer, self.weak_extent, *filter(None, [self.patch_volume]), *self.check.sentences()]
        return [*map(WarningNote, self.warnings), *found, *self.alerts]

    def _covered(self, *layers: pd.DataFrame) -> float:
        """Metres of road that lie in any row of the layers."""
        ends = np.cumsum([0, *(route.length for route in self.alignment.routes)])
        starts = {route.name: start for route, start in zip(self.alignment.routes, ends, strict=False)}
        spans = np.vstack(
            [
                rows[["distance_from", "distance_to"]].to_numpy(float)
                + rows["route"].map(starts).to_numpy(float)[:, None]
                for rows in layers
            ]
        )
        start, end = spans[np.argsort(spans[:, 0])].T
        reached = np.maximum.accumulate(np.concatenate([[0], end]))
        return float((reached[1:] - np.maximum(start, reached[:-1])).sum())
