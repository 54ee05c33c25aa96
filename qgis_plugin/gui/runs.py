"""Mapping a job in the background, in an engine that keeps its fit: to show it, to write its files, or as a trial."""

from __future__ import annotations

import shutil
import tempfile
from collections.abc import Callable
from functools import partial
from pathlib import Path
from typing import Any, NamedTuple

from qgis.core import QgsProcessingFeedback, QgsProcessingUtils, QgsProject
from qgis.PyQt.QtCore import QObject, pyqtSignal

from .. import decisions
from ..description import FILES, FOLDER
from ..engine import KeptEngine, Result, run_engine
from ..errors import PluginError
from ..inputs import Job
from ..results import Results, earlier
from .background import Background, Work
from .job_form import JobForm
from .sources import Source

_DRAFT = ["gpkg"]
_UNCANCELLED = QgsProcessingFeedback()
_DEMO_SAMPLES = ("samples.csv", "logs.csv", "borrow_areas.csv")
_OTHER_JOB = (
    "A decision maps the job again, and this result was not made from the Job tab. "
    "Choose its samples, alignment and output folder there, and press Map CBR."
)


class _Request(NamedTuple):
    form: JobForm
    out: Path
    draft: bool
    """Whether to write only the GeoPackage."""
    then: Callable[[Result], Any] | None = None


