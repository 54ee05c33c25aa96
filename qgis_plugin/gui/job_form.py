"""The Job tab: inputs, output folder and settings, all saved with the QGIS project."""

from __future__ import annotations

import json
import os
from collections.abc import Collection, Sequence
from dataclasses import astuple
from pathlib import Path
from typing import Any

from qgis.core import QgsProject
from qgis.gui import QgsFileWidget
from qgis.PyQt.QtCore import pyqtSignal
from qgis.PyQt.QtWidgets import QFrame, QLabel, QScrollArea, QVBoxLayout, QWidget

from .. import decisions
from ..description import COMMANDS, FILES, SETTINGS
from ..errors import PluginError
from ..inputs import Job
from ..results.corridor import Corridor
from .settings_form import SettingsForm, with_paths
from .sources import SourceList

_ENTRY = ("cbr_corridor", "job")
_MOST_READ = 100_000_000  # bytes: the checksum of a larger file, such as a raster, would hold QGIS up


class JobForm(QScrollArea):
    """A job. Any edit fires `edited`, and one that changes how the inputs are read also fires `reading_changed`."""

    edited = pyqtSignal()
    reading_changed = pyqtSignal()
    config: str | None = None
    """A settings file, whose values apply wherever the form has the default."""

    def __init__(self, project: QgsProject) -> None:
        super().__init__()
        self._project = project
        self._mapped: dict[str, Any] | None = None
        self._read: list[Path] = []
        self.samples = SourceList(project, "samples")
        self.alignment = SourceList(project, "alignment")
        self.output = QgsFileWidget()
        self.output.setStorageMode(QgsFileWidget.StorageMode.GetDirectory)
        self.settings = SettingsForm(project)

        body = QWidget()
        layout = QVBoxLayout(body)
        parts = {"Samples": self.samples, "Alignment, if there is one": self.alignment, "Output folder": self.output}
        for title, widget in {**parts, "Settings": self.settings}.items():
            layout.addWidget(QLabel(f"<b>{title}</b>"))
            layout.addWidget(widget)
        layout.addStretch()
        self.setWidget(body)
        self.setWidgetResizable(True)
        self.setFrameShape(QFrame.Shape.NoFrame)

        for sources in (self.samples, self.alignment):
            sources.changed.connect(lambda: self._edited(True))
        self.settings.edited.connect(lambda name: self._edited(name in COMMANDS["check"]["settings"]))
        self.output.fileChanged.connect(lambda: self._edited(False))

    def keep_in_project(self) -> None:
        """Take up the project's job, and from now on save it and load it with the project."""
        self._project.readProject.connect(self._load)
        self._project.cleared.connect(self._load)
        self._project.writeProject.connect(self._save)
        self._load()

    def job(self, command: str, **overrides: Any) -> Job:
        """The command with the form's inputs as they stand. Raises PluginError if something is missing."""
        samples, alignment = self.samples.chosen(), self.alignment.chosen()
        if not samples:
            raise PluginError("Choose the samples first.")
        values = with_paths(self.settings.values(), lambda path: str(self._absolute(path)))
        return Job(command, samples, alignment[0] if alignment else None, {**values, **overrides})

    def made(self, corridor: Corridor) -> bool:
        """Whether a result is in this job's output folder."""
        out = self.out()
        return bool(out and self.samples.sources and out.resolve() == corridor.path.parent.resolve())

    def note_mapped(self, state: dict[str, Any], job: Job) -> None:
        """Remember the `state` at the start of a run that succeeded, and the files behind its layers."""
        # QGIS alters a GeoPackage by showing it, and its own edits to one are counted in the state.
        self._mapped, self._read = state, [path for path in job.files if path.suffix.lower() != ".gpkg"]

    def edited_since(self, corridor: Corridor) -> bool:
        """Whether the form or a file has changed since the result was made."""
        small = (path for path in self._files(self._read) if not _is_large(path))
        return self._mapped not in (None, self.state()) or not all(map(corridor.file.was_made_from, small))

    def state(self) -> dict[str, Any]:
        """The job as it stands, to tell later whether it has been edited. A large file is known by its date."""
        return {
            "sources": [astuple(each) for each in (*self.samples.sources, *self.alignment.sources)],
            "edits": self.samples.edits + self.alignment.edits,
            "settings": self.settings.values(),
            "large": [(path.stat().st_size, path.stat().st_mtime_ns) for path in filter(_is_large, self._files())],
        }

    def outputs(self) -> Collection[str]:
        """The kinds of output that the job issues. The GeoPackage is always one, as it is what QGIS shows."""
        return {*self.settings.values().get("only", FILES), "gpkg"}

    def out(self) -> Path | None:
        """The output folder."""
        return self._absolute(self.output.filePath())

    def decisions_file(self) -> Path | None:
        """The one that the settings name."""
        return self._absolute(self.settings.values().get("decisions", ""))

    def take_up_decisions(self) -> None:
        """Name the decisions file of the output folder, if none is named. Decisions outlive an unsaved project."""
        out = self.out()
        if out and not self.decisions_file() and (out / decisions.FILE_NAME).is_file():
            self.settings.set_value("decisions", str(out / decisions.FILE_NAME))

    def _files(self, more: Sequence[Path] = ()) -> list[Path]:
        """The files whose checksums the engine records."""
        values = self.settings.values()
        named = [each.path for each in (*self.samples.sources, *self.alignment.sources)]
        for name, value in values.items():
            if SETTINGS[name]["kind"] == "file":
                named += value if SETTINGS[name]["many"] else [value]
        named += filter(os.path.isfile, [values.get("pavement", ""), *values.get("treatment", [])])  # may name a table
        paths = [*filter(None, map(self._absolute, named)), *more]
        parts = [path.with_suffix(part) for path in paths if path.suffix.lower() == ".shp" for part in (".dbf", ".prj")]
        parts += [path / FILES["gpkg"] for path in paths]  # The previous issue may be given as its folder.
        return [path for path in paths if not path.is_dir()] + [path for path in parts if path.is_file()]

    def _absolute(self, path: str) -> Path | None:
        """A relative path lies beside the project, and not wherever QGIS happened to be started."""
        return Path(self._project.homePath() or Path.home(), Path(path).expanduser()) if path else None

    def _load(self, *_: object) -> None:
        self._mapped, self._read = None, []
        dirty = self._project.isDirty()
        state = json.loads(self._project.readEntry(*_ENTRY, "{}")[0])
        self.samples.restore(state.get("samples", []))
        self.alignment.restore(state.get("alignment", []))
        self.output.setFilePath(self._project.readPath(state.get("output", "")))
        self.settings.restore(state.get("settings", {}))
        self._project.setDirty(dirty)

    def _save(self, *_: object) -> None:
        """Only as the project is written, since relative paths depend on where it goes."""
        state = {
            "samples": self.samples.state(),
            "alignment": self.alignment.state(),
            "output": self._project.writePath(self.output.filePath()),
            "settings": self.settings.state(),
        }
        if any(state.values()):
            self._project.writeEntry(*_ENTRY, json.dumps(state))
        else:
            self._project.removeEntry(*_ENTRY)

    def _edited(self, affects_reading: bool) -> None:
        self._project.setDirty(True)
        self.edited.emit()
        if affects_reading:
            self.reading_changed.emit()


def _is_large(path: Path) -> bool:
    return path.is_file() and path.stat().st_size > _MOST_READ
