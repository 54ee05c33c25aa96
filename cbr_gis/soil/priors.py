"""What the soil model assumes before it has seen a job's tests. Every spread is in ln CBR."""

import tomllib
from dataclasses import dataclass, field
from functools import cache
from importlib.resources import files

import numpy as np

from cbr_gis.ground.soils import PRESUMED_CBR, PRESUMED_SD, Unit
from cbr_gis.soil.inputs import UNITS

FEWEST_TESTS = 3
"""From which a level and a spread can be learned, with one test held out."""


@dataclass(frozen=True)
class SitePrior:
    """A joint normal distribution of the inputs, in their `UNITS`, and of ln CBR, which comes last.

    `mean` is that of the average site and `covariance` is within a site. `benchmarks/soil_priors.py` estimates both.
    """

    mean: np.ndarray
    covariance: np.ndarray

    @classmethod
    def flat(cls) -> "SitePrior":
        """The same mean, with no input related to another or to CBR."""
        return cls(real_sites().mean, np.eye(len(UNITS) + 1))

    def of_inputs(self, names: list[str]) -> tuple[np.ndarray, np.ndarray]:
        """The mean and covariance of some inputs."""
        places = _places(names)
        return self.mean[places], self.covariance[np.ix_(places, places)]

    def slopes(self, names: list[str]) -> np.ndarray:
        """The regression of ln CBR on just these inputs: β = Σxx⁻¹ Σxy."""
        return np.linalg.solve(self.of_inputs(names)[1], self.covariance[_places(names), -1])


@cache
def real_sites() -> SitePrior:
    """The prior that was estimated from real ground investigations."""
    stored = tomllib.loads(files(__package__).joinpath("priors.toml").read_text(encoding="utf-8"))
    rows = [stored[name] for name in (*UNITS, "ln_cbr")]
    return SitePrior(np.array([row["mean"] for row in rows]), np.array([row["covariance"] for row in rows]))


def _places(names: list[str]) -> list[int]:
    return [list(UNITS).index(name) for name in names]


@dataclass(frozen=True)
class KernelPrior:
    """The standard deviation of the job's level, and the medians of log-normal priors on the other hyperparameters."""

    level: float = 1.2
    linear: float = 0.4
    curved: float = 0.4
    length: float = 1.5
    log_sd: float = 0.8


@dataclass(frozen=True)
class NoisePrior:
    """The error of a test about the fitted value. `sd` counts for as much as that many `tests`."""

    sd: float = 0.5
    tests: float = 1.5
    least: float = 0.12
    """About the repeatability of the CBR test."""
    degrees_of_freedom: float = 6.0
    material_sd: float = 0.2
    """How far ln sd may change for a unit of predicted ln CBR, and so from one material to another."""
    follows_own: tuple[float, float] = (1.0, 0.5)
    """The slopes of ln sd on the logs of a ready model's own sd and of a learner's."""
    follows_own_sd: float = 0.25
    skew_sd: float = 0.25
    missing_log_sd: float = KernelPrior.log_sd
    """How far, as a log, the variance left by missing inputs may be from its estimate."""


@dataclass(frozen=True)
class TransferPrior:
    """How far a ready model may be off on average on another job, and how much its own error counts for there."""

    other_ground: float = 0.9
    same_ground: float = 0.15
    scatter: float = 0.4
    """What its error gains on other ground, beyond that average."""
    tests: float = 4.0
    least_error: float = 0.7
    """Local tests never show a ready model to have less than this share of its own error."""
    kernel: KernelPrior = KernelPrior(linear=0.2, curved=0.15)


@dataclass(frozen=True)
class EffortPrior:
    """The gain in ln CBR from standard to modified compaction: about double."""

    mean: float = 0.7
    sd: float = 0.3
    confounding_sd: float = 0.2
    """How far the ground that was tested at one effort may differ from the rest in ways that index tests miss."""


@dataclass(frozen=True)
class PeatPrior:
    """The CBR of peat: its median, the spread between sites and within one, and the most that it is ever given."""

    cbr: float = PRESUMED_CBR[Unit.PEAT]
    between_sd: float = 0.8
    within_sd: float = PRESUMED_SD
    highest_cbr: float = PRESUMED_CBR[Unit.SOFT]


@dataclass(frozen=True)
class Priors:
    """All of the priors. `sites` counts for as much as `site_rows` rows in showing how the inputs go together."""

    sites: SitePrior = field(default_factory=real_sites)
    site_rows: float = 5.0
    kernel: KernelPrior = KernelPrior()
    noise: NoisePrior = NoisePrior()
    transfer: TransferPrior = TransferPrior()
    effort: EffortPrior = EffortPrior()
    peat: PeatPrior = PeatPrior()
    novel_sd: float = 0.4
    """Added for a soil that is twice as far from the tested soils as they are from each other."""
