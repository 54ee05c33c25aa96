"""Puts the toolbar, menu and panels into QGIS's window, and joins them to each other."""

from __future__ import annotations

from collections.abc import Callable, Sequence
from pathlib import Path
from typing import Any

from qgis.core import QgsApplication, QgsProject
from qgis.PyQt import sip
from qgis.PyQt.QtCore import QObject, Qt, QTimer
from qgis.PyQt.QtGui import QIcon
from qgis.PyQt.QtWidgets import QAction, QFileDialog, QMenu

from ..algorithms import CorridorProvider
from ..description import NAME, icon
from ..engine import engine_python
from ..errors import PluginError
from ..results import Results, earlier, group, wording
from ..results.corridor import Pick
from .canvas import MapLink
from .deciding import Deciding
from .dock import CorridorDock
from .long_section import LongSection
from .results_tab import FOLDER
from .sections_table import SectionsTable
from .setup_dialog import SetupDialog
from .widgets import LEVEL, Messages, paragraphs


class Desktop(QObject):
    """Everything that the plugin adds to the window. `close` takes it all away."""

    def __init__(self, iface: Any, provider: CorridorProvider) -> None:
        super().__init__()
        self._iface, self._project = iface, QgsProject.instance()
        window = iface.mainWindow()
        self._messages = messages = Messages(iface.messageBar())
        self.results = Results(self._project, self)
        self.link = MapLink(iface.mapCanvas(), self.results, self)
        # After QGIS's own zoom to the first layers of a project, which takes in samples set aside far away.
        self._zoom_soon = QTimer(self, singleShot=True, interval=0, timeout=self.link.zoom_to_result)
        self.dock = CorridorDock(self._project, self.results, messages, window)
        self.section = LongSection(self.results, messages, window)
        self.setup = SetupDialog(messages, window)
        self.deciding = Deciding(self.results, self.dock.runs, messages, window, self)
        self.sections = SectionsTable(self.results, self.deciding, window)
        self._warned = ""
        self._sections_placed = False
        for dock in (self.sections, self.dock, self.section):
            areas = Qt.DockWidgetArea
            iface.addDockWidget(areas.RightDockWidgetArea if dock is self.dock else areas.BottomDockWidgetArea, dock)
            dock.hide()
        self.toolbar = iface.addToolBar(NAME)
        self.toolbar.setObjectName("CbrCorridorToolbar")
        self.actions: dict[str, QAction] = {}
        self._add_actions()

        self._join_runs(provider)
        self._join_views()
        self.results.follow_project()
        self._enable_actions()
        self._offer_undo("")

    def close(self) -> None:
        """Stop any run, and leave only the result's layers."""
        self.dock.stop()
        self.setup.background.stop()
        self.results.close()
        for action in self.actions.values():
            self._iface.removePluginMenu(NAME, action)
        for dock in (self.dock, self.section, self.sections):
            self._iface.removeDockWidget(dock)
        self.link.close()
        # At once and not later, or a reloaded plugin would meet the old one still listening to the project.
        for each in (self.dock, self.section, self.sections, self.setup, self.toolbar, self):
            sip.delete(each)

    def show_result(self, path: Path, stale: Sequence[str] = ()) -> bool:
        """Load a corridor.gpkg as the project's result, and say whether it could be."""
        before = self.results.corridor
        try:
            corridor = self.results.show(path)
        except PluginError as error:
            self.results.restore()
            self._messages.say(str(error))
            return False
        # Another run of the same road leaves the view where the user is working.
        if before is None or before.crs != corridor.crs or not before.extent.intersects(corridor.extent):
            self._zoom_soon.start()
        if before is None or before.path != corridor.path:
            self._warned = ""
            if self.section.isHidden():
                window = self._iface.mainWindow()
                self.section.setUserVisible(True)
                window.resizeDocks([self.section], [round(0.4 * window.height())], Qt.Orientation.Vertical)
                window.layout().activate()  # The map must have its last size before the road is fitted to it.
        # The bar has one line, and moves the map as it comes and goes. So it says only what is short and new.
        warning = wording.banner(corridor, stale)
        if warning != self._warned or self._messages.failed:
            self._messages.say(warning, LEVEL.Warning, 0 if stale else 15)
        self._warned = warning
        return True

    def edit_sections(self) -> None:
        """Open the table of sections. At first it floats, since its reasons need the window's whole width."""
        if not self._sections_placed:
            self._sections_placed, frame = True, self._iface.mainWindow().geometry()
            self.sections.setFloating(True)
            self.sections.setGeometry(frame.adjusted(8, round(0.56 * frame.height()), -8, -8))
        self.sections.setUserVisible(True)

    def _join_runs(self, provider: CorridorProvider) -> None:
        self.dock.setup_wanted.connect(self.setup.show)
        self.dock.starts_found.connect(self.link.show_starts)
        self.dock.runs.mapped.connect(self.show_result)
        self.dock.runs.state_changed.connect(self._enable_actions)
        self.setup.ended.connect(self.dock.update_buttons)
        self.deciding.history_changed.connect(self._offer_undo)
        self.dock.results_tab.undo_button.clicked.connect(self.deciding.undo)
        provider.writing.connect(self.results.release)
        provider.written.connect(self._end_algorithm)

    def _join_views(self) -> None:
        tab, view = self.dock.results_tab, self.section.view
        for each in (tab, self.sections):
            each.chosen.connect(self._show_row)
        tab.edit_button.clicked.connect(self.edit_sections)
        tab.why.picked.connect(self.section.follow)
        for picked in (tab.why.picked, self.section.picked):
            picked.connect(self.link.go_to)
        for picked in (tab.why.picked, self.section.picked, self.link.clicked):
            picked.connect(self._explain)
        for each in (tab, tab.why, view, self.sections):
            each.menu_wanted.connect(self.deciding.show_menu)
        self.link.menu_wanted.connect(self._extend_map_menu)
        self.link.hovered.connect(self.section.follow)
        view.hovered.connect(self.link.mark)
        view.boundary_dragged.connect(self.deciding.move_boundary)
        self.section.visibilityChanged.connect(self._follow_canvas)

    def _show_row(self, pick: Pick) -> None:
        self.dock.results_tab.explain(pick)
        if pick.place:
            start, end = pick.span
            group.tick(self._project, pick.table)
            self.link.zoom_to(pick.place.route, start, end)
            self.section.follow(pick)
            self.section.show_span(start, end)

    def _explain(self, pick: Pick) -> None:
        self.dock.setUserVisible(True)
        self.dock.tabs.setCurrentWidget(self.dock.results_tab)
        self.dock.results_tab.explain(pick)

    def _extend_map_menu(self, pick: Pick, menu: QMenu) -> None:
        """QGIS's own menu, which the pan tool shows too."""
        if pick.place or pick.hole_ids:
            menu.addSeparator()
            menu.addAction("Why?").triggered.connect(lambda: self._explain(pick))
            self.deciding.fill_menu(pick, menu)

    def _offer_undo(self, name: str) -> None:
        for each in (self.actions["undo"], self.dock.results_tab.undo_button, self.sections.undo_button):
            each.setEnabled(bool(name))
            each.setToolTip(paragraphs([f"Undo: {name}" if name else "Undo the last decision"]))

    def _add_actions(self) -> None:
        theme = QgsApplication.getThemeIcon
        self.dock.setToggleVisibilityAction(self._action("panel", icon("corridor"), "Map CBR along a road"))
        self.section.setToggleVisibilityAction(self._action("section", icon("section"), "Long section"))
        identify = self._action("identify", icon("identify"), "CBR and why, at a click", self._use_tool)
        identify.setCheckable(True)
        self.link.tool.setAction(identify)
        self._action("sections", theme("mActionOpenTable.svg"), "Edit the design sections", self.edit_sections)
        self._action("go_to", icon("chainage"), "Go to chainage", self._ask_chainage)
        self._action("undo", theme("mActionUndo.svg"), "Undo the last decision", self.deciding.undo)
        self._action("html", icon("web"), "Open the web map", lambda: self.dock.open("html"))
        self._action("folder", theme("mIconFolderOpen.svg"), "Open the output folder", lambda: self.dock.open(FOLDER))
        self._action("demo", icon("demo"), "Load the demo (a simulated road)", self._run_demo)
        self.toolbar.addActions(list(self.actions.values()))
        self._action("open", theme("mActionFileOpen.svg"), "Show an earlier result…", self._open_result)
        self._action("compare", theme("mActionHistory.svg"), "Compare with another result…", self._compare)
        self._action("setup", theme("mActionOptions.svg"), "Set up the engine…", self.setup.show)

    def _action(self, name: str, picture: QIcon, text: str, triggered: Callable[[], Any] | None = None) -> QAction:
        action = self.actions[name] = QAction(picture, text, self)
        action.setObjectName(f"cbr_corridor_{name}")
        if triggered:
            action.triggered.connect(lambda: triggered())
        self._iface.addPluginToMenu(NAME, action)
        return action

    def _enable_actions(self) -> None:
        for name in ("identify", "sections", "go_to", "folder", "compare"):
            self.actions[name].setEnabled(self.results.corridor is not None)
        self.actions["html"].setEnabled(self.dock.results_tab.buttons["html"].isEnabled())

    def _follow_canvas(self, visible: bool) -> None:
        self.link.following = visible
        self.link.mark(None)

    def _use_tool(self) -> None:
        self._iface.mapCanvas().setMapTool(self.link.tool)
        self.actions["identify"].setChecked(True)

    def _ask_chainage(self) -> None:
        self.section.setUserVisible(True)
        self.section.chainage.setFocus()
        self.section.chainage.selectAll()

    def _run_demo(self) -> None:
        self.dock.setUserVisible(True)
        if engine_python():
            self.dock.tabs.setCurrentWidget(self.dock.results_tab)
            self.dock.runs.map_demo()
        else:
            self.setup.show()

    def _open_result(self) -> None:
        if path := self._ask_result("Choose a corridor.gpkg"):
            self.show_result(path)
            self.dock.tabs.setCurrentWidget(self.dock.results_tab)

    def _compare(self) -> None:
        self.dock.runs.compare_with(self._ask_result("Choose the corridor.gpkg to compare with"))

    def _ask_result(self, title: str) -> Path | None:
        window, folder = self._iface.mainWindow(), self._project.homePath()
        path = QFileDialog.getOpenFileName(window, title, folder, "GeoPackage (*.gpkg)")[0]
        return Path(path) if path else None

    def _end_algorithm(self, path: str, show: bool) -> None:
        if path and (show or self.results.released):
            self.show_result(Path(path))
            self.dock.runs.compare_with(earlier.baseline(Path(path).parent))
        else:
            self.results.restore()
