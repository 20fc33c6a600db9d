"""The value macros: one dbt run builds a view per type and spelling, and plain DuckDB reads them."""

import json
import random
from dataclasses import dataclass
from datetime import UTC, date, datetime, time, timedelta, timezone
from decimal import Decimal
from fractions import Fraction
from zoneinfo import ZoneInfo

import duckdb
import pyarrow as pa
import pytest

from harness import Project


@dataclass(frozen=True)
class Unread:
    """The value is null, and its reason holds these words."""

    words: str


NOT_WHOLE, NOT_NUMBER, NOT_DATE = Unread("not a whole number"), Unread("not a number"), Unread("not a date")
ADD_DECIMAL, ADD_ORDER = Unread("add decimal"), Unread("add date_order")
OUT_OF_RANGE, NO_SUCH_DATE, NOT_TIME = Unread("out of range"), Unread("no such date"), Unread("not a time")
OFF_FORMAT = Unread("date_format")
DAY, MORNING = date(2024, 1, 5), datetime(2024, 1, 5, 10, 30)

COLUMNS = {
    "text": ("varchar", {}),
    "text_nulls": ("text", {"nulls": ["n'a", "?"]}),
    "integer": ("integer", None),
    "tinyint": ("TINYINT", {}),
    "bigint": ("bigint", {"decimal": ".", "nulls": []}),
    "integer_comma": ("int", {"decimal": ",", "nulls": [-999, "Missing"]}),
    "money": ("decimal(12,2)", {"decimal": None, "nulls": None}),
    "money_point": ("decimal(12,2)", {"decimal": "."}),
    "money_comma": ("numeric(12, 2)", {"decimal": ","}),
    "price": ("decimal(12,3)", {}),
    "wide": ("decimal(38,10)", {}),
    "share": ("decimal(2,2)", {}),
    "double": ("double", {}),
    "dollars": ("decimal(12,2)", {"currency": ["$", "USD"], "negative": "DR"}),
    "debit": ("decimal(12,2)", {"negative": "DR"}),
    "credit": ("double", {"negative": "CR", "decimal": ","}),
    "fraction": ("decimal(9,4)", {"percent": "fraction"}),
    "fraction_double": ("double", {"percent": "fraction", "decimal": ","}),
    "points": ("decimal(9,2)", {"percent": "points"}),
    "coded": ("decimal(4,1)", {"missing": [-200, 9999.9], "decimal": "."}),
    "coded_integer": ("integer", {"missing": [-9999]}),
    "coded_comma": ("double", {"missing": [-9999], "decimal": ","}),
    "boolean": ("boolean", {}),
    "time": ("time", {}),
    "date": ("date", {}),
    "fine": ("timestamp", {"nanoseconds": "drop"}),
    "dmy": ("date", {"date_order": "dmy"}),
    "ymd": ("date", {"date_order": "ymd"}),
    "packed": ("date", {"date_format": "%d%m%Y"}),
    "swapped": ("date", {"date_format": "%Y-%d-%m"}),
    "month": ("date", {"date_format": "%Y-%m"}),
    "timestamp": ("timestamp", {}),
    "mdy": ("timestamp", {"date_order": "mdy", "time_zone": "UTC"}),
    "berlin": ("timestamp", {"time_zone": "Europe/Berlin"}),
    "logged": ("timestamp", {"date_format": "%d/%b/%Y:%H:%M:%S.%f %z", "time_zone": "Asia/Tokyo"}),
    "seconds": ("timestamp", {"date_format": "epoch_seconds", "time_zone": "Asia/Tokyo"}),
    "milliseconds": ("timestamp", {"date_format": "epoch_milliseconds"}),
    "serial": ("timestamp", {"date_format": "spreadsheet_1900"}),
    "serial_1904": ("date", {"date_format": "spreadsheet_1904"}),
    "serial_tokyo": ("timestamp", {"date_format": "spreadsheet_1900", "time_zone": "Asia/Tokyo"}),
}

