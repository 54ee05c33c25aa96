"""The key to a strip plan sheet."""

from __future__ import annotations

from collections.abc import Callable
from functools import partial
from typing import TYPE_CHECKING

from cbr_gis.export import palette
from cbr_gis.export.pdf import lettering, symbols
from cbr_gis.export.pdf.page import CENTRE, HAIR, PLAIN, SMALL, STRONG, Box, Page, Style

if TYPE_CHECKING:
    from cbr_gis.result import MapResult

Entry = tuple[str, Callable[[Box], object]]
HEADING = Style(7, palette.ACCENT, bold=True)


def draw_key(page: Page, box: Box, result: MapResult) -> None:
    """Every mark that a sheet can have."""
    top = box.top
    for heading, entries in _entries(page, result).items():
        top = page.paragraph(box._replace(top=top), heading, HEADING) + 1
        for text, draw in entries:
            draw(Box(box.left, top, box.left + 7, top + 2.8))
            top = page.lines(box.left + 9, top, lettering.wrapped(text, box.width - 9, SMALL), PLAIN) + 1.15
        top += 2.2


def _entries(page: Page, result: MapResult) -> dict[str, list[Entry]]:
    def swatch(colour: str, edge: str = palette.CASING) -> Callable[[Box], None]:
        return lambda box: page.box(box, colour, edge, HAIR)

    def line(pen: symbols.Pen) -> Callable[[Box], None]:
        return lambda box: page.line([box.left, box.right], box.centre[1], *pen)

    def sample(shown_as: str) -> Callable[[Box], None]:
        return lambda box: symbols.sample(page, *box.centre, shown_as)

    threshold = result.settings.threshold
    classes = palette.cbr_classes(threshold)
    earthworks = (
        {"cut": "Cut", "fill": "Fill", "high_fill": palette.HIGH_FILL_LABEL} if result.settings.formation else {}
    )
    return {
        "Plan: median CBR (%)": [
            *((label, swatch(colour)) for label, colour in zip(classes.labels, classes.colours, strict=True)),
            (palette.UNSAMPLED_LABEL, line(symbols.UNSAMPLED_PEN)),
            (
                "Likely weak stretch",
                lambda box: symbols.beside_stretch(page, [box.left, box.right], box.centre[1], 0.8),
            ),
        ],
        "Samples": [
            (palette.SAMPLE_LABELS["measured"], sample("measured")),
            (palette.SAMPLE_LABELS["predicted"], sample("predicted")),
            ("Measured, but another kind of CBR", sample("other_kind")),
            ("Measured, outside the depth window", sample("outside")),
            ("No CBR or index test", sample("not_mapped")),
        ],
        "Long section": [
            ("Range of 9 in 10 new tests", swatch(palette.BAND, palette.ACCENT)),
            ("Predicted median", line(symbols.MEDIAN_PEN)),
            (f"Design CBR, met by {result.rule.percentile:g}% of the ground", line(symbols.DESIGN_PEN)),
            (f"Threshold, CBR {threshold:g}", line(symbols.THRESHOLD_PEN)),
            (palette.UNSAMPLED_LABEL, partial(symbols.unsampled, page)),
        ],
        "Bands": [
            ("Caution: see the schedule", lambda box: page.text(*box.centre, "⚠", STRONG._replace(size=7.5), CENTRE)),
            (palette.LEVEL_LABELS["likely"], lambda box: symbols.stretch(page, box, "likely")),
            (palette.LEVEL_LABELS["possible"], lambda box: symbols.stretch(page, box.inset(0, 0.7), "possible")),
            ("Peat, organic, highly plastic or swelling soil", lambda box: symbols.caution(page, *box.centre)),
            *((label, partial(symbols.earthworks, page, kind=kind)) for kind, label in earthworks.items()),
            ("New pit", lambda box: symbols.next_test(page, *box.centre, 1, True)),
            ("CBR on a stored sample", lambda box: symbols.next_test(page, *box.centre, 2, False)),
        ],
    }
