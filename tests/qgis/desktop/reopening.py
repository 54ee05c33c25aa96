"""Reopens a project again and again: idle, while the map draws, and at any moment of a check, a run or a comparison.

Arguments: SAMPLES ALIGNMENT TIMES
"""

import random
import time

from driver import FOLDER, canvas, driver, pause, project, report, the_desktop
from hands import enter_job, map_job
from qgis.utils import iface


def steps(samples, alignment, times):
    yield from enter_job([samples], alignment, "out", only=["gpkg"])
    yield from map_job()
    assert project.write(str(FOLDER / "job.qgz"))
    dock, layers, chance = the_desktop().dock, project.count(), random.Random(0)
    started = time.monotonic()
    yield from map_job()
    run_time, longest = time.monotonic() - started, 0
    doings = [(lambda: None, 1), (canvas.refreshAllLayers, 0.2), (dock.check, run_time), (dock.run, 1.2 * run_time)]
    for turn in range(int(times)):
        begin, seconds = doings[turn % len(doings)]
        begin()
        yield pause(chance.uniform(0, seconds))
        project.setDirty(False)
        started = driver.since = time.monotonic()
        if chance.random() < 0.5:
            iface.newProject(False)
        assert iface.addProject(str(FOLDER / "job.qgz"))
        longest = max(longest, time.monotonic() - started)
        assert (project.count(), the_desktop().results.corridor.path.parent) == (layers, FOLDER / "out")
        if turn % 20 == 19 or turn == int(times) - 1:
            report(f"reopened {turn + 1} times; the longest took {longest:.1f} s")
