"""The study as one self-contained page."""

import base64
import hashlib
from functools import partial

from cbr_gis import __version__
from cbr_gis.export import palette
from cbr_gis.export.templates import render
from cbr_gis.study import papers, soils, verdict
from cbr_gis.study.conduct import Findings
from cbr_gis.study.report import tables
from cbr_gis.study.report.charts import CHARTS
from cbr_gis.study.report.drawing import embedded
from cbr_gis.study.scores import rank_models
from cbr_gis.study.workers import Stage, run_jobs

# Some browsers have no style that prints a folded part.
_UNFOLD = "onbeforeprint = () => document.querySelectorAll('details').forEach(part => { part.open = true; });"


def page(found: Findings, sentences: list[str], warnings: list[str], notes: list[str]) -> str:
    """`sentences` are the verdict, `warnings` stand above it, and `notes` say what was read."""
    images = run_jobs([partial(embedded, chart, found) for chart in CHARTS], Stage(0.9, 0.99), "Drawing the report")
    return render(
        "study/report/page.html",
        found=found,
        sentences=sentences,
        warnings=warnings,
        notes=notes,
        images=dict(zip((chart.__name__ for chart in CHARTS), images, strict=True)),
        tables=tables,
        rank_models=rank_models,
        papers=papers,
        soils=soils,
        verdict=verdict,
        palette=palette,
        version=__version__,
        script=_UNFOLD,
        script_hash=base64.b64encode(hashlib.sha256(_UNFOLD.encode()).digest()).decode(),
    )
