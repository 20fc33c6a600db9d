"""A line of the retail seed either accepts its variance, or is told why not."""

import duckdb
import pytest
from jinja2 import Template

from harness import REPOSITORY
from weir.dbt.macros import Macros

TABLES = """
    create table stg_ledger as select '2026-03' as month, 'web' as account, 'GBP' as currency, 10 as amount;
    create table int_account_totals as select * replace (date '2026-03-01' as month, 7 as amount) from stg_ledger;
    create table int_quarantined_totals (month date, account varchar, currency varchar, amount decimal(18, 2));
    create table accepted_variances (month text, account text, currency text, variance decimal(18, 2), reason text);
"""
WEIR = Macros()


def sql(path):
    return Template((REPOSITORY / path).read_text()).render(ref=str, config=lambda **_: "", weir=WEIR)


@pytest.mark.parametrize(
    ("line", "why_not"),
    [
        (("2026-03", "web", "GBP", -3, "late"), None),
        (("2026-03-01", "web", "GBP", -3, "late"), None),
        (("2026-03-31", "web", "GBP", -3, "late"), "2026-03-31 web GBP accepts nothing: no closed total"),
        (("01/03/2026", "web", "GBP", -3, "late"), "01/03/2026 web GBP accepts nothing: no closed total"),
        (("2026-03", "Web", "GBP", -3, "late"), "2026-03-01 Web GBP accepts nothing: no closed total"),
        (("2026-03", "web", "GBP", 3, "late"), "the variance is -3"),
        (("2026-03", "web", "GBP", -3, None), "no reason"),
    ],
)
def test_a_line_is_accepted_or_told_why_not(line, why_not):
    with duckdb.connect() as connection:
        connection.execute(TABLES).execute("insert into accepted_variances values (?, ?, ?, ?, ?)", line)
        connection.execute(
            f"create table int_ledger_variances as {sql('models/intermediate/int_ledger_variances.sql')}"
        )
        mart = connection.sql(sql("models/marts/finance/fct_ledger_reconciliation.sql"))
        statuses = mart.select("status").fetchall()
        told = [row[-1] for row in connection.sql(sql("tests/retail/accepted_variances_apply.sql")).fetchall()]
    assert statuses == [("unreconciled" if why_not else "accepted",)]
    assert [why_not in words for words in told] == [True] * bool(why_not)
