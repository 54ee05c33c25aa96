"""The result's layers as one group in the project, with the styles that the GeoPackage carries."""

from __future__ import annotations

from pathlib import Path

from qgis.core import (
    QgsLayerDefinition,
    QgsLayerTreeGroup,
    QgsMapLayerStyle,
    QgsProject,
    QgsProviderRegistry,
    QgsReadWriteContext,
    QgsVectorLayer,
)
from qgis.PyQt.QtXml import QDomDocument

from .corridor import Corridor, open_layer

_MARK = "cbr_corridor/table"
# From the top of the legend down.
_NAMES = {
    "next_tests": "Next tests",
    "samples": "Samples",
    "chainage_marks": "Chainage",
    "profile": "CBR profile",
    "low_stretches": "Low stretches",
    "design_sections": "Design sections",
    "alignment": "Alignment",
}
_LEGENDS_SHOWN = ("profile", "low_stretches")


def is_result(layer: QgsVectorLayer) -> bool:
    """Whether the plugin loaded this layer."""
    return bool(layer.customProperty(_MARK))


def result_layers(project: QgsProject) -> dict[str, QgsVectorLayer]:
    """The layers in the result's group by table. One that the user has moved out is theirs, and is left alone."""
    group = _group(project)
    layers = [node.layer() for node in group.findLayers()] if group else []
    return {layer.customProperty(_MARK): layer for layer in layers if layer is not None and is_result(layer)}


def result_path(project: QgsProject) -> Path | None:
    """The GeoPackage that the group shows."""
    for layer in result_layers(project).values():
        return Path(QgsProviderRegistry.instance().decodeUri("ogr", layer.source())["path"])
    return None


def add_layers(project: QgsProject, corridor: Corridor) -> None:
    """Fill the group, which keeps its place in the legend from one run to the next."""
    group = _group(project) or project.layerTreeRoot().insertGroup(0, "")
    group.setCustomProperty(_MARK, "group")
    title = corridor.run["title"]
    unsaid = corridor.run["simulated"] and "simulated" not in title.lower()
    group.setName(f"CBR: {title}" + (" (simulated)" if unsaid else ""))
    group.setItemVisibilityChecked(True)
    for position, (table, name) in enumerate(_NAMES.items()):
        layer = open_layer(corridor.path, table, styled=True)
        if not layer.isValid():
            continue
        _add_named_styles(layer)
        layer.setName(name)
        layer.setReadOnly(True)
        layer.setCustomProperty(_MARK, table)
        project.addMapLayer(layer, False)
        group.insertLayer(min(position, len(group.children())), layer).setExpanded(table in _LEGENDS_SHOWN)
    group.setExpanded(False)  # The legend opens a group only on a change.
    group.setExpanded(True)


def remove_layers(project: QgsProject) -> QDomDocument:
    """Empty the group, which lets go of the file, and give what `restore_layers` needs to undo that."""
    saved = QDomDocument("layers")  # An unnamed one would be copied, and come back empty.
    group, ids = _group(project), [layer.id() for layer in result_layers(project).values()]
    if group is not None:
        nodes = [node for node in group.findLayers() if node.layerId() in ids]
        QgsLayerDefinition.exportLayerDefinition(saved, nodes, QgsReadWriteContext())
        project.removeMapLayers(ids)
    return saved


def restore_layers(project: QgsProject, saved: QDomDocument) -> None:
    """Put the layers back as the user had them."""
    group = _group(project)
    if group is not None:
        QgsLayerDefinition.loadLayerDefinition(saved, project, group, QgsReadWriteContext())


def _group(project: QgsProject) -> QgsLayerTreeGroup | None:
    pending = project.layerTreeRoot().findGroups()
    while pending:
        group = pending.pop(0)
        if group.customProperty(_MARK):
            return group
        pending += group.findGroups()
    return None


def _add_named_styles(layer: QgsVectorLayer) -> None:
    """Offer each stored style under the layer's Styles menu. QGIS lists the default first."""
    related, ids, names = layer.listStylesInDatabase()[:3]
    if related < 2:
        return
    manager = layer.styleManager()
    manager.renameStyle(manager.currentStyle(), names[0])
    for style_id, name in zip(ids[1:related], names[1:related]):
        manager.addStyle(name, QgsMapLayerStyle(layer.getStyleFromDatabase(style_id)[0]))
