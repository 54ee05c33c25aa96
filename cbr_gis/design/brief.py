"""What the engineer asks of a design. It is read first, so that a slip in it stops the run before the work."""

from dataclasses import dataclass

from cbr_gis.chainage import Notation
from cbr_gis.design.decisions import Decisions
from cbr_gis.design.limits import Limits
from cbr_gis.design.rules import DesignRule
from cbr_gis.settings import Settings


@dataclass(frozen=True)
class Brief:
    """The settings that a design needs, as read. `boundaries` holds the distances of `--boundary`, by route."""

    settings: Settings
    notation: Notation
    rule: DesignRule
    limits: Limits
    boundaries: dict[str, list[float]]
    decisions: Decisions

    @property
    def suitable_cbr(self) -> float:
        """The lowest CBR of material that is fit to build with."""
        return max(self.settings.threshold, self.rule.minimum_cbr)
