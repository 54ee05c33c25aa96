"""Replace a set of files together, so that a failed run leaves the earlier ones whole.

New files are written in full to a hidden work folder. Only then are the old files all moved out and the new ones all
moved in, so files of two runs never stand side by side. A refused move is undone.
"""

import os
import shutil
import time
from collections.abc import Iterable, Iterator
from concurrent.futures import ThreadPoolExecutor
from contextlib import ExitStack, contextmanager, suppress
from errno import EDQUOT, EFBIG, ENOSPC
from itertools import count
from pathlib import Path

from filelock import FileLock, Timeout

from cbr_gis.errors import CbrGisError, OutputError
from cbr_gis.io.authorship import (
    CHECKSUMMED,
    RECORD,
    Owner,
    RecordEntry,
    checksum,
    output_kind,
    owner,
    read_record,
    write_record,
)
from cbr_gis.messages import log

WAIT_SECONDS = 600
SUPERSEDED = "superseded (automatic)"  # not plain "superseded", which an office may keep by hand
_WORK, _LOCK = ".cbr-gis-work", ".cbr-gis-lock"
# SQLite and GDAL would apply these to the new file, though they describe the old one.
_SIDECARS = ("-wal", "-shm", "-journal", ".aux.xml", ".ovr")
_UNCHANGED = "Earlier outputs are unchanged."


@contextmanager
def publishing(
    folder: Path, inputs: Iterable[Path] = (), design: str = "", names: Iterable[str] = ()
) -> Iterator[Path]:
    """Yield an empty staging folder. On success its files replace those of the same names in `folder`.

    Only an unedited output of the same kind is replaced, and never one among `inputs`. Any failure to write is raised
    as an OutputError. `design` is the `fingerprint` of what the files show, and `names` are all the files that can
    show a design. Those of them that show another are moved to the folder `SUPERSEDED`.
    """
    work, inputs = folder / _WORK, list(inputs)
    try:
        folder.mkdir(parents=True, exist_ok=True)
        with _locked(folder):
            _clear_killed_run(folder, work)
            staging = work / "new"
            try:
                staging.mkdir(parents=True)
                with _full_disk_noticed(work):
                    yield staging
                _prepare(folder, staging, inputs, design)
                _flush(staging)
                # Ctrl+C interrupts only the main thread, which then waits here for the swap to end.
                with ThreadPoolExecutor(1) as thread:
                    thread.submit(_swap, folder, work).result()
            finally:
                if not (work / "old").exists():
                    shutil.rmtree(work, ignore_errors=True)
            _supersede(folder, names, design, inputs)
    except OSError as error:
        raise _cannot_write(folder, error) from error


def _prepare(folder: Path, staging: Path, inputs: list[Path], design: str) -> None:
    """Check that each staged file may take its place, and stage the folder's new record beside them."""
    kinds = {file: output_kind(file) for file in sorted(staging.iterdir()) if file.name != RECORD}
    record = {name: entry for name, entry in read_record(folder).items() if (folder / name).exists()}
    doubtful = []
    for file, kind in kinds.items():
        target = folder / file.name
        if check_replaceable(target, kind, inputs) is Owner.UNKNOWN and checksum(target) != checksum(file):
            doubtful.append(target)
        if design or kind in CHECKSUMMED:
            record[file.name] = RecordEntry(checksum(file) if kind in CHECKSUMMED else "", design)
    if doubtful:
        kept = _new_archive(folder, doubtful)
        for target in doubtful:
            shutil.copy2(target, kept)
        log.info(f"A copy of {_names(doubtful)} is kept in {kept}, since an edit to it could not be ruled out.")
    if record:
        write_record(staging, record)


def _supersede(folder: Path, names: Iterable[str], design: str, inputs: list[Path]) -> None:
    """Move outputs of another design out of the way. The run has succeeded, so what cannot be moved is only named."""
    record = read_record(folder)
    stale = [folder / name for name in names if name not in record or record[name].design != design]
    stale, ours = [path for path in stale if path.is_file()], []
    for path in stale:
        with suppress(OSError, OutputError):
            check_replaceable(path, output_kind(path), inputs)
            ours.append(path)
    with suppress(OSError):
        kept = _new_archive(folder, ours) if ours else folder
        for path in ours:
            with suppress(OSError):
                path.rename(kept / path.name)
                for sidecar in filter(Path.exists, (folder / (path.name + suffix) for suffix in _SIDECARS)):
                    sidecar.rename(kept / sidecar.name)
        if moved := [path for path in ours if not path.exists()]:
            log.warning(f"{_names(moved)} showed an earlier design, and went to {kept}. Run without --only to renew.")
        elif ours:
            kept.rmdir()
    if left := [path for path in stale if path.exists()]:
        log.warning(
            f"{folder} still holds {_names(left)}, which may show an earlier design. "
            "A file that is edited, in use or an input is left where it is."
        )


