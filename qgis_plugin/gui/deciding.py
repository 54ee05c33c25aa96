"""Making decisions: the entries of the right-click menus, the edit to the decisions file, and undo."""

from __future__ import annotations

from collections.abc import Callable
from functools import partial

from qgis.PyQt.QtCore import QObject, QPoint, Qt, pyqtSignal
from qgis.PyQt.QtWidgets import QMenu, QWidget

from .. import decisions
from ..decisions import DecisionError, Edit, Kind
from ..results import Results
from ..results.corridor import Corridor
from ..results.geopackage import Record
from . import proposals
from .decision_dialog import DecisionDialog, Proposal, Values
from .pick import Pick
from .runs import Runs
from .widgets import menu_text


class Deciding(QObject):
    """Every edit is followed by a run, so what is shown is always the engine's reading of the file."""

    failed = pyqtSignal(str)
    history_changed = pyqtSignal(str)
    """The name of what Undo would take back, or nothing."""

    def __init__(self, results: Results, runs: Runs, window: QWidget, parent: QObject) -> None:
        super().__init__(parent)
        self._results, self._runs, self._window = results, runs, window
        self._edits: list[Edit] = []
        results.changed.connect(self._forget_other_jobs)

    def fill_menu(self, pick: Pick, menu: QMenu) -> None:
        """Add what can be decided about something."""
        corridor = self._results.corridor
        if corridor is None:
            return
        if pick.decision:
            self._offer(menu, "Withdraw this decision", partial(self._withdraw, corridor, pick.decision))
        for group in (proposals.rejections(corridor, pick), proposals.designs(corridor, pick)):
            menu.addSeparator()
            for proposal in group:
                self._offer(menu, f"{proposal.title}…", partial(self.ask, proposal))
        if self._edits:
            menu.addSeparator()
            self._offer(menu, f"Undo: {self._edits[-1].name}", self.undo)

    def show_menu(self, pick: Pick, at: QPoint) -> None:
        """Pop up a menu of it."""
        menu = QMenu(self._window)
        menu.setAttribute(Qt.WidgetAttribute.WA_DeleteOnClose)
        self.fill_menu(pick, menu)
        if menu.isEmpty():
            menu.deleteLater()
        else:
            menu.popup(at)

    def move_boundary(self, before: Record, after: Record, distance: float) -> None:
        """Ask for the reason of a boundary that was dragged."""
        if "adopted" in (before.get("basis"), after.get("basis")):
            self.failed.emit("That is the end of an adopted length. Right-click it, and adopt it again with new ends.")
        elif self._results.corridor:
            self.ask(proposals.moved_boundary(self._results.corridor, after, distance))

    def ask(self, proposal: Proposal) -> None:
        """Open the dialog of a decision."""
        try:
            self._runs.decisions_file()
        except DecisionError as error:
            self.failed.emit(str(error))
            return
        if self._results.corridor:
            DecisionDialog(self._results.corridor, proposal, partial(self._record, proposal), self._window).open()

    def undo(self) -> None:
        """Take back the last edit."""
        if not self._edits:
            return
        edit = self._edits.pop()
        self._announce()
        try:
            decisions.undo(edit)
        except DecisionError as error:
            self.failed.emit(str(error))
            return
        self._runs.apply_decisions()

    def _record(self, proposal: Proposal, values: Values) -> None:
        self._apply(decisions.add(self._runs.decisions_file(), proposal.kind, values, proposal.title))

    def _withdraw(self, corridor: Corridor, decision: Record) -> None:
        try:
            path = self._runs.decisions_file()
            # Entries are counted, so the count must be of the file as it is now.
            if not corridor.file.was_made_from(decisions.checksum(path)):
                raise DecisionError("The decisions have changed since this result. Let it be renewed, and try again.")
            self._apply(decisions.withdraw(path, Kind(decision["kind"]), int(decision["entry"]), "Withdraw a decision"))
        except DecisionError as error:
            self.failed.emit(str(error))

    def _apply(self, edit: Edit) -> None:
        self._edits.append(edit)
        self._announce()
        self._runs.apply_decisions()

    def _forget_other_jobs(self) -> None:
        try:
            path = self._runs.decisions_file()
        except DecisionError:
            path = None
        self._edits = [each for each in self._edits if each.path == path]
        self._announce()

    def _announce(self) -> None:
        self.history_changed.emit(self._edits[-1].name if self._edits else "")

    @staticmethod
    def _offer(menu: QMenu, text: str, chosen: Callable[[], None]) -> None:
        menu.addAction(menu_text(text)).triggered.connect(lambda: chosen())
