"""The result's layers as one group in the project, with the styles that the GeoPackage carries."""

from __future__ import annotations

from pathlib import Path

from qgis.core import (
    QgsDataProvider,
    QgsLayerTreeGroup,
    QgsLayerTreeNode,
    QgsMapLayerStyle,
    QgsProject,
    QgsProviderRegistry,
    QgsVectorLayer,
)

from .corridor import Corridor, drop_undefined_crs, open_layer

_MARK = "cbr_corridor/table"
_STYLE = "cbr_corridor/style"
# From the top of the legend down.
_NAMES = {
    "next_tests": "Next tests",
    "samples": "Samples",
    "holes": "Holes and probes",
    "borrow_areas": "Borrow areas",
    "chainage_marks": "Chainage",
    "soft_spots": "Soft spots",
    "design_sections": "Design sections",
    "ground_units": "Ground units",
    "profile": "CBR profile",
    "low_stretches": "Low stretches",
    "alignment": "Alignment",
}
_LEGENDS_SHOWN = ("design_sections", "ground_units")
_UNTICKED = ("next_tests", "low_stretches")  # until a row of their schedule is chosen


def is_result(layer: QgsVectorLayer) -> bool:
    """Whether the plugin loaded this layer."""
    return bool(layer.customProperty(_MARK))


def result_layers(project: QgsProject) -> dict[str, QgsVectorLayer]:
    """The layers in the result's group by table. One that the user has moved out is theirs, and is left alone."""
    group = _group(project)
    layers = [node.layer() for node in group.findLayers()] if group else []
    return {layer.customProperty(_MARK): layer for layer in layers if layer is not None and is_result(layer)}


def tick(project: QgsProject, table: str) -> None:
    """Show a layer of the result, if it has that one."""
    layer = result_layers(project).get(table)
    if layer is not None:
        project.layerTreeRoot().findLayer(layer).setItemVisibilityChecked(True)


def result_path(project: QgsProject) -> Path | None:
    """The GeoPackage that the group shows."""
    for layer in result_layers(project).values():
        return Path(QgsProviderRegistry.instance().decodeUri("ogr", layer.source())["path"])
    return None


def source_in(layer: QgsVectorLayer, file: Path | str) -> str:
    """The layer's data source, with its table and its filter, in another file."""
    registry = QgsProviderRegistry.instance()
    return registry.encodeUri("ogr", {**registry.decodeUri("ogr", layer.source()), "path": str(file)})


def read_from(layer: QgsVectorLayer, file: Path) -> None:
    """Point a layer at another copy of the result, which lets go of the last."""
    layer.setDataSource(source_in(layer, file), layer.name(), "ogr", QgsDataProvider.ProviderOptions())
    drop_undefined_crs(layer)


def show_layers(project: QgsProject, corridor: Corridor) -> None:
    """Fill the group. A layer whose stored style is as before stays, with whatever the user has done to it.

    The old layers go last, since QGIS zooms to the full extent when layers come into a project that has none.
    """
    group, earlier = _group(project), result_layers(project)
    if group is None:
        group = project.layerTreeRoot().insertGroup(0, "")
        group.setCustomProperty(_MARK, "group")
    title = corridor.run["title"]
    unsaid = corridor.run["simulated"] and "simulated" not in title.lower()
    group.setName(f"CBR: {title}" + (" (simulated)" if unsaid else ""))
    group.setItemVisibilityChecked(True)
    position = 0
    for table in filter(corridor.has_rows, _NAMES):
        style, layer = corridor.style_digest(table), earlier.get(table)
        if layer is not None and layer.customProperty(_STYLE) == style:
            read_from(earlier.pop(table), corridor.path)
        else:
            ticked = table not in _UNTICKED if layer is None else group.findLayer(layer).itemVisibilityChecked()
            layer = project.addMapLayer(_styled_layer(corridor.path, table), False)
            layer.setCustomProperty(_STYLE, style)
            node = group.insertLayer(position, layer)
            _expand(node, table in _LEGENDS_SHOWN)
            node.setItemVisibilityChecked(ticked)
        if group.findLayer(layer) in group.children():  # The user may have put it in a group inside this one.
            position = group.children().index(group.findLayer(layer)) + 1
    project.removeMapLayers([layer.id() for layer in earlier.values()])
    _expand(group, True)


def _expand(node: QgsLayerTreeNode, expanded: bool) -> None:
    node.setExpanded(not expanded)  # The legend follows only a change.
    node.setExpanded(expanded)


def _group(project: QgsProject) -> QgsLayerTreeGroup | None:
    pending = project.layerTreeRoot().findGroups()
    while pending:
        group = pending.pop(0)
        if group.customProperty(_MARK):
            return group
        pending += group.findGroups()
    return None


def _styled_layer(path: Path, table: str) -> QgsVectorLayer:
    """A layer with each stored style under its Styles menu. QGIS lists the default first."""
    layer = open_layer(path, table, styled=True)
    related, ids, names = layer.listStylesInDatabase()[:3]
    if related > 1:
        manager = layer.styleManager()
        manager.renameStyle(manager.currentStyle(), names[0])
        for style_id, name in zip(ids[1:related], names[1:related]):
            manager.addStyle(name, QgsMapLayerStyle(layer.getStyleFromDatabase(style_id)[0]))
    layer.setName(_NAMES[table])
    layer.setReadOnly(True)
    layer.setCustomProperty(_MARK, table)
    return layer
