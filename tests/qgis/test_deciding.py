"""Decisions made on the map, in the long section and in a row, and what they do to the outputs."""

import pytest
from cbr_corridor.gui import results_tab
from cbr_corridor.gui.deciding import DecisionDialog
from cbr_corridor.gui.sources import Source
from cbr_corridor.results.corridor import Pick, Place
from driving import EAST, NORTH, cells, choose, entries, fill_in, query, right_click, settle, wait_until
from qgis.core import QgsPointXY
from qgis.gui import QgsMapMouseEvent
from qgis.PyQt.QtCore import QEvent, QPoint, QPointF, Qt
from qgis.PyQt.QtGui import QMouseEvent
from qgis.PyQt.QtTest import QTest
from qgis.PyQt.QtWidgets import QApplication, QMenu

LEFT = Qt.MouseButton.LeftButton


def open_dialog(window):
    [dialog] = [each for each in window.findChildren(DecisionDialog) if each.isVisible()]
    return dialog


def confirm(window, reason, **fields):
    dialog = open_dialog(window)
    fill_in(dialog, reason, **fields)
    dialog.accept()
    return dialog


def menu_at(desktop, distance):
    menu = QMenu()
    desktop.deciding.fill_menu(Pick(Place("B1", distance)), menu)
    return menu


def design_at(result, distance):
    where = f"distance_from <= {distance} AND {distance} < distance_to"
    return query(result, f"SELECT design_cbr, basis FROM design_sections WHERE {where}")[0]


def boundaries(result):
    return [each for (each,) in query(result, "SELECT chainage_from FROM design_sections")]


def test_a_sample_is_rejected_on_the_map_and_undone(dock, desktop, window, result):
    desktop.link.zoom_to("B1", 1400, 1500)
    pixel = window.canvas.getCoordinateTransform().transform(QgsPointXY(EAST + 1455, NORTH + 5))
    event = QgsMapMouseEvent(window.canvas, QEvent.Type.MouseButtonPress, QPoint(int(pixel.x()), int(pixel.y())))
    menu = QMenu()
    window.canvas.contextMenuAboutToShow.emit(menu, event)
    choose(menu, "Reject TP19")
    confirm(window, "Specimen <b>disturbed</b>")
    settle(dock)
    assert query(result, "SELECT sample_id, status FROM samples WHERE rejected") == [("TP19", "set_aside")]
    assert query(result, "SELECT reason, applied FROM decisions") == [("Specimen <b>disturbed</b>", 1)]
    assert dock.form.decisions_file() == result.parent / "decisions.toml"

    dock.results_tab.undo_button.click()
    settle(dock)
    assert query(result, "SELECT * FROM samples WHERE rejected") == query(result, "SELECT * FROM decisions") == []
    assert not dock.results_tab.undo_button.isEnabled()


def test_stale_sheets_leave_the_folder_and_are_renewed_before_they_open(dock, desktop, window, result, monkeypatch):
    opened, tab, page = [], dock.results_tab, result.parent / "map.html"
    monkeypatch.setattr(results_tab.QDesktopServices, "openUrl", lambda url: opened.append(url.toLocalFile()))
    issued, (before, _) = page.read_bytes(), design_at(result, 100)
    assert tab.stale_notice.isHidden()
    tab.show_schedule("design_sections")
    choose(right_click(tab.table.viewport(), QPoint(20, 5)), "Adopt")
    confirm(window, "Floods each winter", cbr="2,5")
    choose(menu_at(desktop, 2500), "Add a soft spot")  # while the first run is under way
    confirm(window, "An old pond", depth="1.2")
    settle(dock)
    assert design_at(result, 100) == (2.5, "adopted")
    assert 'depth = "1.2 m"' in (result.parent / "decisions.toml").read_text()
    spots = query(result, "SELECT chainage_from, chainage_to, depth, volume FROM soft_spots WHERE chainage_to > 2000")
    assert spots == [pytest.approx((2450, 2550, 1.2, 100 * 10 * 1.2))]
    assert sorted(each.name for each in result.parent.glob("[!.]*.*")) == ["corridor.gpkg", "decisions.toml"]
    assert [each.read_bytes() for each in (result.parent / "superseded (automatic)").rglob("map.html")] == [issued]
    assert not tab.stale_notice.isHidden()

    tab.buttons["html"].click()
    assert opened == []
    settle(dock)
    assert opened == [str(page)] and "Floods each winter" in page.read_text(encoding="utf-8")
    assert tab.stale_notice.isHidden()
    first = desktop.results.changes.lengths[0]
    assert (first["design_cbr_old"], first["design_cbr_new"]) == (before, 2.5)


