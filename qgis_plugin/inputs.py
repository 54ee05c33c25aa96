"""From the user's layers to files that the engine can read.

A layer that is just a file goes as that file, so the numbers match the command line's. Any other goes as a copy of
what QGIS shows: filtered, selected, joined and with unsaved edits.
"""

from __future__ import annotations

import hashlib
import re
import shutil
import tempfile
from collections.abc import Collection, Mapping, Sequence
from dataclasses import dataclass, field
from pathlib import Path
from typing import Any
from urllib.parse import parse_qsl, urlsplit

from qgis.core import (
    QgsCoordinateReferenceSystem,
    QgsCoordinateTransformContext,
    QgsFeedback,
    QgsProcessingFeedback,
    QgsProviderRegistry,
    QgsVectorFileWriter,
    QgsVectorLayer,
    QgsVectorLayerFeatureSource,
)

from .description import changed, command_line
from .engine import run_engine
from .errors import Cancelled, PluginError

_GIS_SUFFIXES = (".gpkg", ".shp", ".geojson", ".kml", ".kmz")
SAMPLE_SUFFIXES = (".csv", ".txt", ".tsv", ".xlsx", ".xlsm", ".xls", ".ods", ".ags", *_GIS_SUFFIXES)
ALIGNMENT_SUFFIXES = (".xml", ".landxml", ".ifc", ".dxf", *_GIS_SUFFIXES)

# Options of a delimited text layer that make it differ from the file as the engine would read it.
_RESHAPING = {"skipLines", "useHeader", "wktField", "xyDms"}


def file_filter(label: str, suffixes: Sequence[str]) -> str:
    """A filter for a file dialog."""
    return f"{label} ({' '.join(f'*{each} *{each.upper()}' for each in suffixes)});;All files (*)"


def crs_text(crs: QgsCoordinateReferenceSystem) -> str:
    """A CRS in a form that means the same outside this QGIS profile."""
    return crs.authid() if crs.authid().startswith("EPSG:") else crs.toWkt()


@dataclass(frozen=True)
class File:
    """A file, with the settings that make the engine read it as QGIS does."""

    path: str
    settings: dict[str, Any] = field(default_factory=dict)


class Snapshot:
    """A layer as it stands now. Make it on the layer's thread; it can then be written from any."""

    def __init__(self, layer: QgsVectorLayer, only: Collection[int] | None) -> None:
        self._source = QgsVectorLayerFeatureSource(layer)
        self._name = layer.name()
        self._layout = layer.fields(), layer.wkbType(), layer.crs()
        self._only = None if only is None else set(only)

    def write(self, scratch: Path, feedback: QgsFeedback) -> File:
        """Write a GeoPackage named after the layer, since the engine's messages name the file.

        A layer that is as it was gives the same file again, so an engine that kept its fit sees no change.
        """
        stem = re.sub(r"[^\w\- ]", "_", self._name).strip()[:60] or "layer"
        path = Path(tempfile.mkdtemp(dir=scratch), f"{stem}.gpkg")
        fields, _, crs = self._layout
        digest = hashlib.sha256(repr((stem, fields.names(), crs.toWkt())).encode())
        options = QgsVectorFileWriter.SaveVectorOptions()
        options.driverName = "GPKG"
        # The user's own "fid" may repeat, as it does after a merge.
        options.layerOptions = ["FID=cbr_gis_fid", "SPATIAL_INDEX=NO"]
        writer = QgsVectorFileWriter.create(str(path), *self._layout, QgsCoordinateTransformContext(), options)
        try:
            # Filtered here, as a request for ids would give them in no fixed order.
            for feature in self._source.getFeatures():
                if feedback.isCanceled():
                    raise Cancelled
                if self._only is not None and feature.id() not in self._only:
                    continue
                if writer.hasError() or not writer.addFeature(feature):
                    raise PluginError(f"The layer {self._name} could not be copied: {writer.errorMessage()}")
                digest.update(repr(feature.attributes()).encode() + bytes(feature.geometry().asWkb()))
        finally:
            del writer  # Closes the file.
        kept = scratch / digest.hexdigest()[:32]
        if kept.exists():
            shutil.rmtree(path.parent)
        else:
            path.parent.rename(kept)
        return File(str(kept / path.name))


@dataclass(frozen=True)
class Chosen:
    """A project layer, or `only` some of its features."""

    layer: QgsVectorLayer
    only: Collection[int] | None = None


