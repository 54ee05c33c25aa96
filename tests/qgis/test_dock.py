"""A job from the panel: check, run, run again, and every way that a run can fail."""

import json
import shlex
import shutil
import struct
from pathlib import Path

import pytest
from cbr_corridor.gui import job_form
from cbr_corridor.gui.preview import corrected
from cbr_corridor.gui.sources import Source
from cbr_corridor.results.group import result_layers, result_path
from driving import EAST, NORTH, cells, finish, is_open, numbers, query, settle, wait_until
from osgeo import gdal
from qgis.core import QgsApplication, QgsCoordinateReferenceSystem, QgsPointXY, QgsVectorLayer
from qgis.gui import QgsLayerTreeMapCanvasBridge
from qgis.PyQt.QtCore import Qt
from qgis.PyQt.QtWidgets import QApplication, QComboBox, QDockWidget, QLabel, QToolBar


def test_a_second_run_lets_go_of_the_file_and_keeps_the_view(dock, desktop, window, project, job, result):
    bridge = QgsLayerTreeMapCanvasBridge(project.layerTreeRoot(), window.canvas)
    bridge.setCanvasLayers()
    desktop.link.zoom_to("B1", 1200, 1700)
    desktop.section.view.look_at(1000, 800)
    result_layers(project)["profile"].setOpacity(0.25)
    result_layers(project)["samples"].setSubsetString("sample_id = 'TP19'")
    layers, extent = set(project.mapLayers()), window.canvas.extent()
    assert is_open(result)
    dock.run_button.click()
    assert not dock.run_button.isEnabled()
    wait_until(lambda: not is_open(result), 5)
    assert dock.background.busy
    assert result_layers(project)["profile"].featureCount() == 300
    settle(dock)

    assert [group.name() for group in project.layerTreeRoot().children()] == ["CBR: B1"]
    assert (set(project.mapLayers()), window.canvas.extent(), result_path(project)) == (layers, extent, result)
    assert (result_layers(project)["profile"].opacity(), result_layers(project)["samples"].featureCount()) == (0.25, 1)
    assert (desktop.section.view.chart.axis.start, desktop.section.view.chart.axis.end) == (1000, 1800)
    assert numbers(result) == numbers(job / "out" / "corridor.gpkg")
    assert query(result, "SELECT answer FROM run")[0][0] in dock.results_tab.summary.toPlainText()


def test_another_threshold_renews_the_legend_and_shows_the_changes(dock, desktop, project, result):
    order = list(result_layers(project))
    dock.form.settings.set_value("threshold", "7")
    dock.form.settings.set_value("boundary", ["2+500"])
    dock.run()
    settle(dock)
    assert list(result_layers(project)) == order
    assert "below 7%" in result_layers(project)["low_stretches"].renderer().dump()
    assert [each.name() for each in project.mapLayers().values()].count("Low stretches") == 1
    assert desktop.results.changes.old == result.parent / "superseded (automatic)" / "corridor.gpkg"
    dock.results_tab.show_schedule("changes")
    [(now,)] = query(result, "SELECT design_cbr FROM design_sections WHERE chainage_from = 0")
    assert [cells(dock.results_tab.table, column)[0] for column in (0, 3)] == ["0+000", f"{now:g}"]
    assert desktop.results.changes.summary[0] in dock.results_tab.summary.toPlainText()
    dock.results_tab.renew_button.click()
    settle(dock)
    assert dock.results_tab.stale_notice.isHidden()
    dock.form.settings.set_value("revision", "B")
    assert not dock.results_tab.stale_notice.isHidden()


def test_an_edit_to_the_own_soil_terms_or_to_the_file_of_a_layer_outdates_the_result(dock, project, job, tmp_path):
    road = Path(shutil.copy(job / "road.geojson", tmp_path))
    dock.form.alignment.add([Source(layer_id=project.addMapLayer(QgsVectorLayer(str(road), "Road")).id())])
    (tmp_path / "terms.csv").write_text("Term,Meaning\nmoya,very soft silt\n")
    dock.form.settings.set_value("soil_terms", str(tmp_path / "terms.csv"))
    dock.run()
    settle(dock)
    assert dock.issue_button.isEnabled()
    for path, old, new in ((tmp_path / "terms.csv", "very soft silt", "peat"), (road, "B1", "B12")):
        before = path.read_text()
        assert not dock.runs.outdated
        path.write_text(before.replace(old, new))
        dock.update_buttons()
        assert dock.runs.outdated and not dock.issue_button.isEnabled()
        path.write_text(before)


