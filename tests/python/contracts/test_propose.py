"""The types and file patterns that `weir add` proposes."""

import csv
from datetime import date

import pytest

from weir.contracts.patterns import match
from weir.contracts.propose.file_patterns import families
from weir.contracts.propose.proposal import propose
from weir.errors import WeirError

pytestmark = pytest.mark.xdist_group("test_propose")

TYPES = {
    "whole": (["1", "-9223372036854775808"], "bigint"),
    "beyond_bigint": (["1", "9223372036854775808"], "varchar"),
    "flag": (["0", "1"], "bigint"),
    "padded": (["7", "007"], "varchar"),
    "dotted": (["01.10", "47.11"], "varchar"),
    "dialled": (["+4930123456", "+4940123456"], "varchar"),
    "zip": (["10001", "94105"], "varchar"),
    "customer_id": (["17850.0", "13047.0"], "bigint"),
    "condition": (["250.0", "250.00"], "varchar"),
    "cause_code": (["250.0", "401.9"], "varchar"),
    "diag_1": (["250.01", "401.9"], "varchar"),
    "fee": (["2.5", "2.50"], "decimal(18, 2)"),
    "degrees": (["20.0", "21.0"], "decimal(18, 2)"),
    "price": (["5", "12"], "decimal(18, 2)"),
    "balance": (["$1,200.50", "($5.00)"], "decimal(18, 2)"),
    "latitude": (["52.52", "13.4049"], "decimal(18, 6)"),
    "tiny": (["1e-5", "2.5E3"], "decimal(18, 7)"),
    "vast": (["1e-300", "1.5e300"], "double"),
    "fine": (["0." + "123456789" * 5, "1"], "varchar"),
    "shortened": (["1.23457E+11", "5"], "varchar"),
    "share": (["5%", "12%"], "decimal(18, 2)"),
    "country": (["NO", "NO"], "varchar"),
    "letters": (["T", "N"], "varchar"),
    "order_date": (["20240105", "20240131"], "date"),
    "population": (["20240105", "20240131"], "bigint"),
    "spelled": (["5 Jan 2024", "2024-01-06T00:00:00"], "date"),
    "midnight_abroad": (["2024-01-05T00:00:00+02:00", "2024-01-06T00:00:00+02:00"], "timestamp"),
    "american": (["1/31/2024 5:05 PM", "2/1/2024"], "timestamp"),
    "european": (["31.01.2024", "01.02.2024"], "date"),
    "dob": (["14/03/52", "21-Jul-61"], "varchar"),
    "born_on": (["14/03/1952", "1961-07-21"], "date"),
    "confused": (["31/01/2024", "01/31/2024"], "varchar"),
    "comma": (["1,5", "1.234"], "decimal(18, 3)"),
}


def proposed(folder, columns, **given):
    with (folder / "a.csv").open("w", newline="") as stream:
        csv.writer(stream).writerows([list(columns), *zip(*columns.values(), strict=True)])
    return propose({"a.csv": folder / "a.csv"}, given)


@pytest.fixture(scope="module")
def columns(tmp_path_factory):
    proposal = proposed(tmp_path_factory.mktemp("types"), {name: values for name, (values, _) in TYPES.items()})
    return {column.name: column for column in proposal.columns}


@pytest.mark.parametrize("name", TYPES)
def test_type(columns, name):
    assert columns[name].data_type == TYPES[name][1]


def test_columns_that_disagree_each_get_their_own_spelling(columns):
    assert [columns[name].settings for name in ("american", "european", "comma", "latitude")] == [
        *({"date_order": "mdy"}, {"date_order": "dmy"}, {"decimal": ","}, {"decimal": "."})
    ]


def test_columns_that_are_studied_in_one_batch_do_not_sway_each_other(tmp_path):
    def ending(*last):
        return [str(10 + n % 7) for n in range(30 - len(last))] + list(last)

    columns = {"position": ending(), "coded": ending("-999"), "fine": ending("1.125"), "stray": ending("x")}
    columns |= {"original": ending("x", "y", "z"), "large": ending("500")}
    found = proposed(tmp_path, columns, missing=["-999"], decimal=".").columns
    assert [(column.name, column.data_type, column.misfits, column.empty_rows) for column in found] == [
        ("position", "bigint", 0, 0),
        ("coded", "bigint", 0, 1),
        ("fine", "decimal(18, 5)", 0, 0),
        ("stray", "varchar", 1, 0),
        ("original", "varchar", 0, 0),
        ("large", "bigint", 0, 0),
    ]
    limits = [f"weir.no_code_outside: {{arguments: {{min: 0, max: {most}}}}}" for most in (40, 40, 2000)]
    assert [found[position].tests[-1] for position in (0, 1, -1)] == limits


def test_one_column_settles_the_others(tmp_path):
    proposal = proposed(tmp_path, {"sent": ["01/02/2024"], "due": ["31/03/2024"], "a": ["1.234"], "b": ["0,5"]})
    assert proposal.settings == {"files": "*.csv", "decimal": ",", "date_order": "dmy", "event_time": "sent"}
    assert proposal.columns[2].data_type == "bigint"


