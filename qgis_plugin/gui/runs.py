"""Mapping a job in the background, in an engine that keeps its fit: to show it, to write its files, or as a trial."""

from __future__ import annotations

import shutil
import tempfile
from collections.abc import Callable, Collection, Mapping, Sequence
from dataclasses import dataclass
from functools import partial
from pathlib import Path
from typing import Any

from qgis.core import QgsProcessingFeedback, QgsProcessingUtils, QgsProject
from qgis.PyQt.QtCore import QObject, pyqtSignal

from .. import decisions
from ..description import FILES, FOLDER
from ..engine import KeptEngine, Result
from ..errors import PluginError
from ..inputs import Job
from ..results import Results, earlier
from ..results.earlier import Changes, compare
from .background import Background, Work
from .job_form import JobForm

_DRAFT = ("gpkg",)
_DEMO_SAMPLES = ("samples.csv", "logs.csv", "borrow_areas.csv")
_OTHER_JOB = (
    "A decision maps the job again, and this result was not made from the Job tab. "
    "Choose its samples, alignment and output folder there, and press Map CBR."
)


@dataclass(frozen=True)
class Mapped:
    """A run that succeeded. `stale` names outputs of an earlier design that are still in its folder."""

    outputs: Mapping[str, str]
    stale: Sequence[str]
    job: Mapping[str, Any]
    """The form's state at its start."""


@dataclass(frozen=True)
class _Request:
    out: Path
    draft: bool
    then: Callable[[Mapped], Any] | None = None


