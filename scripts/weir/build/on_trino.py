"""`dbt build` on Trino, which has no plugins, so dbt runs in this process."""

from collections.abc import Sequence
from contextlib import chdir
from typing import Any

from dbt.adapters.trino import TrinoAdapter
from dbt.cli.main import dbtRunner
from duckdb import DuckDBPyConnection as Connection

from weir.build.finish import finish
from weir.build.hooks import Hooks
from weir.build.start import Build
from weir.contracts.schema import Graph
from weir.dbt.command import places
from weir.dbt.errors import reword_errors
from weir.dbt.invocation import lend
from weir.dbt.project import Target, find_project
from weir.engines.base import Engine
from weir.engines.trino import shipping
from weir.engines.trino.mirror import mirror
from weir.engines.trino.raw_files import Store
from weir.engines.trino.session import Trino, connect, listed
from weir.engines.trino.store import TrinoStore
from weir.errors import WeirError
from weir.privacy.errors import reworded
from weir.state import warehouse
from weir.state.home import Home
from weir.text.names import identifier

CUT_OFF = "The build was cut off before its audit was written, most likely by Trino. Run it again: weir run"


class TrinoHooks(Hooks):
    adapter = "trino"

    def __init__(self, home: Home, connection: Connection, releases: TrinoStore, raw_files: Store) -> None:
        super().__init__(home, connection.cursor)
        self.releases, self.trino, self.raw_files = releases, releases.trino, raw_files

    def prepare(self, connection: Connection, build: Build) -> None:
        drop_leftovers(self.trino, build.invocation.graph)
        shipping.ship(connection, self.trino, self.raw_files, build.contracts)

    def conclude(self, connection: Connection, build: Build, results: list[dict[str, Any]]) -> None:
        if not build.problem and "empty" not in build.invocation.parameters:
            mirror(connection, self.trino, build.invocation.graph)
        self.build = None
        try:
            finish(Engine(connection, self.releases), build, results)
        finally:
            shipping.ship_logs(connection, self.raw_files)


def drop_leftovers(trino: Trino, graph: Graph) -> None:
    """dbt's temporary tables are lasting ones here. One that an interrupted build left would fail every later build."""
    schemas = {node["schema"].lower() for node in graph["nodes"].values()}
    leftovers = f"""
        select replace(table_type, 'BASE '), table_schema, table_name from information_schema.tables
        where table_schema in {listed(schemas)} and regexp_like(table_name, '__dbt_tmp$')
    """
    for kind, schema, name in trino.rows(leftovers):
        trino.rows(f"drop {kind} {identifier(schema)}.{identifier(name)}")


def run(target: Target, arguments: Sequence[str]) -> int:
    """Give dbt's exit code. The local warehouse stays open throughout, which keeps a second build out."""
    project, home = find_project(), target.home
    arguments = [*arguments, *places()]
    home.root.mkdir(parents=True, exist_ok=True)
    with chdir(project), warehouse.connect(home.warehouse) as connection:
        trino = connect(target)
        catalogs = {name for (name,) in trino.rows("show catalogs")}
        if lacking := {trino.catalog, trino.raw_catalog} - catalogs:
            raise WeirError(
                f"Trino has no catalog {min(lacking)}. weir needs the Iceberg catalog {trino.catalog} and the Hive "
                f"catalog {trino.raw_catalog}. Add them, or set WEIR_TRINO_CATALOG."
            )
        store = Store(trino.settings.get("weir_raw_location") or str(home.root / "landed"))
        shipping.claim(connection, trino, store)
        releases = TrinoStore(home.published, trino)
        releases.mend()

        reword_errors(TrinoAdapter, reworded)
        lend(TrinoAdapter, hooks := TrinoHooks(home, connection, releases, store))
        outcome = dbtRunner().invoke(arguments)
        if hooks.build:  # The audit is written in Trino, so the last hook fails when Trino does.
            hooks.build.problem = hooks.build.problem or CUT_OFF
            hooks.finish([])
            raise WeirError("Nothing was published. See why: weir status")
    if outcome.exception and not hasattr(outcome.exception, "msg"):
        raise WeirError(f"dbt stopped: {outcome.exception}")
    return 2 if outcome.exception else int(not outcome.success)
