"""Making decisions: the right-click menus, the dialog that asks for figures and a reason, trials, and undo."""

from __future__ import annotations

import datetime
from collections.abc import Callable, Sequence
from dataclasses import replace
from functools import partial

from qgis.core import QgsSettings
from qgis.PyQt.QtCore import QObject, QPoint, Qt, QTimer, pyqtSignal
from qgis.PyQt.QtWidgets import QComboBox, QLineEdit, QMenu, QWidget

from .. import decisions
from ..decisions import Edit, Entry, Kind
from ..engine import Result
from ..errors import PluginError
from ..results import Results, wording
from ..results.corridor import Corridor, Pick
from ..results.geopackage import Record
from . import proposals, typed
from .proposals import Proposal
from .runs import Runs
from .widgets import FormDialog, Messages, lines_label, menu_text, refill

_PAUSE = 150  # milliseconds without an edit before a trial
Tried = Callable[["Result | None", str], None]
"""Called with the figures of a trial, or with none if it failed, and with a sentence on either."""
WORKING = "Working out the effect…"
_BY = "cbr_corridor/decided_by"
_CHAINAGES = ("at", "from", "to")
_TRIED = (Kind.BOUNDARY, Kind.ADOPT, Kind.TREAT)  # The others need a new fit, or move no figure.


class Deciding(QObject):
    """Edits the decisions file. Each edit is followed by a run, so what is shown is the engine's reading of it."""

    history_changed = pyqtSignal(str)
    """The name of what Undo would take back, or nothing."""

    def __init__(self, results: Results, runs: Runs, messages: Messages, window: QWidget, parent: QObject) -> None:
        super().__init__(parent)
        self._results, self._runs, self._messages, self._window = results, runs, messages, window
        self._edits: list[Edit] = []
        self._trials: dict[Tried, Sequence[Entry]] = {}
        self._timer = QTimer(self, singleShot=True, interval=_PAUSE, timeout=self._start_trial)
        results.changed.connect(self._forget_other_jobs)

    def corridor(self) -> Corridor:
        """The result that decisions are made on. Raises PluginError if there is none, or its job is unknown."""
        self._runs.decisions_file()
        if self._results.corridor is None:
            raise PluginError("There is no result to decide on.")
        return self._results.corridor

    def fill_menu(self, pick: Pick, menu: QMenu) -> None:
        """Add what can be decided about something."""
        corridor = self._results.corridor
        if corridor is None:
            return
        if pick.table == "decisions" and pick.row:
            self._offer(menu, "Withdraw this decision", partial(self._withdraw, pick.row))
        for propose in (proposals.rejections, proposals.designs, proposals.acceptances):
            menu.addSeparator()
            for proposal in propose(corridor, pick):
                self._offer(menu, f"{proposal.name()}…", partial(self.ask, proposal))
        if self._edits:
            menu.addSeparator()
            self._offer(menu, f"Undo: {self._edits[-1].name}", self.undo)

    def show_menu(self, pick: Pick, at: QPoint) -> None:
        """Pop up the menu of `fill_menu`, unless it is empty."""
        menu = QMenu(self._window)
        menu.setAttribute(Qt.WidgetAttribute.WA_DeleteOnClose)
        self.fill_menu(pick, menu)
        if menu.isEmpty():
            menu.deleteLater()
        else:
            menu.popup(at)

    def move_boundary(self, section: Record, distance: float) -> None:
        """Ask for the reason that the start of a section was dragged."""
        if self._results.corridor:
            self.ask(proposals.moved_boundary(self._results.corridor, section, distance))

    def ask(self, proposal: Proposal) -> None:
        """Open the dialog of a decision."""
        with self._messages.reporting():
            DecisionDialog(self.corridor(), proposal, self, self._window).open()

    def apply(self, entries: Sequence[Entry], name: str) -> None:
        """Write decisions as one edit, and show their effect. Raises PluginError."""
        self._edits.append(decisions.save(self._edited(entries, name)))
        self._announce()
        self._runs.renew(draft=True)

    def try_out(self, entries: Sequence[Entry], tried: Tried) -> None:
        """Work out the effect of decisions without writing them. A later call with the same `tried` replaces this."""
        self._trials[tried] = [replace(each, values={**each.values, "reason": "(your reason)"}) for each in entries]
        self._timer.start()

    def drop_trial(self, tried: Tried) -> None:
        """Cancel the trial that `tried` is waiting for."""
        self._trials.pop(tried, None)

    def undo(self) -> None:
        """Take back the last edit."""
        if not self._edits:
            return
        edit = self._edits.pop()
        self._announce()
        with self._messages.reporting():
            decisions.undo(edit)
            self._runs.renew(draft=True)

    def _edited(self, entries: Sequence[Entry], name: str = "") -> Edit:
        corridor, path = self.corridor(), self._runs.decisions_file()
        entries = entries if any(each.earlier for each in entries) else typed.reconciled(corridor, entries)
        # Entries are counted, so the count must be of the file as it is now.
        if any(each.earlier for each in entries) and not corridor.file.was_made_from(path):
            raise PluginError("The decisions have changed since this result. Let it be renewed, and try again.")
        return decisions.edited(path, entries, name)

    def _withdraw(self, decision: Record) -> None:
        with self._messages.reporting():
            self.apply([Entry(Kind(decision["kind"]), {}, int(decision["entry"]))], "Withdraw a decision")

    def _start_trial(self) -> None:
        if self._runs.trying.busy or self._runs.mapping:  # To stop either would lose the fit.
            self._timer.start()
        elif self._trials:
            tried, entries = next(reversed(self._trials.items()))
            try:
                work = self._runs.trial(self._edited(entries).after)
            except PluginError as error:
                self._end_trial(tried, entries, None, error)
            else:
                self._runs.trying.start("", work, partial(self._end_trial, tried, entries))

    def _end_trial(self, tried: Tried, entries: Sequence[Entry], trial: Result | None, error: Exception | None) -> None:
        corridor = self._results.corridor
        if self._trials.get(tried) is entries:
            del self._trials[tried]
            tried(trial, wording.totals(corridor, trial["totals"]) if trial and corridor else str(error or ""))
        if self._trials:
            self._timer.start()

    def _forget_other_jobs(self) -> None:
        try:
            path = self._runs.decisions_file()
        except PluginError:
            path = None
        self._edits = [each for each in self._edits if each.path == path]
        self._announce()

    def _announce(self) -> None:
        self.history_changed.emit(self._edits[-1].name if self._edits else "")

    @staticmethod
    def _offer(menu: QMenu, text: str, chosen: Callable[[], None]) -> None:
        menu.addAction(menu_text(text)).triggered.connect(lambda: chosen())


