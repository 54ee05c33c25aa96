"""Run whole processes, and measure them."""

import subprocess
import sys
from dataclasses import dataclass
from pathlib import Path

CBR_GIS = (sys.executable, "-m", "cbr_gis")

# A child starts with its parent's peak memory, so a small go-between starts the real one.
_GO_BETWEEN = (
    "import resource, subprocess, sys, time; start = time.perf_counter();"
    "status = subprocess.run(sys.argv[1:], stdout=subprocess.DEVNULL).returncode;"
    "print(time.perf_counter() - start, resource.getrusage(resource.RUSAGE_CHILDREN).ru_maxrss); sys.exit(status)"
)


@dataclass(frozen=True, order=True)
class Cost:
    """Wall-clock time and peak memory."""

    seconds: float
    megabytes: float


def measure(*command: object, repeats: int = 1) -> Cost:
    """The median of some runs of a command, which must succeed."""
    costs = []
    for _ in range(repeats):
        done = subprocess.run([sys.executable, "-c", _GO_BETWEEN, *map(str, command)], capture_output=True, text=True)
        if done.returncode:
            raise RuntimeError(done.stderr)
        seconds, kilobytes = map(float, done.stdout.split())
        costs.append(Cost(seconds, kilobytes / 1024))
    return sorted(costs)[repeats // 2]


def map_command(folder: Path, *options: object, out: str = "out") -> list[str]:
    """The command that maps a corridor written to `folder`."""
    inputs = [folder / "samples.csv", "--alignment", folder / "alignment.gpkg"]
    return [str(part) for part in (*CBR_GIS, "map", *inputs, "--out", folder / out, *options)]
