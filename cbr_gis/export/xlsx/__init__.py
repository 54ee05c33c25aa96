"""schedules.xlsx: the summary, the schedules, the samples and the settings of a run."""

import json
import subprocess
import sys
import tempfile
from pathlib import Path

from cbr_gis import __version__
from cbr_gis.export.xlsx import writer
from cbr_gis.export.xlsx.layout import laid_out
from cbr_gis.result import MapResult

_WORTH_A_PROCESS = 50_000  # cells: about half a second of writing


def write(result: MapResult, path: Path) -> None:
    """Write the workbook. The same result gives the same bytes."""
    title = " ".join("".join(each if each.isprintable() else " " for each in result.title[:200]).split())
    book = {"title": title, "comments": f"cbr-gis {__version__}"}, laid_out(result)
    cells = sum(len(column) for sheet in book[1] for column in sheet.columns)
    # Inside another program, such as QGIS, sys.executable is that program.
    apart = cells > _WORTH_A_PROCESS and Path(sys.executable).name.lower().startswith("python")
    if not (apart and _written_apart(book, path)):
        writer.write(*book, path)


def _written_apart(book: object, path: Path) -> bool:
    """XlsxWriter is pure Python, so only another process can give it another core.

    If that fails, writing here meets the same fault and reports it in the usual way.
    """
    with tempfile.TemporaryFile() as plan:
        plan.write(json.dumps(book).encode())
        plan.seek(0)
        command = [sys.executable, "-I", writer.__file__, str(path)]
        no_window = getattr(subprocess, "CREATE_NO_WINDOW", 0)
        return subprocess.run(command, stdin=plan, capture_output=True, creationflags=no_window).returncode == 0
