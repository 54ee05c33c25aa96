"""The report's charts: those of the held-out tests and the winner's reasons, then those of each paper.

Each function yields the panels of one chart, or none if the samples are too few for it.
"""

from collections.abc import Iterator
from itertools import product

import numpy as np
import pandas as pd
from matplotlib.axes import Axes
from matplotlib.colors import LinearSegmentedColormap
from matplotlib.ticker import PercentFormatter
from scipy.stats import norm

from cbr_gis.export import palette
from cbr_gis.soil import explain
from cbr_gis.study import papers, soils
from cbr_gis.study.conduct import Findings
from cbr_gis.study.method import EVEN, LEAST_CBR
from cbr_gis.study.plan import FEW_TESTS
from cbr_gis.study.report.drawing import FAINT, bars, colour_of, dots, line_of, named_rows, panel, plain_log
from cbr_gis.study.scores import BAND, rank_models, rec_area, relative_error
from cbr_gis.study.tuning import FAILED
from cbr_gis.study.verdict import diaz_methods, importance, verma_methods

_LOW_TO_HIGH = LinearSegmentedColormap.from_list("values", ["#2b7bba", "#c9ccd1", "#d9731a"])
_LABELS = soils.LABELS | {"d60": "D60 (mm)", "compaction": "Compaction", "description": "Description"}
_DEPENDENCE_PLOTS = 4
DIVISIONS = {"kfold": "K-fold", "fcm": "FCM"}
_ERROR_EDGES = [-np.inf, -50, -20, -10, 0, 10, 20, 50, np.inf]
_ERROR = "Error (% of measured)"
EXAMPLE_CBRS = (5, 25, 50)
_RATIOS = (0.1, 10)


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


def influence(found: Findings) -> Iterator[Axes]:
    scores = rank_models(found.on_both_divisions).groupby("method")["score"].sum().sort_values(ascending=False)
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


def rainclouds(found: Findings) -> Iterator[Axes]:
    by_method, random = list(found.comparison.groupby("method", sort=False)), np.random.default_rng(0)
    for column, label in {"r2": "R²", "mae": "MAE"}.items() if by_method else ():
        axes = named_rows(f"{label} of each fold", label, [name for name, _ in by_method], 0.5)
        for place, (name, folds) in enumerate(by_method):
            values, colour = folds[column].dropna().to_numpy(), colour_of(name)
            if not len(values):
                continue
            if np.ptp(values) > 0:
                cloud = axes.violinplot(
                    values, [place], orientation="horizontal", side="low", showextrema=False, widths=0.9
                )
                cloud["bodies"][0].set(color=colour, alpha=0.3, lw=0)  # type: ignore[index]
            # Not `boxplot`, which makes Matplotlib load a window toolkit.
            least, lower, median, upper, most = np.quantile(values, [0, 0.25, 0.5, 0.75, 1])
            axes.hlines([place + 0.1] * 2, [least, lower], [most, upper], color=colour, lw=[1, 6])
            axes.plot(median, place + 0.1, "|", color=palette.INK, ms=11, mew=1.5)
            dots(axes, values, place + random.uniform(0.24, 0.36, len(values)), color=colour)
            axes.plot(values.mean(), place + 0.1, "D", color="white", mec=palette.INK, ms=5)
        axes.grid(axis="x")
        yield axes


def tuning(found: Findings) -> Iterator[Axes]:
    for number, search in enumerate(found.tuning.searches if found.tuning else [], 1):
        axes = panel(f"{number}. {search.step.name}", "Trial", search.step.measure, 2.2)
        errors = pd.Series(search.errors, range(1, len(search.errors) + 1), float)
        errors = errors[errors < min(FAILED, 2 * errors.min())]
        dots(axes, errors.index, errors, color=FAINT)
        axes.step(errors.index, errors.cummin(), where="post", color=colour_of(papers.TUNED))
        axes.set_xlim(0, len(search.errors) + 1)
        if len(errors):
            axes.set_ylim(0.95 * errors.min(), 1.05 * errors.max())
        axes.locator_params(axis="x", integer=True)
        yield axes


def fit_and_residuals(found: Findings) -> Iterator[Axes]:
    method = diaz_methods(found)[0]
    fit = panel(f"Fit of {method}", "Measured CBR (%)", "Predicted CBR (%)")
    residuals = panel("Residuals", "Predicted CBR (%)", "Measured − predicted")
    top = found.data.tests["cbr"].max()
    fit.plot([0, top], [0, top], color=palette.INK, lw=0.7)
    residuals.axhline(0, color=palette.INK, lw=0.7)
    for subset, label, colour in (("train", "Training", FAINT), ("test", "Test", colour_of(method))):
        rows = found.rows(method, "kfold", subset)
        dots(fit, rows["actual"], rows["predicted"], color=colour, label=label)
        dots(residuals, rows["predicted"], rows["actual"] - rows["predicted"], color=colour)
    yield from (fit, residuals)


