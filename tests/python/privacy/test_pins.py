"""A pinned release loses a column that has become personal, and nothing else."""

from dataclasses import replace

import pytest

from publishing import FACTS, Site, interrupted
from weir.publish import content_hash
from weir.publish.files.parquet import scan
from weir.publish.mart import Mart
from weir.publish.publisher import publish
from weir.publish.releases import find_pinned, pin

OPEN = Mart("people", "people", ["id", "name", "email"])
CLOSED = replace(OPEN, columns=["id", "name"], personal=["email"])


@pytest.fixture
def site(tmp_path):
    """Two pinned releases and the current one, which share the file of `people`."""
    site = Site(tmp_path / "published")
    for number in (1, 2, 3):
        site.sql("update facts set amount = ? where id = 1", [number])
        site.publish(FACTS, OPEN)
    pin(site.published, "1", "first")
    pin(site.published, "2", "second")
    assert emails(site) == 3
    return site


def emails(site):
    return sum("ada@" in str(site.rows(f"from '{file}'")) for file in site.published.rglob("*.parquet"))


def pinned(site, name):
    release = find_pinned(site.published, name)
    assert not release.damaged_files()
    scans = {table.name: scan(release.folder, table) for table in release.tables.values()}
    assert all(content_hash(site.connection, scans[table.name]) == table.hash for table in release.tables.values())
    return {table: site.rows(f"select columns(*)::varchar from {query} order by all") for table, query in scans.items()}


def test_the_column_leaves_each_pin_once_and_on_record(site):
    before = pinned(site, "first")
    assert site.publish(FACTS, CLOSED).withdrawn == {"first": ["people.email"], "second": ["people.email"]}
    assert pinned(site, "first") == before | {"people": [("1", "Ada")]}
    assert list(find_pinned(site.published, "first").provenance["withdrawn"]) == ["people.email"]
    assert emails(site) == 0 and site.publish(FACTS, CLOSED).withdrawn == {}
    site.rollback("1")
    assert site.read("from people") == [(1, "Ada")] and b"ada@" not in site.database.read_bytes()


def test_a_personal_date_leaves_the_names_of_folders_and_a_table_with_nothing_left_goes(site):
    site.publish(
        Mart("facts", "facts", ["id", "amount"], personal=["dt"]),
        Mart("people", "(select 1 as n)", ["n"], personal=OPEN.columns),
    )
    assert pinned(site, "second") == {"facts": [("1", "2.00"), ("2", "2.50"), ("3", "3.50")]}
    assert not list(site.published.rglob("dt=*"))


def test_an_altered_file_is_not_vouched_for(site):
    release = find_pinned(site.published, "first")
    for file in ("people/data.parquet", "facts/dt=2024-01-01/data.parquet"):
        altered = bytes(reversed((release.folder / file).read_bytes()))
        (release.folder / file).unlink()
        (release.folder / file).write_bytes(altered)
    assert site.publish(FACTS, CLOSED).withdrawn["first"] == ["people.email", "people.id", "people.name"]
    assert find_pinned(site.published, "first").damaged_files() == {"facts/dt=2024-01-01/data.parquet"}


def test_a_pin_keeps_a_column_that_was_cleared_and_is_dropped_later(tmp_path):
    site = Site(tmp_path)
    publish(site.store, [CLOSED], {}, marks={"stg": ["email"]})
    pin(tmp_path, "1", "study")
    for marts in ([CLOSED, FACTS], [FACTS]):
        assert publish(site.store, marts, {}, marks={"stg": ["email", "phone"]}).withdrawn == {}
    assert pinned(site, "study") == {"people": [("1", "Ada")]}


@pytest.mark.parametrize("renames", range(3))
def test_the_next_publish_finishes_one_that_stopped_at_any_rename(site, renames):
    with interrupted(renames, lambda source, target: "000001" in (source.stem, target.stem)):
        site.publish(FACTS, CLOSED)
    assert site.publish(FACTS, CLOSED).withdrawn["first"] == ["people.email"]
    assert pinned(site, "first")["people"] == [("1", "Ada")] and emails(site) == 0
    assert sorted(path.name for path in site.published.glob("releases/*")) == ["000001", "000002", "000004"]
