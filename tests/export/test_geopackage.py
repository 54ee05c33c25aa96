import json
import logging
import sqlite3
import tomllib
from contextlib import closing
from dataclasses import replace
from functools import partial
from pathlib import Path
from xml.etree import ElementTree

import geopandas as gpd
import pandas as pd
import pyogrio
import pytest

from cbr_gis.errors import OutputError
from cbr_gis.export import gpkg, write_outputs, xlsx
from cbr_gis.export.schedules import Detail, schedules
from cbr_gis.io.authorship import output_kind
from tests.export.awkward_job import NAMES

QUANTILES = "cbr_p05 cbr_p10 cbr_p50 cbr_p90 cbr_p95 prob_low"
PROMISED = {
    "alignment": "route",
    "samples": "sample_id hole route chainage offset x y depth gravel sand fines ll pl pi mdd omc moisture compaction "
    f"cbr cbr_kind status note side layer {QUANTILES}",
    "holes": "hole route chainage offset level depth type",
    "strata": "hole depth depth_to description soil",
    "soft_spots": "route strip chainage_from chainage_to depth volume reason",
    "borrow_areas": "name route chainage lead quantity cbr",
    "quantities": "route strip volume_design",
    "profile": f"route chainage_from chainage_to evidence {QUANTILES}",
    "low_stretches": "route chainage_from chainage_to length level basis reason strip",
    "design_sections": "route chainage_from chainage_to design_cbr model_cbr basis thickness volume reason strip",
    "next_tests": "rank route chainage test reason",
    "run": "format_version version settings inputs held_out_cover weak_unmapped",
}


def written(result, folder):
    gpkg.write(result, folder / "corridor.gpkg")
    return folder / "corridor.gpkg"


def query(path, sql):
    with closing(sqlite3.connect(path)) as database:
        return database.execute(sql).fetchall()


def only(result, *outputs):
    return replace(result, settings=result.settings.updated(only=outputs))


@pytest.fixture(scope="module")
def small(small_map, tmp_path_factory):
    return written(small_map, tmp_path_factory.mktemp("small"))


@pytest.fixture(scope="module")
def awkward(awkward_map, tmp_path_factory):
    return written(awkward_map, tmp_path_factory.mktemp("awkward"))


@pytest.fixture(scope="module")
def designed(designed_map, tmp_path_factory):
    return written(designed_map, tmp_path_factory.mktemp("designed"))


@pytest.mark.parametrize("layer", PROMISED)
def test_layers_have_the_promised_columns(small, layer):
    assert set(PROMISED[layer].split()) <= set(gpd.read_file(small, layer=layer).columns)


def test_the_profile_reads_back_unchanged(small, small_map):
    profile = gpd.read_file(small, layer="profile")
    assert profile.crs.to_epsg() == 32630
    assert profile.geometry.geom_equals_exact(small_map.profile.geometry, 0).all()
    pd.testing.assert_frame_equal(profile[QUANTILES.split()], small_map.profile[QUANTILES.split()])


def test_empty_layers_keep_their_columns_and_geometry_type(small, small_map, tmp_path):
    path = written(
        replace(small_map, low_stretches=small_map.low_stretches[:0], next_tests=small_map.next_tests[:0]), tmp_path
    )
    for layer in ("low_stretches", "next_tests"):
        assert query(path, f"select count(*) from {layer}") == [(0,)]
        assert query(path, f"pragma table_info({layer})") == query(small, f"pragma table_info({layer})")


def test_the_run_records_how_to_repeat_it(small, small_map):
    [run] = gpd.read_file(small, layer="run").to_dict("records")
    assert tomllib.loads(run["settings"])["next_tests"] == 5
    assert json.loads(run["notation"])["station"] == 1000
    assert run["summary"].splitlines() == small_map.summary()
    assert (run["format_version"], run["threshold"], run["length_total"]) == (3, 5, pytest.approx(4000))


def test_the_run_gives_the_bill_and_counts_the_unmapped_weak_results(designed):
    assert query(designed, "select volume_design, weak_unmapped from run") == [(6750, 1)]
    assert query(designed, "select hole, result from weak_unmapped") == [("Beyond", "too soft")]


def test_a_missing_number_is_null_and_a_bound_keeps_its_sign(designed):
    rows = query(designed, "select cbr, shown_text, geom is null from samples where hole in ('L4', 'Beyond')")
    assert rows == [(8, "<8", 0), (None, "too soft", 1)]


