"""Deliver a file to a scratch inbox, and let dbt build that feed's three models there."""

import re
from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import dataclass
from pathlib import Path
from typing import Any

from duckdb import DuckDBPyConnection as Connection

from weir.contracts import Contract, load_contracts
from weir.contracts.loading import find_contract, tests_of
from weir.contracts.patterns import match
from weir.contracts.rules import rule_of
from weir.dbt.scratch import Scratch, scratch
from weir.errors import WeirError
from weir.ingest.landing.inbox import UNFINISHED, find_sidecar
from weir.inspect.check.references import borrow
from weir.state import warehouse


@dataclass(frozen=True)
class Trial:
    connection: Connection
    """To the scratch warehouse, in which the file is the last delivery."""
    contract: Contract
    is_picked_up: bool
    unchecked: list[str]
    repeated: list[str]
    """The columns whose `unique` test fails on this file alone."""


@contextmanager
def tried(feed: str, file: Path) -> Iterator[Trial]:
    with scratch() as place:
        manifest = place.parse()
        graph = manifest.flat_graph
        contract = find_contract(load_contracts(graph), feed)
        fitting = _fitting_name(contract, file)
        name = fitting or UNFINISHED.sub("", file.name)
        _deliver(place, contract, file, name)

        unchecked = borrow(place, contract, graph, f"{feed}/{name}")
        notes = list(unchecked.values())
        matched = match(contract.settings.files, name)
        if not (matched and matched.batch_date):
            notes += [
                f"whether {rule.column} is near the file's date, as its name gives none"
                for rule in contract.rules
                if rule.test.removeprefix("weir.") == "near_batch_date"
            ]

        source = next(node for node in manifest.sources.values() if node.relation_name == contract.relations["raw"])
        source.config.meta["files"] = [*contract.settings.files, "*"]
        unique = [test for test in tests_of(contract, graph) if test["test_metadata"]["name"] == "unique"]
        results = _build(place, manifest, contract, set(unchecked), unique)
        failed = {result.node.unique_id for result in results if result.status == "fail"}
        repeated = [str(rule_of(test).column) for test in unique if test["unique_id"] in failed]
        with warehouse.connect(place.home.warehouse) as connection:
            _require_verdict(connection, contract, results)
            connection.execute("set TimeZone = 'UTC'")
            yield Trial(connection, contract, fitting is not None, notes, repeated)


def _fitting_name(contract: Contract, file: Path) -> str | None:
    """The shortest end of the file's path that a build would land, since a pattern may name folders."""
    parts = file.absolute().parts
    names = ("/".join(parts[-count:]) for count in range(1, len(parts)))
    return next((name for name in names if match(contract.settings.files, name) and not UNFINISHED.search(name)), None)


def _deliver(place: Scratch, contract: Contract, file: Path, name: str) -> None:
    link = place.home.inbox / (contract.settings.folder or contract.feed) / name
    link.parent.mkdir(parents=True)
    link.symlink_to(file.absolute())
    if extension := contract.settings.control and contract.settings.control.sidecar:
        if name.endswith(extension):
            raise WeirError(f"{file} is a control file. Check the file that it describes, and it is read too.")
        if sidecar := find_sidecar(file, extension):
            link.with_name(link.name + extension).symlink_to(sidecar.absolute())


def _build(place: Scratch, manifest: Any, contract: Contract, left_out: set[str], tests: list[Any]) -> list[Any]:
    """The project's other hooks are left out too, since they could write anywhere."""
    for name, node in list(manifest.nodes.items()):
        is_hook = node.resource_type == "operation"
        if name in left_out or (is_hook and not re.search(r"weir\.(start|finish)_build", node.raw_code)):
            del manifest.nodes[name]
    manifest.build_flat_graph()
    models = [node for node in manifest.nodes.values() if node.relation_name in contract.relations.values()]
    names = [node.name for node in models] + [test["name"] for test in tests]
    return list(place.dbt("build", "--indirect-selection=empty", "--select", *names, manifest=manifest))


def _require_verdict(connection: Connection, contract: Contract, results: list[Any]) -> None:
    """The last hook fails on any held file, so its error counts only if the file was not judged."""
    judged = "select coalesce(max_by(status, delivery_id), 'pending') <> 'pending' from audit.deliveries"
    if warehouse.has_table(connection, "audit.deliveries") and warehouse.value(connection, judged):
        return
    cause = next((result.message for result in results if result.status == "error"), None)
    if cause is None:
        raise WeirError("The file was not landed. Check it again once it is fully written.")
    if contract.has_personal_columns and not re.search("(Binder|Catalog|Compilation|Parser) Error", cause):
        cause = "a rule raised an error on one of its values. The message is left out, as it may quote a personal one."
    raise WeirError(f"The contract in {contract.file} could not be run on this file: {cause}")
