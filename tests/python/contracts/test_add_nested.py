"""`weir add` and a build on nested files. One project serves them all."""

from datetime import date
from decimal import Decimal

import pytest
from test_add import add, new_project

pytestmark = pytest.mark.xdist_group("test_add_nested")

GAUGES = """<gauges><round day="2025-03-01"><level at="Ely" cm="40"/><level at="Rye" cm="55"/></round>
    <round><level at="Ely" cm="42"/><day>2025-03-02</day></round></gauges>"""
CRATES = """<crates><crate><n>1</n><item><kg>2</kg></item><item><kg>5</kg></item></crate>
    <crate><n>2</n><item><kg>6</kg></item></crate></crates>"""
FEEDS = {
    "arrays": ({"a_2025-03-01.json": '{"columns": ["n", "kg"], "rows": [[1, 2.5], [2, 4.25]]}'}, "--records rows"),
    "levels": ({"g.xml": GAUGES}, "--records gauges.round.level"),
    "crates": ({"c_2025-03-01.xml": CRATES}, ""),
}


@pytest.fixture(scope="module")
def shop(tmp_path_factory):
    project = new_project(tmp_path_factory.mktemp("nested"))
    project.said = {feed: add(project, feed, *arguments) for feed, arguments in FEEDS.items()}
    project.deliver("arrays/a_2025-03-02.json", '{"rows": [[1.25, 3]], "columns": ["kg", "n"]}')
    project.deliver(
        "crates/c_2025-03-02.xml", '<crates by="Al"><crate><n>3</n><item><kg>7</kg></item></crate></crates>'
    )
    project.build()
    return project


def test_arrays_follow_the_names_in_each_file(shop):
    assert shop.published("select n, kg from arrays order by n") == [(1, 2.5), (2, 4.25), (3, Decimal("1.25"))]


def test_a_record_has_the_date_of_its_parent(shop):
    days = [(date(2025, 3, 1), 95), (date(2025, 3, 2), 42)]
    assert shop.published("select round_day, sum(cm) from levels group by all order by all") == days


def test_one_child_and_several_add_up_alike(shop):
    weights = "select n, list_sum(cast(json_extract_string(item, '$[*].kg') as integer[])) from crates order by n"
    assert shop.published(weights) == [(1, 7), (2, 6), (3, 7)]
    assert "--records crates.crate.item" in shop.said["crates"]
