"""The worked job of the manual, on the simulated demo road. Its screenshots named qgis*.png are docs/images'.

Arguments: SAMPLE_DATA, the folder of the demo's files
"""

from pathlib import Path

from cbr_corridor.results.corridor import Place
from driver import FOLDER, pause, screenshot, the_desktop
from driving import right_click
from hands import click_map, decide, enter_job, map_job, settled
from qgis.PyQt.QtCore import QPointF
from qgis.utils import iface


def steps(sample_data):
    files, desktop = Path(sample_data), the_desktop()
    dock, section, tab = desktop.dock, desktop.section, desktop.dock.results_tab
    samples = [files / name for name in ("samples.csv", "logs.csv", "borrow_areas.csv")]
    settings = {"title": "Demo road (simulated data)", "treatment": ["3=600", "5=300"], "width": "11"}
    yield from enter_job(samples, files / "alignment.geojson", "demo job", **settings)
    dock.form.output.setFilePath("results")  # for the picture
    yield from screenshot("qgis-job", dock)
    dock.form.output.setFilePath(str(FOLDER / "demo job"))
    yield from map_job()
    iface.messageBar().clearWidgets()
    corridor = desktop.results.corridor
    route = corridor.routes[0]

    spot = max(corridor.file.rows("soft_spots"), key=lambda each: each["volume"])
    middle = (spot["distance_from"] + spot["distance_to"]) / 2
    yield pause(0.5)
    click_map(corridor.point_at(Place(route, middle)))
    yield from screenshot("qgis")
    section.follow(None)
    section.plots.setCurrentText("Logs by depth")
    section.view.look_at(middle - 900, 1800)
    yield from screenshot("qgis-logs", section)

    section.plots.setCurrentText("CBR")
    section.view.look_at(4500, 3000)
    yield pause(0.3)
    chart, [sample] = section.view.chart, corridor.file.rows("samples", (), "sample_id = 'TP040/A'")
    right_click(section.view, QPointF(chart.axis.x(sample["distance"]), chart.cbr.y(sample["shown_cbr"])).toPoint())
    yield from screenshot("qgis-menu", section)
    yield from decide("reject", "Reject TP040/A", "A stone lay under the plunger")
    chart = section.view.chart
    right_click(section.view, QPointF(chart.axis.x(6000), chart.bands.area.bottom() - 10).toPoint())
    yield from decide("adopt", "Adopt", "The pavement catalogue stops at CBR 15", cbr="15")
    tab.show_schedule("decisions")
    yield from screenshot("qgis-decided", dock)

    for name, value in {"firm": "Example firm", "drawing_number": "DEMO-001", "revision": "A"}.items():
        dock.form.settings.set_value(name, value)
    tab.renew_button.click()
    yield from settled()
    assert tab.stale_notice.isHidden() and tab.buttons["pdf"].isEnabled()
