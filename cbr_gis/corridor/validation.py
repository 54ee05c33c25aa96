"""Cross-validation: hide stretches of road in turn, fit both models without them, and predict their CBR tests."""

from dataclasses import dataclass

import numpy as np
from scipy.special import stdtrit

from cbr_gis.corridor.check import LEAST_HOLES, HeldOutCheck
from cbr_gis.corridor.estimation import Estimate, sample_of_holes
from cbr_gis.corridor.investigation import Investigation
from cbr_gis.corridor.line import NOWHERE, usual_spacing
from cbr_gis.corridor.model import CorridorModel, Prediction, Query
from cbr_gis.corridor.observations import Observations
from cbr_gis.ground.runs import middles
from cbr_gis.ground.soils import ORDER, Unit
from cbr_gis.stats.calibration import ErrorShape, ShapePriors
from cbr_gis.stats.distribution import LEVELS, CbrDistribution, quantile_loss
from cbr_gis.stats.flagging import is_flagged

_LEAST_STRETCH = 100.0
_FOLDS_WHEN_FEW, _FOLDS, _FEW_TESTS = 8, 4, 60


@dataclass(frozen=True)
class Fold:
    """What a model that saw none of some stretches says of them."""

    log_cbr: np.ndarray
    at_tests: Prediction
    """In each test's own layer and strip."""
    hole: np.ndarray
    """Of each test, as a row of `at_holes`."""
    at_holes: Prediction
    """The weakest ground at each hidden hole, and then far from any."""
    lengths: np.ndarray
    """Of the road that each hidden hole stands for."""


@dataclass(frozen=True)
class HeldOut:
    """The folds of one job."""

    folds: list[Fold]
    priors: ShapePriors

    def shape(self) -> ErrorShape:
        """The shape of the errors, for the final map."""
        return _shape(self.folds, self.priors)

    def losses(self) -> np.ndarray:
        """The quantile loss of each test, before any shape is fitted."""
        predicted = CbrDistribution.join(
            [each.at_tests.distribution(ErrorShape.prior(self.priors)) for each in self.folds]
        )
        return quantile_loss(predicted.table(1)[list(LEVELS)], np.exp(_results(self.folds)))

    def report(self, threshold: float) -> HeldOutCheck:
        """Score each fold with the shape, and against the average, that the other folds give."""
        predicted, average, caught, flagged = [], [], [], []
        for fold in self.folds:
            others = [each for each in self.folds if each is not fold]
            shape, rest = _shape(others, self.priors), _results(others)
            predicted.append(fold.at_tests.distribution(shape))
            spread = np.sqrt(np.sum((rest - rest.mean()) ** 2) / max(len(rest) - 1, 1) * (1 + 1 / len(rest)))
            scores = stdtrit(max(len(rest) - 1, 1), list(LEVELS.values()))
            average.append(np.tile(np.exp(rest.mean() + spread * scores), (len(fold.log_cbr), 1)))
            chance = fold.at_holes.distribution(shape).cdf(threshold)
            flagged.append(is_flagged(chance[:-1], min(chance[-1], np.median(chance[:-1]))))
            caught.append(flagged[-1][fold.hole])
        quantiles = CbrDistribution.join(predicted).table(threshold)[list(LEVELS)].to_numpy()
        cbr = np.exp(_results(self.folds))
        weak = cbr < threshold - 1e-9
        return HeldOutCheck(
            len(cbr),
            float(np.mean((quantiles[:, 0] <= cbr) & (cbr <= quantiles[:, -1]))),
            float(quantile_loss(quantiles, cbr).mean()),
            float(max(quantile_loss(np.vstack(average), cbr).mean(), 1e-3)),
            int(weak.sum()),
            int((weak & ~np.concatenate(caught)).sum()),
            _holes(self.folds),
            float(np.average(np.concatenate(flagged), weights=np.concatenate([each.lengths for each in self.folds]))),
        )


def hold_out(job: Investigation, seen: Observations, fit: Estimate) -> HeldOut | None:
    """Hide each fold's stretches, logs and index tests too. None if there are too few tests. A large job is sampled."""
    sampled = sample_of_holes(seen)
    among, seen = np.arange(len(job.table)) if sampled.all() else np.sort(seen.row[sampled]), seen[sampled]
    tests = seen.results.direct
    # Folds go by position alone, so that a new or changed test leaves the others where they were.
    doublings = np.round(np.log2(2 * usual_spacing(seen.places.position) / _LEAST_STRETCH)).clip(0)
    length, count = _LEAST_STRETCH * 2**doublings, _FOLDS_WHEN_FEW if tests.sum() < _FEW_TESTS else _FOLDS
    fold_of = np.nan_to_num(job.position.round() // length % count, nan=-1)
    numbers = np.unique(fold_of[seen.row][tests])
    if len(np.unique(seen.node[tests])) < LEAST_HOLES or len(numbers) < 2:
        return None

    def fold(hidden_rows: np.ndarray) -> Fold:
        hidden = hidden_rows[seen.row]
        rest = job.blind(seen, hidden, job.soil.without(hidden_rows, among), among)
        model = CorridorModel.of(fit.refit(rest, job.priors), job.priors)
        tested, (nodes, first) = seen[hidden & tests], np.unique(seen.node[hidden], return_index=True)
        own = {factor.name: factor.membership for factor in tested.places.factors}
        holes, pits = seen.places[np.flatnonzero(hidden)[first]], job.pits(np.isin(np.arange(len(job.table)), rest.row))

        def query(position: np.ndarray, trend: np.ndarray, levels: dict[str, np.ndarray]) -> Query:
            fading = pits.fading(pits.distance(position, 0 * position), job.priors.unsampled_range)
            return Query(position, trend, _nearest_units(rest, position), fading * (position != NOWHERE), levels)

        return Fold(
            tested.results.value + tested.level,
            model.predict(query(tested.places.position, tested.places.trend, own)),
            np.searchsorted(nodes, seen.node[hidden & tests]),
            model.predict(query(np.r_[holes.position, NOWHERE], np.vstack([holes.trend, 0 * holes.trend[:1]]), {})),
            np.gradient(seen.nodes)[nodes].clip(1, length),
        )

    return HeldOut([fold(fold_of == number) for number in numbers], job.priors.shape)


def _nearest_units(seen: Observations, position: np.ndarray) -> np.ndarray:
    """The unit that the map would have at each position: the weakest in the nearest hole that shows any."""
    unknown, (holes, units) = ORDER[Unit.UNKNOWN], seen.hole_units
    nearest = np.append(units, unknown)[np.searchsorted(middles(holes), position)]
    return np.where(position == NOWHERE, unknown, nearest)


def _shape(folds: list[Fold], priors: ShapePriors) -> ErrorShape:
    mean, sd, strength = np.hstack([[fold.at_tests.mean, fold.at_tests.sd, fold.at_tests.strength] for fold in folds])
    return ErrorShape.fit((_results(folds) - mean) / sd, strength, _holes(folds), priors)


def _results(folds: list[Fold]) -> np.ndarray:
    return np.concatenate([fold.log_cbr for fold in folds])


def _holes(folds: list[Fold]) -> int:
    return sum(len(np.unique(fold.hole)) for fold in folds)
