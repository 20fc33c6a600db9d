"""Pull each feed that has a source. One that fails leaves word for the build, and stops no other."""

import importlib
import os
import re
import time
from collections.abc import Iterator
from contextlib import contextmanager
from types import ModuleType
from urllib.parse import quote, unquote

from weir.contracts import Contract
from weir.contracts.pull.source import Source
from weir.errors import WeirError
from weir.ingest.pull import discards, journal
from weir.ingest.pull.outlet import Outlet, UnavailableError
from weir.state import warehouse
from weir.state.files import write_atomically
from weir.state.home import Home
from weir.text.terminal import printable, some

WAITS = (1, 3)
"""The seconds before each further try."""


def outlets(home: Home, contracts: list[Contract]) -> list[Outlet]:
    """One for each of these feeds that has a source. The caller must be `alone` in the home."""
    pulled, landed, decided = [contract for contract in contracts if contract.settings.pull], {}, {}
    if pulled and home.on_trino:
        raise WeirError(f"{pulled[0].feed} has a pull setting, and pulling works on DuckDB only. Choose that target.")
    if pulled and home.warehouse.exists():
        with warehouse.connect(home.warehouse, read_only=True) as connection:
            landed, decided = journal.landed(connection), discards.latest(connection)
    found = []
    for contract in pulled:
        name = contract.feed if contract.feed in landed | decided else contract.settings.renamed_from or ""
        discard = decided.get(name, 0) if discards.is_mirror(contract) else 0
        found.append(Outlet(home, contract, landed.get(name, journal.Entry()), discard))
    return found


def pull(outlet: Outlet) -> str | None:
    """Give what went wrong, if anything did."""
    failure, source = outlet.journal.failure, outlet.contract.settings.pull
    assert source
    try:
        _with_retries(source, outlet)
    except WeirError as error:
        write_atomically(failure, problem := f"{outlet.contract.feed} could not be pulled. {error}")
        return problem
    if outlet.waiting:  # No fault of the source, but the next build must not pass for current.
        note = printable(f"{some(outlet.waiting)} changed again, and is pulled once its last version has been built.")
        outlet.notes.append(note)
        write_atomically(failure, f"{outlet.contract.feed} is behind its source: {note}")
    else:
        failure.unlink(missing_ok=True)
    return None


def reset(outlet: Outlet) -> None:
    """Let go of what the source keeps for weir, and forget the position."""
    source = outlet.contract.settings.pull
    assert source
    with plain_errors(source):
        if release := getattr(module_of(source), "reset", None):
            release(source, outlet)
    outlet.commit({})


def _with_retries(source: Source, outlet: Outlet) -> None:
    for wait in (*WAITS, None):
        outlet.waiting.clear()
        try:
            with plain_errors(source):
                module_of(source).pull(source, outlet)
            return
        except UnavailableError as error:
            if wait is None:
                raise WeirError(f"It was tried {len(WAITS) + 1} times. {error}") from None
            time.sleep(wait)
        finally:
            outlet.abandon()


def module_of(source: Source) -> ModuleType:
    return importlib.import_module(f"weir.ingest.pull.{source.type}")


@contextmanager
def plain_errors(source: Source) -> Iterator[None]:
    """Whatever a client raises becomes a message, with no secret in it."""
    try:
        yield
    except ModuleNotFoundError as error:
        extra = f"pip install '.[{source.extra()}]'"
        raise WeirError(f"It needs the package {error.name}. In a clone of weir, run: {extra}") from None
    except Exception as error:
        kind = UnavailableError if isinstance(error, UnavailableError | ConnectionError | TimeoutError) else WeirError
        text = str(error) if isinstance(error, WeirError) else f"{type(error).__name__}: {error}"
        raise kind(_without_secrets(source, text.strip())) from None


def _without_secrets(source: Source, text: str) -> str:
    for variable in (name for setting, name in source if setting.endswith("_env") and name):
        value = os.environ.get(variable, "")
        passwords = re.findall(r"://[^:/@]*:(.+)@", value) + re.findall(r"(?i)(?:password|pwd)=([^&; ]+)", value)
        spellings = {spell(each) for each in (value, *passwords) for spell in (str, quote, unquote)}
        for spelling in sorted(filter(None, spellings), key=len, reverse=True):
            text = text.replace(spelling, f"${variable}" if spelling == value else "***")
    return text
