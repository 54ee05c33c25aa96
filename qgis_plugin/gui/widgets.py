"""Small pieces that several panels share."""

from __future__ import annotations

import html
import re
from collections.abc import Callable, Iterable, Iterator, Mapping
from contextlib import contextmanager
from typing import Any

from qgis.core import Qgis, QgsApplication
from qgis.gui import QgsMessageBar
from qgis.PyQt.QtCore import QSignalBlocker, Qt
from qgis.PyQt.QtGui import QWheelEvent
from qgis.PyQt.QtWidgets import (
    QBoxLayout,
    QComboBox,
    QDialog,
    QDialogButtonBox,
    QFormLayout,
    QLabel,
    QPushButton,
    QSizePolicy,
    QTextBrowser,
    QToolButton,
    QWidget,
)

from ..description import NAME, PALETTE
from ..errors import PluginError

LEVEL = Qgis.MessageLevel


def plain_label(text: str = "") -> QLabel:
    """A wrapped label that never reads its text as markup, since it may hold the user's names."""
    label = QLabel(text, textFormat=Qt.TextFormat.PlainText, wordWrap=True)
    label.setTextInteractionFlags(Qt.TextInteractionFlag.TextSelectableByMouse)
    return label


def lines_label(lines: int) -> QLabel:
    """A label with a size of its own, so that nothing around it moves as its text changes."""
    label = plain_label()
    label.setSizePolicy(QSizePolicy.Policy.Ignored, QSizePolicy.Policy.Fixed)
    label.setFixedHeight(lines * label.fontMetrics().lineSpacing() + 2)
    label.setAlignment(Qt.AlignmentFlag.AlignTop)
    return label


def fault_label() -> QLabel:
    """A label for what went wrong, hidden until something has."""
    label = plain_label()
    say(label, "", fault=True)
    label.hide()
    return label


def say(label: QLabel, text: str, fault: bool = False) -> None:
    """Set a label's text, in red if it is a fault. A label may cut it short, so its tooltip has it all."""
    label.setText(text)
    label.setToolTip(paragraphs([text] if text else []))
    label.setStyleSheet(f"color: {PALETTE['THRESHOLD']}" if fault else "")


class TextBox(QTextBrowser):
    """A box for `paragraphs`, which it sets close together."""

    def __init__(self) -> None:
        super().__init__()
        self.document().setDefaultStyleSheet("p { margin: 4px 0 }")


class Messages:
    """The plugin's one line in QGIS's message bar."""

    def __init__(self, bar: QgsMessageBar) -> None:
        self.bar, self.failed = bar, False

    def say(self, text: str, level: Any = LEVEL.Critical, seconds: int = 0) -> None:
        """Show a message in place of the last, which no longer applies. By default it is a failure, and stays."""
        for item in self.bar.items():
            if item.title() == NAME:
                self.bar.popWidget(item)
        self.failed = level == LEVEL.Critical
        if text:
            self.bar.pushMessage(NAME, html.escape(text, quote=False), level, seconds)

    @contextmanager
    def reporting(self, level: Any = LEVEL.Critical, seconds: int = 0) -> Iterator[None]:
        """A PluginError ends the block, and is shown."""
        try:
            yield
        except PluginError as error:
            self.say(str(error), level, seconds)


def paragraphs(sentences: Iterable[str]) -> str:
    """Plain sentences as markup, for a tooltip or a text box."""
    return "".join(f"<p>{html.escape(sentence)}</p>" for sentence in sentences)


def button(text: str, clicked: Callable[[], Any] | None = None, tip: str = "") -> QPushButton:
    """A push button."""
    made = QPushButton(text, toolTip=tip)
    if clicked:
        made.clicked.connect(lambda: clicked())
    return made


def icon_button(theme_icon: str, tip: str, clicked: Callable[[], Any]) -> QToolButton:
    """A small button with one of QGIS's icons."""
    made = QToolButton(icon=QgsApplication.getThemeIcon(theme_icon), toolTip=tip, autoRaise=True)
    made.clicked.connect(lambda: clicked())
    return made


def list_of(tip: str) -> QComboBox:
    """A drop-down list as wide as its entries."""
    return QComboBox(toolTip=tip, sizeAdjustPolicy=QComboBox.SizeAdjustPolicy.AdjustToContents)


def refill(box: QComboBox, labels: Mapping[str, str], otherwise: str | None = "") -> QComboBox:
    """Give a list these values and their labels, with no signal. The choice stays if it is among them."""
    chosen = box.currentData() if box.currentData() in labels else otherwise
    with QSignalBlocker(box):
        box.clear()
        for value, label in labels.items():
            box.addItem(label, value)
        box.setCurrentIndex(max(box.findData(chosen), 0))
    return box


def menu_text(text: str) -> str:
    """A user's text for a menu, where & would underline a letter."""
    return " ".join(text.split()).replace("&", "&&")


def with_decimal_point(text: str) -> str:
    """A typed number with a point for its decimal comma. One that could be a thousands mark stays, to be refused."""
    return re.sub(r",(?!\d{3})", ".", text.strip())


def row(*widgets: QWidget, stretch: int | None = None) -> QWidget:
    """Widgets side by side. The one at index `stretch` takes the spare width."""
    holder = QWidget()
    layout = QBoxLayout(QBoxLayout.Direction.LeftToRight, holder)
    layout.setContentsMargins(0, 0, 0, 0)
    for index, widget in enumerate(widgets):
        layout.addWidget(widget, int(index == stretch))
    return holder


def stack(*widgets: QWidget, stretch: int | None = None, margin: int = 4) -> QWidget:
    """Widgets one above another, as the body of a panel."""
    holder = row(*widgets, stretch=stretch)
    holder.layout().setDirection(QBoxLayout.Direction.TopToBottom)
    holder.layout().setContentsMargins(margin, 0, margin, margin)
    holder.layout().setSpacing(4)
    return holder


class FormDialog(QDialog):
    """A sentence, a `form`, and OK and Cancel. It stays open on a fault, so that nothing typed is lost."""

    def __init__(self, title: str, about: str, parent: QWidget) -> None:
        super().__init__(parent, windowTitle=title)
        self.setAttribute(Qt.WidgetAttribute.WA_DeleteOnClose)
        self.setMinimumWidth(28 * self.fontMetrics().height())
        self.form, self.fault = QFormLayout(), fault_label()
        choices = QDialogButtonBox.StandardButton
        buttons = QDialogButtonBox(choices.Ok | choices.Cancel, accepted=self.accept, rejected=self.reject)
        whole = QFormLayout(self)
        for part in (plain_label(about), self.form, self.fault, buttons):
            whole.addRow(part)

    def accept(self) -> None:
        try:
            self.confirm()
        except PluginError as error:
            self.fault.setText(str(error))
            self.fault.show()
            self.adjustSize()
        else:
            super().accept()

    def confirm(self) -> None:
        """What OK does. Raises PluginError."""


def ignore_wheel(widget: QWidget) -> None:
    """Scrolling a form must not change a value that passes under the pointer."""
    widget.setFocusPolicy(Qt.FocusPolicy.StrongFocus)
    widget.wheelEvent = QWheelEvent.ignore
