"""The start of a build: check the contracts, land the inbox, and find the models that an edit outdates."""

from dataclasses import dataclass, field

from duckdb import DuckDBPyConnection as Connection

from weir.build import code
from weir.contracts import Contract, load_contracts
from weir.dbt.invocation import Invocation
from weir.dbt.package import check_link
from weir.errors import WeirError
from weir.ingest.landing import raw
from weir.ingest.landing.deliveries import land
from weir.ingest.landing.inbox import Survey
from weir.state import idle, warehouse
from weir.state.home import Home


@dataclass
class Build:
    """What the start of a build learns and its end needs. After a failed start, some is still empty."""

    invocation: Invocation
    home: Home
    number: int | None = None
    problem: str | None = None
    contracts: list[Contract] = field(default_factory=list)
    inbox: Survey = field(default_factory=Survey)
    own_code: dict[str, str] = field(default_factory=dict)
    changed_code: dict[str, str] = field(default_factory=dict)
    watch: idle.Watch | None = None


def start(connection: Connection, build: Build) -> list[str]:
    """Give the incremental models to drop."""
    invocation = build.invocation
    check_link(invocation.project)
    warehouse.create(connection)
    flag = next((name for name in ("empty", "sample") if name in invocation.parameters), None)
    if flag and warehouse.value(connection, "select count(*) from raw._deliveries"):
        raise WeirError(
            f"--{flag} would cut down the tables in {build.home.warehouse}, so nothing was run. "
            f"Try it on a scratch folder: WEIR_HOME=scratch dbt {invocation.command} --{flag}"
        )
    if invocation.command not in ("build", "run"):
        return []

    idle.forget(build.home)
    build.watch = idle.watch(build.home, invocation.code_paths, invocation.environment, invocation.started_at)
    build.number = number = warehouse.value(connection, "select coalesce(max(run_number), 0) + 1 from audit.runs")
    run = [number, invocation.id, invocation.started_at]
    connection.execute("insert into audit.runs (run_number, run_id, started_at) values (?, ?, ?)", run)
    try:
        build.contracts = load_contracts(invocation.graph)
        warehouse.store_contracts(connection, build.contracts)
        for contract in build.contracts:
            raw.create(connection, contract.relations["raw"])
        if not flag:
            build.inbox = land(connection, build.home.inbox, build.contracts, invocation.project, number)
    except (WeirError, OSError) as error:
        build.problem = str(error)
        raise

    build.own_code = code.own_code(invocation, build.contracts)
    build.changed_code = code.plan(connection, invocation, build.own_code)
    return [name for name in build.changed_code if code.is_built_in_parts(invocation.graph["nodes"][name])]
