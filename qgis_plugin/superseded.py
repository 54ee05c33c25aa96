"""Keeping the last full set of outputs when a run replaces it, to compare with, and apart from what may be issued."""

from __future__ import annotations

import filecmp
import shutil
import tempfile
from collections.abc import Collection, Iterator
from contextlib import closing, contextmanager, suppress
from pathlib import Path

from .description import FILES
from .results.geopackage import GeoPackage, UnreadableResult

# Not plain "superseded", which an office may keep by hand.
FOLDER = "superseded (automatic)"


def earlier_result(out: Path) -> Path | None:
    """The GeoPackage that was kept from an earlier run into this folder."""
    path = out / FOLDER / FILES["gpkg"]
    return path if path.is_file() else None


@contextmanager
def keeping_earlier(out: Path, wanted: Collection[str]) -> Iterator[None]:
    """If the run inside succeeds, the outputs that were in `out` are kept in place of those kept before.

    `wanted` are the kinds that the job issues. The GeoPackage alone, which a decision leaves, does not take the place
    of a full set, so the changes that are shown add up from one set to the next.
    """
    kinds = _kinds_in(out)
    if not kinds or (kinds == ["gpkg"] and len(wanted) > 1 and earlier_result(out)):
        yield
        return
    with tempfile.TemporaryDirectory(prefix="cbr_corridor_") as staging:
        for kind in kinds:
            shutil.copy2(out / FILES[kind], staging)
        yield
        with suppress(OSError):  # The run stands. What could not be kept is not removed from `out` either.
            (out / FOLDER).mkdir(exist_ok=True)
            for kind, name in FILES.items():
                (out / FOLDER / name).unlink(missing_ok=True)
                if kind in kinds:
                    shutil.move(Path(staging, name), out / FOLDER / name)


def clear_stale(out: Path, written: Collection[str]) -> list[str]:
    """Remove the outputs that a run did not renew, if they have been kept. Give the names of any that remain."""
    stale = [name for kind, name in FILES.items() if kind not in written and (out / name).exists()]
    for name in stale:
        with suppress(OSError):
            if filecmp.cmp(out / name, out / FOLDER / name, shallow=False):
                (out / name).unlink()
    return [name for name in stale if (out / name).exists()]


def _kinds_in(out: Path) -> list[str]:
    """The outputs that the folder holds of its last run."""
    try:
        with closing(GeoPackage(out / FILES["gpkg"])) as file:
            return [kind for kind, name in FILES.items() if file.wrote(kind) and (out / name).is_file()]
    except UnreadableResult:
        return []
