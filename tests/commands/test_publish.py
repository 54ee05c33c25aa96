import errno
import logging
import os
import sqlite3
import subprocess
import sys
import threading
from contextlib import closing
from pathlib import Path

import pytest

from cbr_gis.errors import InputError, OutputError
from cbr_gis.io import authorship, publish
from cbr_gis.io.publish import publishing

NAMES = ("a.txt", "b.txt", "c.txt")


def publish_run(folder, text, names=NAMES, inputs=()):
    with publishing(folder, inputs) as staging:
        for name in names:
            (staging / name).write_text(text)


def contents(folder):
    return {path.name: path.read_text() for path in folder.iterdir()}


def in_child(folder, setup):
    script = (
        "import os, sys; from pathlib import Path; from cbr_gis.io.publish import publishing\n"
        "from cbr_gis.io import authorship; authorship._KINDS['text'] = lambda *_: True\n"
        f"{setup}\n"
        "with publishing(Path(sys.argv[1])) as staging:\n"
        f"    for name in {NAMES}: (staging / name).write_text('new' * 1000)\n"
    )
    return subprocess.run([sys.executable, "-c", script, folder], capture_output=True, text=True, check=False)


@pytest.fixture(autouse=True)
def any_file_is_an_output(monkeypatch):
    monkeypatch.setattr(authorship, "_KINDS", {"text": lambda *_: True})


@pytest.fixture
def folder(tmp_path):
    publish_run(tmp_path / "out", "old")
    return tmp_path / "out"


OLD = dict.fromkeys(NAMES, "old")


def test_files_are_replaced_and_others_left_alone(folder):
    (folder / "mine.txt").write_text("mine")
    publish_run(folder, "new")
    assert contents(folder) == dict.fromkeys(NAMES, "new") | {"mine.txt": "mine"}


@pytest.mark.parametrize("error", [InputError("bad"), KeyboardInterrupt(), ZeroDivisionError()])
def test_a_failed_run_changes_nothing(folder, error):
    with pytest.raises(type(error)), publishing(folder) as staging:
        (staging / "a.txt").write_text("new")
        raise error
    assert contents(folder) == OLD


@pytest.mark.parametrize("refused", range(2 * len(NAMES)))
def test_a_refused_move_is_undone(folder, monkeypatch, refused):
    """Windows refuses to move a file that another program has open."""
    calls, replace = iter(range(100)), Path.replace

    def refuse_once(source, target):
        if next(calls) == refused:
            raise PermissionError(errno.EACCES, "in use")
        return replace(source, target)

    monkeypatch.setattr(Path, "replace", refuse_once)
    with pytest.raises(OutputError, match=rf"{NAMES[refused % 3]} cannot be replaced.*close it"):
        publish_run(folder, "new")
    assert contents(folder) == OLD


def test_a_run_killed_while_writing_is_cleared_by_the_next(folder):
    in_child(folder, "Path.write_text = lambda path, text: (path.touch(), os._exit(9))")
    assert {name: (folder / name).read_text() for name in NAMES} == OLD
    publish_run(folder, "next", ["d.txt"])
    assert contents(folder) == OLD | {"d.txt": "next"}


@pytest.mark.parametrize("moves", range(2 * len(NAMES)))
def test_a_kill_between_moves_never_mixes_runs_and_the_next_run_completes_it(folder, moves):
    setup = (
        f"left, replace = iter(range({moves}, -1, -1)), Path.replace\n"
        "Path.replace = lambda source, target: replace(source, target) if next(left) else os._exit(9)"
    )
    assert in_child(folder, setup).returncode == 9
    assert len({path.read_text() for path in folder.glob("*.txt")}) <= 1
    publish_run(folder, "next", ["d.txt"])
    assert contents(folder) == dict.fromkeys(NAMES, "new" * 1000) | {"d.txt": "next"}


