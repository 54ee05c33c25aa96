"""The lead chart: the road as a straight line, its borrow areas at their leads, and the sections that each serves."""

import math
from typing import Any

import numpy as np
import pandas as pd

from cbr_gis.export import palette
from cbr_gis.export.columns import figure
from cbr_gis.export.pdf import lettering
from cbr_gis.export.pdf.contents import Job, Strip
from cbr_gis.export.pdf.frame import BODY_AREA
from cbr_gis.export.pdf.layout import Extent
from cbr_gis.export.pdf.lettering import CENTRE, LEFT, PLAIN, QUIET, STRONG, Style
from cbr_gis.export.pdf.page import TINT, WHITE, Box, Page
from cbr_gis.result import MapResult

_ROAD = BODY_AREA._replace(left=42, right=392)
_CARD_WIDTH, _CARD_HEIGHT, _BAND = 27.0, 19.0, 14.0
_MOST_AREAS = int(_ROAD.width / (_CARD_WIDTH + 1))
_MOST_STRIPS = 4
_NAME, _TEXT = Style(7.5, palette.BORROW, bold=True), Style(7)
_NOTE = (
    "Each borrow area is drawn at its lead from the road. Below, each section has the areas that serve it, the "
    "mean haul, and its effective CBR."
)


def lead_charts(result: MapResult) -> list[tuple[Extent, pd.DataFrame]]:
    """The length of road on each chart, and its borrow areas. A route has more than one if they would not fit."""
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
            charts.append((Extent.across(route, start, stop, _ROAD, result.notation, marks=10), areas.iloc[part]))
    return charts


def draw_lead_chart(page: Page, job: Job, extent: Extent, areas: pd.DataFrame) -> None:
    """Areas on the left of the road are above it. One with no side is drawn on the right."""
    strips = job.strips[:_MOST_STRIPS]
    top = page.lines(BODY_AREA.left, BODY_AREA.top, [_NOTE], _TEXT._replace(colour=palette.MUTED)) + 4
    bottom = BODY_AREA.bottom - len(strips) * (_BAND + 1.5) - 4
    road, reach = (top + bottom) / 2, (bottom - top) / 2 - _CARD_HEIGHT - 16
    longest = max(np.nan_to_num(areas["lead"].max()), 1.0)
    for side, own in areas.groupby(np.where(areas["side"] == "left", -1, 1)):
        x = extent.x(own["distance"].to_numpy())
        for at, middle, area in zip(x, _spread(x), own.itertuples(), strict=True):
            y = road + side * (14 + reach * np.nan_to_num(area.lead) / longest)
            _area(page, (at, road), (middle, y), area, job)
    page.line([extent.left, extent.right], road, palette.INK, 1.6)
    page.lines(BODY_AREA.left, road - 12, ["Left"], QUIET)
    page.lines(BODY_AREA.left, road + 9, ["Right"], QUIET)
    ticks = extent.x(extent.marks)
    page.strokes(ticks, road - 2, ticks, road + 2, palette.INK, 0.25)
    for tick, text in extent.labels(job.result.notation):
        page.label([(tick, road + down, CENTRE) for down in (4, -4)], text, STRONG, BODY_AREA)
    for number, name in enumerate(strips):
        top = bottom + 4 + number * (_BAND + 1.5)
        _sections(Strip(job, extent, name), page, _ROAD._replace(top=top, bottom=top + _BAND))


def _spread(x: np.ndarray) -> np.ndarray:
    """Rising places, pushed apart until cards on them do not touch."""
    steps = np.arange(len(x)) * (_CARD_WIDTH + 1)
    return np.minimum(np.maximum.accumulate(x - steps), _ROAD.right - steps[-1]) + steps


def _area(page: Page, on_road: tuple[float, float], near_edge: tuple[float, float], area: Any, job: Job) -> None:
    (x, road), (middle, y), units = on_road, near_edge, job.units
    side = math.copysign(1, y - road)
    haul = np.array([x, x, middle, middle]), np.array([road, road + 6 * side, road + 9 * side, y])
    page.line(*haul, palette.BORROW, 0.4)
    page.take_line(*haul)
    card = Box.around(middle, y + side * _CARD_HEIGHT / 2, _CARD_WIDTH / 2, _CARD_HEIGHT / 2)
    page.box(card, WHITE, palette.BORROW, 0.4)
    lines = [
        f"at {job.result.notation.format(area.chainage)}",
        f"CBR {figure(area.cbr, '.3g')}",
        *[f"holds {units.volume.text(area.quantity)}"] * (not math.isnan(area.quantity)),
        f"used {units.volume.text(area.used)}" if area.suitable else "unsuitable",
    ]
    name = lettering.shortened(area.name, card.width - 2, _NAME.size, True)
    page.lines(middle, page.lines(middle, card.top + 0.7, [name], _NAME, CENTRE), lines, _TEXT, CENTRE)
    lead = "lead not given" if math.isnan(area.lead) else units.road.text(area.lead)
    page.text(middle + 1, y - 2.5 * side, lead, _TEXT._replace(bold=True), LEFT)


def _sections(strip: Strip, page: Page, box: Box) -> None:
    page.paragraph(Box(13, box.top + 2, box.left - 2, box.bottom), strip.name.capitalize() or "Sections", STRONG)
    for cell, row in strip.extent.cells(box, strip.sections):
        page.box(cell, TINT if row.borrow_area else None, palette.CASING)
        lines = [(STRONG, [f"No. {row.section}: CBR {row.design_cbr:g}", f"No. {row.section}"])]
        if row.borrow_area:
            lead, effective = strip.job.units.road.text(row.borrow_lead), figure(row.effective_cbr)
            lines += [
                (_NAME._replace(size=6), [row.borrow_area]),
                (PLAIN, [f"haul {lead}", lead] * (row.borrow_lead >= 0)),
                (PLAIN, [f"effective CBR {effective}", f"eff. {effective}"]),
            ]
        page.fill(cell, *lines)
