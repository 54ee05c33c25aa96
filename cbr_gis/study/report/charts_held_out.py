"""Charts of the grouped folds, on which the verdict rests, and of the winner's reasons."""

from collections.abc import Iterator

import numpy as np
import pandas as pd
from matplotlib.axes import Axes
from matplotlib.colors import LinearSegmentedColormap
from matplotlib.ticker import PercentFormatter

from cbr_gis.export import palette
from cbr_gis.soil import explain
from cbr_gis.study import papers, soils
from cbr_gis.study.conduct import Findings
from cbr_gis.study.plan import FEW_TESTS
from cbr_gis.study.report.drawing import FAINT, bars, colour_of, dots, line_of, named_rows, panel, plain_log
from cbr_gis.study.verdict import importance

_LOW_TO_HIGH = LinearSegmentedColormap.from_list("values", ["#2b7bba", "#c9ccd1", "#d9731a"])
_LABELS = soils.LABELS | {"d60": "D60 (mm)", "compaction": "Compaction", "description": "Description"}
_DEPENDENCE_PLOTS = 4


def standings(found: Findings) -> Iterator[Axes]:
    table = found.standings
    axes = named_rows(f"Error beside that of {found.winner}", "More error (CRPS of ln CBR)", list(table.index))
    colours, places = list(map(colour_of, table.index)), np.arange(len(table))
    axes.hlines(places, table["behind_low"], table["behind_high"], colours, lw=5, alpha=0.3)
    axes.scatter(table["behind"], places, 24, colours)
    axes.axvline(0, color=palette.INK, lw=0.8)
    axes.xaxis.set_major_formatter(PercentFormatter(1, decimals=0))
    axes.grid()
    yield axes


def winner_and_calibration(found: Findings) -> Iterator[Axes]:
    fit = panel(f"Every test, predicted unseen by {found.winner}", "Measured CBR (%)", "Predicted CBR (%)", 3.7)
    rows, threshold = found.rows(found.winner), found.data.threshold
    missed = (rows["actual"] < threshold) & (rows["predicted"] >= threshold)
    values = [*rows["actual"], *rows["predicted"], threshold]
    ends = (min(values) / 1.3, max(values) * 1.3)
    fit.plot(ends, ends, color=palette.INK, lw=0.8)
    for line in (fit.axhline, fit.axvline):
        line(threshold, color=palette.THRESHOLD, lw=0.8, ls="--")
    dots(fit, rows["actual"][~missed], rows["predicted"][~missed], color=colour_of(found.winner))
    if missed.any():
        dots(fit, rows["actual"][missed], rows["predicted"][missed], color=palette.THRESHOLD, marker="^", s=30,
             label="Weak, predicted sound")  # fmt: skip
    fit.set(xscale="log", yscale="log", xlim=ends, ylim=ends)
    plain_log(fit.xaxis)
    plain_log(fit.yaxis)
    yield fit

    calibration, levels = panel("Calibration", "Range claimed", "Results inside it", 3.7), np.linspace(0, 1, 51)
    margin = 1.645 * np.sqrt(levels * (1 - levels) / len(rows))
    calibration.fill_between(levels, levels - margin, levels + margin, color=FAINT, alpha=0.45, lw=0, label="Ideal")
    for name in (found.winner, papers.VERMA[-1], *papers.DIAZ[:2]):
        if name in found.standings.index:
            from_middle = 2 * np.abs(found.rows(name)["pit"].to_numpy() - 0.5)
            held = (from_middle[:, None] < levels - 1e-9).mean(axis=0)
            calibration.plot(levels[:-1], held[:-1], ls=line_of(name)[0], color=colour_of(name), label=name)
    calibration.set(xlim=(0, 1), ylim=(0, 1))
    for axis in (calibration.xaxis, calibration.yaxis):
        axis.set_major_formatter(PercentFormatter(1))
    yield calibration


def learning_curve(found: Findings) -> Iterator[Axes]:
    if not (curve := found.curve):
        return
    axes, tests = panel("Learning curve", "CBR tests learnt from", "CRPS of ln CBR", 2.6), found.data.available
    if curve.clear:
        trend = np.geomspace(curve.tests[0], 2 * tests)
        axes.plot(trend, curve.at(trend), "--", color=palette.MUTED, lw=1, label="Trend")
    axes.plot(curve.tests, curve.errors, "o", color=colour_of(found.winner), label="Measured on held-out tests")
    axes.set(xlim=(0, 2.1 * tests), ylim=(0, 1.2 * curve.errors.max()))
    axes.grid(axis="y")
    yield axes


def shap_ranking(found: Findings) -> Iterator[Axes]:
    sizes = importance(found)
    labels = [_LABELS[name] for name in sizes.index]
    percent = pd.Series(100 * np.expm1(sizes.to_numpy()), labels)
    yield bars("Tests ranked by SHAP value", "Usual change in the prediction (%)", percent)

    values, random = explain.findings(found.data.tests.loc[found.effects.index]), np.random.default_rng(0)
    axes = named_rows("Each sample: orange is a high value, blue low", "Factor on the predicted CBR", labels)
    for place, name in enumerate(sizes.index):
        effects = found.effects[name].dropna()
        shades = values.loc[effects.index, name]
        # Words have no order, except that modified compaction is the heavier.
        shade = {"compaction": shades == "modified", "description": 0 * effects + 0.5}.get(name)
        height = place + random.uniform(-0.26, 0.26, len(effects))
        colours = _LOW_TO_HIGH((shades.rank(pct=True) if shade is None else shade).to_numpy(float))
        dots(axes, np.exp(effects), height, color=colours)
    axes.axvline(1, color=palette.INK, lw=0.8)
    yield axes


def shap_dependence(found: Findings) -> Iterator[Axes]:
    values = explain.findings(found.data.tests.loc[found.effects.index]).select_dtypes("number")
    names = [name for name in importance(found).index if name in values and len(values) >= FEW_TESTS]
    for name in names[: _DEPENDENCE_PLOTS if found.settings.quick else None]:
        axes = panel(f"Factor for {soils.short_name(name)}", _LABELS[name], "Factor on CBR", 2.2)
        axes.axhline(1, color=FAINT, lw=0.8)
        dots(axes, values[name], np.exp(found.effects[name]), color=palette.ACCENT)
        yield axes
