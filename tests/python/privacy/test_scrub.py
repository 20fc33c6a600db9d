"""An erased person leaves every table and release that was derived from raw, and nobody else does."""

import hashlib
import re
import shutil

import pytest

import traces
from harness import Project, rule
from publishing import interrupted
from weir.errors import WeirError
from weir.privacy.erasure import scrub
from weir.privacy.erasure.request import Request, key_columns
from weir.publish import content_hash
from weir.publish.files import audiences
from weir.publish.files.parquet import scan
from weir.publish.releases import list_releases, pin
from weir.state import nodes, warehouse
from weir.state.home import Home

PERSONAL = ("varchar", {"meta": {"personal": True}})
STAFF = "id,first_name,last_name,email,pay,team,boss\n"
# Anneli Quist, 1, is erased. She shares her first name with 2, who reports to her, and reports to 3 herself.
DELIVERIES = [
    {
        "staff": STAFF + "1,Anneli,Quist,aq@old.example,51,red,3\n2,Anneli,Rowe,ar@x.example,52,red,1\n"
        "3,Boris,Senn,bs@x.example,53,blue,\n4,Cleo,Tamm,,54,blue,2\n",
        "users": "site,login,nick\na,quist@u.example,Quisty\nb,twin@u.example,Quistette\na,twin@u.example,Stays\n",
        "trips": "trip,dt,staff_id,door\n10,2024-01-01,1,Elm Yard 1\n11,2024-01-01,2,Oak Yard 2\n",
    },
    {
        "staff": STAFF + "1,Anneli,Quist,red,aq@new.example,51,3\n1,Anneli,Quist,aq@new.example,51,red,3\n",
        "trips": "trip,dt,staff_id,door\n12,2024-01-02,3,Ash Yard 3\n",
    },
]
ERASED = {"staff": [["1"]], "users": [["a", "quist@u.example"], ["b", "twin@u.example"]]}


def md5(text):
    return hashlib.md5(text.encode(), usedforsecurity=False).hexdigest()


TRACES = ["quist", "aq@", "elm yard", *map(md5, ["aq@old.example", "aq@new.example", "quist@u.example"])]
FULL_NAME = "first_name || ' ' || last_name"
MODELS = {
    # name: materialization, the columns that are cleared, SQL
    "cards": ("table", "full_name hashed", f"select id, {FULL_NAME} as full_name, md5(email) as hashed from <staff>"),
    "greetings": ("view", "hello", "select id, coalesce(upper(first_name), 'YOU') as hello, email from <staff>"),
    "chart": (
        "incremental",
        "own boss_name",
        "select e.id, e.boss, upper(e.first_name) as own, upper(b.first_name) as boss_name "
        "from <staff> as e left join <staff> as b on e.boss = b.id",
    ),
    "bosses": (
        "table",
        "name",
        "select b.boss, upper(e.last_name) as name "
        "from <staff> as e left join <staff> as b on b.boss = e.id and b.id > 2",
    ),
    "hashes": ("incremental", "hashed", "select md5(email) as hashed, team from <staff>"),
    "names": ("table", "full_name", "select full_name from {{ ref('cards') }}"),
    "teams": (
        "table",
        "everyone",
        "select team, string_agg(last_name order by id) as everyone from <staff> group by 1",
    ),
    "roll": (
        "table",
        "everyone",
        "select count(*) as heads, md5(string_agg(last_name order by id)) as everyone from <staff>",
    ),
    "queue": ("table", "ahead", "select id, lag(last_name) over (order by id) as ahead from <staff>"),
    "accounts": (
        "table",
        "account both",
        'select md5(login) as account, login || nick as "both", login, site from <users>',
    ),
    "left_behind": ("table", "code", "select id, email, md5(email) as code, 'to ' || email as note from <staff>"),
}
VISITS = """
    {{ config(meta={'publish': true}) }} {{ weir.incremental_by_date('dt', rows='stg_trips') }}
    select trips.trip, trips.dt, concat(staff.last_name, ' at ', trips.door) as label
    from {{ ref('stg_trips') }} as trips left join {{ ref('stg_staff') }} as staff on trips.staff_id = staff.id
    where {{ weir.is_pending('trips.dt') }}
"""
PYTHON = """
    def model(dbt, session):
        return dbt.ref("stg_staff").project("id, first_name, md5(email) as token, 7 as score")
"""