def test_each_row_of_a_stored_schedule_leads_to_its_feature(designed, designed_map):
    stored = {layer: json.loads(rows) for layer, rows in query(designed, "select layer, rows from schedules")}
    for schedule in schedules(designed_map):
        cells = zip(*(column.cells for column in schedule.shown(Detail.SCREEN)), strict=True)
        assert [sorted(row["cells"]) for row in stored[schedule.layer]] == list(map(sorted, cells))
    for layer, rows in stored.items():
        if "distance_from" in getattr(designed_map, layer, ()):
            starts = dict(query(designed, f"select fid, distance_from from {layer}"))
            assert [starts[row["fid"]] for row in rows] == pytest.approx([row["distance_from"] for row in rows]), layer
    names = dict(query(designed, "select fid, sample_id from samples"))
    assert [names[row["fid"]] for row in stored["weak_results"]] == [row["cells"][0] for row in stored["weak_results"]]
    assert [(row["strip"], row["distance_from"], row["distance_to"]) for row in stored["soft_spots"]] == [
        ("left", 1200, 1300)
    ]


def test_strips_are_drawn_side_by_side(designed):
    [(qml,)] = query(designed, "select styleQML from layer_styles where styleName = 'Median'")
    offset = ElementTree.fromstring(qml).find(".//Option[@name='offset']/Option[@name='expression']").get("value")
    offsets = query(designed, f"select distinct strip, {offset.replace('if(', 'iif(')} from profile")
    assert offsets == [("left", -1.3), ("right", 1.3)]


def test_a_folder_may_have_any_name(small_map, tmp_path):
    path = write_outputs(only(small_map, "gpkg"), tmp_path / "Urgent! é #1")["gpkg"]
    assert query(path, "select count(*) from profile") == [(400,)]


@pytest.mark.parametrize("version", [1, 2, 3])
def test_a_new_file_lacks_only_the_weak_patches_of_an_earlier_format(small, version):
    """So a script that was written for it still finds its layers and columns."""
    old = Path(__file__).parents[1] / "stored" / f"format_{version}.gpkg"
    patches = ("weak_length_", "volume_low", "volume_expected", "volume_high", "volume_whole")
    for layer in set(pyogrio.list_layers(old)[:, 0]) - {"pavement_working"}:  # whose columns follow the method
        then, now = ({row[1:3] for row in query(path, f"pragma table_info({layer})")} for path in (old, small))
        assert {column for column in then if not column[0].startswith(patches)} <= now, layer


@pytest.mark.parametrize("change", ["sections", "threshold"])
def test_an_updated_file_holds_what_a_new_one_would(small, small_map, tmp_path, change):
    sections, settings = small_map.design_sections, small_map.settings
    if change == "sections":
        result = replace(small_map, design_sections=sections.assign(design_cbr=sections["design_cbr"] + 1))
    else:
        result = replace(small_map, settings=settings.updated(threshold=12))
    updated = tmp_path / "updated! #1.gpkg"
    gpkg.write(result, updated, (small_map, small.read_bytes()))
    updated = updated.rename(tmp_path / "updated.gpkg")
    new = written(result, tmp_path)
    assert sorted(map(tuple, pyogrio.list_layers(updated))) == sorted(map(tuple, pyogrio.list_layers(new)))
    for layer, _ in pyogrio.list_layers(new):
        assert query(updated, f"select * from {layer}") == query(new, f"select * from {layer}"), layer
    assert output_kind(updated) == "GeoPackage"


def test_chainage_marks_follow_an_equation(awkward):
    marks = gpd.read_file(awkward, layer="chainage_marks").query("route == 'Main'").set_index("label")
    assert "3+000" not in marks.index
    assert marks.loc[["0+100", "1+500", "6+000", "10+000"], "interval"].tolist() == [100, 500, 1000, 10_000]
    assert marks.geometry["6+000"].x == pytest.approx(1000 + 3000)
    assert (marks["across"] == 180).all()


def test_samples_keep_their_names_and_say_what_they_are(awkward):
    samples = gpd.read_file(awkward, layer="samples")
    assert samples.crs is None or samples.crs.is_engineering
    assert samples["sample_id"][[0, 3, 6, 9]].tolist() == NAMES
    shown = samples.loc[[0, 1, 13, 21, 22]]
    assert shown["shown_as"].tolist() == ["measured", "predicted", "other_kind", "not_mapped", "set_aside"]
    assert shown["shown_cbr"][:3].tolist() == [samples["cbr"][0], samples["cbr_p50"][1], 12]


def test_each_drawn_layer_has_one_default_style(small):
    defaults = query(small, "select f_table_name from layer_styles where useAsDefault order by 1")
    assert defaults == query(small, "select table_name from gpkg_geometry_columns order by 1")
    assert query(small, "select styleName, useAsDefault from layer_styles where f_table_name = 'profile'") == [
        ("Median", 1),
        ("Cautious (P10)", 0),
        ("Probability", 0),
    ]


