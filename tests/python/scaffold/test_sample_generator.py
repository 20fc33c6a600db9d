"""Check the sample against a reading of its files that shares no code with the generator."""

import csv
import re
from collections import Counter, defaultdict
from collections.abc import Callable, Iterator
from dataclasses import dataclass, field
from datetime import date, datetime
from decimal import ROUND_HALF_UP, Decimal
from pathlib import Path
from typing import Any

import pytest
from click.testing import CliRunner

from weir.cli import main
from weir.scaffold.sample.generate import Options, Truth, generate

COMMITTED = Path(__file__).parents[3] / "sample"
KEYS = {
    "stores": ("store_id", "updated_at"),
    "products": ("product_id", "updated_at"),
    "customers": ("customer_id", "updated_at"),
    "transactions": ("transaction_id",),
    "web_orders": (),
    "monthly_sales": ("store_id", "month"),
    "ledger": ("month", "account", "currency"),
}
OPTIONAL = {
    "transactions": {"customer_id", "source"},
    "customers": {"email", "segment"},
    "web_orders": {"description", "customer_id"},
}
PARSERS: dict[str, tuple[str, Callable[[str], Any]]] = {
    "quantity": ("type", int),
    **dict.fromkeys(("amount", "list_price", "unit_price", "sales"), ("type", Decimal)),
    **dict.fromkeys(
        ("ts", "updated_at", "last_updated_at", "invoice_date", "birth_date"),
        ("format", datetime.fromisoformat),
    ),
}
Row = dict[str, Any]


@dataclass
class Reading:
    accepted: dict[str, list[Row]] = field(default_factory=dict)
    faults: list[tuple[str, ...]] = field(default_factory=list)
    received: Counter[str] = field(default_factory=Counter)
    known: dict[str, set[str]] = field(default_factory=dict)


def parse(feed: str, fields: dict[str, str]) -> tuple[Row, list[tuple[str, str]]]:
    """The values that can be read, and the rules broken by the rest."""
    row, broken = {}, []
    for column, value in fields.items():
        rule, parser = PARSERS.get(column, ("", str))
        try:
            if value:
                row[column] = parser(value)
            elif column not in OPTIONAL.get(feed, ()):
                broken.append(("presence", column))
        except (ValueError, ArithmeticError):
            broken.append((rule, column))
    return row, broken


def judge(feed: str, row: Row, day: date, known: dict[str, set[str]]) -> Iterator[tuple[str, str]]:
    checks: dict[str, tuple[str, Callable[[Any], object]]] = {
        **dict.fromkeys(("list_price", "unit_price", "sales"), ("range", lambda value: value >= 0)),
        "amount": ("range", lambda value: feed == "ledger" or 0 < value <= 10_000),
        "currency": ("allowed_values", lambda value: value in ("USD", "EUR", "GBP")),
        "country": ("format", lambda value: feed == "web_orders" or re.fullmatch("[A-Z]{2}", value)),
        "month": ("format", lambda value: re.fullmatch(r"\d{4}-\d\d", value)),
        "ts": ("event_time", lambda value: abs((value.date() - day).days) < 3),
    }
    if feed in ("transactions", "monthly_sales"):
        checks |= {column: ("reference", ids.__contains__) for column, ids in known.items()}
    for column, (rule, holds) in checks.items():
        if column in row and not holds(row[column]):
            yield rule, column
    if "birth_date" in row and row["birth_date"] >= row["updated_at"]:
        yield "consistency", ""


def records(folder: Path, feed: str) -> Iterator[tuple[str, int, dict[str, str] | None]]:
    """Each record in delivery order, with None for one that does not fit the header."""
    for file in sorted((folder / "inbox" / feed).glob("*.csv")):
        header, *lines = csv.reader(file.read_text().splitlines())
        names = [re.sub("(?<=[a-z])(?=[A-Z])", "_", name).lower() for name in header]
        for number, line in enumerate(lines, 1):
            fields = dict(zip(names, line, strict=True)) if len(line) == len(names) else None
            yield f"{feed}/{file.name}", number, fields


def read(folder: Path) -> Reading:
    reading = Reading()
    for feed, key in KEYS.items():
        versions = defaultdict(list)
        for path, number, fields in records(folder, feed):
            reading.received[path] += 1
            row, broken = parse(feed, fields) if fields else ({}, [("malformed", "")])
            broken += judge(feed, row, date.fromisoformat(path[-14:-4]), reading.known)
            passes = set(broken) <= {("reference", "product_id"), ("reference", "customer_id")}
            outcome = "warned" if passes else "quarantined"
            reading.faults += [(feed, path, str(number), *rule, outcome) for rule in broken]
            if passes:
                identity = tuple(row[column] for column in key) or (path, number)
                versions[identity].append((row.get("last_updated_at"), path, number, row))
        reading.accepted[feed] = []
        for *losers, winner in map(sorted, versions.values()):
            reading.accepted[feed].append(winner[-1])
            reading.faults += [(feed, path, str(number), "", "", "replaced") for _, path, number, _ in losers]
        if "updated_at" in key:
            reading.known[key[0]] = {row[key[0]] for row in reading.accepted[feed]}
    return reading


def contents(folder: Path) -> dict[Path, bytes]:
    files = [*folder.glob("inbox/*/*"), folder / "planted_faults.csv"]
    return {file.relative_to(folder): file.read_bytes() for file in files}


@dataclass(frozen=True)
class Sample:
    folder: Path
    truth: Truth
    reading: Reading
    closed_months: list[str]


