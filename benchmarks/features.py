"""Each feature at the usual size and at ten times that, through each interface."""

import shutil
import subprocess
import tempfile
import time
from collections.abc import Iterator
from pathlib import Path

import pandas as pd

import cbr_gis
from benchmarks import corridors
from benchmarks.formats import write_formats
from benchmarks.running import CBR_GIS, measure
from benchmarks.works import write_rates
from cbr_gis.settings import OUTPUTS, flag

SIZES = (100, 1000)
FUNCTIONS = {"check": "check_samples", "train": "train_model", "predict": "predict_cbr", "map": "map_corridor"}

_MAP = {"alignment": "alignment.gpkg", "out": "out"}
_PRICED = {"only": "gpkg", "treatment": "5=300", "traffic": "5msa", "pavement": "irc37", "rates": "rates.csv"}
_ISSUED = "out/corridor.gpkg"
_FILES = ("alignment", "out", "model", "decisions", "rates", "previous")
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
    "`map --only gpkg`, ten strata a hole": ("map", "logged.csv", _MAP | {"only": "gpkg"}),
    "`map --only gpkg`, two strips": ("map", "sides.csv", _MAP | {"only": "gpkg", "by": "side"}),
    "`map --only gpkg`, 500 decisions": ("map", "samples.csv", _MAP | {"only": "gpkg", "decisions": "decisions.toml"}),
    "`map --only gpkg`, pavement and bill": ("map", "samples.csv", _MAP | _PRICED),
    "`map --only gpkg`, proof-tested": ("map", "samples.csv", _MAP | _PRICED | {"proof_tested": True}),
    "`map --only gpkg`, a revision": ("map", "samples.csv", _MAP | _PRICED | {"out": "P02", "previous": _ISSUED}),
    "`study --quick`": ("study", "samples.csv", {"out": "study", "quick": True}),
}


def tables() -> Iterator[tuple[str, pd.DataFrame]]:
    """Python is timed with its libraries already loaded; the command line and QGIS as whole processes."""
    with tempfile.TemporaryDirectory() as name:
        folders = [Path(name) / str(km) for km in SIZES]
        for km, folder in zip(SIZES, folders, strict=True):
            write_formats(corridors.simulate("smooth", km, seed=2, spacing=100, share=0.2), folder)
            write_rates(folder)
        qgis = _qgis_process(Path(name))
        yield "Features at 100 km and 1,000 km", pd.DataFrame(_row(name, folders, qgis) for name in FEATURES)


def _qgis_process(home: Path) -> list[str]:
    """The command that runs QGIS with the plugin in a profile of its own; empty if there is no QGIS."""
    program = shutil.which("qgis_process.bin") or shutil.which("qgis_process")
    if not program:
        return []
    measure(*CBR_GIS, "qgis", "install", "--profile", home / "profiles" / "default")
    # Debian's QGIS takes the first Python on PATH for its own.
    variables = {"QGIS_CUSTOM_CONFIG_PATH": home, "QT_QPA_PLATFORM": "offscreen", "PATH": Path(program).parent}
    command = [shutil.which("env"), *(f"{name}={value}" for name, value in variables.items()), program]
    subprocess.run([*command, "plugins", "enable", "cbr_corridor"], capture_output=True)
    return command


def _row(feature: str, folders: list[Path], qgis: list[str]) -> dict[str, str]:
    command, samples, given = FEATURES[feature]
    times: dict[str, list[float]] = {"Command line": [], "Python": [], "QGIS": []}
    for folder in folders:
        files = {name: folder / given[name] for name in _FILES if name in given}
        options = given | files
        flags = [flag(name) if value is True else f"{flag(name)}={value}" for name, value in options.items()]
        times["Command line"].append(measure(*CBR_GIS, command, folder / samples, *flags).seconds)
        if command == "study":
            continue  # minutes more would only show the same times, give or take the start
        for _ in range(1 if times["Python"] else 2):  # the first call loads the libraries
            start = time.perf_counter()
            getattr(cbr_gis, FUNCTIONS[command])(folder / samples, **options)
        times["Python"].append(time.perf_counter() - start)
        if qgis:
            options |= {"samples": folder / samples, "output": options.pop("out", folder / "table.csv")}
            parameters = [f"{name.upper()}={value}" for name, value in options.items()]
            times["QGIS"].append(measure(*qgis, "run", f"cbr_gis:{command}", "--", *parameters).seconds)
    cells = {name: f"{each[0]:.2f} s, ×{each[1] / each[0]:.1f}" if each else "" for name, each in times.items()}
    return {"Feature": feature, **cells}
