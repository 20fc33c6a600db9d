"""Find the files of a new feed, and land them in a scratch database as a build would."""

import hashlib
import re
import tempfile
from collections.abc import Iterator, Mapping
from contextlib import contextmanager
from dataclasses import dataclass, field, replace
from pathlib import Path

import duckdb
from duckdb import DuckDBPyConnection as Connection
from tqdm import tqdm

from weir.errors import WeirError
from weir.ingest import readers
from weir.ingest.landing import raw
from weir.ingest.landing.inbox import UNFINISHED
from weir.state import warehouse
from weir.state.files import walk
from weir.text.names import fold

MEMORY_LIMIT = "512MB"


@dataclass(frozen=True)
class Source:
    name: str
    """The path below the feed's inbox folder."""
    headers: list[str]
    records: int
    malformed: int = 0
    same_as: str | None = None
    """An earlier file with the same bytes."""
    is_duplicate: bool = False
    values: dict[str, str] = field(default_factory=dict)
    """What its path gives each placeholder of `files`."""


def find_files(path: Path, inbox: Path, given_format: str | None) -> tuple[dict[str, Path], list[str]]:
    """The files that the first build will land, by their names in the inbox, and those that are no data."""
    if not path.is_dir() and UNFINISHED.search(path.name):
        raise WeirError(f"A build takes {path.name} for a hidden or unfinished file, and passes over it. Rename it.")
    found = _below(path) if path.is_dir() else {path.name: path}
    files = {name: file for name, file in found.items() if given_format or _is_data(file) or file == path}
    if not files:
        raise WeirError(f"{path} holds no file in a known format. Name it with --format: {', '.join(readers.FORMATS)}.")
    waiting = {name: file for name, file in _below(inbox).items() if given_format or _is_data(file)}
    return waiting | files, sorted(found.keys() - files.keys())


def _below(folder: Path) -> dict[str, Path]:
    files = {file.relative_to(folder).as_posix(): file for file in map(Path, walk(folder))}
    return {name: file for name, file in files.items() if not UNFINISHED.search(name)}


def _is_data(file: Path) -> bool:
    """An old workbook counts, so that it is refused with advice and not left out."""
    return bool(readers.format_of(file)) or file.suffix.lower() in (*readers.OLD_WORKBOOKS, ".zip")


@contextmanager
def scratch() -> Iterator[Connection]:
    config: dict[str, str | bool | int | float | list[str]]
    config = {"autoinstall_known_extensions": False, "memory_limit": MEMORY_LIMIT, "threads": 2}
    with (
        tempfile.TemporaryDirectory(prefix="weir-add-") as folder,
        duckdb.connect(Path(folder, "scratch.duckdb"), config=config) as connection,
    ):
        connection.execute("set TimeZone = 'UTC'; set enable_progress_bar = false")
        yield connection


def load(connection: Connection, files: Mapping[str, Path], settings: readers.Settings) -> list[Source]:
    """Fill the table `landed` with the well-formed records, and `malformed` with the others."""
    connection.execute("drop table if exists landed; drop table if exists malformed")
    raw.create(connection, "malformed")
    raw.create(connection, "landed")
    sources: list[Source] = []
    originals: dict[bytes, int] = {}
    for name, file in tqdm(files.items(), desc="Reading", unit="file", delay=2, disable=None, leave=False):
        with file.open("rb") as stream:
            original = originals.setdefault(hashlib.file_digest(stream, "sha256").digest(), len(sources))
        if original != len(sources):
            copy = "insert into landed select * replace (? as _delivery_id) from landed where _delivery_id = ?"
            connection.execute(copy, [len(sources), original])
            sources.append(replace(sources[original], name=name, same_as=sources[original].name))
            continue
        try:
            connection.begin()  # Or else each new column is a commit of its own.
            [contents] = raw.append(connection, "landed", {len(sources): readers.read(file, settings)}).values()
            connection.commit()
        except readers.UnreadableError as error:
            raise WeirError(f"{file}: {as_options(str(error))}") from None
        bad = "select _delivery_id, _record_number, _malformed from landed where _malformed is not null"
        connection.execute(f"insert into malformed by name {bad}")
        malformed = warehouse.value(connection, "delete from landed where _malformed is not null")
        sources.append(Source(name, list(contents.headers), contents.records, malformed))
    _check_one_table([source for source in sources if source.headers])
    return sources


def as_options(advice: str) -> str:
    """A reader names the contract's setting. There is no contract yet, so name the option."""
    return re.sub(r"`(\w+):([^`]*)`", lambda found: f"`--{found[1].replace('_', '-')}{found[2]}`", advice)


def _check_one_table(sources: list[Source]) -> None:
    if not sources:
        raise WeirError("The files name no columns, so there is nothing to propose. Add one that has a record.")
    first = set(map(fold, sources[0].headers))
    for source in sources:
        names = set(map(fold, source.headers))
        if 2 * len(first & names) <= min(len(first), len(names)):
            raise WeirError(
                f"{sources[0].name} and {source.name} have {len(first & names)} column names in common, so they seem "
                "to be different tables. Add each table as a feed of its own. If columns were renamed, add one file, "
                "and list the other names as aliases in its contract. If they have no header, name the columns: "
                "--header NAME,NAME"
            )
