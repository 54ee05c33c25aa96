"""Whole jobs whose design once misled. The files beside this one are made up."""

from pathlib import Path

import numpy as np
import pandas as pd
import pytest

from cbr_gis import map_corridor
from tests.design.known_ground import TREATMENT
from tests.jobs import straight_road

FILES = Path(__file__).with_name("files")


def section_at(sections, chainage):
    return sections[(sections["chainage_from"] <= chainage) & (sections["chainage_to"] > chainage)].iloc[0]


def test_a_soft_layer_just_below_the_window_is_a_caution_on_every_section():
    sections = map_corridor(FILES / "below_window.csv", straight_road(3000)).design_sections
    assert sections["caution"].str.contains("weak results just below the depth window").all()


def test_a_cutting_that_no_pit_reaches_is_unsampled_and_has_a_caution():
    sections = map_corridor(
        FILES / "cut_shallow.csv", straight_road(3000), formation=FILES / "cut_formation.csv"
    ).design_sections
    section = section_at(sections, 1500)
    assert "4 pits stop above formation, at 1+350 to 1+650" in section["caution"]
    assert "unsampled" in section["caution"]


def test_a_widening_has_two_strips_and_a_borrow_schedule():
    options = {"start_chainage": "140+000", "by": "layer", "limits": "150+000:190+000", "treatment": TREATMENT}
    result = map_corridor(FILES / "widening_simulated.xlsx", straight_road(60_000), design_rule="irc37", **options)
    sections, areas = result.design_sections, result.borrow_areas.set_index("name")
    ends = sections.groupby("strip").agg({"chainage_from": "min", "chainage_to": "max", "width": "max"})
    assert ends.to_numpy().tolist() == [[150_000, 190_000, 5]] * 2
    existing, widening = (rows["design_cbr"].min() for _, rows in sections.groupby("strip"))
    assert widening <= 2.2 < existing
    assert areas.loc["BA-1", ["chainage", "lead", "quantity", "cbr"]].tolist() == [152_300, 3000, 173_000, 8.6]
    served = sections[sections["borrow_area"] != ""]
    material = areas.loc[served["borrow_area"], "cbr"].to_numpy()
    assert (sections["design_cbr"] < 5).sum() <= len(served)
    assert (
        (served["design_cbr"] <= served["effective_cbr"]) & (served["effective_cbr"] < material) & (material >= 5)
    ).all()


def test_high_fill_on_a_real_road_is_designed_apart(real_data):
    uk, levels = real_data / "uk", pd.read_csv(FILES / "a1_formation_invented.csv")
    options = {"formation": FILES / "a1_formation_invented.csv", "fill_cbr": 8}
    sections = map_corridor(uk / "a1.ags", uk / "a1_centreline.geojson", **options).design_sections
    at = np.arange(5, 14_200, 10)
    height = np.interp(at, levels["Chainage"], levels["Design level"] - levels["Existing level"])
    cbr = sections["design_cbr"].to_numpy()[np.searchsorted(sections["chainage_to"], at)]
    assert (cbr[height > 2] == 8).mean() == pytest.approx(1, abs=0.02)
    rock = sections[sections["unit"] == "rock"]
    assert rock[["chainage_from", "chainage_to"]].query("chainage_from < 5550 and chainage_to > 5800").size
    assert (rock["design_cbr"] == 30).all()
    assert (sections.query("unit != 'rock' and basis != 'fill'")["design_cbr"] < 5).all()
