"""A zip archive is a folder: each member is a file, at the archive's path and then its own."""

import posixpath
import re
import shutil
import tempfile
import zipfile
from collections.abc import Iterator, Mapping
from contextlib import ExitStack, contextmanager
from dataclasses import dataclass
from functools import lru_cache
from pathlib import Path

from weir.errors import WeirError
from weir.ingest.readers import UnreadableError, limits
from weir.state.files import file_state

SIDE_FILE = re.compile(r"(^|/)(__MACOSX/|\.|~\$|Thumbs\.db$|desktop\.ini$)")
LEAST_MEMBER_BYTES = 2**14
"""What a member counts for at least against the unpacking limit, since even an empty one is work."""


@dataclass(frozen=True)
class File:
    """A file on disk, or a member of the archive that is there."""

    path: Path
    member: str | None = None

    @contextmanager
    def on_disk(self) -> Iterator[Path]:
        """Raises UnreadableError if it is a member that cannot be unpacked."""
        if self.member is None:
            yield self.path
            return
        if self.member.lower().endswith((".gz", ".zip")):
            raise UnreadableError("It is packed twice, so its size has no limit. Ask for it packed once.")
        with tempfile.NamedTemporaryFile(suffix=Path(self.member).suffix[:20]) as copy:
            with _reading(self.path) as archive:
                if archive.getinfo(self.member).flag_bits & 1:
                    raise UnreadableError("It has a password. Unpack it, or ask for it without one.")
                shutil.copyfileobj(archive.open(self.member), copy)
            copy.flush()
            yield Path(copy.name)


def is_archive(path: Path) -> bool:
    return path.suffix.lower() == ".zip"


def members(path: Path) -> dict[str, File]:
    """By their paths in the archive, without what an operating system adds. Raises UnreadableError."""
    with _reading(path) as archive:
        entries = [entry for entry in archive.infolist() if not entry.is_dir()]
        limits.check_unpacked(sum(max(entry.file_size, LEAST_MEMBER_BYTES) for entry in entries), path.stat().st_size)
    names = [posixpath.normpath("/" + entry.filename.replace("\\", "/")).lstrip("/") for entry in entries]
    if len(set(names)) < len(names):
        raise UnreadableError("The archive has two members with one name. Ask for it again.")
    pairs = zip(names, entries, strict=True)
    return {name: File(path, entry.filename) for name, entry in sorted(pairs) if name and not SIDE_FILE.search(name)}


@contextmanager
def unpacked(files: Mapping[str, Path]) -> Iterator[dict[str, Path]]:
    """The same files, with each archive's members in a temporary folder of its name."""
    found = {name: path for name, path in files.items() if not is_archive(path)}
    with ExitStack() as stack:
        for name in sorted(files.keys() - found.keys()):
            folder, place = Path(stack.enter_context(tempfile.TemporaryDirectory())), files[name]
            try:
                for inner, member in members(files[name]).items():
                    place, copy = files[name] / inner, folder / name / inner
                    copy.parent.mkdir(parents=True, exist_ok=True)
                    with member.on_disk() as path:
                        found[f"{name}/{inner}"] = shutil.copyfile(path, copy)
            except UnreadableError as error:
                raise WeirError(f"{place}: {error}") from None
        yield found


@contextmanager
def _reading(path: Path) -> Iterator[zipfile.ZipFile]:
    try:
        yield _opened(path, file_state(path))
    except UnreadableError:
        raise
    except Exception as error:
        if isinstance(error, OSError) and error.strerror:
            raise UnreadableError(f"The archive cannot be unpacked: {error.strerror}.") from error
        raise UnreadableError(
            f"The archive is damaged, cut short or packed by an unusual method ({type(error).__name__}). "
            "Ask for it again."
        ) from error


@lru_cache(maxsize=1)
def _opened(path: Path, state: str) -> zipfile.ZipFile:
    """Members are read one after another, and listing them again for each would cost their number squared."""
    return zipfile.ZipFile(path)
