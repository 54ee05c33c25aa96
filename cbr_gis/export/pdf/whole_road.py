"""The design CBR and treatment of the whole job, on the first page. Routes are laid end to end."""

from __future__ import annotations

from collections.abc import Callable
from typing import TYPE_CHECKING

import numpy as np
import pandas as pd

from cbr_gis.chainage.units import job_units
from cbr_gis.corridor.profile import Evidence
from cbr_gis.design.boundaries import round_interval
from cbr_gis.export import palette
from cbr_gis.export.long_section import left_to_right, round_range
from cbr_gis.export.pdf import lettering, symbols
from cbr_gis.export.pdf.axes import CbrAxis, draw_difference
from cbr_gis.export.pdf.bands import fitted
from cbr_gis.export.pdf.contents import differences
from cbr_gis.export.pdf.layout import runs
from cbr_gis.export.pdf.page import CENTRE, HEADING, PLAIN, RIGHT, SMALL, Box, Page

if TYPE_CHECKING:
    from cbr_gis.result import MapResult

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
        along = (
            rows[["distance_from", "distance_to"]].to_numpy(float) + rows["route"].map(starts).to_numpy(float)[:, None]
        )
        return charts.left + scale * along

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
    if result.treatment or len(result.soft_spots):
        band, box = box._replace(top=box.bottom - _BAND), box._replace(bottom=box.bottom - _BAND - 1.5)
        _treatment(page, band, result, steps, sections["thickness"].to_numpy(), ends(own(result.soft_spots)))
    if result.settings.sectioning == "cumulative":
        lower, box = (
            box._replace(top=box.bottom - box.height / 3),
            box._replace(bottom=box.bottom - box.height / 3 - 1.5),
        )
        along = np.linspace(box.left, box.right, _POINTS)
        curve = np.interp(along, x[:, 0], differences(result)[result.profile["strip"] == strip])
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
