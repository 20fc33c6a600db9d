"""`weir add FEED URL`, and one project that then runs on an API, a bucket and an SFTP server."""

import io
import os
import zipfile
from decimal import Decimal

import pytest
import stores
import yaml

from harness import Project
from weir.contracts.propose import addresses, sampling
from weir.errors import WeirError
from weir.ingest.pull import mirroring

TOKEN = "hunter2-hunter2"


@pytest.fixture
def environment(monkeypatch):
    monkeypatch.setattr(os, "environ", {**os.environ, **stores.AWS})
    return os.environ


@pytest.fixture(scope="module")
def s3():
    with stores.s3() as client:
        yield client


def meta(project, feed):
    contract = yaml.safe_load((project.root / f"models/staging/{feed}/{feed}.yml").read_text())
    return contract["sources"][0]["tables"][0]["config"]["meta"]


def files(folder):
    return {file: file.read_bytes() for file in folder.rglob("*") if file.is_file()}


def test_feeds_that_are_added_from_urls_run(tmp_path, s3):
    Project(tmp_path).weir("init", "shop")
    project, remote = Project(tmp_path / "shop"), tmp_path / "remote"
    project.environment |= stores.AWS
    remote.mkdir()

    def upload(name, text):
        (remote / name).write_text(text)
        os.utime(remote / name, (10**9 + len(text),) * 2)

    def put(day, text):
        with zipfile.ZipFile(content := io.BytesIO(), "w") as archive:
            archive.writestr("lines.csv", text)
        s3.put_object(Bucket="drop", Key=f"sales/2026-01-0{day}.zip", Body=content.getvalue())

    s3.create_bucket(Bucket="drop")
    put(1, "sale_id,units\n1,5\n2,6\n")
    upload("stock_2026-01-01.csv", "sku,units\nA,1\nB,2\n")
    orders = [f'{{"orderId": {number}, "amount": 1234567890123456{number}.89}}' for number in range(10)]

    def answer(query):
        page = orders[int(query["skip"]) :][:4]
        return f'{{"data": [{",".join(page)}]}}'.encode() if query["api_key"] == TOKEN else (401, {}, b"")

    with stores.api() as api, stores.sshd(tmp_path) as ssh:
        api.answer, url, before = answer, f"{api.url}?api_key={TOKEN}&skip=", files(project.root)
        asked = project.weir("add", "orders", url + "0", expect=1).output
        assert "Nothing was written" in asked
        assert {file for file in files(project.root).keys() - before.keys() if file.suffix in (".yml", ".sql")} == set()

        said = project.weir("add", "orders", url + "{offset}", "--key", "order_id").output
        assert "export ORDERS_TOKEN='<the token>'\n  weir run" in said
        pull = {"type": "rest", "url": api.url + "?api_key={token}&skip={offset}", "token_env": "ORDERS_TOKEN"}
        assert meta(project, "orders") == {"extract": "full", "key": ["order_id"], "decimal": ".", "pull": pull}
        project.weir("add", "sales", "s3://drop/sales", "--pull", f"endpoint={s3.meta.endpoint_url}")
        login = ssh.settings(remote)
        project.weir("add", "stock", login.pop("url"), *(f"--pull={key}={value}" for key, value in login.items()))
        control = "            control: {sidecar: .ctl, fields: [records]}\n            pull:"
        project.edit("models/staging/stock/stock.yml", "            pull:", control)

        project.environment["ORDERS_TOKEN"] = TOKEN
        said += project.weir("run", expect=1).output
        assert "stock_2026-01-01.csv" in said
        upload("stock_2026-01-01.ctl", "records: 2\n")
        put(2, "sale_id,units\n3,7\n")
        del orders[0]
        said += project.weir("run").output

    expected = [(number, Decimal(f"1234567890123456{number}.89")) for number in range(1, 10)]
    assert project.published("select order_id, amount from orders order by 1") == expected
    assert project.published("select sale_id, units from sales order by 1") == [(1, 5), (2, 6), (3, 7)]
    assert project.published("select sku, units from stock order by 1") == [("A", 1), ("B", 2)]
    assert files(project.home / "inbox") == {}
    assert TOKEN.encode() not in b"".join([said.encode(), asked.encode(), *files(project.root).values()])


@pytest.mark.parametrize(
    ("url", "written", "value"),
    [
        (
            "https://me:a%2Fb@127.0.0.1/x",
            {"url": "https://127.0.0.1/x", "auth": "basic", "token_env": "FEED_TOKEN"},
            "me:a/b",
        ),
        ("sftp://me:a@b@127.0.0.1/x", {"url": "sftp://me@127.0.0.1/x", "password_env": "FEED_PASSWORD"}, "a@b"),
    ],
)
def test_a_password_moves_to_the_environment(environment, url, written, value):
    environment["GIVEN"] = url
    for address in (url, "env:GIVEN"):
        source, _ = addresses.source_at(address, "feed", {})
        assert source.written() == {"type": source.type, **written}
        assert environment[list(written.values())[-1]] == value


@pytest.mark.parametrize(
    ("address", "pairs", "message"),
    [
        ("ftp://me:hunter2@127.0.0.1/x", [], "must begin with"),
        ("sftp://me:hunter2/x@127.0.0.1/x", [], "%2F"),
        ("s3://me:hunter2@bucket/x", [], "take the credentials out"),
        ("https://127.0.0.1/x?key=a&secret=hunter2", [], "in place of the secret"),
        ("env:https://me:hunter2@127.0.0.1", [], "not its value"),
        ("env:UNSET_VARIABLE", [], "is not set"),
        ("env:HOOK", [], "written in the contract"),
        ("https://127.0.0.1/x", ["hunter2"], "a setting and its value"),
        ("https://127.0.0.1/x", ["token=hunter2"], "Did you mean 'token_env'"),
    ],
)
def test_a_wrong_address_is_refused_without_showing_its_secret(environment, address, pairs, message):
    environment["HOOK"] = "https://127.0.0.1/hunter2/x"
    with pytest.raises(WeirError, match=message) as error:
        addresses.source_at(address, "feed", addresses.settings_of(pairs))
    assert "hunter2" not in str(error.value)


def test_a_large_store_is_sampled_and_an_empty_one_is_said_to_be(environment, s3, monkeypatch):
    monkeypatch.setattr(mirroring, "COMMIT_FILES", 2)
    monkeypatch.setattr(sampling, "SAMPLE_BYTES", 1)
    s3.create_bucket(Bucket="large")
    source, _ = addresses.source_at("s3://large", "feed", {"endpoint": s3.meta.endpoint_url})
    with pytest.raises(WeirError, match="nothing yet"):
        sampling.propose_pulled("feed", source, {}, None)
    for day in range(1, 6):
        s3.put_object(Bucket="large", Key=f"a_2026-01-0{day}.csv", Body=f"id,town\n{day},York\n")
    proposal, _ = sampling.propose_pulled("feed", source, {}, None)
    assert (proposal.extent, proposal.settings["files"]) == ("2 rows in 2 files", "a_{date}.csv")
    assert "first part" in proposal.notes[-1]
