"""corridor.dxf, read back by ezdxf."""

import os
import re
import subprocess
import sys
from dataclasses import replace

import ezdxf
import geopandas as gpd
import numpy as np
import pandas as pd
import pytest
import shapely
from hypothesis import given
from hypothesis import strategies as st
from numpy.testing import assert_allclose

from cbr_gis import map_corridor
from cbr_gis.export import dxf
from cbr_gis.export.dxf import drawing
from tests.export.awkward_job import NAMES
from tests.jobs import EAST, NORTH


@pytest.fixture
def drawn(tmp_path):
    """The drawing's model space, once it has passed the audit."""

    def draw(result):
        dxf.write(result, tmp_path / "corridor.dxf")
        document = ezdxf.readfile(tmp_path / "corridor.dxf")
        audit = document.audit()
        assert (audit.errors, audit.fixes) == ([], [])
        entities = document.modelspace()
        assert all(each.dxf.layer in document.layers for each in entities)
        handles = [int(each.dxf.handle, 16) for each in entities]
        assert len(set(handles)) == len(handles) and max(handles) < int(document.header["$HANDSEED"], 16)
        return entities

    return draw


def lines(entities, layer):
    return [np.array(each.get_points("xy")) for each in entities.query(f'LWPOLYLINE[layer=="{layer}"]')]


def texts(entities, layer):
    return [each.dxf.text for each in entities.query(f'TEXT[layer=="{layer}"]')]


def mapped(points, crs, **options):
    road = gpd.GeoDataFrame(geometry=[shapely.LineString(points)], crs=crs)
    samples = pd.DataFrame({"chainage": ["1+00", "3+00", "5+00"], "cbr": [9, 8, 11]})
    return map_corridor(samples, road, next_tests=0, **{"chainage_format": "hm+m"} | options)


def test_everything_lies_where_it_is_on_the_ground(designed_map, drawn):
    entities, origin = drawn(designed_map), (EAST, NORTH)
    assert entities.doc.units == ezdxf.units.M
    assert_allclose(lines(entities, "CBR_CENTRELINE")[0] - origin, [[0, 0], [2000, 0]])
    [spot] = lines(entities, "CBR_SOFT_SPOTS")
    assert shapely.Polygon(spot - origin).equals(shapely.box(1200, 0, 1300, 5))  # the left is to the north
    assert {y for line in lines(entities, "CBR_STRETCHES_LIKELY") for y in line[:, 1]} == {NORTH + 1, NORTH + 4}
    assert all(each.closed for each in entities.query('LWPOLYLINE[layer ? "CBR_(STRETCHES|SOFT).*"]'))
    ends = [(line[0, 0] - EAST, line[-1, 0] - EAST) for line in lines(entities, "CBR_SECTIONS")]
    assert ends == [(0, 1500), (1500, 2000), (0, 600), (600, 2000)]
    holes = {
        (each.dxf.center.x - EAST, each.dxf.center.y - NORTH) for each in entities.query('CIRCLE[layer=="CBR_HOLES"]')
    }
    assert len(holes) == 39 and (350, 4) in holes and (850, -4) not in holes  # R9 was rejected


def test_labels_give_names_results_and_the_design(designed_map, drawn):
    entities = drawn(designed_map)
    assert {"L4", "R20"} <= set(texts(entities, "CBR_HOLE_LABELS"))
    assert "CBR <8" in texts(entities, "CBR_RESULTS") and "CBR 1.8" in texts(entities, "CBR_RESULTS_WEAK")
    assert "CBR 41" not in texts(entities, "CBR_RESULTS")  # it was rejected
    assert texts(entities, "CBR_SOFT_SPOTS") == ["Soft spot 1+200 to 1+300, 1.50 m deep, 750 m3"]
    assert {"Section 1 (left): 0+000 to 1+500", "Design CBR 6 (adopted)"} <= set(texts(entities, "CBR_SECTION_LABELS"))
    assert texts(entities, "CBR_SECTION_LABELS").count("Section 1 (left): 0+000 to 1+500") == 2
    assert designed_map.answer.replace("³", "3") in " ".join(texts(entities, "CBR_NOTES"))


