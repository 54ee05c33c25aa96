"""Three jobs from files to an issue: the A9 with each kind of decision and a second phase, a widening, and Togo.

Arguments: A9_AGS A9_ALIGNMENT SECOND_PHASE_CSV WIDENING_XLSX NH53_KMZ TOGO_CSV RATES
"""

import csv
from pathlib import Path

from cbr_corridor.gui.sources import Source
from cbr_corridor.results.corridor import Place
from driver import FOLDER, canvas, pause, project, report, screenshot, the_desktop
from driving import right_click
from hands import (
    click_map,
    decide,
    enter_job,
    issue,
    map_job,
    reopen,
    right_click_map,
    settled,
    timed,
    type_in_sections,
)
from qgis.core import QgsPointXY
from qgis.gui import QgsCollapsibleGroupBoxBasic
from qgis.PyQt.QtCore import QPoint, Qt
from qgis.PyQt.QtTest import QTest
from qgis.utils import iface

TREATMENT = ["2.5=600", "5=350", "15=150"]


def rows(table, where="1", *values):
    return the_desktop().results.corridor.file.rows(table, where, *values)


def in_force():
    return sorted(each["kind"] for each in rows("decisions") if each["applied"])


def in_band(distance):
    chart = the_desktop().section.view.chart
    return QPoint(round(chart.axis.x(distance)), round(chart.bands.area.bottom() - 10))


def first_phase(ags, alignment, rates):
    desktop = the_desktop()
    priced = {"treatment": TREATMENT, "rates": rates, "currency": "£", "traffic": "20msa", "pavement": "aashto93"}
    yield from enter_job([ags], alignment, "A9", design_rule="uk", title="A9", **priced)
    yield from screenshot("01 job")
    yield from map_job()
    yield from screenshot("02 mapped")
    iface.messageBar().clearWidgets()

    corridor = desktop.results.corridor
    route = corridor.routes[0]
    desktop.link.zoom_to(route, 1800, 2300)
    desktop.section.plots.setCurrentText("Ground section")
    desktop.section.show_span(1800, 2300)
    click_map(corridor.point_at(Place(route, 2055)))
    yield from screenshot("03 why")
    assert "peat" in desktop.dock.results_tab.why.toPlainText().lower()
    desktop.section.plots.setCurrentText("CBR")
    desktop.section.view.look_at(0, 1e9)


def five_changes():
    desktop, sections = the_desktop(), rows("design_sections")
    panel, last, was = desktop.sections, len(sections) - 1, desktop.results.corridor.run["cost"]
    moved = desktop.results.corridor.notation.format(round(sections[0]["chainage_to"], -1) - 50)
    changes = [(0, "to", moved), (0, "cbr", "4.25"), (1, "kind", "geogrid"), (last, "cbr", "2.75")]
    yield from type_in_sections([*changes, (last, "kind", "stabilise")])
    QTest.keyClicks(panel.reason, "Agreed at the design review")
    yield from screenshot("03 five changes typed")
    clock, cpu = yield from timed(panel.apply_button.click)
    report(f"Five changes at once: {clock:.2f} s, {cpu:.2f} s of CPU")
    assert len(in_force()) == 5 and desktop.results.corridor.run["cost"] != was
    yield from screenshot("03 five changes applied")
    panel.close()


def decisions():
    desktop = the_desktop()
    tab, view, route = desktop.dock.results_tab, desktop.section.view, desktop.results.corridor.routes[0]
    sample = max(rows("samples", "shown_as = 'measured' AND distance IS NOT NULL"), key=lambda each: each["shown_cbr"])
    desktop.link.zoom_to(route, sample["distance"], sample["distance"])
    iface.actionPan().trigger()
    yield pause(0.5)
    looking_at = canvas.center(), round(canvas.scale())
    yield from right_click_map(QgsPointXY(sample["x"], sample["y"]))
    yield from decide("04 reject", f"Reject {sample['sample_id']}", "A stone under the plunger")
    assert canvas.center().distance(looking_at[0]) < 20 and abs(canvas.scale() / looking_at[1] - 1) < 0.3
    assert not (FOLDER / "A9" / "strip_plan.pdf").exists() and tab.stale_notice.isVisible()

    desktop.section.view.look_at(0, 1e9)
    yield pause(0.3)
    longest = max(rows("design_sections"), key=lambda each: each["length"])
    middle = longest["distance_from"] + longest["length"] / 2
    right_click(view, in_band(middle))
    yield from decide("05 boundary", "Add a boundary", "Underbridge")

    added = rows("decisions", "kind = 'boundary'")[-1]
    start, end = in_band(added["distance_from"]), in_band(added["distance_from"] + longest["length"] / 6)
    QTest.mousePress(view, Qt.MouseButton.LeftButton, pos=start)
    QTest.mouseMove(view.window().windowHandle(), view.mapTo(view.window(), end))
    yield from screenshot("06 dragging")
    QTest.mouseRelease(view, Qt.MouseButton.LeftButton, pos=end)
    yield from decide("06 drag", None, "The underbridge has moved")

    tab.show_schedule("design_sections")
    tab.table.selectRow(0)
    right_click(tab.table.viewport(), QPoint(40, 8))
    yield from decide("07 adopt", "Adopt", "Gravel throughout, once the peat is out", cbr="4")

    view.look_at(0, 1e9)
    yield pause(0.3)
    right_click(view, in_band(6100))
    yield from decide("08 soft spot", "Add a soft spot", "Probes", from_="5+900", to="6+300", depth="1.5")
    tab.undo_button.click()
    yield from settled()
    assert "soft_spot" not in in_force()
    right_click(view, in_band(6100))
    yield from decide("08 soft spot", "Add a soft spot", "Probes", from_="5+900", to="6+300", depth="1.2")
    tab.show_schedule("soft_spots")
    tab.table.selectRow(0)
    spots = len(rows("soft_spots"))
    right_click(tab.table.viewport(), QPoint(40, 8))
    yield from decide("08 no soft spot", "Remove the soft spot", "The probe is far off the line")
    assert len(rows("soft_spots")) == spots - 1
    if rows("cautions"):
        tab.show_schedule("cautions")
        right_click(tab.table.viewport(), QPoint(40, 8))
        yield from decide("08 accept", "Accept", "To be dug out under the advance works")
    assert set(in_force()) >= {"adopt", "boundary", "reject", "soft_spot", "treat"}

    yield from issue("09 issue", revision="P01", status="For review", firm="Example firm", drawing_number="A9-GE-001")
    tab.show_schedule("decisions")
    tab.table.selectRow(0)
    yield from screenshot("09 issued")
    assert (FOLDER / "A9" / "issued" / "P01" / "strip_plan.pdf").exists() and not tab.stale_notice.isVisible()


