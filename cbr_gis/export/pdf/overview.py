"""The whole job drawn small, on the first page: its plan, and its design with the routes laid end to end."""

from collections.abc import Callable

import numpy as np
import pandas as pd

from cbr_gis.chainage import round_interval
from cbr_gis.chainage.units import job_units
from cbr_gis.export import palette
from cbr_gis.export.long_section import left_to_right, round_range
from cbr_gis.export.pdf import lettering, symbols
from cbr_gis.export.pdf.bands import fitted
from cbr_gis.export.pdf.layout import Extent, runs
from cbr_gis.export.pdf.lettering import CENTRE, HEADING, PLAIN, QUIET, RIGHT, SMALL, STRONG, Style
from cbr_gis.export.pdf.long_section import CbrAxis, draw_difference
from cbr_gis.export.pdf.page import RULE, WHITE, Box, Page, ink_on, places_around, xy
from cbr_gis.export.pdf.plan import View, between, north_arrow, scale_bar
from cbr_gis.export.pdf.symbols import UNSAMPLED_PEN, Pen
from cbr_gis.result import Evidence, MapResult, Unit

_ROAD_WIDTH = 0.5
_STRETCH_PENS = {level: Pen(palette.LEVEL_COLOURS[level], width) for level, width in (("likely", 3), ("possible", 1.7))}
_SOFT_SPOT_PEN = Pen(palette.SOFT_SPOT, 5)


def draw_overview(page: Page, box: Box, result: MapResult, extents: list[Extent], numbers: range) -> float:
    """The whole job, with its soft spots and flagged stretches, and where each sheet lies. Returns the scale."""
    alignment = result.alignment
    coarse = np.vstack([route.point_at(np.linspace(0, route.length, 200)) for route in alignment.routes])
    view = View.fitting(
        alignment.to_plane(coarse), box._replace(bottom=box.bottom - 24).inset(10, 9), job_units(result.notation)
    )
    page.box(box, edge=RULE)
    _roads(page, view, result)
    _sheet_numbers(page, box, view, result, extents, numbers)
    north_arrow(page, box.right - 14, box.bottom - 16, view, result)
    scale_bar(page, box.right - 75, box.bottom - 10, 45, view.scale, job_units(result.notation))
    _key(page, box.left + 5, box.bottom - 20, result)
    return view.scale


def _roads(page: Page, view: View, result: MapResult) -> None:
    """The worst ground is drawn last, so that no route beside it hides it."""
    roads = {}
    for route in result.alignment.routes:
        distance = np.linspace(0, route.length, 2 + int(4000 * route.length / view.scale))
        road = view(result.alignment.to_plane(route.point_at(distance)))
        roads[route.name] = road, distance
        page.line(*xy(road), palette.CASING, _ROAD_WIDTH)
        page.take_line(*xy(road), reach=1.3)

    profile, stretches = result.profile, result.low_stretches
    unsampled = profile[profile["evidence"] == Evidence.UNSAMPLED].groupby(["route", "strip"])
    for (name, _), steps in unsampled:
        # Only the ends of a run of steps are not shared between two of them.
        for start, end in np.setxor1d(steps["distance_from"], steps["distance_to"]).reshape(-1, 2):
            x, y = between(*roads[name], start, end)
            page.line(x, y, WHITE, 2 * _ROAD_WIDTH)
            page.line(x, y, *UNSAMPLED_PEN)
    for level in ("possible", "likely"):
        for row in stretches[stretches["level"] == level].itertuples():
            x, y = between(*roads[row.route], row.distance_from, row.distance_to)
            page.line(x, y, *_STRETCH_PENS[level])
    for row in result.soft_spots.itertuples():
        x, y = between(*roads[row.route], row.distance_from, row.distance_to)
        page.line(x, y, *_SOFT_SPOT_PEN)
        page.take_line(x, y, reach=_SOFT_SPOT_PEN.width / 2)


