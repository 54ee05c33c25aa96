"""Processing parameters for the engine's settings and inputs, and their values back again."""

from __future__ import annotations

import html
from collections.abc import Sequence
from pathlib import Path
from typing import Any

from qgis.core import (
    QgsFeatureRequest,
    QgsProcessing,
    QgsProcessingAlgorithm,
    QgsProcessingContext,
    QgsProcessingException,
    QgsProcessingFeatureSourceDefinition,
    QgsProcessingParameterBoolean,
    QgsProcessingParameterCrs,
    QgsProcessingParameterDefinition,
    QgsProcessingParameterEnum,
    QgsProcessingParameterFeatureSource,
    QgsProcessingParameterFile,
    QgsProcessingParameterMultipleLayers,
    QgsProcessingParameterNumber,
    QgsProcessingParameterString,
    QgsProcessingUtils,
    QgsProperty,
    QgsVectorLayer,
)

from ..description import SETTINGS, default
from ..inputs import Chosen, crs_text, file_filter


class LayerOrFile(QgsProcessingParameterFeatureSource):
    """A layer, a file that QGIS itself may be unable to open, such as AGS or LandXML, or a list of them."""

    def __init__(self, name: str, label: str, geometry: Any, suffixes: Sequence[str], optional: bool) -> None:
        super().__init__(name, label, [geometry], optional=optional)
        self._arguments = name, label, geometry, suffixes, optional
        self._filter = file_filter(label, suffixes)

    def clone(self) -> LayerOrFile:
        return LayerOrFile(*self._arguments)

    def createFileFilter(self) -> str:
        return self._filter

    def checkValueIsAcceptable(self, value: Any, context: QgsProcessingContext | None = None) -> bool:
        if isinstance(value, list):
            return bool(value) and all(self.checkValueIsAcceptable(each, context) for each in value)
        return _is_file(value) or super().checkValueIsAcceptable(value, context)


def read_sources(
    algorithm: QgsProcessingAlgorithm, name: str, value: Any, context: QgsProcessingContext
) -> list[Chosen | str]:
    """What was given for a LayerOrFile parameter."""
    if isinstance(value, list):
        return [source for each in value for source in read_sources(algorithm, name, each, context)]
    if isinstance(value, QgsProperty):
        return read_sources(algorithm, name, value.valueAsString(context.expressionContext())[0], context)
    if isinstance(value, QgsVectorLayer):
        return [Chosen(value)]
    if isinstance(value, QgsProcessingFeatureSourceDefinition):
        [whole] = read_sources(algorithm, name, value.source, context)
        features = algorithm.parameterAsSource({name: value}, name, context)
        if features is None:
            return [whole]
        layer = whole.layer if isinstance(whole, Chosen) else QgsProcessingUtils.mapLayerFromString(whole, context)
        ids = [each.id() for each in features.getFeatures(QgsFeatureRequest().setNoAttributes())]
        return [whole if len(ids) == layer.featureCount() else Chosen(layer, ids)]
    if not value:
        return []
    if _is_file(value):
        return [value]
    layer = algorithm.parameterAsVectorLayer({name: value}, name, context)
    if layer is None:
        raise QgsProcessingException(f"{name} is {value}, which is neither a file nor a vector layer.")
    return [Chosen(layer)]


def _is_file(value: Any) -> bool:
    try:
        return isinstance(value, str) and Path(value).is_file()
    except OSError:  # A database layer's source can be too long to be a path.
        return False


def setting_parameter(name: str) -> QgsProcessingParameterDefinition:
    """The parameter for one of the engine's settings. Its name is the setting's, in capitals."""
    setting = SETTINGS[name]
    kind, many, start = setting["kind"], setting["many"], default(name)
    start = None if many else start
    key, label = name.upper(), setting["label"]
    if kind in ("number", "integer"):
        types = QgsProcessingParameterNumber.Type
        parameter = QgsProcessingParameterNumber(
            key, label, types.Double if kind == "number" else types.Integer, start, start is None, *setting["limits"]
        )
        parameter.setMetadata({"widget_wrapper": {"decimals": 2}})
    elif kind == "flag":
        parameter = QgsProcessingParameterBoolean(key, label, start)
    elif kind == "choice":
        parameter = QgsProcessingParameterEnum(key, label, setting["choices"], many, start, many, True)
    elif kind == "crs":
        parameter = QgsProcessingParameterCrs(key, label, optional=True)
    elif kind == "file" and many:
        parameter = QgsProcessingParameterMultipleLayers(key, label, QgsProcessing.SourceType.TypeFile, optional=True)
    elif kind == "file":
        parameter = QgsProcessingParameterFile(key, label, optional=True)
    else:
        label += f" ({setting['metavar']}, one a line)" if many else ""
        parameter = QgsProcessingParameterString(key, label, start, many, start is None)
        if setting["suggestions"]:
            # A list in the dialog, while a script may still give any text.
            hints = [""] * (start is None) + setting["suggestions"]
            parameter.setMetadata({"widget_wrapper": {"value_hints": hints}})
    parameter.setHelp(html.escape(setting["help"], quote=False))
    return parameter


def read_setting(
    algorithm: QgsProcessingAlgorithm, name: str, parameters: dict[str, Any], context: QgsProcessingContext
) -> Any:
    """The value given for a setting, or None."""
    kind, many, key = SETTINGS[name]["kind"], SETTINGS[name]["many"], name.upper()
    given = parameters.get(key)
    if not given and given != 0:
        return None
    if kind == "crs" and not isinstance(given, str):
        crs = algorithm.parameterAsCrs(parameters, key, context)
        return crs_text(crs) if crs.isValid() else None
    if kind == "crs" and given == "ProjectCrs":
        return crs_text(context.project().crs())
    if kind == "text" and many:
        lines = given if isinstance(given, list) else algorithm.parameterAsString(parameters, key, context).split("\n")
        return [str(line).strip() for line in lines if str(line).strip()]
    readers = {
        ("number", False): algorithm.parameterAsDouble,
        ("integer", False): algorithm.parameterAsInt,
        ("flag", False): algorithm.parameterAsBoolean,
        ("choice", True): algorithm.parameterAsEnumStrings,
        ("file", True): algorithm.parameterAsFileList,
    }
    return readers.get((kind, many), algorithm.parameterAsString)(parameters, key, context)
