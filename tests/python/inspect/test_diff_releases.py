"""Comparing two releases, and laying the result out."""

import random
from collections import Counter
from dataclasses import replace

import pytest
from click.testing import CliRunner

from publishing import FACTS, PEOPLE, Site
from weir.cli import main
from weir.errors import WeirError
from weir.inspect.diff import layout, released
from weir.inspect.diff.describe import describe
from weir.inspect.diff.keys import declared_keys
from weir.inspect.diff.layout import Bullets, Grid, Verbatim, as_markdown, as_text
from weir.publish import releases
from weir.publish.mart import Mart
from weir.publish.publisher import publish
from weir.state import runs
from weir.state.home import Home

WITH_EMAIL = replace(PEOPLE, columns=["id", "name", "email"])


@pytest.fixture
def home(tmp_path):
    return Home(tmp_path / "it's [a] *" / "warehouse.duckdb")


@pytest.fixture
def site(home, monkeypatch):
    monkeypatch.setattr(released, "_keys", lambda: {"facts": [["dt"], ["id"]], "people": [["id"]], "t": [["id"]]})
    return Site(home.published)


def words(diff):
    return "\n".join(map(layout.as_text, describe(diff)))


def compared(site, home, before, after):
    for query in (before, after):
        site.sql(f"create or replace table t as {query}")
        site.publish(Mart("t", "t", site.connection.table("t").columns))
    return released.between(home, "1", "2", 9)


@pytest.mark.parametrize("seed", range(6))
def test_counts_are_those_of_sets_worked_out_in_python(site, home, seed):
    draw, is_keyed, sides = random.Random(seed), seed % 2, []
    for _ in range(2):
        ids = draw.sample([None, *range(29)], 24) if is_keyed else draw.choices([None, 1, 2], k=40)
        rows = [(id, draw.choice([None, "2024-01-01", "2024-01-02"]), draw.choice([None, 1])) for id in ids]
        sides.append([*rows, (99, "2024-02-01", 1)])
        site.sql("delete from facts").executemany("insert into facts values (?, ?, ?)", sides[-1])
        site.publish()
    [table] = released.between(home, "1", "2", 3).tables
    if is_keyed:
        was, now = ({row[0]: row for row in rows} for rows in sides)
        expected = len(now.keys() - was), len(was.keys() - now), sum(was[id] != now[id] for id in was.keys() & now)
    else:
        was, now = map(Counter, sides)
        expected = (now - was).total(), (was - now).total(), 0
    assert (table.rows.added, table.rows.removed, table.rows.changed) == expected
    assert table.rows.key == ["id"] * is_keyed


def test_parts_with_equal_hashes_are_not_read(site, home):
    site.publish()
    site.publish_a_change()
    for id in ("1", "2"):
        release = releases.find_release(site.published, id)
        (release.folder / "people/data.parquet").unlink()
        (release.folder / "facts/dt=2024-01-02/data.parquet").unlink()
    diff = released.between(home, "1", "current", 3)
    assert (diff.unchanged, diff.tables[0].days, diff.tables[0].rows.by_column) == (1, ["2024-01-01"], {"amount": 1})
    (release.folder / "facts/dt=2024-01-01/data.parquet").unlink()
    with pytest.raises(WeirError, match="release 000002 cannot be compared"):
        released.between(home, "1", "2", 3)


def test_a_day_that_comes_or_goes_is_set_against_nothing(site, home):
    site.publish()
    site.sql("insert into facts values (4, '2024-01-04', 7)")
    site.publish()
    [come], [gone] = (released.between(home, *pair, 3).tables for pair in ("12", "21"))
    assert come.rows.added_examples == gone.rows.removed_examples == [{"id": "4", "dt": "2024-01-04", "amount": "7.00"}]
    assert (come.totals, gone.totals) == ([("amount", 0, 7)], [("amount", 7, 0)])


def test_a_wider_type_changes_no_row(site, home):
    rows = "select id::{} as id, n::{} as n from (values (10, 1.5), (20, 100), (30, {})) as v (id, n)"
    diff = compared(site, home, rows.format("int", "decimal(9, 2)", 2), rows.format("bigint", "double", 2.25))
    assert diff.tables[0].rows.edits == [(("30",), "n", "2", "2.25")]
    assert "Column retyped: n (DECIMAL(9,2) to DOUBLE)" in words(diff)


def test_any_name_and_type_can_be_compared(site, home):
    row = """
        select range as id, {0} as "a ""b{{0}}", [{0}, null] as here, {{'x': {0}}} as gain, map {{'k': {0}}} as t,
            to_timestamp({0}) as c0, 'inf'::double * {0} as fate, (repeat('9', 37) || '{0}')::decimal(38, 0) as big
        from range(3)
    """
    diff = compared(site, home, row.format(1), row.format(2))
    assert diff.tables[0].rows.by_column == dict.fromkeys(['a "b{0}', "here", "gain", "t", "c0", "big"], 3)
    assert "1970-01-01 00:00:02+00" in words(diff)


