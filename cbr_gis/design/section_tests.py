"""What each section's own tests give, with no model behind them."""

import math
from typing import NamedTuple

import numpy as np
import pandas as pd

from cbr_gis.design.rules import DesignRule
from cbr_gis.design.section_ground import dug_out, rows_by_section
from cbr_gis.samples.kinds import result_text
from cbr_gis.samples.schema import Status
from cbr_gis.soil.experience import is_peat

COARSE_BELOW = 35.0
"""Percent of fines. Plasticity says little about the strength of a coarser soil."""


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


def used_samples(samples: pd.DataFrame, kind: str, effort: str) -> pd.DataFrame:
    """What the sections need of the samples in the depth window. `depth` is below formation."""
    used = samples[(samples["status"] == Status.USED) & samples["distance"].notna()]
    result = result_text(used, kind)
    other_effort = (result != "") & ~used["compaction"].isin(["", effort]) & bool(effort)
    return used[["route", "strip", "hole_id", "side", "layer", "distance"]].assign(
        depth=used["depth"] - used["cut"],
        cbr=used[f"cbr_{kind}"].fillna(0),
        below=used[f"cbr_{kind}_bound"] == "<",
        result=result,
        peat=is_peat(used),
        tested=(result != "") & ~other_effort,
        other_effort=other_effort,
        pi=used["pi"].mask(used["fines"] < COARSE_BELOW),
    )


def section_tests(used: pd.DataFrame, spots: pd.DataFrame, bounds: np.ndarray, rule: DesignRule) -> list[SectionTests]:
    """The figures of each section, from the `used_samples` of its route and strip."""
    column = {name: used[name].to_numpy() for name in used}
    dug = dug_out(column["distance"], spots, column["depth"], column["peat"])
    figures = []
    for rows in rows_by_section(column["distance"], bounds):
        remaining = rows[~dug[rows]]
        tests = remaining[column["tested"][remaining]]
        tests = tests[np.lexsort((~column["below"][tests], column["cbr"][tests]))]
        counted, (only, tests) = len(tests), _governing(tests, column, rule)
        cbr, below, pi = column["cbr"][tests], column["below"][tests], column["pi"][remaining]
        at_most, exact = _tenths_down(rule.measured_cbr(cbr)), len(cbr) > 0 and not below.any()
        certain = exact or (at_most > 0 and at_most == _tenths_down(rule.measured_cbr(np.where(below, 0, cbr))))
        pi = np.sort(pi[~np.isnan(pi)])
        figures.append(
            SectionTests(
                measured_cbr=at_most if certain else math.nan,
                tests=len(tests),
                measured_min=cbr[0] if len(cbr) and not below[0] else math.nan,
                measured_mean=round(cbr.mean(), 2) if exact else math.nan,
                measured_variation=round(cbr.std(ddof=1) / cbr.mean(), 3) if exact and len(cbr) > 1 else math.nan,
                samples=len(rows),
                results=", ".join(column["result"][tests]),
                at_most=at_most,
                bounds=int(below.sum()),
                left_out=int(column["tested"][rows].sum()) - counted,
                other_effort=int(column["other_effort"][remaining].sum()),
                only=only,
                plasticity=pi[math.ceil(rule.share * len(pi) - 1e-9) - 1] if len(pi) else math.nan,
            )
        )
    return figures


def _governing(tests: np.ndarray, column: dict[str, np.ndarray], rule: DesignRule) -> tuple[str, np.ndarray]:
    """The sorted tests that count: all, unless they outnumber a layer, side or material that is mostly weaker."""
    cbr = column["cbr"]
    pooled = rule.measured_cbr(cbr[tests])
    if np.sum(cbr[tests] < pooled) < 2:
        return "", tests
    parts = {"the lowest tests of the holes": tests[np.sort(np.unique(column["hole_id"][tests], return_index=True)[1])]}
    for name, label in (("side", "the tests on the {}"), ("layer", "the tests of {}")):
        values = column[name][tests]
        parts |= {label.format(each): tests[values == each] for each in sorted(set(values) - {"", "both"})}
    weak = [part for part in parts.items() if np.sum(cbr[part[1]] < pooled) > max(1, len(part[1]) / 2)]
    return min(weak, key=lambda part: rule.measured_cbr(cbr[part[1]]), default=("", tests))


def _tenths_down(cbr: float) -> float:
    return math.floor(cbr * 10 + 1e-6) / 10 if cbr >= 0.1 else cbr
