"""Cross-validation: hide stretches of road in turn, fit both models without them, and predict their CBR tests."""

from dataclasses import dataclass

import numpy as np
from scipy.special import softmax, stdtrit

from cbr_gis.corridor.check import LEAST_HOLES, HeldOutCheck
from cbr_gis.corridor.estimation import Estimate, sample_of_holes
from cbr_gis.corridor.investigation import Investigation
from cbr_gis.corridor.line import APART, usual_spacing
from cbr_gis.corridor.model import CorridorModel, Query
from cbr_gis.corridor.observations import Observations
from cbr_gis.stats.distribution import LEVELS, CbrDistribution, quantile_loss
from cbr_gis.stats.flagging import is_flagged

_LEAST_STRETCH = 100.0
_FOLDS_WHEN_FEW, _FOLDS, _FEW_TESTS = 8, 4, 60
_WIDTHS = np.exp(np.linspace(-0.2, 0.6, 5))
_WIDTH_SD = 0.08


@dataclass(frozen=True)
class HeldOut:
    """Each CBR test, and what was predicted in its layer and strip while its fold was hidden."""

    log_cbr: np.ndarray
    fold: np.ndarray
    predicted: list[CbrDistribution]
    """For each of `_WIDTHS`."""
    flagged: np.ndarray
    """Whether the map would have flagged its place."""
    share_flagged: float
    holes: int

    def width(self, rows: np.ndarray | slice = slice(None)) -> float:
        """The posterior mean of the factor on the band's width."""
        support = [np.log(each[rows].density(self.log_cbr[rows]) + 0.002).sum() for each in self.predicted]
        logs = np.linspace(*np.log(_WIDTHS[[0, -1]]), 81)
        curve = np.polyval(np.polyfit(np.log(_WIDTHS), support, 3), logs) * self.holes / len(self.log_cbr)
        return float(np.exp(softmax(curve - (logs / _WIDTH_SD) ** 2 / 2) @ logs))

    def quantiles(self) -> np.ndarray:
        """Of each test, at the width that the other folds give."""
        tables = np.log([each.table(1)[list(LEVELS)] for each in self.predicted])
        widths = {fold: np.log(self.width(self.fold != fold)) for fold in np.unique(self.fold)}
        at = np.interp([widths[fold] for fold in self.fold], np.log(_WIDTHS), np.arange(len(_WIDTHS)))
        return np.exp(np.einsum("wr,wrl->rl", (1 - np.abs(at - np.arange(len(_WIDTHS))[:, None])).clip(0), tables))

    def losses(self) -> np.ndarray:
        """The quantile loss of each test."""
        return quantile_loss(self.quantiles(), np.exp(self.log_cbr))

    def report(self, threshold: float) -> HeldOutCheck:
        """Score each fold against the average of the other folds."""
        quantiles, average = self.quantiles(), np.empty((len(self.fold), len(LEVELS)))
        for fold in np.unique(self.fold):
            rest = self.log_cbr[self.fold != fold]
            spread = np.sqrt(np.sum((rest - rest.mean()) ** 2) / max(len(rest) - 1, 1) * (1 + 1 / len(rest)))
            scores = stdtrit(max(len(rest) - 1, 1), list(LEVELS.values()))
            average[self.fold == fold] = np.exp(rest.mean() + spread * scores)
        cbr, weak = np.exp(self.log_cbr), self.log_cbr < np.log(threshold) - 1e-9
        return HeldOutCheck(
            len(cbr),
            float(np.mean((quantiles[:, 0] <= cbr) & (cbr <= quantiles[:, -1]))),
            float(quantile_loss(quantiles, cbr).mean()),
            float(max(quantile_loss(average, cbr).mean(), 1e-3)),
            int(weak.sum()),
            int((weak & ~self.flagged).sum()),
            self.holes,
            self.share_flagged,
        )


def hold_out(job: Investigation, seen: Observations, fit: Estimate) -> HeldOut | None:
    """Hide each fold's stretches, index tests and all. None if there are too few tests. A large job is sampled."""
    seen = seen[sample_of_holes(seen)]
    tests, position = seen.results.direct, seen.places.position
    # Folds go by position alone, so that a new or changed test leaves the others where they were.
    length = _LEAST_STRETCH * 2 ** np.ceil(np.log2(2 * usual_spacing(position) / _LEAST_STRETCH) - 0.5).clip(0)
    count = _FOLDS_WHEN_FEW if tests.sum() < _FEW_TESTS else _FOLDS
    everywhere = np.nan_to_num(job.position.round() // length % count, nan=-1)
    folds, holes = everywhere[seen.row], len(np.unique(seen.node[tests]))
    if holes < LEAST_HOLES or len(np.unique(folds[tests])) < 2:
        return None

    rows, predicted, flagged, road = [], [], [], []
    for fold in np.unique(folds[tests]):
        hidden = folds == fold
        rest = job.blind(seen, hidden, job.soil.without(everywhere == fold))
        model = CorridorModel.of(fit.refit(rest, job.priors), job.priors)
        rows.append(np.flatnonzero(hidden & tests))
        places = seen.places[rows[-1]]
        own_layer = Query.at(places.position, places.trend, {each.name: each.membership for each in places.factors})
        found = model.predict(own_layer)
        predicted.append([model.distribution(found, width) for width in _WIDTHS])
        first = np.unique(seen.node[hidden], return_index=True)[1]
        pits = seen.places[np.flatnonzero(hidden)[first]]
        flags = _flagged(model, pits.position, pits.trend, job.settings.threshold)
        flagged.append(flags[np.searchsorted(seen.node[hidden][first], seen.node[rows[-1]])])
        road.append(np.c_[flags, np.minimum(np.gradient(seen.nodes), length)[seen.node[hidden][first]]])
    order, (flags, lengths) = np.concatenate(rows), np.vstack(road).T
    return HeldOut(
        seen.results.value[order] + seen.scales.level,
        folds[order],
        [CbrDistribution.join(each) for each in zip(*predicted, strict=True)],
        np.concatenate(flagged),
        float(np.average(flags, weights=lengths + 0.1)),
        holes,
    )


def _flagged(model: CorridorModel, position: np.ndarray, trend: np.ndarray, threshold: float) -> np.ndarray:
    query = Query.at(np.r_[position, -APART / 2], np.vstack([trend, 0 * trend[:1]]))
    chance = model.distribution(model.predict(query)).cdf(threshold)
    return is_flagged(chance[:-1], chance[-1])
