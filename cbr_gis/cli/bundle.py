"""Files that ship beside the engine: the demo road, the QGIS plugin, the pins and the licence."""

from pathlib import Path

_PACKAGE = Path(__file__).parents[1]


def bundled(name: str) -> Path:
    """A top-level file or folder of the project. A wheel carries them inside the package."""
    in_wheel = _PACKAGE / "bundled" / name
    return in_wheel if in_wheel.exists() else _PACKAGE.parent / name
