"""The column at the side of a strip plan sheet: a place for the key plan, and the key to the job's marks."""

from collections.abc import Callable
from functools import partial

from cbr_gis.export import palette
from cbr_gis.export.pdf import lettering, symbols
from cbr_gis.export.pdf.contents import Job
from cbr_gis.export.pdf.frame import BORDER, NOTES
from cbr_gis.export.pdf.lettering import CENTRE, HEADING, PLAIN, SMALL, STRONG
from cbr_gis.export.pdf.page import HAIR, RULE, TINT, Box, Page
from cbr_gis.result import Evidence, Unit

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
    parts = _entries(page, job)
    lines = {text: lettering.wrapped(text, _SIDE.width - 8, SMALL) for entries in parts.values() for text in entries}
    needed = sum(len(lines[text]) for entries in parts.values() for text in entries) * PLAIN.leading
    gap = min((_SIDE.bottom - top - needed - len(parts) * HEADING.leading) / (len(lines) + 4 * len(parts)), 0.45)
    for heading, entries in parts.items():
        top = page.lines(_SIDE.left, top, [heading], HEADING) + gap
        for text, draw in entries.items():
            draw(Box(_SIDE.left, top + 0.2, _SIDE.left + 6, top + 2.7))
            top = page.lines(_SIDE.left + 7.5, top, lines[text], PLAIN) + gap
        top += 3 * gap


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

    result, classes, labels = job.result, job.classes, job.labels | {"outside": "Outside the window"}
    soils, units, holes = set(result.strata["soil"]), job.unit_names, result.holes
    has_spots, has_levels, has_tests = len(result.soft_spots), len(result.levels), "next-tests" in job.extras
    sections, has_gaps = result.design_sections, (result.profile["evidence"] == Evidence.UNSAMPLED).any()
    entries: dict[str, list[tuple[object, str, Draw]]] = {
        "Road: median CBR (%)": [
            *((True, label, swatch(colour)) for label, colour in zip(classes.labels, classes.colours, strict=True)),
            (has_gaps, "Unsampled", line(symbols.UNSAMPLED_PEN)),
            (True, "Likely weak stretch", lambda box: symbols.beside_stretch(page, box[::2], box.centre[1], 0.4)),
            (has_spots, "Soft spot", swatch(palette.SOFT_SPOT)),
        ],
        "Samples": [
            *((kind in job.sample_kinds, label, sample(kind)) for kind, label in labels.items()),
            (True, f"Red: below CBR {result.settings.threshold:g}", sample("measured", weak=True)),
            (True, "Hole with no CBR test", sample("not_mapped")),
        ],
        "Logs": [
            *((soil in soils, palette.SOIL_LABELS[soil], swatch(fill)) for soil, fill in palette.SOIL_COLOURS.items()),
            (result.strata["made_ground"].any(), "Made ground", made_ground),
            (holes["water_depth"].notna().any(), "Water", lambda box: symbols.water(page, box.centre[0], box.bottom)),
            ((holes["peat_depth"] > 0).any(), "Peat, by probe", line(symbols.PROBE_PEN)),
            (has_spots, "Soft spot, to dig out", partial(symbols.soft_spot, page)),
            (job.has_logs, "Depth window", swatch(TINT)),
            (
                not has_levels and holes["level"].notna().any() and job.has_logs,
                "Ground, between holes",
                line(symbols.BETWEEN_HOLES_PEN),
            ),
            (has_levels, "Ground level", line(symbols.GROUND_PEN)),
            (has_levels, "Formation", line(symbols.FORMATION_PEN)),
        ],
        "Ground units": [(each in units, each.label, swatch(palette.UNIT_COLOURS[each])) for each in Unit],
        "Long section": [
            (True, labels["band"], swatch(palette.BAND, palette.ACCENT)),
            (True, labels["median"], line(symbols.MEDIAN_PEN)),
            (True, labels["design"], line(symbols.DESIGN_PEN)),
            ((sections["model_cbr"] != sections["design_cbr"]).any(), labels["model"], line(symbols.MODEL_PEN)),
            (True, labels["threshold"], line(symbols.THRESHOLD_PEN)),
            (has_gaps, labels["unsampled"], partial(symbols.unsampled, page)),
        ],
        "Bands": [
            (True, "See Cautions", lambda box: page.text(*box.centre, "⚠", STRONG._replace(size=7.5), CENTRE)),
            (True, palette.LEVEL_LABELS["likely"], lambda box: symbols.stretch(page, box, "likely")),
            (True, palette.LEVEL_LABELS["possible"], lambda box: symbols.stretch(page, box.inset(0, 0.6), "possible")),
            (True, "Organic, highly plastic or swelling soil", lambda box: symbols.caution(page, *box.centre)),
            *(
                (result.settings.formation, label, partial(symbols.earthworks, page, kind=kind))
                for kind, label in _EARTHWORKS.items()
            ),
            (has_tests, "Next test: new hole", lambda box: symbols.next_test(page, *box.centre, 1, True)),
            (has_tests, "On a stored sample", lambda box: symbols.next_test(page, *box.centre, 2, False)),
        ],
    }
    shown = {heading: {text: draw for wanted, text, draw in each if wanted} for heading, each in entries.items()}
    return {heading: each for heading, each in shown.items() if each}
