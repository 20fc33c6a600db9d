"""Same files, same marts: any history, built in any grouping, equals the oracle and one build from scratch."""

import random
import shutil

import pytest

from harness import REPOSITORY, Project, trials
from history import REJECT_RATIO, History, Oracle, as_text
from weir.state.decisions import decide
from weir.state.home import Home

SALES = """
    select sale_id, dt, amount, stores.region, products.category
    from marts.fct_sales
    inner join marts.dim_store as stores using (store_key)
    inner join marts.dim_product as products using (product_key)
    order by sale_id
"""
MODELS_ONLY = ("--select", "+fct_sales", "--exclude-resource-type", "test", "--exclude-resource-type", "unit_test")


def write_rules(project, history):
    for feed in ("stores", "products", "transactions"):
        path = f"models/staging/chain/{feed}/{feed}.yml"
        text = (REPOSITORY / path).read_text()
        text = text.replace("max: 10000", f"max: {history.limit}").replace("days: 3", f"days: {history.window}")
        ratio = f"{{weir.max_reject_ratio: {{arguments: {{ratio: {REJECT_RATIO}}}}}}}"
        project.write(path, text.replace("\n    columns:", f"\n    data_tests: [{ratio}]\n    columns:"))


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
    for _ in range(history.rng.randint(3, 16)):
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
    versions = "select store_id, valid_from, region from marts.dim_store where store_id is not null order by all"
    assert project.rows(versions) == oracle.stores
    assert set(project.rows("select path, record_number from audit.quarantine")) == oracle.quarantined
    assert {path for (path,) in project.rows("select path from audit.deliveries where status = 'held'")} == set(
        oracle.held
    )


@pytest.mark.parametrize("seed", range(trials("HISTORIES", 1)))
def test_any_history_gives_the_marts_of_its_standing_files(tmp_path, seed):
    history, project = History(random.Random(seed)), Project.retail(tmp_path)
    for _ in range(6):
        live_a_while(project, history)
        oracle = Oracle(history)
        project.build(*MODELS_ONLY, expect=1 if oracle.held else 0)
        assert_matches(project, oracle)

    while held := Oracle(history).held:
        discard(project, history, held[0], history.standing()[held[0]])
    project.build()
    assert_matches(project, Oracle(history))
    lived = project.marts()

    shutil.rmtree(project.home)
    for path, rows in history.standing().items():
        project.deliver(path, as_text(path, rows))
    project.build()
    assert project.marts() == lived
