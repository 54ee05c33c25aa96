"""What the engineer asks of a design. It is read first, so that a slip in it stops the run before the work."""

from dataclasses import dataclass
from pathlib import Path

import numpy as np

from cbr_gis.alignment import Alignment
from cbr_gis.chainage import Notation
from cbr_gis.design.boundaries import read_boundaries
from cbr_gis.design.decisions import Decisions
from cbr_gis.design.limits import Limits, read_limits
from cbr_gis.design.rules import DesignRule, load_rule
from cbr_gis.design.treatment import Treatment, read_treatment
from cbr_gis.io.decisions_file import read_decisions
from cbr_gis.settings import Settings


@dataclass(frozen=True)
class Brief:
    """The settings that a design needs, as read. `boundaries` holds the distances of `--boundary`, by route."""

    settings: Settings
    notation: Notation
    rule: DesignRule
    treatment: Treatment | None
    limits: Limits
    boundaries: dict[str, list[float]]
    decisions: Decisions

    @property
    def suitable_cbr(self) -> float:
        """The lowest CBR of material that is fit to build with."""
        return max(self.settings.threshold, self.rule.minimum_cbr)

    def thickness(self, cbr: np.ndarray) -> np.ndarray:
        """Metres of treatment on each design CBR; NaN with no treatment table."""
        return self.treatment.thickness_for(cbr) if self.treatment else np.full(len(cbr), np.nan)


def read_brief(road: Alignment, notation: Notation, settings: Settings) -> Brief:
    """Read the rule, treatment, limits, boundaries and decisions that the settings name."""
    limits = read_limits(settings.limits, road, notation)
    entries = read_decisions(Path(settings.decisions)) if settings.decisions else []
    return Brief(
        settings,
        notation,
        load_rule(settings),
        read_treatment(settings),
        limits,
        read_boundaries(settings.boundary, road, notation),
        Decisions(entries, road, limits, notation),
    )
