"""What the study found, in plain words."""

from dataclasses import dataclass

import numpy as np
import pandas as pd
from scipy.special import bdtr

from cbr_gis.messages import count
from cbr_gis.settings import METHODS
from cbr_gis.study.correlations import NCHRP, Correlation
from cbr_gis.study.findings import Findings
from cbr_gis.study.forecast import log_cbr
from cbr_gis.study.method import BASELINE
from cbr_gis.study.plan import FEW_TESTS
from cbr_gis.study.ranking import SMALL_GAIN, resampled

FEW_GROUPS = 10
PLURALS = {"report": "reports", "hole": "holes", "stretch": "stretches", "sample": "samples"}


@dataclass(frozen=True)
class Rival:
    """The best correlation that applies to most tests, set beside the winner on the same ones."""

    correlation: Correlation
    tests: int
    behind: float
    """How much more it misses ln CBR by, as a share."""
    wins: bool
    """Whether it is ahead by a margin that matters, and beyond chance."""


def verdict(found: Findings) -> list[str]:
    """The one recommendation, how to follow it, the model's error on weak soils, and what else a checker would ask."""
    parts = (_weak, _accuracy, _few_tests, _correlations, more_tests)
    return [*_recommendation(found), *filter(None, (part(found) for part in parts))]


def beats_average(found: Findings) -> bool:
    """Whether the winner's gain is both beyond chance and large enough to matter."""
    return bool(found.standings.loc[BASELINE, "behind_low"] > 0) and gain_over_average(found) >= SMALL_GAIN


def gain_over_average(found: Findings) -> float:
    return float(1 - 1 / (1 + found.standings.loc[BASELINE, "behind"]))


def usual_factor(found: Findings) -> float:
    """The factor, up or down, within which the winner predicted two results in three."""
    return float(np.exp(_misses(found.rows(found.winner)).quantile(2 / 3)))


def best_rival(found: Findings) -> Rival | None:
    ours, rivals = found.rows(found.winner), []
    for each in found.correlations:
        if len(rows := found.rows(each.name)) >= len(ours) / 2:
            misses = pd.DataFrame({"theirs": _misses(rows), "ours": _misses(ours)[rows.index]})
            draws = resampled(misses.groupby(rows["group"]).sum(), found.settings.seed)
            behind = misses["theirs"].sum() / misses["ours"].sum() - 1
            wins = behind < -SMALL_GAIN and (draws["theirs"] < draws["ours"]).mean() > 0.95
            rivals.append(Rival(each, len(rows), behind, bool(wins)))
    return min(rivals, key=lambda rival: rival.behind, default=None)


def _misses(rows: pd.DataFrame) -> pd.Series:
    return pd.Series(np.abs(log_cbr(rows["predicted"]) - log_cbr(rows["actual"])), rows.index)


def _recommendation(found: Findings) -> tuple[str, str]:
    winner, rival = found.winner, best_rival(found)
    if rival and rival.wins and rival.correlation.name == NCHRP:
        return (
            "Use the NCHRP correlation, corrected by these tests.",
            f"Give --method nchrp to map or train. It did better than {winner}, which is the model in "
            "best.cbrmodel and in the figures below.",
        )
    if not beats_average(found):
        return (
            "Do not predict CBR from these index tests: design from CBR tests.",
            "No method is shown to do better than the plain average of the results. best.cbrmodel is written for the "
            "record, and is not recommended.",
        )
    if winner == METHODS[0]:
        headline, reason = f"Use {winner}, the default method.", "No other method is clearly better."
    else:
        gain = 1 - 1 / (1 + found.standings.loc[METHODS[0], "behind"])
        headline, reason = f"Use --method {winner}.", f"It has {gain:.0%} less error than the default, beyond chance."
    return headline, f"{reason} For other samples of this ground, give best.cbrmodel to --model."


def _weak(found: Findings) -> str:
    scores, threshold = found.scores().loc[found.winner], found.data.threshold
    weak, sound, ratio = int(scores["weak"]), int(scores["n"] - scores["weak"]), scores["weak_ratio"]
    if not weak:
        return f"No result is below CBR {threshold:g}, so the study cannot say whether weak soils would be caught."
    alarms = f", with false alarms on {scores['sound_flagged']:.0f} of {count(sound, 'sound one')}" * bool(sound)
    return (
        f"Of {count(weak, 'weak result')} (below CBR {threshold:g}), {found.winner} predicted "
        f"{scores['weak_overrated']:.0f} too strong; at the median it gave {ratio:.1f} times the measured CBR. "
        f"It flagged {weak - scores['weak_unflagged']:.0f} as possibly weak{alarms}."
        + " Design from the low end of its range, never from the median."
        * bool(ratio > 1.2 and beats_average(found))
    )


def _accuracy(found: Findings) -> str:
    scores, gain, by = found.scores().loc[found.winner], gain_over_average(found), found.data.grouped_by
    held = "samples held out at random" if by == "sample" else f"whole {PLURALS[by]} held out"
    tests, cover, factor = int(scores["n"]), scores["cover_90"], usual_factor(found)
    change = f"{abs(gain):.0%} {'less' if gain > 0 else 'more'}"
    too_narrow = bdtr(round(cover * tests), tests, 0.9) < 0.05
    return (
        f"Over all {count(tests, 'test')} ({found.cbr_label}), with {held}, {found.winner} came within a factor of "
        f"{factor:.{2 if factor < 1.2 else 1}f} for two in three, with {change} "
        f"error than the average{', which may be chance' if gain > 0 and not beats_average(found) else ''}. "
        f"Its 90% range held {cover:.0%}{', so take it to be too narrow' if too_narrow else ''}."
    )


def _few_tests(found: Findings) -> str:
    tests, groups = len(found.data.tests), found.data.tests["group"].nunique()
    if tests >= FEW_TESTS and groups >= FEW_GROUPS:
        return ""
    few = count(tests, "test") if tests < FEW_TESTS else f"{groups} {PLURALS[found.data.grouped_by]}"
    return f"With only {few}, every figure here is rough."


def _correlations(found: Findings) -> str:
    if not (rival := best_rival(found)):
        return ""
    source, on = rival.correlation.source, f"than {found.winner} on the {count(rival.tests, 'test')} that it applies to"
    if rival.behind >= 0:
        return f"No correlation did better. The best, {source}, missed by {rival.behind:.0%} more {on}."
    return (
        f"A correlation wins here: {source} missed by {-rival.behind:.0%} less {on}"
        f"{'' if rival.wins else ', which may be chance'}. As published, it gives no range to design from."
    )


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
