"""`dbt build` on Trino, with the functions that the macros reach through `call_plugin`."""

import json
from collections.abc import Sequence
from contextlib import chdir, suppress
from typing import Any

import duckdb
from dbt.adapters.trino import TrinoAdapter
from dbt.cli.main import dbtRunner

from weir.build.finish import finish
from weir.build.start import Build, start
from weir.dbt.invocation import Graph, current_invocation
from weir.dbt.project import Target, find_project
from weir.engines.base import Engine
from weir.engines.trino import shipping
from weir.engines.trino.mirror import mirror
from weir.engines.trino.raw_files import Store
from weir.engines.trino.session import Trino, connect, listed
from weir.engines.trino.store import TrinoStore
from weir.errors import WeirError
from weir.state import warehouse
from weir.state.home import Home
from weir.text.names import identifier

CUT_OFF = "The build was cut off before its audit was written, most likely by Trino. Run it again: weir run"


class Hooks:
    def __init__(self, engine: Engine, trino: Trino, store: Store, home: Home) -> None:
        self.engine, self.connection, self.trino = engine, engine.connection, trino
        self.store, self.home = store, home
        self.unfinished: Build | None = None
        self.runs: dict[str, int | None] = {}

    def call(self, function: str, request: str) -> str:
        if function == "weir_runs":
            return json.dumps(self.runs)
        functions = {"weir_start": self.start, "weir_finish": self.finish}
        try:
            return json.dumps(functions[function](json.loads(request)))
        except (WeirError, OSError, duckdb.IOException) as error:
            return json.dumps({"problem": str(error)})

    def start(self, request: Any) -> dict[str, Any]:
        build = self.unfinished = Build(current_invocation(set(request["selected"]), "trino"), self.home)
        try:
            outdated = start(self.connection, build)
            drop_leftovers(self.trino, build.invocation.graph)
            shipping.ship(self.connection, self.trino, self.store, build.contracts)
        except (WeirError, OSError) as error:
            build.problem = str(error)
            raise
        green = "select coalesce(max(run_number), 0) from audit.runs where outcome in ('published', 'unchanged')"
        self.runs = {"current": build.number, "verified": warehouse.value(self.connection, green)}
        return {"outdated": outdated}

    def finish(self, request: Any) -> dict[str, Any]:
        if build := self.unfinished:
            if not build.problem and "empty" not in build.invocation.parameters:
                mirror(self.connection, self.trino, build.invocation.graph)
            self.unfinished = None
            try:
                finish(self.engine, build, request["results"])
            finally:
                shipping.ship_logs(self.connection, self.store)
        return {}

    def record_failure(self) -> None:
        """The audit is written in Trino, so the end hook fails when Trino does. `weir status` must still tell."""
        if self.unfinished:
            self.unfinished.problem = self.unfinished.problem or CUT_OFF
            with suppress(WeirError):
                self.finish({"results": []})
            raise WeirError("Nothing was published. See why: weir status")


def drop_leftovers(trino: Trino, graph: Graph) -> None:
    """dbt's temporary tables are lasting ones here. One that an interrupted build left would fail every later build."""
    schemas = {node["schema"].lower() for node in graph["nodes"].values()}
    leftovers = f"""
        select replace(table_type, 'BASE '), table_schema, table_name from information_schema.tables
        where table_schema in {listed(schemas)} and regexp_like(table_name, '__dbt_tmp$')
    """
    for kind, schema, name in trino.rows(leftovers):
        trino.rows(f"drop {kind} {identifier(schema)}.{identifier(name)}")


def build(target: Target, options: Sequence[str]) -> int:
    """Give dbt's exit code. The local warehouse stays open throughout, which keeps a second build out."""
    project, home = find_project(), target.home
    home.root.mkdir(parents=True, exist_ok=True)
    with chdir(project), warehouse.connect(home.warehouse, {"autoinstall_known_extensions": False}) as connection:
        connection.execute("set TimeZone = 'UTC'")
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

        hooks = Hooks(Engine(connection, releases), trino, store, home)
        TrinoAdapter.call_weir = staticmethod(hooks.call)
        TrinoAdapter._available_ |= {"call_weir"}
        outcome = dbtRunner().invoke(["build", "--project-dir", str(project), *options])
        hooks.record_failure()
    if outcome.exception and not hasattr(outcome.exception, "msg"):
        raise WeirError(f"dbt stopped: {outcome.exception}")
    return 2 if outcome.exception else int(not outcome.success)
