"""A small warehouse to publish from, without dbt."""

import os
from contextlib import contextmanager
from dataclasses import replace
from pathlib import Path

import duckdb
import pytest

from weir.publish import content_hash
from weir.publish.files.parquet import scan
from weir.publish.files.store import FileStore
from weir.publish.mart import Mart
from weir.publish.publisher import Outcome, publish, rollback
from weir.publish.releases import current_release, list_releases
from weir.text.names import identifier

FACTS = Mart("facts", "facts", ["id", "dt", "amount"], "dt", None)
PEOPLE = Mart("people", "people", ["id", "name"], None, None)
SETUP = """
    create table facts (id int, dt date, amount decimal(12, 2));
    insert into facts values (1, '2024-01-01', 1.5), (2, '2024-01-02', 2.5), (3, null, 3.5);
    create table people as select 1 as id, 'Ada' as name, 'ada@example.com' as email;
"""


def stamped(first: str, second: str) -> Mart:
    return replace(FACTS, stamps={"2024-01-01": first, "2024-01-02": second})


class Site:
    """A warehouse and its published folder."""

    def __init__(self, published: Path) -> None:
        self.published = published
        self.current = published / "current"
        self.database = published / "marts.duckdb"
        self.connection = duckdb.connect().execute(SETUP)
        self.sql = self.connection.execute
        self.store = FileStore(published, self.connection)

    def publish(self, *marts: Mart, keep: int = 10, grace: float = 0) -> Outcome:
        return publish(self.store, list(marts or (FACTS, PEOPLE)), {"run": "a"}, keep, grace=grace)

    def rollback(self, id: str | None = None) -> Outcome:
        """Without the warehouse."""
        return rollback(FileStore(self.published), id)

    def publish_a_change(self, keep: int = 10) -> Outcome:
        self.sql("update facts set amount = amount + 1 where id = 1")
        return self.publish(keep=keep)

    def read(self, query: str) -> list[tuple[object, ...]]:
        with duckdb.connect(self.database, read_only=True) as reader:
            return reader.execute(query).fetchall()

    def ids(self) -> list[int]:
        return [int(release.id) for release in list_releases(self.published)]

    def assert_shows(self, *marts: Mart) -> None:
        """Both outputs hold exactly the marts' rows, column order and types."""
        release = current_release(self.published)
        assert release is not None
        for mart in marts or (FACTS, PEOPLE):
            source = f"(select {', '.join(map(identifier, mart.columns))} from {mart.relation})"
            table = release.tables[mart.name]
            parquet = scan(release.folder, table)
            for query in (
                "select columns(*)::varchar from {} order by all",
                "select column_name, column_type from (describe from {})",
            ):
                expected = self.rows(query.format(source))
                assert self.read(query.format(identifier(mart.name))) == expected
                assert self.rows(query.format(parquet)) == expected
            assert content_hash(self.connection, parquet) == table.hash

    def rows(self, query: str) -> list[tuple[object, ...]]:
        return self.sql(query).fetchall()


@contextmanager
def interrupted(renames, counts):
    """Stop what runs inside at a rename, after so many of those that `counts` picks by their source and target."""
    done = []

    def rename(source, target):
        if counts(Path(source), Path(target)):
            if len(done) == renames:
                raise KeyboardInterrupt
            done.append(source)
        os.replace(source, target)  # noqa: PTH105
        return Path(target)

    with pytest.MonkeyPatch.context() as patch, pytest.raises(KeyboardInterrupt):
        patch.setattr(Path, "rename", rename)
        patch.setattr(Path, "replace", rename)
        yield
