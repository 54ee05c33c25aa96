"""Whether a file is one of this program's outputs, and still as it was written. No other file is ever replaced.

Its kind is told by marks that every release has written, so they must not be dropped from the writers. An edit that
leaves the marks in place is told by the checksum in the folder's `RECORD`.
"""

import codecs
import hashlib
import json
import re
import sqlite3
import tomllib
import zipfile
import zlib
from collections.abc import Callable
from contextlib import closing
from enum import Enum, auto
from pathlib import Path
from typing import Any, NamedTuple

import tomli_w

GEOPACKAGE_DATE = "2000-01-01T00:00:00.000Z"
"""When every layer says that it last changed. The same input then gives the same bytes, and an edit shows."""
RECORD = ".cbr-gis-outputs.json"
CHECKSUMMED = ("page", "table", "report", "drawing", "PDF", "workbook")
"""The kinds whose bytes change only by an edit. A GIS rewrites a GeoPackage or a raster merely to show it."""
_HEAD = 1 << 16
_DAMAGE = (OSError, ValueError, LookupError, RuntimeError, EOFError, sqlite3.Error, zipfile.BadZipFile, zlib.error)
_OTHER_HEADERS = (b"method,split,subset,", b"route,strip,chainage_from,chainage_to,design_cbr_old,")
_SAMPLE_COLUMNS = {b"sample_id", b"cbr_kind", b"cbr_bound", b"status", b"note", b"source", b"row"}


class RecordEntry(NamedTuple):
    """What a folder's record says of one output."""

    sha256: str
    design: str
    """The `fingerprint` of the result that it shows, if any."""


class Owner(Enum):
    """Whose work a file holds."""

    PROGRAM = auto()
    USER = auto()
    UNKNOWN = auto()
    """It began as an output, but the record lacks it, and an edit would not show."""


def owner(path: Path, kind: str | None, record: dict[str, RecordEntry]) -> Owner:
    """Whose a file is, given the `output_kind` that is expected under its name."""
    if not path.stat().st_size:
        return Owner.PROGRAM
    if kind is None or output_kind(path) != kind:
        return Owner.USER
    if kind in CHECKSUMMED and path.name in record:
        return Owner.PROGRAM if checksum(path) == record[path.name].sha256 else Owner.USER
    return {"page": Owner.UNKNOWN, "table": Owner.UNKNOWN, "report": Owner.USER}.get(kind, Owner.PROGRAM)


def read_record(folder: Path) -> dict[str, RecordEntry]:
    """The outputs that were written to a folder, by name. A record that is missing or damaged vouches for none."""
    try:
        return {name: RecordEntry(**entry) for name, entry in json.loads((folder / RECORD).read_bytes()).items()}
    except (OSError, ValueError, TypeError, AttributeError, RecursionError):
        return {}


def write_record(folder: Path, record: dict[str, RecordEntry]) -> None:
    """The counterpart of `read_record`."""
    entries = {name: entry._asdict() for name, entry in sorted(record.items())}
    (folder / RECORD).write_bytes(json.dumps(entries, indent=1).encode())


def checksum(path: Path) -> str:
    """The SHA-256 of a file."""
    with path.open("rb") as file:
        return hashlib.file_digest(file, "sha256").hexdigest()


def fingerprint(result: Any) -> str:
    """A checksum of a result's tables. It follows the design, and not the title block or the choice of outputs."""
    import numpy as np
    import pandas as pd

    digest = hashlib.sha256()
    for table in vars(result).values():
        if isinstance(table, pd.DataFrame):
            for _, column in pd.DataFrame(table).drop(columns="geometry", errors="ignore").items():
                cells = np.asarray(column)
                if pd.api.types.infer_dtype(cells, skipna=False) == "string":
                    digest.update("\0".join(cells.tolist()).encode())
                else:
                    digest.update(str(cells.tolist()).encode() if cells.dtype == object else cells.tobytes())
    return digest.hexdigest()


