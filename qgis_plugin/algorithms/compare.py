"""`cbr-gis compare` as a Processing algorithm. It takes two results, where the others take samples."""

from __future__ import annotations

from typing import Any

from qgis.core import (
    QgsProcessingContext,
    QgsProcessingFeedback,
    QgsProcessingOutputString,
    QgsProcessingParameterFile,
    QgsProcessingParameterFileDestination,
)

from ..engine import run_engine
from .algorithm import EngineAlgorithm

_RESULTS = {"OLD": "Earlier result", "NEW": "Later result"}


class CompareAlgorithm(EngineAlgorithm):
    """`cbr_gis:compare`."""

    def createInstance(self) -> CompareAlgorithm:
        return CompareAlgorithm()

    def name(self) -> str:
        return "compare"

    def displayName(self) -> str:
        return "Compare two results"

    def shortDescription(self) -> str:
        return "List each length whose design CBR changed, with the change in volume and the samples that are new."

    def shortHelpString(self) -> str:
        return self.shortDescription()

    def initAlgorithm(self, configuration: Any = None) -> None:
        for name, label in _RESULTS.items():
            result = QgsProcessingParameterFile(name, label, fileFilter="GeoPackage (*.gpkg)")
            self._add(result, "The corridor.gpkg of a run.")
        self.addParameter(QgsProcessingParameterFileDestination("OUTPUT", "Changes", "CSV files (*.csv)"))
        self.addOutput(QgsProcessingOutputString("SUMMARY", "Summary"))

    def _run(
        self, out: str, parameters: dict[str, Any], context: QgsProcessingContext, feedback: QgsProcessingFeedback
    ) -> dict[str, Any]:
        results = [self.parameterAsFile(parameters, name, context) for name in _RESULTS]
        return run_engine(["compare", f"--out={out}", *results], feedback)
