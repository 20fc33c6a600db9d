"""`weir add` proposes a reference where names and values show one, and never for numbers that merely overlap."""

import csv

import pytest
import yaml

from harness import Project
from weir.contracts.propose.parents import Parents
from weir.contracts.propose.proposal import propose
from weir.state.home import Home

pytestmark = pytest.mark.xdist_group("test_add_references")

NUMBERS = list(range(1, 21))
TWICE = NUMBERS[:10] * 2
CODES = [f"W-{number}" for number in NUMBERS]
PLANS = [f"plan{number}" for number in NUMBERS]

# A column of the new feed, its values, and what it refers to.
CASES = {
    "customer_id": (TWICE, ("customers", "id")),
    "ship_to_customer_id": (TWICE, ("customers", "id")),
    "customer": ([None, *TWICE[1:]], ("customers", "id")),
    "category_id": (TWICE, ("categories", '"group"')),
    "article_no": (TWICE, ("catalogue", "article_no")),
    "shipped_from": (CODES[:10] * 2, ("depots", "code")),
    "early_customer_id": ([*NUMBERS[:18], 98, 99], ("customers", "id")),
    "other_customer_id": ([*NUMBERS[:17], 97, 98, 99], None),
    "id": (NUMBERS, None),
    "quantity": (TWICE, None),
    "customers": (TWICE, None),
    "supplier_id": (TWICE, None),
    "order_id": (NUMBERS, None),
    "few": (CODES[:4] * 5, None),
    "customer_no": (TWICE, None),  # It is text, and the key is a number.
    "no_customer_id": ([None] * 20, None),
    "tariff": (PLANS[:10] * 2, None),
    "visit_id": (TWICE, None),
    "secret_id": (TWICE, None),
    "rack_id": (TWICE, None),
}


def write(file, columns):
    with file.open("w", newline="") as stream:
        csv.writer(stream).writerows([list(columns), *zip(*columns.values(), strict=True)])
    return file


def lines(header, values):
    return "".join(f"{line}\n" for line in (header, *values))


@pytest.fixture(scope="module")
def proposal(tmp_path_factory):
    project = Project.empty(tmp_path_factory.mktemp("parents"))
    for feed, column, values, settings in [
        ("customers", "id", NUMBERS, {"key": "id"}),
        ("categories", "group", NUMBERS, {"key": "group"}),
        ("depots", "code", CODES, {}),
        ("orders", "order_id", NUMBERS, {}),
        ("plans", "code", PLANS, {}),
        ("old_plans", "code", PLANS, {}),
        ("visits", "visit_id", TWICE, {}),
        ("racks", "id", NUMBERS, {"extract": "full"}),
        ("secrets", "id", NUMBERS, {}),
        ("suppliers", "id", NUMBERS, {"late_after_days": "{{ var('days') }}"}),
    ]:
        project.add_feed(feed, {column: "varchar" if column == "code" else "integer"}, **settings)
        project.deliver(f"{feed}/2024-01-01.csv", lines(column, values))
    project.edit("models/secrets.yml", "- name: stg_secrets", "- name: stg_secrets\n  access: private")
    project.deliver("depots/2024-01-02.csv", b"code\n\xff\xfe\xfa\n")
    columns = {"article_no": ("varchar", {"meta": {"aliases": ["Art."]}}), "since": "date"}
    project.add_feed("catalogue", columns, key=["article_no", "since"], separator=";")
    project.deliver("catalogue/2024-01-01.csv", lines("Art.;since", [f"{n};2024-01-01" for n in NUMBERS]))
    file = write(project.root / "a.csv", {name: values for name, (values, _) in CASES.items()})
    return propose({"a.csv": file}, {}, Parents(project.root, Home(project.home / "warehouse.duckdb"), "us_orders"))


@pytest.mark.parametrize("name", CASES)
def test_reference(proposal, name):
    [column] = [column for column in proposal.columns if column.name == name]
    found = [yaml.safe_load(test)["relationships"]["arguments"] for test in column.tests if "relationships" in test]
    parent = CASES[name][1]
    assert found == ([{"to": f"ref('stg_{parent[0]}')", "field": parent[1]}] if parent else [])


def test_it_says_what_it_found_and_what_it_could_not_choose(proposal):
    assert proposal.waits_for == ["stg_catalogue", "stg_categories", "stg_customers", "stg_depots"]
    assert "early_customer_id refers to customers.id, which has 18 of its 20 distinct values." in proposal.notes
    assert "tariff could refer to old_plans.code or plans.code, so no reference is proposed." in proposal.notes


def test_a_child_before_its_parent_is_published_with_a_warning_and_staging_stands_in_for_the_inbox(tmp_path):
    project = Project.empty(tmp_path)
    project.add_feed("customers", {"id": "integer"}, key="id")
    delivered = project.deliver("customers/2024-01-01.csv", lines("id", NUMBERS))
    orders = write(tmp_path / "orders.csv", {"order_id": NUMBERS, "customer_id": [*NUMBERS[1:], 99]})
    assert "holds back this one's group too" in project.weir("add", "orders", orders).output
    project.build()
    assert project.published("select count(*) from orders") == [(20,)]
    assert project.rows("select rule, value from audit.warnings") == [("reference", "99")]

    delivered.unlink()
    calls = write(tmp_path / "calls.csv", {"customer_id": TWICE, "order_id": TWICE})
    parents = Parents(project.root, Home(project.home / "warehouse.duckdb"), "calls")
    assert propose({"calls.csv": calls}, {}, parents).waits_for == ["stg_customers", "stg_orders"]
