"""After a discard, a feed that mirrors a table equals its source again, or is not green."""

import json

import stores
from database_servers import postgres_server

from harness import Project
from weir.contracts.pull.source import PULLED_FILES
from weir.state.decisions import decide
from weir.state.home import Home

COLUMNS = {"id": "integer", "state": "varchar"}


def test_a_discarded_pull_loses_no_change(tmp_path):
    project, home = Project.empty(tmp_path / "project"), Home(tmp_path / "project/data/warehouse.duckdb")
    with postgres_server() as server, stores.api() as api:
        project.environment["SHOP_DB"] = server.url
        table = {"url_env": "SHOP_DB", "table": "fees"}
        feeds = {
            "by_cursor": {"pull": {"type": "sql", "cursor": "state", **table}},
            "by_cdc": {"pull": {"type": "cdc", "slot": "weir_fees", **table}, "deleted_when": "weir_deleted"},
            "by_api": {"pull": {"type": "rest", "url": api.url, "next": "none"}, "extract": "full"},
        }

        def write_contracts(**more):
            for feed, settings in feeds.items():
                columns = COLUMNS | ({"weir_deleted": "boolean"} if feed == "by_cdc" else {})
                project.add_feed(feed, columns, key="id", nulls=[], files=PULLED_FILES, **settings, **more)

        def change(*statements):
            server.run(*statements)
            rows = [row for (row,) in server.run("select to_json(fees)::text from fees order by id")]
            api.answer = lambda query: json.dumps([json.loads(row) for row in rows]).encode()

        write_contracts()
        change(
            "create table fees (id int primary key, state text)",
            "insert into fees select i, 'N/A' from generate_series(1, 20) as i",
        )
        project.weir("pull")
        change(
            "alter table fees add column x int default 1",
            "update fees set state = 'paid' where id = 1",
            "delete from fees where id = 2",
            "insert into fees values (21, 'new')",
        )
        said = project.weir("run", expect=1).output
        assert "mend the source" in said
        assert "corrected file" not in said
        held = project.rows("select feed, path from audit.deliveries where status = 'held'")
        assert {feed for feed, _ in held} == feeds.keys()
        for _, path in held:
            decide(home, path, None, "discard", "an odd column")

        said = project.build("--select", "by_cursor", expect=1).output
        assert all(f"{feed} may differ from its source" in said for feed in feeds)
        write_contracts(ignored_columns=["x"])
        project.weir("run")
        source = server.run("select id, state from fees order by id")

    assert project.published("select id, state from by_cdc order by id") == source
    assert project.published("select id, state from by_api order by id") == source
    assert project.published("select id, state from by_cursor where id <> 2 order by id") == source
    assert not [file for file in home.inbox.glob("*/*") if file.is_file()]
