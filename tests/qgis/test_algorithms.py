"""The Processing algorithms, from Python, a model and qgis_process."""

import csv
import os
import shutil
import subprocess
from pathlib import Path

import pytest
from cbr_corridor import inputs
from cbr_corridor.description import COMMANDS, SETTINGS
from driving import PITS, numbers
from qgis.core import (
    QgsApplication,
    QgsCoordinateReferenceSystem,
    QgsProcessingContext,
    QgsProcessingFeatureSourceDefinition,
    QgsProcessingFeedback,
    QgsProcessingModelAlgorithm,
    QgsProcessingModelChildAlgorithm,
    QgsProcessingModelChildParameterSource,
    QgsProject,
    QgsVectorLayer,
)

pytestmark = pytest.mark.usefixtures("plugin")


def algorithm(name):
    return QgsApplication.processingRegistry().createAlgorithmById(f"cbr_gis:{name}")


def run(what, **parameters):
    """The outputs, or the log if it failed."""
    what = algorithm(what) if isinstance(what, str) else what
    context, feedback = QgsProcessingContext(), QgsProcessingFeedback()
    context.setProject(QgsProject.instance())
    parameters = {name: str(value) if isinstance(value, Path) else value for name, value in parameters.items()}
    accepted, reason = what.checkParameterValues(parameters, context)
    assert accepted, reason
    outputs, succeeded = what.run(parameters, context, feedback)
    return outputs if succeeded else feedback.textLog()


def rows(path):
    with Path(path).open(encoding="utf-8-sig") as file:
        return list(csv.DictReader(file))


@pytest.mark.parametrize("command", COMMANDS)
def test_every_setting_of_every_command_is_a_parameter_with_help(command):
    made = algorithm(command)
    assert COMMANDS[command]["help"] in made.shortHelpString()
    for name in COMMANDS[command]["settings"]:
        assert made.parameterDefinition(name.upper()).description().startswith(SETTINGS[name]["label"])
        assert made.parameterDefinition(name.upper()).help()


def test_each_kind_of_parameter_reaches_the_engine(job, tmp_path, monkeypatch):
    given = []
    monkeypatch.setattr(
        inputs, "run_engine", lambda arguments, _: given.extend(arguments) or {"summary": [], "outputs": {}}
    )
    ags = tmp_path / "site.ags"
    ags.write_text('"GROUP","PROJ"\n')
    run(
        "map",
        SAMPLES=[str(ags), str(job / "pits.csv")],
        MORE_SAMPLES=[str(job / "more.xlsx")],
        ALIGNMENT=job / "road.geojson",
        OUTPUT=tmp_path,
        COLUMN="cbr=CBR, soaked\n\nll=",
        SAMPLES_CRS=QgsCoordinateReferenceSystem("EPSG:4326"),
        CRS="local",
        REVERSE=True,
        DEPTH="0.3:2",
        METHOD="gpr",
        THRESHOLD=2.125,
        STEP=10,
        COVARIATE=[str(job / "geology.tif")],
        NEXT_TESTS=0,
        ONLY=["gpkg", "pdf"],
    )
    assert given == [
        *(
            "map",
            f"--alignment={job / 'road.geojson'}",
            f"--out={tmp_path}",
            "--column=cbr=CBR, soaked",
            "--column=ll=",
        ),
        *("--samples-crs=EPSG:4326", "--crs=local", "--reverse", "--depth=0.3:2", "--method=gpr", "--threshold=2.125"),
        *(f"--covariate={job / 'geology.tif'}", "--next-tests=0", "--only=gpkg", "--only=pdf"),
        *(str(ags), str(job / "pits.csv"), str(job / "more.xlsx")),
    ]


def test_qgis_process_gives_the_numbers_of_the_command_line(job, pytestconfig):
    # Debian's wrapper adds a flag that the program rejects.
    beside = Path(QgsApplication.prefixPath(), "bin")
    program = shutil.which("qgis_process.bin", path=beside) or shutil.which("qgis_process", path=beside)
    environment = {**os.environ, "QGIS_CUSTOM_CONFIG_PATH": str(pytestconfig.qgis_home), "LC_ALL": "C.UTF-8"}
    environment["PATH"] = f"{beside}:{os.environ['PATH']}"  # Debian's QGIS takes the first Python on PATH for its own.
    out = job / "sortie numéro 2"
    parameters = [f"SAMPLES={job / 'pits.csv'}", f"ALIGNMENT={job / 'road.geojson'}", f"OUTPUT={out}", "ONLY=gpkg,html"]
    for arguments in (["plugins", "enable", "cbr_corridor"], ["run", "cbr_gis:map", "--", *parameters]):
        done = subprocess.run([program, *arguments], env=environment, capture_output=True, text=True)
    assert done.returncode == 0, done.stdout + done.stderr
    assert numbers(out / "corridor.gpkg") == numbers(job / "out" / "corridor.gpkg")
    assert (out / "map.html").exists()


