"""The result that the project shows. Every panel follows this one object."""

from __future__ import annotations

import contextlib
from pathlib import Path

from qgis.core import QgsProject, QgsRectangle
from qgis.PyQt.QtCore import QObject, pyqtSignal
from qgis.PyQt.QtXml import QDomDocument

from . import layers
from .corridor import Corridor, UnreadableResult


class Results(QObject):
    """`corridor` is None while the project has no result, and while a run replaces it."""

    changed = pyqtSignal()
    releasing = pyqtSignal()
    """The layers are about to go, so drawing must stop."""

    def __init__(self, project: QgsProject, parent: QObject | None = None) -> None:
        super().__init__(parent)
        self.corridor: Corridor | None = None
        self.extent: QgsRectangle | None = None
        """Where the latest result lies. It outlasts a release."""
        self._project = project
        self._released: QDomDocument | None = None
        for signal in (project.readProject, project.layersRemoved, project.cleared):
            signal.connect(self.follow_project)
        project.cleared.connect(self._forget)

    @property
    def released(self) -> bool:
        """Whether layers are out of the project, waiting for a run to end."""
        return self._released is not None

    def show(self, path: Path) -> Corridor:
        """Replace the group with this result. Raises UnreadableResult, and then changes nothing."""
        corridor = Corridor(path.absolute())
        self._remove()
        self._released = None
        layers.add_layers(self._project, corridor)
        self._set(corridor)
        return corridor

    def release(self, folder: Path) -> None:
        """Let go of the result if it is in this folder. Windows cannot replace a file that is open."""
        path = layers.result_path(self._project)
        if path and path.parent.resolve() == folder.resolve():
            self._released = self._remove()

    def restore(self) -> None:
        """Undo `release`, after a run that wrote nothing."""
        saved, self._released = self._released, None
        if saved is not None:
            layers.restore_layers(self._project, saved)
            self.follow_project()

    def follow_project(self, *_: object) -> None:
        """Take up the result of a project that was opened, or drop one whose layers were removed."""
        path = layers.result_path(self._project)
        if path != (self.corridor.path if self.corridor else None):
            corridor = None
            with contextlib.suppress(UnreadableResult):  # QGIS itself reports the missing layers.
                corridor = Corridor(path) if path else None
            self._set(corridor)

    def close(self) -> None:
        """Stop following the project. Its layers stay, as they need no plugin."""
        self.restore()
        for signal in (self._project.readProject, self._project.layersRemoved, self._project.cleared):
            signal.disconnect(self.follow_project)
        self._set(None)

    def _remove(self) -> QDomDocument:
        self.releasing.emit()
        saved = layers.remove_layers(self._project)
        self._set(None)
        return saved

    def _forget(self) -> None:
        self._released = self.extent = None

    def _set(self, corridor: Corridor | None) -> None:
        earlier, self.corridor = self.corridor, corridor
        if corridor:
            self.extent = corridor.extent
        if earlier is not corridor:
            self.changed.emit()
            if earlier:
                earlier.close()
