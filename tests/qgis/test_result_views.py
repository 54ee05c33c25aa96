"""A result on the map and in the long section."""

import json
import shutil
from pathlib import Path

import pytest
from cbr_corridor.gui import results_tab
from cbr_corridor.results import wording
from cbr_corridor.results.corridor import Corridor, Pick, Place
from cbr_corridor.results.group import result_layers, result_path
from driving import EAST, NORTH, engine, is_open, query, wait_until
from qgis.core import QgsCoordinateReferenceSystem, QgsCoordinateTransform, QgsPointXY
from qgis.gui import QgsLayerTreeMapCanvasBridge
from qgis.PyQt.QtCore import QPoint, Qt
from qgis.PyQt.QtTest import QTest
from qgis.PyQt.QtWidgets import QApplication


def test_the_map_opens_on_the_road_and_not_on_a_far_sample(desktop, window, project, result):
    bridge = QgsLayerTreeMapCanvasBridge(project.layerTreeRoot(), window.canvas)
    desktop.show_result(result)
    QTest.qWait(100)
    hidden = {each.name() for each in project.mapLayers().values() if each not in bridge.mapCanvas().layers()}
    assert hidden == {"Next tests", "Low stretches"}
    assert 3000 < window.canvas.extent().width() < 5000


def test_the_layers_have_their_styles_and_chainage_labels(shown, project):
    layers = result_layers(project)
    assert layers["chainage_marks"].labelsEnabled()
    styles = shown.dock.results_tab.styles
    assert (styles.currentText(), styles.count()) == ("Median", 3)
    assert "cbr_p50" in layers["profile"].renderer().dump()
    styles.textActivated.emit("Probability")
    assert "prob_low" in layers["profile"].renderer().dump()


@pytest.mark.parametrize("crs", ["EPSG:27700", "EPSG:4326"])
def test_a_click_gives_chainage_offset_range_and_evidence(shown, window, project, result, crs):
    grid, view = QgsCoordinateReferenceSystem("EPSG:27700"), QgsCoordinateReferenceSystem(crs)
    window.canvas.setDestinationCrs(view)
    shown.actions["identify"].trigger()
    point = QgsCoordinateTransform(grid, view, project).transform(QgsPointXY(EAST + 1455, NORTH - 40))
    window.canvas.mapTool().canvasClicked.emit(point, Qt.MouseButton.LeftButton)

    [(median, low, high)] = query(result, "SELECT cbr_p50, cbr_p05, cbr_p95 FROM profile WHERE distance_from = 1450")
    where, cbr, chance, evidence, design, weak = shown.link.callouts["place"][0].text.splitlines()
    assert where == "1+455, 40 m right"
    assert cbr == f"CBR as tested: median {median:.1f}%, 90% range {low:.1f} to {high:.1f}%"
    assert chance.startswith("Chance below 5%")
    assert evidence == "CBR tested nearby"
    here = query(result, "SELECT design_cbr FROM design_sections WHERE 1455 BETWEEN distance_from AND distance_to")
    assert design == f"Design CBR {here[0][0]:g}"
    assert weak.startswith("Weak in") and "TP19" in weak


def test_a_click_past_the_end_is_not_called_an_offset(shown):
    corridor = shown.results.corridor
    assert wording.where(corridor, corridor.nearest(QgsPointXY(EAST + 3070, NORTH))) == "3+000, 70 m beyond the end"


