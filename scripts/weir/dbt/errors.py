"""Reword an error from the database before dbt prints it, logs it or stores it in run_results.json."""

from collections.abc import Callable, Iterator
from contextlib import contextmanager
from typing import Any

from dbt.adapters.factory import get_adapter_by_type
from dbt_common.events.contextvars import get_node_info
from dbt_common.exceptions import DbtRuntimeError

from weir.contracts.schema import Graph

Reword = Callable[[str, str, str | None, Graph], str | None]
"""From an error, its SQL, the id of the running node and the graph: the words to use instead, if any."""


class RewordedError(Exception):
    """Not one of dbt's, so that the adapter rolls back as it would have."""


def reword_errors(adapter: Any, reword: Reword) -> None:
    """For every adapter of this class, from now on."""
    manager = adapter.ConnectionManager
    if "weir_rewords" in vars(manager):
        return
    handler, execute, submit = manager.exception_handler, manager.execute, adapter.submit_python_job

    @contextmanager
    def reworded(sql: str, as_error: type[Exception]) -> Iterator[None]:
        try:
            yield
        except Exception as error:
            running: Any = get_adapter_by_type(manager.TYPE)
            graph = getattr(running.get_macro_resolver(), "flat_graph", None)
            message = getattr(error, "msg", None) if isinstance(error, DbtRuntimeError) else None
            if graph and (words := reword(message or str(error), sql, get_node_info().get("unique_id"), graph)):
                raise as_error(words) from None  # dbt logs the traceback, with every cause.
            raise

    @contextmanager
    def exception_handler(self: Any, sql: str, *rest: Any, **named: Any) -> Iterator[None]:
        with handler(self, sql, *rest, **named), reworded(sql, RewordedError):
            yield

    def execute_and_fetch(self: Any, sql: str, *rest: Any, **named: Any) -> Any:
        """Rows are fetched outside the handler, and a late one can fail."""
        with reworded(sql, DbtRuntimeError):
            return execute(self, sql, *rest, **named)

    def submit_python_job(self: Any, *rest: Any, **named: Any) -> Any:
        with reworded("", DbtRuntimeError):
            return submit(self, *rest, **named)

    manager.exception_handler, manager.execute, manager.weir_rewords = exception_handler, execute_and_fetch, True
    adapter.submit_python_job = submit_python_job
