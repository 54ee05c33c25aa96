"""The study as one self-contained page."""

import base64
import hashlib
from collections.abc import Callable, Iterable
from functools import partial

from matplotlib.axes import Axes

from cbr_gis import __version__
from cbr_gis.export import palette
from cbr_gis.export.templates import render
from cbr_gis.study import papers, soils, verdict
from cbr_gis.study.conduct import Findings
from cbr_gis.study.method import BASELINE
from cbr_gis.study.report import charts_diaz, charts_held_out, charts_verma, tables
from cbr_gis.study.report.drawing import embedded
from cbr_gis.study.scores import rank_models
from cbr_gis.study.workers import Stage, run_jobs

# Some browsers have no style that prints a folded part.
_UNFOLD = "onbeforeprint = () => document.querySelectorAll('details').forEach(part => { part.open = true; });"


def page(found: Findings, sentences: list[str], warnings: list[str], notes: list[str]) -> str:
    """`sentences` are the verdict, `warnings` stand above it, and `notes` say what was read."""
    diaz = list(dict.fromkeys([verdict.diaz_method(found), found.winner]))
    on_both_divisions = found.metrics[
        (found.metrics["split"] != "grouped") & ~found.metrics["method"].isin([BASELINE, papers.TUNED])
    ]
    ranks = rank_models(on_both_divisions)

    charts: dict[str, Callable[[], Iterable[Axes]]] = {
        "ratios": partial(charts_diaz.ratios, found, diaz[0]),
        "scatters": partial(charts_verma.scatters, found),
        "errors": partial(charts_verma.errors, found),
        "rec": partial(charts_verma.rec_curves, found),
        "standings": partial(charts_held_out.standings, found),
        "winner": partial(charts_held_out.winner_and_calibration, found),
        "learning": partial(charts_held_out.learning_curve, found),
        "shap_ranking": partial(charts_held_out.shap_ranking, found),
        "shap_dependence": partial(charts_held_out.shap_dependence, found),
        "soils": partial(charts_verma.classes_and_correlation, found),
        "influence": partial(charts_verma.influence, ranks),
        "verma": partial(charts_verma.held_out, found),
        "rainclouds": partial(charts_diaz.rainclouds, found),
        "tuning": partial(charts_diaz.tuning, found),
        "residuals": partial(charts_diaz.fit_and_residuals, found, diaz[0]),
        "intervals": partial(charts_diaz.intervals, found, diaz),
        "densities": partial(charts_diaz.densities, found, diaz),
    }
    images = run_jobs([partial(embedded, draw) for draw in charts.values()], Stage(0.9, 0.99), "Drawing the report")
    return render(
        "study/report/page.html",
        found=found,
        sentences=sentences,
        warnings=warnings,
        notes=notes,
        images=dict(zip(charts, images, strict=True)),
        tables=tables,
        ranks=ranks,
        on_both_divisions=on_both_divisions,
        diaz=diaz,
        papers=papers,
        soils=soils,
        verdict=verdict,
        palette=palette,
        version=__version__,
        script=_UNFOLD,
        script_hash=base64.b64encode(hashlib.sha256(_UNFOLD.encode()).digest()).decode(),
    )