# A column, what is expected, and the texts that must give it.
CASES = [
    ("text", "a b", ["a b", " a b\t", "\ufeff\u00a0a b\u200b\r\n", "\u3000a b", "a b\x00\x00"]),
    ("text", "Zo\u00eb", ["Zoe\u0308", " Zo\u00eb"]),
    ("text", None, ["", " \t", "NULL", " N/A ", "\\N", "#N/A"]),
    *[("text", text, [text]) for text in ["NA", "Null", "none", "-", "007", "é", "~", "a\nb"]],
    ("text", "00742", ['="00742"', ' ="00742"\r', '=" 00742 "']),
    ("text", 'a 5" nail', ['="a 5"" nail"']),
    ("text", None, ['=""', '="NULL"']),
    *[("text", text, [text]) for text in ['="a"&"b"', '="', "=7", '"7"', 'x="7"', '="7" kg', "Stop!"]],
    ("text_nulls", None, ["n'a", "?", ""]),
    ("text_nulls", "NULL", ["NULL"]),
    ("integer", None, ["", "null", "Na", "n/a", "#n/a", "NONE", "nil", "-", "\\N", "NaN"]),
    ("integer", 17850, ["17850", "17850.0", "17850.000", "+17850", "17,850", "17 850", "1.785e4", "17850."]),
    ("integer", 12, ["012", " 12\u00a0", "\uff11\uff12", "120e-1", "12,0"]),
    ("integer", -5, ["-5", "\u22125", "5-", "(5)", "- 5"]),
    ("integer", 1234567, ["1,234,567", "1.234.567", "1'234'567", "12,34,567", "1\u202f234\u202f567"]),
    ("integer", 0, ["0", "-0", "0e999", "0.000", "0e-999"]),
    ("integer", NOT_WHOLE, ["2.75", "-0.4", "1e-1", "0x10", "0b11", "1_000", "inf", "five", "1,5", "1 2"]),
    ("integer", ADD_DECIMAL, ["1,000", "1.000", "1.234", "2.750"]),
    ("integer", OUT_OF_RANGE, ["2147483648", "1e999", "9" * 60]),
    ("tinyint", -128, ["-128", "(128)"]),
    ("tinyint", OUT_OF_RANGE, ["128", "128.0"]),
    ("bigint", 2**63 - 1, ["9223372036854775807", "9223372036854775807.0", "9,223,372,036,854,775,807"]),
    ("bigint", 1000, ["1,000", "1e3"]),
    ("bigint", 1, ["1.000"]),
    ("bigint", 10**12, ["1e12"]),
    ("bigint", NOT_WHOLE, ["NaN", "NULL", "-"]),
    ("bigint", Unread("spreadsheet"), ["1.23457E+11", "4.5E+15"]),
    ("integer_comma", 1000, ["1.000", "1000,0"]),
    ("integer_comma", None, ["-999", "MISSING"]),
    ("money", Decimal("12.5"), ["12.5", "12,50", "12.5000", "$12.50", "12,50 €", "USD 12.50", "12.5EUR"]),
    ("money", Decimal("1234.56"), ["1,234.56", "1.234,56", "1 234,56", "CHF 1\u2019234.56", "R$ 1.234,56"]),
    ("money", Decimal("-0.5"), ["-.5", "-$0.50", "$-0.50", "($0.50)", "£(0.50)", "0,50-", "-5e-1", "-0,500"]),
    ("money", ADD_DECIMAL, ["1,234", "1,000", "1.500", "1.005", "$1,799"]),
    ("money", Unread("more than 2 decimals"), ["0.005", "1234.567", "1e-5", "1.0051"]),
    ("money", OUT_OF_RANGE, ["10000000000", "10,000,000,000.00"]),
    ("money", NOT_NUMBER, ["12,34.5", "1,2345.6", "1,234 567", "1.2.3", "--5", "(-5)", "(5", "-5-", "12,-"]),
    ("money", NOT_NUMBER, ["12.-", "50¢", "5 kg", "about 5", "$5€", "$", ".", "#DIV/0!", "5k", "1e"]),
    ("money", Decimal("12.5"), ['="12.50"']),
    ("money", Decimal(0), ["$ -", " $-   ", "-   €", "\u2013\u00a0€", "£ \u2014", "CHF -", "- kr."]),
    ("money", NOT_NUMBER, ["$ --", "- $ -", "kg -", "($ -)", "$ +"]),
    ("money", Unread("add percent"), ["5%", "-5.5 %", "(5%)"]),
    ("money", Unread("add negative"), ["5.00 CR", "$5dr", "Dr. 5"]),
    ("dollars", Decimal(12), ["12", "$12", "12.00 USD", "CR$12"]),
    ("dollars", Unread("contract's currency: $, USD"), ["€12", "12 EUR", "A$12", "-12 kr.", "£ -"]),
    ("debit", Decimal("1250.5"), ["1,250.50 CR", "1250.5cr", "CR 1250.50", "$1,250.50 Cr.", "1250.50", "1250.5 IDR"]),
    ("debit", Decimal("-7.25"), ["7.25 DR", "7.25DR", "Dr. 7.25", "DR7.25", "7.25 USD DR", "7,25\u00a0€ dr", "-7.25"]),
    (
        "debit",
        NOT_NUMBER,
        ["-7.25 DR", "-7.25 CR", "(7.25) DR", "7.25- CR", "CR 7.25 DR", "DR", "7 CRDR", "7 D", "7 dB"],
    ),
    ("debit", ADD_DECIMAL, ["1,250 DR"]),
    ("credit", -1250.5, ["1.250,50 CR"]),
    ("credit", 1250.5, ["1.250,50 DR", "1250,5"]),
    ("fraction", Decimal("0.125"), ["12.5%", "12,5\u202f%", "%12.5", "+12.50\uff05", "0.125", '="12.5%"']),
    ("fraction", Decimal("-0.03"), ["-3%", "(3%)", "(3)%", "3%-", "-%3", "\u22123 %"]),
    ("fraction", Decimal(1), ["100%", "1"]),
    ("fraction", Decimal(0), ["0%", "0"]),
    ("fraction", Unread("no % sign"), ["12.5", "2", "1.5"]),
    ("fraction", Unread("more than 4 decimals"), ["0.125%"]),
    ("fraction", ADD_DECIMAL, ["1,250%"]),
    ("fraction", NOT_NUMBER, ["1%2", "5%%", "<5%", "5 % off"]),
    ("fraction_double", 0.07, ["7%", "7,0 %", "0,07"]),
    ("points", Decimal("12.5"), ["12.5%", "12,5 %", "12.5"]),
    ("coded", None, ["-200", "-200.00", "(200)", "\u2212200", "-2e2", "9,999.9", "-200.0\u200b\ufeff", "NA"]),
    ("coded", Decimal(200), ["200"]),
    ("coded", Decimal("-200.1"), ["-200.1"]),
    ("coded_integer", None, ["-9999", "-9,999", "-9999.0", "-9999,0", "9 999-", '="-9999"', " -$9,999.00"]),
    ("coded_integer", -9999000, ["-9999000", "-9,999,000"]),
    ("coded_comma", None, ["-9.999", "-9999,000", "-9999.0\u200b\ufeff"]),
    ("coded_comma", -9.999, ["-9,999", "-9.999\u200b\ufeff"]),
    ("money_point", Decimal("1.5"), ["1.500"]),
    ("money_point", Decimal(1500), ["1,500"]),
    ("money_point", Unread("more than 2 decimals"), ["1.005"]),
    ("money_point", Unread('decimal: "."'), ["1,5", "1.234,56"]),
    ("money_comma", Decimal(1500), ["1.500", "1500", "1.500,00"]),
    ("money_comma", Decimal("1.5"), ["1,500", "1,5"]),
    ("money_comma", Unread('decimal: ","'), ["12.50", "0.500"]),
    ("price", Decimal("1.234"), ["1.234", "+1.234", "1,234e0"]),
    ("price", Decimal("0.001"), ["0.001", "0,001"]),
    ("price", ADD_DECIMAL, ["1,234", "1.234 €"]),
    ("wide", Decimal("9" * 28 + "." + "9" * 10), ["9" * 28 + "." + "9" * 10, "9" * 28 + "," + "9" * 10]),
    ("share", Decimal("0.99"), ["0.99", ",99"]),
    ("share", OUT_OF_RANGE, ["1", "1,0"]),
    ("double", 1234.1, ["1234.1", "1,234.1", "1.2341E+03", "1.234099999999999909e+03"]),
    ("double", 2.0**53, ["9007199254740992"]),
    ("double", Unread("more digits"), ["9007199254740993"]),
    ("double", OUT_OF_RANGE, ["1e400", "1e-400"]),
    ("double", NOT_NUMBER, ["inf", "-Infinity", "0x10", "1_000"]),
    ("boolean", True, ["true", "T", "Yes", "y", "1", " ON"]),
    ("boolean", False, ["FALSE", "f", "no", "N", "0", "Off"]),
    ("boolean", Unread("not true or false"), ["2", "maybe"]),
    ("time", time(17, 5), ["17:05:00", "17:05", "5:05 PM", "05:05:00p.m.", "17:05:00.000000000"]),
    ("time", time(0), ["12 AM", "0:00"]),
    ("time", time(12, 0, 1, 500000), ["12:00:01.5", "12:00:01,5 pm"]),
    ("time", NOT_TIME, ["24:00:00", "13:00 PM", "0:30 pm", "10:60:00", "10", "10:00:00+02", "23:59:60"]),
    ("date", DAY, ["2024-01-05", "2024/01/05", "2024.1.5", "20240105", "5 Jan 2024", "05-JAN-2024"]),
    ("date", DAY, ["January 5, 2024", "Friday, 5th of January 2024", "Fri Jan. 5 2024", "2024-Jan-05"]),
    ("date", DAY, ["2024-01-05 00:00:00", "2024-01-05T00:00:00.000Z", "2024-01-05T00:00+05:30"]),
    ("date", date(2024, 1, 31), ["31/01/2024", "1/31/2024", "31.01.2024", "31. 1. 2024", "Jan 31st, 2024"]),
    ("date", date(2024, 8, 1), ["August 1 2024", "1st August 2024"]),
    ("date", date(2024, 9, 9), ["9/9/2024", "9 Sept 2024", "9 September 2024"]),
    ("date", ADD_ORDER, ["01/02/2024", "1.2.2024", "01/02/03", "24-01-05", "05-Jan-24"]),
    ("date", NOT_DATE, ["04-2020-15", "15-2024-03", "epoch", "infinity", "20245-01-05", "2024-01", "45296"]),
    ("date", NO_SUCH_DATE, ["2023-02-29", "2024-13-01", "0000-01-01", "31/31/2024", "5 Foo 2024"]),
    ("date", Unread("time of day"), ["2024-01-05 10:00:00", "2024-01-05 00:00:00.000001"]),
    ("date", Unread("day of the week"), ["Monday, 5 Jan 2024"]),
    ("dmy", DAY, ["05/01/2024", "5.1.24", "05-Jan-24", "2024-01-05", "2024/01/05"]),
    ("dmy", date(2068, 1, 1), ["1/1/68"]),
    ("dmy", date(1969, 1, 1), ["1/1/69"]),
    ("dmy", Unread("date_order: dmy"), ["1/31/2024"]),
    ("ymd", DAY, ["24-01-05", "24/1/5", "24-Jan-05"]),
    ("packed", DAY, ["05012024", "2024-01-05", "2024-01-05T00:00:00"]),
    ("packed", OFF_FORMAT, ["5012024", "epoch", "infinity", "2024/01/05", "31022024", "01010000"]),
    ("swapped", DAY, ["2024-05-01"]),
    ("swapped", OFF_FORMAT, ["2024-01-31"]),
    ("date", Unread("serial number"), ["45296", "45296.4375"]),
    ("month", date(2024, 3, 1), ["2024-03", "2024-3"]),
    ("month", OFF_FORMAT, ["15-2024-03", "24-03", "2024-13"]),
    ("timestamp", MORNING, ["2024-01-05 10:30:00", "2024-01-05T10:30", "2024-01-05T10:30:00Z"]),
    ("timestamp", MORNING, ["2024-01-05 10:30 UTC", "2024-01-05T16:00:00+05:30", "2024-01-05 05:30:00-05"]),
    ("timestamp", MORNING, ["2024-01-05 10:00-00:30", "Fri, 05 Jan 2024 11:30:00 +0100", "20240105T103000Z"]),
    ("timestamp", MORNING, ["January 5, 2024 at 10:30\u202fAM", "2024-01-05 12:30 GMT+2", "20240105103000"]),
    ("timestamp", MORNING.replace(microsecond=123456), ["2024-01-05 10:30:00.123456000"]),
    ("timestamp", datetime(2024, 1, 5), ["2024-01-05", "5 Jan 2024"]),
    ("timestamp", Unread("microsecond"), ["2024-01-05 10:30:00.1234567"]),
    ("fine", MORNING.replace(microsecond=999999), ["2024-01-05T10:30:00.999999999Z", "5 Jan 2024 12:30:00,9999995+02"]),
    ("timestamp", NOT_TIME, ["2024-01-05 24:00:00", "2024-01-05 10:61:00", "2024-01-05 10"]),
    ("timestamp", NOT_DATE, ["2024-01-05 10:30 CST", "2024-01-05 10:30+25:00", "1704450600"]),
    ("mdy", datetime(2020, 1, 22, 17), ["1/22/2020 17:00", "1/22/20 17:00", "2020-01-22T17:00:00"]),
    ("mdy", datetime(2020, 2, 1, 1, 52), ["2/1/2020 1:52"]),
    ("berlin", MORNING, ["2024-01-05 11:30:00", "2024-01-05T10:30:00Z", "2024-01-05 12:30+02"]),
    ("berlin", Unread("happens twice"), ["2024-10-27 02:30:00"]),
    ("berlin", Unread("skipped"), ["2024-03-31 02:30:00"]),
    ("logged", MORNING.replace(microsecond=500000), ["05/Jan/2024:12:30:00.5 +0200"]),
    ("seconds", MORNING, ["1704450600", "1704450600.0", "2024-01-05T10:30:00+00:00", "2024-01-05T19:30:00"]),
    ("seconds", datetime(1969, 12, 31, 23, 59, 59, 500000), ["-0.5"]),
    ("seconds", OFF_FORMAT, ["1704450600000", "soon", "1704450600.1234567"]),
    ("milliseconds", MORNING.replace(microsecond=123000), ["1704450600123"]),
    ("milliseconds", Unread("looks like seconds"), ["1704450600"]),
    ("serial", MORNING, ["45296.4375", "45296,4375", "45296.4375\u200b\ufeff", "2024-01-05T10:30:00"]),
    ("serial", datetime(2024, 1, 5, 8), ["45296.33333", "45296.3333333", "45296.333333333336"]),
    ("serial", datetime(2024, 1, 5, 12, 0, 0, 250000), ["45296.50000289352"]),
    ("serial", datetime(2024, 1, 6), ["45297", "45297.00", "45296.99999999999"]),
    ("serial", datetime(1900, 3, 1), ["61"]),
    ("serial", datetime(9999, 12, 31), ["2958465"]),
    ("serial", OFF_FORMAT, ["60", "0", "0.5", "-1", "2958466", "2958465.999999", "20240105", "45,296"]),
    ("serial_1904", DAY, ["43834", "43834.0", "5 Jan 2024"]),
    ("serial_1904", date(1904, 1, 2), ["1"]),
    ("serial_1904", OFF_FORMAT, ["0", "43,834"]),
    ("serial_1904", Unread("time of day"), ["43834.5"]),
    ("serial_tokyo", MORNING, ["45296.8125"]),
    ("coded_integer", Unread("not a whole number"), ["-9,999\u0663", "+-9999", '+"-9999"']),
]

