import os

import pytest
from access import Access
from cluster import NO_CLOUD_LOOKUPS, Cluster, free_port

os.environ |= NO_CLOUD_LOOKUPS


@pytest.fixture(scope="session")
def access(tmp_path_factory):
    with Access(tmp_path_factory.mktemp("access")) as access:
        yield access


@pytest.fixture(scope="session")
def running(tmp_path_factory, access):
    with Cluster(tmp_path_factory.mktemp("trino"), free_port(), access.settings()) as cluster:
        yield cluster


@pytest.fixture(scope="module")
def cluster(running):
    """Each module starts from empty catalogs."""
    running.empty()
    return running
