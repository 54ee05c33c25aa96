"""The same ground, however it is written down, is the same table of strata and the same design."""

import numpy as np
import pandas as pd
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

import cbr_gis
from cbr_gis.errors import InputError
from cbr_gis.messages import WarningNote
from cbr_gis.samples import read_samples
from cbr_gis.samples.logs import understanding
from cbr_gis.settings import Settings
from tests.jobs import straight_road
from tests.samples.ags_text import ags4

LANGUAGES = ("British", "American", "Australasian", "French", "Spanish", "Portuguese")
SOILS = {
    ("topsoil", ""): ("TOPSOIL", "Topsoil", "TOPSOIL; brown", "Terre végétale", "Tierra vegetal", "Camada vegetal"),
    ("peat", ""): ("Fibrous PEAT", "PEAT (PT), black", "PEAT; fibrous", "Tourbe brune", "Turba negra", "Turfa preta"),
    ("clay", "very soft"): (
        *("Very soft grey CLAY", "FAT CLAY (CH), gray, very soft", "Silty CLAY; grey. Very soft, wet."),
        *("Argile grise très molle", "Arcilla gris muy blanda", "Argila cinza muito mole"),
    ),
    ("clay", "stiff"): (
        *("Stiff CLAY with pockets of peat", "LEAN CLAY (CL), trace peat, stiff", "CLAY, minor sand; brown. Stiff."),
        *("Argile raide, sans tourbe", "Arcilla rígida con lentes de turba", "Argila rija com areia"),
    ),
    ("sand", "dense"): (
        *("Dense silty SAND", "SILTY SAND (SM), dense", "SAND, some silt; grey. Dense."),
        *("Sable limoneux dense", "Arena limosa densa", "Areia siltosa compacta"),
    ),
}
# Each layout's headers, with the value under each.
LAYOUTS = {
    "tops and bases": {"Hole": "hole", "From (m)": "top", "To (m)": "base", "Description": "text"},
    "a range": {"Pit": "hole", "Depth (m)": "range", "Soil type": "text"},
    "tops": {"Hole": "hole", "Top": "top", "Description": "text"},
    "bases": {"Hole": "hole", "Depth to base (m)": "base", "Description": "text"},
    "a driller's depths": {"Borehole": "hole", "Depth (m)": "base", "Strata": "text"},
    "thicknesses": {"Hole": "hole", "Thickness (cm)": "centimetres", "Description": "text"},
    "tops and thicknesses": {"Hole": "hole", "Depth": "top", "Thickness": "thickness", "Description": "text"},
    "bases and thicknesses": {"BH": "hole", "RL": "base_level", "Depth": "base", "Thick": "thickness", "Log": "text"},
    "levels": {"Hole": "hole", "Top level (m)": "top_level", "Base level (m)": "base_level", "Description": "text"},
    "levels, not so headed": {"Hole": "hole", "From (m)": "top_level", "To (m)": "base_level", "Description": "text"},
    "levels of bases": {"Hole": "hole", "Base (mAOD)": "base_level", "Description": "text"},
    "negative depths": {"Hole": "hole", "From": "minus_top", "To": "minus_base", "Description": "text"},
    "gINT": {"PointID": "hole", "Depth": "top", "Bottom": "base", "Graphic": "code", "Description": "text"},
    "OpenGround": {"Location ID": "hole", "Depth Top": "top", "Depth Base": "base", "Legend Code": "code",
                   "Description": "text"},
    "AGS 3": {"HOLE_ID": "hole", "GEOL_TOP": "top", "GEOL_BASE": "base", "GEOL_DESC": "text"},
    "a notebook": {"Sondage": "hole_once", "De": "top", "À": "base", "Coupe": "text"},
    "a notebook of thicknesses": {"Calicata": "hole_once", "Espesor (m)": "thickness", "Material": "text"},
}  # fmt: skip
MEANING = ["hole", "depth", "depth_to", "soil", "consistency"]


