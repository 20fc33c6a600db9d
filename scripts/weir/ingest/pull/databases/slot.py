"""What PostgreSQL keeps for a feed: a publication of its table, and a replication slot. Both have one name."""

from collections.abc import Generator, Iterator
from contextlib import contextmanager, suppress
from dataclasses import dataclass
from typing import Any

import psycopg
from psycopg.rows import namedtuple_row
from psycopg.sql import SQL, Identifier

from weir.contracts.pull.databases import Cdc
from weir.errors import WeirError
from weir.ingest.pull.databases.postgres import Connection, connected, table_name
from weir.ingest.pull.outlet import TIMEOUT_SECONDS
from weir.state.files import digest

TABLE = """
    select
        oid,
        relkind = 'r' and relpersistence = 'p' and not exists (select from pg_inherits where inhparent = class.oid)
            as is_plain,
        array(
            select attname::text from pg_index
            inner join pg_attribute on attrelid = indrelid and attnum = any(indkey[:indnkeyatts - 1])
            where indrelid = class.oid and indimmediate and indisvalid and relreplident <> 'n'
                and case relreplident when 'i' then indisreplident else indisprimary end
            order by array_position(indkey, attnum)
        ) as key,
        array(select attname::text from sent order by attnum) as names,
        -- These change the rows, and send no change. A new file on disk means a TRUNCATE or a rewrite.
        array[
            relfilenode::text,
            (select string_agg(concat_ws(' ', attnum, atttypid, atttypmod), ',' order by attnum) from sent),
            (select string_agg(enumlabel, ',' order by pg_enum.oid) from pg_enum, sent where enumtypid = atttypid),
            (select string_agg(concat_ws(' ', pub.xmin, member.oid), ',') from pg_publication as pub
                left join pg_publication_rel as member on prpubid = pub.oid and prrelid = class.oid
                where pubname = %(slot)s)
        ] as form
    from pg_class as class
    where oid = %(table)s::regclass
"""
SENT = """
    with sent as (
        select * from pg_attribute
        where attrelid = %(table)s::regclass and attnum > 0 and not attisdropped and attgenerated = ''
    )
"""
PUBLICATION = """
    select
        pubinsert and pubupdate and pubdelete and pubtruncate as is_whole,
        array(
            select format('%%I.%%I', schemaname, tablename)::regclass::oid from pg_publication_tables
            where pubname = pub.pubname
        ) as tables,
        to_regclass(%(table)s)::oid as wanted,
        -- As JSON, because servers before version 15 lack these columns.
        exists (
            select from pg_publication_rel as member, to_jsonb(member) as given
            where prpubid = pub.oid and coalesce(given ->> 'prqual', given ->> 'prattrs') is not null
        ) as is_filtered
    from pg_publication as pub
    where pubname = %(slot)s
"""
STATE = """
    select
        (confirmed_flush_lsn - '0/0')::bigint as confirmed,
        coalesce(pg_current_wal_lsn() - restart_lsn, 0)::bigint as held,
        wal_status = 'lost' as is_lost,
        coalesce(database = current_database() and plugin = 'pgoutput', false) as is_ours
    from pg_replication_slots
    where slot_name = %(slot)s
"""
PEEK = """
    copy (
        select data
        from pg_logical_slot_peek_binary_changes({0}, {1}, {2}, 'proto_version', '1', 'publication_names', {0})
    ) to stdout (format binary)
"""


@dataclass(frozen=True)
class Shape:
    oid: int
    key: list[str]
    names: list[str]
    """Generated columns are left out, as no change has them."""
    form: str
    """A hash of all that must stay as it is, for the changes to tell the whole story."""


