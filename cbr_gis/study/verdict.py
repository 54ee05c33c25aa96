"""What the study found, in plain words."""

import numpy as np
from scipy.special import bdtr

from cbr_gis.messages import count
from cbr_gis.settings import METHODS
from cbr_gis.study import papers
from cbr_gis.study.findings import Findings
from cbr_gis.study.forecast import log_cbr
from cbr_gis.study.method import BASELINE
from cbr_gis.study.soils import listed

FEW_TESTS, FEW_GROUPS = 30, 10
NO_MATTER, SMALL_GAIN = 0.01, 0.03
POOR_R2 = 0.3
PLURALS = {"report": "reports", "hole": "holes", "stretch": "stretches", "sample": "samples"}


def verdict(found: Findings, cbr_label: str) -> list[str]:
    """The headline, then a sentence or two on each thing that a checker would ask."""
    parts = (_runners_up, _few_tests, _cover, _weak, _papers, _correlations, _more_tests)
    return [_headline(found), _accuracy(found, cbr_label), *filter(None, (part(found) for part in parts))]


def beats_average(found: Findings) -> bool:
    """Whether the winner's gain is both beyond chance and large enough to matter."""
    return bool(found.standings.loc[BASELINE, "behind_low"] > 0) and gain_over_average(found) >= SMALL_GAIN


def usual_factor(found: Findings) -> float:
    """The factor, up or down, within which the winner predicted two results in three."""
    rows = found.rows(found.winner)
    return float(np.exp(np.quantile(np.abs(log_cbr(rows["predicted"]) - log_cbr(rows["actual"])), 2 / 3)))


def gain_over_average(found: Findings) -> float:
    return float(1 - 1 / (1 + found.standings.loc[BASELINE, "behind"]))


def _headline(found: Findings) -> str:
    if not beats_average(found):
        return "On these samples, no method is shown to predict CBR better than the plain average does."
    factor = f"{usual_factor(found):.{2 if usual_factor(found) < 1.2 else 1}f}"
    if found.scores().loc[found.winner, "r2_ln"] < POOR_R2:
        return (
            f"These index tests are a poor guide to CBR. Even the best method, {found.winner}, "
            f"is out by more than a factor of {factor} for one sample in three."
        )
    return (
        f"The best method here is {found.winner}. It predicts CBR within a factor of {factor} for two samples in three."
    )


def _accuracy(found: Findings, cbr_label: str) -> str:
    scores, gain, by = found.scores().loc[found.winner], gain_over_average(found), found.data.grouped_by
    held = "samples held out at random" if by == "sample" else f"whole {PLURALS[by]} held out"
    return (
        f"On {count(int(scores['n']), 'test')} ({cbr_label}), with {held}, {found.winner} had {abs(gain):.0%} "
        f"{'less' if gain > 0 else 'more'} error (CRPS of ln CBR) than the average of the other results"
        f"{', which may be chance' if gain > 0 and not beats_average(found) else ''}. "
        f"Its R² of ln CBR was {scores['r2_ln']:z.2f}, and it missed by {scores['mae']:.1f} CBR points on average."
    )


def _runners_up(found: Findings) -> str:
    others = found.standings[found.standings.index.isin(METHODS) & ~found.standings["winner"]]
    close = others[(others["behind_low"] <= 0) | (others["behind"] < NO_MATTER)]
    if close.empty:
        return f"Next came {others.index[0]}, with {others['behind'].iloc[0]:.0%} more error."
    named = listed([f"{name} (+{behind:.1%})" for name, behind in close["behind"].items()])
    advice = " There is no firm reason to change from the default, blend." if "blend" in close.index else ""
    return f"The error of {named} was too close to its own to tell apart.{advice}"


def _few_tests(found: Findings) -> str:
    tests, groups = len(found.data.tests), found.data.tests["group"].nunique()
    if tests >= FEW_TESTS and groups >= FEW_GROUPS:
        return ""
    few = count(tests, "test") if tests < FEW_TESTS else f"{groups} {PLURALS[found.data.grouped_by]}"
    return f"With only {few}, every figure here is rough, and picking the best of seven methods flatters it."


def _cover(found: Findings) -> str:
    cover, tests = found.scores().loc[found.winner, ["cover_90", "n"]]
    too_narrow = bdtr(round(cover * tests), int(tests), 0.9) < 0.05
    advice = ", so take it to be too narrow" if too_narrow else ""
    return f"The 90% range of {found.winner} held {cover:.0%} of the held-out results{advice}."


def _weak(found: Findings) -> str:
    weak, missed, unflagged = map(int, found.scores().loc[found.winner, ["weak", "weak_missed", "weak_unflagged"]])
    threshold = found.data.threshold
    if not weak:
        return f"No result is below CBR {threshold:g}, so the study cannot say whether weak soils would be caught."
    return (
        f"Of {count(weak, 'weak result')} (below CBR {threshold:g}), it predicted {weak - missed} to be weak, and "
        f"flagged {weak - unflagged} as possibly weak (a chance of 20% or more)."
    )


def _papers(found: Findings) -> str:
    theirs = found.standings[found.standings.index.isin([*papers.VERMA, *papers.DIAZ])]
    if theirs.empty:
        return "Neither paper's own set-up could be run, because most of these samples lack its inputs."
    name, behind, scores = theirs.index[0], theirs["behind"].iloc[0], found.scores()
    text = (
        f"The best of the papers' own set-ups, {name}, had {abs(behind):.0%} {'more' if behind > 0 else 'less'} "
        f"error, and its 90% range held {scores.loc[name, 'cover_90']:.0%}."
    )
    rmse = scores["rmse"][scores.index.isin([*papers.VERMA, *papers.DIAZ])]
    if round(rmse.min(), 1) < round(ours := scores.loc[found.winner, "rmse"], 1):
        text += f" By RMSE, which weighs strong soils most, {rmse.idxmin()} leads: {rmse.min():.1f} to {ours:.1f}."
    return text


def _correlations(found: Findings) -> str:
    """Only those that cover most tests can be set beside the winner."""
    scores = found.scores()
    wide = [each for each in found.correlations if scores.loc[each.name, "n"] >= len(found.data.tests) / 2]
    if not wide:
        return ""
    best = max(wide, key=lambda each: scores.loc[each.name, "r2_ln"])
    r2, tests = scores.loc[best.name, ["r2_ln", "n"]]
    return (
        f"The best correlation, {best.name}, had an R² of ln CBR of {r2:z.2f} on {count(int(tests), 'test')}"
        f"{', which is worse than the average' if r2 < -0.005 else ''}."
    )


def _more_tests(found: Findings) -> str:
    if not found.curve:
        return ""
    tests = found.data.available
    gain = found.curve.gain_from_doubling(tests)
    if gain < SMALL_GAIN:
        return f"Doubling the CBR tests to {2 * tests:,} would buy little: under {SMALL_GAIN:.0%} less error, on trend."
    return f"Doubling the CBR tests to {2 * tests:,} would cut the error by about {gain:.0%}, if the trend holds."
