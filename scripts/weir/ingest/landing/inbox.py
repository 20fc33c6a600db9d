"""List the inbox, and sort its files by the contracts' patterns."""

import re
from dataclasses import dataclass, field
from pathlib import Path

from weir.contracts import Contract
from weir.contracts.patterns import match
from weir.state.files import walk

UNFINISHED = re.compile(r"(^|/)(\.|~\$)|(\.(part|partial|filepart|tmp|crdownload)|~)$", re.IGNORECASE)


@dataclass(frozen=True)
class Arrival:
    contract: Contract
    file: Path
    path: str
    """Relative to the inbox."""
    sidecar: Path | None


@dataclass
class Survey:
    arrivals: list[Arrival] = field(default_factory=list)
    unmatched: list[str] = field(default_factory=list)
    unfinished: list[str] = field(default_factory=list)
    cut_short: list[str] = field(default_factory=list)
    """These land once they are no longer fresh, even if nothing else changes."""
    missing: str | None = None
    """The inbox, if it is not there though files have come from it."""


def survey(inbox: Path, contracts: list[Contract]) -> Survey:
    by_feed = {contract.feed: contract for contract in contracts}
    found = Survey()
    for file in map(Path, walk(inbox)):
        path = file.relative_to(inbox).as_posix().encode(errors="backslashreplace").decode()
        feed, _, name = path.partition("/")
        contract = by_feed.get(feed)
        extension = contract.settings.control.sidecar if contract and contract.settings.control else None
        if UNFINISHED.search(path):
            found.unfinished.append(path)
        elif extension and name.endswith(extension):
            continue
        elif contract and match(contract.settings.files, name):
            sidecar = find_sidecar(file, extension) if extension else None
            found.arrivals.append(Arrival(contract, file, path, sidecar))
        else:
            found.unmatched.append(path)
    return found


def find_sidecar(file: Path, extension: str) -> Path | None:
    """The control file of `a.csv` is `a.csv.ctl` or `a.ctl`."""
    candidates = (file.with_name(file.name + extension), file.with_suffix(extension))
    return next((candidate for candidate in candidates if candidate.is_file()), None)
