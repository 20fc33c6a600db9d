"""dlt's client, on a session that keeps to one origin and alone knows the token."""

import base64
import os
import time
from contextlib import suppress
from email.utils import parsedate_to_datetime
from typing import Any
from urllib.parse import parse_qsl, quote, unquote, urlsplit

os.environ["RUNTIME__DLTHUB_TELEMETRY"] = "false"

import requests
from dlt.common.configuration.specs import RuntimeConfiguration
from dlt.sources.helpers.rest_client import RESTClient
from requests import PreparedRequest, Response

from weir.contracts.pull.stores import Rest
from weir.errors import WeirError
from weir.ingest.pull.outlet import TIMEOUT_SECONDS, UnavailableError, secret

TRIES = 6
"""For one page, while the API says to wait."""
LONGEST_WAIT, ALL_WAITS = 120, 900
"""In seconds: at one time, and in one pull."""
LARGEST_ANSWER, SLOWEST_ANSWER = 2**28, 600
"""In bytes, and in seconds."""
SHORTEST_HIDDEN = 12
"""A shorter token could stand in a record by chance."""


class Session(requests.Session):
    """Every request passes through `send`, those for redirects too."""

    def __init__(self, source: Rest) -> None:
        super().__init__()
        self.source, self.waited = source, 0.0
        self.token = secret(source.token_env).strip() if source.token_env else ""
        if not (self.token.isascii() and self.token.isprintable()):
            raise WeirError(f"{source.token_env} holds a line end or another character that no token has.")
        self.headers["Accept"] = "application/json"
        self.hooks["response"] = [_read]

    def client(self) -> RESTClient:
        return RESTClient(self.source.url, session=self, config=RuntimeConfiguration(dlthub_telemetry=False))

    def hide(self, text: str) -> str:
        """Some APIs repeat the token, in links."""
        if len(self.token) < SHORTEST_HIDDEN:
            return text
        return text.replace(self.token, "***").replace(quote(self.token, safe=""), "***")

    def send(self, request: PreparedRequest, **options: Any) -> Response:
        if (origin := _origin(request.url or "")) != (own := _origin(self.source.url)):
            raise WeirError(f"The API leads on to {origin}, and weir asks only {own}. If it has moved, edit the url.")
        self._sign(request)
        for attempt in range(TRIES):
            try:
                response = super().send(request, **options | {"timeout": TIMEOUT_SECONDS, "stream": True})
            except requests.exceptions.SSLError:
                raise WeirError(f"TLS failed for {own}. Name a private authority in REQUESTS_CA_BUNDLE.") from None
            except requests.RequestException as error:
                # Its text would show the address, which may hold the token.
                raise UnavailableError(f"{own} did not answer in full ({type(error).__name__}).") from None
            if response.status_code == 200:
                return response
            said = f"{own}{urlsplit(response.url).path} answered {response.status_code} {response.reason}"
            if response.is_redirect:
                return response
            if response.status_code in (401, 403) and "Retry-After" not in response.headers:
                raise WeirError(f"{said}. Check token_env and auth.")
            if response.status_code != 429 and "Retry-After" not in response.headers:
                raise (UnavailableError if response.status_code >= 500 else WeirError)(f"{said}.")
            self.waited += (wait := _retry_after(response, otherwise=2**attempt))
            if wait > LONGEST_WAIT or self.waited > ALL_WAITS or attempt == TRIES - 1:
                break
            time.sleep(wait)
        raise WeirError(f"{said}, and wants another {wait:,.0f} s, which is more than weir waits. Pull again later.")

    def _sign(self, request: PreparedRequest) -> None:
        names = [name for name, value in parse_qsl(urlsplit(self.source.url).query) if value == "{token}"]
        if names:
            address, _, query = (request.url or "").partition("?")
            others = [pair for pair in query.split("&") if pair and unquote(pair.partition("=")[0]) not in names]
            request.prepare_url(f"{address}?{'&'.join(others)}", dict.fromkeys(names, self.token))
        elif self.source.auth.lower() == "basic":
            request.headers["Authorization"] = f"Basic {base64.b64encode(self.token.encode()).decode()}"
        elif self.source.auth.lower() != "bearer":
            request.headers[self.source.auth] = self.token
        elif self.token:
            request.headers["Authorization"] = f"Bearer {self.token}"


def _origin(url: str) -> str:
    parts = urlsplit(requests.Request("GET", url).prepare().url or "")
    return f"{parts.scheme}://{parts.hostname}:{parts.port or (443 if parts.scheme == 'https' else 80)}"


def _read(response: Response, **_options: Any) -> None:
    body, deadline = bytearray(), time.monotonic() + SLOWEST_ANSWER
    for block in response.iter_content(2**14):
        body += block
        if len(body) > LARGEST_ANSWER or time.monotonic() > deadline:
            response.close()
            raise WeirError(f"One answer is over {LARGEST_ANSWER >> 20} MB or {SLOWEST_ANSWER} s. Ask for pages.")
    response._content = bytes(body)


def _retry_after(response: Response, otherwise: float) -> float:
    """The header holds seconds or a date."""
    value = response.headers.get("Retry-After", "").strip()
    if value.replace(".", "", 1).isdecimal():
        return float(value)
    with suppress(ValueError):
        return max(parsedate_to_datetime(value).timestamp() - time.time(), 0)
    return otherwise
