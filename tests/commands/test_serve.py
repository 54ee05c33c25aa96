"""The engine that stays alive for QGIS gives what a new one would, and fits only when it must."""

import io
import json
from pathlib import Path

import geopandas as gpd
import pytest

from cbr_gis import stages
from cbr_gis.cli.arguments import parse
from cbr_gis.cli.main import main
from cbr_gis.cli.serve import KeptJob
from tests.jobs import EAST, NORTH, small_job

MAP = ["map", "pits.shp", "--alignment=road.gpkg", "--only=gpkg", "--treatment=5=300", "--decisions=decisions.toml"]
ADOPT = '[[adopt]]\nfrom = "0+000"\nto = "1+000"\ncbr = 4\nreason = "Wet"\n'


@pytest.fixture(autouse=True)
def job(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    samples, road = small_job()
    points = gpd.points_from_xy(EAST + samples.pop("chainage"), [NORTH] * len(samples), crs=road.crs)
    gpd.GeoDataFrame(samples, geometry=points).to_file("pits.shp")
    road.to_file("road.gpkg")
    Path("decisions.toml").write_text("")


def sections(folder):
    return gpd.read_file(Path(folder, "corridor.gpkg"), layer="design_sections")


def test_a_decision_needs_no_fit_and_an_edit_to_a_shapefiles_table_does(monkeypatch):
    fits, fit = [], stages.fit_corridor
    monkeypatch.setattr(stages, "fit_corridor", lambda *given, **named: fits.append(1) or fit(*given, **named))
    kept, args = KeptJob(), parse([*MAP, "--out=kept"])
    kept.answer(args)
    first, once = Path("kept/corridor.gpkg").read_bytes(), len(fits)
    Path("decisions.toml").write_text(ADOPT)
    trial = kept.answer(args, trial=True)
    assert trial["design_sections"][0]["volume"] == 1000 * 10 * 0.3
    assert Path("kept/corridor.gpkg").read_bytes() == first
    kept.answer(args)
    assert len(fits) == once and sections("kept")["design_cbr"][0] == 4

    pits = gpd.read_file("pits.shp")
    pits.assign(cbr=pits["cbr"] / 2).to_file("pits.shp")
    kept.answer(args)
    assert main([*MAP, "--out=new"]) == 0
    assert sections("kept").equals(sections("new"))


def test_it_goes_on_after_a_refusal_and_ends_with_its_input(monkeypatch, capsys):
    requests = [{"arguments": [*MAP, "--out=out", option]} for option in ("--step=ten", "--step=50")]
    monkeypatch.setattr("sys.stdin", io.StringIO("".join(json.dumps(each) + "\n" for each in requests)))
    assert main(["serve"]) == 0
    events = [json.loads(line)["event"] for line in capsys.readouterr().out.splitlines()]
    assert (events[0], events[-1], events.count("result")) == ("error", "result", 1)
