"""The Processing provider: an algorithm for each command that the engine describes."""

from __future__ import annotations

from qgis.core import QgsProcessingProvider
from qgis.PyQt.QtCore import pyqtSignal
from qgis.PyQt.QtGui import QIcon

from ..description import COMMANDS, NAME, VERSION, icon
from .commands import CompareAlgorithm, MapAlgorithm, SamplesAlgorithm


class CorridorProvider(QgsProcessingProvider):
    """Its signals let the desktop let go of a folder's results before a map is written there, and show them after."""

    writing = pyqtSignal(str)
    """The folder."""
    written = pyqtSignal(str, bool)
    """The new GeoPackage, or nothing if there is none; and whether the user asked to see it."""
    in_desktop = False
    """Whether there is a window to show the changes in, for which the earlier result is kept."""

    def id(self) -> str:
        return "cbr_gis"

    def name(self) -> str:
        return NAME

    def icon(self) -> QIcon:
        return icon("corridor")

    def versionInfo(self) -> str:
        return VERSION

    def loadAlgorithms(self) -> None:
        for command in COMMANDS:
            self.addAlgorithm(MapAlgorithm(command) if command == "map" else SamplesAlgorithm(command))
        self.addAlgorithm(CompareAlgorithm("compare"))
