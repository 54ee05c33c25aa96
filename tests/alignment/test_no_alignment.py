"""A job with no drawn alignment is placed on a line made from its own pits."""

import os
from pathlib import Path

import numpy as np
import pandas as pd
import pytest

from cbr_gis.alignment import Origin
from cbr_gis.errors import InputError
from cbr_gis.locate.intake import check_samples
from cbr_gis.messages import WarningNote

# A 3-4-5 dog-leg, whose chainages are longer than its chords, as those of a winding road are.
PITS = {
    "hole": list("ABCDE"),
    "chainage": [1000, 1600, 2100, 2700, 3200],
    "easting": [400_000, 400_300, 400_800, 401_100, 401_600],
    "northing": [300_000, 300_400, 300_400, 300_800, 300_800],
    "cbr": 6,
}
PEGGED = {name: PITS[name] for name in ("hole", "chainage", "cbr")}


def placed(columns, **options):
    return check_samples(columns, own_line=True, **options)


def warnings(intake):
    return " ".join(note for note in intake.notes if isinstance(note, WarningNote))


def test_chainage_alone_gives_a_straight_line_with_no_geography():
    intake = placed(PEGGED, samples_crs=27700)
    road = intake.alignment
    assert (road.origin, road.crs, road.routes[0].length) == (Origin.chainage, None, 2200)
    assert intake.table["distance"].tolist() == [0, 600, 1100, 1700, 2200]
    assert check_samples(PEGGED).alignment is None


@pytest.mark.parametrize("options", [{}, {"samples_crs": 27700}, {"crs": 27700}])
def test_a_line_passes_through_the_pits_and_keeps_their_chainages(options):
    intake = placed(PITS, **options)
    route = intake.alignment.routes[0]
    assert intake.alignment.origin is Origin.pits and bool(intake.alignment.crs) == bool(options)
    assert intake.table["chainage"].tolist() == PITS["chainage"] and route.length == 2200
    assert route.point_at(intake.table["distance"]).T.tolist() == [PITS["easting"], PITS["northing"]]
    assert "not the design line" in " ".join(intake.notes) and not warnings(intake)


def test_latitude_and_longitude_are_drawn_in_their_utm_zone():
    intake = placed(PEGGED | {"latitude": 7 + np.arange(5) * 0.0045, "longitude": 1.0})
    assert intake.alignment.crs.to_epsg() == 32631 and intake.table["distance"].iloc[-1] == 2200


def test_pits_on_both_sides_give_the_centreline_and_stay_where_they_are():
    chainage, offset = np.arange(0, 1000, 25), np.tile([-30, 30], 20)
    columns = {"chainage": chainage, "offset": offset, "easting": 5000 + chainage, "northing": 700 - offset, "cbr": 6}
    intake = placed(columns)
    assert intake.alignment.routes[0].xy[:, 1] == pytest.approx(700, abs=0.5)
    assert intake.table["y"].tolist() == (700 - offset).tolist()
    del columns["offset"]
    assert np.abs(placed(columns).alignment.routes[0].xy[:, 1] - 700).max() < 15


@pytest.mark.parametrize("row", range(5))
def test_a_mistyped_coordinate_does_not_bend_the_line(row):
    pits = pd.DataFrame(PITS)
    pits.loc[row, "northing"] += 90_000
    intake = placed(pits, samples_crs=27700)
    assert intake.alignment.routes[0].xy[:, 1].max() < 302_000 > intake.table["y"].max()
    assert set(intake.table["status"]) == {"used"} and repr(PITS["hole"][row]) in warnings(intake)


@pytest.mark.parametrize("easting", [[400_000] * 5, [400_000, *[np.nan] * 4], np.arange(5) * 50_000])
def test_coordinates_that_cannot_make_a_line_are_not_used(easting):
    intake = placed(PITS | {"easting": easting, "northing": 300_000})
    assert intake.alignment.origin is Origin.chainage and "coordinates were not used" in warnings(intake)
    assert set(intake.table["status"]) == {"used"}


