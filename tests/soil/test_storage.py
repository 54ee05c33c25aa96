import json
import pickle
import subprocess
import sys
import zipfile

import numpy as np
import pytest

from cbr_gis import InputError, SoilModel, load_model, save_model
from cbr_gis.settings import METHODS
from cbr_gis.soil import storage
from tests.jobs import soils

TABLE = soils(np.linspace(0, 1, 70))


@pytest.fixture(scope="module")
def saved(tmp_path_factory):
    path = tmp_path_factory.mktemp("model") / "soil.cbrmodel"
    save_model(SoilModel().fit(TABLE), path)
    return path


@pytest.mark.parametrize("method", [*METHODS, "nchrp"])
def test_same_predictions_after_loading(method, tmp_path):
    model = SoilModel(method).fit(TABLE)
    save_model(model, tmp_path / "m.cbrmodel")
    new = soils(np.linspace(-0.2, 1.4, 15), seed=5)
    assert (
        load_model(tmp_path / "m.cbrmodel")
        .predict_distribution(new)
        .table(5)
        .equals(model.predict_distribution(new).table(5))
    )


def test_a_corrected_model_keeps_its_base(saved, tmp_path):
    model = SoilModel("gpr", base=load_model(saved)).fit(soils(np.linspace(0, 1, 6), seed=3))
    save_model(model, tmp_path / "m.cbrmodel")
    assert load_model(tmp_path / "m.cbrmodel").predict(TABLE).tolist() == model.predict(TABLE).tolist()


def test_same_bytes_for_the_same_model(saved, tmp_path):
    save_model(SoilModel().fit(TABLE), tmp_path / "again.cbrmodel")
    assert (tmp_path / "again.cbrmodel").read_bytes() == saved.read_bytes()


def test_predicting_needs_no_learning_algorithm(saved):
    code = (
        "import sys, pandas, cbr_gis; cbr_gis.load_model(sys.argv[1]).predict(pandas.DataFrame({'pi': [9]}));"
        "sys.exit(any(name in sys.modules for name in ('ngboost', 'sklearn.tree')))"
    )
    assert subprocess.run([sys.executable, "-c", code, saved]).returncode == 0


def test_a_pickle_is_never_loaded(saved, tmp_path):
    class Trap:
        def __reduce__(self):
            return open, (str(tmp_path / "sprung"), "w")

    (tmp_path / "bare.cbrmodel").write_bytes(pickle.dumps(Trap()))
    with (tmp_path / "inside.cbrmodel").open("wb") as file:
        np.savez(file, **dict(np.load(saved)) | {"a0": np.array([Trap()], object)})
    for name in ("bare", "inside"):
        with pytest.raises(InputError, match="not a soil model"):
            load_model(tmp_path / f"{name}.cbrmodel")
    assert not (tmp_path / "sprung").exists()


@pytest.mark.parametrize("share", [0, 0.1, 0.5, 0.99])
def test_a_truncated_file_is_refused(saved, tmp_path, share):
    data = saved.read_bytes()
    (tmp_path / "cut.cbrmodel").write_bytes(data[: int(share * len(data))])
    with pytest.raises(InputError, match=r"cut\.cbrmodel is not a soil model"):
        load_model(tmp_path / "cut.cbrmodel")


def test_a_newer_format_asks_for_an_upgrade(tmp_path):
    with (tmp_path / "new.cbrmodel").open("wb") as file:
        np.savez(file, header=np.frombuffer(json.dumps({"format_version": 99}).encode(), np.uint8))
    with pytest.raises(InputError, match="Upgrade"):
        load_model(tmp_path / "new.cbrmodel")


def test_an_oversized_archive_is_refused(tmp_path, monkeypatch):
    monkeypatch.setattr(storage, "MAX_BYTES", 10**6)
    with zipfile.ZipFile(tmp_path / "big.cbrmodel", "w", zipfile.ZIP_DEFLATED) as archive:
        archive.writestr("header.npy", bytes(2 * 10**6))
    with pytest.raises(InputError, match="unpacks to more than"):
        load_model(tmp_path / "big.cbrmodel")
