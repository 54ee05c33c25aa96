"""No feature of a point layer goes missing without a word."""

import json

import pytest

from cbr_gis.errors import InputError
from cbr_gis.messages import WarningNote
from cbr_gis.samples import read_samples


def feature(cbr, coordinates=(36.8, -1.3), shape="Point"):
    return {"type": "Feature", "properties": {"CBR": cbr}, "geometry": {"type": shape, "coordinates": coordinates}}


@pytest.fixture
def layer(saved):
    return lambda *each: read_samples(
        saved(json.dumps({"type": "FeatureCollection", "features": each}), "pits.geojson")
    )


def test_a_feature_that_gdal_passes_over_stops_the_run(layer):
    with pytest.raises(InputError, match=r"only 2 of its 3 features.*feature 2 "):
        layer(feature(10), feature(1.5) | {"type": "feature"}, feature(12))


@pytest.mark.parametrize("faulty", [feature(1.5, ("36.8", "-1.3")), feature(1.5, [36.8]), feature(1.5, shape="Pt")])
def test_a_point_that_cannot_be_read_is_named_and_its_result_is_kept(layer, faulty):
    samples = layer(feature(10), faulty)
    assert samples.table["cbr"].tolist() == [10, 1.5]
    assert [note for note in samples.notes if isinstance(note, WarningNote) and "feature 2." in note]


def test_a_line_among_the_pits_is_kept_only_if_it_has_a_result(layer):
    line = [(36.8, -1.3), (36.81, -1.3)], "LineString"
    table = layer(feature(None, *line), feature(10), feature(1.5, *line), feature(12)).table
    assert table[["row", "cbr"]].to_numpy().tolist() == [[2, 10], [3, 1.5], [4, 12]]
    assert table["x"].isna().tolist() == [False, True, False]
