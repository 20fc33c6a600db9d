"""Values as offices write them: what `weir add` proposes or asks, and what a build then publishes."""

from datetime import date, datetime
from decimal import Decimal

import pytest
from test_add import add, new_project
from test_propose import proposed

from weir.contracts.propose.naming import snake_case
from weir.contracts.propose.proposal import propose
from weir.errors import WeirError

pytestmark = pytest.mark.xdist_group("test_add_values")

SPREAD = [str(37 * n % 900 + 3) for n in range(1, 41)]
CODES = {
    "depth": (["4.5", "6.25", "-999", "5"], ["-999"]),
    "ozone": (["31,5", "-200,0", "48,1", "-200", "12,9"], ["-200"]),
    "wind": (["4.1", "999.9", "7.3"], ["999.9"]),
    "level": (["12", "-8888", "-9999", "15"], ["-9999", "-8888"]),
    "counter": (["3", "65535", "8"], ["65535"]),
    "dead_sensor": (["-9999", "-9999"], ["-9999"]),
    "fee": (["4.50", "-9999.00", "7.25"], ["-9999"]),
    "nox": ([*SPREAD[:36], *["-300"] * 4], ["-300"]),
    "age": ([*map(str, range(20, 56)), *["-1"] * 4], ["-1"]),
    "turbidity": ([*SPREAD[:32], *["-1"] * 8], ["-1"]),
    "closed_on": (["2025-03-01", "1900-01-01", "1899-12-30"], ["1899-12-30", "1900-01-01"]),
    "built_on": (["1900-01-01", "1904-05-06", "1990-02-03"], []),
    "amount": (["12.50", "-200.00", "31.00"], []),
    "takings": (["$12.50", "-$200.00", "$31.00"], []),
    "betrag": (["19.99", "450.00", "-200.00", "120.50"], []),
    "once_among_many": ([*SPREAD[:39], "-200"], []),
    "price": (["5", "999", "12"], []),
    "change": (["-100", "-200", "-300", "5"], []),
    "celsius": (["20", "21", "-5", "-1"], []),
    "altitude": (["12", "999", "2500"], []),
    "tare": (["-1500", "-999", "-20"], []),
    "store_id": (["1", "2", "9999"], []),
}


def padded(columns):
    return {name: [*values, *[""] * (40 - len(values))] for name, values in columns.items()}


def question(folder, columns, **given):
    with pytest.raises(WeirError, match="does not guess") as raised:
        proposed(folder, columns, **given)
    return str(raised.value)


def test_only_a_number_that_stands_apart_and_looks_like_a_code_is_asked_about(tmp_path):
    said = question(tmp_path, padded({name: values for name, (values, _) in CODES.items()}))
    asked = [line.split(" stands far")[0].strip().split(": ") for line in said.splitlines()[1:]]
    found = {(name, code) for names, code in asked for name in names.split(", ")}
    assert found == {(name, code) for name, (_, codes) in CODES.items() for code in codes}
    assert "--missing -999 if it is one, or --missing none" in said


def test_a_code_holds_only_where_it_is_no_real_value(tmp_path):
    table = {
        "ozone": ["31", "-200", "48"],
        "spared_so_far": ["5", "6", "7"],
        "amount": ["15", "-200", "30"],
        "height": ["-900", "-200", "400"],
    }
    proposal = proposed(tmp_path, table, missing=["-200"])
    assert [column.settings for column in proposal.columns] == [{"missing": [-200]}, {"missing": [-200]}, {}, {}]
    assert "missing" not in proposal.settings and proposal.columns[0].empty_rows == 1


def test_a_date_that_is_a_code_becomes_a_null_marker_as_it_is_spelled(tmp_path):
    table = {"closed_on": ["13/03/2025", "30/12/1899", "NULL"], "n": ["0", "1", "2"]}
    proposal = proposed(tmp_path, table, missing=["1899-12-30"])
    closed, n = proposal.columns
    assert closed.settings["nulls"][-1] == "30/12/1899" and (closed.empty_rows, n.empty_rows) == (2, 0)
    assert not any("missing" in name for name in proposal.settings)


