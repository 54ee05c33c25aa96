"""What each section's own tests give, with no model behind them."""

import math
from typing import Any, NamedTuple

import numpy as np
import pandas as pd

from cbr_gis.chainage.units import Units
from cbr_gis.design.change_points import WORTHWHILE
from cbr_gis.design.design_cbr import finding, tenths_down
from cbr_gis.design.rules import DesignRule
from cbr_gis.ground.findings import Source, named
from cbr_gis.ground.runs import rows_between
from cbr_gis.ground.soils import APART, FINE_FROM, PRESUMED_CBR, TOO_SOFT_CBR, Unit
from cbr_gis.messages import count
from cbr_gis.samples.descriptions import Soil
from cbr_gis.samples.kinds import CbrKind, has_cbr, result_text


class SectionTests(NamedTuple):
    """The figures of one section. Those named `measured` are NaN if an upper bound among the results hides them."""

    measured_cbr: float
    tests: int
    measured_min: float
    measured_mean: float
    measured_variation: float
    samples: int
    results: str
    at_most: float
    """`measured_cbr` with each upper bound taken at its number."""
    bounds: int
    left_out: int
    """Tests that a soft spot digs out."""
    other_effort: int
    only: str
    """Words for the tests that count, if they are not all of them."""
    plasticity: float
    """The plasticity index that the rule's share of the fine samples does not exceed."""
    lowest: float
    """Of all its tests, as a design CBR."""
    weaker: str
    """Words for a log, an index test or a result of another kind that is weaker than that, if there is one."""
    weakest: float
    """The CBR of that, or else of the lowest test."""
    least_result: float
    """Of any kind; infinite if there is none."""
    counted: int
    """All its tests, whether or not `only` some give the figures. The readings of one DCP sounding are one test."""
    counted_text: str


def enough_tests(rule: DesignRule) -> int:
    """A new test beats the lowest of this many as often as the rule asks, whatever the distribution: 9 for 90%."""
    return math.ceil(rule.share / (1 - rule.share) - 1e-6)


def share_of_weakest(tests: int, rule: DesignRule) -> float:
    """The part of its weakest evidence below which a section with so many tests is not designed.

    It is all of it with `enough_tests`, and in proportion with fewer, so that one test less is no cliff.

    >>> from cbr_gis.design.rules import load_rule, Settings
    >>> [round(share_of_weakest(each, load_rule(Settings())), 2) for each in (12, 9, 8, 3)]
    [1.0, 1.0, 0.89, 0.33]
    """
    return min(tests / enough_tests(rule), 1.0)


def least_design(tests: SectionTests, rule: DesignRule) -> float:
    """The lowest that a section may be designed at. A test stands as it is, and any other figure is rounded down."""
    share = share_of_weakest(tests.counted, rule)
    if share == 1 and not tests.weaker:
        return tests.lowest
    below = rule.design_values.searchsorted(share * tests.weakest + 1e-6) if share else 0
    return float(rule.design_values[below - 1]) if below else 0.0


def sample_evidence(samples: pd.DataFrame, kind: str, effort: str) -> pd.DataFrame:
    """What the sections ask of each sample, and a last blank row for findings that are not samples."""
    result = result_text(samples, kind)
    other_effort = (result != "") & ~samples["compaction"].isin(["", effort]) & bool(effort)
    columns: dict[str, tuple[pd.Series, Any]] = {
        "layer": (samples["layer"], ""),
        "test": (samples[f"cbr_{kind}"].fillna(0), 0.0),
        "below": (samples[f"cbr_{kind}_bound"] == "<", False),
        "test_text": (result, ""),
        "tested": ((result != "") & ~other_effort, False),
        "sounding": (pd.Series(kind == CbrKind.DCP, samples.index), False),
        "other_effort": (other_effort, False),
        "pi": (samples["pi"].mask(samples["fines"] < FINE_FROM), np.nan),
        "predicted": (samples["cbr_p50"].mask(has_cbr(samples)), np.nan),
        "prob_low": (samples["prob_low"].mask(has_cbr(samples)), np.nan),
    }
    return pd.DataFrame({name: np.append(values.to_numpy(), blank) for name, (values, blank) in columns.items()})


def design_evidence(found: pd.DataFrame, samples: pd.DataFrame) -> dict[str, np.ndarray]:
    """The columns of a strip's own findings in the window, with those of their `sample_evidence`."""
    rows = np.flatnonzero(found["own"].to_numpy() & found["in_window"].to_numpy())
    column = {name: found[name].to_numpy()[rows] for name in found}
    sample = np.where(column["source"] == Source.SAMPLE, column["row"], -1)
    own = {name: samples[name].to_numpy()[sample] for name in samples}
    return column | own | {"predicted": np.fmin(column["predicted"], own["predicted"])}