class Job:
    """One command with its inputs. Make it on the layers' thread; it can then be run from any."""

    def __init__(
        self, command: str, samples: Sequence[Chosen | str], alignment: Chosen | str | None, values: Mapping[str, Any]
    ) -> None:
        self._command = command
        self._values = changed(values)
        self._samples = [_capture(each, "samples", alone=len(samples) == 1) for each in samples]
        self._alignment = _capture(alignment, "alignment", alone=True) if alignment else None

    @property
    def files(self) -> list[Path]:
        """The samples and alignment that go to the engine as files, whether they were chosen as files or as layers."""
        return [Path(each.path) for each in (*self._samples, self._alignment) if isinstance(each, File)]

    def run(self, feedback: QgsProcessingFeedback, out: str | None = None, config: str | None = None) -> dict[str, Any]:
        """Run the engine and give its result. With no `out`, a table that it writes is thrown away."""
        with tempfile.TemporaryDirectory(prefix="cbr_corridor_") as scratch:
            return run_engine(self.arguments(Path(scratch), feedback, out, config), feedback)

    def arguments(self, scratch: Path, feedback: QgsFeedback, out: str | None, config: str | None = None) -> list[str]:
        """The engine's command line. Layers that are not plain files are copied into `scratch`."""
        sources = [*self._samples, *filter(None, [self._alignment])]
        files = [each.write(scratch, feedback) if isinstance(each, Snapshot) else each for each in sources]
        implied = {name: value for each in files for name, value in each.settings.items()}
        columns = _columns(implied.get("column", []), self._values.get("column", []))
        values = {**implied, **self._values, "column": columns}
        paths = [each.path for each in files]
        alignment = paths.pop() if self._alignment else None
        named = {"alignment": alignment, "out": out or str(scratch / "table.csv"), "config": config}
        return command_line(self._command, paths, named, values)


def _columns(implied: Sequence[str], own: Sequence[str]) -> list[str]:
    """FIELD=HEADER matches. The user's own override a layer's for the same field."""
    fields = {match.partition("=")[0] for match in own}
    return [*(match for match in implied if match.partition("=")[0] not in fields), *own]


def _capture(source: Chosen | str, role: str, alone: bool) -> File | Snapshot:
    if isinstance(source, str):
        return File(str(Path(source).absolute()))
    layer = source.layer
    if not layer.isValid():
        raise PluginError(f"The layer {layer.name()} is unavailable. Repair its data source, or choose another.")
    file = _as_file(layer, role) if source.only is None else None
    # Settings apply to every sample file, so one that needs its own cannot go with others.
    return file if file and (alone or not file.settings) else Snapshot(layer, source.only)


def _as_file(layer: QgsVectorLayer, role: str) -> File | None:
    """The file behind a layer, if the layer adds nothing to it that settings cannot say."""
    provider = layer.dataProvider()
    if layer.providerType() not in ("ogr", "delimitedtext") or layer.isModified() or layer.subsetString():
        return None
    registry = QgsProviderRegistry.instance()
    parts = registry.decodeUri(layer.providerType(), layer.source())
    path = Path(parts.get("path") or "")
    suffix = path.suffix.lower()
    suffixes, crs_setting = (SAMPLE_SUFFIXES, "samples_crs") if role == "samples" else (ALIGNMENT_SUFFIXES, "crs")
    if not path.is_file() or suffix not in suffixes or layer.fields().names() != provider.fields().names():
        return None

    settings: dict[str, Any] = {}
    if layer.providerType() == "delimitedtext":
        options = dict(parse_qsl(urlsplit(layer.source()).query))
        if _RESHAPING & options.keys():
            return None
        if layer.isSpatial():
            if not {"xField", "yField"} <= options.keys():
                return None
            settings["column"] = [f"x={options['xField']}", f"y={options['yField']}"]
        stated = QgsCoordinateReferenceSystem()
    else:
        stated = provider.crs()
        if suffix != ".dxf" and (parts.get("geometryType") or parts.get("openOptions")):
            return None
        if suffix != ".dxf" and len({each.name() for each in registry.querySublayers(str(path))}) > 1:
            if not parts.get("layerName"):
                return None
            settings.update({"sheet": [parts["layerName"]]} if role == "samples" else {"layer": parts["layerName"]})

    if layer.isSpatial() and layer.crs().isValid() and layer.crs() != stated:
        if stated.isValid():
            return None
        settings[crs_setting] = crs_text(layer.crs())
    return File(str(path), settings)
