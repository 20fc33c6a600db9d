"""Lines that are not records, as `weir add` finds them."""

import pytest

from weir.contracts.propose.proposal import propose
from weir.errors import WeirError

pytestmark = pytest.mark.xdist_group("test_not_records")

HEAD = "depot,part,cost\n"
ROWS = "Ely,Hinge,12.25\nRye,Latch,7.50\nDiss,Hinge,3.10\nWem,Screw,40.00\n"
DATED = "paid_on,payee,cost\n2025-03-01,Baker,4.00\n2025-03-02,Smith,6.00\n"
GROUPS = "East,Ely,11\nEast,Diss,4\n{}\nWest,Wem,7\nWest,Hay,9\nWest,Usk,1\n{}\n"
NESTED = (
    "land,area,shop,sold\nA,a,p,3\nA,a,q,4\nA,a,,7\nA,b,r,10\nA,b,s,2\nA,b,,12\nA,,,19\n"
    "B,c,t,5\nB,c,u,6\nB,c,,11\nB,d,v,1\nB,d,w,8\nB,d,,9\nB,,,20\n,,,39\n"
)
COST = {"of": ["cost"], "without": ["part"]}

FOUND = {
    "foreign total": (HEAD + ROWS + "Yhteensä,,62.85\n", 4, {"totals": COST}),
    "total on top": (HEAD + "All,,62.85\n" + ROWS, 4, {"totals": COST}),
    "never calculated": (HEAD + ROWS + "All,,=SUM(C2:C5)\n", 4, {"totals": COST}),
    "unlabelled": (HEAD + ROWS + ",,62.85\n", 4, {"totals": COST | {"without": ["depot", "part"]}}),
    "label among dates": (DATED + "Payments in all,,10.00\n", 2, {"totals": COST | {"without": ["paid_on", "payee"]}}),
    "subtotals": (HEAD + GROUPS.format("East sum,,15", "West sum,,17") + "All,,32\n", 5, {"totals": COST}),
    "three levels": (NESTED, 8, {"totals": {"of": ["sold"], "without": ["shop"]}}),
    "a mean beside a sum": (
        "depot,part,cost,rate\nEly,Nut,1.25,2\nRye,Pin,2.50,4\nAll,,3.75,3\n", 2, {"totals": COST},
    ),
    "header again": (HEAD + ROWS + HEAD.upper() + ROWS, 8, {"headers": True}),
    "header again in text": ("Given name,Town\nAl,Ely\nGiven name,Town\nBo,Rye\n", 2, {"headers": True}),
    "units": ("at,flow,depth\n,l/s,m\n2025-03-01 10:00,1.5,2\n2025-03-01 11:00,2.5,3\n", 2, {"notes": ["l/s m"]}),
    "units with digits": ("day,flow\n,m3/s\n2025-03-01,1.5\n2025-03-02,7\n", 2, {"notes": ["m*/s"]}),
    "comment with a comma": ("id,flow\n1,2.5\n# new meter, see log\n2,4\n3,9\n", 3, {"notes": ["# *"]}),
    "rule": (HEAD + "-----,----,----\n" + ROWS, 4, {"notes": ["---*"]}),
    "comments": (HEAD + ROWS + "# meter changed, twice\n" + ROWS + "# end\n", 8, {"notes": ["# *"]}),
    "footer": (
        HEAD + ROWS + ",,\nSource: stock book,,\nPrinted on 2025-03-01 at noon,,\n",
        4,
        {"notes": ["Source: *", "Printed on *"]},
    ),
    "row count": (DATED + "(2 rows affected)\n", 2, {"counts": ["(* rows affected)"]}),
    "stated count": (HEAD + ROWS + "Record count: 4\n", 4, {"counts": ["Record count: *"]}),
    "another count": (HEAD + ROWS + "Error count: 0\n", 4, {"notes": ["Error count: *"]}),
    "legend": (HEAD + ROWS + "\nKey:,,\nH,Hinge,\nL,Latch,\nS,Screw,\n", 4, {"footers": ["Key:"]}),
    "small table": (
        HEAD + ROWS + "\nSums by part,,\npart,price,\nHinge,15.35,\nLatch,7.50,\nScrew,40.00,\n",
        4,
        {"footers": ["Sums by part"]},
    ),
    "total and footer": (HEAD + ROWS + "Sum,,62.85\nNote: net of tax,,\n", 4, {"totals": COST, "notes": ["Note: *"]}),
    "semicolons": ("depot;part;cost\nEly;Nut;1.200,50\nRye;Pin;0,25\nSumme;;1.200,75\n", 2, {"totals": COST}),
}  # fmt: skip

DOUBTFUL = {
    "round sum": (HEAD + "Ely,Nut,10\nRye,Pin,20\nHay,Nut,5\n,,35\n", 3, COST | {"without": ["depot", "part"]}),
    "two columns": ("part,cost\nNut,1.25\nPin,2.60\nRazem,3.85\n", 2, {"of": ["cost"], "like": ["Razem *"]}),
    "full subtotals": (
        HEAD + GROUPS.format("East,Summa,15", "West,Summa,17"),
        5,
        {"of": ["cost"], "like": ["*summa*"]},
    ),
    "two columns, two levels": (
        "part,cost\nA,1.5\nB,20.25\nOld sum,21.75\nC,5.5\nD,7.25\nNew sum,12.75\nWhole sum,34.50\n",
        4,
        {"of": ["cost"], "like": ["*sum*"]},
    ),
    "every column": (HEAD + ROWS + "Total,All stores,62.85\n", 4, {"of": ["cost"], "like": ["Total All stores *"]}),
    "does not add up": ("part,cost\nNut,10\nPin,20\nTotal,35\n", 2, {"like": ["Total *"]}),
    "durations": ("name,hours\nAl,17:30\nBo,18:00\nTotal,35:30\n", 2, {"of": ["hours"], "like": ["Total *"]}),
    "rounded": (HEAD + ROWS + "All,,63\n", 4, {"without": ["part"]}),
}

