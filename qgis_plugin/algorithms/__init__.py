"""The Processing provider: an algorithm for each command that the engine describes."""

from __future__ import annotations

from functools import partial
from pathlib import Path
from typing import Any

from qgis.core import (
    QgsProcessing,
    QgsProcessingAlgorithm,
    QgsProcessingContext,
    QgsProcessingException,
    QgsProcessingFeedback,
    QgsProcessingOutputFile,
    QgsProcessingOutputString,
    QgsProcessingOutputVectorLayer,
    QgsProcessingParameterBoolean,
    QgsProcessingParameterDefinition,
    QgsProcessingParameterFile,
    QgsProcessingParameterFileDestination,
    QgsProcessingParameterFolderDestination,
    QgsProcessingParameterMultipleLayers,
    QgsProcessingProvider,
)
from qgis.PyQt.QtCore import pyqtSignal
from qgis.PyQt.QtGui import QIcon

from ..description import COMMANDS, NAME, SETTINGS, VERSION, icon
from ..engine import NOT_SET_UP, Result, engine_python, run_engine
from ..errors import Cancelled, PluginError
from ..inputs import ALIGNMENT_SUFFIXES, SAMPLE_SUFFIXES, Job
from ..results import earlier
from .parameters import LayerOrFile, read_setting, read_sources, setting_parameter

_FILE_OUTPUTS = {"csv": ("Table", "CSV files (*.csv)"), "model": ("Soil model", "Soil models (*.cbrmodel)")}
_LAYERS = (
    "profile",
    "low_stretches",
    "design_sections",
    "soft_spots",
    "next_tests",
    "ground_units",
    "bill",
    "pavement",
)
_RESULTS = {"OLD": "Earlier result", "NEW": "Later result"}
_COMPARE = {
    "label": "Compare two results",
    "help": "List each length whose design CBR changed, with the change in volume and the samples that are new.",
}
_INPUT_HELP = (
    "Samples are a layer, or a CSV, workbook or AGS file. An alignment is a line layer, or a LandXML, IFC, DXF or "
    "KML file. Choose a file with the … button beside the list of layers. Hover over a parameter for its help."
)


class CorridorProvider(QgsProcessingProvider):
    """The algorithms. The desktop closes a folder's layers on `writing`, and opens the new ones on `written`."""

    writing = pyqtSignal(object)
    """The folder."""
    written = pyqtSignal(str, bool)
    """The new GeoPackage, or nothing if there is none; and whether the user asked to see it."""
    in_desktop = False
    """Whether there is a window to show the changes in, for which the earlier result is kept."""

    def id(self) -> str:
        return "cbr_gis"

    def name(self) -> str:
        return NAME

    def icon(self) -> QIcon:
        return icon("corridor")

    def versionInfo(self) -> str:
        return VERSION

    def loadAlgorithms(self) -> None:
        for command in COMMANDS:
            self.addAlgorithm(MapAlgorithm(command) if command == "map" else SamplesAlgorithm(command))
        self.addAlgorithm(CompareAlgorithm("compare"))


class EngineAlgorithm(QgsProcessingAlgorithm):
    """What every algorithm shares. A subclass adds its parameters, among them OUTPUT, and `_run`."""

    def __init__(self, command: str) -> None:
        super().__init__()
        self._command = command
        self._described = COMMANDS.get(command, _COMPARE)

    def createInstance(self) -> EngineAlgorithm:
        return type(self)(self._command)

    def name(self) -> str:
        return self._command

    def displayName(self) -> str:
        return self._described["label"]

    def shortDescription(self) -> str:
        return self._described["help"]

    def icon(self) -> QIcon:
        return icon("corridor")

    def canExecute(self) -> tuple[bool, str]:
        return (True, "") if engine_python() else (False, NOT_SET_UP)

    def processAlgorithm(
        self, parameters: dict[str, Any], context: QgsProcessingContext, feedback: QgsProcessingFeedback
    ) -> dict[str, Any]:
        out = self.parameterAsFileOutput(parameters, "OUTPUT", context)
        try:
            result = self._run(out, parameters, context, feedback)
        except Cancelled:
            raise QgsProcessingException("Cancelled. Earlier results are unchanged.") from None
        except (PluginError, OSError) as error:
            raise QgsProcessingException(str(error)) from None
        for sentence in result["summary"]:
            feedback.pushInfo(sentence)
        files = {kind.upper(): path for kind, path in result["outputs"].items()}
        return {**files, "OUTPUT": out, "SUMMARY": " ".join(result["summary"])}

    def _run(
        self, out: str, parameters: dict[str, Any], context: QgsProcessingContext, feedback: QgsProcessingFeedback
    ) -> Result:
        raise NotImplementedError

    def _add(self, parameter: QgsProcessingParameterDefinition, help_text: str, advanced: bool = False) -> None:
        parameter.setHelp(help_text)
        if advanced:
            parameter.setFlags(parameter.flags() | QgsProcessingParameterDefinition.Flag.FlagAdvanced)
        self.addParameter(parameter)