def random_ground(seed, holes=6):
    """Every hole ends in sand, so that an open base changes no design."""
    random = np.random.default_rng(seed)
    rows = []
    for hole in range(holes):
        kinds = [0, *random.choice([1, 2, 3, 3, 3], random.integers(1, 3)), 4]
        bases = np.cumsum([0.2, *random.integers(3, 15, len(kinds) - 2) / 10, 3]).round(1)
        rows += [
            (f"TP{hole}", *each, *list(SOILS)[kind]) for kind, *each in zip(kinds, [0, *bases], bases, strict=False)
        ]
    return pd.DataFrame(rows, columns=MEANING)


def written(ground, layout, language):
    """The results, which give each hole's place and level, and the log."""
    holes = ground["hole"].unique()
    results = {"Hole": holes, "Chainage": 100 + 200 * np.arange(len(holes)), "Ground level (m)": 41.5}
    top, base = ground["depth"], ground["depth_to"]
    values = {
        "hole": ground["hole"],
        "hole_once": ground["hole"].mask(ground["hole"].duplicated(), ""),
        **{
            "top": top,
            "base": base,
            "minus_top": -top,
            "minus_base": -base,
            "range": top.astype(str) + " - " + base.astype(str),
        },
        **{
            "thickness": base - top,
            "centimetres": 100 * (base - top),
            "top_level": 41.5 - top,
            "base_level": 41.5 - base,
        },
        "code": "U" + ground.groupby("hole").cumcount().astype(str),
        "text": [
            SOILS[key][LANGUAGES.index(language)] for key in zip(ground["soil"], ground["consistency"], strict=True)
        ],
    }
    log = pd.DataFrame({header: values[name] for header, name in LAYOUTS[layout].items()}).round(2)
    return [pd.DataFrame(results | {"Depth (m)": 0.5, "Soaked CBR": 6 + np.arange(len(holes)) % 3}), log]


@pytest.mark.parametrize("layout", LAYOUTS)
@settings(max_examples=2)
@given(seed=st.integers(0, 1000), language=st.sampled_from(LANGUAGES))
def test_every_layout_and_language_gives_the_same_strata(layout, seed, language):
    ground = random_ground(seed)
    samples = read_samples(written(ground, layout, language))
    if layout == "tops":
        ground["depth_to"] = ground["depth_to"].where(ground["hole"].duplicated(keep="last"))
    pd.testing.assert_frame_equal(samples.strata[MEANING], ground, check_dtype=False)
    assert len(samples.table) == 6 and set(samples.holes["level"]) == {41.5}


@pytest.mark.parametrize("seed", [0, 1])
def test_and_so_the_same_soft_spots_and_design(seed):
    ground = random_ground(seed)
    layouts = ("tops and bases", "tops", "levels of bases", "a notebook of thicknesses", "gINT", "a driller's depths")
    forms = list(zip(layouts, LANGUAGES, strict=True))[seed::2]
    first, *others = (
        cbr_gis.map_corridor(written(ground, *form), straight_road(1200), treatment=["3=600", "5=300"], next_tests=0)
        for form in forms
    )
    assert len(first.soft_spots)
    for other in others:
        for table, figure in ("soft_spots", "depth"), ("design_sections", "design_cbr"):
            columns = ["chainage_from", "chainage_to", figure, "volume"]
            pd.testing.assert_frame_equal(getattr(other, table)[columns], getattr(first, table)[columns])


@pytest.fixture
def logged(saved):
    """The samples of a job with this log, and one result in TP1."""

    def read(text, name="log.csv", **options):
        return read_samples([saved("Hole,Chainage,Depth (m),CBR\nTP1,50,1,4"), saved(text, name)], Settings(**options))

    return read


def rows(strata, *names):
    return strata[list(names)].fillna(-1).to_numpy().tolist()


def warnings_of(samples):
    return " ".join(note for note in samples.notes if isinstance(note, WarningNote))