def test_routes_in_degrees_are_measured_on_the_ground(tmp_path):
    lines = {"North-east": [[0, 60], [0.02, 60.01]], "Other": [[0, 59.99], [0.02, 59.99]]}
    features = [
        {"type": "Feature", "properties": {"route": name}, "geometry": {"type": "LineString", "coordinates": line}}
        for name, line in lines.items()
    ]
    (tmp_path / "roads.geojson").write_text(json.dumps({"type": "FeatureCollection", "features": features}))
    (tmp_path / "pits.csv").write_text("longitude,latitude,cbr\n0.008,60.005,4\n0.012,60.006,9\n0.01,59.9901,7\n")
    engine("map", tmp_path / "pits.csv", "--alignment", tmp_path / "roads.geojson", "--out", tmp_path, "--only=gpkg")
    corridor = Corridor(tmp_path / "corridor.gpkg")
    for route, distance, offset, x, y in query(corridor.path, "SELECT route, distance, offset, x, y FROM samples"):
        place = corridor.nearest(QgsPointXY(x, y))
        assert (place.route, place.distance, place.offset) == (
            route, pytest.approx(distance, abs=0.3), pytest.approx(offset, abs=0.3),
        )  # fmt: skip


def test_a_design_file_on_a_local_grid_with_an_equation(desktop, window, tmp_path):
    (tmp_path / "road.xml").write_text("""<LandXML><Units><Metric linearUnit="meter"/></Units><Alignments>
        <Alignment name="Link" length="1000" staStart="100"><CoordGeom><Line><Start>0 0</Start><End>1000 0</End></Line>
        </CoordGeom><StaEquation staInternal="600" staBack="600" staAhead="5000"/>
        </Alignment></Alignments></LandXML>""")
    (tmp_path / "pits.csv").write_text("chainage,cbr\n0+200,4\n0+500,9\n5+300,7\n")
    engine("map", tmp_path / "pits.csv", "--alignment", tmp_path / "road.xml", "--out", tmp_path, "--only=gpkg")
    desktop.show_result(tmp_path / "corridor.gpkg")
    QApplication.processEvents()
    desktop.link.tool.canvasClicked.emit(QgsPointXY(-30, 750), Qt.MouseButton.LeftButton)
    assert desktop.link.callouts["place"][0].text.startswith("5+250, 30 m left")
    for text in ("5+100", "2+000"):
        desktop.section.chainage.setText(text)
        QTest.keyClick(desktop.section.chainage, Qt.Key.Key_Return)
    assert window.canvas.center().distance(0, 600) < 0.001
    assert "a station equation skips it" in window.message


def test_the_cursor_is_followed_both_ways(shown, window):
    view = shown.section.view
    window.canvas.xyCoordinates.emit(QgsPointXY(EAST + 700, NORTH + 10))
    assert view.cursor_distance == pytest.approx(700)
    assert shown.section.readout.text().startswith("0+700, 10 m left")
    window.canvas.xyCoordinates.emit(QgsPointXY(EAST + 700, NORTH + 2000))
    assert view.cursor_distance is None

    view.hovered.emit(Pick(Place("B1", 2222)))
    assert shown.link.marker.isVisible()
    assert shown.link.marker.center().distance(EAST + 2222, NORTH) < 0.001

    QTest.mouseClick(view, Qt.MouseButton.LeftButton, pos=QPoint(round(view.chart.axis.x(500)), 50))
    assert window.canvas.center().distance(EAST + 500, NORTH) < 5


def test_the_long_section_draws_a_measurement_where_it_belongs(shown, result):
    view = shown.section.view
    [(distance, cbr)] = query(result, "SELECT distance, cbr FROM samples WHERE sample_id = 'TP19'")
    view.look_at(1000, 1000)
    picture = view.grab().toImage()
    assert picture.pixelColor(round(view.chart.axis.x(distance)), round(view.chart.cbr.y(cbr))).name() == "#1b2733"
    assert view.chart.cbr.y(cbr) > view.chart.cbr.y(5)


@pytest.mark.parametrize(("typed", "message"), [("9+000", "it runs from 0+000 to 3+000"), ("<i>", "cannot be read")])
def test_go_to_chainage(shown, window, typed, message):
    for text in ("Km 2+350", typed):
        shown.section.chainage.setText(text)
        QTest.keyClick(shown.section.chainage, Qt.Key.Key_Return)
        assert window.canvas.center().distance(EAST + 2350, NORTH) < 0.001
    assert message in window.message


