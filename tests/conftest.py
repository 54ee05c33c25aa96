import os
from pathlib import Path

import pytest
from hypothesis import settings

settings.register_profile("quick", derandomize=True, deadline=None, max_examples=50, database=None)
settings.load_profile("quick")


@pytest.fixture(scope="session")
def real_data():
    """The folder of real files, which are not part of the project."""
    folder = os.environ.get("CBR_GIS_DATA")
    if not folder:
        pytest.skip("CBR_GIS_DATA is not set")
    return Path(folder)