def ratios(found: Findings) -> Iterator[Axes]:
    """Measured over predicted against each input, with the straight line through the logarithms of the test rows."""
    method = diaz_methods(found)[0]
    for name in soils.INDEX_TESTS:
        points = {}
        for subset in ("train", "test"):
            rows = found.rows(method, "kfold", subset)
            values = found.data.tests.loc[rows.index, name].dropna()
            points[subset] = values, (rows["actual"] / rows["predicted"].clip(LEAST_CBR))[values.index].clip(*_RATIOS)
        values, ratio = points["test"]
        if values.nunique() < 2 or len(values) < soils.FEWEST_PAIRS:
            continue
        axes = panel(f"Ratio against {soils.short_name(name)}", soils.LABELS[name], "Measured / predicted", 2.2)
        axes.axhspan(1 - BAND, 1 + BAND, color=palette.BAND, alpha=0.5, lw=0, zorder=0)
        dots(axes, *points["train"], color=FAINT)
        dots(axes, values, ratio, color=colour_of(method))
        ends = np.array([values.min(), values.max()])
        axes.plot(ends, np.exp(np.polyval(np.polyfit(values, np.log(ratio), 1), ends)), color=palette.INK, lw=1)
        axes.set_yscale("log")
        axes.update_datalim([(0, 0.5), (0, 2)], updatex=False)
        plain_log(axes.yaxis)
        yield axes


def intervals(found: Findings) -> Iterator[Axes]:
    for name in diaz_methods(found):
        axes, colour = panel(f"Ranges of {name}", "Test samples, by predicted CBR", "CBR (%)"), colour_of(name)
        rows = found.rows(name, "kfold").sort_values("predicted")
        order = np.arange(len(rows)) + 1
        for sds, alpha in ((2, 0.15), (1, 0.3)):
            low, high = rows[f"low_{sds}sd"], rows[f"high_{sds}sd"]
            axes.fill_between(order, low, high, step="mid", color=colour, alpha=alpha, lw=0, label=f"±{sds} sd")
        axes.step(order, rows["predicted"], where="mid", color=colour, label="Predicted")
        dots(axes, order, rows["actual"], color=palette.INK, label="Measured")
        axes.locator_params(axis="x", integer=True)
        yield axes


def densities(found: Findings) -> Iterator[Axes]:
    """The forecasts for the test samples whose measured CBR is nearest each of `EXAMPLE_CBRS`."""
    methods = diaz_methods(found)
    rows = found.rows(methods[0], "kfold")
    for at in dict.fromkeys(np.abs(rows["actual"].to_numpy() - cbr).argmin() for cbr in EXAMPLE_CBRS):
        axes = panel(f"Forecast for {rows['sample_id'].iloc[at][:24]}", "CBR (%)", "Density", 2.2)
        for name in methods:
            quantiles = found.trial(name, "kfold").forecast.quantiles
            assert quantiles is not None
            axes.plot(*density(quantiles[at, : len(EVEN)]), color=colour_of(name), ls=line_of(name)[0], label=name)
        axes.axvline(rows["actual"].iloc[at], color=palette.INK, label="Measured")
        axes.set(yticks=[], ylim=(0, None))
        yield axes


def density(quantiles: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    """CBRs, and the kernel density at each. Unsmoothed, a forest's few distinct quantiles would be spikes."""
    low, middle, high = np.quantile(quantiles, [0.05, 0.5, 0.95])
    distinct = len(np.unique(quantiles.round(1)))
    width = max(0.25 * (high - low) * distinct**-0.3, 0.1 * abs(middle), LEAST_CBR)
    cbr = np.linspace(max(low - 3 * width, min(quantiles[0], 0)), high + 3 * width, 200)
    return cbr, norm.pdf(cbr[:, None], quantiles, width).mean(axis=1)


# The slowest come first, so that the workers finish together. The page asks for each by its name.
CHARTS = (
    *(ratios, scatters, errors, rec_curves, standings, winner_and_calibration, learning_curve, shap_ranking),
    *(shap_dependence, classes_and_correlation, influence, held_out, rainclouds, tuning, fit_and_residuals),
    *(intervals, densities),
)
