"""The run's check on itself: predict stretches that the models have not seen, and say how that went."""

from __future__ import annotations

from dataclasses import dataclass
from typing import TYPE_CHECKING

import numpy as np
from scipy.special import bdtr, bdtrc, stdtrit

from cbr_gis.corridor.evidence import Evidence
from cbr_gis.corridor.model import CorridorModel
from cbr_gis.corridor.variation import VariationFit
from cbr_gis.design.stretches import POSSIBLE
from cbr_gis.messages import count
from cbr_gis.soil.holes import hole_numbers
from cbr_gis.stats.calibration import ErrorShape
from cbr_gis.stats.distribution import LEVELS, CbrDistribution, quantile_loss

if TYPE_CHECKING:
    from cbr_gis.soil.model import SoilModel

LEAST_HOLES = 5
_FEW_HOLES = 20
_ROWS, _BLOCKS = 3000, 6  # a larger job is checked on blocks from all along the road
_WIDTH_SPREAD = 0.07
_WORTH_SAYING = 0.02


@dataclass(frozen=True)
class HeldOutCheck:
    """How the map did on CBR tests whose whole stretch was hidden. `tests` is zero if it could not be checked."""

    tests: int = 0
    cover: float = np.nan
    """The share of results inside the 90% band."""
    loss: float = np.nan
    """Quantile loss of ln CBR."""
    average_loss: float = np.nan
    """The same for the scheme's average and spread, used everywhere."""
    weak: int = 0
    weak_missed: int = 0
    """Weak results at places that would not have been flagged even as possibly weak."""
    holes: int = 0

    @property
    def headline(self) -> str:
        """A few words on how far to trust the map."""
        if not self.tests:
            return "Not checked"
        if self._too_narrow:
            return "Band too narrow"
        if self.holes < _FEW_HOLES:
            return "Checked on few tests"
        return "Beats the scheme average" if self._gain > _WORTH_SAYING else "No better than the scheme average"

    def sentences(self) -> list[str]:
        """The check in plain words."""
        if not self.tests:
            return [f"The map could not check itself: that takes {LEAST_HOLES} holes with a CBR in the depth window."]
        band = (
            f"With whole stretches hidden in turn, the 90% band held {self._held} of "
            f"{count(self.tests, 'CBR test')} ({self.cover:.0%})."
        )
        if self._too_narrow:
            band += " That is too few: the ground varies more than the band shows."
        elif self.holes < _FEW_HOLES:
            band += " So few tests make this a rough guide."
        elif bdtrc(self._held - 1, self.tests, 0.9) < 0.025:
            band += " The band is on the cautious side."
        weak = (
            f"It would have missed {self.weak_missed} of {count(self.weak, 'weak result')}."
            if self.weak
            else "None of those results was weak, so its skill at finding weak ground is untested."
        )
        if self._gain > _WORTH_SAYING:
            skill = f"It beat the scheme's average, with {self._gain:.0%} less error."
        else:
            worse = f"{-self._gain:.0%} worse" if self._gain > -1 else "much worse"
            outcome = "no better" if self._gain > -_WORTH_SAYING else worse
            skill = f"It did {outcome} than the scheme's average: between pits, rely on the band, not on the pattern."
        return [band, weak, skill]

    @property
    def _held(self) -> int:
        return round(self.cover * self.tests)

    @property
    def _gain(self) -> float:
        return 1 - self.loss / self.average_loss

    @property
    def _too_narrow(self) -> bool:
        return bool(bdtr(self._held, self.tests, 0.9) < 0.025 and self.cover < 0.86)


@dataclass(frozen=True)
class HeldOut:
    """Each CBR test, and what was predicted there while its fold was hidden."""

    log_cbr: np.ndarray
    fold: np.ndarray
    predicted: CbrDistribution
    holes: int

    def shape(self) -> ErrorShape:
        """The shape of the errors, for the final map."""
        return ErrorShape.fit(self.predicted, self.log_cbr, _WIDTH_SPREAD)

    def losses(self) -> np.ndarray:
        """The quantile loss of each test, before any shape is fitted."""
        return quantile_loss(ErrorShape().apply(self.predicted).table(1)[list(LEVELS)], np.exp(self.log_cbr))

    def report(self, threshold: float) -> HeldOutCheck:
        """Score each fold with the shape, and against the average, that the other folds give."""
        table, average = np.empty((len(self.fold), len(LEVELS) + 1)), np.empty((len(self.fold), len(LEVELS)))
        for fold in np.unique(self.fold):
            hidden = self.fold == fold
            rest = self.log_cbr[~hidden]
            shape = ErrorShape.fit(self.predicted[~hidden], rest, _WIDTH_SPREAD)
            table[hidden] = shape.apply(self.predicted[hidden]).table(threshold)
            spread = np.sqrt(np.sum((rest - rest.mean()) ** 2) / max(len(rest) - 1, 1) * (1 + 1 / len(rest)))
            average[hidden] = np.exp(rest.mean() + spread * stdtrit(max(len(rest) - 1, 1), list(LEVELS.values())))
        cbr = np.exp(self.log_cbr)
        weak = self.log_cbr < np.log(threshold)
        return HeldOutCheck(
            len(cbr),
            float(np.mean((table[:, 0] <= cbr) & (cbr <= table[:, -2]))),
            float(quantile_loss(table[:, :-1], cbr).mean()),
            float(max(quantile_loss(average, cbr).mean(), 1e-3)),
            int(weak.sum()),
            int((weak & (table[:, -1] < POSSIBLE)).sum()),
            self.holes,
        )


def hold_out(evidence: Evidence, folds: np.ndarray, soil: SoilModel, fit: VariationFit) -> HeldOut | None:
    """Hide each fold's stretches, index tests and all; fit again; and predict its CBR tests. None if too few."""
    kept = _rows_to_check(evidence)
    evidence, folds = evidence[kept], folds[kept]
    tests = evidence.used & ~np.isnan(evidence.cbr)
    holes = len(np.unique(hole_numbers(evidence.table)[tests]))
    if holes < LEAST_HOLES or len(np.unique(folds[tests])) < 2:
        return None
    rows, predicted = [], []
    for fold in np.unique(folds[tests]):
        rest, blind = evidence[folds != fold], soil.without_fold(fold)
        model = CorridorModel.of(fit.refit(rest.observations(blind, blind.values(rest.table, rest.cbr))))
        rows.append(np.flatnonzero(tests & (folds == fold)))
        predicted.append(model.distribution(evidence.place[rows[-1]], evidence.trend[rows[-1]]))
    order = np.concatenate(rows)
    return HeldOut(np.log(evidence.cbr[order]), folds[order], CbrDistribution.join(predicted), holes)


def _rows_to_check(evidence: Evidence) -> np.ndarray:
    """All rows of a small job. Of a large one, blocks that hold as many tests as can be."""
    rows = len(evidence.place)
    if rows <= _ROWS:
        return np.ones(rows, bool)
    block = np.argsort(np.argsort(evidence.place, kind="stable")) // (_ROWS // _BLOCKS)
    tests = evidence.used & ~np.isnan(evidence.cbr)
    # Even steps through the tests, not through the road, so that no block is wasted on untested ground.
    chosen = np.quantile(block[tests], (np.arange(_BLOCKS) + 0.5) / _BLOCKS, method="nearest") if tests.any() else []
    return np.isin(block, chosen)
