"""Each feature at the usual size and at ten times that. The newest go through each interface."""

import shutil
import subprocess
import tempfile
import time
from collections import defaultdict
from collections.abc import Callable, Iterator
from pathlib import Path
from typing import Any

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
}
# The other interfaces only add their start to Python's time, which these features are enough to show.
THROUGH_EVERY_INTERFACE = ("docx", "ten strata a hole", "pavement and bill", "proof-tested", "a revision")


def tables() -> Iterator[tuple[str, pd.DataFrame]]:
    """Python is timed with its libraries already loaded; the command line and QGIS as whole processes.

    The study has a benchmark of its own.
    """
    with tempfile.TemporaryDirectory() as name:
        folders = [Path(name) / str(km) for km in SIZES]
        for km, folder in zip(SIZES, folders, strict=True):
            write_formats(corridors.simulate("smooth", km, seed=2, spacing=100, share=0.2), folder)
            write_rates(folder)
        qgis = _qgis_process(Path(name))
        rows = [_row(name, folders, qgis) for name in FEATURES]
        yield "Features at 100 km, and the growth to 1,000 km", pd.DataFrame([*rows, _redesign(folders)]).fillna("")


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
    function, everywhere = getattr(cbr_gis, FUNCTIONS[command]), feature.rstrip("`").endswith(THROUGH_EVERY_INTERFACE)
    times: dict[str, list[float]] = defaultdict(list)
    for folder in folders:
        options = _in_folder(given, folder)
        if not times:
            function(folder / samples, **options)  # to load the libraries
        times["Python"].append(_seconds(function, folder / samples, **options))
        if everywhere:
            flags = [flag(name) if value is True else f"{flag(name)}={value}" for name, value in options.items()]
            times["Command line"].append(measure(*CBR_GIS, command, folder / samples, *flags).seconds)
        if everywhere and qgis:
            options |= {"samples": folder / samples, "output": options.pop("out")}
            parameters = [f"{name.upper()}={value}" for name, value in options.items()]
            times["QGIS"].append(measure(*qgis, "run", f"cbr_gis:{command}", "--", *parameters).seconds)
    return {"Feature": feature, **{name: _cell(*each) for name, each in times.items()}}


def _redesign(folders: list[Path]) -> dict[str, str]:
    """What the plugin's kept engine does after a decision."""
    times = []
    for folder in folders:
        options = _in_folder(_PRICED | {"alignment": "alignment.gpkg"}, folder)
        first = cbr_gis.map_corridor(folder / "samples.csv", **options)
        times.append(_seconds(first.redesign, treatment="5=450"))
    return {"Feature": "`redesign`, pavement and bill", "Python": _cell(*times)}


def _in_folder(options: dict[str, Any], folder: Path) -> dict[str, Any]:
    return options | {name: folder / options[name] for name in _FILES if name in options}


def _seconds(function: Callable[..., object], *args: Any, **options: Any) -> float:
    start = time.perf_counter()
    function(*args, **options)
    return time.perf_counter() - start


def _cell(usual: float, large: float) -> str:
    return f"{usual:.2f} s, ×{large / usual:.1f}"
