"""Twins are JSON fields whose names fold alike, such as `_id` and `id`. Spelling tells them apart, not order."""

from collections import Counter
from collections.abc import Iterable, Iterator
from dataclasses import replace

from weir.ingest.readers.base import Batch, Settings, UnreadableError
from weir.text.names import fold, spelled_out, told_apart


def kept_apart(batches: Iterable[Batch], settings: Settings) -> Iterator[Batch]:
    """A field lands spelled out if it has a twin, or if the contract names it so."""
    known, landed = set(map(fold, settings.columns)), dict[str, str]()
    for batch in batches:
        names = [told_apart(name, known) for name in batch.header]
        counts = Counter(map(fold, names))
        names = [spelled_out(name) if counts[fold(name)] > 1 else name for name in names]
        for given, name in zip(batch.header, names, strict=True):
            if fold(landed.setdefault(given, name)) != fold(name):
                raise UnreadableError(
                    f'Far into the file comes a field that differs from "{given}" only in case or separators. '
                    f'To keep them apart, give a column the alias "{name}", or list that in ignored_columns.'
                )
        yield replace(batch, header=[landed[given] for given in batch.header])
