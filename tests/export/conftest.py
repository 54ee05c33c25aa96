from dataclasses import replace

import pytest

from cbr_gis.chainage import notation_named
from tests.export import awkward_job, designed_job


@pytest.fixture(scope="session")
def awkward_map(tmp_path_factory):
    """Two routes on a local grid, with an equation, a gap, high fill and names that look like markup."""
    return awkward_job.awkward_map(tmp_path_factory.mktemp("awkward"))


@pytest.fixture(scope="session")
def designed_map(tmp_path_factory):
    """Two strips with logs, levels, borrow areas and decisions, and volumes that are known by hand."""
    return designed_job.designed_map(tmp_path_factory.mktemp("designed"))


@pytest.fixture(scope="session")
def map_in_feet(designed_map):
    """The same, as it is shown on a job that is stationed in feet."""
    return replace(designed_map, notation=notation_named("us-station"))
