"""The files of a mapped corridor. Each format is a module with `write(result, path)`."""

from __future__ import annotations

from collections.abc import Callable, Iterable
from concurrent.futures import ThreadPoolExecutor
from importlib import import_module
from pathlib import Path
from typing import TYPE_CHECKING

from cbr_gis.errors import InputError
from cbr_gis.io.authorship import fingerprint
from cbr_gis.io.publish import check_replaceable, publishing
from cbr_gis.messages import progress

if TYPE_CHECKING:
    from cbr_gis.alignment import Alignment
    from cbr_gis.result import MapResult
    from cbr_gis.settings import Settings

FILE_NAMES = {
    "gpkg": "corridor.gpkg",
    "html": "map.html",
    "tif": "cbr.tif",
    "pdf": "strip_plan.pdf",
    "xlsx": "schedules.xlsx",
    "dxf": "corridor.dxf",
    "docx": "subgrade_report.docx",
}
# Each of these has a thread, since Python is free for the rest while another process, or GDAL, does the writing.
_ALONGSIDE = ("gpkg", "xlsx", "tif")
_PROGRESS_SHARE = 0.25  # of the whole command


def wanted_outputs(alignment: Alignment, settings: Settings) -> dict[str, str]:
    """The name of each file to write, by format. A job by chainage alone has no place for a raster."""
    kinds = list(settings.only or FILE_NAMES)
    if alignment.origin == "chainage":  # importing Origin would load the geometry libraries
        if "tif" in settings.only:
            raise InputError("A job by chainage alone has no cbr.tif. Give --alignment, or leave tif out of --only.")
        kinds = [kind for kind in kinds if kind != "tif"]
    return {kind: name for kind, name in FILE_NAMES.items() if kind in kinds}


def check_outputs(alignment: Alignment, settings: Settings, out: Path | None = None) -> None:
    """Refuse, before any work is done, an output that could not be written."""
    wanted = wanted_outputs(alignment, settings)
    for kind in filter(wanted.__contains__, ("tif", "pdf", "docx")):
        import_module(f"{__name__}.{kind}").check(alignment, settings)
    if settings.logo and wanted.keys() & {"pdf", "docx"}:
        from cbr_gis.export.logo import read_logo

        read_logo(settings.logo)
    if out and "docx" in wanted:  # the one output that is meant to be edited
        check_replaceable(out / wanted["docx"], "report")


def write_outputs(result: MapResult, out: Path, inputs: Iterable[Path] = ()) -> dict[str, Path]:
    """Write the formats in `settings.only` (default: all) to the folder `out`, and return their paths.

    The files replace earlier ones together or not at all, and never replace one of `inputs`.
    """
    wanted = wanted_outputs(result.alignment, result.settings)
    with publishing(out, inputs, fingerprint(result), FILE_NAMES.values()) as staging, ThreadPoolExecutor() as pool:
        started = {
            kind: pool.submit(_writer(kind), result, staging / wanted[kind]) for kind in _ALONGSIDE if kind in wanted
        }
        for done, kind in enumerate(sorted(wanted, key=started.__contains__)):
            progress(1 - _PROGRESS_SHARE * (1 - done / len(wanted)), f"Writing {wanted[kind]}")
            if kind in started:
                started[kind].result()
            else:
                _writer(kind)(result, staging / wanted[kind])

    return {kind: out / name for kind, name in wanted.items()}


def _writer(kind: str) -> Callable[[MapResult, Path], None]:
    return import_module(f"{__name__}.{kind}").write
