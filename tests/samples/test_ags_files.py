import numpy as np
import pytest

from cbr_gis.errors import InputError
from cbr_gis.samples import read_samples
from cbr_gis.samples.ags.strength import soaking_kind
from cbr_gis.samples.kinds import result_text
from tests.samples.ags_text import ags4

HOLES = "LOCA|LOCA_ID,LOCA_NATE,LOCA_NATN,LOCA_GREF|,m,m,|TP1,400100,100200,OSGB|TP2,400300,100400,OSGB"
AGS3 = """
"**HOLE"
"*HOLE_ID","*HOLE_REM",
"*HOLE_NATE","*HOLE_NATN"
"<UNITS>","",
"m","m"
"TP1","A 6" pipe was ","",""
"<CONT>","met","400100","100200"

"**CLSS"
"*HOLE_ID","*SAMP_TOP","*CLSS_NMC","*CLSS_LL","*CLSS_PL","*?CLSS_PI"
"<UNITS>","m","%","%","%","%"
"TP1","0.50","22","45","20","25"
"TP1","1.5","9","","NP",""

"**GRAD"
"*HOLE_ID","*SAMP_TOP","*GRAD_SIZE","*GRAD_PERP"
"<UNITS>","m","mm","%"
"TP1","0.5","2","90"
"TP1","0.5","0.063","40"
"TP1","0.5","0.15","55"

"**CBRG"
"*HOLE_ID","*SAMP_TOP","*CBRG_METH","*CBRG_REM"
"TP1","0.5","4.5kg rammer","Swell after 4 days so"
"<CONT>","","","aking was 1 mm"

"**CBRT"
"*HOLE_ID","*SAMP_TOP","*CBRT_TOP","*CBRT_BOT","*CBRT_MCT"
"TP1","0.5","4.1","3.2","27"

"**?ICBR"
"*?HOLE_ID","*?ICBR_DPTH","*?ICBR_ICBR"
"TP1","0.5","7"
"""


@pytest.fixture
def table_of(saved):
    return lambda *groups: read_samples(saved(ags4(HOLES, *groups), "job.ags")).table


def specimens(*rows):
    return "|".join(["CBRT", "LOCA_ID,SAMP_TOP,CBRT_TOP,CBRT_BASE,CBRT_MCT", ",m,%,%,%", *rows])


def test_ags3_brings_the_tests_of_one_depth_together(saved):
    table = read_samples(saved(AGS3, "job.ags")).table
    expected = {
        "hole": "TP1", "x": 400100, "y": 100200, "depth": 0.5, "ll": 45, "pi": 25, "gravel": 10, "fines": 43.01,
        "moisture": 22, "cbr": 3.2, "cbr_kind": "soaked", "cbr_in_situ": 7, "compaction": "modified", "row": 29,
    }  # fmt: skip
    assert table.loc[0, list(expected)].to_dict() == pytest.approx(expected, abs=0.01)
    assert table["non_plastic"].tolist() == [False, True]


def test_ags4_units_grid_and_fractions(saved):
    groups = (
        "CMPG|LOCA_ID,SAMP_TOP,CMPG_TYPE,CMPG_MAXD,CMPG_MCOP|,ft,,kg/m3,%|TP2,2,2.5KG,1850,14",
        "GRAG|LOCA_ID,SAMP_TOP,GRAG_VCRE,GRAG_GRAV,GRAG_SAND,GRAG_FINE|,ft,%,%,%,%|TP2,2,5,25,30,40",
        "GEOL|LOCA_ID,GEOL_TOP,GEOL_BASE,GEOL_DESC|,m,m,|TP2,0,0.3,Topsoil|TP2,0.3,2,Firm CLAY",
    )
    samples = read_samples(saved(ags4(HOLES, *groups), "job.ags"))
    names = ["depth", "mdd", "compaction", "gravel", "fines", "description"]
    assert samples.table[names].to_numpy().tolist() == [[0.61, 1.85, "standard", 30, 40, "Firm CLAY"]]
    assert samples.crs.to_epsg() == 27700


def test_each_group_has_its_own_units(table_of):
    table = table_of("LNMC|LOCA_ID,SAMP_TOP,LNMC_MC|,mm,%|TP1,500,20", specimens("TP1,0.5,4,5,"))
    assert table[["depth", "moisture", "cbr"]].to_numpy().tolist() == [[0.5, 20, 4]]


@pytest.mark.parametrize(
    ("details", "remarks", "kind"),
    [
        ("", "", "as_tested"),
        ("", "Cured for 4 days, at in situ moisture", "as_tested"),
        ("4 days soaking", "", "soaked"),
        ("4", "", "soaked"),
        ("Not Soaked", "", "unsoaked"),
        ("", "Soaked: No", "unsoaked"),
        ("", "Soaking: no change in height", "soaked"),
        ("", "UNSOAKED", "unsoaked"),
        ("N/A", "", "as_tested"),
    ],
)
def test_soaking(details, remarks, kind):
    assert soaking_kind(details, remarks) == kind


