"""A build over TLS, with a password, whose raw rows go to S3. Then the other ways to log in, and to be refused."""

import pytest
from pyarrow import fs
from twins import Twins

from harness import Project


@pytest.fixture(scope="module")
def bucket(access):
    return access.bucket("landing")


@pytest.fixture(scope="module")
def twins(tmp_path_factory, cluster, access, bucket):
    twins = Twins(Project.empty(tmp_path_factory.mktemp("remote")), cluster)
    twins.project.add_feed("sales", {"id": "varchar", "amount": "decimal(12,2)"}, key="id")
    twins.project.deliver("sales/2024-01-01.csv", "id,amount\na,1.50\nb,2.50\n")
    twins.project.environment |= {
        "WEIR_TRINO_PORT": str(access.tls_port),
        "WEIR_TRINO_METHOD": "ldap",
        "DBT_ENV_SECRET_TRINO_PASSWORD": access.password,
        "WEIR_TRINO_CA": str(access.server),
        "WEIR_RAW_LOCATION": bucket[0],
    }
    twins.both("run")
    return twins


def change(monkeypatch, twins, **settings):
    monkeypatch.setattr(twins.project, "environment", twins.project.environment | settings)


def test_raw_rows_are_in_the_bucket_and_no_secret_is_written_down(twins, access, bucket):
    assert len(twins.assert_same_marts()["sales"]) == 2
    stored = [file.path for file in bucket[1].get_file_info(fs.FileSelector("landing/weir/raw", recursive=True))]
    assert "landing/weir/raw/sales/delivery=1/data.parquet" in stored
    assert not (twins.project.home / "trino/landed").exists()
    written = [file.read_bytes() for file in twins.project.root.rglob("*") if file.is_file()]
    assert not any(secret in content for content in written for secret in (access.password.encode(), b"mock:mock"))


def test_a_token_builds_the_next_day(twins, access, monkeypatch):
    change(monkeypatch, twins, WEIR_TRINO_METHOD="jwt", DBT_ENV_SECRET_TRINO_TOKEN=access.token())
    twins.project.deliver("sales/2024-01-02.csv", "id,amount\nb,9\nc,3\n")
    twins.both("run")
    assert len(twins.assert_same_marts()["sales"]) == 3
    assert "current" in twins.weir("releases").output.splitlines()[-1]


def test_a_client_certificate_rolls_back(twins, access, monkeypatch):
    files = {
        "WEIR_TRINO_CLIENT_CERT": str(access.client),
        "WEIR_TRINO_CLIENT_KEY": str(access.client.with_suffix(".key")),
    }
    change(monkeypatch, twins, WEIR_TRINO_METHOD="certificate", **files)
    twins.weir("rollback")
    assert twins.published()["_release"] == [("000001",)]


@pytest.mark.parametrize(
    ("setting", "value", "cause"),
    [("DBT_ENV_SECRET_TRINO_PASSWORD", "wrong", "Invalid credentials"), ("WEIR_TRINO_CA", "", "verify failed")],
)
def test_a_wrong_password_or_an_unknown_server_is_refused(twins, monkeypatch, setting, value, cause):
    change(monkeypatch, twins, **{setting: value})
    output = twins.weir("run", "--full-refresh", expect=1).output
    assert "Cannot use Trino" in output
    assert cause in output


def test_a_bucket_that_is_not_there_is_named(twins, bucket, monkeypatch):
    change(monkeypatch, twins, WEIR_RAW_LOCATION=bucket[0].replace("landing", "absent"))
    assert "absent" in twins.weir("run", "--full-refresh", expect=1).output
