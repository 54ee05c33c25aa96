"""The result of a job: its totals, its sentences, and writing it later."""

from dataclasses import replace

import numpy as np
import pandas as pd
import pytest

from cbr_gis import CbrGisError, InputError, Settings, map_corridor
from cbr_gis.chainage import notation_named
from cbr_gis.ground.site import strip_widths
from cbr_gis.messages import WarningNote
from cbr_gis.result import MOST_NAMED
from tests.design.known_ground import TREATMENT
from tests.jobs import small_job, straight_road


@pytest.fixture(scope="module")
def two_sides():
    """2 km with CBR near 2 on the left and near 4 on the right."""
    chainage, scatter = np.arange(25, 2000, 50), np.tile([1, 1, 1.04, 1.04, 0.96, 0.96, 1.02, 1.02], 5)
    pits = pd.DataFrame({"chainage": chainage, "side": ["L", "R"] * 20, "cbr": np.tile([2, 4.4], 20) * scatter})
    return map_corridor(pits, straight_road(2000), by="side", treatment=TREATMENT, width=11, strip_width="left=4")


def test_the_summary_leads_with_the_volume_for_the_bill(small_map):
    sections = small_map.design_sections
    by_hand = (sections["length"] * 10 * sections["thickness"] / 1000).sum() + small_map.soft_spots["volume"].sum()
    assert small_map.volume_design == pytest.approx(by_hand)
    assert by_hand > 0
    assert small_map.summary()[0].startswith("The road has")
    assert f"The firm volume is {by_hand:,.0f} m³" in small_map.answer


def test_a_road_in_feet_reads_in_feet(small_map):
    words = " ".join(replace(small_map, notation=notation_named("us-station")).summary()[:3])
    assert "Of 2.49 mi" in words
    assert "m³" not in words


def test_strips_share_the_width_and_count_the_road_once(two_sides):
    # 2,000 m × 4 m × 0.6 m, and 2,000 m × 7 m × 0.3 m.
    totals = two_sides.quantities[["strip", "length", "volume_design"]].to_numpy().tolist()
    assert totals == [["left", 2000, 4800], ["right", 2000, 4200], ["", 4000, 9000]]
    assert two_sides.design_sections["tests"].tolist() == [20, 20]
    assert two_sides.lengths == {"total": 2000, "likely": 2000, "possible": 0, "unsampled": 0}


@pytest.mark.parametrize(
    ("typed", "message"),
    [("middle=3", "names no strip"), ("left=wide", "metres"), ("left=10", "leaves no width for 'right'")],
)
def test_a_width_that_fits_no_strip_is_refused(typed, message):
    with pytest.raises(InputError, match=message):
        strip_widths(Settings(strip_width=typed), ["left", "right"])


def test_a_place_counts_once_in_the_lengths(small_map):
    stretches = pd.DataFrame(
        [("likely", 100, 300), ("likely", 200, 400), ("possible", 300, 1000)],
        columns=["level", "distance_from", "distance_to"],
    )
    gap = small_map.profile["distance_from"].between(350, 799)
    profile = small_map.profile.assign(evidence=np.where(gap, "unsampled", "tested"))
    result = replace(small_map, low_stretches=stretches.assign(route="R1"), profile=profile)
    assert result.lengths == {"total": 4000, "likely": 300, "unsampled": 400, "possible": 200}


def test_the_summary_names_unmapped_weak_results_and_counts_the_rest(small_map):
    rows = [(f"S{at}", "", "pits.csv", at, "<2", "past the end of the road", "") for at in range(MOST_NAMED + 3)]
    result = replace(small_map, weak_unmapped=pd.DataFrame(rows, columns=small_map.weak_unmapped.columns))
    first, named, *_, last = (
        each for each in result.summary() if isinstance(each, WarningNote) and each not in result.urgent
    )
    assert first.startswith(f"{MOST_NAMED + 3} weak results")
    assert named == "pits.csv, row 0 (S0), CBR <2: past the end of the road."
    assert last.startswith("The other 3 ")


def test_a_result_has_a_short_repr(small_map):
    assert repr(small_map).startswith("<CorridorMap 'R1': 4.00 km, ")
    assert len(repr(small_map)) < 100


def test_a_result_can_be_written_later_but_never_over_its_inputs(tmp_path):
    samples, road = small_job()
    road.to_file(tmp_path / "corridor.gpkg")
    before = (tmp_path / "corridor.gpkg").read_bytes()
    result = map_corridor(samples, tmp_path / "corridor.gpkg", next_tests=0)
    assert result.write(tmp_path / "out", only="gpkg") == {"gpkg": tmp_path / "out" / "corridor.gpkg"}
    with pytest.raises(CbrGisError):
        result.write(tmp_path, only="gpkg")
    assert (tmp_path / "corridor.gpkg").read_bytes() == before


@pytest.mark.parametrize(
    "address",
    ["javascript:alert(1)//{z}{x}{y}", "https://t.example.com/{z}/{x}.png", 'https://t.example.com/{z}/{x}/{y}"'],
)
def test_a_tile_address_is_checked_before_the_work(address):
    assert Settings(tiles="https://{s}.example.com/{z}/{x}/{-y}.png").tiles
    with pytest.raises(InputError, match="--tiles"):
        Settings(tiles=address)
