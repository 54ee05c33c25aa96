"""Opening users' files safely, and reading GIS layers through GDAL from this machine only."""

import re
import shutil
import tempfile
import warnings
import zipfile
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path

import geopandas as gpd
import pyogrio
from pyogrio.errors import DataLayerError, DataSourceError
from pyproj.exceptions import CRSError
from shapely.errors import ShapelyError

from cbr_gis.errors import InputError
from cbr_gis.messages import listing

# A file can name a web address for its CRS or its data. With a proxy of no known kind, GDAL opens no connection.
OFFLINE = {"GDAL_HTTP_PROXY": "offline://none", "GDAL_HTTPS_PROXY": "offline://none"}
LARGEST_UNPACKED_MB = {".kmz": 200, ".zip": 2000}
_ADDRESS_SIGNS = re.compile("[!;]")  # pyogrio cuts a path at these, as if it were a URL
_POINTERS = (b"<OGRVRTDataSource", b"<OGRWFSDataSource", b"WFS_Capabilities", b"<GDAL_WM", b"gdal_streamed_alg")


@contextmanager
def naming(source: str) -> Iterator[None]:
    """Put the name of the file before any complaint about it."""
    try:
        yield
    except InputError as error:
        raise InputError(f"{source}: {error}") from error
    except OSError as error:
        raise InputError(f"{source}: it cannot be read ({error.strerror or error}). Check the file.") from error


def local_file(source: str | Path) -> Path:
    """The full path of a file that exists. GDAL would take some relative paths for addresses."""
    path = Path(source).expanduser()
    if not path.exists():
        raise InputError("There is no such file. Check the path; web addresses are not read.")
    if path.is_file() and not path.stat().st_size:
        raise InputError("The file is empty. Export it again.")
    return path.absolute()


def refuse_oversized_archive(path: Path) -> None:
    """A small archive can unpack to more than memory holds. Unpacking stops at the sizes that it states."""
    limit = LARGEST_UNPACKED_MB.get(path.suffix.lower())
    if limit is None:
        return
    try:
        with zipfile.ZipFile(path) as archive:
            size = sum(member.file_size for member in archive.infolist())
    except (zipfile.BadZipFile, RuntimeError, ValueError) as error:
        raise InputError(f"It is not a whole archive ({error}). Save it again.") from error
    if size > limit * 1e6:
        raise InputError(f"It unpacks to over {limit:,} MB. Save only what the job needs to a new file.")


def refuse_pointers(path: Path) -> None:
    """Some small XML and JSON files only tell GDAL to read from somewhere else."""
    if path.is_file():
        with path.open("rb") as file:
            head = file.read(4096)
        if any(pointer in head for pointer in _POINTERS):
            raise InputError("It only points to other data. Give the file that holds the data.")


@contextmanager
def _readable_name(path: Path) -> Iterator[Path]:
    """The file itself or, if pyogrio would misread its path, a copy of it and of its companion files."""
    if not _ADDRESS_SIGNS.search(str(path)):
        yield path
        return
    with tempfile.TemporaryDirectory(ignore_cleanup_errors=True) as folder:
        for part in path.parent.iterdir():
            if part == path or (part.stem == path.stem and part.is_file()) or part.name == f"{path.name}-wal":
                copy = shutil.copytree if part.is_dir() else shutil.copyfile
                copy(part, Path(folder, _ADDRESS_SIGNS.sub("_", part.name)))
        yield Path(folder, _ADDRESS_SIGNS.sub("_", path.name))


@contextmanager
def writable_name(path: Path) -> Iterator[Path]:
    """A path that pyogrio will not misread. What is written there ends up at `path`."""
    if not _ADDRESS_SIGNS.search(str(path)):
        yield path
        return
    with tempfile.TemporaryDirectory(ignore_cleanup_errors=True) as folder:
        yield (name := Path(folder, f"new{path.suffix}"))
        shutil.move(name, path)


@contextmanager
def gdal(path: Path) -> Iterator[Path]:
    """Yield the name to open `path` by. GDAL is kept off the network, and its complaints become a user's error."""
    refuse_pointers(path)
    refuse_oversized_archive(path)
    before = {name: pyogrio.get_gdal_config_option(name) for name in OFFLINE}
    pyogrio.set_gdal_config_options(OFFLINE)
    try:
        with warnings.catch_warnings(action="ignore"), _readable_name(path) as name:
            yield name
    except InputError:
        raise
    except (DataSourceError, DataLayerError, CRSError, ShapelyError, ValueError, RuntimeError) as error:
        reason = str(error).replace(str(name), path.name).split(";")[0].rstrip(". ")
        raise InputError(
            f"It cannot be read as a GIS file ({reason}). Export it again, as a GeoPackage or GeoJSON."
        ) from error
    finally:
        pyogrio.set_gdal_config_options(before)


def layers_holding(path: Path, shape: str) -> list[str]:
    """The layers that may hold a kind of geometry: LineString, Point or Polygon."""
    with gdal(path) as file:
        layers = [(str(name), str(kind)) for name, kind in pyogrio.list_layers(file) if kind]
    if not layers:
        raise InputError("It holds no geometry. Give a GIS layer.")
    fitting = [name for name, kind in layers if shape in kind or kind.startswith(("Unknown", "Geometry"))]
    return fitting or [layers[0][0]]


def named_layer(names: list[str], wanted: str) -> str:
    """The layer that `--layer` asks for."""
    for name in sorted(names, key=lambda name: name != wanted):
        if name.casefold() == wanted.casefold():
            return name
    raise InputError(f"No layer {wanted!r} holds lines. Give --layer one of {listing(names, 30)}.")


def read_layer(path: Path, layer: str, bbox: tuple[float, ...] | None = None) -> gpd.GeoDataFrame:
    """One layer, indexed by feature number."""
    with gdal(path) as file:
        return gpd.read_file(file, layer=layer, bbox=bbox, fid_as_index=True, on_invalid="ignore")


def refuse_larger(path: Path, megabytes: int) -> None:
    """For formats that must be held in memory whole."""
    if path.stat().st_size > megabytes * 1e6:
        raise InputError(f"It is over {megabytes} MB. Export the alignment alone to a new file.")
