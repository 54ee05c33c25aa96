"""corridor.dxf: the centreline, holes, stretches, soft spots and sections, in the alignment's own grid and units."""

from __future__ import annotations

from pathlib import Path
from typing import TYPE_CHECKING

from cbr_gis.export.dxf.drawing import Drawing
from cbr_gis.export.dxf.plan import LAYERS, Plan

if TYPE_CHECKING:
    from cbr_gis.result import MapResult


def write(result: MapResult, path: Path) -> None:
    """Write the drawing. The same result gives the same bytes."""
    drawing = Drawing(LAYERS)
    plan = Plan(result, drawing)
    plan.draw()
    drawing.save(path, plan.metres_per_unit)
