import geopandas as gpd
import numpy as np
import pandas as pd
import pytest
import shapely

import cbr_gis
from benchmarks import corridors
from benchmarks.scoring import against
from cbr_gis import InputError, map_corridor
from cbr_gis.corridor.check import HeldOutCheck
from cbr_gis.stats.distribution import LEVELS
from tests.jobs import EAST, NORTH, pits, small_job, soils, straight_road


def at(result, chainage):
    return result.profile.set_index("chainage_from").loc[chainage]


def width(result, chainage):
    return np.log(at(result, chainage)["cbr_p95"] / at(result, chainage)["cbr_p05"])


def test_the_weak_clay_is_found(small_map):
    likely = small_map.low_stretches.query("level == 'likely'")
    assert likely[["chainage_from", "chainage_to"]].to_numpy().tolist() == [pytest.approx([1500, 2100], abs=50)]
    assert at(small_map, 1800)["cbr_p50"] == pytest.approx(30 * (2 / 30) ** 0.9, rel=0.25)
    assert (np.diff(small_map.profile[list(LEVELS)]) > 0).all()


@pytest.mark.parametrize("kind", corridors.KINDS)
def test_the_band_holds_on_ground_it_has_not_seen(kind):
    jobs = [corridors.simulate(kind, 25, seed) for seed in (11, 12)]
    scores = pd.concat(
        against(map_corridor(job.samples, job.alignment, next_tests=0).profile, job.truth) for job in jobs
    )
    assert 0.84 < scores["held"].mean() < 0.96


def test_contacts_are_noticed_and_so_is_no_pattern():
    for kind, words in (("contacts", "sharp contacts"), ("no pattern", "little pattern")):
        job = corridors.simulate(kind, 25, 1)
        assert words in " ".join(map_corridor(job.samples, job.alignment, next_tests=0).notes)


def test_the_band_widens_in_a_gap_and_past_the_last_pit():
    chainage = np.r_[50:3000:100, 13050:16000:100].astype(float)
    result = map_corridor(pits(chainage, 0.4 + 0.2 * np.sin(chainage / 500)), straight_road(20_000))
    assert width(result, 1500) < width(result, 3200) < width(result, 8000)
    assert width(result, 15_900) < width(result, 16_500) < width(result, 19_990)
    assert at(result, [50, 150, 8000, 19_000])["evidence"].tolist() == ["tested", "inferred", "unsampled", "unsampled"]


def test_samples_from_one_hole_are_not_independent():
    chainage = np.arange(100.0, 8000, 200)
    once = pits(chainage, np.random.default_rng(0).uniform(0.2, 0.7, len(chainage)), every=1)
    copies = pd.concat(once.assign(hole=once["sample_id"], sample_id="", depth=depth) for depth in (0.3, 0.6, 0.9, 1.2))
    single, repeated = (map_corridor(each, straight_road(8000)) for each in (once, copies))
    assert width(repeated, 4000) > 0.85 * width(single, 4000)


@pytest.mark.parametrize(
    "samples",
    [
        {"chainage": [500, 500], "cbr": [3, 8]},
        {"chainage": [100, 400, 700, 900], "cbr": [6, 6, 6, 6]},
        {"chainage": np.arange(5, 1000, 10), "cbr": 6},
        {"chainage": [0, 1000], "cbr": [4, 9]},
        {"chainage": [500], "cbr": [4]},
    ],
)
def test_cbr_tests_alone_give_a_band_of_some_width(samples):
    result = map_corridor(pd.DataFrame(samples), straight_road(1000))
    assert (result.samples["status"] == "used").all()
    assert (result.profile["cbr_p95"] > 1.25 * result.profile["cbr_p05"]).all()
    assert result.profile["cbr_p50"].between(3, 9).all()
    assert "alone" in result.method


def test_no_cbr_names_the_ways_forward():
    samples, road = small_job()
    with pytest.raises(InputError, match=r"--model.*--method nchrp"):
        map_corridor(samples.drop(columns="cbr"), road)


def test_nchrp_is_uncalibrated_and_wide(small_map):
    samples, road = small_job()
    result = map_corridor(samples.drop(columns="cbr"), road, method="nchrp")
    assert not result.calibrated
    assert result.summary()[0].startswith("Uncalibrated")
    assert width(result, 1800) > 2 * width(small_map, 1800)


