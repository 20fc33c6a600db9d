"""List the inbox, and sort its files by the contracts' patterns."""

import re
from collections import defaultdict
from collections.abc import Callable, Container, Iterator
from dataclasses import dataclass, field
from pathlib import Path

from weir.contracts import Contract
from weir.contracts.patterns import archive_of, match
from weir.ingest.landing import archives
from weir.ingest.landing.archives import File
from weir.ingest.readers import UnreadableError
from weir.state.files import is_fresh, walk
from weir.state.home import PULLS

UNFINISHED = re.compile(r"(^|/)(\.|~\$)|(\.(part|partial|filepart|tmp|crdownload)|~)$", re.IGNORECASE)


@dataclass(frozen=True)
class Arrival:
    contract: Contract
    file: File
    path: str
    """The feed's name, and the path below its folder."""
    sidecar: File | None


@dataclass
class Survey:
    arrivals: list[Arrival] = field(default_factory=list)
    unmatched: list[str] = field(default_factory=list)
    unfinished: list[str] = field(default_factory=list)
    cut_short: list[str] = field(default_factory=list)
    """These land once they are no longer fresh, even if nothing else changes."""
    damaged: dict[str, str] = field(default_factory=dict)
    """The archives whose members cannot be listed, and why."""
    missing: str | None = None
    """The inbox, if it is not there though files have come from it."""


def survey(inbox: Path, contracts: list[Contract]) -> Survey:
    by_folder, found = defaultdict(list), Survey()
    for contract in contracts:
        by_folder[contract.settings.folder or contract.feed].append(contract)
    files = dict(_files(inbox, by_folder, found))
    for path, file in files.items():
        folder, _, name = path.partition("/")
        is_claimed = False
        for contract in by_folder.get(folder, []):
            extension = contract.settings.control.sidecar if contract.settings.control else None
            if extension and name.endswith(extension):
                is_claimed = True
            elif match(contract.settings.files, name):
                is_claimed = True
                sidecar = extension and find_sidecar(Path(path), extension, lambda one: one.as_posix() in files)
                arrival = Arrival(contract, file, f"{contract.feed}/{name}", files[str(sidecar)] if sidecar else None)
                found.arrivals.append(arrival)
        found.unmatched += [path] * (not is_claimed)
    found.arrivals.sort(key=lambda arrival: arrival.contract.feed)
    return found


def find_sidecar(file: Path, extension: str, exists: Callable[[Path], bool] = Path.is_file) -> Path | None:
    """The control file of `a.csv` is `a.csv.ctl` or `a.ctl`. A member with none has its archive's."""
    owners = [file, Path(archive_of(str(file)) or file)]
    candidates = (each for one in owners for each in (one.with_name(one.name + extension), one.with_suffix(extension)))
    return next(filter(exists, candidates), None)


def _files(inbox: Path, folders: Container[str], found: Survey) -> Iterator[tuple[str, File]]:
    """The finished files, by their paths in the inbox. The others are noted in `found`."""
    for file in map(Path, walk(inbox)):
        path = file.relative_to(inbox).as_posix().encode(errors="backslashreplace").decode()
        if UNFINISHED.search(path):
            found.unfinished += [path] * (file.parent.name != PULLS)
        elif not archives.is_archive(file) or path.partition("/")[0] not in folders:
            yield path, File(file)
        else:
            try:
                members = archives.members(file)
            except UnreadableError as error:
                if file.exists() and is_fresh(file):
                    found.cut_short.append(path)
                else:
                    found.damaged[path] = str(error)
                continue
            yield from ((f"{path}/{name}", member) for name, member in members.items())
            found.unmatched += [path] * (not members)
