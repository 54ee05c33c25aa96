"""Layers, sides, materials and kinds of CBR: the weakest that persists governs. The files in cases/ are made up."""

from pathlib import Path

import numpy as np
import pandas as pd
import pytest

from benchmarks import layered
from benchmarks.scoring import design_at
from cbr_gis import map_corridor
from cbr_gis.corridor.factors import LAYER, follow_soft_layers
from cbr_gis.corridor.observations import Factor
from tests.jobs import straight_road

CASES = Path(__file__).with_name("cases")
CHAINAGE = np.arange(50.0, 3000, 100)


def mapped(samples, length=3000, **options):
    samples = CASES / f"{samples}.csv" if isinstance(samples, str) else samples
    return map_corridor(samples, straight_road(length), next_tests=0, **options)


def design(result, chainage):
    return design_at(result.design_sections, [chainage])[0]


def at(result, chainage):
    return result.profile.set_index("chainage_from").loc[chainage]


def scattered(cbr, seed=0, sd=0.1):
    return (cbr * np.exp(np.random.default_rng(seed).normal(0, sd, np.shape(cbr)))).round(1)


def test_a_soft_layer_is_a_section_with_no_sound_gaps():
    result = mapped("thin_layer")
    assert 1.5 <= design(result, 1500) <= 2.1
    assert design(result, 400) >= 10
    assert (at(result, np.arange(1050.0, 1950, 10))["prob_low"] > 0.8).all()
    assert "0.80 m below formation" in " ".join(result.notes)


@pytest.mark.parametrize(("name", "layer"), [("thin_layer_dcp", 2.0), ("dcp_raw_soft", 2.3)])
def test_a_thin_layer_in_soundings(name, layer):
    assert mapped(name).design_sections["design_cbr"].between(0.7 * layer, layer).all()


def test_a_soft_layer_is_followed_as_it_dips():
    depth, soft = np.arange(0.1, 1.5, 0.15), np.random.default_rng(0).integers(0, 10, len(CHAINAGE))
    cbr = np.where(np.arange(10) == soft[:, None], 2.0, 15)
    samples = pd.DataFrame(
        {"chainage": CHAINAGE.repeat(10), "depth": np.tile(depth, 30), "cbr": scattered(cbr).ravel()}
    )
    assert mapped(samples).design_sections["design_cbr"].between(1.4, 2).all()


def test_a_soft_layer_keeps_its_band_where_noisy_holes_break_its_trace():
    """Each hole reads 2 at some depth. In the middle three a stone also reads 60, so that the hole is not lopsided."""
    node, band = np.arange(15).repeat(5), np.tile(np.arange(5), 15)
    soft = band == np.where(node < 9, 1, 3)
    cbr = np.select([soft, (band == 4) & (node >= 6) & (node < 9)], [2, 60], 15)
    layer = Factor(LAYER, (0.1, 0.4, 0.7, 1.0, 1.3), band, np.eye(5))
    traced = follow_soft_layers(layer, node, np.log(cbr), 2).codes
    assert ((traced == 1) == soft).all()


def test_scatter_within_holes_is_not_taken_for_a_layer():
    # The lowest of five such readings has a median of 5.7, and a P10 of 3.6.
    chainage = np.arange(50.0, 6000, 100).repeat(5)
    samples = pd.DataFrame({"chainage": chainage, "depth": np.tile([0.1, 0.4, 0.7, 1.0, 1.3], 60)})
    profile = mapped(samples.assign(cbr=scattered(np.full(300, 10), sd=0.5)), 6000).profile
    assert profile["cbr_p50"].median() == pytest.approx(10, rel=0.12)
    assert profile["cbr_p10"].median() == pytest.approx(10 * np.exp(-1.2816 * 0.5), rel=0.15)


def test_the_weak_side_governs_unless_the_sides_are_split():
    options = {"length": 10_000, "start_chainage": "150+000"}
    assert 2.2 <= design(mapped("sides", **options), 155_000) <= 3
    medians = mapped("sides", by="side", **options).profile.groupby("strip")["cbr_p50"].median()
    assert medians.to_dict() == pytest.approx({"left": 3, "right": 10}, rel=0.1)


