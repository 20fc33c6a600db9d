import pytest
from cluster import Cluster, free_port


@pytest.fixture(scope="session")
def running(tmp_path_factory):
    with Cluster(tmp_path_factory.mktemp("trino"), free_port()) as cluster:
        yield cluster


@pytest.fixture(scope="module")
def cluster(running):
    """Each module starts from empty catalogs."""
    running.empty()
    return running
