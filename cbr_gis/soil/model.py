"""The soil model: index tests in, distribution of CBR out."""

import copy
from typing import Any, Self

import numpy as np
import pandas as pd
from numpy.typing import ArrayLike
from sklearn.base import BaseEstimator, RegressorMixin
from threadpoolctl import threadpool_limits

from cbr_gis.errors import InputError
from cbr_gis.settings import METHODS
from cbr_gis.soil import nchrp
from cbr_gis.soil.committee import TESTS_FOR_TREES, Committee, FoldFits, Tests, fit_committee
from cbr_gis.soil.experience import PEAT_CBR, PEAT_SD, UsualTrend, is_peat
from cbr_gis.soil.folds import deal_folds, default_groups, fold_count
from cbr_gis.soil.holes import hole_numbers
from cbr_gis.soil.imputation import Imputer
from cbr_gis.soil.inputs import input_matrix
from cbr_gis.soil.novelty import KnownSoils
from cbr_gis.soil.values import SoilValues
from cbr_gis.stats.calibration import ErrorShape
from cbr_gis.stats.distribution import CbrDistribution

_LOG_RANGE = np.log([0.2, 200])
_NOVEL_SD = 0.4  # added, in ln CBR, for a soil one full reach beyond the familiar
_MOST_REACHES = 2.5
_MOST_DOUBT = 0.9
_ORDINARY = 1.2  # variances up to this multiple of the usual are not unusual