def test_the_dialog_and_undo_name_the_length_as_it_was_typed_and_one_replaced_figure(dock, desktop, window, result):
    choose(menu_at(desktop, 100), "Adopt")
    dialog = open_dialog(window)
    fill_in(dialog, "Gravel", to="0+650", cbr="3")
    wait_until(lambda: not dialog.effect.text().startswith("Working"))
    promised = dialog.effect.text()
    dialog.accept()
    settle(dock)
    assert "0+000 to 0+650" in dock.results_tab.undo_button.toolTip()
    [(replaced,)] = query(result, "SELECT replaced FROM decisions")
    assert promised.startswith(f"In place of {replaced}.")


def test_a_soft_spot_is_removed_a_caution_accepted_and_a_length_treated(dock, window, job, result, tmp_path):
    strata = [(1455, 0, 3, "Spongy fibrous PEAT"), (1380, 0, 3, "Firm CLAY"), (1530, 0, 3, "Firm CLAY")]
    rows = [f"BH{at},{EAST + at},{NORTH + 3},{top},{foot},{text}" for at, top, foot, text in strata]
    (tmp_path / "logs.csv").write_text("\n".join(["hole,easting,northing,depth from,depth to,description", *rows]))
    dock.form.samples.add([Source(str(tmp_path / "logs.csv"))])
    dock.run()
    settle(dock)
    tab = dock.results_tab

    def decide(schedule, entry, **fields):
        tab.show_schedule(schedule)
        choose(right_click(tab.table.viewport(), QPoint(20, 5)), entry)
        confirm(window, entry, **fields)
        settle(dock)

    decide("soft_spots", "Remove the soft spot")
    assert query(result, "SELECT * FROM soft_spots") == []
    assert "Must be acted on" in tab.summary.toPlainText()
    decide("cautions", "Accept")
    assert query(result, "SELECT accepted FROM cautions ORDER BY rank")[0] == ("Accept",)
    decide("design_sections", "Choose the treatment", to="0+500", kind="geogrid", thickness="250")
    assert query(result, "SELECT chainage_to, treatment, volume FROM design_sections")[0] == (500, "geogrid", 1250)
    assert query(result, "SELECT applied, outcome FROM decisions") == [(1, "")] * 3


def test_a_borrow_area_is_rejected_from_its_row_and_the_fill_comes_from_the_other(dock, window, result, tmp_path):
    areas = "Borrow area,Chainage,Lead (km),Quantity (m3),Soaked CBR\nNear,1+400,0.5,90000,30\nFar,2+900,9,90000,30\n"
    (tmp_path / "borrow.csv").write_text(areas)
    dock.form.samples.add([Source(str(tmp_path / "borrow.csv"))])
    dock.form.settings.set_value("treatment", ["5=300"])
    dock.run()
    settle(dock)
    in_use = "SELECT name FROM borrow_areas WHERE used > 0"
    assert query(result, in_use) == [("Near",)]

    tab = dock.results_tab
    tab.show_schedule("borrow_areas")
    row = tab.table.visualRect(tab.table.model().index(cells(tab.table, 0).index("Near"), 0))
    choose(right_click(tab.table.viewport(), row.center()), "Reject borrow area Near")
    confirm(window, "The owner will not sell")
    settle(dock)
    assert query(result, in_use) == [("Far",)]
    assert query(result, "SELECT kind, applied, outcome FROM decisions") == [("reject", 1, "")]


def test_a_signed_sheet_is_left_where_it_is_and_named(dock, desktop, window, result):
    sheets = result.parent / "strip_plan.pdf"
    signed = sheets.read_bytes() + b"\nstartxref\n0\n%%EOF\n"
    sheets.write_bytes(signed)
    choose(menu_at(desktop, 400), "Add a boundary")
    confirm(window, "Junction")
    settle(dock)
    assert sheets.read_bytes() == signed
    assert window.message.startswith("Do not issue strip_plan.pdf:")


def test_a_dragged_boundary_moves_alone_and_can_be_withdrawn_after_reopening(dock, desktop, window, project, result):
    view, tab, before = desktop.section.view, dock.results_tab, boundaries(result)
    view.grab()
    y = view.chart.bands.area.bottom() - 8
    start, end = (QPointF(view.chart.axis.x(each), y).toPoint() for each in (before[1], before[1] - 203))
    QTest.mousePress(view, LEFT, pos=start)
    QApplication.sendEvent(
        view, QMouseEvent(QEvent.Type.MouseMove, QPointF(end), LEFT, LEFT, Qt.KeyboardModifier.NoModifier)
    )
    QTest.mouseRelease(view, LEFT, pos=end)
    confirm(window, "Culvert")
    settle(dock)
    assert boundaries(result) == [0, pytest.approx(before[1] - 200, abs=10), *before[2:]]
    assert boundaries(result)[1] % 10 == 0

    assert project.write(str(result.parent / "job.qgz"))
    project.clear()
    assert project.read(str(result.parent / "job.qgz"))
    assert not tab.stale_notice.isHidden()
    tab.show_schedule("decisions")
    assert "Culvert" in [cells(tab.table, column)[0] for column in range(tab.table.model().columnCount())]
    choose(right_click(tab.table.viewport(), QPoint(20, 5)), "Withdraw")
    settle(dock)
    assert boundaries(result) == before
    assert '# reason = "Culvert"' in (result.parent / "decisions.toml").read_text()


