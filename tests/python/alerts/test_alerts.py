"""`weir run` tells those concerned, once, when something goes wrong and when it recovers."""

import json
import sys

import duckdb
import pytest

import loopback
from harness import Project, rule
from weir.alerts import troubles
from weir.alerts.ledger import Ledger
from weir.alerts.telling import tell
from weir.alerts.trouble import Trouble
from weir.build.running import alone
from weir.contracts import Contract
from weir.state import runs
from weir.state.home import Home

servers = loopback.servers
COLUMNS = {"id": "integer", "n": "integer"}
LAB, OWNER = "desk@lab.example.com", "pathology@example.com"


def test_one_supplier_is_broken_for_three_days(tmp_path, servers):
    project = Project.empty(tmp_path / "hospital")
    project.environment = servers.environment
    project.add_feed("labs", COLUMNS, group="labs", contacts=[LAB])
    project.add_feed("wards", COLUMNS, group="wards", contacts=["desk@wards.example.com"])
    project.write("models/group_labs.yml", {"groups": [{"name": "labs", "owner": {"email": OWNER}}]})
    outputs = []

    def run(expect):
        outputs.append(project.weir("run", expect=expect).output)
        return servers.take()

    def night(day, expect):
        project.deliver(f"wards/2024-01-0{day}.csv", f"id,n\n{day},1\n")
        project.deliver(f"labs/2024-01-0{day}.csv", f"id,n,extra\n{day},1,x\n" if expect else f"id,n\n{day},1\n")
        sent = run(expect)
        assert project.published("select (select count(*) from wards), (select count(*) from labs)") == [(day, 1)]
        return sent

    assert json.loads(project.weir("status", "--json", expect=1).output)["outcome"] is None
    assert night(1, expect=0) == {}
    sent = night(2, expect=1)
    assert sent.keys() == {"team", LAB, OWNER} and not any("wards" in text for text in sent.values())
    assert sent[LAB].startswith("[hospital] The feed labs is blocked") and "labs/2024-01-02.csv is held" in sent[LAB]
    assert "group" not in sent[LAB] and "The group labs is held back" in sent[OWNER]
    assert "The feed labs is blocked" in sent["team"] and "The group labs is held back" in sent["team"]
    assert night(3, expect=1) == night(4, expect=1) == {}

    status = json.loads(project.weir("status", "--json", expect=1).output)
    assert (status["outcome"], status["release"], status["blockers"]) == ("failed", "000004", 3)
    assert {name: group["is_behind"] for name, group in status["groups"].items()} == {"labs": True, "wards": False}
    assert [(feed["is_blocked"], feed["held"]) for feed in status["feeds"].values()] == [(True, 3), (False, 0)]

    # The chat server is down when the supplier recovers, and the next run has nothing to build.
    for day in (2, 3, 4):
        project.deliver(f"labs/2024-01-0{day}.csv", f"id,n\n{day},1\n")
    servers.status = 500
    sent = run(expect=0)
    assert sent.keys() == {LAB, OWNER} and "labs is no longer blocked" in sent[LAB]
    assert "an alert could not be sent by WEIR_ALERTS:" in outputs[-1]
    assert json.loads(project.weir("status", "--json").output)["unsent_alerts"] == 1
    servers.status = 200
    sent = run(expect=0)
    assert "No file, decision, code" in outputs[-1] and sent.keys() == {"team"} and "no longer" in sent["team"]
    assert run(expect=0) == {}

    with alone(Home(project.home / "warehouse.duckdb")):
        assert run(expect=1) == {} and "Another build is running" in outputs[-1]
    project.edit("profiles.yml", "outputs:", "outputz:")
    assert run(expect=1).keys() == {"team"} and run(expect=1) == {}
    project.edit("profiles.yml", "outputz:", "outputs:")
    project.write("models/typo.sql", "select {{ ref('wards' }}")
    outputs.append(project.weir("run", expect=2).output)
    assert [(to, text.partition("\n")[0]) for to, text in servers.received] == [
        (OWNER, "[hospital] The run has failed")
    ]

    kept = [file.read_text() for folder in ("logs", "data/audit") for file in (project.root / folder).iterdir()]
    assert servers.secret not in "".join([*outputs, *kept, (project.home / ".alerts.json").read_text()])


def test_overdue_anomalous_and_personal_feeds_in_one_build(tmp_path, servers):
    project = Project.empty(tmp_path / "shop")
    columns = {"id": "integer", "amount": ("integer", rule("weir.scale_shift", "warn"))}
    schedule = {"every": "day", "until": "2024-01-23"}
    project.add_monitored_feed("sales", columns, schedule=schedule, contacts=["Till vendor"], key="id")
    for day in [*range(1, 10), *range(11, 23)]:
        rows = [f"{day * 100 + n},{(50 + n % 9) * (100 if day == 22 else 1)}" for n in range(60)]
        project.deliver(f"sales/2024-01-{day:02}.csv", "\n".join(["id,amount", *rows, ""]))
    name = ("varchar", {"meta": {"personal": True}})
    project.add_feed("people", {"id": "integer", "name": name}, files="*.csv", contacts=[LAB], group="people")
    project.deliver("people/lovelace.csv", "id,Ada Lovelace\n1,Charles Babbage\n")
    project.environment = servers.environment | {"WEIR_ALERTS_TO_TILL_VENDOR": servers.url("vendor")}
    project.weir("run", expect=1)

    sent = servers.take()
    assert sent.keys() == {"team", "vendor", LAB} and "A file is held." in sent[LAB]
    for words in ("from 2024-01-23 on", "has no file for 2024-01-10", "scale_shift of amount finds 2024-01-22 unusual"):
        assert words in sent["vendor"] and words in sent["team"]
    assert "people" not in sent["vendor"] and "sales" not in sent[LAB]
    everything = "".join([*sent.values(), project.weir("status", "--json", expect=1).output]).lower()
    assert "lovelace" not in everything and "babbage" not in everything

    # To a later run the warning is not new. It stands while its period is the latest, and no longer.
    def anomalies(connection):
        record = runs.latest(Home(project.home / "warehouse.duckdb")) | {"run_number": 2}
        return [one.item for one in troubles.of_run(connection, record) if one.kind == "anomalous"]

    with project.connect() as connection:
        assert anomalies(connection) == ["scale_shift of amount"]
        connection.execute("update audit.findings set period = period - 1")
        assert anomalies(connection) == []


