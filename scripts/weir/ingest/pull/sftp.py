"""Pull the files below a folder of an SFTP server."""

import logging
import posixpath
import stat
import time
from collections.abc import Iterator
from contextlib import suppress
from pathlib import Path
from urllib.parse import unquote, urlsplit

import paramiko
from paramiko import PKey, SFTPAttributes, SFTPClient, SSHClient

from weir.contracts.pull.stores import Sftp
from weir.errors import WeirError
from weir.ingest.pull.mirroring import Remote, mirror
from weir.ingest.pull.outlet import TIMEOUT_SECONDS, Outlet, UnavailableError, secret
from weir.state.files import FRESH_SECONDS

DEEPEST = 20
TICK_SECONDS = 1.1
"""A file's time is in whole seconds. Once this long has passed, a write must change it, whatever the server's clock."""

logging.getLogger("paramiko").addHandler(logging.NullHandler())


def pull(source: Sftp, outlet: Outlet) -> None:
    path = unquote(urlsplit(source.url).path)
    with SSHClient() as client:
        try:
            _connect(client, source)
            folder = Folder(client.open_sftp(), path.removeprefix("/~/") if path != "/~" else "", outlet)
            mirror({name: _remote(each) for name, each in folder.files.items()}, folder.fetch, outlet)
        except (paramiko.SSHException, EOFError, TimeoutError) as error:
            raise UnavailableError(f"{source.url} did not answer: {str(error) or type(error).__name__}") from None


def _connect(client: SSHClient, source: Sftp) -> None:
    url, known_hosts = urlsplit(source.url), Path(source.known_hosts).expanduser()
    password = secret(source.password_env) if source.password_env else None
    key = _key(source.key_file, password) if source.key_file else None
    if known_hosts.exists():
        client.load_system_host_keys(str(known_hosts))
    client.set_missing_host_key_policy(Refusal(known_hosts))
    try:
        client.connect(
            url.hostname or "",
            url.port or 22,
            unquote(url.username) if url.username else None,
            password=None if key else password,
            pkey=key,
            allow_agent=not (key or password),
            look_for_keys=not (key or password),
            timeout=TIMEOUT_SECONDS,
            channel_timeout=TIMEOUT_SECONDS,
        )
    except paramiko.BadHostKeyException as error:
        raise WeirError(
            f"The host key of {url.hostname} has changed, to {error.key.fingerprint}. Another machine may be posing "
            f"as it. If its owner confirms that fingerprint, remove its old line from {known_hosts}, and pull again."
        ) from None
    except paramiko.AuthenticationException:
        raise WeirError(f"{source.url} refused the login. Check the user, and key_file or password_env.") from None
    except OSError as error:
        raise UnavailableError(f"{source.url} did not answer: {error.strerror or error}") from None


def _key(file: str, passphrase: str | None) -> PKey:
    try:
        return PKey.from_path(Path(file).expanduser(), passphrase and passphrase.encode())  # type: ignore[arg-type]
    except (OSError, ValueError, TypeError, paramiko.SSHException) as error:
        raise WeirError(f"The key_file {file} cannot be used: {error}. A passphrase goes in password_env.") from None


class Refusal(paramiko.MissingHostKeyPolicy):
    def __init__(self, known_hosts: Path) -> None:
        self.known_hosts = known_hosts

    def missing_host_key(self, client: SSHClient, hostname: str, key: PKey) -> None:
        raise WeirError(
            f"The host key of {hostname} is not known. If its owner confirms the fingerprint {key.fingerprint}, "
            f"add this line to {self.known_hosts}:\n  {hostname} {key.get_name()} {key.get_base64()}"
        )


class Folder:
    """The server's files as they were when it was listed."""

    def __init__(self, sftp: SFTPClient, path: str, outlet: Outlet) -> None:
        self.sftp, self.path, self.notes = sftp, path or ".", outlet.notes
        self.is_nested = any({"*", "/"} & set(pattern) for pattern in outlet.contract.settings.files)
        if channel := sftp.get_channel():
            channel.settimeout(TIMEOUT_SECONDS)
        self.files = dict(self._below(""))
        self.listed_at = time.time()

    def fetch(self, name: str, draft: Path) -> bool:
        """Nothing says that an upload has ended, so a file that was lately written is given time to change."""
        path, listed = posixpath.join(self.path, name), _remote(self.files[name])
        quiet = min(FRESH_SECONDS - (self.listed_at - (self.files[name].st_mtime or 0)), FRESH_SECONDS)
        time.sleep(max(self.listed_at + max(quiet, TICK_SECONDS) - time.time(), 0))
        try:
            if _remote(self.sftp.stat(path)) != listed:
                return False
            with self.sftp.open(path, "rb") as file, draft.open("wb") as copy:
                file.prefetch(listed.size)
                while block := file.read(min(listed.size - copy.tell(), 2**15)):
                    copy.write(block)
            return draft.stat().st_size == listed.size and _remote(self.sftp.stat(path)) == listed
        except FileNotFoundError:
            return False
        except PermissionError:
            raise WeirError(f"The server does not let this user read {path!r}.") from None

    def _below(self, folder: str) -> Iterator[tuple[str, SFTPAttributes]]:
        path = posixpath.join(self.path, folder)
        if folder.count("/") > DEEPEST:
            raise WeirError(f"The folders below {self.path} are over {DEEPEST} deep, and may be a loop: {folder!r}")
        try:
            entries = self.sftp.listdir_attr(path)
        except (FileNotFoundError, PermissionError) as error:
            raise WeirError(f"The server's folder {path!r} cannot be listed: {error.strerror}.") from None
        for entry in entries:
            name, status = folder + entry.filename, entry
            if entry.filename.startswith("."):
                continue
            if stat.S_ISLNK(entry.st_mode or 0):
                with suppress(FileNotFoundError):
                    status = self.sftp.stat(posixpath.join(self.path, name))
            if stat.S_ISREG(status.st_mode or stat.S_IFREG):
                yield name, status
            elif not stat.S_ISDIR(entry.st_mode or 0):
                self.notes.append(f"Left at the source, as it is no file, nor a link to one: {name!r}.")
            elif self.is_nested:
                yield from self._below(f"{name}/")


def _remote(status: SFTPAttributes) -> Remote:
    if status.st_size is None or status.st_mtime is None:
        raise WeirError("The server does not give its files' sizes and times, so weir cannot tell which have changed.")
    return Remote(f"{status.st_size}:{status.st_mtime}", status.st_size)
