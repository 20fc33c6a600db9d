"""Find where each person is reached, from the environment, and send there. An address may hold a secret."""

import logging
import os
import re
from collections.abc import Iterable
from dataclasses import dataclass

TEAM = "WEIR_ALERTS"
MAIL = "WEIR_ALERTS_MAIL"
NAMED = "WEIR_ALERTS_TO_"


@dataclass(frozen=True, order=True)
class Channel:
    variable: str
    position: int
    """Among the variable's addresses."""
    mailbox: str = ""

    @property
    def url(self) -> str | None:
        urls = _urls(self.variable)
        return urls[self.position] if self.position < len(urls) else None

    def __str__(self) -> str:
        return self.variable + (f" (address {self.position + 1})" if len(_urls(self.variable)) > 1 else "")


def are_set() -> bool:
    return any(_urls(name) for name in os.environ if name in (TEAM, MAIL) or name.startswith(NAMED))


def of(people: Iterable[str]) -> set[Channel]:
    """The team's, and these people's. An address that is in several variables is one channel, so it is told once."""
    variables = [TEAM, *sorted(name for name in os.environ if name.startswith(NAMED))]
    first = {url: Channel(name, at) for name in reversed(variables) for at, url in enumerate(_urls(name))}
    found = {first[url] for url in _urls(TEAM)}
    for person in people:
        if "@" in person:
            found |= {Channel(MAIL, at, person.lower()) for at in range(len(_urls(MAIL)))}
        else:
            found |= {first[url] for url in _urls(NAMED + re.sub(r"\W+", "_", person).strip("_").upper())}
    return found


def send(channel: Channel, title: str, body: str) -> str | None:
    """Give the problem, if there is one. Apprise's own words are kept out, as its logs and errors quote the address."""
    try:
        from apprise import Apprise, NotifyFormat
        from apprise.plugins import url_to_dict
    except ImportError:
        return "Apprise is not installed. Install weir with its extra: weir[alerts]"
    before = logging.root.manager.disable
    logging.disable()
    try:
        settings, sender = url_to_dict(channel.url), Apprise()  # type: ignore[no-untyped-call]
        if not settings or not sender.add(settings | ({"targets": [channel.mailbox]} if channel.mailbox else {})):
            return "that is not an address that Apprise can use"
        is_sent = sender.notify(body, title, body_format=NotifyFormat.TEXT)
        return None if is_sent else "the server refused it, or could not be reached"
    except Exception as error:
        return f"Apprise failed ({type(error).__name__})"
    finally:
        logging.disable(before)


def _urls(variable: str) -> list[str]:
    return list(dict.fromkeys(os.environ.get(variable, "").split()))