@pytest.mark.skipif(sys.platform == "win32", reason="needs a limit on file size")
def test_a_write_past_the_room_left_is_a_clear_error(folder):
    child = in_child(folder, "import resource; resource.setrlimit(resource.RLIMIT_FSIZE, (100, 100))")
    assert "OutputError: Cannot write to" in child.stderr
    assert "the disk is full" in child.stderr
    assert contents(folder) == OLD


@pytest.mark.parametrize("library_error", [None, sqlite3.OperationalError("disk I/O error")])
def test_a_full_disk_is_noticed_whatever_the_library_says(folder, monkeypatch, library_error):
    def no_room(*_):
        raise OSError(errno.ENOSPC, "No space left on device")

    with pytest.raises(OutputError, match="the disk is full"), publishing(folder) as staging:
        (staging / "a.txt").write_text("cut sh")
        monkeypatch.setattr(Path, "write_bytes", no_room)
        if library_error:
            raise library_error
    assert contents(folder) == OLD


@pytest.mark.skipif(sys.platform == "win32" or os.geteuid() == 0, reason="needs permissions that bind")
@pytest.mark.parametrize("name", [".", "b.txt"])
def test_read_only_outputs_are_refused(folder, name):
    (folder / name).chmod(0o555)
    with pytest.raises(OutputError, match="another --out"):
        publish_run(folder, "new")
    (folder / name).chmod(0o755)
    assert contents(folder) == OLD


def test_a_file_in_place_of_the_folder_is_refused(folder):
    with pytest.raises(OutputError, match="a file stands where a folder is needed"):
        publish_run(folder / "a.txt", "new")
    assert contents(folder) == OLD


def test_a_folder_in_place_of_a_file_is_kept(folder):
    (folder / "d.txt").mkdir()
    with pytest.raises(OutputError, match="is a folder"):
        publish_run(folder, "new", ["a.txt", "d.txt"])
    assert (folder / "a.txt").read_text() == "old"


def test_an_input_is_never_replaced(folder):
    with pytest.raises(OutputError, match=r"b\.txt is an input"):
        publish_run(folder, "new", inputs=[folder / ".." / "out" / "b.txt"])
    assert contents(folder) == OLD


def test_two_jobs_take_turns(folder, caplog):
    caplog.set_level(logging.INFO, "cbr_gis")
    second = threading.Thread(target=publish_run, args=(folder, "second"))
    with publishing(folder) as staging:
        second.start()
        while second.is_alive() and "Waiting" not in caplog.text:
            second.join(0.01)
        assert (folder / "a.txt").read_text() == "old"
        (staging / "a.txt").write_text("first")
    second.join()
    assert contents(folder) == dict.fromkeys(NAMES, "second")


def test_waiting_for_another_job_ends(folder, monkeypatch):
    monkeypatch.setattr(publish, "WAIT_SECONDS", 0)
    with publishing(folder), pytest.raises(OutputError, match="Another job is still writing"):
        publish_run(folder, "second")


@pytest.mark.skipif(sys.platform == "win32", reason="Windows refuses instead")
def test_the_log_of_an_open_database_is_not_applied_to_its_successor(tmp_path):
    def fill(database, rows):
        database.execute("create table t (n)")
        database.executemany("insert into t values (?)", [(row,) for row in rows])
        database.commit()

    with closing(sqlite3.connect(tmp_path / "c.gpkg")) as viewer:
        viewer.execute("pragma journal_mode=wal")
        fill(viewer, [1, 2, 3])
        assert (tmp_path / "c.gpkg-wal").stat().st_size
        with publishing(tmp_path) as staging, closing(sqlite3.connect(staging / "c.gpkg")) as new:
            fill(new, [7])
        assert [path.name for path in tmp_path.iterdir()] == ["c.gpkg"]
    with closing(sqlite3.connect(tmp_path / "c.gpkg")) as reader:
        assert reader.execute("select n from t").fetchall() == [(7,)]
