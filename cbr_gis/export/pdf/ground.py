"""The ground section: holes with their strata, water and results, drawn at their levels and again by depth.

A road rises and falls by far more than its pits are deep, so no one scale can show both its levels and its logs.
"""

import math
from bisect import bisect, insort
from typing import Any, NamedTuple

import numpy as np

from cbr_gis.export import palette
from cbr_gis.export.pdf import lettering, symbols
from cbr_gis.export.pdf.contents import Rows, Sheet
from cbr_gis.export.pdf.layout import round_scale, round_step, runs
from cbr_gis.export.pdf.lettering import LEFT, PLAIN, QUIET, RIGHT, SMALL
from cbr_gis.export.pdf.page import GRID, HAIR, TINT, WHITE, Box, Page
from cbr_gis.export.sample_kinds import Priority

_NAMED, _CROWDED = 2.7, symbols.LOG_WIDTH + 0.2  # millimetres between the middles of two logs
_BELOW_WINDOW = 1.5  # metres of log that are shown beneath the depth window
_DEEPEST = 8.0
_OPEN_STRATUM = 0.3  # metres that are drawn, at least, of a stratum whose base was not reached
_STRAY_LEVEL = 100.0  # metres from the other holes on a sheet: a slip, or a zero that stands for no level
_NEAR_CENTRELINE = 25.0
_LONGEST_NAME = 15.0
_BESIDE = ((1, LEFT), (-1, RIGHT))
_WEAK = PLAIN._replace(colour=palette.THRESHOLD, bold=True)


class _Axis(NamedTuple):
    """Heights in metres up a box. Depths are negative heights."""

    box: Box
    top: float
    millimetres: float
    """To a metre."""

    def __call__(self, height: Any) -> Any:
        return self.box.top + (self.top - height) * self.millimetres

    @property
    def bottom(self) -> float:
        return self.top - self.box.height / self.millimetres


