"""Charts of the grouped folds, on which the verdict rests, and of the winner's reasons."""

import numpy as np
from matplotlib.cm import ScalarMappable
from matplotlib.colors import LinearSegmentedColormap
from matplotlib.figure import Figure
from matplotlib.ticker import PercentFormatter

from cbr_gis.export import palette
from cbr_gis.soil import explain
from cbr_gis.study import papers, soils
from cbr_gis.study.findings import Findings
from cbr_gis.study.report.drawing import FAINT, across_for, colour_of, dots, label_panels, panels, plain_log

_LOW_TO_HIGH = LinearSegmentedColormap.from_list("values", ["#2b7bba", "#c9ccd1", "#d9731a"])
_LABELS = soils.LABELS | {"d60": "D60 (mm)", "compaction": "Compaction effort"}


def standings(found: Findings) -> Figure:
    table = found.standings
    figure, (axes,) = panels(1, 1, 0.8 + 0.27 * len(table))
    for place, (name, row) in enumerate(table.iterrows()):
        axes.plot([row["behind_low"], row["behind_high"]], [place, place], color=colour_of(name), lw=5, alpha=0.3)
        axes.plot(row["behind"], place, "D" if row["winner"] else "o", color=colour_of(name))
    axes.axvline(0, color=palette.INK, lw=0.8)
    axes.set_yticks(range(len(table)), table.index)
    axes.set(ylim=(len(table) - 0.4, -0.6), xlabel=f"More error than {found.winner} (CRPS of ln CBR)")
    axes.xaxis.set_major_formatter(PercentFormatter(1, decimals=0))
    axes.grid()
    return figure


def winner_and_calibration(found: Findings) -> Figure:
    figure, (fit, calibration) = panels(2, 2, 4.4)
    rows, threshold = found.rows(found.winner), found.data.threshold
    missed = (rows["actual"] < threshold) & (rows["predicted"] >= threshold)
    values = [*rows["actual"], *rows["predicted"], threshold]
    ends = (min(values) / 1.3, max(values) * 1.3)
    fit.plot(ends, ends, color=palette.INK, lw=0.8)
    for line in (fit.axhline, fit.axvline):
        line(threshold, color=palette.THRESHOLD, lw=0.8, ls="--")
    dots(fit, rows["actual"][~missed], rows["predicted"][~missed], color=palette.ACCENT)
    dots(fit, rows["actual"][missed], rows["predicted"][missed], color=palette.THRESHOLD, marker="^", s=30,
         label=f"Below {threshold:g}, predicted above")  # fmt: skip
    fit.set(xscale="log", yscale="log", xlim=ends, ylim=ends, xlabel="Measured CBR (%)", ylabel="Predicted CBR (%)")
    fit.set_title(f"{found.winner}, held out")
    plain_log(fit.xaxis)
    plain_log(fit.yaxis)
    fit.legend(loc="lower right")

    levels = np.linspace(0, 1, 51)
    margin = 1.645 * np.sqrt(levels * (1 - levels) / len(rows))
    calibration.fill_between(levels, levels - margin, levels + margin, color=FAINT, alpha=0.45, lw=0, label="Ideal")
    shown = [found.winner, papers.VERMA[-1], *papers.DIAZ[:2]]
    for name, style in zip(shown, ("-", "-", "-", "--"), strict=True):
        if name in found.standings.index:
            from_middle = 2 * np.abs(found.rows(name)["pit"].to_numpy() - 0.5)
            held = (from_middle[:, None] < levels - 1e-9).mean(axis=0)
            calibration.plot(levels[:-1], held[:-1], style, color=colour_of(name), label=name)
    calibration.set(xlim=(0, 1), ylim=(0, 1), xlabel="Range claimed", ylabel="Results inside it", title="Calibration")
    for axis in (calibration.xaxis, calibration.yaxis):
        axis.set_major_formatter(PercentFormatter(1))
    calibration.legend(loc="upper left")
    return figure


def learning_curve(found: Findings) -> Figure | None:
    if not (curve := found.curve):
        return None
    figure, (axes,) = panels(1, 1, 3.0)
    tests = found.data.available
    trend = np.geomspace(curve.tests[0], 2 * tests)
    axes.plot(trend, curve.at(trend), "--", color=palette.MUTED, lw=1, label="Trend")
    axes.plot(curve.tests, curve.errors, "o", color=palette.ACCENT, label="Measured on held-out tests")
    for at, text in ((tests, "Now"), (2 * tests, "Doubled")):
        point = (at, float(curve.at(at)))
        axes.plot(*point, "o", color=palette.MUTED, mfc="white")
        axes.annotate(text, point, (0, 9), textcoords="offset points", ha="center")
    axes.set(xlim=(0, 2.1 * tests), ylim=(0, 1.2 * max(curve.errors.max(), curve.at(trend[0]))))
    axes.set(xlabel="CBR tests learnt from", ylabel="CRPS of ln CBR")
    axes.grid(axis="y")
    axes.legend(loc="lower left")
    return figure


def _by_importance(found: Findings) -> list[str]:
    sizes = found.effects.abs().fillna(0).mean().sort_values(ascending=False, kind="stable")
    return list(sizes.index)


def shap_summary(found: Findings) -> Figure:
    names = _by_importance(found)
    values = explain.findings(found.data.tests.loc[found.effects.index])
    figure, (axes,) = panels(1, 1, max(0.9 + 0.38 * len(names), 2))
    random = np.random.default_rng(0)
    for place, name in enumerate(names):
        effects = found.effects[name].dropna()
        shade = values.loc[effects.index, name].rank()
        height = place + random.uniform(-0.26, 0.26, len(effects))
        dots(axes, np.exp(effects), height, c=shade, cmap=_LOW_TO_HIGH)
    axes.axvline(1, color=palette.INK, lw=0.8)
    axes.set_yticks(range(len(names)), [_LABELS[name] for name in names])
    axes.set(ylim=(len(names) - 0.4, -0.6), xlabel="Factor on the predicted CBR")
    axes.grid(axis="x")
    key = figure.colorbar(ScalarMappable(cmap=_LOW_TO_HIGH), ax=axes, aspect=30, pad=0.02, label="Value of the test")
    key.set_ticks([0, 1], labels=["Low", "High"])
    return figure


def shap_dependence(found: Findings) -> Figure:
    names = _by_importance(found)
    values = explain.findings(found.data.tests.loc[found.effects.index])
    figure, all_axes = panels(len(names), across_for(len(names)), 2.1, sharey=True)
    for axes, name in zip(all_axes, names, strict=True):
        axes.axhline(1, color=FAINT, lw=0.8)
        dots(axes, values[name], np.exp(found.effects[name]), color=palette.ACCENT)
        axes.set_xlabel(_LABELS[name])
        if name == "compaction":
            axes.set_xticks([0, 1], ["standard", "modified"])
            axes.set_xlim(-0.5, 1.5)
    label_panels(figure, y="Factor on CBR")
    return figure
