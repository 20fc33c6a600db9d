"""Sizes that no real delivery reaches, so a broken file is refused before it exhausts the machine."""

import pyarrow.compute as pc

from weir.ingest.readers.base import Batch, UnreadableError

MIB = 2**20

BATCH_BYTES = 4 * MIB
BATCH_ROWS = 50_000

RECORD_LENGTH = 16 * MIB
COLUMNS = 2_000
NESTING = 64
UNPACKED_BYTES = 256 * MIB
UNPACKED_RATIO = 200


def check_batch(batch: Batch, records_before: int) -> None:
    check_columns(len(batch.header))
    for column in batch.columns:
        if column.get_total_buffer_size() > RECORD_LENGTH:
            lengths = pc.binary_length(column)
            longest = pc.max(lengths)
            check_record(longest.as_py() or 0, f"Record {records_before + lengths.index(longest).as_py() + 1}")


def check_record(length: int, place: str) -> None:
    if length > RECORD_LENGTH:
        raise UnreadableError(
            f"{place}: a record is longer than the limit of {RECORD_LENGTH // MIB} MiB. "
            "Look there for a quote that is never closed or missing line ends, or check `records:`."
        )


def check_columns(count: int) -> None:
    if count > COLUMNS:
        raise UnreadableError(
            f"The file has more columns than the limit of {COLUMNS:,}. "
            "Check `separator:` or `records:`, or ask for a narrower file."
        )


def check_nesting(depth: int) -> None:
    if depth > NESTING:
        raise too_deep()


def too_deep() -> UnreadableError:
    return UnreadableError(f"Nesting is deeper than the limit of {NESTING} levels. Ask for a flatter file.")


def check_unpacked(unpacked: int, packed: int) -> None:
    if unpacked > max(UNPACKED_BYTES, UNPACKED_RATIO * packed):
        raise UnreadableError(
            f"The file unpacks to more than the limit of {UNPACKED_BYTES // MIB} MiB and "
            f"{UNPACKED_RATIO} times its size. Ask for it uncompressed, or in parts."
        )