class Logs:
    """The holes of a sheet that there is room to draw, those that govern first, and where each stands."""

    def __init__(self, sheet: Sheet) -> None:
        self.sheet, holes = sheet, sheet.holes
        self.probes = holes[holes["priority"] == Priority.PROBE]
        holes = holes[(holes["priority"] != Priority.PROBE) & (holes["depth"] > 0)]
        holes = holes[np.lexsort([np.nan_to_num(np.abs(holes["offset"])), holes["priority"]])]
        wanted = sheet.extent.x(holes["distance"]).tolist()
        if np.isnan(x := spread_logs(wanted, _NAMED)).any():
            x = spread_logs(wanted, _CROWDED)
        self.holes, self.x = holes[np.isfinite(x)], x[np.isfinite(x)]
        self.left_out = len(holes) - len(self.holes)

    def draw_levels(self, page: Page, box: Box) -> float:
        """The holes at their levels, with the ground and the formation. Returns the vertical scale."""
        levels, extent = self.sheet.levels, self.sheet.extent
        tops = self._levels(self.holes)
        heights = np.r_[tops, tops - np.minimum(self.holes["depth"], 4), levels["ground"], levels["formation"]]
        low, high = np.nanmin(heights), np.nanmax(heights)
        scale = round_scale(1000 * max(high - low, 3) / (box.height - 3), self.sheet.job.units)
        axis = _Axis(box, (low + high + box.height * scale / 1000) / 2, 1000 / scale)
        self._grid(page, axis, 1)
        with page.clipped(box):
            # Soft spots hang from the ground, or from formation in a cutting.
            distance, datum = levels["distance"], np.fmin(levels["ground"], levels["formation"])
            if not (known := np.isfinite(datum)).any():
                distance, datum = self._between_holes(tops)
                page.line(extent.x(distance), axis(datum), *symbols.BETWEEN_HOLES_PEN)
            else:
                distance, datum = distance[known], datum[known]
            self._soft_spots_at_levels(page, axis, distance, datum)
            self._draw(page, axis, tops, self._levels(self.probes))
            for name, pen in (("ground", symbols.GROUND_PEN), ("formation", symbols.FORMATION_PEN)):
                for first, after in runs(np.isfinite(levels[name])) if len(levels) else []:
                    if np.isfinite(levels[name][first]):
                        page.line(extent.x(levels["distance"][first:after]), axis(levels[name][first:after]), *pen)
        weak = self.sheet.samples[self.sheet.samples["priority"] == Priority.WEAK]
        self._results(page, axis, weak, self._levels(weak))
        return scale

    def draw_depths(self, page: Page, box: Box) -> None:
        """The holes hung from the ground, or from formation in a cutting, under their names."""
        sheet = self.sheet
        names = [lettering.shortened(name, _LONGEST_NAME, SMALL) for name in self.holes["name"]]
        plot = box._replace(top=box.top + max((lettering.width(name, SMALL) + 2 for name in names), default=2))
        top, bottom = sheet.job.result.settings.depth
        spots = [spot for strip in sheet.strips for spot in strip.soft_spots]
        below = _BELOW_WINDOW * (self.holes["depth"] - self.holes["cut"] > bottom).any()
        deepest = max(bottom + below, 0.5, *(min(spot.depth + 0.3, _DEEPEST) for spot in spots))
        axis = _Axis(plot, 0, plot.height / deepest)
        page.box(plot._replace(top=axis(-top), bottom=axis(-bottom)), TINT)
        self._grid(page, axis, -1)
        with page.clipped(plot):
            cells = [each for strip in sheet.strips for each in sheet.extent.cells(plot, strip.soft_spots)]
            dug = [cell._replace(bottom=axis(-spot.depth)) for cell, spot in cells]
            for each in dug:
                symbols.soft_spot(page, each)
            self._draw(page, axis, self.holes["cut"], self.probes["cut"])
            for each in dug:  # again, where logs hide it
                symbols.soft_spot(page, each, fill=None)
        self._results(page, axis, sheet.samples, sheet.samples["cut"])
        inside = self.x.clip(box.left + 1.4, box.right - 1.4)  # clear of the frame
        for x, name, priority in zip(inside.tolist(), names, self.holes["priority"].tolist(), strict=True):
            style = (PLAIN if priority <= Priority.TESTED else QUIET)._replace(upright=True)
            page.label([(x, plot.top - 1.2, LEFT)], name, style, box, gap=0)

    @property
    def has_levels(self) -> bool:
        """Whether any level is known on the sheet."""
        return bool(np.isfinite(np.concatenate([self.holes["level"], self.sheet.levels["ground"]])).any())

    def _levels(self, rows: Rows) -> np.ndarray:
        """Each row's own ground level. One with none stands on the ground line, where there is one."""
        own, line = rows["level"].astype(float), self.sheet.levels
        if len(stated := self.holes["level"][np.isfinite(self.holes["level"])]):
            own[np.abs(own - np.sort(stated)[len(stated) // 2]) > _STRAY_LEVEL] = np.nan
        on_line = np.interp(rows["distance"], line["distance"], line["ground"]) if len(line) else own
        return np.where(np.isnan(own), on_line, own)

    def _grid(self, page: Page, axis: _Axis, sign: int) -> None:
        box, unit, marks = axis.box, self.sheet.job.units.depth, [x for x, _ in self.sheet.marks]
        step = round_step(unit.convert(4.5 / axis.millimetres))
        ticks = step * np.arange(np.ceil(unit.convert(axis.bottom) / step), np.floor(unit.convert(axis.top) / step) + 1)
        levels = axis(ticks * unit.size)
        page.strokes(box.left, levels, box.right, levels, GRID, HAIR)
        page.strokes(marks, box.top, marks, box.bottom, GRID, HAIR)
        for tick, y in zip(ticks.tolist(), levels.tolist(), strict=True):
            page.label([(box.left - 1.5, y, RIGHT)], f"{sign * tick + 0:g}", PLAIN, box.inset(-20, -1.2))

    def _between_holes(self, tops: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
        """Distances and levels of the ground at the holes that are nearest to the centreline."""
        offset = np.where(np.isfinite(tops), np.nan_to_num(np.abs(self.holes["offset"])), np.inf)
        near = np.flatnonzero(offset <= max(_NEAR_CENTRELINE, offset.min()))
        near = near[np.argsort(self.holes["distance"][near], kind="stable")]
        return self.holes["distance"][near], tops[near]

    def _soft_spots_at_levels(self, page: Page, axis: _Axis, distance: np.ndarray, level: np.ndarray) -> None:
        for spot in (spot for strip in self.sheet.strips for spot in strip.soft_spots):
            at = np.linspace(spot.distance_from, spot.distance_to, 20)
            x, top = self.sheet.extent.x(at), np.interp(at, distance, level)
            outline = np.append(x, x[::-1]), axis(np.append(top, top[::-1] - spot.depth))
            page.shape(*outline, symbols.SOFT_TINT, palette.SOFT_SPOT, 0.3)

    def _draw(self, page: Page, axis: _Axis, tops: np.ndarray, probe_tops: np.ndarray) -> None:
        """`tops` are the heights of the ground at the holes; a hole with none is left out."""
        probes, half = self.probes, symbols.LOG_WIDTH / 2
        peat = (probes["peat_depth"] > 0) & np.isfinite(probe_tops)
        x, top = self.sheet.extent.x(probes["distance"][peat]), probe_tops[peat]
        page.strokes(x, axis(top), x, axis(top - probes["peat_depth"][peat]), *symbols.PROBE_PEN[:2])

        known = np.isfinite(tops)
        holes, x, tops = self.holes[known], self.x[known], tops[known]
        page.boxes(x - half, axis(tops), x + half, axis(tops - holes["depth"]), WHITE, palette.CASING)
        position = {hole_id: at for at, hole_id in enumerate(holes["hole_id"])}
        strata = self.sheet.strata
        hole = np.array([position.get(hole_id, -1) for hole_id in strata["hole_id"]], int)
        drawn = (hole >= 0) & np.isfinite(strata["depth"])
        strata, hole = strata[drawn], hole[drawn]
        open_base = np.fmax(holes["depth"][hole], strata["depth"] + _OPEN_STRATUM)
        base = np.where(np.isnan(strata["depth_to"]), open_base, strata["depth_to"])
        middle, upper, lower = x[hole], axis(tops[hole] - strata["depth"]), axis(tops[hole] - base)
        edge = palette.CASING if axis.millimetres >= 3 else None  # at a small scale, edges would hide the colours
        for soil, colour in palette.SOIL_COLOURS.items():
            if (these := strata["soil"] == soil).any():
                page.boxes(middle[these] - half, upper[these], middle[these] + half, lower[these], colour, edge)
        made = strata["made_ground"].astype(bool)
        symbols.made_ground(page, middle[made], upper[made], lower[made])
        wet = np.isfinite(holes["water_depth"])
        symbols.water(page, x[wet], axis(tops[wet] - holes["water_depth"][wet]))

    def _results(self, page: Page, axis: _Axis, samples: Rows, tops: np.ndarray) -> None:
        """Every result is marked, on its own log if that is drawn. Those in the window are written first."""
        y = axis(tops - samples["depth"])
        shown = (samples["text"] != "") & (y >= axis.box.top) & (y <= axis.box.bottom)
        samples, y = samples[shown], y[shown]
        of_log = dict(zip(self.holes["hole_id"], self.x.tolist(), strict=True))
        x = np.array(list(map(of_log.get, samples["hole_id"], self.sheet.extent.x(samples["distance"]).tolist())))
        symbols.all_samples(page, x, y, samples["shown_as"], samples["weak"])
        for at in np.argsort(samples["priority"], kind="stable").tolist():
            places = [(x[at] + 1.2 * side, y[at] + down, align) for down in (0, 1.2, -1.2) for side, align in _BESIDE]
            style = (_WEAK, PLAIN, QUIET, QUIET)[samples["priority"][at]]
            page.label(places, samples["text"][at], style, axis.box, gap=0.3, backing=WHITE)


def spread_logs(wanted: list[float], apart: float) -> np.ndarray:
    """Places for logs that are `apart`, and no further than that from where they belong; NaN where there is none.

    >>> spread_logs([10, 10, 10, 10, 20], 1.5).tolist()
    [10.0, 11.5, 8.5, nan, 20.0]
    """
    taken, places = [-math.inf, math.inf], []
    for x in wanted:
        at = bisect(taken, x)
        near = (each + side * apart for each in taken[at - 1 : at + 1] for side in (1, -1))
        for place in [x, *sorted((each for each in near if abs(each - x) <= apart), key=lambda each: abs(each - x))]:
            at = bisect(taken, place)
            if min(place - taken[at - 1], taken[at] - place) >= apart - 1e-9:
                insort(taken, place)
                break
        else:
            place = math.nan
        places.append(place)
    return np.array(places, float)
