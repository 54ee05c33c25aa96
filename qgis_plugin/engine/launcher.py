"""Starts the engine: `python launcher.py VERSION COMMAND ...`. It runs in the engine's Python, never in QGIS's.

An installed cbr-gis is used if there is one, and otherwise the copy of its source that the plugin carries.
"""

import json
import runpy
import signal
import sys
from importlib import import_module
from pathlib import Path

LIBRARIES = ("ssl", "sqlite3", "geopandas", "pyogrio", "scipy.linalg", "sklearn", "matplotlib", "ezdxf", "docx")


def send(event: str, **fields: object) -> None:
    print(json.dumps({"event": event, **fields}), file=sys.stderr)


def refuse(text: str) -> None:
    send("error", text=text)
    sys.exit(2)


def self_check(version: str) -> None:
    """Load what a run needs, and look up a CRS in both copies of PROJ, which is what a mixed environment breaks."""
    try:
        for number, library in enumerate(LIBRARIES):
            send("progress", fraction=number / len(LIBRARIES), text=f"Checking {library}")
            import_module(library)
        for library in ("pyproj", "rasterio.crs"):
            import_module(library).CRS.from_epsg(27700)
        import_module("cbr_gis.pipeline")
    except Exception as error:
        refuse(f"{sys.executable} cannot run the engine: {error}.")
    send("result", summary=[f"cbr-gis {version} is ready, on Python {sys.version.split()[0]} in {sys.prefix}."])


def main() -> None:
    # Cancel sends this. A QGIS that a script started in the background ignores it, and the engine would inherit that.
    signal.signal(signal.SIGINT, signal.default_int_handler)
    wanted = sys.argv.pop(1)
    if sys.version_info < (3, 11):
        refuse(f"{sys.executable} is Python {sys.version.split()[0]}, but the engine needs 3.11 or later.")
    sys.path.append(str(Path(__file__).parent / "source"))
    version = import_module("cbr_gis").__version__
    if version != wanted:
        refuse(
            f"The plugin is version {wanted}, but {sys.executable} has cbr-gis {version}. "
            "Run `cbr-gis qgis install` again, or set up the engine from the plugin's menu."
        )
    if sys.argv[1] == "self-check":
        self_check(version)
    else:
        runpy.run_module("cbr_gis", run_name="__main__")


if __name__ == "__main__":
    main()
