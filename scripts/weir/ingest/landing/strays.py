"""Find the files that no pattern fits, but that are named after a delivery, as its correction would be."""

import re
from collections.abc import Iterable, Iterator
from pathlib import PurePosixPath

from duckdb import DuckDBPyConnection as Connection

from weir.contracts import Contract
from weir.contracts.patterns import archive_of
from weir.ingest.landing.log import name_of


def blockers(connection: Connection, contracts: list[Contract], unmatched: list[str]) -> Iterator[tuple[str, str]]:
    for contract in contracts:
        folder = contract.settings.folder or contract.feed
        if strays := {_file(path) for path in unmatched if path.startswith(f"{folder}/")}:
            logged = connection.execute("select path from raw._deliveries where feed = ?", [contract.feed]).fetchall()
            for stray, original in namesakes(strays, {_file(path) for (path,) in logged}):
                problem = f"{stray} fits no pattern in files, and by its name may be a correction of {original}."
                ways = (
                    "If it is, give it that name. If its rows are its own, rename it to fit, or add a pattern to "
                    f"{contract.file}. Otherwise take it out of the inbox."
                )
                yield contract.feed, f"{problem}\n{ways}"


def namesakes(strays: Iterable[str], delivered: Iterable[str]) -> Iterator[tuple[str, str]]:
    """Each stray whose name holds that of a delivery, and more, in the same folder and with the same extension."""
    known = [(path, *_parts(path)) for path in sorted(delivered)]
    for stray in sorted(strays):
        place, words = _parts(stray)
        alike = (path for path, its_place, its in known if its_place == place and its in words)
        if original := next((path for path in alike if name_of(path) != name_of(stray)), None):
            yield stray, original


def _file(path: str) -> str:
    """An archive is renamed whole, and may have members that are not wanted."""
    return archive_of(path) or path


def _parts(path: str) -> tuple[tuple[str, str], str]:
    """Its folder and extension, and the words and numbers of its name, each between spaces."""
    name = PurePosixPath(name_of(path))
    words = " ".join(re.findall(r"\d+|[^\W\d_]+", name.stem))
    return (str(name.parent), name.suffix), f" {words} "
