"""Each feature at the usual size and at ten times that, through the command line and through Python."""

import tempfile
import time
from collections.abc import Iterator
from pathlib import Path

import pandas as pd

import cbr_gis
from benchmarks import corridors
from benchmarks.formats import write_formats
from benchmarks.running import CBR_GIS, measure
from cbr_gis.settings import OUTPUTS, flag

SIZES = (100, 1000)
FUNCTIONS = {"check": "check_samples", "train": "train_model", "predict": "predict_cbr", "map": "map_corridor"}

_MAP = {"alignment": "alignment.gpkg", "out": "out"}
# Each feature's command, samples and options. Files are in the corridor's folder.
FEATURES = {
    "Read CSV": ("check", "samples.csv", {}),
    "Read a workbook": ("check", "samples.xlsx", {}),
    "Read AGS": ("check", "samples.ags", {}),
    "Locate by coordinates": ("check", "coordinates.csv", {"alignment": "alignment.gpkg"}),
    **{
        f"Read {name}": ("check", "samples.csv", {"alignment": f"alignment.{end}"})
        for name, end in (("LandXML", "xml"), ("DXF", "dxf"), ("KML", "kml"))
    },
    "`train`": ("train", "samples.csv", {"out": "soil.cbrmodel"}),
    "`predict`": ("predict", "samples.csv", {"model": "soil.cbrmodel"}),
    **{f"`map --only {output}`": ("map", "samples.csv", _MAP | {"only": output}) for output in OUTPUTS},
    "`map --only gpkg`, 200 next tests": ("map", "samples.csv", _MAP | {"only": "gpkg", "next_tests": 200}),
    "`study --quick`": ("study", "samples.csv", {"out": "study", "quick": True}),
}


def tables() -> Iterator[tuple[str, pd.DataFrame]]:
    """Python is timed with its libraries already loaded, and the command line as a whole process."""
    with tempfile.TemporaryDirectory() as name:
        folders = [Path(name) / str(km) for km in SIZES]
        for km, folder in zip(SIZES, folders, strict=True):
            write_formats(corridors.simulate("smooth", km, seed=2, spacing=100, share=0.2), folder)
        yield "Features at 100 km and 1,000 km", pd.DataFrame(_row(name, folders) for name in FEATURES)


def _row(feature: str, folders: list[Path]) -> dict[str, str]:
    command, samples, given = FEATURES[feature]
    whole, inside = [], []
    for folder in folders:
        options = {
            name: folder / value if name in ("alignment", "out", "model") else value for name, value in given.items()
        }
        flags = [flag(name) if value is True else f"{flag(name)}={value}" for name, value in options.items()]
        whole.append(measure(*CBR_GIS, command, folder / samples, *flags).seconds)
        if command == "study":
            continue  # minutes more would only show the same times, less a second of imports
        for _ in range(1 if inside else 2):  # the first call loads the libraries
            start = time.perf_counter()
            getattr(cbr_gis, FUNCTIONS[command])(folder / samples, **options)
        inside.append(time.perf_counter() - start)

    def cell(times: list[float]) -> str:
        return f"{times[0]:.2f} s, ×{times[1] / times[0]:.1f}" if times else ""

    return {"Feature": feature, "Command line": cell(whole), "Python": cell(inside)}
