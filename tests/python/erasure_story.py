"""One project, taken through erasures of each kind. A step's outcome is kept, so that each test reads what it needs."""

import gzip
import json
import shutil
from contextlib import contextmanager
from datetime import UTC, datetime, timedelta
from types import SimpleNamespace

import traces
from harness import Project, rule
from weir.privacy.erasure.request import Request, key_columns
from weir.state import idle, warehouse
from weir.state.home import Home

PERSONAL = {"meta": {"personal": True}}
ANY_REJECTS = rule("weir.max_reject_ratio", ratio=1)
TODAY = datetime.now(UTC).date()

CUSTOMERS = """\
id,name,email,born,country,city,phone,manager_id,changed,note
 007,Zelda Quux,zelda@old.example,1971-03-04,DE,Ulm,555-0107,8,2025-01-01,likes-zebras
7,Zelda Quux,zelda@new.example,1971-03-04,DE,Bonn,555-0107,8,2025-02-01,
8,Bob Stays,bob@example.com,1980-01-01,FR,Nice,555-0108,,2025-01-01,keeps-note
9,Cy Stays,cy@example.com,1981-01-01,FR,Metz,555-0109,7,2025-01-01,
7,Zelda Quux,DE,1971-03-04,zelda@swapped.example,Bonn,,,2025-03-01,
7,Zelda Quux,Bonn,1971-03-04,DE,zelda@astray.example,,,2025-03-02,
Zelda Keyless,7,zelda@keyless.example,1971-03-04,DE,Bonn,,,2025-03-03,
7,Zelda Malformed,zelda@malformed.example
10,Dee Malformed,dee@example.com
11,Eve Stays,not-an-email,1982-01-01,FR,Lyon,,7,2025-01-01,
"""
ORDERS = "order_id,customer_id,address,amount\n1,07,1 Quux Lane,10.50\n2,8,2 Stay Street,20.00\n"
LINES = "order_id,message\n1,For my Quuxling\n2,Stays too\n"
MEMBERS = """\
email,sponsor,level
yan@gone.example,,1
xia@gone.example,yan@gone.example,2
wil@example.com,yan@gone.example,3
"""
LEADS = "name,referred_by\nLead Stays,yan@gone.example\nLead Too,wil@example.com\n"
CLICKS = [
    {"click": 1, "customer_id": 7, "device": {"ip": "zelda-laptop"}},
    {"click": 2, "customer_id": 8, "device": {"ip": "bob-laptop"}},
]
ZELDA = {
    *("Zelda", "zelda@", "1971-03-04", "likes-zebras", "1 Quux Lane", "For my Quuxling", "zelda-laptop"),
    *("zelda-phone", "3 Quux Road", "Early Quuxling"),
}
LATER = {"555-0107"}
LISTED = {"yan@gone.example", "xia@gone.example", "Pupil Gone"}
AGED = {"Old Caller"}


def refers(feed, field):
    return rule("relationships", to=f"ref('stg_{feed}')", field=field)


def add_customers(project, *phone):
    columns = {
        "id": "integer",
        "name": ("varchar", PERSONAL, "not_null"),
        "email": (
            "varchar",
            PERSONAL,
            rule("weir.fits_pattern", pattern=".+@.+"),
            rule("weir.max_null_ratio", ratio=0.25),
        ),
        "born": ("date", PERSONAL),
        "country": ("varchar", rule("weir.fits_pattern", pattern="[A-Z]{2}")),
        "city": "varchar",
        "phone": ("varchar", *phone),
        "manager_id": ("integer", refers("customers", "id")),
        "changed": "date",
    }
    tests = [ANY_REJECTS, rule("weir.holds", expression="born is not null or email is not null")]
    project.add_feed("customers", columns, tests, key=["id"], latest_by="changed", ignored_columns=["note"])


def add_calls(project, **settings):
    columns = {"caller": ("varchar", PERSONAL, "not_null"), "day": "date", "minutes": "integer"}
    project.add_feed("calls", columns, event_time="day", **settings)


