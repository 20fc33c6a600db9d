"""Tell, without starting dbt, whether anything has changed since the last green build."""

import hashlib
import json
import os
from collections.abc import Iterable
from dataclasses import asdict, dataclass, replace
from datetime import UTC, date, datetime
from pathlib import Path

from weir.state.files import file_state, walk, write_atomically
from weir.state.home import Home

NOTE = ".last_green_build.json"
CODE = (".sql", ".yml", ".yaml", ".csv", ".py")


@dataclass(frozen=True)
class Watch:
    code_paths: list[str]
    variables: list[str]
    state: str
    """A hash of the inbox, the code and those environment variables."""
    next_deadline: str | None = None


def watch(home: Home, code_paths: list[Path], variables: Iterable[str], since: datetime) -> Watch | None:
    """Note how things stand, unless code was saved after dbt started and so may not have been read."""
    paths, names = [str(path) for path in (*code_paths, Path(__file__).parents[1])], sorted(variables)
    if any(Path(file).stat().st_mtime > since.timestamp() for file in _code_files(paths)):
        return None
    return Watch(paths, names, _state(home, paths, names))


def remember(home: Home, before: Watch, next_deadline: date | None) -> None:
    after = replace(before, next_deadline=next_deadline.isoformat() if next_deadline else None)
    write_atomically(home.root / NOTE, json.dumps(asdict(after)))


def forget(home: Home) -> None:
    (home.root / NOTE).unlink(missing_ok=True)


def is_idle(home: Home) -> bool:
    try:
        before = Watch(**json.loads((home.root / NOTE).read_bytes()))
    except (FileNotFoundError, ValueError, TypeError):
        return False
    outputs = [home.warehouse, home.published / "current"]
    outputs += [] if home.on_trino else [home.published / "marts.duckdb"]
    return (
        all(output.exists() for output in outputs)
        and datetime.now(UTC).date().isoformat() < (before.next_deadline or "9999")
        and before.state == _state(home, before.code_paths, before.variables)
    )


def _code_files(paths: list[str]) -> list[str]:
    files = (file for path in map(Path, paths) for file in (walk(path) if path.is_dir() else [str(path)]))
    return [file for file in files if file.endswith(CODE) and Path(file).exists()]


def _state(home: Home, code_paths: list[str], variables: list[str]) -> str:
    files = [(file, file_state(file)) for file in (*walk(home.inbox), *_code_files(code_paths))]
    return hashlib.sha256(json.dumps([files, [os.environ.get(name) for name in variables]]).encode()).hexdigest()
