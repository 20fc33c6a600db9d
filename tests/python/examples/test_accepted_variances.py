"""A line of the retail seed either accepts its variance, or is told why not."""

import duckdb
import pytest
from jinja2 import Template

from harness import REPOSITORY

TABLES = """
    create table int_ledger_variances as select date '2026-03-01' as month, 'web' as account, 'GBP' as currency,
        10 as ledger_amount, 7 as exact_amount, 7 as warehouse_amount, -3 as variance;
    create table int_quarantined_totals (month date, account varchar, currency varchar, amount decimal(18, 2));
    create table accepted_variances (month text, account text, currency text, variance decimal(18, 2), reason text);
"""


def sql(path):
    return Template((REPOSITORY / path).read_text()).render(ref=str, config=lambda **_: "")


@pytest.mark.parametrize(
    ("line", "why_not"),
    [
        (("2026-03", "web", "GBP", -3, "late"), None),
        (("2026-03-01", "web", "GBP", -3, "late"), None),
        (("2026-03-31", "web", "GBP", -3, "late"), "write the month as"),
        (("01/03/2026", "web", "GBP", -3, "late"), "write the month as"),
        (("2026-03", "Web", "GBP", -3, "late"), "no such month, account and currency"),
        (("2026-03", "web", "GBP", 3, "late"), "the variance is -3.00"),
        (("2026-03", "web", "GBP", -3, None), "no reason"),
    ],
)
def test_a_line_is_accepted_or_told_why_not(line, why_not):
    with duckdb.connect() as connection:
        connection.execute(TABLES).execute("insert into accepted_variances values (?, ?, ?, ?, ?)", line)
        model = sql("models/marts/finance/fct_ledger_reconciliation.sql")
        connection.execute(f"create table fct_ledger_reconciliation as {model}")
        statuses = connection.sql("select status from fct_ledger_reconciliation").fetchall()
        told = [row[-1] for row in connection.sql(sql("tests/retail/accepted_variances_apply.sql")).fetchall()]
    assert statuses == [("unreconciled" if why_not else "accepted",)]
    assert [why_not in words for words in told] == [True] * bool(why_not)
