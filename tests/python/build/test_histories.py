"""Same files, same marts: any history, built in any grouping, equals the oracle and one build from scratch."""

import random
import shutil

import pytest
import yaml

from harness import REPOSITORY, Project, rule, trials
from history import REJECT_RATIO, History, Oracle, as_text
from weir.state.decisions import decide
from weir.state.home import Home

pytestmark = pytest.mark.long

SALES = """
    select sale_id, dt, amount, stores.region, products.category
    from marts.fct_sales
    inner join marts.dim_store as stores using (store_key)
    inner join marts.dim_product as products using (product_key)
    order by sale_id
"""
CHARGED = """
    {{ weir.incremental_by_date('_event_date', rows='stg_transactions') }}
    with products as (
        select product_id, max_by(category, updated_at) as category from {{ ref('stg_products') }} group by all
    )
    select transaction_id, _event_date, amount * {{ factor() }} + fee - 10 as charged, category, amount
    from {{ ref('stg_transactions') }} left join products using (product_id), {{ ref('fees') }}
    where {{ weir.is_pending('_event_date') }}
"""
SMALL = "select * from {{ ref('charged') }} where {{ weir.is_unverified('charged') }} and amount > %s"
MODELS = (
    "--select",
    "+fct_sales",
    "+charged",
    "--exclude-resource-type",
    "test",
    "--exclude-resource-type",
    "unit_test",
)
SOME = [
    "screened_stores",
    "+stg_stores",
    "stg_products",
    "+stg_products",
    "screened_transactions",
    "fees",
    "charged",
    "fct_sales",
    "+dim_store",
    "deliveries_transactions+1",
]


def write_rules(project, history):
    ratios = [rule("weir.max_reject_ratio", ratio=REJECT_RATIO), rule("weir.max_loss", ratio=1)]
    for feed in ("stores", "products", "transactions"):
        path = f"models/staging/chain/{feed}/{feed}.yml"
        text = (REPOSITORY / path).read_text()
        contract = yaml.safe_load(
            text.replace("max: 10000", f"max: {history.limit}").replace("days: 3", f"days: {history.window}")
        )
        contract["models"][0].setdefault("data_tests", []).extend(ratios)
        project.write(path, contract)
    project.write("models/charged.sql", CHARGED)
    project.write("seeds/fees.csv", f"fee\n{history.fee + 10}\n")
    project.write("macros/factor.sql", f"{{% macro factor() %}}{history.factor}{{% endmacro %}}")
    project.write("tests/small.sql", SMALL % history.ceiling)


def discard(project, history, path, rows):
    text = as_text(path, rows).encode()
    query = (
        f"select max(revision) from raw._deliveries where path = '{path}' and sha256 = sha256(unhex('{text.hex()}'))"
    )
    decide(Home(project.home / "warehouse.duckdb"), path, project.rows(query)[0][0], "discard", "by the test")
    history.discarded.add((path, rows))


def live_a_while(project, history):
    """A build sees only the last thing sent to a path, so each path has at most one event before it."""
    touched = set()
    for _ in range(history.rng.randint(2, 9)):
        path, rows = history.random_event()
        if path is None:
            history.edit_rules()
        elif path not in touched:
            touched.add(path)
            if rows:
                history.send(path, rows)
                project.deliver(path, as_text(path, rows))
            else:
                discard(project, history, path, history.versions[path][-1])
    write_rules(project, history)


def assert_matches(project, oracle):
    assert project.rows(SALES) == oracle.sales
    assert project.rows("select * exclude (amount) from charged order by all") == oracle.charged
    versions = "select store_id, valid_from, region from marts.dim_store where store_id is not null order by all"
    assert project.rows(versions) == oracle.stores
    assert set(project.rows("select path, record_number from audit.quarantine")) == oracle.quarantined
    assert {path for (path,) in project.rows("select path from audit.deliveries where status = 'held'")} == set(
        oracle.held
    )


@pytest.mark.parametrize("seed", range(trials("HISTORIES", 1)))
def test_any_history_gives_the_marts_of_its_standing_files(tmp_path, seed):
    history, project = History(random.Random(seed)), Project.retail(tmp_path)
    for round in range(6):
        if round:
            live_a_while(project, history)
            project.dbt("run", "--select", *history.rng.sample(SOME, 3), expect=None)
        live_a_while(project, history)
        oracle = Oracle(history)
        project.build(*MODELS, expect=1 if oracle.held else 0)
        assert_matches(project, oracle)
        assert (
            "Failure in test small" in project.build("--select", "small", expect=None).output
        ) == oracle.is_too_large

    history.ceiling = 1000
    write_rules(project, history)
    while held := Oracle(history).held:
        discard(project, history, held[0], history.standing()[held[0]])
    project.build()
    assert_matches(project, Oracle(history))
    assert project.rows("select count(distinct test) from audit.verdicts where feed = 'transactions'") == [(7,)]
    lived = project.marts()

    shutil.rmtree(project.home)
    for path, rows in history.standing().items():
        project.deliver(path, as_text(path, rows))
    project.build()
    assert project.marts() == lived
