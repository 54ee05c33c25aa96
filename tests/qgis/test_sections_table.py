"""Designing at the desk: the table of sections, the engine that keeps its fit, and issuing a revision."""

import pytest
from cbr_corridor.gui.dock import IssueDialog
from cbr_corridor.gui.sources import Source
from driving import engine, numbers, query, settle, wait_until
from qgis.core import QgsVectorLayer

SECTIONS = "SELECT chainage_from, design_cbr, basis, treatment, thickness FROM design_sections"
RATES = "item,rate\nexcavation,4\ndisposal,2\nfill,10\ncapping,20\nstabilisation,15\ngeogrid,3\nhaul,0.5\n"


@pytest.fixture
def panel(dock, desktop, tmp_path):
    """The table of a priced job, which has three sections, the middle one weak."""
    (tmp_path / "rates.csv").write_text(RATES)
    settings = {"treatment": ["5=300"], "rates": str(tmp_path / "rates.csv"), "boundary": ["1+200", "1+700"]}
    for name, value in settings.items():
        dock.form.settings.set_value(name, value)
    dock.run()
    settle(dock)
    desktop.dock.results_tab.edit_button.click()
    return desktop.sections


def cell(panel, row, key):
    return panel.table.item(row, panel.keys.index(key))


def tried(panel):
    wait_until(lambda: not panel.effect.text().startswith("Working"))
    return panel.effect.text()


def apply(panel, dock, reason):
    panel.reason.setText(reason)
    panel.apply_button.click()
    settle(dock)


def cost(result):
    return query(result, "SELECT cost FROM run")[0][0]


def test_several_changes_are_priced_then_applied_with_one_reason_and_undone_as_one(panel, dock, result):
    before, was = query(result, SECTIONS), cost(result)
    typed = [
        (0, "to", "1+100"),
        (0, "cbr", "4,5"),
        (2, "from", "1+800"),
        (1, "kind", "stabilise"),
        (1, "thickness", "350"),
    ]
    for row, key, text in typed:
        cell(panel, row, key).setText(text)
    promised = tried(panel)
    assert (cell(panel, 1, "from").text(), cell(panel, 0, "thickness").text()) == ("1+100", "300")
    assert cell(panel, 1, "volume").text() == "2,450"  # 700 m by 10 m by 0.35 m
    assert query(result, SECTIONS) == before and not (result.parent / "decisions.toml").exists()

    apply(panel, dock, " ")
    assert "Give a reason" in panel.effect.text()
    apply(panel, dock, "Agreed on site")
    first, second, third = query(result, SECTIONS)
    assert (first, second[::3], second[4], third[0]) == (
        (0, 4.5, "adopted", "cap", 300),
        (1100, "stabilise"),
        350,
        1800,
    )
    assert f"Cost {cost(result):,.0f} (+{cost(result) - was:,.0f})." in promised
    assert query(result, "SELECT reason, applied, outcome FROM decisions") == [("Agreed on site", 1, "")] * 4

    panel.undo_button.click()
    settle(dock)
    assert (query(result, SECTIONS), cost(result)) == (before, was)


def test_an_adopted_length_follows_its_boundary_and_can_be_changed_and_given_back(panel, dock, result):
    model = query(result, SECTIONS)[1][1]
    cell(panel, 1, "cbr").setText("2")
    apply(panel, dock, "Floods")
    cell(panel, 1, "to").setText("1+600")
    apply(panel, dock, "Resurveyed")
    assert [each[0] for each in query(result, SECTIONS)] == [0, 1200, 1600]
    adoptions = "SELECT chainage_to, value, reason, outcome FROM decisions WHERE kind = 'adopt'"
    assert query(result, adoptions) == [(1600, "CBR 2", "Floods", "")]
    cell(panel, 1, "cbr").setText("2.5")
    apply(panel, dock, "Drained")
    assert query(result, adoptions) == [(1600, "CBR 2.5", "Drained", "")]
    cell(panel, 1, "cbr").setText("")
    cell(panel, 1, "to").setText("1+700")
    apply(panel, dock, "As first designed")
    assert query(result, adoptions) == [] and query(result, SECTIONS)[1][1] == model