@dataclass
class Slot:
    connection: Connection
    source: Cdc

    def lock(self) -> None:
        """Until the connection ends, no other home moves a slot of this name."""
        self.connection.execute(f"set lock_timeout = '{TIMEOUT_SECONDS}s'")
        self._ask("select pg_advisory_lock(hashtext('weir'), hashtext(%(slot)s))")

    def shape(self) -> Shape:
        found, table = self._ask(SENT + TABLE), self.source.table
        if not found.is_plain:
            raise WeirError(f"{table} is a view, is unlogged, or has partitions or children. Pull it with type: sql.")
        if not found.key:
            raise WeirError(
                f"{table} has no primary key that PostgreSQL can replicate by, so publishing it would make its updates "
                "fail. Give it one that is not deferrable, with the default replica identity, or use type: sql."
            )
        server = self._ask("select system_identifier from pg_control_system()")
        return Shape(found.oid, found.key, found.names, digest([server, found]))

    def publish(self) -> None:
        """Only for a table that has a `shape`."""
        if self._ask("select current_setting('wal_level')")[0] != "logical":
            raise WeirError("The server keeps no changes. Set wal_level = logical there, and restart it.")
        found, name = self._ask(PUBLICATION), self.source.slot
        if not found or not found.tables:
            verb = "alter publication {} add table {}" if found else "create publication {} for table {}"
            statement = SQL(verb).format(Identifier(name), table_name(self.source.table))
            try:
                self.connection.execute(statement)
            except psycopg.errors.InsufficientPrivilege:
                raise WeirError(f"Ask the table's owner to run: {statement.as_string(self.connection)}") from None
            found = self._ask(PUBLICATION)
        if found.wanted not in found.tables or found.is_filtered or not found.is_whole:
            raise WeirError(
                f"The publication {name} does not have all the changes of {self.source.table}. "
                "Drop it, or give slot another name."
            )

    def unpublish(self) -> None:
        """One that somebody else made, or that has other tables, stays."""
        if (found := self._ask(PUBLICATION)) and set(found.tables) <= {found.wanted}:
            with suppress(psycopg.errors.InsufficientPrivilege):
                self.connection.execute(SQL("drop publication {}").format(Identifier(self.source.slot)))

    def state(self) -> Any:
        """None if there is no such slot."""
        if (found := self._ask(STATE)) and not found.is_ours:
            raise WeirError(f"The server has a slot {self.source.slot} for something else. Give slot another name.")
        return found

    def end_of_log(self) -> int:
        return int(self._ask("select pg_current_wal_flush_lsn() - '0/0'")[0])

    def peek(self, up_to: int, count: int) -> Generator[bytes]:
        """Messages in whole transactions, until there are `count` or more. The slot stays where it is."""
        with self.connection.cursor().copy(SQL(PEEK).format(self.source.slot, _lsn(up_to), count)) as copy:
            copy.set_types(["bytea"])
            yield from (bytes(message) for (message,) in copy.rows())

    def advance(self, to: int) -> None:
        self.connection.execute("select pg_replication_slot_advance(%s, %s)", [self.source.slot, _lsn(to)])

    def drop(self) -> None:
        if self.state():
            self._ask("select pg_drop_replication_slot(%(slot)s)")

    @contextmanager
    def made_anew(self) -> Iterator[tuple[int, str]]:
        """Yields where it starts, and the name of the snapshot that has just what came before."""
        with connected(self.source, replication="database") as sender:
            # Making it waits for the transactions that are writing.
            sender.execute(f"set lock_timeout = '{TIMEOUT_SECONDS}s'")
            if self.state():
                sender.execute(SQL("DROP_REPLICATION_SLOT {} WAIT").format(Identifier(self.source.slot)))
            making = SQL("CREATE_REPLICATION_SLOT {} LOGICAL pgoutput EXPORT_SNAPSHOT")
            try:
                [(_, start, snapshot, _)] = sender.execute(making.format(Identifier(self.source.slot)))
            except psycopg.errors.LockNotAvailable:
                raise WeirError("A snapshot waits for open transactions, and one has not ended. Pull again.") from None
            try:
                high, low = start.split("/")
                yield int(high, 16) << 32 | int(low, 16), snapshot
            except Exception:
                with suppress(psycopg.Error):
                    self.drop()
                raise

    def _ask(self, query: str) -> Any:
        names = {"slot": self.source.slot, "table": table_name(self.source.table).as_string(self.connection)}
        return self.connection.cursor(row_factory=namedtuple_row).execute(query, names).fetchone()


def _lsn(number: int) -> str:
    return f"{number >> 32:X}/{number & 0xFFFFFFFF:X}"
