"""What each kind of erasure leaves, and what it refuses."""

import json
import shutil
import stat

import pytest

import traces
from erasure_story import AGED, LATER, LEADS, LISTED, ZELDA, days_from_today, decide, holding, opened, tell
from weir.errors import WeirError
from weir.privacy.erasure import leftovers, sweep, terms
from weir.privacy.erasure.reach import Reach
from weir.privacy.erasure.request import Request, key_columns, read_keys
from weir.state import warehouse
from weir.state.home import Home


@pytest.fixture(scope="module")
def story(tmp_path_factory):
    return tell(tmp_path_factory.mktemp("erasure"))


def test_the_values_are_found_before(story):
    places = holding(story.before, ZELDA)
    tables = {"raw.customers", "main.screened_customers", "main.kept_customers", "raw.lines", "raw.clicks"}
    assert {f"data/warehouse.duckdb:{table}" for table in tables} | {"data/warehouse.duckdb"} <= places.keys()
    assert any(place.startswith("data/archive/") for place in places)
    assert any(place.endswith(".parquet") and "published" in place for place in holding(story.before, LATER))
    assert set().union(*story.before.held.values()) == (ZELDA | LATER | LISTED | AGED) - {"zelda-phone", "3 Quux Road"}


def test_it_shows_what_it_would_do_and_does_nothing_unless_told(story):
    output = story.declined.output
    assert "name, email, born, country, city, undeclared columns, 2 malformed record(s)" in output
    assert "NOT REACHED, though they have personal columns: calls, leads, members, pupils." in output
    assert "Zelda" not in output
    assert (story.declined.rows, story.declined.held) == (story.before.rows, story.before.held)


def test_nothing_of_the_person_is_left_but_a_line_whose_order_has_yet_to_come(story):
    assert set().union(*holding(story.erased, ZELDA).values()) == {"Early Quuxling"}


@pytest.mark.parametrize("step", ["again", "refreshed", "rolled_back"])
def test_nothing_is_left_after_a_kill_a_new_mark_and_more_files(story, step):
    assert getattr(story, step).held == {}


def test_every_other_value_and_every_fate_stays(story):
    before, after = story.before.rows, story.erased.rows
    blanked = ("7", None, None, None, "DE", "Bonn", "555-0107", "8", "2025-02-01")
    assert {name: rows - before[name] for name, rows in after.items() if rows != before[name]} == {
        "stg_customers": {blanked},
        "kept_customers": {blanked},
        "stg_orders": {("1", "7", None, "10.50")},
        "stg_lines": {("1", None)},
    }
    assert {name: len(rows) for name, rows in after.items()} == {name: len(rows) for name, rows in before.items()}
    assert story.erased.fates == story.before.fates
    assert story.erased.malformed == {"(erased)", "10,Dee Malformed,dee@example.com"}


def test_a_file_is_the_same_whether_it_came_before_or_after(story):
    rows = """
        select * exclude (_delivery_id) from raw.{}
        where _delivery_id = (select delivery_id from raw._deliveries where path = '{}') order by 1
    """
    for feed in ("customers", "members"):
        first, second = (story.project.rows(rows.format(feed, f"{feed}/2025-0{month}-01.csv")) for month in (4, 5))
        assert str(first).replace("Nice", "Pau") == str(second)
    assert {status for _, status, *_ in story.refreshed.fates} == {"accepted", "duplicate"}


def test_a_personal_key_has_one_stand_in_everywhere_and_those_who_mention_it_stay(story):
    rows = story.refreshed.rows
    assert rows["stg_members"] == {
        ("erased-c", None, "1"),
        ("erased-b", "erased-c", "2"),
        ("wil@example.com", "erased-c", "3"),
    }
    assert rows["stg_leads"] == {("Lead Stays", "erased-c"), ("Lead Too", "wil@example.com")}


def test_a_composite_key_is_one_person(story):
    for table in ("stg_pupils", "kept_pupils"):
        assert story.again.rows[table] == {
            ("A", "-1999999999", None),
            ("A", "2", "Pupil Near"),
            ("B", "1", "Pupil Far"),
        }


def test_amounts_stay_and_a_chain_is_followed_whichever_file_comes_first(story):
    rows = story.refreshed.rows
    theirs = {("1", "7", None, "10.50"), ("3", "7", None, "5.00"), ("4", "7", None, "1.00")}
    assert rows["stg_orders"] == {*theirs, ("2", "8", "2 Stay Street", "20.00")}
    assert rows["stg_lines"] == {("1", None), ("2", "Stays too"), ("3", None), ("4", None)}


