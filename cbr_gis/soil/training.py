"""Train a soil model on a job's samples, and predict from one."""

from __future__ import annotations

import os
from typing import TYPE_CHECKING, Any

import numpy as np
import pandas as pd
from threadpoolctl import threadpool_limits

from cbr_gis.errors import InputError
from cbr_gis.io.settings_file import as_settings
from cbr_gis.locate.intake import check_samples, input_files
from cbr_gis.messages import log, progress
from cbr_gis.samples.kinds import KIND_LABELS
from cbr_gis.samples.schema import LOCATION_FIELDS, STRENGTH_FIELDS, add_note
from cbr_gis.settings import Settings
from cbr_gis.soil.explain import reasons
from cbr_gis.soil.fitting import train
from cbr_gis.soil.format_1 import Format1Model
from cbr_gis.soil.holes import borrow_index_tests, report_numbers
from cbr_gis.soil.job import (
    as_it_stands,
    choose_kind,
    describe_model,
    is_calibrated,
    ready_model,
    recipe_of,
    uncalibrated,
    with_predictions,
)
from cbr_gis.soil.kinds import Results
from cbr_gis.soil.priors import FEWEST_TESTS
from cbr_gis.soil.storage import write_model
from cbr_gis.soil.values import Predictor

if TYPE_CHECKING:
    from cbr_gis.soil.model import SoilModel


def train_model(
    samples: Any, out: str | os.PathLike[str] | None = None, settings: Settings | str | None = None, **options: Any
) -> SoilModel:
    """Learn CBR from index tests.

    Parameters
    ----------
    samples : path, DataFrame, or a list of them
        Samples with index tests, three or more of them with a CBR.
    out : path, optional
        Where to save the model, as a `.cbrmodel` file.
    settings : Settings or path, optional
    **options
        Settings by name, as in ``method="knn"``.

    Returns
    -------
    SoilModel

    Examples
    --------
    >>> soils = pd.DataFrame({"PI": [5, 10, 15, 20, 25, 30], "Soaked CBR": [24, 15, 9, 7, 4, 3]})
    >>> model = train_model(soils)
    >>> model.kind_, model.tests_
    ('soaked', 6)
    """
    settings = as_settings(settings, options)
    progress(0.05, "Reading the samples")
    table = check_samples(samples, None, settings, unneeded=LOCATION_FIELDS).table
    progress(0.3, "Fitting the soil model")
    model = fit_samples(table, settings)
    if out is not None:
        write_model(model.fitted, out, input_files(settings, samples))
    return model


def fit_samples(table: pd.DataFrame, settings: Settings) -> SoilModel:
    """Fit a model that is meant for other samples, so its errors are judged on whole reports if there are enough."""
    from cbr_gis.soil.model import SoilModel

    recipe = recipe_of(settings, ready_model(settings))
    kind = choose_kind(table, settings, recipe.base)
    results = Results.of(table, kind)
    with threadpool_limits(1):
        training = train(borrow_index_tests(table), results, report_numbers(table), recipe)
    if not recipe.base and (training.held_out.informed & results.tested).sum() < FEWEST_TESTS:
        raise InputError(
            "Too few samples have both a CBR and index tests (grading, limits, compaction or moisture): a soil model "
            "needs three. Run `cbr-gis check` to see the columns that were matched. "
            "`map` can work from CBR tests alone."
        )
    return SoilModel.of(training.model, training.held_out, settings.seed)


def predict_cbr(
    samples: Any,
    model: SoilModel | str | os.PathLike[str] | None = None,
    settings: Settings | str | None = None,
    **options: Any,
) -> pd.DataFrame:
    """Predict each sample's CBR from its index tests and description alone.

    Parameters
    ----------
    samples : path, DataFrame, or a list of them
        Any CBR results in them are not used.
    model : SoilModel or path, optional
        May be left out with ``method="nchrp"``.
    settings : Settings or path, optional
    **options
        Settings by name. Unless ``same_ground=True``, the ranges allow for the error between jobs.

    Returns
    -------
    DataFrame
        The samples in order, with `cbr_p05` to `cbr_p95`, `prob_low`, `novel`, `predicted_kind` and `calibrated`.

    Examples
    --------
    >>> model = train_model(pd.DataFrame({"PI": [5, 10, 15, 20, 25, 30], "CBR": [24, 15, 9, 7, 4, 3]}))
    >>> predict_cbr(pd.DataFrame({"PI": [15]}), model, same_ground=True)["cbr_p50"].round().tolist()
    [10.0]
    """
    given = None if model is None or isinstance(model, str | os.PathLike) else model.fitted
    settings = as_settings(settings, options | ({} if given or model is None else {"model": model}))
    ready = given or ready_model(settings)
    if ready is None:
        raise InputError(
            "predict needs --model, a file from `cbr-gis train`; or --method nchrp, which is uncalibrated."
        )
    table = check_samples(samples, None, settings, unneeded=LOCATION_FIELDS | STRENGTH_FIELDS).table
    filled = table if isinstance(ready, Format1Model) else borrow_index_tests(table)
    if settings.compaction != "auto":
        filled = filled.assign(compaction=settings.compaction)
    recipe = recipe_of(settings.updated(method="gpr"), ready)
    untested = Results(ready.kind, np.full(len(table), np.nan), np.zeros(len(table), int))
    here = as_it_stands(recipe) or train(filled, untested, np.arange(len(table)), recipe).model
    values = here.values(filled)
    if not values.informed.any():
        raise InputError(
            f"No sample has any input of this model ({', '.join(ready.inputs)}). "
            "Run `cbr-gis check` to see the columns that were matched, and settle the rest with --column."
        )
    calibrated = is_calibrated(here, recipe.same_ground)
    table = with_predictions(table, here, values, settings.threshold)
    table = table.assign(predicted_kind=ready.kind, calibrated=calibrated)
    add_note(table, ~values.informed, "no index test that the soil model reads")
    if not calibrated:
        add_note(table, table["prob_low"].notna(), "uncalibrated: no local CBR test")
        log.warning(f"These predictions are {uncalibrated(ready)}.")
    if settings.explain:
        table = table.join(reasons(ready, filled).set_axis(table.index)[table["prob_low"].notna()])
    return table


def describe_accuracy(model: SoilModel) -> list[str]:
    """What a trained model reads, and how far it missed the tests that were held out."""
    soil: Predictor = model.fitted
    effort = f" at {soil.effort} compaction" if soil.effort else ""
    return [
        f"Soil model of {KIND_LABELS[soil.kind]}{effort}: {describe_model(soil)}. Inputs: {', '.join(soil.inputs)}.",
        f"A typical 90% range is the median ×/÷ {np.exp(1.645 * soil.sd):.1f}"
        + ", from held-out tests" * bool(soil.tests)
        + ".",
    ]
