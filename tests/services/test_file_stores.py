"""Pulling files from moto's S3 and from a real OpenSSH server."""

import io
import os
import shutil
import subprocess
import threading
import zipfile
from pathlib import Path
from uuid import uuid4

import pytest
import stores
from servers import free_port

from pulled import Pulled
from weir.ingest.pull import journal, mirroring, pulling, s3, settling, sftp
from weir.ingest.pull.outlet import Outlet
from weir.ingest.pull.sftp import TICK_SECONDS

SIDECAR = {"sidecar": ".ctl", "fields": ["records"]}


@pytest.fixture(autouse=True)
def quick(monkeypatch):
    monkeypatch.setattr(pulling, "WAITS", (0, 0))
    monkeypatch.setattr(sftp, "FRESH_SECONDS", 0)
    monkeypatch.setattr(sftp, "TICK_SECONDS", 0)
    for name, value in stores.AWS.items():
        monkeypatch.setenv(name, value)


@pytest.fixture(scope="module")
def client():
    with stores.s3() as client:
        yield client


@pytest.fixture(scope="module")
def ssh(tmp_path_factory):
    with stores.sshd(tmp_path_factory.mktemp("sshd")) as server:
        yield server


class Store:
    def __init__(self, tmp_path, pull):
        self.home, self.pull, self.landed = tmp_path / "home", pull, journal.Entry()

    def feed(self, **settings):
        return Pulled(self.home, {"id": "bigint"}, **{"files": "*.csv", "pull": self.pull} | settings)

    def take(self, **settings):
        """Pull, and empty the inbox as a build would. Gives the content of each file that came."""
        pulled = self.feed(**settings)
        outlet = Outlet(pulled.home, pulled.contract, self.landed)
        assert pulling.pull(outlet) is None
        self.notes, self.landed = " ".join(outlet.notes), outlet.journal.chain(self.landed)[-1]
        files = {name: outlet.journal.inbox / name for name in outlet.delivered}
        return {name: (file.read_bytes(), file.unlink())[0] for name, file in files.items()}


@pytest.fixture
def bucket(client, tmp_path):
    client.create_bucket(Bucket=(name := uuid4().hex))
    store = Store(tmp_path, {"type": "s3", "url": f"s3://{name}/in", "endpoint": client.meta.endpoint_url})
    store.put = lambda key, body: client.put_object(Bucket=name, Key=f"in/{key}", Body=body)
    client.put_object(Bucket=name, Key="invoices/a.csv", Body=b"not in the folder")
    return store


@pytest.fixture
def folder(ssh, tmp_path):
    store, times = Store(tmp_path, ssh.settings(tmp_path / "remote")), iter(range(10**9, 2 * 10**9))
    store.root = tmp_path / "remote"

    def put(name, body):
        (store.root / name).parent.mkdir(parents=True, exist_ok=True)
        (store.root / name).write_bytes(body)
        os.utime(store.root / name, (next(times),) * 2)

    store.put = put
    return store


@pytest.fixture(params=["bucket", "folder"])
def store(request):
    return request.getfixturevalue(request.param)


def zipped(member):
    with zipfile.ZipFile(content := io.BytesIO(), "w") as archive:
        archive.writestr(member, "id\n1\n")
    return content.getvalue()


def test_only_new_and_changed_files_that_fit_are_taken(store, monkeypatch):
    monkeypatch.setattr(mirroring, "COMMIT_FILES", 2)
    wanted = {"a.csv": b"1", "empty.csv": b"", "deep/é + %20.CSV.gz": os.urandom(200_000)}
    for name, body in (wanted | dict.fromkeys(["b.csv.part", ".c.csv", ".pull/1.csv", "notes.txt"], b"x")).items():
        store.put(name, body)
    assert store.take() == wanted
    assert store.notes == "Left at the source, as no pattern in files fits: notes.txt."
    assert store.take() == {}
    store.put("a.csv", b"2")
    store.put("b.csv", b"3")
    assert store.take() == {"a.csv": b"2", "b.csv": b"3"}


def test_a_file_that_changed_again_holds_the_feed_back_until_it_is_pulled(store):
    store.put("a.csv", b"1")
    [file] = (feed := store.feed()).pull()
    store.put("a.csv", b"2")
    assert feed.pull() == []
    assert "a.csv changed again" in dict(settling.failures(feed.home, [feed.contract]))["feed"]
    store.landed = feed.outlet().journal.entries()[-1]
    file.unlink()
    assert store.take() == {"a.csv": b"2"}
    assert not list(settling.failures(feed.home, [feed.contract]))


def test_a_missing_folder_is_an_error(store):
    assert "folder" in store.feed().problem()
    store.put(".keep", b"")
    assert store.take() == {}


def test_a_file_and_its_control_file_travel_together(folder):
    folder.put("a.csv", b"1")
    folder.put("b.ctl", b"early")
    assert folder.take(control=SIDECAR) == {"a.csv": b"1"}
    folder.put("a.csv.ctl", b"late")
    folder.put("b.csv", b"2")
    assert folder.take(control=SIDECAR) == {"a.csv": b"1", "a.csv.ctl": b"late", "b.csv": b"2", "b.ctl": b"early"}
    folder.put("b.csv", b"3")
    assert folder.take(control=SIDECAR) == {"b.csv": b"3", "b.ctl": b"early"}