def test_a_low_stretch_zooms_the_map_to_itself(shown, window):
    shown.dock.results_tab.show_schedule("low_stretches")
    table = shown.dock.results_tab.table
    headings = [table.model().headerData(at, Qt.Orientation.Horizontal) for at in range(table.model().columnCount())]
    table.sortByColumn(headings.index("Length\n(m)"), Qt.SortOrder.DescendingOrder)
    table.selectRow(0)
    assert window.canvas.center().x() == pytest.approx(EAST + 1450, abs=80)
    assert 400 < window.canvas.extent().width() < 1500


def test_the_buttons_open_the_files_of_the_result(shown, result, monkeypatch):
    opened = []
    monkeypatch.setattr(results_tab.QDesktopServices, "openUrl", lambda url: opened.append(url.toLocalFile()))
    for button in shown.dock.results_tab.buttons.values():
        button.click()
    names = "strip_plan.pdf", "subgrade_report.docx", "schedules.xlsx", "map.html", ""
    assert opened == [str(result.parent / name) for name in names]


def test_removing_the_group_lets_go_of_the_file(shown, project, result):
    shown.results.corridor.nearest(QgsPointXY(EAST, NORTH))
    project.removeAllMapLayers()
    wait_until(lambda: not is_open(result), 5)
    assert not shown.actions["identify"].isEnabled()


def test_a_file_that_is_no_result_changes_nothing(shown, window, project, job, result):
    shown.show_result(job / "pits.csv")
    assert "is not a corridor map" in window.message
    assert result_path(project) == result


def test_a_result_of_a_later_format_is_refused(desktop, window, result):
    query(result, "UPDATE run SET format_version = 4, version = '9.0'")
    desktop.show_result(result)
    assert "was made by cbr-gis 9.0" in window.message


def test_a_view_in_the_place_of_a_table_is_not_run(desktop, window, result):
    query(result, "ALTER TABLE run RENAME TO kept")
    query(result, "CREATE VIEW run AS SELECT * FROM kept")
    assert not desktop.show_result(result) and "is not a corridor map" in window.message


def test_a_bound_of_format_1_is_shown_as_it_was_reported():
    assert wording.result_text({"shown_as": "measured", "shown_cbr": 7.6, "cbr": 7.6, "cbr_bound": "<"}) == "<8"


@pytest.mark.parametrize(
    ("version", "why"), [(1, "Map the job again"), *((each, "The holes that govern") for each in (2, 3))]
)
def test_a_result_of_an_earlier_format_opens_whole(desktop, project, tmp_path, version, why):
    stored = Path(shutil.copy(Path(__file__).parents[1] / "stored" / f"format_{version}.gpkg", tmp_path))
    assert desktop.show_result(stored)
    drawn = query(stored, "SELECT table_name FROM gpkg_contents WHERE data_type = 'features'")
    assert set(result_layers(project)) == {table for (table,) in drawn if query(stored, f"SELECT 1 FROM {table}")}
    tab = desktop.dock.results_tab
    assert all(
        each in tab.summary.toPlainText() for each in query(stored, "SELECT summary FROM run")[0][0].splitlines()
    )
    for layer in ("low_stretches", "design_sections", "next_tests"):
        tab.show_schedule(layer)
        assert [(tab.table.model().rowCount(),)] == query(stored, f"SELECT count(*) FROM {layer}")
        tab.table.selectRow(0)
        assert why in tab.why.toPlainText()
    desktop.edit_sections()
    assert [(desktop.sections.table.rowCount(),)] == query(stored, "SELECT count(*) FROM design_sections")
    view = desktop.section.view
    [(distance, cbr)] = query(
        stored, "SELECT distance, shown_cbr FROM samples WHERE shown_as = 'measured' AND distance > 0 LIMIT 1"
    )
    view.look_at(distance - 100, 200)
    picture = view.grab().toImage()
    assert picture.pixelColor(round(view.chart.axis.x(distance)), round(view.chart.cbr.y(cbr))).name() == "#1b2733"