def section_tests(
    column: dict[str, np.ndarray], bounds: np.ndarray, rule: DesignRule, units: Units
) -> list[SectionTests]:
    """The figures of each section, from the `design_evidence` of its route and strip."""
    gone, figures = column["dug_out"] | (column["unit"] == Unit.PEAT), []
    logged = np.array([PRESUMED_CBR.get(unit, np.nan) if unit not in APART else np.nan for unit in column["unit"]])
    # An upper bound may be anything lower, and a prediction may be lower by the factor `WORTHWHILE`.
    predicted = (column["predicted"] / WORTHWHILE).clip(TOO_SOFT_CBR)
    least = np.array([np.where(column["bounded"], 0, column["cbr"]), logged, predicted])
    least[np.isnan(least) | column["stripped"]] = np.inf
    is_sample, order = column["source"] == Source.SAMPLE, pd.factorize(column["unit"])[0]
    counts = column["tested"] & ~(column["stripped"] & ((column["soil"] == Soil.TOPSOIL) | column["sounding"]))
    for rows in rows_between(column["distance"], bounds):
        remaining = rows[~gone[rows]]
        tests = remaining[counts[remaining]]
        tests = tests[np.unique(column["row"][tests], return_index=True)[1]]  # a cutting may expose one twice
        tests = tests[np.lexsort((~column["below"][tests], column["test"][tests]))]
        lowest = column["cbr"][tests].min(initial=np.inf) if column["below"][tests].any() else np.inf
        lowest = tenths_down(min(lowest, column["test"][tests[0]] or np.inf)) if len(tests) else math.nan
        # The tests stand for every log of their own unit.
        others = is_sample[remaining] | ~np.isnan(logged[remaining]) | ~np.isin(order[remaining], order[tests])
        weakest, weaker = _weaker(remaining[others], lowest, column, least, units)
        soundings = column["sounding"][tests].any()
        counted = len(set(column["hole_id"][tests])) if soundings else len(tests)
        only, tests = _governing(tests, column, rule)
        cbr, below, pi = column["test"][tests], column["below"][tests], column["pi"][remaining]
        at_most, exact = tenths_down(rule.measured_cbr(cbr)), len(cbr) > 0 and not below.any()
        certain = exact or (at_most > 0 and at_most == tenths_down(rule.measured_cbr(np.where(below, 0, cbr))))
        pi = np.sort(pi[~np.isnan(pi)])
        figures.append(
            SectionTests(
                measured_cbr=at_most if certain else math.nan,
                tests=len(tests),
                measured_min=cbr[0] if len(cbr) and not below[0] else math.nan,
                measured_mean=round(cbr.mean(), 2) if exact else math.nan,
                measured_variation=round(cbr.std(ddof=1) / cbr.mean(), 3) if exact and len(cbr) > 1 else math.nan,
                samples=int(np.count_nonzero(is_sample[rows])),
                results=", ".join(column["test_text"][tests]),
                at_most=at_most,
                bounds=int(np.count_nonzero(below)),
                left_out=int(np.count_nonzero(column["tested"][rows] & gone[rows])),
                other_effort=int(np.count_nonzero(column["other_effort"][remaining])),
                only=only,
                plasticity=pi[math.ceil(rule.share * len(pi) - 1e-9) - 1] if len(pi) else math.nan,
                lowest=lowest,
                weaker=weaker,
                weakest=weakest,
                least_result=float(np.fmin.reduce(column["cbr"][remaining], initial=np.inf)),
                counted=counted,
                counted_text=count(counted, "sounding" if soundings else "test"),
            )
        )
    return figures


def _weaker(
    rows: np.ndarray, lowest: float, column: dict[str, np.ndarray], least: np.ndarray, units: Units
) -> tuple[float, str]:
    """The weakest result, log or index test among some rows, and words for it if it is below the `lowest` test.

    `least` has a row for each of the three.
    """
    values = least[:, rows]
    if tenths_down(values.min(initial=np.inf)) >= lowest or np.isinf(values).all():
        return lowest, ""
    source, row = divmod(int(values.argmin()), len(rows))
    found, cbr = finding(column, rows[row]), float(values[source, row])
    if source == 1 or found.source == Source.LOG:
        shown = "the log of {}, which shows {}" if found.soil else "the index tests of {}, which show {}"
        return cbr, shown.format(found.hole, Unit(found.unit).label.lower())
    if source == 2:
        doubt = f", which may be as low as {cbr:.2g}" * bool(cbr < found.predicted)
        return cbr, f"the index tests of {named(found, units)}{doubt}"
    return cbr, f"the result of {named(found, units)}"


def _governing(tests: np.ndarray, column: dict[str, np.ndarray], rule: DesignRule) -> tuple[str, np.ndarray]:
    """The sorted tests that count: all, unless they outnumber a layer, side or material that is mostly weaker."""
    cbr = column["test"]
    pooled = rule.measured_cbr(cbr[tests])
    if np.count_nonzero(cbr[tests] < pooled) < 2:
        return "", tests
    parts = {"the lowest tests of the holes": tests[np.sort(np.unique(column["hole_id"][tests], return_index=True)[1])]}
    for name, label in (("side", "the tests on the {}"), ("layer", "the tests of {}")):
        values = column[name][tests]
        parts |= {label.format(each): tests[values == each] for each in sorted(set(values) - {"", "both"})}
    weak = [part for part in parts.items() if np.sum(cbr[part[1]] < pooled) > max(1, len(part[1]) / 2)]
    return min(weak, key=lambda part: rule.measured_cbr(cbr[part[1]]), default=("", tests))