def test_a_material_governs_only_where_it_is_found():
    existing = pd.DataFrame({"chainage": np.arange(100.0, 20_000, 250), "layer": "Existing subgrade", "cbr": 12.0})
    widening = pd.DataFrame({"chainage": np.arange(200.0, 3000, 250), "layer": "Natural ground", "cbr": 2.5})
    samples = pd.concat([existing, widening])
    result = mapped(samples.assign(cbr=scattered(samples["cbr"].to_numpy())), 20_000)
    assert design(result, 1500) <= 2.5
    assert design(result, 15_000) >= 9


@pytest.mark.parametrize(("name", "reading"), [("unpaired_dcp", 2.5), ("unpaired_unsoaked", 6)])
def test_weak_results_of_another_kind_lower_the_map_with_no_pairs(name, reading):
    result = mapped(name)
    assert result.cbr_kind == "soaked"
    assert at(result, 2000)["cbr_p50"] <= reading
    assert design(result, 300) >= 12


def test_strong_results_of_another_kind_do_not_pass_for_soaked():
    soaked = CHAINAGE % 300 == 50
    cbr = scattered(np.where(soaked, 4.0, 30))
    samples = pd.DataFrame({"chainage": CHAINAGE, "cbr_soaked": cbr, "cbr_dcp": cbr})
    samples = samples.assign(cbr_soaked=samples["cbr_soaked"].where(soaked), cbr_dcp=samples["cbr_dcp"].mask(soaked))
    assert mapped(samples).profile["cbr_p50"].between(3, 5.5).all()


def test_how_hard_the_stones_beneath_a_soft_layer_are_does_not_weaken_it():
    def median(beneath):
        readings = [(0.3, 0.5, 4.0), (0.5, 0.9, beneath), (0.9, 1.3, beneath)]
        rows = [(place, top, base, cbr) for place in CHAINAGE for top, base, cbr in readings]
        probes = pd.DataFrame(rows, columns=["chainage", "depth", "depth_to", "cbr_dcp"])
        probes["cbr_dcp"] = scattered(probes["cbr_dcp"].to_numpy())
        tests = pd.DataFrame({"chainage": [400, 1200, 2000, 2800], "depth": 1.0, "cbr_soaked": [8, 11, 9, 12]})
        return mapped(pd.concat([probes, tests], ignore_index=True)).profile["cbr_p50"].median()

    assert median(100) == pytest.approx(median(40), rel=0.1)
    # The soft layer reads 4, and the soaked tests give no cause to take more than the usual excess from that.
    assert 2.2 < median(100) < 4


def test_two_odd_results_on_opposite_sides_make_no_weak_side():
    random, chainage = np.random.default_rng(0), np.arange(25.0, 3000, 50)
    pi = random.uniform(10, 40, len(chainage)).round()
    samples = pd.DataFrame({"chainage": chainage, "pi": pi, "ll": pi + 20, "cbr_soaked": scattered(120 / pi)})
    sided = np.arange(len(chainage)) % 3 > 0
    samples["side"] = np.where(sided, np.resize(["", "left", "right"], len(chainage)), "")
    samples["cbr_soaked"] = samples["cbr_soaked"].mask(sided)
    samples.loc[[1, 59], "cbr_soaked"] = 0.8, 30
    result = mapped(samples)
    assert not any("differs by side" in note for note in result.notes)
    assert at(result, 1500)["cbr_p50"] > 3.5


def test_a_few_soaked_tests_with_pairs_set_the_design():
    result = mapped("four_soaked")
    assert result.cbr_kind == "soaked"
    assert result.design_sections["design_cbr"].between(3.2, 5.2).all()


def test_one_compaction_effort_is_mapped():
    result = mapped("compaction")
    assert result.effort == "standard"
    assert result.design_sections["design_cbr"].max() < 5