def _key(page: Page, left: float, top: float, result: MapResult) -> None:
    pens = {
        **({palette.SOFT_SPOT_LABEL: _SOFT_SPOT_PEN} if len(result.soft_spots) else {}),
        **{palette.LEVEL_LABELS[level]: pen for level, pen in _STRETCH_PENS.items()},
        palette.UNSAMPLED_LABEL: UNSAMPLED_PEN,
        "Not flagged": Pen(palette.CASING, _ROAD_WIDTH),
    }
    for number, (label, pen) in enumerate(pens.items()):
        page.line([left, left + 10], top + 4 * number, *pen)
        page.text(left + 13, top + 4 * number, label, Style(7))


def _sheet_numbers(page: Page, box: Box, view: View, result: MapResult, extents: list[Extent], numbers: range) -> None:
    room = box._replace(bottom=box.bottom - 26).inset(1, 1)

    def label(point: np.ndarray, text: str, style: Style) -> None:
        page.label(places_around(*xy(point), 4.5, 6), text, style, room, gap=1.5)

    several = len(result.alignment.routes) > 1
    points = [extent.route.point_at([extent.start, (extent.start + extent.end) / 2, extent.end]) for extent in extents]
    drawn = view(result.alignment.to_plane(np.vstack(points))).reshape(-1, 3, 2)
    for extent, (start, _, end) in zip(extents, drawn, strict=True):
        ends = [(start, 0.0)] * (extent.start == 0) + [(end, extent.end)] * (extent.end == extent.route.length)
        for point, distance in ends:
            name = lettering.shortened(extent.route.name, 30, PLAIN.size) + " " if several else ""
            label(point, name + result.notation.format(extent.route.chainage_at([distance])[0]), STRONG)
    # On a long road only some sheets can be numbered, and their joins would hide the stretches.
    sheet_length = 1000 * np.median([extent.end - extent.start for extent in extents]) / view.scale
    every = next((each for each in (1, 2, 5, 10, 20, 50, 100) if each * sheet_length >= 14), 200)
    for at, (number, (start, middle, end)) in enumerate(zip(numbers, drawn, strict=True)):
        if sheet_length >= 7:
            page.dots(*xy(np.array([start, end])), 0.6, WHITE, palette.INK)
        if at % every == 0 or len(extents) < 10:
            label(middle, f"Sheet {number}", QUIET)


_POINTS = 1500  # across the page: finer than a printer shows
_MOST_STRIPS = 3
_BAND = 4.5

Ends = Callable[[pd.DataFrame], np.ndarray]
"""Where the start and the end of each row fall across the page."""


def draw_whole_road(page: Page, box: Box, result: MapResult) -> None:
    """A chart for each strip, on one chainage axis."""
    routes = result.alignment.routes
    joins = np.cumsum([0, *(route.length for route in routes)])
    starts = {route.name: start for route, start in zip(routes, joins, strict=False)}
    charts = Box(box.left + 17, box.top, box.right, box.bottom - 4)
    scale = charts.width / joins[-1]

    def ends(rows: pd.DataFrame) -> np.ndarray:
        start = rows["route"].map(starts).to_numpy(float)[:, None]
        return charts.left + scale * (start + rows[["distance_from", "distance_to"]].to_numpy(float))

    strips = left_to_right(result.strips)[:_MOST_STRIPS]
    height = charts.height / len(strips)
    for number, strip in enumerate(strips):
        top = charts.top + number * height
        title = "Design CBR (%)" + f", {strip}" * bool(strip) + ", with unsampled ground hatched"
        page.text(box.left, top + 2.5, lettering.shortened(title, box.width, HEADING.size, True), HEADING)
        _strip(page, charts._replace(top=top + 5.5, bottom=top + height), result, strip, ends)

    if len(routes) == 1:
        distance, chainage = routes[0].marks(round_interval(max(joins[-1] / 5, 1), result.notation))
        ticks, places, labels = distance, distance, list(map(result.notation.format, chainage))
    else:
        ticks, places = joins, joins[:-1] + np.diff(joins) / 2
        labels = [lettering.shortened(route.name, 30, SMALL) for route in routes]
    x = charts.left + scale * ticks
    page.strokes(x, charts.bottom, x, charts.bottom + 1.2, palette.CASING, 0.2)
    for place, text in zip(charts.left + scale * places, labels, strict=True):
        page.label([(place, charts.bottom + 3, CENTRE)], text, PLAIN, box.inset(-4, -1), gap=1.5)