def test_a_faulty_cell_is_refused_and_a_selection_is_filled_at_once(panel):
    for key, text, fault in (("to", "1+900", "between 0+000 and 1+700"), ("cbr", "nan", "from 0.05 to 100")):
        before = cell(panel, 0, key).text()
        cell(panel, 0, key).setText(text)
        assert fault in panel.effect.text() and cell(panel, 0, key).text() == before
    assert not panel.apply_button.isEnabled()
    panel.table.selectColumn(panel.keys.index("cbr"))
    cell(panel, 2, "cbr").setText("1.25")
    assert [cell(panel, row, "cbr").text() for row in range(3)] == ["1.25"] * 3
    assert tried(panel).startswith("With 3 changes")
    panel.discard_button.click()
    assert cell(panel, 0, "cbr").text() == before and cell(panel, 0, "thickness").text() == "0"


def test_an_edit_to_the_rates_or_to_a_layer_is_noticed_and_gives_what_a_new_run_would(
    panel, dock, project, job, result, tmp_path
):
    was, tab = cost(result), dock.results_tab
    dock.results_tab.renew_button.click()
    settle(dock)
    assert tab.stale_notice.isHidden()
    doubled = [f"{item},{2 * float(rate)}" for item, rate in (line.split(",") for line in RATES.split()[1:])]
    (tmp_path / "rates.csv").write_text("\n".join(["item,rate", *doubled]))
    dock.update_buttons()
    assert not tab.stale_notice.isHidden()
    dock.run()
    settle(dock)
    assert cost(result) == pytest.approx(2 * was, rel=1e-4) and not (result.parent / "map.html").exists()

    pits = project.addMapLayer(QgsVectorLayer(str(job / "pits.csv"), "Pits"))
    dock.form.samples.restore([{"layer_id": pits.id(), "path": ""}])
    for kept in ("TP19", "TP20"):
        pits.setSubsetString(f"sample_id <> '{kept}'")
        assert dock.runs.outdated and not dock.issue_button.isEnabled()
        dock.run()
        settle(dock)
    lines = (job / "pits.csv").read_text().splitlines()
    (tmp_path / "pits.csv").write_text("\n".join(each for each in lines if not each.startswith("TP20,")))
    options = "--boundary=1+200", "--boundary=1+700", "--treatment=5=300", "--only=gpkg", f"--out={tmp_path}"
    engine("map", tmp_path / "pits.csv", "--alignment", job / "road.geojson", *options)
    assert numbers(result) == numbers(tmp_path / "corridor.gpkg")


def test_an_issue_is_kept_for_good_and_offered_as_the_previous_one(dock, desktop, result):
    def issue(revision):
        dock.issue_button.click()
        dialog = dock.findChildren(IssueDialog)[-1]
        dialog.fields["revision"].setText(revision)
        dialog.accept()
        fault = dialog.fault.text()
        settle(dock)
        return fault

    assert dock.hold.isHidden()
    assert issue("P/01") == ""
    kept = result.parent / "issued" / "P_01"
    assert sorted(each.name for each in kept.iterdir()) == ["corridor.gpkg", "map.html"]
    assert "has been issued" in issue("P/01")
    dock.hold.click()
    assert "P_01" in dock.hold.text() and dock.form.settings.values()["previous"] == str(kept / "corridor.gpkg")
    dock.run()
    settle(dock)
    assert query(result, "SELECT DISTINCT held FROM design_sections") == [(1,)]
    assert desktop.results.changes.old == kept / "corridor.gpkg"
    assert (kept / "map.html").exists()


def test_a_job_needs_no_alignment_and_its_form_stays_put(desktop, window, project, tmp_path):
    dock, pits = desktop.dock, tmp_path / "pits.csv"
    pits.write_text("chainage,cbr\n" + "".join(f"{100 * pit},{3 + pit % 5}\n" for pit in range(20)))
    dock.show()
    dock.form.samples.add([Source(str(pits))])
    dock.form.output.setFilePath(str(tmp_path / "out"))
    wait_until(lambda: dock.background.busy)
    places = set()

    def is_done():
        places.add(dock.form.settings.mapTo(window, dock.rect().topLeft()).y())
        return not dock.background.busy

    wait_until(is_done)
    assert dock.status.text()
    dock.run()
    dock.tabs.setCurrentWidget(dock.form)
    wait_until(is_done)
    assert len(places) == 1 and dock.tabs.currentWidget() is dock.form
    assert "Straight-line diagram" in dock.results_tab.summary.toPlainText()
    assert not any(each.crs().isValid() for each in (project, *project.mapLayers().values()))
