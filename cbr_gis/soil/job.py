"""The soil model of one job: the kind of CBR and the effort to map, and what each row's index tests say of it."""

from dataclasses import dataclass, replace

import numpy as np
import pandas as pd

from cbr_gis.errors import InputError
from cbr_gis.messages import WarningNote, count
from cbr_gis.samples.kinds import KIND_LABELS, CbrKind
from cbr_gis.samples.schema import Status, add_note
from cbr_gis.settings import Settings
from cbr_gis.soil.fitting import Recipe, Training, train
from cbr_gis.soil.holes import borrow_index_tests, hole_numbers
from cbr_gis.soil.kinds import Effort, EffortGain, Results, best_kind, choose_effort, results_of
from cbr_gis.soil.nchrp import Nchrp
from cbr_gis.soil.priors import Priors
from cbr_gis.soil.storage import read_model
from cbr_gis.soil.values import Predictor, SoilValues, lineage
from cbr_gis.stats.distribution import QUANTILES, CbrDistribution

_FIELD_KINDS = (CbrKind.IN_SITU, CbrKind.DCP)
_BIAS_SD = 0.45  # how far a model of all depths may be off on average in the depth window
_MOVE_WITH_EFFORT = ("mdd", "ln_omc", "modified")


@dataclass(frozen=True)
class SoilFit:
    """A soil model fitted to a job. Arrays have a row for each row of the job's table, and are at `effort`."""

    kind: str
    effort: str
    method: str
    """The model in a few words."""
    calibrated: bool
    notes: tuple[str, ...]
    cbr: np.ndarray
    """Each row's result of `kind`. A bound is its own number."""
    sd: float
    """The usual error, in ln CBR."""
    bias_sd: float
    """How far the model may be off on average on this job, before local tests are seen."""
    values: SoilValues
    """No CBR of a row's own hole informs its value."""
    training: Training
    shift: np.ndarray
    """What was added to each row's value to bring it to `effort`."""
    ready: Predictor | None
    """A ready model that is taken as it stands, since no local test is there to correct it."""

    @property
    def model(self) -> Predictor:
        return self.ready or self.training.model

    def distribution(self, values: SoilValues) -> CbrDistribution:
        """The calibrated distribution that goes with `values`."""
        return self.model.distribution(values)

    def without(self, hidden: np.ndarray, among: np.ndarray | None = None) -> SoilValues:
        """The values of every row, had the CBR of the `hidden` rows not been seen.

        Given the positions of some rows as `among`, only those are fitted to and returned.
        """
        among = np.arange(len(self.cbr)) if among is None else among
        if self.ready:
            return self.values[among]
        return _converted(self.training.without(hidden, among), self.shift[among])


def fit_soil(
    table: pd.DataFrame, settings: Settings, base: Predictor | None = None, priors: Priors | None = None
) -> SoilFit:
    """Choose the kind of CBR and the effort to map, and learn that CBR from the index tests and logs of `table`.

    `base` is the ready model whose errors are learned, if there is one.
    """
    recipe = recipe_of(settings, base, priors)
    kind = choose_kind(table, settings, recipe.base)
    results = Results.of(table, kind)
    filled, effort = _with_efforts(borrow_index_tests(table), results.tested, kind, settings, recipe.base)
    training = train(filled, results, hole_numbers(table), recipe)
    model = training.model

    gain = _effort_gain(training, filled, recipe.priors)
    shift = gain.shift(filled["compaction"].to_numpy(), effort) * ~training.rows.peat
    ready = None if model.tests else as_it_stands(recipe)
    values = ready.values(filled) if ready else training.held_out
    unproven = recipe.base is not None and not model.tests and not settings.same_ground
    notes = [_conversion(shift[results.tested], effort)] if shift[results.tested].any() else []
    calibrated = is_calibrated(model, settings.same_ground)
    return SoilFit(
        kind=kind,
        effort=effort,
        method=describe_model(model, settings.same_ground),
        calibrated=calibrated,
        notes=(*notes, *[WarningNote(f"The map is {uncalibrated(model)}.")] * unproven),
        cbr=results_of(table, kind).to_numpy(float) * np.exp(shift),
        sd=(ready or model).sd,
        bias_sd=max(_BIAS_SD if model.tests else recipe.kernel.level, (ready or model).sd / 2),
        values=_converted(values, shift),
        training=training,
        shift=shift,
        ready=ready,
    )


def ready_model(settings: Settings) -> Predictor | None:
    """The model that `--model` names, or else the correlation that `--method` does."""
    return read_model(settings.model) if settings.model else Nchrp() if settings.method == "nchrp" else None


def recipe_of(settings: Settings, base: Predictor | None, priors: Priors | None = None) -> Recipe:
    """How the settings ask for a model to be fitted."""
    same_ground = settings.same_ground and not isinstance(base, Nchrp)
    return Recipe(settings.method, {}, settings.seed, base, same_ground, priors or Priors())


def as_it_stands(recipe: Recipe) -> Predictor | None:
    """The ready model, if its own spread already holds here: on the same ground, or for a published correlation."""
    return recipe.base if recipe.same_ground or isinstance(recipe.base, Nchrp) else None


