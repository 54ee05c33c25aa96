"""Choosing inputs from the project's layers or from files."""

from __future__ import annotations

from collections.abc import Sequence
from dataclasses import asdict, dataclass
from functools import partial
from pathlib import Path
from typing import Any

from qgis.core import QgsApplication, QgsIconUtils, QgsProject, QgsVectorLayer, QgsWkbTypes
from qgis.PyQt.QtCore import pyqtSignal
from qgis.PyQt.QtWidgets import QCheckBox, QFileDialog, QLineEdit, QMenu, QPushButton, QVBoxLayout, QWidget

from ..errors import PluginError
from ..inputs import ALIGNMENT_SUFFIXES, SAMPLE_SUFFIXES, Chosen, file_filter
from ..results.group import is_result
from .widgets import button, icon_button, menu_text, paragraphs, row

_TYPES = QgsWkbTypes.GeometryType


@dataclass
class Source:
    """A file, or a layer of the project by its id."""

    path: str = ""
    layer_id: str = ""
    selected_only: bool = False


class _SelectedOnly(QCheckBox):
    """The tick box of a layer's row. It also relays the layer's edits, so that they stop when the row is removed."""

    layer_edited = pyqtSignal()

    def __init__(self, layer: QgsVectorLayer) -> None:
        super().__init__("Selected only")
        layer.layerModified.connect(self.layer_edited)
        layer.afterRollBack.connect(self.layer_edited)
        layer.subsetStringChanged.connect(self.layer_edited)
        layer.selectionChanged.connect(self._note_selection)

    def _note_selection(self) -> None:
        if self.isChecked():
            self.layer_edited.emit()


class SourceList(QWidget):
    """The samples, of which there may be several, or the one alignment."""

    changed = pyqtSignal()

    def __init__(self, project: QgsProject, role: str) -> None:
        super().__init__()
        self.sources: list[Source] = []
        self.edits = 0
        """How often one of the layers has been edited, filtered or selected in, as far as that changes the input."""
        self._project, self._role, self._several = project, role, role == "samples"
        self._rows: list[QWidget] = []
        self.layer_menu = QMenu(self)
        self.layer_menu.aboutToShow.connect(self._list_layers)
        layers = QPushButton("Add layer" if self._several else "Layer")
        layers.setMenu(self.layer_menu)
        kinds = "CSV, workbook, AGS or GIS files" if self._several else "A LandXML, IFC, DXF, KML or GIS file"
        self._layout = QVBoxLayout(self)
        self._layout.setContentsMargins(0, 0, 0, 0)
        self._layout.addWidget(row(layers, button("Add files…" if self._several else "File…", self.browse, kinds)))
        project.layersRemoved.connect(self._drop_removed)

    def add(self, sources: Sequence[Source]) -> None:
        """Add samples, or replace the alignment."""
        known = [(each.path, each.layer_id) for each in self.sources]
        new = [each for each in sources if (each.path, each.layer_id) not in known]
        if new:
            self._set([*self.sources, *new] if self._several else new)

    def browse(self) -> None:
        """Ask for files."""
        suffixes = SAMPLE_SUFFIXES if self._several else ALIGNMENT_SUFFIXES
        folder = next((str(Path(each.path).parent) for each in self.sources if each.path), self._project.homePath())
        ask = self, f"Choose the {self._role}", folder, file_filter(self._role.capitalize(), suffixes)
        paths = QFileDialog.getOpenFileNames(*ask)[0] if self._several else [QFileDialog.getOpenFileName(*ask)[0]]
        self.add([Source(path) for path in paths if path])

    def chosen(self) -> list[Chosen | str]:
        """The inputs as they stand now."""
        chosen: list[Chosen | str] = []
        for source in self.sources:
            layer = self._project.mapLayer(source.layer_id)
            if source.selected_only and not layer.selectedFeatureCount():
                raise PluginError(f"Nothing is selected in {layer.name()}. Select features, or untick Selected only.")
            chosen.append(source.path or Chosen(layer, layer.selectedFeatureIds() if source.selected_only else None))
        return chosen

    def state(self) -> list[dict[str, Any]]:
        """What the project saves. Paths follow its choice of relative or absolute."""
        return [{**asdict(each), "path": self._project.writePath(each.path)} for each in self.sources]

    def restore(self, state: Sequence[dict[str, Any]]) -> None:
        """Take up what the project saved."""
        sources = [Source(**{**each, "path": self._project.readPath(each["path"])}) for each in state]
        self._set([each for each in sources if self._exists(each)])

    def _add_layer(self, layer_id: str, *_: object) -> None:
        self.add([Source(layer_id=layer_id)])

    def _count_edit(self) -> None:
        self.edits += 1
        self.changed.emit()

    def _exists(self, source: Source) -> bool:
        return bool(source.path) or self._project.mapLayer(source.layer_id) is not None

    def _drop_removed(self) -> None:
        if not all(map(self._exists, self.sources)):
            self._set([each for each in self.sources if self._exists(each)])

    def _list_layers(self) -> None:
        wanted = (_TYPES.PointGeometry, _TYPES.NullGeometry) if self._several else (_TYPES.LineGeometry,)
        self.layer_menu.clear()
        for layer in sorted(self._project.mapLayers().values(), key=lambda each: each.name().lower()):
            if isinstance(layer, QgsVectorLayer) and layer.geometryType() in wanted and not is_result(layer):
                action = self.layer_menu.addAction(QgsIconUtils.iconForLayer(layer), menu_text(layer.name()))
                action.triggered.connect(partial(self._add_layer, layer.id()))
        if self.layer_menu.isEmpty():
            kind = "point layer or table" if self._several else "line layer"
            self.layer_menu.addAction(f"The project has no {kind}").setEnabled(False)

    def _set(self, sources: list[Source]) -> None:
        self.sources = sources
        for old in self._rows:
            old.hide()
            old.deleteLater()
        self._rows = [self._row(source) for source in sources]
        for position, new in enumerate(self._rows):
            self._layout.insertWidget(position, new)
        self.changed.emit()

    def _row(self, source: Source) -> QWidget:
        layer = self._project.mapLayer(source.layer_id)
        name = QLineEdit(Path(source.path).name if source.path else layer.name())
        name.setReadOnly(True)
        name.setCursorPosition(0)
        name.setToolTip(paragraphs([source.path or layer.publicSource()]))
        icon = QgsApplication.getThemeIcon("mIconFile.svg") if source.path else QgsIconUtils.iconForLayer(layer)
        name.addAction(icon, QLineEdit.ActionPosition.LeadingPosition)
        others = [each for each in self.sources if each is not source]
        remove = icon_button("symbologyRemove.svg", "Remove", lambda: self._set(others))
        if source.path:
            return row(name, remove, stretch=0)

        def tick(ticked: bool) -> None:
            source.selected_only = ticked
            self.changed.emit()

        selected = _SelectedOnly(layer)
        selected.layer_edited.connect(self._count_edit)
        selected.setChecked(source.selected_only)
        selected.toggled.connect(tick)
        return row(name, selected, remove, stretch=0)
