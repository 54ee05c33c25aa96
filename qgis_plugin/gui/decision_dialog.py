"""The dialog in which a decision gets its figures and its reason."""

from __future__ import annotations

import datetime
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field, replace
from typing import TYPE_CHECKING

from qgis.core import QgsSettings
from qgis.PyQt.QtWidgets import QComboBox, QLineEdit, QWidget

from ..decisions import Entry, Kind, Values
from ..engine import Result
from ..errors import PluginError
from ..results import wording
from ..results.corridor import Corridor
from . import typed
from .widgets import FormDialog, lines_label

if TYPE_CHECKING:
    from .deciding import Deciding

WORKING = "Working out the effect…"
_BY = "cbr_corridor/decided_by"
_CHAINAGES = ("at", "from", "to")
_TRIED = (Kind.BOUNDARY, Kind.ADOPT, Kind.TREAT)  # The others need a new fit, or move no figure.


@dataclass(frozen=True)
class Proposal:
    """A decision before it has its reason. `fixed` goes into the file as it is; `asked` is offered for typing over.

    A `strip` among `fixed`, and a key that has `choices`, are chosen from a list. `title` is that of the menu entry and
    of the Undo button, and may name the `{length}` as it is typed.
    """

    kind: Kind
    title: str
    context: str
    fixed: Values
    asked: Mapping[str, str] = field(default_factory=dict)
    choices: Mapping[str, Sequence[str]] = field(default_factory=dict)

    def name(self, values: Values | None = None) -> str:
        """The title, with the figures as they are offered or as they were typed."""
        values = {**self.fixed, **self.asked, **(values or {})}
        length = f"{values.get('from')} to {values.get('to')}" if "from" in values else str(values.get("at"))
        length += f" ({values['strip']})" if values.get("strip") else ""
        return self.title.replace("{length}", length) if self.asked else self.title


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

    def accept(self) -> None:
        try:
            entry = self._entry()
            entries = signed([entry], self.reason.text(), self.by.text())
            self._deciding.apply(entries, self._proposal.name(entry.values))
        except PluginError as error:
            self.refuse(str(error))
        else:
            super().accept()

    def _add_list(self, corridor: Corridor, key: str, entries: Sequence[str], chosen: str, blank: str) -> None:
        box = self.lists[key] = QComboBox()
        for each in entries:
            box.addItem(each or blank, each)
        box.setCurrentIndex(max(box.findData(chosen), 0))
        box.currentIndexChanged.connect(self._try)
        self.form.addRow(typed.label(corridor, key), box)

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
        """The figure that it replaces is the engine's, and so is the one that the sheets will print."""
        same = [each for each in trial["decisions"] if each["kind"] == self._proposal.kind.value] if trial else []
        replaced = max(same, key=lambda each: each["entry"])["replaced"] if same else ""
        self.effect.setText(wording.joined([replaced and f"In place of {replaced}.", effect], " "))