def choose_kind(table: pd.DataFrame, settings: Settings, base: Predictor | None = None) -> str:
    """The kind of CBR to predict."""
    model_kind = base.kind if base else None
    kind = best_kind(table, model_kind) if settings.cbr_kind == "auto" else settings.cbr_kind
    if Results.of(table, kind).tested.any() or kind == model_kind:
        return kind
    if settings.cbr_kind != "auto":
        raise InputError(f"--cbr-kind is {kind}, but no sample has a usable {KIND_LABELS[kind]}. Leave the option out.")
    raise InputError(
        "No sample has a usable CBR test, so there is nothing to learn from. You can: name the CBR column with "
        "--column cbr=HEADER if it was missed; add a few CBR tests (three are enough to start); give --model, a "
        "soil model from a job in like ground; or use --method nchrp, a published correlation that is uncalibrated."
    )


def _with_efforts(
    table: pd.DataFrame, tested: np.ndarray, kind: str, settings: Settings, base: Predictor | None
) -> tuple[pd.DataFrame, str]:
    """The table with the effort at which each row is modelled, and the effort that is mapped."""
    if kind in _FIELD_KINDS:
        return table.assign(compaction=""), ""
    stated = table["compaction"]
    seen = stated[tested & (stated != "")]
    if not len(seen) and base and (base.effort or "modified" in base.inputs):
        seen = pd.Series([base.effort] if base.effort else list(map(str, Effort)))
    effort = choose_effort(seen) if settings.compaction == "auto" else settings.compaction
    if not len(seen):
        return table.assign(compaction=""), effort
    # A test that states no effort is taken to be like most; on a tie, modified, which is the cautious reading.
    modelled = stated.where(stated.isin(seen), seen.mode()[0])
    # A density at an effort that no CBR test had would be misread.
    misfit = (stated != "") & (stated != modelled)
    return table.assign(compaction=modelled, mdd=table["mdd"].mask(misfit), omc=table["omc"].mask(misfit)), effort


def _effort_gain(training: Training, table: pd.DataFrame, priors: Priors) -> EffortGain:
    tested = training.results.tested & ~training.rows.peat
    imputer = training.model.imputer
    # MDD and OMC depend on the effort, so they are imputed here, or the regression would credit them with the gain.
    soil = imputer.fill(training.rows.inputs[tested].drop(columns=list(_MOVE_WITH_EFFORT)))
    modified = (table["compaction"] == Effort.MODIFIED).to_numpy(bool)[tested]
    return EffortGain.fit(training.results.log_cbr[tested], modified, soil, priors.effort)


def _converted(values: SoilValues, shift: np.ndarray) -> SoilValues:
    return replace(values, mean=values.mean + shift)


def _conversion(shifts: np.ndarray, effort: str) -> str:
    other = next(each for each in Effort if each != effort)
    factor = np.exp(shifts[shifts != 0][0])
    return (
        f"CBR is mapped at {effort} compaction. The model multiplied {count(int((shifts != 0).sum()), 'test')} at "
        f"{other} compaction by {factor:.2f}. The tables show each result as it was measured."
    )


def is_calibrated(model: Predictor, same_ground: bool) -> bool:
    """Whether CBR tests from this ground stand behind the predictions."""
    return any(each.tests for each in lineage(model)) if same_ground else model.tests > 0


def uncalibrated(model: Predictor) -> str:
    """Why a model that no local test has checked cannot be relied on."""
    if any(each.tests for each in lineage(model)):
        return (
            "uncalibrated: from another job's soil model, with no local CBR test, so the range allows for the error "
            "between jobs (--same-ground says that ground and laboratory are the same)"
        )
    return "uncalibrated: from the NCHRP correlation, with no local CBR test"


def describe_model(model: Predictor, same_ground: bool = True) -> str:
    """The soil model in a few words."""
    tests = count(model.tests, "CBR test")
    if model.base and any(each.tests for each in lineage(model.base)):
        origin = f"saved model ({describe_model(model.base)})"
    elif model.base or model.method == "nchrp":
        origin = "NCHRP 1-37A correlation"
    elif model.inputs:
        return f"{model.method}, trained on {tests}"
    else:
        return f"{tests} alone, with no index tests to learn from"
    if model.tests:
        return f"{origin}, corrected by {tests}"
    return f"{origin}, not checked by a local test" if is_calibrated(model, same_ground) else f"{origin}, uncalibrated"


def with_predictions(table: pd.DataFrame, model: Predictor, values: SoilValues, threshold: float) -> pd.DataFrame:
    """The table with the quantile columns, which are empty where a row is set aside or has no index test."""
    predicted = values.informed & (table["status"] != Status.SET_ASIDE).to_numpy()
    quantiles = np.full((len(table), len(QUANTILES)), np.nan)
    quantiles[predicted] = model.distribution(values[predicted]).table(threshold)
    table = table.assign(**dict(zip(QUANTILES, quantiles.T, strict=True)), novel=values.novel & predicted)
    add_note(table, table["novel"].to_numpy(), "unlike the soils that the model learned from, so its range is widened")
    return table