CLEAN = {
    "a record equals the sum": HEAD + ROWS + "Usk,Bolt,62.85\n",
    "it has a date of its own": DATED + "2025-03-03,,10.00\n",
    "it has an id of its own": "id,part,cost\n1,Nut,10\n2,Pin,20\n3,,30\n",
    "a customer named Total": "customer,cost\nShell,12.5\nEsso,3\nTotal,7\n",
    "one, two, three": "part,cost\na,1\nb,2\nc,3\n",
    "ten, twenty, thirty": "part,qty,cost\na,1,10\nb,2,20\nc,3,30\n",
    "an accounting zero": "part,cost\nNut,$ -\nPin,$4.00\nCog,$7.50\n",
    "gaps": HEAD + "Ely,Nut,1\nRye,Pin,1\nHay,,2\nUsk,Nut,5\nWem,,9\nDiss,Pin,\nLooe,,4\nBude,Pin,\n",
    "names alone": "name,town\nAl,Ely\nMary Ann Lee,\nJo van Dam,Rye\nCy,\n",
    "one column": "remark\nNote: first\n# second\nthird\n",
}


def proposed(folder, text, **given):
    (folder / "a.csv").write_text(text)
    return propose({"a.csv": folder / "a.csv"}, given)


@pytest.mark.parametrize(("text", "records", "setting"), FOUND.values(), ids=FOUND)
def test_what_is_found_is_written_and_leaves_the_types_alone(tmp_path, text, records, setting):
    proposal = proposed(tmp_path, text)
    assert proposal.settings.get("not_records") == setting
    assert [(source.records, source.malformed) for source in proposal.sources] == [(records, 0)]
    assert all(
        column.data_type != "varchar" for column in proposal.columns if column.name in ("cost", "paid_on", "flow")
    )


@pytest.mark.parametrize(("text", "records", "totals"), DOUBTFUL.values(), ids=DOUBTFUL)
def test_a_doubtful_line_is_a_question(tmp_path, text, records, totals):
    with pytest.raises(WeirError, match=r"totals: record \d of a.csv.*--doubtful-lines skip"):
        proposed(tmp_path, text)
    proposal = proposed(tmp_path, text, doubtful_lines="skip")
    assert (proposal.sources[0].records, proposal.settings["not_records"]) == (records, {"totals": totals})


@pytest.mark.parametrize(
    ("ending", "setting"),
    [
        (",Net,10.00\n,Tax,2.00\n,Gross,12.00\n", {"footers": ["Net *"]}),
        ("Mean,,5.00\n", {"notes": ["Mean *"]}),
        ("EOF,2\n", {"counts": ["EOF *"]}),
        ("\nPayee,Share\nBaker,40\nSmith,60\n", {"footers": ["Payee Share"]}),
    ],
)
def test_figures_below_the_records_are_a_question(tmp_path, ending, setting):
    with pytest.raises(WeirError, match="footers: record 3"):
        proposed(tmp_path, DATED + ending)
    assert proposed(tmp_path, DATED + ending, doubtful_lines="skip").settings["not_records"] == setting


@pytest.mark.parametrize(
    ("name", "text", "setting"),
    [
        ("a.csv", "part,qty\nNut,5\nPin,9\nRows,2\n", {"counts": ["Rows *"]}),
        ("a.json", '[{"part": "Nut", "cost": 5}, {"part": "Pin", "cost": 9}, {"part": "Total", "cost": 14}]',
         {"totals": {"of": ["cost"], "like": ["Total *"]}}),
        ("a.jsonl", '{"part": "Nut", "cost": 5}\n{"part": "Pin", "cost": 9}\n{"sum": 14}\n',
         {"totals": {"without": ["part"]}}),
    ],
    ids=["a count", "a last object", "with a key of its own"],
)  # fmt: skip
def test_a_last_line_that_is_no_record_is_skipped_on_the_answer(tmp_path, name, text, setting):
    (tmp_path / name).write_text(text)
    proposal = propose({name: tmp_path / name}, {"doubtful_lines": "skip"})
    assert (proposal.sources[0].records, proposal.settings["not_records"]) == (2, setting)
    assert "will be quarantined" not in " ".join(proposal.notes)


def test_the_tax_below_a_total_is_no_record(tmp_path):
    text = "part,qty,cost\nNut,2,10.50\nPin,3,4.25\nNet,,14.75\nTax,,2.95\nGross,,17.70\n"
    assert proposed(tmp_path, text, doubtful_lines="skip").sources[0].records == 2


def test_a_record_that_equals_the_sum_is_mentioned(tmp_path):
    assert "stays a record" in " ".join(proposed(tmp_path, CLEAN["a record equals the sum"]).notes)


def test_doubtful_lines_can_be_kept(tmp_path):
    proposal = proposed(tmp_path, DOUBTFUL["round sum"][0], doubtful_lines="keep")
    assert proposal.sources[0].records == 4
    assert proposal.settings["not_records"] == {"look_for": ["headers", "notes", "footers"]}


@pytest.mark.parametrize("text", CLEAN.values(), ids=CLEAN)
def test_a_clean_file_gets_no_question_and_keeps_its_rows(tmp_path, text):
    proposal = proposed(tmp_path, text)
    assert "not_records" not in proposal.settings and proposal.sources[0].records == text.count("\n") - 1