FAMILIES = {
    "STRING": "text",
    "BigInt": "integer",
    "Numeric(12, 2)": "decimal",
    "double": "float",
    **dict.fromkeys(["decimal", "decimal(39,2)", "decimal(2,3)", "varchar(3)", "float", "timestamptz"]),
}

# The other columns share names with variables inside the functions, which must not mistake them.
VIEW = """
    with cleaned as (
        select position, {{ weir.clean_text('text', data_type, spelling) }} as typed,
            1 as mark, 1 as decimals, 1 as number, 1 as date_order, 1 as zone, 1 as reason, 1 as value
        from texts
    )

    select
        position,
        typed as cleaned,
        {{ weir.read_value('typed', data_type, spelling) }} as result,
        {{ weir.unread_reason('typed', data_type, spelling) }} as why
    from cleaned
"""


@pytest.fixture(scope="module")
def warehouse(tmp_path_factory):
    project = Project.bare(tmp_path_factory.mktemp("values"))
    hooks = ["{{ weir.create_value_functions() }}", "create table texts (position integer, text varchar)"]
    project.write("dbt_project.yml", {"name": "trial", "profile": "trial", "on-run-start": hooks})
    for name, column in COLUMNS.items():
        project.write(f"models/as_{name}.sql", f"{{% set data_type, spelling = {column!r} %}}{VIEW}")
    calls = [f"weir.type_family({name!r})" for name in FAMILIES]
    project.write("models/answers.sql", f"select {{{{ weir.literal(tojson([{', '.join(calls)}])) }}}} as json")
    project.dbt("run")
    # A zone far from UTC shows any reading that depends on the session.
    with duckdb.connect(project.home / "warehouse.duckdb", config={"threads": 1}) as connection:
        connection.execute("set TimeZone = 'America/Los_Angeles'")
        yield connection