@pytest.fixture
def night(tmp_path, servers, monkeypatch):
    """Records a run as a build would, and gives what was then sent and said."""
    for name, value in servers.environment.items():
        monkeypatch.setenv(name, value)
    home = Home(tmp_path / "warehouse.duckdb")
    contract = Contract(feed="labs", file="labs.yml", columns=[], settings={"files": "*.csv", "contacts": [LAB]})
    with duckdb.connect(home.warehouse) as connection:
        connection.execute("""
            create schema audit; create schema weir_state; create table audit.deliveries (id int);
            create table audit.verdicts (check_name text, period date, status text);
            create table audit.findings (
                feed text, check_name text, test text, column_name text, period date, status text, raised_in int
            )
        """)
        connection.execute(
            "create table weir_state._contracts as select 'labs' feed, ? contract", [contract.model_dump_json()]
        )

    def night(reason=None, feed=None, was_cut_off=False, **others):
        group = {"name": "g", "owner": {"email": OWNER}, "tables": ["t"], "feeds": ["labs"], "behind_since": "then"}
        record = {"run_id": f"after {runs.latest_id(home)}", "run_number": 1, "command": "build", "parameters": {}}
        record |= {"outcome": "failed" if reason else "published", "blockers": [reason] if reason else [], "files": []}
        record |= {"blocked_feeds": {feed: reason} if feed else {}, "missing_deliveries": {}}
        if not was_cut_off:
            runs.write(home, record | {"groups": [group | {"reason": reason}]} | others)
        said = "\n".join(tell(tmp_path, home, was_cut_off))
        assert servers.secret not in said
        return servers.take(), said

    return night


def test_a_run_that_saw_less_than_everything_reports_no_recovery(night):
    assert night("held", "labs")[0].keys() == {"team", LAB, OWNER}
    assert night("held", parameters={"select": ["wards"]})[0] == {}
    assert night(was_cut_off=True)[0].keys() == {"team", OWNER}
    assert night(was_cut_off=True)[0] == {}
    sent, _ = night("held", "labs")
    assert sent.keys() == {"team", OWNER} and "As before:\n- The feed labs is blocked" in sent["team"]
    assert "no longer blocked" in night()[0][LAB]


def test_a_failed_model_is_named_to_its_owner_and_an_error_is_quoted_to_nobody(night):
    sent, _ = night("model.p.rota (models/rota.sql) failed.")
    assert sent.keys() == {"team", OWNER} and "models/rota.sql" in sent[OWNER]
    night()
    sent, _ = night("Could not publish: cannot convert 'Ada Lovelace'")
    assert sent.keys() == {"team", OWNER} and "Lovelace" not in "".join(sent.values())


def test_a_trouble_that_is_over_before_its_alert_gets_through_is_still_told(night, servers):
    servers.status = 500
    assert night("held", "labs")[0].keys() == night()[0].keys() == {LAB, OWNER}
    servers.status = 200
    sent, _ = night()
    assert sent.keys() == {"team"} and "labs is no longer blocked" in sent["team"] and "labs is blocked" in sent["team"]


def test_a_bad_address_stops_no_other_and_one_in_two_variables_is_told_once(night, servers, monkeypatch, capfd, caplog):
    monkeypatch.setenv("WEIR_ALERTS", f"nosuch://{servers.secret} {servers.url('team')}")
    monkeypatch.setenv("WEIR_ALERTS_TO_FINANCE", servers.url("team"))
    group = {"name": "g", "owner": {"name": "Finance"}, "tables": [], "feeds": [], "behind_since": "", "reason": "x"}
    sent, said = night("x", groups=[group])
    assert sent.keys() == {"team"} and "WEIR_ALERTS (address 1): that is not an address" in said
    assert servers.secret not in "".join([*capfd.readouterr(), caplog.text])


def test_without_apprise_the_alert_waits(night, monkeypatch):
    with monkeypatch.context() as patch:
        patch.setitem(sys.modules, "apprise", None)
        sent, said = night("held", "labs")
    assert not sent and "weir[alerts]" in said
    assert night("held", "labs")[0].keys() == {"team", LAB, OWNER}


def test_a_contact_who_is_removed_is_not_told_of_a_recovery(tmp_path, night, servers):
    ledger = Ledger(tmp_path / "ledger")
    for people, expected in (([LAB], {"team", LAB}), ([OWNER], {OWNER})):
        ledger.standing = [Trouble("blocked", "labs", "", [], people)]
        ledger.write_letters("p")
        list(ledger.post())
        assert servers.take().keys() == expected