def _strip(page: Page, box: Box, result: MapResult, strip: str, ends: Ends) -> None:
    def own(layer: pd.DataFrame, *columns: str) -> pd.DataFrame:
        return layer.loc[layer["strip"] == strip, ["route", "distance_from", "distance_to", *columns]]

    sections, profile = own(result.design_sections, "design_cbr", "thickness"), own(result.profile, "evidence")
    steps, x = ends(sections), ends(profile)
    if result.treated or len(result.soft_spots):
        band, box = _take(box, _BAND)
        _treatment(page, band, result, steps, sections["thickness"].to_numpy(), ends(own(result.soft_spots)))
    if (result.ground_units["unit"] != Unit.UNKNOWN).any():
        band, box = _take(box, _BAND)
        for unit, rows in own(result.ground_units, "unit").groupby("unit"):
            (left, right), colour = ends(rows).T, palette.UNIT_COLOURS[unit]
            page.boxes(left, band.top, right, band.bottom, colour)
            for each in zip(left.tolist(), right.tolist(), strict=True):
                cell = band._replace(left=each[0], right=each[1])
                fitted(page, cell, band.centre[1], [Unit(unit).label], Style(colour=ink_on(colour)))
        page.text(band.left - 1.5, band.centre[1], "Ground unit", PLAIN, RIGHT)
        page.box(band, edge=palette.CASING)
    if result.settings.sectioning == "cumulative":
        lower, box = _take(box, box.height / 3)
        along = np.linspace(box.left, box.right, _POINTS)
        curve = np.interp(along, x[:, 1], own(result.profile, "cumulative_difference")["cumulative_difference"])
        # Hundreds of boundaries would only shade the chart grey.
        draw_difference(page, lower, along, curve, steps[1:, 0] if len(steps) < 100 else np.empty(0))
        page.text(lower.left + 1, lower.top + 2, "Cumulative difference of ln CBR", PLAIN)
        page.box(lower, edge=palette.CASING)

    unsampled = (profile["evidence"] == Evidence.UNSAMPLED).to_numpy()
    for first, after in runs(unsampled):
        if unsampled[first]:
            symbols.unsampled(page, box._replace(left=x[first, 0], right=x[after - 1, 1]))
    y = CbrAxis(box, *round_range(result.design_sections["design_cbr"].to_numpy(), result.settings.threshold))
    y.draw(page, result.settings.threshold)
    page.line(
        steps.ravel(), y(sections["design_cbr"].to_numpy()).repeat(2), palette.DESIGN, 0.45 if len(steps) < 100 else 0.2
    )


def _take(box: Box, height: float) -> tuple[Box, Box]:
    """A band from the foot of a box, and what is left."""
    return box._replace(top=box.bottom - height), box._replace(bottom=box.bottom - height - 1.5)


def _treatment(
    page: Page, box: Box, result: MapResult, steps: np.ndarray, thickness: np.ndarray, spots: np.ndarray
) -> None:
    """Soft spots hang under the sections' thicknesses."""
    unit, treated = job_units(result.notation).thickness, thickness > 0
    page.boxes(steps[treated, 0], box.top, steps[treated, 1], box.bottom, palette.TREATMENT, palette.HIGH_FILL)
    for (left, right), each in zip(steps[treated].tolist(), thickness[treated].tolist(), strict=True):
        fitted(page, box._replace(left=left, right=right), box.top + 1.7, [unit.text(each), unit.number(each)], PLAIN)
    page.boxes(spots[:, 0], box.bottom - 1.4, spots[:, 1], box.bottom, palette.SOFT_SPOT, palette.SOFT_SPOT)
    page.text(box.left - 1.5, box.centre[1], "Treatment", PLAIN, RIGHT)
    page.box(box, edge=palette.CASING)