def test_an_edit_to_a_raster_or_to_the_previous_issue_outdates_the_result(dock, result, tmp_path, monkeypatch):
    def write_raster(rise):
        raster = gdal.GetDriverByName("GTiff").Create(str(tmp_path / "wetness.tif"), 40, 20_000, 1, gdal.GDT_Float32)
        raster.SetGeoTransform((EAST - 500, 100, 0, NORTH + 50, 0, -100))
        raster.SetProjection(QgsCoordinateReferenceSystem("EPSG:27700").toWkt())
        raster.WriteRaster(0, 0, 40, 1, struct.pack("40f", *(rise * cell for cell in range(40))))

    def checksums():
        dock.run()
        settle(dock)
        assert dock.issue_button.isEnabled()
        return {(each["name"], each["sha256"]) for each in json.loads(query(result, "SELECT inputs FROM run")[0][0])}

    monkeypatch.setattr(job_form, "_MOST_READ", 3_000_000)  # So the raster counts as large, and the issue does not.
    previous = Path(shutil.copytree(result.parent, tmp_path / "P01"), "corridor.gpkg")
    write_raster(0.1)
    dock.form.settings.set_value("covariate", [str(tmp_path / "wetness.tif")])
    dock.form.settings.set_value("previous", str(previous.parent))
    before = checksums()
    for name, edit in {
        "wetness.tif": lambda: write_raster(0.3),
        "corridor.gpkg": lambda: query(previous, "UPDATE run SET title = 'Another'"),
    }.items():
        edit()
        dock.update_buttons()
        assert dock.runs.outdated and not dock.issue_button.isEnabled()
        after = checksums()
        assert [changed for changed, _ in after - before] == [name]
        before = after


def test_a_project_saved_in_a_run_names_the_result_and_not_its_copy(dock, desktop, project, result, stand_in):
    stand_in("exec sleep 600")
    dock.run()
    assert project.write(str(result.parent / "job.qgz"))
    project.clear()
    assert project.read(str(result.parent / "job.qgz"))
    assert desktop.results.corridor.path == result


@pytest.mark.parametrize(
    ("fault", "message"),
    [
        ("refused", "--step is 'ten'"),
        ("crash", "stopped unexpectedly"),
        ("gone", "not set up"),
        ("cancel", "Cancelled"),
    ],
)
def test_a_failed_run_leaves_the_earlier_result_as_it_was(dock, window, project, result, stand_in, fault, message):
    result_layers(project)["profile"].setOpacity(0.25)
    names, earlier = list(result_layers(project)), numbers(result)
    dock.form.settings.set_value("step", "ten" if fault == "refused" else "50")
    if fault in ("crash", "gone"):
        python = stand_in("kill -SEGV $$")
    if fault == "gone":
        python.unlink()
    lines = []
    dock.background.line.connect(lines.append)
    dock.run()
    if fault == "cancel":
        wait_until(lambda: lines)
        dock.background.cancel_button.click()
    finish(dock.background)

    assert message in window.message
    assert numbers(result) == earlier
    assert (list(result_layers(project)), result_path(project)) == (names, result)
    assert result_layers(project)["profile"].opacity() == 0.25
    assert cells(dock.results_tab.table, 0)
    assert dock.run_button.isEnabled() == (fault != "gone") == dock.setup_button.isHidden()


def test_a_cancel_after_the_files_were_replaced_shows_the_new_result(dock, window, project, result, stand_in, tmp_path):
    later = Path(shutil.copy(result, tmp_path / "later.gpkg"))
    query(later, "UPDATE run SET title = 'Later'")
    stand_in(f"mv {shlex.quote(str(later))} {shlex.quote(str(result))} && exec sleep 600")
    dock.run()
    wait_until(lambda: not later.exists())
    dock.background.cancel_button.click()
    wait_until(lambda: not dock.runs.mapping)
    assert [group.name() for group in project.layerTreeRoot().children()] == ["CBR: Later"]
    assert not any("unchanged" in each.text() for each in window.bar.items())


def read_as(dock, header):
    """The list of fields beside a header, in the Check tab."""
    [item] = dock.preview.columns.findItems(header, Qt.MatchFlag.MatchStartsWith | Qt.MatchFlag.MatchRecursive)
    return dock.preview.columns.itemWidget(item, 1)


def test_the_check_shows_columns_rows_set_aside_and_the_zero_end(dock, desktop, window, project):
    window.canvas.setLayers(list(project.mapLayers().values()))
    dock.form.settings.set_value("reverse", True)
    dock.tabs.setCurrentWidget(dock.form)
    dock.show()
    wait_until(lambda: desktop.link.callouts["starts"])
    [start] = desktop.link.callouts["starts"]
    assert (start.text, start.point) == ("B1 starts at 0+000", QgsPointXY(EAST + 3000, NORTH))
    dock.tabs.setCurrentWidget(dock.results_tab)
    assert not desktop.link.callouts["starts"]
    assert cells(dock.preview.set_aside, 0) == ["<b>Far</b>"]
    assert read_as(dock, "cbr").currentData() == "cbr"


