"""What the engineer asks of the works. It is read before the fit, so that a slip in it stops the run at once."""

from dataclasses import dataclass

from cbr_gis.chainage import Notation
from cbr_gis.chainage.units import METRIC, job_units
from cbr_gis.design.rules import DesignRule
from cbr_gis.errors import InputError
from cbr_gis.settings import Settings
from cbr_gis.works.pavement import PavementMethod, read_pavement
from cbr_gis.works.rates import Rates, read_rates
from cbr_gis.works.thickness_table import ThicknessTable, read_treatment

USUAL_CAPPING_CBR = 15.0
FEWEST_STEPS = 6
"""Of `Specification.step`, in the thinnest layer that is laid for a target."""


@dataclass(frozen=True)
class Specification:
    """The settings of the works, with the files that they name."""

    settings: Settings
    notation: Notation
    rule: DesignRule
    table: ThicknessTable | None
    pavement: PavementMethod | None
    rates: Rates | None

    @property
    def sets_thickness(self) -> bool:
        """Whether anything says how thick a section's treatment is."""
        return bool(self.table or self.settings.target_cbr or self.rule.capping)

    @property
    def step(self) -> float:
        """Metres by which a treatment is thickened towards a target: 25 mm, or an inch."""
        return 0.025 if job_units(self.notation) == METRIC else 0.0254

    @property
    def suitable_cbr(self) -> float:
        """The lowest CBR of material that is fit to build with."""
        return max(self.settings.threshold, self.rule.minimum_cbr)

    @property
    def required_cbr(self) -> float:
        """The effective CBR that every section must reach."""
        return max(self.settings.target_cbr or 0, self.rule.minimum_cbr)

    @property
    def assumed_cbr(self) -> float:
        """Of stabilised soil, and of capping that no borrow area supplies."""
        if self.rule.capping:
            return self.rule.capping["cbr"]
        return max(USUAL_CAPPING_CBR, self.settings.fill_cbr or 0)


def read_specification(settings: Settings, notation: Notation, rule: DesignRule) -> Specification:
    """Read the treatment table, the pavement's method and the rates."""
    pavement = read_pavement(settings, rule, notation)
    rates = read_rates(settings, notation, pavement.layers if pavement else ())
    spec = Specification(settings, notation, rule, read_treatment(settings), pavement, rates)
    if settings.proof_tested and not (spec.table or settings.target_cbr):
        raise InputError("--proof-tested needs to know what weak ground takes. Give --treatment or --target-cbr.")
    return spec
