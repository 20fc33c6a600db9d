"""A feed's rows by period, and the statistical tests' scores on them, by the same macros as a build."""

from collections.abc import Sequence
from dataclasses import dataclass
from datetime import date
from functools import cached_property
from types import SimpleNamespace
from typing import Any

from duckdb import DuckDBPyConnection as Connection

from weir.contracts.schema import Rule
from weir.contracts.strict import Record
from weir.dbt.macros import Macros, returns
from weir.state import warehouse


@dataclass(frozen=True)
class Score:
    """The highest that a test gave a column in a period. It is a finding if it reaches `z`."""

    rule: int
    """The test's place among those that were replayed."""
    name: str
    """As a contract's `calibration` has it: TEST or COLUMN.TEST."""
    period: date
    score: float
    z: float
    blocks: bool
    observed: float | None = None
    expected: float | None = None


@dataclass
class History:
    connection: Connection
    settings: Record
    columns: list[Record]
    """Each has a name, a data_type and its settings as `meta`. A proposed one also has the name it `landed_as`."""
    relations: dict[str, str]
    periods: Record
    """The arguments of `weir.profile`."""

    @cached_property
    def weir(self) -> Macros:
        """What would ask dbt's graph or adapter is answered here."""
        weir: Any = Macros(adapter={"get_columns_in_relation": self._columns_of}, dbt={"listagg": lambda *_: "null"})
        weir.relation_of = lambda _: "replay.profile"
        weir.side_table = lambda _, name: f"replay.{name}"
        weir.is_pending = lambda _: "true"
        weir.statistical_test = lambda test, _, **arguments: returns(arguments | {"test": test})
        return weir  # type: ignore[no-any-return]

    @cached_property
    def sizes(self) -> dict[date, int]:
        """The rows of each period, in order. This also makes the tables that the rest reads."""
        feed, run = self._monitored([]), self.connection.execute
        run("detach database if exists replay; attach ':memory:' as replay (read_write)")
        run(self.weir.plan_profile({}, "")["prepare"][0])
        run(f"create temporary view replayed as {self.weir.profiled_rows(feed)}")
        dated = f"select _period, count(*) from replayed where _period > {self.weir.no_period()} group by 1 order by 1"
        return dict(run(dated).fetchall())

    def declared(self, rule: Rule) -> Record:
        """The test's arguments, with their defaults."""
        test = getattr(self.weir, f"test_{rule.test.removeprefix('weir.')}")
        return dict(test(None, *[rule.column] * bool(rule.column), **rule.arguments))

    def scores(self, rules: Sequence[Rule], since: date) -> list[Score]:
        """Of every period from `since` on that could be judged, as if the feed had never been calibrated."""
        feed, recent = self._monitored(rules), f">= date '{since}'"
        self.connection.execute(f"delete from replay.sources where not period {recent}")
        rows = f"select * from replayed where _period {recent}"
        profile = self.weir.profile_query(feed, rows, "(select distinct period as part from replay.sources)")
        self.connection.execute(f"create or replace table replay.profile as {profile}")
        query = f"""
            select cast(check_name as integer) as rule, concat_ws('.', nullif(column_name, ''), test) as name, period,
                max(score) as score, cast(max(z) as double) as z, bool_or(severity = 'error') as blocks,
                arg_max(observed, score) as observed, arg_max(expected, score) as expected
            from ({self.weir.scores_query(feed)})
            where score is not null and not is_open
            group by all
            order by all
        """
        return [Score(**row) for row in warehouse.records(self.connection, query)]

    def _monitored(self, rules: Sequence[Rule]) -> Any:
        weir: Any = self.weir
        columns = {
            each["name"]: weir.contract_column(each | {"config": {"meta": {}}}, self.settings) for each in self.columns
        }
        tests = [
            {
                "name": str(place),
                "column_name": rule.column,
                "test_metadata": {"kwargs": rule.arguments},
                "config": {"severity": rule.severity, "meta": {"dimension": "", "weir_monitor": self.declared(rule)}},
            }
            for place, rule in enumerate(rules)
        ]
        weir.contract = lambda _: (
            self.relations
            | {
                "settings": self.settings | {"calibration": None},
                "key": weir.as_list(self.settings.get("key")),
                "columns": columns,
                "tests": tests,
                "models": {"profile": {"config": {"meta": {"weir_periods": self.periods}}}},
            }
        )
        return weir.monitored("")

    def _columns_of(self, relation: str) -> list[SimpleNamespace]:
        return [SimpleNamespace(name=name) for name in self.connection.sql(f"from {relation}").columns]
