"""The charts of Verma et al. (2023)."""

from itertools import product

import numpy as np
import pandas as pd
from matplotlib.axes import Axes
from matplotlib.figure import Figure
from matplotlib.ticker import MaxNLocator

from cbr_gis.export import palette
from cbr_gis.study import soils
from cbr_gis.study.findings import Findings
from cbr_gis.study.indices import BAND, rec_area, relative_error
from cbr_gis.study.report.drawing import FAINT, colour_of, dots, label_panels, panels

DIVISIONS = {"kfold": "K-fold", "fcm": "FCM"}
_ERROR_EDGES = [-np.inf, -50, -20, -10, 0, 10, 20, 50, np.inf]
_LINE_STYLES = ("-", "--", ":", "-.")


def classes_and_correlation(found: Findings) -> Figure:
    tests = found.data.tests
    figure, (classes, matrix) = panels(2, 2, 4.3)
    counts = tests["uscs"].replace("", "Not classified").value_counts()
    classes.bar_label(classes.barh(counts.index, counts, 0.7, color=palette.ACCENT), padding=3)
    classes.set(title="USCS class", xlabel="CBR tests", ylim=(max(len(counts), 8) - 0.5, -0.5))
    classes.margins(x=0.12)
    classes.xaxis.set_major_locator(MaxNLocator(integer=True))

    r = soils.pearson(tests, [name for name in soils.INDEX_TESTS if tests[name].nunique() > 1])
    r = r.dropna(how="all").dropna(axis=1, how="all")
    matrix.pcolormesh(r, cmap="RdBu", vmin=-1.25, vmax=1.25, edgecolors="white")
    for (row, column), value in np.ndenumerate(r):
        text = "" if np.isnan(value) else f"{value:.2f}".replace("-", "−")
        ink = "white" if abs(value) > 0.7 else palette.INK
        matrix.text(column + 0.5, row + 0.5, text, ha="center", va="center", size=8, color=ink)
    names = list(map(soils.short_name, r))
    matrix.set_xticks(np.arange(len(r)) + 0.5, names, rotation=45)
    matrix.set_yticks(np.arange(len(r)) + 0.5, names)
    matrix.set(title="Pearson's r", ylim=(len(r), 0))
    matrix.tick_params(length=0)
    matrix.spines[:].set_visible(False)
    return figure


def silhouettes(found: Findings) -> Figure | None:
    scores = pd.Series(found.clusters.silhouettes)
    if scores.empty:
        return None
    figure, (axes,) = panels(1, 1, 2.1)
    colours = np.where(scores.index == scores.idxmax(), palette.ACCENT, FAINT)
    axes.bar_label(axes.bar(scores.index, scores, 0.5, color=colours), fmt="%.2f", padding=2)
    axes.set(xticks=scores.index, xlim=(1.4, 8.6), xlabel="Fuzzy c-means clusters", ylabel="Silhouette")
    axes.margins(y=0.2)
    return figure


def influence(ranks: pd.DataFrame) -> Figure:
    by_method = ranks.groupby("method")["score"].sum().sort_values()
    by_division = ranks.groupby("split")["score"].sum().rename(DIVISIONS)
    figure, (methods, divisions) = panels(2, 2, 0.9 + 0.23 * len(by_method))
    bars = methods.barh(by_method.index, by_method, 0.7, color=list(map(colour_of, by_method.index)))
    methods.bar_label(bars, fmt="%.0f", padding=3)
    methods.set(title="Influence of the algorithm", xlabel="Score on both divisions")
    divisions.bar_label(divisions.bar(by_division.index, by_division, 0.4, color=FAINT), fmt="%.0f", padding=3)
    divisions.set(title="Influence of the division", ylabel="Score of all algorithms", xlim=(-0.7, 1.7))
    return figure


def scatters(found: Findings, methods: list[str]) -> Figure:
    figure, cells = _grid(found, methods, "Measured CBR (%)", "Predicted CBR (%)", 2.5)
    top = found.data.tests["cbr"].max() * 1.05
    for axes, rows, colour, label in cells:
        if label == "Training":
            axes.fill_between(
                [0, top], [0, top * (1 - BAND)], [0, top * (1 + BAND)], color=palette.BAND, alpha=0.5, lw=0
            )
            axes.plot([0, top], [0, top], color=palette.INK, lw=0.7)
        dots(axes, rows["actual"], rows["predicted"], color=colour, label=label)
    figure.axes[0].legend(loc="upper left", handletextpad=0)
    return figure


def errors(found: Findings, methods: list[str]) -> Figure:
    figure, cells = _grid(found, methods, "Measured CBR (%)", "Error (% of measured)", 2.2)
    for axes, rows, colour, label in cells:
        if label == "Training":
            axes.axhspan(-100 * BAND, 100 * BAND, color=palette.BAND, alpha=0.5, lw=0)
            axes.axhline(0, color=palette.INK, lw=0.7)
        dots(axes, rows["actual"], _percent_error(rows).clip(-150, 150), color=colour)
    return figure


def error_frequencies(found: Findings, methods: list[str]) -> Figure:
    figure, cells = _grid(found, methods, "Error (% of measured)", "Share of samples (%)", 2.1, sharey="col")
    for axes, rows, colour, label in cells:
        shares = 100 * np.histogram(_percent_error(rows).round(6), _ERROR_EDGES)[0] / len(rows)
        axes.bar(np.arange(len(shares)) + (0.3 if label == "Training" else 0.7), shares, 0.4, color=colour)
        axes.set_xticks(
            range(1, len(shares)), [f"{edge:g}".replace("-", "−") for edge in _ERROR_EDGES[1:-1]], rotation=90
        )
    return figure


def rec_curves(found: Findings, methods: list[str]) -> Figure:
    figure, all_axes = panels(4, 2, 2.8, sharex=True, sharey=True)
    tolerance = np.linspace(0, 100, 201)
    for axes, (split, subset) in zip(all_axes, product(DIVISIONS, ("train", "test")), strict=True):
        for name, style in zip(methods, _LINE_STYLES, strict=False):
            rows = found.rows(name, split, subset)
            within = 100 * (np.abs(_percent_error(rows))[:, None] <= tolerance + 1e-6).mean(axis=0)
            area = rec_area(rows["actual"].to_numpy(), rows["predicted"].to_numpy())
            axes.plot(tolerance, within, style, color=colour_of(name), label=f"{name}, area {area:.3f}")
        axes.set(title=f"{DIVISIONS[split]}, {subset}", xlim=(0, 100), ylim=(0, 102))
        axes.legend(loc="lower right")
        axes.grid()
    label_panels(figure, "Error allowed (% of measured)", "Samples within it (%)")
    return figure


def _percent_error(rows: pd.DataFrame) -> np.ndarray:
    return 100 * relative_error(rows["actual"], rows["predicted"])


def _grid(
    found: Findings, methods: list[str], x: str, y: str, height: float, sharey: str = "all"
) -> tuple[Figure, list[tuple[Axes, pd.DataFrame, str, str]]]:
    """A panel for each division and method, and for each panel its training rows and then its test rows."""
    figure, all_axes = panels(len(DIVISIONS) * len(methods), len(methods), height, sharex=True, sharey=sharey)
    label_panels(figure, x, y)
    cells = []
    for axes, (split, name) in zip(all_axes, product(DIVISIONS, methods), strict=True):
        axes.set_title(f"{name}, {DIVISIONS[split]}")
        cells.append((axes, found.rows(name, split, "train"), FAINT, "Training"))
        cells.append((axes, found.rows(name, split, "test"), colour_of(name), "Test"))
    return figure, cells
