"""Dimensions and a fact against an oracle. Each of many members has a random history, so three builds show them all."""

import hashlib
import random
from collections import Counter
from datetime import datetime, timedelta

import pytest
from star_oracle import TYPES, states_of_changes, states_of_dumps, version_at, versions
from test_dumps import LENIENT

from harness import Project, trials
from weir.state.decisions import decide
from weir.state.home import Home

PUBLISHED = "{{ config(materialized='table', meta={'publish': true}) }}"
MEMBERS = [(region, number) for region in ("n", "n1") for number in range(1, 31)]
COLUMNS = {"region": "varchar", "id": "integer"} | dict.fromkeys(TYPES, "varchar")
KEY = ["region", "id"]
PLAIN = dict.fromkeys(TYPES, 2)
UNVERSIONED = {"fixed": 0, "overwritten": 1, "previous": 3}
# By model: the states that it is made from, its columns' types, and its arguments.
DIMENSIONS = {
    "dim_dumped": ("dumped", PLAIN, "'dumped'"),
    "dim_typed": ("dumped", TYPES, f"'dumped', types={TYPES}"),
    "dim_flat": ("dumped", UNVERSIONED, f"'dumped', columns={list(UNVERSIONED)}, types={UNVERSIONED}"),
    "dim_changed": ("changed", TYPES, f"'changed', columns={list(TYPES)}, types={TYPES}"),
    "dim_versioned": ("versioned", TYPES, f"'versioned', types={TYPES}"),
    "dim_of_model": ("versioned", PLAIN, "ref('stg_versioned'), key=['Region', 'ID'], changed_at='since'"),
    "dim_of_snapshot": ("versioned", TYPES, f"ref('snap_versioned'), types={TYPES}"),
}
SNAPSHOTS = {
    "plain": {"hard_deletes": "invalidate"},
    "marked": {
        "hard_deletes": "new_record",
        "dbt_valid_to_current": "timestamp '9999-12-31'",
        "snapshot_meta_column_names": {"dbt_valid_to": "ends", "dbt_is_deleted": "gone"},
    },
}
SALES = """
    select lines.line, orders.*, cast(ordered_at as date) as day, lines.seller
    from {{ ref('stg_lines') }} as lines inner join {{ ref('stg_orders') }} as orders using (order_id)
"""
FACT = """
    select
        line, day,
        {{ weir.or_placeholder('buyers.dumped_key') }} as buyer_key,
        {{ weir.or_placeholder('sellers.dumped_key') }} as seller_key,
        {{ weir.or_placeholder('daily.changed_key') }} as daily_key,
        sellers.versioned
    from {{ ref('sales') }} as s
    {{ weir.lookup('dim_dumped', 'buyers', on={'region': 'area', 'id': 'buyer'}, at='ordered_at') }}
    {{ weir.lookup('dim_dumped', 'sellers', on={'region': 's.area', 'id': 's.seller'}, at='s.ordered_at') }}
    {{ weir.lookup('dim_changed', 'daily', on={'region': 'area', 'id': 'buyer'}, at='day') }}
"""


def day(number, hour=0):
    return datetime(2024, 1, 1) + timedelta(days=number - 1, hours=hour)


