"""Train a soil model on a job's samples, and predict from one."""

import os
from typing import Any

import numpy as np
import pandas as pd

from cbr_gis.errors import InputError
from cbr_gis.io.settings_file import as_settings
from cbr_gis.locate.intake import check_samples, input_files
from cbr_gis.messages import count, log, progress
from cbr_gis.result import KIND_LABELS
from cbr_gis.samples import LOCATION_FIELDS, STRENGTH_FIELDS, add_note
from cbr_gis.settings import Settings
from cbr_gis.soil.holes import borrow_index_tests
from cbr_gis.soil.kinds import best_kind, results_of
from cbr_gis.soil.model import SoilModel, SoilValues
from cbr_gis.soil.storage import load_model, save_model
from cbr_gis.stats.distribution import QUANTILES

UNCALIBRATED = "uncalibrated: from the NCHRP correlation, with no local CBR test"


def train_model(
    samples: Any, out: str | os.PathLike[str] | None = None, settings: Settings | str | None = None, **options: Any
) -> SoilModel:
    """Learn CBR from the index tests of `samples`, and save the model to `out` if that is given."""
    settings = as_settings(settings, options)
    progress(0.05, "Reading the samples")
    table = check_samples(samples, None, settings, unneeded=LOCATION_FIELDS).table
    base = ready_model(settings)
    progress(0.3, "Fitting the soil model")
    kind, cbr = choose_kind(table, settings, base)
    model = fit_soil_model(borrow_index_tests(table, cbr.notna().to_numpy())[0], kind, settings, base)
    if not len(model.used_) and not model.has_prior:
        raise InputError(
            "Too few samples have both a CBR and index tests (grading, limits, compaction or moisture): a soil model "
            "needs three. Run `cbr-gis check` to see the columns that were matched. "
            "`map` can work from CBR tests alone."
        )
    if out is not None:
        save_model(model, out, input_files(settings, samples))
    return model


def predict_cbr(
    samples: Any,
    model: SoilModel | str | os.PathLike[str] | None = None,
    settings: Settings | str | None = None,
    **options: Any,
) -> pd.DataFrame:
    """The samples in order, each with the quantiles of its CBR from its index tests alone."""
    given = model if isinstance(model, SoilModel) else None
    settings = as_settings(settings, options | ({} if given or model is None else {"model": model}))
    soil = given or ready_model(settings)
    if soil is None and settings.method != "nchrp":
        raise InputError(
            "predict needs --model, a file from `cbr-gis train`; or --method nchrp, which is uncalibrated."
        )
    table = check_samples(samples, None, settings, unneeded=LOCATION_FIELDS | STRENGTH_FIELDS).table
    soil = soil or SoilModel("nchrp").fit(table[[]])
    values = soil.values(table)
    if not values.informed.any():
        raise InputError(
            f"No sample has any input of this model ({', '.join(soil.inputs_)}). "
            "Run `cbr-gis check` to see the columns that were matched, and settle the rest with --column."
        )
    table = with_predictions(table, soil, values, settings.threshold).assign(predicted_kind=soil.kind_)
    add_note(table, ~values.informed, "no index test that the soil model reads")
    if not soil.calibrated_:
        log.warning(f"These predictions are {UNCALIBRATED}.")
    if settings.explain:
        from cbr_gis.study.explain import reasons

        table = table.join(reasons(soil, table).set_axis(table.index)[table["prob_low"].notna()])
    return table


def ready_model(settings: Settings) -> SoilModel | None:
    """The model that `--model` names."""
    return load_model(settings.model) if settings.model else None


def choose_kind(table: pd.DataFrame, settings: Settings, base: SoilModel | None = None) -> tuple[str, pd.Series]:
    """The kind of CBR to predict, and each row's result of that kind."""
    model_kind = base.kind_ if base else "soaked" if settings.method == "nchrp" else None
    kind = best_kind(table, model_kind) if settings.cbr_kind == "auto" else settings.cbr_kind
    cbr = results_of(table, kind)
    if cbr.notna().any() or kind == model_kind:
        return kind, cbr
    if settings.cbr_kind != "auto":
        raise InputError(f"--cbr-kind is {kind}, but no sample has a usable {KIND_LABELS[kind]}. Leave the option out.")
    raise InputError(
        "No sample has a usable CBR test, so there is nothing to learn from. You can: name the CBR column with "
        "--column cbr=HEADER if it was missed; add a few CBR tests (three are enough to start); give --model, a "
        "soil model from a job in like ground; or use --method nchrp, a published correlation that is uncalibrated."
    )


def fit_soil_model(
    table: pd.DataFrame, kind: str, settings: Settings, base: SoilModel | None, folds: np.ndarray | None = None
) -> SoilModel:
    """Fit on every row that is not set aside. With a `base`, the fit is to its errors."""
    valid = (table["status"] != "set_aside").to_numpy()
    method = "gpr" if base and settings.method in ("blend", "nchrp") else settings.method
    model = SoilModel(method, seed=settings.seed, base=base)
    model.fit(table[valid], results_of(table, kind)[valid], None if folds is None else folds[valid])
    model.kind_ = kind
    return model


def with_predictions(table: pd.DataFrame, soil: SoilModel, values: SoilValues, threshold: float) -> pd.DataFrame:
    """The table with the quantile columns, which are empty where a row is set aside or has no index test."""
    predicted = values.informed & (table["status"] != "set_aside").to_numpy()
    quantiles = np.full((len(table), len(QUANTILES)), np.nan)
    quantiles[predicted] = soil.distribution(values[predicted]).table(threshold)
    table = table.assign(**dict(zip(QUANTILES, quantiles.T, strict=True)), novel=values.novel & predicted)
    add_note(table, table["novel"].to_numpy(), "unlike the soils that the model learned from, so its range is widened")
    add_note(table, predicted & (not soil.calibrated_), UNCALIBRATED)
    return table


def describe_model(soil: SoilModel) -> str:
    """The soil model in a few words."""
    tests = count(soil.tests_, "CBR test")
    if soil.base or soil.method == "nchrp":
        origin = f"saved model ({describe_model(soil.base)})" if soil.base else "NCHRP 1-37A correlation"
        if soil.tests_:
            return f"{origin}, corrected by {tests}"
        return f"{origin}, not checked by a local test" if soil.calibrated_ else f"{origin}, uncalibrated"
    if not soil.inputs_:
        return f"{tests} alone, with no index tests to learn from"
    if not len(soil.used_):
        return f"{tests}, too few of them with index tests, so plastic soil is only assumed to be weaker"
    return f"{soil.method}, trained on {tests}"


def describe_accuracy(soil: SoilModel) -> list[str]:
    """What a trained model reads, and how far it missed the tests that were held out."""
    reads = f"Soil model of {KIND_LABELS[soil.kind_]}: {describe_model(soil)}. Inputs: {', '.join(soil.inputs_)}."
    spread = np.exp(1.645 * soil.sd_ * soil.shape_.width)
    return [
        reads,
        f"A typical 90% range is the median ×/÷ {spread:.1f}" + ", from held-out tests" * bool(soil.tests_) + ".",
    ]
