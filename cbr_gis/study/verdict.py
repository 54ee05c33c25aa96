"""What the study found, in plain words: the verdict, then each paper's result on these samples."""

import numpy as np
import pandas as pd
from scipy.special import bdtr

from cbr_gis.messages import count
from cbr_gis.settings import METHODS
from cbr_gis.stats.flagging import POSSIBLE
from cbr_gis.study import papers, soils
from cbr_gis.study.conduct import Findings
from cbr_gis.study.method import BASELINE, log_cbr
from cbr_gis.study.plan import FEW_TESTS
from cbr_gis.study.scores import SMALL_GAIN, rank_models, resampled

FEW_GROUPS = 10
PLURALS = {"report": "reports", "hole": "holes", "stretch": "stretches", "sample": "samples"}
ALGORITHMS = {"krr": "KRR", "knn": "K-NN", "gpr": "GPR"}


def verdict(found: Findings, command: str) -> list[str]:
    """The one recommendation, how to follow it, the model's error on weak soils, and what else a checker would ask."""
    parts = (_weak, _accuracy, _few_tests, _correlations, more_tests)
    return [*_recommendation(found, command), *filter(None, (part(found) for part in parts))]


def beats_average(found: Findings) -> bool:
    """Whether the winner's gain is both beyond chance and large enough to matter."""
    return bool(found.standings.loc[BASELINE, "behind_low"] > 0) and gain_over_average(found) >= SMALL_GAIN


def gain_over_average(found: Findings) -> float:
    return float(1 - 1 / (1 + found.standings.loc[BASELINE, "behind"]))


def usual_factor(found: Findings) -> float:
    """The factor, up or down, within which the winner predicted two results in three."""
    return float(np.exp(_misses(found.rows(found.winner)).quantile(2 / 3)))


def _clearly_less(errors: pd.Series, others: pd.Series, found: Findings) -> bool:
    """Whether some errors total less than others on the same tests, by a margin that matters and beyond chance."""
    both = pd.DataFrame({"errors": errors, "others": others[errors.index]})
    draws = resampled(both.groupby(found.data.tests["group"]).sum(), found.settings.seed)
    ahead = both["errors"].sum() < (1 - SMALL_GAIN) * both["others"].sum()
    return bool(ahead and (draws["errors"] < draws["others"]).mean() > 0.95)


def _misses(rows: pd.DataFrame) -> pd.Series:
    return pd.Series(np.abs(log_cbr(rows["predicted"]) - log_cbr(rows["actual"])), rows.index)


def _recommendation(found: Findings, command: str) -> tuple[str, str]:
    winner = found.winner
    if not beats_average(found):
        return (
            "Do not predict CBR from these index tests: design from CBR tests.",
            f"{winner} is not shown to beat the plain average of the results, and no other method is clearly better "
            f"than {winner}. best.cbrmodel is written for the record, and is not recommended.",
        )
    if winner == METHODS[0]:
        headline, reason = f"Use {winner}, the default method.", "No other method is clearly better."
    else:
        gain = 1 - 1 / (1 + found.standings.loc[METHODS[0], "behind"])
        headline, reason = f"Use --method {winner}.", f"It has {gain:.0%} less error than the default, beyond chance."
    return headline, (
        f"{reason} The saved model's typical 90% range is the median ×/÷ {found.usual_range:.1f}. To get it for other "
        f"samples from this ground and laboratory, put their file in this command: `{command}`"
    )


def _weak(found: Findings) -> str:
    scores, threshold = found.scores().loc[found.winner], found.data.threshold
    weak, sound, ratio = int(scores["weak"]), int(scores["n"] - scores["weak"]), scores["weak_ratio"]
    unscored = ""
    if len(causes := found.data.unscored):
        unscored = (
            f" That leaves out {count(len(causes), 'weak result')} that cannot be scored, being "
            f"{' or '.join(causes.unique())}. Of those it flagged {flagged_unscored(found)}."
        )
    if not weak:
        return f"No scored result is below CBR {threshold:g}, so the study cannot say how weak soils fare.{unscored}"
    alarms = f", with false alarms on {scores['sound_flagged']:.0f} of {count(sound, 'sound one')}" * bool(sound)
    return (
        f"Of {count(weak, 'weak result')} (below CBR {threshold:g}), {found.winner} predicted "
        f"{scores['weak_overrated']:.0f} too strong; at the median it gave {ratio:.1f} times the measured CBR. "
        f"It flagged {weak - scores['weak_unflagged']:.0f} as possibly weak{alarms}.{unscored}"
        + " Design from the low end of its range, never from the median."
        * bool(ratio > 1.2 and beats_average(found))
    )


