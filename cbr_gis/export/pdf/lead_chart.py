"""The lead chart: the road as a straight line, its borrow areas at their leads, and the sections that each serves."""

import math
from typing import Any, NamedTuple

import numpy as np
import pandas as pd

from cbr_gis.chainage import round_interval
from cbr_gis.chainage.units import Units, job_units
from cbr_gis.export import palette
from cbr_gis.export.columns import figure
from cbr_gis.export.long_section import left_to_right
from cbr_gis.export.pdf import lettering
from cbr_gis.export.pdf.bands import fitted
from cbr_gis.export.pdf.frame import BODY_AREA
from cbr_gis.export.pdf.layout import Extent
from cbr_gis.export.pdf.lettering import CENTRE, LEFT, PLAIN, QUIET, STRONG, Style
from cbr_gis.export.pdf.page import TINT, WHITE, Box, Page
from cbr_gis.result import MapResult

_LEFT, _RIGHT = 42.0, 392.0
_CARD_WIDTH, _CARD_HEIGHT, _BAND = 27.0, 19.0, 14.0
_MOST_AREAS = int((_RIGHT - _LEFT) / (_CARD_WIDTH + 1))
_MOST_STRIPS = 4
_NAME, _TEXT = Style(7.5, palette.BORROW, bold=True), Style(7)
_NOTE = (
    "Each borrow area is drawn at its lead from the road. Below, each section has the areas that serve it, the "
    "mean haul, and its effective CBR."
)


class LeadChart(NamedTuple):
    """One page's length of a route, and the borrow areas on it."""

    extent: Extent
    areas: pd.DataFrame


def lead_charts(result: MapResult) -> list[LeadChart]:
    """A chart for each route that has borrow areas, or more if they would not fit on one."""
    charts = []
    for name, areas in result.borrow_areas[result.borrow_areas["chainage"].notna()].groupby("route", sort=False):
        if (position := result.alignment.find(name)) is None:
            continue
        route = result.alignment.routes[position]
        # An area beyond the limits is drawn at the end that it lies off.
        end = np.where(areas["chainage"] < route.chainage_at([0])[0], 0, route.length)
        areas = areas.assign(distance=areas["distance"].mask(areas["distance"].isna(), end)).sort_values("distance")
        parts = np.array_split(np.arange(len(areas)), math.ceil(len(areas) / _MOST_AREAS))
        distance = areas["distance"].to_numpy()
        joins = [0, *((distance[part[0] - 1] + distance[part[0]]) / 2 for part in parts[1:]), route.length]
        for part, start, stop in zip(parts, joins, joins[1:], strict=False):
            span = max(stop - start, 1.0)
            marks = route.marks(round_interval(max(span / 10, 1.0), result.notation))[0]
            extent = Extent(
                route, start, stop, 1000 * span / (_RIGHT - _LEFT), marks[(marks >= start) & (marks <= stop)]
            )
            charts.append(LeadChart(extent, areas.iloc[part]))
    return charts


def draw_lead_chart(page: Page, chart: LeadChart, result: MapResult) -> None:
    """Areas on the left of the road are above it. One with no side is drawn on the right."""
    extent, units, strips = chart.extent, job_units(result.notation), left_to_right(result.strips)[:_MOST_STRIPS]
    top = page.lines(BODY_AREA.left, BODY_AREA.top, [_NOTE], _TEXT._replace(colour=palette.MUTED)) + 4
    bottom = BODY_AREA.bottom - len(strips) * (_BAND + 1.5) - 4
    road, reach = (top + bottom) / 2, (bottom - top) / 2 - _CARD_HEIGHT - 16
    longest = max(np.nan_to_num(chart.areas["lead"].max()), 1.0)
    for side, areas in chart.areas.groupby(np.where(chart.areas["side"] == "left", -1, 1)):
        x = extent.x(areas["distance"].to_numpy())
        for at, middle, area in zip(x, _spread(x), areas.itertuples(), strict=True):
            y = road + side * (14 + reach * np.nan_to_num(area.lead) / longest)
            _area(page, (at, road), (middle, y), area, result, units)
    page.line([_LEFT, extent.right], road, palette.INK, 1.6)
    page.lines(BODY_AREA.left, road - 12, ["Left"], QUIET)
    page.lines(BODY_AREA.left, road + 9, ["Right"], QUIET)
    ticks = extent.x(extent.marks)
    page.strokes(ticks, road - 2, ticks, road + 2, palette.INK, 0.25)
    for x, chainage in zip(ticks, extent.route.chainage_at(extent.marks), strict=True):
        page.label([(x, road + down, CENTRE) for down in (4, -4)], result.notation.format(chainage), STRONG, BODY_AREA)
    for number, strip in enumerate(strips):
        band_top = bottom + 4 + number * (_BAND + 1.5)
        _sections(page, Box(_LEFT, band_top, extent.right, band_top + _BAND), extent, strip, result, units)


