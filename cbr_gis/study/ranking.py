"""Which method is best: by the ranking analysis of Verma et al., and by held-out CRPS with its margin of error."""

import numpy as np
import pandas as pd

from cbr_gis.study.indices import INDICES

RESAMPLES = 2000
SMALL_GAIN = 0.03


def rank_models(metrics: pd.DataFrame) -> pd.DataFrame:
    """Ranking analysis. A model is a method on one split, and `metrics` has its train and test rows.

    On each index the best of s models scores s and the worst 1. Ties share their scores; an undefined index earns none.
    """

    def points(values: pd.Series, higher_is_better: bool) -> pd.Series:
        return values.round(9).rank(ascending=higher_is_better).fillna(0)

    by_subset = {name: rows.set_index(["method", "split"]) for name, rows in metrics.groupby("subset")}
    table = pd.DataFrame(
        {
            subset: sum(points(by_subset[subset][name], index.ideal > 0) for name, index in INDICES.items())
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
