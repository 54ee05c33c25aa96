"""How the sheets and the workbook explain their schedules, so that both say the same."""

from __future__ import annotations

from typing import TYPE_CHECKING

from cbr_gis.design.treatment import read_treatment
from cbr_gis.messages import count

if TYPE_CHECKING:
    from cbr_gis.result import CorridorMap

NEXT_TESTS_NOTE = (
    "In order of gain: the length of road that a test is expected to save from being wrongly classed as weak or sound, "
    "once the tests above it are done."
)


def sections_note(result: CorridorMap) -> str:
    """How to read the schedule of design sections."""
    return (
        f"The design CBR is predicted: {result.rule.percentile:g}% of the section's ground is expected to meet it. "
        f"The figures for tests use measured {result.cbr_label} alone, and no prediction is counted as a test."
    )


def stretches_note(result: CorridorMap) -> str:
    """How to read the schedule of weak stretches."""
    return (
        f"Likely: an even chance or more of a CBR below {result.settings.threshold:g}%, or a test below it. "
        f"Possibly: a chance of 1 in 5 or more. {quantities_note(result)}"
    )


def quantities_note(result: CorridorMap) -> str:
    """What the weak lengths and volumes are."""
    ranges = "Low and high are the 10th and 90th percentiles of simulations of the whole profile, and do not add up."
    if treatment := read_treatment(result.settings):
        return f"{ranges} Volumes are compacted, {result.settings.width:g} m wide: {treatment.statement}."
    return f"{ranges} There are no volumes, as no treatment table was given."


def method(result: CorridorMap) -> dict[str, str]:
    """A short account of how the result was reached, under headings."""
    settings, samples = result.settings, result.samples
    status = samples["status"].value_counts()
    tests = int((samples[f"cbr_{result.cbr_kind}"].notna() & (samples["status"] == "used")).sum())
    found = "penalised change points" if settings.sectioning == "changepoint" else "cumulative differences (AASHTO)"
    sections = (
        f"Boundaries are found by {found} in the predicted ln CBR, at least {settings.min_section:g} m apart. "
        "Neighbours with the same design CBR are joined."
    )
    if settings.boundary:
        own = "Boundaries are the engineer's own."
        sections = own if len(result.alignment.routes) == 1 else f"{own} On routes with none: {sections}"
    return {
        "Samples": (
            f"Of {count(len(samples), 'sample')}, {status.get('used', 0):,} describe the ground from "
            f"{settings.depth[0]:g} to {settings.depth[1]:g} m deep, {tests:,} of them with a test of the kind mapped. "
            f"{status.get('training_only', 0):,} only train the soil model, and {status.get('set_aside', 0):,} were "
            "set aside."
        ),
        "Prediction": (
            f"A soil model ({result.method}) predicts {result.cbr_label} from index tests. A model along the road "
            f"joins that with the CBR tests, to give what a new test would show, every {settings.step:g} m."
        ),
        "Sections": sections,
        "Design rule": result.rule.statement,
    }
