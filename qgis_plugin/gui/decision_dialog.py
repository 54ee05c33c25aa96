"""The dialog in which a decision gets its figures and its reason."""

from __future__ import annotations

import datetime
import math
from collections.abc import Callable, Mapping
from dataclasses import dataclass, field

from qgis.core import QgsSettings
from qgis.PyQt.QtCore import Qt
from qgis.PyQt.QtWidgets import QComboBox, QDialog, QDialogButtonBox, QFormLayout, QLineEdit, QWidget

from ..decisions import DecisionError, Kind
from ..results.corridor import Corridor
from .widgets import fault_label, plain_label, with_decimal_point

_BY = "cbr_corridor/decided_by"
_CHAINAGES = {"at": "Chainage", "from": "From", "to": "To"}
_LIMITS = {"cbr": (0.05, 100.0), "depth": (0.05, 30.0)}  # the engine's

Values = dict[str, "str | float"]


@dataclass(frozen=True)
class Proposal:
    """A decision before it has its reason. `fixed` goes into the file as it is; `asked` is offered for typing over.

    A `strip` among `fixed` can be changed from a list. The title is that of the menu entry, and of the Undo button.
    """

    kind: Kind
    title: str
    context: str
    fixed: Mapping[str, str | float]
    asked: Mapping[str, str] = field(default_factory=dict)


class DecisionDialog(QDialog):
    """It stays open until `record` has taken the decision without a DecisionError, so nothing typed is lost."""

    def __init__(
        self, corridor: Corridor, proposal: Proposal, record: Callable[[Values], None], parent: QWidget
    ) -> None:
        super().__init__(parent)
        self.setWindowTitle(proposal.title)
        self.setAttribute(Qt.WidgetAttribute.WA_DeleteOnClose)
        self.setMinimumWidth(26 * self.fontMetrics().height())
        self._proposal, self._record = proposal, record
        self._notation, self._depth = corridor.notation, corridor.units["depth"]
        self._profile = corridor.profile(str(proposal.fixed["route"])) if proposal.asked else None
        self._labels = {**_CHAINAGES, "cbr": "Design CBR (%)", "depth": f"Depth to dig out ({self._depth.symbol})"}
        self.fields = {name: QLineEdit(text) for name, text in proposal.asked.items()}
        self.strips, self.reason = QComboBox(), QLineEdit()
        self.reason.setPlaceholderText("Printed on the sheets")
        self.by = QLineEdit(QgsSettings().value(_BY, "", type=str))
        self.fault = fault_label()
        choices = QDialogButtonBox.StandardButton
        buttons = QDialogButtonBox(choices.Ok | choices.Cancel)
        buttons.accepted.connect(self.accept)
        buttons.rejected.connect(self.reject)

        form = QFormLayout(self)
        form.addRow(plain_label(proposal.context))
        for name, each in self.fields.items():
            form.addRow(self._labels[name], each)
        if "strip" in proposal.fixed and len(corridor.strips) > 1:
            for strip in ("", *corridor.strips_of(str(proposal.fixed["route"]))):
                self.strips.addItem(strip or "Every strip", strip)
            self.strips.setCurrentIndex(self.strips.findData(proposal.fixed["strip"]))
            form.addRow("Strip", self.strips)
        form.addRow("Reason", self.reason)
        form.addRow("By", self.by)
        form.addRow(self.fault)
        form.addRow(buttons)
        first = self.fields.get("cbr") or self.fields.get("depth") or self.reason
        first.setFocus()
        first.selectAll()

    def accept(self) -> None:
        try:
            self._record(self._values())
        except DecisionError as error:
            self.fault.setText(str(error))
            self.fault.show()
            self.adjustSize()
            return
        QgsSettings().setValue(_BY, self.by.text().strip())
        super().accept()

    def _values(self) -> Values:
        metres = {name: self._chainage(name) for name in self.fields if name in _CHAINAGES}
        if "from" in metres and self._distances(metres["from"])[0] >= self._distances(metres["to"])[-1]:
            raise DecisionError("From must come before To.")
        values: Values = {name: self._notation.format(each) for name, each in metres.items()}
        values.update({name: self._number(name) for name in self.fields if name not in _CHAINAGES})
        values.update(self._proposal.fixed)
        if self.strips.count():
            values["strip"] = self.strips.currentData()
        if not self.reason.text().strip():
            self.reason.setFocus()
            raise DecisionError("Give a reason. It is printed beside the decision.")
        signed = {"reason": self.reason.text(), "by": self.by.text(), "date": datetime.date.today().isoformat()}
        return {**values, **{name: text.strip() for name, text in signed.items()}}

    def _distances(self, chainage: float) -> list[float]:
        return self._profile.distances_shown_as(chainage, self._notation) if self._profile else []

    def _chainage(self, name: str) -> float:
        text = self.fields[name].text()
        metres = self._notation.parse(text)
        if metres is None:
            raise DecisionError(f"{self._labels[name]} is '{text}'. Write it like {self._proposal.asked[name]}.")
        if self._profile and not self._distances(metres):
            raise DecisionError(self._profile.why_absent(metres, self._notation))
        return metres

    def _number(self, name: str) -> float:
        size = self._depth.size if name == "depth" else 1.0
        try:
            number = float(with_decimal_point(self.fields[name].text())) * size
        except ValueError:
            number = math.nan
        low, high = _LIMITS[name]
        if not low <= number <= high:
            raise DecisionError(f"{self._labels[name]} must be a number from {low / size:.2g} to {high / size:.0f}.")
        return number