def test_an_archive_is_taken_if_a_member_fits(folder):
    folder.put("2026-01-01.zip", zipped("lines.csv"))
    folder.put("2026-01-02.zip", zipped("other.csv"))
    folder.put("photos.zip", b"never opened")
    assert list(folder.take(files="{date}.zip/lines.csv")) == ["2026-01-01.zip"]
    assert "photos.zip" in folder.notes
    assert "fits a member: 2026-01-02.zip" in folder.notes
    assert list(folder.take(files="{date}.zip/other.csv")) == ["2026-01-02.zip"]
    assert "photos.zip: The archive is damaged" in folder.feed().problem()


def test_a_version_that_has_not_landed_is_not_overwritten(folder):
    folder.put("a.csv", b"1")
    [file] = folder.feed().pull()
    folder.put("a.csv", b"2")
    assert folder.feed().pull() == []
    assert file.read_bytes() == b"1"


def test_an_object_that_is_overwritten_after_the_listing_comes_once_as_its_new_version(bucket, monkeypatch):
    bucket.put("a.csv", b"old")
    listing = s3._list
    monkeypatch.setattr(s3, "_list", lambda *given: (listing(*given), bucket.put("a.csv", b"new"))[0])
    assert bucket.take() == {"a.csv": b"new"}
    assert bucket.take() == {}


def test_a_listing_goes_past_its_first_page(bucket, monkeypatch):
    monkeypatch.setenv("MOTO_S3_DEFAULT_MAX_KEYS", "2")
    for number in range(5):
        bucket.put(f"{number}.csv", b"1")
    assert len(bucket.take()) == 5


@pytest.mark.parametrize("name", ["/a.csv", "a//b.csv", "x" * 300 + ".csv", "ok.csv/b.csv"])
def test_a_key_that_is_no_path_in_the_inbox_is_refused(bucket, tmp_path, name):
    for each in (name, "ok.csv", "../../up.csv"):
        bucket.put(each, b"1")
    assert "at the source" in bucket.feed().problem()
    assert list(tmp_path.rglob("*.csv")) == []


def test_a_missing_bucket_is_an_error(bucket):
    assert "NoSuchBucket" in bucket.feed(pull=bucket.pull | {"url": "s3://absent"}).problem()


def test_links_to_files_are_read_and_links_to_folders_are_not(folder):
    folder.put("a.csv", b"1")
    for name, target in {"b.csv": "a.csv", "loop": ".", "up": "..", "self.csv": "self.csv", "gone.csv": "x"}.items():
        (folder.root / name).symlink_to(target)
    os.mkfifo(folder.root / "pipe.csv")
    assert folder.take() == {"a.csv": b"1", "b.csv": b"1"}
    assert all(repr(name) in folder.notes for name in ("loop", "up", "self.csv", "gone.csv", "pipe.csv"))
    folder.put("d/" * 30 + "a.csv", b"1")
    assert "may be a loop" in folder.feed().problem()


def test_a_file_that_changes_while_it_is_read_is_left_and_fails_a_full_extract(folder, monkeypatch):
    folder.put("a.csv", b"1")
    with monkeypatch.context() as patch:
        patch.setattr(sftp.paramiko.SFTPFile, "prefetch", lambda *_: folder.put("a.csv", b"2"))
        assert folder.take() == {}
        assert "still being written: a.csv" in folder.notes
        assert "still being written: a.csv" in folder.feed(extract="full").problem()
    assert folder.take() == {"a.csv": b"2"}


def test_a_file_that_is_rewritten_within_its_second_is_not_missed(folder, monkeypatch):
    monkeypatch.setattr(sftp, "TICK_SECONDS", TICK_SECONDS)
    folder.put("a.csv", b"1")
    file, listing = folder.root / "a.csv", sftp.Folder.__init__

    def rewrite(second):
        file.write_bytes(b"2")
        os.utime(file, (second, second))

    timer = threading.Timer(0.5, rewrite, [file.stat().st_mtime])
    monkeypatch.setattr(sftp.Folder, "__init__", lambda *given: (listing(*given), timer.start())[0])
    assert folder.take() == {"a.csv": b"2"}


def test_unknown_and_changed_host_keys_are_refused(folder, ssh, tmp_path):
    folder.put("a.csv", b"1")
    known = tmp_path / "known_hosts"
    feed = folder.feed(pull=folder.pull | {"known_hosts": str(known)})
    advice = feed.problem()
    assert advice.endswith(f"add this line to {known}:\n  {ssh.line('host')}")
    known.write_text(ssh.line("stranger"))
    assert "has changed" in feed.problem()
    known.write_text(advice.splitlines()[-1].strip())
    assert list(map(Path.read_bytes, feed.pull())) == [b"1"]


def test_a_key_may_have_a_passphrase(folder, ssh, tmp_path, monkeypatch):
    key = shutil.copy(ssh.folder / "user", tmp_path)
    subprocess.run(["ssh-keygen", "-q", "-p", "-a", "1", "-P", "", "-N", "open sesame", "-f", key], check=True)
    monkeypatch.setenv("PHRASE", "open sesame")
    folder.put("a.csv", b"1")
    assert "passphrase goes in password_env" in folder.feed(pull=folder.pull | {"key_file": key}).problem()
    assert folder.take(pull=folder.pull | {"key_file": key, "password_env": "PHRASE"}) == {"a.csv": b"1"}


def test_a_refused_login_and_a_server_that_is_down_are_said_plainly(folder, ssh):
    assert "refused the login" in folder.feed(pull=folder.pull | {"key_file": str(ssh.folder / "stranger")}).problem()
    assert "cannot be used" in folder.feed(pull=folder.pull | {"key_file": str(ssh.folder / "log")}).problem()
    assert "tried 3 times" in folder.feed(pull=stores.Ssh(ssh.folder, free_port()).settings("/")).problem()
