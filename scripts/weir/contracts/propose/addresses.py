"""Turn the URL of a source into its `pull` setting, and move any secret in it to the environment."""

import os
from collections.abc import Iterable
from dataclasses import dataclass
from pathlib import Path
from urllib.parse import unquote, urlsplit
from uuid import uuid4

from weir.contracts import Feed
from weir.contracts.pull import SOURCES
from weir.contracts.pull.source import Source
from weir.contracts.pull.stores import SECRET_PARAMETER
from weir.contracts.strict import Record
from weir.contracts.validation import validate
from weir.errors import WeirError
from weir.ingest.pull.outlet import secret
from weir.ingest.pull.pulling import module_of, plain_errors

SCHEMES = (
    dict.fromkeys(["postgresql", "postgres", "mysql", "mariadb", "sqlite"], "sql")
    | dict.fromkeys(["https", "http"], "rest")
    | {name: name for name in ("s3", "sftp", "kafka", "nats")}
)


@dataclass(frozen=True)
class Secret:
    setting: str
    value: str
    what: str
    """What to call it, since it is never shown."""


def settings_of(pairs: Iterable[str]) -> Record:
    """From KEY=VALUE, where `client.a.b` is the key `a.b` within `client`."""
    settings: Record = {}
    for key, is_pair, value in (pair.partition("=") for pair in pairs):
        if not is_pair:
            raise WeirError("--pull takes a setting and its value, as in: --pull cursor=updated_at")
        outer, _, inner = key.partition(".")
        earlier = settings.get(outer)
        settings[outer] = {**(earlier if isinstance(earlier, dict) else {}), inner: value} if inner else value
    return settings


def _checked(settings: Record) -> Source:
    source = validate(Feed, {"files": "*", "pull": settings}, "--pull").pull
    assert source
    return source


def source_at(address: str | Path, feed: str, settings: Record) -> tuple[Source, list[str]]:
    """`address` is a URL, env:NAME or an example's path. Also gives the lines that a shell needs before a pull."""
    if isinstance(address, Path):
        source = _checked(settings)
        if source.brings_files or not address.is_file():
            raise WeirError("With --pull, PATH is one file with an example of the records. For a store, give its URL.")
        return source, []
    variable = address.removeprefix("env:") if address.startswith("env:") else None
    if variable is not None and not variable.isidentifier():
        raise WeirError("Put the name of a variable after env:, and not its value, as in env:SHOP_DB")
    url = secret(variable) if variable else address
    kind = settings.get("type") or SCHEMES.get(url.partition("://")[0].partition("+")[0].lower())
    if not isinstance(kind, str) or kind not in SOURCES:
        raise WeirError(
            f"The URL must begin with one of {', '.join(f'{each}://' for each in SCHEMES)}, "
            f"or come with --pull type=TYPE, which is one of {', '.join(SOURCES)}."
        )
    exports, settings = [], settings | {"type": kind}
    if kind == "cdc":  # Another project may have a feed of this name on the same server.
        settings.setdefault("slot", f"weir_{feed[:50]}_{uuid4().hex[:6]}")
    if "url_env" in SOURCES[kind].model_fields:
        found: Secret | None = Secret("url_env", url, "the URL")
        settings = {"url_env": variable} | settings if variable else settings
    else:
        url, login, found = _without_secret(url, kind)
        settings = login | settings
        if variable and kind == "rest" and not found:
            raise WeirError(
                "An API's address is written in the contract, so give it as it is. For a secret in it, write "
                "{token}, and add: --pull token_env=NAME"
            )
    if found:
        if os.environ.get(str(settings.get(found.setting)), found.value) != found.value:
            raise WeirError(
                f"The URL gives {found.what}, and the variable that {found.setting} names holds another. weir sends "
                f"one secret to a source: take it out of the URL, or leave out {found.setting}."
            )
        name = str(settings.setdefault(found.setting, f"{feed}_{found.setting.removesuffix('_env')}".upper()))
        if name.isidentifier() and os.environ.get(name) != found.value:
            os.environ[name] = found.value
            exports.append(f"export {name}='<{found.what}>'")
    bare = SOURCES[kind].model_construct(**settings)
    with plain_errors(bare):
        from_url = getattr(module_of(bare), "from_url", None)
        if from_url and "url_env" not in settings:
            return from_url(url, settings), exports
    return _checked(settings if "url_env" in settings else {"url": url} | settings), exports


def _without_secret(url: str, kind: str) -> tuple[str, Record, Secret | None]:
    """The URL, the settings that its login implies, and its secret. What is left in it, the settings refuse."""
    try:
        parts = urlsplit(url)
        _ = [urlsplit(f"//{server}").port for server in parts.netloc.rpartition("@")[2].split(",")]
    except ValueError:
        raise WeirError("The URL's host or port cannot be read. In a password, write / as %2F and # as %23.") from None
    login, _, host = parts.netloc.rpartition("@")
    user, password = unquote(parts.username or ""), unquote(parts.password or "")
    bare = url.replace(f"{login}@", "", 1) if login else url
    if kind == "rest" and login:
        return bare, {"auth": "basic"}, Secret("token_env", f"{user}:{password}", "user:password")
    if kind == "rest" and (found := SECRET_PARAMETER.search(url)):
        marked = url[: found.start(1)] + "{token}" + url[found.end(1) :]
        return marked, {}, Secret("token_env", unquote(found[1]), "the token")
    if kind == "sftp" and password:
        named = url.replace(parts.netloc, f"{parts.username}@{host}", 1)
        return named, {}, Secret("password_env", password, "the password")
    if kind == "nats" and login:
        return bare, {"user": user} if password else {}, Secret("password_env", password or user, "the password")
    return url, {}, None