def test_a_pit_with_only_coordinates_is_measured_onto_the_line():
    pits = pd.concat([pd.DataFrame(PITS), pd.DataFrame([{"easting": 400_550, "northing": 300_390, "cbr": 2}])])
    assert placed(pits).table[["chainage", "offset"]].iloc[-1].tolist() == pytest.approx([1850, 10])


def test_routes_are_told_apart_however_they_are_spelt_and_one_pit_is_a_route():
    columns = PEGGED | {"route": ["NH-53", "nh 53", "B7", "NH 053", "nh53"]}
    assert {route.name: route.length for route in placed(columns).alignment.routes} == {"NH-53": 2200, "B7": 100}
    assert placed(columns, route="B7").table["status"].tolist().count("training_only") == 4


def test_limits_and_a_start_chainage_lengthen_the_road():
    for columns in (PITS, PEGGED):
        route = placed(columns, start_chainage="0+500", limits="2+000:4+000").alignment.routes[0]
        assert route.chainage_at([0, route.length]).tolist() == [500, 4000]


def test_a_job_in_feet_is_drawn_and_described_in_feet():
    columns = {"Station": ["10+00", "20+00", "35+50"], "Easting": [1000, 2000, 3550], "Northing": 50, "CBR": 4}
    intake = placed(columns, chainage_format="us-station")
    road = intake.alignment
    assert (road.origin, road.plane.unit, road.routes[0].length) == (Origin.pits, 0.3048, pytest.approx(2550 * 0.3048))
    assert "from 10+00 to 35+50" in " ".join(intake.notes)


def test_a_chainage_far_beyond_the_rest_is_named():
    assert "E at 32+000" in warnings(placed(PEGGED | {"chainage": [1000, 1600, 2100, 2700, 32_000]}))


def test_what_needs_a_drawn_line_says_so():
    with pytest.raises(InputError, match="--alignment"):
        placed({name: PITS[name] for name in ("easting", "northing", "cbr")})
    with pytest.raises(InputError, match="--covariate needs"):
        placed(PEGGED, covariate="geology.gpkg")


@pytest.mark.skipif("CBR_GIS_DATA" not in os.environ, reason="needs the real files")
def test_the_togolese_roads():
    intake = placed(Path(os.environ["CBR_GIS_DATA"], "togo/roads.csv"), samples_crs=32631)
    assert intake.alignment.origin is Origin.pits and len(intake.alignment.routes) == 8
    assert intake.table["distance"].notna().all() and intake.alignment.route("PC18").length == 23_000


def test_a_line_through_the_pits_cannot_say_which_side_they_are_on():
    with pytest.raises(InputError, match="column of sides or offsets"):
        placed(PITS, by="side")
    assert set(placed(PITS | {"offset": [5, -5, 5, -5, 5]}, by="side").table["strip"]) == {"left", "right"}


@pytest.mark.parametrize("seed", range(12))
def test_whatever_the_coordinates_every_pit_keeps_its_chainage(seed):
    random, rows = np.random.default_rng(seed), 2 + 3 * seed
    chainage = random.choice([0, 0.4, 5, 60, 700], rows).cumsum() + 5000
    xy = np.column_stack([chainage, 0 * chainage]) + random.normal(0, random.choice([0, 20, 400]), (rows, 2))
    xy += random.choice([0, 1e5, np.nan], (rows, 1), p=[0.8, 0.1, 0.1])
    columns = {"chainage": chainage, "easting": 4e5 + xy[:, 0], "northing": 3e5 + xy[:, 1], "cbr": 6}
    intake = placed(columns | {"offset": random.normal(0, 30, rows)}, chainage_format="m", samples_crs=27700)
    route = intake.alignment.routes[0]
    assert route.chainage_at(intake.table["distance"]) == pytest.approx(chainage)
    assert (np.diff(route.distance) > 0).all() and np.isfinite(route.point_at(route.edges(10), 5)).all()