def flagged_unscored(found: Findings) -> int:
    """How many unscored weak results the saved model flags, with the report or hole of each held out."""
    chance = found.model.predict_out_of_fold().cdf(found.data.threshold)
    return int((chance[found.data.unscored.index] >= POSSIBLE).sum())


def _accuracy(found: Findings) -> str:
    scores, gain, by = found.scores().loc[found.winner], gain_over_average(found), found.data.grouped_by
    held = "samples held out at random" if by == "sample" else f"whole {PLURALS[by]} held out"
    tests, cover, factor = int(scores["n"]), scores["cover_90"], usual_factor(found)
    change = (
        f"{abs(gain):.0%} {'less' if gain > 0 else 'more'} error than"
        if abs(gain) >= SMALL_GAIN
        else "about the same error as"
    )
    width = found.rows(found.winner).eval("(cbr_p95 / cbr_p05) ** 0.5").median()
    too_narrow = bdtr(round(cover * tests), tests, 0.9) < 0.05
    return (
        f"Over all {count(tests, 'test')} ({found.cbr_label}), with {held}, {found.winner} came within a factor of "
        f"{factor:.{2 if factor < 1.2 else 1}f} for two in three, with {change} "
        f"the average{', which may be chance' if gain >= SMALL_GAIN and not beats_average(found) else ''}. "
        f"Its 90% range, typically ×/÷ {width:.1f}, held {cover:.0%}{', so it is too narrow' * bool(too_narrow)}."
    )


def _few_tests(found: Findings) -> str:
    tests, groups = len(found.data.tests), found.data.tests["group"].nunique()
    if tests >= FEW_TESTS and groups >= FEW_GROUPS:
        return ""
    few = count(tests, "test") if tests < FEW_TESTS else f"{groups} {PLURALS[found.data.grouped_by]}"
    return f"With only {few}, every figure here is rough."


def _correlations(found: Findings) -> str:
    """The best correlation that applies to most tests, set beside the winner and the average on the same ones."""
    ours, average = _misses(found.rows(found.winner)), _misses(found.rows(BASELINE))
    rivals = [(each.source, _misses(found.rows(each.name))) for each in found.correlations]
    rivals = [(source, misses) for source, misses in rivals if len(misses) >= len(ours) / 2]
    if not rivals:
        return ""
    source, misses = min(rivals, key=lambda rival: rival[1].sum() / ours[rival[1].index].sum())
    behind, on = misses.sum() / ours[misses.index].sum() - 1, f"on the {count(len(misses), 'test')} that it applies to"
    if behind >= SMALL_GAIN:
        return f"No correlation did better. The best, {source}, missed by {behind:.0%} more than {found.winner} {on}."
    if behind > -SMALL_GAIN:
        return f"The best correlation, {source}, ties with {found.winner} {on}."
    ahead = f"{source} missed by {-behind:.0%} less than {found.winner} {on}"
    if not _clearly_less(misses, average, found):
        return f"{ahead}, but is not shown to beat the plain average."
    sure = _clearly_less(misses, ours, found)
    ahead = f"A correlation wins here: {ahead}" if sure else f"{ahead}, which may be chance"
    return f"{ahead}. As published, it gives no range to design from."


def more_tests(found: Findings) -> str:
    """What doubling the CBR tests would buy, if the learning curve can say."""
    if not found.curve:
        return "There are too few tests for a learning curve. At this size, every further test helps."
    if not found.curve.clear:
        return "The learning curve is too noisy to say what more CBR tests would buy. It is no reason to stop testing."
    low, high = (f"{100 * gain:.0f}" for gain in found.curve.gain_range)
    return (
        f"Doubling the CBR tests to {2 * found.data.available:,} would cut the model's error by "
        f"{f'about {low}' if low == high else f'{low} to {high}'}%, on trend. Tests also find weak ground, which that "
        "does not count."
    )