class World:
    """The files that stand, and what should follow from them."""

    def __init__(self, root, seed):
        self.project, self.rng = Project.empty(root), random.Random(seed)
        self.dumps, self.changes, self.orders, self.lines = {}, {}, {}, {}
        add, timed = self.project.add_feed, COLUMNS | {"since": "timestamp"}
        personal = {"hybrid": ("varchar", {"meta": {"personal": True}})}
        add("dumped", COLUMNS | personal, LENIENT, extract="full", key=KEY)
        add(
            "changed",
            timed | personal | {"op": "varchar"},
            LENIENT,
            key=KEY,
            latest_by="since",
            deleted_when="op = 'D'",
        )
        add("versioned", timed | personal, LENIENT, key=[*KEY, "since"])
        orders = {
            "order_id": "integer",
            "ordered_at": "timestamp",
            "area": "varchar",
            "buyer": "integer",
            "op": "varchar",
        }
        add("orders", orders, LENIENT, key="order_id", deleted_when="op = 'D'")
        add("lines", {"line": "integer", "order_id": "integer", "seller": "integer"}, LENIENT, key="line")
        for feed in ("dumped", "changed", "versioned", "orders", "lines"):
            (self.project.root / f"models/{feed}.sql").unlink()
        config = {"unique_key": [*KEY, "since"], "strategy": "check", "check_cols": list(TYPES)}
        snapshot = {"name": "snap_versioned", "relation": "ref('stg_versioned')"}
        self.project.write(
            "snapshots/s.yml", {"snapshots": [snapshot | {"config": config | {"hard_deletes": "invalidate"}}]}
        )
        for name, (_, _, arguments) in DIMENSIONS.items():
            self.project.write(f"models/{name}.sql", f"{PUBLISHED} {{{{ weir.dimension({arguments}) }}}}")
        for name, config in SNAPSHOTS.items():
            config = {"unique_key": "id", "strategy": "timestamp", "updated_at": "since"} | config
            snapshots = [{"name": name, "relation": "ref('towns')", "config": config}]
            self.project.write(f"snapshots/{name}.yml", {"snapshots": snapshots})
            self.project.write(f"models/dim_{name}.sql", f"{{{{ weir.dimension(ref('{name}'), columns='town') }}}}")
        self.project.write("models/sales.sql", SALES)
        self.project.write("models/fact.sql", "{{ weir.incremental_by_date('day', rows='sales') }}" + FACT)
        self.project.write("models/twin.sql", PUBLISHED + FACT)

    def send(self, feed, number, header, rows):
        lines = [header, *(["" if cell is None else str(cell) for cell in row] for row in rows)]
        self.project.deliver(f"{feed}/{day(number):%F}.csv", "".join(",".join(line) + "\n" for line in lines))

    def values(self):
        return {name: self.rng.choices(["a", "b", None], [8, 1, 1])[0] for name in TYPES}

    def send_members(self, number):
        """A day's dump, and changes at any time. Sent again, they are a correction."""
        rng = self.rng
        dump = self.dumps[number] = {member: self.values() for member in MEMBERS if rng.random() < 0.8}
        self.send("dumped", number, COLUMNS, [(*member, *values.values()) for member, values in dump.items()])
        changes = self.changes[number] = [
            (member, day(rng.randint(3, 9), rng.choice([0, 12])), self.values(), rng.choice("UUUD"))
            for member in rng.sample(MEMBERS, 40)
        ]
        rows = [(*member, *values.values(), time, op) for member, time, values, op in changes]
        self.send("changed", number, [*COLUMNS, "since", "op"], rows)
        self.send("versioned", number, [*COLUMNS, "since"], [row[:-1] for row in rows])

    def withdraw(self, number):
        del self.dumps[number], self.changes[number]
        for feed in ("dumped", "changed", "versioned"):
            decide(Home(self.project.home / "warehouse.duckdb"), f"{feed}/{day(number):%F}.csv", 1, "discard", "wrong")

    def send_sales(self, number, orders, lines):
        self.orders |= orders
        self.lines |= lines
        rows = [(id, *order, "U") if order else (id, None, None, None, "D") for id, order in orders.items()]
        self.send("orders", number, ["order_id", "ordered_at", "area", "buyer", "op"], rows)
        self.send("lines", number, ["line", "order_id", "seller"], [(id, *line) for id, line in lines.items()])

    def set_towns(self, rows):
        """What the ordinary snapshots see: an id, a town and the day on which it changed."""
        since = "make_timestamp(2024, 1, day, 0, 0, 0) as since"
        self.project.write("models/towns.sql", f"select id, town, {since} from (values {rows}) t (id, town, day)")

    def expected(self, name):
        feed, types, _ = DIMENSIONS[name]
        if feed == "dumped":
            return versions(states_of_dumps({day(number): dump for number, dump in self.dumps.items()}), types)
        changes = [change for number in sorted(self.changes) for change in self.changes[number]]
        kept = [(member, time, None if (feed, op) == ("changed", "D") else one) for member, time, one, op in changes]
        return versions(states_of_changes(kept), types)

    def expected_sales(self):
        dumped, changed = self.expected("dim_dumped"), self.expected("dim_changed")
        for line, (order, seller) in self.lines.items():
            if self.orders.get(order):
                time, area, buyer = self.orders[order]
                found = [version_at(dumped, (area, one), time) for one in (buyer, seller)]
                yield (
                    line,
                    time and time.date(),
                    *found,
                    version_at(changed, (area, buyer), time and time.replace(hour=0)),
                )

    def build(self, *options):
        """Check every table, and give the days of the month that the fact built."""
        assert "built whole" not in self.project.build(*options).output
        rows = self.project.rows
        for name in DIMENSIONS:
            found = rows(f"from {name} where id is not null")
            assert Counter(row[1:] for row in found) == Counter(self.expected(name)), name
            for key, region, id, *_, start, _, _ in found:
                text = f"{len(region)}:{region}{len(str(id))}:{id}{start:%F %T.%f}"
                assert key == hashlib.md5(text.encode()).hexdigest()
        start = "(select if(id is null, {0}_key, valid_from::varchar) from dim_{0} where {0}_key = {1}_key)"
        starts = [start.format(*pair) for pair in (("dumped", "buyer"), ("dumped", "seller"), ("changed", "daily"))]
        assert Counter(rows(f"select line, day, {', '.join(starts)} from fact")) == Counter(self.expected_sales())
        assert rows("from fact order by all") == rows("from twin order by all")
        parts = self.project.parts("fact")
        return {part.strip("'")[-2:] for part, run in parts.items() if run == max(parts.values())}


