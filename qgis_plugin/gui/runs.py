"""Mapping a job in the background: in full, or only the GeoPackage to show a decision's effect; then the changes."""

from __future__ import annotations

import shutil
from collections.abc import Callable, Collection, Mapping, Sequence
from dataclasses import dataclass
from functools import partial
from pathlib import Path
from typing import Any

from qgis.core import QgsProcessingFeedback, QgsProcessingUtils, QgsProject
from qgis.PyQt.QtCore import QObject, pyqtSignal

from .. import decisions
from ..decisions import DecisionError
from ..description import FILES, FOLDER
from ..engine import run_engine
from ..engine.process import EngineError
from ..results import Results, superseded
from ..results.changes import Changes, compare
from .background import Background
from .job_form import JobForm

_DRAFT = ("gpkg",)
_OTHER_JOB = (
    "A decision maps the job again, and this result was not made from the Job tab. "
    "Choose its samples, alignment and output folder there, and press Map CBR."
)


@dataclass(frozen=True)
class Mapped:
    """A run that succeeded. `stale` names outputs of an earlier one that are still in its folder."""

    path: Path
    stale: Sequence[str]
    job: Mapping[str, Any]
    """The form's state at its start."""


class Runs(QObject):
    """The job is the form's, or the demo while that is the result which is shown."""

    failed = pyqtSignal(object)
    """An EngineError."""
    cancelled = pyqtSignal()
    mapped = pyqtSignal(object)
    state_changed = pyqtSignal()
    """`mapping` or `stale` may have changed."""

    def __init__(self, project: QgsProject, results: Results, form: JobForm, background: Background) -> None:
        super().__init__(background)
        self.mapping = False
        self.comparing = Background()
        self._results, self._form, self._background = results, form, background
        self._demo = Path(QgsProcessingUtils.tempFolder(), "CBR demo")
        self._discarding = False
        self._job: Mapping[str, Any] | None = None
        results.changed.connect(self.state_changed)
        results.releasing.connect(self.comparing.stop)
        form.edited.connect(self.state_changed)
        project.cleared.connect(self._leave_project)

    @property
    def stale(self) -> bool:
        """Whether the sheets are behind the job: not renewed after a decision, or older than an edit to it."""
        corridor, out = self._results.corridor, self._job_of_result()
        if corridor is None or out is None:
            return False
        path = self._demo / decisions.FILE_NAME if out == self._demo else self._form.decisions_file()
        try:
            unread = path is not None and not corridor.file.was_made_from(decisions.checksum(path))
        except DecisionError:
            unread = True
        edited = out != self._demo and self._job is not None and self._job != self._form.state()
        return unread or edited or not all(map(corridor.file.wrote, self._outputs(out)))

    def decisions_file(self) -> Path:
        """The file for decisions on the result that is shown, which may not exist yet. Raises DecisionError."""
        out = self._job_of_result()
        if out is None:
            raise DecisionError(_OTHER_JOB)
        return (out != self._demo and self._form.decisions_file()) or out / decisions.FILE_NAME

    def map_job(self, out: Path) -> None:
        """Map the form's job in full."""
        self._start(out, draft=False)

    def map_demo(self) -> None:
        """Map the simulated road. The form is left alone, so none of the demo's settings reach a real job."""
        files = FOLDER / "engine" / "source" / "sample_data"
        shutil.copytree(files, self._demo / "inputs", dirs_exist_ok=True, ignore=shutil.ignore_patterns("*.py"))
        shutil.copy(files / decisions.FILE_NAME, self._demo)
        self._start(self._demo, draft=False)

    def apply_decisions(self) -> None:
        """Show the effect of an edit to the decisions file. A run that is under way would not have it, and stops."""
        out = self._job_of_result()
        if out is not None:
            self.stop()
            self._start(out, draft=True)

    def renew(self, then: Callable[[], Any] | None = None) -> None:
        """Write every output of the result that is shown."""
        out = self._job_of_result()
        if out is not None:
            self.stop()
            self._start(out, draft=False, then=then)

    def compare_with(self, old: Path | None) -> None:
        """Find the changes from another result to the one that is shown."""
        corridor = self._results.corridor
        if corridor and old:
            self.comparing.start("Comparing", partial(compare, old, corridor.file.path), self._end_comparison)

    def stop(self) -> None:
        """End any work without a word."""
        self._discarding = True
        self._background.stop()
        self.comparing.stop()
        self._discarding = False
        self.state_changed.emit()

    def _leave_project(self) -> None:
        """A run belongs to its project, and must not put its layers in the next."""
        self._job = None
        self.stop()

    def _job_of_result(self) -> Path | None:
        """The folder of the result that is shown, if its job is known."""
        corridor, out = self._results.corridor, self._form.out() if self._form.samples.sources else None
        folders = [
            each for each in (self._demo, out) if corridor and each and each.resolve() == corridor.path.parent.resolve()
        ]
        return folders[0] if folders else None

    def _outputs(self, out: Path) -> Collection[str]:
        return FILES if out == self._demo else self._form.outputs()

    def _start(self, out: Path, draft: bool, then: Callable[[], Any] | None = None) -> None:
        if self.mapping:
            self.failed.emit(EngineError("A run is under way. Let it finish, or cancel it."))
            return
        wanted = self._outputs(out)
        try:
            run = self._command(out, _DRAFT if draft else wanted)
        except EngineError as error:
            self._results.restore()  # after a run that gave way to this one
            self.failed.emit(error)
            return
        job = self._form.state()

        def work(feedback: QgsProcessingFeedback) -> Mapped:
            outputs = superseded.keeping_earlier(out, partial(run, feedback), wanted)["outputs"]
            stale = [name for kind, name in FILES.items() if kind not in outputs and (out / name).exists()]
            return Mapped(Path(outputs["gpkg"]), stale, job)

        self._background.stop()
        self._results.release(out)
        self.mapping = True
        self._background.start("Starting the engine", work, partial(self._end, then))
        self.state_changed.emit()

    def _command(self, out: Path, kinds: Collection[str]) -> Callable[[QgsProcessingFeedback], dict[str, Any]]:
        if out == self._demo:
            options = [f"--out={out}", f"--decisions={out / decisions.FILE_NAME}", f"--only={','.join(kinds)}"]
            return partial(run_engine, ["demo", *options])
        self._form.take_up_decisions()
        return partial(self._form.job("map", kinds).run, out=str(out))

    def _end(self, then: Callable[[], Any] | None, mapped: Mapped | None, error: EngineError | None) -> None:
        self.mapping = False
        if self._discarding:
            return
        if mapped:
            self._job = mapped.job
            self.mapped.emit(mapped)
            self.compare_with(superseded.earlier_result(mapped.path.parent))
        else:
            self._results.restore()
            if error:
                self.failed.emit(error)
            else:
                self.cancelled.emit()
        self.state_changed.emit()
        if mapped and then:
            then()

    def _end_comparison(self, changes: Changes | None, error: EngineError | None) -> None:
        if error and not self._discarding:
            self.failed.emit(error)
        elif changes and not self._discarding:
            self._results.show_changes(changes)
