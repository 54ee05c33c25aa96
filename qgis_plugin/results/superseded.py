"""Keeping the last full set of outputs when a run replaces it, to compare with, and apart from what may be issued."""

from __future__ import annotations

import shutil
import tempfile
from collections.abc import Callable, Collection
from contextlib import closing, suppress
from pathlib import Path
from typing import Any

from ..description import FILES
from .geopackage import GeoPackage, UnreadableResult

# Not plain "superseded", which an office may keep by hand.
FOLDER = "superseded (automatic)"


def earlier_result(out: Path) -> Path | None:
    """The GeoPackage that was kept from an earlier run into this folder."""
    path = out / FOLDER / FILES["gpkg"]
    return path if path.is_file() else None


def keeping_earlier(out: Path, run: Callable[[], dict[str, Any]], issued: Collection[str] = ()) -> dict[str, Any]:
    """Run `map` into a folder. If it succeeds, the outputs that were there are kept in place of those kept before.

    `issued` are the kinds of output that the job issues. If they are given, outputs that the run did not renew leave
    the folder, but for one that a person has signed or marked up. The GeoPackage alone, which a decision leaves, does
    not take the place of a full set, so the changes that are shown add up from one set to the next.
    """
    kinds = _kinds_in(out)
    if not kinds or (kinds == ["gpkg"] and len(issued) > 1 and earlier_result(out)):
        return run()
    with tempfile.TemporaryDirectory(prefix="cbr_corridor_") as staging:
        for kind in kinds:
            shutil.copy2(out / FILES[kind], staging)
        result = run()
        with suppress(OSError):  # The run stands, and what could not be kept stays where it is.
            (out / FOLDER).mkdir(exist_ok=True)
            for kind, name in FILES.items():
                (out / FOLDER / name).unlink(missing_ok=True)
                if kind in kinds and kind in (*result["outputs"], *result["left_over"]):
                    shutil.move(Path(staging, name), out / FOLDER / name)
            for kind in set(kinds).intersection(result["left_over"] if issued else ()):
                with suppress(OSError):
                    (out / FILES[kind]).unlink()
    return result


def _kinds_in(out: Path) -> list[str]:
    """The outputs that the folder holds of its last run."""
    try:
        with closing(GeoPackage(out / FILES["gpkg"])) as file:
            return [kind for kind, name in FILES.items() if file.wrote(kind) and (out / name).is_file()]
    except UnreadableResult:
        return []
