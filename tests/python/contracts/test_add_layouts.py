"""`weir add` on dumps, copies, and paths that say what the rows do not. One project serves them all."""

from datetime import date

import pytest
from test_add import add, new_project, weir

from harness import REPOSITORY
from weir.contracts.propose.file_patterns import families

pytestmark = pytest.mark.xdist_group("test_add_layouts")

MEMBERS = "member_id,town,joined\n1,Ely,2020-01-01\n2,Rye,2021-05-05\n3,Diss,2022-03-03\n4,Wem,2022-04-04\n"
DUMPS = {"m_2025-03-01.csv": MEMBERS + "5,Hay,2023-01-01\n", "m_2025-03-02.csv": MEMBERS.replace("Ely", "Usk")}
SEEN = "what,updated_at\nowl,2025-03-01 10:00\n"
RESENT = {"2025-03-01.csv": SEEN, "2025-03-02.csv": SEEN, "2025-03-03.csv": SEEN.replace("owl", "bat")}
WEEK = "pay_ref,paid_on\nP1,2025-03-01\nP2,2025-03-02\nP3,2025-03-07\n"
NEXT_WEEK = "pay_ref,paid_on\nP4,2025-03-08\nP5,2025-03-09\nP6,2025-03-14\n"
FEEDS = {
    "dumps": (DUMPS, "--extract full --key member_id"),
    "all_rows": (DUMPS, "--extract incremental"),
    "numbered": ({"t_2025-03-01_9.csv": "id,step\n7,old\n", "t_2025-03-01_10.csv": "id,step\n7,new\n"}, "--key id"),
    "downloads": ({"t.csv": "id,step\n7,old\n", "t (1).csv": "id,step\n7,new\n"}, "--key id"),
    "returning": ({f"2025-03-0{n}.csv": f"code,fee\nX,{fee}\n" for n, fee in enumerate((3, 4, 3), 1)}, "--key code"),
    "counts": ({f"2025/03/0{n}/bins.csv": "sku,units\nX,2\nY,3\n" for n in (1, 2)}, ""),
    "tills": ({f"{shop}_2025-03-01.csv": "thing,units\nnut,2\n" for shop in ("ely", "st_ives")}, ""),
    "parts": ({f"p_2025-03-0{d}_part{n}.csv": f"n,d\n{n},{d}\n" for d in (1, 2) for n in (1, 2)}, "--extract full"),
    "hive": ({f"zone={zone}/part-0.csv": "n\n1\n" for zone in ("east", "west")}, ""),
    "resent": (RESENT, "--when-repeated ignore"),
    "first_dump": ({"m_2025-03-01.csv": MEMBERS}, ""),
    "export": ({"members.csv": MEMBERS}, ""),
}


@pytest.fixture(scope="module")
def shop(tmp_path_factory):
    project = new_project(tmp_path_factory.mktemp("layouts"))
    project.said = {feed: add(project, feed, *arguments) for feed, arguments in FEEDS.items()}
    project.build()
    return project


@pytest.mark.parametrize(
    ("query", "rows"),
    [
        ("select member_id, town from dumps", [(1, "Usk"), (2, "Rye"), (3, "Diss"), (4, "Wem")]),
        ("select count(*) from all_rows", [(9,)]),
        ("from numbered", [(7, "new")]),
        ("from downloads", [(7, "new")]),
        ("from 'returning'", [("X", 3)]),
        ("select file_date, sum(units) from counts group by 1", [(date(2025, 3, 1), 5), (date(2025, 3, 2), 5)]),
        ("select source, units from tills", [("ely", 2), ("st_ives", 2)]),
        ("from parts", [(1, 2), (2, 2)]),
        ("from hive", [(1, "east"), (1, "west")]),
        ("select what from resent", [("bat",), ("owl",)]),
    ],
)
def test_what_is_published(shop, query, rows):
    assert sorted(shop.published(query)) == rows


def test_the_fate_of_each_copy_is_said(shop):
    assert all("counts too" in shop.said[feed] for feed in ("returning", "counts", "tills", "hive"))
    assert "will count once" in shop.said["resent"] and "Read 2 rows in 3 files" in shop.said["resent"]


