"""How the schedules and the method are explained, so that every output says the same."""

from cbr_gis.alignment import Origin
from cbr_gis.chainage.units import job_units
from cbr_gis.messages import count
from cbr_gis.result import MapResult
from cbr_gis.samples.kinds import KIND_LABELS, result_text
from cbr_gis.samples.schema import Status
from cbr_gis.settings import OPTIONS, Settings

NEXT_TESTS_NOTE = "The tests that are most likely to change the design, best first."
SOFT_SPOTS_NOTE = (
    "Local soft ground to dig out and replace. Depth is the mean, below any cut, and volume is length × width × depth. "
    "The sections are designed for the ground that remains."
)
DECISIONS_NOTE = "The engineer's decisions, each beside the figure that it replaced."
RECORD_NOTE = "The calculation record, in the report and the workbook, has the sources, the method and its checks."
BORROW_NOTE = "Lead is the haul from the borrow area to the road, which it joins at this chainage."


def sections_note(result: MapResult) -> str:
    """How to read the schedule of design sections."""
    volume = " Volume is length × width × thickness." * bool(result.treatment)
    return (
        f"The model's design CBR is the value that {result.rule.percentile:g}% of the section's ground is expected to "
        f"meet. The figures for tests use only measurements of {KIND_LABELS[result.cbr_kind]}.{volume}"
    )


def stretches_note(result: MapResult) -> str:
    """How to read the schedule of weak stretches."""
    return (
        f"Where the ground is likely or possibly below CBR {result.settings.threshold:g}, and why. These are lengths "
        "to inspect or test. The sections and soft spots say what to build."
    )


def unmapped_note(result: MapResult) -> str:
    """How to read the schedule of weak results that the map leaves out."""
    return f"Results below {result.settings.threshold:g}% that lie in no stretch. The design does not allow for them."


def quantities_note(result: MapResult) -> str:
    """What the volumes are."""
    return "The volume for the bill is the sections' treatment and the soft spots."


def open_points(result: MapResult) -> dict[str, str]:
    """What is unresolved, in words fit for a drawing, by the title of the schedule that lists it."""
    weak, stale = len(result.weak_unmapped), (result.decisions["outcome"] != "").sum()
    points = {
        "Unmapped weak results": weak and f"The design does not allow for {count(weak, 'weak result')}.",
        "Decisions": stale and f"{count(stale, 'decision needs', 'decisions need')} attention.",
    }
    return {title: text for title, text in points.items() if text}


def line_note(result: MapResult) -> str:
    """What the road's line is, where it is not the designer's."""
    return {
        Origin.pits: "The road is drawn as a line through the pits. It is not the design line.",
        Origin.chainage: "Straight-line diagram: the job has chainages and no plan.",
    }.get(result.alignment.origin, "")


def title_block(settings: Settings) -> dict[str, str]:
    """The fields of the title block that were given, by their labels.

    >>> title_block(Settings(drawing_number="G-101", revision="B"))
    {'Drawing number': 'G-101', 'Revision': 'B'}
    """
    names = ("firm", "client", "drawing_number", "revision", "status", "drawn_by", "checked_by", "approved_by", "date")
    return {OPTIONS[name].label: value for name in names if (value := getattr(settings, name))}


def depth_window(result: MapResult) -> str:
    """The depths that the map describes, in the job's units."""
    unit = job_units(result.notation).depth
    top, bottom = unit.convert(result.settings.depth[0]), unit.convert(result.settings.depth[1])
    below = "below formation in cuttings, else below ground" if result.settings.formation else "deep"
    return f"{top:.3g} to {bottom:.3g} {unit.symbol} {below}"


def calculation_record(result: MapResult) -> dict[str, list[str]]:
    """What a checker needs and an issued sheet leaves out, under headings: method, sources, self-check and inputs."""
    settings, samples = result.settings, result.samples
    used, length = samples[samples["status"] == Status.USED], job_units(result.notation).length
    tests = (result_text(used, result.cbr_kind) != "").sum()
    found = "penalised change points" if settings.sectioning == "changepoint" else "cumulative differences (AASHTO)"
    sections = (
        f"Boundaries are found by {found} in the predicted ln CBR, at least {length.text(settings.min_section)} apart."
    )
    if settings.boundary:
        own = "Boundaries are the engineer's own."
        sections = own if len(result.alignment.routes) == 1 else f"{own} On routes with none: {sections}"
    parts = {
        "Sources and their standing": [result.rule.source],
        "Sectioning": [sections],
        "Prediction": [
            f"The ground {depth_window(result)} is mapped from {count(len(used), 'sample')}, with "
            f"{count(tests, 'test')} of {KIND_LABELS[result.cbr_kind]}. The map gives what a new test in the weakest "
            f"layer would show. Soil model: {result.method}."
        ],
        "Held-out check": [" ".join(result.check.sentences())],
        "Notes": list(result.notes),
        "Inputs": [f"{name}, SHA-256 {checksum}" for name, checksum in result.inputs],
    }
    return {heading: texts for heading, texts in parts.items() if texts}
