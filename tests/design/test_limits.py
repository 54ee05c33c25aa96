"""Mapping one package of a longer road."""

from dataclasses import replace

import numpy as np
import pandas as pd
import pytest
from hypothesis import given
from hypothesis import strategies as st

from cbr_gis import InputError, map_corridor
from cbr_gis.alignment.route import Stationing
from cbr_gis.chainage import KM_PLUS_M
from cbr_gis.design.limits import cut_to_limits, read_limits, steps_within
from tests.design.known_ground import TREATMENT, alignment
from tests.jobs import EAST, small_job, straight_road


@pytest.fixture(scope="module")
def jumping():
    """3 km whose chainage jumps from 1+000 to 5+000."""
    road = alignment(3000)
    return replace(
        road, routes=(replace(road.routes[0], stationing=Stationing.with_equations(0, 3000, [(1000, 5000)])),)
    )


@pytest.mark.parametrize(
    ("typed", "expected"),
    [
        ("0+500:5+200", (500, 1200)),
        ("a = 5+200 : 500", (500, 1200)),
        ("2+000:9+000", (1000, 3000)),
        ("-50:1+000", (0, 1000)),
    ],
)
def test_limits_are_chainages(jumping, typed, expected):
    assert read_limits((typed,), jumping, KM_PLUS_M) == {"A": expected}


def test_a_route_that_no_limit_names_is_mapped_whole():
    assert read_limits(("B=100:200",), alignment(900, ["A", "B"]), KM_PLUS_M) == {"A": (0, 900), "B": (100, 200)}


@pytest.mark.parametrize(
    ("typed", "message"),
    [
        (["A=0+100-0+500"], "colon"),
        (["A=4+000:5+000"], r"holds none of route A, which runs from 0\+000 to 3\+000"),
        (["A=500:500"], "holds none"),
        (["0:500"], "as in A=0:500"),
        (["C=0:500"], "names no route"),
        (["A=0:500", "A=900:1500"], "twice"),
    ],
)
def test_limits_that_name_no_one_length_are_refused(typed, message):
    with pytest.raises(InputError, match=message):
        read_limits(typed, alignment(3000, ["A", "B"]), KM_PLUS_M)


@given(start=st.integers(0, 2990), length=st.integers(1, 3000))
def test_the_part_keeps_its_places_and_chainages(jumping, start, length):
    end, whole = min(start + length, 3000), jumping.routes[0]
    (part,) = cut_to_limits(jumping, {"A": (start, end)}).routes
    edges = steps_within(whole, 10, start, end)
    assert (edges[0], edges[-1], part.length) == (start, end, end - start)
    assert np.diff(edges).min() > 0
    assert (1000 in edges) == (start <= 1000 <= end)
    assert part.point_at(edges - start) == pytest.approx(whole.point_at(edges))
    assert part.chainage_at(edges[:-1] - start) == pytest.approx(whole.chainage_at(edges[:-1]))


def test_a_soft_spot_across_a_limit_is_billed_for_its_part():
    pits = {"chainage": [100, 200, 300], "depth": 0, "depth_to": 1.5, "description": ["SAND", "PEAT", "SAND"]}
    result = map_corridor(pd.DataFrame(pits | {"cbr": [9, None, 9]}), straight_road(1000), limits="230:900")
    assert result.soft_spots[["chainage_from", "chainage_to", "volume"]].to_numpy().tolist() == [[230, 250, 300]]


def test_a_package_is_the_same_map_over_its_own_length(small_map, tmp_path):
    package = map_corridor(*small_job(), tmp_path, limits="1+000:1+800", treatment=TREATMENT, next_tests=5)
    same = small_map.profile.query("1000 <= chainage_from < 1800")
    assert package.profile["cbr_p50"].tolist() == pytest.approx(same["cbr_p50"].tolist(), rel=1e-3)
    assert (
        package.lengths["total"]
        == package.design_sections["length"].sum()
        == package.quantities["length"].iloc[-1]
        == 800
    )
    for layer in (package.profile, package.design_sections, package.low_stretches):
        assert layer["distance_from"].tolist() == pytest.approx((layer["chainage_from"] - 1000).tolist())
        assert layer.bounds["minx"].tolist() == pytest.approx((EAST + layer["chainage_from"]).tolist())
    assert package.next_tests["chainage"].between(1000, 1800).all()
    assert package.samples["distance"].notna().tolist() == package.samples["chainage"].between(1000, 1800).tolist()
    assert package.weak_unmapped["sample_id"].tolist() == ["TP19"]
