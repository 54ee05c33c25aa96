"""Logs, soft spots, strips and bounds: in the long section, and in the answer to "why"."""

import pytest
from cbr_corridor.description import PALETTE
from cbr_corridor.gui.chart.drawing import Marker
from cbr_corridor.results.corridor import Pick, Place
from driving import EAST, NORTH, cells, engine, entries, query, right_click
from qgis.core import QgsPointXY
from qgis.PyQt.QtCore import QPointF, Qt
from qgis.PyQt.QtTest import QTest
from qgis.PyQt.QtWidgets import QMenu

PEAT = "Soft dark brown fibrous PEAT <i>with roots</i>"


@pytest.fixture(scope="module")
def widening(job, tmp_path_factory):
    """Simulated: CBR near 3 on the left and 12 on the right, peat at 1+500, and ground that rises 1 m in 100."""
    folder = tmp_path_factory.mktemp("widening")
    tests = ["hole,sample_id,chainage,offset,depth,soaked cbr"]
    for pit in range(15):
        left = {4: "<2", 5: "too soft to test"}.get(pit, 2.8 + pit % 3 / 5)
        tests += [
            f"L{pit},L{pit}/A,{100 + 200 * pit},-6,0.5,{left}",
            f"R{pit},R{pit}/A,{100 + 200 * pit},6,0.5,{11 + pit % 3}",
        ]
    tests.append("X1,X1/A,9+000,0,0.5,1.5")
    logs = [
        "hole,chainage,offset,ground level,depth,depth to,description",
        f"BH1,1500,0,115,0,1.2,{PEAT}",
        "BH1,1500,0,115,1.2,3,Dense grey sandy GRAVEL",
        "BH2,1800,0,118,0,3,Stiff brown CLAY",
    ]
    for name, lines in (("tests.csv", tests), ("logs.csv", logs)):
        (folder / name).write_text("\n".join(lines) + "\n")
    options = ["--by=side", "--treatment=5=450", "--only=gpkg", "--alignment", job / "road.geojson", "--out", folder]
    engine("map", folder / "tests.csv", folder / "logs.csv", *options)
    return folder / "corridor.gpkg"


@pytest.fixture
def shown(desktop, widening):
    desktop.show_result(widening)
    desktop.section.view.setMinimumHeight(400)
    QTest.qWait(10)
    return desktop


def colour_at(view, x, y):
    return view.grab().toImage().pixelColor(round(x), round(y)).name()


def test_a_click_names_the_hole_of_peat_that_governs(shown):
    shown.link.tool.canvasClicked.emit(QgsPointXY(EAST + 1510, NORTH + 200), Qt.MouseButton.LeftButton)
    tab = shown.dock.results_tab
    text = tab.why.toPlainText()
    assert tab.texts.currentWidget() is tab.why
    assert text.index("BH1") < text.index(f"0.00 to 1.20 m {PEAT}") < text.index("R7")
    assert "Soft spot 1+400 to 1+600" in text and "R0" not in text


def test_a_row_names_the_holes_of_its_own_strip(shown):
    tab = shown.dock.results_tab
    tab.show_schedule("design_sections")
    tab.table.selectRow([each.lower() for each in cells(tab.table, 0)].index("right"))
    assert "R1" in tab.why.toPlainText() and "L1" not in tab.why.toPlainText()
    assert shown.section.view.chart.strip == "right"


@pytest.mark.parametrize(("plot", "top"), [("Ground section", 115), ("Logs by depth", 0)])
def test_the_ground_section_draws_each_stratum_where_it_lies(shown, plot, top):
    view = shown.section.view
    shown.section.plots.setCurrentText(plot)
    view.look_at(1400, 500)
    view.grab()
    x, y, colours = view.chart.axis.x, view.chart.ground.y, PALETTE["SOIL_COLOURS"]
    assert [colour_at(view, x(1500), y(top - depth)) for depth in (1, 2.5)] == [colours["peat"], colours["gravel"]]
    assert colour_at(view, x(1800), y(top and 118) + 12) == colours["clay"]
    menu = right_click(view, QPointF(x(1800), y(top)).toPoint())
    assert entries(menu)[0] == "Reject hole BH2…"
    menu.close()


def test_each_strip_has_a_band_with_its_treatment(shown):
    view = shown.section.view
    view.grab()
    area, x = view.chart.bands.area, view.chart.axis.left + 5
    left, right = (colour_at(view, x, area.top() + area.height() * share - 8) for share in (0.5, 1))
    assert (view.chart.bands.strips, left, right) == (["left", "right"], PALETTE["TREATMENT"], "#ffffff")


def test_the_weaker_strip_is_plotted_first_and_keeps_its_scale_beside_the_other(shown):
    assert shown.section.view.chart.strip == "left"
    shown.section.strips.setCurrentText("right")
    shown.section.view.grab()
    plot = shown.section.view.chart.cbr
    assert plot.y(3.5) < plot.y(3) < plot.area.bottom()


def test_a_click_on_the_map_offers_the_section_of_each_strip(shown):
    menu = QMenu()
    shown.deciding.fill_menu(Pick(Place("B1", 300)), menu)
    assert [each.rpartition(" ")[2] for each in entries(menu) if each.startswith("Adopt")] == ["(left)…", "(right)…"]


@pytest.mark.parametrize(("distance", "cbr", "text"), [(900, 2, "L4/A, 0.50 m, CBR <2"), (1100, None, "too soft")])
def test_a_bound_is_shown_as_a_bound(shown, distance, cbr, text):
    view = shown.section.view
    view.grab()
    assert ("Less than", Marker.BELOW) in view.chart.cbr.key()
    samples = view.chart.samples_at(QPointF(view.chart.axis.x(distance), view.chart.cbr.y(cbr)))
    view.hovered.emit(Pick(Place("B1", distance), samples=samples))
    assert text in shown.section.readout.text()


def test_an_unmapped_weak_result_is_named(shown, window, widening):
    assert query(widening, "SELECT weak_unmapped FROM run") == [(1,)]
    assert "warnings" in window.message and "X1/A" in shown.dock.results_tab.summary.toPlainText()
    tab = shown.dock.results_tab
    tab.show_schedule("weak_unmapped")
    assert cells(tab.table, 0) == ["X1/A"]
    menu = right_click(tab.table.viewport(), QPointF(20, 5).toPoint())
    assert entries(menu)[0].startswith("Reject X1/A")
    menu.close()


def test_every_row_of_every_schedule_can_be_chosen(shown):
    tab = shown.dock.results_tab
    for number in range(tab.schedules.count()):
        tab.schedules.setCurrentIndex(number)
        tab.table.selectRow(tab.table.model().rowCount() - 1)
        assert cells(tab.table, 1)[-1] in tab.why.toPlainText(), tab.schedules.currentText()
