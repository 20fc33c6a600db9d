"""Pull a JSON API's records into one file, which is delivered only once the last page has come."""

from collections import Counter
from hashlib import blake2b
from pathlib import Path
from typing import Any

import simplejson  # type: ignore[import-untyped]

from weir.contracts import Contract
from weir.contracts.pull.stores import Rest
from weir.ingest.pull.described import Described
from weir.ingest.pull.outlet import Outlet, UnavailableError
from weir.ingest.pull.rest.client import Session
from weir.ingest.pull.rest.cursor import Cursor
from weir.ingest.pull.rest.paging import Walk
from weir.state.files import checksum
from weir.text.names import fold

STEADIER = "Sort it by something that does not change, or use the API's paging by cursor."


def describe(source: Rest) -> Described:
    return Described({} if source.cursor else {"extract": "full"})


def pull(source: Rest, outlet: Outlet) -> None:
    since, draft, feed = outlet.position.get("cursor"), outlet.draft(".jsonl"), outlet.contract.settings
    cursor = Cursor(source.cursor) if source.cursor else None
    with Session(source) as session:
        walk = Walk(session.client(), source, since)
        rows = _write(walk, session, draft, outlet.contract, cursor)
        if walk.is_by_position:
            # A row that slips between two pages leaves no trace in one pass, but makes two passes differ.
            earlier, walk = rows, Walk(session.client(), source, since)
            rows = _write(walk, session, draft, outlet.contract, cursor)
            if not (earlier.keys() <= rows.keys() if feed.key else earlier == rows):
                advice = STEADIER if feed.key else "Give the feed a key, so that new and edited rows are no obstacle."
                raise UnavailableError(f"The API's rows moved between pages while they were read. {advice}")
    if feed.extract == "full":
        outlet.commit({})
        return
    position = {"cursor": (cursor and cursor.mark()) or since, "last": checksum(draft)}
    if not rows or position["last"] == outlet.position.get("last"):
        draft.unlink()
    outlet.commit(position)


def _write(walk: Walk, session: Session, draft: Path, contract: Contract, cursor: Cursor | None) -> Counter[bytes]:
    """Gives a hash of each record's key, or of all of it if it has none."""
    key = [column for column in contract.columns if column.name in contract.settings.key]
    names = {fold(name) for column in key for name in (column.name, *column.settings.aliases)}
    rows, distinct = Counter[bytes](), set()
    with draft.open("w", encoding="utf-8") as file:
        for record in walk:
            file.write((line := session.hide(simplejson.dumps(record, use_decimal=True, allow_nan=True))) + "\n")
            values = _values(record, names)
            rows[_hash(repr(values) if key and len(values) == len(key) else line)] += 1
            distinct.add(_hash(line))
            if cursor:
                cursor.note(record)
    if (count := len(distinct) if key else rows.total()) < (walk.total or 0):
        raise UnavailableError(f"The API has {walk.total:,} records, and its pages gave {count:,}. {STEADIER}")
    return rows


def _values(record: Any, names: set[str]) -> list[Any]:
    return [record[name] for name in sorted(record) if fold(name) in names] if isinstance(record, dict) else []


def _hash(text: str) -> bytes:
    return blake2b(text.encode(), digest_size=12).digest()