@pytest.mark.parametrize(
    "last", ["From,To\n0,0.2\n0.2,", "From,To\n0,0.2\n0.2,EOH", "From,To\n0,0.2\n0.2,not proven", "Depth\n0-0.2\n>0.2",
             "Depth\n0-0.2\n0.2+", "Depth\n0-0.2\n0.2 -", "Depth\n0-0.2\nbelow 0.2", "Depth,Thickness\n0,0.2\n0.2,",
             "Base\n0.2\n", "Thickness\n0.2\n", "From,To\n0,0.2\n0.2,0.2"]
)  # fmt: skip
def test_a_last_stratum_with_no_base_is_open(logged, last):
    header, first, second = last.split("\n")
    strata = logged(f"Hole,{header},Description\nTP1,{first},Topsoil\nTP1,{second},PEAT").strata
    assert rows(strata, "depth", "depth_to", "soil") == [[0, 0.2, "topsoil"], [0.2, -1, "peat"]]


@pytest.mark.parametrize(
    "text",
    [
        "Hole,Top level,Description|TP1,50,Topsoil|TP1,49.5,Peat|TP1,48,End of hole",
        "Hole,Level of top (m OD),Level of base (m OD),Description|TP1,-1,-1.5,Topsoil|TP1,-1.5,-3,Peat",
        "Hole,From,To,Description|TP1,,,|,0,0.5,Topsoil|,0.5,2,Peat",
        "Hole,From,To,Description|TP1,0,0.5,Topsoil|TP1,,2,Peat",
        "Hole,From,To,Legend Code|TP1,0,0.5,101|TP1,0.5,>2,601",
        "Hole,From,To,Description,Moisture|TP1,0,0.5,Topsoil,30|TP1,0.5,2,Peat,400",
        "Chainage,Depth to base (m),Description,CBR|900,0.5,Topsoil,|900,2,Peat,1",
    ],
)
def test_other_ways_of_writing_one_log(logged, text):
    strata = logged(text.replace("|", "\n")).strata
    assert rows(strata, "depth", "depth_to", "soil") == [[0, 0.5, "topsoil"], [0.5, 2, "peat"]]


def test_feet_and_inches_and_as_above(logged):
    strata = logged(
        "Hole,Top (ft),Bottom (ft),Description\nTP1,0,1'6,Soft clay\nTP1,1'6,5,As above but very soft"
    ).strata
    assert rows(strata, "depth", "soil", "consistency") == [[0, "clay", "soft"], [0.4572, "clay", "very soft"]]


def test_a_stratum_that_is_dropped_is_named(logged):
    samples = logged("Hole,From,To,Description\nTP1,0,1,Clay\nTP1,1,1,Peat\nTP1,1,2,Sand\nTP1,?,,Peat")
    assert "log.csv, row 3: this stratum was dropped, having no thickness" in warnings_of(samples)
    assert "log.csv, row 5: this stratum was dropped, having no depth" in warnings_of(samples)
    assert samples.strata["soil"].tolist() == ["clay", "sand"]


@pytest.mark.parametrize(
    ("text", "remedy"),
    [
        ("Stelle,From,To,Description\nX,0,1,Peat\nX,1,2,Clay", "hole=HEADER"),
        ("Hole,Level,Description\nTP1,40,Peat\nTP1,38,Clay", "top_level=Level"),
        ("Hole,Base level,Description\nTP1,40,Peat\nTP1,38,Clay", "Ground level"),
        ("Hole,From,To,Elevation (ft),Description\nTP1,0,2.5,300,Peat", "--depth-unit"),
    ],
)
def test_a_log_that_cannot_be_read_stops_the_run(logged, text, remedy):
    with pytest.raises(InputError, match=remedy):
        logged(text)


def test_a_log_in_an_unknown_language_is_not_passed_over_silently(logged):
    assert "'Bodenart'" in warnings_of(logged("Hole,From (m),To (m),Bodenart\nTP1,0,1,Torf\nTP1,1,2,Ton"))