def test_a_suspected_code_may_be_called_real(tmp_path):
    (column,) = proposed(tmp_path, {"depth": ["4", "-999", "5"]}, missing=[]).columns
    assert (column.data_type, column.settings, column.empty_rows) == ("bigint", {}, 0)


def test_what_later_files_must_keep_to_is_written_down(tmp_path):
    table = {"n": ["1", "2", "3"], "celsius": ["-5.5", "20", "31"], "fee": ["$5", "$6.5", "$7"], "shop_id": list("139")}
    proposal = proposed(tmp_path, table)
    assert [[test for test in column.tests if "code" in test] for column in proposal.columns] == [
        ["weir.no_code_outside: {arguments: {min: 0}}"],
        ["weir.no_code_outside: {arguments: {min: -80, max: 200}}"],
        ["weir.no_code_outside: {arguments: {min: -900, max: 9000}}"],
        [],
    ]
    assert (proposal.columns[2].settings, proposal.settings["decimal"]) == ({"currency": "$"}, ".")


def test_the_limits_for_codes_hold_under_the_mark_that_another_column_proves(tmp_path):
    visits, _ = proposed(tmp_path, {"visits": ["9.999", "8.200"], "share": ["0,5", "0,25"]}).columns
    assert "weir.no_code_outside: {arguments: {min: 0, max: 30000}}" in visits.tests


def test_the_negative_side_is_asked_for(tmp_path):
    assert "--negative CR or --negative DR" in question(tmp_path, {"paid": ["5.00 CR", "7.00 Dr"]})
    assert question(tmp_path, {"paid": ["5.00 CR", "7.00"]}).endswith("add --negative CR")


def test_unmarked_debits_never_pass_for_credits(tmp_path):
    (column,) = proposed(tmp_path, {"paid": ["5.00 CR", "7.00"]}, negative="DR").columns
    assert column.data_type == "varchar" and "negative: CR" in column.remark


def test_what_only_resembles_a_marked_number_stays_text(tmp_path):
    table = {
        "street": ["12 Elm Dr", "7 Oak Dr."],
        "note": ["CR 1041", "DR 1042"],
        "ticket": ["CR1041", "CR1042"],
        "cloth": ["80% wool", "20% silk"],
        "mixed": ["5%", "7%", "0.5"],
        "lot": ['="41"', '="42"'],
    }
    assert {column.data_type for column in proposed(tmp_path, padded(table)).columns} == {"varchar"}


@pytest.mark.parametrize(
    ("text", "types"),
    [
        (
            "item,q1,q2\nA, $ -   , $ -   \nB, $ 12.00 , $ -   \nC, $ (3.50), $ 7.00 \n",
            ["varchar", *["decimal(18, 2)"] * 2],
        ),
        (
            '="part",="zip",="fee"\n="1",="02134",="1.50"\n="2",="10001",="2.50"\n',
            ["varchar", "varchar", "decimal(18, 2)"],
        ),
    ],
    ids=["zeros", "formulas"],
)
def test_a_row_of_accounting_zeros_or_text_formulas_is_a_record(tmp_path, text, types):
    (tmp_path / "a.csv").write_text(text)
    proposal = propose({"a.csv": tmp_path / "a.csv"}, {})
    assert [column.data_type for column in proposal.columns] == types and "not_records" not in proposal.settings


def test_date_numbers_are_pointed_out_and_not_assumed(tmp_path):
    day, staff = proposed(tmp_path, {"paid_on": ["45301", "45302"], "staff": ["45301", "45302"]}).columns
    assert (day.data_type, "date_format: spreadsheet_1900" in day.remark, staff.remark) == ("bigint", True, "")


