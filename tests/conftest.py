import os
from pathlib import Path

import pytest
from hypothesis import settings

import cbr_gis
from cbr_gis.cli.bundle import bundled
from tests.jobs import small_job

settings.register_profile("quick", derandomize=True, deadline=None, max_examples=50, database=None)
settings.load_profile("quick")


@pytest.fixture(scope="session")
def real_data():
    """The folder of real files, which are not part of the project."""
    folder = os.environ.get("CBR_GIS_DATA")
    if not folder:
        pytest.skip("CBR_GIS_DATA is not set")
    return Path(folder)


@pytest.fixture(scope="session")
def demo_map():
    """The simulated 30 km road."""
    folder = bundled("sample_data")
    samples = [folder / name for name in ("samples.csv", "logs.csv", "borrow_areas.csv")]
    return cbr_gis.map_corridor(samples, folder / "alignment.geojson", settings=folder / "settings.toml")


@pytest.fixture(scope="session")
def small_map():
    """A simulated 4 km road with weak clay from 1+500 to 2+100."""
    return cbr_gis.map_corridor(*small_job(), treatment=["3=600", "5=300"], next_tests=5)
