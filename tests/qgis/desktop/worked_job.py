"""The worked job of the manual, on the simulated demo road. Its screenshots named qgis*.png are docs/images'.

Arguments: SAMPLE_DATA, the folder of the demo's files
"""

from pathlib import Path

from cbr_corridor.results.corridor import Place
from driver import FOLDER, pause, screenshot, the_desktop
from driving import right_click
from hands import click_map, decide, enter_job, issue, map_job, settled, type_in_sections
from qgis.PyQt.QtCore import QPointF
from qgis.utils import iface


def steps(sample_data):
    files, desktop = Path(sample_data), the_desktop()
    dock, section, panel = desktop.dock, desktop.section, desktop.sections
    samples = [files / name for name in ("samples.csv", "logs.csv", "borrow_areas.csv")]
    settings = {"title": "Demo road (simulated data)", "treatment": ["3=600", "5=300"], "width": "11"}
    settings |= {"traffic": "5msa", "pavement": "austroads", "rates": str(files / "rates.csv"), "currency": "USD"}
    yield from enter_job(samples, files / "alignment.geojson", "demo job", **settings)
    dock.form.output.setFilePath("results")  # for the picture
    yield from screenshot("qgis-job", dock)
    dock.form.output.setFilePath(str(FOLDER / "demo job"))
    yield from map_job()
    iface.messageBar().clearWidgets()
    dock.results_tab.show_schedule("design_sections")
    yield from screenshot("qgis")
    corridor = desktop.results.corridor

    spot = max(corridor.file.rows("soft_spots"), key=lambda each: each["volume"])
    middle = (spot["distance_from"] + spot["distance_to"]) / 2
    click_map(corridor.point_at(Place(corridor.routes[0], middle)))
    yield from screenshot("why")
    section.follow(None)
    section.plots.setCurrentText("Logs by depth")
    section.view.look_at(middle - 900, 1800)
    yield from screenshot("qgis-logs", section)

    section.plots.setCurrentText("CBR")
    section.view.look_at(4500, 3000)
    yield pause(0.3)
    chart, [sample] = section.view.chart, corridor.file.rows("samples", "sample_id = 'TP040/A'")
    right_click(section.view, QPointF(chart.axis.x(sample["distance"]), chart.cbr.y(sample["shown_cbr"])).toPoint())
    yield from decide("reject", "Reject TP040/A", "A stone lay under the plunger")

    sections = desktop.results.corridor.file.rows("design_sections")
    weak = next(row for row, each in enumerate(sections) if each["thickness"])
    strong = next(row for row, each in enumerate(sections) if each["distance_to"] > 5895)
    yield from type_in_sections([(weak, "kind", "stabilise"), (strong, "cbr", "15")])
    panel.reason.setText("Agreed at the design review")
    yield from screenshot("qgis-sections", panel)
    panel.apply_button.click()
    yield from settled()
    panel.close()
    dock.results_tab.show_schedule("bill")
    yield from screenshot("bill")

    yield from issue("issue", revision="P01", firm="Example firm", drawing_number="DEMO-001")
    assert (FOLDER / "demo job" / "issued" / "P01" / "subgrade_report.docx").exists()