def test_a_second_dump_or_an_overwrite_doubles_nothing(shop):
    # Too many of its rows have changed for it to be held as a repeat.
    shop.deliver("first_dump/m_2025-03-02.csv", DUMPS["m_2025-03-02.csv"].replace("Rye", "Ayr"))
    shop.deliver("export/members.csv", DUMPS["m_2025-03-02.csv"])
    said = shop.build("--select", "+stg_first_dump", "+stg_export", expect=1).output
    assert "FAIL 4 unique_stg_first_dump_member_id" in said and "when_overwritten" in said


@pytest.mark.parametrize(
    ("files", "options", "advice"),
    [
        (DUMPS, "", "--extract full --key member_id"),
        ({"a.csv": MEMBERS, "a (1).csv": MEMBERS + "5,Hay,2023-01-01\n"}, "", "--extract incremental"),
        ({"2025-03-01.csv": MEMBERS, "2025-03-02.csv": MEMBERS}, "", "look like dumps"),
        ({"2025-03-01.csv": "id,paid\n1,5\n2,6\n", "2025-03-02.csv": "id,paid\n1,7\n2,8\n"}, "", "--key id"),
        ({"2025-03-01.csv": "who,job\nAl,cook\n", "2025-03-02.csv": "who,job\nAl,cook\nBo,vet\n"}, "", "--key COLUMN"),
        ({f"{n}.csv": f"id,x,exported_at\n1,a,2025-03-0{n}\n2,b,2025-03-0{n}\n" for n in (1, 2)}, "", "--key id"),
        ({"2025-03-07.csv": WEEK, "2025-03-14.csv": NEXT_WEEK + "P3,2025-03-07\n"}, "", "--key pay_ref"),
        (RESENT, "--extract incremental", "--when-repeated count"),
    ],
)
def test_it_asks_and_writes_nothing(tmp_path, files, options, advice):
    project = new_project(tmp_path)
    before = sorted(project.root.rglob("*"))
    assert advice in add(project, "f", files, options, expect=1)
    assert sorted(project.root.rglob("*")) == before


@pytest.mark.parametrize("feed", ["stores", "customers", "ledger"])
def test_the_samples_changes_are_not_taken_for_dumps(tmp_path, feed):
    weir(new_project(tmp_path), "add", feed, REPOSITORY / "sample/inbox" / feed)


def test_a_reference_that_no_file_repeats_must_stay_unique(tmp_path):
    project = new_project(tmp_path)
    assert "sent again stops the build" in add(project, "f", {"2025-03-07.csv": WEEK, "2025-03-14.csv": NEXT_WEEK})
    assert "- unique  #" in (project.root / "models/staging/f/f.yml").read_text()


@pytest.mark.parametrize("days", [1, 3])
def test_daily_readings_get_no_question_and_no_unique_test(tmp_path, days):
    project, dates = new_project(tmp_path), [f"2025-03-0{n + 1}" for n in range(days)]
    add(project, "f", {f"{day}.csv": f"meter_id,day,state\n1,{day},on\n2,{day},on\n" for day in dates})
    assert "unique" not in (project.root / "models/staging/f/f.yml").read_text()


@pytest.mark.parametrize(
    ("names", "pattern"),
    [
        (["s_2025-03-01_ely.csv", "s_2025-03-01_rye.csv"], "s_{date}_{source}.csv"),
        (["ely/2025-03-01.csv", "rye/2025-03-01.csv"], "{source}/{date}.csv"),
        (["store_1_2025-03-01.csv", "store_12_2025-03-01.csv"], "store_{store}_{date}.csv"),
        (["dt=2025-03-01/a=x/b=y/part-0.csv"], "dt={date}/a={a}/b={b}/part-*.csv"),
        (["known=x/a.csv", "known=y/a.csv"], "*.csv"),
        (["a_2025-03-01.csv", "a_2025-03-01_final.csv"], "a_{date}*.csv"),
        (["ely_2025-03-01.csv", "rye_2025-03-02.csv"], "*{date}.csv"),
    ],
)
def test_placeholders_for_columns(names, pattern):
    assert [family.patterns for family in families(names, ["known"])] == [[pattern]]