@pytest.mark.parametrize(
    "pair",
    [
        *("Usage_kWh usage_kwh", "UsageKWh usage_kwh", "UsagekWh usage_kwh", "kWhUsed kwh_used", "PeakMW peak_mw"),
        *("Output(MWh) output_mwh", "Load_kVArh load_kvarh", "Battery_mAh battery_mah", "Soil_pH soil_ph"),
        *("Noise_dBA noise_dba", "BP_mmHg bp_mmhg", "Air_hPa air_hpa", "Size_MiB size_mib", "CO2Level co2_level"),
        *("tCO2e tco2e", "NOx_\u00b5g/m\u00b3 nox_ug_m3", "HbA1c hba1c", "B2BSales b2b_sales", "GrowthYoY growth_yoy"),
        *("OrderIDs order_ids", "IPv4Address ipv4_address", "HTTPStatus http_status", "InvoiceNo invoice_no"),
        *("customerID customer_id", "xAxis x_axis", "PoNo po_no", "TxID tx_id", "Q1YTD q1_ytd", "isOK is_ok"),
    ],
)
def test_units_and_acronyms_stay_whole_in_a_name(pair):
    header, name = pair.split()
    assert snake_case(header) == name


TAKINGS = '''\
part;net;paid;Win %;level;"Usage\r\nkWh";due_on
="00731"; 1.250,40 \u20ac ;2.100,00 CR;62,5%;3,5;1,5;45658
"=""00732"""; -   \u20ac ;45,10 dr;100 %;-999,0;2;45659
="733"; -   \u20ac ;0,00;0;4,5;="3";45660
'''
LOAD = "at,mw\n" + "".join(f"2025-11-02 0{hour}:00,{number}\n" for number, hour in enumerate([0, 1, 1, 2]))


@pytest.fixture(scope="module")
def office(tmp_path_factory):
    project = new_project(tmp_path_factory.mktemp("values"))
    add(project, "takings", {"2025-01-05.csv": TAKINGS}, "--negative DR --missing -999")
    add(project, "autumn", {"a.csv": LOAD}, "--missing none")
    add(project, "later", {"a.csv": "no,celsius,fee\n1,4.5,$5\n2,-3,$7.50\n"})
    later = ["3,-999,$5", "4,9999.90,$5", "5,1,€5", "6,1,-$9999", *(f"{no},-{no}.5,999" for no in range(7, 99))]
    project.deliver("later/b.csv", "\n".join(["no,celsius,fee", *later, ""]))
    declared = "data_type: date\n        config: {meta: {date_format: spreadsheet_1900}}"
    project.edit("models/staging/takings/takings.yml", "data_type: bigint  # If", declared + "  # If")
    project.edit("models/staging/autumn/autumn.yml", "# time_zone: Europe/London", "time_zone: America/New_York")
    project.build()
    return project


@pytest.mark.parametrize(
    ("column", "values"),
    [
        ("part", ["00731", "00732", "733"]),
        ("net", [Decimal("1250.4"), 0, 0]),
        ("paid", [2100, Decimal("-45.1"), 0]),
        ("win_pct", [Decimal("0.625"), 1, 0]),
        ("level", [Decimal("3.5"), None, Decimal("4.5")]),
        ("usage_kwh", [Decimal("1.5"), 2, 3]),
        ("due_on", [date(2025, 1, 1), date(2025, 1, 2), date(2025, 1, 3)]),
    ],
)
def test_what_is_published(office, column, values):
    assert office.published(f"select list({column} order by part) from takings") == [(values,)]


def test_both_autumn_hours_are_published(office):
    assert sorted(office.published("from autumn")) == [(datetime(2025, 11, 2, 4 + hour), hour) for hour in range(4)]


def test_a_later_file_has_its_new_codes_and_currencies_quarantined(office):
    found = office.rows("select value, reason from audit.quarantine order by record_number")
    assert [(value, "missing" in reason, "currency" in reason) for value, reason in found] == [
        *(("-999", True, False), ("9999.90", True, False), ("€5", False, True), ("-$9999", True, False))
    ]
    assert office.published("select count(*), min(celsius) from later") == [(94, Decimal("-98.5"))]