def read(warehouse, column, texts):
    """Each text's value, or Unread with the whole reason."""
    warehouse.execute("delete from texts")
    warehouse.from_arrow(pa.table({"position": range(len(texts)), "text": texts})).insert_into("texts")
    rows = warehouse.execute(f"select cleaned, result, why from as_{column} order by position").fetchall()
    return [Unread(why) if cleaned is not None and value is None else value for cleaned, value, why in rows]


def misread(warehouse, column, cases):
    """The (text, expected, found) of every case that came out otherwise."""

    def agrees(expected, found):
        if isinstance(expected, Unread):
            return isinstance(found, Unread) and expected.words in found.words
        return found == expected

    results = read(warehouse, column, [text for text, _ in cases])
    return [(*case, found) for case, found in zip(cases, results, strict=True) if not agrees(case[1], found)]


@pytest.mark.parametrize("column", COLUMNS)
def test_spellings_give_their_value_or_reason_in_the_declared_type(warehouse, column):
    cases = [(text, expected) for name, expected, texts in CASES if name == column for text in texts]
    assert misread(warehouse, column, [*cases, (None, None)]) == []
    assert warehouse.sql(f"select result from as_{column}").types == [warehouse.type(COLUMNS[column][0])]


def test_each_type_has_its_family(warehouse):
    assert json.loads(warehouse.execute("from answers").fetchone()[0]) == list(FAMILIES.values())


