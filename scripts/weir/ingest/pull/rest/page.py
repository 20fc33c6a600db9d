"""One answer of an API: its records, and what it says about the others."""

import json
from collections.abc import Iterator
from decimal import Decimal
from typing import Any
from urllib.parse import urlsplit

from requests import Response

from weir.contracts.pull.stores import Rest
from weir.errors import WeirError
from weir.ingest.readers.envelope import Envelope
from weir.text.names import fold
from weir.text.terminal import some

# These match the dotted paths of the values around the records.
RECORDS = r"(.*\.)?(data|items|results?|records|rows|entries|values?|content|objects)"
TOKEN = r".*(next|cursor|token|continu|marker|after|scroll|offset).*"


class Page(Envelope):
    def __init__(self, response: Response, source: Rest) -> None:
        self.response = response
        try:
            self.body = json.loads(response.content, parse_float=Decimal, parse_constant=Decimal)
        except ValueError:
            kind = response.headers.get("Content-Type", "no type")
            raise WeirError(f"The API's answer is not JSON, or is cut short. It has {kind}.") from None
        super().__init__(dict(_flat(self.body)))
        if any(self.like(r"errors?(\..*)?").values()):
            raise WeirError("The API answered 200 with an error in the body, so its records may not be all.")
        self.records = self._records(source)

    @property
    def link(self) -> str | None:
        """The address of the next page, from the header Link or from the body."""
        return self.response.links.get("next", {}).get("url") or super().link

    @property
    def total(self) -> int | None:
        """How many records there are in all, if it says."""
        said = [super().total, *map(self.response.headers.get, ("X-Total-Count", "X-Total"))]
        return max((int(str(value)) for value in said if str(value).isdecimal()), default=None)

    def _records(self, source: Rest) -> list[Any]:
        lists = {path: value for path, value in self.values.items() if isinstance(value, list)}
        subject = fold(urlsplit(source.url).path.rstrip("/").rpartition("/")[2].partition(".")[0])
        likely = [path for path in lists if not path or fold(path) == subject or path in self.like(RECORDS)]
        paths = [source.records] if source.records else likely
        if len(paths) != 1 or paths[0] not in lists:
            found = f"It has lists at: {some(list(lists))}." if any(lists) else "It has no list below the top."
            raise WeirError(f"Set records to the path of the list of records in the API's answer. {found}")
        return lists[paths[0]]


def _flat(value: Any, path: str = "") -> Iterator[tuple[str, Any]]:
    if isinstance(value, dict):
        for name, inner in value.items():
            yield from _flat(inner, f"{path}.{name}" if path else name)
    else:
        yield path, value
