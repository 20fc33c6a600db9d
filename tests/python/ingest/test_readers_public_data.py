"""Files written by other tools, against the answers published with them."""

import gzip
import json
from decimal import Decimal

import pytest
from test_readers import load, refusal

from harness import shared_data


def test_one_table_in_four_formats():
    tables = [load(path) for path in shared_data("formats/same_table").iterdir()]
    assert len(tables) == 4
    for table in tables:
        assert (len(table.rows), table.total("count")) == (255, 422_269)
        assert table.records == tables[0].records


@pytest.mark.parametrize("variant", ["", "-deflate", "-snappy", "-zstd"])
def test_avro_codecs(variant):
    folder = shared_data("formats/avro")
    assert load(folder / f"weather{variant}.avro") == load(folder / "weather.json")


@pytest.mark.parametrize("name", ["binary_packed", "encoding_optional_column", "encoding_required_column"])
def test_parquet_encodings(name):
    folder = shared_data("formats/parquet")
    rows = [[value or "" for value in row] for row in load(folder / f"delta_{name}.parquet").rows]
    assert rows == load(folder / f"delta_{name}_expect.csv").rows


@pytest.mark.parametrize("storage", ["int32", "int64", "fixed_length", "byte_array"])
def test_parquet_decimals(storage):
    assert str(load(shared_data(f"formats/parquet/{storage}_decimal.parquet")).total("value")) == "300.00"


def test_parquet_from_older_writers():
    folder = shared_data("formats/parquet")
    assert load(folder / "int96_from_spark.parquet").rows[2] == ["9999-12-31T03:00:00"]
    assert len(load(folder / "nulls.snappy.parquet").rows) == 8
    record = load(folder / "alltypes_plain.parquet").records[1]
    assert (record["float_col"], record["date_string_col"]) == ("1.1", "03/01/09")
    assert load(folder / "nested_lists.snappy.parquet").rows[0] == ['[[["a","b"],["c"]],[null,["d"]]]', "1"]


@pytest.mark.parametrize("name", ["TestOrcFile.emptyFile", "TestOrcFile.testSnappy", "decimal"])
def test_orc(name):
    folder = shared_data("formats/orc")
    with gzip.open(folder / f"{name}.jsn.gz") as lines:
        expected = [list(json.loads(line, parse_float=Decimal).values()) for line in lines]
    rows = load(folder / f"{name}.orc").rows
    pairs = zip(expected, rows, strict=True)
    assert [[b and type(a)(b) for a, b in zip(*pair, strict=True)] for pair in pairs] == expected


def test_orc_that_is_nested_or_no_table():
    folder = shared_data("formats/orc")
    record = load(folder / "TestOrcFile.test1.orc").records[1]
    assert json.loads(record["map"])["chani"] == {"int1": 5, "string1": "chani"}
    assert json.loads(record["middle.list"])[0] == {"int1": 1, "string1": "bye"}
    assert "not a table" in refusal(folder / "TestOrcFile.testTimestamp.orc")


def test_nebraska_workbook():
    table = load(shared_data("nebraska_1033_xlsx/ne_1033_data.xlsx"))
    assert (len(table.rows), len(table.header)) == (1036, 14)
    assert (table.total("quantity"), table.total("total_cost")) == (2915, Decimal("5553135.17"))
    assert min(record["ship_date"] for record in table.records).startswith("2006-03-07")


def test_earthquakes():
    path = shared_data("usgs_earthquakes_json/earthquakes.json")
    table = load(path, records="features")
    assert (len(table.rows), table.total("properties.mag")) == (1707, Decimal("2616.39"))
    assert "`records: features`" in refusal(path)
