import numpy as np
import pandas as pd
import pytest

from cbr_gis.study.correlations import CORRELATIONS
from cbr_gis.study.learning import LearningCurve
from cbr_gis.study.method import COLUMNS
from cbr_gis.study.scores import INDICES, cover_by_range, rank_models, score, standings


def predictions(**columns):
    fixed = {"method": "m", "split": "kfold", "subset": "test", "inputs": 1, "threshold": 5}
    return pd.DataFrame(fixed | columns).reindex(columns=COLUMNS)


def test_weak_samples_and_residuals():
    rows = predictions(actual=[2, 3, 4, 5, 9], predicted=[3, 5, 8, 4, 9], prob_low=[0.9, 0.5, 0.1, 0.6, 0])
    metrics = score(rows).iloc[0]
    assert metrics[["weak", "weak_missed", "weak_unflagged", "false_alarms"]].tolist() == [3, 2, 1, 1]
    assert metrics[["sound_flagged", "weak_overrated", "weak_ratio"]].tolist() == pytest.approx([1, 3, 5 / 3])
    # Residuals are −1, −2, −4, 1 and 0.
    assert metrics[["residual_mean", "residual_median", "residual_sd"]].tolist() == pytest.approx([-1.2, -1, 3.7**0.5])
    assert np.isnan(metrics["cover_90"])


def test_performance_strength_and_overfitting_join_the_two_subsets():
    actual = np.array([2.0, 4, 6, 8] * 2)
    errors = np.array([1, -1, 1, -1, 2, -2, 2, -2])
    metrics = score(predictions(subset=["train"] * 4 + ["test"] * 4, actual=actual, predicted=actual + errors))
    # The variance of the results is 5. R² is 0.8, 0.2 and 0.5 for train, test and total; adjusted, 0.7, −0.2 and 5/12.
    strength = (5 / 12 + 0.5 - 2.5**0.5) / (0.7 / 0.8 - 0.2 / 0.2)
    assert metrics["sp"].tolist() == pytest.approx([strength] * 2)
    assert metrics["overfitting_ratio"].tolist() == [2, 2]


def test_cover_and_width_by_range_of_cbr():
    rows = predictions(actual=[10, 19, 20, 40, 41], low_1sd=[8, 8, 15, 20, 40], high_1sd=[12, 14, 25, 30, 60])
    table = cover_by_range(rows)
    assert table["n"].tolist() == [5, 2, 2, 1]
    assert table["cover_1sd"].tolist() == [0.6, 0.5, 0.5, 1]
    assert table["width_1sd"].tolist() == [10, 5, 10, 20]


def test_ranking_gives_the_top_score_to_the_least_error_and_the_highest_trend():
    def row(method, subset, quality):
        values = {name: quality if index.ideal else 1 - quality for name, index in INDICES.items()}
        return {"method": method, "split": "kfold", "subset": subset, "sp": quality, "overfitting_ratio": 1} | values

    qualities = {"memoriser": (1.0, 0.2), "sound": (0.8, 0.7), "poor": (0.3, 0.3)}
    rows = [row(name, *each) for name, both in qualities.items() for each in zip(("train", "test"), both, strict=True)]
    ranks = rank_models(pd.DataFrame(rows))
    assert ranks["method"].tolist() == ["sound", "memoriser", "poor"]
    assert ranks["score"].tolist() == [22 + 33 + 3, 33 + 11 + 1, 11 + 22 + 2]


def test_standings_tell_a_real_gap_from_chance_and_pick_only_a_contender():
    loss = np.ones(40)
    losses = {"best": loss, "close": loss + np.resize([0.5, -0.48], 40), "worse": 1.2 * loss, "outsider": 0.5 * loss}
    rows = pd.concat(pd.DataFrame({"method": name, "group": range(40), "crps_ln": losses[name]}) for name in losses)
    table = standings(rows, ("best", "close", "worse"), seed=0)
    assert table["winner"].idxmax() == "best"
    assert table["behind"].to_dict() == pytest.approx({"outsider": -0.5, "best": 0, "close": 0.01, "worse": 0.2})
    assert table.loc["close", "behind_low"] < 0 < table.loc["worse", "behind_low"]


@pytest.mark.parametrize(
    ("rival", "winner"),
    [(0.8, "rival"), (0.99, "default"), (np.resize([0.1, 1.7], 40), "default")],
    ids=["clearly better", "better by too little to matter", "better by chance"],
)
def test_the_default_stands_unless_it_is_clearly_beaten(rival, winner):
    losses = {"default": np.ones(40), "rival": rival * np.ones(40)}
    rows = pd.concat(pd.DataFrame({"method": name, "group": range(40), "crps_ln": losses[name]}) for name in losses)
    assert standings(rows, ("default", "rival"), seed=0)["winner"].idxmax() == winner


def test_an_undefined_index_earns_no_rank():
    rows = [
        {"method": name, "split": "kfold", "subset": subset, "sp": np.nan, "overfitting_ratio": 1}
        | dict.fromkeys(INDICES, np.nan)
        | {"mae": mae}
        for name, mae in (("good", 1), ("poor", 2), ("undefined", np.nan))
        for subset in ("train", "test")
    ]
    assert rank_models(pd.DataFrame(rows))["score"].tolist() == [4, 2, 0]


@pytest.mark.parametrize(
    ("errors", "gains", "clear"),
    [([0.4, 0.3, 0.27], (0.02, 0.06), True), ([0.3, 0.33, 0.3], (0, 0.01), False), ([0.4, 0.3, 0.27], (0, 0.2), False)],
)
def test_a_learning_curve_that_is_noise_is_not_quoted(errors, gains, clear):
    assert LearningCurve(np.array([20, 50, 100]), np.array(errors), 0.2, 1, gains).clear == clear


def test_gain_from_doubling_the_tests():
    curve = LearningCurve(np.empty(0), np.empty(0), floor=0.2, scale=2)
    assert curve.gain_from_doubling(50) == pytest.approx(1 - 0.4 / (0.2 + 2 / 50**0.5))


@pytest.mark.parametrize(
    ("name", "by_hand"),
    [
        ("nchrp", 8.68),
        ("kin", 2.5),
        ("yildirim-gunaydin", 12.6),
        ("patel-desai", 4.1),
        ("uk-table", 4),
        ("lr1132", 3.5),
    ],
)
def test_published_correlation(name, by_hand):
    soil = {"gravel": 5, "sand": 25, "fines": 70, "p425": 85, "ll": 35, "pi": 15, "mdd": 1.8, "omc": 15}
    (correlation,) = [each for each in CORRELATIONS if each.name == f"published-{name}"]
    known, unknown = correlation.cbr(pd.DataFrame([soil, {}]))
    assert known == pytest.approx(by_hand, abs=0.05)
    assert np.isnan(unknown)
