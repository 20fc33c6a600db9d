"""The events that a webhook has acknowledged and no pull has taken, numbered from 1 in an SQLite file."""

import sqlite3
from collections.abc import Iterator
from threading import Lock

from weir.contracts import Contract
from weir.state.files import sync
from weir.state.home import Home

SETUP = """
    pragma journal_mode = wal;
    pragma synchronous = full;
    pragma secure_delete = on;
    create table if not exists events (number integer primary key autoincrement, body blob not null);
    create table if not exists spool as select hex(randomblob(8)) as id;
"""


class Spool:
    def __init__(self, home: Home, contract: Contract) -> None:
        folder = home.root / "webhooks"
        folder.mkdir(mode=0o700, parents=True, exist_ok=True)
        files = [folder / f"{name}.sqlite" for name in (contract.feed, contract.settings.renamed_from) if name]
        self.file = next((file for file in files if file.exists()), files[0])
        is_new, self._lock = not self.file.exists(), Lock()
        self._connection = sqlite3.connect(self.file, timeout=30, isolation_level=None, check_same_thread=False)
        self._connection.executescript(SETUP)
        [(self.id,)] = self._connection.execute("select id from spool")
        sync(*[folder, home.root] * is_new)

    def add(self, body: bytes) -> None:
        """It is on disk when this returns."""
        with self._lock:
            self._connection.execute("insert into events (body) values (?)", [body])

    def extent(self) -> tuple[int, int]:
        """The number of the first event that is here, and of the next to come."""
        query = "select (select min(number) from events), coalesce((select seq from sqlite_sequence), 0) + 1"
        [(first, end)] = self._connection.execute(query)
        return first or end, end

    def between(self, first: int, end: int) -> Iterator[tuple[int, bytes]]:
        return self._connection.execute(
            "select * from events where number >= ? and number < ? order by 1", [first, end]
        )

    def drop_before(self, end: int) -> None:
        self._connection.execute("delete from events where number < ?", [end])

    def close(self) -> None:
        with self._lock:
            self._connection.close()
