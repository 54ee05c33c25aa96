"""The column at the side of a strip plan sheet: a place for the key plan, and the key to the job's marks."""

from collections.abc import Callable
from functools import partial

from cbr_gis.export import palette
from cbr_gis.export.pdf import lettering, symbols
from cbr_gis.export.pdf.contents import Job
from cbr_gis.export.pdf.frame import BORDER, NOTES
from cbr_gis.export.pdf.page import CENTRE, HAIR, HEADING, PLAIN, RULE, SMALL, STRONG, TINT, Box, Page
from cbr_gis.result import Unit

Draw = Callable[[Box], object]
_SIDE = Box(372.5, 22, 409, NOTES.top)
KEY_PLAN = Box(_SIDE.left + 1, _SIDE.top + 5, _SIDE.right - 2, _SIDE.top + 25)
_EARTHWORKS = {"cut": "Cut", "fill": "Fill", "high_fill": "High fill"}


def draw_key(page: Page, job: Job) -> None:
    """Every mark that the job's sheets can have."""
    page.line([BORDER.left, BORDER.right], _SIDE.top - 1.3, RULE)
    page.line(_SIDE.left - 2, [_SIDE.top - 1.3, _SIDE.bottom], RULE)
    page.lines(_SIDE.left, _SIDE.top, ["Key plan, north up"] * job.has_plan, HEADING)
    top = KEY_PLAN.bottom + 2 if job.has_plan else _SIDE.top
    for heading, entries in _entries(page, job).items():
        top = page.paragraph(_SIDE._replace(top=top), heading, HEADING) + 0.6
        for text, draw in entries.items():
            draw(Box(_SIDE.left, top + 0.2, _SIDE.left + 6, top + 2.7))
            top = page.lines(_SIDE.left + 7.5, top, lettering.wrapped(text, _SIDE.width - 8, SMALL), PLAIN) + 0.45
        top += 1.4


def _entries(page: Page, job: Job) -> dict[str, dict[str, Draw]]:
    def swatch(colour: str, edge: str = palette.CASING) -> Draw:
        return lambda box: page.box(box, colour, edge, HAIR)

    def line(pen: symbols.Pen) -> Draw:
        return lambda box: page.line([box.left, box.right], box.centre[1], *pen)

    def sample(shown_as: str, weak: bool = False) -> Draw:
        return lambda box: symbols.samples(page, *box.centre, shown_as, weak)

    def made_ground(box: Box) -> None:
        page.box(Box.around(*box.centre, symbols.LOG_WIDTH / 2, box.height / 2), None, palette.CASING, HAIR)
        symbols.made_ground(page, box.centre[0], box.top, box.bottom)

    def where(wanted: object, entries: dict[str, Draw]) -> dict[str, Draw]:
        return entries if wanted else {}

    result, classes, labels = job.result, job.classes, job.labels | {"outside": "Outside the window"}
    soils, has_spots = set(result.strata["soil"]), len(result.soft_spots)
    units = set(result.ground_units["unit"])
    entries: dict[str, dict[str, Draw]] = {
        "Road: median CBR (%)": {
            **{label: swatch(colour) for label, colour in zip(classes.labels, classes.colours, strict=True)},
            "Unsampled": line(symbols.UNSAMPLED_PEN),
            "Likely weak stretch": lambda box: symbols.beside_stretch(page, [box.left, box.right], box.centre[1], 0.4),
            **where(has_spots, {"Soft spot": swatch(palette.SOFT_SPOT)}),
        },
        "Samples": {
            **{label: sample(kind) for kind, label in labels.items() if kind in job.sample_kinds},
            f"Red: below CBR {result.settings.threshold:g}": sample("measured", weak=True),
            "Hole with no CBR test": sample("not_mapped"),
        },
        "Logs": {
            **{palette.SOIL_LABELS[soil]: swatch(fill) for soil, fill in palette.SOIL_COLOURS.items() if soil in soils},
            **where(result.strata["made_ground"].any(), {"Made ground": made_ground}),
            **where(
                result.holes["water_depth"].notna().any(),
                {"Water": lambda box: symbols.water(page, box.centre[0], box.bottom - 0.5)},
            ),
            **where((result.holes["peat_depth"] > 0).any(), {"Peat, by probe": line(symbols.PROBE_PEN)}),
            **where(has_spots, {"Soft spot, to dig out": partial(symbols.soft_spot, page)}),
            **where(
                job.has_logs and not len(result.levels) and result.holes["level"].notna().any(),
                {"Ground, between holes": line(symbols.BETWEEN_HOLES_PEN)},
            ),
            **where(job.has_logs, {"Depth window": swatch(TINT)}),
            **where(
                len(result.levels), {"Ground level": line(symbols.GROUND_PEN), "Formation": line(symbols.FORMATION_PEN)}
            ),
        },
        "Ground units": {
            each.label: swatch(palette.UNIT_COLOURS[each]) for each in Unit if each in units and units != {Unit.UNKNOWN}
        },
        "Long section": {
            labels["band"]: swatch(palette.BAND, palette.ACCENT),
            labels["median"]: line(symbols.MEDIAN_PEN),
            labels["design"]: line(symbols.DESIGN_PEN),
            **where((result.design_sections["basis"] != "model").any(), {labels["model"]: line(symbols.MODEL_PEN)}),
            labels["threshold"]: line(symbols.THRESHOLD_PEN),
            labels["unsampled"]: partial(symbols.unsampled, page),
        },
        "Bands": {
            "See Cautions": lambda box: page.text(*box.centre, "⚠", STRONG._replace(size=7.5), CENTRE),
            palette.LEVEL_LABELS["likely"]: lambda box: symbols.stretch(page, box, "likely"),
            palette.LEVEL_LABELS["possible"]: lambda box: symbols.stretch(page, box.inset(0, 0.6), "possible"),
            "Organic, highly plastic or swelling soil": lambda box: symbols.caution(page, *box.centre),
            **where(
                result.settings.formation,
                {label: partial(symbols.earthworks, page, kind=kind) for kind, label in _EARTHWORKS.items()},
            ),
            **where(
                "next-tests" in job.extras,
                {
                    "Next test: new hole": lambda box: symbols.next_test(page, *box.centre, 1, True),
                    "On a stored sample": lambda box: symbols.next_test(page, *box.centre, 2, False),
                },
            ),
        },
    }
    return {heading: each for heading, each in entries.items() if each}
