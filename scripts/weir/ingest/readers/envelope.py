"""What the values around a list of JSON records say about the records that are not in it."""

import re
from typing import Any

# These match the dotted paths of the values.
NEXT = r"(.*\.)?next[\w-]*(\.(href|url|uri|link))?"
MORE = r"(.*\.)?(has_?)?(more|next_?page|next|is_?truncated)(_?(results|items|records))?"
TOTAL = r"(.*\.)?(total_?(count|items|results|records|elements|entries|size|rows)?|count)"
PAGING = r"(.*\.)?(limit|offset|skip|start_?(at|index)|(per_?|current_?|total_?)?pages?(_?(size|number))?)"
TELLING = re.compile("|".join([NEXT, MORE, TOTAL, PAGING]), re.IGNORECASE)


class Envelope:
    def __init__(self, values: dict[str, Any]) -> None:
        self.values = values

    def like(self, pattern: str) -> dict[str, Any]:
        return {path: value for path, value in self.values.items() if re.fullmatch(pattern, path, re.IGNORECASE)}

    @property
    def link(self) -> str | None:
        """The address of the next page."""
        return next((value for value in self.like(NEXT).values() if re.match(r"https?://|[/?]", str(value))), None)

    @property
    def total(self) -> int | None:
        """How many records there are in all, if it says."""
        return max((int(value) for value in self.like(TOTAL).values() if str(value).isdecimal()), default=None)

    @property
    def has_more(self) -> bool | None:
        flags = [value for value in self.like(MORE).values() if isinstance(value, bool)]
        return any(flags) if flags else None

    def shortfall(self, records: int) -> str | None:
        """Why these records are not all, if it shows that."""
        # With no other word of pages, a bare total or count may be of anything, such as money.
        is_of_records = self.values.keys() - self.like(r"(.*\.)?(total|count)").keys()
        if is_of_records and (self.total or 0) > records:
            return f"It says that there are {self.total:,} records, and has {records:,}"
        if self.has_more or (self.link and self.has_more is None and self.total is None):
            return "It says that more records follow"
        return None