class Runs(QObject):
    """The job is the one in the Job tab, or the demo while that is the result which is shown."""

    failed = pyqtSignal(object)
    """A PluginError."""
    cancelled = pyqtSignal()
    mapped = pyqtSignal(object, object)
    """The new GeoPackage, and the names of any outputs of an earlier design that are still beside it."""
    state_changed = pyqtSignal()
    """`mapping`, `outdated` or `stale` may have changed."""

    def __init__(self, project: QgsProject, results: Results, form: JobForm, background: Background) -> None:
        super().__init__(background)
        self.comparing, self.trying = Background(), Background(visible=False)
        self._results, self._form, self._background = results, form, background
        self._demo: JobForm | None = None
        self._engine = KeptEngine()
        self._scratch = Path(tempfile.mkdtemp(dir=QgsProcessingUtils.tempFolder()))
        self._running: _Request | None = None
        self._waiting: _Request | None = None
        results.changed.connect(self.state_changed)
        results.releasing.connect(self.comparing.stop)
        form.edited.connect(self.state_changed)
        project.cleared.connect(self.stop)  # A run must not put its layers in the next project.

    @property
    def mapping(self) -> bool:
        """Whether a run is under way."""
        return self._running is not None

    @property
    def shown(self) -> JobForm | None:
        """The job of the result that is shown, if it is known."""
        corridor = self._results.corridor
        return next((each for each in (self._demo, self._form) if each and corridor and each.made(corridor)), None)

    @property
    def outdated(self) -> bool:
        """Whether the job, or one of its files, has been edited since the result that is shown."""
        corridor, form = self._results.corridor, self.shown
        return bool(corridor and form and form.edited_since(corridor))

    @property
    def stale(self) -> bool:
        """Whether the sheets and the report are behind the job, or have not been written."""
        corridor, form = self._results.corridor, self.shown
        return bool(corridor and form and (self.outdated or not all(map(corridor.file.wrote, form.outputs()))))

    def decisions_file(self) -> Path:
        """The file for decisions on the result that is shown, which may not exist yet. Raises PluginError."""
        form, out = self._known_job()
        return form.decisions_file() or out / decisions.FILE_NAME

    def map_job(self, out: Path) -> None:
        """Map the form's job. Sheets wait until they are asked for, but those that are up to date are kept so."""
        self._start(_Request(self._form, out, draft=self.shown is not self._form or self.stale))

    def map_demo(self) -> None:
        """Map the simulated road. It has a hidden form of its own, so none of its settings reach a real job."""
        out = Path(QgsProcessingUtils.tempFolder(), "CBR demo")
        files, inputs = FOLDER / "engine" / "source" / "sample_data", out / "inputs"
        shutil.copytree(files, inputs, dirs_exist_ok=True, ignore=shutil.ignore_patterns("*.py"))
        shutil.copy(files / decisions.FILE_NAME, out)
        if self._demo is None:
            self._demo = JobForm(QgsProject.instance())
            self._demo.setParent(self._background)
            self._demo.hide()
            self._demo.samples.add([Source(str(inputs / name)) for name in _DEMO_SAMPLES])
            self._demo.alignment.add([Source(str(inputs / "alignment.geojson"))])
            self._demo.config = str(inputs / "settings.toml")
            self._demo.output.setFilePath(str(out))
        self._start(_Request(self._demo, out, draft=True))

    def renew(self, draft: bool, then: Callable[[Result], Any] | None = None) -> None:
        """Map the job that is shown again: as a draft, to see the effect of an edit, or to write every output."""
        if self.shown:
            self._start(_Request(*self._known_job(), draft, then))

    def trial(self, content: bytes) -> Work:
        """Work that gives the design's figures under this decisions file. Raises PluginError."""
        (form, out), path = self._known_job(), self._scratch / self.decisions_file().name
        job = form.job("map", only=_DRAFT, decisions=str(path), next_tests=0)

        def work(feedback: QgsProcessingFeedback) -> Result:
            path.write_bytes(content)
            return self._engine.run(job.arguments(self._scratch, feedback, str(out), form.config), feedback, trial=True)

        return work

    def compare_with(self, old: Path | None, run: Callable[..., Result] = run_engine) -> None:
        """Find the changes from another result to the one that is shown."""
        corridor = self._results.corridor
        if corridor and old:
            work = partial(earlier.compare, old, corridor.file.path, run)
            self.comparing.start("Comparing", work, self._end_comparison)

    def stop(self) -> None:
        """End any work without a word, and the engine with it."""
        self._running = self._waiting = None
        for each in (self._background, self.comparing, self.trying):
            each.stop()
        self._engine.close()
        self.state_changed.emit()

    def _known_job(self) -> tuple[JobForm, Path]:
        if (form := self.shown) and (out := form.out()):
            return form, out
        raise PluginError(_OTHER_JOB)

    def _start(self, request: _Request) -> None:
        before = self._waiting or self._running
        if before and before.out != request.out:
            self.failed.emit(PluginError("A run is under way. Let it finish, or cancel it."))
        elif before:
            # To stop the run would lose the fit. It lacks this change, so what was to follow it must wait too.
            self._waiting = request._replace(draft=request.draft and before.draft, then=request.then or before.then)
        else:
            self._run(request)

    def _run(self, request: _Request) -> None:
        form, out, draft, _ = request
        kinds = _DRAFT if draft else sorted(form.outputs())
        form.take_up_decisions()
        try:
            job = form.job("map", only=[] if len(kinds) == len(FILES) else kinds)
        except PluginError as error:
            self.failed.emit(error)
            return

        def work(feedback: QgsProcessingFeedback) -> Result:
            arguments = job.arguments(self._scratch, feedback, str(out), form.config)
            return earlier.keeping_earlier(out, partial(self._engine.run, arguments, feedback), kinds)

        self._background.stop()
        self._results.release(out)
        self._running = request
        text = "Designing" if draft else "Writing the outputs"
        self._background.start(text, work, partial(self._end, form.state(), job))
        self.state_changed.emit()

    def _end(self, state: dict[str, Any], job: Job, mapped: Result | None, error: PluginError | None) -> None:
        request, waiting, self._running, self._waiting = self._running, self._waiting, None, None
        if request is None:
            return  # It was stopped.
        if mapped:
            request.form.note_mapped(state, job)
            self.mapped.emit(Path(mapped["outputs"]["gpkg"]), mapped["stale"])
            # In the kept engine, where it takes a moment. It cannot be cancelled, since that would lose the fit.
            self.compare_with(earlier.baseline(request.out), lambda line, _: self._engine.run(line, _UNCANCELLED))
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

    def _end_comparison(self, changes: earlier.Changes | None, error: PluginError | None) -> None:
        if error:
            self.failed.emit(error)
        elif changes:
            self._results.show_changes(changes)
