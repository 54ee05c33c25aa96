"""Times a first run against a decision, from the click to the new result on the screen.

Arguments: SAMPLES ALIGNMENT
"""

import os
import statistics
import time

from cbr_corridor.gui.pick import Pick
from cbr_corridor.results.corridor import Place
from driver import report, screenshot, the_desktop
from driving import choose, fill_in
from hands import enter_job, settled
from qgis.PyQt.QtWidgets import QApplication, QMenu


def timed(click, times):
    """Seconds on the clock, and of CPU in QGIS and the engine together."""
    results = the_desktop().results
    earlier, before = results.corridor, (time.monotonic(), sum(os.times()[:4]))
    click()
    yield lambda: results.corridor is not earlier
    times.append((time.monotonic() - before[0], sum(os.times()[:4]) - before[1]))
    yield from settled()


def steps(samples, alignment):
    desktop, runs, decisions = the_desktop(), [], []
    yield from enter_job([samples], alignment, "out", treatment=["3=600", "5=300"])
    for turn in range(3):
        yield from timed(desktop.dock.run_button.click, runs)
        menu = QMenu()
        desktop.deciding.fill_menu(Pick(Place(desktop.results.corridor.routes[0], 1000 + 4000 * turn)), menu)
        choose(menu, "Adopt")
        fill_in(QApplication.activeModalWidget(), "A timing", cbr="4.5")
        yield from timed(QApplication.activeModalWidget().accept, decisions)
    for name, times in (("A full run", runs), ("A decision", decisions)):
        clock, cpu = (statistics.median(each[part] for each in times) for part in (0, 1))
        report(f"{name}: {clock:.1f} s, {cpu:.1f} s of CPU (medians of {len(times)})")
    yield from screenshot("decided")
    desktop.section.plots.setCurrentText("CBR and logs")
    yield from screenshot("logs")
