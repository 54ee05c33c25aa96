"""What the two shortcuts of the exporters buy, at 1,000 km: the workbook's own process, and the DXF's entities."""

import math
import tempfile
import time
from collections.abc import Callable, Iterator
from pathlib import Path
from unittest.mock import patch

import numpy as np
import pandas as pd

import cbr_gis
from benchmarks import yardstick
from cbr_gis.export import dxf, xlsx
from cbr_gis.export.dxf.drawing import Drawing


class PlainDrawing(Drawing):
    """The same drawing through ezdxf's own entities."""

    def polyline(self, layer: str, points: np.ndarray, closed: bool = False) -> None:
        self._document.modelspace().add_lwpolyline(points.tolist(), close=closed, dxfattribs={"layer": layer})
        self._corners += [points.min(axis=0), points.max(axis=0)]

    def line(self, layer: str, x1: float, y1: float, x2: float, y2: float) -> None:
        self._document.modelspace().add_line((x1, y1), (x2, y2), dxfattribs={"layer": layer})

    def circle(self, layer: str, x: float, y: float, radius: float) -> None:
        self._document.modelspace().add_circle((x, y), radius, dxfattribs={"layer": layer})

    def text(self, layer: str, x: float, y: float, text: str, height: float, angle: float = 0, align: int = 0) -> None:
        place = {"layer": layer, "insert": (x, y), "align_point": (x, y), "halign": align, "valign": 2}
        self._document.modelspace().add_text(text, height=height, rotation=angle, dxfattribs=place)


def tables() -> Iterator[tuple[str, pd.DataFrame]]:
    """Each time is the least of three, to write six outputs. The second process needs a second core to be free."""
    with tempfile.TemporaryDirectory() as name:
        folder = yardstick.corridor(1000, seed=1).write(Path(name))
        result = cbr_gis.map_corridor(folder / "samples.csv", folder / "alignment.gpkg")

        def write() -> None:
            result.write(folder / "out", only="gpkg,html,tif,pdf,xlsx,dxf")

        usual, rows = _seconds(write), []
        for shortcut, without in (
            ("The workbook's own process", patch.object(xlsx, "_WORTH_A_PROCESS", math.inf)),
            ("The DXF's own entities", patch.object(dxf, "Drawing", PlainDrawing)),
        ):
            with without:
                rows.append({"Without": shortcut, "Time to write ÷ usual": f"{_seconds(write) / usual:.2f}"})
        yield f"Shortcuts in the exporters (usual: {usual:.1f} s)", pd.DataFrame(rows)


def _seconds(work: Callable[[], None]) -> float:
    times = []
    for _ in range(3):
        start = time.perf_counter()
        work()
        times.append(time.perf_counter() - start)
    return min(times)
