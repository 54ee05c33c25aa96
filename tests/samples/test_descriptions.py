"""What descriptions mean, and which stratum a sample came from."""

import numpy as np
import pandas as pd
import pytest

from cbr_gis.samples.descriptions import read_description
from cbr_gis.samples.logs import describe


@pytest.mark.parametrize(
    ("text", "soil"),
    [
        ("Spongy dark brown pseudo-fibrous PEAT with lenses of grey SAND", "peat"),
        ("Firm clayey PEAT", "peat"),
        ("peat", "peat"),
        ("Black\u00a0PEAT—fibrous", "peat"),
        ("Argila orgânica mole", "clay"),
        ("Grass over black peat", "peat"),
        ("Peat over clay", "peat"),
        ("Clayey SAND over PEAT", "peat"),
        ("TOPSOIL overlying soft brown peat", "peat"),
        ("SAND over clay with pockets of peat", "sand"),
        ("TOPSOIL (fibrous peat)", "peat"),
        ("ROTARY OPEN HOLE DRILLING. No samples recovered. Soft brown peat. (Driller's description)", "peat"),
        ("No recovery - driller notes peat", "peat"),
        ("Turba negra con arcilla", "peat"),
        ("Tourbe fibreuse", "peat"),
        ("Soft grey peaty CLAY", "clay"),
        ("SOFT GREY CLAY WITH PEAT", "clay"),
        ("Soft grey CLAY with pockets of brown fibrous PEAT", "clay"),
        ("Pockets of peat in grey clay", "clay"),
        ("Soft, brown, sandy clay, occasional peat pockets", "clay"),
        ("Soft red CLAY. Driller noted peat.", "clay"),
        ("Stiff boulder clay", "clay"),
        ("Black cotton soil", "clay"),
        ("Arcilla arenosa con lentes de turba", "clay"),
        ("Brown soil with pockets of PEAT", ""),
        ("No peat", ""),
        ("Dark brown peaty TOPSOIL with pockets of peat", "topsoil"),
        ("TOPSOIL: brown clayey sand", "topsoil"),
        ("Clayey silt, trace gravel", "silt"),
        ("Dense SAND and GRAVEL of sandstone", "sand"),
        ("Fine and medium with a little coarse SAND. Gravel is fine.", "sand"),
        ("Areia siltosa", "sand"),
        ("Clay bound sandstone GRAVEL", "gravel"),
        ("Weak mudstone, gravel sized", "rock"),
        ("Weak MUDSTONE with bands of soft CLAY", "rock"),
        ("", ""),
    ],
)
def test_principal_soil(text, soil):
    assert read_description(text).soil == soil


@pytest.mark.parametrize(
    ("text", "consistency"),
    [
        ("Very soft grey CLAY", "very soft"),
        ("V. soft grey clay", "very soft"),
        ("Firm becoming soft brown CLAY", "soft"),
        ("Stiff to very stiff CLAY with pockets of soft clay", "stiff"),
        ("Very low strength SILT", "very soft"),
        ("Medium dense to dense SAND", "medium dense"),
        ("Arcilla muy blanda", "very soft"),
        ("Soft weathered sandstone", ""),
        ("Brown CLAY. Soft at the base.", ""),
    ],
)
def test_consistency_is_the_weakest_said_of_the_principal_soil(text, consistency):
    assert read_description(text).consistency == consistency


@pytest.mark.parametrize(
    ("text", "organic", "made"),
    [
        ("Soft organic CLAY", True, False),
        ("Soft CLAY with high organic content", True, False),
        ("Slightly organic SILT", False, False),
        ("Inorganic clay", False, False),
        ("SAND with low organic content", False, False),
        ("Ash and brick. (MADE GROUND)", False, True),
        ("Compacted clay fill", False, True),
        ("Brown SAND (FILL)", False, True),
        ("Strong BASALT. Joints have clay fill.", False, False),
    ],
)
def test_organic_and_made_ground(text, organic, made):
    assert read_description(text)[2:4] == (organic, made)


def test_a_sample_takes_what_it_lacks_from_its_own_holes_log():
    strata = pd.DataFrame(
        [("B", 0.0, 2.0, "PEAT"), ("A", 0.5, 1.5, "Soft CLAY"), ("A", 0.0, 0.5, "MADE GROUND: loose sand")],
        columns=["hole_id", "depth", "depth_to", "description"],
    )
    table = pd.DataFrame(
        [
            ("A", 0.5, np.nan, "Brown SILT"),
            ("A", 0.4, 1.0, ""),
            ("A", 0.1, np.nan, ""),
            ("A", 1.5, np.nan, ""),
            ("A", 1.6, np.nan, ""),
            ("A", np.nan, np.nan, ""),
            ("C", 0.5, np.nan, "Gravel"),
        ],
        columns=strata.columns,
        index=range(10, 17),
    )
    found = describe(table, strata)
    assert found["stratum"].tolist() == [1, 1, 2, 1, -1, -1, -1]
    assert found["soil"].tolist() == ["silt", "clay", "sand", "clay", "", "", "gravel"]
    assert found["consistency"].tolist() == ["soft", "soft", "loose", "soft", "", "", ""]
    assert found.index[found["made_ground"]].tolist() == [12]
    assert describe(table, strata[:0])["stratum"].eq(-1).all()
    assert describe(table[:0], strata).empty
