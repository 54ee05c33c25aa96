"""CBR Corridor: the QGIS side of cbr-gis. It imports only qgis and the standard library."""

from typing import Any


def classFactory(iface: Any) -> Any:
    """The entry point that QGIS calls. `iface` is None under qgis_process."""
    from .plugin import CorridorPlugin

    return CorridorPlugin(iface)
