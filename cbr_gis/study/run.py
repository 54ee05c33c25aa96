"""`cbr-gis study`: read the samples, conduct the study and write its four files."""

import os
import shlex
import subprocess
from collections.abc import Callable
from dataclasses import dataclass, field
from functools import partial
from pathlib import Path
from typing import TYPE_CHECKING, Any

from cbr_gis.errors import import_extra
from cbr_gis.io.csv_output import write_csv
from cbr_gis.io.publish import check_replaceable, publishing
from cbr_gis.io.settings_file import as_settings
from cbr_gis.locate.intake import check_samples, input_files
from cbr_gis.messages import log, progress
from cbr_gis.samples.kinds import KIND_LABELS
from cbr_gis.samples.schema import LOCATION_FIELDS
from cbr_gis.settings import DEFAULTS, OPTIONS, READING, Settings, flag
from cbr_gis.soil.job import choose_kind
from cbr_gis.soil.model import SoilModel, save_model
from cbr_gis.soil.training import fit_samples
from cbr_gis.study.dataset import make_dataset
from cbr_gis.study.plan import plan_for

if TYPE_CHECKING:
    from cbr_gis.study.conduct import Findings

FILES = {"html": "report.html", "predictions": "predictions.csv", "metrics": "metrics.csv", "model": "best.cbrmodel"}
_KINDS = {"html": "page", "predictions": "table", "metrics": "table", "model": "model"}
_EXTRAS = ("psutil", "quantile_forest", "skfuzzy")


@dataclass(frozen=True)
class Study:
    """A finished study. `outputs` has the paths of html, predictions, metrics and model."""

    findings: "Findings" = field(repr=False)
    sentences: list[str]
    outputs: dict[str, Path]

    def summary(self) -> list[str]:
        """The verdict in plain words."""
        return self.sentences


def run_study(
    samples: Any, out: str | os.PathLike[str], settings: Settings | str | None = None, **options: Any
) -> Study:
    """Compare every soil model on the samples, and write a report and the recommended model.

    Parameters
    ----------
    samples : path, DataFrame, or a list of them
        At least ten must have both a CBR and an index test.
    out : path
        The folder for report.html, best.cbrmodel, predictions.csv and metrics.csv.
    settings : Settings or path, optional
    **options
        Settings by name, as in ``quick=True``.

    Returns
    -------
    Study

    Examples
    --------
    >>> import tempfile, pandas as pd
    >>> soils = pd.DataFrame({"PI": range(8, 32, 2), "CBR": [25, 19, 17, 12, 11, 8, 7, 6, 4, 4, 3, 2]})
    >>> with tempfile.TemporaryDirectory() as folder:
    ...     run_study(soils, folder, quick=True).summary()[0]
    'Use blend, the default method.'
    """
    # What would stop the study at its end should stop it now.
    for module in _EXTRAS:
        import_extra(module, "study")
    from cbr_gis.study.conduct import conduct
    from cbr_gis.study.report import page
    from cbr_gis.study.tuning import import_niapy
    from cbr_gis.study.verdict import verdict
    from cbr_gis.study.workers import sharing

    import_niapy()
    settings, out = as_settings(settings, options), Path(out)
    progress(0, "Reading the samples")
    intake, inputs = check_samples(samples, None, settings, unneeded=LOCATION_FIELDS), input_files(settings, samples)
    kind = choose_kind(intake.table, settings)
    most_tests = plan_for(settings).most_tests
    data = make_dataset(intake.table, kind, settings.group_by, settings.threshold, most_tests, settings.seed)
    plan = plan_for(settings, len(data.tests))
    for note in data.notes:
        log.info(note)
    with publishing(out):
        for name, file in FILES.items():
            check_replaceable(out / file, _KINDS[name], inputs)

    def train(method: str) -> SoilModel:
        return fit_samples(intake.table, settings.updated(method=method, model=None, cbr_kind=kind))

    warnings = ["Simulated data: these are not real soils."] * intake.read.simulated
    with sharing(plan.parallel):
        found = conduct(data, KIND_LABELS[kind], settings, plan, train)
        files = input_files(Settings(), samples) or [Path("SAMPLES.csv")]
        command = partial(_command, files, out / FILES["model"], settings)
        notes = [intake.tally, *intake.notes, *data.notes]
        # The report is passed around, so it names no folder.
        html = page(found, verdict(found, command(os.path.basename)), warnings, notes)
    with publishing(out, inputs) as staging:
        (staging / FILES["html"]).write_text(html, encoding="utf-8")
        write_csv(found.predictions, staging / FILES["predictions"])
        write_csv(found.metrics, staging / FILES["metrics"])
        save_model(found.model, staging / FILES["model"])
    return Study(found, [*warnings, *verdict(found, command(str))], {name: out / file for name, file in FILES.items()})


def _command(samples: list[Path], model: Path, settings: Settings, named: Callable[[Any], str]) -> str:
    """The command that reads samples as the study did, and gives its ranges. `named` says how a path is written."""
    words = ["cbr-gis", "predict", *map(named, samples), "--model", named(model), "--same-ground"]
    for name, option in OPTIONS.items():
        if (option.group == READING or name == "threshold") and (value := getattr(settings, name)) != DEFAULTS[name]:
            for each in value if option.many else [value]:
                words += [flag(name), named(each) if option.kind == "file" else str(each)]
    return subprocess.list2cmdline(words) if os.name == "nt" else shlex.join(words)