def test_each_style_of_the_profile_draws_each_step_once_and_unsampled_ground_apart(awkward, awkward_map):
    unsampled = (awkward_map.profile["evidence"] == "unsampled").sum()
    for (qml,) in query(awkward, "select styleQML from layer_styles where f_table_name = 'profile'"):
        rules = {rule.get("label"): rule.get("filter") for rule in ElementTree.fromstring(qml).iter("rule")}
        drawn = {label: query(awkward, f"select fid from profile where {where}") for label, where in rules.items()}
        assert drawn.pop("High fill: not governed by the ground")
        assert len(drawn["Unsampled: not known"]) == unsampled > 0
        assert sorted(fid for fids in drawn.values() for (fid,) in fids) == list(range(1, len(awkward_map.profile) + 1))


def test_the_version_is_one_that_old_qgis_knows(small):
    assert query(small, "pragma user_version") == [(10200,)]


def test_a_second_run_gives_the_same_bytes(small_map, tmp_path):
    def run():
        return {
            kind: path.read_bytes() for kind, path in write_outputs(only(small_map, "gpkg", "html"), tmp_path).items()
        }

    assert run() == run()
    assert sorted(path.name for path in tmp_path.glob("[!.]*")) == ["corridor.gpkg", "map.html"]


@pytest.mark.parametrize("failing", [gpkg, xlsx], ids=["in turn", "alongside"])
def test_one_failing_format_keeps_all_earlier_outputs(small_map, tmp_path, monkeypatch, failing):
    def fail(*_):
        raise OSError("the share went away")

    (tmp_path / "corridor.gpkg").write_text("earlier")
    monkeypatch.setattr(failing, "write", fail)
    with pytest.raises(OutputError, match="the share went away"):
        write_outputs(only(small_map, "gpkg", "html", "xlsx"), tmp_path)
    assert {path.name: path.read_text() for path in tmp_path.iterdir()} == {"corridor.gpkg": "earlier"}


def test_outputs_left_from_an_earlier_run_are_named(small_map, tmp_path, caplog):
    (tmp_path / "strip_plan.pdf").write_text("earlier")
    with caplog.at_level(logging.WARNING, "cbr_gis"):
        write_outputs(only(small_map, "html"), tmp_path)
    assert "still holds strip_plan.pdf, which may show an earlier design" in caplog.text


def test_a_transaction_that_fails_is_a_clear_error(small_map, tmp_path, monkeypatch):
    def fail(*_, **__):
        raise pyogrio.errors.DataSourceError("Failed to commit transaction")

    monkeypatch.setattr(pyogrio, "write_arrow", fail)
    with pytest.raises(OutputError, match=r"corridor\.gpkg could not be completed.*the disk has room"):
        write_outputs(only(small_map, "gpkg"), tmp_path)


def test_another_process_writes_the_same_file_and_its_failure_is_a_clear_error(small_map, tmp_path, monkeypatch):
    def contents(folder):
        with closing(sqlite3.connect(write_outputs(only(small_map, "gpkg"), folder)["gpkg"])) as database:
            return list(database.iterdump())

    rows, here = contents(tmp_path), (tmp_path / "corridor.gpkg").read_bytes()
    monkeypatch.setattr(gpkg, "WORTH_A_PROCESS", 0)
    monkeypatch.setattr(gpkg, "_ROWS_AT_ONCE", 100)
    monkeypatch.setattr(pyogrio, "write_arrow", None)
    assert contents(tmp_path / "a;b") == rows
    monkeypatch.setattr(gpkg, "geometry_type", lambda _: "Blob")
    with pytest.raises(OutputError, match=r"corridor\.gpkg could not be completed.*Blob"):
        write_outputs(only(small_map, "gpkg"), tmp_path)
    assert [path.name for path in tmp_path.glob("[!a]*") if path.suffix != ".json"] == ["corridor.gpkg"]
    assert (tmp_path / "corridor.gpkg").read_bytes() == here


def test_a_layer_left_without_its_index_is_not_published(small_map, tmp_path, monkeypatch):
    """GDAL does this, with no error, when the disk fills as it closes the file."""
    no_index = partial(pyogrio.write_arrow, layer_options={"SPATIAL_INDEX": "NO"})
    monkeypatch.setattr(pyogrio, "write_arrow", no_index)
    with pytest.raises(OutputError, match="no spatial index"):
        write_outputs(only(small_map, "gpkg"), tmp_path)
    assert not list(tmp_path.iterdir())
