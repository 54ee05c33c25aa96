"""The charts of Díaz and Spagnoli (2024)."""

from itertools import product

import numpy as np
import pandas as pd
from matplotlib.figure import Figure
from matplotlib.ticker import MaxNLocator

from cbr_gis.export import palette
from cbr_gis.study import soils
from cbr_gis.study.findings import Findings
from cbr_gis.study.forecast import EVEN, LEAST_CBR
from cbr_gis.study.indices import BAND
from cbr_gis.study.report.drawing import FAINT, across_for, colour_of, dots, label_panels, panels, plain_log
from cbr_gis.study.tuning import FAILED

EXAMPLE_CBRS = (5, 25, 50)
_RATIOS = (0.1, 10)


def rainclouds(found: Findings) -> Figure:
    figure, all_axes = panels(2, 2, 3.6, sharey=True)
    by_method = found.comparison.groupby("method", sort=False)
    random = np.random.default_rng(0)
    for axes, (column, label) in zip(all_axes, {"r2": "R²", "mae": "MAE"}.items(), strict=True):
        for place, (name, folds) in enumerate(by_method):
            values, colour = folds[column].dropna().to_numpy(), colour_of(name)
            if not len(values):
                continue
            if np.ptp(values) > 0:
                cloud = axes.violinplot(
                    values, [place], orientation="horizontal", side="low", showextrema=False, widths=0.9
                )
                cloud["bodies"][0].set(color=colour, alpha=0.3, lw=0)  # type: ignore[index]
            axes.boxplot(values, positions=[place + 0.1], orientation="horizontal", widths=0.12, whis=(0, 100),
                         manage_ticks=False, medianprops={"color": colour})  # fmt: skip
            dots(axes, values, place + random.uniform(0.24, 0.36, len(values)), color=colour)
            axes.plot(values.mean(), place + 0.1, "D", color=palette.INK, ms=4)
        axes.set_yticks(range(len(by_method)), [name for name, _ in by_method])
        axes.set(ylim=(len(by_method) - 0.5, -0.6), xlabel=label)
        axes.grid(axis="x")
    return figure


def tuning(found: Findings) -> Figure | None:
    if not found.tuning:
        return None
    figure, all_axes = panels(3, 3, 2.6)
    for number, (axes, search) in enumerate(zip(all_axes, found.tuning.searches, strict=True), 1):
        errors = pd.Series(search.errors, range(1, len(search.errors) + 1), float)
        errors = errors[errors < min(FAILED, 2 * errors.min())]
        dots(axes, errors.index, errors, color=FAINT)
        axes.step(errors.index, errors.cummin(), where="post", color=colour_of("diaz"))
        axes.set(title=f"{number}. {search.step.name}", xlabel="Trial", ylabel=search.step.measure)
        axes.set_xlim(0, len(search.errors) + 1)
        axes.xaxis.set_major_locator(MaxNLocator(5, integer=True))
    return figure


def fit_and_residuals(found: Findings, method: str) -> Figure:
    figure, (fit, residuals) = panels(2, 2, 3.4)
    top = found.data.tests["cbr"].max()
    fit.plot([0, top], [0, top], color=palette.INK, lw=0.7)
    residuals.axhline(0, color=palette.INK, lw=0.7)
    for subset, label, colour in (("train", "Training", FAINT), ("test", "Test", colour_of(method))):
        rows = found.rows(method, "kfold", subset)
        dots(fit, rows["actual"], rows["predicted"], color=colour, label=label)
        dots(residuals, rows["predicted"], rows["actual"] - rows["predicted"], color=colour)
    fit.set(title=method, xlabel="Measured CBR (%)", ylabel="Predicted CBR (%)")
    residuals.set(title="Residuals", xlabel="Predicted CBR (%)", ylabel="Measured − predicted")
    fit.legend(loc="upper left", handletextpad=0)
    return figure


