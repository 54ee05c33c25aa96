"""Only the program's own outputs are ever replaced."""

import shutil
import sqlite3
from contextlib import closing
from pathlib import Path

import docx
import geopandas as gpd
import openpyxl
import pytest

from cbr_gis.cli.main import main
from cbr_gis.errors import OutputError
from cbr_gis.export import FILE_NAMES
from cbr_gis.io.authorship import RECORD, output_kind
from cbr_gis.io.publish import SUPERSEDED, publishing
from tests.jobs import small_job

MAP = "map pits.csv --alignment road.gpkg --out out"
STORED = Path(__file__).parents[1] / "stored"


def run(command):
    return main(command.split())


@pytest.fixture(scope="module")
def finished_job(tmp_path_factory):
    folder = tmp_path_factory.mktemp("job")
    with pytest.MonkeyPatch.context() as patch:
        patch.chdir(folder)
        samples, road = small_job()
        samples.to_csv("pits.csv", index=False)
        road.to_file("road.gpkg")
        assert run(f"{MAP} --save-config saved.toml") == 0
    return folder


@pytest.fixture(autouse=True)
def job(finished_job, tmp_path, monkeypatch):
    shutil.copytree(finished_job, tmp_path, dirs_exist_ok=True)
    monkeypatch.chdir(tmp_path)


def contents():
    return {path: path.read_bytes() for path in Path().rglob("*") if path.is_file()}


def test_a_second_run_replaces_every_output_though_a_gis_has_opened_one():
    with closing(sqlite3.connect("out/corridor.gpkg")) as viewer:
        viewer.execute("pragma journal_mode=wal")
    before = contents()
    assert run(f"{MAP} --config saved.toml --threshold 7 --save-config saved.toml") == 0
    changed = {path.name for path, content in contents().items() if content != before[path]}
    assert changed == {*FILE_NAMES.values(), "saved.toml", RECORD}


@pytest.mark.parametrize(
    "command", ["check pits.csv --out a.csv", "train pits.csv --out a.cbrmodel", "qgis zip --out a.zip"]
)
def test_each_command_replaces_its_own_file_or_an_empty_one(command):
    Path(command.split()[-1]).touch()
    assert [run(command), run(command)] == [0, 0]


@pytest.mark.parametrize(
    ("command", "name"),
    [
        ("check pits.csv --out {}", "mine.csv"),
        ("check pits.csv --config {0} --out {0}", "job.toml"),
        ("check pits.csv --out new.csv --save-config {}", "job.toml"),
        ("train pits.csv --out {}", "mine.cbrmodel"),
        ("qgis zip --out {}", "mine.zip"),
        (MAP + " --only gpkg,html", "out/map.html"),
    ],
)
def test_a_users_file_is_kept_and_nothing_else_changes(command, name, capsys):
    Path(name).write_text("format_version = 1\nthreshold = 3\n")
    before = contents()
    assert run(command.format(name)) == 2
    assert Path(name).name in capsys.readouterr().err.split("Error: ")[1] and contents() == before


def test_an_output_is_not_replaced_by_one_of_another_kind():
    assert run("check pits.csv --out out/schedules.xlsx") == 2


def test_an_output_that_holds_a_users_work_is_theirs():
    book = openpyxl.load_workbook("out/schedules.xlsx")
    book.create_sheet("Rates")
    book.save("out/schedules.xlsx")
    gpd.read_file("road.gpkg").to_file("out/corridor.gpkg", layer="my notes")
    Path("saved.toml").write_text(Path("saved.toml").read_text() + "# Agreed with the client\n")
    assert {output_kind(Path(name)) for name in ("out/schedules.xlsx", "out/corridor.gpkg", "saved.toml")} == {None}


def test_the_first_releases_files_are_known():
    kinds = [output_kind(STORED / f"format_1.{suffix}") for suffix in ("gpkg", "cbrmodel", "toml")]
    assert kinds == ["GeoPackage", "model", "settings"]


def test_a_sign_in_the_output_folders_name_means_nothing():
    for _ in range(2):
        assert run("map pits.csv --alignment road.gpkg --only gpkg,tif --out urgent!;#1/out") == 0
    assert output_kind(Path("urgent!;#1/out/corridor.gpkg")) == "GeoPackage"


def edit(path):
    path = Path(path)
    path.write_bytes(path.read_bytes().replace(b"used", b"USED", 1))


@pytest.mark.parametrize(
    ("command", "name"), [("check pits.csv --out a.csv", "a.csv"), (f"{MAP} --only html", "out/map.html")]
)
def test_an_edited_table_or_page_is_never_overwritten(command, name, capsys):
    assert run(command) == 0
    edit(name)
    before = contents()
    assert run(command) == 2
    assert "has been edited" in capsys.readouterr().err and contents() == before


def test_a_page_that_the_record_lacks_is_replaced_but_kept():
    """As one of 0.2.0 is, which kept no record."""
    Path("out", RECORD).write_text("[damaged")
    edit("out/map.html")
    edited = Path("out/map.html").read_bytes()
    assert run(f"{MAP} --only html") == 0
    assert [path.read_bytes() for path in Path("out", SUPERSEDED).rglob("map.html")] == [edited]
    assert Path("out/map.html").read_bytes() != edited


def test_a_word_document_is_replaced_only_as_it_was_written():
    def publish(text):
        with publishing(Path("word")) as staging:
            document = docx.Document()
            document.add_paragraph(text)
            document.save(staging / "report.docx")

    publish("first")
    publish("second")
    document = docx.Document("word/report.docx")
    document.add_paragraph("The site is a flood plain.")
    document.save("word/report.docx")
    for _ in ("with the record", "without it"):
        with pytest.raises(OutputError, match="has been edited"):
            publish("third")
        Path("word", RECORD).unlink(missing_ok=True)


def test_a_partial_run_of_the_same_design_leaves_the_rest():
    assert run(f"{MAP} --only gpkg --revision B") == 0
    assert {path.name for path in Path("out").iterdir()} == {*FILE_NAMES.values(), RECORD}


def test_a_partial_run_of_another_design_moves_the_rest_aside_but_for_a_users_work(capsys):
    edit("out/map.html")
    before = {path.name: content for path, content in contents().items()}
    assert run(f"{MAP} --only gpkg --treatment 50=300") == 0
    assert {path.name for path in Path("out").iterdir()} == {"corridor.gpkg", "map.html", RECORD, SUPERSEDED}
    kept = {path.name: path.read_bytes() for path in Path("out", SUPERSEDED).glob("*/*")}
    assert kept == {name: before[name] for name in set(FILE_NAMES.values()) - {"corridor.gpkg", "map.html"}}
    assert "still holds map.html" in capsys.readouterr().err

    assert run(f"{MAP} --only dxf --treatment 50=300") == 0 and Path("out/corridor.gpkg").exists()
    assert run(f"{MAP} --only gpkg --treatment 50=400") == 0
    assert len(list(Path("out", SUPERSEDED).glob("*/corridor.dxf"))) == 2
