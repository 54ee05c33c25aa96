"""Trying another design without a refit, and keeping files out of the stages."""

import sys
from dataclasses import fields
from unittest import mock

import pandas as pd
import pytest

from cbr_gis import Settings, check_samples, map_corridor, stages
from cbr_gis.job import read_job
from cbr_gis.result import MapResult
from tests.design.known_ground import TREATMENT
from tests.jobs import small_job

ADOPT = '[[adopt]]\nfrom = "0+000"\nto = "0+800"\ncbr = 4\nreason = "Wet"\n'
REJECT = '[[reject]]\nsample = "TP19"\nreason = "Disturbed"\n'


def assert_same(first, second):
    for each in fields(MapResult):
        ours, theirs = getattr(first, each.name), getattr(second, each.name)
        if isinstance(ours, pd.DataFrame):
            pd.testing.assert_frame_equal(ours, theirs, obj=each.name)
    assert (first.summary(), first.inputs, first.settings) == (second.summary(), second.inputs, second.settings)


@pytest.mark.parametrize(
    ("options", "decisions", "refits"),
    [
        ({"treatment": ["4=450"], "traffic": "5msa", "pavement": "austroads", "design_rule": "uk"}, ADOPT, False),
        ({"proof_tested": True, "boundary": ["1+000"]}, "", False),
        ({}, REJECT, True),
        ({"threshold": 8}, "", True),
    ],
)
def test_a_redesign_is_what_a_full_run_gives(small_map, tmp_path, options, decisions, refits):
    (tmp_path / "decisions.toml").write_text(decisions)
    options = options | {"decisions": tmp_path / "decisions.toml"}
    with mock.patch.object(stages, "fit_corridor", wraps=stages.fit_corridor) as fit:
        again = small_map.redesign(**options)
    assert fit.called == refits
    assert_same(again, map_corridor(*small_job(), settings=small_map.settings, **options))
    assert_same(again.redesign(**vars(small_map.settings)), small_map)


@pytest.mark.parametrize("name", ["samples.csv", "road.prj"])
def test_a_changed_input_is_read_again(tmp_path, name):
    samples, road = small_job()
    samples.to_csv(tmp_path / "samples.csv", index=False)
    road.to_file(tmp_path / "road.shp")
    first = map_corridor(tmp_path / "samples.csv", tmp_path / "road.shp", next_tests=0)
    samples.assign(cbr=2 * samples["cbr"]).to_csv(tmp_path / "other.csv", index=False)
    road.set_crs(32631, allow_override=True).to_file(tmp_path / "other.shp")
    (tmp_path / name).write_bytes((tmp_path / name).with_stem("other").read_bytes())
    again = first.redesign()
    assert again.profile.crs != first.profile.crs or not again.profile["cbr_p50"].equals(first.profile["cbr_p50"])


def test_no_stage_opens_a_file_of_the_job(tmp_path):
    (tmp_path / "decisions.toml").write_text(ADOPT + REJECT)
    (tmp_path / "rates.csv").write_text("item,rate\ncapping,20\n")
    settings = Settings(treatment=TREATMENT, decisions=tmp_path / "decisions.toml", rates=tmp_path / "rates.csv")
    job, opened = read_job(check_samples(*small_job(), settings), settings), []
    sys.addaudithook(lambda event, args: opened.append(args[0]) if event == "open" and opened is not None else None)
    stages.design(stages.fit(job), job)
    (tmp_path / "rates.csv").read_text()
    found, opened = [each for each in map(str, opened) if str(tmp_path) in each], None
    assert found == [str(tmp_path / "rates.csv")]
