"""What the page opens on: the works, their cost, and what the road's line is."""

from dataclasses import replace

import numpy as np
import pandas as pd
import pytest
from playwright.sync_api import expect

import cbr_gis
from cbr_gis.export import palette
from cbr_gis.export.html.figures import figures
from tests.export.page.browsing import (
    LAPTOP,
    PHONE,
    PHONE_ON_ITS_SIDE,
    colours_on_map,
    column,
    on_map,
    on_section,
    open_tab,
)
from tests.jobs import pits, small_job


@pytest.fixture(scope="module")
def priced_map(tmp_path_factory):
    """The small job, with a bill and totals that are made up so that each figure is known."""
    rates = tmp_path_factory.mktemp("priced") / "rates.csv"
    rates.write_text("item,unit,rate\ncapping,m3,10\n")
    result = cbr_gis.map_corridor(*small_job(), treatment=["3=600", "5=300"], rates=rates, currency="EUR")
    sections = result.design_sections.iloc[[0] * 3].reset_index(drop=True)
    volumes = {"volume_design": 9000.0, "volume_provisional": 500.0, "volume_provisional_low": 100.0}
    return replace(
        result,
        design_sections=sections.assign(
            treatment=["cap", "cap", "stabilise"], thickness=[300.0, 600, 350], length=[1000.0, 250, 500]
        ),
        soft_spots=result.soft_spots.head(0),
        quantities=result.quantities.assign(**volumes, volume_provisional_high=1200.0, cost=100_000.0),
        bill=result.bill.iloc[[0, 0]].assign(basis=["firm", "provisional"], amount=[90_000.0, 10_000.0]),
        totals=result.totals.assign(cost=[100_000.0, 65_000], volume_design=[9000.0, 3000], volume_provisional=500.0),
        rates=pd.DataFrame({"item": ["capping", "stabilisation"], "unit": "m³", "rate": [10, np.nan]}),
        share_unsampled=0.78,
    )


@pytest.mark.parametrize("device", [LAPTOP, PHONE, PHONE_ON_ITS_SIDE], ids=["laptop", "portrait", "landscape"])
def test_the_first_screen_answers_a_managers_four_questions(show, priced_map, device):
    page = show(priced_map, device)
    expect(page.locator("header")).to_be_in_viewport(ratio=1)
    expect(page.locator(".value")).to_have_text(["9,000 m³", "100,000 EUR", "10,000 EUR", "35,000 EUR"])
    expect(page.locator(".figure")).to_contain_text(
        [
            "Capping, 300 to 600 mm, on 1.25 km. Stabilise, 350 mm, on 0.50 km.",
            "no rate (stabilisation). 78% of the bill is on unsampled road.",
            "500 m³ more, if found on site (80% range 100 to 1,200 m³)",
            "A blanket is 100,000 EUR; tested, 65,000 EUR plus the testing.",
        ]
    )


def test_with_no_rates_the_figures_are_volumes_and_nothing_reads_as_free(priced_map):
    unpriced = replace(priced_map, quantities=priced_map.quantities.assign(cost=np.nan))
    assert [figure.value for figure in figures(unpriced)] == ["9,000 m³", "Not priced", "+500 m³", "6,000 m³"]


def test_the_bill_is_listed_to_its_total_and_a_place_gives_its_pavement(show, demo_map):
    page = show(demo_map)
    open_tab(page, "Bill")
    assert len(column(page, "Item")) == len(demo_map.bill)
    expect(page.locator("#bill tfoot tr").last).to_have_text(f"Total{demo_map.cost:,.2f}")
    page.mouse.move(*on_section(page, 200))
    layers = demo_map.pavement.query("distance_from == 0").set_index("layer")["thickness"]
    expect(page.locator("#readout")).to_contain_text(
        f"Base {layers['base']:.0f} mm · Sub-base {layers['sub_base']:.0f} mm"
    )


def test_a_proof_tested_design_says_at_the_top_what_the_formation_must_meet(show):
    page = show(cbr_gis.map_corridor(*small_job(), treatment=["3=600", "5=300"], proof_tested=True))
    expect(page.get_by_role("alert").filter(has_text="must be proof-tested, to CBR")).to_be_in_viewport(ratio=1)


def test_a_revision_says_what_changed_at_the_top_and_lists_it(show, small_map, tmp_path):
    issued = small_map.write(tmp_path / "P01", only="gpkg")["gpkg"]
    revised = small_map.redesign(previous=issued, treatment=["3=900", "5=300"])
    page = show(revised)
    expect(page.locator(".words").get_by_text(revised.revision_notes[0])).to_be_in_viewport()
    page.get_by_role("tab", name="Revisions").click()
    expect(page.locator("#revisions tbody").filter(has_text="900 mm").first).to_contain_text("600 mm")


def test_a_job_by_chainage_alone_is_a_diagram_with_no_geography(show):
    chainage = np.arange(0.0, 20_001, 2000)
    samples = pd.concat([pits(chainage, np.full(11, 0.95), every=1).assign(route=name) for name in "ABCDE"])
    page = show(
        cbr_gis.map_corridor(samples.assign(sample_id=samples["route"] + samples["sample_id"]), treatment="5=300")
    )
    expect(page.locator("#line-note")).to_contain_text("Straight-line diagram")
    expect(page.locator("#base-map, .leaflet-control-scale")).to_have_count(0)
    assert np.diff([on_map(page, 0, route)[1] for route in range(5)]).min() > 20  # pixels between the lines
    assert palette.TREATMENT in colours_on_map(page, 1000, 19_000, down=4.5)  # the design shows on the whole network
    page.get_by_label("Route", exact=True).select_option(label="C")
    assert page.evaluate("plan.picture.parts.map(([route]) => route.name)") == ["C"]
    assert page.evaluate("plan.picture.samples.length") == 11


def test_a_line_through_the_pits_says_that_it_is_not_the_design_line(show):
    samples, _ = small_job()
    placed = samples.assign(easting=500_000 + samples["chainage"], northing=4_000_000)
    result = cbr_gis.map_corridor(placed, samples_crs=32630)
    page = show(result)
    expect(page.locator("#line-note")).to_contain_text("not the design line")
    expect(page.locator("#base-map")).to_be_visible()
    assert "not the design line" in result.explore().get_root().render()
