import pandas as pd
import pytest

from cbr_gis.errors import InputError
from cbr_gis.samples import read_samples
from cbr_gis.settings import Settings


@pytest.fixture
def joined(saved):
    def join(*texts, **options):
        return read_samples([saved(text, f"{at}.csv") for at, text in enumerate(texts)], Settings(**options)).table

    return join


def rows(table, *names):
    return table[list(names)].fillna(-1).to_numpy().tolist()


def test_results_join_on_sample(joined):
    table = joined("sample,chainage,ll\nS1,100,40\nS2,200,30", "sample,cbr\ns-02,8\nS3,5")
    assert rows(table, "sample_id", "chainage", "ll", "cbr") == [
        ["S1", 100, 40, -1],
        ["S2", 200, 30, 8],
        ["S3", -1, -1, 5],
    ]


def test_results_join_on_hole_and_depth(joined):
    table = joined("pit,depth,ll\nTP1,0.5,40\nTP1,1,30", "pit,depth,cbr\nTP1,1.00,8\nTP1,2,5")
    assert rows(table, "depth", "ll", "cbr") == [[0.5, 40, -1], [1, 30, 8], [2, -1, 5]]


def test_results_join_on_chainage(joined):
    assert rows(joined("chainage,ll\n0+100,40", "chainage,cbr\n100,4"), "ll", "cbr") == [[40, 4]]


@pytest.mark.parametrize("header", ["pit", "sample"])
@pytest.mark.parametrize("order", [1, -1])
def test_a_pit_schedule_places_every_sample_of_its_pits(joined, header, order):
    files = [
        "pit,chainage,offset\nTP1,1+000,3\nTP2,2+000,-3\nTP3,3+000,0",
        f"{header},depth,cbr\nTP1,0.5,4\nTP1,1,5\nTP2,1,6",
    ]
    assert rows(joined(*files[::order]), "hole", "chainage", "offset", "cbr") == [
        ["TP1", 1000, 3, 4],
        ["TP1", 1000, 3, 5],
        ["TP2", 2000, -3, 6],
        ["TP3", 3000, 0, -1],
    ]


def test_a_schedule_with_the_depth_of_each_pit_still_places_its_samples(joined):
    table = joined("pit,chainage,depth\nTP1,1+000,2.5", "pit,depth,cbr\nTP1,0.5,4")
    assert rows(table, "chainage", "depth", "cbr") == [[1000, 0.5, 4]]


def test_lots_that_reuse_sample_names_stay_apart(joined):
    assert rows(joined("id,chainage,cbr\n1,100,4", "id,chainage,ll\n1,900,40"), "chainage", "cbr") == [
        [100, 4],
        [900, -1],
    ]


def test_two_results_for_one_sample_are_both_kept(joined):
    assert rows(joined("id,chainage,cbr\nS1,100,4", "id,cbr\nS1,2"), "chainage", "cbr") == [[100, 4], [100, 2]]


def test_the_same_table_twice_counts_once(joined):
    text = "chainage,cbr\n100,4\n100,8\n200,5"
    assert joined(text, text)["cbr"].tolist() == [4, 8, 5]


def test_a_pit_in_two_places_is_not_guessed(joined):
    table = joined("pit,chainage\nTP1,100\nTP1,900", "pit,cbr\nTP1,4")
    assert rows(table, "chainage", "note")[0] == [-1, "its pit is given in more than one place"]


def test_coordinates_are_brought_into_one_crs(joined):
    files = ["cbr,lat,lon\n4,0,33", "cbr,x,y\n5,500000,10000000"]
    pd.testing.assert_frame_equal(
        joined(*files, samples_crs="EPSG:32736")[["x", "y"]], pd.DataFrame({"x": [33.0, 33], "y": [0.0, 0]}), atol=1e-7
    )
    with pytest.raises(InputError, match=r"1\.csv states no CRS.*--samples-crs"):
        joined(*files)
