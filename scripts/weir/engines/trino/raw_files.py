"""The folder or bucket that holds raw Parquet."""

from collections.abc import Iterable
from pathlib import Path
from typing import Any

import pyarrow as pa
import pyarrow.parquet as pq
from pyarrow import fs

from weir.errors import WeirError
from weir.state.files import sync
from weir.state.permissions import for_others

FILE = "data.parquet"


class Store:
    """Each of its folders holds one file. They follow the umask, as Trino may run as another user."""

    def __init__(self, location: str) -> None:
        try:
            is_uri = "://" in location
            self.files, path = fs.FileSystem.from_uri(location) if is_uri else (fs.LocalFileSystem(), location)
        except pa.ArrowInvalid as error:
            raise WeirError(f"The raw location is not a folder or a URI that Arrow can write to: {error}") from None
        self.is_local = isinstance(self.files, fs.LocalFileSystem)
        self.root = str(Path(path).absolute() if self.is_local else path).rstrip("/")
        self.scheme = "file" if self.is_local else location.partition("://")[0]

    def folder(self, name: str) -> str:
        """Make a folder, and give its address for Trino, which leaves out Arrow's options and credentials."""
        with for_others():
            self.files.create_dir(f"{self.root}/{name}")
        return f"{self.scheme}://{self.root}/{name}"

    def write(self, name: str, schema: pa.Schema, batches: Iterable[pa.RecordBatch]) -> None:
        """An object appears whole by itself. A local file is renamed from a name that Trino skips."""
        self.folder(name)
        file = f"{self.root}/{name}/{FILE}"
        draft = f"{self.root}/{name}/.{FILE}" if self.is_local else file
        with for_others():
            writer = pq.ParquetWriter(draft, schema, filesystem=self.files, compression="zstd")
        with writer:
            for batch in batches:
                writer.write_batch(batch)
        if self.is_local:
            sync(Path(draft))
            Path(draft).replace(file)
            sync(*Path(file).parents[:2])

    def read(self, name: str) -> list[dict[str, Any]]:
        file = f"{self.root}/{name}/{FILE}"
        if self.files.get_file_info(file).type == fs.FileType.NotFound:
            return []
        return list(pq.read_table(file, filesystem=self.files).to_pylist())
