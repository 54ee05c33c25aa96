"""What the engine receives is what the user sees in QGIS."""

import csv

import pytest
from cbr_corridor import inputs
from cbr_corridor.errors import PluginError
from cbr_corridor.inputs import Chosen, Job
from driving import EAST, NORTH, PITS
from qgis.core import (
    QgsCoordinateReferenceSystem,
    QgsFeatureRequest,
    QgsField,
    QgsProcessingFeedback,
    QgsVectorFileWriter,
    QgsVectorLayer,
)
from qgis.PyQt.QtCore import QVariant


def points(job):
    uri = f"{(job / 'pits.csv').as_uri()}?type=csv&xField=easting&yField=northing&crs=EPSG:27700"
    return QgsVectorLayer(uri, "Pits: 2/3", "delimitedtext")


def save(layer, path, name):
    options = QgsVectorFileWriter.SaveVectorOptions()
    options.layerName = name
    if path.exists():
        options.actionOnExistingFile = QgsVectorFileWriter.ActionOnExistingFile.CreateOrOverwriteLayer
    QgsVectorFileWriter.writeAsVectorFormatV3(layer, str(path), layer.transformContext(), options)
    return QgsVectorLayer(f"{path}|layername={name}", name)


@pytest.fixture
def checked(job, tmp_path):
    def check(samples, alignment=None):
        out = tmp_path / "checked.csv"
        Job("check", [samples], alignment or str(job / "road.geojson"), {}).run(QgsProcessingFeedback(), str(out))
        with out.open(encoding="utf-8-sig") as file:
            return {row["sample_id"]: row for row in csv.DictReader(file)}

    return check


@pytest.fixture
def arguments(monkeypatch):
    monkeypatch.setattr(inputs, "run_engine", lambda arguments, feedback: arguments)
    return lambda *job: [each for each in Job("check", *job).run(QgsProcessingFeedback())[1:] if "--out" not in each]


def test_a_plain_layer_goes_as_its_file(job, arguments):
    table, road = (Chosen(QgsVectorLayer(str(job / name))) for name in ("pits.csv", "road.geojson"))
    assert arguments([table], road, {}) == [f"--alignment={job / 'road.geojson'}", str(job / "pits.csv")]


def test_a_text_layer_brings_its_coordinate_columns_unless_the_user_says_otherwise(job, arguments):
    assert arguments([Chosen(points(job))], None, {"column": ["y=North"]}) == [
        *("--column=x=easting", "--column=y=North", "--samples-crs=EPSG:27700", str(job / "pits.csv"))
    ]


def test_one_layer_of_several_in_a_file_is_named(job, tmp_path, arguments):
    path = tmp_path / "site.gpkg"
    pits = save(points(job), path, "pits")
    road = save(QgsVectorLayer(str(job / "road.geojson")), path, "road")
    given = arguments([Chosen(pits)], Chosen(road), {})
    assert given == [f"--alignment={path}", "--sheet=pits", "--layer=road", str(path)]


def test_a_crs_that_the_user_corrected_is_not_lost(job, arguments):
    road = QgsVectorLayer(str(job / "road.geojson"), "road")
    road.setCrs(QgsCoordinateReferenceSystem("EPSG:32630"))
    assert arguments([str(job / "pits.csv")], Chosen(road), {})[0].endswith("road.gpkg")


def test_memory_layers_give_the_same_samples_as_the_files(job, checked):
    pits, road = (
        each.materialize(QgsFeatureRequest()) for each in (points(job), QgsVectorLayer(str(job / "road.geojson")))
    )
    from_memory, from_files = checked(Chosen(pits), Chosen(road)), checked(Chosen(points(job)))
    assert len(from_memory) == PITS
    for column in ("route", "chainage", "offset", "depth", "pi", "cbr", "status"):
        assert [row[column] for row in from_memory.values()] == [row[column] for row in from_files.values()]


def test_a_filter_and_a_selection_are_respected_in_a_table_with_no_geometry(job, checked):
    table = QgsVectorLayer(str(job / "pits.csv"), "pits")
    assert table.setSubsetString("sample_id IN ('TP1', 'TP2', 'TP4')")
    table.selectByExpression("sample_id <> 'TP2'")
    assert list(checked(Chosen(table))) == ["TP1", "TP2", "TP4"]
    assert list(checked(Chosen(table, table.selectedFeatureIds()))) == ["TP1", "TP4"]


def test_unsaved_edits_and_virtual_fields_are_respected(job, tmp_path, checked):
    layer = save(points(job), tmp_path / "pits.gpkg", "pits")
    layer.addExpressionField("21.5", QgsField("moisture", QVariant.Double))
    layer.startEditing()
    layer.changeAttributeValue(2, layer.fields().indexOf("cbr"), 2.5)
    layer.deleteFeature(3)
    layer.translateFeature(2, 10, -25)
    rows = checked(Chosen(layer))
    layer.rollBack()

    assert "TP2" not in rows
    seen = [float(rows["TP1"][column]) for column in ("cbr", "moisture", "x", "y", "chainage", "offset")]
    assert seen == pytest.approx([2.5, 21.5, EAST + 115, NORTH - 20, 115, 20])


def test_a_layer_whose_file_has_gone_is_named(tmp_path):
    with pytest.raises(PluginError, match="The layer Pits is unavailable"):
        Job("check", [Chosen(QgsVectorLayer(str(tmp_path / "gone.shp"), "Pits"))], None, {})
