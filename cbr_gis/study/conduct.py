"""The study from end to end, and everything that it found. No file is touched here."""

from collections.abc import Callable
from dataclasses import dataclass
from functools import partial

import numpy as np
import pandas as pd

from cbr_gis.messages import count
from cbr_gis.settings import METHODS, Settings
from cbr_gis.soil import explain
from cbr_gis.soil.inputs import INDEX_TESTS
from cbr_gis.soil.model import SoilModel
from cbr_gis.soil.nchrp import nchrp_values
from cbr_gis.study import papers, soils
from cbr_gis.study.correlations import CORRELATIONS, Correlation, users_correlation
from cbr_gis.study.dataset import Dataset, Fold, fcm_division, grouped_folds, kfold_division, random_folds
from cbr_gis.study.learning import LearningCurve, learning_curve
from cbr_gis.study.method import BASELINE, Method, Trial, correlation_rows, in_order, our_methods, run_trial
from cbr_gis.study.plan import StudyPlan
from cbr_gis.study.scores import score, standings
from cbr_gis.study.tuning import Tuning, tune
from cbr_gis.study.workers import Stage, run_jobs

FEWEST_SCORED = 3


@dataclass(frozen=True)
class Findings:
    """`predictions` and `metrics` are the two CSV files; predictions keep the row labels of `data.table`."""

    data: Dataset
    cbr_label: str
    settings: Settings
    plan: StudyPlan
    descriptions: dict[str, str]  # of each fitted method
    correlations: list[Correlation]
    remarks: dict[str, str]  # what was not run, or not in full, and why
    silhouettes: dict[int, float]  # of each number of fuzzy clusters
    trials: list[Trial]
    predictions: pd.DataFrame
    metrics: pd.DataFrame
    standings: pd.DataFrame
    comparison: pd.DataFrame  # R² and MAE of the four probabilistic models, a row for each fold
    tuning: Tuning | None
    curve: LearningCurve | None
    model: SoilModel  # the recommended method, fitted on every test
    usual_range: float  # the factor about the median of its typical 90% range, on these soils
    effects: pd.DataFrame  # its SHAP values for some of the tests

    @property
    def winner(self) -> str:
        return self.model.method

    @property
    def on_both_divisions(self) -> pd.DataFrame:
        """The metrics that the ranking analysis compares: those of each method on the kfold and fcm splits."""
        return self.metrics[
            (self.metrics["split"] != "grouped") & ~self.metrics["method"].isin([BASELINE, papers.TUNED])
        ]

    def rows(self, method: str, split: str = "grouped", subset: str = "test") -> pd.DataFrame:
        rows = self.predictions
        return rows[(rows["method"] == method) & (rows["split"] == split) & (rows["subset"] == subset)]

    def scores(self, split: str = "grouped", subset: str = "test") -> pd.DataFrame:
        """Metrics by method."""
        return self.metrics[(self.metrics["split"] == split) & (self.metrics["subset"] == subset)].set_index("method")

    def trial(self, method: str, split: str) -> Trial:
        """The one trial of a method on the kfold or fcm split."""
        return next(trial for trial in self.trials if (trial.method, trial.fold.split) == (method, split))


