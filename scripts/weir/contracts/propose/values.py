"""One column's distinct values, and how the value macros read them."""

from collections.abc import Mapping
from typing import Any

from duckdb import DuckDBPyConnection as Connection

from weir.dbt.macros import Macros
from weir.state import warehouse
from weir.text.names import identifier

Spelling = Mapping[str, Any]


class Values:
    """Fills the table `seen`, so one is in use at a time.

    A value is `text` in a varchar column and `bare` in any other, where more markers are null.
    `is_formula` says that it was written as ="007".
    """

    def __init__(self, connection: Connection, weir: Macros, header: str, nulls: list[str] | None) -> None:
        self.connection, self.weir, self.header = connection, weir, header
        text, bare = (weir.clean_text("original", kind, {"nulls": nulls}) for kind in ("varchar", "bigint"))
        connection.execute(f"""
            create or replace table seen as
            select {text} as text, {bare} as bare, ltrim(original) like '="%' as is_formula, rows
            from (select {identifier(header)} as original, count(*) as rows from landed group by 1)
        """)
        self.present = self.count("bare is not null")
        self.few = min(max(self.present // 20, 1), 1000) if self.present >= 5 else 0
        """How many rows may misfit before a type is no longer worth suggesting."""

    def ask(self, query: str) -> Any:
        return warehouse.value(self.connection, query)

    def count(self, condition: str) -> int:
        return int(self.ask(f"select coalesce(sum(rows), 0) from seen where {condition}"))

    def matching(self, pattern: str) -> int:
        return self.count(self.weir.fully_matches("bare", pattern))

    def differ_by_trailing_zeros(self) -> bool:
        """Whether one file has both of 2.5 and 2.50, which no program that writes numbers does."""
        if not self.matching("[0-9]+[.][0-9]+0"):
            return False
        texts = f"select distinct _delivery_id, trim({identifier(self.header)}) as text from landed"
        query = f"""
            select count(*) > count(distinct (_delivery_id, rtrim(text, '0'))) from ({texts})
            where regexp_full_match(text, '[0-9]+[.][0-9]+')
        """
        return bool(self.ask(query))

    def are_padded_unevenly(self) -> bool:
        """Whether one file has the likes of 1.10 and 1.2. A program that pads numbers with zeros pads them all."""
        if self.matching("[0-9]{1,3}([.][0-9]{1,2})?") < self.present or not self.matching("[0-9]+[.][1-9]0"):
            return False
        text = f"trim({identifier(self.header)})"
        query = f"""
            select 1 from landed group by _delivery_id
            having bool_or({text} like '%._0') and bool_or({text} like '%._')
        """
        return bool(self.connection.execute(query).fetchall())

    def drop_nanoseconds(self) -> bool:
        """Read times to the microsecond from now on. Gives whether any was finer."""
        if has_any := bool(self.matching(".*:[0-9]{2}[.,][0-9]{6}0*[1-9].*")):
            self.connection.execute(f"update seen set bare = {self.weir.to_the_microsecond('bare')}")
        return has_any

    def drop_codes(self, spelling: Spelling) -> None:
        """Take the `missing` codes of a spelling for null from now on."""
        is_code = self.weir.is_missing_code("bare", spelling)
        self.connection.execute(f"update seen set text = null, bare = null where {is_code}")
        self.present = self.count("bare is not null")

    def read(self, data_type: str, spelling: Spelling) -> str:
        return str(self.weir.read_value("bare", data_type, spelling))

    def misfits(self, data_type: str, spelling: Spelling) -> int:
        """The rows that this type would quarantine. Counting stops once there are more than a few."""
        unread = f"select rows from seen where bare is not null and {self.read(data_type, spelling)} is null"
        return min(int(self.ask(f"select coalesce(sum(rows), 0) from ({unread} limit {self.few + 1})")), self.few + 1)

    def distinct(self, expression: str, limit: int) -> dict[str, int]:
        """Some of an expression's values, with their numbers of rows."""
        query = (
            f"select {expression} as value, sum(rows) from seen group by value having value is not null limit {limit}"
        )
        return dict(self.connection.execute(query).fetchall())
