"""What descriptions mean, and which stratum a sample came from."""

import numpy as np
import pandas as pd
import pytest
from hypothesis import given
from hypothesis import strategies as st

from cbr_gis.samples.descriptions import DescriptionReader, read_description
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
        ("SAND over clay with pockets of peat", "clay"),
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
        ("Brown CLAY. Soft at the base.", "soft"),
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


MEANINGS = {
    "very soft clay": [
        "FAT CLAY (CH), very soft, wet, gray",
        "Fat clay with sand (CH), gray, very soft",
        "LEAN CLAY WITH SAND VERY SOFT",
        "CLAY, trace sand, slightly moist, very soft",
        "Silty CLAY; grey. Very soft, wet, high plasticity.",
        "CLAY: high plasticity, with pockets of dense sand, very soft",
        "Firm CLAY with gravel, becoming very soft",
        "CH - very soft",
        "Grey clay (v. soft)",
        "Argile grise avec coquilles, très molle",
        "Arcilla con arena de consistencia muy blanda",
        "Argila siltosa, cinza, muito mole a mole",
        "Stiff CLAY over very soft clay",
        "Dense SAND overlying very soft CLAY",
        "Very soft clay over rock",
        "Gray clay, w/tr of sand, v/soft",
        "Gravel in a matrix of very soft clay",
    ],
    "soft clay": [
        "Topsoil over soft grey clay",
        "TOPSOIL (200 mm) over soft CLAY",
        "Topsoil with roots, underlain by soft clay",
        "Topsoil and soft clay",
        "Terre végétale sur argile molle",
        "Tierra vegetal sobre arcilla blanda",
        "Completely weathered MUDSTONE recovered as soft grey clay",
        "SHALE weathered to a soft clay",
        "Weathered MUDSTONE: soft grey clay",
        "Layer of soft clay",
        "Soft CLAY, no peat",
        "Soft clay, non-organic, not expansive",
        "Soft CLAY with some organic matter",
        "Soft CLAY, organics absent",
        "Solo mole",
        "Soft clay overlain by topsoil",
        "0.2 m topsoil, soft clay below",
        "Topsoil grading into soft clay",
    ],
    "stiff clay": [
        "Stiff CLAY with soft grey silt pockets",
        "Stiff CLAY with pockets of soft, black peat",
        "Stiff CLAY. Occasional lenses (50 mm) of very soft clay.",
        "CLAY, stiff, occasional soft spots",
        "Stiff CLAY, no soft clay or peat encountered",
        "Stiff clay, peat absent",
        "Stiff clay, trace peat",
        "Stiff clay, <5% peat",
        "Argile raide exempte de tourbe",
        "Stiff CLAY. Gravel is loose. (Mercia Mudstone)",
        "Arcilla rígida con lentes de limo blando",
        "Stiff CLAY, low swelling",
        "Stiff non-expansive clay",
    ],
    "soft organic clay": [
        *("Vase noire", "Fango", "Lodo negro", "Bay mud", "Marsh deposit", "Swamp deposits", "Vasa"),
        *("Grey CLAY (Bay Mud)", "Soft CLAY (OH)", "Soft clay with peat", "Argile vasarde molle"),
    ],
    "firm organic clay": ["Firm estuarine mud"],
    "organic peat": [
        *("PT", "Pt", "pt", "A-8", "Bog", "Peat band", "Black organic soil (PT)", "PEAT, groundwater not encountered"),
        *("Peat, base not found", "Non-fibrous PEAT", "No water, peat", "Topsoil on peat", "Peat (topsoil)"),
    ],
    "expansive clay": ["BC soil", "B.C. Soil", "Black cotton silty CLAY", "Argile gonflante", "Arcilla expansiva"],
    "dense sand": [
        "Completely weathered GRANITE (dense silty sand)",
        "SAND, with soft clay lenses, dense",
        "SP; Dense",
    ],
    "rock": ["Highly weathered GRANITE", "Strong SANDSTONE recovered as gravel", "Calcaire altéré"],
    "": [
        *(
            "Peat not encountered",
            "Nil peat",
            "Did not encounter peat",
            "Peat absent",
            "No sign of peat",
            "No evidence of any peat",
            "Peat: none",
        ),
        *("Peat was not found", "Absence de tourbe", "Ausencia de turba", "Ausência de turfa", "Pas de tourbe"),
        *("No se encontró turba", "Turfa não encontrada", "Free of peat", "Peat or soft clay not encountered"),
        *("Completely weathered granite", "Topsoil over alluvium", "Traces of peat", "Ił pęczniejący"),
    ],
}


def in_words(ground):
    said = ground.consistency, "organic" * ground.organic_soil, "expansive" * ground.expansive, ground.soil
    return " ".join(filter(None, said))


@pytest.mark.parametrize(("text", "meaning"), [(text, key) for key, texts in MEANINGS.items() for text in texts])
def test_a_description_is_read_as_a_whole(text, meaning):
    assert in_words(read_description(text)) == meaning


@given(st.permutations(["CLAY", "very soft", "grey", "wet", "trace sand", "high plasticity", "no peat"]))
def test_the_order_of_the_phrases_does_not_matter(phrases):
    assert in_words(read_description(", ".join(phrases))) == "very soft clay"


def test_an_offices_own_terms():
    reader = DescriptionReader({"Moya": "soft organic silt", "A": "peat", "601": "peat", "sloppy": "very soft"})
    texts = ["Grey moyas", "A", "Brown soil (a)", "A stiff clay", "601", "Clay, sloppy", "Sand, no moya"]
    assert [in_words(reader.read(text)) for text in texts] == [
        *("soft organic silt", "organic peat", "organic peat", "stiff clay", "organic peat", "very soft clay", "sand")
    ]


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
    reader = DescriptionReader()
    strata = strata.assign(**reader.read_all(strata["description"]))
    found = describe(table, strata, reader)
    assert found["stratum"].tolist() == [1, 1, 2, 1, -1, -1, -1]
    assert found["soil"].tolist() == ["silt", "clay", "sand", "clay", "", "", "gravel"]
    assert found["consistency"].tolist() == ["soft", "soft", "loose", "soft", "", "", ""]
    assert found.index[found["made_ground"]].tolist() == [12]
    assert describe(table, strata[:0], reader)["stratum"].eq(-1).all()
    assert describe(table[:0], strata, reader).empty