def conduct(
    data: Dataset, cbr_label: str, settings: Settings, plan: StudyPlan, train: Callable[[str], SoilModel]
) -> Findings:
    """`train` fits a method on every test, once the winner is known."""
    seed, rows = settings.seed, data.tests.index
    from_papers, remarks = papers.paper_methods(data.tests, plan)
    offered = (*METHODS, *["nchrp"] * bool(nchrp_values(data.tests).informed.mean() >= soils.USUAL))
    contenders = tuple(name for name in offered if name not in plan.left_out)
    methods = {each.name: each for each in [*our_methods(contenders), *from_papers] if each.name not in plan.left_out}

    inputs = soils.inputs_of(data.tests, soils.usable_inputs(data.tests) or INDEX_TESTS)
    fcm, silhouettes = fcm_division(inputs, seed)
    kfold = kfold_division(rows, seed)
    grouped = grouped_folds(data.tests["group"], plan.grouped_folds, seed)
    jobs = [
        partial(run_trial, method, fold, data, seed) for method in methods.values() for fold in (kfold, fcm, *grouped)
    ]
    trials = run_jobs(jobs, Stage(0.02, 0.35), "Fitting each method on each fold")
    comparison = _compare_probabilistic(methods, kfold, data, plan, seed)

    tuning = tune_on(kfold, data, plan, seed) if papers.DIAZ[0] in methods else None
    if tuning:
        inputs = soils.usable_inputs(data.tests, papers.DIAZ_INPUTS)
        methods[papers.TUNED] = papers.tuned_method(inputs, tuning.used, plan)
        trials += run_jobs([partial(run_trial, methods[papers.TUNED], kfold, data, seed)])

    correlations, scored, unscored = _score_correlations(data, grouped, settings)
    predictions = in_order([*(trial.rows for trial in trials), *scored])
    table = standings(predictions.query("split == 'grouped' and subset == 'test'"), contenders, seed)
    winner = str(table["winner"].idxmax())
    model = train(winner)
    saved = model.predict_distribution(data.without_results(rows))
    explained = data.tests.sample(min(len(rows), plan.explained), random_state=seed)
    known = explain.findings(explained).dropna(axis=1, how="all").notna()
    return Findings(
        data=data,
        cbr_label=cbr_label,
        settings=settings,
        plan=plan,
        descriptions={name: method.description for name, method in methods.items()},
        correlations=correlations,
        remarks=plan.remarks | remarks | unscored,
        silhouettes=silhouettes,
        trials=trials,
        predictions=predictions,
        metrics=score(predictions),
        standings=table,
        comparison=comparison,
        tuning=tuning,
        curve=learning_curve(methods[winner], trials, data, plan.curve_shares, seed),
        model=model,
        usual_range=float(np.median(np.sqrt(saved.quantile(0.95) / saved.quantile(0.05)))),
        effects=explain.shap_values(model.fitted, explained, known),
    )


def _compare_probabilistic(
    methods: dict[str, Method], kfold: Fold, data: Dataset, plan: StudyPlan, seed: int
) -> pd.DataFrame:
    """Cross-validate the four models of Díaz and Spagnoli within the training rows; ours, if theirs cannot run."""
    if not plan.comparison_folds:
        return pd.DataFrame(columns=["method", "r2", "mae"])
    names = [name if name in methods else name.removeprefix("diaz-") for name in papers.DIAZ]
    folds = random_folds(kfold.train, "comparison", plan.comparison_folds, seed)
    jobs = [partial(run_trial, methods[name], fold, data, seed, False) for name in names for fold in folds]
    trials = run_jobs(jobs, Stage(0.35, 0.45), "Comparing the probabilistic models")
    return pd.concat(score(trial.rows)[["method", "r2", "mae"]] for trial in trials)


def tune_on(fold: Fold, data: Dataset, plan: StudyPlan, seed: int) -> Tuning | None:
    """Tune on a fold's training rows. The result can be scored fairly on that fold alone."""
    inputs = soils.usable_inputs(data.tests, papers.DIAZ_INPUTS)
    return tune(data.training(fold), inputs, plan, seed, Stage(0.45, 0.8)) if plan.tuning_seconds else None


def _score_correlations(
    data: Dataset, folds: list[Fold], settings: Settings
) -> tuple[list[Correlation], list[pd.DataFrame], dict[str, str]]:
    """Those that enough tests have the inputs for, their predictions, and a remark on the rest."""
    usable, scored, lacking = [], [], {}
    for correlation in [*CORRELATIONS, *map(users_correlation, dict.fromkeys(settings.compare))]:
        rows = correlation_rows(correlation, data, folds)
        if len(rows) >= FEWEST_SCORED:
            usable.append(correlation)
            scored.append(rows)
        else:
            needs = soils.named(correlation.inputs) if correlation.equation else "numbers"
            lacking[correlation.source] = f"Not scored: it needs {needs}, and applies to {count(len(rows), 'test')}."
    return usable, scored, lacking