def signed(entries: Sequence[Entry], reason: str, by: str) -> list[Entry]:
    """The entries with their reason, their author and today's date. The author is remembered."""
    if not reason.strip():
        raise PluginError("Give a reason. It is printed beside the decision.")
    QgsSettings().setValue(_BY, by.strip())
    signature = {"reason": reason.strip(), "by": by.strip(), "date": datetime.date.today().isoformat()}
    return [replace(each, values={**each.values, **signature}) for each in entries]


def author_field() -> QLineEdit:
    """A field for who decides."""
    return QLineEdit(QgsSettings().value(_BY, "", type=str))


class DecisionDialog(FormDialog):
    """Asks for a proposal's figures and reason, and shows its effect on the cost as they are typed."""

    def __init__(self, corridor: Corridor, proposal: Proposal, deciding: Deciding, parent: QWidget) -> None:
        super().__init__(proposal.name(), proposal.context, parent)
        self._proposal, self._deciding = proposal, deciding
        self.fields: dict[str, QLineEdit] = {}
        self.lists: dict[str, QComboBox] = {}
        self.reason, self.by = QLineEdit(placeholderText="Printed on the sheets"), author_field()
        self.effect = lines_label(3)
        for key, text in proposal.asked.items():
            if key in proposal.choices:
                self._add_list(corridor, key, proposal.choices[key], text, "Any")
            else:
                self.fields[key] = QLineEdit(text, placeholderText="By the design" * (key == "thickness"))
                self.fields[key].textChanged.connect(self._try)
                self.form.addRow(typed.label(corridor, key), self.fields[key])
        if "strip" in proposal.fixed and len(corridor.strips) > 1:
            strips = ("", *corridor.strips_of(str(proposal.fixed["route"])))
            self._add_list(corridor, "strip", strips, str(proposal.fixed["strip"]), "Every strip")
        self.form.addRow("Reason", self.reason)
        self.form.addRow("By", self.by)
        if proposal.kind in _TRIED:
            self.form.addRow(self.effect)
        first = self.fields.get("cbr") or self.fields.get("depth") or self.reason
        first.setFocus()
        first.selectAll()
        self.finished.connect(lambda: deciding.drop_trial(self._show_effect))
        self._try()

    def confirm(self) -> None:
        entry = self._entry()
        self._deciding.apply(signed([entry], self.reason.text(), self.by.text()), self._proposal.name(entry.values))

    def _add_list(self, corridor: Corridor, key: str, entries: Sequence[str], chosen: str, blank: str) -> None:
        self.lists[key] = refill(QComboBox(), {each: each or blank for each in entries}, chosen)
        self.lists[key].currentIndexChanged.connect(self._try)
        self.form.addRow(typed.label(corridor, key), self.lists[key])

    def _entry(self) -> Entry:
        corridor = self._deciding.corridor()
        values = {**self._proposal.fixed, **{key: box.currentData() for key, box in self.lists.items()}}
        distances = {}
        for key, box in self.fields.items():
            if key in _CHAINAGES:
                values[key], distances[key] = typed.chainage(corridor, str(values["route"]), key, box.text())
            elif key == "thickness" and (values["kind"] == "none" or not box.text().strip()):
                values[key] = ""
            else:
                values[key] = typed.figure(corridor, key, box.text())
        if "from" in distances and distances["from"][0] >= distances["to"][-1]:
            raise PluginError("From must come before To.")
        return Entry(self._proposal.kind, values)

    def _try(self) -> None:
        if self._proposal.kind in _TRIED:
            self.effect.clear()
            try:
                entry = self._entry()
                self.setWindowTitle(self._proposal.name(entry.values))
                self._deciding.try_out([entry], self._show_effect)
                self.effect.setText(WORKING)
            except PluginError:  # It is still being typed.
                self._deciding.drop_trial(self._show_effect)

    def _show_effect(self, trial: Result | None, effect: str) -> None:
        """Show the trial's cost, after the figure that the decision would replace, as the sheets will print it."""
        same = [each for each in trial["decisions"] if each["kind"] == self._proposal.kind.value] if trial else []
        replaced = max(same, key=lambda each: each["entry"])["replaced"] if same else ""
        self.effect.setText(wording.joined([replaced and f"In place of {replaced}.", effect], " "))
