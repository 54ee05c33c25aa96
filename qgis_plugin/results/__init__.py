"""The result that the project shows. Every panel follows this one object."""

from __future__ import annotations

import contextlib
import shutil
import sqlite3
import tempfile
from pathlib import Path

from qgis.core import QgsMapLayer, QgsProcessingUtils, QgsProject
from qgis.PyQt.QtCore import QObject, pyqtSignal
from qgis.PyQt.QtXml import QDomDocument, QDomElement

from ..errors import PluginError
from . import group
from .corridor import Corridor
from .earlier import Changes


class Results(QObject):
    """`corridor` is None while the project has no result, and `changes` until it has been compared with another."""

    changed = pyqtSignal()
    compared = pyqtSignal()
    releasing = pyqtSignal()
    """The layers are about to change their file, so drawing must stop."""

    def __init__(self, project: QgsProject, parent: QObject | None = None) -> None:
        super().__init__(parent)
        self.corridor: Corridor | None = None
        self.changes: Changes | None = None
        self._project = project
        self._copy: Path | None = None
        for signal in (project.readProject, project.layersRemoved, project.cleared):
            signal.connect(self.follow_project)
        project.writeMapLayer.connect(self._save_true_source)

    @property
    def released(self) -> bool:
        """Whether the layers show a copy, until a run ends."""
        return self._copy is not None

    def show(self, path: Path) -> Corridor:
        """Put this result in the group. Raises PluginError, and then changes nothing."""
        corridor = Corridor(path.absolute())
        self.releasing.emit()
        if not self._project.count() or not self._project.crs().isValid():
            self._project.setCrs(corridor.crs)
        self._project.layersRemoved.disconnect(self.follow_project)
        try:
            group.show_layers(self._project, corridor)
        finally:
            self._project.layersRemoved.connect(self.follow_project)
        self._set(corridor)
        return corridor

    def show_changes(self, changes: Changes) -> None:
        """Say how the result differs from another."""
        self.changes = changes
        self.compared.emit()

    def release(self, folder: Path) -> None:
        """If the result is in this folder, show a copy of it. Windows cannot replace a file that is open."""
        corridor = self.corridor
        if corridor and not self.released and corridor.path.parent.resolve() == folder.resolve():
            copy = Path(tempfile.mkdtemp(dir=QgsProcessingUtils.tempFolder()), corridor.path.name)
            try:
                corridor.file.copy_to(copy)
            except sqlite3.Error:  # A full disk. The engine will say so, if the open file is in its way.
                return
            self.releasing.emit()
            corridor.read_from(copy)
            for layer in group.result_layers(self._project).values():
                group.read_from(layer, copy)
            self._copy = copy

    def restore(self) -> None:
        """Undo `release`, after a run that wrote nothing."""
        earlier, changes = self.corridor, self.changes
        if earlier and self.released:
            with contextlib.suppress(PluginError):  # If the file has gone, the copy is the best that there is.
                if self.show(earlier.path).run == earlier.run and changes:
                    self.show_changes(changes)

    def follow_project(self, *_: object) -> None:
        """Take up the result of a project that was opened, or drop one whose layers were removed."""
        path = group.result_path(self._project)
        if path != (self.corridor.file.path if self.corridor else None):
            corridor = None
            with contextlib.suppress(PluginError):  # QGIS itself reports the missing layers.
                corridor = Corridor(path) if path else None
            self._set(corridor)

    def close(self) -> None:
        """Stop following the project. Its layers stay, as they need no plugin."""
        self.restore()
        for signal in (self._project.readProject, self._project.layersRemoved, self._project.cleared):
            signal.disconnect(self.follow_project)
        self._project.writeMapLayer.disconnect(self._save_true_source)
        self._set(None)

    def _save_true_source(self, layer: QgsMapLayer, element: QDomElement, _: QDomDocument) -> None:
        """A project that is saved during a run must not name the copy."""
        if self.corridor and self.released and layer in group.result_layers(self._project).values():
            source = group.source_in(layer, self._project.writePath(str(self.corridor.path)))
            element.firstChildElement("datasource").firstChild().setNodeValue(source)

    def _set(self, corridor: Corridor | None) -> None:
        earlier, self.corridor = self.corridor, corridor
        if earlier is not corridor:
            self.changes = None
            self.changed.emit()
            if earlier:
                earlier.close()
            if self._copy is not None:
                shutil.rmtree(self._copy.parent, ignore_errors=True)
            self._copy = None
