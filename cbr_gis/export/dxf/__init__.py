"""corridor.dxf: the centreline, holes, stretches, soft spots and sections, in the alignment's own grid and units.

Sizes are metres on the ground, and suit a plot at 1:1,000.
"""

import textwrap
from collections.abc import Iterator
from pathlib import Path
from typing import Any

import numpy as np
import pandas as pd
from numpy.typing import ArrayLike

from cbr_gis.alignment import Origin, Route
from cbr_gis.chainage.units import job_units
from cbr_gis.export import palette
from cbr_gis.export.dxf.drawing import CENTRE, LEFT, Drawing
from cbr_gis.export.long_section import left_to_right
from cbr_gis.export.sample_kinds import Priority, labelled_holes, shown_samples
from cbr_gis.export.wording import equation, limits, line_note, open_points, title_block
from cbr_gis.result import MapResult, Treatment

LAYERS = {
    "CBR_CENTRELINE": None,
    "CBR_CHAINAGE": palette.UNSAMPLED,
    "CBR_HOLES": None,
    "CBR_HOLE_LABELS": None,
    "CBR_RESULTS": None,
    "CBR_RESULTS_WEAK": palette.THRESHOLD,
    "CBR_PROBES": palette.HIGH_FILL,
    "CBR_STRETCHES_LIKELY": palette.LEVEL_COLOURS["likely"],
    "CBR_STRETCHES_POSSIBLE": palette.LEVEL_COLOURS["possible"],
    "CBR_SOFT_SPOTS": "#b5651d",  # lighter than on paper, to show on a black screen
    "CBR_SECTIONS": palette.WATER,
    "CBR_SECTION_LABELS": palette.WATER,
    "CBR_BORROW_AREAS": palette.BORROW,
    "CBR_NOTES": None,
}
_TEXT = 2.5
_CHAINAGES, _SOFT_SPOTS, _BORROW, _SECTIONS = -28.0, 8.0, -52.0, 30.0  # offsets of their labels from the road's edge
_MOST_MARKS, _MOST_STACKED = 20_000, 10
_REPEAT = 750.0
_APART = 8.0  # a soft spot's label moves this far along, if it would lie on a chainage
_ENDS = ("distance_from", "distance_to")


def write(result: MapResult, path: Path) -> None:
    """Write the drawing. The same result gives the same bytes."""
    _Plan(result).save(path)


