"""The charts of Díaz and Spagnoli (2024)."""

from collections.abc import Iterator

import numpy as np
import pandas as pd
from matplotlib.axes import Axes
from scipy.stats import norm

from cbr_gis.export import palette
from cbr_gis.study import papers, soils
from cbr_gis.study.conduct import Findings
from cbr_gis.study.indices import BAND
from cbr_gis.study.method import EVEN, LEAST_CBR
from cbr_gis.study.report.drawing import FAINT, colour_of, dots, line_of, named_rows, panel, plain_log
from cbr_gis.study.tuning import FAILED

EXAMPLE_CBRS = (5, 25, 50)
_RATIOS = (0.1, 10)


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


def fit_and_residuals(found: Findings, method: str) -> Iterator[Axes]:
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


def ratios(found: Findings, method: str) -> Iterator[Axes]:
    """Measured over predicted against each input, with the straight line through the logarithms of the test rows."""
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


def intervals(found: Findings, methods: list[str]) -> Iterator[Axes]:
    for name in methods:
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


def densities(found: Findings, methods: list[str]) -> Iterator[Axes]:
    """The forecasts for the test samples whose measured CBR is nearest each of `EXAMPLE_CBRS`."""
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
