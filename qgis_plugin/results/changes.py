"""What changed between two results, as `cbr-gis compare` tells it."""

from __future__ import annotations

import tempfile
from collections.abc import Callable
from dataclasses import dataclass
from pathlib import Path
from typing import Any

from qgis.core import QgsProcessingFeedback

from ..engine import run_engine
from .geopackage import Record


@dataclass(frozen=True)
class Changes:
    """The lengths whose design CBR differs from that in the result `old`, and sentences on the rest."""

    old: Path
    summary: list[str]
    lengths: list[Record]


def compare(old: Path, new: Path, feedback: QgsProcessingFeedback, run: Callable[..., Any] = run_engine) -> Changes:
    """Run the engine's comparison."""
    with tempfile.TemporaryDirectory(prefix="cbr_corridor_") as scratch:
        result = run(["compare", f"--out={Path(scratch, 'changes.csv')}", str(old), str(new)], feedback)
    return Changes(old, result["summary"], result["changes"])
