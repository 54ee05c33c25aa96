"""A form for the settings of `map`, built from the engine's description of them."""

from __future__ import annotations

from collections.abc import Callable, Mapping
from typing import Any, NamedTuple

from qgis.core import QgsProject
from qgis.gui import QgsCheckableComboBox, QgsCollapsibleGroupBoxBasic, QgsFileWidget, QgsProjectionSelectionDialog
from qgis.PyQt.QtCore import pyqtSignal
from qgis.PyQt.QtWidgets import QCheckBox, QComboBox, QFormLayout, QLineEdit, QPlainTextEdit, QVBoxLayout, QWidget

from ..description import COMMANDS, SETTINGS, changed, default
from ..inputs import crs_text
from .widgets import icon_button, ignore_wheel, paragraphs, row, with_decimal_point

_ADVANCED = "Advanced"
_OPTIONAL = "Optional"


class _Field(NamedTuple):
    widget: QWidget
    read: Callable[[], Any]
    write: Callable[[Any], Any]
    edited: Any


class SettingsForm(QWidget):
    """A field for each setting. Values go to the engine as typed, so a wrong one is refused and never rounded."""

    edited = pyqtSignal(str)
    """The name of the setting."""

    def __init__(self, project: QgsProject) -> None:
        super().__init__()
        self._project = project
        self._fields = {name: _field(SETTINGS[name]) for name in COMMANDS["map"]["settings"]}
        self._boxes: dict[str, QgsCollapsibleGroupBoxBasic] = {}
        layout = QVBoxLayout(self)
        layout.setContentsMargins(0, 0, 0, 0)
        main = QFormLayout()
        layout.addLayout(main)
        self._advanced = QgsCollapsibleGroupBoxBasic(_ADVANCED)
        layout.addWidget(self._advanced)
        groups = QVBoxLayout(self._advanced)
        groups.setContentsMargins(2, 6, 0, 0)
        for name in self._fields:
            group = SETTINGS[name]["group"]
            if SETTINGS[name]["advanced"] and group not in self._boxes:
                self._boxes[group] = QgsCollapsibleGroupBoxBasic(group)
                QFormLayout(self._boxes[group])
                groups.addWidget(self._boxes[group])
            self._add(self._boxes[group].layout() if SETTINGS[name]["advanced"] else main, name)
        for box in (*self._boxes.values(), self._advanced):
            box.setCollapsed(True)
        self.edited.connect(self._count_changes)
        self.restore({})

    def values(self) -> dict[str, Any]:
        """The settings that differ from their defaults."""
        values = {name: field.read() for name, field in self._fields.items()}
        return changed({name: value for name, value in values.items() if value != _shown_default(name)})

    def set_value(self, name: str, value: Any) -> None:
        """Change one setting."""
        self._fields[name].write(value)

    def state(self) -> dict[str, Any]:
        """What the project saves."""
        return with_paths(self.values(), self._project.writePath)

    def restore(self, state: Mapping[str, Any]) -> None:
        """Take up what the project saved, and the default for everything else."""
        values = with_paths({name: state[name] for name in self._fields if name in state}, self._project.readPath)
        for name, field in self._fields.items():
            field.write(values.get(name, _shown_default(name)))

    def _add(self, form: QFormLayout, name: str) -> None:
        field = self._fields[name]
        form.setFieldGrowthPolicy(QFormLayout.FieldGrowthPolicy.AllNonFixedFieldsGrow)
        form.addRow(SETTINGS[name]["label"], field.widget)
        for widget in (field.widget, form.labelForField(field.widget)):
            widget.setToolTip(paragraphs([SETTINGS[name]["help"]]))
        field.edited.connect(lambda *_: self.edited.emit(name))

    def _count_changes(self) -> None:
        """A folded group must not hide that something in it is set."""
        groups = [SETTINGS[name]["group"] for name in self.values() if SETTINGS[name]["advanced"]]
        self._advanced.setTitle(f"{_ADVANCED} ({len(groups)} set)" if groups else _ADVANCED)
        for group, box in self._boxes.items():
            box.setTitle(f"{group} ({groups.count(group)} set)" if group in groups else group)


