"""What `map` adds to an algorithm: layers for models to use, and results for the desktop to show."""

from __future__ import annotations

from functools import partial
from pathlib import Path
from typing import Any

from qgis.core import (
    QgsProcessingContext,
    QgsProcessingFeedback,
    QgsProcessingOutputFile,
    QgsProcessingOutputVectorLayer,
    QgsProcessingParameterBoolean,
)

from ..description import SETTINGS
from ..results.earlier import keeping_earlier
from .algorithm import SamplesAlgorithm

_LAYERS = (
    "profile",
    "low_stretches",
    "design_sections",
    "soft_spots",
    "next_tests",
    "ground_units",
    "bill",
    "pavement",
)


class MapAlgorithm(SamplesAlgorithm):
    """`cbr_gis:map`."""

    def initAlgorithm(self, configuration: Any = None) -> None:
        super().initAlgorithm(configuration)
        show = QgsProcessingParameterBoolean("SHOW", "Show the result in the project", True)
        self._add(show, "Load the styled layers and the long section, in place of an earlier result.")
        for kind in SETTINGS["only"]["choices"]:
            if self.outputDefinition(kind.upper()) is None:
                self.addOutput(QgsProcessingOutputFile(kind.upper(), f"The .{kind} file"))
        for layer in _LAYERS:
            self.addOutput(QgsProcessingOutputVectorLayer(layer.upper(), layer.replace("_", " ").capitalize()))

    def _run(
        self, out: str, parameters: dict[str, Any], context: QgsProcessingContext, feedback: QgsProcessingFeedback
    ) -> dict[str, Any]:
        provider, show = self.provider(), self.parameterAsBoolean(parameters, "SHOW", context)
        outputs: dict[str, str] = {}
        provider.writing.emit(out)
        try:
            run = partial(super()._run, out, parameters, context, feedback)
            result = keeping_earlier(Path(out), run) if show and provider.in_desktop else run()
            outputs = result["outputs"]
        finally:
            provider.written.emit(outputs.get("gpkg", ""), show)
        layers = {layer: f"{outputs['gpkg']}|layername={layer}" for layer in _LAYERS if "gpkg" in outputs}
        return {**result, "outputs": {**outputs, **layers}}
