"""From the table of predictions to the table of metrics. Nothing else goes in, so anyone can redo the sums."""

import numpy as np
import pandas as pd

from cbr_gis.study import indices
from cbr_gis.study.method import log_cbr

KEYS = ["method", "split", "subset"]
INTERVALS = {"90": ("cbr_p05", "cbr_p95"), "1sd": ("low_1sd", "high_1sd"), "2sd": ("low_2sd", "high_2sd")}
POSSIBLY_WEAK = 0.2  # the chance of a low CBR at which the map first flags the ground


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
        "weak_unflagged": (weak & (rows["prob_low"] < POSSIBLY_WEAK)).sum() if has_intervals else np.nan,
        "false_alarms": (~weak & called_weak).sum(),
        "sound_flagged": (~weak & (rows["prob_low"] >= POSSIBLY_WEAK)).sum() if has_intervals else np.nan,
        "weak_overrated": (weak & (predicted > actual)).sum(),
        "weak_ratio": (rows["predicted"] / rows["actual"])[weak].median(),
    }