def create(root):
    project = Project.empty(root)
    add_customers(project)
    add_calls(project)
    customer = ("integer", refers("customers", "id"))
    columns = {"order_id": "integer", "customer_id": customer, "address": ("varchar", PERSONAL, "not_null")}
    project.add_feed("orders", columns | {"amount": "decimal(9, 2)"}, depends_on=["customers"], key=["order_id"])
    columns = {"order_id": ("integer", refers("orders", "order_id")), "message": ("varchar", PERSONAL)}
    project.add_feed("lines", columns, [ANY_REJECTS], depends_on=["orders"])
    events = {"files": "{date}.jsonl", "extract": "events", "key": ["click"], "latest_by": "click"}
    columns = {"click": "integer", "customer_id": customer}
    project.add_feed("clicks", columns, depends_on=["customers"], ignored_columns=["device"], **events)
    columns = {
        "email": ("varchar", PERSONAL, "unique", rule("weir.fits_pattern", pattern=".+@.+")),
        "sponsor": ("varchar", PERSONAL, refers("members", "email")),
        "level": "integer",
    }
    control = {"sidecar": ".ctl", "fields": ["first_key"]}
    project.add_feed("members", columns, key=["email"], extract="full", control=control)
    mention = ("varchar", {"meta": {"personal": True, "same_person": False}}, "not_null", refers("members", "email"))
    project.add_feed("leads", {"name": ("varchar", PERSONAL), "referred_by": mention}, depends_on=["members"])
    (project.root / "models/leads.sql").unlink()
    columns = {"school": "varchar", "number": ("integer", PERSONAL), "name": ("varchar", PERSONAL)}
    project.add_feed("pupils", columns, key=["school", "number"])
    snapshots = [
        {"name": f"kept_{feed}", "relation": f"ref('stg_{feed}')", "config": config | {"strategy": "check"}}
        for feed, config in {
            "customers": {"unique_key": "id", "check_cols": ["city"]},
            "pupils": {"unique_key": ["school", "number"], "check_cols": ["school"]},
        }.items()
    ]
    project.write("snapshots/kept.yml", {"snapshots": snapshots})

    project.deliver("customers/2025-04-01.csv", CUSTOMERS)
    project.deliver("customers/2025-04-01.csv.gz", gzip.compress(CUSTOMERS.encode()))
    project.deliver("orders/2025-04-01.csv", ORDERS)
    project.deliver("orders/2025-04-02.csv", ORDERS)
    project.deliver("lines/2025-04-01.csv", LINES + "3,Early Quuxling\n")
    project.deliver("clicks/2025-04-01.jsonl", "".join(json.dumps(click) + "\n" for click in CLICKS))
    deliver_members(project, "2025-04-01")
    project.deliver("leads/2025-04-01.csv", LEADS)
    project.deliver("pupils/2025-04-01.csv", "school,number,name\nA,1,Pupil Gone\nA,2,Pupil Near\nB,1,Pupil Far\n")
    project.deliver(
        f"calls/{TODAY}.csv", f"caller,day,minutes\nOld Caller,{TODAY - timedelta(40)},1\nNew Caller,{TODAY},2\n"
    )
    return project


def deliver_members(project, day):
    project.deliver(f"members/{day}.csv", MEMBERS)
    project.deliver(f"members/{day}.ctl", "first_key: yan@gone.example\n")


def look(project, output=""):
    """How things stand. The inbox is the senders' copy, so it is listed apart."""
    found = traces.find(project.root, ZELDA | LATER | LISTED | AGED)
    tables = [name for (name,) in project.rows("select table_name from information_schema.tables")]
    shown = "columns(lambda name: name[1] <> '_' and not starts_with(name, 'dbt_'))::varchar"
    return SimpleNamespace(
        output=output,
        held={place: values for place, values in found.items() if not place.startswith("data/inbox")},
        inbox={
            place.removeprefix("data/inbox/") for place, values in found.items() if "inbox" in place and values & ZELDA
        },
        rows={
            name: set(project.rows(f"select {shown} from {name}"))
            for name in tables
            if name.startswith(("stg_", "kept_")) and "__" not in name
        },
        fates=project.rows(
            "select path, status, rows_accepted, rows_quarantined, rows_replaced from audit.deliveries order by 1"
        ),
        malformed={
            text for (text,) in project.rows("select _malformed from raw.customers where _malformed is not null")
        },
    )


def days_from_today(days):
    """Midnight may have passed since the tests began."""
    return {str(today + timedelta(days)) for today in (TODAY, datetime.now(UTC).date())}


def holding(step, values):
    return {place: held & values for place, held in step.held.items() if held & values}


@contextmanager
def opened(root):
    home = Home(root / "warehouse.duckdb")
    with warehouse.connect(home.warehouse) as connection:
        yield connection, home


def decide(connection, feed, keys):
    """As far as `weir erase` gets if it is killed once its transaction has ended."""
    with warehouse.transaction(connection):
        request = Request(connection, feed, key_columns(warehouse.built_contract(connection, feed), []), keys)
        request.find(everything=False)
        request.carry_out("asked for")


def tell(folder):
    project = create(folder / "project")
    story = SimpleNamespace(project=project, export=folder / "held.jsonl", first=folder / "first")
    project.build()
    project.weir("dataset", "pin", "first")
    project.weir("archive", "orders", "--before", "2025-04-02")
    story.before = look(project)
    shutil.copytree(project.home, story.first, symlinks=True)

    story.declined = look(project, project.weir("erase", "customers", "7", "--reason", "asked", expect=1).output)
    done = project.weir("erase", "customers", " 007", "--reason", "asked", "--yes", "--export", story.export)
    story.erased = look(project, done.output)

    with opened(project.home) as (connection, _):
        decide(connection, "members", [["yan@gone.example"], [" xia@gone.example"], ["unborn@gone.example"]])
        decide(connection, "pupils", [["A", "01"]])
    add_customers(project, PERSONAL)
    add_calls(project, retention_days=30)
    project.deliver("customers/2025-05-01.csv", CUSTOMERS.replace("Nice", "Pau"))
    project.deliver("orders/2025-05-01.csv", ORDERS + "3,7,3 Quux Road,5.00\n")
    project.deliver("clicks/2025-05-01.jsonl", '{"click": 3, "customer_id": "7", "device": {"ip": "zelda-phone"}}\n')
    project.deliver(f"calls/{TODAY - timedelta(1)}.csv", f"caller,day,minutes\nOld Caller,{TODAY - timedelta(31)},3\n")
    deliver_members(project, "2025-05-01")
    story.again = look(project, project.build().output)
    story.deadline = json.loads((project.home / idle.NOTE).read_text())["next_deadline"]

    project.deliver("orders/2025-06-01.csv", "order_id,customer_id,address,amount\n4,7,1 Quux Lane,1.00\n")
    project.deliver("lines/2025-06-01.csv", "order_id,message\n4,For my Quuxling\n")
    story.refreshed = look(project, project.build("--full-refresh").output)
    project.weir("rollback")
    story.rolled_back = look(project)
    return story
