"""Ask for page after page, and end only where the API shows that there is no more.

dlt's own paginators take one page for all when they see no link, and step an offset by the size that was asked for,
which skips rows where the API gives fewer.
"""

import re
from collections import Counter
from collections.abc import Iterator
from typing import Any
from urllib.parse import quote, urljoin

from dlt.common import jsonpath
from dlt.sources.helpers.rest_client import RESTClient

from weir.contracts.pull.stores import PLACEHOLDER, Rest
from weir.errors import WeirError
from weir.ingest.pull.outlet import UnavailableError
from weir.ingest.pull.rest.page import TOKEN, Page
from weir.ingest.readers.envelope import NEXT
from weir.state.files import digest

MOST_PAGES = 100_000
WAYS = (
    "Say how it pages: put page={page} or offset={offset} in the url, under the API's name for the parameter; or "
    "cursor={next}, with the path of its value in next."
)


class Walk:
    """One pass through the pages."""

    def __init__(self, client: RESTClient, source: Rest, cursor: object) -> None:
        self.client, self.source, self.cursor = client, source, cursor
        self.pages = self.rows = 0
        self.total: int | None = None
        """The least that any page gave as the number of records."""
        self.is_by_position = False
        """Whether pages are counted off, so that a row which comes or goes moves the others between them."""

    def __iter__(self) -> Iterator[Any]:
        url: str | None = self._url(offset=0)
        seen: dict[str, int] = {}
        while url:
            page = Page(self.client.get(url), self.source)
            self.pages += 1
            first = seen.setdefault(digest(page.records) if page.records else url, self.pages)
            # The first page is asked for with no number. Page 1 is that page again, unless the API counts from 0.
            if first < self.pages and not (self.pages == 2 and "page" in self.source.placeholders):
                kind = WeirError if first == 1 else UnavailableError  # New rows may have pushed a later page on.
                raise kind(f"The API gave page {first} again, so its pages would never end. {WAYS}")
            if self.pages > MOST_PAGES:
                raise WeirError(f"The API has over {MOST_PAGES:,} pages. Ask for larger ones, or for fewer rows.")
            if first == self.pages:
                self.rows += len(page.records)
                yield from page.records
            if page.total is not None:
                self.total = page.total if self.total is None else min(page.total, self.total)
            last, url = url, self._after(page)
            if url == last and not page.records:
                break
            if url:
                fresh = Counter(re.split("[/?&=]", url)) - Counter(re.split("[/?&=]", last))
                self.is_by_position |= any(each.isdecimal() and int(each) <= self.rows + 1 for each in fresh)
        self._check_end(page)

    def _after(self, page: Page) -> str | None:
        if self.source.placeholders & {"page", "offset"}:
            is_last = not page.records or page.has_more is False
            return None if is_last else self._url(page=self.pages, offset=self.rows)
        value = self._named(page) if self.source.next not in (None, "none") else [page.link]
        if not value or value[0] in (None, "", False):
            return None
        if "next" in self.source.placeholders:
            return None if page.has_more is False else self._url(next=value[0])
        return urljoin(page.response.url, str(value[0]))

    def _named(self, page: Page) -> list[Any]:
        """What the answer has at the path in `next`, if it has that path."""
        path = self.source.next
        if path and "[" in path:
            return list(jsonpath.find_values(path, page.body))
        return [page.values[path]] if path in page.values else []

    def _check_end(self, last: Page) -> None:
        if last.has_more:
            raise WeirError(f"The API says that it has more records, and weir sees no way to them. {WAYS}")
        if self.pages > 1 or last.has_more is False or self._named(last):
            return
        signs = last.like(NEXT if self.source.next == "none" else TOKEN)
        signs |= {name: value for name, value in last.response.headers.items() if re.match("(?i)(x-)?next", name)}
        signs = {"Link": last.link, **signs}
        if sign := next((path for path, value in signs.items() if value and last.records), None):
            raise WeirError(f"The API's answer has {sign}, which may lead to more records. {WAYS}")
        if (last.total or 0) > self.rows:
            raise WeirError(f"The API has {last.total:,} records, and gave {self.rows:,}. {WAYS}")
        is_told = self.source.next or self.source.placeholders & {"page", "offset"} or last.like(NEXT)
        if not is_told:
            raise WeirError(
                f"Nothing shows whether the API's {self.rows:,} record(s) are all, or a first page. {WAYS} "
                "If an answer with no link to a next page has them all, set next: none"
            )

    def _url(self, **values: object) -> str:
        """A parameter that has no value yet is left out."""
        values["cursor"] = self.cursor
        address, _, query = self.source.url.partition("?")
        pairs = []
        for pair in filter(None, query.split("&")):
            if not (found := PLACEHOLDER.search(pair)):
                pairs.append(pair)
            elif (value := values.get(found[1])) is not None:
                pairs.append(pair[: found.start()] + quote(str(value), safe=""))
        return f"{address}?{'&'.join(pairs)}".removesuffix("?")
