"""`cbr-gis study`: read the samples, conduct the study and write its four files."""

import os
from dataclasses import dataclass
from pathlib import Path
from typing import Any

from cbr_gis.errors import import_extra
from cbr_gis.io.csv_output import write_csv
from cbr_gis.io.publish import publishing
from cbr_gis.io.settings_file import as_settings
from cbr_gis.locate.intake import check_samples, input_files
from cbr_gis.messages import log, progress
from cbr_gis.result import KIND_LABELS
from cbr_gis.samples import LOCATION_FIELDS
from cbr_gis.settings import Settings
from cbr_gis.soil.job import choose_kind
from cbr_gis.soil.kinds import results_of
from cbr_gis.soil.model import SoilModel, save_model
from cbr_gis.study.conduct import conduct
from cbr_gis.study.dataset import make_dataset
from cbr_gis.study.findings import Findings
from cbr_gis.study.plan import plan_for
from cbr_gis.study.report import page
from cbr_gis.study.tuning import import_niapy
from cbr_gis.study.verdict import verdict

FILES = {"html": "report.html", "predictions": "predictions.csv", "metrics": "metrics.csv", "model": "best.cbrmodel"}
_EXTRAS = ("quantile_forest", "shap", "skfuzzy")


@dataclass(frozen=True)
class Study:
    """A finished study. `outputs` has the paths of html, predictions, metrics and model."""

    findings: Findings
    sentences: list[str]
    outputs: dict[str, Path]

    def summary(self) -> list[str]:
        """The verdict in plain words."""
        return self.sentences


def run_study(
    samples: Any, out: str | os.PathLike[str], settings: Settings | str | None = None, **options: Any
) -> Study:
    """Compare every method on `samples` (paths or DataFrames), and write the report and the best model to `out`."""
    settings, out = as_settings(settings, options), Path(out)
    plan = plan_for(settings)
    progress(0, "Reading the samples")
    intake = check_samples(samples, None, settings, unneeded=LOCATION_FIELDS)
    kind = choose_kind(intake.table, settings)
    cbr = results_of(intake.table, kind)
    data = make_dataset(intake.table, cbr, settings.group_by, settings.threshold, plan.most_tests, settings.seed)
    for note in data.notes:
        log.info(note)

    # What would stop the study at its end should stop it now.
    import_niapy()
    for module in _EXTRAS:
        import_extra(module, "study")
    with publishing(out):
        pass

    found = conduct(data, settings, plan, lambda name: SoilModel(name, seed=settings.seed).fit(intake.table, cbr))
    warnings = ["Simulated data: these are not real soils."] * intake.read.simulated
    sentences = verdict(found, KIND_LABELS[kind])
    html = page(found, sentences, warnings, [intake.tally, *intake.notes, *data.notes])
    with publishing(out, input_files(settings, samples)) as staging:
        (staging / FILES["html"]).write_text(html, encoding="utf-8")
        write_csv(found.predictions, staging / FILES["predictions"])
        write_csv(found.metrics, staging / FILES["metrics"])
        save_model(found.model, staging / FILES["model"])
    return Study(found, [*warnings, *sentences], {name: out / file for name, file in FILES.items()})