class Runs(QObject):
    """The job is the form's, or the demo while that is the result which is shown."""

    failed = pyqtSignal(object)
    """An PluginError."""
    cancelled = pyqtSignal()
    mapped = pyqtSignal(object)
    state_changed = pyqtSignal()
    """`mapping`, `outdated` or `stale` may have changed."""

    def __init__(self, project: QgsProject, results: Results, form: JobForm, background: Background) -> None:
        super().__init__(background)
        self.comparing, self.trying = Background(), Background(visible=False)
        self._results, self._form, self._background = results, form, background
        self._engine = KeptEngine()
        self._demo = Path(QgsProcessingUtils.tempFolder(), "CBR demo")
        self._scratch = Path(tempfile.mkdtemp(dir=QgsProcessingUtils.tempFolder()))
        self._running: _Request | None = None
        self._waiting: _Request | None = None
        self._job: Mapping[str, Any] | None = None
        results.changed.connect(self.state_changed)
        results.releasing.connect(self.comparing.stop)
        form.edited.connect(self.state_changed)
        project.cleared.connect(self._leave_project)

    @property
    def mapping(self) -> bool:
        """Whether a run is under way."""
        return self._running is not None

    @property
    def outdated(self) -> bool:
        """Whether the job, or one of its files, has been edited since the result that is shown."""
        corridor, out = self._results.corridor, self.folder()
        if corridor is None or out is None:
            return False
        files = [out / decisions.FILE_NAME] if out == self._demo else self._form.small_files()
        edited = out != self._demo and self._job is not None and self._job != self._form.state()
        return edited or not all(map(corridor.file.was_made_from, files))

    @property
    def stale(self) -> bool:
        """Whether the sheets and the report are behind the job, or have not been written."""
        corridor, out = self._results.corridor, self.folder()
        return bool(corridor and out and (self.outdated or not all(map(corridor.file.wrote, self._outputs(out)))))

    def folder(self) -> Path | None:
        """The folder of the result that is shown, if its job is known."""
        corridor, out = self._results.corridor, self._form.out() if self._form.samples.sources else None
        folders = [
            each for each in (self._demo, out) if corridor and each and each.resolve() == corridor.path.parent.resolve()
        ]
        return folders[0] if folders else None

    def decisions_file(self) -> Path:
        """The file for decisions on the result that is shown, which may not exist yet. Raises PluginError."""
        out = self.folder()
        if out is None:
            raise PluginError(_OTHER_JOB)
        return (out != self._demo and self._form.decisions_file()) or out / decisions.FILE_NAME

    def map_job(self, out: Path) -> None:
        """Map the form's job. Sheets wait until they are asked for, but those that are up to date are kept so."""
        self._start(_Request(out, draft=self.folder() != out or self.stale))

    def map_demo(self) -> None:
        """Map the simulated road. The form is left alone, so none of the demo's settings reach a real job."""
        files = FOLDER / "engine" / "source" / "sample_data"
        shutil.copytree(files, self._demo / "inputs", dirs_exist_ok=True, ignore=shutil.ignore_patterns("*.py"))
        shutil.copy(files / decisions.FILE_NAME, self._demo)
        self._start(_Request(self._demo, draft=True))

    def update(self) -> None:
        """Show the effect of an edit to the job or to its decisions."""
        if out := self.folder():
            self._start(_Request(out, draft=True))

    def write(self, then: Callable[[Mapped], Any] | None = None) -> None:
        """Write every output of the job that is shown."""
        if out := self.folder():
            self._start(_Request(out, draft=False, then=then))

    def trial(self, content: bytes) -> Work:
        """Work that gives the design's figures under this decisions file. Raises PluginError."""
        path, out = self._scratch / self.decisions_file().name, self.folder()
        if out is None:
            raise PluginError(_OTHER_JOB)
        arguments = self._arguments(out, _DRAFT, path)

        def work(feedback: QgsProcessingFeedback) -> Result:
            path.write_bytes(content)
            return self._engine.run(arguments(feedback), feedback, trial=True)

        return work

    def compare_with(self, old: Path | None) -> None:
        """Find the changes from another result to the one that is shown."""
        corridor = self._results.corridor
        if corridor and old:
            self.comparing.start("Comparing", partial(compare, old, corridor.file.path), self._end_comparison)

    def stop(self) -> None:
        """End any work without a word, and the engine with it."""
        self._running = self._waiting = None
        for each in (self._background, self.comparing, self.trying):
            each.stop()
        self._engine.close()
        self.state_changed.emit()

    def _leave_project(self) -> None:
        """A run belongs to its project, and must not put its layers in the next."""
        self._job = None
        self.stop()

    def _outputs(self, out: Path) -> Collection[str]:
        return FILES if out == self._demo else self._form.outputs()

    def _start(self, request: _Request) -> None:
        before = self._waiting or self._running
        if before and before.out != request.out:
            self.failed.emit(PluginError("A run is under way. Let it finish, or cancel it."))
        elif before:
            # To stop the run would lose the fit. It lacks this change, so what was to follow it must wait too.
            self._waiting = _Request(request.out, request.draft and before.draft, request.then or before.then)
        else:
            self._run(request)

    def _run(self, request: _Request) -> None:
        out = request.out
        kinds = _DRAFT if request.draft else self._outputs(out)
        if out != self._demo:
            self._form.take_up_decisions()
        try:
            arguments = self._arguments(out, kinds)
        except PluginError as error:
            self.failed.emit(error)
            return
        job = self._form.state()

        def work(feedback: QgsProcessingFeedback) -> Mapped:
            run = partial(earlier.unless_cancelled, out, partial(self._engine.run, arguments(feedback), feedback))
            done = earlier.keeping_earlier(out, run, kinds)
            return Mapped(done["outputs"], done["stale"], job)

        self._background.stop()
        self._results.release(out)
        self._running = request
        self._background.start("Designing" if request.draft else "Writing the outputs", work, self._end)
        self.state_changed.emit()

    def _arguments(self, out: Path, kinds: Collection[str], trial: Path | None = None) -> Work:
        """The layers are taken as they stand now. The command line is made later, off the main thread."""
        values: dict[str, Any] = {"only": [] if len(kinds) == len(FILES) else sorted(kinds)}
        values.update({"decisions": str(trial), "next_tests": 0} if trial else {})
        if out != self._demo:
            return partial(self._form.job("map", **values).arguments, self._scratch, out=str(out))
        inputs = out / "inputs"
        values.setdefault("decisions", str(out / decisions.FILE_NAME))
        job = Job("map", [str(inputs / name) for name in _DEMO_SAMPLES], str(inputs / "alignment.geojson"), values)
        return partial(job.arguments, self._scratch, out=str(out), config=str(inputs / "settings.toml"))

    def _end(self, mapped: Mapped | None, error: PluginError | None) -> None:
        request, waiting, self._running, self._waiting = self._running, self._waiting, None, None
        if request is None:
            return  # It was stopped.
        if mapped:
            self._job = mapped.job
            self.mapped.emit(mapped)
            self._compare_with_baseline(request.out)
        else:
            self._results.restore()
        if waiting and (mapped or error):
            self._run(waiting)
        elif mapped and request.then:
            request.then(mapped)
        elif error:
            self.failed.emit(error)
        elif not mapped:
            self.cancelled.emit()
        self.state_changed.emit()

    def _compare_with_baseline(self, out: Path) -> None:
        """In the kept engine, where it takes a moment. It cannot be cancelled, since that would lose the fit."""
        if old := earlier.baseline(out):
            work = partial(compare, old, out / FILES["gpkg"], QgsProcessingFeedback(), self._engine.run)
            self.comparing.start("Comparing", lambda _: work(), self._end_comparison)

    def _end_comparison(self, changes: Changes | None, error: PluginError | None) -> None:
        if error:
            self.failed.emit(error)
        elif changes:
            self._results.show_changes(changes)