def test_a_given_order_is_never_overruled(tmp_path):
    (column,) = proposed(tmp_path, {"day": ["01/02/2024", "01/13/2024"]}, date_order="dmy").columns
    assert (column.data_type, column.remark) == ("varchar", "Would be date with another date_order.")


def test_only_common_plain_categories_are_listed(tmp_path):
    table = {
        "status": ["open", "no"] * 10,
        "type": ["it's", "b"] * 10,
        "kind": ["a"] * 19 + ["b"],
        "by": ["Al", "Bo"] * 10,
    }
    listed = [test for column in proposed(tmp_path, table).columns for test in column.tests if "values" in test]
    assert listed == ["accepted_values: {arguments: {values: ['no', open]}, config: {severity: warn}}"]


@pytest.mark.parametrize(
    ("names", "later", "batch_date"),
    [
        (["orders_2024-01-05.csv"], "orders_2025-02-03.csv.gz", date(2025, 2, 3)),
        (["20240105103000.json"], "20250203235959.json", date(2025, 2, 3)),
        (["x 2024-01-05T10-30-00 v2.csv"], "x 2025-02-03T23-00-01 v13.csv", date(2025, 2, 3)),
        (["2024/01/05/part-0.parquet"], "2025/02/03/part-12.parquet", date(2025, 2, 3)),
        (["2024/01/a_2024_01_05.csv"], "2025/02/a_2025_02_03.csv", date(2025, 2, 3)),
        (["01-02-2024.csv", "01-22-2024.csv"], "02-03-2025.csv", date(2025, 2, 3)),
        (["a.31.01.2024.csv"], "a.03.02.2025.csv", date(2025, 2, 3)),
        (["a_05Jan2024.xlsx"], "a_03Feb2025.xlsx", date(2025, 2, 3)),
        (["a_2024-01.csv"], "a_2025-02.csv", date(2025, 2, 1)),
        (["till_york_20240105.csv", "till_bath_20240105.csv"], "till_hull_20250203.csv", date(2025, 2, 3)),
        (["{a}%2024-01-05.csv"], "{a}%2025-02-03.csv", date(2025, 2, 3)),
        (["a_2024-02-31.csv", "export (1).csv"], "anything.csv", None),
        (["a_12345678.csv"], "a_20250203.csv", None),
    ],
)
def test_a_pattern_fits_the_names_and_a_later_one(names, later, batch_date):
    patterns = [pattern for family in families(names) for pattern in family.patterns]
    assert all(match(patterns, name) for name in names)
    assert match(patterns, later).batch_date == batch_date


@pytest.mark.parametrize(
    ("names", "pattern"),
    [
        ("20260302_0600.csv 20260302_2200.csv", "{date:%Y%m%d_%H%M}.csv"),
        ("a_2026-03-02T06-03-59Z.csv", "a_{date:%Y-%m-%dT%H-%M-%S}Z.csv"),
        ("york_20260302_0600.csv hull_20260302_0615.csv", "{source}_{date:%Y%m%d_%H%M}.csv"),
        ("2026-03-02_0001.csv 2026-03-02_1000.csv", "{date}_*.csv"),
    ],
)
def test_a_time_of_day_in_every_name_is_part_of_the_date(names, pattern):
    assert [family.patterns for family in families(names.split())] == [[pattern]]


def test_the_period_and_the_statistical_tests_follow_the_data(tmp_path):
    days = ["2026-01-31", "2026-02-28", "2026-03-31"]
    proposal = proposed(tmp_path, {"meter_id": ["1", "2", "3"], "read_on": days, "kwh": ["1.5", "2.5", "3.5"]})
    assert proposal.monitoring.every == "month" and "weir.volume_anomaly" in proposal.monitoring.tests
    assert "weir.scale_shift: {arguments: {ignore: [meter_id]}}" in proposal.monitoring.tests


@pytest.mark.parametrize(
    ("time", "ids", "given", "latest_by"),
    [
        ("changed_at", "11", {}, "changed_at"),
        ("LastModifiedDate", "12", {}, "last_modified_date"),
        ("ordered_on", "12", {}, None),
        ("ordered_on", "11", {}, "asked"),
        ("ordered_on", "11", {"latest_by": "none"}, None),
        ("price_changed_at", "12", {}, "asked"),
        ("changed_at", "11", {"key": ["id", "changed_at"]}, None),
    ],
)
def test_the_time_that_orders_a_keys_rows_is_proposed_or_asked_for(tmp_path, time, ids, given, latest_by):
    columns, given = {"id": ids, time: ["2026-03-02", "2026-03-01"]}, {"key": ["id"]} | given
    if latest_by == "asked":
        with pytest.raises(WeirError, match=f"Add --latest-by {time}, or --latest-by none"):
            proposed(tmp_path, columns, **given)
    else:
        assert proposed(tmp_path, columns, **given).settings.get("latest_by") == latest_by