def _new_archive(folder: Path, files: list[Path]) -> Path:
    """A new folder for earlier outputs, named for when they were written. Nothing in one is ever replaced."""
    date = time.strftime("%Y-%m-%d %H.%M", time.localtime(max(file.stat().st_mtime for file in files)))
    places = (folder / SUPERSEDED / (f"{date} ({number})" if number > 1 else date) for number in count(1))
    archive = next(place for place in places if not place.exists())
    archive.mkdir(parents=True)
    return archive


def _names(files: list[Path]) -> str:
    return ", ".join(file.name for file in files)


@contextmanager
def _locked(folder: Path) -> Iterator[None]:
    """Take turns with other jobs. The system frees the lock of a job that is killed."""
    lock = FileLock(folder / _LOCK)
    try:
        lock.acquire(timeout=0)
    except Timeout:
        log.info(f"Another job is writing to {folder}. Waiting for it to finish.")
        try:
            lock.acquire(timeout=WAIT_SECONDS)
        except Timeout as error:
            raise OutputError(
                f"Another job is still writing to {folder}. Let it finish, or choose another folder with --out."
            ) from error
    try:
        yield
    finally:
        with suppress(OSError):  # on Windows, filelock removes it on release
            (folder / _LOCK).unlink()
        lock.release()


def _clear_killed_run(folder: Path, work: Path) -> None:
    if (work / "old").exists():  # killed while swapping, when its files were already complete
        _swap(folder, work)
    if work.exists():
        shutil.rmtree(work)


@contextmanager
def _full_disk_noticed(work: Path) -> Iterator[None]:
    """Each library has its own error for a full disk, and GDAL may have none, so ask the disk itself."""

    def try_disk() -> None:
        (work / "room").write_bytes(os.urandom(1 << 16))

    try:
        yield
    except CbrGisError:
        raise
    except Exception:
        try_disk()
        raise
    try_disk()


def check_replaceable(target: Path, kind: str | None, inputs: Iterable[Path] = ()) -> Owner:
    """Refuse to put an output of this `output_kind` in the place of anything but an earlier one, or an empty file."""
    if not target.exists():
        return Owner.PROGRAM
    if any(source.exists() and target.samefile(source) for source in inputs):
        raise OutputError(
            f"{target} is an input of this job, so it is not replaced. Choose another name for the output."
        )
    if not target.is_file() or not os.access(target, os.W_OK):
        fault = "a folder" if target.is_dir() else "read-only" if target.is_file() else "not a file"
        raise OutputError(f"{target} is {fault}, so it is not replaced. Choose another --out. {_UNCHANGED}")
    try:
        found = owner(target, kind, read_record(target.parent))
    except PermissionError as error:
        raise _in_use(target) from error
    if found is Owner.USER:
        raise OutputError(
            f"{target} is not replaced, since cbr-gis did not write it as such an output, or it has been edited. "
            f"Rename it to keep it, or choose another --out. {_UNCHANGED}"
        )
    return found


def _in_use(target: Path) -> OutputError:
    return OutputError(
        f"{target} cannot be replaced. If it is open in another program, such as QGIS or Excel, "
        f"close it and run again, or choose another --out. {_UNCHANGED}"
    )


def _flush(staging: Path) -> None:
    """Put the bytes on the disk first, or a power cut could leave a new name on an empty file."""
    for file in staging.iterdir():
        with file.open("rb+") as opened:
            os.fsync(opened.fileno())


def _swap(folder: Path, work: Path) -> None:
    """While `work/old` exists a swap is unfinished, and calling this again finishes it."""
    new, old = work / "new", work / "old"
    names = sorted(file.name for file in new.iterdir())
    several = len({*names} - {RECORD}) > 1  # a single file is replaced in one move
    outgoing = [name for name in names if several or name == RECORD]
    outgoing += [name + suffix for name in names for suffix in _SIDECARS]
    moves = [(folder / name, old / name) for name in outgoing if (folder / name).exists()]
    moves += [(new / name, folder / name) for name in names]

    old.mkdir(exist_ok=True)
    try:
        with ExitStack() as undo:
            for source, target in moves:
                source.replace(target)
                undo.callback(target.replace, source)
            undo.pop_all()
    except OSError as error:
        with suppress(OSError):
            old.rmdir()  # only if every file went back
        if isinstance(error, PermissionError):
            raise _in_use(folder / source.name) from error
        raise
    shutil.rmtree(old, ignore_errors=True)


def _cannot_write(folder: Path, error: OSError) -> OutputError:
    if error.errno in (ENOSPC, EDQUOT, EFBIG):
        cause = "the disk is full. Free some space"
    elif isinstance(error, FileExistsError | NotADirectoryError):
        cause = "a file stands where a folder is needed. Move it"
    else:
        cause = f"{error.strerror or error}. Check that the disk has room and that you may write there"
    return OutputError(f"Cannot write to {folder}: {cause}, or choose another --out. {_UNCHANGED}")
