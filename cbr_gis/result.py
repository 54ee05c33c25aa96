"""What a mapped corridor consists of. Every exporter reads this and nothing else."""

from __future__ import annotations

from dataclasses import dataclass, field
from pathlib import Path
from typing import TYPE_CHECKING

from cbr_gis.messages import count

if TYPE_CHECKING:
    import geopandas as gpd
    import pandas as pd

    from cbr_gis.alignment import Alignment
    from cbr_gis.chainage import Notation
    from cbr_gis.corridor.check import HeldOutCheck
    from cbr_gis.design.rules import DesignRule
    from cbr_gis.settings import Settings

KIND_LABELS = {
    "soaked": "soaked CBR",
    "as_tested": "CBR as tested",
    "unsoaked": "unsoaked CBR",
    "in_situ": "in-situ CBR",
    "dcp": "in-situ CBR (from DCP)",
}


@dataclass(frozen=True)
class CorridorMap:
    """The result of `map_corridor`. Layers are in the alignment's CRS, and docs/outputs.md lists their columns.

    `distance` columns are metres from the start of the route. Unlike chainage, they never jump or repeat.
    """

    settings: Settings
    alignment: Alignment
    notation: Notation
    cbr_kind: str
    method: str
    """The soil model, in a few words."""
    calibrated: bool
    """False when no CBR test stands behind the numbers."""
    simulated: bool
    """True when the samples say that they are simulated."""
    rule: DesignRule
    samples: gpd.GeoDataFrame
    profile: gpd.GeoDataFrame
    low_stretches: gpd.GeoDataFrame
    design_sections: gpd.GeoDataFrame
    next_tests: gpd.GeoDataFrame
    quantities: pd.DataFrame
    """Totals: a row for each route, then one for the whole job."""
    check: HeldOutCheck
    notes: tuple[str, ...]
    """Sentences on what was read and what the models found."""
    inputs: tuple[tuple[str, str], ...] = ()
    """File name and SHA-256 of each input."""
    outputs: dict[str, Path] = field(default_factory=dict)
    """The files that were written, by format."""

    @property
    def title(self) -> str:
        """The name of the job."""
        names = [route.name for route in self.alignment.routes]
        return self.settings.title or (", ".join(names) if len(names) <= 3 else count(len(names), "route"))

    @property
    def cbr_label(self) -> str:
        """What the map shows, for legends and axes."""
        return KIND_LABELS[self.cbr_kind] + ("" if self.calibrated else ", uncalibrated")

    @property
    def lengths(self) -> dict[str, float]:
        """Metres of road: `total`, `likely` weak, `possible` (besides the likely) and `unsampled`."""
        steps = self.profile["distance_to"] - self.profile["distance_from"]
        stretches = self.low_stretches
        weak = {level: stretches["length"][stretches["level"] == level].sum() for level in ("likely", "possible")}
        lengths = {"total": steps.sum(), **weak, "unsampled": steps[self.profile["evidence"] == "unsampled"].sum()}
        return {name: float(metres) for name, metres in lengths.items()}

    @property
    def warnings(self) -> list[str]:
        """What must stand at the head of every output."""
        warnings = []
        if self.simulated:
            warnings.append("Simulated data: this is not a real road.")
        if not self.calibrated:
            warnings.append(
                "Uncalibrated: CBR comes from a published correlation with no local CBR test behind it. "
                "Use it to plan tests, not to design."
            )
        return warnings

    @property
    def answer(self) -> str:
        """The result in one sentence."""
        km = {name: metres / 1000 for name, metres in self.lengths.items()}
        unsampled = f"; {km['unsampled']:,.2f} km is unsampled" if km["unsampled"] else ""
        return (
            f"Of {km['total']:,.2f} km, {km['likely']:,.2f} km is likely and a further {km['possible']:,.2f} km "
            f"possibly below {self.settings.threshold:g}% ({self.cbr_label}){unsampled}."
        )

    def summary(self) -> list[str]:
        """The answer and how far to trust it, in plain sentences."""
        return [*self.warnings, self.answer, *self.check.sentences()]