def test_a_file_that_brings_them_again_leaves_nothing_to_clear_away(story):
    assert "rewrote the warehouse file" in story.again.output
    assert "rewrote the warehouse file" not in story.refreshed.output


def test_retention_erases_old_rows_on_record(story):
    assert {(caller, minutes) for caller, _, minutes in story.again.rows["stg_calls"]} == {
        (None, "1"),
        ("New Caller", "2"),
        (None, "3"),
    }
    decisions = story.project.rows("select path, decision, sha256 from raw._decisions order by decision_number")
    [(feed, cutoff)] = ((path, day) for path, decision, day in decisions if decision == "expire")
    assert feed == "calls" and cutoff in days_from_today(-30)
    assert [path for path, decision, _ in decisions if decision == "erase"] == ["customers", "members", "pupils"]


def test_a_scheduler_builds_again_tomorrow_for_retention(story):
    assert story.deadline in days_from_today(1)


def test_the_export_has_their_records_alone_and_is_private(story):
    records = [json.loads(line) for line in story.export.read_text().splitlines()]
    assert sorted((each["feed"], each["record"]) for each in records) == [
        ("clicks", 1),
        *(("customers", number) for number in sorted([1, 2, 5, 6, 7, 8] * 2)),
        ("lines", 1),
        *[("orders", 1)] * 2,
    ]
    assert "zelda@old.example" in str(records)
    assert stat.S_IMODE(story.export.stat().st_mode) == 0o600


def test_the_inbox_files_are_named(story):
    named = {line.strip().partition("inbox/")[2] for line in story.erased.output.splitlines() if "inbox/" in line}
    assert named == story.erased.inbox != set()


def test_a_pin_is_still_verified(story):
    output = story.project.weir("dataset", "verify", "first").output
    assert output.count("identical") == 7, output


@pytest.fixture
def copy(story, tmp_path):
    """The home after its first build."""
    with opened(shutil.copytree(story.first, tmp_path / "data", symlinks=True)) as both:
        yield both


@pytest.mark.parametrize("step", ["scrub.run", "archives.sweep", "compact"])
def test_an_erasure_that_is_cut_off_is_finished_later(copy, step, monkeypatch):
    connection, home = copy
    decide(connection, "customers", [["7"]])
    with monkeypatch.context() as patch, pytest.raises(ZeroDivisionError):
        patch.setattr(f"weir.privacy.erasure.sweep.{step}", lambda *_: 1 / 0)
        sweep.finish(connection, home)
    sweep.finish(connection, home)
    shutil.rmtree(home.inbox)
    assert traces.find(home.root, ZELDA - {"Early Quuxling"}) == {}


def test_only_files_that_landed_with_their_values_are_deleted(copy):
    connection, home = copy
    for file in home.inbox.rglob("*.*"):
        state = " ".join(map(leftovers.file_state, [file, *file.parent.glob("*.ctl")]))
        connection.execute(
            "update raw._deliveries set file_state = ? where path = ?", [state, str(file.relative_to(home.inbox))]
        )
    decide(connection, "members", [["yan@gone.example"]])
    (home.inbox / "leads/2025-04-01.csv").write_text(LEADS + "New Lead,wil@example.com\n")
    before = set(home.inbox.rglob("*.*"))
    said = "\n".join(leftovers.inbox(connection, home, delete=True))
    assert {file.name for file in before - set(home.inbox.rglob("*.*"))} == {"2025-04-01.csv", "2025-04-01.ctl"}
    assert not any((home.inbox / "members").iterdir())
    assert f"discarded:\n  {home.inbox}/leads/2025-04-01.csv" in said


@pytest.mark.parametrize(
    ("feed", "keys", "reason", "words"),
    [
        ("customers", [["seven"]], "asked", r"'seven' cannot be read as id \(integer\)"),
        ("pupils", [["A"]], "asked", "named by school, number, and key 1 has 1"),
        ("lines", [["1"]], "asked", "no key. Say which column"),
        ("clicks", [["1"]], "asked", "clicks has no personal column"),
        ("customers", [["007"]], "customer 7 asked", "holds the key or a personal value"),
        ("customers", [["7"]], "mail from ZELDA@new.example", "holds the key or a personal value"),
    ],
)
def test_a_bad_request_is_refused(copy, feed, keys, reason, words):
    connection, _ = copy
    with pytest.raises(WeirError, match=words), warehouse.transaction(connection):
        request = Request(connection, feed, key_columns(warehouse.built_contract(connection, feed), []), keys)
        request.find(everything=False)
        request.check(reason)
    assert not warehouse.has_table(connection, "raw._erased")