class _Plan:
    """Draws a result in the alignment's grid. Degrees are no grid, so a road in them is drawn in its projection."""

    def __init__(self, result: MapResult) -> None:
        self._result, self._drawing, self._units = result, Drawing(LAYERS), job_units(result.notation)
        plane = result.alignment.plane
        self._projected = plane.crs is not None and plane.crs.is_geographic
        self._crs = plane.projection if self._projected else plane.crs
        self._metres_per_unit = plane.unit if self._crs is None else self._crs.axis_info[0].unit_conversion_factor
        self._height = _TEXT / self._metres_per_unit
        widths = result.design_sections.groupby("strip")["width"].first()[left_to_right(result.strips)]
        self._half = widths.sum() / 2
        self._strips = pd.DataFrame({"width": widths, "middle": widths.cumsum() - widths / 2 - self._half})
        self._strips["number"] = np.arange(len(widths))

    def save(self, path: Path) -> None:
        self._stretches()
        self._soft_spots()
        self._centreline()
        self._sections()
        self._holes()
        self._borrow_areas()
        self._notes()
        self._drawing.save(path, self._metres_per_unit)

    def _stretches(self) -> None:
        for row, outline in self._outlines(self._result.low_stretches, share=0.6):
            self._drawing.polyline(f"CBR_STRETCHES_{row.level.upper()}", outline, closed=True)

    def _soft_spots(self) -> None:
        rows, units = self._result.soft_spots, self._units
        for _, outline in self._outlines(rows, share=1):
            self._drawing.polyline("CBR_SOFT_SPOTS", outline, closed=True)
        texts = [
            f"Soft spot {limits(self._result, row)}, {units.depth.text(row.depth)} deep, "
            + units.volume.text(row.volume)
            + f" + {units.volume.number(row.provisional)} provisional" * (row.provisional > 0)
            for row in rows.itertuples()
        ]
        middles = rows[list(_ENDS)].mean(axis=1).to_numpy(float)
        chainages = rows[["chainage_from", "chainage_to"]].mean(axis=1).to_numpy(float)
        middles = middles + _APART * ((chainages + _APART / 2) % (100 * units.length.size) < _APART)
        sides = np.where(self._of_strip(rows, "middle") > 0, 1, -1)
        for route, at in self._by_route(rows):
            offsets = sides[at] * (self._half + _SOFT_SPOTS)
            self._across("CBR_SOFT_SPOTS", route, middles[at], offsets, [texts[each] for each in at])

    def _centreline(self) -> None:
        notation = self._result.notation
        interval = 100 * self._units.length.size
        interval *= 10 ** max(np.ceil(np.log10(self._result.lengths["total"] / interval / _MOST_MARKS)), 0)
        for route in self._result.alignment.routes:
            self._drawing.polyline("CBR_CENTRELINE", self._grid(route.xy))
            distance, chainage = route.marks(interval)
            texts = list(map(notation.format, chainage.tolist()))
            for at in route.equations.tolist():
                texts = [text for text, place in zip(texts, distance, strict=True) if abs(place - at) > _TEXT]
                distance = np.append(distance[np.abs(distance - at) > _TEXT], at)
                texts.append(equation(route, at, notation))
            self._across("CBR_CHAINAGE", route, distance, _CHAINAGES - self._half, texts)

    def _sections(self) -> None:
        rows, units = self._result.design_sections, self._units
        offsets = self._half + _SECTIONS + 6 * _TEXT * self._of_strip(rows, "number")
        for _, line in self._lines(rows, offsets):
            self._drawing.polyline("CBR_SECTIONS", line)
        for route, at in self._by_route(rows):
            ends = np.unique(
                np.vstack([np.column_stack([rows[end].to_numpy()[at], offsets[at]]) for end in _ENDS]), axis=0
            )
            for line in np.hstack([self._at(route, ends[:, 0], 0), self._at(route, *ends.T)]).tolist():
                self._drawing.line("CBR_SECTIONS", *line)
        names, designs = [], []
        for row in rows.itertuples():
            names.append(f"Section {row.section}{f' ({row.strip})' * bool(row.strip)}: {limits(self._result, row)}")
            kind = Treatment(row.treatment).label.lower()
            treated = f", {kind} {units.thickness.text(row.thickness)}, {units.volume.text(row.volume)}"
            designs.append(
                f"Design CBR {row.design_cbr:g}{' (adopted)' * (row.basis == 'adopted')}{treated * (row.thickness > 0)}"
            )
        self._along("CBR_SECTION_LABELS", rows, offsets - _TEXT, names)
        self._along("CBR_SECTION_LABELS", rows, offsets + _TEXT, designs)

    def _holes(self) -> None:
        """The holes, each with its name over its lowest result in the depth window."""
        holes, drawing, height = labelled_holes(self._result), self._drawing, self._height
        holes = holes[holes["distance"].notna() & holes["x"].notna()].sort_values("priority", kind="stable")
        shown = shown_samples(self._result).assign(hole_id=self._result.samples["hole_id"])
        tests = shown[shown["shown_as"].isin(["measured", "other_kind"])]
        lowest = tests.sort_values("shown_cbr", kind="stable").drop_duplicates("hole_id").set_index("hole_id")
        texts, weak = lowest["shown_text"].to_dict(), set(tests["hole_id"][tests["weak"]])
        taken: set[tuple[int, int]] = set()
        points = self._grid(holes[["x", "y"]].to_numpy(float)).tolist()
        for (x, y), hole in zip(points, holes[["hole_id", "name", "priority", "peat_depth"]].itertuples(), strict=True):
            if hole.priority == Priority.PROBE:
                drawing.circle("CBR_PROBES", x, y, height / 8)
                drawing.text("CBR_PROBES", x + height / 4, y, self._units.depth.number(hole.peat_depth), height / 2)
                continue
            drawing.circle("CBR_HOLES", x, y, height / 2)
            lines = [("CBR_HOLE_LABELS", hole.name)]
            if text := texts.get(hole.hole_id):
                lines.append(("CBR_RESULTS_WEAK" if hole.hole_id in weak else "CBR_RESULTS", f"CBR {text}"))
            top = _free_lines(taken, round(x / (8 * height)), round(y / (1.5 * height)), len(lines))
            for number, (layer, text) in enumerate(lines):
                drawing.text(layer, x + height, (top - number) * 1.5 * height, text, height)

    def _borrow_areas(self) -> None:
        """The borrow areas, each marked where its haul road joins this one."""
        rows = self._result.borrow_areas.dropna(subset="distance")
        texts = np.array(
            [row.name + f", lead {self._units.road.text(row.lead)}" * (row.lead >= 0) for row in rows.itertuples()],
            object,
        )
        offsets = np.where(rows["side"] == "left", 1, -1) * (_BORROW - self._half - 6 * _TEXT * (len(self._strips) - 1))
        for route, at in self._by_route(rows):
            self._across("CBR_BORROW_AREAS", route, rows["distance"].to_numpy()[at], offsets[at], texts[at].tolist())

    def _notes(self) -> None:
        """What the drawing is, under the south-west corner of the road."""
        result = self._result
        has_plan = result.alignment.origin != Origin.chainage
        grid = "a local grid" if self._crs is None else self._crs.name
        notes = [
            result.title,
            *result.warnings,
            *(f"{name}: {text}" for name, text in title_block(result.settings).items()),
            result.answer,
            *result.urgent,
            result.weak_extent,
            *open_points(result),
            line_note(result),
            f"Coordinates are in {grid}, in units of {self._metres_per_unit:.10g} m." * has_plan,
        ]
        x, y = self._grid(np.vstack([route.xy for route in result.alignment.routes])).min(axis=0).tolist()
        for number, line in enumerate(part for note in notes for part in textwrap.wrap(note, 200)):
            self._drawing.text("CBR_NOTES", x, y - (40 + 2 * number) * self._height, line, self._height)

    def _grid(self, xy: np.ndarray) -> np.ndarray:
        return self._result.alignment.to_plane(xy) if self._projected else xy

    def _at(self, route: Route, distance: ArrayLike, offset: ArrayLike) -> np.ndarray:
        return self._grid(route.point_at(distance, offset))

    def _of_strip(self, rows: pd.DataFrame, column: str) -> np.ndarray:
        return rows["strip"].map(self._strips[column]).to_numpy(float)

    def _by_route(self, rows: pd.DataFrame) -> Iterator[tuple[Route, np.ndarray]]:
        for name, at in rows.groupby("route", sort=False).indices.items():
            yield self._result.alignment.route(name), at

    def _lines(self, rows: pd.DataFrame, offsets: np.ndarray) -> Iterator[tuple[Any, np.ndarray]]:
        """Each row, with its length of road at its offset."""
        every = list(rows.itertuples())
        for route, at in self._by_route(rows):
            spans = [(every[each].distance_from, every[each].distance_to) for each in at]
            inner = route.distance.searchsorted(np.add(spans, (1e-3, -1e-3))).tolist()
            parts = [[start, *route.distance[a:b], end] for (start, end), (a, b) in zip(spans, inner, strict=True)]
            sizes = list(map(len, parts))
            points = self._at(route, np.concatenate(parts), offsets[at].repeat(sizes))
            yield from zip((every[each] for each in at), np.split(points, np.cumsum(sizes)[:-1]), strict=True)

    def _outlines(self, rows: pd.DataFrame, share: float) -> Iterator[tuple[Any, np.ndarray]]:
        """Each row, with the outline of this share of its strip's width. Some programs draw no width of line."""
        middle, half = self._of_strip(rows, "middle"), share * self._of_strip(rows, "width") / 2
        for (row, left), (_, right) in zip(
            self._lines(rows, middle - half), self._lines(rows, middle + half), strict=True
        ):
            yield row, np.vstack([left, right[::-1]])

    def _along(self, layer: str, rows: pd.DataFrame, offsets: np.ndarray, texts: list[str]) -> None:
        """Text beside each row, lying along the road. On a long one it is repeated, to be on every plot."""
        start, length = rows["distance_from"].to_numpy(float), rows["length"].to_numpy(float)
        times = np.ceil(length / _REPEAT).astype(int)
        for route, each in self._by_route(rows):
            at = each.repeat(times[each])
            middles = start[at] + length[at] * (np.arange(len(at)) - at.searchsorted(at) + 0.5) / times[at]
            points = self._at(route, middles, offsets[at])
            angles = _angles(points, self._at(route, middles, 0)) + 90
            for (x, y), angle, row in zip(points.tolist(), angles.tolist(), at, strict=True):
                self._drawing.text(layer, x, y, texts[row], self._height, angle, CENTRE)

    def _across(self, layer: str, route: Route, distance: np.ndarray, offset: ArrayLike, texts: list[str]) -> None:
        """Lines square to the road, with text that runs on from their ends."""
        feet, tips = self._at(route, distance, 0), self._at(route, distance, offset)
        for line, angle, text in zip(
            np.hstack([feet, tips]).tolist(), _angles(feet, tips).tolist(), texts, strict=True
        ):
            self._drawing.line(layer, *line)
            self._drawing.text(layer, line[2], line[3], text, self._height, angle, LEFT)


def _free_lines(taken: set[tuple[int, int]], column: int, line: int, wanted: int) -> int:
    """Take the nearest free lines of text at or below `line`, so that holes close together stack their labels."""
    for top in range(line, line - _MOST_STACKED, -1):
        if taken.isdisjoint((column + side, top - down) for side in (-1, 0, 1) for down in range(wanted)):
            break
    taken.update((column, top - down) for down in range(wanted))
    return top


def _angles(start: np.ndarray, end: np.ndarray) -> np.ndarray:
    return np.degrees(np.arctan2(*(end - start).T[::-1]))
