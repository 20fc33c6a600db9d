import pytest

from publishing import Site


@pytest.fixture
def site(tmp_path):
    return Site(tmp_path / "it's [a] *" / "dt=1999-01-01" / "id=7" / "published")