def _spread(x: np.ndarray) -> np.ndarray:
    """Rising places, pushed apart until cards on them do not touch."""
    steps = np.arange(len(x)) * (_CARD_WIDTH + 1)
    return np.minimum(np.maximum.accumulate(x - steps), _RIGHT - steps[-1]) + steps


def _area(
    page: Page, on_road: tuple[float, float], near_edge: tuple[float, float], area: Any, result: MapResult, units: Units
) -> None:
    (x, road), (middle, y) = on_road, near_edge
    side = math.copysign(1, y - road)
    haul = np.array([x, x, middle, middle]), np.array([road, road + 6 * side, road + 9 * side, y])
    page.line(*haul, palette.BORROW, 0.4)
    page.take_line(*haul)
    card = Box.around(middle, y + side * _CARD_HEIGHT / 2, _CARD_WIDTH / 2, _CARD_HEIGHT / 2)
    page.box(card, WHITE, palette.BORROW, 0.4)
    lines = [
        f"at {result.notation.format(area.chainage)}",
        f"CBR {figure(area.cbr, '.3g')}",
        *[f"holds {units.volume.text(area.quantity)}"] * (not math.isnan(area.quantity)),
        f"used {units.volume.text(area.used)}" if area.suitable else "unsuitable",
    ]
    name = lettering.shortened(area.name, card.width - 2, _NAME.size, True)
    page.lines(middle, page.lines(middle, card.top + 0.7, [name], _NAME, CENTRE), lines, _TEXT, CENTRE)
    lead = "lead not given" if math.isnan(area.lead) else units.road.text(area.lead)
    page.text(middle + 1, y - 2.5 * side, lead, _TEXT._replace(bold=True), LEFT)


def _sections(page: Page, box: Box, extent: Extent, strip: str, result: MapResult, units: Units) -> None:
    rows = result.design_sections
    rows = rows[(rows["route"] == extent.route.name) & (rows["strip"] == strip)]
    page.paragraph(Box(13, box.top + 2, _LEFT - 2, box.bottom), strip.capitalize() or "Sections", STRONG)
    for row in rows[(rows["distance_to"] > extent.start) & (rows["distance_from"] < extent.end)].itertuples():
        left, right = extent.x([row.distance_from, row.distance_to])
        cell, name = box._replace(left=left, right=right), lettering.one_line(row.borrow_area)
        page.box(cell, TINT if name else None, palette.CASING)
        fitted(page, cell, box.top + 2.5, [f"No. {row.section}: CBR {row.design_cbr:g}", f"{row.design_cbr:g}"], STRONG)
        if name:
            lead, effective = units.road.text(row.borrow_lead), figure(row.effective_cbr)
            fitted(page, cell, box.top + 5.7, [name], _NAME._replace(size=6))
            fitted(page, cell, box.top + 8.7, [f"haul {lead}", lead] * (row.borrow_lead >= 0), PLAIN)
            fitted(page, cell, box.top + 11.7, [f"effective CBR {effective}", f"eff. {effective}"], PLAIN)
