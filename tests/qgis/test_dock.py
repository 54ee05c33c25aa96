"""A job from the panel: check, run, run again, and every way that a run can fail."""

import shutil

import pytest
from cbr_corridor.gui.preview import corrected
from cbr_corridor.gui.sources import Source
from cbr_corridor.results.layers import result_layers
from driving import EAST, NORTH, finish, is_open, numbers, wait_until
from qgis.core import QgsApplication, QgsPointXY, QgsVectorLayer
from qgis.PyQt.QtWidgets import QDockWidget, QToolBar


@pytest.fixture
def dock(desktop, job, result):
    """The panel with the job filled in, and its earlier result showing."""
    form = desktop.dock.form
    form.samples.add([Source(str(job / "pits.csv"))])
    form.alignment.add([Source(str(job / "road.geojson"))])
    form.output.setFilePath(str(result.parent))
    form.settings.set_value("only", ["html"])
    desktop.show_result(str(result))
    return desktop.dock


def cells(table, column):
    model = table.model()
    return [model.index(row, column).data() for row in range(model.rowCount())]


def test_a_second_run_releases_the_file_and_replaces_the_group(dock, window, project, job, result):
    before = set(project.mapLayers())
    assert is_open(result)
    dock.run_button.click()
    assert not dock.run_button.isEnabled()
    wait_until(lambda: not is_open(result), 5)
    assert dock.background.busy
    finish(dock.background)

    [group] = project.layerTreeRoot().children()
    assert (group.name(), len(group.children())) == ("CBR: B1", 7)
    assert before.isdisjoint(project.mapLayers())
    assert numbers(result) == numbers(job / "out" / "corridor.gpkg")
    assert window.message.startswith("Of 3.00 km")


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
    assert list(result_layers(project)) == names
    assert result_layers(project)["profile"].opacity() == 0.25
    assert cells(dock.schedules.tables["low_stretches"], 0)
    assert dock.run_button.isEnabled() == (fault != "gone") == dock.setup_button.isHidden()


def test_the_check_shows_columns_rows_set_aside_and_the_zero_end(dock, desktop):
    dock.form.settings.set_value("reverse", True)
    dock.tabs.setCurrentWidget(dock.form)
    dock.show()
    wait_until(lambda: desktop.link.callouts["starts"])
    [start] = desktop.link.callouts["starts"]
    assert (start.text, start.point) == ("B1 starts at 0+000", QgsPointXY(EAST + 3000, NORTH))
    dock.tabs.setCurrentWidget(dock.schedules)
    assert not desktop.link.callouts["starts"]
    assert cells(dock.preview.set_aside, 0) == ["<b>Far</b>"]
    assert dock.preview.columns.cellWidget(cells(dock.preview.columns, 0).index("cbr"), 1).currentData() == "cbr"


def test_a_column_that_was_not_understood_can_be_matched(desktop, job, tmp_path):
    dock, columns = desktop.dock, desktop.dock.preview.columns
    (tmp_path / "pits.csv").write_text((job / "pits.csv").read_text().replace(",cbr\n", ",Zed\n"))
    dock.form.samples.add([Source(str(tmp_path / "pits.csv"))])
    dock.check_button.click()
    finish(dock.background)
    choice = columns.cellWidget(cells(columns, 0).index("Zed"), 1)
    assert choice.currentText() == "(not used)"

    choice.setCurrentIndex(choice.findData("cbr"))
    assert dock.form.settings.values() == {"column": ["cbr=Zed"]}
    dock.check_button.click()
    finish(dock.background)
    assert columns.cellWidget(cells(columns, 0).index("Zed"), 1).currentData() == "cbr"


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


def test_the_demo_is_marked_simulated_and_leaves_the_job_alone(dock, desktop, window, project):
    desktop.actions["demo"].trigger()
    finish(dock.background)
    assert window.message.startswith("Simulated data"), window.message
    [group] = project.layerTreeRoot().children()
    assert "simulated" in group.name().lower()
    assert dock.form.settings.values() == {"only": ["html"]}
    assert all(button.isEnabled() for button in dock.schedules.buttons.values())


def test_a_run_does_not_follow_the_user_into_another_project(dock, project, stand_in):
    stand_in("exec sleep 600")
    dock.run()
    project.clear()
    assert (dock.background.busy, project.count()) == (False, 0)


def test_unloading_in_a_run_leaves_only_the_layers(plugin, dock, window, project, stand_in):
    stand_in("exec sleep 600")
    dock.run()
    plugin.unload()
    assert len(result_layers(project)) == 7
    assert window.findChildren((QDockWidget, QToolBar)) == window.menu == []
    assert QgsApplication.processingRegistry().providerById("cbr_gis") is None
