"""corridor.dxf: the centreline, holes, stretches, soft spots and sections, in the alignment's own grid and units."""

from pathlib import Path

from cbr_gis.export.dxf.drawing import Drawing
from cbr_gis.export.dxf.plan import LAYERS, Plan
from cbr_gis.result import MapResult


def write(result: MapResult, path: Path) -> None:
    """Write the drawing. The same result gives the same bytes."""
    drawing = Drawing(LAYERS)
    plan = Plan(result, drawing)
    plan.draw()
    drawing.save(path, plan.metres_per_unit)
