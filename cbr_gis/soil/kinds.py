"""Which kind of CBR to predict and at which compaction effort, and each row's result of that kind."""

from dataclasses import dataclass
from enum import StrEnum

import numpy as np
import pandas as pd

from cbr_gis.ground.soils import TOO_SOFT_CBR
from cbr_gis.samples.kinds import CbrKind, results_and_bounds
from cbr_gis.samples.schema import Status
from cbr_gis.soil.holes import hole_numbers, nearest_in_hole
from cbr_gis.soil.priors import FEWEST_TESTS, EffortPrior, KernelPrior, NoisePrior

_LABORATORY = (CbrKind.SOAKED, CbrKind.AS_TESTED, CbrKind.UNSOAKED)
_ENOUGH_HOLES = {CbrKind.SOAKED: 5, CbrKind.AS_TESTED: 20}
_LEAST_STANDARD_SHARE = 0.2


@dataclass(frozen=True)
class Results:
    """Each row's ln CBR, or NaN. `bound` is −1 where the true value lies below that, +1 where above, and else 0."""

    kind: str
    log_cbr: np.ndarray
    bound: np.ndarray

    @classmethod
    def of(cls, table: pd.DataFrame, kind: str) -> "Results":
        """The results of one kind, in the rows that are not set aside."""
        kept = np.asarray(table["status"]) != Status.SET_ASIDE
        cbr, sign = (each[:, 0] for each in results_and_bounds(table, kind))
        cbr, sign = np.where(kept, cbr, np.nan), np.where(kept, sign.astype(object), "")
        too_soft = (cbr <= 0) | (np.isnan(cbr) & (sign == "<"))
        bound = np.where(too_soft | (sign == "<"), -1, np.where(sign == ">", 1, 0))
        return cls(str(kind), np.log(np.where(too_soft, TOO_SOFT_CBR, cbr)), bound)

    @property
    def tested(self) -> np.ndarray:
        return ~np.isnan(self.log_cbr)

    def __getitem__(self, rows: np.ndarray) -> "Results":
        return Results(self.kind, self.log_cbr[rows], self.bound[rows])

    def without(self, hidden: np.ndarray) -> "Results":
        return Results(self.kind, np.where(hidden, np.nan, self.log_cbr), self.bound)


def results_of(table: pd.DataFrame, kind: str) -> pd.Series:
    """Each row's result of one kind; NaN for a row that is set aside."""
    return table[f"cbr_{kind}"].where(table["status"] != Status.SET_ASIDE)


def best_kind(table: pd.DataFrame, model_kind: str | None = None) -> str:
    """Soaked where the data allow, else the commonest. Field tests never displace the kind of a ready model."""
    holes = hole_numbers(table)
    kinds = [kind for kind in CbrKind if model_kind in (None, kind) or kind in _LABORATORY]
    tested = {kind: Results.of(table, kind).tested for kind in kinds}
    counts = {kind: len(np.unique(holes[rows])) for kind, rows in tested.items()}
    commonest = max(counts, key=lambda kind: counts[kind])
    if not counts[commonest]:
        return str(model_kind or commonest)
    # A few soaked tests lead if pairs tie the others to them, or if the others were made in the field, since ground
    # that is dry on the day says least about its soaked strength.
    leading = tested[CbrKind.SOAKED]
    if commonest in _LABORATORY:
        leading = nearest_in_hole(table, leading, tested[commonest])[0]
    if len(np.unique(holes[leading])) >= FEWEST_TESTS:
        return str(CbrKind.SOAKED)
    return str(next((kind for kind, enough in _ENOUGH_HOLES.items() if counts[kind] >= enough), commonest))


class Effort(StrEnum):
    """The compaction of a laboratory specimen."""

    STANDARD = "standard"
    MODIFIED = "modified"


def choose_effort(efforts: pd.Series) -> str:
    """Given the effort of each test: standard, unless few have it. Empty if none states one."""
    standard, modified = (int((efforts == effort).sum()) for effort in Effort)
    if standard >= min(modified, max(FEWEST_TESTS, _LEAST_STANDARD_SHARE * (standard + modified))):
        return str(Effort.STANDARD) if standard else ""
    return str(Effort.MODIFIED)


@dataclass(frozen=True)
class EffortGain:
    """ln (CBR at modified effort ÷ CBR at standard effort) ~ N(mean, sd²)."""

    mean: float
    sd: float

    @classmethod
    def fit(cls, log_cbr: np.ndarray, modified: np.ndarray, soil: np.ndarray, prior: EffortPrior) -> "EffortGain":
        """Update the prior with the difference between the two sets of tests, for like `soil` (standardised inputs)."""
        if modified.all() or not modified.any():
            return cls(prior.mean, prior.sd)
        design = np.c_[modified, np.ones(len(soil)), soil]
        ridge = np.r_[0, 0, np.full(soil.shape[1], (NoisePrior.sd / KernelPrior.linear) ** 2)]
        inverse = np.linalg.inv(design.T @ design + np.diag(ridge))
        fitted = inverse @ design.T @ log_cbr
        squares = np.sum((log_cbr - design @ fitted) ** 2) + NoisePrior.tests * NoisePrior.sd**2
        # However alike the other tests are, one or two at this effort may simply be of a weaker soil.
        scatter = max(squares / (len(soil) - 2 + NoisePrior.tests), NoisePrior.sd**2)
        variance = scatter * inverse[0, 0] + prior.confounding_sd**2
        weight = prior.sd**2 / (prior.sd**2 + variance)
        return cls(float(prior.mean + weight * (fitted[0] - prior.mean)), float(np.sqrt(weight * variance)))

    def shift(self, given: np.ndarray | str, wanted: np.ndarray | str) -> np.ndarray:
        """What to add to ln CBR at the effort `given`. It errs by half a standard deviation towards weaker ground."""
        down = (np.asarray(given) == Effort.MODIFIED) & (np.asarray(wanted) == Effort.STANDARD)
        up = (np.asarray(given) == Effort.STANDARD) & (np.asarray(wanted) == Effort.MODIFIED)
        return up * max(self.mean - self.sd / 2, 0) - down * max(self.mean + self.sd / 2, 0)
