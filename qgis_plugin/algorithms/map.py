"""What `map` adds to an algorithm: layers for models to use, and results for the desktop to show."""

from __future__ import annotations

from typing import Any

from qgis.core import (
    QgsProcessingContext,
    QgsProcessingFeedback,
    QgsProcessingOutputFile,
    QgsProcessingOutputVectorLayer,
    QgsProcessingParameterBoolean,
)

from ..description import SETTINGS
from .algorithm import EngineAlgorithm

_LAYERS = ("profile", "low_stretches", "design_sections", "next_tests")


class MapAlgorithm(EngineAlgorithm):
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

    def processAlgorithm(
        self, parameters: dict[str, Any], context: QgsProcessingContext, feedback: QgsProcessingFeedback
    ) -> dict[str, Any]:
        outputs: dict[str, Any] = {}
        self.provider().writing.emit(self._out)
        try:
            outputs = super().processAlgorithm(parameters, context, feedback)
        finally:
            show = self.parameterAsBoolean(parameters, "SHOW", context)
            self.provider().written.emit(outputs.get("GPKG", ""), show)
        if "GPKG" in outputs:
            outputs.update({layer.upper(): f"{outputs['GPKG']}|layername={layer}" for layer in _LAYERS})
        return outputs