def test_check_respects_selected_features_only(job, tmp_path, project):
    layer = project.addMapLayer(QgsVectorLayer(str(job / "pits.csv"), "pits"))
    layer.selectByExpression("sample_id IN ('TP7', 'TP8')")
    outputs = run("check", SAMPLES=QgsProcessingFeatureSourceDefinition(layer.id(), True), OUTPUT=tmp_path / "a.csv")
    assert [row["sample_id"] for row in rows(outputs["OUTPUT"])] == ["TP7", "TP8"]


def test_a_model_trains_and_then_predicts(job, tmp_path):
    source = QgsProcessingModelChildParameterSource
    model = QgsProcessingModelAlgorithm("soil")
    steps = {
        "train": {"OUTPUT": source.fromStaticValue(str(tmp_path / "soil.cbrmodel"))},
        "predict": {"MODEL": source.fromChildOutput("train", "OUTPUT")},
    }
    for name, sources in steps.items():
        child = QgsProcessingModelChildAlgorithm(f"cbr_gis:{name}")
        child.setChildId(name)
        for parameter, value in {**sources, "SAMPLES": source.fromStaticValue(str(job / "pits.csv"))}.items():
            child.addParameterSources(parameter, [value])
        model.addChildAlgorithm(child)
    predicted = rows(run(model)["CHILD_RESULTS"]["predict"]["OUTPUT"])
    assert len(predicted) == PITS
    assert float(predicted[18]["cbr_p50"]) < 5 < float(predicted[0]["cbr_p50"])


def test_map_replaces_the_group_and_gives_layers_to_models(job, result, desktop, project):
    desktop.show_result(result)
    layers = project.count()
    files = {"SAMPLES": job / "pits.csv", "ALIGNMENT": job / "road.geojson", "OUTPUT": result.parent}
    outputs = run("map", **files, THRESHOLD=7, ONLY=["gpkg"])
    assert (project.count(), desktop.results.corridor.run["threshold"]) == (layers, 7)
    assert QgsVectorLayer(outputs["PROFILE"]).featureCount() == 300
    assert not desktop.dock.results_tab.buttons["pdf"].isEnabled()

    assert "--depth is '3:1'" in run("map", **files, DEPTH="3:1")
    assert (project.count(), desktop.results.corridor.run["threshold"]) == (layers, 7)


def test_compare_lists_the_lengths_that_changed(job, result, tmp_path):
    files = {"SAMPLES": job / "pits.csv", "ALIGNMENT": job / "road.geojson", "OUTPUT": tmp_path / "new"}
    (tmp_path / "decided.toml").write_text(
        'format_version = 1\n[[adopt]]\nfrom = "0+000"\nto = "0+600"\ncbr = 2.5\nreason = "Flooding"\n'
    )
    new = run("map", **files, DECISIONS=tmp_path / "decided.toml", ONLY=["gpkg"], SHOW=False)["GPKG"]
    first = rows(run("compare", OLD=result, NEW=new, OUTPUT=tmp_path / "changes.csv")["OUTPUT"])[0]
    assert (float(first["chainage_from"]), float(first["design_cbr_new"])) == (0, 2.5)


def test_the_study_writes_its_report(job, tmp_path):
    outputs = run("study", SAMPLES=job / "pits.csv", OUTPUT=tmp_path, QUICK=True, TUNING_TIME=0)
    assert outputs["HTML"] == str(tmp_path / "report.html")
    assert "blend" in {row["method"] for row in rows(tmp_path / "metrics.csv")}


def test_with_no_engine_an_algorithm_says_how_to_get_one(stand_in):
    stand_in("").unlink()
    ready, reason = algorithm("map").canExecute()
    assert not ready
    assert "Set up the engine" in reason
