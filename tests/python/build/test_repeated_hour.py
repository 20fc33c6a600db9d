"""The hour that repeats when the clocks go back, on plain DuckDB."""

import duckdb
import pytest
from clock_changes import FILES, HOURLY, ZONE, by, readings, unsettled

from weir.dbt.macros import Macros

pytestmark = pytest.mark.xdist_group("test_repeated_hour")

WEIR = Macros()


def contract(meter_type="varchar", key=(), zone=ZONE):
    columns = {
        name: {"name": name, "sql": name, "text": f"_text_{name}", "data_type": kind, "spelling": {"time_zone": zone}}
        for name, kind in {"meter": meter_type, "read_at": "timestamp"}.items()
    }
    return {"key": key, "columns": columns}


@pytest.fixture(scope="module")
def connection():
    with duckdb.connect(config={"threads": 1}) as connection:
        yield connection.execute("set TimeZone = 'America/Los_Angeles'").execute(WEIR.create_value_functions())


def instants(connection, files, contract):
    rows = [(name, number, *row[:2]) for name, rows in files.items() for number, row in enumerate(rows)]
    time = contract["columns"]["read_at"]
    query = f"""
        with typed as (
            select {WEIR.read_value(time["text"], "timestamp", time["spelling"])} as {WEIR.name_as_read(time)}, *
            from (select unnest(?), unnest(?), unnest(?), unnest(?))
                as cleaned (_delivery_id, _record_number, meter, _text_read_at)
        )
        select _delivery_id, list(read_at order by _record_number)
        from {WEIR.with_settled_hours("typed", contract)} group by _delivery_id
    """
    return dict(connection.execute(query, [list(column) for column in zip(*rows[::-1], strict=True)]).fetchall())


def expected(files):
    return {name: [instant for _, _, instant in rows] for name, rows in files.items()}


def test_the_hour_is_read_only_where_the_order_of_a_file_settles_it(connection):
    assert instants(connection, FILES, contract()) == expected(FILES)


def test_a_key_tells_the_series_apart(connection):
    files = {
        "interleaved": by(2, readings("1", 60) + readings("2", 60)),
        "one_each": unsettled([*readings("1", 30)[:6], *readings("2", 30)[6:]]),
    }
    assert instants(connection, files, contract("integer", ["meter", "read_at"])) == expected(files)


def test_one_file_settles_nothing_in_another(connection):
    files = {"first": unsettled(HOURLY[:3]), "second": unsettled(HOURLY[3:])}
    assert instants(connection, files, contract()) == expected(files)


@pytest.mark.parametrize("zone", [None, "UTC"])
def test_a_feed_with_no_zone_gets_no_further_sql(zone):
    feed = contract(zone=zone)
    assert (WEIR.with_settled_hours("typed", feed), WEIR.name_as_read(feed["columns"]["read_at"])) == (
        "typed",
        "read_at",
    )