def test_a_soft_spots_label_stands_clear_of_the_chainage_at_its_middle(designed_map, drawn):
    spots = designed_map.soft_spots.assign(
        distance_from=1150.0, chainage_from=1150.0, distance_to=1250.0, chainage_to=1250.0
    )
    [label] = drawn(replace(designed_map, soft_spots=spots)).query('TEXT[layer=="CBR_SOFT_SPOTS"]')
    assert label.dxf.insert.x - EAST == 1208


def test_routes_on_a_site_grid_keep_their_equations_and_names(awkward_map, drawn):
    entities = drawn(awkward_map)
    assert len(lines(entities, "CBR_CENTRELINE")) == 2
    chainages = texts(entities, "CBR_CHAINAGE")
    assert "2+000.0 back = 5+000.0 ahead" in chainages and "3+000" not in chainages
    assert set(NAMES) <= set(texts(entities, "CBR_HOLE_LABELS"))


def test_a_grid_in_feet_is_kept(drawn):
    points = [(200_000, 1_500_000), (203_000, 1_504_000)]
    entities = drawn(mapped(points, 2965, chainage_format="us-station"))
    assert entities.doc.units == ezdxf.units.FT
    assert_allclose(lines(entities, "CBR_CENTRELINE")[0], points)
    assert_allclose(tuple(entities.query("CIRCLE")[0].dxf.center)[:2], (200_060, 1_500_080), atol=0.01, rtol=0)


def test_a_road_in_degrees_is_drawn_on_its_utm_zone(drawn):
    entities = drawn(mapped([(39, 0.001), (39, 0.011)], 4326))
    assert_allclose(
        lines(entities, "CBR_CENTRELINE")[0][[0, -1]], [(500_000, 110.5), (500_000, 1215.8)], atol=0.1, rtol=0
    )
    assert "UTM zone 37N" in texts(entities, "CBR_NOTES")[-1]


@given(st.text(st.sampled_from("%^\\U+0dJ\n\r\x00\u2028é ") | st.characters(), max_size=400))
def test_no_text_can_break_a_line_or_act_as_a_code(text):
    text = drawing._one_line(text)
    written = drawing.literal(text)
    assert written.isprintable() and "^" not in written.replace("^ ", "")
    assert "%%" not in written.replace("%%%", "") and "\\U+" not in written.replace("\\U+005C", "")
    assert re.fullmatch(r"(\\U\+[0-9A-F]{4}|(?![\\{}%^])[ -~])*", drawing.spelled(text))


def test_gdal_reads_every_letter_as_it_was_typed(designed_map, drawn, tmp_path):
    title = "Łęka – {Дорога} \\P 5%%d, " * 4 + "Lomé"
    drawn(replace(designed_map, settings=designed_map.settings.updated(title=title)))
    read = set(gpd.read_file(tmp_path / "corridor.dxf")["Text"])
    assert {title, "Soft spot 1+200 to 1+300, 1.50 m deep, 750 m3"} <= read


def test_every_run_gives_the_same_bytes(tmp_path):
    """ezdxf keeps some names in sets, whose order changes with the hash seed."""
    script = (
        "import sys, pathlib, numpy; from cbr_gis.export.dxf.drawing import Drawing; drawing = Drawing({'A': None});"
        "drawing.polyline('A', numpy.eye(2)); drawing.save(pathlib.Path(sys.argv[1]), 1)"
    )
    for seed in "14":
        subprocess.run(
            [sys.executable, "-c", script, tmp_path / seed], env=os.environ | {"PYTHONHASHSEED": seed}, check=True
        )
    assert (tmp_path / "1").read_bytes() == (tmp_path / "4").read_bytes()
