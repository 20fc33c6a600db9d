"""What the sources of events share: each event becomes one line, whatever its bytes."""

import json
from collections.abc import Iterable
from contextlib import suppress
from copy import deepcopy
from itertools import chain

from weir.contracts.strict import Record
from weir.errors import WeirError
from weir.ingest.pull.described import Described
from weir.ingest.pull.outlet import Outlet

EVENT_BYTES = 2**20
FILE_BYTES = 64 * 2**20
DESCRIBED = Described({"extract": "events"})


def deliver(outlet: Outlet, events: Iterable[bytes], position: Record) -> None:
    """`events` must keep `position` just past the one that it last gave."""
    remaining = iter(events)
    for first in remaining:
        with outlet.draft(".jsonl").open("wb") as file:
            size = 0
            for event in chain([first], remaining):
                if (size := size + file.write(_line(event) + b"\n")) >= FILE_BYTES:
                    break
        outlet.commit(deepcopy(position))
    outlet.commit(deepcopy(position))


def lost(outlet: Outlet, what: str) -> WeirError:
    advice = "To go on from all that the source still has, stop weir watch if it is running, and run"
    return WeirError(f"{what}.\n{advice}:\n  weir pull {outlet.contract.feed} --reset")


def _line(event: bytes) -> bytes:
    """What could not be a line with an object on it is written as a JSON string, which the gate quarantines."""
    if len(event) > EVENT_BYTES:
        event = f"(the start of {len(event):,} bytes) ".encode() + event[:EVENT_BYTES]
    elif event.lstrip().startswith(b"{"):
        if b"\n" not in event and b"\r" not in event:
            return event
        with suppress(ValueError, RecursionError):
            json.loads(event, parse_int=str)  # In sound JSON, a line break is only ever white space.
            return event.replace(b"\n", b" ").replace(b"\r", b" ")
    return json.dumps(event.decode(errors="backslashreplace"), ensure_ascii=False).encode()
