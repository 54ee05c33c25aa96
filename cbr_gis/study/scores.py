"""Each method's metrics, and which is best. Only the table of predictions goes in, so anyone can redo the sums."""

import numpy as np
import pandas as pd

from cbr_gis.stats.flagging import POSSIBLE
from cbr_gis.study import indices
from cbr_gis.study.method import log_cbr

KEYS = ["method", "split", "subset"]
INTERVALS = {"90": ("cbr_p05", "cbr_p95"), "1sd": ("low_1sd", "high_1sd"), "2sd": ("low_2sd", "high_2sd")}
RESAMPLES = 2000
SMALL_GAIN = 0.03


def score(predictions: pd.DataFrame) -> pd.DataFrame:
    """A row of metrics for each method, split and subset. Folds are pooled."""
    rows = []
    for (method, split), both in predictions.groupby(["method", "split"], sort=False):
        subsets = {subset: _score_subset(part) for subset, part in both.groupby("subset", sort=False)}
        shared = {"sp": np.nan, "overfitting_ratio": np.nan}
        if len(subsets) == 2:
            train, test = subsets["train"], subsets["test"]
            shared["sp"] = indices.performance_strength(_indices(both), train, test)
            shared["overfitting_ratio"] = indices.overfitting_ratio(train["rmse"], test["rmse"])
        rows += [{"method": method, "split": split, "subset": name} | each | shared for name, each in subsets.items()]
    metrics = pd.DataFrame(rows)
    first = [*KEYS, "n", *indices.INDICES, "sp", "overfitting_ratio"]
    return metrics[first + [name for name in metrics if name not in first]]


def cover_and_width(rows: pd.DataFrame) -> dict[str, float]:
    """For each interval, the share of results inside it and its mean width. NaN for a method with no intervals."""
    result: dict[str, float] = {}
    for name, (low, high) in INTERVALS.items():
        inside = rows["actual"].between(rows[low], rows[high]).astype(float).where(rows[low].notna())
        result |= {f"cover_{name}": inside.mean(), f"width_{name}": (rows[high] - rows[low]).mean()}
    return result


def cover_by_range(rows: pd.DataFrame) -> pd.DataFrame:
    """Cover and width overall and in the three ranges of measured CBR that Díaz and Spagnoli use."""
    cbr = rows["actual"]
    ranges = {
        "All": rows,
        "Below 20": rows[cbr < 20],
        "20 to 40": rows[cbr.between(20, 40)],
        "Above 40": rows[cbr > 40],
    }
    return pd.DataFrame([{"range": name, "n": len(part)} | cover_and_width(part) for name, part in ranges.items()])


def _indices(rows: pd.DataFrame) -> dict[str, float]:
    return indices.indices(rows["actual"].to_numpy(), rows["predicted"].to_numpy(), rows["inputs"].max())


def _score_subset(rows: pd.DataFrame) -> dict[str, float]:
    actual, predicted = rows["actual"].to_numpy(), rows["predicted"].to_numpy()
    residuals = rows["actual"] - rows["predicted"]
    weak, called_weak = actual < rows["threshold"], predicted < rows["threshold"]
    has_intervals = rows["prob_low"].notna().all()
    return {
        "n": len(rows),
        **_indices(rows),
        "rec_auc": indices.rec_area(actual, predicted),
        "residual_mean": residuals.mean(),
        "residual_median": residuals.median(),
        "residual_sd": residuals.std(),
        "durbin_watson": indices.durbin_watson(residuals.to_numpy()),
        "r2_ln": indices.r_squared(log_cbr(actual), log_cbr(predicted)),
        "crps": rows["crps"].mean(),
        "crps_ln": rows["crps_ln"].mean(),
        **cover_and_width(rows),
        "weak": weak.sum(),
        "weak_missed": (weak & ~called_weak).sum(),
        "weak_unflagged": (weak & (rows["prob_low"] < POSSIBLE)).sum() if has_intervals else np.nan,
        "false_alarms": (~weak & called_weak).sum(),
        "sound_flagged": (~weak & (rows["prob_low"] >= POSSIBLE)).sum() if has_intervals else np.nan,
        "weak_overrated": (weak & (predicted > actual)).sum(),
        "weak_ratio": (rows["predicted"] / rows["actual"])[weak].median(),
    }


def rank_models(metrics: pd.DataFrame) -> pd.DataFrame:
    """Ranking analysis. A model is a method on one split, and `metrics` has its train and test rows.

    On each index the best of s models scores s and the worst 1. Ties share their scores; an undefined index earns none.
    """

    def points(values: pd.Series, higher_is_better: bool) -> pd.Series:
        return values.round(9).rank(ascending=higher_is_better).fillna(0)

    by_subset = {name: rows.set_index(["method", "split"]) for name, rows in metrics.groupby("subset")}
    table = pd.DataFrame(
        {
            subset: sum(points(by_subset[subset][name], index.ideal > 0) for name, index in indices.INDICES.items())
            for subset in ("train", "test")
        }
    )
    table["sp_score"] = points(by_subset["test"]["sp"], True)
    table["score"] = table.sum(axis=1)
    table["rank"] = table["score"].rank(ascending=False, method="min").astype(int)
    table = table.join(by_subset["test"][["sp", "overfitting_ratio"]])
    return table.sort_values("rank", kind="stable").reset_index()


def standings(held_out: pd.DataFrame, contenders: tuple[str, ...], seed: int) -> pd.DataFrame:
    """Every method with intervals, best first, by CRPS of ln CBR on the same held-out rows.

    The winner is the first of `contenders`, the default, unless another beats it by `SMALL_GAIN` and beyond chance.
    `behind` is how much more error a method has than the winner, as a share. `behind_low` and `behind_high` bound it
    with 90% confidence, from resampling whole groups.
    """
    scored = held_out.dropna(subset="crps_ln")
    by_group = scored.pivot_table(index="group", columns="method", values="crps_ln", aggfunc="sum", sort=False)
    totals = by_group.sum()
    draws, default = resampled(by_group, seed), contenders[0]
    # Each of several rivals has its chance to win by luck, so they share the one chance in twenty.
    sure = draws.lt(draws[default], axis=0).mean() > 1 - 0.05 / max(len(contenders) - 1, 1)
    better = totals[sure & (totals < (1 - SMALL_GAIN) * totals[default]) & totals.index.isin(contenders)]
    winner = better.idxmin() if len(better) else default
    behind = draws.div(draws[winner], axis=0) - 1
    table = pd.DataFrame(
        {
            "behind": totals / totals[winner] - 1,
            "behind_low": behind.quantile(0.05),
            "behind_high": behind.quantile(0.95),
            "winner": totals.index == winner,
        }
    )
    return table.sort_values("behind", kind="stable")


def resampled(by_group: pd.DataFrame, seed: int) -> pd.DataFrame:
    """The totals of each column, for many draws of the rows with replacement."""
    groups = len(by_group)
    return np.random.default_rng(seed).multinomial(groups, np.full(groups, 1 / groups), RESAMPLES) @ by_group
