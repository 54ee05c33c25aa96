import io
import json
import os
import subprocess
import sys
from pathlib import Path

import geopandas as gpd
import pandas as pd
import pytest
import shapely

import cbr_gis
from cbr_gis.cli.commands import COMMANDS
from cbr_gis.cli.main import main
from cbr_gis.export import FILE_NAMES
from cbr_gis.settings import OPTIONS
from tests.jobs import EAST, NORTH, small_job

MAP = "map pits.csv --alignment road.gpkg --only gpkg --out out"


@pytest.fixture(autouse=True)
def job(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    samples, road = small_job()
    samples.to_csv("pits.csv", index=False)
    road.to_file("road.gpkg")


def run(command):
    return main(command.split())


def test_demo_writes_every_output_and_says_it_is_simulated(tmp_path, capsys):
    assert run("demo --out out") == 0
    assert {path.name for path in (tmp_path / "out").glob("[!.]*")} == set(FILE_NAMES.values())
    printed = capsys.readouterr()
    assert printed.out == ""
    assert "Simulated data" in printed.err
    assert "the 90% band held" in printed.err


def test_the_command_line_and_python_agree():
    assert run(MAP) == 0
    written = gpd.read_file("out/corridor.gpkg", layer="profile")
    assert written["cbr_p10"].tolist() == pytest.approx(cbr_gis.map_corridor(*small_job()).profile["cbr_p10"], rel=1e-3)


def test_saved_settings_replay_to_the_same_bytes(tmp_path):
    assert run(f"{MAP} --threshold 7 --depth 0:2 --treatment 7=300 --save-config saved/job.toml") == 0
    assert run("map pits.csv --alignment road.gpkg --out again --config saved/job.toml") == 0
    assert (tmp_path / "out/corridor.gpkg").read_bytes() == (tmp_path / "again/corridor.gpkg").read_bytes()


def test_train_then_predict_keeps_every_row_in_order(tmp_path, capsys):
    (tmp_path / "new.csv").write_text("sample,fines,ll,pl\n=1+1,85,60,25\nbad,400,40,20\nbare,,,\nsand,20,24,18\n")
    assert run("train pits.csv --out soil.cbrmodel") == 0
    assert run("predict new.csv --model soil.cbrmodel --same-ground") == 0
    table = pd.read_csv(io.StringIO(capsys.readouterr().out))
    assert table["sample_id"].tolist() == ["'=1+1", "bad", "bare", "sand"]
    assert table["cbr_p50"].isna().tolist() == [False, False, True, False]  # a bad cell does not lose its row
    assert table["prob_low"][0] > 0.9 > 0.1 > table["prob_low"][3]


def test_a_negative_chainage_is_a_value(capsys):
    assert run("check pits.csv --alignment road.gpkg --start-chainage -0+040") == 0
    assert pd.read_csv(io.StringIO(capsys.readouterr().out))["x"][0] == EAST + 90


def test_json_events(capsys):
    assert run("check pits.csv --alignment road.gpkg --json --out understood.csv") == 0
    result = [json.loads(line) for line in capsys.readouterr().err.splitlines()][-1]
    assert result["event"] == "result"
    assert result["routes"][0]["start"] == [EAST, NORTH]
    assert len(pd.read_csv(result["outputs"]["csv"])) == 40


@pytest.mark.parametrize(
    ("command", "words"),
    [
        (MAP.replace("pits.csv", "absent.csv"), "absent.csv"),
        (MAP.replace("road.gpkg", "absent.gpkg"), "absent.gpkg"),
        (MAP.replace("pits.csv", "strange.csv"), "--column"),
        (MAP.replace("pits.csv", "empty.csv"), "empty.csv"),
        (MAP.replace("road.gpkg", "points.gpkg"), "line"),
        (MAP.replace("road.gpkg", "no_crs.gpkg"), "--crs"),
        (MAP.replace("pits.csv", "far.csv"), "--samples-crs"),
        (f"{MAP} --threshold weak", "--threshold"),
        (f"{MAP} --depth 2:1", "FROM:TO"),
        (f"{MAP} --only gpkg,doc", "one of gpkg"),
        (f"{MAP} --model pits.csv", "not a soil model"),
        (f"{MAP} --config pits.csv", "not TOML"),
        (f"{MAP} --cbr-kind unsoaked", "--cbr-kind"),
        (MAP.replace("road.gpkg", "long.gpkg") + " --step 0.5", "--step"),
        ("predict pits.csv", "--model"),
        ("check pits.csv --out pits.csv", "input"),
    ],
)
@pytest.mark.filterwarnings("ignore:'crs' was not provided")
def test_bad_input_exits_2_with_the_remedy(command, words, tmp_path, capsys):
    samples, road = small_job()
    (tmp_path / "strange.csv").write_text("colour,weight\nred,3\n")
    (tmp_path / "empty.csv").write_text("chainage,cbr\n")
    samples.drop(columns="chainage").assign(easting=EAST, northing=NORTH + 90_000).to_csv("far.csv", index=False)
    road.set_geometry([shapely.Point(EAST, NORTH)], crs=road.crs).to_file("points.gpkg")
    road.set_geometry([shapely.LineString([(EAST, NORTH), (EAST, NORTH + 1.5e6)])], crs=road.crs).to_file("long.gpkg")
    road.set_crs(None, allow_override=True).to_file("no_crs.gpkg")
    before = (tmp_path / "pits.csv").read_bytes()
    assert run(command) == 2
    assert words in capsys.readouterr().err.split("Error: ")[1]
    assert not (tmp_path / "out").exists()
    assert (tmp_path / "pits.csv").read_bytes() == before


@pytest.mark.parametrize(
    ("command", "heavy"), [("describe", "numpy"), ("check pits.csv --alignment road.gpkg", "sklearn")]
)
def test_light_commands_stay_light(command, heavy):
    code = f"import sys, cbr_gis.cli.main as cli; sys.exit(cli.main({command.split()}) or {heavy!r} in sys.modules)"
    assert subprocess.run([sys.executable, "-c", code], capture_output=True).returncode == 0


def test_redirected_messages_are_utf_8_whatever_the_code_page():
    Path("Łódź.csv").write_text("chainage,cbr\n100,3\n")
    command = [sys.executable, "-m", "cbr_gis", "check", "Łódź.csv"]
    done = subprocess.run(command, capture_output=True, env=os.environ | {"PYTHONIOENCODING": "cp1252"})
    assert "Łódź.csv: read 'chainage' → chainage" in done.stderr.decode()


def test_quiet_keeps_the_closing_summary(capsys):
    assert run(f"{MAP} --quiet") == 0
    shown = capsys.readouterr().err
    assert "Reading" not in shown and all(line in shown for line in cbr_gis.map_corridor(*small_job()).summary())


def test_compare_writes_the_changes_to_standard_output(capsys):
    small_job()[0].eval("cbr = cbr / 2").to_csv("wetter.csv", index=False)
    assert (
        run(MAP) == run(MAP.replace("pits", "wetter") + "2") == run("compare out/corridor.gpkg out2/corridor.gpkg") == 0
    )
    changes = pd.read_csv(io.StringIO(capsys.readouterr().out))
    assert changes["design_cbr_new"].mean() < 0.7 * changes["design_cbr_old"].mean()
    assert [run("compare out/corridor.gpkg out2/corridor.gpkg --out changes.csv") for _ in range(2)] == [0, 0]


def test_the_public_names_are_listed_and_known_to_type_checkers():
    source = Path(cbr_gis.__file__).read_text()
    for name in cbr_gis.__all__:
        assert name in dir(cbr_gis) and f"import {name} as {name}" in source
        assert getattr(cbr_gis, name).__name__ == name


@pytest.mark.parametrize("command", COMMANDS)
def test_help_lists_every_setting(command, capsys):
    with pytest.raises(SystemExit):
        run(f"{command} --help")
    text = capsys.readouterr().out
    assert all(f"--{name.replace('_', '-')}" in text for name in COMMANDS[command].settings)


def test_every_setting_belongs_to_a_command():
    assert {name for command in COMMANDS.values() for name in command.settings} == set(OPTIONS)