class SoilModel(RegressorMixin, BaseEstimator):
    """Predict CBR from whichever index tests a sample has, with intervals calibrated out of fold.

    Parameters
    ----------
    method : one of `settings.METHODS`, or nchrp, which needs no CBR test.
    params : hyperparameters of the method's learner.
    seed : the same seed gives the same model.
    base : a fitted model from another job. This one then learns its local bias.

    Examples
    --------
    >>> soils = pd.DataFrame({"pi": [5, 10, 15, 20, 25, 30], "cbr": [24, 15, 9, 7, 4, 3]})
    >>> lean, fat = SoilModel().fit(soils).predict(pd.DataFrame({"pi": [8, 28]}))
    >>> bool(lean > 10 > 5 > fat)
    True
    """

    def __init__(
        self,
        method: str = "blend",
        params: dict[str, Any] | None = None,
        seed: int = 0,
        base: "SoilModel | None" = None,
    ) -> None:
        self.method = method
        self.params = params
        self.seed = seed
        self.base = base

    def fit(self, table: pd.DataFrame, cbr: ArrayLike | None = None, groups: ArrayLike | None = None) -> Self:
        """Learn from the rows that have a CBR; the others only show how the inputs go together.

        `cbr` defaults to the table's column. Rows of one group, by default one report or hole, share a fold.
        """
        if self.method not in (*METHODS, "nchrp"):
            raise InputError(f"There is no method {self.method!r}. Choose from {', '.join(METHODS)} and nchrp.")
        cbr = np.asarray(table.get("cbr", np.full(len(table), np.nan)) if cbr is None else cbr, float)
        tested = cbr > 0
        if not tested.any() and not self.has_prior:
            raise InputError("A soil model needs at least one CBR test to learn from.")
        inputs = input_matrix(table)
        self.kind_ = "soaked" if self.method == "nchrp" else "as_tested"
        self.tests_ = int(tested.sum())
        self.imputer_ = Imputer.fit(inputs if tested.any() else inputs[[]])
        counts = inputs.loc[tested, self.imputer_.names].count().to_numpy()
        self.used_ = np.flatnonzero(counts >= min(max(3, self.tests_ // 20), 10))
        self.shape_: ErrorShape = self.base.shape_ if self.base else ErrorShape()
        self.committee_: Committee | None = None
        if tested.any():
            groups = default_groups(table[tested]) if groups is None else np.asarray(groups)[tested]
            with threadpool_limits(1):  # on matrices this small, more threads make it several times slower
                self._learn(table[tested], inputs[tested], np.log(cbr[tested]), groups)
        return self

    def predict(self, table: pd.DataFrame) -> np.ndarray:
        """Median CBR of each row."""
        return self.predict_distribution(table).quantile(0.5)

    def predict_distribution(self, table: pd.DataFrame) -> CbrDistribution:
        """The distribution of each row's CBR."""
        return self.distribution(self.values(table))

    def predict_log(self, table: pd.DataFrame) -> np.ndarray:
        """Mean of ln CBR for each row."""
        return self.values(table).mean

    def values(self, table: pd.DataFrame, cbr: np.ndarray | None = None) -> SoilValues:
        """What the model says of each row. Given `cbr`, rows that it was trained on get their out-of-fold values."""
        inputs = input_matrix(table)
        return self._values(table, inputs, None if cbr is None else _fingerprints(inputs, np.log(cbr)))

    def distribution(self, values: SoilValues) -> CbrDistribution:
        """The calibrated distribution that goes with `values`."""
        return self.shape_.apply(CbrDistribution.lognormal(values.mean, values.sd))

    def without_fold(self, fold: int) -> "SoilModel":
        """The model as it would be had it never seen one fold. Only a model fitted in this process can say."""
        model = copy.copy(self)
        if self.committee_ and fold < len(self.fits_.members):
            fits = self.fits_
            model.committee_ = fits.committee(fits.levels[fold], fits.members[fold], fits.tests.folds != fold)
        return model

    @property
    def inputs_(self) -> list[str]:
        """Names of the inputs that can move a prediction."""
        own = self.imputer_.names if self.committee_ and self.slopes_.any() else []
        prior = self.base.inputs_ if self.base else ["gravel", "fines", "pi"] * (self.method == "nchrp")
        return list(dict.fromkeys(own + prior))

    @property
    def calibrated_(self) -> bool:
        """Whether any CBR test stands behind the predictions."""
        return self.tests_ > 0 or bool(self.base and self.base.calibrated_)

    @property
    def sd_(self) -> float:
        """The usual error of a prediction, in ln CBR."""
        if self.committee_:
            return self.committee_.spread.usual
        return self.base.sd_ if self.base else nchrp.LOG_SD

    @property
    def has_prior(self) -> bool:
        """Whether the model can predict before it has seen a test."""
        return self.base is not None or self.method == "nchrp"

    def _learn(self, table: pd.DataFrame, inputs: pd.DataFrame, log_cbr: np.ndarray, groups: np.ndarray) -> None:
        self.fingerprints_ = _fingerprints(inputs, log_cbr)
        prior = self._prior(table, inputs, self.fingerprints_)
        filled = self.imputer_.fill(inputs)
        few = len(log_cbr) < TESTS_FOR_TREES or not len(self.used_)
        self.trend_ = UsualTrend.fit(self.imputer_, filled, self.method == "blend" and not self.has_prior, few)
        x, y = filled[:, self.used_], log_cbr - prior.mean - self.trend_.at(filled)
        self.known_ = KnownSoils.fit(x)
        method = "gpr" if self.method == "nchrp" else self.method
        tests = Tests(x, y, deal_folds(groups, fold_count(len(y)), self.seed), hole_numbers(table))
        prior_sd = (self.base.sd_ if self.base else nchrp.LOG_SD) if self.has_prior else None
        committee, fits = fit_committee(method, tests, self.params or {}, self.seed, prior_sd)
        self.committee_ = committee
        self.fits_: FoldFits = fits
        self.held_out_ = np.array(committee.combine(fits.levels[tests.folds], fits.answers))

        # What a missing input costs is judged from the straight-line part of the fit.
        self.slopes_ = self.trend_.slopes * few
        centred = x - x.mean(axis=0)
        self.slopes_[self.used_] += np.linalg.solve(
            centred.T @ centred + 0.02 * len(x) * np.eye(x.shape[1]),
            centred.T @ (committee.predict(x)[0] - committee.level),
        )
        self.usual_missing_ = float(np.mean(self.imputer_.doubt(inputs, self.slopes_) + prior.missing))
        held_out = self._values(table, inputs, self.fingerprints_)
        plain = CbrDistribution.lognormal(held_out.mean, held_out.sd)
        self.shape_ = ErrorShape.fit(plain, log_cbr, width_spread=0.1)

    def _prior(self, table: pd.DataFrame, inputs: pd.DataFrame, fingerprints: np.ndarray | None) -> SoilValues:
        """What is known before this job's tests: another job's model, a published correlation, or nothing."""
        if self.base:
            return self.base._values(table, inputs, fingerprints)
        zeros, never = np.zeros(len(table)), np.zeros(len(table), bool)
        if self.method != "nchrp":
            return SoilValues(zeros, zeros, zeros, zeros, never, never)
        mean = np.log(nchrp.cautious_nchrp_cbr(table))
        known = ~np.isnan(mean)
        missing = np.where(known, 0, nchrp.LOG_SD**2)
        sd = np.sqrt(nchrp.LOG_SD**2 + missing)
        return SoilValues(np.where(known, mean, np.log(10)), sd, missing, zeros, known, never)

    def _values(self, table: pd.DataFrame, inputs: pd.DataFrame, fingerprints: np.ndarray | None = None) -> SoilValues:
        values = self._prior(table, inputs, fingerprints)
        if self.committee_:
            values = self._learned(self.committee_, values, inputs, fingerprints)
        peat = is_peat(table) & (~values.informed | (values.mean > np.log(PEAT_CBR)))
        of_peat = (np.log(PEAT_CBR), max(PEAT_SD, self.sd_), 0.0, max(PEAT_SD**2 - self.sd_**2, 0), True, True)
        return SoilValues(*(np.where(peat, new, old) for new, old in zip(of_peat, vars(values).values(), strict=True)))

    def _learned(
        self, committee: Committee, prior: SoilValues, inputs: pd.DataFrame, fingerprints: np.ndarray | None
    ) -> SoilValues:
        filled = self.imputer_.fill(inputs)
        x = filled[:, self.used_]
        mean, sd = committee.predict(self.known_.clip(x))
        if fingerprints is not None:
            seen, first = np.unique(self.fingerprints_, return_index=True)
            place = np.searchsorted(seen, fingerprints).clip(max=len(seen) - 1)
            mean, sd = np.where(seen[place] == fingerprints, self.held_out_[:, first[place]], [mean, sd])

        strangeness = self.known_.strangeness(x).clip(max=_MOST_REACHES)
        variance, novel = sd**2 + (_NOVEL_SD * strangeness) ** 2, strangeness > 0
        if self.base:
            # The other job vouches for the soils that it met, as far as local tests allow.
            variance = np.where(prior.novel, variance + prior.unusual, sd**2)
            novel = prior.novel & (novel | (x.shape[1] == 0))

        # An input that no tested sample has counts only as far as it foretells one that they do have.
        doubt = self.imputer_.doubt(inputs, self.slopes_)
        read = inputs.reindex(columns=np.array(self.imputer_.names)[self.used_]).drop(
            columns="modified", errors="ignore"
        )
        informed = read.notna().any(axis=1).to_numpy() & bool(committee.members)
        informed |= doubt < _MOST_DOUBT * (self.slopes_ @ self.imputer_.covariance @ self.slopes_)
        missing = doubt + prior.missing
        return SoilValues(
            (prior.mean + self.trend_.at(filled) + mean).clip(*_LOG_RANGE),
            np.sqrt(variance + (missing - self.usual_missing_).clip(0)),
            missing,
            (variance - _ORDINARY * self.sd_**2).clip(0),
            prior.informed | informed,
            novel,
        )


def _fingerprints(inputs: pd.DataFrame, log_cbr: np.ndarray) -> np.ndarray:
    """One number for each row, by which a test that the model learned from is known again."""
    values = np.nan_to_num(np.c_[inputs.to_numpy(float), log_cbr] * 1e4, nan=-1e9).round().astype(np.int64)
    return values @ np.cumprod(np.full(values.shape[1], 1_000_003, np.int64))
