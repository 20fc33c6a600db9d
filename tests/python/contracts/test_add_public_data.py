"""Files written by others, through `weir add` and one `dbt build`, against the answers published with them."""

import csv
import gzip
import json
from collections import Counter
from datetime import date
from decimal import Decimal

import pytest
from test_add import new_project, weir

from harness import shared_data

pytestmark = [pytest.mark.long, pytest.mark.xdist_group("test_add_public_data")]

SPECTRUM = [
    *("comma_in_quotes", "empty", "empty_crlf", "escaped_quotes", "json", "newlines", "newlines_crlf"),
    *("quotes_and_newlines", "simple", "simple_crlf", "utf8"),
]
FEEDS = {
    **{f"csv_{name}": f"formats/csv-spectrum/csvs/{name}.csv" for name in SPECTRUM},
    **{name: f"jaffle_shop/raw_{name}.csv" for name in ("customers", "orders", "payments")},
    "flights": "formats/same_table",
    "weather": "formats/avro/weather-zstd.avro",
    "parquet": "formats/parquet/delta_encoding_optional_column.parquet",
    "orc": "formats/orc/decimal.orc",
    "nebraska": "nebraska_1033_xlsx",
    "quakes": "usgs_earthquakes_json",
}


@pytest.fixture(scope="module")
def shop(tmp_path_factory):
    project = new_project(tmp_path_factory.mktemp("public"))
    options = {"quakes": ["--records", "features"], "flights": ["--extract", "incremental"]}
    for feed, path in FEEDS.items():
        weir(project, "add", feed, shared_data(path), *options.get(feed, []))
    project.build()
    return project


def as_text(rows):
    return sorted(["" if value is None else str(value) for value in row] for row in rows)


def staged(shop, feed):
    """With the names and addresses, which are not published."""
    return as_text(shop.rows(f"select columns('^[^_]') from staging.stg_{feed}"))


def test_nothing_is_quarantined_or_flagged(shop):
    assert shop.rows("select rule from audit.quarantine union all select rule from audit.warnings") == []


@pytest.mark.parametrize("name", SPECTRUM)
def test_csv_spectrum(shop, name):
    expected = json.loads(shared_data(f"formats/csv-spectrum/json/{name}.json").read_text())
    assert staged(shop, f"csv_{name}") == as_text(row.values() for row in expected)


def test_one_table_in_four_formats(shop):
    copies = 'select "count", count(*) as copies from flights group by dest_country_name, origin_country_name, "count"'
    assert shop.published(f'select count(*), sum("count"), min(copies) from ({copies})') == [(255, 422_269, 4)]


def test_avro_parquet_and_orc(shop):
    assert shop.published("select count(*), sum(temp) from weather") == [(5, 200)]
    with shared_data("formats/parquet/delta_encoding_optional_column_expect.csv").open(newline="") as stream:
        _, *expected = csv.reader(stream)
    words = {"Y": True, "N": False}
    assert staged(shop, "parquet") == as_text([words.get(v, v) for v in row] for row in expected)
    with gzip.open(shared_data("formats/orc/decimal.jsn.gz")) as lines:
        numbers = [json.loads(line, parse_float=Decimal)["_col0"] for line in lines]
    assert Counter(number for (number,) in shop.published("from orc")) == Counter(numbers)


def test_nebraska_workbook(shop):
    query = "select count(*), sum(quantity), sum(total_cost), count(distinct county), min(ship_date) from nebraska"
    assert shop.published(query) == [(1036, 2915, Decimal("5553135.17"), 35, date(2006, 3, 7))]


def test_earthquakes(shop):
    query = "select count(distinct id), sum(properties_mag), sum(properties_sig), count(properties_felt) from quakes"
    assert shop.published(query) == [(1707, Decimal("2616.39"), 104_666, 1707 - 1580)]


def test_jaffle_shop(shop):
    joined = (
        "payments join orders on payments.order_id = orders.id full join customers on orders.user_id = customers.id"
    )
    counts = ", ".join(f"count(distinct {table}.id)" for table in ("customers", "orders", "payments"))
    assert shop.published(f"select {counts}, sum(amount) from {joined}") == [(100, 99, 113, 167_200)]
