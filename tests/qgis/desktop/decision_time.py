"""Times a first run against each kind of change, from the click to the new result in the panels.

Arguments: SAMPLES ALIGNMENT RATES
"""

import statistics
from collections import defaultdict

from driver import report, screenshot, the_desktop
from hands import enter_job, timed, type_in_sections


def steps(samples, alignment, rates):
    desktop, times = the_desktop(), defaultdict(list)
    dock, panel = desktop.dock, desktop.sections
    settings = {"treatment": ["3=600", "5=300"], "rates": rates, "traffic": "5msa", "pavement": "austroads"}
    yield from enter_job([samples], alignment, "out", **settings)
    times["A first run"].append((yield from timed(dock.run_button.click)))
    for turn in range(3):
        corridor, row = desktop.results.corridor, 2 + 3 * turn
        moved = corridor.notation.format(corridor.file.rows("design_sections")[row]["chainage_to"] + 100)
        yield from type_in_sections([(row, "to", moved), (row, "cbr", "2.75"), (row + 1, "kind", "stabilise")])
        panel.reason.setText("A timing")
        times["A boundary, a CBR and a treatment"].append((yield from timed(panel.apply_button.click)))
        dock.form.settings.set_value("traffic", f"{6 + turn}msa")
        times["Other traffic"].append((yield from timed(dock.run_button.click)))
    for name, each in times.items():
        clock, cpu = (statistics.median(one[part] for one in each) for part in (0, 1))
        report(f"{name}: {clock:.2f} s, {cpu:.2f} s of CPU (medians of {len(each)})")
    yield from screenshot("decided")
