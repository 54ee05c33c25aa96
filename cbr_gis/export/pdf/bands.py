"""The bands under the long section, each one fact along the road."""

from __future__ import annotations

from collections.abc import Callable, Iterable
from typing import TYPE_CHECKING, NamedTuple

import numpy as np

from cbr_gis.export import palette
from cbr_gis.export.pdf import lettering, symbols
from cbr_gis.export.pdf.axes import draw_difference
from cbr_gis.export.pdf.layout import runs
from cbr_gis.export.pdf.page import CENTRE, HAIR, PLAIN, QUIET, RIGHT, RULE, SMALL, STRONG, TINT, Box, Page, Style

if TYPE_CHECKING:
    from cbr_gis.export.pdf.contents import Contents


class Band(NamedTuple):
    """A band, with the title and note that stand in the margin beside it."""

    title: str
    note: str
    height: float
    draw: Callable[[Page, Box, Contents], None]


def bands(sheet: Contents) -> list[Band]:
    """The bands of a sheet, from the top."""
    settings = sheet.result.settings
    return [
        Band("Design section", "CBR, class and modulus", 14, _sections),
        Band("Chance", f"of CBR below {settings.threshold:g}", 12, _chance),
        Band("Weak stretches", "", 7.5, _stretches),
        Band("Soil class", "weakest sample of each hole", 13, _soils),
        *([Band("Cut and fill", "", 7, _earthworks)] if settings.formation else []),
        Band("Next tests", "by rank", 9, _next_tests),
        Band("Cumulative difference", "of ln CBR (m)", 18, _difference),
    ]


def _fitted(page: Page, box: Box, y: float, texts: Iterable[str], style: Style) -> None:
    """The first of the texts that fits across the box."""
    for text in texts:
        if lettering.width(text, style.size, style.bold) <= box.width - 1:
            page.text(box.centre[0], y, text, style, CENTRE)
            return


def _sections(page: Page, box: Box, sheet: Contents) -> None:
    for row in sheet.sections.itertuples():
        left, right = sheet.strip.x([row.distance_from, row.distance_to])
        cell = box._replace(left=left, right=right)
        page.box(cell, TINT if row.section % 2 else None, palette.CASING)
        cbr, mark = f"{row.design_cbr:g}", " ⚠" * bool(row.caution)
        headings = [
            f"No. {row.section}: design CBR {cbr}{mark}",
            f"No. {row.section}: CBR {cbr}{mark}",
            cbr + mark,
            cbr,
        ]
        _fitted(page, cell, box.top + 3.2, headings, Style(7.5, bold=True))
        grade = [each for each in (row.subgrade_class, f"{row.modulus:.0f} MPa") if each]
        _fitted(page, cell, box.top + 7.4, [", ".join(grade), grade[0]], PLAIN)
        tested = [f"tests alone {row.measured_cbr:g} (n = {row.tests})", f"n = {row.tests}"]
        _fitted(page, cell, box.top + 10.8, tested if row.tests else ["no CBR test", "n = 0"], QUIET)


def _chance(page: Page, box: Box, sheet: Contents) -> None:
    x = sheet.strip.x(sheet.edges).repeat(2)
    chance = np.pad(sheet.profile["prob_low"].to_numpy().repeat(2), 1)
    page.shape(x, box.bottom - box.height * chance, RULE)
    unknown = sheet.profile["evidence"].to_numpy() == "unsampled"
    for first, after in runs(unknown):
        if unknown[first]:
            symbols.unsampled(page, box._replace(left=x[2 * first], right=x[2 * after]))
    page.line(x, box.bottom - box.height * chance, palette.CASING, HAIR)
    for level in (0.2, 0.5):
        y = box.bottom - box.height * level
        page.line([box.left, box.right], y, palette.CASING, HAIR, dash=(0.6, 0.6))
        page.text(box.left - 1.5, y, f"{level:.0%}", PLAIN, RIGHT)


def _stretches(page: Page, box: Box, sheet: Contents) -> None:
    for row in sheet.stretches.itertuples():
        left, right = sheet.strip.x([row.distance_from, row.distance_to])
        # Height tells the levels apart where colour cannot.
        cell = box._replace(left=left, right=right).inset(0, 0 if row.level == "likely" else 1.9)
        style = Style(colour=symbols.stretch(page, cell, row.level), bold=row.level == "likely")
        limits = " to ".join(sheet.result.notation.format(each) for each in (row.chainage_from, row.chainage_to))
        _fitted(page, cell, box.centre[1], [f"{limits}, {row.length:,.0f} m", limits, f"{row.length:,.0f} m"], style)


def _soils(page: Page, box: Box, sheet: Contents) -> None:
    """A class is known only at its hole, so it is written there and not spread along the road."""
    samples = sheet.samples
    for x in np.unique(sheet.strip.x(samples["distance"][samples["caution"]].to_numpy())):
        symbols.caution(page, x, box.top + 1.8)
    classed = samples[samples["soil"] != ""].drop_duplicates("distance")
    places = sheet.strip.x(classed["distance"].to_numpy())
    page.strokes(places, box.bottom - 0.8, places, box.bottom, palette.CASING, 0.2)
    for x, soil in zip(places, classed["soil"], strict=True):
        text = lettering.shortened(soil.replace(" or ", "/"), 18, SMALL)
        half = lettering.width(text, SMALL) / 2 + 0.4
        centre = min(max(x, box.left + half), box.right - half)
        rows = [(centre, box.bottom - up, CENTRE) for up in (2.3, 5.3, 8.3)]
        page.label(rows, text, PLAIN, box)


def _earthworks(page: Page, box: Box, sheet: Contents) -> None:
    kinds, edges = sheet.profile["earthworks"].to_numpy(), sheet.strip.x(sheet.edges)
    for first, after in runs(kinds):
        if kinds[first]:
            symbols.earthworks(page, box._replace(left=edges[first], right=edges[after]), kinds[first])


def _next_tests(page: Page, box: Box, sheet: Contents) -> None:
    places = sheet.strip.x(sheet.next_tests["distance"].to_numpy(float))
    page.strokes(places, box.top, places, box.top + 3, palette.NEXT_TEST, 0.3)
    for x, test in zip(places, sheet.next_tests.itertuples(), strict=True):
        for shift in (0, 2, -2, 4, -4, 6, -6, 9, -9):
            mark = symbols.next_test_box(x + shift, box.bottom - 2.6, test.rank)
            if box.holds(mark) and page.is_clear(mark):
                page.line([x, x + shift], [box.top + 3, mark.top], palette.NEXT_TEST, 0.3)
                symbols.next_test(page, *mark.centre, test.rank, test.test == "new pit")
                break


def _difference(page: Page, box: Box, sheet: Contents) -> None:
    distance, difference = sheet.difference
    boundaries = sheet.strip.x(sheet.sections["distance_from"].to_numpy()[1:])
    draw_difference(page, box, sheet.strip.x(distance), difference, boundaries)


def draw_title(page: Page, top: float, bottom: float, title: str, note: str = "") -> None:
    """A band's name, in the left margin."""
    titles, notes = lettering.wrapped(title, 20, SMALL, bold=True), lettering.wrapped(note, 19, SMALL) * bool(note)
    y = (top + bottom - len(titles + notes) * PLAIN.leading) / 2
    page.lines(15, page.lines(15, y, titles, STRONG), notes, QUIET)