def output_kind(path: Path) -> str | None:
    """Which kind of output a file is, whatever its name. None if it is not one, or its marks show an edit."""
    with path.open("rb") as file:
        head = file.read(_HEAD)
    try:
        return next((kind for kind, is_one in _KINDS.items() if is_one(path, head)), None)
    except _DAMAGE:
        return None


def _is_table(_: Path, head: bytes) -> bool:
    """The samples as understood, a table of the study, or the changes between two results."""
    header = head.removeprefix(codecs.BOM_UTF8).partition(b"\n")[0].strip()
    return set(header.split(b",")) >= _SAMPLE_COLUMNS or header.startswith(_OTHER_HEADERS)


def _is_geopackage(path: Path, head: bytes) -> bool:
    """QGIS rewrites the file's header on opening it, but dates a layer only on changing it. Styles may change."""
    if not head.startswith(b"SQLite format 3"):
        return False
    # As immutable, it is read with no lock and leaves no file beside it. A network path needs the empty host.
    address = "file://" + re.sub("^file:(//(?=/))?", "", path.absolute().as_uri()) + "?immutable=1"
    with closing(sqlite3.connect(address, uri=True)) as database:
        database.execute("SELECT format_version, version, settings FROM run")
        dates = database.execute("SELECT DISTINCT last_change FROM gpkg_contents WHERE table_name != 'layer_styles'")
        return dates.fetchall() == [(GEOPACKAGE_DATE,)]


def _member(path: Path, head: bytes, name: str) -> bytes:
    """The start of one file in a zip archive, or nothing."""
    if not head.startswith(b"PK"):
        return b""
    with zipfile.ZipFile(path) as archive:
        if name not in archive.namelist():
            return b""
        with archive.open(name) as member:
            return member.read(_HEAD)


def _is_workbook(path: Path, head: bytes) -> bool:
    """A spreadsheet program that saves the file again keeps its description, but not its date."""
    properties = _member(path, head, "xl/workbook.xml") and _member(path, head, "docProps/core.xml")
    return b"<dc:description>cbr-gis " in properties and b">2000-01-01T00:00:00Z</dcterms:modified>" in properties


def _is_pdf(path: Path, head: bytes) -> bool:
    """Signing or marking up a PDF appends a second ending to it."""
    content = path.read_bytes() if head.startswith(b"%PDF") else b""
    return b"/Creator (cbr-gis " in content and content.count(b"startxref") == 1


def _is_raster(path: Path, head: bytes) -> bool:
    if not head.startswith((b"II*\0", b"II+\0")):
        return False
    import rasterio

    with rasterio.open(path) as raster:
        return raster.tags().get("TIFFTAG_SOFTWARE", "").startswith("cbr-gis ")


def _is_settings(path: Path, head: bytes) -> bool:
    """A saved file lists every setting in one layout. One that was typed, or given comments, does not."""
    if not head.startswith(b"format_version = "):
        return False
    text = path.read_text("utf-8")
    values = tomllib.loads(text)
    return {"column", "sheet", "covariate_field", "group_by"} <= values.keys() and tomli_w.dumps(values) == text


_KINDS: dict[str, Callable[[Path, bytes], bool]] = {
    "GeoPackage": _is_geopackage,
    "page": lambda _, head: bool(
        re.search(rb'<meta name="generator" content="cbr-gis |>Soil model study</title>', head)
    ),
    "raster": _is_raster,
    "PDF": _is_pdf,
    "workbook": _is_workbook,
    "drawing": lambda _, head: bool(re.search(rb"\$LASTSAVEDBY\s+1\s+cbr-gis", head)),
    "report": lambda path, head: bool(_member(path, head, "word/document.xml")),
    "table": _is_table,
    "settings": _is_settings,
    "model": lambda path, head: b'{"format_version": ' in _member(path, head, "header.npy"),
    "plugin": lambda path, head: bool(_member(path, head, "cbr_corridor/description.json")),
}
