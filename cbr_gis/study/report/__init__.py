"""The study as one self-contained page."""

from collections.abc import Callable
from functools import partial

from matplotlib.figure import Figure

from cbr_gis import __version__
from cbr_gis.export import palette
from cbr_gis.export.templates import render
from cbr_gis.study import papers, soils, verdict
from cbr_gis.study.findings import Findings
from cbr_gis.study.method import BASELINE
from cbr_gis.study.ranking import rank_models
from cbr_gis.study.report import charts_diaz, charts_held_out, charts_verma, tables
from cbr_gis.study.report.drawing import embedded
from cbr_gis.study.workers import Stage, run_jobs


def page(found: Findings, sentences: list[str], warnings: list[str], notes: list[str]) -> str:
    """`sentences` are the verdict, `warnings` stand above it, and `notes` say what was read."""
    ran = found.descriptions
    verma = [name if name in ran else name.removeprefix("verma-") for name in papers.VERMA]
    verma = list(dict.fromkeys([*verma, found.winner]))
    boosted = [name for name in (papers.DIAZ[0], papers.TUNED) if name in ran] or ["ngboost"]
    diaz = list(dict.fromkeys([boosted[-1], found.winner]))
    on_both_divisions = found.metrics[
        (found.metrics["split"] != "grouped") & ~found.metrics["method"].isin([BASELINE, papers.TUNED])
    ]
    ranks = rank_models(on_both_divisions)

    charts: dict[str, Callable[[], Figure | None]] = {
        "standings": partial(charts_held_out.standings, found),
        "winner": partial(charts_held_out.winner_and_calibration, found),
        "learning": partial(charts_held_out.learning_curve, found),
        "shap_summary": partial(charts_held_out.shap_summary, found),
        "shap_dependence": partial(charts_held_out.shap_dependence, found),
        "soils": partial(charts_verma.classes_and_correlation, found),
        "silhouettes": partial(charts_verma.silhouettes, found),
        "influence": partial(charts_verma.influence, ranks),
        "scatters": partial(charts_verma.scatters, found, verma),
        "errors": partial(charts_verma.errors, found, verma),
        "frequencies": partial(charts_verma.error_frequencies, found, verma),
        "rec": partial(charts_verma.rec_curves, found, verma),
        "rainclouds": partial(charts_diaz.rainclouds, found),
        "tuning": partial(charts_diaz.tuning, found),
        "residuals": partial(charts_diaz.fit_and_residuals, found, diaz[0]),
        "ratios": partial(charts_diaz.ratios, found, diaz[0]),
        "intervals": partial(charts_diaz.intervals, found, diaz),
        "densities": partial(charts_diaz.densities, found, diaz),
    }
    images = run_jobs([partial(embedded, draw) for draw in charts.values()], Stage(0.92, 0.99), "Drawing the report")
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
        boosted=boosted,
        diaz=diaz,
        papers=papers,
        soils=soils,
        verdict=verdict,
        palette=palette,
        version=__version__,
    )
