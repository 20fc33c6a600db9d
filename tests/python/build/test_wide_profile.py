"""In a wide feed several columns are counted in one pass, and each must still get its own counts."""

from collections import Counter

import duckdb

from weir.dbt.macros import Macros


def test_each_column_of_a_wide_feed_has_its_own_counts():
    weir, rows = Macros(), range(12)
    values = {f"c{n}": [None if row == n % 20 else row % (1 + n % 5) for row in rows] for n in range(90)}
    types = {name: "varchar" if n % 4 == 0 else "bigint" for n, name in enumerate(values)}
    units = dict.fromkeys(["c1", "c2", "c3", "c5"], "c4")
    columns = {
        name: {"name": name, "sql": name, "data_type": kind, "settings": {"unit_column": units.get(name)}}
        for name, kind in types.items()
    }
    cells = ", ".join(f"unnest(${name}::{kind}[]) as {name}" for name, kind in types.items())
    query = f"with profiled as (select current_date as _period, {cells}) {weir.value_counts({'columns': columns})}"

    def unit(name, row):
        return "" if name not in units or values["c4"][row] is None else str(values["c4"][row])

    expected = Counter((name, unit(name, row), values[name][row]) for name in values for row in rows)
    found = duckdb.connect().execute(query, values).fetchall()
    assert Counter(
        (name, unit, number if label is None else int(label), count) for _, name, unit, label, number, count in found
    ) == Counter((*key, count) for key, count in expected.items())