def describe(project, models):
    cleared = {name: columns.split() for name, (_, columns, _) in models.items()} | {"visits": ["label"]}
    marks = {n: [{"name": c, "config": {"meta": {"personal": False}}} for c in cleared[n]] for n in cleared}
    grant = {"open": ["greetings"], "personal": {"greetings": ["email"]}}
    mail = {"name": "mail", "type": "application", "owner": {"name": "m"}, "depends_on": ["ref('greetings')"]}
    exposures = [mail | {"config": {"meta": {"audience": grant}}}]
    project.write(
        "models/marts.yml", {"models": [{"name": n, "columns": marks[n]} for n in marks], "exposures": exposures}
    )


@pytest.fixture(scope="module")
def built(tmp_path_factory):
    """Two releases, of which the first is pinned, and has a mart that the project has since lost."""
    project = Project.empty(tmp_path_factory.mktemp("scrub") / "project")
    refers = rule("relationships", to="ref('stg_staff')", field="id")
    columns = {"first_name": PERSONAL, "last_name": PERSONAL, "email": PERSONAL, "pay": "integer", "team": "varchar"}
    project.add_feed(
        "staff", {"id": "integer", **columns, "boss": "integer"}, [rule("weir.max_reject_ratio", ratio=0.9)], key="id"
    )
    columns = {"trip": "integer", "dt": "date", "staff_id": ("integer", refers), "door": PERSONAL}
    project.add_feed("trips", columns, depends_on=["staff"], key="trip")
    project.add_feed("users", {"site": "varchar", "login": PERSONAL, "nick": PERSONAL}, key=["site", "login"])
    (project.root / "models/users.sql").unlink()
    for name, (kind, _, sql) in MODELS.items():
        for feed in ("staff", "users"):
            sql = sql.replace(f"<{feed}>", f"{{{{ ref('stg_{feed}') }}}}")
        key = ", unique_key='id'" * (name == "chart")
        project.write(
            f"models/{name}.sql", f"{{{{ config(materialized='{kind}'{key}, meta={{'publish': true}}) }}}} {sql}"
        )
    project.write("models/visits.sql", VISITS)
    project.write("models/scored.py", PYTHON)
    project.write(
        "tests/namesakes.sql",
        "{{ config(store_failures=true, severity='warn') }} "
        "select email as who from {{ ref('stg_staff') }} where id < 3",
    )
    check = {"strategy": "check", "check_cols": "all"}
    snapshots = [
        {"name": "snap_cards", "relation": "ref('cards')", "config": check | {"unique_key": "id"}},
        {"name": "snap_accounts", "relation": "ref('accounts')", "config": check | {"unique_key": ["site", "account"]}},
    ]
    project.write("snapshots/snapshots.yml", {"snapshots": snapshots})
    describe(project, MODELS)
    for day, files in enumerate(DELIVERIES, 1):
        for feed, text in files.items():
            project.deliver(f"{feed}/2024-01-0{day}.csv", text)
        project.build()
        (project.root / "models/left_behind.sql").unlink(missing_ok=True)
        describe(project, {name: model for name, model in MODELS.items() if name != "left_behind"})
    pin(project.home / "published", "1", "study")
    with project.connect() as connection:
        connection.execute("create table cards__dbt_backup as from cards")
    return project


def begin(built, root):
    """A copy of the project, in which they have left raw and nothing else."""
    project = Project(shutil.copytree(built.root, root / "project", symlinks=True))
    with project.connect() as connection:
        for feed, keys in ERASED.items():
            with warehouse.transaction(connection):
                request = Request(connection, feed, key_columns(warehouse.built_contract(connection, feed), []), keys)
                request.find(everything=False)
                request.carry_out("asked")
    return project


def run(project):
    with project.connect() as connection:
        return scrub.run(connection, Home(project.home / "warehouse.duckdb"))


def contents(project):
    """The rows of each derived table, by its place. Every release must be whole, with true hashes."""
    with project.connect() as connection:
        tables = connection.execute("""
            select schema_name || '.' || table_name from duckdb_tables()
            where schema_name <> 'raw' and table_name not in ('_erasing', '_swept')
        """).fetchall()
        queries = {table: table for (table,) in tables}
        for release in list_releases(project.home / "published"):
            for name, one in {"": release, **audiences.of(release)}.items():
                assert not one.damaged_files()
                for table in one.tables.values():
                    queries[f"{int(release.id)}{name}/{table.name}"] = scan(one.folder, table)
                    assert content_hash(connection, scan(one.folder, table)) == table.hash
        return {
            place: connection.execute(f"select columns(*)::varchar from {query} order by all").fetchall()
            for place, query in queries.items()
        }


