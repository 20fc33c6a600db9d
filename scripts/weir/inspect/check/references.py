"""Copy into the scratch warehouse the little that a verdict needs from the real one."""

import re
from collections.abc import Mapping
from contextlib import suppress
from pathlib import Path
from typing import Any

import duckdb
from duckdb import DuckDBPyConnection as Connection

from weir.contracts import Contract
from weir.contracts.loading import Graph, tests_of
from weir.contracts.patterns import match
from weir.contracts.rules import rule_of
from weir.dbt.scratch import Scratch
from weir.errors import WeirError
from weir.state import warehouse
from weir.state.files import checksum
from weir.state.migrations import migrate
from weir.text.names import identifier

HISTORY = "history"


def borrow(place: Scratch, contract: Contract, graph: Graph, path: str) -> dict[str, str]:
    """Say what cannot be checked, by the id of its test.

    A reader's lock keeps a build from starting, so the real warehouse is open only if needed, and briefly.
    """
    references = {
        test["unique_id"]: (test, graph["nodes"].get(name) or graph["sources"][name])
        for test in tests_of(contract, graph)
        if test["test_metadata"]["name"] == "relationships"
        for name in test["depends_on"]["nodes"]
        if name != test["attached_node"]
    }
    wanted = {
        name: f"whether {rule_of(test).column} is in {parent['name']}" for name, (test, parent) in references.items()
    }
    real = place.target.home.warehouse
    if _depends_on_history(contract, path) and real.exists():
        wanted[HISTORY] = f"whether {path} was delivered before, which would hold this file"
    if not wanted or not real.exists():
        return {name: f"{what}, as nothing has been built yet" for name, what in wanted.items()}

    fields = " ".join(test["test_metadata"]["kwargs"]["field"] for test, _ in references.values())
    with warehouse.connect(place.home.warehouse) as copy:
        migrate(copy)
        try:
            connection = warehouse.connect(real, read_only=True)
        except WeirError:
            return {name: f"{what}, as the warehouse is in use or cannot be opened" for name, what in wanted.items()}
        with connection:
            if wanted.pop(HISTORY, None):
                _copy_history(connection, copy, path, place.home.inbox / path)
            missing = [name for name, (_, parent) in references.items() if not _copy(connection, copy, parent, fields)]
    return {name: f"{wanted[name]}, as the warehouse does not hold that yet" for name in missing}


def _depends_on_history(contract: Contract, path: str) -> bool:
    settings = contract.settings
    matched = match(settings.files, path.partition("/")[2])
    is_settled = settings.key or settings.when_overwritten or settings.extract == "full"
    return bool(matched and not matched.batch_date and not is_settled)


def _copy(connection: Connection, copy: Connection, parent: Mapping[str, Any], fields: str) -> bool:
    """Copy only the columns that are referred to."""
    schema = identifier(parent["schema"])
    table = f"{schema}.{identifier(parent.get('alias') or parent['identifier'])}"
    try:
        names = connection.sql(f"from {table}").columns
        columns = [identifier(name) for name in names if re.search(rf"\b{re.escape(name)}\b", fields, re.IGNORECASE)]
        members = connection.sql(f"select distinct {', '.join(columns)} from {table}").to_arrow_table()
    except duckdb.Error:
        return False
    copy.register("members", members)
    if (
        warehouse.has_table(connection, fates := f"weir_state.{parent.get('alias')}__fates")
        and "_at" in connection.table(fates).columns
    ):
        gone = f"select {', '.join(columns)}, _fate, _at, _last_arrival from {fates} where _fate = 'deleted'"
        with suppress(duckdb.BinderException):  # The reference is not to its key, so no deletion is asked about.
            copy.register("gone", connection.sql(gone).to_arrow_table())
            # The file is later than every deletion.
            copy.execute(f"create or replace table {fates} as select * replace (0 as _last_arrival) from gone")
    copy.execute(f"create schema if not exists {schema}; create or replace table {table} as from members")
    return True


def _copy_history(connection: Connection, copy: Connection, path: str, file: Path) -> None:
    """Log the other bytes that were accepted at this path. Their rows stay behind, so a decision keeps them in."""
    if not warehouse.has_table(connection, "audit.deliveries"):
        return
    query = """
        select * from raw._deliveries
        where delivery_id in (select delivery_id from audit.deliveries where path = ? and status = 'accepted')
    """
    earlier: Any = connection.sql(query, params=[path]).to_arrow_table()
    if checksum(file, or_empty=True) not in earlier["sha256"].to_pylist():
        # The real warehouse lacks the newest columns until its next build.
        copy.register("earlier", earlier).execute("insert into raw._deliveries by name from earlier")
        copy.execute("insert into raw._decisions select 1, path, sha256, 'accept', '', landed_at from raw._deliveries")
