"""Kill whole runs at random moments, and race them into one folder. Outputs are the same bytes for the same input."""

import random
import subprocess
import tempfile
import time
from collections.abc import Iterator
from pathlib import Path

import pandas as pd

from benchmarks import corridors
from benchmarks.running import map_command, measure
from cbr_gis.export import FILE_NAMES

KILLS, RACES = 30, 5


def tables() -> Iterator[tuple[str, pd.DataFrame]]:
    """After each fault, the folder must hold all the outputs of one run."""
    with tempfile.TemporaryDirectory() as name:
        folder = corridors.simulate("smooth", 30, seed=1).write(Path(name))
        runs = [map_command(folder, "--threshold", threshold) for threshold in (4, 6)]

        def outputs() -> list[bytes | None]:
            paths = [folder / "out" / name for name in FILE_NAMES.values()]
            return [path.read_bytes() if path.exists() else None for path in paths]

        def start(command: list[str]) -> subprocess.Popen[bytes]:
            return subprocess.Popen(command, stderr=subprocess.DEVNULL)

        whole = []
        for command in runs:
            seconds = measure(*command).seconds
            whole.append(outputs())

        killed, moments = [], random.Random(1)
        for _ in range(KILLS):
            # Always the run that would change the folder, and mostly while it writes.
            process = start(runs[outputs() == whole[0]])
            time.sleep(seconds * moments.triangular(0, 1.05, 0.9))
            process.kill()
            process.wait()
            killed.append(outputs() in whole)

        raced = []
        for _ in range(RACES):
            statuses = [process.wait() for process in [start(command) for command in runs]]
            raced.append(not any(statuses) and outputs() in whole)
    rows = [("Killed at a random moment", killed), ("Two jobs into one folder", raced)]
    yield "Faults", pd.DataFrame({"Fault": name, "Left one whole set": f"{sum(ok)} of {len(ok)}"} for name, ok in rows)
