"""What the study found, in plain words."""

import numpy as np
from scipy.special import bdtr

from cbr_gis.messages import count
from cbr_gis.settings import METHODS
from cbr_gis.study import papers
from cbr_gis.study.findings import Findings
from cbr_gis.study.forecast import log_cbr
from cbr_gis.study.method import BASELINE

FEW_TESTS, FEW_GROUPS = 30, 10
SMALL_GAIN = 0.03
PLURALS = {"report": "reports", "hole": "holes", "stretch": "stretches", "sample": "samples"}


def verdict(found: Findings, cbr_label: str) -> list[str]:
    """The headline, then a sentence or two on each thing that a checker would ask."""
    parts = (_accuracy, _runners_up, _few_tests, _cover, _weak, _papers, _correlations, _more_tests)
    return [_headline(found, cbr_label), *filter(None, (part(found) for part in parts))]


def beats_average(found: Findings) -> bool:
    return bool(found.standings.loc[BASELINE, "behind_low"] > 0)


def usual_factor(found: Findings) -> float:
    """The factor, up or down, within which the winner predicted two results in three."""
    rows = found.rows(found.winner)
    return float(np.exp(np.quantile(np.abs(log_cbr(rows["predicted"]) - log_cbr(rows["actual"])), 2 / 3)))


def gain_over_average(found: Findings) -> float:
    return float(1 - 1 / (1 + found.standings.loc[BASELINE, "behind"]))


def listed(names: list[str]) -> str:
    """
    >>> listed(["a", "b", "c"]), listed(["a"])
    ('a, b and c', 'a')
    """
    return " and ".join(filter(None, [", ".join(names[:-1]), names[-1]]))


def _headline(found: Findings, cbr_label: str) -> str:
    if not beats_average(found):
        return f"On these samples, no method is shown to predict {cbr_label} better than the plain average does."
    return (
        f"The best method here is {found.winner}. It predicts {cbr_label} within a factor of "
        f"{usual_factor(found):.{1 + (usual_factor(found) < 1.2)}f} for two samples in three."
    )


def _accuracy(found: Findings) -> str:
    scores, gain, by = found.scores().loc[found.winner], gain_over_average(found), found.data.grouped_by
    held = "samples held out at random" if by == "sample" else f"whole {PLURALS[by]} held out"
    return (
        f"On {count(int(scores['n']), 'test')}, with {held}, {found.winner} had {abs(gain):.0%} "
        f"{'less' if gain > 0 else 'more'} error (CRPS of ln CBR) than the average of the other results"
        f"{', which may be chance' if gain > 0 and not beats_average(found) else ''}. "
        f"Its R² of ln CBR was {scores['r2_ln']:.2f}, and it missed by {scores['mae']:.1f} CBR points on average."
    )


def _runners_up(found: Findings) -> str:
    others = found.standings[found.standings.index.isin(METHODS) & ~found.standings["winner"]]
    close = others[others["behind_low"] <= 0]
    if close.empty:
        return f"It clearly beat the next best, {others.index[0]}, which had {others['behind'].iloc[0]:.0%} more error."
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
        f"Of {count(weak, 'result')} below CBR {threshold:g}, it predicted {missed} to be above that, and gave "
        f"{unflagged} less than a 20% chance of being weak."
    )


def _papers(found: Findings) -> str:
    theirs = found.standings[found.standings.index.isin([*papers.VERMA, *papers.DIAZ])]
    if theirs.empty:
        return "Neither paper's own set-up could be run, because most of these samples lack its inputs."
    name, behind = theirs.index[0], theirs["behind"].iloc[0]
    return (
        f"The best of the papers' own set-ups, {name}, had {abs(behind):.0%} {'more' if behind > 0 else 'less'} "
        f"error, and its 90% range held {found.scores().loc[name, 'cover_90']:.0%}."
    )


def _correlations(found: Findings) -> str:
    """Only those that cover most tests can be set beside the winner."""
    scores = found.scores()
    wide = [each for each in found.correlations if scores.loc[each.name, "n"] >= len(found.data.tests) / 2]
    if not wide:
        return ""
    best = max(wide, key=lambda each: scores.loc[each.name, "r2_ln"])
    r2, tests = scores.loc[best.name, ["r2_ln", "n"]]
    return (
        f"The best correlation, {best.name}, had an R² of ln CBR of {r2:.2f} on {count(int(tests), 'test')}"
        f"{', which is worse than the average' if r2 < 0 else ''}."
    )


def _more_tests(found: Findings) -> str:
    if not found.curve:
        return ""
    tests = len(found.data.tests)
    gain = found.curve.gain_from_doubling(tests)
    if gain < SMALL_GAIN:
        return f"Doubling the CBR tests to {2 * tests:,} would buy little: under {SMALL_GAIN:.0%} less error, on trend."
    return f"Doubling the CBR tests to {2 * tests:,} would cut the error by about {gain:.0%}, if the trend holds."
