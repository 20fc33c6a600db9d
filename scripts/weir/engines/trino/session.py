"""A connection to Trino, made from the dbt profile just as dbt-trino makes its own."""

import os
from collections.abc import Callable, Iterable
from concurrent.futures import ThreadPoolExecutor
from dataclasses import dataclass
from typing import Any

from dbt.adapters.contracts.connection import Connection
from dbt.adapters.trino.connections import TrinoConnectionManager, TrinoCredentialsFactory
from dbt.config.renderer import ProfileRenderer
from dbt_common.context import set_invocation_context
from trino.exceptions import Error, HttpError, TrinoQueryError

from weir.dbt.project import Target
from weir.errors import WeirError
from weir.publish.manifest import Column
from weir.publish.store import Item, QueryError, Result
from weir.text.names import literal


@dataclass(frozen=True)
class Trino:
    handle: Any
    catalog: str
    """The Iceberg catalog, which unqualified names are in."""
    settings: dict[str, Any]
    """The profile's output, rendered."""

    @property
    def raw_catalog(self) -> str:
        """The Hive catalog, which reads the landed Parquet. The `function_schema` macro names it too."""
        return f"{self.catalog}_raw"

    def query(self, sql: str) -> tuple[list[Column], list[list[Any]]]:
        try:
            cursor = self.handle.cursor().execute(sql)
            rows = cursor.fetchall()
        except TrinoQueryError as error:
            # Its message may quote a personal value.
            raise QueryError(
                f"Trino failed query {error.query_id} with {error.error_name}; its log says why."
            ) from None
        except (Error, HttpError, OSError) as error:
            place = f"{self.settings['host']}:{self.settings['port']}"
            raise WeirError(f"Cannot use Trino at {place}: {error}\nCheck the target with: dbt debug") from None
        return [Column(column.name, column.type_code) for column in cursor.description or []], rows

    def rows(self, sql: str) -> list[list[Any]]:
        return self.query(sql)[1]

    def tables(self, *schemas: str) -> set[str]:
        """Tables and views, as `schema.name`."""
        query = (
            f"select table_schema, table_name from information_schema.tables where table_schema in {listed(schemas)}"
        )
        return {f"{schema}.{name}" for schema, name in self.rows(query)}

    def each(self, function: Callable[[Item], Result], items: Iterable[Item]) -> list[Result]:
        """A small statement's time is mostly spent waiting, so run as many at once as dbt does."""
        with ThreadPoolExecutor(self.settings.get("threads", 1)) as pool:
            return list(pool.map(function, items))


def connect(target: Target) -> Trino:
    set_invocation_context(os.environ)
    settings = TrinoCredentialsFactory.translate_aliases(ProfileRenderer({}).render_data(target.output))
    credentials = TrinoCredentialsFactory.from_dict({"cert": True} | settings)
    if isinstance(credentials.cert, str):
        # Requests prefers this variable to the authority that a client names, dbt's included.
        os.environ["REQUESTS_CA_BUNDLE"] = credentials.cert
    opened = TrinoConnectionManager.open(Connection("trino", "weir", credentials))  # type: ignore[arg-type]
    return Trino(opened.handle.handle, credentials.database, settings)


def listed(texts: Iterable[str]) -> str:
    return f"({', '.join(map(literal, sorted(texts)))})"
