"""The feeds that a project already has, and the values of their keys. It takes neither dbt nor a build."""

from collections.abc import Iterator
from contextlib import suppress
from dataclasses import dataclass
from pathlib import Path

import duckdb
from duckdb import DuckDBPyConnection as Connection

from weir.contracts import Contract
from weir.contracts.loading import checked_contract
from weir.contracts.schema import Column, meta_of
from weir.dbt.layout import folders, read_yaml
from weir.dbt.macros import Macros
from weir.errors import WeirError
from weir.ingest import readers
from weir.ingest.landing import inbox, raw
from weir.ingest.landing.settings import Readers
from weir.state import warehouse
from weir.state.files import walk
from weir.state.home import Home
from weir.text.names import fold, identifier


@dataclass(frozen=True)
class Parents:
    project: Path
    home: Home
    child: str
    """The feed that is being added."""

    def contracts(self) -> Iterator[Contract]:
        """Leaves out those that the child may not refer to, and those that only dbt can read."""
        files = sorted(Path(file) for folder in folders(self.project, "model-paths") for file in walk(folder))
        contents = [read_yaml(file) for file in files if file.suffix in (".yml", ".yaml")]
        models = {model.get("name"): model for content in contents for model in content.get("models") or []}
        sources = [source for content in contents for source in content.get("sources") or []]
        for table in (
            table for source in sources if source.get("name") == "raw" for table in source.get("tables") or []
        ):
            model = models.get(f"stg_{table.get('name')}")
            if model and (model | (model.get("config") or {})).get("access") != "private":
                with suppress(WeirError):
                    yield checked_contract(table["name"], "", meta_of(table), model.get("columns") or [])

    def load(self, connection: Connection, weir: Macros, contract: Contract, columns: list[Column]) -> None:
        """Fill the table `members` with these columns and `_delivery_id`: as staged, or else from the inbox."""
        connection.execute("drop table if exists members; drop table if exists delivered")
        try:
            self._from_staging(connection, contract, columns)
        except (WeirError, duckdb.Error):
            self._from_inbox(connection, weir, contract, columns)

    def _from_staging(self, connection: Connection, contract: Contract, columns: list[Column]) -> None:
        with warehouse.open_built(self.home) as built:
            staging = warehouse.built_contract(built, contract.feed).relations["staging"]
            rows = built.sql(f"select _delivery_id, {', '.join(identifier(c.name) for c in columns)} from {staging}")
            connection.register("staged", rows.__arrow_c_stream__())
            connection.execute("create table members as from staged").unregister("staged")

    def _from_inbox(self, connection: Connection, weir: Macros, contract: Contract, columns: list[Column]) -> None:
        raw.create(connection, "delivered")
        reading = Readers(contract, self.project)
        for number, arrival in enumerate(inbox.survey(self.home.inbox, [contract]).arrivals):
            with suppress(readers.UnreadableError), arrival.file.on_disk() as file:
                raw.append(connection, "delivered", {number: readers.read(file, reading.of(arrival.path).settings)})
        headers, values = {fold(name): identifier(name) for name in connection.table("delivered").columns}, []
        for column in columns:
            names = map(fold, (column.name, *column.settings.aliases))
            spelling = contract.settings.written() | column.settings.written()
            text = weir.first_of([headers[name] for name in names if name in headers])
            value = weir.read_value(
                f"({weir.clean_text(text, column.data_type, spelling)})", column.data_type, spelling
            )
            values.append(f"{value} as {identifier(column.name)}")
        connection.execute(f"create table members as select _delivery_id, {', '.join(values)} from delivered")
