"""Which unit each soil is of, and which governs along the road."""

import pandas as pd
import pytest

from cbr_gis import map_corridor
from cbr_gis.ground.soils import problem_soils, unit_of
from cbr_gis.samples.descriptions import read_description
from tests.design.known_ground import rows
from tests.design.logged_road import SAND, Hole, LoggedRoad, peat
from tests.jobs import straight_road

ROCK, CLAY = ((3, "Strong grey GRANITE"),), ((3, "Firm CLAY"),)


def described(sample):
    return rows([read_description(sample.get("description", ""))._asdict() | sample])


@pytest.mark.parametrize(
    ("sample", "unit"),
    [
        ({"uscs": "Pt", "organic": 60.0}, "peat"),
        ({"moisture": 150.5}, "peat"),
        ({"description": "Very soft grey CLAY"}, "very_soft"),
        ({"description": "Soft peaty CLAY"}, "very_soft"),
        ({"description": "Soft SILT"}, "soft"),
        ({"description": "Black cotton soil"}, "expansive"),
        ({"free_swell": 85.0}, "expansive"),
        ({"description": "MADE GROUND (dense gravel)"}, "made_ground"),
        ({"description": "Stiff CLAY", "fines": 20.0}, "fine"),
        ({"fines": 35.0}, "fine"),
        ({"fines": 34.0}, "coarse"),
        ({"description": "Strong BASALT"}, "rock"),
        ({"description": "Medium strong grey MUDSTONE"}, "fine"),
        ({"ll": 40.0}, "unknown"),
    ],
)
def test_the_unit_of_a_soil(sample, unit):
    assert unit_of(described(sample)).tolist() == [unit]


@pytest.mark.parametrize(
    ("sample", "expected"),
    [
        ({"uscs": "Pt", "moisture": 30.0}, ["organic"]),
        ({"description": "Grey organic SILT"}, ["organic"]),
        ({"organic": 6.0}, ["organic"]),
        ({"ll": 75.0}, ["highly_plastic"]),
        ({"pi": 35.0, "swell": 3.0}, ["highly_plastic", "swelling"]),
        ({"description": "Inorganic, non-expansive CLAY, no peat. Repeat test", "ll": 45.0, "swell": 1.0}, []),
        ({"description": "Slightly organic SAND", "free_swell": 30.0}, []),
    ],
)
def test_soils_that_cbr_alone_should_not_pass(sample, expected):
    marks = problem_soils(described(sample)).iloc[0]
    assert marks.index[marks].tolist() == expected


def units(folder, holes, **options):
    table = LoggedRoad(folder, [Hole(0, tests=((0.5, 12),)), *holes], **options).units
    return table[["distance_to", "unit"]].to_numpy().tolist()


@pytest.mark.parametrize(
    ("holes", "expected"),
    [
        ([Hole(1800, CLAY)], [[900, "coarse"], [2000, "fine"]]),
        ([Hole(1000, ((1, SAND), (3, "Soft CLAY")))], [[500, "coarse"], [2000, "soft"]]),
        ([Hole(1000, ((1.5, SAND), (3, "Soft CLAY")))], [[2000, "coarse"]]),
        ([Hole(1000, ((0.25, "Soft CLAY"), (3, SAND)))], [[2000, "coarse"]]),
        ([peat(1000), Hole(1200)], [[500, "coarse"], [1100, "peat"], [2000, "coarse"]]),
        ([Hole(1000), Hole(1010, CLAY, offset=80)], [[2000, "coarse"]]),
        ([Hole(1000, offset=-3), Hole(1000, CLAY, offset=3)], [[500, "coarse"], [2000, "fine"]]),
        ([Hole(1000, ROCK), Hole(1400, ROCK)], [[500, "coarse"], [900, "unknown"], [1500, "rock"], [2000, "unknown"]]),
        ([Hole(1000, ((0.8, SAND), (3, "Strong GRANITE")))], [[2000, "coarse"]]),
        ([Hole(1000, ((3, "Qzx"),))], [[500, "coarse"], [2000, "unknown"]]),
    ],
    ids=[
        "halfway, however far", "the weakest layer", "below the window", "stripped", "peat", "far to one side",
        "the weaker of two at one chainage", "rock only where it is shown", "soil over rock", "not understood",
    ],
)  # fmt: skip
def test_the_unit_that_governs(tmp_path, holes, expected):
    assert units(tmp_path, holes) == expected


def test_rock_is_at_formation_only_where_the_cutting_reaches_it(tmp_path):
    """The hole ends in rock at 2.5 m, which goes on down. The cut is 5 m to 1040, and passes 1.7 m at 1073."""
    (tmp_path / "cut.csv").write_text("chainage,cut\n0,0\n800,0\n850,5\n1040,5\n1090,0\n2000,0\n")
    found = units(tmp_path, [Hole(1000, ((2, "Firm CLAY"), (2.5, "Strong BASALT")))], formation=tmp_path / "cut.csv")
    assert found[1:3] == [[900, "unknown"], [1075, "rock"]]


def test_rock_under_fill_is_not_at_formation(tmp_path):
    (tmp_path / "cut.csv").write_text("chainage,cut\n0,-1.8\n2000,-1.8\n")
    assert "rock" not in dict(map(reversed, units(tmp_path, [Hole(1000, ROCK)], formation=tmp_path / "cut.csv")))


@pytest.mark.parametrize(("chainage", "soils"), [(505, ["topsoil", "topsoil", ""]), (650, ["", "", ""])])
def test_a_sounding_is_stripped_of_the_topsoil_in_a_log_within_reach(chainage, soils):
    """The pit has 0.5 m of topsoil. The last reading has 0.1 m below that, which is a layer."""
    pit = pd.DataFrame(
        {"hole": "TP", "chainage": 500, "depth": [0, 0.5], "depth_to": [0.5, 2], "description": ["TOPSOIL", SAND]}
    )
    dcp = pd.DataFrame(
        {
            "hole": "D",
            "chainage": chainage,
            "depth": [0.1, 0.3, 0.45],
            "depth_to": [0.3, 0.45, 0.6],
            "cbr_dcp": [2, 3, 20],
        }
    )
    samples = map_corridor(pd.concat([pit, dcp]), straight_road(1000), next_tests=0).samples
    assert samples["soil"][samples["hole"] == "D"].tolist() == soils