def test_soaking_under_a_contractors_own_heading(table_of):
    table = table_of("CBRT|LOCA_ID,SAMP_TOP,CBRT_TOP,CBRT_SOAK|,m,%,|TP1,1,4,96 hrs|TP2,1,9,No")
    assert table["cbr_kind"].tolist() == ["soaked", "unsoaked"]


@pytest.mark.parametrize(
    ("ends", "cbr"),
    [
        ("5,4", "4"),
        ("5,", "5"),
        ("<1,2", "<1"),
        ("2,<2", "<2"),
        ("15,0", "15"),
        ("0,0.4", "too soft"),
        ("too soft,3", "too soft"),
        ("8,2.5 (wet)", "2.5"),
    ],
)
def test_the_weaker_end_is_taken(table_of, ends, cbr):
    assert result_text(table_of(specimens(f"TP1,1,{ends},"))).tolist() == [cbr]


def test_repeat_specimens_are_all_kept(table_of):
    table = table_of("LLPL|LOCA_ID,SAMP_TOP,LLPL_LL|,m,%|TP1,1,40", specimens("TP1,1,4,5,20", "TP1,1,2,3,20.5"))
    assert table[["ll", "cbr"]].to_numpy().tolist() == [[40, 4], [40, 2]]


@pytest.mark.parametrize(
    ("other", "cbr"),
    [
        ("LNMC|LOCA_ID,SAMP_TOP,LNMC_MC|,m,%|TP1,1,15", 6),
        ("CMPG|LOCA_ID,SAMP_TOP,CMPG_MCOP|,m,%|TP1,1,11", 30),
        ("LLPL|LOCA_ID,SAMP_TOP,LLPL_LL|,m,%|TP1,1,40", 1),
    ],
)
def test_a_moisture_series_is_one_result(table_of, other, cbr):
    table = table_of(other, specimens("TP1,1,30,31,10", "TP1,1,6,7,14", "TP1,1,1,1,19"))
    assert table.loc[table["status"] == "used", "cbr"].tolist() == [cbr]
    assert sorted(table["cbr"]) == [1, 6, 30]
    assert "30 at 10%, 6 at 14%, 1 at 19%" in table.loc[0, "note"]


def test_a_stabilised_specimen_does_not_hide_the_natural_one(table_of):
    table = table_of(
        "CBRG|LOCA_ID,SAMP_TOP,SPEC_REF,CBRG_STAB|,m,,%|TP1,1,a,|TP1,1,b,3",
        "CBRT|LOCA_ID,SAMP_TOP,SPEC_REF,CBRT_TOP|,m,,%|TP1,1,a,2|TP1,1,b,45",
    )
    assert table[["cbr", "status"]].to_numpy().tolist() == [[2, "used"], [45, "set_aside"]]


def test_dcp_readings_out_of_order_with_a_slip(table_of):
    readings = "|".join(f"TP1,0.2,{each}" for each in ("15,250", "0,100", "30,400", "33,55", "34,600", "36,700"))
    table = table_of(
        "DCPG|LOCA_ID,DCPG_DPTH,DCPG_ZERO|,m,mm|TP1,0.2,100",
        f"DCPT|LOCA_ID,DCPG_DPTH,DCPT_CBLO,DCPT_PEN|,m,,mm|{readings}",
    )
    assert table[["depth", "cbr_dcp"]].to_numpy() == pytest.approx(np.array([[0.2, 26.5], [0.5, 4.8]]), abs=0.05)


def test_a_contractors_dcp_result_is_not_counted_twice(table_of):
    table = table_of(
        "ICBR|LOCA_ID,ICBR_DPTH,ICBR_ICBR,ICBR_TYPE|,m,%,|TP1,0.3,9,DCP|TP2,0.3,5,IN SITU CBR",
        "DCPT|LOCA_ID,DCPT_CBLO,DCPT_PEN|,,mm|TP1,0,0|TP1,30,900",
    )
    assert table[["cbr", "cbr_kind"]].to_numpy().tolist() == [[9, "dcp"], [5, "in_situ"]]


@pytest.mark.parametrize(
    ("holes", "place"),
    [
        ("LOCA_LAT,LOCA_LON|,|TP1,51:30:36,-0:06:00", {"x": -0.1, "y": 51.51}),
        ("LOCA_CNGE,LOCA_OFFS|,|TP1,500+123.23,-4", {"chainage": 500_123.23, "offset": -4}),
        ("LOCA_LOCX,LOCA_LOCY|m,m|TP1,1000,2000", {"x": 1000, "y": 2000}),
    ],
)
def test_other_ways_to_place_a_hole(saved, holes, place):
    text = ags4("LOCA|LOCA_ID," + holes.replace("|", "|,", 1), specimens("TP1,1,4,5,"))
    assert read_samples(saved(text, "job.ags")).table.loc[0, list(place)].to_dict() == pytest.approx(place)


