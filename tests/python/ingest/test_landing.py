"""Files that land together do not share their fate."""

import json

import duckdb
import pytest

from harness import Project
from weir.contracts import load_contracts
from weir.ingest import readers
from weir.ingest.landing import deliveries
from weir.ingest.readers import limits
from weir.state.home import Home

pytestmark = pytest.mark.xdist_group("landing")


@pytest.fixture(scope="module")
def built(tmp_path_factory):
    project = Project.empty(tmp_path_factory.mktemp("landing"))
    project.add_feed("a", {"id": "integer", "amount": "integer"})
    project.build()
    return project, load_contracts(json.loads((project.root / "target/manifest.json").read_text()))


@pytest.fixture
def land(built, tmp_path):
    """Lands the files in a copy of the empty warehouse, and gives the paths that were left for later."""
    project, contracts = built
    (tmp_path / "warehouse.duckdb").write_bytes((project.home / "warehouse.duckdb").read_bytes())
    (tmp_path / "inbox/a").mkdir(parents=True)

    def land(*contents):
        for day, content in enumerate(contents, 1):
            (tmp_path / f"inbox/a/2024-01-0{day}.csv").write_text(content)
        return deliveries.land(connection, Home(tmp_path / "warehouse.duckdb"), contracts, project.root, 2).unfinished

    with duckdb.connect(tmp_path / "warehouse.duckdb") as connection:
        land.rows = lambda query: connection.execute(query).fetchall()
        yield land


LANDED = """
    select day(batch_date), _record_number, id, amount
    from raw.a left join raw._deliveries on _delivery_id = delivery_id order by all
"""


@pytest.mark.parametrize("load_bytes", [1, 30, 10_000])
def test_a_file_refused_halfway_leaves_nothing_and_its_neighbours_land(land, monkeypatch, load_bytes):
    monkeypatch.setattr(deliveries, "LOAD_BYTES", load_bytes)
    monkeypatch.setattr(limits, "BATCH_BYTES", 64)
    broken = "id,amount,extra\n" + "7,7,7\n" * 100 + '8,"8\n'
    assert land("id,amount\n1,10\n2,20\n", "amount,id\n30,3\n", broken, "id,amount\n", "ID\n4\n") == []

    assert land.rows(LANDED) == [(1, 1, "1", "10"), (1, 2, "2", "20"), (2, 1, "3", "30"), (5, 1, "4", None)]
    log = land.rows("""
        select records, refusal is not null, string_agg(header order by position)
        from raw._deliveries left join raw._headers using (delivery_id) group by path, records, refusal order by path
    """)
    assert log == [
        (2, False, "id,amount"),
        (1, False, "amount,id"),
        (0, True, None),
        (0, False, "id,amount"),
        (1, False, "ID"),
    ]
    assert "extra" not in [name for name, *_ in land.rows("describe raw.a")]


def test_a_file_that_changes_while_it_is_read_is_left_for_later(land, monkeypatch):
    read = readers.read

    def read_as_the_sender_appends(path, settings):
        yield from read(path, settings)
        if path.stem.endswith("02"):
            path.write_text("id,amount\n2,2\n3,3\n")

    with monkeypatch.context() as patch:
        patch.setattr(readers, "read", read_as_the_sender_appends)
        assert land("id,amount\n1,1\n", "id,amount\n2,2\n") == ["a/2024-01-02.csv"]
    assert land.rows(LANDED) == [(1, 1, "1", "1")]
    assert land() == []
    assert land.rows(LANDED) == [(1, 1, "1", "1"), (2, 1, "2", "2"), (2, 2, "3", "3")]
