"""`explore` and `plot`."""

from pathlib import Path

import folium
import numpy as np
import pytest
from matplotlib.figure import Figure
from playwright.sync_api import expect
from xstatic.pkg import leaflet

from cbr_gis import InputError
from cbr_gis.export import palette
from tests.export.awkward_job import NAMES, SPUR


def layers(plan):
    """By name. This is how folium's own layer control finds them."""
    control = folium.LayerControl().add_to(plan)
    plan.get_root().render()
    return control.base_layers, control.overlays


def test_explore_gives_folium_layers_to_add_to_and_no_tiles(small_map):
    plan = small_map.explore()
    folium.Marker([36.15, -2.99], tooltip="Site office").add_to(plan)
    base, overlays = layers(plan)
    assert isinstance(plan, folium.Map) and not base
    assert {"Median", "Design sections", "Weak stretches", "Samples", "Next tests"} <= set(overlays)
    page = plan.get_root().render()
    assert "Site office" in page and "tileLayer" not in page
    # Easting 500 000 in UTM zone 30 is 3° W, and northing 4 000 000 is 36.1447° N.
    assert plan.get_bounds()[0] == pytest.approx([36.1447, -3], abs=1e-3)


def test_explore_has_a_base_map_if_asked(small_map):
    address = "http://127.0.0.1/{z}/{x}/{y}.png"
    assert address in small_map.explore(tiles=address).get_root().render()


def test_explore_names_what_it_cannot_do(small_map, awkward_map):
    with pytest.raises(InputError, match="'cbr_p10'"):
        small_map.explore("cbr")
    with pytest.raises(InputError, match="local grid"):
        awkward_map.explore(tiles="http://127.0.0.1/{z}/{x}/{y}.png")


def test_explore_draws_and_shows_names_as_typed(visit, awkward_map, tmp_path):
    plan, own = awkward_map.explore(), Path(leaflet.BASE_DIR)
    plan.default_js = [("leaflet", (own / "leaflet.js").as_uri())]
    plan.default_css = [("leaflet", (own / "leaflet.css").as_uri())]
    plan.save(tmp_path / "explore.html")
    page = visit(tmp_path / "explore.html")
    for name, distance in zip(NAMES, (50, 350, 650, 950), strict=True):
        # Leaflet ignores this while it is still zooming to the whole road.
        page.wait_for_function(
            f"{plan.get_name()}.setView([1000, {1000 + distance}], 0, {{animate: false}}).getZoom() === 0"
        )
        page.wait_for_timeout(100)  # Leaflet looks under the pointer only so often
        page.mouse.move(683 + distance % 2, 385)
        page.mouse.move(683, 384)
        expect(page.locator(".leaflet-tooltip td").first).to_have_text(name.replace("{{", "{\u2060{"))


def test_plot_draws_the_design_and_the_tests_on_the_given_axes(small_map):
    ax = Figure().subplots()
    assert small_map.plot(ax) is ax
    drawn = dict(zip(*reversed(ax.get_legend_handles_labels()), strict=True))
    assert drawn["Design CBR"].get_ydata()[::2].tolist() == small_map.design_sections["design_cbr"].tolist()
    tested = small_map.samples.dropna(subset="cbr")
    assert np.array_equal(drawn[palette.SAMPLE_LABELS["measured"]].get_offsets(), tested[["distance", "cbr"]])


def test_plot_labels_round_chainages_across_an_equation(awkward_map):
    ax = awkward_map.plot(Figure().subplots(), route="Main")
    ax.set_xlim(1000, 3000)
    ax.figure.draw_without_rendering()
    labels = {label.get_text(): label.get_position()[0] for label in ax.get_xticklabels()}
    assert labels["1+500"] == 1500 and labels["5+500"] == 2500
    assert awkward_map.plot(Figure().subplots(), route=SPUR).get_xlim() == (0, 1000)


def test_plot_refuses_a_route_or_strip_that_is_not_there(small_map):
    for wrong in ({"route": "M1"}, {"strip": "left"}):
        with pytest.raises(InputError):
            small_map.plot(Figure().subplots(), **wrong)