@pytest.mark.parametrize(("bound", "beside"), [("<8", 20), ("<8", 10), ("<10", 14), ("too soft", 11)])
def test_a_bound_may_lie_anywhere_below_and_says_nothing_of_the_ground_beside_it(bound, beside):
    cbr = np.where((CHAINAGE > 1000) & (CHAINAGE < 2000), bound, scattered(np.full(30, beside)).astype(str))
    result = mapped(pd.DataFrame({"chainage": CHAINAGE, "cbr": cbr}))
    assert design(result, 1500) < 4
    assert at(result, 1500)["prob_low"] > 0.3
    assert design(result, 300) > 0.6 * beside


def test_a_high_bound_does_not_strengthen_weak_ground():
    cbr = np.where((CHAINAGE > 1000) & (CHAINAGE < 2000), "<30", scattered(np.full(30, 3)).astype(str))
    assert at(mapped(pd.DataFrame({"chainage": CHAINAGE, "cbr": cbr})), 1500)["cbr_p50"] < 3.5


def test_pits_far_to_one_side_count_for_little():
    middle = at(mapped("offset240"), 1500)
    assert middle["cbr_p50"] < 5
    assert middle["evidence"] == "unsampled"


def test_a_cutting_that_no_pit_reaches_is_unsampled_and_less_sure():
    result = mapped("cut_shallow", formation=CASES / "cut_formation.csv")
    assert set(at(result, np.arange(1310.0, 1690, 10))["evidence"]) == {"unsampled"}
    assert at(result, 1500)["cbr_p10"] < 0.9 * at(result, 800)["cbr_p10"]


def test_peat_does_not_widen_the_band_of_the_ground_beside_it():
    gravel = pd.DataFrame(
        {"chainage": CHAINAGE, "depth": 0.5, "cbr": scattered(np.full(30, 20)), "description": "GRAVEL"}
    )
    peat = (CHAINAGE > 2000) & (CHAINAGE < 2500)
    result = mapped(gravel.assign(cbr=gravel["cbr"].mask(peat, 0.6), description=np.where(peat, "PEAT", "GRAVEL")))
    assert at(result, 800)["cbr_p05"] > 13
    assert at(result, 2250)["prob_low"] > 0.7


def test_the_weakest_layer_meets_its_design_without_waste():
    met, ratios = [], []
    for road in (layered.simulate(kind, 12, seed=21) for kind in layered.KINDS):
        sections = map_corridor(road.samples, road.alignment, next_tests=0).design_sections
        issued = design_at(sections, road.weakest["chainage"])
        met.append((road.weakest["cbr"] >= issued).mean())
        ratios.append(np.median(issued / road.weakest["p10"]))
    assert min(met) >= 0.82
    assert 0.87 <= np.mean(met) <= 0.97
    assert np.mean(ratios) >= 0.7


def test_peat_goes_on_between_holes_far_apart():
    samples = pd.DataFrame({"chainage": np.arange(500.0, 8000, 1000), "depth": 0.5, "cbr": scattered(np.full(8, 15))})
    peat = samples["chainage"].isin([2500, 3500])
    result = mapped(samples.assign(cbr=samples["cbr"].mask(peat), description=np.where(peat, "PEAT", "GRAVEL")), 8000)
    assert result.soft_spots[["chainage_from", "chainage_to"]].to_numpy().tolist() == [[2000, 4000]]
    assert at(result, 3000)["prob_low"] > 0.85
    assert at(result, 6500)["prob_low"] < 0.05


@pytest.mark.parametrize("start", [2000, 13_400])
@pytest.mark.parametrize("readings", [3, 10])
def test_a_short_soft_layer_in_a_long_job(start, readings):
    # Too many samples for all of them to be read in the search for hyperparameters.
    chainage, depth = np.arange(50.0, 300_000 / readings, 100)[:, None], np.linspace(0.2, 1.3, readings)
    soft = (chainage > start) & (chainage < start + 1000) & (np.arange(readings) == 1)
    samples = {"chainage": chainage.repeat(readings), "depth": np.tile(depth, len(chainage))}
    result = mapped(pd.DataFrame(samples | {"cbr": scattered(np.where(soft, 2, 15)).ravel()}), 300_000 / readings)
    assert design(result, start + 500) < 2.6
    assert design(result, start + 6000) > 10