def assert_snapshots_keep_their_periods(project):
    """A snapshot dates a deletion by the clock, and member 4 returns with a time from before it."""
    when = "case when year({0}) = 2024 then day({0})::varchar when {0} is not null then 'deletion' end"
    for name in SNAPSHOTS:
        query = f"select id, town, {when.format('valid_from')}, {when.format('valid_to')} from dim_{name} where id > 0"
        assert project.rows(query + " order by id, version_number") == [
            (1, "a", "1", "2"),
            (1, "b", "2", None),
            (2, "a", "1", None),
            (3, "a", "1", "deletion"),
            (4, "a", "1", "deletion"),
            (4, "c", "deletion", None),
        ], name


def assert_only_the_personal_column_is_withheld(project):
    for name in DIMENSIONS:
        built, published = ({row[0] for row in read(f"describe {name}")} for read in (project.rows, project.published))
        assert built - published == built & {"hybrid", "current_hybrid"}, name


@pytest.mark.parametrize("seed", range(trials("STARS", 1)))
def test_late_corrected_and_withdrawn_files_give_the_star_of_those_that_stand(tmp_path, seed):
    world, untested = World(tmp_path, seed), ("--exclude-resource-type", "test")
    rng, ids = world.rng, [*range(1, 33), None]
    for number in (4, 5, 7, 9):
        world.send_members(number)
    orders = {
        id: (day(1 + id % 12, rng.choice([0, 11, 12, 23])), rng.choice(["n", "n1"]), rng.choice(ids))
        for id in range(300)
    }
    world.send_sales(13, orders | {300: (None, "n", 1)}, {id: (id // 2, rng.choice(ids)) for id in range(604)})
    world.set_towns("(1, 'a', 1), (2, 'a', 1), (3, 'a', 1), (4, 'a', 1)")
    world.build(*untested)

    for number in (3, 6, 8, 7, 10):
        world.send_members(number)
    world.withdraw(5)
    world.set_towns("(1, 'b', 2), (2, 'a', 2)")
    world.build(*untested)
    assert {key for sale in world.expected_sales() for key in sale[2:]} > {"-1", "-2"}

    # Order 0 moves from the 1st to the 2nd, and one of the 3rd goes. The 4th gets a late header, the 5th a late line.
    world.send_sales(14, {0: (day(2), "n", 1), 2: None, 301: (day(4), "n", 2)}, {700: (4, 1)})
    dump = world.dumps[12] = {member: world.values() for member in world.dumps[10]}
    world.send("dumped", 12, COLUMNS, [(*member, *values.values()) for member, values in dump.items()])
    world.set_towns("(1, 'b', 2), (2, 'a', 2), (4, 'c', 1)")
    assert world.build() == {"01", "02", "03", "04", "05", "12"}

    assert_snapshots_keep_their_periods(world.project)
    assert_only_the_personal_column_is_withheld(world.project)
