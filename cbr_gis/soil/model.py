"""The soil model as a scikit-learn estimator: index tests in, distribution of CBR out."""

import os
import re
from collections.abc import Iterable
from pathlib import Path
from typing import Any, Self

import numpy as np
import pandas as pd
from numpy.typing import ArrayLike
from sklearn.base import BaseEstimator, RegressorMixin
from sklearn.utils import Tags
from sklearn.utils.validation import check_is_fitted
from threadpoolctl import threadpool_limits

from cbr_gis.errors import InputError
from cbr_gis.samples.holes import name_keys
from cbr_gis.samples.kinds import BOUNDS, CBR_COLUMNS, CbrKind
from cbr_gis.samples.schema import typed
from cbr_gis.settings import METHODS
from cbr_gis.soil.fitting import Recipe, train
from cbr_gis.soil.holes import report_numbers
from cbr_gis.soil.inputs import INDEX_TESTS, text
from cbr_gis.soil.job import is_calibrated
from cbr_gis.soil.kinds import Results, best_kind
from cbr_gis.soil.nchrp import Nchrp
from cbr_gis.soil.storage import read_model, write_model
from cbr_gis.soil.values import Predictor, SoilValues
from cbr_gis.stats.distribution import CbrDistribution

_READ = {*INDEX_TESTS, "non_plastic", "soil", "consistency"}


class SoilModel(RegressorMixin, BaseEstimator):
    """Predict CBR from whichever index tests a sample has, with intervals calibrated on held-out holes.

    It reads a DataFrame with the column names of `check_samples`, in any case. Any of them may be missing.

    Parameters
    ----------
    method : str
        One of `settings.METHODS`, or nchrp, which needs no CBR test.
    params : dict, optional
        Hyperparameters of the method's learner. blend and gpr have none.
    seed : int
        For the methods that draw random numbers. blend and gpr draw none.
    base : SoilModel, optional
        A fitted model from another job. This one then learns its local error.

    Attributes
    ----------
    kind_ : str
        The kind of CBR that is predicted.
    tests_ : int
        How many CBR tests it learned from.
    inputs_ : list of str
        The inputs that can move a prediction.
    sd_ : float
        The usual error of a prediction, in ln CBR.
    calibrated_ : bool
        Whether any CBR test stands behind the predictions.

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

    @classmethod
    def of(cls, fitted: Predictor, held_out: SoilValues | None = None, seed: int = 0) -> Self:
        """Wrap a model that was fitted or read elsewhere in the package."""
        base = cls.of(fitted.base) if fitted.base and not isinstance(fitted.base, Nchrp) else None
        return cls(fitted.method, seed=seed, base=base)._adopt(fitted, held_out)

    def fit(
        self,
        table: pd.DataFrame,
        y: ArrayLike | None = None,
        groups: ArrayLike | None = None,
        cbr: ArrayLike | None = None,
    ) -> Self:
        """Learn from the rows that have a CBR. The others only show how the inputs go together.

        Parameters
        ----------
        table : DataFrame
            A row for each sample.
        y, cbr : array, optional
            Each row's CBR, or NaN; two names for one argument. By default, the table's own results of one kind,
            chosen as `train_model` does.
        groups : array, optional
            Rows of one group are held out together. By default, those of one report or one hole.
        """
        if self.method not in (*METHODS, "nchrp"):
            raise InputError(f"There is no method {self.method!r}. Choose from {', '.join(METHODS)} and nchrp.")
        table = _named(table)
        base = self.base.fitted if self.base is not None else Nchrp() if self.method == "nchrp" else None
        results = _results(table, cbr if y is None else y, base)
        if not results.tested.any() and not base:
            raise InputError("A soil model needs at least one CBR test to learn from.")
        if not results.tested.any() and isinstance(base, Nchrp):
            return self._adopt(base, base.values(table))
        numbers = report_numbers(table) if groups is None else pd.factorize(np.asarray(groups))[0]
        with threadpool_limits(1):  # on matrices this small, more threads make it several times slower
            training = train(table, results, numbers, Recipe(self.method, self.params or {}, self.seed, base))
        return self._adopt(training.model, training.held_out)

    def predict(self, table: pd.DataFrame) -> np.ndarray:
        """The median CBR of each row."""
        return self.predict_distribution(table).quantile(0.5)

    def predict_distribution(self, table: pd.DataFrame) -> CbrDistribution:
        """The distribution of each row's CBR, on the ground that the model learned from."""
        return self.fitted.distribution(self.values(table))

    def predict_out_of_fold(self) -> CbrDistribution:
        """The distribution for each row that was given to `fit`, as if no CBR of its group had been seen."""
        check_is_fitted(self)
        if self.held_out_ is None:
            raise InputError("A saved model does not keep its training rows. Fit it again for out-of-fold predictions.")
        return self.fitted.distribution(self.held_out_)

    def values(self, table: pd.DataFrame) -> SoilValues:
        """The mean and standard deviation of ln CBR for each row, and what they owe to missing or unusual inputs."""
        return self.fitted.values(_named(table))

    @property
    def fitted(self) -> Predictor:
        """The model itself, which needs no scikit-learn."""
        check_is_fitted(self)
        return self.model_

    def _adopt(self, fitted: Predictor, held_out: SoilValues | None) -> Self:
        self.model_, self.held_out_ = fitted, held_out
        self.kind_, self.tests_, self.inputs_, self.sd_ = str(fitted.kind), fitted.tests, fitted.inputs, fitted.sd
        self.calibrated_ = is_calibrated(fitted, same_ground=True)
        return self

    def __sklearn_clone__(self) -> Self:
        """The base is data to this model, so a clone keeps it fitted."""
        return type(self)(self.method, self.params and dict(self.params), self.seed, self.base)

    def __sklearn_tags__(self) -> Tags:
        tags = super().__sklearn_tags__()
        tags.input_tags.two_d_array = False  # columns are known by name
        tags.input_tags.allow_nan = True
        tags.target_tags.required = False
        tags.target_tags.positive_only = True
        return tags