def holding(found):
    return {place for place, rows in found.items() if any(trace in str(rows).lower() for trace in TRACES)}


@pytest.fixture(scope="module")
def scrubbed(built, tmp_path_factory):
    project = begin(built, tmp_path_factory.mktemp("scrubbed"))
    project.before, project.said = contents(project), run(project)
    project.after = contents(project)
    return project


def test_no_table_or_release_holds_them_and_the_others_are_left_alone(scrubbed):
    held = holding(scrubbed.before)
    assert held >= {
        "main.snap_cards",
        "main.hashes",
        "main.left_behind",
        "1/left_behind",
        "1mail/greetings",
        "2/visits",
    }
    assert held >= {"main.scored", "main_dbt_test__audit.namesakes", "main.cards__dbt_backup", "main.screened_trips"}
    assert holding(scrubbed.after) == set()
    changed = {place for place, rows in scrubbed.before.items() if scrubbed.after.get(place) != rows}
    assert changed - held == {"weir_state._nodes", "weir_state.visits__lookup_1", "main.chart", "main.roll"} | {
        f"{release}/{table}" for release in "12" for table in ("chart", "greetings", "roll")
    }


@pytest.mark.parametrize(
    ("table", "before", "after"),
    [
        ("cards", [("1", "Anneli Quist", md5("aq@new.example"))], [("1", None, None)]),
        ("greetings", [("1", "ANNELI")], [("1", "YOU")]),
        (
            "chart",
            [("1", "3", "ANNELI", "BORIS"), ("2", "1", "ANNELI", "ANNELI")],
            [("1", "3", None, "BORIS"), ("2", "1", "ANNELI", None)],
        ),
        ("hashes", [(md5("aq@new.example"), "red"), (md5("aq@old.example"), "red")], [(None, "red")] * 2),
        ("bosses", [(None, "QUIST")], [(None, None)]),
        ("names", [("Anneli Quist",)], [(None,)]),
        ("teams", [("red", "Quist,Rowe")], [("red", None)]),
        ("roll", [("4", md5("Quist,Rowe,Senn,Tamm"))], [("4", None)]),
        ("queue", [("2", "Quist")], [("2", None)]),
        ("visits", [("10", "2024-01-01", "Quist at Elm Yard 1")], [("10", "2024-01-01", None)]),
    ],
)
def test_only_their_cells_change(scrubbed, table, before, after):
    for place in {f"2/{table}", f"main.{table}"} - {"main.greetings"}:
        expected = [row for row in scrubbed.before[place] if row not in before] + after
        assert sorted(scrubbed.after[place], key=str) == sorted(expected, key=str)
        assert len(expected) == len(scrubbed.before[place])
    assert len(scrubbed.published(f"from {table}")) == len(expected)
    assert scrubbed.published(f"select columns(*)::varchar from {table} order by all") == scrubbed.after[f"2/{table}"]


def test_what_is_made_from_a_personal_key_follows_its_stand_in(scrubbed):
    stand_ins = {md5(login) for (login,) in scrubbed.rows("select login from accounts where login like 'erased-%'")}
    other = (md5("twin@u.example"), "twin@u.exampleStays")
    for place in ("1/accounts", "main.accounts", "main.snap_accounts"):
        rows = {row[:2] for row in scrubbed.after[place]}
        assert other in rows and len(stand_ins) == 2
        assert {(account, both[:7]) for account, both in rows - {other}} == {(one, "erased-") for one in stand_ins}
    assert scrubbed.rows("select count(distinct dbt_scd_id) from snap_accounts") == [(3,)]


def test_what_could_not_be_told_apart_or_traced_is_said(scrubbed):
    def named(words):
        return {name for line in scrubbed.said if words in line for name in line.rpartition(": ")[2][:-1].split(", ")}

    assert named("in every row") == {f"{s}{c}" for s in ("", "main.") for c in ["roll.everyone"]}
    assert named("for other people too") >= {"hashes.hashed", "teams.everyone", "main.names.full_name"}
    assert named("not be traced") >= {"left_behind.code", "main.scored.token", "main_dbt_test__audit.namesakes.who"}
    assert named("Rewrote") == {"000001", "000002"}
    assert not holding({"said": scrubbed.said})


