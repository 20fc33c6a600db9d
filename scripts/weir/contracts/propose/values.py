"""One column's distinct values, and how the value macros read them."""

from collections.abc import Mapping
from typing import Any

from weir.contracts.propose.batches import Batch, Row
from weir.dbt.macros import Macros

Spelling = Mapping[str, Any]


class Values:
    """`seen` names a table of them, which the column shares with its batch. No table is ever changed.

    A value is `text` in a varchar column and `bare` in any other, where more markers are null.
    `is_formula` says that it was written as ="007".
    """

    def __init__(self, batch: Batch, weir: Macros, header: str, nulls: list[str] | None) -> None:
        self.batch, self.weir, self.position = batch, weir, batch.headers.index(header)
        text, bare = (weir.clean_text("original", kind, {"nulls": nulls}) for kind in ("varchar", "bigint"))
        self.seen = batch.table(f"""
            select position, {text} as text, {bare} as bare, ltrim(original) like '="%' as is_formula, rows
            from (select position, original, count(*) as rows from {batch.cells} group by all)
        """)
        self.present = self.count("bare is not null")
        self.few = min(max(self.present // 20, 1), 1000) if self.present >= 5 else 0
        """How many rows may misfit before a type is no longer worth suggesting."""

    def rows(self, columns: str, source: str) -> list[Row]:
        return self.batch.rows(f"select position, {columns} from {source}", self.position)

    def ask(self, aggregate: str, source: str) -> Any:
        """None if the column has no rows there."""
        rows = self.rows(aggregate, f"{source} group by position")
        return rows[0][0] if rows else None

    def count(self, condition: str, table: str | None = None) -> int:
        return int(self.ask("sum(rows)", f"{table or self.seen} where {condition}") or 0)

    def count_few(self, condition: str, table: str) -> int:
        """Counting stops once there are more than a few."""
        found = f"(select position, rows from {table} where {condition} {self.batch.limit(self.few + 1)})"
        return min(self.count("true", found), self.few + 1)

    def matching(self, pattern: str) -> int:
        return self.count(self.weir.fully_matches("bare", pattern))

    def differ_by_trailing_zeros(self) -> bool:
        """Whether one file has both of 2.5 and 2.50, which no program that writes numbers does."""
        if not self.matching("[0-9]+[.][0-9]+0"):
            return False
        texts = f"select distinct position, _delivery_id, trim(original) as text from {self.batch.cells}"
        fractions = f"({texts}) where regexp_full_match(text, '[0-9]+[.][0-9]+')"
        return bool(self.ask("count(*) > count(distinct (_delivery_id, rtrim(text, '0')))", fractions))

    def are_padded_unevenly(self) -> bool:
        """Whether one file has the likes of 1.10 and 1.2. A program that pads numbers with zeros pads them all."""
        if self.matching("[0-9]{1,3}([.][0-9]{1,2})?") < self.present or not self.matching("[0-9]+[.][1-9]0"):
            return False
        has_both = "bool_or(trim(original) like '%._0') and bool_or(trim(original) like '%._')"
        return (True,) in self.rows(has_both, f"{self.batch.cells} group by position, _delivery_id")

    def drop_nanoseconds(self) -> bool:
        """Read times to the microsecond from now on. Gives whether any was finer."""
        if has_any := bool(self.matching(".*:[0-9]{2}[.,][0-9]{6}0*[1-9].*")):
            self._replace(f"{self.weir.to_the_microsecond('bare')} as bare")
        return has_any

    def drop(self, condition: str) -> None:
        """Take these values for null from now on."""
        self._replace(", ".join(f"if({condition}, null, {name}) as {name}" for name in ("text", "bare")))
        self.present = self.count("bare is not null")

    def _replace(self, columns: str) -> None:
        self.seen = self.batch.table(f"select * replace ({columns}) from {self.seen}")

    def read(self, data_type: str, spelling: Spelling) -> str:
        return str(self.weir.read_value("bare", data_type, spelling))

    def misfits(self, data_type: str, spelling: Spelling) -> int:
        """The rows that this type would quarantine."""
        return self.count_few(f"bare is not null and {self.read(data_type, spelling)} is null", self.seen)

    def distinct(self, expression: str, enough: int) -> dict[str, int]:
        """An expression's values, or enough of them, with their numbers of rows."""
        groups = f"{self.seen} group by position, value having value is not null {self.batch.limit(enough)}"
        return dict(self.rows(f"{expression} as value, sum(rows)", groups))
