"""`weir add FEED URL`, and one project that then runs on a database, an API, a bucket and an SFTP server."""

import io
import os
import zipfile
from decimal import Decimal
from pathlib import Path

import brokers
import pytest
import stores
import yaml
from database_servers import SQLite, postgres_server

from harness import Project
from weir.contracts.propose import addresses, checking, rules, sampling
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


@pytest.fixture(scope="module")
def postgres():
    with postgres_server() as server:
        server.run(
            """create table "Pay ments" (
                "PaymentId" int primary key, amount numeric(12, 3) not null, label text, paid text,
                day date, rate numeric
            )""",
            """insert into "Pay ments" values
                (1, 1.234, '1,234', '01/02/2024', null, 1.125), (2, -999, 'N/A', '03/04/2024', null, 2.250)""",
            "create table fresh (id bigint primary key, at timestamptz not null)",
            "create table members (id int primary key, joined timestamptz, fine numeric, rate numeric, paid numeric)",
            """insert into members
                select i, '2026-01-01'::timestamptz + i * interval '1 day', i + 0.25, i + 0.123456789012, i * 7
                from generate_series(1, 30) as i""",
        )
        yield server


def proposed(address, *pairs, **given):
    source, _ = addresses.source_at(address, "feed", addresses.settings_of(pairs))
    proposal, _ = sampling.propose_pulled("feed", source, given, address if isinstance(address, Path) else None)
    checking.check("feed", proposal)
    return proposal, {column.name: column.data_type for column in proposal.columns}


def meta(project, feed):
    contract = yaml.safe_load((project.root / f"models/staging/{feed}/{feed}.yml").read_text())
    return contract["sources"][0]["tables"][0]["config"]["meta"]


def files(folder):
    return {file: file.read_bytes() for file in folder.rglob("*") if file.is_file()}


def test_feeds_that_are_added_from_urls_run(tmp_path, s3, postgres):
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
        written = {"extract": "full", "key": ["order_id"], "decimal": ".", "nulls": [], "pull": pull}
        assert meta(project, "orders") == written
        project.weir("add", "sales", "s3://drop/sales", "--pull", f"endpoint={s3.meta.endpoint_url}")
        project.environment["SHOP_DB"] = postgres.url_for(f"weir:{TOKEN}")
        assert "export" not in project.weir("add", "payments", "env:SHOP_DB", "--table", "Pay ments").output
        login = ssh.settings(remote)
        project.weir("add", "stock", login.pop("url"), *(f"--pull={key}={value}" for key, value in login.items()))
        control = "            control: {sidecar: .ctl, fields: [records]}\n            pull:"
        project.edit("models/staging/stock/stock.yml", "            pull:", control)

        project.environment["ORDERS_TOKEN"] = TOKEN
        said += project.weir("run", expect=1).output
        assert "stock_2026-01-01.csv" in said
        upload("stock_2026-01-01.ctl", "records: 2\n")
        put(2, "sale_id,units\n3,70\n")
        project.weir("pull", "sales")
        put(2, "sale_id,units\n3,7\n")
        del orders[0]
        said += project.weir("run").output

    expected = [(number, Decimal(f"1234567890123456{number}.89")) for number in range(1, 10)]
    assert project.published("select order_id, amount from orders order by 1") == expected
    assert project.published("select sale_id, units from sales order by 1") == [(1, 5), (2, 6), (3, 7)]
    assert project.published("select sku, units from stock order by 1") == [("A", 1), ("B", 2)]
    assert project.published("select payment_id, amount, label, paid, day, rate from payments order by 1") == [
        (1, Decimal("1.234"), "1,234", "01/02/2024", None, Decimal("1.125")),
        (2, -999, "N/A", "03/04/2024", None, Decimal("2.25")),
    ]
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
        ("https://127.0.0.1/x?appid=hunter2", ["token_env=HOOK"], "one secret"),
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


def test_a_table_gives_its_types_and_key_even_if_empty_and_is_left_with_no_slot(environment, postgres):
    proposal, types = proposed(postgres.url, "table=fresh", "type=cdc")
    assert types == {"id": "bigint", "at": "timestamp", "weir_deleted": "boolean"}
    assert (proposal.settings["key"], proposal.columns[1].tests[0]) == (["id"], "not_null")
    assert proposal.settings["pull"]["url_env"] == "FEED_URL"
    assert postgres.run("select slot_name from pg_replication_slots union select pubname from pg_publication") == []


def test_a_contract_has_room_for_what_its_table_allows(environment, postgres):
    proposal, types = proposed(postgres.url, "table=members")
    assert [types[name] for name in ("fine", "rate", "paid")] == ["decimal(38, 9)", "decimal(38, 12)", "decimal(38, 9)"]
    assert "event_time" not in proposal.settings
    assert {test for column in proposal.columns for test in column.tests if "not_null" in test} == {
        f"not_null: {{{rules.WARN}}}"
    }


def test_a_large_table_is_sampled(environment, tmp_path, monkeypatch):
    monkeypatch.setattr(sampling, "SAMPLE_ROWS", 2)
    rows = "insert into t values (1, '007', '01/02/24'), (2, '8', '02/03/24'), (3, '9', '03/04/24')"
    (database := SQLite(tmp_path / "shop.db")).run("create table t (id integer primary key, a text, day date)", rows)
    proposal, types = proposed(database.url, "table=t", "cursor=id")
    assert (proposal.extent, types) == ("2 rows in 1 file", {"id": "bigint", "a": "varchar", "day": "varchar"})
    assert sampling.PARTLY in proposal.notes


def test_events_are_proposed_from_a_stream_or_an_example(environment, tmp_path):
    events = [b'{"id": 1, "SeqId": 1, "amount": 2.50}', b'{"id": 2, "SeqId": 2, "amount": 3.75}']
    given = {"key": ["id"], "latest_by": "SeqId"}
    (example := tmp_path / "example.json").write_bytes(events[0])
    with brokers.jetstream(tmp_path) as nats:
        nats.add("clicks")
        nats.send("clicks", events)
        from_nats = proposed(nats.url.replace("//", f"//{brokers.SECRET}@") + "/clicks", **given)
    (kafka := brokers.MockKafka()).send("clicks", events)
    from_kafka = proposed(f"kafka://{kafka.servers}/clicks", "client.client.id=weir", **given)
    for proposal, types in (from_nats, from_kafka, proposed(example, "type=webhook", "secret_env=HOOK", **given)):
        assert (proposal.settings["extract"], proposal.settings["latest_by"]) == ("events", "seq_id")
        assert proposal.settings["nulls"] == []
        assert types == {"id": "bigint", "seq_id": "bigint", "amount": "decimal(18, 2)"}
        assert brokers.SECRET not in str(proposal.settings)
    with pytest.raises(WeirError, match=r"(?s)Add latest_by.*--latest-by"):
        proposed(example, "type=webhook", "secret_env=HOOK", key=["id"])
