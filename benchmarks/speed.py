"""Whole-process time and memory, beside the peer and at network scale."""

import sys
import tempfile
from collections.abc import Iterator
from pathlib import Path

import pandas as pd

from benchmarks import corridors, yardstick
from benchmarks.formats import add_terrain, with_logs, write_formats
from benchmarks.running import CBR_GIS, map_command, measure

PAGE_ONLY, NO_REPORT = ("--only", "gpkg,html"), ("--only", "gpkg,html,tif,pdf,xlsx,dxf")


def tables() -> Iterator[tuple[str, pd.DataFrame]]:
    """Training is included. Each time is the median of three runs, but for the two longest."""
    with tempfile.TemporaryDirectory() as name:
        work = Path(name)
        yield "Beside the peer", pd.DataFrame([_beside_peer(work, km) for km in (100, 1000)])
        yield "Scale", _scale(work)


def _beside_peer(work: Path, km: int) -> dict[str, str]:
    folder = yardstick.corridor(km, seed=1).write(work / f"{km}")
    ours = measure(*map_command(folder, *PAGE_ONLY), repeats=3)
    peer = measure(sys.executable, yardstick.PEER, folder, folder / "peer", repeats=3 if km < 1000 else 1)
    pages = [(folder / out / "map.html").stat().st_size / 1e6 for out in ("out", "peer")]
    return {
        "Corridor": f"{km:,} km, about {10 * km:,} pits",
        "Times faster": f"{peer.seconds / ours.seconds:.1f}",
        "Time, ours and peer's": f"{ours.seconds:.1f} s, {peer.seconds:.1f} s",
        "Memory ÷ peer's": f"{ours.megabytes / peer.megabytes:.3f}",
        "Page, ours and peer's": "{:.1f} MB, {:.1f} MB".format(*pages),
    }


def _scale(work: Path) -> pd.DataFrame:
    small, large = (corridors.network(routes, 50, seed=1).write(work / f"network{routes}") for routes in (20, 200))
    base = measure(*map_command(small, *PAGE_ONLY), repeats=3)
    logged = yardstick.corridor(100, seed=1).write(work / "logged")
    with_logs(pd.read_csv(logged / "samples.csv"), 100).to_csv(logged / "samples.csv", index=False)
    demo = [*CBR_GIS, "demo", "--out", work / "demo"]
    write_formats(corridors.simulate("smooth", 30, seed=1), work)
    check = [*CBR_GIS, "check", work / "samples.csv", "--alignment"]
    cases = {
        "10,000 km, 200 routes, 100,000 samples ÷ 1,000 km, 20 routes": (
            measure(*map_command(large, *PAGE_ONLY)),
            base,
        ),
        "100 km with 100,000 strata ÷ with none": (
            measure(*map_command(logged, *PAGE_ONLY)),
            measure(*map_command(work / "100", *PAGE_ONLY)),
        ),
        "100 km with the report ÷ without": (
            measure(*map_command(work / "100"), repeats=3),
            measure(*map_command(work / "100", *NO_REPORT), repeats=3),
        ),
        "1,000 km with the six other outputs ÷ `--only gpkg,html`": (
            measure(*map_command(work / "1000", *NO_REPORT), repeats=3),
            measure(*map_command(work / "1000", *PAGE_ONLY), repeats=3),
        ),
        "Demo with every output ÷ `--only gpkg,html`": (
            measure(*demo, repeats=3),
            measure(*demo, *PAGE_ONLY, repeats=3),
        ),
        "`check` with 200 MB of terrain in the LandXML ÷ without": (
            measure(*check, add_terrain(work / "alignment.xml", 200)),
            measure(*check, work / "alignment.xml"),
        ),
        "`--help` ÷ starting Python": (
            measure(*CBR_GIS, "--help", repeats=5),
            measure(sys.executable, "-c", "", repeats=5),
        ),
    }
    return pd.DataFrame(
        {
            "Run": name,
            "Ratio": f"{cost.seconds / other.seconds:.1f}",
            "Time": f"{cost.seconds:.2f} s",
            "Memory": f"{cost.megabytes:,.0f} MB",
        }
        for name, (cost, other) in cases.items()
    )