def _shown_default(name: str) -> Any:
    value = default(name)
    if SETTINGS[name]["kind"] in ("number", "integer") and value is not None:
        return f"{value:g}"
    return "" if value is None else value


def with_paths(values: Mapping[str, Any], convert: Callable[[str], str]) -> dict[str, Any]:
    """The values, with each file's path converted."""
    converted = dict(values)
    for name, value in values.items():
        if SETTINGS[name]["kind"] == "file":
            converted[name] = [convert(each) for each in value] if SETTINGS[name]["many"] else convert(value)
    return converted


def _field(setting: Mapping[str, Any]) -> _Field:
    kind, many = setting["kind"], setting["many"]
    if kind == "flag":
        tick = QCheckBox()
        return _Field(tick, tick.isChecked, tick.setChecked, tick.toggled)
    if kind == "choice" and many:
        return _choices(setting)
    if kind == "choice" or setting["suggestions"]:
        return _choice(setting)
    if kind == "file":
        return _files(many)
    return _lines(setting["metavar"]) if many else _line(kind, setting["metavar"])


def _choice(setting: Mapping[str, Any]) -> _Field:
    """A list of suggestions takes other text too, such as a preset from the user's own rules file."""
    box = QComboBox(editable=bool(setting["suggestions"]), insertPolicy=QComboBox.InsertPolicy.NoInsert)
    if box.isEditable():
        box.lineEdit().setPlaceholderText(_OPTIONAL)
    box.addItems([""] * (setting["default"] is None) + (setting["suggestions"] or setting["choices"]))
    ignore_wheel(box)
    return _Field(box, lambda: box.currentText().strip(), box.setCurrentText, box.currentTextChanged)


def _choices(setting: Mapping[str, Any]) -> _Field:
    box = QgsCheckableComboBox()
    box.addItems(setting["choices"])
    box.setDefaultText("all" if setting["flag"] == "--only" else "none")
    ignore_wheel(box)

    def write(items: list[str]) -> None:
        box.deselectAllOptions()
        box.setCheckedItems(items)

    return _Field(box, box.checkedItems, write, box.checkedItemsChanged)


def _files(many: bool) -> _Field:
    box = QgsFileWidget()
    box.lineEdit().setPlaceholderText(_OPTIONAL)
    if not many:
        return _Field(box, box.filePath, box.setFilePath, box.fileChanged)
    box.setStorageMode(QgsFileWidget.StorageMode.GetMultipleFiles)
    return _Field(
        box,
        lambda: [path for path in QgsFileWidget.splitFilePaths(box.filePath()) if path],
        lambda paths: box.setFilePath(paths[0] if len(paths) == 1 else " ".join(f'"{path}"' for path in paths)),
        box.fileChanged,
    )


def _lines(metavar: str) -> _Field:
    box = QPlainTextEdit(placeholderText=f"{metavar}, one a line", tabChangesFocus=True)
    box.setFixedHeight(box.fontMetrics().lineSpacing() * 4)
    return _Field(
        box,
        lambda: [line.strip() for line in box.toPlainText().splitlines() if line.strip()],
        lambda lines: box.setPlainText("\n".join(lines)),
        box.textChanged,
    )


def _line(kind: str, metavar: str) -> _Field:
    box = QLineEdit(placeholderText=metavar if kind == "range" else _OPTIONAL)

    def choose_crs() -> None:
        dialog = QgsProjectionSelectionDialog(box)
        if dialog.exec() and dialog.crs().isValid():
            box.setText(crs_text(dialog.crs()))

    widget = box
    if kind == "crs":
        widget = row(box, icon_button("mActionSetProjection.svg", "Choose a CRS", choose_crs), stretch=0)

    def read() -> str:
        return with_decimal_point(box.text()) if kind in ("number", "range") else box.text().strip()

    return _Field(widget, read, lambda value: box.setText(str(value)), box.textChanged)
