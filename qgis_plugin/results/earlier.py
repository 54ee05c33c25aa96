"""Earlier results in an output folder: the issues, the outputs that a run replaced, and what has changed since."""

from __future__ import annotations

import re
import shutil
import tempfile
from collections.abc import Callable, Collection, Sequence
from contextlib import closing, suppress
from dataclasses import dataclass
from pathlib import Path

from qgis.core import QgsProcessingFeedback

from ..description import FILES
from ..engine import Result
from ..errors import Cancelled, PluginError
from .geopackage import GeoPackage, Record

ISSUED = "issued"
SUPERSEDED = "superseded (automatic)"  # The engine too moves stale outputs there, each set to a folder of its own.


def last_issue(out: Path) -> Path | None:
    """The GeoPackage of the issue that was made last."""
    # By a mark of its own, since QGIS changes the date of a GeoPackage by showing it.
    with suppress(OSError, ValueError):
        path = out / ISSUED / (out / ISSUED / ".last").read_text(encoding="utf-8") / FILES["gpkg"]
        return path if path.is_file() else None
    return None


def issue_folder(out: Path, revision: str) -> Path:
    """Where a revision is kept once it is issued."""
    return out / ISSUED / (re.sub(r"[^\w\- .]", "_", revision).strip(" .")[:60] or "_")


def keep_issue(folder: Path, files: Sequence[Path]) -> None:
    """Copy files to a new folder, all or none. Raises OSError, as it does if the folder has files already."""
    folder.parent.mkdir(exist_ok=True)
    staging = folder.with_name(".new")
    shutil.rmtree(staging, ignore_errors=True)
    staging.mkdir()
    try:
        for file in files:
            shutil.copy2(file, staging)
        staging.rename(folder)
    finally:
        shutil.rmtree(staging, ignore_errors=True)
    folder.with_name(".last").write_text(folder.name, encoding="utf-8")


def baseline(out: Path) -> Path | None:
    """The result to compare with: the last issue, or else the one kept from an earlier run."""
    kept = out / SUPERSEDED / FILES["gpkg"]
    return last_issue(out) or (kept if kept.is_file() else None)


def unless_cancelled(out: Path, run: Callable[[], Result]) -> Result:
    """Run `map` into a folder. A Cancel that comes after the files were replaced is too late, and is ignored."""

    def files() -> set[tuple[str, int]]:  # A file that is replaced has a new inode, and one that QGIS shows does not.
        return {(kind, (out / name).stat().st_ino) for kind, name in FILES.items() if (out / name).is_file()}

    before = files()
    try:
        return run()
    except Cancelled:
        if written := {kind: str(out / FILES[kind]) for kind, _ in files() - before}:
            return {"summary": [], "outputs": written, "stale": []}
        raise


def keeping_earlier(out: Path, run: Callable[[], Result], writes: Collection[str] = FILES) -> Result:
    """Run `map` into a folder. If it succeeds, the outputs that it replaced are kept in place of those kept before.

    A draft, which is a GeoPackage alone, is not kept if there is already one. So the changes that are shown add up
    from the last full set of outputs.
    """
    kinds = _kinds_in(out)
    if not kinds or (kinds == ["gpkg"] and (out / SUPERSEDED / FILES["gpkg"]).exists()):
        return unless_cancelled(out, run)
    with tempfile.TemporaryDirectory(prefix="cbr_corridor_") as staging:
        for kind in set(kinds).intersection(writes):
            shutil.copy2(out / FILES[kind], staging)
        result = unless_cancelled(out, run)
        with suppress(OSError):  # The run stands.
            (out / SUPERSEDED).mkdir(exist_ok=True)
            for kind, name in FILES.items():
                (out / SUPERSEDED / name).unlink(missing_ok=True)
                if kind in kinds and kind in result["outputs"]:
                    shutil.move(Path(staging, name), out / SUPERSEDED / name)
    return result


def _kinds_in(out: Path) -> list[str]:
    """The outputs that the folder holds of its last run."""
    try:
        with closing(GeoPackage(out / FILES["gpkg"])) as file:
            return [kind for kind, name in FILES.items() if file.wrote(kind) and (out / name).is_file()]
    except PluginError:
        return []


@dataclass(frozen=True)
class Changes:
    """The lengths whose design CBR differs from that in the result `old`, and sentences on the rest."""

    old: Path
    summary: list[str]
    lengths: list[Record]


def compare(old: Path, new: Path, run: Callable[..., Result], feedback: QgsProcessingFeedback) -> Changes:
    """Run the engine's comparison."""
    with tempfile.TemporaryDirectory(prefix="cbr_corridor_") as scratch:
        result = run(["compare", f"--out={Path(scratch, 'changes.csv')}", str(old), str(new)], feedback)
    return Changes(old, result["summary"], result["changes"])