@pytest.fixture(
    scope="module",
    params=[
        pytest.param((Options(), ["2026-01", "2026-02", "2026-03"]), id="default"),
        pytest.param((Options(days=1, rows_per_day=1), []), id="one row"),
        pytest.param((Options(days=3, rows_per_day=6000, seed=2), []), id="busy"),
        pytest.param((Options(50, 2, seed=3, start=date(2023, 11, 18)), ["2023-12"]), id="from mid-month"),
    ],
)
def sample(request: pytest.FixtureRequest, tmp_path_factory: pytest.TempPathFactory) -> Sample:
    options, closed_months = request.param
    folder = tmp_path_factory.mktemp("sample")
    truth = generate(folder, options)
    return Sample(folder, truth, read(folder), closed_months)


def test_the_planted_faults_are_the_only_faults(sample: Sample) -> None:
    _, *planted = csv.reader((sample.folder / "planted_faults.csv").read_text().splitlines())
    assert sorted(map(tuple, planted)) == sorted(sample.reading.faults)


def test_no_file_is_more_than_two_percent_faulty(sample: Sample) -> None:
    faulty = Counter(path for path, _ in {fault[1:3] for fault in sample.reading.faults})
    assert all(faulty[path] * 50 <= received for path, received in sample.reading.received.items())


def test_the_counts_are_true(sample: Sample) -> None:
    outcomes = Counter((feed, outcome) for feed, *_, outcome in {(*f[:3], f[5]) for f in sample.reading.faults})
    for feed, counts in sample.truth.counts.items():
        assert counts.accepted == len(sample.reading.accepted[feed])
        for outcome in ("quarantined", "replaced", "warned"):
            assert getattr(counts, outcome) == outcomes[feed, outcome]


def test_the_ledger_equals_the_accepted_rows(sample: Sample) -> None:
    rows = sample.reading.accepted
    currencies = {store["store_id"]: store["currency"] for store in rows["stores"]}
    totals: defaultdict[tuple[str, str, str], Decimal] = defaultdict(Decimal)
    for row in rows["monthly_sales"]:
        totals[row["month"], "stores", currencies[row["store_id"]]] += row["sales"]
    for row in rows["transactions"]:
        totals[f"{row['ts']:%Y-%m}", "pos", row["currency"]] += row["amount"]
    for row in rows["web_orders"]:
        totals[f"{row['invoice_date']:%Y-%m}", "web", "GBP"] += row["quantity"] * row["unit_price"]

    assert {(row["month"], row["account"], row["currency"]): row["amount"] for row in rows["ledger"]} == {
        key: total.quantize(Decimal("0.01"), ROUND_HALF_UP)
        for key, total in totals.items()
        if key[0] in sample.closed_months
    }


def test_every_store_reports_its_till_lines_but_for_the_planted_gap(sample: Sample) -> None:
    rows, stores = sample.reading.accepted, sample.reading.known["store_id"]
    expected = {(store, month): Decimal() for store in stores for month in sample.closed_months}
    for row in rows["transactions"]:
        if (key := (row["store_id"], f"{row['ts']:%Y-%m}")) in expected:
            expected[key] += row["amount"]
    if len(sample.closed_months) >= 3:
        assert sample.truth.missing_report
        assert sample.truth.missing_report[1] in sample.closed_months[1:-1]
        del expected[sample.truth.missing_report]

    assert len(stores) == 200
    assert {(row["store_id"], row["month"]): row["sales"] for row in rows["monthly_sales"]} == expected


def test_the_committed_sample_has_every_kind_of_fault_and_history() -> None:
    reading = read(COMMITTED)
    rules = "presence type format range allowed_values reference consistency event_time malformed"
    assert {fault[3] for fault in reading.faults} == {*rules.split(), ""}
    for feed, attribute in (("stores", "region"), ("products", "list_price"), ("customers", "segment")):
        rows, id_column = reading.accepted[feed], KEYS[feed][0]
        first, second, third = (row[attribute] for row in rows if row[id_column] == rows[0][id_column])
        assert first == third != second
    web = reading.accepted["web_orders"]
    assert {row["invoice_no"][0] for row in web if row["quantity"] < 0} == {"C"}
    assert len({tuple(row.values()) for row in web}) < len(web)
    assert len({row["country"] for row in web if row.get("customer_id") == "17001.0"}) == 2


def test_the_committed_sample_is_the_default_output(tmp_path: Path) -> None:
    result = CliRunner().invoke(main, ["sample", str(tmp_path)])
    assert result.exit_code == 0, result.output
    generated, committed = contents(tmp_path), contents(COMMITTED)
    assert [path for path in generated | committed if generated.get(path) != committed.get(path)] == []
    assert sum(map(len, committed.values())) < 2_000_000


def test_the_seed_decides_the_bytes(tmp_path: Path) -> None:
    for name, seed in (("first", 7), ("again", 7), ("other", 8)):
        generate(tmp_path / name, Options(days=8, seed=seed))
    assert contents(tmp_path / "first") == contents(tmp_path / "again") != contents(tmp_path / "other")


def test_an_inbox_with_files_is_left_alone(tmp_path: Path) -> None:
    generate(tmp_path, Options(days=1))
    before = contents(tmp_path)
    result = CliRunner().invoke(main, ["sample", str(tmp_path), "--seed", "2"])
    assert result.exit_code == 1
    assert "is not empty" in result.output
    assert contents(tmp_path) == before
