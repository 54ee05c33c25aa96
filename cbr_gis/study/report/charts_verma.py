"""The charts of Verma et al. (2023)."""

from collections.abc import Iterator
from itertools import product

import numpy as np
import pandas as pd
from matplotlib.axes import Axes

from cbr_gis.export import palette
from cbr_gis.study import soils
from cbr_gis.study.conduct import Findings
from cbr_gis.study.indices import BAND, rec_area, relative_error
from cbr_gis.study.plan import FEW_TESTS
from cbr_gis.study.report.drawing import FAINT, bars, colour_of, dots, line_of, panel
from cbr_gis.study.verdict import verma_methods

DIVISIONS = {"kfold": "K-fold", "fcm": "FCM"}
_ERROR_EDGES = [-np.inf, -50, -20, -10, 0, 10, 20, 50, np.inf]
_ERROR = "Error (% of measured)"


def classes_and_correlation(found: Findings) -> Iterator[Axes]:
    tests = found.data.tests
    yield bars("USCS class", "CBR tests", tests["uscs"].replace("", "Not classified").value_counts())

    r = soils.pearson(tests, [name for name in soils.INDEX_TESTS if tests[name].nunique() > 1])
    r = r.dropna(how="all").dropna(axis=1, how="all")
    matrix = panel("Pearson's r", height=3.7, left=0.8)
    matrix.pcolormesh(r, cmap="RdBu", vmin=-1.25, vmax=1.25, edgecolors="white")
    for (row, column), value in np.ndenumerate(r):
        if row > column and not np.isnan(value):
            ink = "white" if abs(value) > 0.7 else palette.INK
            text = f"{value:.2f}".replace("-", "−")
            matrix.text(column + 0.5, row + 0.5, text, ha="center", va="center", size=7.5, color=ink)
    names = list(map(soils.short_name, r))
    matrix.set_xticks(np.arange(len(r)) + 0.5, names, rotation=40, size=8)
    matrix.set_yticks(np.arange(len(r)) + 0.5, names)
    matrix.set_ylim(len(r), 0)
    matrix.tick_params(length=0)
    matrix.spines[:].set_visible(False)
    yield matrix


def influence(ranks: pd.DataFrame) -> Iterator[Axes]:
    scores = ranks.groupby("method")["score"].sum().sort_values(ascending=False)
    yield bars("Influence of the algorithm", "Score on both divisions", scores, list(map(colour_of, scores.index)))


def held_out(found: Findings) -> Iterator[Axes]:
    """The three algorithms on the grouped folds, in which every test is held out once."""
    yield _rec_curves(found, "Regression error characteristic, held out", "grouped", "test")
    yield _frequencies(found, "How often each error occurs, held out", "grouped")


def scatters(found: Findings) -> Iterator[Axes]:
    top = found.data.tests["cbr"].max() * 1.05
    for (label, name), split in product(verma_methods(found).items(), _divisions(found)):
        axes = panel(f"{label}, {DIVISIONS[split]} division", "Measured CBR (%)", "Predicted CBR (%)", 2.6)
        axes.fill_between([0, top], [0, top * (1 - BAND)], [0, top * (1 + BAND)], color=palette.BAND, alpha=0.5, lw=0)
        axes.plot([0, top], [0, top], color=palette.INK, lw=0.7)
        for subset, ink in (("train", FAINT), ("test", colour_of(name))):
            rows = found.rows(name, split, subset)
            dots(axes, rows["actual"], rows["predicted"], color=ink)
        yield axes


def errors(found: Findings) -> Iterator[Axes]:
    for split in _divisions(found):
        axes = panel(f"Errors, {DIVISIONS[split]} test rows", "Measured CBR (%)", _ERROR)
        axes.axhspan(-100 * BAND, 100 * BAND, color=palette.BAND, alpha=0.5, lw=0)
        for label, name in verma_methods(found).items():
            rows, colour, marker = found.rows(name, split), colour_of(name), line_of(name)[1]
            dots(axes, rows["actual"], _percent_error(rows).clip(-150, 150), color=colour, marker=marker, label=label)
        yield axes
        yield _frequencies(found, f"Frequency of errors, {DIVISIONS[split]} test rows", split)


def rec_curves(found: Findings) -> Iterator[Axes]:
    for split, (subset, rows) in product(_divisions(found), {"train": "training", "test": "test"}.items()):
        yield _rec_curves(found, f"{DIVISIONS[split]} {rows} rows", split, subset)


def _divisions(found: Findings) -> list[str]:
    """A handful of test rows makes no chart."""
    return list(DIVISIONS) if len(found.data.tests) >= FEW_TESTS else []


def _rec_curves(found: Findings, title: str, split: str, subset: str) -> Axes:
    axes, tolerance = panel(title, "Error allowed (% of measured)", "Samples within it (%)"), np.linspace(0, 100, 101)
    for place, (label, name) in enumerate(verma_methods(found).items()):
        rows, colour, (style, marker) = found.rows(name, split, subset), colour_of(name), line_of(name)
        within = 100 * (np.abs(_percent_error(rows))[:, None] <= tolerance + 1e-6).mean(axis=0)
        area = rec_area(rows["actual"].to_numpy(), rows["predicted"].to_numpy())
        axes.plot(tolerance, within, color=colour, ls=style, marker=marker, markevery=(5 + 6 * place, 18), ms=5,
                  label=f"{label} {area:.3f}")  # fmt: skip
    axes.set(xlim=(0, 100), ylim=(0, 102))
    axes.grid()
    return axes


def _frequencies(found: Findings, title: str, split: str) -> Axes:
    axes, bins = panel(title, _ERROR, "Share of samples (%)"), np.arange(len(_ERROR_EDGES) - 1)
    for place, (label, name) in enumerate(verma_methods(found).items()):
        rows = found.rows(name, split)
        shares = 100 * np.histogram(_percent_error(rows).round(6), _ERROR_EDGES)[0] / len(rows)
        axes.bar(bins + 0.24 + 0.26 * place, shares, 0.26, color=colour_of(name), label=label)
    axes.set_xticks(bins[1:], [f"{edge:g}".replace("-", "−") for edge in _ERROR_EDGES[1:-1]])
    return axes


def _percent_error(rows: pd.DataFrame) -> np.ndarray:
    return 100 * relative_error(rows["actual"], rows["predicted"])
