"""Take the events that are posted to /FEED. The feeds that have one host and port share a server."""

import hmac
import logging
import socket
import sqlite3
import time
from collections.abc import Iterable, Iterator
from contextlib import contextmanager
from http import HTTPStatus
from threading import Lock, Thread
from typing import Any
from wsgiref.types import StartResponse, WSGIEnvironment

from waitress import wasyncore
from waitress.server import create_server

from weir.contracts.pull.streams import Webhook
from weir.errors import WeirError
from weir.ingest.pull.events import EVENT_BYTES
from weir.ingest.pull.outlet import TIMEOUT_SECONDS, secret
from weir.ingest.pull.webhook.spool import Spool


class Receiver:
    def __init__(self, source: Webhook, spool: Spool) -> None:
        self._source, self._spool, self._key = source, spool, secret(source.secret_env).encode()
        self._allowance, self._counted_at, self._lock = float(source.per_second), time.monotonic(), Lock()

    def take(self, request: WSGIEnvironment) -> tuple[HTTPStatus, str]:
        if request["REQUEST_METHOD"] != "POST":
            return HTTPStatus.METHOD_NOT_ALLOWED, "Send each event by POST."
        body, header = request["wsgi.input"].read(), self._source.signature_header
        given = request.get("HTTP_" + header.upper().replace("-", "_"), "").lower().removeprefix("sha256=")
        if not hmac.compare_digest(given.encode(), hmac.new(self._key, body, "sha256").hexdigest().encode()):
            return HTTPStatus.UNAUTHORIZED, f"{header} must be the body's HMAC-SHA256, in hex."
        # Only now, so that a stranger cannot use up the sender's share.
        if not self._is_allowed():
            return HTTPStatus.TOO_MANY_REQUESTS, f"The limit is {self._source.per_second:,} events a second."
        try:
            self._spool.add(body)
        except sqlite3.Error:
            return HTTPStatus.SERVICE_UNAVAILABLE, "The event could not be stored. Send it again."
        return HTTPStatus.ACCEPTED, "Stored."

    def _is_allowed(self) -> bool:
        with self._lock:
            rate, now = self._source.per_second, time.monotonic()
            allowance = min(rate, self._allowance + (now - self._counted_at) * rate)
            self._allowance, self._counted_at = allowance - (allowance >= 1), now
            return allowance >= 1


@contextmanager
def serving(host: str, port: int, receivers: dict[str, Receiver]) -> Iterator[None]:
    """`receivers` go by feed."""

    def answer(request: WSGIEnvironment, start: StartResponse) -> Iterable[bytes]:
        receiver = receivers.get(request["PATH_INFO"][1:])
        status, text = receiver.take(request) if receiver else (HTTPStatus.NOT_FOUND, "Post to /FEED.")
        again = [("Retry-After", "1")] * (status in (HTTPStatus.TOO_MANY_REQUESTS, HTTPStatus.SERVICE_UNAVAILABLE))
        start(f"{status.value} {status.phrase}", [("Content-Type", "text/plain"), *again])
        return [f"{text}\n".encode()]

    logging.getLogger("waitress.queue").setLevel(logging.ERROR)
    try:
        listener = socket.create_server((host, port), family=socket.AF_INET6 if ":" in host else socket.AF_INET)
    except OSError as error:
        raise WeirError(f"Cannot listen on {host}:{port}: {error.strerror}. Give it another host or port.") from None
    channels: dict[int, Any] = {}
    limits: Any = {"max_request_body_size": EVENT_BYTES + 1, "channel_timeout": TIMEOUT_SECONDS}
    server: Any = create_server(answer, channels, sockets=[listener], asyncore_use_poll=True, **limits)
    (thread := Thread(target=server.run, daemon=True)).start()
    try:
        yield
    finally:
        server.task_dispatcher.shutdown()
        server.trigger.pull_trigger(lambda: wasyncore.close_all(channels))
        thread.join(TIMEOUT_SECONDS)
