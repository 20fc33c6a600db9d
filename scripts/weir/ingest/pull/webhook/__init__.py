"""A webhook. `server` puts each event in a `spool`, which a pull reads as it would a broker."""

from collections.abc import Iterator
from contextlib import closing

from weir.contracts.pull.streams import Webhook
from weir.ingest.pull import events
from weir.ingest.pull.outlet import Outlet
from weir.ingest.pull.webhook.spool import Spool


def pull(source: Webhook, outlet: Outlet) -> None:
    with closing(Spool(outlet.home, outlet.contract)) as spool:
        first, end = spool.extent()
        position = {"spool": spool.id, "next": first} | outlet.position
        if position["spool"] != spool.id or position["next"] > end:
            raise events.lost(outlet, f"{spool.file} is not as it was last pulled, so events may be lost")
        if position["next"] < first:
            gone = f"{first - position['next']:,} that were pulled are in neither the inbox nor this warehouse"
            raise events.lost(outlet, f"Events are lost: {gone}")

        def read() -> Iterator[bytes]:
            for number, body in spool.between(position["next"], end):
                position["next"] = number + 1
                yield body

        events.deliver(outlet, read(), position)
        spool.drop_before(end)