def ratios(found: Findings, method: str) -> Figure:
    """Measured over predicted against each input, with the straight line through the logarithms of the test rows."""
    tests = found.data.tests
    names = [name for name in soils.INDEX_TESTS if tests[name].notna().any()]
    figure, all_axes = panels(len(names), across_for(len(names)), 2.2, sharey=True)
    for (axes, name), subset in product(zip(all_axes, names, strict=True), ("train", "test")):
        rows = found.rows(method, "kfold", subset)
        values = tests.loc[rows.index, name].dropna()
        ratio = (rows["actual"] / rows["predicted"].clip(lower=LEAST_CBR))[values.index].clip(*_RATIOS)
        dots(axes, values, ratio, color=FAINT if subset == "train" else colour_of(method))
        if subset == "test":
            axes.axhspan(1 - BAND, 1 + BAND, color=palette.BAND, alpha=0.5, lw=0, zorder=0)
            axes.set(yscale="log", xlabel=soils.LABELS[name])
            axes.update_datalim([(0, 0.5), (0, 2)], updatex=False)
            plain_log(axes.yaxis)
            if values.nunique() > 1 and len(values) >= soils.FEWEST_PAIRS:
                ends = np.array([values.min(), values.max()])
                axes.plot(ends, np.exp(np.polyval(np.polyfit(values, np.log(ratio), 1), ends)), color=palette.INK, lw=1)
    label_panels(figure, y="Measured / predicted")
    return figure


def intervals(found: Findings, methods: list[str]) -> Figure:
    figure, all_axes = panels(len(methods), len(methods), 3.4, sharey=True)
    for axes, name in zip(all_axes, methods, strict=True):
        rows = found.rows(name, "kfold").sort_values("predicted")
        order = np.arange(len(rows)) + 1
        for sds, alpha in ((2, 0.15), (1, 0.3)):
            low, high = rows[f"low_{sds}sd"], rows[f"high_{sds}sd"]
            axes.fill_between(
                order, low, high, step="mid", color=colour_of(name), alpha=alpha, lw=0, label=f"±{sds} sd"
            )
        axes.plot(order, rows["predicted"], color=colour_of(name), label="Predicted")
        dots(axes, order, rows["actual"], color=palette.INK, label="Measured")
        axes.set(title=name, xlabel="Test samples, by predicted CBR")
        axes.xaxis.set_major_locator(MaxNLocator(integer=True))
        axes.legend(loc="upper left")
    label_panels(figure, y="CBR (%)")
    return figure


def densities(found: Findings, methods: list[str]) -> Figure:
    """The forecast for the test samples whose measured CBR is nearest each of `EXAMPLE_CBRS`."""
    actual = found.rows(methods[0], "kfold")["actual"].to_numpy()
    examples = list(dict.fromkeys(np.abs(actual - cbr).argmin() for cbr in EXAMPLE_CBRS))
    figure, all_axes = panels(len(methods) * len(examples), len(examples), 2.2, sharex="col")
    for axes, (name, at) in zip(all_axes, product(methods, examples), strict=True):
        quantiles, row = found.trial(name, "kfold").forecast.quantiles, found.rows(name, "kfold").iloc[at]
        assert quantiles is not None
        steps = quantiles[at, : len(EVEN)]
        cbr, density = (steps[1:] + steps[:-1]) / 2, np.diff(EVEN) / np.diff(steps).clip(min=1e-9)
        axes.plot(cbr, density, color=colour_of(name))
        for sds, alpha in ((2, 0.15), (1, 0.3)):
            inside = np.linspace(row[f"low_{sds}sd"], row[f"high_{sds}sd"])
            axes.fill_between(inside, np.interp(inside, cbr, density), color=colour_of(name), alpha=alpha, lw=0)
        axes.axvline(row["predicted"], color=colour_of(name), ls="--", lw=1)
        axes.axvline(row["actual"], color=palette.INK)
        axes.set(title=f"{name}: {row['sample_id'][:14]}", yticks=[], ylim=(0, None))
        axes.spines["left"].set_visible(False)
    label_panels(figure, x="CBR (%)")
    return figure