@pytest.mark.parametrize(("column", "marks"), [("money_point", ",."), ("money_comma", ".,")])
def test_random_numbers_are_read_exactly_or_not_at_all(warehouse, column, marks):
    rng, cases = random.Random(1), []
    for _ in range(3000):
        size = Decimal(rng.randrange(10 ** rng.randint(1, 13))).scaleb(-rng.randint(0, 4))
        figure = format(size, rng.choice(["f", ",f", ".6f", ".12e"]))
        figure = figure.translate(str.maketrans(",.", rng.choice([marks[0], " ", "'"]) + marks[1]))
        frame, sign = rng.choice([("{}", 1), ("€ {}", 1), ("-{}", -1), ("(${})", -1), ("{}-", -1)])
        fits = (Fraction(size) * 100).denominator == 1 and size < 10**10
        cases.append((frame.format(figure), sign * size if fits else Unread("")))
    assert misread(warehouse, column, cases) == []


def test_random_instants_survive_any_offset_and_spelling(warehouse):
    rng, cases = random.Random(2), []
    formats = ["%Y-%m-%dT%H:%M:%S.%f%z", "%a, %d %b %Y %H:%M:%S.%f %z", "%A %B %d, %Y %I:%M:%S.%f %p %z"]
    for _ in range(3000):
        instant = datetime(1900, 1, 1, tzinfo=UTC) + timedelta(microseconds=rng.randrange(6 * 10**15))
        local = instant.astimezone(timezone(timedelta(minutes=15 * rng.randint(-48, 56))))
        cases.append((local.strftime(rng.choice(formats)), instant.replace(tzinfo=None)))
    assert misread(warehouse, "timestamp", cases) == []


