"""Choose the value that the next pull asks from."""

import re
import time
from datetime import UTC, datetime
from typing import Any

from weir.errors import WeirError

OVERLAP_SECONDS = 300
"""How long after its time a row may first appear."""


class Cursor:
    def __init__(self, field: str) -> None:
        self.field, self.began = field, time.time()
        self.seen: dict[float, str] = {}

    def note(self, record: Any) -> None:
        for name in self.field.split("."):
            record = record.get(name) if isinstance(record, dict) else None
        self.seen[self._seconds(str(record))] = str(record)

    def mark(self) -> str | None:
        """One of the API's own values, so that it is spelled as the API likes. None if none is old enough.

        The newest would skip rows that changed on a page already read, and a time in the future would skip all.
        """
        now = time.time()
        limit = max((each for each in self.seen if each <= now), default=0) - (now - self.began) - OVERLAP_SECONDS
        return self.seen.get(max((each for each in self.seen if each <= limit), default=limit))

    def _seconds(self, text: str) -> float:
        if epoch := re.fullmatch(r"([0-9]{10})([0-9]{3}|\.[0-9]+)?", text):
            return int(epoch[1])
        try:
            moment = datetime.fromisoformat(text)
        except ValueError:
            raise WeirError(
                f"A record has no time at the cursor {self.field}. "
                "Name a field that always has one, in ISO 8601 or as seconds or milliseconds since 1970."
            ) from None
        return moment.replace(tzinfo=moment.tzinfo or UTC).timestamp()
