"""Choose the files that a new feed's contract is proposed from."""

from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import dataclass
from pathlib import Path

from weir.contracts.patterns import archive_of, match
from weir.contracts.propose.sources import find_files
from weir.errors import WeirError
from weir.ingest import readers
from weir.ingest.landing import archives


@dataclass(frozen=True)
class Choice:
    """All go by their paths below the feed's folder."""

    files: dict[str, Path]
    """What to read, with an archive's members unpacked."""
    copies: dict[str, Path]
    """What to put in the inbox."""
    skipped: list[str]


@contextmanager
def chosen(path: Path, inbox: Path, format: str | None, pattern: str | None) -> Iterator[Choice]:
    def is_wanted(name: str) -> bool:
        if pattern:
            return bool(match([pattern], name))
        return bool(format or not archive_of(name) or readers.format_of(Path(name)))

    found, skipped = find_files(path, inbox, format)
    with archives.unpacked(found) as unpacked:
        try:
            files = {name: file for name, file in unpacked.items() if is_wanted(name)}
        except ValueError as error:
            raise WeirError(f"--files is {pattern!r}: {error}.") from None
        if not files:
            wanted = f"whose path below it fits {pattern}" if pattern else "in a known format"
            raise WeirError(f"{path} holds no file {wanted}. It has: {', '.join(list(unpacked)[:3]) or 'none'}.")
        needed = {name if name in found else archive_of(name) for name in files}
        copies = {name: file for name, file in found.items() if name in needed}
        yield Choice(files, copies, sorted({*skipped, *unpacked} - files.keys()))