@pytest.mark.parametrize(
    ("name", "results"), [("lab.ags", ags4(specimens("TP2,1,4,5,"))), ("lab.csv", "pit,cbr\nTP2,4")]
)
def test_a_field_file_places_the_results_of_a_laboratory_file(saved, name, results):
    table = read_samples([saved(ags4(HOLES), "field.ags"), saved(results, name)]).table
    assert table[["hole", "x", "cbr"]].to_numpy().tolist() == [["TP2", 400300, 4]]


def test_a_line_break_in_a_remark_and_a_file_saved_without_quotes(saved):
    text = ags4(HOLES, "CBRT|LOCA_ID,CBRT_REM,SAMP_TOP,CBRT_TOP|,,m,%|TP1,Soaked\nfor a week,1,4")
    assert read_samples(saved(text, "a.ags")).table["cbr_soaked"].tolist() == [4]
    bare = text.replace("\nfor", " for").replace('"', "").replace("\r", ",,\r")
    assert read_samples(saved(bare, "b.ags")).table["cbr_soaked"].tolist() == [4]


@pytest.mark.parametrize(
    ("text", "message"),
    [
        ("id,cbr\nTP1,4", "not an AGS file"),
        (ags4(HOLES), "holds no CBR or index test"),
        (ags4(HOLES, specimens("TP1,1,14,15,20"))[:-9], "ends in the middle of line 9"),
        (ags4(HOLES, specimens("TP1,1,1,4,15,20")), "line 9, in group CBRT: there are 7 cells under 6 headings"),
    ],
)
def test_broken_files(saved, text, message):
    with pytest.raises(InputError, match=message):
        read_samples(saved(text, "job.ags"))


@pytest.mark.parametrize(
    "resave", [str.lower, lambda text: text.replace('","', ";").replace('"', ""), lambda text: text.replace(",", "\t")]
)
def test_ags_saved_again_by_another_program(saved, resave):
    text = ags4(HOLES, "CBRT|LOCA_ID,SAMP_TOP,CBRT_TOP,CBRT_REM|,m,%,|TP2,1,3.5,")
    assert read_samples(saved(resave(text), "job.ags")).table.loc[0, ["x", "cbr"]].tolist() == [400300, 3.5]


@pytest.mark.parametrize("remark", ["Soaking not required", "Soaked = False", "Days soaked: 0.0"])
def test_a_denial_after_the_word_soaked(remark):
    assert soaking_kind("", remark) == "unsoaked"


def test_swell_shows_soaking_and_a_binder_shows_treatment(table_of):
    table = table_of(
        "CBRG|LOCA_ID,SAMP_TOP,CBRG_STYP|,m,|TP1,3,Cement|TP1,2,None",
        "CBRT|LOCA_ID,SAMP_TOP,CBRT_TOP,CBRT_SWEL|,m,%,mm|TP1,1,3,0.4|TP1,2,3,0.0|TP1,3,60,",
    )
    assert table["cbr_kind"].tolist() == ["soaked", "as_tested", "as_tested"]
    assert table["status"].tolist() == ["used", "used", "set_aside"]


def test_very_weak_ags_results_are_not_fractions_and_a_specimens_moisture_is_not_natural(table_of):
    rows = "|".join(f"TP1,{depth},0.4,60,0" for depth in range(8))
    table = table_of(f"CBRT|LOCA_ID,SAMP_TOP,CBRT_TOP,CBRT_MCT,CBRT_MCBT|,m,%,%,%|{rows}")
    assert table["cbr"].tolist() == [0.4] * 8
    assert table["moisture"].isna().all()


@pytest.mark.parametrize(
    ("unit", "readings"),
    [
        ("mm", [(0, 0), (5, 0.1), (10, 0.2), (15, 0.3)]),
        ("m", [(0, 0), (5, 100), (10, 200), (15, 300)]),
        ("mm", [(0, 500), (5, 600), (10, 700), (15, 800)]),
        ("mm", [(5, 100), (2, 140), (7, 280), (1, 300)]),
    ],
    ids=["metres under mm", "mm under metres", "from the surface", "increments of blows"],
)
def test_cone_readings_of_20_mm_a_blow(table_of, unit, readings):
    rows = "|".join(f"TP1,0.5,{blows},{penetration}" for blows, penetration in readings)
    table = table_of(f"DCPT|LOCA_ID,DCPG_DPTH,DCPT_CBLO,DCPT_PEN|,m,,{unit}|{rows}")
    assert table[["depth", "cbr"]].to_numpy().tolist() == [[0.5, 12.73]]
