"""How the page, the sheets and the workbook explain their schedules, so that all say the same."""

from __future__ import annotations

import math
from typing import TYPE_CHECKING

import pandas as pd

from cbr_gis.design.treatment import read_treatment
from cbr_gis.messages import count
from cbr_gis.result import KIND_LABELS
from cbr_gis.samples.tables.strength import BELOW_BOUND

if TYPE_CHECKING:
    from cbr_gis.result import CorridorMap

NEXT_TESTS_NOTE = (
    "Gain is the length of road that a test is expected to save from being wrongly classed as weak or sound, once the "
    "tests above it are done. The order also favours stored samples and a wide band."
)


def figure(value: float, pattern: str = "g") -> str:
    """A number in a schedule, or a dash for none."""
    return "–" if math.isnan(value) else format(value, pattern)


def reported_bounds(samples: pd.DataFrame) -> pd.Series:
    """Each CBR that was reported only as a bound, such as `<2`, as it was reported; "" for the rest."""
    limits = samples["cbr"].mask(samples["cbr_bound"] == "<", samples["cbr"] / BELOW_BOUND)
    texts = [sign and f"{sign}{limit:.4g}" for sign, limit in zip(samples["cbr_bound"], limits, strict=True)]
    return pd.Series(texts, samples.index, object)


def sections_note(result: CorridorMap) -> str:
    """How to read the schedule of design sections."""
    return (
        f"The design CBR is predicted: {result.rule.percentile:g}% of the section's ground is expected to meet it. "
        f"The figures for tests use only measurements of {KIND_LABELS[result.cbr_kind]}, never a prediction."
    )


def stretches_note(result: CorridorMap) -> str:
    """How to read the schedule of weak stretches."""
    settings = result.settings
    levels = (
        f"Likely: an even chance or more of a CBR below {settings.threshold:g}%, or a test of any kind below it. "
        "Possible: a chance of 1 in 5 or more, or an untested sample that is more likely weak than not."
    )
    whole = (
        " Treated whole: one thickness throughout the stretch, that of its weakest measured or likely ground, "
        f"and no less than for a CBR just below {settings.threshold:g}%."
    )
    return levels + whole * bool(settings.treatment)


def quantities_note(result: CorridorMap) -> str:
    """What the weak lengths and volumes are."""
    ranges = (
        "Low, expected and high count only the ground that is weak or needs treatment. Low and high are the 10th and "
        "90th percentiles of simulations of the whole profile, and do not add up."
    )
    if treatment := read_treatment(result.settings):
        return f"{ranges} Volumes are compacted, {result.settings.width:g} m wide: {treatment.statement}."
    return f"{ranges} There are no volumes, as no treatment table was given."


def method(result: CorridorMap) -> dict[str, str]:
    """A short account of how the result was reached, under headings."""
    settings, samples = result.settings, result.samples
    used = samples[samples["status"] == "used"]
    found = "penalised change points" if settings.sectioning == "changepoint" else "cumulative differences (AASHTO)"
    sections = (
        f"Boundaries are found by {found} in the predicted ln CBR, at least {settings.min_section:g} m apart. "
        "Neighbours with the same design CBR are joined."
    )
    if settings.boundary:
        own = "Boundaries are the engineer's own."
        sections = own if len(result.alignment.routes) == 1 else f"{own} On routes with none: {sections}"
    return {
        "Prediction": (
            f"The ground from {settings.depth[0]:g} to {settings.depth[1]:g} m deep is mapped from "
            f"{count(len(used), 'sample')}, with {count(used[f'cbr_{result.cbr_kind}'].count(), 'test')} of "
            f"{KIND_LABELS[result.cbr_kind]}. The soil model ({result.method}) predicts CBR from index tests. A model "
            f"along the road joins that with the tests, to give what a new test would show, every {settings.step:g} m."
        ),
        "Sectioning": sections,
        "Design rule": result.rule.statement,
    }
