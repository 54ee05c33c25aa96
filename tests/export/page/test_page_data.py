"""What the page holds, and its size."""

import subprocess
import sys
from dataclasses import replace

import numpy as np
import pandas as pd
import pytest
from hypothesis import given
from hypothesis import strategies as st
from playwright.sync_api import expect

import cbr_gis
from cbr_gis.export import html
from cbr_gis.export.html import packing
from cbr_gis.export.html.drawing import page_steps
from tests.export.page.browsing import find
from tests.jobs import pits, straight_road


@given(st.integers(1, 400), st.integers(1, 50), st.integers(0, 999))
def test_joining_steps_never_hides_a_weak_or_unsampled_one(steps, most, seed):
    random = np.random.default_rng(seed)
    group = np.sort(random.integers(0, 3, steps))
    profile = pd.DataFrame(random.random((steps, 5)), columns=["cbr_p05", "cbr_p10", "cbr_p50", "cbr_p95", "prob_low"])
    profile = profile.assign(
        distance_to=np.arange(1.0, steps + 1),
        evidence=random.choice(["inferred", "unsampled"], steps, p=[0.97, 0.03]),
        earthworks="",
        group=group,
    )
    joined = page_steps(profile, most)
    own = joined.iloc[np.searchsorted(joined["distance_to"], profile["distance_to"])].reset_index(drop=True)

    lows, highs = ["cbr_p05", "cbr_p10", "cbr_p50"], ["cbr_p95", "prob_low"]
    assert (own[lows] <= profile[lows]).all(axis=None)
    assert (own[highs] >= profile[highs]).all(axis=None)
    assert (own["group"] == group).all()
    assert (own["unsampled"] == (profile["evidence"] == "unsampled")).all()
    assert len(joined) <= most + 2 + 2 * own["unsampled"].sum()
    assert steps > most or len(joined) == steps


@pytest.fixture(scope="module")
def unpack(browser):
    page = browser.new_page()
    page.set_content(
        f'<script id="data" type="a">{{}}</script><script id="details" type="a">{packing.compressed({})}</script>'
    )
    page.add_script_tag(path=html.SCRIPTS / "packed.js")
    return lambda packed: page.evaluate("packed => [...unpack(packed)]", packed)


@given(st.lists(st.tuples(st.integers(-(2**33), 2**33) | st.integers(-200, 300), st.integers(1, 8)), max_size=6))
def test_packed_columns_come_back_whole(unpack, runs):
    values = [value for value, times in runs for _ in range(times)]
    assert unpack(packing.integers(values)) == values
    assert unpack(packing.differences(np.divide(values, 100), 0.01)) == pytest.approx(np.divide(values, 100), abs=1e-4)
    assert unpack(packing.texts([f"é{value}" for value in values])) == [f"é{value}" for value in values]


def ten_strata_each(holes):
    """Simulated logs, in which few descriptions are alike."""
    random = np.random.default_rng(0)
    phrases = [
        ["Firm ", "Stiff ", "Firm to stiff ", "Very stiff "],
        ["dark ", "light ", "mottled ", ""],
        ["brown ", "grey ", "orange brown ", "reddish brown ", "greyish brown "],
        ["slightly sandy ", "sandy ", "silty ", "slightly gravelly "],
        ["CLAY", "SILT"],
        [" with low cobble content. ", " with occasional rootlets. ", " with pockets of sand. ", ". "],
        ["Gravel is angular ", "Gravel is subangular to subrounded ", "Gravel is rounded "],
        ["fine to coarse ", "fine and medium ", "coarse "],
        ["of sandstone.", "of mudstone.", "of quartzite.", "of schist and granite.", "of flint."],
    ]
    words = zip(*(random.choice(each, 10 * len(holes)) for each in phrases), strict=True)
    depths = np.c_[np.zeros(len(holes)), random.uniform(0.2, 0.7, (len(holes), 10)).cumsum(axis=1).round(2)]
    logs = holes.loc[holes.index.repeat(10), holes.columns.intersection(["hole_id", "hole", "chainage"])]
    return logs.assign(
        depth=depths[:, :-1].ravel(), depth_to=depths[:, 1:].ravel(), description=list(map("".join, words))
    )


@pytest.mark.parametrize(("km", "most"), [(100, 2e6), (1000, 6e6)])
def test_a_long_road_with_logs_fits_an_e_mail_and_draws(show, tmp_path, km, most):
    chainage = np.arange(50.0, 1000 * km, 100)
    samples = pits(chainage, 0.5 + 0.25 * np.sin(chainage / 300) + 0.2 * np.sin(chainage / 1900), every=5)
    samples = samples.assign(hole=samples["sample_id"], depth=0.5)
    result = cbr_gis.map_corridor(samples, straight_road(1000 * km), treatment=["3=600", "5=300"])
    page = show(replace(result, strata=ten_strata_each(result.holes).assign(soil="clay")))
    assert (tmp_path / "map.html").stat().st_size <= most
    find(page, f"TP{10 * km}")
    expect(page.locator("#holes .stratum")).to_have_count(10)


def test_the_writer_imports_no_drawing_library():
    code = "import sys, cbr_gis.export.html; print(*sys.modules)"
    imported = set(subprocess.check_output([sys.executable, "-c", code], text=True).split())
    assert not imported & {"folium", "matplotlib", "reportlab", "xlsxwriter"}