class SamplesAlgorithm(EngineAlgorithm):
    """A command that reads samples. Its parameters come from the engine's description, so a new one needs no code."""

    def shortHelpString(self) -> str:
        return f"{self._described['help']}\n{_INPUT_HELP}"

    def initAlgorithm(self, configuration: Any = None) -> None:
        types = QgsProcessing.SourceType
        samples = LayerOrFile("SAMPLES", "Samples", types.TypeVector, SAMPLE_SUFFIXES, optional=False)
        self._add(samples, "A table or point layer, or a CSV, workbook or AGS file.")
        if self._described["alignment"] != "none":
            optional = self._described["alignment"] == "optional"
            alignment = LayerOrFile("ALIGNMENT", "Alignment", types.TypeVectorLine, ALIGNMENT_SUFFIXES, optional)
            self._add(alignment, "A line layer, or a LandXML, IFC, DXF or KML file.")
        more = QgsProcessingParameterMultipleLayers("MORE_SAMPLES", "More sample files", types.TypeFile, optional=True)
        self._add(more, "Files that join on sample, or on hole and depth, such as a pit schedule.")
        for name in self._described["settings"]:
            parameter = setting_parameter(name)
            self._add(parameter, parameter.help(), SETTINGS[name]["advanced"])
        config = QgsProcessingParameterFile("CONFIG", "Settings file", optional=True, fileFilter="TOML (*.toml)")
        self._add(config, "Its values apply wherever a parameter is left at its default.", advanced=True)

        if self._described["output"] == "folder":
            self.addParameter(QgsProcessingParameterFolderDestination("OUTPUT", "Output folder"))
            # Not QgsProcessingOutputHtml, on which QGIS's batch dialog raises an error (3.22 to 3.44).
            self.addOutput(QgsProcessingOutputFile("HTML", "The .html file"))
        else:
            label, file_filter = _FILE_OUTPUTS[self._described["output"]]
            self.addParameter(QgsProcessingParameterFileDestination("OUTPUT", label, file_filter))
        self.addOutput(QgsProcessingOutputString("SUMMARY", "Summary"))

    def prepareAlgorithm(
        self, parameters: dict[str, Any], context: QgsProcessingContext, feedback: QgsProcessingFeedback
    ) -> bool:
        samples = read_sources(self, "SAMPLES", parameters.get("SAMPLES"), context)
        if parameters.get("MORE_SAMPLES"):
            samples += self.parameterAsFileList(parameters, "MORE_SAMPLES", context)
        alignments = read_sources(self, "ALIGNMENT", parameters.get("ALIGNMENT"), context)
        if len(alignments) > 1:
            raise QgsProcessingException("Give one ALIGNMENT. It may hold several routes.")
        values = {name: read_setting(self, name, parameters, context) for name in self._described["settings"]}
        try:
            self._job = Job(self._command, samples, alignments[0] if alignments else None, values)
        except PluginError as error:
            raise QgsProcessingException(str(error)) from error
        return True

    def _run(
        self, out: str, parameters: dict[str, Any], context: QgsProcessingContext, feedback: QgsProcessingFeedback
    ) -> Result:
        return self._job.run(feedback, out, self.parameterAsFile(parameters, "CONFIG", context))


class MapAlgorithm(SamplesAlgorithm):
    """`map` also has layers as outputs, for use in models, and can load its result into the project."""

    def initAlgorithm(self, configuration: Any = None) -> None:
        super().initAlgorithm(configuration)
        show = QgsProcessingParameterBoolean("SHOW", "Show the result in the project", True)
        self._add(show, "Load the styled layers and the long section, in place of an earlier result.")
        for kind in SETTINGS["only"]["choices"]:
            if self.outputDefinition(kind.upper()) is None:
                self.addOutput(QgsProcessingOutputFile(kind.upper(), f"The .{kind} file"))
        for layer in _LAYERS:
            self.addOutput(QgsProcessingOutputVectorLayer(layer.upper(), layer.replace("_", " ").capitalize()))

    def _run(
        self, out: str, parameters: dict[str, Any], context: QgsProcessingContext, feedback: QgsProcessingFeedback
    ) -> Result:
        provider, show = self.provider(), self.parameterAsBoolean(parameters, "SHOW", context)
        outputs: dict[str, str] = {}
        provider.writing.emit(Path(out))
        try:
            replacing = earlier.keeping_earlier if show and provider.in_desktop else earlier.unless_cancelled
            result = replacing(Path(out), partial(super()._run, out, parameters, context, feedback))
            outputs = result["outputs"]
        finally:
            provider.written.emit(outputs.get("gpkg", ""), show)
        layers = {layer: f"{outputs['gpkg']}|layername={layer}" for layer in _LAYERS if "gpkg" in outputs}
        return {**result, "outputs": {**outputs, **layers}}


class CompareAlgorithm(EngineAlgorithm):
    """`compare` takes two results, where the other commands take samples."""

    def shortHelpString(self) -> str:
        return self.shortDescription()

    def initAlgorithm(self, configuration: Any = None) -> None:
        for name, label in _RESULTS.items():
            result = QgsProcessingParameterFile(name, label, fileFilter="GeoPackage (*.gpkg)")
            self._add(result, "The corridor.gpkg of a run.")
        self.addParameter(QgsProcessingParameterFileDestination("OUTPUT", "Changes", "CSV files (*.csv)"))
        self.addOutput(QgsProcessingOutputString("SUMMARY", "Summary"))

    def _run(
        self, out: str, parameters: dict[str, Any], context: QgsProcessingContext, feedback: QgsProcessingFeedback
    ) -> Result:
        results = [self.parameterAsFile(parameters, name, context) for name in _RESULTS]
        return run_engine(["compare", f"--out={out}", *results], feedback)
