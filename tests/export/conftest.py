import pytest

from tests.export import awkward_job


@pytest.fixture(scope="session")
def awkward_map(tmp_path_factory):
    """Two routes on a local grid, with an equation, a gap, high fill and names that look like markup."""
    return awkward_job.awkward_map(tmp_path_factory.mktemp("awkward"))