def test_a_release_says_that_it_was_rewritten_and_keeps_its_other_files(built, scrubbed):
    published = scrubbed.home / "published"
    for old, new in zip(list_releases(built.home / "published"), list_releases(published), strict=True):
        assert (old.id, old.published_at) == (new.id, new.published_at)
        assert {"cards.hashed", "visits.label"} <= new.provenance["erased"].keys() and "cards.id" not in str(new)
        assert audiences.of(new)["mail"].folder.stat().st_mode & 0o077 == 0
    assert new.tables["visits"].parts["2024-01-02"].sha256 == old.tables["visits"].parts["2024-01-02"].sha256
    for database in ("marts.duckdb", "audiences/mail/marts.duckdb"):
        assert b"aq@" not in (published / database).read_bytes() and b"Quist" not in (published / database).read_bytes()


def test_the_next_build_redoes_what_was_blanked_and_no_more(scrubbed):
    with scrubbed.connect() as connection:
        records = {id.rpartition(".")[2]: record for id, record in nodes.load(connection).items()}
    assert not {"cards", "visits", "scored"} & records.keys()
    assert {part for part, (mark, _) in records["screened_trips"].parts.marks.items() if mark is None} == {
        str(id)
        for (id,) in scrubbed.rows("select delivery_id from raw._deliveries where path = 'trips/2024-01-01.csv'")
    }


def without_pseudonyms(found):
    """Each erasure has a salt of its own, and may number its stand-ins otherwise."""
    return {place: rows for place, rows in found.items() if not re.search("accounts|users", place)}


@pytest.mark.parametrize("renames", [2, None])
def test_it_finishes_after_stopping_at_a_rename_and_changes_nothing_when_done(built, scrubbed, tmp_path, renames):
    project = begin(built, tmp_path)
    with interrupted(renames, lambda old, new: old.stem in ("000001", "000002") or new.name == "marts.duckdb"):
        run(project)
        raise KeyboardInterrupt
    run(project)
    assert without_pseudonyms(contents(project)) == without_pseudonyms(scrubbed.after)
    assert project.published("select hello from greetings where id = 1") == [("YOU",)]


def test_an_expired_value_leaves_an_old_version_and_costs_no_whole_column(built, tmp_path):
    project = Project(shutil.copytree(built.root, tmp_path / "project", symlinks=True))
    with project.connect() as connection:
        connection.execute("""
            create table weir_state._erasing as
            from (values ('staff', 'email', 'aq@old.example', null::varchar, false, true),
                ('staff', 'last_name', 'Gone', null, false, true)
            ) as work (feed, column_name, value, replacement, is_key, owns)
        """)
    assert any("not be traced" in line and "main.roll.everyone" in line for line in run(project))
    versions = project.rows("select hashed from snap_cards where id = 1 order by dbt_valid_from")
    assert versions == [(None,), (md5("aq@new.example"),)]
    assert project.published("select count(everyone) from roll") == [(1,)]


def test_what_is_damaged_goes_and_a_table_that_refuses_is_named(built, tmp_path):
    project = begin(built, tmp_path)
    (project.home / "published/releases/000001/manifest.json").write_text("{")
    with (project.home / "published/current/cards/data.parquet").open("ab") as file:
        file.write(b"more")
    with project.connect() as connection:
        connection.execute("create table mine (email varchar primary key); insert into mine values ('aq@old.example')")
    with pytest.raises(WeirError, match=r"main\.mine refuses"):
        run(project)
    assert traces.find(project.home / "published", [*TRACES, "Quist"]) == {}
    [release] = list_releases(project.home / "published")
    assert "cards.hashed" in release.provenance["withdrawn"] and "cards" not in release.tables


def test_the_next_build_finishes_it_and_a_pin_is_verified(built, tmp_path):
    project = begin(built, tmp_path)
    shutil.rmtree(project.home / "inbox")
    (project.home / "inbox").mkdir()
    values = [*TRACES, "Quist", "Elm Yard"]
    assert traces.find(project.home, values)
    project.build()
    assert traces.find(project.home, values) == {}
    # Both of her versions stay, and each member has one that is open.
    assert project.rows("select count(*), count(*) - count(dbt_valid_to) from snap_cards") == [(5, 4)]
    assert project.rows("select count(*) - count(dbt_valid_to) from snap_accounts") == [(3,)]
    assert project.published("select label from visits where trip = 10") == [(" at ",)]

    tables = [f"--table={name}" for name in ("cards", "greetings", "visits", "chart")]
    said = project.weir("dataset", "verify", "study", *tables).output
    assert "identical, but for what was erased in label" in said and said.count("but for") == 1
    assert "Rewritten since it was published, to erase people" in said
    project.weir("rollback", "1")
    assert traces.find(project.home, values) == {}