def test_the_leading_columns_stand_in_for_a_key_that_is_not_declared(site, home):
    rows = "select * from (values ('may', 'a', 1.5, 'x'), ('may', 'b', {}, 'y')) as v (month, shop, sold, note)"
    diff = compared(site, home, rows.format(2.5), rows.format(3.5))
    assert diff.tables[0].rows.edits == [(("may", "b"), "sold", "2.5", "3.5")]
    assert "matched by month, shop, a guess at its key." in words(diff)


def test_tables_with_no_column_in_common_share_no_row(site, home):
    rows = compared(site, home, "select 1 as a", "select 1 as b").tables[0].rows
    assert (rows.added, rows.removed) == (1, 1)


def test_null_empty_and_padded_text_look_different(site, home):
    rows = "select * from (values (1, {}), (2, {})) as v (id, s)"
    lines = words(compared(site, home, rows.format("null", "'a'"), rows.format("''", "'a '"))).splitlines()
    assert [line.split(maxsplit=3)[2:] for line in lines[-2:]] == [["(null)", '""'], ["a", '"a "']]


def release(site, home, mart, marked=(), withheld=(), model="main.stg_people"):
    id = f"run{len(site.ids())}"
    runs.write(home, {"run_id": id, "withheld_columns": dict.fromkeys(withheld, "stg_people.address")})
    outcome = publish(site.store, [mart, FACTS], {"run_id": id}, marks={model: list(marked)})
    releases.pin(site.published, outcome.release, id)


@pytest.mark.parametrize(
    ("first", "second"),
    [
        ({}, {"marked": ["email"]}),
        ({}, {"marked": ["email"], "model": "main.stg_renamed"}),
        ({"marked": ["address"]}, {"marked": ["address"], "withheld": ["people.email"]}),
    ],
)
def test_what_is_personal_on_one_side_is_shown_on_neither(site, home, first, second):
    site.sql("update people set name = email")
    release(site, home, WITH_EMAIL, **first)
    site.sql("update people set name = 'Ada'")
    release(site, home, PEOPLE, **second)
    for pair in (("run0", "run1"), ("run1", "run0")):
        shown = words(released.between(home, *pair, 3))
        assert "name changes in 1 row(s)" in shown
        assert "example.com" not in shown


def test_pinned_releases_do_not_show_what_has_become_personal_since(site, home):
    release(site, home, WITH_EMAIL)
    site.sql("update people set email = 'lovelace@example.com'")
    release(site, home, WITH_EMAIL)
    assert "example.com" in words(released.between(home, "run0", "run1", 3))
    release(site, home, PEOPLE, marked=["email"])
    assert "example.com" not in words(released.between(home, "run0", "run1", 3))


def test_an_unknown_release_and_a_lone_one_are_refused(site, home):
    site.publish()
    with pytest.raises(WeirError, match="No release or pin 'march'"):
        released.between(home, "1", "march", 3)
    assert "No table differs." in words(released.between(home, "1", "000001", 3))
    assert "Name two releases" in CliRunner().invoke(main, ["diff", "1"]).output


def test_keys_come_from_tests_and_from_a_sole_parent():
    def model(name, *parents, **more):
        config = {"meta": {"publish": True}}
        node = {"unique_id": name, "alias": name, "resource_type": "model", "depends_on": {"nodes": parents}}
        return node | {"config": config} | more

    test = {"resource_type": "test", "attached_node": "a", "config": {"meta": {}}}
    test["test_metadata"] = {"name": "unique", "kwargs": {"column_name": '"Id"'}}
    nodes = {"a": model("a"), "b": model("b", "a", primary_key=["x", "y"]), "c": model("c", "a", "b"), "test": test}
    keys = declared_keys({"nodes": nodes})
    assert [keys[name] for name in "abc"] == [[["id"]], [["x", "y"], ["id"]], []]


@pytest.mark.parametrize(
    ("text", "escaped"),
    [
        ("a|b\\|c", r"a\|b\\\|c"),
        ("<img src=x> [a](b) `c` *d* _e_ f_g &lt;", r"\<img src=x\> \[a\](b) \`c\` \*d\* \_e\_ f_g \&lt;"),
        ("@all #12 https://a.example", r"@&#8203;all \#&#8203;12 https:&#8203;//a.example"),
        ("a\n# b\x1b", r"a\\n\# b\\x1b"),
    ],
)
def test_text_stays_text_in_markdown(text, escaped):
    assert as_markdown(Grid([text], [[text]])) == f"| {escaped} |\n| --- |\n| {escaped} |"


def test_text_starts_no_list_ends_no_fence_and_drives_no_terminal():
    assert as_markdown(Bullets(["1. a", "--- b"])) == "- 1\\. a\n- \\--- b"
    assert as_markdown(Verbatim("```\nx")) == "````text\n```\nx\n````"
    assert "\x1b" not in as_text(Grid(["\x1b[2J"], [["\x1b[2J"]]))
