"""The design CBR and the cumulative difference of the whole job, on the first page. Routes are laid end to end."""

from __future__ import annotations

from typing import TYPE_CHECKING

import numpy as np
from numpy.typing import ArrayLike

from cbr_gis.design.boundaries import round_interval
from cbr_gis.export import palette
from cbr_gis.export.pdf import lettering, symbols
from cbr_gis.export.pdf.axes import CbrAxis, draw_difference, round_range
from cbr_gis.export.pdf.contents import route_difference
from cbr_gis.export.pdf.key import HEADING
from cbr_gis.export.pdf.layout import runs
from cbr_gis.export.pdf.page import CENTRE, PLAIN, SMALL, Box, Page

if TYPE_CHECKING:
    from cbr_gis.result import MapResult

_POINTS = 1500  # across the page: finer than a printer shows


def draw_whole_road(page: Page, box: Box, result: MapResult) -> None:
    """Two charts on one chainage axis."""
    routes, sections, profile = result.alignment.routes, result.design_sections, result.profile
    ends = np.cumsum([0, *(route.length for route in routes)])
    starts = {route.name: start for route, start in zip(routes, ends, strict=False)}
    upper = Box(box.left + 13, box.top + 5, box.right, box.top + 52)
    lower = upper._replace(top=upper.bottom + 7, bottom=box.bottom - 5)

    def x(along: ArrayLike) -> np.ndarray:
        return upper.left + upper.width * np.asarray(along, float) / ends[-1]

    page.text(
        box.left, box.top + 1.5, "Design CBR (%), with the threshold dashed and unsampled ground hatched", HEADING
    )
    edges = x(np.append(profile["distance_from"] + profile["route"].map(starts), ends[-1]))
    unknown = profile["evidence"].to_numpy() == "unsampled"
    for first, after in runs(unknown):
        if unknown[first]:
            symbols.unsampled(page, upper._replace(left=edges[first], right=edges[after]))
    y = CbrAxis(upper, *round_range(np.append(sections["design_cbr"], result.settings.threshold)))
    y.draw(page, result.settings.threshold)
    steps = x(sections[["distance_from", "distance_to"]].add(sections["route"].map(starts), axis=0))
    page.line(steps.ravel(), y(sections["design_cbr"]).repeat(2), palette.DESIGN, 0.45 if len(steps) < 100 else 0.2)

    page.text(box.left, lower.top - 3, "Cumulative difference of ln CBR (m)", HEADING)
    by_route = profile[["distance_from", "distance_to", "cbr_p50"]].groupby(profile["route"], sort=False)
    curves = [(starts[name], *route_difference(steps)) for name, steps in by_route]
    along = np.linspace(0, ends[-1], _POINTS)
    known = np.concatenate([[start + distance, difference] for start, distance, difference in curves], axis=1)
    # Hundreds of boundaries would only shade the chart grey.
    draw_difference(page, lower, x(along), np.interp(along, *known), steps[1:, 0] if len(steps) < 100 else np.empty(0))
    page.box(lower, edge=palette.CASING)

    if len(routes) == 1:
        distance, chainage = routes[0].marks(round_interval(max(ends[-1] / 5, 1), result.notation))
        ticks, labels = x(distance), zip(x(distance), map(result.notation.format, chainage), strict=True)
    else:
        names = (lettering.shortened(route.name, 30, SMALL) for route in routes)
        ticks, labels = x(ends), zip(x(ends[:-1] + np.diff(ends) / 2), names, strict=True)
    for chart in (upper, lower):
        page.strokes(ticks, chart.bottom, ticks, chart.bottom + 1.2, palette.CASING, 0.2)
    for place, text in labels:
        page.label([(place, lower.bottom + 3, CENTRE)], text, PLAIN, box.inset(-4, 0), gap=1.5)