def verma_methods(found: Findings) -> dict[str, str]:
    """The paper's three algorithms by label: as the paper sets them up, or else as cbr-gis does."""
    prefix = "verma-" * (papers.VERMA[0] in found.descriptions)
    return {label: prefix + name for name, label in ALGORITHMS.items()}


def diaz_methods(found: Findings) -> list[str]:
    """The models whose fits are shown: the paper's NGBoost if it was run, and the winner."""
    first = next(name for name in (papers.TUNED, *papers.DIAZ, "ngboost", "qrf") if name in found.descriptions)
    return list(dict.fromkeys([first, found.winner]))


def verma_leaders(found: Findings) -> list[str]:
    """The labels of those of the three algorithms whose held-out RMSE no other clearly beats, the least first."""
    squares = {
        label: found.rows(name).eval("(predicted - actual) ** 2") for label, name in verma_methods(found).items()
    }
    best, *others = sorted(squares, key=lambda label: squares[label].sum())
    return [best, *(label for label in others if not _clearly_less(squares[best], squares[label], found))]


def verma(found: Findings) -> str:
    labels, leaders = {name: label for label, name in verma_methods(found).items()}, verma_leaders(found)
    rmse = found.scores().loc[list(labels), "rmse"].sort_values(kind="stable").rename(labels)
    both = found.metrics[(found.metrics["split"] != "grouped") & found.metrics["method"].isin(labels)]
    ranks = rank_models(both).groupby("method")["score"].sum().rename(labels)
    outcome = (
        f"{leaders[0]} won" if len(leaders) == 1 else f"{soils.listed(leaders)} tie, as far as these tests can tell"
    )
    figures = soils.listed([f"{each:.2f} for {label}" for label, each in rmse.items()])
    return (
        f"{outcome}. On held-out tests the RMSE was {figures}. "
        f"The paper's ranking analysis, which gives half its marks for training rows, puts "
        f"{soils.listed(list(ranks.index[ranks == ranks.max()]))} first. In the paper, GPR won."
    )


def outliers(found: Findings) -> str:
    if papers.DIAZ[-1] not in found.descriptions:
        return "Screening was not run, since most of these samples lack the paper's inputs."
    rows = found.rows(papers.DIAZ[-1], "kfold", "train")
    if not rows["screened"].any():
        return f"No row was screened out: the paper removes 3%, which of {len(rows)} training rows is less than one."
    return (
        f"An isolation forest screened out {rows['screened'].sum()} of {count(len(rows), 'training row')} as outliers."
    )


def tuning(found: Findings) -> str:
    if not found.tuning:
        ran = papers.DIAZ[0] in found.descriptions
        cause = "--tuning-time is 0" if ran else "the NGBoost that it tunes was left out (see the notes)"
        return f"Bee colony tuning was not run, since {cause}."
    before, after = found.scores("kfold")["crps"][[papers.DIAZ[0], papers.TUNED]]
    tuned, untuned = (found.rows(name, "kfold")["crps"] for name in (papers.TUNED, papers.DIAZ[0]))
    outcome = "helped" if _clearly_less(tuned, untuned, found) else "is not shown to help"
    return (
        f"Bee colony tuning of NGBoost {outcome}: on the test rows, CRPS was {before:.2f} with the paper's values and "
        f"{after:.2f} with the tuned ones."
    )


def importance(found: Findings) -> pd.Series:
    """The mean absolute SHAP value of each test, largest first."""
    return found.effects.abs().fillna(0).mean().sort_values(ascending=False, kind="stable")


def shap(found: Findings) -> str:
    top = [f"{soils.short_name(name)} ({np.expm1(size):.0%})" for name, size in importance(found)[:3].items()]
    return f"By SHAP value, the predictions of {found.winner} move most with {soils.listed(top)}."