def test_a_decision_that_no_longer_applies_is_flagged_and_announced(dock, window, result):
    (result.parent / "decisions.toml").write_text('format_version = 1\n[[reject]]\nsample = "TP99"\nreason = "Wet"\n')
    dock.run()
    settle(dock)
    dock.results_tab.show_schedule("decisions")
    assert dock.results_tab.table.model().index(0, 0).data(Qt.ItemDataRole.DecorationRole) is not None
    assert "1 decision needs another look" in window.message and "TP99" in dock.results_tab.summary.toPlainText()


def test_a_decision_whose_run_was_cancelled_leaves_the_sheets_out_of_date(dock, desktop, window, result, stand_in):
    stand_in("exec sleep 600")
    choose(menu_at(desktop, 400), "Add a boundary at 0+400")
    confirm(window, "Junction")
    dock.background.cancel()
    settle(dock)
    assert "Junction" in (result.parent / "decisions.toml").read_text()
    assert not dock.results_tab.stale_notice.isHidden()


@pytest.mark.parametrize(
    ("reason", "fields", "fault"),
    [
        (" ", {}, "Give a reason"),
        ("Why", {"cbr": "nan"}, "must be a number from 0.05 to 100"),
        ("Why", {"cbr": "1,250"}, "must be a number from 0.05 to 100"),
        ("Why", {"to": "soon"}, "To is 'soon'"),
        ("Why", {"to": "3+400"}, "it runs from 0+000 to 3+000"),
        ("Why", {"from_": "0+900", "to": "0+100"}, "From must come before To"),
    ],
)
def test_a_faulty_decision_is_not_written(dock, desktop, window, result, reason, fields, fault):
    choose(menu_at(desktop, 400), "Adopt")
    dialog = confirm(window, reason, **fields)
    assert dialog.isVisible() and fault in dialog.fault.text()
    assert not (result.parent / "decisions.toml").exists()


def test_a_decision_is_not_withdrawn_from_a_file_that_has_changed(dock, desktop, window, result):
    typed = 'format_version = 1\n[[boundary]]\nat = "0+700"\nreason = "Typed since the run"\n'
    (result.parent / "decisions.toml").write_text(typed)
    menu = QMenu()
    desktop.deciding.fill_menu(Pick(table="decisions", row={"kind": "boundary", "entry": 1}), menu)
    choose(menu, "Withdraw")
    assert "have changed since this result" in window.message
    assert (result.parent / "decisions.toml").read_text() == typed


def test_the_demo_is_marked_simulated_takes_decisions_and_leaves_the_job_alone(desktop, window, project):
    desktop.actions["demo"].trigger()
    settle(desktop.dock)
    assert window.message.startswith("Simulated data"), window.message
    assert "simulated" in project.layerTreeRoot().children()[0].name().lower()
    assert all(button.isEnabled() for button in desktop.dock.results_tab.buttons.values())
    corridor, menu = desktop.results.corridor, QMenu()
    decided = len(corridor.file.rows("decisions"))
    desktop.deciding.fill_menu(Pick(Place(corridor.routes[0], 2000)), menu)
    choose(menu, "Add a boundary")
    confirm(window, "Trying it")
    settle(desktop.dock)
    assert len(desktop.results.corridor.file.rows("decisions")) == decided + 1
    assert desktop.dock.form.settings.values() == {}


def test_a_dialog_does_not_follow_the_user_into_another_project(dock, desktop, window, project):
    choose(menu_at(desktop, 400), "Adopt")
    project.clear()
    assert "not made from the Job tab" in confirm(window, "Why").fault.text()


def test_a_result_of_an_unknown_job_says_how_to_decide(shown, window):
    choose(menu_at(shown, 400), "Adopt")
    assert "not made from the Job tab" in window.message


def test_a_sample_in_the_long_section_offers_itself(dock, desktop, result):
    view = desktop.section.view
    view.look_at(1200, 500)
    view.grab()
    [(distance, cbr)] = query(result, "SELECT distance, cbr FROM samples WHERE sample_id = 'TP19'")
    menu = right_click(view, QPointF(view.chart.axis.x(distance), view.chart.cbr.y(cbr)).toPoint())
    assert entries(menu)[0] == f"Reject TP19, 0.50 m, CBR {cbr:g}…"
    menu.close()
