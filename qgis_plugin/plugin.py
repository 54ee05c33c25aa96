"""The entry point: registers the Processing provider and, in the desktop, the toolbar and panels."""

from typing import Any

from qgis.core import QgsApplication

from .algorithms import CorridorProvider


class CorridorPlugin:
    """Registers the Processing provider and, in the desktop, the toolbar and panels."""

    def __init__(self, iface: Any) -> None:
        self.iface = iface
        self.provider: Any = None
        self.desktop: Any = None

    def initProcessing(self) -> None:
        if self.provider is None:
            self.provider = CorridorProvider()
            QgsApplication.processingRegistry().addProvider(self.provider)

    def initGui(self) -> None:
        from .gui.desktop import Desktop  # qgis_process has no use for it.

        self.initProcessing()
        self.provider.in_desktop = True
        self.desktop = Desktop(self.iface, self.provider)

    def unload(self) -> None:
        if self.desktop is not None:
            self.desktop.close()
        if self.provider is not None:
            QgsApplication.processingRegistry().removeProvider(self.provider)
        self.desktop = self.provider = None