def test_every_local_hour_of_a_year_matches_zoneinfo(warehouse):
    cases = []
    for hour in range(366 * 24):
        local = datetime(2024, 1, 1, tzinfo=ZoneInfo("Europe/Berlin")) + timedelta(hours=hour)
        unique = local.utcoffset() == local.replace(fold=1).utcoffset()
        expected = local.astimezone(UTC).replace(tzinfo=None) if unique else Unread("clocks")
        cases.append((f"{local:%Y-%m-%d %H:%M:%S}", expected))
    assert misread(warehouse, "berlin", cases) == []


@pytest.mark.parametrize("column", COLUMNS)
def test_mangled_text_never_raises_and_gets_one_of_a_few_reasons(warehouse, column):
    rng = random.Random(3)
    seeds = [text for _, _, texts in CASES for text in texts]
    noise = [*"0123456789.,-+:/ eT()'\x00\n٣😀", "", "9" * 40, "e999", "e-999"]
    texts = []
    for seed in rng.choices(seeds, k=2000):
        at = rng.randint(0, len(seed))
        texts.append(seed[:at] + rng.choice(noise) + seed[at + rng.randint(0, 1) :])
    reasons = {found.words for found in read(warehouse, column, texts) if isinstance(found, Unread)}
    assert None not in reasons
    assert len(reasons) < 12