def test_an_unknown_key_and_an_erased_one_are_told_apart(copy):
    connection, _ = copy
    decide(connection, "members", [["yan@gone.example"]])
    request = Request(
        connection, "members", ("email",), [["yan@gone.example"], ["wil@example.com"], ["who@example.com"]]
    )
    request.find(everything=False)
    said = "\n".join(request.describe())
    assert "Erased before: yan@gone.example." in said
    assert "NOT FOUND in members: who@example.com." in said


def test_a_feed_with_no_key_is_erased_by_a_column(copy):
    connection, _ = copy
    request = Request(
        connection, "lines", key_columns(warehouse.built_contract(connection, "lines"), ["order_id"]), [["3"]]
    )
    request.find(everything=False)
    request.carry_out("asked for")
    assert connection.execute("select order_id from raw.lines where contains(message, ' ')").fetchall() == [
        ("1",),
        ("2",),
    ]


def test_a_key_is_found_among_the_fields_that_an_earlier_contract_lacked(copy):
    connection, _ = copy
    connection.execute("""
        update raw.clicks set customer_id = null,
            weir_other_fields = json_merge_patch(weir_other_fields, json_object('CustomerId', customer_id))
    """)
    decide(connection, "customers", [["7"]])
    rows = connection.execute("select weir_other_fields from raw.clicks order by click").fetchall()
    fields = [{name: text.strip("\ufeff\u200b") for name, text in json.loads(row).items()} for (row,) in rows]
    assert fields == [{"device.ip": "", "CustomerId": "7"}, {"device.ip": "bob-laptop", "CustomerId": "8"}]


def test_a_rule_that_fails_on_a_value_does_not_quote_it(copy):
    connection, _ = copy
    connection.execute("update weir_state._terms set terms = replace(terms, 'born is not null', 'email::integer > 0')")
    with pytest.raises(WeirError, match="ConversionException") as raised:
        decide(connection, "customers", [["7"]])
    assert "example" not in str(raised.value)


def edited(connection, feed, column, **changes):
    """Edit a stored contract's column, or its settings."""
    contracts = warehouse.stored_contracts(connection)
    contract = contracts[feed].model_dump()
    [described] = (each for each in contract["columns"] if each["name"] == column)
    for name, value in changes.items():
        next(each for each in (described, described["settings"], contract["settings"]) if name in each)[name] = value
    contracts[feed] = type(contracts[feed]).model_validate(contract)
    return contracts


@pytest.mark.parametrize(
    ("feed", "column", "changes", "words"),
    [
        ("leads", "referred_by", {"same_person": None}, "same_person: true"),
        ("members", "email", {"retention_days": 9}, "email is personal, and cannot be erased"),
        ("members", "email", {"data_type": "smallint"}, "no room for stand-ins"),
        ("calls", "day", {"personal": True, "retention_days": 9}, "used for event_time"),
    ],
)
def test_a_contract_that_leaves_it_open_is_refused(copy, feed, column, changes, words):
    connection, _ = copy
    contracts = edited(connection, feed, column, **changes)
    with pytest.raises(WeirError, match=words):
        Reach(contracts, terms.load(connection, contracts), {("members", ("email",))})


def test_a_key_cannot_change_its_type_once_people_are_erased_by_it(copy):
    connection, home = copy
    decide(connection, "customers", [["7"]])
    warehouse.store_contracts(connection, list(edited(connection, "customers", "id", data_type="varchar").values()))
    with pytest.raises(WeirError, match=r"by id \(integer\)"):
        sweep.catch_up(connection, home)


def test_retention_is_refused_on_trino(copy):
    connection, home = copy
    warehouse.store_contracts(connection, list(edited(connection, "calls", "day", retention_days=9).values()))
    with pytest.raises(WeirError, match="DuckDB only"):
        sweep.catch_up(connection, Home(home.warehouse, on_trino=True))


def test_a_log_that_quotes_a_value_is_named(tmp_path):
    (logs := tmp_path / "logs").mkdir()
    (logs / "old.log").write_text("Could not convert string 'Zelda Quux' to INT64")
    (logs / "new.log").write_text("Quux, Zelda, Ann, 1971-03-04")
    [said] = leftovers.notes(Home(tmp_path / "warehouse.duckdb"), [logs], {"Zelda Quux", "Ann", "1971-03-04"})
    assert said.splitlines()[1:] == [f"  {logs}/old.log"]


def test_a_list_may_have_a_header_in_any_order(tmp_path):
    (file := tmp_path / "keys.csv").write_text('\ufeffNumber,School\n1,"A, North"\n\n2,B\n')
    assert read_keys(file, ("school", "number")) == [["A, North", "1"], ["B", "2"]]