def test_a_column_that_was_not_understood_can_be_matched(desktop, job, tmp_path):
    dock = desktop.dock
    (tmp_path / "pits.csv").write_text((job / "pits.csv").read_text().replace(",cbr\n", ",Zed\n"))
    dock.form.samples.add([Source(str(tmp_path / "pits.csv"))])
    dock.check_button.click()
    finish(dock.background)
    choice = read_as(dock, "Zed")
    assert choice.currentText() == "(not used)"

    choice.setCurrentIndex(choice.findData("cbr"))
    assert dock.form.settings.values() == {"column": ["cbr=Zed"]}
    dock.check_button.click()
    finish(dock.background)
    assert read_as(dock, "Zed").currentData() == "cbr"


@pytest.mark.parametrize(
    ("matches", "was", "field", "expected"),
    [
        ([], "cbr", None, ["cbr="]),
        (["ll=WL", "cbr_dcp=C"], "cbr", "cbr_dcp", ["ll=WL", "cbr_dcp=A=B"]),
        (["cbr=Top", "cbr=Base", "pi=A=B"], "pi", None, ["cbr=Top", "cbr=Base"]),
        (["cbr=", "cbr_dcp=A=B"], "cbr_dcp", "cbr", ["cbr=A=B"]),
    ],
)
def test_correcting_a_match(matches, was, field, expected):
    assert corrected(matches, "A=B", was, field) == expected


def test_the_job_and_its_result_move_with_the_project(dock, desktop, project, job, result, tmp_path):
    home = result.parent
    road = project.addMapLayer(QgsVectorLayer(shutil.copy(job / "road.geojson", home), "Road"))
    saved = Source(layer_id=road.id(), selected_only=True)
    dock.form.alignment.add([saved])
    dock.form.samples.restore([{"path": shutil.copy(job / "pits.csv", home)}])
    dock.form.settings.set_value("threshold", "3,5")
    dock.form.settings.set_value("covariate", [str(home / "a b.tif"), str(home / "c.tif")])
    assert project.write(str(home / "job.qgz"))
    project.clear()
    assert not project.isDirty()
    assert (dock.form.samples.sources, dock.form.settings.values(), desktop.results.corridor) == ([], {}, None)

    moved = home.rename(tmp_path / "moved")
    assert project.read(str(moved / "job.qgz"))
    assert not project.isDirty()
    assert (dock.form.samples.sources, dock.form.alignment.sources) == ([Source(str(moved / "pits.csv"))], [saved])
    covariates = [str(moved / "a b.tif"), str(moved / "c.tif")]
    assert dock.form.settings.values() == {"threshold": "3.5", "only": ["html"], "covariate": covariates}
    assert desktop.results.corridor.path == moved / "corridor.gpkg"


def test_the_first_form_is_short_and_offers_presets_as_a_list(dock):
    dock.show()
    dock.tabs.setCurrentWidget(dock.form)
    QApplication.processEvents()
    labels = {each.text() for each in dock.form.settings.findChildren(QLabel) if each.isVisible()}
    assert {"Threshold CBR (%)", "Design rule", "Design traffic", "Rates", "Proof-tested"} <= labels and len(
        labels
    ) <= 14
    assert labels.isdisjoint({"Random seed", "Method", "Cell size (m)"})
    [rule] = [each for each in dock.form.settings.findChildren(QComboBox) if each.findText("orn31") >= 0]
    rule.setCurrentIndex(rule.findText("uk"))
    assert dock.form.settings.values()["design_rule"] == "uk"


def test_layers_are_offered_by_kind_and_dropped_when_removed(dock, window, project):
    project.addMapLayer(QgsVectorLayer("LineString", "Road", "memory"))
    pits = project.addMapLayer(QgsVectorLayer("Point", "Pits", "memory"))
    menu = dock.form.samples.layer_menu
    menu.aboutToShow.emit()
    [offer] = menu.actions()
    offer.trigger()
    dock.form.samples.sources[1].selected_only = True
    dock.run()
    assert window.message.startswith("Nothing is selected in Pits")
    project.removeMapLayer(pits)
    assert len(dock.form.samples.sources) == 1


def test_a_run_does_not_follow_the_user_into_another_project(dock, project, stand_in):
    stand_in("exec sleep 600")
    dock.run()
    project.clear()
    assert (dock.background.busy, project.count()) == (False, 0)


def test_unloading_in_a_run_leaves_only_the_layers(plugin, dock, window, project, result, stand_in):
    stand_in("exec sleep 600")
    layers = project.count()
    dock.run()
    plugin.unload()
    assert (project.count(), result_path(project)) == (layers, result)
    assert window.findChildren((QDockWidget, QToolBar)) == window.menu == []
    assert QgsApplication.processingRegistry().providerById("cbr_gis") is None