def second_phase(results):
    desktop, decided = the_desktop(), in_force()
    yield from reopen()
    yield from screenshot("10 reopened")
    desktop.dock.form.samples.add([Source(results)])
    desktop.dock.hold.click()
    yield from map_job()
    assert in_force() == decided
    report(" ".join(desktop.results.changes.summary))
    desktop.dock.results_tab.show_schedule("revisions")
    desktop.section.plots.setCurrentText("CBR and logs")
    yield from screenshot("11 second phase")


def widening(workbook, alignment, rates):
    desktop = the_desktop()
    form, tab = desktop.dock.form, desktop.dock.results_tab
    project.setDirty(False)
    iface.newProject(False)
    (FOLDER / "terms.csv").write_text("Term,Meaning\nmoya,very soft organic silt\n")
    settings = {"start_chainage": "100+000", "limits": ["150+000:190+000"], "by": "layer", "treatment": TREATMENT}
    settings |= {"traffic": "50msa", "pavement": "irc37", "rates": rates, "proof_tested": True}
    settings["soil_terms"] = str(FOLDER / "terms.csv")
    settings["template"] = str(FOLDER / "A9" / "issued" / "P01" / "subgrade_report.docx")
    yield from enter_job([workbook], alignment, "widening", **settings)
    for box in form.findChildren(QgsCollapsibleGroupBoxBasic):
        box.setCollapsed(False)
    yield pause(0.5)
    form.widget().grab().save(str(FOLDER / "12 every setting.png"))
    desktop.dock.tabs.setCurrentWidget(desktop.dock.preview)
    yield from screenshot("12 widening checked")
    yield from map_job()
    desktop.section.plots.setCurrentText("CBR")
    tab.show_schedule("borrow_areas")
    yield from screenshot("13 two strips")
    assert len(desktop.results.corridor.strips) == 2 and rows("pavement")
    assert "proof_tested = true" in desktop.results.corridor.run["settings"]
    yield from issue("13 issue", revision="A")
    desktop.dock.hold.click()
    yield pause(0.3)
    right_click(desktop.section.view, in_band(20_000))
    yield from decide("14 one strip", "Adopt", "As the adjoining package", cbr="3")
    right_click(desktop.section.view, in_band(14_000))
    yield from decide("14 treatment", "Choose the treatment", "No borrow nearby", kind="stabilise")
    right_click(tab.table.viewport(), QPoint(40, 8))
    yield from decide("14 borrow area", "Reject borrow area", "The owner will not sell")
    assert in_force() == ["adopt", "reject", "treat"] and rows("revisions")
    tab.renew_button.click()
    yield from settled()
    assert (FOLDER / "widening" / "subgrade_report.docx").exists()


def by_chainage(roads, rates):
    """One Togolese road as a bare table: chainages, and no coordinates or alignment."""
    with Path(roads).open(encoding="utf-8") as whole, (FOLDER / "PC23.csv").open("w", encoding="utf-8") as one:
        table = csv.DictReader(whole)
        writer = csv.DictWriter(one, sorted({*table.fieldnames} - {"easting", "northing"}), extrasaction="ignore")
        writer.writeheader()
        writer.writerows(row for row in table if row["route"] == "PC23")
    project.setDirty(False)
    iface.newProject(False)
    yield from enter_job([FOLDER / "PC23.csv"], None, "Togo", treatment=TREATMENT, rates=rates)
    yield from map_job()
    yield from screenshot("15 by chainage")
    yield from issue("16 issue", revision="A")
    assert (FOLDER / "Togo" / "issued" / "A" / "strip_plan.pdf").exists()


def steps(ags, a9, second, workbook, nh53, togo, rates):
    yield from first_phase(ags, a9, rates)
    yield from five_changes()
    yield from decisions()
    yield from second_phase(second)
    yield from widening(workbook, nh53, rates)
    yield from by_chainage(togo, rates)