def test_a_sheet_for_each_hole(workbook):
    log = [["From", "To", "Description"], [0, 1.2, "Peat"]]
    book = workbook({"Lab": [["Hole", "Chainage", "CBR"], ["TP1", 50, 4]], "TP1": log, "TP 2": log})
    assert rows(read_samples(book).strata, "hole_id", "depth_to") == [["TP 1", 1.2], ["TP 2", 1.2]]


def test_the_columns_of_a_description_are_read_together(logged):
    strata = logged("""
        Hole,From,To,Stratum,USCS,Description,Consistency,Formation
        TP1,0,1,Made Ground,SM,Brown sand,L,
        TP1,1,2,B,CH,Grey and wet,VS-S,Alluvium
        TP1,2,3,C,PT,Fibrous organic soil,None,Alluvium
        TP1,3,4,London Clay,,Dense SAND,,London Clay
        TP1,4,5,,,Broken and grey,,Mercia Mudstone
    """).strata
    assert rows(strata, "soil", "consistency", "made_ground", "geology") == [
        ["sand", "loose", True, ""],
        ["clay", "very soft", False, "Alluvium"],
        ["peat", "", False, "Alluvium"],
        ["sand", "dense", False, "London Clay"],
        ["", "", False, "Mercia Mudstone"],
    ]


def test_what_was_not_understood_is_counted_and_can_be_taught(logged, saved):
    log = "Hole,From,To,Description\nTP1,0,0.6,Clay\nTP1,0.6,4,Grey moya\nTP1,4,9,Xyz"
    samples = logged(log)
    (note,) = understanding(samples.strata, (0, 1.5), samples.units)
    assert isinstance(note, WarningNote) and "40% was understood" in note and "'Grey moya'." in note
    terms = saved("Our words\nCode;Soil;Consistency\nmoya;organic silt;very soft", "terms.csv")
    assert rows(logged(log, soil_terms=terms).strata, "soil", "consistency")[1] == ["silt", "very soft"]
    with pytest.raises(InputError, match=r"terms.csv, row 2: the meaning of 'moya' is 'bad stuff'"):
        logged(log, soil_terms=saved("Term,Meaning\nmoya,bad stuff", "terms.csv"))


def test_check_says_how_much_was_understood():
    notes = cbr_gis.check_samples(written(random_ground(1), "tops", "French")).notes
    assert "Of 9 m of log in the depth window, 100% was understood." in notes


@pytest.mark.parametrize(
    ("description", "vanes", "parts"),
    [
        ("Firm CLAY", "1.5,15", [[0, 1, "firm", -1], [1, 2, "very soft", 15], [2, 4, "firm", -1]]),
        ("Firm CLAY", "0.6,30|0.6,45|1,60", [[0, 0.8, "soft", 30], [0.8, 4, "firm", 60]]),
        ("Soft CLAY", "1,90", [[0, 4, "soft", 90]]),
        ("Grey CLAY", "1,30", [[0, 4, "soft", 30]]),
        ("Grey CLAY", "3.5,200", [[0, 3, "", -1], [3, 4, "very stiff", 200]]),
        ("Dense SAND", "1,10", [[0, 4, "dense", 10]]),
        ("Firm CLAY", "1,0|2,>110", [[0, 4, "firm", -1]]),
        ("Firm CLAY", "4.2,12", [[0, 4, "firm", -1], [4, 4.7, "very soft", 12]]),
    ],
)
def test_the_weaker_of_a_vane_and_the_log_governs(logged, description, vanes, parts):
    tests = "|".join(f"TP1,{each}" for each in vanes.split("|"))
    text = ags4(
        "LOCA|LOCA_ID||TP1",
        f"GEOL|LOCA_ID,GEOL_TOP,GEOL_BASE,GEOL_DESC|,m,m,|TP1,0,4,{description}",
        f"IVAN|LOCA_ID,IVAN_DPTH,IVAN_IVAN|,m,kPa|{tests}",
    )
    assert rows(logged(text, "log.ags").strata, "depth", "depth_to", "consistency", "undrained_strength") == parts