def test_another_jobs_model_with_and_without_local_tests(tmp_path):
    other = soils(np.linspace(0, 1, 50), seed=9)
    cbr_gis.train_model(other.assign(cbr=2 * other["cbr"]), tmp_path / "other.cbrmodel")
    samples, road = small_job()
    truth = 30 * (2 / 30) ** 0.9
    borrowed = map_corridor(samples.drop(columns="cbr"), road, model=tmp_path / "other.cbrmodel")
    corrected = map_corridor(samples, road, model=tmp_path / "other.cbrmodel")
    assert at(borrowed, 1800)["cbr_p50"] == pytest.approx(2 * truth, rel=0.25)
    assert at(corrected, 1800)["cbr_p50"] == pytest.approx(truth, rel=0.25)
    assert width(corrected, 1800) < width(borrowed, 1800)
    assert borrowed.check.tests == 0


def test_a_route_with_no_pits_learns_nothing_from_the_end_of_the_last():
    samples, road = small_job()
    other = road.assign(route="R2").set_geometry(road.translate(0, 5000))
    result = map_corridor(samples.assign(route="R1"), pd.concat([road, other]))
    empty = result.profile.query("route == 'R2'")
    assert set(empty["evidence"]) == {"unsampled"}
    assert np.ptp(empty["cbr_p50"]) < 1e-3


def test_nothing_in_the_depth_window():
    samples, road = small_job()
    with pytest.raises(InputError, match="--depth"):
        map_corridor(samples.assign(depth=4.0), road)


def test_the_check_hides_what_it_scores():
    # Pure noise, with three like samples in each hole: any leak between them would beat the average by far.
    random = np.random.default_rng(0)
    holes = soils(random.uniform(0, 1, 60)).assign(
        chainage=np.arange(60) * 100.0 + 50, cbr=np.exp(random.normal(2, 0.7, 60))
    )
    check = map_corridor(pd.concat(holes.assign(depth=depth) for depth in (0.3, 0.7, 1.1)), straight_road(6000)).check
    assert check.tests == 180
    assert check.loss > 0.95 * check.average_loss


def test_the_check_in_words():
    poor = HeldOutCheck(tests=100, cover=0.7, loss=0.22, average_loss=0.2, weak=9, weak_missed=4, holes=80)
    assert poor.headline == "Band too narrow"
    text = " ".join(poor.sentences())
    assert all(words in text for words in ("held 70 of 100", "too few", "missed 4 of 9", "10% worse"))


def test_a_covariate_is_kept_only_if_it_helps(tmp_path):
    random = np.random.default_rng(0)
    starts, chainage = np.arange(0, 30_000, 300), np.arange(150.0, 30_000, 300)
    boxes = shapely.box(EAST + starts, NORTH - 50, EAST + starts + 300, NORTH + 50)
    clay, unrelated = random.random((2, len(starts))) < 0.5
    for name, classes in (("geology", clay), ("parishes", unrelated)):
        gpd.GeoDataFrame({"unit": np.where(classes, "a", "b")}, geometry=boxes, crs=32630).to_file(
            tmp_path / f"{name}.gpkg"
        )
    samples = pd.DataFrame(
        {"chainage": chainage, "cbr": np.where(clay, 3, 14) * np.exp(random.normal(0, 0.2, len(clay)))}
    )
    result = map_corridor(
        samples[::2], straight_road(30_000), covariate=[tmp_path / "geology.gpkg", tmp_path / "parishes.gpkg"]
    )
    kept, dropped = [note for note in result.notes if note.startswith("Covariate") and "held-out" in note]
    assert "geology" in kept and "was kept" in kept
    assert "parishes" in dropped and "was left out" in dropped
    assert ((at(result, chainage[1::2])["prob_low"] > 0.5) == clay[1::2]).all()


@pytest.mark.parametrize(("name", "rows"), [("a9", 701), ("a1", 1159)])
def test_real_trunk_roads(real_data, name, rows):
    result = map_corridor(real_data / "uk" / f"{name}_samples.csv", real_data / "uk" / f"{name}_centreline.geojson")
    samples = result.samples
    assert len(samples) == rows
    assert (samples["note"][samples["status"] != "used"] != "").all()
    likely = result.low_stretches.query("level == 'likely'")
    weak = samples.query("status == 'used' and cbr < 5")["chainage"].to_numpy()[:, None]
    assert len(weak) > 10
    assert ((likely["chainage_from"].to_numpy() <= weak) & (weak <= likely["chainage_to"].to_numpy())).any(axis=1).all()
    assert 0.82 <= result.check.cover <= 0.97
    if name == "a9":
        assert samples.query("hole == 'TPKD110'")["note"].str.contains("723 km").tolist() == [True]