def save_model(model: SoilModel, path: str | os.PathLike[str], inputs: Iterable[Path] = ()) -> None:
    """Write a fitted model to a `.cbrmodel` file, which is replaced only once the new one is whole.

    Parameters
    ----------
    model : SoilModel
    path : path
    inputs : paths, optional
        Files that must not be replaced.

    Examples
    --------
    >>> import tempfile
    >>> soils = pd.DataFrame({"pi": [5, 15, 30], "cbr": [24, 9, 3]})
    >>> with tempfile.TemporaryDirectory() as folder:
    ...     save_model(SoilModel().fit(soils), f"{folder}/soil.cbrmodel")
    ...     load_model(f"{folder}/soil.cbrmodel").tests_
    3
    """
    write_model(model.fitted, path, inputs)


def load_model(path: str | os.PathLike[str]) -> SoilModel:
    """Read a `.cbrmodel` file of any release. Nothing in it is unpickled.

    Parameters
    ----------
    path : path

    Returns
    -------
    SoilModel
        Fitted. See `save_model` for an example.
    """
    return SoilModel.of(read_model(path))


def _named(table: pd.DataFrame) -> pd.DataFrame:
    """The table with its columns named as in `check_samples`."""
    if not isinstance(table, pd.DataFrame):
        raise InputError(f"A soil model reads a DataFrame with named columns, and was given {type(table).__name__}.")
    names = [re.sub(r"[\s-]+", "_", str(name).strip().lower()) for name in table.columns]
    if names and not _READ & set(names):
        raise InputError(
            f"No column is one that a soil model reads ({', '.join(sorted(_READ))}). Rename them, or pass the table "
            "through `check_samples`, which knows the usual headers."
        )
    table = table.set_axis(names, axis=1).loc[:, ~pd.Index(names).duplicated()].reset_index(drop=True)
    if "hole_id" not in table:
        table = table.assign(hole_id=name_keys(text(table, "hole").astype(str)))
    return table.assign(
        **{name: text(table, name).astype(str).str.lower() for name in ("soil", "consistency", "compaction")}
    )


def _results(table: pd.DataFrame, given: ArrayLike | None, base: Predictor | None) -> Results:
    """The results to learn from, all of one kind: those `given`, or else the table's own."""
    rows = typed(table, ("hole_id", "depth", "status", "cbr", "cbr_kind", "cbr_bound", *CBR_COLUMNS, *BOUNDS))
    unstated = base.kind if base else CbrKind.AS_TESTED
    if given is not None:
        cbr = np.asarray(given, float)
        if cbr.shape != (len(table),):
            raise InputError(f"There are {len(table)} rows but {cbr.size} CBR values.")
        own = np.isclose(cbr, rows["cbr"]) | np.isnan(cbr)
        if not own.all():
            kind = next((kind for kind in CbrKind if np.allclose(cbr, rows[f"cbr_{kind}"], equal_nan=True)), unstated)
            rows = rows.assign(cbr_kind=kind, cbr_bound=rows[f"cbr_{kind}_bound"], **dict.fromkeys(CBR_COLUMNS, np.nan))
        rows["cbr"] = cbr
    if given is not None or "cbr" in table:
        # `cbr` has the last word, so that emptying or changing that one column hides or changes a test.
        kinds, hidden = rows["cbr_kind"].replace("", str(unstated)), rows["cbr"].isna()
        for kind in CbrKind:
            column, bound = f"cbr_{kind}", f"cbr_{kind}_bound"
            rows[bound] = rows[bound].mask(kinds == kind, rows["cbr_bound"]).mask(hidden & rows[column].notna(), "")
            rows[column] = rows[column].mask(kinds == kind, rows["cbr"]).mask(hidden)
    return Results.of(rows, best_kind(rows, base.kind if base else None))