def test_only_undrained_triaxial_tests_on_undisturbed_soil_count(logged):
    samples = logged(
        ags4(
            "LOCA|LOCA_ID||TP1",
            "GEOL|LOCA_ID,GEOL_TOP,GEOL_BASE,GEOL_DESC,GEOL_GEOL,GEOL_DSEC|,m,m,,,|TP1,0,1.2,Stiff CLAY,GT,",
            "ABBR|ABBR_HDNG,ABBR_CODE,ABBR_DESC|,,|GEOL_GEOL,GT,Glacial Till",
            "TRIG|LOCA_ID,SAMP_TOP,TRIG_TYPE,TRIG_COND|,m,,|TP1,0.5,UU,Undisturbed|TP1,0.6,UU,Remoulded|TP1,0.7,CU,",
            "TRIT|LOCA_ID,SAMP_TOP,TRIT_DEVF|,m,kPa|TP1,0.5,70|TP1,0.6,10|TP1,0.7,10",
            "ISPT|LOCA_ID,ISPT_TOP|,m|TP1,1|TP1,2",
        ),
        "log.ags",
    )
    assert rows(samples.strata, "consistency", "undrained_strength", "geology") == [["soft", 35, "Glacial Till"]]
    assert samples.table["consistency"].tolist() == ["soft"]
    assert any("not read: ISPT (2)." in note for note in samples.notes) and "'GEOL_DSEC'" in warnings_of(samples)


@pytest.mark.parametrize(
    ("header", "cell", "strength"),
    [("Hand vane (kPa)", "18/6", 18), ("Su", "18", 18), ("Pocket Pen (tsf)", "0.25", 12), ("Torvane (psf)", "250", 12)],
)
def test_undrained_strength_in_a_table(logged, header, cell, strength):
    beside = logged(f"Hole,From (m),To (m),Description,{header}\nTP1,0,3,Firm CLAY,{cell}")
    apart = logged(f"Hole,Depth (m),{header}\nTP1,1,{cell}")
    assert rows(beside.strata, "depth", "depth_to", "consistency", "undrained_strength") == [
        [0, 3, "very soft", strength]
    ]
    assert rows(apart.strata, "depth", "depth_to", "consistency") == [[0.5, 1.5, "very soft"]]
    assert len(apart.table) == 1


def test_names_and_notes_are_in_the_jobs_units():
    results = {"Boring": ["B-1", "B-2"], "Station": ["1+00", "5+50"], "Depth (ft)": [2.5, 20], "CBR": [4, 5]}
    table = cbr_gis.check_samples(results, straight_road(1200)).table
    assert table["sample_id"].tolist() == ["B-1 2.5 ft", "B-2 20.0 ft"]
    assert table["note"][1] == "depth 20 ft is outside the window of 0 to 4.9 ft"


def test_a_column_of_consistency_may_say_medium_or_none():
    log = {"Hole": ["A"] * 3, "From (m)": [0, 1, 2], "To (m)": [1, 2, 3], "Description": ["CLAY", "CLAY", "SAND"]}
    log["Consistency"] = ["Medium", "None", "Medium dense"]
    strata = read_samples([{"Hole": ["A"], "CBR": [4]}, log]).strata
    assert strata["consistency"].tolist() == ["firm", "", "medium dense"]
    assert strata["description"][1] == "CLAY"


def test_a_strength_below_a_limit_has_the_weaker_consistency(saved):
    log = "Hole,From,To,Description,Hand vane (kPa)\nA,0,1,Firm CLAY,<20\nB,0,1,Firm CLAY,<40\nC,0,1,Firm CLAY,40"
    ags = (
        '"GROUP","LOCA"\n"HEADING","LOCA_ID"\n"DATA","D"\n'
        '"GROUP","IVAN"\n"HEADING","LOCA_ID","IVAN_DPTH","IVAN_IVAN"\n"DATA","D","0.5","<40"'
    )
    strata = read_samples([saved("Hole,CBR\nA,5"), saved(log, "log.csv"), saved(ags, "vanes.ags")]).strata
    assert strata["consistency"].tolist() == ["very soft", "soft", "firm", "soft"]
